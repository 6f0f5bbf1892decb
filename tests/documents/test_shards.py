"""Shards in and shards out, through the command and through Python."""

import csv
import io
import json
import random
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
from xopen import xopen

import howalike as ha
from howalike.tables import shard_writing, shards

A, B, C = (" ".join(f"{letter}{n}" for n in range(80)) for letter in ("alpha ", "beta ", "gamma "))
QUESTION = "Which river flows through the city of Porto?"


def write(name, texts):
    (path := Path(name)).parent.mkdir(parents=True, exist_ok=True)
    frame = pl.DataFrame({"id": [f"=n{n}" for n in range(len(texts))], "text": pl.Series(texts, dtype=pl.String)})
    with xopen(path, "wb", threads=0) as file:
        held = io.BytesIO()
        (frame.write_parquet if ".parquet" in name else frame.write_csv if ".csv" in name else frame.write_ndjson)(held)
        file.write(held.getvalue())


def read(name):
    with xopen(name, "rb", threads=0) as file:
        data = file.read()
    return (pl.read_parquet if ".parquet" in name else pl.read_csv if ".csv" in name else pl.read_ndjson)(data)


def listing(folder="."):
    return sorted(path.relative_to(folder).as_posix() for path in Path(folder).rglob("*") if path.is_file())


@pytest.fixture
def two_shards(howalike):
    write("in/a.jsonl", [A, B])
    write("in/b.jsonl", [A, A])


def test_a_folder_of_shards_is_one_table(howalike, two_shards):
    run = howalike("dedupe", "in")
    assert run.column("keep") == ["true", "true", "false", "false"]
    assert run.column("group") == ["1", "2", "1", "1"]
    assert "as documents" in run.err and "4 rows: 2 kept, 2 duplicates" in run.err
    assert howalike("dedupe", "in/b.jsonl", "in/a.jsonl").column("keep") == ["true", "false", "false", "true"]


@pytest.mark.parametrize("suffix", ["jsonl", "jsonl.gz", "json.zst", "csv", "csv.gz", "parquet", "parquet.gz"])
def test_names_and_formats_stay(howalike, suffix):
    names = [f"{name}.{suffix}" for name in ("part-2", "part-10", "part-11", "sub/part-1")]
    for name, texts in zip(names, ([A, f'"{B}",\n'], [f"{A} more", C], [], [B, "short"])):
        write(f"in/{name}", texts)
    Path("in/_SUCCESS").touch()
    assert howalike("dedupe", "in", "-c", "text", "--drop", "-o", "out").code == 0
    assert listing("out") == sorted(names)
    assert read(f"out/{names[0]}").equals(read(f"in/{names[0]}"))
    assert [read(f"out/{names[n]}").rows() for n in (1, 3)] == [[("=n1", C)], [("=n1", "short")]]
    assert howalike("dedupe", "in", "-c", "text", "-o", "marked.v1/").code == 0
    assert read(f"marked.v1/{names[3]}").rows() == [("=n0", B, 2, 1.0, False), ("=n1", "short", 6, 1.0, True)]


@pytest.mark.parametrize("suffix", ["jsonl.zst", "jsonl.gz"])
def test_a_shard_with_no_rows_left_can_be_unpacked(howalike, suffix):
    write(f"in/a.{suffix}", [A])
    write(f"in/b.{suffix}", [A])
    assert howalike("dedupe", "in", "--drop", "-o", "out/").code == 0
    with xopen(f"out/b.{suffix}", "rb", threads=0) as file:
        assert file.read() == b""


def test_keys_of_later_shards_become_columns(howalike, file):
    write("in/a.jsonl", [A])
    file("in/b.jsonl", json.dumps({"text": B, "meta": {"n": 1}}))
    assert howalike("dedupe", "in", "--drop").rows == [
        {"id": "=n0", "text": A, "meta": ""},
        {"id": "", "text": B, "meta": '{"n": 1}'},
    ]
    assert howalike("dedupe", "in", "-o", "all.parquet").code == 0
    assert read("all.parquet").columns == ["id", "text", "meta", "group", "similarity", "keep"]


