"""The exact value of a pair of rows, in float64.

A *step* `(total, x, y, w, p)` takes a total over one more register of dimensions, with their weights and the
metric's parameter. A *measure* `(x, y, w, p)` gives the distance and similarity of two whole rows, from folds of steps.
"""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from howalike.runtime.compiling import inline, kernel
from howalike.runtime.lanes import lane_count, peek, poke, prefetch, splat
from howalike.runtime.lanes.building import BYTES
from howalike.runtime.lanes.floats import DOUBLES, doubles, fma, larger, largest_across, sum_across, weight, where

Step = Callable[..., Any]
Measure = Callable[..., tuple[float, float]]
Row = np.ndarray

UNSCALED = 1.0, 0.0, 1.0, 0.0  # a fold sees x * view[0] - view[1] and y * view[2] - view[3]
SMALL, LARGE = 1e-140, 1e140  # totals between these lost nothing to underflow, and can be multiplied
_LANES = DOUBLES.count


@inline
def add(a: Any, b: Any) -> Any:
    return a + b


@inline
def _seen(x: Row, y: Row, w: Row | None, view: tuple, at: int, count: int | None) -> tuple:
    a, b = doubles(x, at, count) * view[0] - view[1], doubles(y, at, count) * view[2] - view[3]
    return a, b, doubles(w, at, count)


@functools.cache
def fold(step: Step, largest: bool = False) -> Callable[..., float]:
    """The sum, or the largest, of `step` over two rows. Past their end it sees a weight of 0."""
    merge, across = (larger, largest_across) if largest else (add, sum_across)

    @inline
    def over(x: Row, y: Row, w: Row | None, p: float, view: tuple) -> float:
        total = other = splat(doubles(None, 0, None), 0.0)
        whole = len(x) & -_LANES
        for at in range(0, whole, _LANES):  # the totals take turns, so that a step need not wait for the last
            a, b, u = _seen(x, y, w, view, at, None)
            total, other = other, step(total, a, b, u, p)
        if whole < len(x):
            a, b, u = _seen(x, y, w, view, whole, len(x) - whole)
            total = step(total, a, b, u, p)
        return across(merge(total, other))

    return over


@inline
def product(total: Any, x: Any, y: Any, w: Any, p: float) -> Any:
    return fma(x * w, y, total)


@inline
def in_order(x: Any, y: Any) -> tuple:
    """The lesser first. A weight rounds with the first factor, so a product is then the same both ways round."""
    return where(x < y, x, y), where(x < y, y, x)


@inline
def _ordered_product(total: Any, x: Any, y: Any, w: Any, p: float) -> Any:
    low, high = in_order(x, y)
    return fma(low * w, high, total)


@inline
def _positive(total: Any, x: Any, y: Any, w: Any, p: float) -> Any:
    return where(x < 0, math.nan, fma(x, w, total))


@inline
def _magnitude(total: Any, x: Any, y: Any, w: Any, p: float) -> Any:
    return larger(total, abs(x))


products, _positives, _peak = fold(_ordered_product), fold(_positive), fold(_magnitude, largest=True)


@inline
def three_products(x: Row, y: Row, w: Row | None, view: tuple) -> tuple[float, float, float]:
    """x·y, x·x and y·y, in one pass."""
    both = own_x = own_y = splat(doubles(None, 0, None), 0.0)
    for at in range(0, len(x), _LANES):
        a, b, u = _seen(x, y, w, view, at, None) if at + _LANES <= len(x) else _seen(x, y, w, view, at, len(x) - at)
        both = fma(a * u, b, both) if w is None else _ordered_product(both, a, b, u, 0.0)
        own_x, own_y = fma(a * u, a, own_x), fma(b * u, b, own_y)
    return sum_across(both), sum_across(own_x), sum_across(own_y)


@inline
def square(x: Row, y: Row, w: Row | None, p: float) -> tuple[float, float]:
    return products(x, x, w, p, UNSCALED), 0.0


@inline
def sum_if_positive(x: Row, y: Row, w: Row | None, p: float) -> tuple[float, float]:
    return _positives(x, x, w, p, UNSCALED), 0.0


@inline
def peak(x: Row) -> float:
    """The largest magnitude in a row, or NaN."""
    return _peak(x, x, None, 0.0, UNSCALED)


@inline
def peak_measure(x: Row, y: Row, w: Row | None, p: float) -> tuple[float, float]:
    return peak(x), 0.0


