"""Distances that allow for how a population spreads."""

import functools
from dataclasses import replace
from typing import Any, Self

import numpy as np

from howalike.backends.base import Prepared, Workload
from howalike.backends.dense.scorer import Scorer
from howalike.backends.whitened.prepared import Unlearnt, Whitened
from howalike.backends.whitened.whitening import Whitening, whitening_for
from howalike.inputs.collection import Collection
from howalike.inputs.libraries import unwrap
from howalike.inputs.points import is_flat, read_points, tables_of
from howalike.inputs.schema import Schema
from howalike.inputs.vectors import as_vector, column_numbers
from howalike.learning.population import Population
from howalike.learning.sample import Sample, TooFewRows, fit_population
from howalike.metrics.base import Learner, Metric
from howalike.metrics.vectors import Euclidean, NumericMetric


class Mahalanobis(Learner):
    """√(x − y)ᵀ VI (x − y), where `VI` is the inverse of a covariance matrix. Without `VI`, that is learnt.

    Parameters
    ----------
    VI : square matrix, optional
        The inverse covariance. `Mahalanobis.fit(population)` works it out from rows.

    Examples
    --------
    >>> wide = ha.Mahalanobis.fit([(4, 0), (-4, 0), (0, 1), (0, -1)])
    >>> wide.to_population([(3, 0), (0, 3)]).round(2)
    array([0.92, 3.67])
    """

    names = ("mahalanobis",)
    studies_both_sides = True
    _fitted_class = Population

    def __init__(self, VI: Any = None) -> None:
        self.VI = None if VI is None else _square(VI)
        self._given = None if self.VI is None else whitening_for(self.VI.tobytes(), len(self.VI))

    @classmethod
    def fit(cls, population: Any, robust: bool = False) -> Self:
        """The metric of a population's rows, less those that hold NaN. If `robust`, less clear outliers too."""
        source = read_points(population, "population")
        return cls.of(fit_population(source, robust)[0]).with_columns(source.columns)

    @classmethod
    def of(cls, population: Population) -> Self:
        return cls()._with(_fitted=population)

    def __repr__(self) -> str:
        if self._fitted is not None:
            return f"<Mahalanobis: fitted to {len(self.mean)} columns, rank {self.rank}>"
        return "Mahalanobis()" if self.VI is None else f"Mahalanobis(VI=<{len(self.VI)} x {len(self.VI)}>)"

    @property
    def _population(self) -> Population:
        if self._fitted is None:
            raise NoPopulation("this Mahalanobis has no population. Use Mahalanobis.fit(population).")
        return self._fitted

    @property
    def mean(self) -> np.ndarray:
        """Of each column."""
        return self._population.mean.copy()

    @property
    def covariance(self) -> np.ndarray:
        """Over n − 1."""
        return self._population.covariance.copy()

    @property
    def rank(self) -> int:
        """The number of directions in which the population varies."""
        return self._population.rank

    def to_population(self, points: Any) -> float | np.ndarray:
        """Each point's distance from the mean, or one number for one point. Off the population's flat it is inf."""
        width = len(self.mean)
        tables = tables_of(self.arranged(read_points(points, "points", width)), width)
        distances = np.concatenate([self._population.distances(table) for table in tables])
        return distances.item() if width > 1 and is_flat(points) else distances

    @functools.cached_property
    def _whitening(self) -> Whitening | None:
        return self._given if self._fitted is None else Whitening(self._fitted.whitening, self._fitted)

    def must_learn(self, schema: Schema) -> bool:
        return self.VI is None and self._fitted is None

    def study(self, schema: Schema, *sources: Collection) -> Sample:
        return Sample.of(sources, self.name, correlated=True)

    def knowing(self, statistics: Sample) -> Self:
        return self.of(statistics.population())

    def pair(self, a: Any, b: Any) -> tuple[float, float]:
        whitening, x, y = self._whitening, as_vector(a), as_vector(b)
        if whitening is None or whitening.flat or x is None or y is None or not len(x) == len(y) == whitening.width:
            return super().pair(a, b)
        return whitening.of_pair(x, y)

    def prepare(self, items: Collection, workload: Workload) -> Prepared:
        if self._whitening:
            return Whitened.of(self._whitening, self.name, self.arranged(items), workload)
        if workload.paired:
            raise ValueError(
                "mahalanobis has yet to learn a covariance, and single pairs have nothing to learn from. "
                "Use Mahalanobis.fit(population), or pass VI=the inverse covariance."
            )
        try:
            return self.knowing(self.study(workload.schema, items)).prepare(items, workload)
        except TooFewRows as refusal:
            return replace(Unlearnt.of(Scorer(Euclidean.spec), self.name, items, workload), refusal=str(refusal))


class SEuclidean(NumericMetric, Learner):
    """Euclidean in standard deviations: √Σ (x − y)² / V. Without `V`, the variances are learnt.

    Parameters
    ----------
    V : list of float, optional
        The variance of each column.

    Examples
    --------
    >>> ha.distance((0, 0), (6, 4), ha.SEuclidean([4, 1]))
    5.0
    """

    names = ("seuclidean",)
    spec = Euclidean.spec
    studies_both_sides = True

    def __init__(self, V: Any = None) -> None:
        self.V = column_numbers(V, "V", positive=True)

    @property
    def w(self) -> np.ndarray | None:  # type: ignore[override]
        return None if self.V is None else 1 / self.V

    def must_learn(self, schema: Schema) -> bool:
        return self.V is None

    def study(self, schema: Schema, *sources: Collection) -> Sample:
        return Sample.of(sources, self.name, correlated=False)

    def knowing(self, statistics: Sample) -> Self:
        return type(self)(statistics.variances())

    def pair(self, a: Any, b: Any) -> tuple[float, float]:
        return Metric.pair(self, a, b) if self.V is None else super().pair(a, b)

    def prepare(self, items: Collection, workload: Workload) -> Prepared:
        if self.V is None and workload.paired:
            raise ValueError(
                "seuclidean has yet to learn the variances, and single pairs have nothing to learn from. "
                "Pass V=variances, or use SEuclidean().fit(items)."
            )
        fitted = self.fit(items) if self.V is None and len(items) else self
        return NumericMetric.prepare(fitted, self.arranged(items), workload)


class NoPopulation(ValueError, AttributeError):
    """Also an AttributeError, so that `hasattr` and debuggers can look at a metric that was not fitted."""


def _square(VI: Any) -> np.ndarray:
    try:
        matrix = np.array(unwrap(VI), float, ndmin=2)
    except TypeError, ValueError:
        raise TypeError(f"VI must be a square matrix of numbers, not {VI!r:.60}.") from None
    if matrix.shape != (len(matrix), len(matrix)):
        raise ValueError(f"VI must be square, but its shape is {matrix.shape}. For rows, use Mahalanobis.fit(rows).")
    return matrix
