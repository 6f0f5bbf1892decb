"""Ordinary inputs are neither changed, lost nor rejected under the default settings."""

import codecs
import csv
import gzip
import io
import sys
import warnings
import zipfile
from compression import zstd
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from howalike.runtime.atomic import atomic_write
from howalike.runtime.warning_filters import suppress_user_warnings
from howalike.tables import delimited, original
from howalike.tables.python_values import build_frame_from_columns, build_frame_from_rows
from howalike.tables.reading import read_table
from howalike.tables.shards import text_pieces
from howalike.tables.sources import Source
from howalike.tables.writing import write_table

pytestmark = pytest.mark.usefixtures("howalike")  # changes to an empty directory
CASES = Path(__file__).parent / "cases"
EXACT = "--metric", "levenshtein", "--max-distance", 0
AMBIGUOUS_NAMES = ["Zieliński", "Kamińska"]  # Windows-1252 has ñ where Windows-1250 has ń.
EXTREME_DATES = [datetime(9999, 12, 31), datetime(1500, 1, 1)]


def read_rows(path):
    return read_table(Path(path)).cells.rows()


def write_workbook(rows, **options):
    with xlsxwriter.Workbook("a.xlsx", {"default_date_format": "yyyy-mm-dd", **options}) as workbook:
        worksheet = workbook.add_worksheet()
        for index, row in enumerate(rows):
            worksheet.write_row(index, 0, row)


