"""Matrices at the speed of a matrix product, for any step.

The columns' items are turned into panels, a cacheful at a time, so that lanes run across items and nothing is summed
across lanes. Four rows by two registers of totals stay in registers. A value depends only on its pair, never on its
place in the batch.
"""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from howalike.kernels.dense.exact import Measure, Row, add
from howalike.runtime.compiling import inline, kernel
from howalike.runtime.lanes import lane_count, load, peek, poke, popcount, prefetch, splat, store
from howalike.runtime.lanes.arrays import aligned_zeros
from howalike.runtime.lanes.building import BYTES
from howalike.runtime.lanes.floats import DOUBLES, doubles, is_single, nans, store_first, transpose, weight, where

RUN = 128  # dimensions are summed in runs, so rounding grows as RUN + width / RUN and not as the width
WIDEST = 2**15  # dimensions, past which a panel outgrows the caches
_GROUP_BYTES = 2**18  # of panels, which stay in the second cache while the rows pass
_TALLEST, _ROW_VALUES = 512, 2**19  # the most rows that pass one group, and the most numbers in them
_AHEAD = 2**10  # bytes
_LANES = DOUBLES.count


@inline
def _zeros(like: Row) -> Any:
    return splat(like, 0)


class Tiling(NamedTuple):
    """`finish(total, own_x, own_y, p)` gives registers of distance and similarity, with NaN where it is in doubt."""

    step: Any  # a `Step`; or None, for the metric's own term
    finish: Callable[..., Any]
    own: Measure | None = None  # own(x, x, w, p)[0], of a row as the step sees it, goes to the finish
    merge: Callable[..., Any] = add
    start: Callable[..., Any] = _zeros  # start(x) is what a total begins as: a register, or a tuple of them


