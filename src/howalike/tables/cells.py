"""A column in its three forms: as it came, as text, and with one type.

In a sheet or in JSON each cell has a type of its own. Such a column is held as `MIXED`, so that a frame can carry it
unchanged from the reader to the writer.
"""

import json
import re
import uuid
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl


class Cell(NamedTuple):
    text: str | None = None  # as it is shown, but never rounded
    kind: str | None = None  # text, number, code, boolean, date, datetime, time, duration, error, formula or json
    stored: str | None = None  # the number that a sheet holds for it
    format: str | None = None  # a sheet's number format


MIXED = pl.Struct(dict.fromkeys(Cell._fields, pl.String))
_PAST_FLOATS = r"^-?(?:9\d{15}|[1-9]\d{16,})(?:\.0*)?$|[1-9](?:\.?\d){17}|e[-+]?(?:30[89]|3[1-9]\d|[4-9]\d\d|\d{4})"
_PERIODS = {"Y-DEC": "Y", "A-DEC": "Y", "M": "M", "D": "D", "h": "h", "min": "m", "s": "s"}  # pandas' and NumPy's names


def mixed(*fields: Sequence[str | None] | pl.Series) -> pl.Series:
    """From the cells' texts, their kinds and so on. The fields that are not given are null."""
    given = pl.DataFrame([pl.Series(name, values, pl.String) for name, values in zip(Cell._fields, fields)])
    return given.with_columns(pl.lit(None, pl.String).alias(name) for name in Cell._fields[len(fields) :]).to_struct()


def past_floats(figures: pl.Series) -> pl.Series:
    """Where a float might not hold every digit of a number that is written out."""
    return figures.str.contains(f"(?i-u){_PAST_FLOATS}")


def _numbers(figures: pl.Series) -> pl.Series | None:
    for dtype in pl.Int64, pl.Float64:
        values = figures.cast(dtype, strict=False)
        if values.count() == figures.count() and (dtype == pl.Int64 or not past_floats(figures).any()):
            return values
    return None


def _lists(text: pl.Series) -> pl.Series | None:
    """JSON lists of words, or of numbers."""
    if text.str.contains(r'^\[(?:"(?:[^"\\]|\\.)*"(?:, )?)*\]$').all():
        return text.str.json_decode(pl.List(pl.String))
    lists = text.str.strip_prefix("[").str.strip_suffix("]").str.extract_all("[^, ]+")
    members = _numbers(lists.explode().replace("null", None)) if text.str.starts_with("[").all() else None
    return None if members is None else lists.cast(pl.List(members.dtype), strict=False)


def typed(cells: pl.Series) -> pl.Series:
    """A mixed column with the one type of its cells, or as text if no type holds them all."""
    if cells.dtype != MIXED:
        return cells
    text, kinds, values = as_text(cells), set(cells.struct["kind"].drop_nulls().unique()), None
    if kinds == {"number"}:
        values = _numbers(text)
    elif kinds == {"json"}:
        values = _lists(text)
    elif kinds == {"boolean"}:
        values = text == "true"
    elif kinds == {"date"}:
        values = text.str.to_date("%F")
    elif kinds in ({"datetime"}, {"date", "datetime"}):
        values = text.str.replace(r"^\S+$", "$0 00:00:00").str.to_datetime("%F %T%.f", time_unit="us")
    elif kinds == {"time"}:
        values = text.str.replace(r"^\d+:\d+$", "$0:00").str.to_time("%T%.f")
    return text if values is None else values


def duration_text(nanoseconds: int) -> str:
    """As a sheet shows it: 37:00:00."""
    seconds, fraction = divmod(abs(nanoseconds), 10**9)
    clock = f"{'-' * (nanoseconds < 0)}{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    return f"{clock}.{fraction:09}".rstrip("0") if fraction else clock


def _period_text(ordinal: int, frequency: str) -> str:
    if frequency == "Q-DEC":
        return f"{1970 + ordinal // 4}Q{ordinal % 4 + 1}"
    return str(np.datetime64(ordinal, _PERIODS[frequency])) if frequency in _PERIODS else f"{ordinal} {frequency}"  # type: ignore[call-overload]


def _object_text(value: object) -> str:
    if not isinstance(value, bytes):
        return str(value)
    if (text := value.decode(errors="surrogateescape")).isprintable():  # Old Parquet files hold text as bytes.
        return text
    return str(uuid.UUID(bytes=value)) if len(value) == 16 else f"0x{value.hex()}"


def _datetime_text(cells: pl.Series, zone: str | None) -> pl.Series:
    if offset := re.fullmatch(r"([-+])(\d\d):(\d\d)", zone or ""):  # Polars cannot spell a time in such a zone.
        local = cells.dt.convert_time_zone("UTC").dt.offset_by(f"{offset[1].strip('+')}{offset[2]}h{offset[3]}m")
        return local.dt.to_string(f"%F %T%.f{zone}")
    return cells.dt.to_string("%F %T%.f%:z" if zone else "%F %T%.f")


def as_text(cells: pl.Series) -> pl.Series:
    """Each value written out whole. Lists and objects are JSON."""
    if (dtype := cells.dtype) == pl.String:
        return cells

    def each(spell: Callable[[Any], str], values: pl.Series = cells) -> pl.Series:
        return pl.Series(cells.name, [None if cell is None else spell(cell) for cell in values.to_list()], pl.String)

    if dtype == MIXED:
        return cells.struct["text"].alias(cells.name)
    if isinstance(dtype, pl.BaseExtension):
        if dtype.ext_name() != "pandas.period":
            return as_text(cells.ext.storage())
        frequency = json.loads(dtype.ext_metadata() or "")["freq"]
        return each(lambda ordinal: _period_text(ordinal, frequency), cells.ext.storage())
    if dtype.is_nested():
        return each(lambda cell: json.dumps(cell, ensure_ascii=False, default=_object_text))
    if isinstance(dtype, pl.Duration):
        scale = {"ms": 10**6, "us": 10**3, "ns": 1}[dtype.time_unit]
        return each(lambda count: duration_text(count * scale), cells.to_physical())
    if isinstance(dtype, pl.Datetime):
        return _datetime_text(cells, dtype.time_zone)
    if dtype in (pl.Binary, pl.Object):
        return each(_object_text)
    return cells.dt.to_string("%T%.f") if dtype == pl.Time else cells.cast(pl.String)


def blank(cells: pl.Series) -> pl.Series:
    return as_text(cells).str.strip_chars().fill_null("") == ""
