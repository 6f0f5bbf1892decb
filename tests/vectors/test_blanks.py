"""Gower and nan_euclidean, against plain Python and scikit-learn."""

import datetime
import math

import numpy as np
import pandas as pd
import polars as pl
import pytest
from families import gappy, mixed_rows
from numpy.testing import assert_allclose
from oracle import Table
from scipy.sparse import csr_array
from scipy.spatial.distance import pdist
from sklearn.metrics.pairwise import nan_euclidean_distances

import howalike as ha

pytestmark = pytest.mark.kernels


def gower(queries, items, population, w):
    def term(x, y, known):
        return x != y if isinstance(x, str | bool) else min(1, abs(x - y) / (max(known) - min(known)))

    def distance(a, b):
        terms = [(term(x, y, known), u) for x, y, known, u in zip(a, b, columns, w) if None not in (x, y)]
        return np.average([value for value, _ in terms], weights=[u for _, u in terms])

    columns = [set(cells) - {None} for cells in zip(*population)]
    return np.array([[distance(a, b) for b in items] for a in queries])


@pytest.mark.parametrize("w", [None, [2, 1, 0, 0.5]])
def test_gower(w):
    queries, items, weights = mixed_rows(21, 5), mixed_rows(70, 0), w or [1] * 4
    assert_allclose(ha.cdist(queries, items, "gower", w=w), gower(queries, items, queries + items, weights), atol=1e-15)
    expected = gower(queries, items, items, weights)
    assert_allclose(ha.nearest(queries, items, "gower", w=w, k=70).distance, np.sort(expected), atol=1e-15)
    for sides in (queries, items), (items, None):
        Table(*sides, ha.Gower(w).fit(items)).check_all(min_similarity=0.9)


@pytest.mark.parametrize("blanks", [False, True])
def test_gower_of_rows_far_outside_the_fitted_ranges(blanks):
    """There, float32 could not tell their cells apart."""
    random = np.random.default_rng(0)
    rows = random.random((400, 4)) + random.choice([0, 30, 1e5, 1e9], (400, 1))
    rows[::9, 1] = np.nan if blanks else 0.5
    Table(rows[:60], rows[60:], ha.Gower().fit([[0] * 4, [1] * 4])).check_all(max_distance=0.15)


def test_rows_without_blanks():
    rows = np.random.default_rng(0).normal(size=(50, 5))
    scaled = rows / np.ptp(rows, axis=0)
    assert_allclose(ha.pdist(rows, "gower"), pdist(scaled, "cityblock") / 5)
    assert_allclose(ha.pdist(rows, "nan_euclidean"), pdist(rows))


def test_gower_on_each_type_of_column():
    frame = pd.DataFrame(
        {
            "code": pd.Categorical([1, 2, 9]),
            "zip": [10, 11, 30],
            "when": pd.to_datetime(["2024-01-01", "2024-01-02", "2024-01-05"], utc=True),
            "wait": pd.to_timedelta([0, 1, 2], "h"),
            "same": [3.0, 3.0, 3.0],
            "name": ["é", "e\u0301", ""],
            "none": [None] * 3,
        }
    )
    assert ha.pdist(frame, "gower", categorical="zip")[0] == pytest.approx((1 + 1 + 0.25 + 0.5) / 6)
    assert ha.pdist(frame, "gower", w={"code": 3, "zip": 0})[1] == pytest.approx((3 + 1 + 1) / 6)
    assert ha.pdist(frame[["code", "zip"]], "gower")[0] == pytest.approx((1 + 0.05) / 2)
    fitted, records = ha.Gower().fit(frame), frame.to_dict("records")
    assert (
        ha.distance(*records[:2], fitted)
        == ha.distance(frame[:1], frame.iloc[1], fitted)
        == ha.pdist(frame, "gower")[0]
    )
    working = " ".join(str(ha.explain(frame.iloc[0], frame.iloc[2], "gower", population=frame)).split())
    assert "zip 10 30 1" in working and "name é blank left out" in working and "distance = 4 / 5 = 0.8" in working


