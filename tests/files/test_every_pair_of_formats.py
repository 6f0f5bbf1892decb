"""Awkward cells go from each format to each other. Other libraries write the input and read the output."""

import csv
import json
from datetime import date, datetime, time, timedelta
from decimal import Decimal, InvalidOperation
from pathlib import Path
from tempfile import TemporaryDirectory

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from howalike.tables.reading import read_table
from howalike.tables.writing import write_table

FORMATS = "csv", "tsv", "jsonl", "parquet", "xlsx"
WORDS = st.sampled_from(
    ["007", "1,50", "NA", "=1+1", "-2+3", "@SUM(A1)", "😀👍🏽", "青松", 'a "b"\nc', "n/a", "1e5", "true"]
)
COLUMNS = {
    "long": st.integers(-(2**63), 2**63 - 1) | st.integers(2**53, 2**53 + 9),
    "float": st.floats(allow_nan=False, allow_infinity=False).filter(lambda x: x == 0 or 1e-300 < abs(x) < 1e300),
    "decimal": st.decimals(-(10**20), 10**20, places=2),
    "words": WORDS,
    "nested": st.lists(st.fixed_dictionaries({"id": st.integers(0, 2**62), "say": WORDS}), min_size=1, max_size=2),
    "day": st.dates(date(1500, 1, 1), date(2100, 1, 1)),
    "moment": st.datetimes(datetime(1800, 1, 1), datetime(2100, 1, 1)),
    "clock": st.times(),
    "took": st.integers(0, 10**6).map(lambda seconds: timedelta(seconds=seconds)),
    "mixed": st.integers(-9, 9) | st.just(10.5) | st.booleans() | WORDS,
}


def spelt(value):
    if isinstance(value, timedelta):
        return f"{value // timedelta(hours=1)}:{value.seconds // 60 % 60:02}:{value.seconds % 60:02}"
    return json.dumps(value) if isinstance(value, list | bool) else str(value)


def save(rows, path):
    """Each value with its own type where the format and its library can hold it, and else as text."""
    if path.suffix == ".parquet":
        pq.write_table(pa.Table.from_pylist([row | {"mixed": spelt(row["mixed"])} for row in rows]), path)
    elif path.suffix == ".jsonl":
        path.write_text("".join(json.dumps(row, default=spelt) + "\n" for row in rows))
    elif path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        book.active.append(list(rows[0]))
        for number, row in enumerate(rows, 2):
            for place, (name, value) in enumerate(row.items(), 1):
                own = name in ("took", "mixed") or (name == "day" and value.year not in (1899, 1900))
                cell = book.active.cell(number, place, value if own else spelt(value))
                cell.data_type = "s" if cell.data_type == "f" else cell.data_type
        book.save(path)
    else:
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file, delimiter="," if path.suffix == ".csv" else "\t")
            writer.writerows([rows[0], *(map(spelt, row.values()) for row in rows)])


def load(path):
    if path.suffix == ".parquet":
        return pq.read_table(path).to_pylist()
    if path.suffix == ".jsonl":
        return [json.loads(line, parse_float=Decimal) for line in path.read_bytes().splitlines()]
    if path.suffix == ".xlsx":
        header, *rows = openpyxl.load_workbook(path, data_only=True).active.values
        return [dict(zip(header, row)) for row in rows]
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = csv.DictReader(file, delimiter="," if path.suffix == ".csv" else "\t")
        return [{name: cell.removeprefix("'") for name, cell in row.items()} for row in rows]


def is_the_same(sent, back):
    """The value itself, or text that spells all of it."""
    text = spelt(back)
    if isinstance(sent, list):
        return json.loads(text) == sent
    if isinstance(sent, date):
        return datetime.fromisoformat(text) == datetime.fromisoformat(str(sent))
    if isinstance(sent, time):
        return time.fromisoformat(text) == sent
    if isinstance(sent, timedelta):
        return spelt(sent) == text or text == f"PT{sent.total_seconds():.0f}S" or (not sent and text == "P0D")
    try:
        return text == spelt(sent) or (type(sent) in (int, float, Decimal) and Decimal(text) == Decimal(str(sent)))
    except InvalidOperation:
        return False


@pytest.mark.parametrize("source", FORMATS)
@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.lists(st.fixed_dictionaries(COLUMNS), min_size=1, max_size=4))
def test_awkward_cells_come_back(source, rows):
    rows = [{name: row[name] for name in COLUMNS} for row in rows]
    with TemporaryDirectory() as folder:
        save(rows, path := Path(folder, f"in.{source}"))
        kept = read_table(path).kept(list(range(len(rows))))
        for target in FORMATS:
            write_table(kept, output := Path(folder, f"out.{target}"))
            back = load(output)
            assert [list(row) for row in back] == [list(row) for row in rows], target
            for sent, found in zip(rows, back):
                assert {name: found[name] for name in sent if not is_the_same(sent[name], found[name])} == {}, target
