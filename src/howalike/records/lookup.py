"""A few rows in a large table: one pass over its raw text shortlists the rows that are then normalized and scored."""

import io
from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from howalike.kernels.records.scanning import GRAMS, LANES, hash_grams, score_rows
from howalike.records.normalization.scripts import NON_ASCII
from howalike.records.normalization.strings import join_columns, transform_matching
from howalike.records.normalization.text import fold_text
from howalike.records.schema.fields import Schema
from howalike.tables.table import Table

MIN_TABLE_ROWS = 100_000
SHORTLIST_SIZE = 5000  # rows for all queries together
MIN_ROWS_PER_QUERY = 100
_MAX_QUERIES = 256
_SEPARATOR = "\x1f"
_ROW_MASK = 2**32 - 1
# Lower-cases a byte, or maps it to 0 if it is ignored.
_FOLDED_BYTES = np.array(
    [bytes([byte]).lower()[0] * (byte > 127 or chr(byte).isalnum() or chr(byte) == _SEPARATOR) for byte in range(256)],
    np.uint8,
)


def is_lookup(left: Table, right: Table) -> bool:
    return 0 < len(left) <= _MAX_QUERIES and len(right) > MIN_TABLE_ROWS


def _read_shared_fields(schema: Schema, table: Table, table_index: int) -> list[pl.Series]:
    """Read the fields that both tables have. The kernel folds ASCII, so only other values are folded here."""
    columns = [field.read_values(table, table_index).fill_null("") for field in schema.fields if all(field.columns)]
    empty = pl.repeat("", len(table), eager=True)
    return [empty, *(transform_matching(texts, NON_ASCII, fold_text) for texts in columns)]


def _hash_byte_grams(columns: Sequence[pl.Series]) -> tuple[NDArray[np.uint16], NDArray[np.int64]]:
    """Return a trigram for each byte of the rows, and each row's offset."""
    rows = pl.DataFrame({str(index): column for index, column in enumerate(columns)})
    text = io.BytesIO()
    rows.write_csv(text, include_header=False, separator=_SEPARATOR, line_terminator=_SEPARATOR, quote_style="never")
    lengths = rows.select(pl.sum_horizontal(pl.all().str.len_bytes().cast(pl.Int64) + 1)).to_series()
    grams = np.empty(text.tell(), np.uint16)
    hash_grams(np.frombuffer(text.getbuffer(), np.uint8), _FOLDED_BYTES, grams)
    return grams, np.append(0, lengths.cum_sum())


def _compute_query_weights(schema: Schema, queries: Table, sample: Table) -> NDArray[np.float32]:
    """Return the weight of each trigram in each query: as written, as normalized, and with its synonyms."""
    normalized = join_columns([column.to_series() for column in schema.normalize_tables({0: queries})])
    synonyms = [" ".join(schema.synonyms.list_equivalents(text)) for text in normalized]
    grams, offsets = _hash_byte_grams(
        [*_read_shared_fields(schema, queries, 0), fold_text(normalized), pl.Series(synonyms)]
    )
    frequencies = np.bincount(_hash_byte_grams(_read_shared_fields(schema, sample, 1))[0], minlength=GRAMS)
    gram_weights = np.log(1 + len(sample) / (frequencies + 1)) ** 2
    gram_weights[0] = 0
    weights = np.zeros((GRAMS, -(-len(queries) // LANES) * LANES), np.float32)
    weights[grams, np.repeat(np.arange(len(queries)), np.diff(offsets))] = gram_weights[grams]
    return weights


def _select_highest(ranks: NDArray[np.int64], count: int) -> NDArray[np.int64]:
    return np.partition(ranks, -count)[..., -count:].copy() if ranks.shape[-1] > count else ranks


def shortlist_rows(schema: Schema, left: Table, right: Table) -> NDArray[np.int64]:
    """Return the rows of `right` that are most similar to some row of `left`, in ascending order."""
    query_count = len(left)
    rows_per_query = max(SHORTLIST_SIZE // query_count, MIN_ROWS_PER_QUERY)
    weights = _compute_query_weights(schema, left.sample, right.sample)
    query_keys = schema.hash_keys(left.sample, 0)
    batches = []
    for start in range(0, query_count, LANES):
        batch_weights = weights[:, start : start + LANES]
        is_used = np.append(True, batch_weights[1:].any(1))
        batches.append((((np.cumsum(is_used) - 1) * is_used).astype(np.uint16), batch_weights[is_used].ravel()))

    def rank_part(part: Table, first_row: int) -> NDArray[np.int64]:
        """Return each query's best ranks: the score above the complement of the row, so the first row wins a tie."""
        grams, offsets = _hash_byte_grams(_read_shared_fields(schema, part, 1))
        keys = schema.hash_keys(part, 1)
        complements = _ROW_MASK - first_row - np.arange(len(part))
        scores = np.empty((len(part), LANES), np.float32)
        best_ranks = []
        for query in range(query_count):
            if query % LANES == 0:
                score_rows(grams, offsets, *batches[query // LANES], scores)
            ranks = scores[:, query % LANES].view(np.int32).astype(np.int64) << 32 | complements
            if query_keys is not None:
                ranks = np.where(keys == query_keys[query], ranks, -1)
            best_ranks.append(_select_highest(ranks, rows_per_query))
        return np.array(best_ranks)

    ranks = _select_highest(np.hstack(right.in_parts(rank_part, "Looking up")), rows_per_query)
    return np.unique(_ROW_MASK - (ranks[ranks >= 0] & _ROW_MASK))
