"""Any Python function of two items as a distance. Every pair is tried, at the speed of Python."""

import numbers
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from howalike.backends.base import Candidates, Prepared, Scores, Workload
from howalike.inputs.collection import Collection
from howalike.inputs.columns import aligned
from howalike.inputs.schema import Schema
from howalike.inputs.vectors import as_array
from howalike.kernels.goal import Goal


def _as_objects(items: Collection) -> np.ndarray:
    """As in SciPy, lists of numbers reach the function as NumPy arrays."""
    items, schema = items.unpacked(), Schema.of(items)
    if schema.numeric and len(set(map(len, items.values))) == 1:
        items = as_array(items)
    return np.fromiter(items.values, object, len(items))


@dataclass(eq=False, repr=False)
class Objects(Prepared):
    function: Callable[[Any, Any], float]
    perfect: float | None  # what it gives for equal items, if it is known to be a similarity
    name: str
    source: Collection  # the items' name and columns

    @classmethod
    def of(cls, function: Any, perfect: float | None, name: str, items: Collection, workload: Workload) -> Self:
        return cls(_as_objects(items), workload, function, perfect, name, items.described())

    def encode(self, queries: Collection) -> Self:
        return replace(self, rows=_as_objects(aligned(queries, self.source)))

    def score(self, queries: Self, left: np.ndarray, right: np.ndarray) -> Scores:
        values = list(map(self.function, queries.rows[left], self.rows[right]))
        if not all(issubclass(cls, numbers.Real | np.bool_) for cls in set(map(type, values))):
            value = next(value for value in values if not isinstance(value, numbers.Real | np.bool_))
            raise TypeError(f"a metric must give one number, but {self.name} gave {value!r:.60}.")
        given = np.array(values, float)
        if self.perfect:
            return Scores((self.perfect - given) / self.perfect, given / self.perfect)
        with np.errstate(divide="ignore"):
            return Scores(given, 1 / (1 + given))

    def candidates(self, queries: Self | None, goal: Goal) -> Iterator[Candidates]:
        """A similarity that was taken for a distance would give the worst matches, so a few pairs test for one."""
        each = np.arange(min(len(self), 4))
        own = self.score(self, each, each).distance
        if any(np.allclose(own, top) for top in (1, 100)):
            asking = self if queries is None else queries
            if (self.score(asking, each * 0, each).distance < 0.999 * own).any():
                raise ValueError(
                    f"a function must give a distance, but {self.name} gives {own[0]:g} for equal items and less for "
                    f"others, as a similarity does. Pass lambda a, b: 1 - f(a, b){' / 100' * (round(own[0]) > 1)}."
                )
        return super().candidates(queries, goal)
