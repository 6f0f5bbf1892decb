"""Guards on formulas, memory, shared indexes and arguments."""

import os
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
import typer.core

from howalike.runtime.atomic import atomic_write
from howalike.tables.formulas import unguarded, would_run

RUN = ["-2+3 ", "+A1 +B1", "- A1", "-1+.5e1", "- 2 * 3", "+A1 B1", "@A1", '+"a"&"b"', "-TRUE+1", "+1<>2", "-1,5+2"]


def test_spaces_and_spellings_do_not_hide_a_formula():
    cells = pl.Series([*RUN, "- 5", "-1.5e-3 ", "- buy milk", "+44 20 7946 0000", "'tis"])
    assert would_run(cells).to_list() == list(range(len(RUN)))
    assert unguarded("'" + cells).to_list() == [*RUN, *("'" + cells[len(RUN) :])]


def test_a_guarded_cell_agrees_with_its_source(howalike, file):
    howalike("dedupe", file("a.csv", "name,phone", "Ann,+86-10-12345678"), "-c", "name", "--drop", "-o", "x.csv")
    assert "'+86" in Path("x.csv").read_text("utf-8")
    assert howalike("match", "x.csv", "a.csv", "--same", "phone").column("status") == ["match"]


def test_added_columns_are_found_whatever_their_case(howalike, file):
    for lines in ("name,city", "Ann,York"), ("name,City", "Bob,Hull"):
        howalike("index", file("a.csv", *lines), "-c", "name", "-o", "x.howalike", "--add")
    run = howalike("match", file("b.txt", "Ann", "Bob"), "x.howalike")
    assert (run.column("match_city"), "match_City" in run.out) == (["York", "Hull"], False)


@pytest.mark.skipif(sys.platform == "win32", reason="files have no modes")
def test_any_user_can_take_the_lock_of_an_index(howalike, file):
    howalike("index", file("a.txt", "Ann"), "-o", "x.howalike")
    assert Path(".x.howalike.lock").stat().st_mode & 0o666 == 0o666


@pytest.mark.skipif(sys.platform == "win32" or os.getuid(), reason="only root may choose any group")
def test_a_replaced_file_keeps_its_group(tmp_path):
    (shared := tmp_path / "x").touch()
    os.chown(shared, -1, 4321)
    with atomic_write(shared) as temporary:
        temporary.write_text("new")
    assert shared.stat().st_gid == 4321


def test_arguments_are_not_expanded_on_windows(howalike, monkeypatch):
    asked, main = [], typer.core.TyperGroup.main
    monkeypatch.setattr(typer.core.TyperGroup, "main", lambda *given, **how: asked.append(how) or main(*given, **how))
    assert howalike("compare", "50%% off", "x").code == 0
    assert asked[0]["windows_expand_args"] is False


@pytest.mark.skipif(sys.platform != "linux", reason="the limit is Linux's")
@pytest.mark.parametrize(
    ("arguments", "output"),
    [("pairs same.txt", "x.parquet"), ("match many.txt many.txt -m cosine --top 2000", "x.csv")],
)
def test_too_large_a_result_is_refused_or_written(howalike, file, arguments, output):
    file("same.txt", *["Harbour Coffee 5"] * 7000)
    file("many.txt", *(f"Harbour Coffee {n}" for n in range(10_000)))
    command = f"ulimit -v 4000000; exec '{sys.executable}' -m howalike {arguments} -o {file(output, 'old')}"
    run = subprocess.run(command, shell=True, capture_output=True, text=True)
    if run.returncode:
        assert (run.returncode, "memory" in run.stderr, Path(output).read_text()) == (2, True, "old\n"), run.stderr
    else:
        assert pl.scan_parquet(output).select(pl.len()).collect().item() == 7000 * 6999 // 2
