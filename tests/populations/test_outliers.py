"""Outliers, against published results, textbook formulas and seeded simulation."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracle import data_file
from scipy import stats
from sklearn import datasets

from howalike import outliers


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def test_hawkins_bradu_kass():
    rows = pl.read_csv(data_file("hbk.csv")).select("X1", "X2", "X3")
    classical = outliers(rows, robust=False)
    assert (np.flatnonzero(classical.flagged) + 1).tolist() == [12, 14]
    assert_allclose(classical.distance[[11, 13]], [3.108, 6.382], atol=5e-4)
    assert (np.flatnonzero(outliers(rows).flagged) + 1).tolist() == list(range(1, 15))


@pytest.mark.parametrize(("count", "width"), [(30, 1), (30, 5), (30, 10), (100, 5), (6000, 8)])
def test_clean_tables_have_even_p_values(count, width):
    tables = normal(6000 // count, count, width)
    own = np.concatenate([outliers(table).p_value for table in tables])
    new = np.concatenate([outliers(normal(count, width, seed=n), table).p_value for n, table in enumerate(tables, 1)])
    for p_values in own, new:
        assert np.mean(p_values < 0.025) == pytest.approx(0.025, abs=0.008)
        assert np.mean(p_values < 0.2) == pytest.approx(0.2, abs=0.025)


def test_a_rows_p_value_is_hotellings_against_the_other_rows():
    rows = normal(12, 3)
    gap, others = rows[0] - rows[1:].mean(axis=0), np.cov(rows[1:].T)
    t_squared = gap @ np.linalg.solve(others, gap) * 11 / 12
    expected = stats.f.sf(t_squared * (11 - 3) / (3 * 10), 3, 11 - 3)
    assert outliers(rows, robust=False).p_value[0] == pytest.approx(expected)
    assert outliers(rows[0], rows[1:], robust=False).p_value[0] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("count", "share", "spread"), [(40, 0.2, 1), (500, 0.35, 0.01), (20_000, 0.3, 1), (300, 0.3, 0)]
)
def test_a_crowd_of_outliers_cannot_hide(count, share, spread):
    rows, bad = normal(count, 4), int(count * share)
    rows[:bad] = rows[:bad] * spread + (6, -6, 6, 6)
    rows = rows @ (np.eye(4) + 0.5)
    flagged = outliers(rows).flagged
    assert flagged[:bad].all() and flagged[bad:].mean() < 0.07
    assert outliers(rows, robust=False).flagged[:bad].mean() < 0.2


@pytest.mark.parametrize(("count", "width", "shift"), [(1000, 5, 6), (200, 2, 5), (50, 3, 7), (2000, 10, 6)])
def test_a_crowd_that_touches_the_population(count, width, shift):
    rows, bad = normal(count, width), count // 5
    rows[:bad] += shift / np.sqrt(width)
    flagged = outliers(rows).flagged
    assert flagged[:bad].mean() >= 0.9 and flagged[bad:].mean() < 0.06


@pytest.mark.parametrize("name", ["breast_cancer", "wine", "iris", "diabetes"])
def test_a_real_table_is_not_flooded(name):
    rows = getattr(datasets, f"load_{name}")().data
    found = outliers(rows)
    assert found.long_tailed and found.flagged.mean() <= 0.08
    assert_array_equal(found.flagged, found.p_value < 0.025)
    rows[:5, 2] += 25 * rows[:, 2].std()
    assert outliers(rows).flagged[:5].all()


@pytest.mark.parametrize("width", [1, 3, 10])
@pytest.mark.parametrize("shape", [stats.lognorm(1), stats.expon(), stats.t(3)], ids=["lognormal", "exponential", "t"])
def test_long_tails_are_not_outliers(shape, width):
    rows, new = shape.rvs((2, 1000, width), random_state=0)
    assert outliers(rows).flagged.mean() <= 0.08 and outliers(new, rows).flagged.mean() <= 0.08
    rows[:30] += 60
    flagged = outliers(rows).flagged
    assert flagged[:30].all() and flagged[30:].mean() <= 0.08


def test_the_farthest_rows():
    found = outliers([1, 2, 3, 2, None, 2, 3, 2, -40, 90])
    assert found.top(2).tolist() == [9, 8] and len(found.top(99)) == 9


def test_columns_go_by_name():
    frame = pl.DataFrame(normal(50, 2) * (1, 100), ["a", "b"])
    assert_array_equal(outliers(frame["b", "a"], frame).distance, outliers(frame, frame).distance)


def test_units_and_dependent_columns_do_not_matter():
    rows = normal(200, 3)
    rows[:20] += 7
    expected, found = outliers(rows), outliers(rows * (1e-150, 3, 1e150) + (0, 1e6, 0))
    assert_allclose(found.p_value, expected.p_value, rtol=1e-6)
    assert_allclose(found.contribution, expected.contribution, atol=1e-6)
    wider = outliers(np.column_stack([rows, rows.sum(axis=1), np.ones(200)]))
    assert_allclose(wider.p_value, expected.p_value, rtol=1e-6)


@pytest.mark.parametrize("share", [0.5, 0.3, 0.15])
@pytest.mark.parametrize("count", [60, 1000])
def test_a_column_of_flags_keeps_its_variance(share, count):
    rows = np.column_stack([normal(count, 2), np.arange(count) < share * count])
    rows[-5:, 0] += 15
    found = outliers(rows)
    assert found.metric.rank == 3 and found.flagged[-5:].all() and found.flagged[:-5].mean() < 0.08
    assert found.metric.covariance[2, 2] == pytest.approx(share * (1 - share), rel=0.15)


def test_the_rank_survives_when_only_outliers_vary():
    rows = np.column_stack([normal(100, 2), np.zeros(100)])
    rows[:2] = (40, 40, 1), (-40, 50, 2)
    found = outliers(rows)
    assert found.metric.rank == 3 and np.isfinite(found.distance).all() and found.flagged[:2].all()
    assert found.metric.covariance[0, 0] < 2


@pytest.mark.parametrize("huge", [1e12, 1e200])
def test_one_wild_row_hides_no_other(huge):
    rows = normal(100, 3)
    rows[0], rows[1] = huge, (0, 9, 0)
    found = outliers(rows)
    assert found.flagged[:2].all() and found.flagged.sum() < 8 and found.metric.rank == 3


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_wild_rows_rounding_does_not_put_it_off_the_flat(dtype):
    rows = normal(2500, 2)
    rows[:5] *= 1e5
    found = outliers(np.column_stack([rows, rows.sum(axis=1)]).astype(dtype))
    assert found.metric.rank == 2 and np.isfinite(found.distance).all() and found.flagged[:5].all()


def test_the_column_to_blame():
    rows = normal(300, 4) @ (np.eye(4) + 0.4) * (1, 1000, 0.01, 1)
    rows[0, 2] += 0.2
    found = outliers(rows)
    assert found.contribution[0].argmax() == 2 and found.contribution.min() >= 0
    assert_allclose(found.contribution.sum(axis=1), found.distance**2)
    assert found.to_frame().height == 300 and "300 rows" in repr(found)


def test_points_off_the_flat_and_missing_numbers():
    population = np.column_stack([normal(50, 2), np.full(50, 7), normal(50, 2)[:, 0] * 2])
    found = outliers([(0, 0, 8, 0), (1, 0, 7, 0), (0, np.nan, 7, 0), (0, np.inf, 7, 0)], population)
    assert_array_equal(found.p_value, [0, 0, np.nan, 0])
    assert found.flagged.tolist() == [True, True, False, True]
    assert [np.flatnonzero(np.isinf(row)).tolist() for row in found.contribution] == [[2], [0, 3], [], [1]]


def test_one_column_and_no_spread():
    assert np.flatnonzero(outliers([1, 2, 3, 2, 1, 2, 3, 2, 500, None]).flagged).tolist() == [8]
    assert outliers([(1, 2)] * 5).p_value.tolist() == [1] * 5


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: outliers(normal(4, 3)), "needs at least 5"),
        (lambda: outliers(normal(9, 2), alpha=5), "alpha"),
        (lambda: outliers(normal(9, 2), robust="no"), "True or False"),
        (lambda: outliers(normal(9, 2), normal(9, 3)), "length 2"),
        (lambda: outliers(pl.DataFrame(normal(9, 2), ["a", "b"]), pl.DataFrame(normal(9, 2), ["b", "c"])), "by name"),
        (lambda: outliers(normal(9, 2)).top(0), "from 1 up"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