def edit_workbook(part_name, old, new):
    with zipfile.ZipFile("a.xlsx") as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    assert old in parts[part_name]
    parts[part_name] = parts[part_name].replace(old, new)
    with zipfile.ZipFile("a.xlsx", "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)


def test_int96_dates_are_read_exactly(howalike):
    run = howalike("dedupe", CASES / "int96.parquet", "-c", "c")
    assert run.column("c") == ["9999-12-31 00:00:00", "1500-01-01 00:00:00"]


@pytest.mark.parametrize("store_schema", [False, True])
def test_int96_dates_are_copied_exactly_between_shards(howalike, store_schema):
    columns = {"text": ["Ann", "Bob"], "date": EXTREME_DATES, "nested": [[{"at": value}] for value in EXTREME_DATES]}
    Path("in").mkdir()
    pq.write_table(pa.table(columns), "in/a.parquet", use_deprecated_int96_timestamps=True, store_schema=store_schema)
    assert read_table(Path("in")).cells.to_dict(as_series=False) == columns
    assert howalike("dedupe", "in", "-c", "text", *EXACT, "--drop", "-o", "out/").code == 0
    assert pq.read_table("out/a.parquet").to_pydict() == columns


@pytest.mark.parametrize(("is_int96", "nanoseconds"), [(True, 1_234_567_891), (False, 1_234_567_891), (False, 0)])
def test_nanosecond_timestamps_keep_their_unit(is_int96, nanoseconds):
    table = pa.table({"time": pa.array([nanoseconds], pa.timestamp("ns"))})
    pq.write_table(table, "a.parquet", use_deprecated_int96_timestamps=is_int96, store_schema=False)
    column = read_table(Path("a.parquet")).cells["time"]
    assert (column.dtype, column.to_physical().to_list()) == (pl.Datetime("ns"), [nanoseconds])


def test_uncalculated_formulas_match_nothing(howalike):
    run = howalike("dedupe", CASES / "uncalculated_formulas.xlsx", "-c", "full")
    assert run.column("group") == ["1", "2", "3"]
    assert run.column("full") == [f'=A{row}&" "&B{row}' for row in (2, 3, 4)]
    assert "3 formulas with no stored value" in run.err


def test_calculated_zero_is_a_result():
    with xlsxwriter.Workbook("a.xlsx") as workbook:
        worksheet = workbook.add_worksheet()
        worksheet.write_row(0, 0, ["calculated", "placeholder", "constant"])
        for row_index, result in (1, 0), (2, 5):
            worksheet.write_formula(row_index, 0, f"={result}", None, result)
            worksheet.write_row(row_index, 1, ["=1-1", 0])
    assert read_rows("a.xlsx") == [(0, None, 0), (5, None, 0)]
    edit_workbook("xl/workbook.xml", ' fullCalcOnLoad="1"', "")
    assert read_rows("a.xlsx") == [(0, 0, 0), (5, 0, 0)]


@pytest.mark.parametrize(
    "values",
    [
        *(["Ann", missing] for missing in (None, np.nan, np.float32("nan"), pd.NA, pd.NaT, pa.scalar(None))),
        np.array(["Ann", pd.NA], object),
        pd.Series(["Ann", None]),
        pd.Series(["Ann", None]).array,
        pd.Series(["Ann", None]).to_numpy(),
        pa.array(["Ann", None]),
        pd.array([123456789012345678, None], "Int64"),
    ],
)
def test_missing_values_become_null(values):
    expected = [(123456789012345678 if isinstance(values, pd.arrays.IntegerArray) else "Ann",), (None,)]
    assert build_frame_from_columns({"name": values}).rows() == expected
    assert build_frame_from_rows([{"name": value} for value in values]).rows() == expected


def test_sparse_first_rows_are_not_discarded(howalike):
    run = howalike("dedupe", CASES / "sparse_first_rows.csv", "--drop")
    assert (run.code, run.out) == (2, "")
    assert "--header-row 0" in run.err
    assert len(howalike("dedupe", CASES / "sparse_first_rows.csv", "--drop", "--header-row", 0).rows) == 5


@pytest.mark.parametrize(
    "lines",
    [
        ["Ann de Vries,,", "Ivo Brandt,Dunmere,member", "Mia Thackeray,Oxcombe,guest"],
        ["Ann Pryce,,", ",,", "Ivo Brandt,Dunmere,member", "Mia Thackeray,Oxcombe,guest"],
        ["Ann,,", "Ivo,ivo@example.com,3", "Mia,mia@example.com,4", "Zoe,zoe@example.com,5"],
        [",,7", "Ivo,Dunmere,3", "Mia,Oxcombe,4", "Zoe,Pellam,5"],
        ["张三,,", "李四,北京,会员", "王五,上海,访客"],
        ["name,,", "Mug,small,green", "Jug,large,white"],
    ],
)
def test_ambiguous_row_above_the_table_is_an_error(file, sheet, lines):
    for name in file("a.csv", *lines), sheet(*([value or None for value in line.split(",")] for line in lines)):
        with pytest.raises(ValueError, match=r"row 1 of .* `header_row=0`"):
            read_rows(name)


@pytest.mark.parametrize(
    "lines",
    [
        ["Customer List,,", "Name,Street,Town", "Ann Pryce,9 Mill Road,Elmsby", "Ivo Brandt,4 Quay Lane,Dunmere"],
        ["客户,,", "姓名,城市,电话", "张三,北京,5550101", "李四,上海,5550102", "王五,天津,5550103"],
        ["Customers in 2024,", ",", "Name,Town", "Ann,Elmsby", "Ivo,Dunmere"],
        ["Source: our tills,", "Name,Town", "Ann,Elmsby", "Ivo,Dunmere"],
    ],
)
def test_evident_title_is_skipped(file, lines):
    cells = read_table(Path(file("a.csv", *lines))).cells
    assert [",".join(row) for row in (cells.columns, *cells.rows())] == [line for line in lines if line[-1] != ","]


def test_header_with_unnamed_last_column(howalike):
    run = howalike("dedupe", CASES / "unnamed_last_column.csv", "-c", "name")
    assert (run.column("name"), run.column("column_3")) == (["Mug", "Jug", "Pot"], ["green", "white", "black"])


def test_csv_output_keeps_a_detected_code_page(howalike):
    assert howalike("dedupe", CASES / "cp1250.csv", "--drop", "-o", "x.csv").code == 0
    assert Path("x.csv").read_bytes() == (CASES / "cp1250.csv").read_bytes()
    assert howalike("dedupe", CASES / "cp1250.csv", "-o", "x.xlsx").code == 0
    assert read_rows("x.xlsx")[0][:2] == ("Żaneta", "Łódź")


@pytest.mark.parametrize(
    ("encoding", "names"), [("koi8-r", ["Иванов", "Петрова"]), ("cp850", ["Müller", "Peña"]), ("cp1252", ["£5", "Zoë"])]
)
def test_csv_output_is_intact_whatever_is_detected(howalike, file, encoding, names):
    file("a.csv", "name", *names, encoding=encoding)
    assert howalike("dedupe", "a.csv", *EXACT, "--drop", "-o", "x.csv").code == 0
    assert Path("x.csv").read_bytes() == Path("a.csv").read_bytes()


def test_ambiguous_encoding_is_not_transcoded(howalike, file):
    file("a.csv", "name", *AMBIGUOUS_NAMES, encoding="cp1250")
    file("b.csv", "name,city", f"{AMBIGUOUS_NAMES[0]},北京")
    commands = [("dedupe", "a.csv", "-o", output) for output in ("-", "x.xlsx", "x.tsv", "x.parquet", "x.jsonl")]
    commands += [("match", *inputs, "-o", "x.csv") for inputs in (("a.csv", "b.csv"), ("b.csv", "a.csv"))]
    for command in commands:
        run = howalike(*command, "-c", "name", "--metric", "levenshtein", "--max-distance", 1)
        assert (run.code, run.out, list(Path().glob("x.*"))) == (2, "", []), command
        assert "--encoding cp1250" in run.err
    assert howalike("dedupe", "a.csv", *EXACT, "--drop", "-o", "x.csv").code == 0
    assert Path("x.csv").read_bytes() == Path("a.csv").read_bytes()
    assert howalike("dedupe", "a.csv", *EXACT, "--encoding", "cp1250").column("name") == AMBIGUOUS_NAMES


def test_csv_output_is_utf8_if_added_text_is_outside_the_code_page(file, monkeypatch):
    monkeypatch.setattr(original, "_PIECE_ROWS", 1)
    table = read_table(Path(file("a.csv", "name", "Köln", "Café", encoding="cp1252")))
    write_table(table.beside(pl.DataFrame({"city": ["Hull", "北京"]})), Path("x.csv"))
    assert Path("x.csv").read_bytes() == codecs.BOM_UTF8 + "name,city\nKöln,Hull\nCafé,北京\n".encode()


def test_control_character_is_text():
    assert read_rows(CASES / "control_character.csv")[-1] == ("7", "José\x1f Müller", "Köln")


def test_empty_fill_is_ignored():
    assert read_rows(CASES / "empty_fill.xlsx") == [("m", "x"), (None, "y"), ("h", "hid")]


@pytest.mark.parametrize(
    ("part_name", "old", "new"),
    [
        ("xl/styles.xml", '<family val="2"/>', '<family val="34"/>'),
        ("xl/styles.xml", '<color theme="1"/>', '<color rgb="red"/>'),
        ("xl/styles.xml", "<left/>", '<left style="none" width="1"/>'),
        ("xl/styles.xml", 'name="Normal" xfId="0"', 'xfId="9"'),
        ("xl/workbook.xml", "windowWidth", "WindowWidth"),
        ("xl/sharedStrings.xml", "<t>Ann</t>", '<r><rPr><family val="34"/></rPr><t>A</t></r><r><t>nn</t></r>'),
        ("xl/worksheets/sheet1.xml", 'r="A2"', 'r="A2" s="99"'),
        ("xl/worksheets/sheet1.xml", 'left="0.7"', 'left=""'),
        ("docProps/core.xml", "</dcterms:created>", "?</dcterms:created>"),
    ],
)
def test_invalid_styles_are_ignored(part_name, old, new):
    write_workbook([["name", "born"], ["Ann", date(1980, 3, 21)]])
    edit_workbook(part_name, old, new)
    assert read_rows("a.xlsx") == [("Ann", date(1980, 3, 21))]


@pytest.mark.parametrize("is_inline", [False, True])
@pytest.mark.parametrize(
    ("stored", "expected"),
    [
        ("_x005F_x000D_", "_x000D_"),
        ("a_x0020_b", "a b"),
        ("ax005F_b", "ax005F_b"),
        ("a_x000d_b", "a\rb"),
        ("_xD83D__xDE00_", "😀"),
    ],
)
def test_xlsx_escapes_are_decoded_once(is_inline, stored, expected):
    write_workbook([["name"], ["PLACEHOLDER"]], constant_memory=is_inline)
    edit_workbook("xl/worksheets/sheet1.xml" if is_inline else "xl/sharedStrings.xml", "PLACEHOLDER", stored)
    assert read_rows("a.xlsx") == [(expected,)]


def test_text_that_resembles_escapes_survives_xlsx_output():
    frame = pl.DataFrame(
        {"name": ["_x005F_x000D_", "a_x0020_b", "ax005F_b", "a_x0041_x0042_x0043_", "_x0041\r", "<r>a\rb</r>"]}
    )
    write_table(frame, Path("x.xlsx"))
    assert read_rows("x.xlsx") == frame.rows()


def test_concurrent_xlsx_reads_leave_warning_filters_unchanged():
    write_workbook([["name"], *([f"row {index}"] for index in range(1000))])
    filters = list(warnings.filters)

    def count_rows(_):
        with suppress_user_warnings():
            read_rows("a.xlsx")
        return len(read_rows("a.xlsx"))

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(count_rows, range(9))) == [1000] * 9
    assert warnings.filters == filters