def test_kept_rows_are_the_same_bytes(howalike):
    lines = [f'{{ "text":"{A}\\ud83d", "n": 1.0e0, "keep": [1, {{}}] }}\r\n', '{"id": 7}\n', f'{{"text": "{B}"}}\n']
    rows = ["id;text\r\n", f'007;"{A}\r\n""x"""\r\n', f'"";{B} 12" pizza\r\n']
    for folder, name, text in ("j", "a.jsonl", lines), ("c", "a.csv", rows):
        Path(folder).mkdir()
        Path(folder, name).write_bytes(("\ufeff" + "".join([*text, "\n", text[-1].strip()])).encode())
        assert howalike("dedupe", folder, "-c", "text", "--drop", "-o", f"{folder}2/").code == 0
        assert Path(f"{folder}2", name).read_bytes() == "".join(text).encode()
    assert howalike("dedupe", "j", "-c", "text", "-o", "all.jsonl").code == 0
    first = json.loads(Path("all.jsonl").read_text().splitlines()[0])
    assert (first["keep"], first["howalike_keep"]) == ([1, {}], True)


@pytest.mark.parametrize("pyarrow", [True, False])
def test_parquet_keeps_its_types(howalike, monkeypatch, pyarrow):
    monkeypatch.setattr(shard_writing, "find_spec", lambda _: pyarrow)
    frame = pd.DataFrame({"text": [A, A, B], "n": pd.array([1, 2, None], "Int32"), "tags": [["x"], [], ["y"]]})
    Path("in/year=2023").mkdir(parents=True)
    frame.to_parquet("in/year=2023/a.parquet")
    assert howalike("dedupe", "in", "-c", "text", "--drop", "-o", "out/").code == 0
    assert read("out/year=2023/a.parquet").equals(read("in/year=2023/a.parquet")[[0, 2]])
    assert not pyarrow or pd.read_parquet("out/year=2023/a.parquet").dtypes["n"] == "Int32"
    assert howalike("dedupe", "in", "-c", "text", "-o", "marked/").code == 0
    assert read("marked/year=2023/a.parquet")["keep"].to_list() == [True, False, True]


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "parquet"])
def test_many_pieces_give_the_answer_of_one(howalike, monkeypatch, suffix):
    rng = random.Random(0)
    texts = [f"{rng.choice([A, B, C])} " + " ".join(rng.choices("abcdefg", k=rng.randrange(60))) for _ in range(300)]
    for number in range(3):
        write(f"in/{number}.{suffix}", texts[100 * number :][:100])
    monkeypatch.setattr(shards, "PIECE", 5000)
    monkeypatch.setattr(shards, "PARQUET_ROWS", 7)
    found, expected = ha.documents.dedupe("in", "text"), ha.documents.dedupe(texts)
    assert found.table.equals(expected.table) and 3 < found.keep.sum() < 200
    assert ha.records.dedupe(pl.DataFrame({"text": texts})).table.drop("text").equals(found.table)
    found.write("out/", drop=True)
    kept = [text for number in range(3) for text in read(f"out/{number}.{suffix}")["text"]]
    assert kept == pl.Series(texts).filter(found.keep).to_list()


@pytest.mark.parametrize(
    ("name", "bad", "message"),
    [
        ("b.jsonl", b'{"text": "cut off', "b.jsonl, line 301, is not JSON"),
        ("b.jsonl", b'{"text": "a", "n": 1x}\n', "b.jsonl, line 301, is not JSON"),
        ("b.jsonl", b'{"text": "a"} {"text": "b"}\n', "b.jsonl, line 301, is not JSON"),
        ("b.jsonl", b"[1, 2]\n", "b.jsonl, line 301, must be an object"),
        ("b.jsonl", b'{"text": "caf\xe9"}\n', "b.jsonl, line 301, is not UTF-8"),
        ("b.csv", b"1,2,3\n", "b.csv, line 302, is not a row of CSV"),
        ("b.csv", b'1,"open\n', "b.csv, line 302, is not a row of CSV"),
        ("b.jsonl.gz", b"\x1f\x8b\x08", "b.jsonl.gz is damaged"),
        ("b.parquet", b"more", "b.parquet cannot be read as Parquet"),
    ],
)
def test_a_bad_shard_is_named_and_nothing_is_written(howalike, name, bad, message):
    write(f"in/a{name[1:]}", [A])
    write(f"in/{name}", [B] * 300)
    Path("in", name).write_bytes(Path("in", name).read_bytes() + bad)
    run = howalike("dedupe", "in", "-c", "text", "--drop", "-o", "out/")
    assert run.code == 2 and message in run.err
    assert [path.name for path in Path().iterdir()] == ["in"]


