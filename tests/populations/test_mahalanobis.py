"""Mahalanobis, against textbook values, exact fractions, SciPy and brute force."""

import math
import pickle
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracle import Table
from scipy import sparse
from scipy.spatial import distance as scipy_distance

import howalike as ha
from howalike import Mahalanobis
from howalike.inputs import points

pytestmark = pytest.mark.kernels
SQUARE = [(0, 0), (2, 0), (0, 2), (2, 2)]
SINGULAR = [(1, 2, 7), (3, 3, 4), (5, 1, 4), (2, 6, 2), (4, 4, 2)]


def cloud(count, width, seed=0):
    mixing = np.random.default_rng(width).normal(size=(width, width)) + 3 * np.eye(width)
    return np.random.default_rng(seed).normal(size=(count, width)) @ mixing


def is_finite(row):
    return np.isfinite(row).all()


def test_a_population_wider_than_it_is_tall():
    metric = Mahalanobis.fit([(4, 0), (-4, 0), (0, 1), (0, -1)])
    assert_allclose(metric.to_population([(3, 0), (0, 3)]), np.sqrt([27 / 32, 27 / 2]), rtol=1e-15)


def test_the_covariance_is_the_samples():
    metric = Mahalanobis.fit(SQUARE)
    assert metric.to_population((4, 5)) == pytest.approx(math.sqrt(75 / 4), rel=1e-15)
    assert metric.mean.tolist() == [1, 1] and metric.rank == 2
    assert_allclose(metric.covariance, np.eye(2) * 4 / 3)


@pytest.mark.parametrize("others", [[], [(100, -7), (3, 90)]])
def test_queries_never_leak_into_the_fit(others):
    found = ha.nearest([(4, 5), *others], SQUARE, "mahalanobis")
    assert found.index[0, 0] == 3 and found.distance[0, 0] == pytest.approx(math.sqrt(39 / 4), rel=1e-15)


@pytest.mark.parametrize("units", [1.0, (1e-9, 0.1, 1e12), (1e-200, 1, 1e200)])
def test_a_singular_covariance(units):
    rows = np.array(SINGULAR) * units
    metric = Mahalanobis.fit(rows)
    assert metric.rank == 2
    assert ha.distance(rows[0], rows[1], metric) == pytest.approx(math.sqrt(142 / 55), rel=1e-13)
    assert ha.pdist(rows, "mahalanobis")[0] == pytest.approx(math.sqrt(142 / 55), rel=1e-13)
    far, astray = np.array([(1e9, -1e9, 10), (1, 2, 7.001)]) * units
    assert np.isfinite(metric.to_population([*rows, far])).all() and metric.to_population(astray) == math.inf
    assert ha.distance(astray, rows[0], metric) == math.inf and ha.distance(astray, astray, metric) == 0


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("robust", [False, True])
def test_constant_and_dependent_columns_change_nothing(dtype, robust):
    rows = (cloud(500, 3) + 40).astype(dtype)
    wider = np.column_stack([np.full(500, 0.1, dtype), rows, rows[:, 0] * dtype(0.3) + rows[:, 2]])
    metric, plain = Mahalanobis.fit(wider, robust), Mahalanobis.fit(rows, robust)
    assert metric.rank == 3
    assert_allclose(metric.to_population(wider), plain.to_population(rows), rtol=1e-4)
    assert metric.to_population(wider[0] + np.eye(5)[0] / 1000) == math.inf


def test_a_thin_direction_is_not_a_missing_one():
    rows = cloud(300, 2)
    thin = np.column_stack([rows[:, 0], rows[:, 0] + 1e-7 * rows[:, 1]])
    assert_allclose(Mahalanobis.fit(thin).to_population(thin), Mahalanobis.fit(rows).to_population(rows), rtol=1e-6)


