"""Shards: files of one format that make one table, and are read a piece at a time.

They are for programs, so nothing is guessed about them. The first row of a CSV shard names its columns.
"""

import codecs
import contextlib
import csv
import functools
import io
import itertools
import json
import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from howalike.tables import limits
from howalike.tables.cells import as_text
from howalike.tables.delimited import NO_SEPARATOR, separator_of
from howalike.tables.json_rows import read_json
from howalike.tables.parquet import in_order, naming_damage, parts_in, read_parquet, scan_parquet
from howalike.tables.sources import Source, open_decompressed
from howalike.tables.table import Table

FORMATS = {".jsonl": "json", ".ndjson": "json", ".json": "json", ".csv": "csv", ".tsv": "csv", ".parquet": "parquet"}
PIECE, PARQUET_ROWS = 2**22, 4096  # how many bytes, or rows, are read at a time
_HIDDEN = re.compile(r"\..*|_[^.=]*").fullmatch  # such as .git, _SUCCESS and _temporary
_ABOUT = re.compile(r"(readme|licen[cs]e|notice|citation)(\.(md|txt|rst|cff))?", re.I).fullmatch  # a data set
_SAMPLED_SHARDS, _SAMPLED_ROWS = 8, 100


def _blocks(shard: Source, size: int) -> Iterator[bytes]:
    with shard.path.open("rb") as packed:
        try:
            file = open_decompressed(packed)
            while block := file.read(size):
                yield block + file.readline(limits.LONGEST_LINE)
        except MemoryError:
            raise
        except Exception as error:  # Each library of compression has errors of its own.
            raise ValueError(f"{shard} is damaged or unfinished, and cannot be unpacked ({error}).") from None


def line_pieces(shard: Source, size: int = 0) -> Iterator[tuple[list[bytes], int]]:
    """Some lines at a time, and the number of the first."""
    number = 1
    for block in _blocks(shard, size or PIECE):
        lines = io.BytesIO(block.removeprefix(codecs.BOM_UTF8) if number == 1 else block).readlines()
        if lines and len(lines[-1]) >= limits.LONGEST_LINE:
            raise ValueError(
                f"{shard}, line {number + len(lines) - 1}, is past the limit of {limits.LONGEST_LINE:,} bytes."
            )
        yield lines, number
        number += len(lines)


def filled(lines: list[bytes]) -> list[bytes]:
    """A blank line is no row."""
    return [line for line in lines if line and not line.isspace()]


def _decoded(shard: Source, line: bytes, number: int) -> str:
    try:
        return line.decode(shard.reading.encoding or "utf-8")
    except UnicodeDecodeError, LookupError:
        name = shard.reading.encoding or "UTF-8"
        raise ValueError(f"{shard}, line {number}, is not {name} text. Give `encoding`, or save it as UTF-8.") from None


def _objects(shard: Source, lines: list[bytes], first: int) -> Iterator[dict[str, Any]]:
    for number, line in enumerate(lines, first):
        if filled([line]):
            try:
                row = json.loads(_decoded(shard, line, number))
            except (json.JSONDecodeError, RecursionError) as error:
                raise ValueError(f"{shard}, line {number}, is not JSON: {getattr(error, 'msg', error)}.") from None
            if not isinstance(row, dict):
                raise ValueError(f'{shard}, line {number}, must be an object such as {{"text": "Hello"}}.')
            yield row


def _cells(rows: Sequence[dict[str, Any]], name: str) -> pl.Series:
    """As text. Text from the web has halves of characters, which are read as question marks."""
    values = (row.get(name) for row in rows)
    texts = (each if each is None or type(each) is str else json.dumps(each, ensure_ascii=False) for each in values)
    return pl.Series(name, [text and text.encode(errors="replace").decode() for text in texts], pl.String)


def _json_texts(shard: Source, lines: list[bytes], first: int, column: str) -> pl.Series:
    """Polars is quick, and Python settles whatever Polars refuses or may have misread."""
    data, row_count = b"".join(lines), len(filled(lines))
    key_spellings = {json.dumps(column, ensure_ascii=is_escaped).encode() for is_escaped in (True, False)}
    may_repeat_key = sum(map(data.count, key_spellings)) != row_count  # Polars would take the first value.
    if not may_repeat_key and not shard.reading.encoding:
        with contextlib.suppress(pl.exceptions.PolarsError):
            texts = pl.read_ndjson(data, schema={column: pl.String}).to_series()
            if len(texts) == row_count and not texts.has_nulls():
                return texts
    return _cells(list(_objects(shard, lines, first)), column)


