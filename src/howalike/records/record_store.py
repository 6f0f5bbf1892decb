"""The records of one or two tables, and all work on pairs that needs the records themselves.

Rows with equal normalized values are one record. Records are numbered in the order of their hashes, so no later stage
depends on the order of the rows. The stages see only the `RecordStore` interface, which a Dask cluster implements too.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from howalike.inputs.keys import Keys
from howalike.kernels.records.blocking import RECORD_BITS
from howalike.kernels.records.features import Statistics
from howalike.kernels.records.interning import MULTIPLIER
from howalike.kernels.records.layout import Records
from howalike.records.blocking import generate_candidate_pairs
from howalike.records.comparison import Comparer, ComparisonVectors, Pairs, compute_statistics
from howalike.records.normalization.frequencies import Counts, apply_counts
from howalike.records.normalization.strings import DictionaryColumn
from howalike.records.profiles import Profiles, compute_profiles
from howalike.records.schema.fields import Schema
from howalike.runtime import threads
from howalike.tables.table import Table

type PairTask[T] = Callable[[Comparer, Pairs], T]
PairFilter = Callable[[Pairs], NDArray[np.bool_]]
RecordIds = Sequence[NDArray[np.int64]]  # for each table, the record of each row
MAX_SEARCHED_PAIRS = 60_000**2
_MAX_SEARCHED_RECORDS = 300_000
_TYPICAL_FIELD_COUNT = 16  # beyond which a record counts as more than one
_STATISTICS_SAMPLE_SIZE = 60_000
_BLOCK_SIZE = 2**14  # pairs


def hash_rows(
    columns: Sequence[DictionaryColumn], partition_keys: NDArray[np.int64] | None, table_indices: NDArray[np.int64]
) -> NDArray[np.uint64]:
    """Hash each row. The highest bit is its entry in `table_indices`."""
    hashes = np.zeros(len(table_indices), np.int64) if partition_keys is None else partition_keys.copy()
    for column in columns:
        hashes *= MULTIPLIER
        hashes += column.hashes[column.indices]
    return hashes.view(np.uint64) >> np.uint64(1) | table_indices.astype(np.uint64) << np.uint64(63)


def assign_record_ids(row_hashes: NDArray[np.uint64], row_counts: Sequence[int]) -> tuple[NDArray[np.int64], RecordIds]:
    """Number the distinct `row_hashes` in ascending order. Return one row of each record, and each row's record."""
    order = threads.aside(np.argsort, row_hashes)
    sorted_hashes = row_hashes[order]
    is_first = np.ones(len(order), bool)
    is_first[1:] = sorted_hashes[1:] != sorted_hashes[:-1]
    record_ids = np.empty(len(order), np.int64)
    record_ids[order] = np.cumsum(is_first) - 1
    return order[is_first], np.split(record_ids, np.cumsum(row_counts)[:-1])


