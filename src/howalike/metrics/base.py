"""What every metric gives the operations.

    Metric.fit(items)                 a copy that has learnt what it must from some data
    Metric.pair(a, b)                 the distance and similarity of one pair
    Metric.prepare(items, workload)   the items in a backend's layout, as `Prepared`

Only `prepare` must be written. backends/base.py has the other half of the contract.
"""

import copy
import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from typing import Any, ClassVar, Self, TypeGuard

import numpy as np

from howalike.backends.base import Prepared, Workload
from howalike.backends.function import Objects
from howalike.inputs.collection import Collection, read, read_one
from howalike.inputs.columns import aligned
from howalike.inputs.schema import Schema
from howalike.learning.frequencies import Frequencies
from howalike.learning.ranges import Ranges
from howalike.learning.sample import Sample

METRICS: dict[str, type[Metric]] = {}


class Metric(ABC):
    """A way to compare two items, and the base of every metric.

    For one of your own, subclass `SetMetric`, `UniverseMetric`, `VectorMetric` or `SequenceMetric`.

    Attributes
    ----------
    names : tuple of str
        The names by which a subclass can be asked for.
    symmetric, reflexive : bool
        Promises that spare a search some work.
    similarity_range, distance_range : tuple
        The least and the greatest value.

    Examples
    --------
    >>> ha.Levenshtein().pair("good", "golden")
    (3, 0.5)
    """

    names: ClassVar[tuple[str, ...]] = ()
    symmetric = True
    reflexive = True  # an item is at distance 0 from itself, and nothing is nearer
    two_orders = False  # ranking by similarity can differ from ranking by distance
    similarity_range: tuple[float, float] = 0.0, 1.0
    distance_range: tuple[float, float] = 0.0, math.inf

    def __init_subclass__(cls) -> None:
        for name in cls.__dict__.get("names", ()):
            METRICS[name] = cls

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in self.arguments.items())})"

    @property
    def name(self) -> str:
        """The first of its `names`, or else that of its class."""
        return next(iter(type(self).__dict__.get("names", ())), type(self).__name__)

    @property
    def arguments(self) -> dict[str, Any]:
        """The constructor's keywords, which a metric keeps as its public attributes."""
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def fit(self, items: Any) -> Self:
        """The metric with all that it must learn taken from `items`. Most learn nothing, and give themselves."""
        return self

    def arranged(self, items: Collection) -> Collection:
        """`items` in the one form that the metric reads, so that parts which came in other forms can be joined."""
        return items

    def pair(self, a: Any, b: Any) -> tuple[float, float]:
        """The distance and similarity of two items. An override must give the same bits as `prepare` leads to."""
        left, right, first = read_one(a, "a"), read_one(b, "b"), np.zeros(1, np.int64)
        items = self.prepare(right, Workload.of(right, left, paired=True))
        distance, similarity = items.score(items.encode(left), first, first)
        return distance.item(), similarity.item()

    @abstractmethod
    def prepare(self, items: Collection, workload: Workload) -> Prepared:
        """Hand `items` to the backend that suits them and the workload."""


class Learner(Metric):
    """A metric that needs facts about a whole collection.

    It studies some items, and the statistics of several parts add up. `fit`, an `Index`, a saved file and a cluster
    all come through here. If it is prepared without having been fitted, it learns from the prepared items.
    """

    studies_both_sides = False  # of a matrix, as in SciPy
    _fitted: Any = None  # what it has learnt, unless that is one of its arguments
    _fitted_class: ClassVar[Any] = None
    _columns: tuple[str, ...] = ()  # of the frame that it was fitted to

    @abstractmethod
    def must_learn(self, schema: Schema) -> bool:
        """Whether a pair's value would still depend on the other items, in data of this kind."""

    @abstractmethod
    def study(self, schema: Schema, *sources: Collection) -> Frequencies | Ranges | Sample: ...

    @abstractmethod
    def knowing(self, statistics: Any) -> Self:
        """A copy that has nothing left to learn."""

    def fit(self, items: Any) -> Self:
        """A copy that has learnt from `items`, once and for all."""
        source = read(items, "items")
        return self.knowing(self.study(Schema.of(source), source)).with_columns(source.columns)

    def with_columns(self, names: tuple[str, ...]) -> Self:
        return self._with(_columns=names)

    def arranged(self, items: Collection) -> Collection:
        """With its columns in the order of those that were learnt from."""
        if self._columns in ((), items.columns) or items.kind not in ("array", "table", "lists"):
            return items
        learnt = Collection("the frame that the metric was fitted to", "table", [], columns=self._columns)
        return replace(aligned(items, learnt), columns=self._columns)

    def fitted_fields(self) -> dict[str, Any] | None:
        """What a saved index must hold beside the `arguments`."""
        return None if self._fitted is None else self._fitted.fields()

    def with_fitted_fields(self, fields: dict[str, Any]) -> Self:
        return self._with(_fitted=self._fitted_class.from_fields(fields))

    def _with(self, **attributes: Any) -> Self:
        changed = copy.copy(self)
        vars(changed).update(attributes)
        return changed


def must_learn(metric: Metric, schema: Schema) -> TypeGuard[Learner]:
    return isinstance(metric, Learner) and metric.must_learn(schema)


def for_matrix(metric: Metric, a: Collection, b: Collection, schema: Schema) -> Metric:
    """The metric that `cdist` uses."""
    if must_learn(metric, schema) and metric.studies_both_sides and len(a) + len(b):
        return metric.knowing(metric.study(schema, aligned(a, b), b))
    return metric


class Function(Metric):
    """`function(a, b)` is the distance, and nothing is assumed of it. Every pair is tried, in Python.

    With `perfect`, it is a similarity that gives so much for equal items.
    """

    symmetric = reflexive = False
    distance_range = similarity_range = -math.inf, math.inf

    def __init__(self, function: Callable[[Any, Any], float], perfect: float | None = None) -> None:
        self.function, self.perfect = function, perfect

    @property
    def name(self) -> str:
        return getattr(self.function, "__name__", "the function")

    def prepare(self, items: Collection, workload: Workload) -> Prepared:
        return Objects.of(self.function, self.perfect, self.name, items, workload)
