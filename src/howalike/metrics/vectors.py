"""Metrics on rows of numbers. `Cosine`, `Tanimoto` and `Hamming` also take sets, and are defined with those."""

import functools
import math
import numbers
from typing import Any

import numpy as np

from howalike.backends.base import Prepared, Workload
from howalike.backends.dense import speedups
from howalike.backends.dense.formulas import (
    centred_cosine,
    divergence,
    dot_product,
    from_cosine,
    gap,
    largest_gap,
    ratio_or_zero,
    shares_of,
    squared,
    sum_of_powers,
)
from howalike.backends.dense.scorer import KernelSpec, Scorer, score_pair
from howalike.backends.dense.specs import ratio_of_sums, sum_of_terms, with_measure
from howalike.backends.devices import prepare_vectors
from howalike.inputs.collection import Collection
from howalike.inputs.vectors import column_numbers
from howalike.kernels.dense.exact import Row, unbounded
from howalike.metrics.base import Metric


class NumericMetric(Metric):
    """A metric on numbers alone. A subclass gives its formula and its speedups as `spec`."""

    spec = KernelSpec()
    w: np.ndarray | None = None

    def __init__(self, w: Any = None) -> None:
        self.w = column_numbers(w, "w")

    def pair(self, a: Any, b: Any) -> tuple[float, float]:
        return score_pair(self.spec, self.w, a, b) or super().pair(a, b)

    def prepare(self, items: Collection, workload: Workload) -> Prepared:
        return prepare_vectors(Scorer(self.spec, self.w), self.name, items, workload)


class SumMetric(NumericMetric):
    """The distance is finish(Σ w term(x, y)). The weights, the tiles and the care over rounding come with it."""

    degree = 1  # Doubling both rows multiplies the distance by 2 to this power.

    @staticmethod
    def finish(total: float) -> float:
        return total

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if term := vars(cls).get("term"):
            cls.spec = sum_of_terms(term.__func__, cls.finish, cls.degree, cls.spec)


class Manhattan(SumMetric):
    """Σ w |x − y|.

    Parameters
    ----------
    w : list of float, optional
        A weight for each column of an array.

    Examples
    --------
    >>> ha.distance((0, 0), (3, 4), ha.Manhattan())
    7.0
    """

    names = ("manhattan", "cityblock", "l1")
    spec = speedups.MANHATTAN

    @staticmethod
    def term(x: float, y: float) -> float:
        return gap(x, y)


class Euclidean(SumMetric):
    """The straight line: √Σ w (x − y)².

    Parameters
    ----------
    w : list of float, optional
        A weight for each column of an array.

    Examples
    --------
    >>> ha.distance((0, 0), (3, 4), ha.Euclidean())
    5.0
    """

    names = ("euclidean", "l2")
    spec = speedups.EUCLIDEAN

    @staticmethod
    def term(x: float, y: float) -> float:
        return squared(x - y)

    @staticmethod
    def finish(total: float) -> float:
        return math.sqrt(total)


class SqEuclidean(SumMetric):
    """Σ w (x − y)².

    Parameters
    ----------
    w : list of float, optional
        A weight for each column of an array.

    Examples
    --------
    >>> ha.distance((0, 0), (3, 4), ha.SqEuclidean())
    25.0
    """

    names = ("sqeuclidean",)
    spec = speedups.SQEUCLIDEAN
    degree = 2

    @staticmethod
    def term(x: float, y: float) -> float:
        return squared(x - y)


class Chebyshev(NumericMetric):
    """The largest |x − y| among the columns with a weight.

    Parameters
    ----------
    w : list of float, optional
        A weight for each column of an array.

    Examples
    --------
    >>> ha.distance((0, 0), (3, 4), ha.Chebyshev())
    4.0
    """

    names = ("chebyshev",)

    @staticmethod
    def measure(x: Row, y: Row, w: Row | None, p: float) -> tuple[float, float]:
        return unbounded(largest_gap(x, y, w))

    spec = with_measure(measure, speedups.CHEBYSHEV)


