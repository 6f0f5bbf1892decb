"""`howalike index`, and `howalike match` against what it saves."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import howalike as ha

SUPPLIERS = "id,name,town", "007,Acme Ltd,Leeds", "008,Borealis Cola 1.5L,York", "009,,York", "010,北京华联商厦,北京"
ORDERS = "name,town", "ACME ltd.,Leeds", "Borealis Cola 15L,York", "北京华联,北京", "Acme Ltd,York", "zzz,Hull"


@pytest.mark.parametrize(
    ("stored", "asked"),
    [((), ()), ((), ("--same", "town")), (("--metric", "levenshtein"), ("--top", 2, "--min-similarity", 0.1))],
)
def test_an_index_matches_as_its_file_does(howalike, file, stored, asked):
    file("all.csv", *SUPPLIERS), file("a.csv", *SUPPLIERS[:3]), file("b.csv", SUPPLIERS[0], *SUPPLIERS[3:])
    assert howalike("index", "a.csv", "-c", "name", "-o", "x.howalike", *stored).code == 0
    assert "now has 4 rows" in howalike("index", "b.csv", "-o", "x.howalike", "--add").err
    found = howalike("match", file("new.csv", *ORDERS), "x.howalike", *asked)
    assert found.rows == howalike("match", "new.csv", "all.csv", "-c", "name", *stored, *asked).rows
    assert found.column("match_id")[0] == "007"


def test_added_rows_may_have_other_columns_and_types(howalike, file):
    pl.DataFrame({"id": [2**60 + 1], "name": ["Acme Ltd"]}).write_parquet("a.parquet")
    howalike("index", "a.parquet", "-o", "x.howalike", "--add")
    howalike("index", file("b.csv", "name,id,size", "Borealis,007,3"), "-o", "x.howalike", "--add")
    found = howalike("match", file("new.txt", "acme ltd", "borealis"), "x.howalike")
    assert (found.column("match_id"), found.column("match_size")) == ([str(2**60 + 1), "007"], ["", "3"])


def test_vectors(howalike, file):
    np.save("a.npy", np.float32([[0, 0], [300, 400]]))
    np.save("b.npy", np.float32([[3000, 4000]]))
    np.save("new.npy", np.float32([[3600, 4800], [150, 200]]))
    for name in "a.npy", "b.npy":
        howalike("index", name, "-o", "x.howalike", "--add")
    assert howalike("match", "new.npy", "x.howalike").column("status") == ["ambiguous"] * 2
    found = howalike("match", "new.npy", "x.howalike", "--max-distance", 1000)
    assert [(row["match_row"], float(row["distance"]), row["status"]) for row in found.rows] == [
        ("3", 1000, "match"),
        ("1", 250, "ambiguous"),
    ]


def test_python_and_the_command_line_open_each_others_files(howalike, file):
    ha.Index(["Acme Ltd", None], "levenshtein").save("plain.howalike")
    assert (
        howalike("match", file("new.txt", "Acme Ltd", "Zenith"), "plain.howalike").column("match_text")[0] == "Acme Ltd"
    )
    howalike("index", file("a.csv", *SUPPLIERS), "-c", "name", "-o", "x.howalike")
    index = ha.Index.load("x.howalike")
    index.add(["Zenith"])
    index.save("x.howalike")
    found = howalike("match", "new.txt", "x.howalike")
    assert (found.column("match_id"), found.column("match_name")) == (["007", ""], ["Acme Ltd", "Zenith"])


def test_a_version_1_file_with_a_table(howalike, file):
    found = howalike("match", file("new.txt", "acme ltd"), Path(__file__).with_name("version_1") / "table.howalike")
    assert [found.rows[0][name] for name in ("match_id", "match_town", "status")] == ["007", "Leeds", "match"]


def test_adds_at_once_lose_no_rows(file, tmp_path):
    command = sys.executable, "-m", "howalike", "index", "-o", "x.howalike", "--add"
    runs = [subprocess.Popen([*command, file(f"{n}.txt", *[f"name {n}"] * 20_000)], cwd=tmp_path) for n in range(3)]
    assert [run.wait() for run in runs] == [0] * 3
    assert len(ha.Index.load(tmp_path / "x.howalike")) == 60_000


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("index", "a.txt", "-o", "x.csv"), "must end in .howalike"),
        (("index", "a.txt", "-o", "x.howalike", "--add", "--metric", "jaccard"), "compares by TF-IDF cosine"),
        (("index", "a.npy", "-o", "x.howalike", "--add"), "holds text"),
        (("index", "a.txt", "-o", "cut.howalike", "--add"), "cut.howalike is truncated"),
        (("match", "a.txt", "x.howalike", "--tokens", "words"), "compares by TF-IDF cosine"),
        (("match", "a.txt", "cut.howalike"), "cut.howalike is truncated"),
        (("match", "a.txt", "none.howalike"), "none.howalike: No such file"),
    ],
)
def test_faults(howalike, file, arguments, message):
    howalike("index", file("a.txt", "Acme"), "-o", "x.howalike")
    np.save("a.npy", np.eye(2))
    Path("cut.howalike").write_bytes((before := Path("x.howalike").read_bytes())[:-9])
    run = howalike(*arguments)
    assert run.code == 2 and message in run.err
    assert Path("x.howalike").read_bytes() == before
