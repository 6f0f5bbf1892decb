"""The base of users' own metrics on rows of numbers, whose methods are compiled when they are first used."""

from dataclasses import replace
from typing import Any

import numba
import numpy as np

from howalike.backends.base import Prepared, Workload
from howalike.backends.dense.scorer import KernelSpec, Scorer, score_pair
from howalike.backends.dense.stepwise import Stepwise, compile_steps, compile_whole_rows
from howalike.inputs.collection import Collection
from howalike.metrics.base import Metric
from howalike.metrics.parameters import with_parameters


class VectorMetric(Metric):
    """A distance of your own on numbers, compiled by Numba. It is never negative, and the similarity is 1 / (1 + d).

    Write a `step` for each column, in order, and perhaps a `finish`; or else the `distance` of two whole rows.
    Each is a static method, or an ordinary one that reads numbers and arrays of `self` as its parameters.

    Attributes
    ----------
    start : float or tuple
        What the total begins as.
    sees_nan : bool
        Set it to deal with NaN yourself. Otherwise NaN in a row gives NaN.
    symmetric, reflexive : bool
        Set them if they hold, and searches do less work.

    Examples
    --------
    >>> class Cubic(ha.VectorMetric):
    ...     @staticmethod
    ...     def step(total, x, y):
    ...         return total + abs(x - y) ** 3
    >>> ha.distance((0, 0), (1, 2), Cubic())
    9.0
    """

    start: Any = 0.0
    symmetric = reflexive = sees_nan = False

    @staticmethod
    def step(total: Any, x: float, y: float) -> float | tuple[float, ...]:
        """The total after one more column, in which the two rows hold x and y."""
        raise NotImplementedError

    @staticmethod
    def finish(total: Any) -> float:
        """The distance, from the last total."""
        return total

    @staticmethod
    def distance(x: np.ndarray, y: np.ndarray) -> float:
        """In place of steps: the distance of two rows of float64, which are its own to change."""
        raise NotImplementedError

    @property
    def _steps(self) -> tuple[Any, ...]:
        """Empty for a metric of whole rows."""
        if type(self).distance is not VectorMetric.distance:
            return ()
        start = tuple(map(float, self.start)) if isinstance(self.start, tuple) else float(self.start)
        return start, with_parameters(self.step), with_parameters(self.finish)

    @property
    def _spec(self) -> KernelSpec:
        steps, sees_nan = self._steps, bool(self.sees_nan)
        try:
            if steps:
                return compile_steps(steps[0], steps[1], steps[2], sees_nan)
            return compile_whole_rows(with_parameters(self.distance), sees_nan)
        except (numba.NumbaError, NotImplementedError) as error:
            raise TypeError(
                f"{type(self).__name__} cannot be compiled. Give it the methods step(total, x, y), for the next total, "
                "and finish(total), for the distance; or distance(x, y). Use only what Numba can compile."
            ) from error

    def pair(self, a: Any, b: Any) -> tuple[float, float]:
        return score_pair(self._spec, None, a, b) or super().pair(a, b)

    def prepare(self, items: Collection, workload: Workload) -> Prepared:
        return replace(Stepwise.of(Scorer(self._spec), self.name, items, workload), steps=self._steps)
