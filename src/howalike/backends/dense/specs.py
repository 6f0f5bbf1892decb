"""Kernel specs for whole metrics, each put together from the terms that a metric's definition gives."""

import functools
import math
from collections.abc import Callable
from typing import Any

from howalike.backends.dense.formulas import largest_gap, total_weight, widen_gap
from howalike.backends.dense.scorer import KernelSpec
from howalike.kernels.dense.exact import (
    LARGE,
    SMALL,
    UNSCALED,
    Row,
    Step,
    fold,
    peak,
    shrinking,
    unbounded,
)
from howalike.kernels.dense.tiles import Tiling, trusted, unchanged
from howalike.kernels.sparse.scoring import divide
from howalike.runtime.compiling import inline
from howalike.runtime.lanes import splat
from howalike.runtime.lanes.floats import add_term, where


def _compiled(method: Any) -> Any:
    return inline(getattr(method, "__func__", method))


def with_measure(measure: Any, spec: KernelSpec) -> KernelSpec:
    """`spec`, with a metric's static method measure(x, y, w, p), which gives the values of two whole rows."""
    return spec._replace(measure=_compiled(measure))


def sum_of_terms(term: Callable[..., Any], finish: Callable[..., Any], degree: int, spec: KernelSpec) -> KernelSpec:
    """`spec`, with the distance finish(Σ w term(x, y)). Doubling both rows multiplies that by 2 ** degree."""
    term, finish, standard = inline(term), inline(finish), spec.standard or unchanged
    of_gaps, underflows = spec.of_gaps, spec.geometry is not None  # Squares can underflow.

    @inline
    def step(total: Any, x: Any, y: Any, w: Any, p: float) -> Any:
        return add_term(total, term(x, y), w)

    @inline
    def step_on_gaps(total: Any, x: Any, y: Any, w: Any, scale: float) -> Any:
        return step(total, (x - y) * scale, splat(x, 0.0), w, 0.0)

    total_of, total_of_gaps = fold(step), fold(step_on_gaps)

    @inline
    def measure(x: Row, y: Row, w: Row | None, p: float) -> tuple[float, float]:
        a, b = standard(x, x, w, p)[0], standard(y, y, w, p)[0]
        total = total_of(x, y, w, p, (a, 0.0, b, 0.0))
        if total < math.inf and (total > 1e-280 or not underflows):
            return unbounded(finish(total))
        if of_gaps:
            scale = shrinking(largest_gap(x, y, w))
            distance = finish(total_of_gaps(x, y, w, scale, UNSCALED))
        else:
            scale = 0.5
            distance = finish(total_of(x, y, w, p, (a * scale, 0.0, b * scale, 0.0)))
        for _ in range(degree):
            distance /= scale
        return unbounded(distance)

    @inline
    def finish_tile(total: Any, own_x: float, own_y: Any, p: float) -> tuple:
        distance = trusted(total, finish(total)) if underflows else where(total < math.inf, finish(total), math.nan)
        return distance, 1 / (1 + distance)

    return spec._replace(measure=measure, tiling=Tiling(step, finish_tile))


def ratio_of_sums(terms: Any, finish: Any, spec: KernelSpec) -> KernelSpec:
    """`spec`, with the values that `finish` makes of the sums of two `terms`. Scaling both rows alike leaves those."""
    terms, finish = _compiled(terms), _compiled(finish)

    def summing(which: int) -> Step:
        @inline
        def step(total: Any, x: Any, y: Any, w: Any, p: float) -> Any:
            return add_term(total, terms(x, y)[which], w)

        return step

    step = summing(0)
    firsts, seconds = fold(step), fold(summing(1))

    @inline
    def measure(x: Row, y: Row, w: Row | None, p: float) -> tuple[float, float]:
        one, other = firsts(x, y, w, p, UNSCALED), seconds(x, y, w, p, UNSCALED)
        if not SMALL < one + other < LARGE:
            scale = shrinking(max(peak(x), peak(y)))
            view = scale, 0.0, scale, 0.0
            one, other = firsts(x, y, w, p, view), seconds(x, y, w, p, view)
        return finish(one, other)

    return spec._replace(measure=measure, tiling=spec.tiling and spec.tiling._replace(step=spec.tiling.step or step))


@inline
def _known(x: Any, y: Any) -> int:
    return (x == x) & (y == y)


@inline
def _known_weight(total: Any, x: Any, y: Any, w: Any, p: float) -> Any:
    return where(_known(x, y), total + w, total)


@inline
def _largest_known_gap(total: Any, x: Any, y: Any, w: Any, p: float) -> Any:
    return where(_known(x, y), widen_gap(total, x, y, w, p), total)


@inline
def _add_both(a: tuple, b: tuple) -> tuple:
    return a[0] + b[0], a[1] + b[1]


