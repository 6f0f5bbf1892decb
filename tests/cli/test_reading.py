"""Files as people really save them give the table of the clean file."""

import csv
import gzip
import io
import json
import sys
from datetime import date, datetime
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import xlsxwriter
from hypothesis import example, given, settings
from hypothesis import strategies as st
from oracle import data_file

from howalike.tables import limits
from howalike.tables.delimited import read_delimited
from howalike.tables.reading import read_table
from howalike.tables.sources import Source

HEADER = ["id", "name", "city"]
ROWS = [["00007", "#1 Café", "Köln"], ["2", "'t Hoekje, O'Brien", "NA"], ["3", 'A 12" pizza', ""], ["4", "x", "Hull"]]


def written(rows=(HEADER, *ROWS), **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def workbook(name="a.xlsx", corner=(0, 0), **sheets):
    with xlsxwriter.Workbook(name, {"default_date_format": "yyyy-mm-dd"}) as book:
        for title, rows in sheets.items():
            sheet = book.add_worksheet(title)
            for number, row in enumerate(rows):
                sheet.write_row(corner[0] + number, corner[1], row)
    return name


def grid(content, name="a.csv"):
    if content is not None:
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    cells = read_table(Path(name)).without_set_aside().cells.fill_null("")
    return [cells.columns, *map(list, cells.rows())]


pytestmark = pytest.mark.usefixtures("howalike")  # for its empty folder
CLEAN = written()
SAVED = {
    "semicolons": written(delimiter=";"),
    "tabs": written(delimiter="\t"),
    "bars": written(delimiter="|"),
    "all quoted": written(quoting=csv.QUOTE_ALL),
    "none quoted": "\n".join(map("\t".join, [HEADER, *ROWS])),
    "Windows line ends": written(lineterminator="\r\n"),
    "old Mac line ends": written(lineterminator="\r"),
    "doubled line ends": written(lineterminator="\r\r\n"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "no last line end": CLEAN.rstrip(),
    "title": f"Our suppliers\n\n{CLEAN}",
    "title without a gap": f"Our suppliers\n{CLEAN}",
    "title with a comma": f"Our suppliers, March\n\n{CLEAN}",
    "padded title": f"Our suppliers,,\n,,\n{CLEAN}",
    "export details": f"Exported:,2024-01-31\nBy:,Accounts\n\n{CLEAN}",
    "group names": f"Key,Details,\n{CLEAN}",
    "separator line": "sep=;\n" + written(delimiter=";"),
    "code fence": f"```csv\n{CLEAN}```\n",
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n  \n,,\n"),
    "short row": CLEAN.replace(",\n", "\n"),
    "empty last column": CLEAN.replace("\n", ",\n"),
    "separator after rows": CLEAN.replace("\n", ",\n").replace("city,", "city"),
    "spaces in names": CLEAN.replace("id,name,city", " id,name ,city\xa0"),
    "space after separators": written(delimiter="|", quoting=csv.QUOTE_ALL).replace("|", ", "),
    "gzip": gzip.compress(CLEAN.encode()),
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")},
}


@pytest.mark.parametrize("way", SAVED)
def test_ways_to_save_text(way):
    assert grid(SAVED[way]) == [HEADER, *ROWS]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.lists(st.lists(st.text("a1 ,;\t|\"'#\n\r中", max_size=6), min_size=2, max_size=2), max_size=6),
    st.sampled_from(",;\t|"),
)
@example([["\r\r1", "\t;"], ["\t\r", "\t"]], ",")
def test_any_cells_come_back(rows, separator):
    rows = [[f"r{n}", *row] for n, row in enumerate(rows)]
    cells = read_delimited(
        written([HEADER, *rows], delimiter=separator, lineterminator="\r\n"), Source(Path("a"))
    ).cells
    assert [cells.columns, *map(list, cells.fill_null("").rows())] == [HEADER, *rows]


@pytest.mark.parametrize(
    ("text", "table"),
    [
        ('a,b\n"Big,1\nsmall,2\n"Best" tea,3\n', [["a", "b"], ['"Big', "1"], ["small", "2"], ['"Best" tea', "3"]]),
        ("name\nSmith, Ann\nJones, Bo\n", [["name"], ["Smith, Ann"], ["Jones, Bo"]]),
        ("name\nAcme\nA;B\nTea\n", [["name"], ["Acme"], ["A;B"], ["Tea"]]),
        ("x\n1,5\n2,5\n", [["x"], ["1,5"], ["2,5"]]),
        ("x;y\n1,5;2,5\n3,5\n4,5\n", [["x", "y"], ["1,5", "2,5"], ["3,5", ""], ["4,5", ""]]),
        ('name\nA\n""\n\nB\n', [["name"], ["A"], [""], ["B"]]),
        ("Our suppliers\n\nname\nA\nB\n", [["name"], ["A"], ["B"]]),
        (",name\n0,A\n1,B\n", [["column_1", "name"], ["0", "A"], ["1", "B"]]),
        ("a,,c\nx,y,z\nu,v,w\n", [["a", "column_2", "c"], ["x", "y", "z"], ["u", "v", "w"]]),
        ("a,a,a_2\n1,2,3\n", [["a", "a_3", "a_2"], ["1", "2", "3"]]),
        ("1.5,2\n3,4\n", [["column_1", "column_2"], ["1.5", "2"], ["3", "4"]]),
        ("2023,2024\n3,4\n", [["2023", "2024"], ["3", "4"]]),
        ("*,^a.*$\nx,y\n", [["* ", "^a.*$ "], ["x", "y"]]),
        ("# Source: us\nname\n#1\n# a: b\n", [["name"], ["#1"], ["# a: b"]]),
        ("Sales, March\n\na,b\nx,y\n", [["a", "b"], ["x", "y"]]),
        ("a, b\n\nx, y\n", [["a", "b"], ["x", "y"]]),
        ("a,b\n\nx,y\nz,1\n", [["a", "b"], ["x", "y"], ["z", "1"]]),
        ("a,b\n", [["a", "b"]]),
    ],
)
def test_awkward_tables(text, table):
    assert grid(text) == table


@pytest.mark.parametrize("encoding", ["utf-8", "gb18030", "utf-16"])
@pytest.mark.parametrize("start", [0, 30_000])
def test_chinese_after_much_ascii_and_control_codes(encoding, start):
    text = "name\n" + "Harbour coffee\n" * start + "\x1b[31m\x07red\n北京青松\n"
    assert grid(text.encode(encoding))[-2:] == [["\x1b[31m\x07red"], ["北京青松"]]


def test_options_override_what_is_found(howalike, file):
    name = file("a.txt", "x:y", "имя:город", "Иван:Тверь", encoding="cp1251")
    run = howalike("dedupe", name, "-c", "ИМЯ", "--drop", "--encoding", "cp1251", "--separator", ":", "--header-row", 2)
    assert run.rows == [{"имя": "Иван", "город": "Тверь"}]
    assert howalike("dedupe", file("b.csv", "Acme", "Tea"), "--header-row", 0).column("text") == ["Acme", "Tea"]


def test_what_is_passed_over_is_told(howalike, file):
    run = howalike("dedupe", file("a.csv", "Title", "id,name", '1,"', '2,"', "", "3,Total"), "-c", "name")
    assert all(
        words in run.err for words in ("1 row above", "'Title'", "1 empty row", "line breaks in 1 row", "a total")
    )


SALES = [["Tea", 1200.5, 3], ["Jam", 7, 4], ["Oats", 10, 5]]


@pytest.mark.parametrize(
    ("above", "below"),
    [
        ([["", "EUR", "kg/m²"]], []),
        ([["unit", "（万元）", "-"]], [["合计", 1217.5, 12]]),
        ([], [["Grand total:", 1218, 4]]),
        ([], [["", 1217.5, 12]]),
        ([], [["Total", 1217.5, ""], ["Source: our tills", "", ""]]),
    ],
)
def test_rows_of_units_and_totals_are_not_compared(howalike, file, above, below):
    clean, rows = [["name", "x", "y"], *SALES], [["name", "x", "y"], *above, *SALES, *below]
    assert grid(written(rows)) == grid(written(clean), "b.csv")
    assert grid(None, workbook(Data=rows)) == clean
    assert "--all-rows" in howalike("dedupe", "a.csv").err
    assert "--all-rows" not in howalike("dedupe", "a.csv", "--all-rows").err
    for name in "a.csv", "a.xlsx":
        assert howalike("dedupe", name, "--drop").out == written(rows)


@pytest.mark.parametrize(
    "rows",
    [
        [*SALES, ["Total", 90, 2]],
        [*SALES, ["Milk", 1217.5, 12]],
        [*SALES, ["", 1217.5, 1]],
        [["", "NA", "-"], *SALES],
        [["m", "", ""], *SALES],
        [["", "unknown", ""], *SALES],
    ],
)
def test_rows_that_only_look_like_units_or_totals_stay(rows):
    assert len(grid(written([["name", "x", "y"], *rows]))) == 5


def test_workbooks(howalike):
    workbook(corner=(2, 1), Notes=[["Read me"]], Data=[["Our suppliers"], [], HEADER, ROWS[0], [], *ROWS[1:]])
    assert grid(None, "a.xlsx") == [HEADER, *ROWS]
    name = workbook(Old=[["name", "n"], ["Acme", 1]], New=[["name", "n"], ["ACME", 2]])
    assert "'New'" in howalike("dedupe", name).err
    assert howalike("dedupe", name, "--sheet", "new").column("n") == ["2"]
    (row,) = howalike("match", name, name, "--sheet", 2, "--sheet", "Old").rows
    assert (row["n"], row["match_n"]) == ("2", "1")
    assert "Did you mean 'New'" in howalike("dedupe", name, "--sheet", "Neww").err


def test_a_sheet_keeps_its_types():
    first = [1, 0.1234567890123, date(2024, 1, 31), datetime(2024, 1, 31, 12), True, "007"]
    workbook(Data=[["Title"], [*"abcdefgh"], [*first, 5, True], [*first, "NA", 2]])
    assert grid(None, "a.xlsx")[1:] == [[*first, "5", "true"], [*first, "NA", "2"]]


def test_typed_formats():
    records = [dict(zip(HEADER, row)) for row in ROWS]
    pl.DataFrame(records).write_parquet("a.parquet")
    lines = "\r\n\r\n".join(map(json.dumps, records))
    tables = grid(None, "a.parquet"), grid(lines, "a.jsonl"), grid(json.dumps(records, indent=2), "a.json")
    assert (*tables, grid(f"```json\n{lines}\n```", "a.jsonl")) == ([HEADER, *ROWS],) * 4
    odd = '{"a": 1, "b": NaN, "c": 1e0}\n{"a": "x", "b": 2, "d": 123456789012345678901234567890, "e": [1, 2.5]}'
    Path("odd.jsonl").write_text(odd)
    table = read_table(Path("odd.jsonl"))
    assert [table.values(name)[1] for name in "abcde"] == ["x", "2", None, "1234567890" * 3, "[1, 2.5]"]


def test_json_whose_keys_and_types_change_far_down():
    records = [{"a": n} for n in range(9000)] + [{"b": "7", "a": "x"}] + [{"b": None, "c": [True]}] * 4000
    Path("a.jsonl").write_text("\n".join(map(json.dumps, records)))
    frame = read_table(Path("a.jsonl")).frame
    kinds = {int: "number", str: "text", list: "json", type(None): None}
    assert frame.columns == ["a", "b", "c"]
    for key in "abc":
        values = [record.get(key) for record in records]
        texts = [value if isinstance(value, str | None) else json.dumps(value) for value in values]
        assert frame[key].struct["text"].to_list() == texts
        assert frame[key].struct["kind"].to_list() == [kinds[type(value)] for value in values]
    Path("a.jsonl").write_text("\n".join(map(json.dumps, [*records, 5])))
    with pytest.raises(ValueError, match="row 13002, must be an object"):
        read_table(Path("a.jsonl"))


@pytest.mark.parametrize("data", [CLEAN.encode(), SAVED["gzip"], b'{"name": "#1 Caf\\u00e9"}'])
def test_standard_input(howalike, monkeypatch, data):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    assert howalike("dedupe", "-", "-c", "name").column("name")[0] == "#1 Café"


def test_every_line_of_text_is_an_item():
    Path("a.TXT").write_bytes('a,b\r\n\n"c\x0c\u2028d\r#e'.encode("utf-16"))
    assert Source(Path("a.TXT")).read_lines() == read_table(Path("a.TXT")).cells["text"].to_list()
    assert Source(Path("a.TXT")).read_lines() == ["a,b", "", '"c\x0c\u2028d', "#e"]


def test_a_folder_of_parquet_parts():
    Path("parts").mkdir()
    for n in range(12):
        pl.DataFrame({"n": [n]}).write_parquet(f"parts/part.{n}.parquet")
    Path("parts/_SUCCESS").touch()
    assert read_table(Path("parts")).cells["n"].to_list() == list(range(12))


def test_a_folder(howalike, file):
    Path("essays/late").mkdir(parents=True)
    file("essays/a.txt", "北京青松科技", "第二行", encoding="gb18030")
    file("essays/late/b.md", "北京青松科技", "第二行")
    file("essays/.hidden", "x")
    file("essays/c.pdf", "%PDF-1.7")
    run = howalike("dedupe", "essays")
    assert (run.column("file"), run.column("group"), "c.pdf" in run.err) == (["a.txt", "late/b.md"], ["1", "1"], True)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"", "is empty"),
        ("a.csv", b"name,city\nTea,Hull\nAcme, Inc,York\n", "row 2: 3 cells under 2"),
        ("a.csv", "name\nCafé\n".encode("utf-16")[:-1], "--encoding"),
        ("a.csv.gz", SAVED["gzip"][:30], "damaged"),
        ("a.xlsx", b"PK\x03\x04 cut short", "damaged"),
        ("a.xls", b"\xd0\xcf\x11\xe0" + bytes(600), "damaged"),
        ("a.parquet", b"PAR1\x15 cut short", "damaged"),
        ("a.npy", b"\x93NUMPY\x01", "damaged"),
        ("a.howalike", b"PK\x03\x04", "only match takes"),
        ("a.pdf", b"%PDF-1.7", "not a table"),
        ("a.jsonl", b'{"a": 1}\n{"a": }', "line 2"),
        ("a.jsonl", rb'{"a": "\ud83d!"}', "half of a character"),
        ("a.jsonl", rb'{"a": "\ude00"}', "half of a character"),
        ("a.jsonl", b'"Acme"', "must be an object"),
        ("a.fasta", b"ACGT\n", "a.fasta"),
    ],
)
def test_a_bad_file_gives_one_message(howalike, name, content, message):
    Path(name).write_bytes(content)
    run = howalike("dedupe", name)
    assert (run.code, run.out, run.err.count("\n")) == (2, "", 1)
    assert message in run.err


