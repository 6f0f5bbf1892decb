"""What the reader has to find out: headers, totals, encodings and formats. No guess costs a row."""

import bz2
import io
import lzma
import tarfile
import zipfile
from pathlib import Path

import polars as pl
import pytest
from xopen import xopen

from howalike.tables.reading import read_table

pytestmark = pytest.mark.usefixtures("howalike")  # for its empty folder


@pytest.mark.parametrize(
    "lines",
    [
        ["id,name,rank", "1,Shell,5", "2,BP,9", "3,Total,7"],
        ["name,rank", "Shell,1", "BP,2", "Total,3"],
        ["name,amount", "Ann,10", "Bob,20", "Total,30", "Carl,", "Dora,"],
        ["truth,name", "N,N", "1,1", "2,2", "N,3"],
        ["truth,name", "A,A", "1,1", "2,2"],
        ["id,name", "a,kg", "b,1", "c,2", "d,kg2", "e,x"],
    ],
)
def test_weak_evidence_sets_no_row_aside(howalike, file, lines):
    assert not read_table(Path(file("a.csv", *lines))).set_aside
    assert howalike("dedupe", "a.csv", "-c", "name", "--drop").out.splitlines() == lines


def test_a_class_is_no_unit(howalike, file):
    file("a.csv", "truth,pred", "N,N", "1,1", "2,2", "N,1")
    howalike("score", "a.csv", "--truth", "truth", "--predicted", "pred", "-o", "x.csv")
    assert pl.read_csv("x.csv")["true"].sum() == 4


def test_rows_that_are_set_aside_count_in_row_numbers(howalike, file):
    file("a.csv", "name,x,y", ",kg,EUR", "Tea,1,5", "tea,1,5", "Total,2,10", "Source: our tills")
    assert howalike("dedupe", "a.csv", "-c", "name").column("group") == [*"12245"]
    run = howalike("pairs", "a.csv", "-c", "x", "-c", "y", "--max-distance", 100)
    assert (run.column("left"), run.column("right"), "missing" in run.err) == (["2"], ["3"], False)
    assert howalike("match", file("b.txt", "Total"), "a.csv").column("status") == ["none"]
    assert howalike("match", "b.txt", "a.csv", "--all-rows").column("status") == ["match"]


@pytest.mark.parametrize(
    ("lines", "columns", "rows", "remark"),
    [
        (["ann@example.com", "bob@example.com", "ann@example.com"], ["text"], 3, True),
        (["Ann,https://example.com/a", "Bob,https://example.com/b"], ["column_1", "column_2"], 2, True),
        (["+44 20 7946 0000", "+44 20 7946 0001"], ["text"], 2, True),
        (["Ann,2024-01-31", "Bob,2024-02-29"], ["column_1", "column_2"], 2, True),
        (["name,2024-01-31", "Ann,08:30", "Bob,09:00"], ["name", "2024-01-31"], 2, False),
        (["Ann,10", "Bob,20", "Carl,30"], ["Ann", "10"], 2, True),
        (["2024-01-31,2024-02-29", "1,2", "3,4"], ["2024-01-31", "2024-02-29"], 2, False),
        (["company", "Acme Co.,Ltd", "Birch Co.,Ltd", "Delta GmbH", "Cedar Co.,Ltd"], ["company"], 4, False),
        (["company", "Acme Co.,Ltd", "Birch Co.,Ltd"], ["company"], 2, False),
        (["company", "Acme,Inc", "Birch Co.,Ltd", "Delta GmbH"], ["company"], 3, False),
        (["company name", "", "IBM", "SAP", "BASF"], ["company name"], 3, True),
        (["e-mail,www", "ann@example.com,www.example.com"], ["e-mail", "www"], 1, False),
    ],
)
def test_headers_in_doubt(file, lines, columns, rows, remark):
    table = read_table(Path(file("a.csv", *lines)))
    assert (table.cells.columns, len(table)) == (columns, rows)
    assert ("`header_row`" in " ".join(table.source.remarks)) == remark


def test_a_header_row_that_is_given_settles_the_separator(howalike, file):
    file("a.csv", "company", "Acme,Inc", "Birch,LLC", "Cedar,Ltd")
    assert "--header-row" in howalike("dedupe", "a.csv", "-c", "company").err
    assert howalike("dedupe", "a.csv", "--header-row", 1).column("company") == ["Acme,Inc", "Birch,LLC", "Cedar,Ltd"]


