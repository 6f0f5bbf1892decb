"""What goes in comes out: the same bytes, types and formats, and every digit."""

import json
import math
import re
import uuid
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path

import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from openpyxl.utils.datetime import MAC_EPOCH

from howalike.tables.reading import read_table
from howalike.tables.table import Table
from howalike.tables.writing import write_table

pytestmark = pytest.mark.usefixtures("howalike")  # for its empty folder
ORDERS = 202401150000000101, 202401150000000102


def cells_of(name):
    rows = openpyxl.load_workbook(name, data_only=True).active.iter_rows(min_row=2)
    return [[(cell.value, cell.data_type, cell.number_format) for cell in row] for row in rows]


def records_of(name):
    return list(map(json.loads, Path(name).read_text("utf-8").splitlines()))


@pytest.mark.parametrize("name", ["a.csv", "a.parquet", "a.jsonl", "a.xlsx"])
def test_long_numbers_differ_in_their_last_digit(howalike, name):
    write_table(pl.DataFrame({"order": [*ORDERS, ORDERS[0]], "sku": 501}), Path(name))
    arguments = "dedupe", name, "-c", "order", "-c", "sku", "--max-distance", 0, "--drop"
    assert howalike(*arguments).column("order") == list(map(str, ORDERS))
    assert "'order' of" in howalike(*arguments, "--metric", "euclidean").err
    assert "would round" in howalike(*arguments, "-o", "x.npy").err


def test_a_sheet_gets_what_it_can_hold_as_numbers_and_the_rest_as_text(howalike):
    columns = {
        "name": ["Ann", "Bob"],
        "id": pl.Series([Decimal("12345678901234567891"), Decimal(7)], dtype=pl.Decimal(38, 0)),
        "sum": [Decimal("123456789012345.67"), Decimal("10.50")],
        "x": [math.nan, 0.1 + 0.2],
        "born": [date(1850, 3, 1), date(1950, 3, 1)],
        "at": [time(8, 30, 0, 1), time(8, 30)],
        "took": [timedelta(hours=-1), timedelta(hours=37)],
    }
    pl.DataFrame(columns).write_parquet("a.parquet")
    howalike("dedupe", "a.parquet", "-c", "name", "--drop", "-o", "x.xlsx")
    assert [[cell[0] for cell in row[1:]] for row in cells_of("x.xlsx")] == [
        ["12345678901234567891", "123456789012345.67", "NaN", "1850-03-01", "08:30:00.000001", "-1:00:00"],
        [7, 10.5, 0.1 + 0.2, datetime(1950, 3, 1), time(8, 30), timedelta(hours=37)],
    ]


LINES = [
    '{"text":"hi","messages":[{"role":"user"}],"n":1}',
    ' { "n": 1.50, "text": "caf\\u00e9", "far": Infinity, "big": 1e999 } ',
    '{"text":"other","n":null,"long":0.12345678901234567890123}\r',
    "{}",
]


def test_json_lines_are_copied(howalike, file):
    file("a.jsonl", *LINES, LINES[0])
    assert howalike("dedupe", "a.jsonl", "-c", "text", "--drop", "-o", "x.jsonl").code == 0
    assert Path("x.jsonl").read_bytes() == Path(file("b.jsonl", *LINES)).read_bytes()
    howalike("dedupe", "a.jsonl", "-c", "text", "-o", "x.jsonl")
    for line, marked in zip(LINES, Path("x.jsonl").read_text("utf-8").splitlines()):
        assert marked.startswith(line.rstrip()[:-1]) and json.loads(marked)["keep"] is True
    assert howalike("dedupe", "a.jsonl", "-c", "text", "--drop").column("n") == ["1", "1.50", "", ""]


def test_json_figures_keep_their_spelling_in_a_column_of_one_type(howalike, file):
    file("a.jsonl", '{"name": "Ann", "n": 1.50}', '{"name": "Bob", "n": 1e5}')
    assert howalike("dedupe", "a.jsonl", "-c", "name").column("n") == ["1.50", "1e5"]


@pytest.mark.parametrize("values", [[[{"role": "user"}], {"a": None}], [1, "1"], [1, 1.5], [True, 2], [["a"], []]])
def test_matched_cells_keep_their_json_types(howalike, file, values):
    file("a.jsonl", *(json.dumps({"name": name, "值": value}) for name, value in zip(("Ann", "Bob"), values)))
    howalike("index", "a.jsonl", "-c", "name", "-o", "a.howalike")
    for right in "a.jsonl", "a.howalike":
        howalike("match", file("b.csv", "name", "Ann", "Bob", "Zzz"), right, "-o", "x.jsonl")
        assert repr([row["match_值"] for row in records_of("x.jsonl")]) == repr([*values, None])


