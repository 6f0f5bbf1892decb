"""howalike dedupe, match and pairs."""

import csv
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from oracle import data_file

from howalike.records.exact.rules import Rules

EXAMPLES = Path(__file__).parents[2] / "examples"
EXACT = "--metric", "cosine"


def test_the_exact_search(howalike):
    run = howalike("dedupe", EXAMPLES / "companies.csv", "--column", "name", "--metric", "cosine")
    assert run.column("group") == ["1", "2", "1", "4", "2", "6", "7", "4", "9", "2"]
    assert run.column("keep")[:3] == ["true", "true", "false"]
    assert all(words in run.err for words in ("'name'", "TF-IDF cosine", "6 kept", "Stricter", "Looser"))


def test_cells_come_out_as_they_went_in(howalike, file):
    name = file("a.csv", "name,group,price", 'Acme,00007,"1,50"', " ACME ,NA,", ",null,1e3", " ,true,")
    rows = howalike("dedupe", name, "-c", "NAME").rows
    assert [list(row.values())[:3] for row in rows] == list(csv.reader(Path(name).read_text("utf-8").splitlines()))[1:]
    assert [row["howalike_group"] for row in rows] == ["1", "1", "3", "4"]
    kept = howalike("dedupe", name, "-c", "name", "--drop")
    assert (list(kept.rows[0]), kept.column("group")) == (["name", "group", "price"], ["00007", "null", "true"])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gb18030"])
def test_encodings(howalike, file, encoding):
    name = file("a.csv", "编号,名称", "1,北京青松科技有限公司", "2,北京青松科技（有限）公司", encoding=encoding)
    assert howalike("dedupe", name, "--drop").rows == [{"编号": "1", "名称": "北京青松科技有限公司"}]


LOOK_ALIKES = [
    ("Sparkling spring water bottle 1.5L", "Sparkling spring water bottle 15L"),
    ("北京青松云图信息技术有限责任公司第一分公司", "北京青松云图信息技术有限责任公司第二分公司"),
    ("Universal tilting wall mount bracket 20WLBK", "Universal tilting wall mount bracket 20WLWH"),
    ("Harbour view tower, floor 3 room 5", "Harbour view tower, floor 5 room 3"),
]


@pytest.mark.parametrize(("a", "b"), LOOK_ALIKES)
@pytest.mark.parametrize("company", [[], ["long " * 30]])
def test_different_numbers(howalike, file, a, b, company):
    both, loose = file("both.txt", a, b, *company), ["--min-similarity", "0.6"]
    assert howalike("dedupe", both, *loose).column("keep")[:2] == ["true", "true"]
    assert howalike("dedupe", both, *loose, "--allow-different-numbers").column("keep")[:2] == ["true", "false"]
    assert howalike("pairs", both, *loose).column("different_numbers") == ["true"]
    assert howalike("match", file("a.txt", a), file("b.txt", b)).column("status") == ["ambiguous"]
    assert howalike("match", "a.txt", "b.txt", "--allow-different-numbers").column("status") == ["match"]
    (row,) = howalike("match", "b.txt", both).rows
    assert (row["match_text"], row["status"]) == (b, "match")


@pytest.mark.parametrize(
    ("a", "b", "placeless"),
    [
        ("北京航空航天大学", "南京航空航天大学", "航空航天大学"),
        ("北京青松云图公司上海分部", "北京青松云图公司深圳分部", "青松云图公司分部"),
        ("Harbour Light Coffee North", "Harbour Light Coffee, SOUTH", "Harbour Light Coffee Nrth"),
    ],
)
def test_different_places(howalike, file, a, b, placeless):
    loose = "--min-similarity", "0.3"
    assert (
        howalike("dedupe", file("a.txt", a, b, f"{b}.", placeless), *loose).column("keep")
        == ["true"] * 2 + ["false"] * 2
    )
    assert howalike("dedupe", file("b.txt", a, b, b, "long " * 30), *loose).column("group") == ["1", "2", "2", "4"]
    assert howalike("dedupe", "a.txt", *loose, "--allow-different-numbers").column("group") == ["1"] * 4
    run = howalike("match", "a.txt", file("c.txt", a), *loose)
    assert run.column("status") == ["match", "ambiguous", "ambiguous", "match"]


def test_no_two_universities_are_merged(howalike):
    assert set(howalike("dedupe", data_file("messy/大学排名_gbk.csv"), "-c", "学校名称").column("keep")) == {"true"}


def test_the_report_shows_what_numbers_kept_apart(howalike, file):
    howalike(
        "dedupe", file("a.txt", "Spring water 1.5L", "Oat biscuit", "Spring water 15L"), *EXACT, "--report", "r.html"
    )
    before, _, section = Path("r.html").read_text("utf-8").partition("Kept apart by their numbers")
    assert "row 3" in section and "row 1" in section and "row 2" not in section and "row 3" not in before


def test_only_documents_may_differ_in_a_number(howalike, file):
    text = "the committee met on the usual day and agreed to the budget for the coming year without further debate"
    assert howalike("dedupe", file("a.txt", f"{text} 1", f"{text} 2"), *EXACT).column("group") == ["1", "2"]
    assert howalike("dedupe", file("b.txt", f"{text * 4} 1", f"{text * 4} 2"), *EXACT).column("group") == ["1", "1"]


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("PS-LX350H", "pslx350h"),
        ("500 ml", "５００ML"),
        ("1,50", "1.5"),
        ("1,000", "1000"),
        ("第十二", "第12"),
        ("II", "2nd"),
    ],
)
def test_spellings_of_one_code(a, b):
    rules = Rules(pl.Series([a, b, "x"]))
    assert rules.differ(np.array([0, 0]), np.array([1, 2])).tolist() == [False, True]
    assert rules.digits()[0] == rules.digits()[1]


