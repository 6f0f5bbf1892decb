"""Candidates with a lower and an upper bound on their distances, as tiles and the int8 filter give them.

A query's limit is the kth lowest of the upper bounds so far, so nothing need be scored until the end.
"""

import math

import numpy as np

from howalike.kernels.top_k import offer
from howalike.runtime.compiling import inline, kernel
from howalike.runtime.lanes import lane_count, load, lowest_bit, peek, poke, popcount, splat, store
from howalike.runtime.lanes.floats import DOUBLES, least_across, where

LANES = DOUBLES.count
LONGEST_LIST = 128  # up to this k the upper bounds are a sorted list after a -inf, and beyond it a pile


@inline
def _thin_pile(highs: np.ndarray, sizes: np.ndarray, limits: np.ndarray, row: int, k: int) -> None:
    """Lower the limit to a value that little more than k of the pile are within, found by halving; drop the rest."""
    start, stop = row * highs.shape[1], row * highs.shape[1] + sizes[row]
    low, high = math.inf, -math.inf
    for at in range(start, stop):
        low, high = min(low, peek(highs, at)), max(high, peek(highs, at))
    for _ in range(64):
        middle, within = low / 2 + high / 2, 0
        for at in range(start, stop):
            within += peek(highs, at) <= middle
        low, high = (low, middle) if within >= k else (middle, high)
        if k <= within <= k + k // 32:
            break
    kept = start
    for at in range(start, stop):
        poke(highs, kept, peek(highs, at))
        kept += peek(highs, at) < high
    sizes[row], limits[row] = min(kept - start, k + k // 4), min(limits[row], high)


@inline
def note(found: tuple, count: int, row: int, item: int, low: float, high: float) -> int:
    """Keep a candidate unless its row's limit rules it out, tighten that limit, and give the new count."""
    pairs, bounds, limits, highs, sizes, k = found
    poke(pairs, 2 * count, row)
    poke(pairs, 2 * count + 1, item)
    poke(bounds, 2 * count, low)
    poke(bounds, 2 * count + 1, high)
    limit, start = peek(limits, row), row * highs.shape[1]
    if k > LONGEST_LIST:
        poke(highs, start + sizes[row], high)
        sizes[row] += high < limit
        if sizes[row] == highs.shape[1]:
            _thin_pile(highs, sizes, limits, row, k)
    elif k:
        poke(limits, row, min(limit, max(peek(highs, start + k - 1), high), peek(highs, start + k)))
        for at in range(start + ((k - 1) & -LANES), start - 1, -LANES):  # an insertion without a branch
            store(highs, at + 1, min(max(load(highs, at), high), load(highs, at + 1)))
    return count + (low <= limit)


@inline
def _kth_of_lanes(tile: np.ndarray, at: int, count: int, k: int) -> float:
    """A value that k of the `count` from `at` on are within: the kth lowest of each lane's least."""
    lanes = lane_count(tile)
    least = splat(tile, math.inf)
    for start in range(at, at + (count & -lanes), lanes):
        least = min(load(tile, start), least)
    kth = least_across(least)
    while popcount(least <= kth) < k:
        kth = least_across(where(least > kth, least, math.inf))
    return kth


@kernel
def filter_tile(
    tile: np.ndarray, width: int, first: int, share: float, margins: np.ndarray, found: tuple, count: int
) -> int:
    """Note the candidates among estimates that are right to a `share` of themselves and their row's margin.

    `tile` is flat, with a register's padding. A `share` of 0 says that the values are exact and the items come in
    order. Each is then noted as a hair nearer than it is, so that the later items that tie with it are turned away.
    """
    limits, k, lanes = found[2], found[5], lane_count(tile)
    for row in range(len(limits)):
        margin, limit = margins[row], limits[row]
        if 0 < k <= lanes and limit == math.inf:  # Start near the kth value, to skip the many that only lead so far.
            limit = _reach(np.float64(_kth_of_lanes(tile, row * width, width, k)), share) + margin
        reach = _reach(limit + margin, share)
        for start in range(0, width, lanes):
            bits = load(tile, row * width + start) <= reach
            while bits:
                column = start + lowest_bit(bits)
                bits &= bits - 1
                if column < width and peek(tile, row * width + column) <= reach:
                    value = np.float64(peek(tile, row * width + column))
                    low, high = (min(value, 1e38), max(value, -1e38)) if tile.itemsize == 4 else (value, value)
                    slack = share * min(abs(low), abs(high), 1e308) + margin
                    if not share:
                        low = high = np.nextafter(value, -math.inf)
                    count = note(found, count, row, first + column, low - slack, high + slack)
                    reach = min(reach, _reach(limits[row] + margin, share))
    return count


@inline
def _reach(limit: float, share: float) -> float:
    return max(limit, -1e308) + 2 * share * min(abs(limit), 1e308)


@kernel
def take_out(found: tuple, count: int, side: int, top: int, out: np.ndarray) -> tuple[int, int]:
    """Drop the candidates that the limits rule out, and move to `out` those whose lower bound (side 0) or upper bound
    (side 1) is within them, or none (side -1). Gives how many are left, and how many were moved."""
    pairs, bounds, limits, highs, sizes, k = found
    for row in range(len(sizes)):
        if sizes[row] > k + k // 32:
            _thin_pile(highs, sizes, limits, row, k)
    kept = moved = 0
    for n in range(count):
        row, item, low, high = pairs[n, 0], pairs[n, 1], bounds[n, 0], bounds[n, 1]
        allowed = low <= peek(limits, row)
        moves = allowed & (side >= 0) & ((high if side else low) <= peek(limits, row))
        out[0, moved], out[1, moved] = top + row, item
        pairs[kept, 0], pairs[kept, 1], bounds[kept, 0], bounds[kept, 1] = row, item, low, high
        kept, moved = kept + (allowed ^ moves), moved + moves
    return kept, moved


@kernel
def keep_best(best: tuple, limits: np.ndarray, top: int, left: np.ndarray, right: np.ndarray, exact: np.ndarray) -> int:
    """Offer scored pairs to their rows' top_k, and tighten the limits. Gives how many were turned away."""
    (values, indices), refused = best, 0
    for n in range(len(left)):
        row = left[n] - top
        refused += not offer(values, indices, row, exact[n], right[n])
        limits[row] = min(limits[row], values[row, 0])
    return refused