def test_a_csv_file_keeps_its_separator_and_decimal_mark(howalike, file):
    file("a.csv", "name;price", "Brot;1,50", "brot;2,50")
    howalike("dedupe", "a.csv", "-c", "name", "--drop", "-o", "x.csv")
    assert Path("x.csv").read_text("utf-8-sig") == "name;price\nBrot;1,50\n"
    howalike("dedupe", "a.csv", "-c", "name", "-o", "x.csv")
    line = Path("x.csv").read_text("utf-8-sig").splitlines()[2]
    assert re.fullmatch(r"brot;2,50;1;1,0;false;(1,0|0,9[89]\d*);name agrees;", line)
    line = howalike("dedupe", "a.csv", "-c", "name").out.splitlines()[2]
    assert re.fullmatch(r'brot,"2,50",1,1\.0,false,(1\.0|0\.9[89]\d*),name agrees,', line)
    for name, line, written in (
        ("b.csv", "Brot;1.50", "Brot;1.50;1;1.0;true;;;"),
        ("b.tsv", "Brot\t1", "Brot,1,1,1.0,true,,,"),
    ):
        howalike("dedupe", file(name, f"name{line[4]}price", line), "-c", "name", "-o", "x.csv")
        assert Path("x.csv").read_text("utf-8-sig").splitlines()[1] == written


def test_parquet_keeps_the_types_of_pandas(howalike):
    columns = {
        "name": ["Ann", "Bob"],
        "month": pd.period_range("2020-01", periods=2, freq="M"),
        "quarter": pd.period_range("2020-01", periods=2, freq="Q"),
        "at": pd.to_datetime(["2020-01-01T10:00+05:30", None]),
        "west": pd.to_datetime(["2020-01-01T10:00-03:30", None]),
        "order": pd.array([ORDERS[0], None], "Int64"),
    }
    pd.DataFrame(columns).to_parquet("a.parquet")
    for output in "x.parquet", "x.xlsx", "x.jsonl":
        assert howalike("dedupe", "a.parquet", "-c", "name", "--drop", "-o", output, "--report", "r.html").code == 0
    pd.testing.assert_frame_equal(pd.read_parquet("x.parquet"), pd.read_parquet("a.parquet"))
    shown = ["Ann", "2020-01", "2020Q1", "2020-01-01 10:00:00+05:30", "2020-01-01 10:00:00-03:30", str(ORDERS[0])]
    assert list(howalike("dedupe", "a.parquet", "--drop").rows[0].values()) == shown
    assert howalike("index", "a.parquet", "-o", "a.howalike").code == 0
    assert howalike("match", "a.parquet", "a.howalike", "--same", "month").column("match_at") == [shown[3], ""]


def test_nan_and_bytes_in_parquet(howalike):
    key = uuid.UUID(int=2**127 + 5)
    columns = {"name": ["Ann"], "x": [math.nan], "key": pa.array([key.bytes], pa.uuid()), "raw": [b"\xff\0"]}
    pq.write_table(pa.table(columns | {"deep": [[{"raw": b"\xff"}]], "vector": [[1.0, math.inf]]}), "a.parquet")
    for output in "x.parquet", "x.jsonl":
        assert howalike("dedupe", "a.parquet", "-c", "name", "--drop", "-o", output).code == 0
    assert math.isnan(pl.read_parquet("x.parquet")["x"][0])
    assert list(records_of("x.jsonl")[0].values()) == [
        "Ann",
        "NaN",
        str(key),
        "0xff00",
        [{"raw": "0xff"}],
        [1, math.inf],
    ]


