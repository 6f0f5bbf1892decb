"""What each edit costs: a number, or a table by letter."""

import functools
import math
import numbers
from collections.abc import Callable, Hashable, Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from howalike.kernels.strings.recurrences import Rule
from howalike.kernels.strings.rows import Costs
from howalike.runtime.machine import require_memory

Cost = float | Mapping[Any, Any]


def _check(name: str, cost: Any) -> float:
    if not isinstance(cost, numbers.Real) or isinstance(cost, bool):
        raise TypeError(f"{name} must be a number, not {cost!r:.60}. A cost is a number, or a dict of them by letter.")
    if not 0 <= float(cost) < 1e100:
        raise ValueError(f"{name} must be a cost from 0 up, neither negative nor infinite; got {cost!r}.")
    return float(cost)


def _table(name: str, cost: Cost) -> tuple[float, dict[Any, float]]:
    """The cost of a letter that is not listed, and the listed costs."""
    if not isinstance(cost, Mapping):
        return _check(name, cost), {}
    table = {}
    for key, value in cost.items():
        if name == "substitute" and isinstance(value, Mapping):
            table.update({(key, new): each for new, each in value.items()})
        elif name != "substitute" or (isinstance(key, tuple | str | bytes) and len(key) == 2):
            table[tuple(key) if name == "substitute" else key] = value
        else:
            raise ValueError(f"substitute lists pairs (old, new), as in {{('a', 'e'): 0.5}}; got the key {key!r}.")
    return 1.0, {key: _check(f"{name}[{key!r}]", value) for key, value in table.items()}


def _common_denominator(costs: set[float]) -> int | None:
    fractions = [Fraction(cost).limit_denominator(10**6) for cost in costs]
    scale = math.lcm(*(fraction.denominator for fraction in fractions))
    return scale if set(map(float, fractions)) == costs and scale < 2**32 / max(1, *costs) else None


class Prices:
    """Costs are summed as whole numbers of 1 / `scale` where they can be, so that three of 0.1 make exactly 0.3."""

    def __init__(self, insert: Cost = 1, delete: Cost = 1, substitute: Cost = 1) -> None:
        given = _table("insert", insert), _table("delete", delete), _table("substitute", substitute)
        scale = _common_denominator({cost for usual, table in given for cost in (usual, *table.values())})
        self.whole, self.scale = scale is not None, scale or 1
        self.usual = [self._scaled(usual) for usual, _ in given]
        self.tables = [{key: self._scaled(cost) for key, cost in table.items()} for _, table in given]
        self._most = [float(max([usual, *table.values()])) for usual, table in zip(self.usual, self.tables)]
        self.dearest = self._most[0], self._most[1], min(self._most[2], self._most[0] + self._most[1])

    def _scaled(self, cost: float) -> float:
        return round(cost * self.scale) if self.whole else cost

    @property
    def letters(self) -> list[Hashable]:
        return [*self.tables[0], *self.tables[1], *(letter for pair in self.tables[2] for letter in pair)]

    @property
    def are_usual(self) -> bool:
        """Whether gaps cost 1, and a substitution 1 or no less than two gaps. Bit-parallel kernels then apply."""
        return not self.letters and self.dearest in ((1, 1, 1), (1, 1, 2))

    def narrowed(self, rule: Rule) -> Rule:
        """Without substitutions, where they would save nothing."""
        return Rule(substitutes=False, swaps=False) if self.are_usual and self.dearest[2] == 2 else rule

    @property
    def symmetric(self) -> bool:
        inserts, deletes, changes = self.tables
        mirrored = {(new, old): cost for (old, new), cost in changes.items()}
        return self.usual[0] == self.usual[1] and inserts == deletes and changes == mirrored

    @functools.cached_property
    def dtype(self) -> type:
        """Of a matrix of distances: half the size if they are small whole numbers."""
        return np.float64 if not self.whole or self.scale > 1 else np.int32 if max(self._most) <= 8 else np.int64

    def distances(self, costs: np.ndarray) -> np.ndarray:
        """Whole numbers, if every edit's cost is."""
        if self.dtype is not np.float64:
            return costs if costs.dtype.kind == "i" else costs.astype(np.int64)
        return costs / self.scale

    @functools.cached_property
    def unlisted(self) -> Costs:
        """The costs, if no letter has its own."""
        return self.costs(lambda letter: 0)

    def costs(self, number: Callable[[Hashable], int]) -> Costs:
        """For an alphabet that numbers `letters` first."""
        size = max(map(number, self.letters), default=0) + 1
        require_memory(8.0 * size**2, f"costs for {size:,} different letters", "List fewer letters.")
        shapes = size, size, (size, size)
        insert, delete, substitute = (np.full(shape, usual, float) for shape, usual in zip(shapes, self.usual))
        for array, table in zip((insert, delete), self.tables):
            array[list(map(number, table))] = list(table.values())
        for (old, new), cost in self.tables[2].items():
            if number(old) != number(new):
                substitute[number(old), number(new)] = cost
        gap = min(insert.min(), delete.min())
        gain, loss = insert.max(), delete.max()
        dearest = gain, loss, min(substitute.max(), gain + loss)
        return Costs(
            insert, delete, substitute, dearest, min(gap, substitute.min()), gap, float(self.scale), float(self.whole)
        )