def test_a_shard_that_changes_leaves_no_output(two_shards):
    found = ha.documents.dedupe("in")
    write("in/b.jsonl", [A, B, C])
    with pytest.raises(ValueError, match=r"b\.jsonl changed"):
        found.write("out/", drop=True)
    assert [path.name for path in Path().iterdir()] == ["in"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("in -o in/clean/", "inside the input"),
        ("in -o in", "inside the input"),
        ("in -o in/all.jsonl", "inside the input"),
        ("in -o full/", "something is there already"),
        ("in/a.jsonl in/b.jsonl -o in/", "something is there already"),
        ("in -o no/such/", "there is no folder"),
        ("in in/a.jsonl", "given twice"),
        ("in full/t.csv", "one format"),
        ("in missing.jsonl", "No such file"),
        ("notes.txt -o out/", "must be a file"),
        ("in -c txet", "Did you mean 'text'"),
        ("in --run 5", "only with --against"),
        ("in --against notes.txt --metric cosine", "no --metric"),
        ("in --against notes.txt --drop -o notes.txt", "is an input"),
        ("in --min-probability 0.9", "model of records"),
        ("in --min-probability 0", "model of records"),
        ("in --against notes.txt --window 3", "no --window"),
        ("in --against notes.txt --p 0", "no --p"),
        ("in --window 3", "dtw compares numbers"),
    ],
)
def test_refusals(howalike, two_shards, file, arguments, message):
    write("full/t.csv", [A])
    file("notes.txt", QUESTION)
    before = {name: Path(name).read_bytes() for name in listing()}
    run = howalike("dedupe", *arguments.split())
    assert run.code == 2 and message in run.err
    assert {name: Path(name).read_bytes() for name in listing()} == before


def test_a_folder_of_text_files_is_copied(howalike, file):
    Path("in/sub").mkdir(parents=True)
    file("in/a.txt", "Install the package with pip and run the tests", "=" * 79)
    file("in/b.txt", "Our quarterly revenue fell sharply in Europe", "=" * 79)
    file("in/sub/c.md", f"é {A}", encoding="utf-16")
    file("in/sub/d.csv", A)
    assert howalike("dedupe", "in", "-o", "out/").code == 0
    assert listing("out") == ["a.txt", "b.txt", "sub/c.md"]
    assert Path("out/sub/c.md").read_bytes() == Path("in/sub/c.md").read_bytes()


def test_shards_of_short_rows_go_to_the_model(howalike):
    write("in/a.csv", ["Okuda Ltd", "Birch & Vane"])
    write("in/b.csv", ["Okuda Limited"])
    assert howalike("dedupe", "in", "-c", "text", "--drop", "-o", "out/").code == 0
    assert Path("out/b.csv").read_text() == "id,text\n"
    assert howalike("dedupe", "in", "-c", "text", "-o", "marked/").code == 0
    (row,) = csv.DictReader(io.StringIO(Path("marked/b.csv").read_text()))
    assert (row["group"], row["keep"]) == ("1", "false") and float(row["probability"]) > 0.5


def test_vectors_are_not_documents(howalike, file):
    file("a.jsonl", *(json.dumps({"v": [n + k / 7 for k in range(99)]}) for n in range(3)))
    assert "documents" not in howalike("dedupe", "a.jsonl", "-c", "v", "--max-distance", "0").err


