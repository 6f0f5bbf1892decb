"""Counting the bits that a query shares with a whole block of items at once.

The plain way is an AND and a bit count for each word of each pair. Here a block of items is turned on its side, so
that one register holds one column of them all. The query's set bits say which columns to add up, and the sums are
kept on their side too, in "planes": plane p has bit p of every item's count. That takes two instructions for a set
bit and a block, so sparse rows cost next to nothing, and it needs no instruction that counts bits.

Item i of a block is bit i // LANES of lane i % LANES.
"""

from typing import Any, NamedTuple

import numpy as np

from howalike.runtime import threads
from howalike.runtime.compiling import inline, kernel
from howalike.runtime.lanes import load, lowest_bit, peek, poke, prefetch, splat, store
from howalike.runtime.lanes.arrays import aligned_zeros
from howalike.runtime.lanes.bitwise import gate, shift_left, shift_right
from howalike.runtime.lanes.building import BYTES

LANES = BYTES // 4
BLOCK = 32 * LANES  # items
GROUP = 16  # queries that take turns at the columns that are in the fastest cache
_ROUND = 16  # columns added in one go
_TURN = 8 * _ROUND

_odd = gate(lambda a, b, c: a ^ (b ^ c))
_majority = gate(lambda a, b, c: (b & c) | (a & (b ^ c)))


@inline
def _full_add(a: Any, b: Any, c: Any) -> tuple[Any, Any]:
    """The low bit and the carry of a + b + c, at each bit place."""
    return _odd(a, b, c), _majority(a, b, c)


@inline
def _transpose(columns: np.ndarray, at: int) -> None:
    """Swap the rows and columns of each lane's 32 x 32 bits, by halves, then quarters, and so on."""
    gap, mask = 16, 0xFFFF
    while gap:
        for pair in range(16):
            low = at + (pair + (pair & -gap)) * LANES
            a, b = load(columns, low), load(columns, low + gap * LANES)
            swapped = (shift_right(a, gap) ^ b) & mask
            store(columns, low, a ^ shift_left(swapped, gap))
            store(columns, low + gap * LANES, b ^ swapped)
        gap >>= 1
        mask ^= mask << gap


@kernel
def _slice(words: np.ndarray, order: np.ndarray, columns: np.ndarray, start: int, stop: int) -> None:
    width = words.shape[1]
    for block in range(start, stop):
        base, first = block * columns.shape[1], block * BLOCK
        count = min(BLOCK, len(order) - first)
        for top in range(0, count, LANES):  # a register at a time, so that each line of the cache is written once
            for word in range(width):
                for item in range(top, min(top + LANES, count)):
                    if not word % 16:
                        prefetch(words, peek(order, min(first + item + LANES, len(order) - 1)) * width + word)
                    poke(columns, base + word * BLOCK + item, peek(words, peek(order, first + item) * width + word))
        for word in range(width):
            _transpose(columns, base + word * BLOCK)


