"""A hash table that numbers byte strings in the order in which it meets them.

A string of up to 15 bytes is its own 128-bit key. A longer one is keyed by a hash and then compared
in full, so a collision costs time and never changes an answer.
"""

import itertools
from typing import NamedTuple

import numpy as np

from howalike.kernels.copies import hash_bytes, mix, same_bytes
from howalike.runtime.compiling import inline, kernel
from howalike.runtime.lanes import eight_bytes, load, peek, poke, prefetch, store
from howalike.runtime.lanes.building import BYTES

PADDING = max(16, BYTES)  # bytes that must follow the last string, for whole-word loads
_BATCH = 256
_MASKS = np.array([(1 << 8 * min(max(n, 0), 8)) - 1 for n in range(-8, 16)], np.uint64)


class HashTable(NamedTuple):
    slots: np.ndarray  # a string's number plus 1, or 0 if free
    keys: np.ndarray  # two words for each string
    offsets: np.ndarray  # where each string starts in `store`
    store: np.ndarray


@inline
def _key(data: np.ndarray, start: int, length: int) -> tuple[np.uint64, np.uint64]:
    if length > 15:
        return hash_bytes(data, start, length), np.uint64(length) | np.uint64(255 << 56)
    low, high = eight_bytes(data, start), eight_bytes(data, start + 8)
    return low & peek(_MASKS, length + 8), high & peek(_MASKS, length) | np.uint64(length << 56)


@inline
def _home(low: np.uint64, high: np.uint64) -> np.int64:
    return np.int64(mix(mix(np.uint64(0), low), high))


@kernel
def _number(
    table: HashTable, count: int, data: np.ndarray, edges: np.ndarray, out: np.ndarray, work: np.ndarray, add: bool
) -> tuple[int, int]:
    """Number strings until the table is full. Gives how many were done, and the table's new count."""
    slots, keys, offsets, text = table
    mask = len(slots) - 1
    for first in range(0, len(out), _BATCH):  # in three passes, so that a batch's cache misses overlap
        size = min(_BATCH, len(out) - first)
        for n in range(size):
            start = peek(edges, 2 * (first + n))
            low, high = _key(data, start, peek(edges, 2 * (first + n) + 1) - start)
            slot = _home(low, high) & mask
            work[0, n], work[1, n], work[2, n] = low, high, slot
            prefetch(slots, slot)
        for n in range(size):
            prefetch(keys, 2 * peek(slots, work[2, n]) - 2)
        for n in range(size):
            low, high, slot = work[0, n], work[1, n], np.int64(work[2, n])
            start = peek(edges, 2 * (first + n))
            length = peek(edges, 2 * (first + n) + 1) - start
            number = peek(slots, slot) - 1
            while number >= 0:
                alike = (peek(keys, 2 * number) == low) & (peek(keys, 2 * number + 1) == high)
                if alike and (length <= 15 or same_bytes(data, start, text, offsets[number], length)):
                    break
                slot = (slot + 1) & mask
                number = peek(slots, slot) - 1
            if number < 0 and add:
                end = offsets[count] + length
                if count == len(keys) or end + PADDING > len(text):
                    return first + n, count
                for at in range(0, length, BYTES):
                    store(text, end - length + at, load(data, start + at))
                keys[count, 0], keys[count, 1], offsets[count + 1], slots[slot] = low, high, end, count + 1
                number, count = count, count + 1
            poke(out, first + n, number)
    return len(out), count


class Strings:
    """Distinct byte strings, each with a number."""

    def __init__(self, capacity: int = 1024, size: int = 2**14) -> None:
        self.count = 0
        slots = np.zeros(4 << (capacity - 1).bit_length(), np.int32)
        keys, offsets = np.empty((capacity, 2), np.uint64), np.zeros(capacity + 1, np.int64)
        self.table = HashTable(slots, keys, offsets, np.zeros(size + PADDING, np.uint8))

    def __len__(self) -> int:
        return self.count

    def spans(self) -> tuple[np.ndarray, np.ndarray]:
        """The strings, in the form that `number` takes."""
        return self.table.store, self.table.offsets[: self.count + 1].repeat(2)[1:-1]

    def spellings(self) -> list[str]:
        """What each number stands for, where the strings are UTF-8."""
        data, offsets = self.table.store.tobytes(), self.table.offsets[: self.count + 1].tolist()
        return [data[start:end].decode(errors="surrogatepass") for start, end in itertools.pairwise(offsets)]

    def number(self, data: np.ndarray, edges: np.ndarray, add: bool = True) -> np.ndarray:
        """The number of each data[edges[2n] : edges[2n + 1]]. Unless `add`, a new string gives -1."""
        out, work, done = np.empty(len(edges) // 2, np.int32), np.empty((3, _BATCH), np.uint64), 0
        while True:
            more, self.count = _number(self.table, self.count, data, edges[2 * done :], out[done:], work, add)
            done += more
            if done == len(out):
                return out
            self._grow(self.table.offsets[self.count] + edges[2 * done + 1] - edges[2 * done])

    def _grow(self, size: int) -> None:
        """Make room for one more string, which will end at `size` in the store."""
        larger = Strings(max(4 * self.count, len(self.table.keys)), 6 * size)
        larger.number(*self.spans())
        self.table = larger.table