def csv_rows(shard: Source) -> Iterator[tuple[list[str], bytes, str]]:
    """The header and then each row, as its cells, its own bytes and the separator."""
    csv.field_size_limit(2**31 - 1)
    raw = (line for lines, _ in line_pieces(shard) for line in lines)
    header, own, width = next(raw, b""), list[bytes](), 0

    def decoded() -> Iterator[str]:
        for number, line in enumerate(itertools.chain([header], raw), 1):
            own.append(line)
            yield _decoded(shard, line, number)

    separator = "\t" if shard.suffix == ".tsv" else separator_of(header.decode(errors="replace"), shard.reading)
    separator = "," if separator == NO_SEPARATOR else separator
    reader, start = csv.reader(decoded(), delimiter=separator, strict=True), 1
    try:
        for cells in reader:
            if cells and len(cells) != (width := width or len(cells)):
                raise csv.Error(f"it has {len(cells)} cells, and the header has {width}")
            if cells:
                yield cells, b"".join(own), separator
            own, start = [], reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"{shard}, line {start}, is not a row of CSV: {error}.") from None


def _csv_frames(shard: Source) -> Iterator[pl.DataFrame]:
    rows, held, size = csv_rows(shard), [], 0
    if not (header := next(rows, None)):
        return
    if len(set(header[0])) < len(header[0]):
        raise ValueError(f"{shard}, line 1, has two columns of one name.")
    frame = functools.partial(pl.DataFrame, schema=dict.fromkeys(header[0], pl.String), orient="row")
    for cells, own, _ in rows:
        held.append(cells)
        if (size := size + len(own)) > PIECE:
            yield frame(held)
            held, size = [], 0
    yield frame(held)


def parquet_of(shard: Source) -> Path | io.BytesIO:
    return shard.path if shard.path.suffix.lower() == ".parquet" else io.BytesIO(shard.read_bytes())


def scan(shard: Source) -> pl.LazyFrame:
    file = parquet_of(shard)
    return scan_parquet(file if isinstance(file, Path) else file.getvalue())


def text_pieces(shard: Source, column: str) -> Iterator[Callable[[], pl.Series]]:
    """For each piece, a function that any thread may call for the column's cells."""
    if FORMATS[shard.suffix] == "json":
        yield from (functools.partial(_json_texts, shard, *piece, column) for piece in line_pieces(shard))
        return
    if FORMATS[shard.suffix] == "csv":
        yield from (
            functools.partial(frame.get_column, Table(shard, frame).column(column)) for frame in _csv_frames(shard)
        )
        return
    with naming_damage(shard):
        rows = scan(shard)
        for frame in rows.select(Table(shard, rows.head(0).collect()).column(column)).collect_batches(
            chunk_size=PARQUET_ROWS
        ):
            yield functools.partial(as_text, frame.to_series())


def _first_rows(shard: Source) -> pl.DataFrame:
    if FORMATS[shard.suffix] == "parquet":
        with naming_damage(shard):
            return (
                scan(shard).head(_SAMPLED_ROWS).with_columns(pl.exclude(pl.String).is_null().cast(pl.UInt8)).collect()
            )
    if FORMATS[shard.suffix] == "csv":
        return next(_csv_frames(shard), pl.DataFrame()).head(_SAMPLED_ROWS)
    objects = (row for piece in line_pieces(shard, 2**16) for row in _objects(shard, *piece))
    first = itertools.islice(objects, _SAMPLED_ROWS)
    rows = [{name: cell if type(cell) is str else None for name, cell in row.items()} for row in first]
    return pl.DataFrame([_cells(rows, name) for name in dict.fromkeys(name for row in rows for name in row)])


def _is_shard(file: Source) -> bool:
    """Some corpora call JSON Lines .json, but that is also the name of other JSON."""
    if file.suffix != ".json":
        return file.suffix in FORMATS
    try:
        rows = (row for piece in line_pieces(file, 1) for row in _objects(file, *piece))
        return len(list(itertools.islice(rows, 2))) == 2
    except ValueError:
        return False


