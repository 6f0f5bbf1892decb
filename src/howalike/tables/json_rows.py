"""JSON Lines, and a JSON list of objects. Each row's own text is kept, to be written again.

Python's parser reads it, because Polars' rounds long figures and forces a column's cells into one type.
"""

import itertools
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

import polars as pl

from howalike.tables import limits
from howalike.tables.cells import mixed
from howalike.tables.sources import Source
from howalike.tables.table import Table

_AT_A_TIME = 4096  # rows, which as Python's objects stay in the cache
# A number is held as bytes, which keeps the file's spelling and tells it from text.
_DECODER = json.JSONDecoder(parse_int=str.encode, parse_float=str.encode, parse_constant=str.encode)
_KINDS = {str: "text", bytes: "number", bool: "boolean", type(None): None}
_encode = json.JSONEncoder(ensure_ascii=False).encode


def _spelt(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, dict):
        return "{" + ", ".join([f"{_encode(key)}: {_spelt(member)}" for key, member in value.items()]) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_spelt, value)) + "]"
    return _encode(value)


def _column(values: list[Any]) -> pl.Series:
    classes = set(map(type, values)) - {type(None)}
    if classes in ({str}, {bytes}):
        text = pl.Series(values, dtype=pl.String if str in classes else pl.Binary).cast(pl.String)
        return mixed(text, pl.Series([None, _KINDS[classes.pop()]]).gather(text.is_not_null().cast(pl.UInt32)))
    texts = [value if value is None or isinstance(value, str) else _spelt(value) for value in values]
    return mixed(texts, [_KINDS.get(type(value), "json") for value in values])


def _parsed(text: str, source: Source, line: int) -> Any:
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        near = text[max(error.pos - 20, 0) : error.pos + 20]
        raise ValueError(f"{source}, line {line + error.lineno - 1}, is not JSON near {near!r}: {error.msg}.") from None


def _rows_in(document: Any, source: Source) -> list[Any]:
    """A list is the rows. An object is one row, unless it has a list of objects or is nothing but nested values."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    keys = [key for key, rows in document.items() if rows and type(rows) is list and type(rows[0]) is dict]
    if len(keys) == 1:
        source.remarks.append(f"Read the rows under the key {keys[0]!r:.60} of {source}, and nothing else in it.")
        return document[keys[0]]
    if keys or (document and all(isinstance(value, list | dict) for value in document.values())):
        raise source.refusal("JSON that is not a list of rows")
    return [document]


def _frame(records: Iterator[Any], source: Source, lines: pl.Series) -> pl.DataFrame:
    columns: dict[str, list[pl.Series]] = {}
    for start in range(0, len(lines), _AT_A_TIME):
        rows = list(itertools.islice(records, _AT_A_TIME))
        for number in (number for number, row in enumerate(rows, start + 1) if not isinstance(row, dict)):
            raise ValueError(f'{source}, row {number}, must be an object such as {{"name": "Acme"}}.')
        keys = dict.fromkeys(itertools.chain(columns, *rows))
        limits.check_extent(source, len(lines), len(keys), allowance=int(lines.estimated_size()))
        for key in keys:
            if key not in columns:
                columns[key] = [_column([None] * start)] if start else []
            columns[key].append(_column([row.get(key) for row in rows]))
    if not columns:
        raise ValueError(f"{source} is empty.")
    return pl.DataFrame({key: pl.concat(columns.pop(key), rechunk=True) for key in list(columns)})


def read_json(text: str, source: Source, by_line: bool = False) -> Table:
    try:
        opening = re.match(r"\s*(?:\[|\{.*[^}\s]\s*\n|\{\s*\n)", text[:100_000])  # a list, or an object of many lines
        alone = source.suffix not in (".jsonl", ".ndjson") and not re.search(r"[\r\n]", text.strip())
        if not by_line and (opening or (alone and text.strip())):
            records: Iterable[Any] = _rows_in(_parsed(text, source, 1), source)
            lines = pl.Series(list(map(_spelt, records)))
        else:
            every = text.split("\n" if "\n" in text else "\r")
            records = (_parsed(line, source, number) for number, line in enumerate(every, 1) if line.strip())
            lines = pl.Series([line for line in every if line.strip()])
        return Table(source, _frame(iter(records), source, lines), lines=lines)
    except UnicodeEncodeError as error:
        half = ascii(error.object[error.start])
        raise ValueError(f"{source} has {half}, half of a character that was cut in two. Delete it.") from None
    except RecursionError:
        raise ValueError(f"{source} is nested too deeply to be a table.") from None