@inline
def _two_zeros(like: Row) -> tuple:
    return splat(like, 0), splat(like, 0)


@inline
def whole_weight(x: Row, y: Row, w: Row | None, p: float) -> tuple[float, float]:
    return total_weight(x, w), 0.0


_known_weights, _largest_known_gaps = fold(_known_weight), fold(_largest_known_gap, largest=True)


def sum_over_known(term: Any, finish: Any, spec: KernelSpec) -> KernelSpec:
    """`spec`, with the distance finish(Σ w term(x − y), Σ w, all the weight), summed where neither x nor y is NaN.

    The distance is either a share, or else grows in step with the gaps, which can then be rescaled.
    """
    term, finish, is_share = _compiled(term), _compiled(finish), spec.conversion == "complement"

    @inline
    def step(total: Any, x: Any, y: Any, w: Any, scale: float) -> Any:
        return where(_known(x, y), add_term(total, term((x - y) * scale), w), total)

    @inline
    def both_steps(totals: tuple, x: Any, y: Any, w: Any, p: float) -> tuple:
        return step(totals[0], x, y, w, 1.0), _known_weight(totals[1], x, y, w, p)

    @inline
    def with_similarity(distance: Any) -> tuple:
        return distance, 1 - distance if is_share else 1 / (1 + distance)

    total_of = fold(step)

    @inline
    def measure(x: Row, y: Row, w: Row | None, p: float) -> tuple[float, float]:
        scale = 1.0 if is_share else shrinking(_largest_known_gaps(x, y, w, p, UNSCALED))
        total, known = total_of(x, y, w, scale, UNSCALED), _known_weights(x, y, w, p, UNSCALED)
        return with_similarity(finish(total, known, total_weight(x, w)) / scale)

    @inline
    def finish_tile(totals: tuple, own_x: float, own_y: Any, p: float) -> tuple:
        distance = finish(totals[0], totals[1], own_x)
        return with_similarity(distance if is_share else trusted(totals[0] * own_x, distance))

    @inline
    def complete_step(total: Any, x: Any, y: Any, w: Any, p: float) -> Any:
        return add_term(total, term(x - y), w)

    @inline
    def complete_finish(total: Any, own_x: float, own_y: Any, p: float) -> tuple:
        return finish_tile((total, splat(total, own_x)), own_x, own_y, p)

    tiling = Tiling(both_steps, finish_tile, whole_weight, _add_both, _two_zeros)
    return spec._replace(
        measure=measure, tiling=tiling, if_complete=Tiling(complete_step, complete_finish, whole_weight)
    )


@functools.cache
def arc_on_sphere(radius: float) -> KernelSpec:
    """Of two points (x, y, z) on it. An arc rises with its chord and is never shorter, so a tree can search it."""

    @inline
    def measure(x: Row, y: Row, w: Row | None, p: float) -> tuple[float, float]:
        chord = math.sqrt((x[0] - y[0]) ** 2 + (x[1] - y[1]) ** 2 + (x[2] - y[2]) ** 2)
        if chord < 1.5 * radius:
            return unbounded(2 * radius * math.asin(chord / (2 * radius)))
        # Nearly opposite points keep their digits in the chord from one to the other's antipode.
        chord = math.sqrt((x[0] + y[0]) ** 2 + (x[1] + y[1]) ** 2 + (x[2] + y[2]) ** 2)
        return unbounded(2 * radius * math.acos(chord / (2 * radius)))

    return KernelSpec(measure, minkowski=True)


@inline
def _count(total: Any, x: Any, y: Any, w: Any, absent: tuple[int, int]) -> Any:
    """Each of `absent` is -1 to count the columns in which that row is 0, or 0 for those in which it is not."""
    return where(((abs(x) > 0) ^ absent[0]) & ((abs(y) > 0) ^ absent[1]), total + w, total)


_counts = fold(_count)


@functools.cache
def ratio_of_counts(ratio: Any, undefined: float, symmetric: bool) -> KernelSpec:
    """A set metric with SciPy's `w`: a column counts for its weight wherever it would count for one."""
    ratio = inline(ratio)

    @inline
    def measure(x: Row, y: Row, w: Row, p: float) -> tuple[float, float]:
        if math.isnan(peak(x) + peak(y)):
            return math.nan, math.nan
        only_x, only_y = _counts(x, y, w, (0, -1), UNSCALED), _counts(x, y, w, (-1, 0), UNSCALED)
        if symmetric:  # The ratio's sums would round differently the other way round.
            only_x, only_y = min(only_x, only_y), max(only_x, only_y)
        top, bottom = ratio(_counts(x, y, w, (0, 0), UNSCALED), only_x, only_y, _counts(x, y, w, (-1, -1), UNSCALED))
        return divide(top, bottom, only_x + only_y == 0, undefined)

    return KernelSpec(measure, needs_members=True, conversion="complement")
