"""Where the table lies among a file's rows: under any titles, between any empty rows, and above any totals."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
import polars as pl

from howalike.tables import numbers
from howalike.tables.cells import as_text, blank
from howalike.tables.sources import Source
from howalike.tables.table import Table
from howalike.wording import plural

Rows = Sequence[Sequence[str]]

TOP, _LEFT = 200, 200  # the rows and columns that are looked at
_NUMBER = re.compile(r"\s*[-+]?[.,]?\d[\d.,]*(?:e[-+]?\d+)?\s*", re.IGNORECASE)
_ONE_UNIT = (
    r"[%‰°℃℉$€£¥￥]|°[CF]?|deg ?[CF]?|[kmcµμnMG]?(?:[gmlLsJWVAN]|Hz|Pa|Wh|mol|bar|cal)[²³23]?"
    r"|[Kth]|min|hrs?|hours|days|years|lbs?|oz|ft|in|mi|mph|rpm|ppm|psi|dB|mmHg|bpm|pcs|USD|EUR|GBP|CHF|CNY|RMB|JPY"
    r"|[万亿千]?(?:元|美元|人|吨|个|件|台|次)|[千厘毫]?[克米升]|公[斤里]|平方米|[年天岁秒]|小时|分钟"
)
_UNIT = re.compile(rf"(?:{_ONE_UNIT})(?: ?[/·] ?\w+)?|[(\[（][^\d()\[\]]{{1,12}}[)\]）]")
_NO_NAMES = [
    r"[^@\s]+@[^@\s]+\.\w+|(?:https?://|www\.)\S+|[0-9a-fA-F-]{32,}",  # an address or a key
    r"(?:\d{4}|\d\d?)[-/.]\d\d?[-/.]\d{1,4}(?:[ T]\d.*)?",  # a date
    r"\+\d[-\d ()]{7,}|\(?\d{3,4}\)?[- ]\d{3,4}[- ]\d{4}",  # a telephone number
]
_LABEL = r"(?i)^\s*(?:(?:grand |sub-?)?totals?|sum|summe|gesamt|[合总小共]\s*计)\s*[:：]?\s*$"
_NOTE = re.compile(r"^\s*(?:[*†(（\[#]|\d\)|注|备注|说明)|[:：]|(?:\S+\s+){4}\S|[.。]\s*$")
_FOOTNOTES = 10
_MIN_CONTRAST = 0.5  # of a row that is evidently a header
_METADATA = re.compile(r"sep=|#|.*(?::\s|:$|：)")


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def _heads_numbers(rows: Rows, n: int) -> bool:
    """Whether row n has a word above a column of numbers."""
    for place, cell in enumerate(rows[n]):
        below = [row[place] for row in rows[n + 1 : n + 20] if place < len(row) and row[place].strip()]
        if cell.strip() and below and all(map(is_number, below)) and cell.strip().lower() not in ("na", "n/a", "-"):
            return True
    return False


def _get_shape(value: str) -> str:
    """Collapse each run of upper-case letters, other letters or digits: `Mill Road 12` gives `Aa Aa 0`."""
    classes = ("0" if char.isdigit() else "A" if char.isupper() else "a" if char.isalpha() else char for char in value)
    return "".join(character_class for character_class, _ in itertools.groupby(classes)).strip()


def _count_shapes(rows: Rows) -> defaultdict[int, Counter[str]]:
    """Count the shapes of the non-empty values, by column index."""
    shapes = defaultdict[int, Counter[str]](Counter)
    for row in rows:
        for index, value in enumerate(row[:_LEFT]):
            if value.strip():
                shapes[index][_get_shape(value[:100])] += 1
    return shapes


def _compute_contrast(rows: Rows, row_index: int) -> float:
    """Return the fraction of the row's values whose shape does not recur lower in their column. A header's is high."""
    shapes, shapes_below = _count_shapes([rows[row_index]]), _count_shapes(rows[row_index + 1 :])
    return sum(not shapes[index] & shapes_below[index] for index in shapes) / max(len(shapes), 1)


def _is_above_typed_column(rows: Rows, row_index: int) -> bool:
    """Whether the row has plain text above three or more values that all contain a digit or an @."""
    shapes, shapes_below = _count_shapes([rows[row_index]]), _count_shapes(rows[row_index + 1 :])
    is_typed = re.compile("[0@]").search
    return any(
        not any(map(is_typed, shapes[index])) and below.total() >= 3 and all(map(is_typed, below))
        for index, below in shapes_below.items()
        if index in shapes
    )


def _below_preamble(rows: Rows, filled: list[set[int]]) -> int:
    """The row after the first gap, if what is above it reads as a title or as `label: value` lines."""
    first = next(n for n, places in enumerate(filled) if places)
    gap = next((n for n in range(first, len(rows)) if not filled[n]), len(rows))
    start = next((n for n in range(gap, len(rows)) if filled[n]), None)
    if start is None or any(len(places) > 2 for places in filled[first:gap]) or any(map(is_number, rows[start])):
        return first
    above, below = ("".join(rows[n]).strip() for n in (first, start))
    labelled = all(re.search(r"[:：]\s*$", rows[n][0]) or len(filled[n]) == 1 for n in range(first, gap))
    if len(filled[start]) > 1:
        cut_title = gap - first == 1 and rows[first][-1].startswith(" ")  # Sales, March
        return start if labelled or (cut_title and not "".join(rows[start][1:2]).startswith(" ")) else first
    details = all(re.search("[:：]", "".join(row)) for row in rows[first:gap])
    # A single column may start with a blank cell, so a name under a title must look unlike the cells under it.
    values = ["".join(row) for row in rows[start + 1 : start + 20]]
    unlike = _heads_numbers(rows, start) or (below.islower() and not any(map(str.islower, [above, *values])))
    titled = gap - first == 1 and len(filled[first]) == 1 and len(above) > 2 * len(below) and unlike
    return start if (details or titled) and all(filled[start : start + 3]) else first


def likely_header(rows: Rows) -> int:
    """The first row that names the columns in use, as titles and rows of group names do not."""
    rows = [row[:_LEFT] for row in rows]
    filled = [{place for place, cell in enumerate(row) if cell.strip()} for row in rows]
    if not any(filled):
        return 0
    places = [n for n in range(_below_preamble(rows, filled), len(rows)) if filled[n]]
    counts = Counter(place for n in places for place in filled[n])
    used = {place for place, count in counts.items() if 3 * count > len(places)} or set(counts)
    if len(used) == 1:
        return next((n for n in places if not re.match(r"sep=|# \w+: ", rows[n][0])), places[0])
    named = used - {min(used)}  # a first column of row labels often has no name
    full = next((n for n in places if filled[n] >= named), places[0])
    wordy = not any(map(is_number, rows[full]))
    if wordy and _heads_numbers(rows, full) and (full == places[0] or _compute_contrast(rows, full) >= _MIN_CONTRAST):
        return full
    gap = max((n for n in range(full) if not filled[n]), default=0) if wordy else 0
    least = len(used) // 2 + 1 if wordy else 2
    return next((n for n in places if gap <= n < full and len(filled[n]) >= least), full)


def _is_like_those_below(rows: Rows, n: int, shape: str | re.Pattern[str]) -> bool:
    """Whether a cell of row n has this shape, as do most of those under it."""
    for place in (place for place, cell in enumerate(rows[n][:_LEFT]) if re.fullmatch(shape, cell.strip())):
        below = [row[place].strip() for row in rows[n + 1 : n + 20] if place < len(row) and row[place].strip()]
        if 2 * sum(bool(re.fullmatch(shape, cell)) for cell in below) > len(below):
            return True
    return False


def _is_data(rows: Rows, n: int) -> bool:
    """An address or a date above others is no name. Nor are numbers alone, unless they count up as years do."""
    cells = [cell.strip() for cell in rows[n] if cell.strip()]
    if any(_is_like_those_below(rows, n, shape) for shape in _NO_NAMES):
        return True
    counting = all(map(str.isdecimal, cells)) and all(
        cell == str(int(cells[0][:9]) + n) for n, cell in enumerate(cells)
    )
    return bool(cells) and all(map(is_number, cells)) and not (counting and (len(cells) > 1 or cells == ["0"]))


def _find_possible_data_row(rows: Rows, header_index: int) -> int | None:
    """Return the index of the first row above `header_index` that cannot safely be discarded as a title.

    Any row can be discarded above a header that clearly differs from the data. Otherwise the row must be set apart, by
    an empty row or by having fewer fields, and it or the header must differ from the data.
    """
    contrast = _compute_contrast(rows, header_index)
    if contrast >= _MIN_CONTRAST or _is_above_typed_column(rows, header_index):
        return None
    non_empty_columns = [{index for index, value in enumerate(row[:_LEFT]) if value.strip()} for row in rows]
    preamble_end = _below_preamble(rows, non_empty_columns)
    table_shapes = _count_shapes(rows[header_index:])
    for row_index, row in enumerate(rows[:header_index]):
        if not non_empty_columns[row_index] or _METADATA.match(row[min(non_empty_columns[row_index])]):
            continue
        is_set_apart = row_index < preamble_end or len(row) < len(rows[header_index])
        resembles_data = all(shape & table_shapes[index] for index, shape in _count_shapes([row]).items())
        if not is_set_apart or (resembles_data and contrast == 0):
            return row_index
    return None


def find_header(rows: Rows, source: Source) -> tuple[Sequence[str] | None, int]:
    """The column names if there are any, and the number of rows before the first of data."""
    given = source.reading.header_row
    if not any(cell.strip() for row in rows for cell in row):
        raise ValueError(f"{source} is empty.")
    if given is not None:
        if given > len(rows) or (given and not "".join(rows[given - 1]).strip()):
            raise ValueError(f"row {given} of {source} is empty, so it cannot be the `header_row`.")
        return rows[given - 1] if given else None, given
    n = likely_header(rows)
    if titles := [title for row in rows[:n] if (title := " ".join(row).strip())]:
        if (row_index := _find_possible_data_row(rows, n)) is not None:
            raise ValueError(
                f"row {row_index + 1} of {source}, {' '.join(rows[row_index]).strip()[:40]!r}, may be a title or part "
                f"of the table. Give the row of column names, as in `header_row={n + 1}`, or `header_row=0` for none."
            )
        source.remarks.append(
            f"Passed over {plural(len(titles), 'row')} above the table in {source}, from {titles[0][:40]!r} "
            "(`header_row` changes that)."
        )
    if _is_data(rows, n):
        source.remarks.append(
            f"{source} starts with data, so it was read as having no column names (`header_row` changes that)."
        )
        return None, n
    names, gap = ", ".join(rows[n]), n + 2 < len(rows) and not "".join(rows[n + 1]).strip()
    alike = _is_like_those_below(rows, n, _NUMBER)
    if alike or rows[n] in rows[n + 1 :] or (gap and len(rows[n]) == 1):
        source.remarks.append(f"Took {names!r:.60} as the header of {source} (`header_row` changes that).")
    return rows[n], n + 1


def _without_empty_rows(cells: pl.DataFrame, source: Source) -> pl.DataFrame:
    empty = pl.int_range(cells.height, eager=True)
    for column in cells:
        if not len(empty := empty.filter(blank(column.gather(empty)))):
            return cells
    if cells.width == 1:  # a quoted "" is how a blank cell is written there
        empty = empty.filter(as_text(cells.to_series().gather(empty)).ne_missing(""))
    if len(empty) and empty[0] < cells.height - len(empty):
        source.remarks.append(
            f"Passed over {plural(len(empty), 'empty row')} in {source}; row numbers do not count them."
        )
    return cells.filter(pl.repeat(True, cells.height, eager=True).scatter(empty, False))


def _with_names(cells: pl.DataFrame, header: Sequence[str] | None) -> pl.DataFrame:
    """Each column gets a name of its own. One with neither a name nor a value is no column."""
    wanted = [name.strip() for name in header or (["text"] if cells.width == 1 else [""] * cells.width)]
    taken, named, repeats = set(wanted), {}, Counter[str]()
    for number, (name, column) in enumerate(zip(wanted, cells), 1):
        if not name and blank(column).all():
            continue
        stem = name or f"column_{number}"
        if not name or name in named:
            name = stem
            while name in taken:
                repeats[stem] += 1
                name = f"{stem}_{repeats[stem] + 1}"
            taken.add(name)
        named[name] = column
    return pl.DataFrame(named)


def _filled(row: tuple) -> dict[int, str]:
    return {place: cell.strip() for place, cell in enumerate(row) if cell and cell.strip(" -–—")}


def _gives_units(text: pl.DataFrame) -> bool:
    """Whether the first row has nothing but units such as kg or (EUR), each above a column of numbers."""
    units, below = _filled(text.row(0)), text[1:50]
    if units and re.fullmatch(r"(?i)units?:?|单位：?", units[min(units)]):
        del units[min(units)]
    if not units or not all(map(_UNIT.fullmatch, units.values())):
        return False
    if len(units) == text.width and all(len(unit) == 1 and unit.isalpha() for unit in units.values()):
        return False  # Single letters are as likely to be classes or grades.
    numeric = numbers.columns_of_numbers(below)
    return all(below.columns[n] in numeric and unit not in below[:, n] for n, unit in units.items())


def _adds_up(cells: pl.Series, tolerance: float) -> bool:
    for mark in ".,":
        values = np.nan_to_num(numbers.as_numbers(cells, mark).to_numpy())
        if np.count_nonzero(values[:-1]) > 1 and values[-1] and abs(values[:-1].sum() / values[-1] - 1) < tolerance:
            return values[-3:].tolist() != [1, 2, 3]  # which only count
    return False


def _is_total(text: pl.DataFrame) -> bool:
    """Whether the last row surely is one. Total is also a company's name, so the sums decide."""
    last = _filled(text.row(-1))
    words = [place for place, cell in last.items() if not re.search(r"\d", cell)]
    figures = [text.to_series(place) for place in last if place not in words]
    if words:  # The figures above may have been rounded for show, and some columns are averages.
        labelled = words == [min(last)] and re.search(_LABEL, last[words[0]])
        return bool(labelled) and any(_adds_up(each, 1e-3) for each in figures)
    return bool(figures) and 0 not in last and text.height > 3 and all(_adds_up(each, 1e-9) for each in figures)


