"""Every row against every column: a column's sequence to a lane, in the narrowest lane that holds it.

A table gives, for each letter, where the sequences in the lanes have it. So one load serves a whole register of
them, however large the alphabet. Lanes leave `heights`: each distance less the length of the row's sequence.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from howalike.kernels.strings.recurrences import Rule, advance
from howalike.kernels.strings.rows import Sequences
from howalike.runtime import threads
from howalike.runtime.compiling import inline, kernel
from howalike.runtime.lanes import lane_count, load, peek, poke, popcount, splat, store
from howalike.runtime.lanes.arrays import aligned_zeros
from howalike.runtime.lanes.bitwise import flip, store_resized
from howalike.runtime.lanes.building import BYTES

_WIDTHS = 8, 16, 32, 64


@inline
def _mark(table: np.ndarray, b: Sequences, first: int, count: int, stride: int, on: int) -> None:
    """Set or clear the bits of `count` sequences. A letter has `stride` items: a register for each strip.

    The last letter's row is for the bits that are in use.
    """
    bits, used = 8 * table.itemsize, len(table) - stride
    for lane in range(min(count, len(b.starts) - first)):
        start, length = b.starts[first + lane], b.ends[first + lane] - b.starts[first + lane]
        for top in range(0, length, bits):
            at, rows = lane + top // bits * count, min(bits, length - top)
            for row in range(rows):
                place = peek(b.letters, start + top + row) * stride + at
                poke(table, place, (peek(table, place) | 1 << row) * on)
            poke(table, used + at, (~np.uint64(0) >> np.uint64(64 - rows)) * np.uint64(on))


@inline
def _height(column: Any, used: Any) -> Any:
    return popcount(column[0] & used) - popcount(column[1] & used)


@inline
def _keep(state: np.ndarray, strip: int, column: Any, swaps: bool) -> None:
    store(state, 4 * strip, column[0])
    store(state, 4 * strip + BYTES // 4, column[1])
    if swaps:
        store(state, 4 * strip + BYTES // 2, column[2])
        store(state, 4 * strip + 3 * BYTES // 4, column[3])


@inline
def _kept(state: np.ndarray, strip: int) -> Any:
    at, lanes = 4 * strip, BYTES // 4
    return load(state, at), load(state, at + lanes), load(state, at + 2 * lanes), load(state, at + 3 * lanes)


@functools.cache
def _lane_kernels(rule: Rule) -> tuple[Callable[..., None], Callable[..., None]]:
    substitutes, swaps = rule

    @kernel
    def short(a: Sequences, b: Sequences, table: np.ndarray, heights: np.ndarray, offset: int) -> None:
        """Two registers at a time, because each step must wait for the one before."""
        lanes, zero = lane_count(table), splat(table, 0)
        edge = splat(table, 1), zero, zero
        for first in range(0, len(b.starts), 2 * lanes):
            _mark(table, b, first, 2 * lanes, 2 * lanes, 1)
            used, used_too = load(table, len(table) - 2 * lanes), load(table, len(table) - lanes)
            for row in range(len(a.starts)):
                one = two = flip(zero), zero, zero, zero
                for at in range(peek(a.starts, row), peek(a.ends, row)):
                    place = peek(a.letters, at) * 2 * lanes
                    one = advance(substitutes, swaps, load(table, place), one, edge)[0]
                    two = advance(substitutes, swaps, load(table, place + lanes), two, edge)[0]
                place = row * heights.shape[1] + offset + first
                store_resized(heights, place, _height(one, used))
                store_resized(heights, place + lanes, _height(two, used_too))
            _mark(table, b, first, 2 * lanes, 2 * lanes, 0)

    @kernel
    def long(a: Sequences, b: Sequences, table: Any, heights: Any, offset: int, limits: Any, state: Any) -> None:
        """In strips of 32 rows, which wait in `state` and take two letters at a time. `b` is in order of length.

        Only the strips that a path within the row's limit can touch are moved on. The others stand as if each of
        their steps were an edit, so a distance past the limit may come out too high.
        """
        lanes, zero = BYTES // 4, splat(table, 0)
        edge, fresh = (splat(table, 1), zero, zero), (flip(zero), zero, zero, zero)
        for first in range(0, len(b.starts), lanes):
            last = min(first + lanes, len(b.starts)) - 1
            shortest, longest = b.ends[first] - b.starts[first], b.ends[last] - b.starts[last]
            stride = (longest + 31) // 32 * lanes
            _mark(table, b, first, lanes, stride, 1)
            for row in range(len(a.starts)):
                start, m = a.starts[row], a.ends[row] - a.starts[row]
                limit = int(min(limits[row], m + longest))
                low, high = (shortest - m - limit) // 2 - 2, (longest - m + limit) // 2 + 3
                for strip in range(0, stride, lanes):
                    _keep(state, strip, fresh, swaps)
                for at in range(0, m if shortest - limit <= m <= longest + limit else 0, 2):
                    one, two = peek(a.letters, start + at), peek(a.letters, start + min(at + 1, m - 1))
                    strip, stop = (max(0, at + low) >> 5) * lanes, min(stride, ((at + high >> 5) + 1) * lanes)
                    carry = later = edge
                    while strip < stop:
                        match = load(table, one * stride + strip)
                        column, carry = advance(substitutes, swaps, match, _kept(state, strip), carry)
                        if at + 1 < m:
                            match = load(table, two * stride + strip)
                            column, later = advance(substitutes, swaps, match, column, later)
                        _keep(state, strip, column, swaps)
                        strip += lanes
                total = zero
                for strip in range(0, stride, lanes):
                    total += _height(_kept(state, strip), load(table, len(table) - stride + strip))
                store_resized(heights, row * heights.shape[1] + offset + first, total)
            _mark(table, b, first, lanes, stride, 0)

    return short, long


@kernel
def _distances(heights: np.ndarray, places: np.ndarray, rows: np.ndarray, lengths: np.ndarray, out: np.ndarray) -> None:
    for n, row in enumerate(rows):
        length, source, target = lengths[row], n * heights.shape[1], row * len(places)
        for column in range(len(places)):
            poke(out, target + column, length + peek(heights, source + peek(places, column)))


def longest_in_a_lane(letters: int) -> int:
    """Heights must fit 16 bits, and the table must stay small."""
    return 64 * max(1, min(500, 2**18 // letters))


def filler(rule: Rule, letters: int) -> Callable[..., None]:
    """fill(a, b, limits, out), exact up to each row's limit. No sequence of b may be longer than a lane allows."""
    short, long = _lane_kernels(rule)
    most = longest_in_a_lane(letters) // 32
    tables = threads.per_thread(lambda: aligned_zeros(((letters + 1) * most * BYTES,), np.uint8))

    def fill(a: Sequences, b: Sequences, limits: np.ndarray, out: np.ndarray) -> None:
        rows, lengths = np.argsort(a.lengths), b.lengths  # in order of length, loops end where they are expected to
        columns = np.argsort(lengths.astype(np.int16), kind="stable")
        edges = [0, *np.searchsorted(lengths[columns], _WIDTHS, "right").tolist(), len(columns)]
        heights, ordered = np.empty((len(rows), len(columns) + 2 * BYTES), np.int16), a.take(rows)
        for width, start, stop in zip((*_WIDTHS, None), edges, edges[1:]):
            if start < stop and width:
                table = tables()[: (letters + 1) * 2 * BYTES].view(f"u{width // 8}")
                short(ordered, b.take(columns[start:stop]), table, heights, start)
            elif start < stop:
                state = aligned_zeros(((lengths[columns[-1]] // 32 + 1) * BYTES,), np.uint32)
                long(
                    ordered, b.take(columns[start:stop]), tables().view(np.uint32), heights, start, limits[rows], state
                )
        places = np.empty(len(columns), np.int32)
        places[columns] = np.arange(len(columns))
        _distances(heights, places, rows, a.lengths, out)

    return fill
