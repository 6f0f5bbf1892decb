"""The one writer: whole or not at all, and safe to open."""

import codecs
import io
import itertools
import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import BinaryIO

import numpy as np
import polars as pl

from howalike.runtime import threads
from howalike.runtime.atomic import atomic_write
from howalike.runtime.machine import require_memory
from howalike.tables.cells import MIXED, as_text
from howalike.tables.formulas import formula_remarks, would_run
from howalike.tables.numbers import end_to_end
from howalike.tables.original import Original, Parts, pieces
from howalike.tables.sheet_writing import write_sheet
from howalike.tables.sources import SEQUENCES
from howalike.tables.table import Table
from howalike.tables.targets import naming_faults


def _is_figure(cells: pl.Series) -> bool:
    """Numbers and truth values are written as they are, and all else as text."""
    return cells.dtype.is_numeric() or cells.dtype == pl.Boolean


def _as_csv(rows: Original, suffix: str) -> tuple[bytes, int]:
    columns, height = [cells if _is_figure(cells) else as_text(cells) for cells in rows.frame], len(rows.frame)
    worded = [place for place, cells in enumerate(columns) if not _is_figure(cells)]
    text = end_to_end([columns[place] for place in worded]).replace("", None)
    if len(runs := would_run(text)) and suffix == ".csv":
        text = text.scatter(runs, "'" + text[runs])
    for n, place in enumerate(worded):
        columns[place] = text.slice(n * height, height).alias(columns[place].name)
    pl.DataFrame(columns).write_csv(
        piece := io.BytesIO(),
        include_header=False,
        separator={".csv": rows.separator, ".tsv": "\t"}.get(suffix, ","),
        null_value='""' if len(columns) == 1 else "",  # or the row would be an empty line
        decimal_comma=rows.decimal_comma and suffix == ".csv",
    )
    return piece.getvalue(), len(runs)


