"""howalike outliers and howalike matrix."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracle import data_file
from scipy.spatial import distance as scipy_distance


@pytest.fixture
def orders(file):
    random = np.random.default_rng(0)
    lines = [
        f"{n:05},box,{w:.2f},{3 * w + random.normal():.2f},{random.normal():.2f}"
        for n, w in enumerate(random.uniform(5, 50, 60))
    ]
    return file(
        "orders.csv", "id,name,weight,price,温度", *lines, "00060,hot,20,60,25", "00061,odd,10,140,0", "00062,gap,,1,1"
    )


def test_outliers_keep_every_row_and_name_the_cause(howalike, orders):
    run = howalike("outliers", orders)
    assert list(run.rows[0]) == ["id", "name", "weight", "price", "温度", "distance", "p_value", "outlier", "cause"]
    hot, odd, gap = run.rows[-3:]
    assert (hot["id"], hot["outlier"], hot["cause"]) == ("00060", "true", "温度")
    assert set(odd["cause"].split(", ")) == {"price", "weight"}
    assert (gap["distance"], gap["outlier"], gap["cause"]) == ("", "false", "")
    assert "'id'" not in run.err and "1 row with a number missing" in run.err


def test_hbk_as_json(howalike):
    arguments = "outliers", data_file("hbk.csv"), "-c", "X1", "-c", "X2", "-c", "X3", "--json"
    assert json.loads(howalike(*arguments).out)["outlier_rows"] == list(range(1, 15))
    assert json.loads(howalike(*arguments, "--classical").out)["outlier_rows"] == [12, 14]


def test_a_population_is_matched_by_column_name(howalike, orders, file):
    new = file("new.csv", "price,weight", "60,20", "20,60")
    assert howalike("outliers", new, "--population", orders).column("outlier") == ["false", "true"]
    assert howalike("outliers", file("fine.csv", "price", "60"), "--population", orders).column("cause") == [""]


def test_outliers_of_an_array(howalike):
    rows = np.random.default_rng(0).normal(size=(50, 3))
    rows[4, 1] = 30
    np.save("rows.npy", rows)
    assert howalike("outliers", "rows.npy").rows[4]["cause"] == "vector[2]"


def test_a_matrix_of_numbers(howalike, file):
    towns = file("towns.csv", "town,x,y", "A,0,0", "B,3,4", "C,,1")
    assert howalike("matrix", towns, "--label", "town").out == "town,A,B,C\nA,0.0,5.0,\nB,5.0,0.0,\nC,,,\n"
    other = file("other.csv", "y,x", "4,0")
    assert howalike("matrix", towns, other, "-c", "x", "-c", "y", "--p", 1).out == "row,1\n1,4.0\n2,3.0\n3,\n"


def test_a_matrix_of_text(howalike, file):
    words = file("words.txt", "good", "", "golden", "good")
    run = howalike("matrix", words, "-m", "levenshtein")
    assert [cell and float(cell) for cell in run.column("1")] == [0, "", 3, 0]
    run = howalike("matrix", words, "--label", "text", "--similarity")
    assert list(run.rows[0]) == ["text", "good (1)", "(2)", "golden (3)", "good (4)"]
    assert run.rows[0]["good (4)"] == "1.0" and run.rows[0]["(2)"] == ""


def test_a_matrix_of_one_file_learns_from_each_row_once(howalike):
    np.save("rows.npy", rows := np.random.default_rng(0).normal(size=(9, 3)))
    assert howalike("matrix", "rows.npy", "-m", "mahalanobis", "-o", "out.npy").code == 0
    assert_allclose(np.load("out.npy"), scipy_distance.squareform(scipy_distance.pdist(rows, "mahalanobis")))


def test_faults(howalike, file, orders):
    np.save("many.npy", np.zeros((20_000, 2)))
    for arguments, message in [
        (("outliers", file("names.txt", "ann", "bo")), "no column of measurements"),
        (("outliers", file("few.csv", "a,b", "1,2", "3,5")), "too few rows"),
        (("outliers", orders, "-c", "name"), "box"),
        (("outliers", orders, "-o", orders), "never overwritten"),
        (("matrix", "many.npy"), "-o X.npy"),
    ]:
        run = howalike(*arguments)
        assert run.code == 2 and message in run.err and not run.out
