"""Output that is whole and safe to open, and the command line's manners."""

import csv
import json
import os
import subprocess
import sys
import zipfile
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from howalike import __version__
from howalike.cli import app
from howalike.cli.console import show_json
from howalike.tables.reading import read_table
from howalike.tables.writing import write_table

COMMAND = [sys.executable, "-m", "howalike"]
RUN = ["=1+1", "=A1", "\t=1", "-2+3", "+A1", "@SUM(A1)", "+SUM(1)", "-1+cmd|' /C calc'!A0", "+1-555-0100", '=A("\n")']
INERT = ["-5", "+44 20", "@name", "-", "=", "-1e-5", "-5%", "-1,5", "+1 (555) 010-0100", "- milk", "a=1", "@a (b)"]
OTHERS = ["00007", "1,50", "NA", "青松", " a ", "<r>&</r>", "{=1}", "http://example.com", "a\x07b", "_x000D_"]


@pytest.fixture
def texts(howalike):
    pl.DataFrame({"=name": RUN + INERT + OTHERS}).write_parquet("a.parquet")
    return RUN + INERT + OTHERS


def test_csv_guards_only_what_would_run(howalike, texts):
    run = howalike("dedupe", "a.parquet", "-m", "cosine", "-o", "out.csv")
    assert Path("out.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    with Path("out.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row[0] for row in csv.reader(file)] == ["'=name", *(f"'{cell}" for cell in RUN), *INERT, *OTHERS]
    assert f"Put ' before {len(RUN) + 1} cells" in run.err
    run = howalike("dedupe", "a.parquet", "-m", "cosine")
    assert (run.column("=name"), f"would run {len(RUN) + 1} cells" in run.err) == (texts, True)


@pytest.mark.parametrize("name", ["out.tsv", "out.XLSX", "out.parquet", "out.jsonl"])
def test_other_formats_change_no_cell(howalike, texts, name):
    assert howalike("dedupe", "a.parquet", "-o", name).code == 0
    assert read_table(Path(name)).cells["=name"].to_list() == texts
    if zipfile.is_zipfile(name):
        with zipfile.ZipFile(name) as book:
            assert b"<f>" not in book.read("xl/worksheets/sheet1.xml")


def test_a_sheet_keeps_types_and_long_numbers(howalike):
    row = {"n": 1, "x": 0.5, "day": date(2024, 1, 31), "yes": True, "long": 2**60 + 1, "far": np.inf}
    write_table(pl.DataFrame([row]), Path("a.xlsx"))
    assert read_table(Path("a.xlsx")).cells.to_dicts() == [row | {"long": str(2**60 + 1), "far": "inf"}]


def test_kept_lines_as_text(howalike, file):
    name = file("a.txt", '"Acme", Ltd', "acme ltd", "", "=1")
    assert howalike("dedupe", name, "--drop", "-o", "kept.txt").code == 0
    assert Path("kept.txt").read_text() == '"Acme", Ltd\n\n=1\n'
    assert "--drop" in howalike("dedupe", name, "-o", "marked.txt").err


def test_a_failed_write_leaves_the_old_file(howalike, file):
    def parts():
        yield pl.DataFrame({"a": [1]})
        raise OSError

    with pytest.raises(OSError):
        write_table(parts(), Path(file("out.csv", "old")))
    with pytest.raises(ValueError, match="32,767"):
        write_table(pl.DataFrame({"a": ["x" * 40_000]}), Path(file("out.xlsx", "old")))
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"out.csv": "old\n", "out.xlsx": "old\n"}


@pytest.mark.skipif(sys.platform == "win32", reason="files have no modes")
def test_a_replaced_file_keeps_its_permissions(howalike, file):
    (output := Path(file("out.tsv", "old"))).chmod(0o600)
    write_table([pl.DataFrame({"a": [1]}), pl.DataFrame({"a": [2]})], output)
    assert (output.read_text(), output.stat().st_mode & 0o777) == ("a\n1\n2\n", 0o600)


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege")
def test_no_name_for_an_input_is_overwritten(howalike, file):
    Path("in").mkdir()
    Path("soft.csv").symlink_to(name := file("in/a.csv", "name", "Acme"))
    Path("hard.csv").hardlink_to(name)
    for source, output in (name, "soft.csv"), (name, "hard.csv"), ("in", name):
        assert "never overwritten" in howalike("dedupe", source, "-o", output).err


def test_control_codes_do_not_reach_a_terminal(howalike, file, monkeypatch):
    name = file("a.csv", "na\x1b[2Jme", "a\x1b]0;x\x07\x9bb")
    assert "a\x1b]0" in howalike("dedupe", name).out
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    for run in howalike("dedupe", name), howalike("dedupe", name, "-c", "other"):
        assert (run.out + run.err).replace("\n", "").isprintable() and "\\x1b" in run.out + run.err


def test_a_closed_pipe_ends_quietly(howalike, file):
    reader, writer = os.pipe()
    os.close(reader)
    run = subprocess.run([*COMMAND, "dedupe", file("a.txt", "Acme")], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert [line for line in run.stderr.splitlines() if not line.startswith(b"Compiling")] == []


def test_json_is_strict(capsys):
    show_json({np.int64(1): np.array([0.5, np.nan]), "青\x9b": (np.True_, np.inf)})
    text = capsys.readouterr().out
    assert (json.loads(text), "\x9b" in text) == ({"1": [0.5, None], "青\x9b": [True, None]}, False)


@pytest.mark.parametrize("command", [command.callback.__name__ for command in app.registered_commands])
def test_help_has_an_example(howalike, command):
    run = howalike(command, "--help")
    assert (run.code, f"howalike {command} " in run.out.partition("Example")[2], "\x1b" in run.out) == (0, True, False)


def test_version_and_completion(howalike, monkeypatch):
    assert howalike("--version").out == f"howalike {__version__}\n"
    for name, value in ("_HOWALIKE_COMPLETE", "complete_bash"), ("COMP_WORDS", "howalike ded"), ("COMP_CWORD", "1"):
        monkeypatch.setenv(name, value)
    assert howalike().out.split() == ["dedupe"]
