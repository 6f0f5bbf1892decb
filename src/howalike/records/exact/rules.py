"""The numbers, single letters and places that tell look-alikes apart: 1.5L and 15L, Flat A and Flat B."""

import functools

import numpy as np
import polars as pl
from numpy.typing import NDArray

from howalike.kernels.records.alignment import PARTNER_CAPACITY, align_values
from howalike.kernels.records.layout import EXTRA_NUMBER, LETTER, OTHER_NUMBER, SYMBOL
from howalike.kernels.records.tokenization import hash_digits
from howalike.records.normalization.encoding import encode_records
from howalike.records.normalization.field_types import FIELD_TYPES
from howalike.records.normalization.frequencies import Counts, apply_counts
from howalike.records.normalization.strings import DictionaryColumn
from howalike.records.normalization.text import fold_text, tokenize_text
from howalike.runtime import threads

Rows = NDArray[np.integer]
_BLOCK_SIZE = 2**15  # pairs


class Rules:
    """For the texts of one table, or of two. Each rule looks at a pair alone."""

    def __init__(self, *texts: pl.Series) -> None:
        column = DictionaryColumn.from_texts(pl.concat(texts)).map_values(
            lambda values: tokenize_text(fold_text(values))
        )
        distinct = column._replace(indices=np.arange(len(column.values), dtype=np.int32))
        records = encode_records([distinct], [FIELD_TYPES["text"]])
        self.encoded = apply_counts(records, Counts.from_records(records))
        self.value_ids = np.split(column.indices, [len(texts[0])])[: len(texts)]

    @functools.cached_property
    def apply(self) -> bool:
        """Whether any text has a number, a single letter, a unit symbol or a place."""
        classes = self.encoded.tokens.classes
        return bool(((classes >= LETTER) | (classes == SYMBOL)).any())

    def _has_difference(self, flags: int, left: Rows, right: Rows) -> NDArray[np.bool_]:
        values = self.encoded.values
        tokens = self.encoded.tokens
        differences = np.zeros(len(left), np.uint16)

        def align_block(start: int, stop: int) -> None:
            ids = self.value_ids[0][left[start:stop]], self.value_ids[-1][right[start:stop]]
            buffers = np.zeros((2, PARTNER_CAPACITY), np.int32), np.zeros(2**16, np.int64), no_fields
            align_values(values, tokens, *ids, *buffers, differences[start:stop])

        if self.apply:
            no_fields = np.zeros((2, len(tokens.classes)), np.int64)
            threads.run(align_block, threads.blocks(len(left), _BLOCK_SIZE), "Comparing")
        return differences & flags > 0

    def conflict(self, left: Rows, right: Rows) -> NDArray[np.bool_]:
        """Return where each of two rows has one that the other lacks, or their numbers come in another order."""
        return self._has_difference(OTHER_NUMBER, left, right)

    def differ(self, left: Rows, right: Rows) -> NDArray[np.bool_]:
        """Return that, and also where only one of them has an additional number or letter."""
        return self._has_difference(OTHER_NUMBER | EXTRA_NUMBER, left, right)

    def digits(self) -> NDArray[np.int64]:
        """Return an id per row that is equal where the digits are. Rows that differ in it need not be compared."""
        hashes = np.empty(len(self.encoded.values.hashes), np.int64)
        hash_digits(self.encoded.values, self.encoded.tokens, hashes)
        return np.unique(hashes, return_inverse=True)[1][self.value_ids[0]]
