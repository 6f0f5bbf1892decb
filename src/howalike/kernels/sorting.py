"""Stable sorts of whole numbers by counting, which is several times quicker than comparing them; and bisection."""

import math

import numpy as np

from howalike.runtime.compiling import inline, kernel
from howalike.runtime.lanes import peek, poke


@inline
def first_from(ascending: np.ndarray, start: int, stop: int, value: int) -> int:
    """The first place from `start` that holds at least `value`, or `stop`."""
    while start < stop:
        middle = (start + stop) >> 1
        before = peek(ascending, middle) < value
        start, stop = middle + 1 if before else start, stop if before else middle
    return start


@kernel
def _deal(values: np.ndarray, out: np.ndarray, places: np.ndarray, shift: int) -> None:
    mask, total = len(places) - 1, 0
    for value in values:
        poke(places, value >> shift & mask, peek(places, value >> shift & mask) + 1)
    for digit in range(len(places)):
        places[digit], total = total, total + places[digit]
    for value in values:
        place = peek(places, value >> shift & mask)
        poke(places, value >> shift & mask, place + 1)
        poke(out, place, value)


def sort_by_high_bits(values: np.ndarray, shift: int) -> np.ndarray:
    """int64 values from 0 up, in the order of value >> shift. The array given is used up."""
    bits = max(1, int(values.max(initial=0)).bit_length() - shift)
    width = math.ceil(bits / math.ceil(bits / 11))
    spare = np.empty_like(values)
    for low in range(shift, shift + bits, width):
        _deal(values, spare, np.zeros(1 << width, np.int64), low)
        values, spare = spare, values
    return values


def order_of(keys: np.ndarray) -> np.ndarray:
    """A stable argsort, for keys from 0 to 2^31."""
    if len(keys) < 2**12:
        return keys.argsort(kind="stable")
    shift = len(keys).bit_length()
    return sort_by_high_bits(keys.astype(np.int64, copy=False) << shift | np.arange(len(keys)), shift) & ~(-1 << shift)


def order_of_pairs(left: np.ndarray, right: np.ndarray) -> np.ndarray | slice:
    """What puts different pairs of int64 values below 2^31 in the order of (left, right)."""
    keys = left << 31 | right
    if not np.count_nonzero(keys[1:] < keys[:-1]):
        return slice(None)
    order = order_of(right)
    return order[order_of(left[order])]


def ranges(starts: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """range(start, start + size) for each, end to end: which range each place is from, and its value."""
    owners = np.arange(len(sizes)).repeat(sizes)
    return owners, np.arange(len(owners)) + (starts - sizes.cumsum() + sizes)[owners]
