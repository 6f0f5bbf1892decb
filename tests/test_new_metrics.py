"""A metric is one small class, and everything else then works with it."""

import json
import math

import numpy as np
import pytest
from families import assert_same, gappy
from newcomers import NEWCOMERS
from numpy.testing import assert_allclose
from oracle import Table
from scipy.stats import wasserstein_distance

import howalike as ha
from howalike.metrics.base import METRICS


@pytest.fixture(params=NEWCOMERS)
def name(request, monkeypatch):
    """Listed as `names` in the class would list it, but for this test alone."""
    cls = NEWCOMERS[request.param].metric
    monkeypatch.setattr(cls, "names", (request.param,))
    monkeypatch.setitem(METRICS, request.param, cls)
    return request.param


def test_every_operation(name):
    cls, items, distance, limit, _ = NEWCOMERS[name]
    expected = np.array([[distance(a, b) for b in items] for a in items])
    assert ha.distance(*items[:2], name) == pytest.approx(expected[0, 1])
    assert_allclose(ha.cdist(items, items, name), expected)
    assert_allclose(ha.pdist(items, name), expected[np.triu_indices(len(items), 1)])
    table = Table(items, None, cls())
    assert_allclose(table.distance, expected)
    table.check_all(max_distance=limit)
    index = ha.Index(items[:40], name)
    index.add(items[40:])
    assert_same(index.nearest(items[:9], k=3), ha.nearest(items[:9], items, name, k=3))


def test_explain(name):
    cls, items, distance, _, _ = NEWCOMERS[name]
    explanation = ha.explain(*items[:2], name)
    assert explanation.distance == pytest.approx(distance(*items[:2]))
    assert cls.__doc__ in " ".join(str(explanation).split())


def test_the_command_line(name, howalike, file):
    _, items, distance, _, typed = NEWCOMERS[name]
    expected = pytest.approx(distance(*items[:2]), abs=1e-4)
    assert json.loads(howalike("compare", *typed, "--metric", name, "--json").out)["distance"] == expected
    assert name in howalike("compare", *typed).out
    if name == "lorentzian":
        table = file("items.csv", "x,y,z", *typed), "--column", "x", "--column", "y", "--column", "z"
    elif name == "braun_blanquet":
        table = file("items.txt", "red green blue", "green blue"), "--tokens", "words"
    else:
        table = (file("items.txt", *typed),)
    found = howalike("pairs", *table, "--metric", name, "--min-similarity", 0.1)
    assert list(map(float, found.column("distance"))) == [expected]


class Wasserstein(ha.VectorMetric):
    def __init__(self, p=1):
        self.p = p

    def distance(self, x, y):
        x.sort()
        return np.mean(np.abs(x - np.sort(y)) ** self.p) ** (1 / self.p)


class Capped(ha.VectorMetric):
    sees_nan = True

    def __init__(self, cap):
        self.cap = cap

    def step(self, total, x, y):
        return total + (self.cap if math.isnan(x - y) else min(abs(x - y), self.cap))


class Tversky(ha.SetMetric):
    symmetric = False

    def __init__(self, alpha):
        super().__init__()
        self.alpha = alpha

    def ratio(self, both, only_a, only_b, neither):
        return both, both + self.alpha * only_a + (1 - self.alpha) * only_b


def test_a_function_of_two_whole_rows():
    rows = np.random.default_rng(0).normal(size=(40, 7))
    expected, before = [[wasserstein_distance(x, y) for y in rows] for x in rows], rows.copy()
    assert_allclose(ha.cdist(rows, rows, Wasserstein()), expected, atol=1e-15)
    Table(rows, None, Wasserstein()).check_all(max_distance=0.4)
    assert ha.explain([0, 0], [4, 2], Wasserstein(2)).distance == pytest.approx(10**0.5)
    assert math.isnan(ha.distance([0, math.nan], [4, 2], Wasserstein())) and (rows == before).all()


def test_a_metric_with_a_parameter_that_sees_nan():
    rows = gappy(60, 0)
    expected = np.fmin(abs(rows[:, None] - rows), 0.5).sum(axis=2)
    assert_allclose(ha.cdist(rows, rows, Capped(0.5)), expected)
    Table(rows, None, Capped(0.5)).check_all(max_distance=0.7)
    assert "total so far" in str(ha.explain(rows[0], rows[1], Capped(0.5)))


def test_a_set_metric_with_a_parameter():
    assert [ha.similarity({1, 2}, {1, 2, 3, 4}, Tversky(alpha)) for alpha in (0.75, 1)] == [0.8, 1]
    assert ha.nearest([{1, 2}], [{1}, {1, 2, 3, 4}], Tversky(0.75)).similarity.tolist() == [[0.8]]
    assert "0.25 × only b" in str(ha.explain({1, 2}, {1, 2, 3, 4}, Tversky(0.75)))
