"""Tiles of estimates for any `Tiling`, with the same errors as the CPU's.

A block takes 64 rows of each side through shared memory, a slab of columns at a time. Each of its threads keeps four
by four totals in registers.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import cuda

from howalike.kernels.cuda.rows import Placed
from howalike.kernels.cuda.shortlist import note
from howalike.kernels.dense.tiles import RUN, Tiling
from howalike.runtime.cuda.compiling import Kernel, gpu_kernel

SIDE, _SLAB = 64, 16
_PADDED = SIDE + 4  # so that a slab's columns begin in different banks


class Side(NamedTuple):
    rows: Placed
    own: Any  # each row's number for the finish
    standard: Any  # a row of scales and a row of shifts, or no rows


def keep_distance(out: Any, i: int, j: int, values: tuple) -> None:
    out[i, j] = values[0]


def keep_similarity(out: Any, i: int, j: int, values: tuple) -> None:
    out[i, j] = values[1]


def note_if_within(target: tuple, i: int, j: int, values: tuple) -> None:
    """A value in doubt is NaN, and so is noted."""
    limits, found = target
    if not values[0] > limits[i]:
        note(found, i, j)


def _fetch(side: Side, first: int, column: int, slab: Any) -> None:
    """Past the last row, that row stands in."""
    (array, numbers), k = side.rows, cuda.threadIdx.x & (_SLAB - 1)
    for quarter in range(4 if column + k < array.shape[1] else 0):
        n = quarter * _SLAB + (cuda.threadIdx.x >> 4)
        row = np.uint32(min(first + n, len(numbers) - 1))
        value = array[np.uint32(numbers[row]), np.uint32(column + k)]
        if len(side.standard):
            slab[k, n] = (value - side.standard[1, row]) * side.standard[0, row]
        else:
            slab[k, n] = value


@functools.cache
def tiler(tiling: Tiling, dtype: type, report: Callable[..., None]) -> Kernel:
    """The kernel that calls report(target, i, j, (distance, similarity)) for each pair. Its steps see `dtype`."""
    step, finish, _, merge, begin = tiling

    def steps(t: tuple, x: Any, y: tuple, w: Any, p: float) -> tuple:
        return (
            step(t[0], x, y[0], w, p),
            step(t[1], x, y[1], w, p),
            step(t[2], x, y[2], w, p),
            step(t[3], x, y[3], w, p),
        )

    def merged(a: tuple, b: tuple) -> tuple:
        return merge(a[0], b[0]), merge(a[1], b[1]), merge(a[2], b[2]), merge(a[3], b[3])

    @gpu_kernel(256)
    def fill_tile(a: Side, b: Side, w: Any, p: float, target: Any) -> None:
        xs = cuda.shared.array((_SLAB, _PADDED), dtype, alignment=16)
        ys = cuda.shared.array((_SLAB, _PADDED), dtype, alignment=16)
        top, left, width = cuda.blockIdx.y * SIDE, cuda.blockIdx.x * SIDE, len(w)
        i, j, zero = (cuda.threadIdx.x >> 4) * 4, (cuda.threadIdx.x & 15) * 4, begin(dtype(0))
        zeros = zero, zero, zero, zero
        totals = zeros, zeros, zeros, zeros
        for start in range(0, width, RUN):
            t0 = t1 = t2 = t3 = zeros
            for column in range(start, min(start + RUN, width), _SLAB):
                _fetch(a, top, column, xs)
                _fetch(b, left, column, ys)
                cuda.syncthreads()
                for k in range(min(_SLAB, width - column)):
                    y, u = (ys[k, j], ys[k, j + 1], ys[k, j + 2], ys[k, j + 3]), w[np.uint32(column + k)]
                    t0, t1 = steps(t0, xs[k, i], y, u, p), steps(t1, xs[k, i + 1], y, u, p)
                    t2, t3 = steps(t2, xs[k, i + 2], y, u, p), steps(t3, xs[k, i + 3], y, u, p)
                cuda.syncthreads()
            totals = merged(t0, totals[0]), merged(t1, totals[1]), merged(t2, totals[2]), merged(t3, totals[3])
        for m in range(4):
            for n in range(4):
                row, column = top + i + m, left + j + n
                if row < len(a.own) and column < len(b.own):
                    report(target, row, column, finish(totals[m][n], a.own[row], b.own[column], p))

    return fill_tile