class Minkowski(NumericMetric):
    """(Σ w |x − y|^p)^(1/p), for any p above 0. With p = inf, the largest gap among the columns with a weight.

    Parameters
    ----------
    p : float
        The power.
    w : list of float, optional
        A weight for each column of an array.

    Examples
    --------
    >>> ha.distance((0, 0), (3, 4), ha.Minkowski(1))
    7.0
    """

    names = ("minkowski",)

    def __init__(self, p: float = 2, w: Any = None) -> None:
        if not isinstance(p, numbers.Real) or isinstance(p, bool):
            raise TypeError(f"p must be a number, not {p!r}.")
        if not p > 0:
            raise ValueError(f"p must be above 0, not {p}. To count the columns that differ, use hamming.")
        self.p: float = p
        super().__init__(w)

    @staticmethod
    def measure(x: Row, y: Row, w: Row | None, p: float) -> tuple[float, float]:
        unit = largest_gap(x, y, w)  # In this unit, no power can overflow.
        return unbounded(unit * sum_of_powers(x, y, w, p, unit) ** (1 / p) if 0 < unit < math.inf else unit)

    @property
    def spec(self) -> KernelSpec:  # type: ignore[override]
        return _minkowski(float(self.p))


@functools.lru_cache(maxsize=64)
def _minkowski(p: float) -> KernelSpec:
    special = {1.0: Manhattan.spec, 2.0: Euclidean.spec, math.inf: Chebyshev.spec}
    return special.get(p) or with_measure(Minkowski.measure, speedups.MINKOWSKI._replace(p=p))


class Correlation(NumericMetric):
    """Pearson's correlation of two rows, which is their cosine once each has lost its mean.

    Parameters
    ----------
    w : list of float, optional
        A weight for each column of an array.

    Examples
    --------
    >>> ha.distance((1, 2, 3), (3, 2, 1), ha.Correlation())
    2.0
    """

    names = ("correlation",)
    similarity_range, distance_range = (-1.0, 1.0), (0.0, 2.0)

    @staticmethod
    def measure(x: Row, y: Row, w: Row | None, p: float) -> tuple[float, float]:
        return from_cosine(centred_cosine(x, y, w))

    spec = with_measure(measure, speedups.CORRELATION)


class Dot(NumericMetric):
    """The similarity is x·y, and the distance is its negative.

    Parameters
    ----------
    w : list of float, optional
        A weight for each column of an array.

    Examples
    --------
    >>> ha.distance((1, 2), (3, 4), ha.Dot())
    -11.0
    """

    names = ("dot",)
    reflexive = False
    similarity_range = distance_range = -math.inf, math.inf

    @staticmethod
    def measure(x: Row, y: Row, w: Row | None, p: float) -> tuple[float, float]:
        xy = dot_product(x, y, w)
        return 0.0 - xy, xy

    spec = with_measure(measure, speedups.DOT)


class Canberra(SumMetric):
    """Σ w |x − y| / (|x| + |y|), in which 0 / 0 is 0.

    Parameters
    ----------
    w : list of float, optional
        A weight for each column of an array.

    Examples
    --------
    >>> ha.distance((1, 0), (3, 0), ha.Canberra())
    0.5
    """

    names = ("canberra",)
    degree = 0

    @staticmethod
    def term(x: float, y: float) -> float:
        return ratio_or_zero(abs(x - y), abs(x) + abs(y))


class BrayCurtis(NumericMetric):
    """Σ w |x − y| / Σ w |x + y|. The similarity is 1 less that.

    Parameters
    ----------
    w : list of float, optional
        A weight for each column of an array.

    Examples
    --------
    >>> ha.distance((1, 3), (3, 1), ha.BrayCurtis())
    0.5
    """

    names = ("braycurtis",)
    similarity_range = -math.inf, 1.0

    @staticmethod
    def terms(x: float, y: float) -> tuple[float, float]:
        return gap(x, y), abs(x + y)

    @staticmethod
    def finish(apart: float, size: float) -> tuple[float, float]:
        return shares_of(size, apart, size - apart)

    spec = ratio_of_sums(terms, finish, speedups.BRAYCURTIS)


class JensenShannon(SumMetric):
    """The root of the Jensen-Shannon divergence, in natural logarithms, once each row is scaled to a sum of 1.

    Examples
    --------
    >>> round(ha.distance((1, 0), (0, 1), ha.JensenShannon()), 3)
    0.833
    """

    names = ("jensenshannon",)
    spec = speedups.JENSENSHANNON
    degree = 0

    def __init__(self) -> None:
        """It takes no weights."""

    @staticmethod
    def term(x: float, y: float) -> float:
        return divergence(x, y)

    @staticmethod
    def finish(total: float) -> float:
        return math.sqrt(total * 0.5)
