"""Dynamic time warping, against the textbook's table."""

import math

import numpy as np
import pytest
from families import assert_same, series
from numpy.testing import assert_allclose, assert_array_equal
from oracle import Table

import howalike as ha
from howalike.backends.series import Warped

pytestmark = pytest.mark.kernels


def dtw(x, y, window):
    table, lead = {(-1, -1): 0.0}, len(y) - len(x)
    for i, j in np.ndindex(len(x), len(y)):
        if window is None or min(lead, 0) - window <= j - i <= max(lead, 0) + window:
            before = (table.get(cell, math.inf) for cell in ((i - 1, j), (i, j - 1), (i - 1, j - 1)))
            table[i, j] = (x[i] - y[j]) ** 2 + min(before)
    return math.sqrt(table[len(x) - 1, len(y) - 1])


def walks(lengths, seed=0):
    random = np.random.default_rng(seed)
    return [random.normal(size=length).cumsum() for length in lengths]


@pytest.mark.parametrize("window", [None, 0, 1, 4])
def test_values(window):
    items = walks([1, 1, 2, 3, 4, 5, 7, 8, 9, 12, 12, 12, 13, 22])
    expected = np.array([[dtw(x.tolist(), y.tolist(), window) for y in items] for x in items])
    assert_allclose(ha.cdist(items, items, "dtw", window=window), expected, rtol=1e-14)
    assert_allclose(ha.paired(items, items[::-1], "dtw", window=window), expected[:, ::-1].diagonal(), rtol=1e-14)
    for scale in 1e-200, 1e200:
        scaled = [row * scale for row in items]
        assert_allclose(
            ha.nearest(scaled, scaled, "dtw", window=window, k=3).distance / scale, np.sort(expected)[:, :3]
        )
    assert f"√{expected[6, 9] ** 2:.6g} =" in str(ha.explain(items[6], items[9], "dtw", window=window))


@pytest.mark.parametrize("window", [None, 0, 3])
def test_searches(window):
    ragged, even = walks(np.arange(90) % 9 + 12), np.array(walks([19] * 150))
    for items, queries, limit in (
        (ragged, walks([5, 16, 30], 1), 4),
        (even, even[:9] + 0.1, 5),
        (series(90, 0), series(9, 1), 0.5),
    ):
        Table(items, None, ha.DTW(window), strategy=None).check_all(ks=(1, 20), max_distance=limit)
        Table(queries, items, ha.DTW(window), strategy=None).check_all(ks=(3, 200), min_similarity=1 / (1 + 2 * limit))


def test_the_bound_spares_most_pairs(monkeypatch):
    items, counts, distances = np.array(walks([64] * 1000)), [], Warped._distances
    monkeypatch.setattr(Warped, "_distances", lambda *given: counts.append(len(given[2])) or distances(*given))
    ha.nearest(items[:20] + 0.5, items, "dtw", window=4)
    assert sum(counts) < 20 * 1000 / 10


def test_an_index_takes_arrays_of_any_width():
    short, long = np.array(walks([5] * 4)), np.array(walks([8] * 3, 1))
    index = ha.Index(short, "dtw")
    for more in long, short[:1], [[1, 2]]:
        index.add(more)
    assert_same(index.nearest(long, k=9), ha.nearest(long, [*short, *long, short[0], [1, 2]], "dtw", k=9))


def test_series_that_match_nothing():
    items = [[1, 2], [], None, [1, np.nan], [np.inf], [1, 2, 2]]
    assert ha.nearest(items, metric="dtw").index.ravel().tolist() == [5, -1, -1, -1, -1, 0]
    assert_array_equal(ha.cdist([[1, 2]], [[], [np.nan, 2], [1]], "dtw"), [[np.nan, np.nan, 1]])
    assert ha.nearest([[1]], [], "dtw").index.tolist() == [[-1]]


@pytest.mark.parametrize(
    ("items", "window", "message"),
    [([[1], [2]], 0.1, "whole number of steps"), ([[1], ["2"]], 1, r"X\[1\] holds '2'"), (["ab"], 1, "holds text")],
)
def test_bad_input(items, window, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ha.pdist(items, "dtw", window=window)