@inline
def shrinking(value: float) -> float:
    """A power of two that brings `value` near 1. Multiplying by it is exact."""
    return math.ldexp(1.0, min(-math.frexp(value)[1], 1000))


@inline
def unbounded(distance: float) -> tuple[float, float]:
    return distance, 1 / (1 + distance)


@inline
def _prefetch_row(rows: np.ndarray, row: int, most: int) -> None:
    """Up to the end of its last register, as a load waits even for the lanes that it masks out."""
    start, count, line = row * rows.shape[1], min(rows.shape[1], most), 64 // BYTES * lane_count(rows)
    prefetch(rows, start)
    for at in range(line, count, line):
        prefetch(rows, start + at)
    prefetch(rows, start + (count - 1 | _LANES - 1))


@functools.cache
def one_pair(measure: Measure, signed: bool = True) -> Callable[..., tuple[float, float]]:
    """The kernel for a single pair. Unless the metric is `signed`, a negative number gives NaN."""

    @kernel
    def measure_pair(x: Row, y: Row, w: Row | None, p: float) -> tuple[float, float]:
        if not signed and math.isnan(sum_if_positive(x, x, None, p)[0] + sum_if_positive(y, y, None, p)[0]):
            return math.nan, math.nan
        return measure(x, y, w, p)

    return measure_pair


@functools.cache
def dense_pairs(measure: Measure) -> Callable[..., None]:
    """The kernel that fills out[:, start:stop] with the distances and similarities of the pairs there."""

    @kernel
    def measure_pairs(a: Any, b: Any, w: Any, p: float, left: Any, right: Any, out: Any, start: int, stop: int) -> None:
        lead = 4 if a.shape[1] > 16 else 64  # Short rows take less time than a fetch.
        for n in range(start, stop):
            ahead = min(n + lead, stop - 1)
            if peek(right, ahead) != peek(right, n) + lead:  # The CPU fetches rows that come in order by itself.
                _prefetch_row(a, peek(left, ahead), 1)
                _prefetch_row(b, peek(right, ahead), 256)
            out[0, n], out[1, n] = measure(a[peek(left, n)], b[peek(right, n)], w, p)

    return measure_pairs


@inline
def _merge_rows(a: tuple, i: int, b: tuple, j: int, w: Row | None, whole: tuple, scratch: np.ndarray) -> int:
    """Two sparse rows and their weights, side by side in the columns that either has. A last column of zeros
    carries the weight of all the others. `whole` has the sum of all the weights, and how many are not 0."""
    (a_starts, a_columns, a_values), (b_starts, b_columns, b_values) = a, b
    at, a_end, to, b_end = np.int64(a_starts[i]), a_starts[i + 1], np.int64(b_starts[j]), b_starts[j + 1]
    count, stride, never, (rest, others) = 0, scratch.shape[1], 2**62, whole
    while at < a_end or to < b_end:
        left, right = peek(a_columns, at) if at < a_end else never, peek(b_columns, to) if to < b_end else never
        poke(scratch, count, peek(a_values, at) if left <= right else 0.0)
        poke(scratch, stride + count, peek(b_values, to) if right <= left else 0.0)
        poke(scratch, 2 * stride + count, weight(w, min(left, right)))
        rest, others = rest - peek(scratch, 2 * stride + count), others - (peek(scratch, 2 * stride + count) > 0)
        at, to, count = at + (left <= right), to + (right <= left), count + 1
    scratch[0, count], scratch[1, count], scratch[2, count] = 0.0, 0.0, max(rest, 0.0) if others else 0.0
    return count + 1


@functools.cache
def sparse_pairs(measure: Measure) -> Callable[..., None]:
    @kernel
    def measure_sparse(
        a: tuple, b: tuple, w: Any, p: float, whole: tuple, scratch: Any, pairs: tuple, start: int, stop: int
    ) -> None:
        left, right, out = pairs
        for n in range(start, stop):
            count = _merge_rows(a, left[n], b, right[n], w, whole, scratch)
            out[0, n], out[1, n] = measure(scratch[0][:count], scratch[1][:count], scratch[2][:count], p)

    return measure_sparse


@functools.cache
def each_term(step: Step) -> Callable[..., None]:
    """The kernel that gives what each column adds to a total, for explanations."""
    over = fold(step)

    @kernel
    def terms(x: Row, y: Row, w: Row, p: float, out: Row) -> None:
        for n in range(len(out)):
            out[n] = over(x[n : n + 1], y[n : n + 1], w[n : n + 1], p, UNSCALED)

    return terms
