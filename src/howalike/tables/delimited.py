"""CSV and its kin. Every cell stays text, and only the double quotation mark is special."""

import csv
import io
import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

import polars as pl

from howalike.tables import layout, limits
from howalike.tables.sources import Reading, Source
from howalike.tables.table import Table
from howalike.wording import plural

_SEPARATORS = "\t;,|"  # of two that fit, the first is less likely to be in the text by chance
NO_SEPARATOR = "\x1f"
_NAMED = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "bar": "|", "space": " ", "none": NO_SEPARATOR}
_CHUNK_LENGTH = 2**26
_REST_OF_ROW = re.compile(r'(?:[^"\n]++|"[^"]*+")*+\n?')
_REST_OF_QUOTED_ROW = re.compile(rf'[^"]*+"{_REST_OF_ROW.pattern}')


def _split_between_rows(text: str) -> Iterator[str]:
    """Yield chunks of at most twice `_CHUNK_LENGTH` characters, because a Polars string is limited to 4 GiB."""
    start = 0
    while start < len(text):
        end = start + _CHUNK_LENGTH
        is_in_quotes = text.count('"', start, end) % 2
        rest_of_row = (_REST_OF_QUOTED_ROW if is_in_quotes else _REST_OF_ROW).match(text, end, end + _CHUNK_LENGTH)
        end = rest_of_row.end() if rest_of_row else end
        yield text[start:end]
        start = end


def _regular(text: str, separator: str) -> str:
    """The same table in strict CSV. A quotation mark that does not enclose a whole cell is part of the text."""
    s = f"\\x{ord(separator):02x}"
    cell = rf'(?:"(?:[^"]|"")*"|[^"{s}\r\n]*)'
    strict = rf"\A(?:{cell}(?:{s}|\r?\n))*{cell}\z"
    is_strict = (pl.Series([chunk]).str.contains(strict).item() for chunk in _split_between_rows(text))
    if ('"' not in text and "\r" not in text) or all(is_strict):
        return text

    def mended(found: re.Match[str]) -> str:
        return "\n" if found[0] == "\r" else found[1] or '"' + found[0].replace('"', '""') + '"'

    ends, pad = rf"{s}\r\n", "" if separator == " " else " *+"
    quoted, stray = rf'{pad}("(?:[^"]++|"")*+"){pad}(?![^{ends}])', rf'[^"{ends}]*+"[^{ends}]*+'
    return re.sub(rf"(?<![^{ends}])(?:{quoted}|{stray})|\r(?!\n)", mended, text)


