"""Conversion of Python lists, dicts and arrays to Polars, with every kind of missing value as null."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from howalike.inputs.libraries import as_list, is_from, is_missing


def normalize_values(values: Any) -> list[Any]:
    """Return `values` as Python objects, with None for NaN, `pd.NA`, `pd.NaT` and Arrow nulls."""
    unwrapped = (value.as_py() if is_from("pyarrow", value, "Scalar") else value for value in as_list(values))
    return [None if is_missing(value) else value for value in unwrapped]


def _convert_column(values: Any) -> Any:
    is_scalar = isinstance(values, str | bytes) or not hasattr(values, "__iter__")
    # Through Python objects, these would lose their integer width or their nanoseconds.
    is_typed = isinstance(values, pl.Series) or (is_from("numpy", values, "ndarray") and values.dtype.kind in "biumM")
    return values if is_scalar or is_typed else normalize_values(values)


def build_frame_from_columns(columns: Mapping[Any, Any]) -> pl.DataFrame:
    """Build a frame from a list, array or series for each column name. A scalar is repeated in every row."""
    return pl.DataFrame({str(name): _convert_column(values) for name, values in columns.items()}, strict=False)


def build_frame_from_rows(rows: Sequence[Mapping[Any, Any]]) -> pl.DataFrame:
    """Build a frame from a mapping for each row. An absent key gives null."""
    column_names = dict.fromkeys(name for row in rows for name in row)
    return build_frame_from_columns({name: [row.get(name) for row in rows] for name in column_names})
