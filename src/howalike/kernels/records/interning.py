"""Hashing of strings, and dense ids for distinct hashes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from howalike.kernels.copies import hash_bytes
from howalike.runtime.compiling import inline, kernel
from howalike.runtime.lanes import prefetch

to_int64: Any = np.int64  # Arithmetic on a narrower or unsigned type would overflow, or give a float.
MULTIPLIER = 0x1E3779B97F4A7C15
_PREFETCH_DISTANCE = 16


@inline
def mix_hash(state: int, value: int) -> int:
    state = (state ^ value) * MULTIPLIER
    return state ^ (state >> 31 & 0x1FFFFFFFF)


@kernel
def hash_strings(data: NDArray[np.uint8], lengths: NDArray[np.uint32], hashes: NDArray[np.int64]) -> None:
    """Hash the strings of `lengths` bytes that `data` concatenates."""
    start = 0
    for index in range(len(lengths)):
        length = to_int64(lengths[index])
        hashes[index] = hash_bytes(data, start, length)
        start += length


@kernel
def _assign_ids(
    hashes: NDArray[np.int64],
    slots: NDArray[np.int32],
    distinct_hashes: NDArray[np.int64],
    first_indices: NDArray[np.uint32],
    ids: NDArray[np.int32],
) -> int:
    """Fill `ids` through the open-addressing table `slots`, and return the number of distinct hashes."""
    count = 0
    mask = len(slots) - 1
    for index in range(len(hashes)):
        prefetch(slots, hashes[min(index + _PREFETCH_DISTANCE, len(hashes) - 1)] * MULTIPLIER >> 32 & mask)
        slot = hashes[index] * MULTIPLIER >> 32 & mask
        while slots[slot] and distinct_hashes[slots[slot] - 1] != hashes[index]:
            slot = slot + 1 & mask
        if not slots[slot]:
            distinct_hashes[count] = hashes[index]
            first_indices[count] = index
            count += 1
            slots[slot] = count
        ids[index] = slots[slot] - 1
    return count


def intern_hashes(hashes: NDArray[np.integer]) -> tuple[NDArray[np.uint32], NDArray[np.int32]]:
    """Return the first index of each distinct hash, and each element's id in order of first occurrence."""
    slots = np.zeros(1 << (3 * len(hashes) // 2).bit_length(), np.int32)
    first_indices = np.empty(len(hashes), np.uint32)
    ids = np.empty(len(hashes), np.int32)
    count = _assign_ids(hashes.astype(np.int64), slots, np.empty(len(hashes), np.int64), first_indices, ids)
    return first_indices[:count], ids