def _rows(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    csv.field_size_limit(2**31 - 1)
    return csv.reader(lines, delimiter=separator)


def _top(text: str, separator: str, count: int = layout.TOP) -> tuple[list[list[str]], list[int]]:
    """The first rows, and where each starts."""
    rows, starts = [], [0, 0]
    lines = (line[0] for line in re.finditer(r".*\n|.+", text))

    def counted() -> Iterator[str]:
        for line in lines:
            starts[-1] += len(line)
            yield line

    for row in itertools.islice(_rows(counted(), separator), count):
        rows.append(row)
        starts.append(starts[-1])
    return rows, starts


def _fit(start: str, separator: str, header_row: int | None) -> float:
    """How many rows this separator cuts to fit under their header, or 0 if it is only a mark in one column's text."""
    if separator not in start:
        return 0
    rows, _ = _top(_regular(start, separator), separator)
    n = min(header_row, len(rows)) - 1 if header_row else layout.likely_header(rows)
    header, titles, body = rows[n], [row for row in rows[:n] if row], [row for row in rows[n + 1 :] if row]
    if len(header) < 2:
        return 0
    if body and (header_row or not titles) and all(len(row) == len(header) for row in body):
        return len(start) + len(body)  # a whole grid beats any reading that passes rows over
    fitting = sum(len(row) > 1 and not "".join(row[len(header) :]).strip() for row in body)
    if header_row or not titles or (not "".join(rows[n - 1]).strip() and len(titles) <= 10 and 2 * fitting > len(body)):
        return 1 + fitting
    if all(len(row) == 1 for row in titles):  # the first of them may be the header of a single column
        spaced = all(cell.startswith(" ") for cell in header[1:])  # Smith, Ann
        decimals = separator == "," and any(map(layout.is_number, header))
        recurring = header[-1] and any(row != header and row[-1] == header[-1] for row in body)  # Acme Co.,Ltd
        seldom = fitting <= len(body) * (0.8 if len(header) == 2 else 0.5) or 2 * fitting < len(titles)
        if spaced or decimals or recurring or seldom:
            return 0
    return max(1 + fitting - 2 * len(titles), 0.5)


def separator_of(text: str, reading: Reading) -> str:
    if (given := reading.separator) is not None:
        separator = _NAMED.get(given.lower(), given)
        if len(separator) != 1 or not separator.isascii() or separator in '"\r\n':
            raise ValueError(f"--separator must be one character, tab or none, not {given!r}.")
        return separator
    if declared := re.match(rf"sep=([{_SEPARATORS}])[\r\n]", text):  # as Excel is told
        return declared[1]
    fits = {separator: _fit(text[:100_000], separator, reading.header_row) for separator in _SEPARATORS}
    return max(fits, key=fits.__getitem__) if any(fits.values()) else NO_SEPARATOR


def _cells(text: str, start: int, separator: str, width: int, source: Source) -> pl.DataFrame:
    """Of the rows from `start` on."""
    data = f"{separator.join(map(str, range(width)))}\n{text[start:]}".encode()
    limits.check_extent(source, data.count(b"\n") - 1, width, allowance=10 * len(data))
    try:
        return pl.read_csv(data, separator=separator, infer_schema=False)
    except pl.exceptions.PolarsError:  # some row is longer than the header, which is harmless if the rest is blank
        rows = (row for row in _rows(io.StringIO(text[start:], newline=""), separator) if "".join(row).strip())
        for number, row in enumerate(rows, 1):
            if "".join(row[width:]).strip():
                raise ValueError(
                    f"{source}, row {number}: {len(row)} cells under {plural(width, 'column name')}. Put a cell that "
                    f"holds {separator!r} in double quotes, or give `separator` or `header_row`."
                ) from None
        return pl.read_csv(data, separator=separator, infer_schema=False, truncate_ragged_lines=True)


def read_delimited(text: str, source: Source) -> Table:
    separator = separator_of(text, source.reading)
    # A .csv file is written with the same separator, unless that makes it the .tsv or .txt file that it came from.
    kept = separator if separator == ";" or (source.suffix == ".csv" and separator in _SEPARATORS) else ","
    if separator == NO_SEPARATOR:  # any will do that the text lacks
        separator = next((unused for unused in map(chr, range(31, 13, -1)) if unused not in text), separator)
    text = _regular(text, separator)
    rows, starts = _top(text, separator, layout.TOP + (source.reading.header_row or 0))
    header, skipped = layout.find_header(rows, source)
    cells = _cells(text, starts[skipped], separator, len(header or max(rows, key=len)), source)
    if header and header[1:] and all(cell.startswith(" ") for cell in header[1:]):  # the space is the separator's
        cells = cells.with_columns(pl.exclude("0").str.strip_prefix(" "))
    table = replace(layout.table_under(header, cells, source), separator=kept)
    if (
        '"' in text and table.frame.width
    ):  # two stray marks can make several rows into one cell, and nothing tells that from a real one
        broken = pl.any_horizontal(pl.all().str.contains("\n", literal=True))
        if len(spanning := table.frame.select(broken).to_series().arg_true()):
            source.remarks.append(
                f"{source} has quoted line breaks in {plural(len(spanning), 'row')}, from row {spanning[0] + 1}."
            )
    return table
