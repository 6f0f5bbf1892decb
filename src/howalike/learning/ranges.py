"""The range of each column of a table, and its rows in those units."""

from collections.abc import Collection as Container
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from howalike.inputs.collection import Collection
from howalike.inputs.columns import aligned
from howalike.inputs.mixed import amounts, as_table, category_codes, cells_by_column
from howalike.wording import did_you_mean


def _title(table: Collection, place: int) -> str:
    return f"{repr(table.columns[place]) if table.columns else place} of {table.name}"


def places_of(table: Collection, width: int, chosen: Any, argument: str) -> list[int]:
    """Of columns that are given by name or by place."""
    places: dict[Any, int] = {n: n for n in range(width)} | {name: n for n, name in enumerate(table.columns)}
    for column in (column for column in chosen if column not in places):
        hint = did_you_mean(str(column), table.columns) if table.columns else f"Give places from 0 to {width - 1}."
        raise ValueError(f"{argument} names the column {column!r}, which {table.name} lacks. {hint}")
    return [places[column] for column in chosen]


@dataclass(frozen=True)
class Ranges:
    """A column of categories has NaN for both ends. One with nothing but blanks runs from inf to -inf."""

    low: np.ndarray
    high: np.ndarray

    @classmethod
    def of(cls, table: Collection, categorical: Container) -> Ranges:
        columns = cells_by_column(table)
        coded = places_of(table, len(columns), [*categorical, *table.categorical], "categorical") if columns else []
        ends = np.full((2, len(columns)), np.nan)
        for n, cells in enumerate(columns):
            if n not in coded and (values := amounts(cells, _title(table, n))) is not None:
                values = values[np.isfinite(values)]
                ends[:, n] = values.min(initial=np.inf), values.max(initial=-np.inf)
        return cls(*ends)

    def __add__(self, other: Ranges) -> Ranges:
        if not (len(self.low) and len(other.low)):
            return self if len(self.low) else other
        if len(self.low) != len(other.low):
            raise ValueError(f"some rows have {len(self.low)} columns and others {len(other.low)}; they must be equal.")
        for n in np.flatnonzero(np.isfinite(np.fmin(self.low, other.low)) & np.isnan(self.low + other.low))[:1]:
            raise TypeError(f"column {n} holds categories in some rows and amounts in others. Give it one type.")
        return Ranges(np.minimum(self.low, other.low), np.maximum(self.high, other.high))

    def compact(self) -> Ranges:
        return self

    def fields(self) -> dict[str, Any]:
        return vars(self)

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> Ranges:
        return cls(*np.array([fields["low"], fields["high"]], float).reshape(2, -1))


class Scaler:
    """Turns rows into floats. Those of a column differ by their share of its range, or by 1 or more as categories."""

    def __init__(self, ranges: Ranges, items: Collection, metric: str) -> None:
        self._ranges, self._items, self._metric = ranges, items, metric
        self._categories: list[dict] = [{} for _ in ranges.low]

    def __call__(self, items: Collection) -> Collection:
        table = aligned(as_table(items, self._metric), self._items)
        columns, lows, highs = cells_by_column(table), self._ranges.low, self._ranges.high
        if not (columns and len(lows)):
            return replace(table, kind="nothing")
        if len(columns) != len(lows):
            raise ValueError(f"this {self._metric} is for {len(lows)} columns, but {table.name} has {len(columns)}.")
        rows = np.empty((len(table), len(columns)))
        for n, (cells, low, high) in enumerate(zip(columns, lows, highs)):
            values = None if np.isnan(low) else amounts(cells, _title(table, n))
            if values is None and np.isfinite(low):
                raise TypeError(f"column {_title(table, n)} holds categories, but its range is of numbers or dates.")
            if values is not None and low < high:
                rows[:, n] = (values / 2 - low / 2) / (high / 2 - low / 2)  # Halves cannot overflow.
            else:  # Without a range, cells are equal or they are not.
                rows[:, n] = category_codes(cells, self._categories[n], _title(table, n), items is self._items)
        return replace(table, kind="array", values=rows)