def test_other_options(howalike):
    write("a.jsonl", [A, f"{A} and then some more", A])
    assert howalike("dedupe", "a.jsonl", "--max-distance", "0").column("keep") == ["true", "true", "false"]
    assert howalike("dedupe", "a.jsonl", "--same", "id").column("keep") == ["true"] * 3
    run = howalike("dedupe", "a.jsonl", "--chain")
    assert run.column("group") == ["1"] * 3 and "jaccard on Words(5)" in run.err
    assert "TF-IDF cosine" in howalike("dedupe", "a.jsonl", "--metric", "cosine").err
    assert ha.records.dedupe([A, f"{A} x", B]).explain(0, 1).similarity == 156 / 157


def test_against(howalike, file):
    write("in/a.jsonl", [f"{A} WHICH river flows, through the city of Porto {B}", C, C])
    file("test.csv", "question,answer", "Is it?,It is not", f"{QUESTION},The Douro")
    assert "--against-column" in howalike("dedupe", "in", "--against", "test.csv").err
    asked = "dedupe", "in", "--against", "test.csv", "--against-column", "question"
    run = howalike(*asked, "--report", "r.html")
    assert run.column("keep") == ["false", "true", "true"]
    assert run.column("against") == ["test.csv, row 2", "", ""]
    assert run.rows[0]["shared"] == "which river flows through the city of porto"
    assert "Passed over 1 item" in run.err and "a.jsonl, row 1" in Path("r.html").read_text()
    assert howalike(*asked, "--also-duplicates", "--drop", "-o", "out/", "--report", "r.html").code == 0
    assert read("out/a.jsonl").rows() == [("=n1", C)] and "a.jsonl, row 3" in Path("r.html").read_text()


def test_a_question_in_a_chat_is_found(howalike, file):
    chats = ([{"role": "user", "content": f"Hello!\n{text}"}] for text in (QUESTION, "Good night"))
    file("a.jsonl", *(json.dumps({"messages": chat}) for chat in chats))
    run = howalike("dedupe", "a.jsonl", "-c", "messages", "--against", file("test.txt", QUESTION))
    assert run.column("keep") == ["false", "true"]


def test_a_line_past_the_limit_is_refused(howalike, two_shards, monkeypatch):
    write("in/c.jsonl.gz", [A, A * 100])
    monkeypatch.setattr(shards, "PIECE", 100)
    monkeypatch.setattr("howalike.tables.limits.LONGEST_LINE", 5000)
    assert "c.jsonl.gz, line 2, is past the limit" in howalike("dedupe", "in").err


@pytest.mark.parametrize("output", [".", "../empty"])
def test_an_empty_folder_is_filled(howalike, two_shards, monkeypatch, output):
    for name in "here", "empty":
        Path(name).mkdir()
    monkeypatch.chdir("here")
    assert howalike("dedupe", "../in", "--drop", "-o", output).code == 0
    assert sorted(path.name for path in Path(output).iterdir()) == ["a.jsonl", "b.jsonl"]


def test_workers_read_and_write_the_shards(howalike, two_shards, monkeypatch):
    assert howalike("dedupe", "in", "-o", "here/").code == 0
    monkeypatch.setattr("howalike.documents.corpus.cut", None)  # Only this process loses it.
    monkeypatch.setattr(shard_writing, "xopen", None)
    run = howalike("dedupe", "in", "-o", "there/", "--cluster", "local", "--workers", "2")
    assert run.code == 0, run.err
    assert [Path("there", name).read_bytes() for name in listing("here")] == [
        Path("here", name).read_bytes() for name in ("a.jsonl", "b.jsonl")
    ]


@pytest.mark.usefixtures("two_shards")
def test_a_readme_among_shards_is_passed_over(howalike, file):
    plain = howalike("dedupe", "in")
    file("in/README.md", "# A corpus")
    file("in/LICENSE", "MIT")
    assert howalike("dedupe", "in") == plain and plain.column("keep") == ["true", "true", "false", "false"]


@pytest.mark.usefixtures("two_shards")
def test_a_folder_for_several_candidates_is_refused_before_the_search(howalike, monkeypatch):
    monkeypatch.setattr("howalike.records.searching.match", None)
    assert "--top must be 1" in howalike("match", "in", "in/a.jsonl", "--top", 2, "-o", "out/").err
