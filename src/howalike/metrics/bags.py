"""The bases of the metrics on sets, bits, weights and text cut into tokens."""

import functools
import numbers
from abc import abstractmethod
from dataclasses import replace
from typing import Any, Self

import numba
import numpy as np

from howalike.backends.base import Prepared, Workload
from howalike.backends.dense.scorer import KernelSpec, Scorer, score_pair
from howalike.backends.dense.specs import ratio_of_counts
from howalike.backends.devices import prepare_bits, prepare_vectors
from howalike.backends.sparse.encoder import Encoder
from howalike.backends.sparse.pair import count_pair
from howalike.backends.sparse.prepared import Sparse
from howalike.inputs.bags import Cutter
from howalike.inputs.collection import Collection
from howalike.inputs.joining import joined
from howalike.inputs.schema import Schema
from howalike.inputs.text import Ignore, check_ignore
from howalike.inputs.tokens import Words
from howalike.inputs.vectors import column_numbers
from howalike.inputs.vocabulary import Columns
from howalike.kernels.sparse.scoring import Formula, on_counts
from howalike.learning.frequencies import Frequencies
from howalike.metrics.base import Learner, Metric
from howalike.metrics.parameters import with_parameters
from howalike.runtime.compiling import inline, kernel


class BagMetric(Metric):
    """A metric on rows of tokens. Text is cleaned as `ignore` says, and then cut by `tokens`."""

    distance_range = 0.0, 1.0
    weighted = False  # repeats and weights count, not only presence
    numbers_are_vectors = False  # never lists of members
    counts_neither = False  # the members that both items lack
    monotone = False  # sharing more never hurts a pair, nor do other members help it; and the ratio has no branch
    w: np.ndarray | None = None

    def __init__(self, tokens: Cutter | None = None, ignore: Ignore = (), w: Any = None) -> None:
        if isinstance(tokens, type):
            tokens = tokens()
        if tokens is not None and not callable(tokens):
            raise TypeError(f"tokens must be Words(), Chars() or a function from text to tokens, not {tokens!r}.")
        self.tokens: Cutter = Words() if tokens is None else tokens
        self.ignore = check_ignore(ignore)
        if w is not None:
            self.w = column_numbers(w, "w")

    @property
    @abstractmethod
    def formula(self) -> Formula:
        """On bags."""

    @property
    @abstractmethod
    def spec(self) -> KernelSpec:
        """On rows of numbers, or with `w`."""

    def least_dice(self, similarity: float) -> float:
        """The least 2 * shared / (total_a + total_b) of a pair with this similarity. Above 0, it speeds up searches."""
        return 0.0

    def pair(self, a: Any, b: Any) -> tuple[float, float]:
        return self._counted_pair(a, b) or super().pair(a, b)

    def _counted_pair(self, a: Any, b: Any) -> tuple[float, float] | None:
        if self.numbers_are_vectors and (values := score_pair(self.spec, self.w, a, b, booleans=False)):
            return values
        if self.w is not None or (counts := count_pair(self, a, b)) is None:
            return None
        shared, total_a, total_b, width = counts
        universe = width or getattr(self, "universe", 0)
        if self.counts_neither and (universe is None or universe < total_b):
            return None
        return on_counts(self.formula)(shared, total_a, total_b, float(universe))

    def _are_rows(self, items: Collection, schema: Schema) -> bool:
        """Whether the searched items are dense rows, of numbers or of bits."""
        return items.kind in ("bits", "array", "table", "lists") and schema.are_rows(self.numbers_are_vectors)

    def _as_vectors(self, items: Collection, workload: Workload) -> Prepared:
        return prepare_vectors(Scorer(self.spec, self.w), self.name, items, workload)