@dataclass(frozen=True)
class Shards:
    source: Source  # stands for them all
    files: dict[Path, Source]  # by their names in a folder of output

    @classmethod
    def in_folder(cls, source: Source) -> Shards | None:
        """If it holds nothing but tables of one format, hidden files, markers such as _SUCCESS, and a README."""
        names = (path.relative_to(source.path) for path in source.path.rglob("*") if path.is_file())
        paths = [source.path / name for name in names if not (any(map(_HIDDEN, name.parts)) or _ABOUT(name.name))]
        for chosen in in_order(paths), parts_in(source.path):  # The parts of a Parquet table may have any company.
            files = [replace(source, path=path) for path in chosen]
            if len({FORMATS.get(file.suffix) for file in files}) == 1 and any(map(_is_shard, files)):
                return cls(source, {file.path.relative_to(source.path): file for file in files})
        return None

    @classmethod
    def of(cls, sources: Sequence[Source]) -> Shards | None:
        """Several files or folders must be shards. One may be anything else, and then gives None."""
        files: list[Source] = []
        for source in sources:
            if source.path.is_dir() and (inside := cls.in_folder(source)):
                if len(sources) == 1:
                    return inside
                files += inside.files.values()
            elif source.path.is_file() and source.suffix in FORMATS and (len(sources) > 1 or _is_shard(source)):
                files.append(source)
            elif len(sources) == 1:
                return None
            else:
                source.path.stat()  # A file that is missing has an error of its own.
                raise ValueError(f"several inputs must be shards of JSON Lines, Parquet or CSV, and {source} is not.")
        if len({FORMATS[file.suffix] for file in files}) > 1:
            raise ValueError(f"shards must have one format, not {' and '.join(sorted({f.suffix for f in files}))}.")
        if len({file.path.resolve() for file in files}) < len(files):
            raise ValueError("a shard is given twice, so each of its rows would be a duplicate. Give it once.")
        paths = [Path(os.path.abspath(file.path)) for file in files]  # noqa: PTH100 (a link keeps its own name)
        root, more = os.path.commonpath([path.parent for path in paths]), len(sources) - 1
        whole = replace(sources[0], path=Path(f"{sources[0]} and {more:,} more")) if more else sources[0]
        return cls(whole, {path.relative_to(root): file for path, file in zip(paths, files)})

    @property
    def format(self) -> str:
        return FORMATS[next(iter(self.files.values())).suffix]

    @property
    def alone(self) -> bool:
        """Whether the user named one file."""
        return list(self.files.values()) == [self.source]

    def seen_by(self, client: Any, *more: Path) -> bool:
        """Whether every worker of a Dask cluster can see the files, and some `more`."""
        paths = [path.absolute() for path in (*(file.path for file in self.files.values()), *more)]
        if client is None or all(client.run(lambda: all(map(os.path.exists, paths))).values()):
            return client is not None
        self.source.remarks.append(f"Not every worker can see {paths[-1].parent}, so this machine did its work.")
        return False

    @functools.cached_property
    def sample(self) -> Table:
        """The first rows of a few shards. Only their column names and their cells of text are true."""
        files = list(self.files.values())
        spread = files[:: -(-len(files) // _SAMPLED_SHARDS)]
        for chosen in spread, files:
            if frames := [frame for frame in map(_first_rows, chosen) if frame.width]:
                return Table(self.source, pl.concat(frames, how="diagonal_relaxed"))
        raise ValueError(f"{self.source} is empty.")

    def _checked_json(self) -> Iterator[tuple[Source, str]]:
        for file in self.files.values():
            for piece, first in line_pieces(file):
                _json_texts(file, piece, first, self.sample.frame.columns[0])  # It names the shard of a bad line.
                if lines := filled(piece):
                    yield file, _decoded(file, b"".join(lines), first).removesuffix("\n") + "\n"

    def json_frames(self) -> Iterator[pl.DataFrame]:
        """A piece at a time, each with every column. Their types may differ, so they suit only CSV."""

        def frames() -> Iterator[pl.DataFrame]:
            return (read_json(text, file, by_line=True).frame for file, text in self._checked_json())

        names = dict.fromkeys(name for frame in frames() for name in frame.columns)
        for frame in frames():
            blank = pl.repeat(None, len(frame), dtype=pl.String, eager=True)
            yield pl.DataFrame({name: frame.get_column(name, default=blank) for name in names})

    def table(self) -> Table:
        """All of it at once."""
        headers = (tuple(_first_rows(file).columns) for file in self.files.values() if file.path.stat().st_size)
        return replace(self._read_all(), headers=() if self.alone else list(dict.fromkeys(filter(None, headers))))

    def _read_all(self) -> Table:
        files = list(self.files.values())
        if self.format == "parquet" and all(file.path.suffix == ".parquet" for file in files):
            return read_parquet([file.path for file in files], self.source)
        if self.format == "json":
            return read_json("".join(text for _, text in self._checked_json()), self.source, by_line=True)
        each = (
            _csv_frames(file) if self.format == "csv" else [read_parquet(file.read_bytes(), file).frame]
            for file in files
        )
        return Table(
            self.source, pl.concat(list(itertools.chain(*each)) or [self.sample.frame], how="diagonal_relaxed")
        )
