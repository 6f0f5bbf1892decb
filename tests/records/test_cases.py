"""Small tables with plain right answers. Each holds alone, and among 300 other rows of several sorts."""

import functools
import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import howalike as ha
from benchmarks.people import mistyped, people

CASES = [json.loads(line) for line in Path(__file__).with_name("cases.jsonl").read_text("utf-8").splitlines()]
_LIKE = {
    "first": "first_name",
    "last": "last_name",
    "surname": "last_name",
    "dob": "born",
    "date": "born",
    "due": "born",
}
_LIKE |= {"town": "city", "address": "street", "地址": "street", "tel": "phone", "电话": "phone"}


@functools.cache
def made_up(chinese):
    return people(200, chinese=chinese, duplicates=0, seed=5)


def other_rows(columns, sort):
    """200 rows, and mistyped copies of half of them."""
    random, made = np.random.default_rng(1), made_up(sort == "Chinese")
    name = made["name"] if sort == "Chinese" else made["first_name"] + " " + made["last_name"]
    if sort == "firms":
        name = made["last_name"] + " " + made["city"] + pl.Series(random.choice([" Ltd", " Trading", " Inc"], 200))
    amounts = pl.Series(random.integers(100, 99999, 200) / 100).cast(pl.String)
    made = made.drop("person").with_columns(amount=amounts, invoice="INV-" + amounts.str.replace(r"\.", ""))
    cells = [made.get_column(_LIKE.get(column, column), default=name.shuffle(n)) for n, column in enumerate(columns)]
    rows = pl.DataFrame(dict(zip(columns, cells)))
    if sort == "sparse":
        rows = rows.with_columns(pl.lit(None, pl.String).alias(column) for column in columns[1:])
    copies, chosen = rows[:100], random.integers(len(columns), size=100)
    spoilt = (pl.Series(chosen == n) | pl.Series(random.random(100) < 0.2) for n in range(len(columns)))
    return rows, pl.DataFrame(
        [mistyped(random, own).zip_with(where, own) for own, where in zip(copies, spoilt)], columns
    )


@pytest.mark.parametrize("others", ["alone", "English", "Chinese", "firms", "sparse"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["kind"])
def test_case(case, others):
    def table(rows, *more):
        return pl.concat([pl.DataFrame(rows, case["columns"], orient="row"), *(more if others != "alone" else ())])

    rows, copies = other_rows(case["columns"], others)
    if "groups" in case:
        found = ha.records.dedupe(table(case["rows"], rows, copies), case["on"])
        assert found.table["group"].to_list()[: len(case["rows"])] == case["groups"]
    else:
        right = table(case["right"], rows).with_row_index("row", 1)
        found = ha.records.match(table(case["rows"], copies), right, case["on"])
        best = found.table.select("match_row", "status").rows()[: len(case["rows"])]
        assert [row if status == "match" else None for row, status in best] == case["matches"]