class SetMetric(BagMetric):
    """A metric on what is present. A subclass writes `ratio`, which is compiled. It may read numbers of `self`.

    Searches are quicker if it can also promise to be `monotone`, and quicker still with a `least_dice`.

    Parameters
    ----------
    tokens : Words, Chars or callable, optional
        How text is cut. By default, into words.
    ignore : str or list of str
        What does not count in text: any of "case", "width", "space", "punctuation" and "accents".
    w : list of float, optional
        A weight for each column of an array.

    Examples
    --------
    >>> class OverLarger(ha.SetMetric):
    ...     @staticmethod
    ...     def ratio(both, only_a, only_b, neither):
    ...         return both, both + max(only_a, only_b)
    >>> ha.similarity({1, 2}, {1, 2, 3, 4}, OverLarger())
    0.5
    """

    undefined = 0.0  # the similarity of two different sets whose ratio is 0 / 0

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "ratio" in vars(cls):  # What a parent promised of its own ratio need not hold for this one.
            for promise in {"monotone", "least_dice"}.difference(vars(cls)):
                setattr(cls, promise, getattr(BagMetric, promise))

    @staticmethod
    def ratio(both: float, only_a: float, only_b: float, neither: float) -> tuple[float, float]:
        """The similarity, as a numerator and a denominator."""
        raise NotImplementedError

    @property
    def formula(self) -> Formula:
        return _checked_formula(type(self), with_parameters(self.ratio))

    @property
    def spec(self) -> KernelSpec:
        return ratio_of_counts(with_parameters(self.ratio), self.formula.undefined, bool(self.symmetric))

    def prepare(self, items: Collection, workload: Workload) -> Prepared:
        _checked_formula(type(self), with_parameters(self.ratio))
        if self.w is not None:
            return self._as_vectors(items, workload)
        if self._are_rows(items, workload.schema):
            return prepare_bits(self, items, workload)
        bags = Sparse.of(self, items, workload)
        vocabulary = bags.encoder.vocabulary
        return replace(
            bags, universe=float(vocabulary.width if isinstance(vocabulary, Columns) else self._universe(bags))
        )

    def _universe(self, bags: Sparse) -> int:
        return 0


@functools.cache
def _checked_formula(cls: type[SetMetric], ratio: Any) -> Formula:
    """A user's ratio is compiled now, so that no compiler's message reaches them later."""
    ratio = inline(ratio)

    @inline
    def on_totals(both: float, size_a: float, size_b: float, universe: float) -> tuple[float, float]:
        only_b = size_b - both
        return ratio(both, size_a - both, only_b, max((universe - size_a) - only_b, 0.0))

    formula = Formula(squared=False, ratio=on_totals, undefined=cls.undefined)
    try:
        if cls.ratio is SetMetric.ratio or not cls.ratio.__module__.startswith("howalike."):
            kernel(on_counts(formula))(1.0, 1.0, 1.0, 1.0)
    except numba.NumbaError:
        raise TypeError(
            f"{cls.__name__}.ratio cannot be compiled. Make it a method of (both, only_a, only_b, "
            "neither) that uses arithmetic and the math module alone, and returns (numerator, denominator)."
        ) from None
    return formula


class UniverseMetric(SetMetric, Learner):
    """A set metric that also counts the members that neither set has.

    Parameters
    ----------
    tokens : Words, Chars or callable, optional
        How text is cut. By default, into words.
    ignore : str or list of str
        What does not count in text: any of "case", "width", "space", "punctuation" and "accents".
    universe : int, optional
        How many members there could be. By default an array's width, or the members of the searched items.
    w : list of float, optional
        A weight for each column of an array.

    Examples
    --------
    >>> class Absent(ha.UniverseMetric):
    ...     @staticmethod
    ...     def ratio(both, only_a, only_b, neither):
    ...         return neither, both + only_a + only_b + neither
    >>> ha.similarity({1}, {2}, Absent(universe=10))
    0.8
    """

    counts_neither = True

    def __init__(
        self, tokens: Cutter | None = None, ignore: Ignore = (), universe: int | None = None, w: Any = None
    ) -> None:
        super().__init__(tokens, ignore, w)
        if universe is not None and (not isinstance(universe, numbers.Integral) or universe < 1):
            raise ValueError(f"universe is the number of possible members, from 1 up; got {universe!r}.")
        self.universe: int | None = universe

    def must_learn(self, schema: Schema) -> bool:
        return self.universe is None and self.w is None and not schema.are_rows(self.numbers_are_vectors)

    def study(self, schema: Schema, *sources: Collection) -> Frequencies:
        return Encoder(self, joined(sources), Workload(schema), idf=False).frequencies()

    def knowing(self, statistics: Frequencies) -> Self:
        return self._with(universe=len(statistics.vocabulary) or None)

    def _universe(self, bags: Sparse) -> int:
        source, members = bags.encoder.source, len(bags.encoder.vocabulary)
        if bags.workload.paired and self.universe is None:
            raise ValueError(
                f"{self.name} counts the members that neither item has, so it must know how many there could be. "
                f"Pass universe=N, use {type(self).__name__}().fit(items), or pass boolean arrays."
            )
        if bags.workload.paired and (self.universe or 0) < members:
            raise ValueError(f"universe is {self.universe}, but {source.name} has more members than that.")
        return self.universe or members