def test_upper_case_suffix_is_compressed(howalike):
    lines = b'{"text": "Ann"}\n{"text": "Bob"}\n'
    Path("in").mkdir()
    Path("in/a.jsonl.GZ").write_bytes(gzip.compress(lines))
    assert howalike("dedupe", "in", *EXACT, "--drop", "-o", "out/").code == 0
    assert gzip.decompress(Path("out/a.jsonl.GZ").read_bytes()) == lines


@pytest.mark.parametrize("suffix", ["zst", "ZST"])
def test_zstd_with_leading_skippable_frame(suffix):
    Path("in").mkdir()
    path = Path(f"in/a.jsonl.{suffix}")
    path.write_bytes(bytes.fromhex("502a4d18 04000000 00000000") + zstd.compress(b'{"text": "Ann"}\n'))
    assert read_rows(path) == read_rows("in") == [("Ann",)]


@pytest.mark.parametrize("key", ["text", "文本"])
def test_repeated_json_key_takes_its_last_value_in_a_shard(file, key):
    path = Path(file("a.jsonl", f'{{"{key}": "first", "{key}": "last"}}', f'{{"{key}": "only"}}'))
    shard_values = [value for read_chunk in text_pieces(Source(path), key) for value in read_chunk()]
    assert shard_values == read_table(path).cells[key].to_list() == ["last", "only"]


