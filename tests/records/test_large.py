"""What is done differently in a large table. The limits are lowered, so that a small one goes that way."""

import re

import numpy as np
import polars as pl
import pytest
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

import howalike as ha
from benchmarks.people import AWKWARD, awkward, from_a_template, mistyped, people
from benchmarks.records import OneTable
from howalike.records.comparison import Comparer
from howalike.tables.sampling import drawn_rows


@pytest.fixture
def large(monkeypatch):
    monkeypatch.setattr("howalike.records.record_store.MAX_SEARCHED_PAIRS", 0)
    monkeypatch.setattr("howalike.records.scoring.scorer.SAMPLE_PAIR_COUNT", 5000)
    for module in "sampling", "table":
        monkeypatch.setattr(f"howalike.tables.{module}.SAMPLED_ROWS", 1000)


@pytest.fixture
def lookups(monkeypatch):
    monkeypatch.setattr("howalike.records.lookup.MIN_TABLE_ROWS", 1000)
    monkeypatch.setattr("howalike.records.lookup.SHORTLIST_SIZE", 200)
    monkeypatch.setattr("howalike.records.lookup.MIN_ROWS_PER_QUERY", 20)
    monkeypatch.setattr("howalike.tables.table.SAMPLED_ROWS", 700)


@pytest.mark.usefixtures("large")
def test_the_screen_saves_work_and_loses_little(monkeypatch):
    table, weighed, weigh = people(20_000), [], Comparer.compare_pairs
    monkeypatch.setattr(
        Comparer, "compare_pairs", lambda self, pairs: weighed.append(len(pairs.left)) or weigh(self, pairs)
    )
    screened, count = ha.records.dedupe(table.drop("person")).found, sum(weighed)
    monkeypatch.setattr("howalike.records.scoring.screening.MIN_PATTERN_COUNT", 10**9)
    unscreened = ha.records.dedupe(table.drop("person")).found
    assert count < 0.8 * (sum(weighed) - count)
    assert (screened.group != unscreened.group).sum() < 0.005 * (~unscreened.keep).sum()


@pytest.mark.usefixtures("large")
def test_the_order_of_the_rows_does_not_matter():
    table = people(6000, seed=1).drop("person")
    order = np.random.default_rng(0).permutation(len(table))
    first, second = (ha.records.dedupe(rows).added["group"].to_numpy() for rows in (table, table[order]))
    assert len(set(first)) == len(set(second)) == len(set(zip(first[order], second))) < 5000


@pytest.mark.usefixtures("large")
def test_a_draw_from_draws_is_a_draw_from_the_whole():
    table = people(9000).with_columns(note=pl.when(pl.col("person") < 5).then(pl.lit("rare")))
    parts = [part[drawn_rows(part)] for part in table.iter_slices(2000)]
    drawn = pl.concat(parts)[:, ::-1]
    assert drawn[drawn_rows(drawn)][:, ::-1].equals(table[drawn_rows(table)])
    assert table[drawn_rows(table)]["note"].count() == table.unique()["note"].count()


@pytest.mark.usefixtures("large")
def test_a_sample_tells_the_ids_and_how_dates_are_spelt():
    table = people(5000, duplicates=0).drop("person").drop_nulls("born")
    born = table["born"].str.to_date().dt.to_string("%m/%d/%Y")
    found = ha.records.match(table.with_columns(born=born).with_row_index("n"), table.with_row_index("n"))
    assert found.columns.filter(column="n")["kind"].item() == "id"
    assert not found.added["reason"].str.contains("differ").any()


@pytest.mark.usefixtures("large")
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_tables(name):
    table = awkward(name, 4000)
    score = OneTable(table.drop("person"), table["person"].to_numpy()).run().score
    assert score.right > 0.98 * score.found and score.f1 > 0.9


def two_tables(chinese=False):
    table = people(5000, chinese, duplicates=0.004)
    again = ~table["person"].is_first_distinct()
    return table.filter(again).rename({"person": "id"}), table.filter(~again).rename({"person": "id"})


@pytest.mark.usefixtures("lookups")
@pytest.mark.parametrize("chinese", [False, True])
def test_a_lookup_reads_few_rows_and_finds_the_people(chinese):
    left, right = two_tables(chinese)
    found = ha.records.match(left.drop("id"), right)
    assert found.found.prepared.store.record_count < 500
    assert found.added["match_id"].equals(left["id"], check_names=False)
    assert (found.added["status"] == "match").mean() > 0.9
    passed_over = int(np.flatnonzero(found.found.prepared.record_ids[1] < 0)[0])
    assert found.explain(0, passed_over).probability < 0.05


@pytest.mark.usefixtures("lookups")
def test_a_lookup_in_an_index_is_one_in_its_table(howalike):
    for table, name in zip(two_tables(), ("left.csv", "right.csv")):
        table.drop("id").write_csv(name)
    howalike("index", "right.csv", "-o", "right.howalike")
    assert howalike("match", "left.csv", "right.howalike").rows == howalike("match", "left.csv", "right.csv").rows


@pytest.mark.usefixtures("lookups")
def test_a_lookup_heeds_keys_synonyms_accents_and_decisions():
    names = [f"Ann Pryce {n}" for n in range(2000)]
    right = pl.DataFrame({"name": [*names, "Ann Pryce", "William", "ÉLÉONORE"], "town": ["a"] * 2000 + ["b"] * 3})
    right = right.with_row_index("id")
    left = pl.DataFrame({"id": [0, 1, 2], "name": ["Ann Pryce 7", "Bill", "Eleonore"], "town": ["b"] * 3})
    found = ha.records.match(left, right, "name", same="town", synonyms={"Bill": "William"})
    assert found.added["match_id"].to_list() == [2000, 2001, 2002]
    decided = ha.records.match(left[2], right, "name", id="id", decisions=[(2, 1999, "same")])
    assert decided.added.select("match_id", "status").row(0) == (1999, "match")


def test_hints_from_a_sample_are_near_the_truth(howalike, file):
    random, names = np.random.default_rng(0), people(2000, duplicates=0)["street"].drop_nulls().str.slice(3)
    texts = pl.concat([names, mistyped(random, names), mistyped(random, mistyped(random, names))]).unique(
        maintain_order=True
    )
    options = (
        file("a.txt", *texts),
        "-m",
        "levenshtein",
        "--ignore",
        "none",
        "--allow-different-numbers",
        "--max-distance",
    )

    def looser(run):
        return int(re.search(r"Looser, distance <= 2: about ([\d,]+)", run.err)[1].replace(",", ""))

    close = cdist(texts, texts, scorer=Levenshtein.distance, score_cutoff=2, dtype=np.uint8) <= 2
    assert looser(howalike("pairs", *options, 1)) == pytest.approx(np.tril(close, -1).sum(), rel=0.15)
    true = (~ha.dedupe(texts, max_distance=2).keep).sum()
    assert looser(howalike("dedupe", *options, 1)) == pytest.approx(true, rel=0.15)


def test_texts_of_one_template_are_not_cut_into_segments(monkeypatch):
    texts = from_a_template(9000).to_list()
    monkeypatch.setattr("howalike.kernels.strings.segments.prober", None)
    kept = np.array(texts)[ha.dedupe(texts, max_distance=1).keep]
    assert (cdist(kept, kept, scorer=Levenshtein.distance, score_cutoff=1, dtype=np.uint8) <= 1).sum() == len(kept)
