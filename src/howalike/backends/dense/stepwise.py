"""A user's own metric on numbers: a step for each column in order, which may branch, or a function of whole rows."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from howalike.backends.base import Filler, Prepared, Scores
from howalike.backends.dense.prepared import Dense
from howalike.backends.dense.scorer import KernelSpec
from howalike.kernels.dense import exact, tiles
from howalike.runtime import threads
from howalike.runtime.compiling import inline, kernel
from howalike.runtime.lanes import peek, poke
from howalike.runtime.numba_internals import python_function

_WIDE = 32  # items whose totals are worked out side by side


def _compiled(distance: Callable[..., float], sees_nan: bool, sample: np.ndarray) -> KernelSpec:
    """Compiling it now lets the caller explain any failure."""

    @inline
    def measure(x: np.ndarray, y: np.ndarray, w: None, p: float) -> tuple[float, float]:
        if not len(x) or (not sees_nan and math.isnan(exact.peak(x) + exact.peak(y))):
            return math.nan, math.nan
        return exact.unbounded(float(distance(x, y)))

    exact.one_pair(measure)(sample, sample, None, 2.0)
    return KernelSpec(measure, sees_nan=sees_nan)


@functools.cache
def compile_steps(start: Any, step: Callable[..., Any], finish: Callable[..., Any], sees_nan: bool) -> KernelSpec:
    step, finish = inline(step), inline(finish)

    @inline
    def distance(x: np.ndarray, y: np.ndarray) -> float:
        total = start
        for k in range(len(x)):
            total = step(total, np.float64(peek(x, k)), np.float64(peek(y, k)))
        return finish(total)

    return _compiled(distance, sees_nan, np.ones(1))


@functools.cache
def compile_whole_rows(function: Callable[..., float], sees_nan: bool) -> KernelSpec:
    function = inline(python_function(function))

    @kernel(allocates=True)
    def distance(x: np.ndarray, y: np.ndarray) -> float:
        return function(x.astype(np.float64), y.astype(np.float64))

    return _compiled(distance, sees_nan, np.ones(0))  # The function may count on its rows' length, so it is not run.


@functools.cache
def _side_by_side(start: float, step: Callable[..., Any], finish: Callable[..., Any]) -> Callable[..., None]:
    """A user's step may branch, so it cannot be given registers. Across items, LLVM vectorises it where it can."""

    @kernel
    def fill_custom(x: Any, panels: Any, totals: Any, similarity: bool, top: int, left: int, out: np.ndarray) -> None:
        (height, columns), width = out.shape, x.shape[1]
        for first in range(left & -_WIDE, left + columns, _WIDE):
            for i in range(height):
                totals[:] = start
                for k in range(width):
                    value = np.float64(peek(x, (top + i) * width + k))
                    for n in range(len(totals)):
                        poke(totals, n, step(peek(totals, n), value, peek(panels, first * width + k * _WIDE + n)))
                for j in range(max(first, left), min(first + _WIDE, left + columns)):
                    distance = float(finish(totals[j - first]))
                    out[i, j - left] = 1 / (1 + distance) if similarity else distance

    return fill_custom


@dataclass(eq=False, repr=False)
class Stepwise(Dense):
    steps: tuple = ()  # the start, the step and the finish, if it takes steps

    def score(self, queries: Self, left: np.ndarray, right: np.ndarray) -> Scores:
        """A step may count the columns that both rows lack, so sparse rows are spread out, a few at a time."""
        a, b = queries.rows, self.rows
        if not (a.is_sparse or b.is_sparse):
            return super().score(queries, left, right)
        out = np.empty((2, len(left)))
        for start, stop in threads.blocks(len(left), 2**20 / a.width):
            x, y, each = a[left[start:stop]].densified(), b[right[start:stop]].densified(), np.arange(stop - start)
            out[:, start:stop] = self.scorer.score(x, y, each, each)
        return Scores(*out)

    def fill(self, queries: Self, similarity: bool) -> Filler:
        a, b = queries.rows, self.rows
        if any(
            rows.is_sparse or (not self.scorer.spec.sees_nan and np.isnan(self.scorer.peaks(rows)).any())
            for rows in (a, b)
        ):
            return Prepared.fill(self, queries, similarity)
        filler = super().fill(queries, similarity)
        if not self.steps or isinstance(self.steps[0], tuple):
            return filler
        if "panels" not in b.memo:
            b.memo["panels"] = tiles.pack(b.values, _WIDE)
        fill = partial(_side_by_side(*self.steps), a.values, b.memo["panels"])
        return filler._replace(tile=lambda *tile: fill(np.empty(_WIDE), similarity, *tile))
