"""A row that links two people or things, or that only observes one, is no duplicate of a row that shares a part."""

import numpy as np
import polars as pl
import pytest
from table_samples import TOWNS, drawn

import howalike as ha
from benchmarks.people import people


def known(count, column):
    table = people(count, duplicates=0).with_columns(name=pl.format("{} {}", "first_name", "last_name"))
    return table[column].drop_nulls().unique(maintain_order=True).to_list()


def kept(table):
    return ha.records.dedupe(table).table["keep"]


@pytest.mark.parametrize(("rows", "count"), [(200, 40), (2000, 400)])
@pytest.mark.parametrize(
    ("ends", "column"),
    [("employee manager", "name"), ("name friend", "name"), ("source target", "name"), ("from to", "email")],
)
def test_each_link_is_kept_and_only_its_copy_goes(ends, column, rows, count):
    first, second = ends.split()
    links = drawn(rows, **dict.fromkeys((first, second), known(count, column))).filter(pl.col(first) != pl.col(second))
    keep = kept(links.vstack(links[:10]))
    assert keep[: len(links)].mean() > 0.99
    assert not keep[len(links) :].any()


def test_one_digit_tells_two_ends_of_a_call_apart():
    phones = [f"(555) 010-{number}" for number in range(4000, 4100)]
    assert kept(drawn(1000, caller=phones, callee=phones)).all()


def test_two_names_that_change_places_have_changed_roles():
    assert kept({"employee": ["Ann Pryce", "Cem Okuda"], "manager name": ["Cem Okuda", "Ann Pryce"]}).all()


def test_a_source_without_a_target_is_bookkeeping():
    assert kept({"name": ["Harbour Light Coffee"] * 2, "source": ["web", "fair"]}).sum() == 1


def test_a_mailing_log_keeps_each_recipient():
    subjects = [f"{word} news from {town}" for town in TOWNS for word in ("Spring", "Winter")]
    assert kept(drawn(1000, subject=subjects, email=known(500, "email"))).mean() > 0.99


def test_a_country_does_not_make_people_of_products():
    colours, things = ["Amber", "Slate", "Ivory", "Coral", "Olive"], ["Kettle", "Lamp", "Chair", "Teapot", "Mirror"]
    products = [f"{brand} {colour} {thing}" for brand in ("Voss", "Orion") for colour in colours for thing in things]
    assert kept(drawn(200, product=products, country=["France", "Spain", "Japan", "Brazil", "Kenya", "India"])).all()


def test_namesakes_stay_apart_unless_something_else_agrees():
    rows = {"name": ["Ann Pryce"] * 2, "email": ["ann@example.org", "pryce77@example.net"]}
    assert kept(rows).all()
    assert kept(rows | {"phone": ["01632 960142", "+44 1632 960142"]}).sum() == 1


def survey(rows):
    answers = {
        "sex": ["female", "male"],
        "health": ["1_good", "2_fair", "3_poor"],
        "period": ["1990-1994", "1995-1999", "2000-2004"],
        "smokes": ["yes", "no", ""],
        "sleep": [f"{hours} hours" for hours in range(4, 9)],
        "age": np.arange(20, 30).astype(str),
    }
    return drawn(rows, **answers)


@pytest.mark.parametrize("rows", [30, 600])
def test_one_other_answer_or_a_blank_makes_another_respondent(rows):
    answers = survey(rows)
    assert kept(answers.vstack(answers.filter(smokes="yes")[:5])).sum() == len(answers)


def test_an_id_tells_respondents_apart_whose_answers_are_equal_by_chance():
    answers = survey(100)
    assert kept(pl.concat([answers, answers]).with_row_index("id", 1)).all()


@pytest.mark.parametrize("text", ["{}5", "Hb{}5", "Children ({} 5 years)", "年龄{}38岁"])
@pytest.mark.parametrize("signs", ["<>", "≤≥", "＜＞"])
def test_under_is_not_over(text, signs):
    assert kept({"study": ["Harbour Light"] * 2, "arm": [text.format(sign) for sign in signs]}).all()


@pytest.mark.parametrize("texts", [["Pack of <b>5</b>", "Pack of <b> 5 </b>"], ["Ward 4 -> 5", "Ward 4 → 5"]])
def test_a_tag_or_an_arrow_is_no_comparison(texts):
    assert kept(texts).sum() == 1
