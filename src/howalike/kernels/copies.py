"""Finding identical rows, so that a search need look at only one of each."""

import math

import numpy as np

from howalike.runtime import threads
from howalike.runtime.compiling import inline, kernel
from howalike.runtime.lanes import eight_bytes, peek, prefetch

_ODD = np.uint64(0x9E3779B97F4A7C15)
_MANY = 2**13  # rows


@inline
def mix(state: np.uint64, word: np.uint64) -> np.uint64:
    state = (state ^ word) * _ODD
    return state ^ (state >> np.uint64(32))


@inline
def hash_bytes(data: np.ndarray, start: int, length: int) -> np.uint64:
    state, whole = np.uint64(length), start + (length & -8)
    for at in range(start, whole, 8):
        state = mix(state, eight_bytes(data, at))
    tail = np.uint64(0)
    for at in range(whole, start + length):
        tail = (tail << np.uint64(8)) | np.uint64(peek(data, at))
    return mix(mix(state, tail), _ODD)


@inline
def same_bytes(a: np.ndarray, a_start: int, b: np.ndarray, b_start: int, length: int) -> bool:
    differ = np.uint64(0)
    for at in range(0, length & -8, 8):
        differ |= eight_bytes(a, a_start + at) ^ eight_bytes(b, b_start + at)
    for at in range(length & -8, length):
        differ |= np.uint64(peek(a, a_start + at) ^ peek(b, b_start + at))
    return not differ


@kernel
def _hash_rows(data: np.ndarray, starts: np.ndarray, sizes: np.ndarray, out: np.ndarray, start: int, stop: int) -> None:
    for row in range(start, stop):
        out[row] = hash_bytes(data, starts[row], sizes[row])


@kernel
def _look_up_rows(
    data: np.ndarray, starts: np.ndarray, sizes: np.ndarray, hashes: np.ndarray, table: np.ndarray, first: np.ndarray
) -> None:
    mask = len(table) - 1
    for row in range(len(starts)):
        prefetch(table, hashes[min(row + 16, len(starts) - 1)] & mask)
        slot = hashes[row] & mask
        first[row] = row
        while table[slot]:
            other = table[slot] - 1
            alike = hashes[other] == hashes[row] and sizes[other] == sizes[row]
            if alike and same_bytes(data, starts[row], data, starts[other], sizes[row]):
                first[row] = other
                break
            slot = (slot + 1) & mask
        table[slot] = first[row] + 1


def first_copies(values: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """For each row values[start:end], the first row with the same bytes."""
    data = values.reshape(-1).view(np.uint8)
    starts, sizes = starts * values.itemsize, (ends - starts) * values.itemsize
    hashes, first = np.empty((2, len(starts)), np.int64)
    threads.run(lambda *block: _hash_rows(data, starts, sizes, hashes, *block), threads.blocks_by_cost(sizes, 2**22))
    _look_up_rows(data, starts, sizes, hashes, np.zeros(2 << len(starts).bit_length(), np.int32), first)
    return first


def first_with_labels(*labels: np.ndarray) -> np.ndarray:
    """For each place, the first place at which every one of these integer arrays has the same value."""
    table = np.stack(labels, axis=1, dtype=np.int64)
    starts = np.arange(len(table)) * len(labels)
    return first_copies(table, starts, starts + len(labels))


def first_if_many_copies(rows: np.ndarray) -> np.ndarray:
    """Each row's first copy. Searches cope with a few, so many rows are hashed only if a sample shows some."""
    (count, width), each = rows.shape, np.arange(len(rows))
    if count > _MANY:
        starts = np.random.default_rng(0).choice(count, 8 * math.isqrt(count), replace=False, shuffle=False) * width
        if (first_copies(rows, starts, starts + width) == each[: len(starts)]).all():
            return each
    return first_copies(rows, each * width, (each + 1) * width)
