"""Ids, decisions, entities, merged records and standard spellings."""

from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from oracle import data_file

import howalike as ha
from benchmarks import review
from benchmarks.people import people
from benchmarks.records import load
from howalike.report.pages.review import _question

CUSTOMERS = Path(__file__).parents[2] / "examples" / "customers.csv"


def firms(*names, ids=None):
    return pl.DataFrame({"key": list(ids or "abcdefgh"[: len(names)]), "name": names})


def groups(table, **keywords):
    return ha.records.dedupe(table, id="key", **keywords).table["group"].to_list()


@pytest.mark.parametrize(
    ("ids", "said"), [("aba", "repeats 'a', as in rows 1 and 3"), (["a", " ", "c"], "row 2: the `id` column")]
)
def test_a_repeated_or_blank_id_is_an_error(ids, said):
    table = firms("Okuda", "Birch", "Vane", ids=ids)
    with pytest.raises(ValueError, match=said):
        ha.records.dedupe(table, id="key")
    with pytest.raises(ValueError, match=said):
        ha.records.match(firms("Okuda"), table, id="key")


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("sure", [None, 1])
def test_any_consistent_decisions_are_obeyed(seed, sure):
    random = np.random.default_rng(seed)
    names = random.choice(np.array(["Okuda Ltd", "Okuda", "Birch & Vane", "Birch and Vane", "Fern", None]), 30)
    table, truth = firms(*names, ids=range(30)), random.integers(0, 4, 30)
    pairs = random.integers(0, 30, (20, 2)).tolist()
    decisions = [(a, b, "same" if truth[a] == truth[b] else "different") for a, b in pairs]
    found = groups(table, decisions=decisions, min_probability=sure)
    assert [found[a] == found[b] for a, b in pairs] == [truth[a] == truth[b] for a, b in pairs]
    matched = ha.records.match(table, table, id="key", decisions=decisions, min_probability=sure).table
    best = dict(matched.filter(status="match").select("key", "match_key").rows())
    assert all(truth[best[a]] == truth[a] for a, _, decision in decisions if decision == "same")
    assert not [a for a, b, decision in decisions if decision == "different" and best.get(a) == b]


def test_decisions_hold_through_other_rows():
    table = firms("Okuda Ltd", "Okuda Ltd", "Okuda Limited", "Tall Fern", "Birch & Vane")
    found = ha.records.dedupe(table, id="key", decisions=[("b", "d", "same"), ("d", "a", "different")])
    assert found.table["group"].to_list() == [1, 2, 1, 2, 5]
    assert (found.explain(0, 1).probability, found.explain(1, 3).probability) == (0, 1)
    assert found.table["reason"][3].startswith("decided the same") and found.table["maybe"].is_null().all()
    assert (0, 1) not in found.questions

    left, right = firms("Okuda", "Quayside", "Fern"), firms("Okuda", "Zed", ids="xy")
    decisions = [("a", "y", "same"), ("b", "y", "same"), ("b", "x", "different")]
    found = ha.records.match(left, right, id="key", decisions=decisions, top=2, one_to_one=True).table
    assert found.select("match_key", "status").rows() == [("y", "match"), ("y", "match"), (None, "none")]


def test_a_few_answers_settle_many_pairs_but_not_another_kind_of_difference():
    random = np.random.default_rng(0)
    names = [" ".join("".join(random.choice(list("abdeiklmnorstu"), 7)) for _ in range(3)) for _ in range(40)]
    names = [*(name + more for name in names for more in ("", " holdings")), f"{names[0]} 1", f"{names[0]} 2"]
    table = firms(*names, ids=range(82))
    assert groups(table) == list(range(1, 83))
    found = groups(table, decisions=[(n, n + 1, "same") for n in range(2, 22, 2)])
    assert found[2:80:2] == found[3:80:2] and len(set(found[2:80])) == 39 and found[80] != found[81]


def test_a_contradiction_is_named_and_a_lost_row_remarked():
    table = firms("Okuda", "Birch", "Vane")
    with pytest.raises(ValueError, match="'a' and 'c' are different, but 'a' = 'b' = 'c'"):
        groups(table, decisions=[("a", "b", "same"), ("c", "b", "same"), ("a", "c", "different")])
    found = ha.records.dedupe(table, id="key", decisions=[("a", "z", "same")])
    assert "1 decision on rows that are gone: 'a and z'" in found.summary()


