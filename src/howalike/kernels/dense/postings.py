"""Matrices of sparse rows, for any step that adds up.

A pair's total is what each row would total against zeros, corrected in the columns that they share. Those are found
from each column's list of items, so a pair with nothing in common costs only its finish.
"""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from howalike.kernels.dense.exact import Measure, Row, Step, fold
from howalike.kernels.dense.tiles import Tiling
from howalike.kernels.sorting import first_from
from howalike.runtime.compiling import inline, kernel
from howalike.runtime.lanes import load, peek, poke, popcount, splat, store
from howalike.runtime.lanes.floats import DOUBLES, doubles, nans, store_first, weight, where

LANES = DOUBLES.count


@functools.cache
def against_zeros(step: Step) -> Measure:
    over = fold(step)

    @inline
    def alone(x: Row, y: Row, w: Row | None, p: float) -> tuple[float, float]:
        return over(x, x, w, p, (1.0, 0.0, 0.0, 0.0)), 0.0

    return alone


@functools.cache
def sparse_tiler(tiling: Tiling, similarity: bool) -> Callable[..., int]:
    """Like `tiles.tiler`. A total is in doubt if less than a `share` is left of the two against zeros."""
    step, finish = tiling[:2]
    choice = int(similarity)

    @kernel
    def fill_sparse(
        rows: tuple, lists: tuple, w: Any, p: float, share: float, totals: Any, top: int, left: int, out: np.ndarray
    ) -> int:
        (starts, columns, values, alone_x, own_x), (edges, items, entries, alone_y, own_y) = rows, lists
        width, zero, doubts = out.shape[1], splat(totals, 0.0), 0
        spare = len(totals) - LANES
        for i in range(top, top + len(out)):
            for at in range(starts[i], starts[i + 1]):
                column = peek(columns, at)
                x, u, end = splat(totals, peek(values, at)), splat(totals, weight(w, column)), peek(edges, column + 1)
                to, without = first_from(items, peek(edges, column), end, left), step(zero, x, zero, u, p)
                while to < end and peek(items, to) < left + width:
                    y = doubles(entries, to, end - to)
                    store(totals, spare, step(zero, x, y, u, p) - without - step(zero, zero, y, u, p))
                    for n in range(min(LANES, end - to)):
                        j = min(peek(items, to + n) - left, width)  # past the tile, a place that is never read
                        poke(totals, j, peek(totals, j) + peek(totals, spare + n))
                    to += LANES
            for j in range(0, width, LANES):
                apart = doubles(alone_y, left + j, width - j) + peek(alone_x, i)
                total = load(totals, j) + apart
                total = where(abs(total) >= apart * share, total, math.nan)
                value = finish(total, peek(own_x, i), doubles(own_y, left + j, width - j), p)[choice]
                store(totals, j, zero)
                store_first(out, (i - top) * width + j, value, width - j)
                doubts += popcount(nans(value) & ((1 << min(width - j, LANES)) - 1))
        return doubts

    return fill_sparse