@pytest.mark.parametrize(("a", "b"), [("-5 C", "5 C"), ("1.05", "1.5"), ("10", "100"), ("5 kg", "5 g"), ("m²", "m³")])
def test_different_codes(a, b):
    assert Rules(pl.Series([a, b])).conflict(np.array([0]), np.array([1]))


def test_match(howalike, file):
    left = file("l.csv", "name,city", "Tall Fern Garden,York", "Harbour Coffee,Hull", "Zzz,York", ",York")
    right = file("r.csv", "name,city", "Harbour Coffee,Leeds", "Tall Fern Gardens,york", "Harbour Coffee,Hull")
    run = howalike("match", left, right, *EXACT, "-c", "name")
    assert run.column("status") == ["match", "ambiguous", "none", "none"]
    assert run.column("match_city") == ["york", "Leeds", "", ""]
    assert run.column("margin")[1] == "0.0"
    assert howalike("match", left, right, *EXACT, "--same", "city").column("status") == [
        "match",
        "match",
        "none",
        "none",
    ]
    assert howalike("match", left, right, *EXACT, "-c", "name", "--top", 2).column("match_city")[1:3] == [
        "Leeds",
        "Hull",
    ]


def test_same_may_name_a_column_of_each_file(howalike, file):
    left, right = file("l.csv", "name,city", "Acme,York"), file("r.csv", "firm,town", "Acme,Hull", "Acme,York")
    (row,) = howalike("match", left, right, "--same", "city=town").rows
    assert (row["match_town"], row["status"]) == ("York", "match")


def test_pairs_between_files_and_their_counts(howalike, file):
    left, right = file("l.txt", "a b c d", "x"), file("r.txt", "y", "a b c", "a b c d e", "A B C")
    run = howalike("pairs", left, right, "--metric", "jaccard", "--tokens", "words", "--min-similarity", 0.8)
    assert [(row["left"], row["right"], row["similarity"]) for row in run.rows] == [("1", "3", "0.8")]
    assert "0.85: 0 pairs" in run.err and "0.75: 3 pairs" in run.err
    run = howalike("pairs", right, "--metric", "containment", "--tokens", "words", "--min-similarity", 1)
    assert (len(run.rows), "2 pairs." in run.err) == (2, True)


def test_pairs_are_given_though_a_looser_threshold_would_fill_the_memory(howalike, file, monkeypatch):
    monkeypatch.setattr("howalike.operations.collectors._PAIR_BYTES", 2**27)
    name = file("a.txt", *(a + b + c for a in "abcdefghij" for b in "abcdefghij" for c in "abcdefghij"), "abc")
    run = howalike("pairs", name, "--metric", "levenshtein", "--max-distance", 0)
    assert (run.column("right"), "too many pairs to hold" in run.err) == (["1001"], True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.csv"], "absent.csv"),
        (["a.csv", "--chain"], "'name', 'city'"),
        (["a.csv", "-c", "name,city"], "repeat the option"),
        (["a.csv", "-c", "nmae"], "Did you mean 'name'"),
        (["a.csv", "-c", "name", "--metric", "jacard"], "Did you mean 'jaccard'"),
        (["a.csv", "-c", "name", "--metric", "overlap"], "--min-similarity"),
        (["a.csv", "-c", "name", "--min-similarity", "85"], "--min-similarity must be"),
        (["a.csv", "-c", "name", "--max-distance", "2"], "levenshtein"),
        (["a.csv", "-c", "name", "--tokens", "lines"], "--tokens"),
        (["a.csv", "-c", "name", "-o", "./a.csv"], "never overwritten"),
    ],
)
def test_bad_input_gives_one_error_and_writes_nothing(howalike, file, arguments, message):
    file("a.csv", "name,city", "Acme,York")
    run = howalike("dedupe", "-o", "out.csv", *arguments)
    assert (run.code, run.out, run.err.count("\n")) == (2, "", 1)
    assert message in run.err
    assert [path.name for path in Path().iterdir()] == ["a.csv"]


@pytest.mark.parametrize(
    ("left", "right", "truth", "column", "least"),
    [
        ("abt-buy/Abt.csv", "abt-buy/Buy.csv", "abt-buy/abt_buy_perfectMapping.csv", "name", 0.86),
        ("dblp-acm/DBLP2.csv", "dblp-acm/ACM.csv", "dblp-acm/DBLP-ACM_perfectMapping.csv", "title", 0.975),
    ],
)
def test_accuracy_on_public_data(howalike, left, right, truth, column, least):
    gold = set(map(tuple, list(csv.reader(data_file(truth).read_text("utf-8").splitlines()))[1:]))
    rows = howalike("match", data_file(left), data_file(right), "--column", column).rows
    assert sum((row["id"], row["match_id"]) in gold for row in rows) / len(dict(gold)) >= least


def test_company_names(howalike):
    rows = howalike("dedupe", data_file("company_names_zh.txt.gz"), *EXACT).rows
    assert len(rows) == 267_397
    assert all(rows[int(row["group"]) - 1]["keep"] == "true" and float(row["similarity"] or 1) >= 0.9 for row in rows)