@pytest.mark.parametrize(
    "lines",
    [
        ["\ufeffLeft;Right;Decision;note", "7;8; Same ;married", ";;;", "7;9;;later"],
        ["decision,left,right", "SAME,7.0,8.0"],
    ],
)
def test_decisions_as_a_spreadsheet_saves_them(howalike, file, lines):
    table = file("a.csv", "no,name", "007,Okuda", "008,Birch", "009,Vane")
    assert howalike("dedupe", table, "--id", "no", "--decisions", file("d.csv", *lines)).column("group") == [*"113"]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("--decisions d.csv", "with --id"),
        ("--id no --decisions d.csv -o d.csv", "is an input"),
        ("--id no --decisions d.csv -m cosine", "--decisions is for the model"),
        ("--id no --decisions odd.csv", "row 1: the decision is 'perhaps'"),
        ("--id no --decisions long.csv", "has rounded"),
        ("--id no --previous a.csv", "no column 'entity'"),
        ("--previous a.csv", "needs --id"),
        ("--merge --drop", "neither --drop"),
        ("--prefer first", "Add --merge"),
        ("--merge --prefer last", "must be commonest"),
        ("--merge --prefer newest:name", "needs a date"),
    ],
)
def test_faults_name_their_cause(howalike, file, arguments, said):
    file("a.csv", "no,name", "1,Okuda", "2,Birch")
    for name, row in {"d": "1,2,same", "odd": "1,2,perhaps", "long": "1.2E+17,2,same"}.items():
        file(f"{name}.csv", "left,right,decision", row)
    run = howalike("dedupe", "a.csv", *arguments.split())
    assert (run.code, run.out) == (2, "") and said in run.err


@pytest.mark.parametrize("form", ["table", "merged"])
def test_entities_outlast_added_removed_and_reordered_rows(form):
    table = people(400).drop("person").with_row_index("key")
    before = ha.records.dedupe(table[:350], id="key")
    after = ha.records.dedupe(table[50:].reverse(), id="key", previous=getattr(before, form)).table
    both = before.table.join(after, on="key")
    steady = both.filter(
        pl.col("group").n_unique().over("group_right") == 1, pl.col("group_right").n_unique().over("group") == 1
    )
    assert len(steady) > 280 and (steady["entity"] == steady["entity_right"]).all()
    assert after["entity"].n_unique() == after["group"].n_unique()


def test_the_summary_tells_of_joins_and_splits():
    table = firms("Okuda", "Okuda", "Okuda", "Birch", "Vane")
    before = ha.records.dedupe(table, id="key").table
    decisions = [("b", "c", "same"), ("a", "b", "different"), ("d", "e", "same")]
    after = ha.records.dedupe(table, id="key", previous=before, decisions=decisions)
    old, new = before["entity"], after.table["entity"]
    assert new[1] == old[0] and new[0] not in old and new[3] == new[4] == min(old[3:])
    assert f"Split {old[0]!r} into" in after.summary() and f"into {new[3]!r}." in after.summary()


@pytest.mark.parametrize(
    ("prefer", "wanted"),
    [(None, ("Leeds", "12 Mill Road")), ("first", ("York", "12 Mill")), ("newest:seen", ("Hull", "12 Mill"))],
)
def test_a_merged_row_takes_the_best_cells(prefer, wanted):
    table = pd.DataFrame(
        {
            "key": [*"abcde"],
            "name": ["Okuda"] * 4 + ["Birch"],
            "town": ["York", "Leeds", "Leeds", "Hull", None],
            "street": ["n/a", "12 Mill", "12 Mill Road", None, None],
            "staff": [None, None, 5, None, 2],
            "seen": ["30/01/2020", "02/03/2024 9:00 am", None, "02/03/2024 1:00 pm", None],
        }
    )
    merged = ha.records.dedupe(table, "name", id="key", prefer=prefer).merged
    assert tuple(merged.loc[0, ["key", "town", "street", "staff"]]) == ("a", *wanted, 5)
    assert list(merged["merged_ids"]) == ["a; b; c; d", "e"]
    assert merged["disagreed"][0] == "town; street; seen" and pd.isna(merged["disagreed"][1])


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "jsonl", "parquet"])
def test_a_merged_file_serves_as_the_previous_one(howalike, suffix):
    first = howalike("dedupe", CUSTOMERS, "--id", "id").column("entity")
    assert howalike("dedupe", CUSTOMERS, "--id", "id", "--merge", "-o", f"m.{suffix}").code == 0
    again = howalike("dedupe", CUSTOMERS, "--id", "id", "--previous", f"m.{suffix}")
    assert again.column("entity") == first and "5 groups kept an entity, and 0 got" in again.err