SHOWN = [
    (10.5, "10.5"),
    ("n/a", "n/a"),
    (True, "true"),
    ("#N/A", "#N/A"),
    ((time(8, 30), "h:mm:ss"), "08:30:00"),
    ((time(8, 30), "h:mm"), "08:30"),
    ((timedelta(hours=37), "[hh]:mm:ss"), "37:00:00"),
    ((date(1850, 3, 1), "dd/mm/yyyy"), "1850-03-01"),
    ((date(1900, 1, 15), "mm-dd-yy"), "1900-01-15"),
    ((datetime(2024, 1, 31, 12, 0, 1, 500_000), 'yyyy"年"m"月"'), "2024-01-31 12:00:01.500"),
    ((2134, "00000"), "02134"),
    ((21340001, "00000\\-0000"), "02134-0001"),
    ((7, '"SKU-"000'), "SKU-007"),
    ((5550100, "[<=9999999]###-####;(###) ###-####"), "555-0100"),
    ((2025550100, "[<=9999999]###-####;(###) ###-####"), "(202) 555-0100"),
    ((1.1, "0.00"), "1.10"),
    ((1234.5678, '"$"#,##0.00'), "1234.5678"),
    ((1234, '#\\ ##0" days"'), "1234"),
    ((0.125, "0%"), "0.125"),
    ((1e20, "0.00E+00"), "100000000000000000000"),
    (("007", "@"), "007"),
]


def test_each_cell_of_a_sheet_keeps_its_type_and_format(howalike, sheet):
    sheet(["name", "x"], *([f"item {n}", cell] for n, (cell, _) in enumerate(SHOWN)))
    assert howalike("dedupe", "a.xlsx", "-c", "name", "--drop", "-o", "x.xlsx").code == 0
    assert cells_of("x.xlsx") == cells_of("a.xlsx")
    assert howalike("dedupe", "a.xlsx", "-c", "name").column("x") == [text for _, text in SHOWN]


def test_a_cell_is_compared_as_it_is_shown(howalike, sheet, file):
    sheet(["name", "zip"], ["Ann", (2134, "00000")])
    assert howalike("match", file("b.csv", "name,zip", "Ann,02134"), "a.xlsx", "--same", "zip").column("status") == [
        "match"
    ]


@pytest.mark.parametrize("settings", [{"epoch": MAC_EPOCH}, {"iso_dates": True}])
def test_other_ways_to_store_dates(howalike, sheet, settings):
    sheet(["name", "day", "at"], ["Ann", date(2024, 1, 31), time(8, 30)], **settings)
    howalike("dedupe", "a.xlsx", "-c", "name", "--drop", "-o", "x.xlsx")
    assert read_table(Path("x.xlsx")).cells.rows() == [("Ann", date(2024, 1, 31), time(8, 30))]


def test_a_formula_without_a_value_is_kept_as_text_and_matches_nothing(howalike, sheet):
    run = howalike(
        "dedupe", sheet(["qty", "total"], [2, "=A2*2"], [3, "=A2*2"]), "-c", "total", "--drop", "-o", "x.xlsx"
    )
    assert "2 formulas with no stored value" in run.err
    assert [row[1][:2] for row in cells_of("x.xlsx")] == [("=A2*2", "s")] * 2


def test_a_cell_too_long_for_a_sheet_is_refused(howalike, file):
    run = howalike("dedupe", file("a.txt", "😀" * 20_000), "-o", "x.xlsx")
    assert (run.code, "row 1, column 'text'" in run.err, Path("x.xlsx").exists()) == (2, True, False)


def test_a_sequence_keeps_its_name(howalike, file):
    assert (
        howalike("dedupe", file("a.fasta", ">Müller 1", "ACGT"), "--max-distance", 0, "--drop", "-o", "x.fasta").code
        == 0
    )
    assert Path("x.fasta").read_bytes() == Path("a.fasta").read_bytes()


def test_a_table_from_a_frame_gives_the_frame_back():
    frame = pl.DataFrame({"name": ["Ann", " ", "Total"], "x": [math.nan, 1, 1], "keep": [[1], [], None]})
    table = Table.of(frame)
    assert table.values("name").to_list() == ["Ann", None, "Total"]
    assert table.kept([True, False, True]).to_frame().equals(frame[[0, 2]])
    added = table.beside(pl.DataFrame({"keep": [0.5, math.nan, 1]})).to_frame()
    assert added.equals(frame.with_columns(howalike_keep=pl.Series([0.5, None, 1])))


def test_a_number_among_text_needs_no_decimal_mark(sheet):
    table = read_table(Path(sheet(["x"], ["1,5"], [(2, "0.000")], [1.234], [-1.5e-7], ["n/a"], [None], [7])))
    assert table.numbers(["x"])[:, 0].tolist() == pytest.approx([1.5, 2, 1.234, -1.5e-7, math.nan, 7], nan_ok=True)
