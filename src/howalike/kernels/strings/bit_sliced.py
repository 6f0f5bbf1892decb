"""The bit-sliced filter: each item has one bit of a register, so a cell of the edit table is five operations for all.

Items are bucketed by length, and a bucket is cut into blocks of a register's bits. A block has a plane for each
letter and position, which marks the items that have that letter there. Rare letters share planes, so the planes are
a sketch: it can make a distance too small, never too large. Only the diagonals within reach are filled, and a
block is left as soon as all its items are too far.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from howalike.kernels.goal import Goal
from howalike.kernels.strings.pairs import Work
from howalike.kernels.strings.planning import BLOCK, FEWEST, LengthBuckets, allowance, radius
from howalike.kernels.strings.recurrences import Rule, any_of
from howalike.kernels.strings.rows import Costs, Sequences, worst
from howalike.kernels.strings.verification import Batch, bar_for, overflowed, verifier
from howalike.runtime import threads
from howalike.runtime.compiling import inline, kernel
from howalike.runtime.lanes import load, lowest_bit, peek, poke, prefetch, splat, store
from howalike.runtime.lanes.arrays import aligned_zeros
from howalike.runtime.lanes.bitwise import any_bit, flip, gate
from howalike.runtime.lanes.building import BYTES

_WORDS = BYTES // 8
_COUNTER = 32  # registers at the start of the scratch space
_or_neither = gate(lambda a, b, c: a | ~(b | c))


class Planes(NamedTuple):
    bits: np.ndarray  # [block, plane, position], for the first `shortest` positions
    starts: np.ndarray  # of each bucket in `bits`, or -1 if it has no planes
    depth: int  # planes for each position


@inline
def _plane(letter: int, count: int) -> int:
    return min(letter, count - 1 - (letter & (count >> 1) - 1) * (letter >= count))


@kernel
def _set_bits(items: Sequences, chosen: np.ndarray, length: int, count: int, bits: np.ndarray) -> None:
    for n in range(len(chosen)):
        prefetch(items.starts, chosen[min(n + 24, len(chosen) - 1)])
        prefetch(items.letters, items.starts[chosen[min(n + 12, len(chosen) - 1)]])
        start, bit = peek(items.starts, peek(chosen, n)), 1 << (n & 63)
        base = n // BLOCK * count * length * _WORDS + n % BLOCK // 64
        for at in range(length):
            place = base + (_plane(peek(items.letters, start + at), count) * length + at) * _WORDS
            poke(bits, place, peek(bits, place) | bit)


def build(items: Sequences, buckets: LengthBuckets, letters: int, wanted: np.ndarray) -> Planes:
    """Planes for the `wanted` buckets. A large alphabet gets more of them, unless blocks are too empty to afford it."""
    sizes, count = buckets.sizes, 32 if letters < 256 else 128
    positions = np.where(wanted & (sizes >= FEWEST), -(-sizes // BLOCK) * buckets.shortest, 0)
    while count > 8 and count * positions.sum() * BYTES > 2**25 + 20 * sizes @ buckets.shortest:
        count //= 2
    count = min(count, letters)
    strides, words = count * buckets.shortest * _WORDS, count * positions * _WORDS
    starts, bits = np.cumsum(words) - words, aligned_zeros((int(words.sum()),), np.int64)

    def part(bucket: int, first: int, last: int) -> None:
        chosen, start = buckets.order[buckets.edges[bucket] :][first:last], first // BLOCK * strides[bucket]
        _set_bits(items, chosen, buckets.shortest[bucket], count, bits[starts[bucket] + start :])

    threads.run(part, [(s, *span) for s in np.flatnonzero(words) for span in threads.blocks(sizes[s], 2**15)])
    return Planes(bits, np.where(words > 0, starts, -1), count)


def scratch(buckets: LengthBuckets, planes: Planes) -> np.ndarray:
    longest = buckets.shortest[planes.starts >= 0].max(initial=0)
    return aligned_zeros(((_COUNTER + 3 * longest + 6) * _WORDS,), np.int64)


@inline
def _cells(rule: Any, bits: Any, row: int, row_before: int, state: Any, start: int, stop: int, left: Any) -> Any:
    """Fill columns `start` to `stop` of a row. `state` has each column's (rise, fall, same) from the row above.

    `left` has the last cell's (up, down, same), and the `same` of the cell above that.
    """
    up, down, same, corner = left
    for column in range(start, stop):
        at, match = (_COUNTER + 3 * column) * _WORDS, load(bits, row + column * _WORDS)
        rise = load(state, at)
        fall = load(state, at + _WORDS) if rule[0] else flip(rise)
        same = any_of(match, down, fall)
        if rule[1]:
            same |= (
                flip(corner) & load(bits, row + max(column - 1, 0) * _WORDS) & load(bits, row_before + column * _WORDS)
            )
            corner = load(state, at + 2 * _WORDS)
            store(state, at + 2 * _WORDS, same)
        if rule[0]:
            store(state, at, _or_neither(down, same, up))
            store(state, at + _WORDS, up & same)
            up, down = _or_neither(fall, same, rise), rise & same
        else:
            store(state, at, flip(up & same))
            up, down = flip(rise & same), rise & same
    return up, down, same, corner


@inline
def _first(count: int, spare: np.ndarray) -> Any:
    """A register that marks the first items of a block."""
    if count == BLOCK:
        return splat(spare, -1)
    for word in range(_WORDS):
        poke(spare, word, -1 if count >= 64 * word + 64 else (1 << max(count - 64 * word, 0)) - 1)
    return load(spare, 0)


@inline
def _survivors(rule: Any, planes: Planes, block: int, n: int, query: tuple, most: int, alive: Any, state: Any) -> Any:
    """Those `alive` in a block, cut to n letters, that may be within `most` edits of the `query`: a[i : i + m].

    Values never fall along the diagonal that ends in the answer, so its rises are counted, in binary, until they
    overflow. Without substitutions a rise is by 2.
    """
    a, i, m = query
    zero, spare = splat(state, 0), most - abs(n - m)
    ones, low, high = flip(zero), min(0, n - m) - spare // 2, max(0, n - m) + spare // 2
    rises, digits = spare if rule[0] else spare // 2, 0
    while rises >> digits:
        store(state, digits * _WORDS, zero if rises >> digits & 1 else ones)
        digits += 1
    ready, row = 0, block
    for y in range(m):
        row_before, row = row, block + _plane(peek(a, i + y), planes.depth) * n * _WORDS
        start, middle, stop = max(0, y + low), y + n - m + 1, min(n, y + high + 1)
        while ready < stop:
            for part in range(2 + rule[1]):
                store(state, (_COUNTER + 3 * ready + part) * _WORDS, zero if part == 1 else ones)
            ready += 1
        corner = load(state, (_COUNTER + 3 * start - 1) * _WORDS) if rule[1] and start else ones
        left = _cells(rule, planes.bits, row, row_before, state, start, middle, (ones, zero, ones, corner))
        carry = flip(left[2])
        for digit in range(digits):
            held = load(state, digit * _WORDS)
            store(state, digit * _WORDS, held ^ carry)
            carry &= held
        alive &= flip(carry)
        if not any_bit(alive):
            break
        _cells(rule, planes.bits, row, row_before, state, max(start, middle), stop, left)
    return alive


@inline
def _reach(goal: Goal, costs: Costs, m: int, shortest: int, longest: int, bar: float) -> int:
    """The most edits from a query to the first `shortest` letters of an item that qualifies, or -1."""
    gap, slack = max(0, shortest - m, m - longest), longest - shortest
    allowed = allowance(goal, costs, worst(costs.dearest, m, shortest) + slack * costs.dearest[0], bar)
    most = radius(costs, allowed, gap, m + longest)
    return most + slack if most >= 0 else -1


@functools.cache
def sweeper(rule: Rule, measure: Callable[..., Any]) -> Callable[..., None]:
    (substitutes, swaps), verify = rule, verifier(measure)

    @kernel
    def sweep(batch: Batch, planes: Planes, work: Work, state: np.ndarray) -> None:
        """Search the batch's buckets in turn."""
        a, stops, buckets = batch.queries, batch.stops, batch.buckets
        alive = state[(_COUNTER - 1) * _WORDS :]
        for bucket in batch.visits:
            n, longest, first = buckets.shortest[bucket], buckets.longest[bucket], buckets.edges[bucket]
            for start in range(first, buckets.edges[bucket + 1], BLOCK):
                block = planes.starts[bucket] + (start - first) // BLOCK * planes.depth * n * _WORDS
                wanted, known, most = False, (-1, 0.0), 0
                for query in range(len(stops)):
                    i, stop = peek(a.starts, query), min(start + BLOCK, buckets.edges[bucket + 1], peek(stops, query))
                    m, place, filtered = peek(a.ends, query) - i, start, 2**62
                    while place < stop:  # again after some items, since the bound may have tightened
                        bar = bar_for(batch, query, peek(buckets.order, place))
                        if m != known[0] or bar != known[1]:  # mostly they are the same as for the query before
                            known, most = (m, bar), _reach(batch.goal, batch.costs, m, n, longest, bar)
                        if most < 0:
                            break
                        wanted = True
                        if planes.starts[bucket] < 0 or most >= (max(m, n) if substitutes else m + n):
                            store(alive, 0, splat(state, -1))
                        elif most < filtered:
                            left = _first(stop - start, alive)  # The query itself would keep its block alive.
                            own = a.letters, i, m
                            left = _survivors((substitutes, swaps), planes, block, n, own, most, left, state)
                            if not any_bit(left):
                                break
                            store(alive, 0, left)
                        filtered, turns = most, 8 + most // 2
                        while place < stop and turns:
                            word = peek(alive, (place - start) >> 6) >> (place - start & 63)
                            place = place + lowest_bit(word) if word else start + (place - start | 63) + 1
                            if word and place < stop:
                                verify(batch, work, query, peek(buckets.order, place))
                                place, turns = place + 1, turns - 1
                if overflowed(batch):
                    return
                if not wanted:
                    break

    return sweep
