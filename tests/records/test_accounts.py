"""A customer's two accounts have their own dates and totals. Two orders, bookings or messages are no duplicates."""

import numpy as np
import polars as pl
import pytest

import howalike as ha
from benchmarks.people import people
from benchmarks.records import OneTable


def days(count, seed=0):
    return pl.Series((np.datetime64("2024-01-01") + np.random.default_rng(seed).integers(700, size=count)).astype(str))


def amounts(count):
    return pl.Series(np.random.default_rng(0).lognormal(5, 1.2, count).round(2))


def regulars(rows, count):
    """Rows that are drawn from so many people, who each have one `signup_date`."""
    known = people(count, duplicates=0).select("email", "phone", name=pl.format("{} {}", "first_name", "last_name"))
    return known.with_columns(signup_date=days(count, 1))[np.random.default_rng(9).integers(count, size=rows)]


@pytest.mark.parametrize("rows", [50, 400])
@pytest.mark.parametrize(
    ("chinese", "dates", "totals"),
    [
        (False, ["Signup Date"], []),
        (False, ["memberSince", "last_order_at"], ["points"]),
        (False, [], ["Total Spent"]),
        (True, ["注册日期", "最近消费时间"], ["累计消费"]),
    ],
)
def test_two_accounts_of_one_customer_are_merged(chinese, dates, totals, rows):
    table = people(rows, chinese, seed=7)
    own = {name: days(rows, n) for n, name in enumerate(dates)} | {name: amounts(rows) for name in totals}
    assert OneTable(table.drop("person").with_columns(**own), table["person"].to_numpy()).run().score.f1 > 0.9


def sentences(count, length=6):
    words, random = people(300, duplicates=0)["city"].unique().sort().to_list(), np.random.default_rng(2)
    return pl.Series([" ".join(random.choice(words, length)).lower() for _ in range(count)])


@pytest.mark.parametrize(("rows", "words"), [(50, 3), (1500, 6)])
def test_an_export_with_notes_a_status_and_an_owner(rows, words):
    table, random = people(rows, seed=7).drop("born"), np.random.default_rng(0)
    own = {
        "Create Date": days(rows),
        "Last Activity Date": days(rows, 1),
        "Lead Status": random.choice(["New", "Open", "Qualified"], rows),
        "Contact Owner": random.choice(["Ann Lee", "Bob Roy", "Cem Kaya"], rows),
        "Notes": sentences(rows, words).set(pl.Series(random.random(rows) < 0.6), None),
    }
    export = table.drop("person").with_columns(**own)
    assert OneTable(export, table["person"].to_numpy()).run().score.f1 > 0.9


@pytest.mark.parametrize(("rows", "count"), [(8, 3), (300, 300), (300, 30)])
@pytest.mark.parametrize("columns", [["subject"], ["Message"], ["issue", "created_at"]])
def test_a_person_s_messages_are_kept_but_for_those_sent_twice(columns, rows, count):
    times = days(rows) + pl.Series([f" {9 + n // 60}:{n % 60:02}" for n in range(rows)])
    cells = map(pl.Series.alias, (sentences(rows), times), columns)
    table = regulars(rows, count).drop("signup_date").with_columns(cells)
    assert ha.records.dedupe(table.vstack(table[:2])).table["keep"].to_list() == [True] * rows + [False] * 2


def test_two_lists_of_accounts_match():
    known = people(40, duplicates=0).drop("person")
    ours, theirs = (known.with_columns(joined=days(40, seed)) for seed in (0, 1))
    assert ha.records.match(ours[:8], theirs).found.pairs.rows() == [(n, n) for n in range(8)]


@pytest.mark.parametrize(("rows", "count"), [(60, 60), (600, 600), (600, 50)])
@pytest.mark.parametrize("ledger", ["orders", "dated orders", "bookings"])
def test_orders_and_bookings_with_such_headings_are_kept(ledger, rows, count):
    table = regulars(rows, count)
    if ledger == "orders":
        table = table.with_columns(total=amounts(rows))
    elif ledger == "dated orders":
        table = table.drop("signup_date").with_columns(date=days(rows), total_spent=amounts(rows))
    else:
        courses = np.random.default_rng(1).choice(["Yoga", "Yoga Plus", "Law", "Drawing", "Spanish"], rows)
        table = table.with_columns(signup_date=days(rows), course=courses)
        table = table.unique(["name", "course"], maintain_order=True)
    assert ha.records.dedupe(table).table["keep"].mean() > 0.99


def test_nobody_signs_up_a_dozen_times():
    table = regulars(600, 50).with_columns(signup_date=days(600)).unique(maintain_order=True)
    assert ha.records.dedupe(table).table["keep"].mean() > 0.99