def pack(rows: np.ndarray, wide: int = 2 * _LANES) -> np.ndarray:
    """Panels of float64, to be kept: [panel, dimension, item in the panel]."""
    panels = aligned_zeros((-(-len(rows) // wide), rows.shape[1], wide), float)
    for n in range(wide):
        panels[: len(rows[n::wide]), :, n] = rows[n::wide]
    return panels


@functools.cache
def multiplier(tiling: Tiling, similarity: bool) -> Callable[..., int]:
    """What puts the rows `x` against the `panels` in the flat `out`, and counts the values in doubt."""
    step, finish, _, merge, begin = tiling
    choice = int(similarity)

    @inline
    def multiply(x: Row, panels: Any, own_x: Row, own_y: Row, w: Any, p: float, shape: tuple, out: Any, at: int) -> int:
        (height, columns, width, stride), half, zero, doubts = shape, lane_count(x), begin(x), 0
        for i in range(0, height, 4):
            last = height - 1
            a, b, c, d = i * width, min(i + 1, last) * width, min(i + 2, last) * width, min(i + 3, last) * width
            for j in range(0, columns, 2 * half):
                totals = zero, zero, zero, zero, zero, zero, zero, zero
                for start in range(0, width, RUN):
                    a0 = a1 = b0 = b1 = c0 = c1 = d0 = d1 = zero
                    for k in range(start, min(start + RUN, width)):
                        to, u = j * width + 2 * half * k, splat(x, weight(w, k))
                        y0, y1 = load(panels, to), load(panels, to + half)
                        prefetch(panels, to + _AHEAD // BYTES * half)
                        prefetch(panels, to + (_AHEAD // BYTES + BYTES // 64) * half)
                        v = splat(x, peek(x, a + k))
                        a0, a1 = step(a0, v, y0, u, p), step(a1, v, y1, u, p)
                        v = splat(x, peek(x, b + k))
                        b0, b1 = step(b0, v, y0, u, p), step(b1, v, y1, u, p)
                        v = splat(x, peek(x, c + k))
                        c0, c1 = step(c0, v, y0, u, p), step(c1, v, y1, u, p)
                        v = splat(x, peek(x, d + k))
                        d0, d1 = step(d0, v, y0, u, p), step(d1, v, y1, u, p)
                    if start:
                        a0, a1 = merge(a0, totals[0]), merge(a1, totals[1])
                        b0, b1 = merge(b0, totals[2]), merge(b1, totals[3])
                        c0, c1 = merge(c0, totals[4]), merge(c1, totals[5])
                        d0, d1 = merge(d0, totals[6]), merge(d1, totals[7])
                    totals = a0, a1, b0, b1, c0, c1, d0, d1
                if i + 3 <= last and j + 2 * half <= columns:  # a fixed count keeps the totals in registers
                    for n in range(8):
                        row, column = i + (n >> 1), j + (n & 1) * half
                        value = finish(totals[n], peek(own_x, row), load(own_y, column), p)[choice]
                        store(out, at + row * stride + column, value)
                        doubts += popcount(nans(value))
                    continue
                for n in range(2 * min(4, height - i)):
                    row, column = i + (n >> 1), j + (n & 1) * half
                    if column < columns:
                        value = finish(totals[n], peek(own_x, row), load(own_y, column), p)[choice]
                        store_first(out, at + row * stride + column, value, columns - column)
                        doubts += popcount(nans(value) & ((1 << min(columns - column, half)) - 1))
        return doubts

    return multiply


@inline
def unchanged(x: Row, y: Row, w: Row | None, p: float) -> tuple[float, float]:
    return 1.0, 0.0


@functools.cache
def _stager(standard: Measure, own: Measure) -> Callable[..., None]:
    @inline
    def stage(rows: np.ndarray, top: int, count: int, centre: Any, w: Any, p: float, out: Row, owns: Row) -> None:
        """Copy out (row - shift) * scale - centre, worked out in float64, and note its own number."""
        width = rows.shape[1]
        for n in range(count):
            row = rows[top + n]
            scale, shift = standard(row, row, w, p)
            for k in range(0, width, _LANES):
                values = (doubles(row, k, width - k) - shift) * scale
                if centre is not None:
                    values -= doubles(centre, k, width - k)
                store_first(out, n * width + k, values, _LANES)
            staged = out[n * width : (n + 1) * width]
            poke(owns, n, own(staged, staged, w, p)[0])

    return stage


@inline
def _turn(rows: np.ndarray, at: int, count: int, width: int, panels: Row, to: int) -> None:
    """Half a panel, from `count` rows that start at `at`. It spills over into the panels after it."""
    half = lane_count(panels)
    for k in range(0, width, half):
        for line in range(half):  # the next rows, in the order in which they lie
            prefetch(rows, at + (width + k + line) * half)
        transpose(rows, at + k, width, count, width - k, panels, to + 2 * half * k)


def scratch_for(a: np.ndarray, b: np.ndarray, dtype: Any) -> np.ndarray:
    """Room enough for a `tiler`, in the type of its sums."""
    return np.empty(min(2 * a.size, 2 * _ROW_VALUES) + min(2 * b.size, _GROUP_BYTES) + 48 * a.shape[1] + 640, dtype)


@functools.cache
def tiler(tiling: Tiling, standard: Measure | None, similarity: bool) -> Callable[..., int]:
    """The kernel that fills `out` with the rows of `a` against those of `b`, and counts the values in doubt.

    A tiling with a `centre` must have an `own`.
    """
    multiply, stage = multiplier(tiling, similarity), _stager(standard or unchanged, tiling.own or unchanged)
    is_staged = bool(standard or tiling.own)

    @kernel
    def fill_tile(a: np.ndarray, b: np.ndarray, centre: Any, w: Any, p: float, scratch: Row, out: np.ndarray) -> int:
        (height, width), columns, half = a.shape, len(b), lane_count(scratch)
        tall, wide = min(height, _TALLEST, _ROW_VALUES // width), 2 * half
        group_bytes = min(_GROUP_BYTES, tall * 2**12)  # for few rows, a group that stays in the first cache
        group = max(1, min(group_bytes // (2 * BYTES * width), -(-columns // wide))) * wide
        # The scratch holds a group's panels and own numbers, half a panel's rows, and the rows that pass the group.
        panels = scratch[(-np.int64(scratch.ctypes.data) & 63) // scratch.itemsize :]
        own_y = panels[group * width + half * wide :]
        y = own_y[group:]
        own_x = y[half * width + half :]
        x, doubts = own_x[tall:], 0
        for top in range(0, height, tall):
            rows = min(tall, height - top)
            stage(a, top, rows, centre, w, p, x, own_x)
            for left in range(0, columns, group):
                count = min(group, columns - left)
                for j in range(0, (count + wide - 1) & -wide, half):
                    first, to = left + min(j, count - 1), (j & -wide) * width + (j & half)
                    real = min(half, left + count - first)
                    if is_staged:
                        stage(b, first, real, centre, w, p, y, own_y[j:])
                        _turn(y, 0, real, width, panels, to)
                    else:
                        _turn(b, first * width, real, width, panels, to)
                shape = rows, count, width, columns
                doubts += multiply(x, panels, own_x, own_y, w, p, shape, out, top * columns + left)
        return doubts

    return fill_tile


@inline
def trusted(total: Any, value: Any) -> Any:
    """`value`, or NaN where `total` may have overflowed or underflowed."""
    small = 1e-28 if is_single(total) else 1e-280
    return where((total > small) & (total < math.inf), value, math.nan)


@inline
def unless_near_one(similarity: Any) -> tuple:
    """The distance and similarity, or NaN where rounding could hide that two rows are the same."""
    similarity = where(similarity < (1 - 2e-5 if is_single(similarity) else 1 - 1e-12), similarity, math.nan)
    return 1 - similarity, similarity
