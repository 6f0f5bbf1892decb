"""The records of tables on a cluster, behind the interface that the stages use for local ones.

Rows are normalized where they are read, and shuffled by hash, so that copies meet and each partition holds a range of
records. A census of the frequent values then lets a task encode any records that it fetches. Blocking keys are shuffled
by their own hashes, and the pairs that share one go to the partition of their left record.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from distributed import Future
from numpy.typing import NDArray

from howalike.cluster import tasks
from howalike.cluster.shuffling import dealt, fetched, packed, shuffled, unpacked
from howalike.cluster.tables import spread
from howalike.inputs.keys import Keys
from howalike.kernels.records.blocking import RECORD_BITS
from howalike.kernels.records.features import Statistics
from howalike.kernels.records.layout import Records
from howalike.records import blocking
from howalike.records.comparison import Comparer, Ids, Pairs
from howalike.records.normalization.frequencies import Census, apply_counts, list_occurrences, select_frequent
from howalike.records.normalization.strings import DictionaryColumn
from howalike.records.record_store import (
    LocalRecordStore,
    PairFilter,
    PairTask,
    RecordIds,
    RecordIndex,
    RecordStore,
    assign_record_ids,
    build_local_store,
    hash_rows,
)
from howalike.records.schema.fields import Schema
from howalike.tables.table import Table

MAX_PARTITION_ROWS = 1_000_000
_MIN_PARTITION_ROWS = 1000
_MEMORY_PER_BYTE = 24  # that a task needs for each byte of its rows


def _encode_rows(schema: Schema, rows: pl.DataFrame) -> Records:
    return schema.encode_columns([DictionaryColumn.from_texts(column) for column in rows[:, : len(schema.fields)]])


def _get_partition_keys(rows: pl.DataFrame) -> NDArray[np.int64] | None:
    return rows["key"].to_numpy(writable=True) if "key" in rows else None


@dataclass(frozen=True)
class _TableSummary:
    """What a task must know of the whole table to compare some of its records."""

    schema: Schema
    census: Census
    statistics: Statistics | None = None
    is_multiscript: bool = False

    def encode_rows(self, rows: pl.DataFrame) -> Records:
        records = _encode_rows(self.schema, rows)
        return apply_counts(records, self.census.get_counts(records))


def _normalize_part(schema: Schema, table_index: int, partition_count: int, part: Table, first_row: int) -> list:
    """Return the part's records for each partition, and then its rows' hashes and keys."""
    columns = schema.normalize_tables({table_index: part})
    keys = schema.hash_keys(part, table_index)
    hashes = hash_rows(columns, keys, np.full(len(part), table_index))
    values = {str(index): column.to_series() for index, column in enumerate(columns)}
    rows = pl.DataFrame(values | {"hash": hashes} | ({} if keys is None else {"key": keys})).unique("hash")
    partitions = (rows["hash"].to_numpy() >> 31 & 2**32 - 1) * partition_count >> 32
    return [*dealt(rows, partitions, partition_count), (hashes, keys)]


def _merge_partition(chunks: list[bytes]) -> bytes:
    return packed(unpacked(chunks).unique("hash").sort("hash").drop("hash"))


def _count_partition(schema: Schema, partition: bytes, partition_count: int) -> list:
    """Return the occurrences for each partition, and then the counts of records and of each field's values."""
    records = _encode_rows(schema, unpacked([partition]))
    occurrences = list_occurrences(records)
    totals = [len(records.value_ids), *np.count_nonzero(records.value_ids, axis=0)]
    return [*dealt(occurrences, occurrences["hash"].to_numpy() % partition_count, partition_count), totals]


def _select_frequent(chunks: list[bytes]) -> bytes:
    return packed(select_frequent(unpacked(chunks)))


def _list_partition_keys(summary: _TableSummary, partition: bytes, first_record: int, partition_count: int) -> list:
    """Return the blocking keys for each partition, and then which records are empty."""
    rows = unpacked([partition])
    records = summary.encode_rows(rows)
    position = first_record, summary.census.record_count
    keys = blocking.list_blocking_keys(records, _get_partition_keys(rows), *position, summary.is_multiscript)
    return [*dealt(keys, (keys >> RECORD_BITS) % partition_count, partition_count), ~records.value_ids.any(1)]


def _pair_by_keys(keys: list[np.ndarray], left_count: int | None, starts: np.ndarray) -> list[np.ndarray]:
    codes = blocking.pair_by_keys(np.concatenate(keys), left_count)
    return dealt(codes, np.searchsorted(starts, codes >> RECORD_BITS, "right") - 1, len(starts))


def _slice_pairs(pairs: Pairs, start: int, size: int) -> Pairs:
    return Pairs(*(records[start : start + size].copy() for records in pairs))


def _run_task(summary: _TableSummary, task: PairTask, pairs: Pairs, record_ids: Ids, chunks: list[bytes]) -> Any:
    assert summary.statistics is not None
    records = summary.encode_rows(unpacked(chunks))
    return task(Comparer(records, summary.statistics, summary.schema.allow_different_numbers, record_ids), pairs)


def _filter_pairs(pair_filter: PairFilter | None, pairs: Pairs) -> np.ndarray:
    return np.array(pairs if pair_filter is None else pairs.select(pair_filter(pairs)))


