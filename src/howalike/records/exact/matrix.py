"""The distance between every two rows, in one table or between two."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from howalike.inputs.collection import read
from howalike.inputs.schema import Schema
from howalike.metrics.base import Metric, for_matrix, must_learn
from howalike.operations import matrices
from howalike.records.exact.sides import Side
from howalike.records.options import Options
from howalike.runtime import threads
from howalike.runtime.atomic import atomic_write
from howalike.runtime.machine import require_memory
from howalike.tables.table import Table

_WIDEST_TABLE = 2**14 - 1  # beside the labels, as in a spreadsheet


@dataclass(frozen=True)
class Matrix:
    left: Side
    right: Side  # the same, for one table
    metric: Metric
    label: str | None  # the column that names the rows
    similarity: bool
    values: np.ndarray

    def labels(self, side: Side) -> pl.Series:
        if self.label is None:
            return pl.int_range(1, len(side.table) + 1, eager=True).alias("row")
        return side.table.values(side.table.column(self.label))

    def parts(self) -> Iterator[pl.DataFrame]:
        """As a table. Where the labels in its header are blank or repeat, all take their row's number too."""
        first, names = self.labels(self.left), self.labels(self.right)
        header = list(map(str, names))
        if names.null_count() or names.is_duplicated().any():
            header = [f"{text or ''} ({number})".lstrip() for number, text in enumerate(names, 1)]
        first = first.alias(f"howalike_{first.name}" if first.name in header else first.name)
        for start, stop in threads.blocks(len(first), max(2**22 // (len(header) + 1), 2**10)) or [(0, 0)]:
            yield pl.DataFrame(self.values[start:stop], header, orient="row").insert_column(0, first[start:stop])

    def sentences(self) -> Iterator[str]:
        height, width = self.values.shape
        values = f"{height:,} x {width:,} {'similarities' if self.similarity else 'distances'}"
        yield f"{self.left.compared(self.right, self.metric)}: {values}."


def _without_label(table: Table, label: str | None, options: Options) -> Options:
    """As a key, the label is not compared, unless there is nothing else."""
    names = [] if label is None else [table.column(label)]
    others = names and (set(table.text_columns) - set(names) or table.measure_columns(names))
    return replace(options, same=names if others else [], allow_different_numbers=True)


def _fill(metric: Metric, left: Side, right: Side, similarity: bool, values: np.ndarray) -> None:
    a, b, schema = left.items, right.items, Schema.of(right.items, left.items)
    metric = for_matrix(metric, a, read([], "") if right is left else b, schema)
    if len(a.missing) + len(b.missing) and must_learn(metric, schema):
        metric = metric.fit(b)  # Blank rows can still be told from empty ones here.
    filled = [items if items.kind == "lists" else replace(items, missing=items.missing[:0]) for items in (a, b)]
    matrices.matrix(metric, filled[0], filled[1], schema, similarity, None, values)
    values[a.missing], values[:, b.missing] = np.nan, np.nan


def matrix(
    table: Table, other: Table | None, options: Options, label: str | None, similarity: bool, array: Path | None
) -> Matrix:
    """With `array`, the values go straight to that .npy file, and need not fit in memory."""
    left = Side.of(table, _without_label(table, label, options))
    right = left if other is None else left.facing(other, _without_label(other, label, options))
    metric, shape = left.metric_for(options), (len(left.table), len(right.table))
    size, what = 8 * shape[0] * shape[1], f"a matrix of {shape[0]:,} x {shape[1]:,}"
    if array:
        if size > shutil.disk_usage(array.parent).free:
            raise ValueError(f"{what} needs {size / 1e9:,.1f} GB, more than the disk has free. Use pairs or match.")
        with atomic_write(array) as temporary:
            _fill(metric, left, right, similarity, np.lib.format.open_memmap(temporary, "w+", float, shape))
        return Matrix(left, right, metric, label, similarity, np.load(array, "r"))
    way_out = "Write it with -o X.npy, or use pairs or match for the close pairs alone."
    if shape[1] > _WIDEST_TABLE:
        raise ValueError(f"{what} is too wide for a table, which may have {_WIDEST_TABLE:,} columns. {way_out}")
    require_memory(3 * size, what, way_out)
    _fill(metric, left, right, similarity, values := np.empty(shape))
    return Matrix(left, right, metric, label, similarity, values)