@pytest.mark.parametrize("copies", [1, 10])
@pytest.mark.parametrize(
    ("encoding", "rows"),
    [
        ("shift_jis", ["山田太郎,東京都", "高橋さくら,北海道"]),
        ("big5", ["陳大文,臺北市", "林小華,高雄市"]),
        ("euc_kr", ["김민수,서울", "이영희,부산"]),
        ("cp1251", ["Иванов,Москва", "Петрова,Тверь"]),
        ("cp1254", ["Yılmaz,İstanbul", "Doğan,Muğla"]),
        ("cp1252", ["Muñoz,£5", "Ann,6"]),
        ("cp1252", ["Ann,€5", "Bob,6"]),
        ("gbk", ["北京青松科技,€5", "上海云图,单价€6"]),
        ("utf-8", ["第一,€5", "😀,À"]),
    ],
)
def test_encodings(howalike, encoding, rows, copies):
    text = "\n".join(["name,city", *rows * copies])
    euro = b"\x80" if encoding == "gbk" else "€".encode(encoding, "ignore")  # Python's GBK has none.
    Path("a.csv").write_bytes(euro.join(part.encode(encoding) for part in text.split("€")))
    assert list(map(",".join, read_table(Path("a.csv")).cells.rows())) == rows * copies


def test_polish_gets_a_remark(howalike, file):
    file("a.csv", "name", "Łukasz Wałęsa", "Małgorzata", encoding="cp1250")
    assert "--encoding" in howalike("dedupe", "a.csv").err
    assert howalike("dedupe", "a.csv", "--encoding", "cp1250").column("name")[1] == "Małgorzata"


def test_one_encoding_for_two_files_leaves_unicode_alone(howalike, file):
    names = file("a.csv", "name", "Молоко", "Сметана", encoding="cp1251"), file("b.csv", "name", "Молоко", "Сметана")
    for order in names, names[::-1]:
        assert howalike("match", *order, "--encoding", "cp1251").column("status") == ["match"] * 2
    file("c.txt", "学习", encoding="gbk")  # which is valid UTF-8 too
    assert howalike("dedupe", "c.txt", "--encoding", "gbk").column("text") == ["学习"]


def test_a_test_set_counts_as_a_second_file_and_a_mapping_does_not(howalike, file):
    question = "Какая река течёт через город Порту"
    names = file("a.txt", question, "Добрый вечер", encoding="cp1251"), "--against", file("b.txt", question)
    assert howalike("dedupe", *names, "--encoding", "cp1251").column("keep") == ["false", "true"]
    name = file("c.txt", "学习", encoding="gbk")  # which is valid UTF-8 too
    assert howalike("standardize", name, "--mapping", "m.csv", "--encoding", "gbk").column("text") == ["学习"]


def test_each_file_takes_its_own_options(howalike, file):
    left = file("a.txt", "x:y:who", "1,234:0:Łukasz", encoding="cp1250")
    right = file("b.txt", "notes", "x/y/who", "1,234/0/Иван", encoding="koi8-r")
    options = {"encoding": ("cp1250", "koi8-r"), "separator": ":/", "header-row": "12", "decimal": ("point", "comma")}
    given = [f"--{name}={value}" for name, values in options.items() for value in values]
    (row,) = howalike("match", left, right, "-c", "x", "-c", "y", *given).rows
    assert (row["who"], row["match_who"], float(row["distance"])) == ("Łukasz", "Иван", pytest.approx(1234 - 1.234))


def test_parquet_in_folders_of_keys():
    for year, code in (2023, "007"), (2024, "a%20b"):
        (folder := Path(f"parts/year={year}/code={code}")).mkdir(parents=True)
        pl.DataFrame({"n": [year - 2000]}).write_parquet(folder / "part-0.snappy.parquet")
        (folder / ".part-0.snappy.parquet.crc").touch()
    Path("parts/_SUCCESS").touch()
    assert read_table(Path("parts")).cells.to_dict(as_series=False) == {
        "n": [23, 24],
        "year": [2023, 2024],
        "code": ["007", "a b"],
    }


