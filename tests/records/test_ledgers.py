"""Many rows for one firm or person are no duplicates, even where its name is sometimes mistyped."""

import numpy as np
import polars as pl
import pytest
from table_samples import TOWNS, drawn

import howalike as ha
from benchmarks.ledgers import KINDS, ledger
from benchmarks.people import people
from benchmarks.records import OneTable
from howalike.records import record_store


@pytest.mark.parametrize(("rows", "parties", "typos"), [(300, 30, 0.3), (1000, 1000, 0.05)])
@pytest.mark.parametrize("kind", KINDS)
def test_only_the_double_entries_go(kind, rows, parties, typos):
    clean, typed = (ledger(kind, rows, parties, share) for share in (0, typos))
    keep = ha.records.dedupe(typed.vstack(clean[:20])).table["keep"]
    assert keep[: len(typed)].mean() > 0.99
    assert keep[len(typed) :].sum() <= 2


def test_a_large_ledger(monkeypatch):
    monkeypatch.setattr(record_store, "MAX_SEARCHED_PAIRS", 0)
    assert ha.records.dedupe(ledger("order lines", 3000, 300, 0.05)).table["keep"].mean() > 0.99


def test_one_job_in_one_town_at_two_firms_is_two_vacancies():
    assert ha.records.dedupe(ledger("vacancies", 3000, 300, 0.1, seed=2)).table["keep"].mean() > 0.99


def test_the_summary_tells_how_to_merge_the_rows_of_one_party():
    visits = ledger("visits", 300, 30, 0)
    assert "alike but for 'date', as in a ledger" in ha.records.dedupe(visits).summary()
    assert ha.records.dedupe(visits, ["name", "born"]).table["keep"].sum() == visits["name"].n_unique()


@pytest.mark.parametrize("kind", ["invoices", "orders", "visits"])
def test_a_row_without_its_partner_matches_no_other_of_its_name(kind):
    clean, typed = (ledger(kind, 1000, 300, share) for share in (0, 0.2))
    pairs = ha.records.match(typed[:500], clean[250:]).found.pairs
    assert (pairs["left"] == pairs["right"] + 250).sum() >= 240
    assert (pairs["left"] != pairs["right"] + 250).sum() <= 2


@pytest.mark.parametrize("lacking", [[], ["phone", "email", "street"]])
def test_a_date_and_an_amount_do_not_keep_retyped_customers_apart(lacking):
    table, random = people(1000, seed=3).drop(lacking), np.random.default_rng(0)
    days = (np.datetime64("2024-01-01") + random.integers(700, size=1000)).astype(str)
    customers = table.drop("person").with_columns(last_order=days, spent=random.lognormal(5, 1.2, 1000).round(2))
    assert OneTable(customers, table["person"].to_numpy()).run().score.f1 > 0.9


def sister_firms(rows, duplicates, forms):
    """A household's firms share an address, a word of their names, and often a phone."""
    table = people(rows, duplicates=duplicates)
    firm = pl.format("{} {} {}", "last_name", "first_name", pl.Series(np.random.default_rng(0).choice(forms, rows)))
    return OneTable(table.select("street", "city", "phone", "email", firm=firm), table["person"].to_numpy())


def test_sister_firms_at_one_address_are_kept():
    assert sister_firms(2000, 0, ["Ltd", "LLP", "Inc"]).run().share < 0.01
    assert sister_firms(10_000, 0.2, ["Ltd"]).run().score.f1 > 0.85


def test_one_job_title_at_two_firms_is_two_jobs():
    jobs = {"title": ["Data Analyst"] * 2, "company": ["Voss Trading", "Harbour Light"], "city": ["Oxcombe"] * 2}
    assert ha.records.dedupe(jobs).table["keep"].all()


@pytest.mark.parametrize("rows", [400, 4000])
def test_two_columns_of_the_same_teams_are_no_sign_of_retyping(rows):
    teams = [f"{town} {club}" for town in TOWNS for club in ("United", "City")]
    days = (np.datetime64("2025-01-01") + np.arange(365)).astype(str)
    games = drawn(rows, date=days, home=teams, away=teams, score=[f"{a}-{b}" for a in range(5) for b in range(5)])
    assert ha.records.dedupe(games).table["keep"].all()


def test_a_digit_tells_two_departures_apart():
    times = [f"{hour:02}:{minute:02}" for hour in range(5, 23) for minute in range(0, 60, 5)]
    routes = drawn(400, origin=TOWNS, destination=TOWNS, carrier=["Northline", "Skyway", "Coastal Air"], departs=times)
    assert ha.records.dedupe(routes).table["keep"].all()


def test_many_courses_for_each_person_are_kept_but_two_lists_are_merged():
    known = people(400, duplicates=0).select("email", name=pl.format("{} {}", "first_name", "last_name")).drop_nulls()
    taken = drawn(2000, row=range(len(known)), course=["Law", "Biology", "Spanish", "Drawing", "Statistics", "Music"])
    assert ha.records.dedupe(known[taken["row"]].with_columns(taken["course"])).table["keep"].all()
    stacked = pl.concat(known.with_columns(campaign=pl.lit(name)) for name in ("spring", "autumn"))
    found = ha.records.dedupe(stacked)
    assert found.table["keep"].sum() == len(known) and "were kept" not in found.summary()


@pytest.mark.parametrize("sizes", [["XL", "XXL"], ["XXL", "XXXL"], ["XS", "XXS"]])
def test_another_size_is_no_typing_error(sizes):
    assert ha.records.dedupe({"name": ["Orion Denim Jacket"] * 2, "size": sizes}).table["keep"].all()
    assert ha.records.dedupe([f"Orion Denim Jacket {size}" for size in sizes]).table["keep"].all()


def shop_names(count):
    names = people(count, duplicates=0).select(name=pl.format("{} {} Stores", "last_name", "first_name"))
    return names.unique(maintain_order=True)


@pytest.mark.parametrize("shops", [2, 300])
@pytest.mark.parametrize("words", ["Jan Mar May Jun Jul", "Tuesday Thursday", "Austria Australia Iceland Ireland"])
def test_two_usual_words_are_no_typing_errors_for_each_other(words, shops):
    marked = ha.records.dedupe(shop_names(shops).join(pl.DataFrame({"of": words.split()}), how="cross")).table
    assert marked.n_unique(["group", "of"]) == marked["group"].n_unique()


def test_a_rare_spelling_of_a_usual_word_is_a_typing_error():
    names = shop_names(300)
    table = pl.concat([names.with_columns(of=pl.lit("Australia")), names[:2].with_columns(of=pl.lit("Austalia"))])
    assert not ha.records.dedupe(table).table["keep"][-2:].any()
