"""A labelled table, as the data sets and the generators produce it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Self

import polars as pl


@dataclass(frozen=True)
class Row:
    values: tuple[str, ...]  # the empty string where missing
    entity: int
    table_index: int = 0  # 1 in the right table of a linkage task
    weight: float = 1.0  # of its pairs in the loss


@dataclass(frozen=True)
class LabelledTable:
    column_names: Sequence[str]
    rows: Sequence[Row]
    family: str | None = None  # of the labelled set that its values are from
    is_selected: bool = False  # whether the user names all columns, so that none is taken for an id
    is_large: bool = False  # whether it takes the path for large tables, whatever its size

    @property
    def is_linkage(self) -> bool:
        return any(row.table_index for row in self.rows)

    def get_column(self, index: int) -> list[str]:
        return [row.values[index] for row in self.rows]

    def with_rows(self, rows: Sequence[Row]) -> Self:
        return replace(self, rows=rows)

    def with_column(self, name: str, values: Sequence[str]) -> Self:
        rows = [
            Row((*row.values, value), row.entity, row.table_index, row.weight) for row, value in zip(self.rows, values)
        ]
        return replace(self, column_names=[*self.column_names, name], rows=rows)

    def select_columns(self, indices: Sequence[int]) -> Self:
        rows = [
            Row(tuple(row.values[i] for i in indices), row.entity, row.table_index, row.weight) for row in self.rows
        ]
        return replace(self, column_names=[self.column_names[index] for index in indices], rows=rows)

    def stack_tables(self) -> Self:
        return self.with_rows([Row(row.values, row.entity, 0, row.weight) for row in self.rows])

    def split_tables(self, random: Random) -> Self:
        """Turn a deduplication task into a linkage task. The right table usually has each entity once at most."""
        single_fraction = random.choice([1, random.uniform(0.3, 1), random.uniform(0.3, 1)])
        repeat_fraction = random.choice([0, 0, 0, 0.3])
        sizes: dict[int, int] = {}
        for row in self.rows:
            sizes[row.entity] = sizes.get(row.entity, 0) + 1
        seen = set()
        rows = []
        for row in self.rows:
            if row.entity in seen:
                is_right = sizes[row.entity] > 2 and random.random() < repeat_fraction
            elif row.weight > 1 and sizes[row.entity] == 1 and rows and random.random() < 0.85:
                is_right = not rows[
                    -1
                ].table_index  # Emphasized look-alikes are adjacent, and end up facing each other.
            else:
                is_right = sizes[row.entity] > 1 or random.random() < single_fraction
            seen.add(row.entity)
            rows.append(Row(row.values, row.entity, int(is_right), row.weight))
        return self.with_rows(rows)

    def list_rows(self, table_index: int) -> list[Row]:
        return [row for row in self.rows if row.table_index == table_index]

    def to_frame(self, table_index: int) -> pl.DataFrame:
        # A numeric suffix keeps the names distinct, and does not change the type that they suggest.
        names = [
            name if name not in self.column_names[:i] else f"{name}_{i}" for i, name in enumerate(self.column_names)
        ]
        values = [row.values for row in self.list_rows(table_index)]
        return pl.DataFrame(values, dict.fromkeys(names, pl.String), orient="row")
