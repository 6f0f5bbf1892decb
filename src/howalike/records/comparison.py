"""Stage 4: the comparison vectors of pairs of records, and the statistics of the table that they depend on."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from howalike.kernels.records.features import (
    BALANCE_SLOTS,
    FIELD_FEATURE_NAMES,
    RECORD_FEATURE_NAMES,
    SIMILARITY,
    Statistics,
    compare_records,
)
from howalike.kernels.records.grams import GRAM_COUNT, MAX_VALUE_GRAMS, list_record_grams
from howalike.kernels.records.layout import AS_NAME, EXTRA_NUMBER, OTHER_NUMBER, Records
from howalike.kernels.records.overlap import Workspace
from howalike.kernels.records.screening import compute_patterns
from howalike.records.normalization.frequencies import PRIOR_RECORD_COUNT
from howalike.runtime import threads

Ids = NDArray[np.integer]
_QUANTILE_COUNT = 257


class Pairs(NamedTuple):
    """Pairs of record ids."""

    left: Ids
    right: Ids

    def select(self, selection: Any) -> Pairs:
        return Pairs(self.left[selection], self.right[selection])

    def to_codes(self) -> NDArray[np.int64]:
        return self.left.astype(np.int64) << 32 | self.right

    @classmethod
    def from_codes(cls, codes: NDArray[np.int64]) -> Self:
        return cls((codes >> 32).astype(np.int32), codes.astype(np.int32))


@dataclass(frozen=True)
class PairTable:
    """Arrays with one row for each pair of records."""

    left: Ids
    right: Ids

    def __len__(self) -> int:
        return len(self.left)

    def __getitem__(self, selection: Any) -> Self:
        return type(self)(*(getattr(self, field.name)[selection] for field in fields(self)))

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    @property
    def pairs(self) -> Pairs:
        return Pairs(self.left, self.right)

    def find_pairs(self, pairs: Pairs) -> NDArray[np.int64]:
        """Return the index of each of `pairs` in this table, which must be sorted, or -1."""
        codes = np.append(self.pairs.to_codes(), 2**62)
        requested = pairs.to_codes()
        indices = np.searchsorted(codes, requested)
        return np.where(codes[indices] == requested, indices, -1)


@dataclass(frozen=True)
class ComparisonVectors(PairTable):
    field_features: NDArray[np.uint8]  # pair, field, entry of FIELD_FEATURE_NAMES
    record_features: NDArray[np.uint8]  # pair, entry of RECORD_FEATURE_NAMES
    differences: NDArray[np.uint16]  # pair, field

    @property
    def similarities(self) -> NDArray[np.uint8]:
        return self.record_features[:, SIMILARITY]


def list_grams(records: Records, record_ids: NDArray[np.int64], field_count: int) -> tuple[Ids, NDArray[np.int64]]:
    """Return the distinct n-grams in the first `field_count` fields of each record, and each record's offset."""
    get_buffers = threads.per_thread(lambda: (np.zeros(GRAM_COUNT, bool), np.empty(MAX_VALUE_GRAMS, np.int32)))

    def list_block(start: int, stop: int) -> Ids:
        output = np.empty((stop - start) * (field_count * MAX_VALUE_GRAMS + 1), np.int32)
        return output[: list_record_grams(records, record_ids[start:stop], field_count, *get_buffers(), output)].copy()

    return split_terminated(threads.run(list_block, threads.blocks(len(record_ids), 1024), "Reading"))


def split_terminated(blocks: Sequence[Ids]) -> tuple[Ids, NDArray[np.int64]]:
    """Convert lists that each end in -1 to their entries and offsets."""
    entries = np.concatenate([np.empty(0, np.int32), *blocks])
    ends = np.flatnonzero(entries < 0)
    return entries[entries >= 0], np.append(0, ends - np.arange(len(ends)))


def list_token_occurrences(records: Records, value_ids: Ids) -> Ids:
    """Return the tokens of `value_ids`, concatenated."""
    starts = records.values.offsets[value_ids]
    lengths = records.values.offsets[value_ids + 1] - starts
    return records.values.tokens[np.repeat(starts - np.cumsum(lengths) + lengths, lengths) + np.arange(lengths.sum())]


def _compute_token_balance(records: Records, sample_ids: Sequence[NDArray[np.int64]]) -> NDArray[np.float32]:
    """For each hash slot, return how plausible it is that the two tables use its tokens equally often."""
    balance = np.ones(BALANCE_SLOTS, np.float32)
    if len(sample_ids) < 2 or not all(map(len, sample_ids)):
        return balance
    slots = [
        records.tokens.hashes[list_token_occurrences(records, records.value_ids[ids].ravel())] & BALANCE_SLOTS - 1
        for ids in sample_ids
    ]
    used = np.union1d(*slots)
    # Counts are scaled to the smaller table, and smoothed so that a rare token stays balanced.
    min_size = min(map(len, sample_ids))
    left, right = (
        np.bincount(np.searchsorted(used, table_slots), minlength=len(used)) * min_size / len(ids) + 2
        for table_slots, ids in zip(slots, sample_ids)
    )
    balance[used] = np.minimum(1.5 * np.minimum(left, right) / np.maximum(left, right), 1)
    return balance


