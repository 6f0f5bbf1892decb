"""ha.records, and the commands over it."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from oracle import data_file
from threadpoolctl import threadpool_info, threadpool_limits

import howalike as ha
from benchmarks.people import people
from benchmarks.records import OneTable, load, made_up
from howalike.runtime import blas
from training.datasets import list_data_sets

CUSTOMERS = Path(__file__).parents[2] / "examples" / "customers.csv"
GROUPS = [1, 2, 1, 4, 5, 2, 7, 7]


def test_every_kind_of_frame_gives_the_command_s_rows(howalike):
    people(600).drop("person").write_csv("a.csv")
    howalike("dedupe", "a.csv", "-o", "out.parquet")
    wanted, frame = pl.read_parquet("out.parquet")[:, -6:], pl.read_csv("a.csv")
    assert (~wanted["keep"]).sum() > 90
    for given in frame, frame.lazy(), frame.to_arrow(), pd.read_csv("a.csv"), "a.csv", frame.to_dicts():
        table = ha.records.dedupe(given).table
        assert isinstance(table, type(given) if isinstance(given, pa.Table | pd.DataFrame) else pl.DataFrame)
        assert pl.DataFrame(table)[:, -6:].rows() == wanted.rows()


def test_pandas_keeps_its_index_and_types():
    left = pd.DataFrame({"name": ["Okuda Ltd", "Zzz", "Okuda Limited"], 7: [1, "x", None]}, index=["c", "a", "a"])
    right = pd.DataFrame({"firm": ["Birch & Vane", "Okuda"], "since": pd.to_datetime(["2020-01-01"] * 2)}, index=[9, 8])
    found = ha.records.dedupe(left, on="name")
    pd.testing.assert_frame_equal(found.table[["name", 7]], left, check_column_type=False)
    assert list(found.kept.index) == ["c", "a"]
    assert found.columns.to_dict("records") == [{"column": "name", "kind": "company", "weight": 1.0}]
    table = ha.records.match(left, right, on=[("name", "firm")]).table
    assert (list(table.index), list(table["status"])) == (["c", "a", "a"], ["match", "none", "match"])
    assert table["match_since"].dtype == right["since"].dtype
    assert list(ha.records.dedupe(left["name"]).table["group"]) == [1, 2, 1]


def test_the_order_of_the_rows_does_not_matter():
    table = people(3000, seed=1)
    order = np.random.default_rng(0).permutation(len(table))
    first, second = (ha.records.dedupe(rows.drop("person")).table["group"].to_numpy() for rows in (table, table[order]))
    assert len(set(first)) == len(set(second)) == len(set(zip(first[order], second)))


@pytest.mark.parametrize("chinese", [False, True])
@pytest.mark.parametrize("by_keys", [False, True])
def test_households(chinese, by_keys, monkeypatch):
    monkeypatch.setattr("howalike.records.record_store.MAX_SEARCHED_PAIRS", 0 if by_keys else 10**9)
    assert made_up(3000, chinese=chinese, duplicates=0).run().share < 0.005
    score = made_up(3000, chinese=chinese).run().score
    assert score.right > 0.99 * score.found and score.f1 > 0.93


@pytest.mark.parametrize("name", ["abt-buy", "dblp-acm-dirty", "febrl3", "chicago-sites", "cora", "patstat-companies"])
def test_public_data(name):
    data_file(f"records/{name}")
    assert 100 * load(name).run().score.f1 >= next(own.min_f1 for own in list_data_sets() if own.name == name)


def test_a_catalogue_of_variants_loses_no_rows():
    data_file("records/abt-buy")
    table = load("abt-buy").left
    assert OneTable(table, np.arange(len(table))).run().share < 0.01


@pytest.mark.parametrize("rows", [[], ["Ann"], [None, None], ["", "n/a", "-"], ["\0", "\0"]])
def test_nothing_to_compare(rows):
    assert ha.records.dedupe(rows).table["keep"].to_list() == [True] * len(rows)
    assert ha.records.match(rows, ["Okuda Ltd"]).table["status"].to_list() == ["none"] * len(rows)
    assert ha.records.match(["Okuda Ltd"], rows).table["status"].to_list() == ["none"]


def test_no_column_in_common():
    with pytest.raises(ValueError, match="no column in common"):
        ha.records.match({"id": [1], "email": ["a@example.com"]}, {"id": [1], "born": ["1980-01-02"]})


def test_kinds_ids_and_what_is_left_out(howalike):
    found = ha.records.dedupe(CUSTOMERS)
    assert found.table["group"].to_list() == GROUPS
    kinds = {"name": "person", "street": "address", "town": "address", "phone": "phone", "born": "date", "id": "id"}
    assert dict(found.columns.select("column", "kind").rows()) == kinds
    assert "name (person" in found.summary() and "Left out id" in found.summary()
    table = {"a:b": ["Okuda", "Okuda"], "x": ["4155550142", "14155550142"]}
    assert ha.records.dedupe(table).table["keep"].all()
    assert not ha.records.dedupe(table, kinds={"x": "phone"}).table["keep"].all()
    pl.DataFrame(table).write_csv("a.csv")
    assert howalike("dedupe", "a.csv", "-c", "a:b", "-c", "x:phone").column("group") == ["1", "1"]
    assert "Did you mean 'phone'" in howalike("dedupe", "a.csv", "-c", "x:fone").err


def test_a_number_that_recurs_with_its_person_is_evidence():
    table = people(400).rename({"person": "customer_no"}).with_columns(pl.col("customer_no") * 7919 + 10**6)
    kinds = dict(ha.records.dedupe(table.with_row_index("row")).columns.select("column", "kind").rows())
    assert (kinds["customer_no"], kinds["row"]) == ("code", "id")


def test_columns_pair_by_content_and_split_names_are_joined():
    table = people(300, duplicates=0).drop("person")
    right = table.select(customer=pl.col("last_name") + ", " + pl.col("first_name"), a="street", b="email", c="phone")
    found = ha.records.match(table[:100], right.with_row_index("row"))
    assert found.table.filter(status="match")["match_row"].to_list() == list(range(100))
    assert ("first_name + last_name", "customer") in found.columns.select("column", "right_column").rows()


def test_same(howalike, file):
    file("a.csv", "name,zip", "Okuda,60614", "Okuda,60614.0", "Okuda,060614", "Okuda,", "Okuda,", "Okuda,10001")
    run = howalike("dedupe", "a.csv", "--same", "zip")
    assert run.column("group") == [*"111456"]
    assert "--same left out 3 rows: 2 with a blank key, 1 with an unshared one" in run.err


def test_synonyms(howalike, file):
    names = "Dusty Tolliver", "William Tolliver", "工行滨江支行", "工商银行滨江支行"
    assert ha.records.dedupe(names).table["keep"].all()
    assert ha.records.dedupe(names, synonyms={"William": ["Will", "Dusty"]}).table["group"].to_list() == [1, 1, 3, 4]
    run = howalike("dedupe", file("a.txt", *names), "--synonyms", file("s.csv", "Dusty,William", "工行,工商银行"))
    assert run.column("group") == [*"1133"]
    assert "never overwritten" in howalike("dedupe", "a.txt", "--synonyms", "s.csv", "-o", "s.csv").err


def test_doubtful_rows_are_named_and_min_probability_merges_them():
    names = ["Harbour Light Coffee Roasters", "Tall Fern", "Harbour Light Coffee Roasters Bristol"]
    table = ha.records.dedupe(names).table
    assert (table["keep"].all(), table["maybe"].to_list()) == (True, [3, None, 1])
    assert ha.records.dedupe(names, min_probability=table["probability"][0] - 0.01).table["group"].to_list() == [
        1,
        2,
        1,
    ]
    with pytest.raises(ValueError, match=r"write 0\.9"):
        ha.records.dedupe(names, min_probability=90)
    with pytest.raises(ValueError, match="exact search"):
        ha.records.dedupe(names, min_probability=0.9, metric="cosine")


def test_one_to_one_and_top():
    left, right = ["Okuda Ltd", "OKUDA LTD", "Okuda Limited."], ["Okuda Toys Ltd", "Okuda Ltd", "Okuda Tea Ltd"]
    assert ha.records.match(left, right).table["status"].to_list() == ["match"] * 3
    assert ha.records.match(left, right, one_to_one=True).table["status"].to_list().count("match") == 1
    deep = ha.records.match(left, right, top=3).table
    assert deep.filter(status="match").equals(ha.records.match(left, right).table) and len(deep) > 3


def test_truth_is_scored_and_never_compared(howalike, file):
    table = pl.read_csv(CUSTOMERS).with_columns(who=pl.Series([*"abaccbdd"]), id=pl.col("id") + 100)
    table.write_csv("a.csv")
    run = howalike("dedupe", "a.csv", "--truth", "who")
    assert run.column("group") == list(map(str, GROUPS))
    assert "4 true pairs: precision 100.0%, recall 75.0%" in run.err and "who (" not in run.err
    table.drop("who").write_csv("b.csv")
    for pairs in ("101,103", "104,105"), ("1,3", "4,5"):
        assert (
            "precision 33.3%, recall 50.0%" in howalike("dedupe", "b.csv", "--truth", file("t.csv", "a,b", *pairs)).err
        )
    assert (
        "2 true pairs: precision 100.0%, recall 50.0%" in ha.records.match(table[:4], table[4:], truth="who").summary()
    )


def test_compare_explains_the_very_score(howalike):
    row = howalike("dedupe", CUSTOMERS).rows[5]
    pair = json.loads(howalike("compare", 6, 2, "--table", CUSTOMERS, "--json").out)
    assert (pair["probability"], pair["similarity"]) == (float(row["probability"]), float(row["similarity"]))
    assert pair["reason"] == row["reason"] and row["reason"] in howalike("compare", 2, 6, "--table", CUSTOMERS).out
    assert "count from 1 to 8" in howalike("compare", 0, 2, "--table", CUSTOMERS).err


@pytest.mark.parametrize("columns", [[], ["-c", "name"]])
def test_an_index_gives_what_its_table_does(howalike, file, columns):
    new = file("new.csv", "name,town,phone", "Anne Pryce,Oxcombe,01632 960142", "Ivo Brandt,Dunmere,", "Hugo Vane,,")
    assert howalike("index", CUSTOMERS, *columns, "-o", "a.howalike").code == 0
    assert howalike("match", new, "a.howalike").rows == howalike("match", new, CUSTOMERS, *columns).rows


@pytest.mark.parametrize("keywords", [{}, {"metric": "cosine", "on": "name"}])
def test_reports_keep_text_as_text(keywords, tmp_path):
    table = {"name": ["<b>Okuda</b> Ltd", "<b>Okuda</b> Ltd", "Tall Fern"], "<i>": ["a", "a", "b"]}
    for found in ha.records.dedupe(table, **keywords), ha.records.match(table, table, **keywords):
        ha.write_report(found, tmp_path / "a.html")
        page = (tmp_path / "a.html").read_text("utf-8")
        assert "Okuda" in page and "<b>Okuda" not in page and "<i>" not in page
        assert found.explain(0, 1).similarity == pytest.approx(1)


def test_a_plural_in_ies_is_as_near_as_any_other():
    found = ha.records.match(["Tall Fern Bakery", "Oak Hill Garden"], ["Tall Fern Bakeries", "Oak Hill Gardens"])
    assert found.added["status"].to_list() == ["match", "match"]


def test_a_match_has_no_rows_to_drop(tmp_path):
    with pytest.raises(ValueError, match="for the result of dedupe"):
        ha.records.match(["a"], ["a"]).write(tmp_path / "out.csv", drop=True)


def test_blas_gets_its_threads_back_when_overlapping_calls_end():
    def counts():
        return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}

    with threadpool_limits(2, "blas"):
        first, second, before = blas.on_one_thread(), blas.on_one_thread(), counts()
        first.__enter__()
        with second:
            first.__exit__(None, None, None)
            assert counts() <= {1}
        assert counts() == before


@pytest.mark.parametrize("dtype", ["int64", "uint64", "Int64", "int64[pyarrow]"])
def test_long_pandas_ids_keep_every_digit(dtype):
    right = pd.DataFrame({"name": ["Okuda Ltd", "Birch & Vane"], "key": pd.array([10**17 + 1, 10**17 + 3], dtype)})
    left = pd.DataFrame({"name": ["Birch and Vane", "Zzz"]})
    for table in right, pl.from_pandas(right):
        keys = ha.records.match(left, table, "name").table["match_key"]
        assert int(keys[0]) == 10**17 + 3 and pd.isna(keys[1])


@pytest.mark.parametrize("missing", [float("nan"), pd.NA, pd.NaT, pa.scalar(None, pa.string())])
def test_missing_values_in_python_containers_never_agree(missing):
    values = ["Okuda Ltd", missing, missing]
    for table in values, np.array(values, object), {"name": values}, [{"name": value} for value in values]:
        assert ha.records.dedupe(table).added["keep"].all()


def test_explanation_accounts_for_the_probability():
    result = ha.records.dedupe(people(300).drop("person"))
    for pair in map(result.explain, *zip(*result.questions[:20])):
        logit = pair.baseline + pair.columns["evidence"].sum() + pair.context
        assert 1 / (1 + np.exp(-logit)) == pytest.approx(pair.probability, abs=0.005)
        assert (pair.columns.filter(verdict="agrees")["evidence"] >= 0).all()