class DistributedRecordStore(RecordStore):
    def __init__(self, schema: Schema, record_ids: RecordIds, partitions: list[Future], block_size: int) -> None:
        """A task can afford to encode about `block_size` records."""
        super().__init__(schema, record_ids)
        self._partitions = partitions
        self._block_size = block_size
        count = len(partitions)
        counted = [tasks.submit(_count_partition, schema, partition, count) for partition in partitions]
        *occurrences, partition_totals = shuffled(counted, count + 1)
        del counted  # The workers release what no future refers to.
        frequent = [tasks.submit(_select_frequent, occurrences.pop()) for _ in range(count)]
        totals = np.array(tasks.gather(partition_totals, "Counting"))
        self._starts = np.cumsum([0, *totals[:-1, 0]])
        census = Census(self.record_count, totals[:, 1:].sum(0), unpacked(tasks.gather(frequent, "Counting")))
        summary = _TableSummary(schema, census)

        sample_ids = self.sample_record_ids()
        all_sample_ids = np.concatenate(sample_ids)
        (chunks,) = self._fetch_records([all_sample_ids])
        sample = summary.encode_rows(unpacked(tasks.gather(chunks, "Counting")))
        statistics, self.profiles = self.summarize_records(
            sample, [np.searchsorted(all_sample_ids, ids) for ids in sample_ids]
        )
        self._summary = tasks.shared(
            replace(summary, statistics=statistics, is_multiscript=self.profiles.is_multiscript)
        )
        self._generate_candidates()

    def _fetch_records(self, record_ids: Sequence[Any]) -> list[list[Future]]:
        return fetched(lambda partition: unpacked([partition]), self._partitions, self._starts, record_ids)

    def _generate_candidates(self) -> None:
        count = len(self._partitions)
        starts = self._starts
        listed = [
            tasks.submit(_list_partition_keys, self._summary, partition, start, count)
            for partition, start in zip(self._partitions, starts.tolist())
        ]
        *keys, empty_masks = shuffled(listed, count + 1)
        del listed
        codes = shuffled(
            [tasks.submit(_pair_by_keys, keys.pop(), self.left_count, starts) for _ in range(count)], count
        )
        pairs = [tasks.submit(blocking.decode_pairs, codes.pop(0)) for _ in range(count)]
        self.is_empty = np.concatenate(tasks.gather(empty_masks, "Finding candidates"))
        lengths = tasks.gather([tasks.submit(lambda part: len(part.left), part) for part in pairs], "Pairing")
        self.candidate_count = sum(lengths)
        slices = [(part, start) for part, length in zip(pairs, lengths) for start in range(0, length, self._block_size)]
        self._blocks = [
            tasks.submit(_slice_pairs, part, start, self._block_size) for part, start in slices or [(pairs[0], 0)]
        ]

    def get_candidates(self, pair_filter: PairFilter | None = None) -> Pairs:
        shared_filter = tasks.shared(pair_filter)
        return Pairs(
            *np.hstack(
                tasks.gather([tasks.submit(_filter_pairs, shared_filter, block) for block in self._blocks], "Pairing")
            )
        )

    def map_blocks[T](self, task: PairTask[T], pairs: Pairs | None = None) -> list[T]:
        blocks = self._blocks
        if pairs is not None:
            starts = range(0, max(len(pairs.left), 1), self._block_size)
            blocks = [tasks.shared(_slice_pairs(pairs, start, self._block_size)) for start in starts]
        shared_task = tasks.shared(task)
        record_ids = [tasks.submit(lambda block: np.union1d(*block), block) for block in blocks]
        inputs = zip(blocks, record_ids, self._fetch_records(record_ids))
        return tasks.gather(
            [tasks.submit(_run_task, self._summary, shared_task, *block) for block in inputs], "Comparing"
        )


def _choose_partition_size(tables: Sequence[Table]) -> int:
    """Return as many rows as a task can afford, but few enough to give every worker some."""
    slot_count, memory = tasks.capacity()
    samples = [table.sample.cells for table in tables]
    row_bytes = max(sample.estimated_size() / max(len(sample), 1) + 64 * sample.width for sample in samples) + 1
    row_count = min(memory / _MEMORY_PER_BYTE / row_bytes, sum(map(len, tables)) / slot_count + 1)
    return int(np.clip(row_count, _MIN_PARTITION_ROWS, MAX_PARTITION_ROWS))


def build_distributed_store(schema: Schema, tables: Sequence[Table]) -> tuple[RecordStore, Keys]:
    """Like `build_local_store`, with the work on the cluster."""
    if not all(map(len, tables)):
        return build_local_store(schema, tables)
    size = _choose_partition_size(tables)
    partitions = []
    hashes: list[np.ndarray] = []
    keys = []
    for table_index, table in enumerate(tables):
        count = -(-len(table) // size)
        normalize_part = functools.partial(_normalize_part, schema, table_index, count)
        *chunks, row_identities = shuffled(spread(table, size).submit(normalize_part), count + 1)
        partitions += [tasks.submit(_merge_partition, chunks.pop(0)) for _ in range(count)]
        part_hashes, part_keys = zip(*tasks.gather(row_identities, "Spelling"))
        hashes += part_hashes
        if schema.partition_columns[table_index]:
            keys.append(np.concatenate(part_keys))
    _, record_ids = assign_record_ids(np.concatenate(hashes), list(map(len, tables)))
    if RecordIndex(schema, record_ids).is_large:
        return DistributedRecordStore(schema, record_ids, partitions, size), keys or None
    rows = unpacked(tasks.gather(partitions, "Reading"))  # They are few enough for an exact search here.
    return LocalRecordStore(schema, record_ids, _encode_rows(schema, rows), _get_partition_keys(rows)), keys or None