def _rows_to_set_aside(text: pl.DataFrame, source: Source) -> list[int]:
    """A first row of units, and a last row of totals with any footnotes under it."""
    found = {"units": [0]} if _gives_units(text) else {}
    end = text.height
    while end > max(text.height - _FOOTNOTES, 1) and len(cells := list(_filled(text.row(end - 1)).values())) == 1:
        if not _NOTE.search(cells[0]) or is_number(cells[0]):
            break
        end -= 1
    if _is_total(text[:end]):
        found["totals"], text = list(range(end - 1, text.height)), text[: end - 1]
    for what, rows in found.items():
        notes = " and the notes under it" if rows[1:] else ""
        source.remarks.append(
            f"Did not compare the row of {what} in {source}, row {rows[0] + 1:,}{notes} (`all_rows` changes that)."
        )
    last = [cell for row in text.tail(1).rows() for cell in _filled(row).values()]
    if text.to_series().str.contains(_LABEL).any() or any(re.search(_LABEL, cell) for cell in last):
        source.remarks.append(f"A row of {source} looks like a total, and was compared like any other.")
    return [row for rows in found.values() for row in rows]


def table_under(header: Sequence[str] | None, cells: pl.DataFrame, source: Source) -> Table:
    frame = _with_names(_without_empty_rows(cells, source), header)
    if frame.width < 2 or frame.height < 2 or source.reading.all_rows:
        return Table(source, frame)
    text = pl.DataFrame({str(place): as_text(cells) for place, cells in enumerate(frame[:, :_LEFT])})
    return Table(source, frame, set_aside=_rows_to_set_aside(text, source))
