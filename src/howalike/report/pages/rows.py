"""A user's rows, as the cells of a report."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

import numpy as np
import polars as pl

from howalike.records.exact.sides import Side
from howalike.report.blocks import MOST_ROWS, Block, Marked, cases
from howalike.report.differences import differences, unmarked
from howalike.tables.table import Table
from howalike.wording import shorten

MOST_GROUPS = 20
_COMPARED, _OTHERS = 20, 4  # columns shown


def lowest(values: np.ndarray, among: np.ndarray | None = None, count: int = MOST_ROWS) -> list[int]:
    """The places of the lowest values, in order, and the first among equals."""
    places = np.arange(len(values)) if among is None else np.flatnonzero(among)
    if len(places) > count:
        places = places[~(values[places] > np.partition(values[places], count)[count])]
    return places[np.argsort(values[places], kind="stable")[:count]].tolist()


def largest_groups(sizes: np.ndarray, alone: Callable[[int], Marked]) -> list[Block]:
    """A section of the groups of over two rows. `sizes` has a group's size at its kept row, which `alone` shows."""
    shown = [[sizes[n], alone(n)] for n in lowest(-sizes, sizes > 2, MOST_GROUPS)]
    return cases(
        "The largest groups", ["rows", "kept row"], shown, int((sizes > 2).sum()), "large group", "the largest"
    )


@dataclass(frozen=True)
class Rows:
    """The compared `columns` of `cells`, or else `vectors`, with a few other cells to tell a reader which row it is."""

    name: str
    cells: pl.DataFrame
    columns: list[str]
    vectors: np.ndarray | None = None

    @classmethod
    def of(cls, table: Table, columns: list[str]) -> Rows:
        return cls(PurePath(table.name).name or table.name, table.cells, columns, table.vectors)

    @classmethod
    def of_sides(cls, *sides: Side) -> list[Rows]:
        """One side that is given twice gives the very same rows twice."""
        first = cls.of(sides[0].table, sides[0].columns)
        return [first if side is sides[0] else cls.of(side.table, side.columns) for side in sides]

    def __len__(self) -> int:
        return len(self.cells if self.vectors is None else self.vectors)

    @functools.cached_property
    def _compared(self) -> list[pl.Series]:
        return [self.cells[name] for name in self.columns[:_COMPARED]]

    @functools.cached_property
    def _others(self) -> list[pl.Series]:
        compared = set(self.columns)
        others = [cells for cells in self.cells if cells.name not in compared and not cells.dtype.is_nested()]
        return others[:_OTHERS] if self.vectors is None else []

    def text(self, n: int) -> str:
        if self.vectors is not None:
            return _spelt(self.vectors[n])
        more = " | …" if len(self.columns) > _COMPARED else ""
        return " | ".join(_spelt(cells[int(n)]) for cells in self._compared) + more

    def aside(self, n: int) -> str:
        found = ((cells.name, _spelt(cells[int(n)])) for cells in self._others)
        others = (f"{shorten(name, 20)}: {shorten(text, 40)}" for name, text in found if text)
        return " · ".join([f"row {n + 1}", *others])

    def alone(self, n: int) -> Marked:
        return unmarked(self.text(n), self.aside(n))

    def beside(self, n: int, other: Rows, m: int) -> tuple[Marked, Marked]:
        """Row n and the other's row m, with their differences marked."""
        ours, theirs = differences(self.text(n), other.text(m))
        return Marked(ours, self.aside(n)), Marked(theirs, other.aside(m))


def _spelt(cell: Any) -> str:
    if isinstance(cell, np.ndarray | pl.Series):
        values = (f"{value:.6g}" if isinstance(value, float | np.floating) else str(value) for value in cell[:12])
        return ", ".join(values) + (", …" if len(cell) > 12 else "")
    return "" if cell is None else str(cell)
