"""Stage 3: the candidate pairs. They share a blocking key or, unless the table is large, are nearest neighbors."""

import itertools
from collections.abc import Sequence

import numpy as np
import scipy
from numpy.typing import NDArray

from howalike.kernels.records.blocking import MAX_KEYS, RECORD_BITS, list_block_pairs, list_keys
from howalike.kernels.records.grams import GRAM_COUNT, list_phonetic_grams
from howalike.kernels.records.layout import AS_DATE, AS_LATITUDE, Records
from howalike.operations.searches import nearest
from howalike.records.comparison import Comparer, Pairs, list_grams, split_terminated
from howalike.runtime import threads

Codes = NDArray[np.int64]
_RECORD_MASK = 2**RECORD_BITS - 1
_MAX_EXHAUSTIVE_PAIRS = 21**2
_MIN_FILTERED_KEYS = 2**16
_MIN_SIMILARITY = 0.05
_MIN_RELATIVE_SIMILARITY = 0.4  # to a record's nearest neighbor
_MAX_PHONETIC_GRAMS = 25 * 3 * 40 + 1  # per record
_MAX_SORTED_FIELDS = 3


def decode_pairs(parts: Sequence[Codes]) -> Pairs:
    """Return each of the coded pairs once, in ascending order."""
    codes = np.concatenate(parts)
    threads.aside(codes.sort)
    codes = codes[np.append(True, codes[1:] != codes[:-1])[: len(codes)]]
    return Pairs((codes >> RECORD_BITS).astype(np.int32), (codes & _RECORD_MASK).astype(np.int32))


def _encode_pairs(left: NDArray[np.integer], right: NDArray[np.integer]) -> Codes:
    return (np.minimum(left, right).astype(np.int64) << RECORD_BITS | np.maximum(left, right))[left != right]


def _find_neighbors(
    vectors: scipy.sparse.csr_array, left_count: int | None, partition_keys: Codes | None, neighbor_count: int
) -> list[Codes]:
    """Find each record's nearest neighbors by the cosine of `vectors`, exactly."""
    left = slice(0, left_count)
    right = slice(left_count or 0, None)
    searches = [(left, right, neighbor_count + (left_count is None))]
    if left_count and vectors.shape[0] < 4 * left_count:  # Most records of a far larger right table have no match.
        searches.append((right, left, 2))
    codes = []
    for queries, items, k in searches:
        within = None if partition_keys is None else [partition_keys[queries], partition_keys[items]]
        result = nearest(vectors[queries], vectors[items], "cosine", k=k, min_similarity=_MIN_SIMILARITY, within=within)
        query_ids = np.arange(len(result.index))[:, None] + queries.start
        is_other = result.found & (result.index + items.start != query_ids)
        similarities = np.where(is_other, result.similarity, 0)
        is_kept = is_other & (similarities >= _MIN_RELATIVE_SIMILARITY * similarities.max(1, keepdims=True, initial=0))
        codes.append(_encode_pairs(np.nonzero(is_kept)[0] + queries.start, result.index[is_kept] + items.start))
    return codes


def _vectorize_fields(comparer: Comparer, field_count: int) -> scipy.sparse.csr_array:
    record_count = len(comparer.records.value_ids)
    grams, offsets = list_grams(comparer.records, np.arange(record_count), field_count)
    return scipy.sparse.csr_array((comparer.statistics.gram_weights[grams], grams, offsets), (record_count, GRAM_COUNT))


def _vectorize_phonetically(records: Records) -> scipy.sparse.csr_array:
    def list_block(start: int, stop: int) -> NDArray[np.int32]:
        output = np.empty((stop - start) * _MAX_PHONETIC_GRAMS + 1, np.int32)
        block = records._replace(value_ids=records.value_ids[start:stop])
        return output[: list_phonetic_grams(block, np.empty(40, np.uint16), output)].copy()

    record_count = len(records.value_ids)
    grams, offsets = split_terminated(threads.run(list_block, threads.blocks(record_count, 1024)))
    vectors = scipy.sparse.csr_array((np.ones(len(grams), np.float32), grams, offsets), (record_count, GRAM_COUNT))
    vectors.sum_duplicates()
    vectors.data = np.log(1 + record_count / np.bincount(vectors.indices)[vectors.indices], dtype=np.float32)
    return vectors


