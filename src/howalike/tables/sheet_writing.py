"""An xlsx file. A cell from a sheet keeps its type and format, and what a sheet would round or cannot show is text."""

import functools
import io
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from howalike.tables.cells import MIXED, as_text, past_floats
from howalike.tables.original import Parts, pieces

_ROWS, _COLUMNS, _CELL = 1_048_575, 16_384, 32_767
_DAY, _DAYS_TO_1970, _MARCH_1900, _YEAR_10000 = 86_400_000, 25_569, 61, 2_958_466
_ERRORS = "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}[_\x00-\x1f\ufffe\uffff])")
_LOCAL_FORMATS = {"mm-dd-yy": 14, "m/d/yy h:mm": 22}  # By their numbers, these follow the reader's own settings.


class _Exact(str):
    """A number whose digits XlsxWriter takes as they are. It would cut a float to 16."""

    def __float__(self) -> float:
        return float(str(self))

    def __format__(self, _: str) -> str:
        return str(self)


def _escape_text(value: object) -> object:
    """Replaces XlsxWriter's method, which misses overlapping sequences such as `_x005F_x000D_`."""
    return _NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", value) if isinstance(value, str) else value


def _days(cells: pl.Series, text: pl.Series) -> tuple[pl.Series, str]:
    """Dates and times as a sheet counts them, where it can, and their format. It knows nothing finer than 1 ms."""
    fine, fraction = text.str.contains(r"\.\d{3}0*[1-9]"), ".000" if text.str.contains(r"\.").any() else ""
    if cells.dtype in (pl.Time, pl.Duration):
        days = cells.cast(pl.Duration("ms")).to_physical() / _DAY
        return days.set(fine | (days < 0), None), ("hh:mm:ss" if cells.dtype == pl.Time else "[h]:mm:ss") + fraction
    days = cells.cast(pl.Datetime("ms")).to_physical() / _DAY + _DAYS_TO_1970
    days = days.set(fine | (days < _MARCH_1900) | (days >= _YEAR_10000), None)
    return days, "yyyy-mm-dd" if cells.dtype == pl.Date else f"yyyy-mm-dd hh:mm:ss{fraction}"


def _for_sheet(cells: pl.Series) -> pl.DataFrame:
    """Any column as the fields of a `Cell`. One without a stored number is written as its text."""
    text, dtype = as_text(cells), cells.dtype
    if dtype == MIXED:
        fields = cells.struct.unnest()
    else:
        days, code = None, None
        if dtype in (pl.Date, pl.Datetime(time_zone=None), pl.Time, pl.Duration):
            days, code = _days(cells, text)
        kind = "number" if dtype.is_numeric() else "boolean" if dtype == pl.Boolean else "text"
        stored = pl.lit(days).cast(pl.String)
        fields = text.to_frame("text").with_columns(kind=pl.lit(kind), stored=stored, format=pl.lit(code, pl.String))
    fits = (pl.col("kind") == "number") & ~text.str.contains("(?i)nan|inf")
    if not dtype.is_float():  # A sheet shows 15 digits, so a longer id or sum of money would look changed.
        long = r"^-?\d{16}|[1-9](?:\.?\d){14}\.?\d*[1-9]" if dtype.is_decimal() else r"^-?\d{16,}$"
        fits &= ~past_floats(text) & ~text.str.contains(long)
    return fields.with_columns(pl.col("stored").fill_null(pl.when(fits).then("text")))


def _fill(book: Any, frames: Iterable[pl.DataFrame]) -> None:
    sheet, row = book.add_worksheet(), 0
    sheet._escape_control_characters = _escape_text

    @functools.cache
    def style(code: str | None) -> Any:
        return code and book.add_format({"num_format": _LOCAL_FORMATS.get(code, code)})

    def write_text(place: int, text: str, look: Any) -> None:
        if len(text) > _CELL // 2 and len(text.encode("utf-16-le")) > 2 * _CELL:
            raise ValueError(
                f"row {row}, column {frame.columns[place]!r:.60} is past the {_CELL:,} characters that a sheet's cell "
                "holds, where an emoji counts as two. Write a .csv or .parquet file."
            )
        sheet.write_string(row, place, text, look)

    for number, frame in enumerate(frames):
        if row + frame.height > _ROWS or frame.width > _COLUMNS:
            raise ValueError(
                f"a sheet holds {_ROWS:,} rows and {_COLUMNS:,} columns, and this table has more. "
                "Write a .csv or .parquet file."
            )
        for place, cells in enumerate(() if number else frame):
            longest = max(len(text.encode()) for text in (cells.name, *as_text(cells.head(100)).drop_nulls()))
            sheet.set_column(place, place, min(longest + 3, 50))
            write_text(place, cells.name, book.add_format({"bold": True}))
        for values in zip(*(_for_sheet(cells).iter_rows() for cells in frame)):
            row += 1
            for place, (text, kind, stored, code) in enumerate(values):
                if stored is not None:
                    sheet.write_number(row, place, _Exact(stored), style(code))
                elif kind == "boolean" and text:
                    sheet.write_boolean(row, place, text == "true")
                elif kind == "error" and text in _ERRORS:
                    sheet.write_formula(row, place, f"={text}", None, text)
                elif text:
                    write_text(place, text, style(code))
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, row, frame.width - 1)


def write_sheet(table: Parts, file: BinaryIO) -> None:
    import xlsxwriter

    settings = {"constant_memory": True, "tmpdir": Path(file.name).parent, "use_zip64": True}
    try:
        with xlsxwriter.Workbook(held := io.BytesIO(), settings) as book:
            _fill(book, (part.frame for part in pieces(table)))
    except xlsxwriter.exceptions.FileCreateError as error:  # from its temporary files
        raise error.args[0] from None
    file.write(held.getbuffer())
