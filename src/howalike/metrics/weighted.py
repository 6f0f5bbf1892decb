"""Metrics on weights: token counts, TF-IDF, dicts and the rows of arrays. Each has a form for bags and one for rows."""

import math
from typing import Any, Self

import numpy as np

from howalike.backends.base import Prepared, Workload
from howalike.backends.dense import speedups
from howalike.backends.dense.formulas import cosine_of, from_cosine, gap, shares_of, squared, times
from howalike.backends.dense.specs import ratio_of_sums, with_measure
from howalike.backends.devices import prepare_bits
from howalike.backends.sparse.encoder import Encoder
from howalike.backends.sparse.prepared import Sparse
from howalike.inputs.bags import Cutter
from howalike.inputs.collection import Collection
from howalike.inputs.joining import joined
from howalike.inputs.schema import Schema
from howalike.inputs.text import Ignore
from howalike.inputs.vectors import column_numbers
from howalike.kernels.dense.exact import Row
from howalike.kernels.sparse.scoring import Formula
from howalike.learning.frequencies import Frequencies
from howalike.metrics.bags import BagMetric
from howalike.metrics.base import Learner
from howalike.metrics.sets import Jaccard
from howalike.runtime.compiling import inline


class WeightedMetric(BagMetric, Learner):
    """With `idf`, a token weighs less the more of the searched items hold it. `w` weighs the columns of arrays."""

    weighted = monotone = numbers_are_vectors = True
    _fitted_class = Frequencies

    def __init__(self, tokens: Cutter | None = None, idf: bool = False, ignore: Ignore = (), w: Any = None) -> None:
        super().__init__(tokens, ignore)
        if not isinstance(idf, bool | np.bool_):
            raise TypeError(f"idf must be True or False, not {idf!r}.")
        if idf and w is not None:
            raise ValueError("idf=True learns the weights, so it cannot be given together with w.")
        self.idf, self.w = idf, column_numbers(w, "w")

    def must_learn(self, schema: Schema) -> bool:
        return bool(self.idf) and self._fitted is None

    def study(self, schema: Schema, *sources: Collection) -> Frequencies:
        return Encoder(self, joined(sources), Workload(schema), idf=False).frequencies()

    def knowing(self, statistics: Frequencies) -> Self:
        return self._with(_fitted=statistics if self.idf else None)

    def _counted_pair(self, a: Any, b: Any) -> tuple[float, float] | None:
        return None if self.idf else super()._counted_pair(a, b)

    def prepare(self, items: Collection, workload: Workload) -> Prepared:
        if workload.paired and self.must_learn(workload.schema):
            raise ValueError(
                "idf=True has yet to learn its weights, and single pairs have nothing to learn from. "
                f"Use {type(self).__name__}(..., idf=True).fit(items)."
            )
        if self.idf:
            return Sparse.of(self, self.arranged(items), workload, idf=self._fitted or True)
        if self.w is None and workload.schema.are_bits and items.kind != "nothing":
            return prepare_bits(self, items, workload)
        if self.w is not None or self._are_rows(items, workload.schema):
            return self._as_vectors(items, workload)
        return Sparse.of(self, items, workload)


@inline
def _cosine(shared: float, total_a: float, total_b: float, universe: float) -> tuple[float, float]:
    lengths = math.sqrt(total_a * total_b)
    return max(-lengths, min(shared, lengths)), lengths


@inline
def _over_union(shared: float, total_a: float, total_b: float, universe: float) -> tuple[float, float]:
    return shared, max((total_a + total_b) - shared, shared)


class Cosine(WeightedMetric):
    """The cosine of the angle between two vectors: x·y / (|x| |y|).

    Parameters
    ----------
    tokens : Words, Chars or callable, optional
        How text is cut. By default, into words.
    idf : bool
        Weigh a token less the more of the searched items hold it (TF-IDF).
    ignore : str or list of str
        What does not count in text: any of "case", "width", "space", "punctuation" and "accents".
    w : list of float, optional
        A weight for each column of an array.

    Examples
    --------
    >>> ha.similarity((3, 4), (4, 3), ha.Cosine())
    0.96
    """

    names = ("cosine",)
    similarity_range, distance_range = (-1.0, 1.0), (0.0, 2.0)

    @staticmethod
    def measure(x: Row, y: Row, w: Row | None, p: float) -> tuple[float, float]:
        return from_cosine(cosine_of(x, y, w))

    formula = Formula(squared=True, ratio=_cosine, unit=True)
    spec = with_measure(measure, speedups.COSINE)

    def least_dice(self, similarity: float) -> float:
        return similarity  # For unit vectors the two are the same.


class Tanimoto(WeightedMetric):
    """Jaccard for vectors: x·y / (x·x + y·y − x·y).

    Parameters
    ----------
    tokens : Words, Chars or callable, optional
        How text is cut. By default, into words.
    idf : bool
        Weigh a token less the more of the searched items hold it (TF-IDF).
    ignore : str or list of str
        What does not count in text: any of "case", "width", "space", "punctuation" and "accents".
    w : list of float, optional
        A weight for each column of an array.

    Examples
    --------
    >>> ha.similarity((1, 1), (1, 0), ha.Tanimoto())
    0.5
    """

    names = ("tanimoto",)
    similarity_range, distance_range = (-1 / 3, 1.0), (0.0, 4 / 3)

    @staticmethod
    def terms(x: float, y: float) -> tuple[float, float]:
        return times(x, y), squared(x - y)

    @staticmethod
    def finish(shared: float, apart: float) -> tuple[float, float]:
        return shares_of(shared + apart, apart, shared)

    formula = Formula(squared=True, ratio=_over_union)
    spec = ratio_of_sums(terms, finish, speedups.TANIMOTO)
    least_dice = Jaccard.least_dice


class WeightedJaccard(WeightedMetric):
    """Jaccard for weights that are not negative: Σ min(x, y) / Σ max(x, y).

    Parameters
    ----------
    tokens : Words, Chars or callable, optional
        How text is cut. By default, into words.
    idf : bool
        Weigh a token less the more of the searched items hold it (TF-IDF).
    ignore : str or list of str
        What does not count in text: any of "case", "width", "space", "punctuation" and "accents".
    w : list of float, optional
        A weight for each column of an array.

    Examples
    --------
    >>> ha.similarity({"a": 1, "b": 3}, {"b": 2}, ha.WeightedJaccard())
    0.5
    """

    names = ("weighted_jaccard",)

    @staticmethod
    def terms(x: float, y: float) -> tuple[float, float]:
        return min(x, y), gap(x, y)

    formula = Formula(squared=False, ratio=_over_union)
    spec = ratio_of_sums(terms, Tanimoto.finish, speedups.WEIGHTED_JACCARD)
    least_dice = Jaccard.least_dice