@pytest.mark.parametrize("convert", [lambda frame: frame, pl.DataFrame.to_pandas, pl.DataFrame.to_arrow])
def test_a_frame_gives_what_its_rows_do(convert):
    frame = pl.DataFrame(
        {
            "id": [2**62, 2**62 + 1, 2**62, 5],
            "age": [30, None, 41, 30],
            "share": pl.Series([0.1, 0.7, None, 0.1], dtype=pl.Float32),
            "size": pl.Series([1, 255, 3, 3], dtype=pl.UInt8),
            "town": ["Hull", None, "Hull", "York"],
        }
    )
    metric = ha.Gower(categorical=[0])
    assert ha.pdist(convert(frame), metric).tolist() == ha.pdist(frame.rows(), metric).tolist()
    whole = frame.select("id", "size", pl.col("town").fill_null("Ely"))
    assert ha.pdist(convert(whole), "hamming").tolist() == ha.pdist(whole.rows(), "hamming").tolist()


def test_an_index_keeps_the_cells_that_it_was_given(tmp_path):
    frame = pd.DataFrame({"age": [20.0, 30.0, 60.0], "drink": ["tea", "tea", "milk"]})
    index, query = ha.Index(frame, "gower"), frame[:1].copy()
    frame.loc[0, "age"] = 60.0
    index.save(tmp_path / "people")
    assert ha.Index.load(tmp_path / "people").nearest(query, k=3).distance.tolist() == [[0, 0.125, 1]]


def test_rows_with_no_column_in_common_are_undefined():
    rows = [(1, None), (None, "a"), (2, "a"), (None, None)]
    assert math.isnan(ha.pdist(rows, "gower")[0])
    assert ha.nearest(rows, metric="gower").index.ravel().tolist() == [2, 2, 1, -1]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ha.distance((1, "a"), (2, "b"), "gower"), "Gower...fit"),
        (lambda: ha.pdist([(1,), ("n/a",)], "gower"), "column 0 of X mixes 1 with 'n/a'"),
        (lambda: ha.pdist([(1,), (datetime.date(2024, 1, 1),)], "gower"), "mixes"),
        (lambda: ha.nearest([("1",)], [(1,), (2,)], "gower"), "holds categories"),
        (lambda: ha.cdist([("1",)], [(1,), (2,)], "gower"), "holds categories"),
        (lambda: ha.pdist([(1, 2), (1,)], "gower"), r"X\[1\] has length 1"),
        (lambda: ha.nearest([(1,)], [(1, 2)], "gower"), "for 2 columns"),
        (lambda: ha.pdist(pd.DataFrame({"age": [1, 2]}), "gower", w={"aeg": 2}), "Did you mean 'age'"),
        (lambda: ha.pdist([(1, 2)], "gower", w=[1]), "weights for 1 columns"),
        (lambda: ha.pdist([([1],), ([2],)], "gower"), "must hold numbers, dates or categories"),
        (lambda: ha.pdist([{1}, {2}], "gower"), "holds sets"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


@pytest.mark.parametrize("width", [3, 150])
def test_nan_euclidean(width):
    random = np.random.default_rng(0)
    rows = np.where(random.random((70, width)) < 0.3, np.nan, random.normal(size=(70, width)))
    expected = nan_euclidean_distances(rows[:21], rows[21:])
    for form in np.array, csr_array:
        assert_allclose(ha.cdist(form(rows[:21]), form(rows[21:]), "nan_euclidean"), expected, rtol=1e-7)
    single = rows.astype(np.float32)
    assert_allclose(ha.cdist(single[:21], single[21:], "nan_euclidean"), expected, atol=1e-5)
    for scale in 1e-200, 1e200:
        assert_allclose(ha.cdist(rows[:21] * scale, rows[21:] * scale, "nan_euclidean") / scale, expected, rtol=1e-7)


def test_nan_euclidean_in_searches():
    Table(gappy(90, 0), None, ha.NanEuclidean()).check_all(max_distance=0.4)
    assert "√(9 × 3 / 1)" in str(ha.explain([0, np.nan, 1], [3, 5, np.nan], "nan_euclidean"))
