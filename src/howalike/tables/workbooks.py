"""A sheet of an Excel file, cell by cell: xlsx through openpyxl, and the older xls through xlrd."""

import contextlib
import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import polars as pl

from howalike.runtime.machine import require_memory
from howalike.tables import layout, limits
from howalike.tables.cells import Cell, as_text, mixed
from howalike.tables.sheet_cells import BUILT_IN, number_cell
from howalike.tables.sources import Source
from howalike.tables.table import Table
from howalike.tables.xlsx import XlsxReader
from howalike.wording import did_you_mean, plural

_Cells = Iterator[tuple[int, int, Cell]]  # the filled ones, with their rows and columns from 0


class _Sheet(NamedTuple):
    name: str
    visible: bool
    cells: Callable[[], _Cells]


def _xlsx_sheets(archive: zipfile.ZipFile, workbook_path: str) -> list[_Sheet]:
    reader = XlsxReader(archive, workbook_path)
    return [_Sheet(name, visible, partial(reader.read_cells, path)) for name, visible, path in reader.list_sheets()]


def _xls_sheets(data: bytes) -> list[_Sheet]:
    import xlrd

    book = xlrd.open_workbook(file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO())
    codes = [book.format_map[xf.format_key].format_str or BUILT_IN.get(xf.format_key, "General") for xf in book.xf_list]

    def cells(sheet: Any) -> _Cells:
        for row in range(sheet.nrows):
            for place, cell in enumerate(sheet.row(row)):
                if cell.ctype == xlrd.XL_CELL_TEXT:
                    yield row, place, Cell(cell.value, "text", None, codes[cell.xf_index])
                elif cell.ctype == xlrd.XL_CELL_BOOLEAN:
                    yield row, place, Cell("true" if cell.value else "false", "boolean")
                elif cell.ctype == xlrd.XL_CELL_ERROR:
                    yield row, place, Cell(xlrd.error_text_from_code.get(cell.value, "#N/A"), "error")
                elif cell.value != "":
                    yield row, place, number_cell(cell.value, codes[cell.xf_index], book.datemode == 1)

    return [_Sheet(sheet.name, not sheet.visibility, partial(cells, sheet)) for sheet in book.sheets()]


@contextlib.contextmanager
def _naming_faults(source: Source) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:  # A faulty part can end in any kind.
        raise ValueError(
            f"{source} cannot be read as a workbook ({error!s:.100}). If a spreadsheet program opens it, save it "
            "again as xlsx with no password. If none does, it is damaged."
        ) from None


def _grid(sheet: _Sheet, source: Source) -> pl.DataFrame:
    """From the sheet's first row, and from its first column that is in use."""
    columns = defaultdict[int, dict[int, Cell]](dict)
    with _naming_faults(source):
        for row, place, cell in sheet.cells():
            columns[place][row] = cell
    height, width = max(map(max, columns.values()), default=-1) + 1, max(columns, default=-1) + 1
    limits.check_extent(source, height, width)
    require_memory(80 * height * width, f"the sheet in {source}", "Delete any stray cells far from the table.")
    nothing, rows, places = Cell(), range(height), range(min(columns, default=0), width)
    return pl.DataFrame({str(n): mixed(*zip(*(columns[n].get(row, nothing) for row in rows))) for n in places})


def _first_table(sheets: list[_Sheet], source: Source) -> tuple[_Sheet, pl.DataFrame]:
    """The first sheet on show that is more than a few lines of notes, or else the first with anything."""
    slight = []
    for sheet in [sheet for sheet in sheets if sheet.visible] or sheets:
        grid = _grid(sheet, source)
        if grid.width > 1 or grid.height > 3:
            return sheet, grid
        slight.append((sheet, grid))
    return max(slight, key=lambda found: found[1].width)


def _chosen_grid(sheets: list[_Sheet], source: Source) -> tuple[Source, pl.DataFrame]:
    if (wanted := source.reading.sheet) is None:
        chosen, grid = _first_table(sheets, source)
        if others := ", ".join(repr(sheet.name) for sheet in sheets if sheet is not chosen):
            source.remarks.append(
                f"Read sheet {chosen.name!r} of {source}; `sheet` chooses among the others: {others}."
            )
        return source, grid
    ways = {str(n): sheet for n, sheet in enumerate(sheets, 1)} | {it.name.strip().casefold(): it for it in sheets}
    if (found := ways.get(wanted.strip().casefold())) is None:
        raise ValueError(f"{source} has no sheet {wanted!r}. {did_you_mean(wanted, [it.name for it in sheets])}")
    return replace(source, sheet=found.name), _grid(found, source)


def read_workbook(data: bytes, source: Source) -> Table:
    if zipped := data.startswith(b"PK"):
        with _naming_faults(source):
            archive = zipfile.ZipFile(io.BytesIO(data))
        workbook_paths = [path for path in archive.namelist() if re.fullmatch(r"xl/workbook.*\.xml", path)]
        if not workbook_paths:
            raise source.refusal("a ZIP archive or an office file other than xlsx")
        limits.check_unpacked(source, len(data), sum(part.file_size for part in archive.filelist), "Save it as CSV.")
    elif "EncryptedPackage".encode("utf-16-le") in data:
        raise ValueError(f"{source} has a password. Save a copy without one.")
    with _naming_faults(source):
        sheets = _xlsx_sheets(archive, workbook_paths[0]) if zipped else _xls_sheets(data)
    if not sheets:
        raise source.refusal("a workbook without ordinary sheets, such as a Strict Open XML one")
    source, grid = _chosen_grid(sheets, source)
    top = pl.DataFrame(map(as_text, grid.head(layout.TOP + (source.reading.header_row or 0))))
    header, skipped = layout.find_header(top.fill_null("").rows(), source)
    if formulas := sum((cells.struct["kind"] == "formula").sum() for cells in grid):
        source.remarks.append(
            f"{source} has {plural(int(formulas), 'formula')} with no stored value. Such a cell matches nothing, and "
            "is written as its text. To store the values, open and save the file in a spreadsheet program."
        )
    return layout.table_under(header, grid[skipped:], source)