def test_directories_above_the_input_are_not_partition_keys():
    for year in "2023", "__HIVE_DEFAULT_PARTITION__":
        (directory := Path(f"run=7/in/year={year}")).mkdir(parents=True)
        pl.DataFrame({"name": ["Ann"]}).write_parquet(directory / "a.parquet")
    assert read_table(Path("run=7/in")).cells.to_dict(as_series=False) == {"name": ["Ann"] * 2, "year": [2023, None]}


def test_csv_is_validated_in_bounded_chunks(monkeypatch):
    rows = [["id", "note"], *([f"r{index}", 'a "b",\nc' * (index % 3) + "."] for index in range(50))]
    csv.writer(buffer := io.StringIO()).writerows(rows)
    monkeypatch.setattr(delimited, "_CHUNK_LENGTH", 37)
    chunks = list(delimited._split_between_rows(buffer.getvalue()))
    assert max(map(len, chunks)) <= 74
    assert [row for chunk in chunks for row in csv.reader(io.StringIO(chunk))] == rows
    Path("a.csv").write_bytes(f'{buffer.getvalue()}last,12" pizza\n'.encode())
    assert read_rows("a.csv") == [*map(tuple, rows[1:]), ("last", '12" pizza')]


def test_scratch_directory_inherits_the_acl_on_windows(monkeypatch):
    modes, mkdir = [], Path.mkdir
    with monkeypatch.context() as patch:
        patch.setattr(Path, "mkdir", lambda path, mode: modes.append(mode) or mkdir(path, mode))
        patch.setattr(sys, "platform", "win32")
        with atomic_write(Path("x.txt")) as temporary:
            temporary.write_text("new")
    assert modes == [0o777]  # Python sets an owner-only ACL for 0o700.
    assert list(Path().iterdir()) == [Path("x.txt")]


def test_wildcards_are_expanded_without_a_shell(howalike, file):
    for name in "a", "b", "[a]":
        file(f"{name}.jsonl", f'{{"text": "{name}"}}')
    assert howalike("dedupe", "?.jsonl", *EXACT).column("text") == ["a", "b"]
    assert howalike("dedupe", "[a].jsonl", *EXACT).column("text") == ["[a]"]
    assert "No such file" in howalike("dedupe", "*.csv").err


def test_locked_output_is_rejected_before_the_input_is_read(howalike, file, monkeypatch):
    open_path = Path.open

    def open_unless_locked(path, mode="r", **options):
        if path.name == "x.xlsx":
            raise PermissionError(13, "Permission denied")
        return open_path(path, mode, **options)

    file("x.xlsx")
    monkeypatch.setattr(Path, "open", open_unless_locked)
    assert "open in another program" in howalike("dedupe", "absent.csv", "-o", "x.xlsx").err