@pytest.mark.parametrize("width", [1, 5, 150])
def test_matrices_match_scipy(width):
    a, b = cloud(70, width, 1), cloud(330, width, 2)
    inverse = np.linalg.inv(np.atleast_2d(np.cov(b.T)))
    for keywords in {}, {"VI": inverse}:
        expected = scipy_distance.cdist(a, b, "mahalanobis", **keywords)
        assert_allclose(ha.cdist(a, b, "mahalanobis", **keywords), expected, rtol=1e-7)
    assert_allclose(ha.pdist(b[:200], "mahalanobis"), scipy_distance.pdist(b[:200], "mahalanobis"), rtol=1e-7)
    assert_allclose(ha.cdist(sparse.csr_array(a), b, Mahalanobis(inverse)), expected, rtol=1e-7)
    assert ha.cdist(a.astype("f4"), b.astype("f4"), "mahalanobis").dtype == np.float32


def test_near_rows_far_out_keep_their_difference():
    rows, inverse = cloud(40, 3) * 1e-3, np.array([[2, 0.3, 0], [0.3, 1, -0.2], [0, -0.2, 0.7]])
    rows[::3] += 1.7e9
    exact = np.frompyfunc(Fraction, 1, 1)
    gaps = exact(rows)[:, None] - exact(rows)
    expected = np.sqrt((gaps @ exact(inverse) * gaps).sum(axis=2).astype(float))
    assert_allclose(ha.cdist(rows, rows, "mahalanobis", VI=inverse), expected, rtol=1e-12)
    assert_allclose(ha.cdist(rows, rows, Mahalanobis(inverse), similarity=True), 1 / (1 + expected), rtol=1e-12)
    assert_allclose([ha.distance(rows[0], row, "mahalanobis", VI=inverse) for row in rows], expected[0], rtol=1e-14)
    assert ha.distance((1.7e9, 0), (1.7e9 + 3, 4), Mahalanobis(np.eye(2))) == 5
    assert ha.distance(np.array([2**60]), np.array([2**60 + 1]), Mahalanobis([[4]])) == 2


def test_one_pair_is_the_same_as_many():
    a, b = cloud(30, 140, 1), cloud(300, 140, 2)
    metric = pickle.loads(pickle.dumps(Mahalanobis.fit(b)))
    assert [ha.distance(x, y, metric) for x, y in zip(a, b)] == ha.paired(a, b[:30], metric).tolist()


@pytest.mark.parametrize("width", [2, 24])
@pytest.mark.parametrize("kind", ["normal", "grid", "far", "astray"])
def test_searches_match_brute_force(kind, width):
    rows = cloud(360, width) if kind != "grid" else np.random.default_rng(0).integers(9, size=(360, width)) + 0.0
    if kind == "astray":
        rows = np.column_stack([rows, rows.sum(axis=1)])
    metric = Mahalanobis.fit(rows)
    rows[::7, -1] += {"far": 1e13, "astray": 1.0}.get(kind, 0)
    rows[11], rows[77], rows[20] = np.nan, rows[70], 1e250 if kind == "far" else 0
    limit = {"max_distance": 0.3 if width == 2 else 5.5}
    between = Table(rows[:40], rows[40:], metric, is_finite)
    between.check_all(ks=(1, 4, 330))
    between.check_all(**limit)
    between.check_pairs(min_similarity=0)
    Table(rows, None, metric, is_finite).check_all(**limit)
    assert_allclose(ha.cdist(rows[21:60], rows[40:], metric)[:19], between.distance[21:], rtol=1e-12)


def test_missing_rows_are_not_learnt_from():
    found = ha.nearest([(4, 5), None], [None, (np.nan, 1), *SQUARE], "mahalanobis")
    assert found.index.tolist() == [[5], [-1]] and found.distance[0, 0] == pytest.approx(math.sqrt(39 / 4))
    assert_array_equal(
        Mahalanobis.fit(SQUARE).to_population([None, (np.nan, 0), (np.inf, 0)]), [np.nan, np.nan, np.inf]
    )
    assert not ha.nearest([(1, 2)], [], "mahalanobis", k=3).found.any()