def _pair_near_numbers(records: Records, left_count: int) -> list[Codes]:
    """Pair each left record with its right neighbors in a field of mostly distinct numbers or dates."""
    codes = []
    is_numeric = (records.methods >= AS_DATE) & (records.methods < AS_LATITUDE)
    for value_ids in records.value_ids.T[is_numeric][:_MAX_SORTED_FIELDS]:
        numbers = records.values.numbers[value_ids]
        record_ids = np.flatnonzero(np.isfinite(numbers) & (records.values.frequencies[value_ids] <= 4))
        left_ids = record_ids[record_ids < left_count]
        right_ids = record_ids[record_ids >= left_count]
        if min(len(left_ids) / left_count, len(right_ids) / (len(numbers) - left_count)) > 0.5:
            right_ids = right_ids[np.argsort(numbers[right_ids], kind="stable")]
            positions = np.searchsorted(numbers[right_ids], numbers[left_ids])
            for offset in -1, 0:
                codes.append(_encode_pairs(left_ids, right_ids[(positions + offset).clip(0, len(right_ids) - 1)]))
    return codes


def list_blocking_keys(
    records: Records, partition_keys: Codes | None, first_record: int, record_count: int, is_multiscript: bool
) -> Codes:
    """List the keys of `records`, whose ids start at `first_record` in a table of `record_count`."""
    partitions = np.zeros(len(records.value_ids), np.int64) if partition_keys is None else partition_keys

    def list_block(start: int, stop: int) -> Codes:
        block = records._replace(value_ids=records.value_ids[start:stop])
        buffers = np.empty(2 * MAX_KEYS, np.int64), np.empty(64, np.uint16)
        output = np.empty((stop - start) * MAX_KEYS, np.int64)
        position = first_record + start, record_count
        return output[: list_keys(block, partitions[start:stop], *position, is_multiscript, *buffers, output)].copy()

    blocks = threads.run(list_block, threads.blocks(len(partitions), 2**13), "Finding candidates")
    return np.concatenate([partitions[:0], *blocks])


def _filter_by_left_keys(keys: Codes, left_count: int) -> Codes:
    """Drop most of the keys that no left record has, so that they need not be sorted."""
    blocks = [(keys[start:stop],) for start, stop in threads.blocks(len(keys), 2**17)]
    is_left_key = np.zeros(2**23, bool)
    threads.run(lambda block: is_left_key.put(block[block & _RECORD_MASK < left_count] >> 41, True), blocks)
    return np.concatenate(threads.run(lambda block: block[is_left_key[block >> 41]], blocks, "Finding candidates"))


def pair_by_keys(keys: Codes, left_count: int | None) -> Codes:
    """Return the coded pairs of records that share one of `keys`, which may be sorted in place."""

    def pair_range(start: int, stop: int) -> Codes:
        codes = np.empty(list_block_pairs(keys[start:stop], left_count or 0, keys[:0]), np.int64)
        list_block_pairs(keys[start:stop], left_count or 0, codes)
        return codes

    if left_count and len(keys) > _MIN_FILTERED_KEYS:
        keys = _filter_by_left_keys(keys, left_count)
    threads.aside(keys.sort)
    starts = np.searchsorted(keys, keys[:: 2**20] >> RECORD_BITS << RECORD_BITS)
    ranges = list(itertools.pairwise([*starts, len(keys)]))
    return np.concatenate([keys[:0], *threads.run(pair_range, ranges, "Finding candidates")])


def generate_candidate_pairs(
    comparer: Comparer, left_count: int | None, partition_keys: Codes | None, is_large: bool, is_multiscript: bool
) -> Pairs:
    """`left_count` is the first record of a second table. Only records with equal `partition_keys` are paired."""
    records = comparer.records
    record_count, field_count = records.value_ids.shape
    left_ids = np.arange(record_count)[:left_count]
    right_ids = np.arange(record_count)[left_count:]
    if len(left_ids) * len(right_ids) <= _MAX_EXHAUSTIVE_PAIRS:
        codes = [_encode_pairs(left_ids.repeat(len(right_ids)), np.tile(right_ids, len(left_ids)))]
    else:
        codes = [pair_by_keys(list_blocking_keys(records, partition_keys, 0, record_count, is_multiscript), left_count)]
        if is_large:
            return decode_pairs(codes)
        neighbor_count = 12 if left_count and field_count == 1 else 8
        codes += _find_neighbors(_vectorize_fields(comparer, field_count), left_count, partition_keys, neighbor_count)
        if field_count > 1:
            codes += _find_neighbors(_vectorize_fields(comparer, 1), left_count, partition_keys, 3)
        if is_multiscript or (left_count and field_count == 1):
            neighbor_count = 8 if is_multiscript else 2
            codes += _find_neighbors(_vectorize_phonetically(records), left_count, partition_keys, neighbor_count)
        if left_count:
            codes += _pair_near_numbers(records, left_count)
    pairs = decode_pairs(codes)
    if partition_keys is None:
        return pairs
    return pairs.select((partition_keys[pairs.left] == partition_keys[pairs.right]) & (partition_keys[pairs.left] >= 0))