@pytest.mark.parametrize(
    "text", ['{\n "data": [{"name": "Ann"}, {"name": "Bob"}]\n}', '{"n":2,"rows":[{"name":"Ann"},{"name":"Bob"}]}']
)
def test_json_rows_under_one_key(howalike, file, text):
    run = howalike("dedupe", file("a.json", text))
    assert (run.column("name"), "under the key" in run.err) == (["Ann", "Bob"], True)


def zipped(part):
    with zipfile.ZipFile(held := io.BytesIO(), "w") as archive:
        archive.writestr(part, "name\nAnn\n")
    return held.getvalue()


def tarred():
    with tarfile.open(fileobj=(held := io.BytesIO()), mode="w") as archive:
        archive.addfile(tarfile.TarInfo("a.csv"))
    return held.getvalue()


FEATHER = pl.DataFrame({"name": ["Ann"]}).write_ipc(None).getvalue()


@pytest.mark.parametrize(
    ("name", "content", "called"),
    [
        ("a.xls", b"<html><table>\n<tr><td>name</td></tr>\n</table></html>", "a web page"),
        ("a.xls", b'<?xml version="1.0"?>\n<Workbook/>', "XML"),
        ("a.xml", b"<rows>\n<row/>\n</rows>", "XML"),
        ("a.json", b'{"name": {"0": "Ann", "1": "Bob"}}', "not a list of rows"),
        ("a.json", b'{"old": [{"a": 1}], "new": [{"a": 2}]}', "not a list of rows"),
        ("a.feather", FEATHER, "Feather"),
        ("a.csv", FEATHER, "binary data"),
        ("a", tarred(), "binary data"),
        ("a.csv.zip", zipped("a.csv"), "an archive"),
        ("a.ods", zipped("content.xml"), "OpenDocument"),
        ("a.xlsx", zipped("xl/workbook.bin"), "other than xlsx"),
        ("a.parquet", b"version https://git-lfs.github.com/spec/v1\nsize 5\n", "LFS"),
    ],
)
def test_other_formats_are_refused_by_name(howalike, name, content, called):
    Path(name).write_bytes(content)
    run = howalike("dedupe", name)
    assert (run.code, run.out, called in run.err, "damaged" in run.err) == (2, "", True, False)


@pytest.mark.parametrize("packing", ["gz", "bz2", "xz", "zst"])
def test_packed_files(howalike, packing):
    for name, text in (f"z.fa.{packing}", ">a\nTTAC\nGTTT\n"), (f"a.txt.{packing}", "Ann\n"):
        with xopen(name, "w", threads=0) as packed:
            packed.write(text)
    assert howalike("find", "ACGT", f"z.fa.{packing}").column("id") == ["a"]
    assert howalike("dedupe", f"a.txt.{packing}").column("text") == ["Ann"]


@pytest.mark.parametrize("pack", [bz2.compress, lzma.compress])
def test_a_packed_file_that_is_cut_short(howalike, pack):
    Path("a").write_bytes(pack(b"name\nAnn\n")[:-9])
    assert "cannot be unpacked" in howalike("dedupe", "a").err


def test_a_hunspell_dictionary(howalike, file):
    words = file("en.dic", "4", "cat/SM", "walk/ADGS po:verb", "dog\tst:dog", "AC\\/DC")
    run = howalike("spell", file("a.txt", "cat walk dog wxlk"), "--dictionary", words)
    assert (run.column("word"), run.column("suggestions")) == (["wxlk"], ["walk"])


def test_a_row_of_units_changes_no_choice_of_columns(howalike, file):
    file("a.csv", "case,truth,p,x", ",,%,kg", *(f"{n},{n % 2},{n % 2 * 50 + n},{n % 5}" for n in range(12)))
    assert read_table(Path("a.csv")).measure_columns() == ["truth", "p", "x"]
    assert howalike("score", "a.csv", "--truth", "truth", "--predicted", "truth").code == 0


def test_binary_files_in_a_folder_are_passed_over(howalike, file):
    Path("in").mkdir()
    Path("in/a.bin").write_bytes(bytes(range(256)))
    file("in/b.txt", "Ann", encoding="utf-32")
    run = howalike("dedupe", "in")
    assert (run.column("text"), "'a.bin'" in run.err) == (["Ann\n"], True)
