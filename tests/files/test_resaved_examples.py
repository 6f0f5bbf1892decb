"""The examples, saved again in other ways, give the result of the clean file."""

import csv
import gzip
import io
import json
import lzma
from pathlib import Path

import polars as pl
import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
JOBS = {
    "companies.csv": ("dedupe", ["-c", "name"], "group"),
    "parcels.csv": ("pairs", ["--max-distance", 0.5], "distance"),
}


def text_of(rows, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue()


def with_commas(rows):
    return [[cell.replace(".", ",") if cell[0].isdigit() else cell for cell in row] for row in rows]


def as_records(rows):
    return [dict(zip(rows[0], row)) for row in rows[1:]]


def typed(rows, write):
    getattr(pl.read_csv(text_of(rows).encode()), write)(held := io.BytesIO())
    return held.getvalue()


WAYS = {
    "german.csv": lambda rows: text_of(with_commas(rows), delimiter=";").encode("utf-8-sig"),
    "chinese.csv": lambda rows: text_of(rows).encode("gbk"),
    "unicode.csv": lambda rows: text_of(rows, delimiter="\t").encode("utf-16"),
    "titled.csv": lambda rows: text_of([["Export of March"], [], *rows, []], quoting=csv.QUOTE_ALL).encode(),
    "titled closely.csv": lambda rows: text_of([["Export of March"], *rows]).encode(),
    "tabs.xls": lambda rows: text_of(rows, delimiter="\t").encode(),
    "packed.csv.xz": lambda rows: lzma.compress(text_of(rows).encode()),
    "lines.jsonl.gz": lambda rows: gzip.compress(typed(rows, "write_ndjson")),
    "wrapped.json": lambda rows: json.dumps({"data": as_records(rows)}, indent=2).encode(),
    "typed.parquet": lambda rows: typed(rows, "write_parquet"),
    "typed.xlsx": lambda rows: typed(rows, "write_excel"),
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("example", JOBS)
def test_the_result_is_the_same(howalike, example, way):
    command, options, column = JOBS[example]
    Path(way).write_bytes(WAYS[way](list(csv.reader((EXAMPLES / example).read_text("utf-8").splitlines()))))
    clean = howalike(command, EXAMPLES / example, *options).column(column)
    assert howalike(command, way, *options).column(column) == clean != []