def csv_pieces(table: Parts, suffix: str = "") -> Iterator[tuple[bytes, int]]:
    """The text a piece at a time, each with the number of its cells that a spreadsheet would run as a formula.

    A .csv file is for a spreadsheet, so it is guarded and has its source's separator and decimal mark.
    """
    first = next(parts := pieces(table, transcodes=suffix != ".csv"))
    header = replace(first, frame=pl.DataFrame([first.frame.columns], orient="row"))
    each = ((part, suffix) for part in itertools.chain([header, first], parts))
    guess = 2 + (len(table.frame) // max(len(first.frame), 1) if isinstance(table, Original) else 0)
    return threads.stream(_as_csv, threads.Lazy(each, guess), "Writing")


def _as_json(cells: pl.Series) -> pl.Series:
    """Each cell's JSON. What JSON has no type for becomes a string."""
    dtype = cells.dtype
    if dtype == MIXED:
        bare = cells.struct["kind"].is_in(["number", "boolean", "json"]).fill_null(False)
        return as_text(cells).zip_with(bare, _as_json(as_text(cells)))
    if isinstance(dtype, pl.List | pl.Array) and dtype.inner.is_numeric() and not dtype.inner.is_decimal():
        native = cells.explode().is_finite().all()  # Polars is quicker, but would write null for NaN.
    else:
        native = _is_figure(cells) or dtype in (pl.String, pl.Datetime, pl.Duration)
    if not native:
        return as_text(cells).fill_null("null") if dtype.is_nested() else _as_json(as_text(cells))
    text = cells.to_frame("v").to_struct().struct.json_encode().str.strip_prefix('{"v":').str.strip_suffix("}")
    if dtype.is_float() and len(odd := (~cells.is_finite()).arg_true()):
        text.scatter(odd, _as_json(as_text(cells.gather(odd))))
    return text


def write_json_lines(table: Parts, file: BinaryIO) -> None:
    for part in pieces(table):
        columns = part.frame.get_columns()[0 if part.lines is None else part.frame.width - part.added :]
        lines = pl.repeat("{}", part.frame.height, eager=True) if part.lines is None else part.lines.fill_null("{}")
        if columns:
            members = (f",{json.dumps(cells.name, ensure_ascii=False)}:" + _as_json(cells) for cells in columns)
            opened = pl.concat_str(lines.str.strip_chars_end().str.strip_suffix("}"), *members, pl.lit("}"))
            lines = pl.select(opened.str.replace(r"^(\s*\{\s*),", "$1")).to_series()
        file.write(_joined(lines))


def _joined(lines: pl.Series) -> bytes:
    lines.to_frame().write_csv(held := io.BytesIO(), include_header=False, quote_style="never")
    return held.getvalue()


def _whole(table: Parts) -> Original:
    """For the formats that are not written a piece at a time."""
    parts, size = [], 0.0
    for part in pieces(table):
        parts.append(part)
        size += part.frame.estimated_size()
        require_memory(size, "the table to write", "Write a .csv or .jsonl file, which is never held whole.")
    return replace(parts[0], frame=pl.concat(part.frame for part in parts))


def _write_parquet(table: Parts, file: BinaryIO) -> None:
    whole, held = _whole(table), io.BytesIO()  # Polars would hide a full disk's error.
    if whole.metadata and find_spec("pyarrow"):  # Polars cannot put pandas' note where pandas looks for it.
        import pyarrow.parquet

        noted = whole.to_frame().to_arrow().replace_schema_metadata(whole.metadata)
        pyarrow.parquet.write_table(noted, held, compression="zstd")
    else:
        whole.to_frame().write_parquet(held)
    file.write(held.getbuffer())


def _write_lines(table: Parts, file: BinaryIO) -> None:
    for part in pieces(table):
        lines = as_text(part.frame.to_series()).fill_null("")
        if part.frame.width > 1 or lines.str.contains(r"[\r\n]").any():
            raise ValueError("a .txt file holds one column, without line breaks in its cells. Write a .csv file.")
        file.write(_joined(lines))


def _write_sequences(table: Parts, file: BinaryIO) -> None:
    kind = SEQUENCES[Path(file.name).suffix.lower()]
    form, needed = ("@{}\n{}\n+\n{}", "id, sequence, quality") if kind == "fastq" else (">{}\n{}", "id, sequence")
    for frame in (part.frame for part in pieces(table)):
        columns = [as_text(frame[name]).fill_null("") for name in needed.split(", ") if name in frame]
        if len(columns) < form.count("{}") or end_to_end(columns).str.contains(r"[\r\n]").any():
            raise ValueError(f"a {kind.upper()} file needs the columns {needed}, each on one line. Write a .csv file.")
        file.write(_joined(pl.select(pl.format(form, *columns)).to_series()))


def _write_array(table: Parts, file: BinaryIO) -> None:
    rows = Table.of(_whole(table).frame, "the result")
    if rows.cells.dtypes == [pl.Array]:
        np.save(file, rows.cells.to_series().to_numpy())
    elif long := rows.long_numbers(rows.cells.columns):
        raise ValueError(f"a .npy file would round the long numbers in column {long[0]!r}. Write a .parquet file.")
    else:
        np.save(file, rows.numbers(rows.cells.columns))


_WRITERS: dict[str, Callable[[Parts, BinaryIO], None]] = {
    ".xlsx": write_sheet,
    ".parquet": _write_parquet,
    ".jsonl": write_json_lines,
    ".txt": _write_lines,
    ".npy": _write_array,
    **dict.fromkeys(SEQUENCES, _write_sequences),
}


def _write_csv(table: Parts, file: BinaryIO, suffix: str) -> int:
    """Return the number of values that a spreadsheet would run as a formula.

    A .csv file keeps a detected encoding that may be wrong, so that the bytes of its values are correct regardless.
    """
    if isinstance(table, Original | pl.DataFrame):
        first_part = table
    else:
        first_part = next(remaining_parts := iter(table))
        table = itertools.chain([first_part], remaining_parts)
    encoding = first_part.encoding if isinstance(first_part, Original) else None
    if suffix != ".csv" or not (encoding and encoding.may_be_wrong):
        encoding = None
        file.write(codecs.BOM_UTF8 if suffix == ".csv" else b"")  # Without it, Excel misreads UTF-8.
    formula_count = 0
    for chunk, count in csv_pieces(table, suffix):
        formula_count += count
        if encoding:
            try:
                chunk = chunk.decode().encode(encoding.name)
            except UnicodeEncodeError:  # An added column has characters outside the code page: restart in UTF-8.
                encoding.require_unambiguous()
                file.seek(0)
                chunk = codecs.BOM_UTF8 + file.read().decode(encoding.name).encode() + chunk
                file.seek(0)
                encoding = None
        file.write(chunk)
    return formula_count


def write_table(table: Parts, output: Path) -> list[str]:
    """Write it, and give any remarks."""
    suffix, formulas = output.suffix.lower(), 0
    with naming_faults(output), atomic_write(output) as temporary, temporary.open("w+b") as file:
        if suffix in _WRITERS:
            _WRITERS[suffix](table, file)
        else:
            formulas = _write_csv(table, file, suffix)
    return [*formula_remarks(formulas, suffix == ".csv"), f"Wrote {output}."]