class RecordIndex:
    """The mapping from rows to records. The records of a second table follow those of the first."""

    def __init__(self, schema: Schema, record_ids: RecordIds) -> None:
        self.schema = schema
        self.record_ids = record_ids
        stops = [int(ids.max(initial=-1)) + 1 for ids in record_ids]
        self.record_count = max(stops)
        self.left_count = stops[0] if len(stops) == 2 else None
        if self.record_count >= 2**RECORD_BITS:
            raise ValueError(
                f"{self.record_count:,} distinct rows are too many to compare at once. Split them by some column."
            )

    @property
    def record_ranges(self) -> list[range]:
        if self.left_count is None:
            return [range(self.record_count)]
        return [range(self.left_count), range(self.left_count, self.record_count)]

    @property
    def is_large(self) -> bool:
        """Whether an exact search for each record's nearest neighbors would cost too much."""
        pair_count = len(self.record_ranges[0]) * len(self.record_ranges[-1])
        record_size = max(len(self.schema.fields) / _TYPICAL_FIELD_COUNT, 1)
        has_many_records = pair_count > 0 and self.record_count * record_size > _MAX_SEARCHED_RECORDS
        return pair_count * record_size**2 > MAX_SEARCHED_PAIRS or has_many_records

    def sample_record_ids(self) -> RecordIds:
        """Return, for each table, the records on which the statistics are estimated."""
        size = _STATISTICS_SAMPLE_SIZE // len(self.record_ranges)
        return [np.arange(ids.start, ids.stop, len(ids) // size + 1) for ids in self.record_ranges]

    def summarize_records(self, records: Records, sample_indices: RecordIds) -> tuple[Statistics, Profiles]:
        """`sample_indices` are the positions of `sample_record_ids` in `records`."""
        record_counts = list(map(len, self.record_ranges))
        row_count = sum(map(len, self.record_ids))
        profiles = compute_profiles(self.schema, records, sample_indices, record_counts, row_count, self.is_large)
        return compute_statistics(records, sample_indices), profiles


class RecordStore(RecordIndex, ABC):
    profiles: Profiles
    candidate_count: int
    is_empty: NDArray[np.bool_]  # per record, whether all its fields are missing

    @abstractmethod
    def get_candidates(self, pair_filter: PairFilter | None = None) -> Pairs:
        """Return the candidates that pass `pair_filter`, each with the lower record first, in ascending order."""

    @abstractmethod
    def map_blocks[T](self, task: PairTask[T], pairs: Pairs | None = None) -> list[T]:
        """Run `task` on one or more consecutive blocks of `pairs`, or by default of the candidates."""

    def compare_pairs(self, pairs: Pairs) -> ComparisonVectors:
        return ComparisonVectors.concatenate(self.map_blocks(Comparer.compare_pairs, pairs))


class LocalRecordStore(RecordStore):
    def __init__(
        self, schema: Schema, record_ids: RecordIds, records: Records, partition_keys: NDArray[np.int64] | None
    ) -> None:
        super().__init__(schema, record_ids)
        counts = threads.aside(Counts.from_records, records)
        records = threads.aside(apply_counts, records, counts.coarsen() if self.is_large else counts)
        statistics, self.profiles = self.summarize_records(records, self.sample_record_ids())
        self.comparer = Comparer(records, statistics, schema.allow_different_numbers)
        self.is_empty = ~records.value_ids.any(1)
        self._candidates = generate_candidate_pairs(
            self.comparer, self.left_count, partition_keys, self.is_large, self.profiles.is_multiscript
        )
        self.candidate_count = len(self._candidates.left)

    def get_candidates(self, pair_filter: PairFilter | None = None) -> Pairs:
        return self._candidates if pair_filter is None else self._candidates.select(pair_filter(self._candidates))

    def map_blocks[T](self, task: PairTask[T], pairs: Pairs | None = None) -> list[T]:
        pairs = pairs or self._candidates
        bounds = threads.blocks(max(len(pairs.left), 1), _BLOCK_SIZE)
        return threads.run(task, [(self.comparer, pairs.select(slice(*bound))) for bound in bounds], "Comparing")


def build_local_store(schema: Schema, tables: Sequence[Table]) -> tuple[RecordStore, Keys]:
    """Normalize and encode `tables` in this process. Also return their rows' partition keys."""
    table_keys = [keys for index, table in enumerate(tables) if (keys := schema.hash_keys(table, index)) is not None]
    keys = np.concatenate(table_keys) if table_keys else None
    columns = schema.normalize_tables(dict(enumerate(tables)))
    row_counts = list(map(len, tables))
    row_hashes = hash_rows(columns, keys, np.repeat(np.arange(len(tables)), row_counts))
    rows, record_ids = assign_record_ids(row_hashes, row_counts)
    columns = threads.run(lambda column: column.take_rows(rows), threads.Slow(zip(columns)), "Reading")
    store = LocalRecordStore(schema, record_ids, schema.encode_columns(columns), None if keys is None else keys[rows])
    return store, table_keys or None