def sliced(words: np.ndarray, order: np.ndarray) -> np.ndarray:
    """For each block of words[order], a register for each column, and then one of zeros."""
    halves = words.view(np.uint32)
    columns = aligned_zeros((-(-len(order) // BLOCK), halves.shape[1] * BLOCK + LANES), np.uint32)
    pieces = threads.blocks(len(columns), 2**19 / columns.shape[1])
    threads.run(lambda *blocks: _slice(halves, order, columns, *blocks), pieces)
    return columns


class Sums(NamedTuple):
    """Some queries, and room to add up their columns. One thread's own."""

    places: np.ndarray  # where in a block the columns of query q are: places[starts[q] : starts[q + 1]]
    starts: np.ndarray
    sizes: np.ndarray
    chosen: np.ndarray  # the queries to add up
    planes: np.ndarray  # a row for each of them


@kernel
def _list_columns(words: np.ndarray, rows: np.ndarray, places: np.ndarray, starts: np.ndarray) -> None:
    at = starts[0] = 0
    for n in range(len(rows)):
        for word in range(words.shape[1]):
            bits = np.int64(words[rows[n], word])
            while bits:
                poke(places, at, (64 * word + lowest_bit(bits)) * LANES)
                bits &= bits - 1
                at += 1
        while at % _ROUND:
            poke(places, at, 64 * words.shape[1] * LANES)
            at += 1
        starts[n + 1] = at


def sums_for(words: np.ndarray, sizes: np.ndarray, rows: np.ndarray) -> Sums:
    sizes = sizes[rows]
    most = 64 * words.shape[1] if np.isnan(largest := sizes.max()) else int(largest)
    places = np.empty(len(rows) * (most + _ROUND), np.uint32 if words.shape[1] < 2**21 else np.int64)
    starts = np.empty(len(rows) + 1, np.int64)
    _list_columns(words, rows, places, starts)
    planes = aligned_zeros((GROUP, (most // _ROUND + 5) * LANES), np.uint32)
    return Sums(places, starts, sizes, np.empty(GROUP, np.int64), planes)


@inline
def _add_four(columns: np.ndarray, base: int, places: np.ndarray, at: int, ones: Any, twos: Any) -> Any:
    ones, first = _full_add(ones, load(columns, base + peek(places, at)), load(columns, base + peek(places, at + 1)))
    at += 2
    ones, second = _full_add(ones, load(columns, base + peek(places, at)), load(columns, base + peek(places, at + 1)))
    twos, carry = _full_add(twos, first, second)
    return ones, twos, carry


@kernel
def add_up(columns: np.ndarray, block: int, sums: Sums, count: int) -> None:
    """Fill in the planes of the first `count` chosen queries, with Harley and Seal's tree of adders."""
    places, planes, base, zero = sums.places, sums.planes, block * columns.shape[1], splat(columns, 0)
    longest = 1
    for slot in range(count):
        longest = max(longest, sums.starts[sums.chosen[slot] + 1] - sums.starts[sums.chosen[slot]])
    for done in range(0, longest, _TURN):
        for slot in range(count):
            query, own = peek(sums.chosen, slot), slot * planes.shape[1]
            ones = twos = fours = eights = zero
            if done:
                ones, twos = load(planes, own), load(planes, own + LANES)
                fours, eights = load(planes, own + 2 * LANES), load(planes, own + 3 * LANES)
            at, carried = peek(sums.starts, query) + done, own + (4 + done // _ROUND) * LANES
            stop = min(at + _TURN, peek(sums.starts, query + 1))
            while at < stop:
                ones, twos, a = _add_four(columns, base, places, at, ones, twos)
                ones, twos, b = _add_four(columns, base, places, at + 4, ones, twos)
                fours, first = _full_add(fours, a, b)
                ones, twos, a = _add_four(columns, base, places, at + 8, ones, twos)
                ones, twos, b = _add_four(columns, base, places, at + 12, ones, twos)
                fours, second = _full_add(fours, a, b)
                eights, sixteens = _full_add(eights, first, second)
                store(planes, carried, sixteens)
                at, carried = at + _ROUND, carried + LANES
            store(planes, own, ones)
            store(planes, own + LANES, twos)
            store(planes, own + 2 * LANES, fours)
            store(planes, own + 3 * LANES, eights)
    for slot in range(count):  # the carries of one weight become its plane, and half as many carries of the next
        at, carries = slot * planes.shape[1] + 4 * LANES, _rounds(sums, slot)
        while carries > 1:
            plane = load(planes, at) if carries & 1 else zero
            for pair in range(carries >> 1):
                source = at + (2 * pair + (carries & 1)) * LANES
                plane, carry = _full_add(plane, load(planes, source), load(planes, source + LANES))
                store(planes, at + (pair + 1) * LANES, carry)
            store(planes, at, plane)
            at, carries = at + LANES, carries >> 1


@inline
def _rounds(sums: Sums, slot: int) -> int:
    query = peek(sums.chosen, slot)
    return (peek(sums.starts, query + 1) - peek(sums.starts, query)) // _ROUND


@inline
def depth_of(sums: Sums, slot: int) -> int:
    """How many planes a chosen query has."""
    depth, rounds = 4, _rounds(sums, slot)
    while rounds:
        depth, rounds = depth + 1, rounds >> 1
    return depth


@inline
def at_least(planes: np.ndarray, slot: int, depth: int, least: int) -> Any:
    """A bit for each item whose count is `least` or more: the carry out of count + ~least + 1."""
    carry = splat(planes, 0xFFFFFFFF)
    for p in range(depth):
        carry = _majority(carry, load(planes, slot * planes.shape[1] + p * LANES), splat(planes, (least >> p & 1) - 1))
    return carry


@inline
def counts_at(planes: np.ndarray, slot: int, depth: int, bit: int) -> Any:
    """The counts of the items from bit * LANES on, as a register."""
    counts = splat(planes, 0)
    for p in range(depth - 1, -1, -1):
        counts = (counts + counts) | (shift_right(load(planes, slot * planes.shape[1] + p * LANES), bit) & 1)
    return counts
