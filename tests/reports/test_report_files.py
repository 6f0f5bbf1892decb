import os
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
import report_samples

import howalike as ha
from howalike.inputs.collection import read
from howalike.kernels.goal import Goal
from howalike.metrics.sets import Jaccard
from howalike.operations.results import Groups
from howalike.records.exact.duplicates import Duplicates
from howalike.records.exact.sides import Side
from howalike.report import html
from howalike.report.pages import searches
from howalike.tables.sources import Source
from howalike.tables.table import Table


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("command", ["dedupe", "find", "wer", "score"])
def test_a_report_changes_no_other_output_and_is_the_same_each_time(howalike, tmp_path, command):
    arguments = command, *report_samples.write(tmp_path, "x")[command]
    assert howalike(*arguments, "--report", "a.html").out == howalike(*arguments).out != ""
    howalike(*arguments, "--report", "b.html")
    assert (tmp_path / "a.html").read_bytes() == (tmp_path / "b.html").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["dedupe", "names.html", "--report", "names.html"], "is an input"),
        (["dedupe", "names.html", "--report", "link.html"], "is an input"),
        (["spell", "names.txt", "-d", "names.html", "--report", "names.html"], "is an input"),
        *(
            (["dedupe", "names.txt", option, "names.html", "--report", "names.html"], "is an input")
            for option in ("--against", "--synonyms", "--truth", "--decisions", "--previous")
        ),
        (["match", "names.txt", "names.txt", "--truth", "names.html", "--report", "link.html"], "is an input"),
        (["dedupe", "names.txt", "-o", "out.csv", "--report", "./out.csv"], "both name"),
        (["dedupe", "names.txt", "-o", "out.csv", "--report", "notes.txt"], "must end in .html"),
        (["dedupe", "names.txt", "-o", "out.csv", "--report", "nowhere/r.html"], "no folder"),
        (["dedupe", "names.txt", "--column", "nothing", "--report", "names.html"], "no column"),
    ],
)
def test_a_fault_writes_nothing(howalike, file, tmp_path, arguments, said):
    file("names.txt", "acme", "acme")
    (tmp_path / "link.html").hardlink_to(file("names.html", "name", "acme"))
    before = files(tmp_path)
    done = howalike(*arguments)
    assert (done.code, done.out, files(tmp_path)) == (2, "", before)
    assert said in done.err


def test_python_names_a_page_as_it_does_an_explanation(tmp_path, monkeypatch):
    for name in "HOME", "USERPROFILE":
        monkeypatch.setenv(name, str(tmp_path))
    found = ha.records.dedupe(["Okuda Ltd", "Okuda Limited"])
    ha.write_report(found, "~/page.html")
    assert "<h1>Duplicates in the table</h1>" in (tmp_path / "page.html").read_text("utf-8")
    with pytest.raises(ValueError, match="there is no folder"):
        ha.write_report(found, tmp_path / "nowhere" / "page.html")


def test_a_reader_that_stops_early_does_not_cost_the_report(file, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    command = sys.executable, "-m", "howalike", "compare", "a", "b", "-m", "osa", "--report", "r.html"
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, cwd=tmp_path)
    os.close(writer)
    assert b"Traceback" not in done.stderr
    assert (tmp_path / "r.html").read_text("utf-8").endswith("</html>")


@pytest.mark.parametrize(
    "arguments",
    [
        "dedupe one.txt",
        "dedupe blank.csv -c name",
        "dedupe header.csv",
        "dedupe blank.csv -c name -m levenshtein --max-distance 1",
        "dedupe numbers.csv --max-distance 1.5",
        "dedupe vectors.npy --max-distance 0",
        "match blank.csv one.txt -c name",
        "match one.txt header.csv",
        "match header.csv one.txt",
        "match numbers.csv numbers.csv --max-distance 1 --top 2",
        "pairs one.txt",
        "pairs vectors.npy vectors.npy -m cosine --min-similarity 0.9",
        "matrix one.txt",
        "matrix header.csv",
        "matrix blank.csv -c name --label id",
        "matrix vectors.npy -o out.npy",
        "index blank.csv -c name -o i.howalike",
        "index numbers.csv -o i.howalike",
        "outliers numbers.csv",
        "outliers numbers.csv -c x",
        "outliers vectors.npy",
        "score numbers.csv --truth x --predicted y",
        "score numbers.csv --truth z --predicted z",
        "wer one.txt one.txt",
        "spell one.txt -d one.txt",
        "find zzzz one.txt",
        "find ACGTAC reads.fasta --dna",
        "compare 0,0 3,4",
        "compare {} {}",
    ],
)
def test_small_and_odd_inputs(howalike, file, tmp_path, arguments):
    file("one.txt", "acme")
    file("header.csv", "name")
    file("blank.csv", "id,name", "1,", "2,acme", "3,acmes", "4,acme")
    file("numbers.csv", "x,y,z", *(f"{n % 7},{n * n % 5},1" for n in range(30)), "3,3,2")
    file("reads.fasta", ">r1", "TTACGTACTT", ">r2", "GGGTACGTGG")
    np.save(tmp_path / "vectors.npy", np.random.default_rng(0).normal(size=(500, 3))[[0, *range(500)]])
    done = howalike(*arguments.split(), "--report", "r.html")
    assert done.code == 0, done.err
    assert "<h1>" in (tmp_path / "r.html").read_text("utf-8")


def test_a_million_rows_make_a_small_page_that_counts_what_it_leaves_out():
    count = 10**6
    table = Table(Source(Path("names")), pl.DataFrame({"name": np.arange(count)}).cast(pl.String))
    similarity = np.linspace(1, 0.8, count)
    groups, loose = (
        Groups(np.arange(count) & ~(similarity >= least).astype(int), similarity, 1 - similarity)
        for least in (0.85, 0.8)
    )
    page = searches.dedupe(
        Duplicates(
            Side(table, ["name"], read([], ""), None, False),
            Jaccard(),
            None,
            [Goal(0.8), Goal(0.85)],
            groups,
            SimpleNamespace(groups=lambda goal, chain: loose),
            False,
            False,
            lambda: groups,
        )
    )
    text = html.as_html(page)
    assert len(text) < 500_000
    assert "the least certain 500 of 500,000 decisions; 499,500 left out" in text
    shown = np.array(re.findall(r'<td class="n">([\d.]+)<', text), float)
    assert len(shown) == 500 and abs(shown - 0.85).max() < 2e-4
    assert "near miss<" in text and "duplicate<" in text
