"""The one reader. A file's first bytes tell its format, and for text so does its name."""

import io
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from howalike.tables import limits
from howalike.tables.cells import MIXED, as_text
from howalike.tables.delimited import read_delimited
from howalike.tables.json_rows import read_json
from howalike.tables.parquet import read_parquet
from howalike.tables.shards import Shards
from howalike.tables.sources import INDEX, NOT_TEXT, NPY, PARQUET, SEQUENCES, WORKBOOK, NotText, Source, lines_of
from howalike.tables.table import Table
from howalike.wording import plural

_TEXT_SUFFIXES = {".txt": "lines", ".csv": "csv", ".tsv": "csv", ".jsonl": "json", ".ndjson": "json", ".json": "json"}
_TEXT_STARTS = {"json": r'\s*(?:\[\s*)?\{\s*"', "fasta": r">.*\n[A-Za-z*-]+\s", "fastq": r"@.*\n.*\n\+"}
_OTHER_FORMATS = {
    "an Arrow or Feather file": ".feather .arrow .ipc",
    "a database": ".db .sqlite .sqlite3 .duckdb .mdb .accdb .dbf .sql",
    "a binary or OpenDocument workbook": ".xlsb .ods .fods .numbers",
    "a document": ".pdf .doc .docx .odt .rtf .ppt .pptx",
    "a web page or XML": ".html .htm .mht .xml",
    "YAML or TOML": ".yaml .yml .toml",
    "an archive": ".zip .7z .rar .tar .tgz .npz",
    "another program's data file": ".pkl .pickle .h5 .hdf5 .mat .rds .rdata .sav .dta .sas7bdat .avro .orc .arff .vcf",
}
_MARKUP = r"(?i)\s*(?:<(?:\?xml|!doctype|!--|html|head|meta|style|body|table)[\s>]|MIME-Version:|\{\\rtf)"


def read_folder(source: Source) -> Table:
    """A row for each text file at any depth, in order of name. Hidden files are no part of it."""
    if not (folder := source.path).is_dir():
        raise ValueError(f"{folder} is not a folder.")
    texts, others = {}, []
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder).as_posix().encode(errors="surrogateescape").decode(errors="replace")
        if path.is_file() and "/." not in f"/{name}":
            file = replace(source, path=path, reading=replace(source.reading, unless_unicode=True))
            try:
                texts[path] = name, file.read_text()
            except NotText:
                others.append(name)
    if others:
        source.remarks.append(
            f"Passed over {plural(len(others), 'file')} in {folder} for not being plain text, from {others[0]!r}."
        )
    if not texts:
        raise ValueError(f"{folder} holds no text files.")
    if shards := [name for path, (name, _) in texts.items() if Source(path).suffix in (".jsonl", ".ndjson")]:
        source.remarks.append(
            f"Read {shards[0]!r} as one document, because {folder} holds other files too. For shards, name their files."
        )
    return Table(source, pl.DataFrame(list(texts.values()), ["file", "text"], orient="row"), "text", files=list(texts))


def _read_sequences(text: str, source: Source, kind: str) -> Table:
    from howalike.tables.sequences import records_in, restored

    records = records_in(lambda: io.BytesIO(text.encode()), source, in_parts=False)
    rows = [(restored(record.name), record.sequence, record.qualities) for record in records]
    cells = pl.DataFrame(rows, dict.fromkeys(("id", "sequence", "quality"), pl.String), orient="row")
    return Table(source, cells if kind == "fastq" else cells.drop("quality"), "sequence")


def _read_array(data: bytes, source: Source) -> Table:
    try:
        array = np.load(io.BytesIO(data), allow_pickle=False)
    except Exception as error:  # its header is parsed as Python, with all the errors of that
        raise ValueError(
            f"{source} is damaged, too large or holds Python objects. Save a plain array ({error})."
        ) from None
    if array.dtype.kind == "U" and array.ndim == 1:
        return Table(source, pl.DataFrame({"text": array}))
    if array.dtype.kind not in "biuf" or array.ndim not in (1, 2):
        raise ValueError(
            f"{source} must hold a row of numbers for each item, not {array.dtype} of shape {array.shape}."
        )
    rows = pl.DataFrame({"row": np.arange(1, len(array) + 1)})
    return Table(source, rows, vectors=array if array.ndim == 2 else array[:, None])


def _check_lengths(table: Table) -> None:
    if any(len(name) > limits.LONGEST_CELL for name in table.frame.columns):
        raise ValueError(f"{table.name} has a column name past the limit of {limits.LONGEST_CELL:,} characters.")
    for cells in (as_text(cells) for cells in table.frame if cells.dtype in (pl.String, MIXED)):
        if cells.estimated_size() > limits.LONGEST_CELL:
            for row in (cells.str.len_chars() > limits.LONGEST_CELL).arg_true():
                raise ValueError(
                    f"{table.name}, row {row + 1}, column {cells.name!r:.60} is longer than the limit of "
                    f"{limits.LONGEST_CELL:,} characters. Split it into parts."
                )


def _read_written(text: str, source: Source) -> Table:
    given = source.reading
    known = (_TEXT_SUFFIXES | SEQUENCES).get(source.suffix)
    if known in (None, "lines") and (given.separator or given.header_row):
        known = "csv"
    if known != "lines" and given.header_row is None and re.match(_MARKUP, text):
        raise source.refusal("a web page, XML or rich text")
    if text.startswith("version https://git-lfs"):
        raise source.refusal("a Git LFS pointer")
    kind = known or next((kind for kind, start in _TEXT_STARTS.items() if re.match(start, text)), "csv")
    if kind in ("fasta", "fastq"):
        return _read_sequences(text, source, kind)
    if kind == "lines":
        return Table(source, pl.DataFrame({"text": lines_of(text)}, {"text": pl.String}))
    if text.startswith("```") and text.rstrip().endswith("```"):  # copied from a chat, with its fence
        text = text.rstrip().removesuffix("```").partition("\n")[2]
    table = read_json(text, source) if kind == "json" else read_delimited(text, source)
    if kind == "csv" and not known and table.cells.width == 1 and given.header_row is None:
        source.remarks.append(
            f"Took {table.cells.columns[0]!r:.60} as the column's name. If it is an item, give `header_row=0`."
        )
    return table


def read_table(source: Source | Path) -> Table:
    table = _read_any(source if isinstance(source, Source) else Source(source))
    if table.subject != "sequence":  # a whole chromosome is one cell
        _check_lengths(table)
    return table


def _read_any(source: Source) -> Table:
    if source.path.is_dir():
        return shards.table() if (shards := Shards.in_folder(source)) else read_folder(source)
    for what, suffixes in _OTHER_FORMATS.items():
        if source.suffix in suffixes.split() and not source.reading.separator:
            raise source.refusal(what)
    if source.suffix == INDEX:
        raise ValueError(f"{source} is a saved index, which only match takes, as its second file.")
    data = source.read_bytes()
    if data.startswith(WORKBOOK):
        from howalike.tables.workbooks import read_workbook

        return read_workbook(data, source)
    if data.startswith(PARQUET) or (data.startswith(b"PAR1") and data.endswith(b"PAR1")):
        return read_parquet(data, source)
    if data.startswith(NPY):
        return _read_array(data, source)
    if data.startswith(NOT_TEXT):
        raise source.refusal("a picture or a PDF")
    text, encoding = source.decode(data)
    del data  # A large file is held in several forms at once.
    return replace(_read_written(text, source), encoding=encoding)