def test_an_index_may_start_with_too_few_rows():
    index = ha.Index(SQUARE[:1], "mahalanobis")
    with pytest.raises(ValueError, match="too few rows"):
        index.nearest([(4, 5)])
    index.add(SQUARE[1:])
    assert index.nearest([(4, 5)]).distance[0, 0] == pytest.approx(math.sqrt(39 / 4))


def test_a_fit_survives_saving(tmp_path):
    ha.Index(SINGULAR, Mahalanobis.fit(SINGULAR)).save(tmp_path / "saved.howalike")
    metric = ha.Index.load(tmp_path / "saved.howalike").metric
    assert ha.paired(SINGULAR[:2], [SINGULAR[1], (0, 0, 0)], metric) == pytest.approx([math.sqrt(142 / 55), math.inf])


def test_a_population_of_one_point_and_a_pseudo_inverse():
    assert ha.cdist([(1, 2), (1, 3)], [(1, 2)], Mahalanobis.fit([(1, 2)] * 3)).tolist() == [[0], [math.inf]]
    inverse = np.linalg.pinv(np.cov(np.transpose(SINGULAR)), 1e-10)
    assert ha.distance(*SINGULAR[:2], "mahalanobis", VI=inverse) == pytest.approx(math.sqrt(142 / 55))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ha.distance((1, 2), (3, 4), "mahalanobis"), "Mahalanobis.fit"),
        (lambda: Mahalanobis.fit([(1, 2)]), "too few rows"),
        (lambda: Mahalanobis.fit([]), "too few rows"),
        (lambda: ha.pdist(cloud(5, 5), "mahalanobis"), "5 columns need at least 6 rows"),
        (lambda: Mahalanobis(SINGULAR), "square"),
        (lambda: Mahalanobis([[1, 2], [2, 1]]), "negative squared distance"),
        (lambda: Mahalanobis([[np.nan]]), "NaN"),
        (lambda: Mahalanobis().mean, "no population"),
        (lambda: ha.pdist(SQUARE, "mahalanobis", VI=np.eye(3)), "for 3 columns, but X has 2"),
        (lambda: ha.cdist(SQUARE, SINGULAR, "mahalanobis"), "length 2 and those of XB 3"),
        (lambda: Mahalanobis.fit(SQUARE).to_population(SINGULAR), "length 3"),
        (lambda: Mahalanobis.fit(["a", "b"]), "compares numbers"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


def test_sparse_rows_are_spread_out_only_in_blocks(monkeypatch):
    rows = sparse.random_array((130, 6), density=0.6, format="csr", rng=0).toarray()
    rows[:, 4], rows[:, 5], rows[77, 1] = 0, rows[:, 0] + rows[:, 2], np.nan
    whole, thin = Mahalanobis.fit(rows), sparse.csr_array(rows)
    heights, spread_out = [], sparse.csr_array.toarray
    monkeypatch.setattr(points, "DENSE_AT_ONCE", 6 * 50)
    monkeypatch.setattr(sparse.csr_array, "toarray", lambda own: heights.append(own.shape[0]) or spread_out(own))
    metric = Mahalanobis.fit(thin)
    assert metric.rank == whole.rank == 4
    assert_allclose(metric.covariance, whole.covariance, atol=1e-15)
    assert_allclose(metric.to_population(thin), whole.to_population(rows), rtol=1e-12)
    assert_allclose(ha.cdist(thin, thin, "mahalanobis"), ha.cdist(rows, rows, "mahalanobis"), rtol=1e-11)
    assert_array_equal(ha.paired(thin, thin[::-1], metric), ha.paired(rows, rows[::-1], metric))
    for a, b in (thin, None), (thin, rows), (rows, thin), (thin[:70], thin[70:]):
        Table(a, b, metric).check_all(max_distance=1)
    assert max(heights) <= 64  # a block, or the sample that gives a centre
