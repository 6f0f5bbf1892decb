import shutil
from pathlib import Path

import numpy as np
import openpyxl
import polars as pl
import pytest

import howalike as ha

CASES = Path(__file__).with_name("cases")


def list_changes(counts, **keywords):
    result = ha.records.standardize([value for value, count in counts.items() for _ in range(count)], **keywords)
    return dict(result.table.filter(pl.col("text") != pl.col("text_standard")).rows())


@pytest.mark.parametrize(("name", "column"), [("distinct_values.csv", "country"), ("units.csv", "unit")])
def test_distinct_values_do_not_change(howalike, name, column):
    run = howalike("standardize", CASES / name, "-c", column)
    assert run.column(f"{column}_standard") == run.column(column)


def test_only_evident_typos_change_among_skewed_counts():
    pairs = (
        "Slovenia Slovakia Iran Iraq Austria Australia Ireland Iceland Zambia Gambia Nigeria Niger Dominica Dominican"
    )
    counts = dict(zip(pairs.split(), np.tile([420, 1], 7).tolist())) | {"Guinea": 50, "Guyana": 1, "10%": 30, "10": 1}
    assert list_changes(counts) == {}
    assert list_changes(counts | {"Slovnia": 1, "Irleand": 2}) == {"Slovnia": "Slovenia", "Irleand": "Ireland"}


def test_suggestion_changes_nothing_until_accepted(tmp_path):
    path = tmp_path / "mapping.csv"
    counts = {"Harbour Light": 9, "Harbour Lught": 1}
    assert list_changes(counts, mapping=path) == list_changes(counts, mapping=path) == {}
    mapping = pl.read_csv(path)
    assert mapping.drop_nulls().select("value", "suggestion").rows() == [("Harbour Lught", "Harbour Light")]
    mapping.with_columns(standard=pl.coalesce("suggestion", "standard")).write_csv(path)
    assert list_changes(counts, mapping=path) == {"Harbour Lught": "Harbour Light"}


def test_blank_standard_attracts_no_other_spelling(tmp_path):
    path = tmp_path / "mapping.csv"
    path.write_text("value,standard\nOXCOMBE,\n")
    assert list_changes({"OXCOMBE": 5, "Oxcombe": 2}, mapping=path) == {}
    assert list_changes({"OXCOMBE": 5, "oxcombe": 1}, mapping=path) == {"oxcombe": "Oxcombe"}


def test_mapping_is_never_rewritten_with_less(howalike, file):
    table = file("a.csv", "town", "Oxcombe", "Elmsby Cross")
    shutil.copy(CASES / "mapping_with_notes.xlsx", "mapping.xlsx")
    run = howalike("standardize", table, "--mapping", "mapping.xlsx")
    assert run.code == 2 and "other sheets" in run.err
    assert len(openpyxl.load_workbook("mapping.xlsx").sheetnames) == 2

    file("titled.csv", "Agreed spellings", "", "value,standard,count", "Oxcombe,Oxcombe,1", "Dunmere,Dunmere,4")
    assert "titles" in howalike("standardize", table, "--mapping", "titled.csv").err
    file("notes.csv", "value,standard,note", "Oxcombe,Oxcombe,first", "Oxcombe,Oxcombe,second", ",,general")
    assert howalike("standardize", table, "--mapping", "notes.csv").code == 0
    assert set(pl.read_csv("notes.csv")["note"]) == {"first", "second", "general", None}