def test_rare_spellings_join_and_common_ones_stay_apart():
    counts = {"North Rhine": 40, "South Rhine": 30, "north rhine": 20, "Nroth Rhine": 2, "Austria": 20}
    counts |= {"Australia": 90, "Ward 1": 50, "Ward 2": 1, "n/a": 3, "?": 1, "北京市": 9, "北京": 1, None: 2}
    found = ha.records.standardize([value for value, count in counts.items() for _ in range(count)])
    changed = found.table.filter(pl.col("text").ne_missing(pl.col("text_standard")))
    assert dict(changed.rows()) == {"north rhine": "North Rhine", "Nroth Rhine": "North Rhine", "北京": "北京市"}


def test_an_edited_mapping_is_obeyed_and_gains_new_values(howalike, file, tmp_path):
    file("a.csv", "town", "Oxcombe", "Oxcombe", "OXCOMBE", "Dunmere", "007")
    run = howalike("standardize", "a.csv", "--mapping", "m.csv")
    assert run.column("town_standard") == ["Oxcombe"] * 3 + ["Dunmere", "007"]
    assert "OXCOMBE,Oxcombe,1" in (tmp_path / "m.csv").read_text("utf-8")

    file("m.csv", "Value;Standard;Count;note", "Oxcombe;Oxcombe Vale;2;renamed", "Dunmere;;1;", "7;7;1;")
    file("b.csv", "town", "oxcombe", "Dunmere", "007", "Marlow")
    run = howalike("standardize", "b.csv", "--mapping", "m.csv")
    assert run.column("town_standard") == ["Oxcombe Vale", "Dunmere", "007", "Marlow"]
    assert {"Oxcombe,Oxcombe Vale,2,renamed", "Marlow,Marlow,1,"} <= set(Path("m.csv").read_text("utf-8").split("\n"))

    file("m.csv", "value,standard", "a,b", "a,c")
    assert "maps 'a' to both 'b' and 'c'" in howalike("standardize", "b.csv", "--mapping", "m.csv").err
    assert "is an input" in howalike("standardize", "b.csv", "--mapping", "b.csv").err


@pytest.mark.parametrize("names", [[], [None], ["Okuda"]])
def test_tiny_tables(names, tmp_path):
    table = firms(*names).cast(pl.String)
    found = ha.records.dedupe(table, "name", id="key", decisions=[])
    ha.write_report(found, tmp_path / "r.html")
    assert len(found.merged) == len(ha.records.standardize(table, "name").table) == len(names)


@pytest.mark.parametrize("name", ["cora", "patstat-companies"])
def test_true_answers_raise_f1(name):
    data_file(f"records/{name}")
    found, before = review.run(job := load(name))
    answers = [review.answer(job, *pair) for pair in found.questions]
    assert all(review.run(job, answers[:count])[1] >= before for count in review.ANSWERS)


def test_a_placeholder_speaks_neither_for_a_pair_nor_against_it():
    found = ha.records.dedupe({"name": ["Lena Voss", "L. Voss"], "phone": ["01632 960142", "n/a"]}).found
    assert _question(found, (0, 1), [pl.Series(["a", "b"])] * 2).lines[1].weight == 0


def test_later_answers_do_not_undo_the_merge_of_two_large_groups():
    data_file("records/patstat-companies")
    job = load("patstat-companies")
    answers = [review.answer(job, *pair) for pair in review.run(job)[0].questions]
    assert min(review.run(job, answers[:count])[1] for count in (20, 60, 100)) > 88
