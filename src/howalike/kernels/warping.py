"""Dynamic time warping, with a pair of series in each lane.

The simple version fills a table row by row: cell (i, j) is (x[i] − y[j])² plus the least of the three cells above and
before it. Each cell waits for the last, so four rows advance together, and only the lowest is stored. Lanes share the
length of x, but not that of y, so each has its own band: a register for each diagonal adds 0 inside it, and else inf.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from howalike.kernels.dense.exact import shrinking
from howalike.runtime.compiling import inline, kernel
from howalike.runtime.lanes import load, peek, poke, splat, store
from howalike.runtime.lanes.arrays import aligned_zeros
from howalike.runtime.lanes.floats import DOUBLES, doubles, fma, sum_across, where

LANES = DOUBLES.count
_LOOSE = 1 + 1e-9  # Bounds are summed in another order than distances are.


class Series(NamedTuple):
    """Series n is values[starts[n]:][:lengths[n]]. Its peak is its largest magnitude, or NaN if it has no distances."""

    values: np.ndarray
    starts: np.ndarray
    lengths: np.ndarray
    peaks: np.ndarray


def scratch_for(longest_x: int, longest_y: int) -> tuple:
    """Registers for x, y, a row of the table, the diagonals, and four facts about each lane."""
    counts = longest_x + 3, longest_y, longest_y, longest_x + longest_y + 3, 4
    return tuple(aligned_zeros((count * LANES,), float) for count in counts)


@inline
def _step(x: Any, y: Any, outside: Any, least: Any) -> Any:
    return fma(x - y, x - y, outside) + least


@inline
def _fill(scratch: tuple, m: int, n: int, lowest: int, highest: int) -> bool:
    """Leave row m - 1 in the scratch, or give False once every lane is past its limit."""
    xs, ys, row, outside, facts = scratch
    far, low, high, limits = splat(row, math.inf), load(facts, 0), load(facts, LANES), load(facts, 2 * LANES)
    for j in range(n):
        store(row, j * LANES, far)
    for diagonal in range(max(lowest - 3, -m - 2), min(highest + 4, n)):
        store(outside, (diagonal + m + 2) * LANES, where((low <= diagonal) & (high >= diagonal), 0.0, far))
    for i in range(0, m, 4):
        x0, x1 = load(xs, i * LANES), load(xs, (i + 1) * LANES)
        x2, x3 = load(xs, (i + 2) * LANES), load(xs, (i + 3) * LANES)
        first, rest = max(0, i + lowest), m - i
        corner = load(row, (first - 1) * LANES) if first else far if i else splat(row, 0.0)
        c0 = c1 = c2 = c3 = least = far
        for j in range(first, min(n, i + highest + 4)):
            y, above, at = load(ys, j * LANES), load(row, j * LANES), (j - i + m + 2) * LANES
            before0, before1, before2, before3 = min(corner, above), min(c0, c1), min(c1, c2), min(c2, c3)
            c0 = _step(x0, y, load(outside, at), min(before0, c0))
            c1 = _step(x1, y, load(outside, at - LANES), min(before1, c0))
            c2 = _step(x2, y, load(outside, at - 2 * LANES), min(before2, c1))
            c3 = _step(x3, y, load(outside, at - 3 * LANES), min(before3, c2))
            lowest_row = c3 if rest > 3 else c2 if rest > 2 else c1 if rest > 1 else c0
            store(row, j * LANES, lowest_row)
            corner, least = above, min(least, lowest_row)
        if not least <= limits:
            return False
    return True


@kernel
def warp(a: Series, b: Series, window: int, pairs: tuple, scratch: tuple, out: np.ndarray) -> None:
    """The distance of each of the `pairs` (left, right, limit); or inf, for some of those that are past their limit."""
    (left, right, limits), (xs, ys, row, _, facts), done = pairs, scratch, 0
    while done < len(left):
        m, count, n, lowest, highest = a.lengths[left[done]], 1, 0, 0, 0
        while count < LANES and done + count < len(left) and a.lengths[left[done + count]] == m:
            count += 1
        for lane in range(LANES):
            pair = done + min(lane, count - 1)
            i, j = left[pair], right[pair]
            peak, length, x_start, y_start = max(a.peaks[i], b.peaks[j]), b.lengths[j], a.starts[i], b.starts[j]
            scale = shrinking(peak) * 2.0**400 if peak > 1e120 else shrinking(peak) if peak < 1e-60 else 1.0
            low, high = max(min(length - m, 0) - window, -m), min(max(length - m, 0) + window, length)
            facts[lane], facts[LANES + lane], facts[3 * LANES + lane] = low, high, scale
            facts[2 * LANES + lane] = (limits[pair] * scale) ** 2 * _LOOSE + 1e-300
            n, lowest, highest = max(n, length), min(lowest, low), max(highest, high)
            for at in range(m):
                poke(xs, at * LANES + lane, peek(a.values, x_start + at) * scale)
            for at in range(length):
                poke(ys, at * LANES + lane, peek(b.values, y_start + at) * scale)
        filled = _fill(scratch, m, n, lowest, highest)
        for lane in range(count):
            total = row[(b.lengths[right[done + lane]] - 1) * LANES + lane] if filled else math.inf
            out[done + lane] = math.sqrt(total) / facts[3 * LANES + lane]
        done += count


@kernel
def lower_bounds(lows: np.ndarray, highs: np.ndarray, ends: np.ndarray, b: Series, out: np.ndarray) -> None:
    """Keogh's bound, for each query and each series: every step must reach the query's envelope, and the ends meet."""
    for j in range(out.shape[1]):
        start, last = b.starts[j], b.lengths[j] - 1
        for i in range(out.shape[0]):
            sums, own = splat(out, 0.0), i * lows.shape[1]
            for at in range(1, last, LANES):
                y = doubles(b.values, start + at, last - at)
                gap = max(max(doubles(lows, own + at, last - at) - y, y - doubles(highs, own + at, last - at)), 0.0)
                sums = fma(gap, gap, sums)
            total = sum_across(sums) + (b.values[start] - ends[i, 0]) ** 2
            total += (b.values[start + last] - ends[i, 1]) ** 2 if last else 0.0
            out[i, j] = math.sqrt(total) / _LOOSE if 1e-280 < total < math.inf else 0.0
