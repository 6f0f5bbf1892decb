"""Metrics that pass over a column wherever either row is blank there."""

import functools
import math
import operator
from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np

from howalike.backends.base import Prepared, Workload
from howalike.backends.dense import speedups
from howalike.backends.dense.formulas import squared
from howalike.backends.dense.scorer import Scorer
from howalike.backends.dense.specs import sum_over_known
from howalike.backends.devices import prepare_vectors
from howalike.inputs.collection import Collection, read
from howalike.inputs.columns import aligned
from howalike.inputs.mixed import as_table
from howalike.inputs.schema import Schema
from howalike.inputs.vectors import column_numbers
from howalike.learning.ranges import Ranges, Scaler, places_of
from howalike.metrics.base import Learner
from howalike.metrics.vectors import NumericMetric


class NanEuclidean(NumericMetric):
    """Euclidean over the columns that neither row lacks, scaled up to all of them: √(Σ w / Σ known w · Σ w (x − y)²).

    Parameters
    ----------
    w : list of float, optional
        A weight for each column of an array.

    Examples
    --------
    >>> nan = float("nan")
    >>> ha.distance((0, nan, 1, 1), (3, 5, nan, nan), ha.NanEuclidean())
    6.0
    """

    names = ("nan_euclidean",)

    @staticmethod
    def term(gap: float) -> float:
        return squared(gap)

    @staticmethod
    def finish(total: float, known: float, whole: float) -> float:
        return math.sqrt(total * (whole / known))

    spec = sum_over_known(term, finish, speedups.NAN_EUCLIDEAN)


class Gower(Learner):
    """The mean, over the columns that neither row lacks, of a gap as a share of its range, or 1 if categories differ.

    It takes frames of numbers, categories, booleans and dates, and learns the ranges. No term is above 1.

    Parameters
    ----------
    w : list or dict of float, optional
        A weight for each column; or for some, by name, and then the others weigh 1.
    categorical : list of str or int
        The names or places of any columns whose numbers are codes.

    Examples
    --------
    >>> ha.pdist([(20, "tea"), (30, "tea"), (60, "milk")], ha.Gower()).tolist()
    [0.125, 1.0, 0.875]
    """

    names = ("gower",)
    distance_range = 0.0, 1.0
    studies_both_sides = True
    _fitted_class = Ranges

    def __init__(self, w: Any = None, categorical: Iterable[str | int] = ()) -> None:
        by_name = isinstance(w, Mapping) or getattr(getattr(w, "index", None), "inferred_type", "") == "string"
        weights: Any = column_numbers(list(dict(w).values()) if by_name else w, "w")
        self.w = dict(zip(dict(w), weights.tolist())) if by_name else weights
        self.categorical = (categorical,) if isinstance(categorical, str | int) else tuple(categorical)

    @staticmethod
    def term(gap: float) -> float:
        return min(1.0, abs(gap))

    @staticmethod
    def finish(total: float, known: float, whole: float) -> float:
        return total / known

    spec = sum_over_known(term, finish, speedups.GOWER)

    def must_learn(self, schema: Schema) -> bool:
        return self._fitted is None

    def study(self, schema: Schema, *sources: Collection) -> Ranges:
        tables = [as_table(source, self.name) for source in sources]
        tables = [aligned(table, tables[-1]) for table in tables]
        return functools.reduce(operator.add, (Ranges.of(table, self.categorical) for table in tables))

    def knowing(self, statistics: Ranges) -> Self:
        return self._with(_fitted=statistics)

    def fit(self, items: Any) -> Self:
        """A copy that has learnt the ranges of `items`, once and for all."""
        return super().fit(as_table(read(items, "items"), self.name))

    def arranged(self, items: Collection) -> Collection:
        return super().arranged(as_table(items, self.name))

    def prepare(self, items: Collection, workload: Workload) -> Prepared:
        if self._fitted is None and workload.paired:
            raise ValueError(
                "gower has yet to learn the ranges, and single pairs have nothing to learn from. "
                "Use Gower().fit(items)."
            )
        table = self.arranged(items)
        ranges, w = self._fitted or self.study(workload.schema, table), self.w
        if isinstance(w, dict):
            w = np.ones(len(ranges.low))
            if len(w):
                w[places_of(table, len(w), self.w, "w")] = list(self.w.values())
        return prepare_vectors(Scorer(self.spec, w), self.name, table, workload, Scaler(ranges, table, self.name))