def compute_statistics(records: Records, sample_ids: Sequence[NDArray[np.int64]]) -> Statistics:
    """Estimate the statistics from the records `sample_ids`, which has an entry per table."""
    record_ids = np.concatenate(sample_ids)
    value_ids = records.value_ids[record_ids]
    frequencies = np.bincount(list_grams(records, record_ids, len(records.methods))[0], minlength=GRAM_COUNT)
    gram_weights = np.log(
        np.float32(len(record_ids) + PRIOR_RECORD_COUNT) / np.maximum(frequencies, 1, dtype=np.float32)
    )
    quantiles = np.zeros((len(records.methods), _QUANTILE_COUNT))
    for field, numbers in enumerate(records.values.numbers[value_ids.T]):
        if len(finite := np.sort(numbers[np.isfinite(numbers)])):
            quantiles[field] = np.interp(
                np.linspace(0, len(finite) - 1, _QUANTILE_COUNT), np.arange(len(finite)), finite
            )
    information = np.where(value_ids > 0, records.values.information[value_ids], 0)
    field_weights = np.clip(information.sum(0) / np.maximum((value_ids > 0).sum(0), 1), 0.5, 10)
    balance = _compute_token_balance(records, sample_ids)
    return Statistics(gram_weights, balance, quantiles, field_weights, len(sample_ids) == 2)


class Comparer:
    """Compares any pairs of `records`.

    If these are a subset of a table, `record_ids` has their ids in it, in ascending order.
    """

    def __init__(
        self, records: Records, statistics: Statistics, allow_different_numbers: bool, record_ids: Ids | None = None
    ) -> None:
        self.records = records
        self.statistics = statistics
        self.record_ids = record_ids
        self._allow_different_numbers = allow_different_numbers
        self._get_workspace = threads.per_thread(lambda: Workspace.from_records(records))

    def _to_indices(self, ids: Ids) -> Ids:
        return (ids if self.record_ids is None else np.searchsorted(self.record_ids, ids)).astype(np.int32)

    def compare_pairs(self, pairs: Pairs) -> ComparisonVectors:
        """Compute the comparison vectors. This is fastest if pairs with one left record are consecutive."""
        shape = len(pairs.left), len(self.records.methods)
        vectors = ComparisonVectors(
            pairs.left.astype(np.int32),
            pairs.right.astype(np.int32),
            np.zeros((*shape, len(FIELD_FEATURE_NAMES)), np.uint8),
            np.zeros((shape[0], len(RECORD_FEATURE_NAMES)), np.uint8),
            np.zeros(shape, np.uint16),
        )
        outputs = vectors.field_features, vectors.record_features, vectors.differences
        compare_records(self.records, self.statistics, *map(self._to_indices, pairs), self._get_workspace(), *outputs)
        if self._allow_different_numbers:
            _ignore_number_differences(vectors, self.records.methods <= AS_NAME)
        return vectors

    def compute_patterns(self, pairs: Pairs) -> NDArray[np.int64]:
        """Return, for each pair, a code of which fields are missing, equal, similar or different."""
        patterns = np.empty(len(pairs.left), np.int64)
        compute_patterns(
            self.records.value_ids, self.records.values.signatures, *map(self._to_indices, pairs), patterns
        )
        return patterns


def _ignore_number_differences(vectors: ComparisonVectors, is_text: NDArray[np.bool_]) -> None:
    """Present a difference of numbers, letters or places in a text field as a typo, in place."""
    number_flags = np.uint16(EXTRA_NUMBER | OTHER_NUMBER)
    is_affected = (vectors.differences & number_flags > 0) & is_text
    vectors.differences[is_affected] &= ~number_flags
    is_only_difference = is_affected & (vectors.differences == 0)
    vectors.differences[is_only_difference] = 1
    for index, name in enumerate(FIELD_FEATURE_NAMES):
        if name.endswith(("_number", "unpaired_numbers", "unpaired_letters", "absent_code")):
            vectors.field_features[is_affected, index] = 0
        elif name.endswith(("coverage", "_paired")) or name == "typo":
            vectors.field_features[is_only_difference, index] = 255
        elif "unpaired" in name:
            vectors.field_features[is_only_difference, index] = 0
    has_no_conflict = is_only_difference.any(1) & (vectors.differences >> 8 & 0xF == 0).all(1)
    for name in "one_conflict", "two_conflicts", "unequal_information":
        vectors.record_features[has_no_conflict, RECORD_FEATURE_NAMES.index(name)] = 0