def test_limits(howalike, file, monkeypatch):
    assert "row 2, column 'text' is longer" in howalike("dedupe", file("a.txt", "a", "b" * 10_000_001)).err
    assert len(grid("a,b\n1," + "中" * 4_000_000)[1][1]) == 4_000_000
    with xlsxwriter.Workbook("far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "name")
        sheet.write("XFD1048576", "stray")
    assert "stray cells" in howalike("dedupe", "far.xlsx").err
    Path("a.csv.gz").write_bytes(gzip.compress(bytes(2**20)) * 5000)
    monkeypatch.setattr(limits, "most_unpacked", lambda packed: 1000)
    for name in "a.csv.gz", workbook(Data=ROWS):
        assert "unpacks to more" in howalike("dedupe", name).err


@pytest.mark.parametrize(
    ("name", "rows", "column"),
    [
        ("大学排名_gbk.csv", 820, "学校名称"),
        ("bikes_latin1_semicolon.csv", 310, "Côte-Sainte-Catherine"),
        ("douban_top250.xls", 250, "评分"),
    ],
)
def test_public_files(name, rows, column):
    table = read_table(data_file(f"messy/{name}"))
    assert (len(table), table.values(column).count()) == (rows, rows)
    assert np.isfinite(table.numbers(table.measure_columns())[0]).all()
