"""A caller's table on its way in, and the same kind of frame on its way out."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import narwhals as nw
import polars as pl

from howalike.records.options import current_engine
from howalike.tables.original import Original
from howalike.tables.python_values import build_frame_from_columns, build_frame_from_rows, normalize_values
from howalike.tables.reading import read_table
from howalike.tables.sources import Source
from howalike.tables.table import Table


def _as_polars(name: str, cells: Any) -> pl.Series:
    """A column of Python objects, of which pandas allows any mixture, is read as text."""
    values = cells.to_list()
    blank = cells.is_null().to_list()
    return pl.Series(name, [None if gone else str(value) for value, gone in zip(values, blank)], pl.String)


def _column(name: str, cells: nw.Series) -> pl.Series:
    if cells.dtype in (nw.Object, nw.Unknown):
        return _as_polars(name, cells)
    try:
        return cells.to_polars().alias(name)
    except ImportError, TypeError, ValueError:  # The cells are of mixed types, or PyArrow is not there to carry them.
        return _as_polars(name, cells)


def _frame(given: Any) -> nw.DataFrame | None:
    given = given.compute() if hasattr(given, "__dask_graph__") else given
    wrapped = nw.from_native(given, allow_series=True, pass_through=True)
    if isinstance(wrapped, nw.LazyFrame):
        return wrapped.collect()
    if isinstance(wrapped, nw.Series):
        return wrapped.alias(wrapped.name or "text").to_frame()
    return wrapped if isinstance(wrapped, nw.DataFrame) else None


def as_table(given: Any, name: str) -> Table:
    """From a frame, a column, a list of texts or of dicts, a dict of columns, or a path."""
    given = Source(Path(given)) if isinstance(given, str | os.PathLike) else given
    if (spread := current_engine().table(given, name)) is not None:
        return spread
    if isinstance(given, Source):
        return read_table(given)
    if (frame := _frame(given)) is not None:
        return Table.of(pl.DataFrame([_column(str(cells.name), cells) for cells in frame.iter_columns()]), name)
    if isinstance(given, Mapping):
        return Table.of(build_frame_from_columns(given), name)
    if not isinstance(given, Iterable) or isinstance(given, bytes | set):
        raise TypeError(f"{name} must be a data frame, a column, a list or a path, not {type(given).__name__}.")
    rows = normalize_values(given)
    if rows and all(isinstance(row, Mapping) for row in rows):
        return Table.of(build_frame_from_rows(rows), name)
    if any(isinstance(row, Iterable) and not isinstance(row, str) for row in rows):
        raise TypeError(f"the rows of {name} have no column names. Give a data frame, or a dict for each row.")
    return Table.of(
        pl.DataFrame({"text": [None if row is None else str(row) for row in rows]}, {"text": pl.String}),
        name,
    )


def _take_with_missing(pandas: Any, column: Any, rows: pl.Series) -> Any:
    """Take `rows` of a pandas `column`. Where one is null, integers become nullable, since floats would round them."""
    if rows.has_nulls() and column.dtype.kind in "iub":
        column = pandas.Series(pandas.array(column.array if hasattr(column.dtype, "na_value") else column.to_numpy()))
    return column.array.take(rows.cast(pl.Int64).fill_null(-1).to_numpy(), allow_fill=True)


def _from_polars(given: nw.DataFrame, result: pl.DataFrame) -> Any:
    converted = nw.from_dict(result.to_dict(as_series=False), backend=given.implementation).to_native()
    if given.implementation.is_pandas_like():
        for column in result.select(pl.selectors.integer()):
            if column.has_nulls():
                converted[column.name] = nw.get_native_namespace(given).array(column.to_list())
    return converted


def like(given: Any, rows: Original, taken: pl.Series, matched: tuple[Any, pl.Series] | None = None) -> Any:
    """`rows` as the kind of frame that was `given`, of which they are the rows `taken` with columns added.

    The caller's own columns come from the caller's frame, so they keep their types, and a pandas index stays.
    `matched` is the second table as it was given, and the row of it that stands beside each.
    """
    result, frame = rows.to_frame(), _frame(given)
    if frame is None or frame.implementation.is_polars():
        return result
    own, added = frame[taken.to_numpy()], result[:, len(frame.columns) :]
    if not frame.implementation.is_pandas_like():
        return own.with_columns(nw.from_native(added.to_arrow()).iter_columns()).to_native()
    native, pandas = own.to_native().copy(), nw.get_native_namespace(own)
    theirs = _frame(matched[0]) if matched else None
    for place, cells in enumerate(added):
        if matched and theirs is not None and theirs.implementation.is_pandas_like() and place < len(theirs.columns):
            native[cells.name] = _take_with_missing(pandas, theirs.to_native().iloc[:, place], matched[1])
        else:
            gaps = cells.dtype.is_integer() and (cells.has_nulls() or cells.name.endswith("maybe"))
            native[cells.name] = (
                pandas.array(cells.to_list(), "UInt64" if cells.dtype == pl.UInt64 else "Int64")
                if gaps
                else cells.to_numpy()
            )
    return native


def of_the_kind(given: Any, result: pl.DataFrame) -> Any:
    frame = _frame(given)
    return result if frame is None or frame.implementation.is_polars() else _from_polars(frame, result)
