"""Whatever a file holds, it is read rightly or refused by name."""

import gzip
import io
import random
import zipfile
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import xlsxwriter

from howalike.records.exact.rules import Rules
from howalike.tables import limits, sequences
from howalike.tables.dictionaries import read_dictionary
from howalike.tables.reading import read_table
from howalike.tables.sources import Source
from howalike.tasks.utterances import read_both

pytestmark = pytest.mark.usefixtures("howalike")  # for its empty folder
SHEET = "xl/worksheets/sheet1.xml"
ODD = [*'",;\t|\n\r \0\x1f\x02\ufeff中٣²１*>@+-:.%', "\r\n", "\\ud800", "{}", "[[1]]", "NaN", "9" * 5000, "sep=;\n"]


def saved(write):
    write(file := io.BytesIO())
    return file.getvalue()


def workbook(*rows):
    with xlsxwriter.Workbook(file := io.BytesIO(), {"in_memory": True, "default_date_format": "yyyy-mm-dd"}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            for place, cell in enumerate(row):
                error = str(cell).startswith("#")
                sheet.write_formula(number, place, "=A1", None, cell) if error else sheet.write(number, place, cell)
    return file.getvalue()


def with_sheet_changed(data, change):
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(file := io.BytesIO(), "w") as new:
        for part in old.namelist():
            new.writestr(part, change(old.read(part)) if part == SHEET else old.read(part))
    return file.getvalue()


def damaged(data, chance):
    data = bytearray(data)
    for _ in range(chance.choice([1, 1, 2, 5])):
        at = chance.randrange(len(data) + 1)
        new = chance.choice([chance.choice(ODD).encode(), chance.choice(ODD).encode(), chance.randbytes(1), b""])
        data[at : at + chance.choice([0, 0, 1, 3, 30])] = new
    return bytes(data)


def path_of(name, data):
    Path(name).write_bytes(data.encode() if isinstance(data, str) else data)
    return Path(name)


def as_a_command_would(path):
    table = read_table(path)
    for name in table.text_columns:
        Rules(table.values(name))
    if columns := table.measure_columns():
        table.numbers(columns)


def streamed(path):
    return [
        record for batch in sequences.stream_sequences(Source(path), 3) for record in zip(batch.ids, batch.sequences)
    ]


SOUND = [
    ("a.csv", 'id,name,x\n1,"a, b",1.5\n2,中文,"1,5"\n'.encode(), as_a_command_would),
    ("b.csv", b"Title\n\na;b\n1;2,5\n", as_a_command_would),
    ("a.csv.gz", gzip.compress(b"a,b\n1,2\n", mtime=0), as_a_command_would),
    ("a.jsonl", b'{"a":"x","v":[1,2]}\n{"a":"y","v":[1.5,2],"o":{"k":null}}\n', as_a_command_would),
    ("a.xlsx", workbook(["id", "name"], [1, "a b"], [2.5, "#N/A"]), as_a_command_would),
    ("a.npy", saved(lambda file: np.save(file, np.eye(2))), as_a_command_would),
    ("a.fa", b">a x\nACGT\nAC\n>b\nGG\n", as_a_command_would),
    ("b.fa", b">a x\nACGT\nAC\n>b\nGG\n", streamed),
    ("a.fq", b"@a\nAC\n+\nII\n@b\nG\n+\nI\n", streamed),
    ("words.txt", b"the 5\ncat 3\n", lambda path: read_dictionary(Source(path))),
    ("said.txt", b"u1 a b\nu2 c\n", lambda path: read_both(Source(path), Source(path), True)),
]


@pytest.mark.filterwarnings("ignore:Reading `.npy`")
@pytest.mark.parametrize(("name", "data", "read"), SOUND, ids=[name for name, _, _ in SOUND])
def test_random_damage(name, data, read):
    chance = random.Random(name)
    read(path_of(name, data))
    for turn in range(60):
        inside = name.endswith("xlsx") and turn % 2
        bad = with_sheet_changed(data, lambda xml: damaged(xml, chance)) if inside else damaged(data, chance)
        try:
            read(path_of(name, bad))
        except ValueError as error:
            assert name in str(error), bad


def test_codes_of_any_text_agree_with_themselves():
    chance, parts = random.Random(0), [*ODD[:-2], *"0123456789", "十", "二", "ml", "ii", "th", "/"]
    texts = pl.Series(["".join(chance.choices(parts, k=chance.randrange(12))) for _ in range(3000)])
    assert not Rules(texts, texts).differ(np.arange(3000), np.arange(3000)).any()


def test_order_matters_among_bare_numbers_alone():
    rules = Rules(pl.Series(["floor 3 room 5", "LG 42 TV 42LG30"]), pl.Series(["floor 5 room 3", "LG 42LG30 42"]))
    assert rules.conflict(np.arange(2), np.arange(2)).tolist() == [True, False]


def test_errors_in_a_sheet_come_out_as_they_went_in_and_match_nothing(howalike):
    path_of("a.xlsx", workbook(["name", "x"], ["#N/A", 1], ["#N/A", "#DIV/0!"], ["Acme", 2]))
    run = howalike("dedupe", "a.xlsx", "--column", "name")
    assert [(row["name"], row["x"], row["keep"]) for row in run.rows] == [
        ("#N/A", "1", "true"),
        ("#N/A", "#DIV/0!", "true"),
        ("Acme", "2", "true"),
    ]
    assert "dtype" not in run.err


def test_errors_in_an_old_sheet():
    table = read_table(Path(__file__).with_name("errors.xls"))
    assert table.cells.rows() == [("Acme", "1"), ("#N/A", "2"), ("Jam", "#DIV/0!")]


def test_numbers_and_dates_among_text_are_not_altered():
    cells = [1e-12, 1234.56789012345, date(2023, 3, 15), "2023-03-15 00:00:00", "1.50", "none"]
    table = read_table(path_of("a.xlsx", workbook(["x"], *([cell] for cell in cells))))
    assert table.cells["x"].to_list() == list(map(str, cells))


def test_a_far_cell_is_refused_though_the_sheet_hides_it():
    data = with_sheet_changed(workbook(["a"], [1]), lambda xml: xml.replace(b'<c r="A2"', b'<c r="XFD1000000"'))
    with pytest.raises(ValueError, match="1,000,000 rows and 16,384 columns"):
        read_table(path_of("a.xlsx", data))


def test_a_small_parquet_file_of_endless_rows_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MOST_CELLS", 1000)
    data = saved(pl.select(a=pl.repeat(0, 10**6)).write_parquet)
    with pytest.raises(ValueError, match="1,000,000 rows"):
        read_table(path_of("a.parquet", data))


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.fa", "\ufeff>样本\nACGT\n"), ("a.fa", "\n\n>样本\r\nAC\r\nGT\r\n\r\n"), ("a.fq", "@样本\nACGT\n+\nIIII\n\n")],
)
def test_sequences_saved_from_an_editor(name, text):
    assert streamed(path_of(name, text)) == read_table(Path(name)).cells.select("id", "sequence").rows()
    assert streamed(Path(name)) == [("样本", "ACGT")]


def test_a_sequence_that_is_not_ascii_is_refused():
    with pytest.raises(ValueError, match="not ASCII"):
        streamed(path_of("a.fa", ">a\nAC中GT\n"))


@pytest.mark.parametrize(
    ("name", "text", "rows"),
    [
        ("a.jsonl", '{"a":9007199254740993}\n{"a":1.5}', [("9007199254740993",), ("1.5",)]),
        ("a.jsonl", '{"":1,"column_0":2,"*":3,"* ":4}', [(1, 2, 3, 4)]),
        ("a.jsonl", '{"a":1}\n{"a":true,"b":[1,"x"]}', [("1", None), ("true", '[1, "x"]')]),
        ("a.jsonl", '{"a":"\\ud83d\\ude00","b":[1.5]}\n{"c":1}', [("😀", [1.5], None), (None, None, 1)]),
        ("a.csv", "name\na\x1fb\n", [("a\x1fb",)]),
    ],
)
def test_odd_but_sound_files(name, text, rows):
    assert read_table(path_of(name, text)).cells.rows() == rows
