"""Values against textbooks, SciPy and exact arithmetic."""

import gc
import math
import weakref
from decimal import Decimal, localcontext
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array, random_array
from scipy.spatial import distance as scipy
from scipy.special import xlog1py

import howalike as ha


def jensenshannon(x, y):
    """SciPy's own loses digits on near rows, which log1p keeps."""
    x, y = x / x.sum(), y / y.sum()
    share = (x - y) / np.maximum(x + y, 1e-300)
    return math.sqrt((xlog1py(x, share) + xlog1py(y, -share)).sum() / 2)


WEIGHTED = ["euclidean", "sqeuclidean", "cityblock", "chebyshev", "cosine", "correlation"]
WEIGHTED += ["canberra", "braycurtis", "hamming"]
OURS = {
    "jensenshannon": jensenshannon,
    "dot": lambda x, y: -x @ y,
    "tanimoto": lambda x, y: 1 - x @ y / (x @ x + y @ y - x @ y),
    "weighted_jaccard": lambda x, y: 1 - np.minimum(x, y).sum() / np.maximum(x, y).sum(),
}
METRICS = [(name, {}) for name in [*WEIGHTED, *OURS, "seuclidean"]]
METRICS += [("minkowski", {"p": 0.4}), ("minkowski", {"p": 3})]


def counts(rows, width, seed):
    """Positive numbers with zeros and ties among them."""
    random = np.random.default_rng(seed)
    values = np.round(random.exponential(size=(rows, width)), 1) * (random.random((rows, width)) < 0.6)
    values[:, :2] += 1 + random.random((rows, 2))
    return values


def everywhere(a, b, metric, **keywords):
    """The pair's distance from each operation."""
    many = np.repeat(np.array([a]), 5, axis=0), np.repeat(np.array([b]), 5, axis=0)
    return [
        ha.distance(a, b, metric, **keywords),
        ha.paired([a], [b], metric, **keywords)[0],
        ha.nearest([a], [b], metric, **keywords).distance[0, 0],
        ha.pairs([a], [b], metric, min_similarity=0, **keywords).distance[0],
        ha.pdist([a, b], metric, **keywords)[0],
        ha.cdist(*many, metric, **keywords)[3, 4],
    ]


def test_textbook():
    assert [ha.distance((0, 0), (3, 4), "minkowski", p=p) for p in (1, 2, math.inf)] == [7, 5, 4]
    assert ha.similarity((0, 0), (3, 4)) == 1 / 6
    assert ha.similarity((180, 90), (170, 60), "cosine") == pytest.approx(0.99227787671367, abs=1e-14)
    assert [ha.similarity((2, 0), b, "cosine") for b in ((3, 0), (0, 3), (-3, 0))] == [1, 0, -1]
    a, b = (1, 1, 0, 2, 2, 1, 1, 0, 1), (1, 0, 1, 2, 2, 1, 0, 1, 1)
    assert [ha.similarity(a, b, m) for m in ("cosine", "tanimoto", "weighted_jaccard")] == [11 / 13, 11 / 15, 7 / 11]
    assert (ha.similarity(a, b, "dot"), ha.distance(a, b, "dot")) == (11, -11)


@pytest.mark.parametrize(
    ("a", "b", "metric", "keywords", "right"),
    [
        (np.uint8([10, 20]), np.uint8([40, 60]), "euclidean", {}, 50),
        (np.uint8([10, 20]), np.uint8([40, 60]), "manhattan", {}, 70),
        (np.uint8([10, 20]), np.uint8([40, 60]), "chebyshev", {}, 40),
        ((1.7e9, 0), (1.7e9 + 3, 4), "euclidean", {}, 5),
        (np.int64([2**60]), np.int64([2**60 + 1]), "euclidean", {}, 1),
        (np.int64([-(2**63), 5]), np.int64([-(2**63) + 3, 1]), "euclidean", {}, 5),
        (np.uint64([2**64 - 1]), np.uint64([2**64 - 8]), "manhattan", {}, 7),
        ([2**60, 0], [2**60 + 1, 0], "hamming", {}, 0.5),
        ((0, 0), (3, 4), "minkowski", {"p": 1000}, 4),
        ((0, 0), (0.03, 0.04), "minkowski", {"p": 300}, 0.04),
        ((0, 0), (3 * 2.0**1000, 4 * 2.0**1000), "euclidean", {}, 5 * 2.0**1000),
        ((1, 0, 0), (1, 3 * 2.0**-1060, 4 * 2.0**-1060), "euclidean", {}, 5 * 2.0**-1060),
        (np.float32([0, 0]), np.float32([3 * 2.0**100, 4 * 2.0**100]), "euclidean", {}, 5 * 2.0**100),
        ((1.5e308, 1), (0.5e308, 1), "canberra", {}, 0.5),
        ((1.5e308, 0), (0.5e308, 0), "braycurtis", {}, 0.5),
    ],
)
def test_awkward_numbers_in_every_operation(a, b, metric, keywords, right):
    assert everywhere(a, b, metric, **keywords) == [right] * 6


def test_dedupe_far_from_the_origin():
    rows = [(1.7e9, 0), (1.7e9 + 3, 4)]
    assert [ha.dedupe(rows, max_distance=limit).keep.sum() for limit in (5, 4.999)] == [1, 2]


@pytest.mark.parametrize(("dtype", "powers"), [(np.float32, range(-30, 31, 10)), (np.float64, range(-300, 301, 50))])
def test_cosine_at_any_scale(dtype, powers):
    for power in powers:
        a, b = (np.array([[3, 4], [4, 3]]) * 10.0**power).astype(dtype)
        assert_allclose(everywhere(a, b, "cosine"), 1 / 25, atol=2e-7 if dtype == np.float32 else 1e-15)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_cosine_is_never_above_one(dtype):
    rows = (np.random.default_rng(0).normal(size=19) * np.arange(1, 60)[:, None] / 7).astype(dtype)
    assert (ha.paired(rows, rows, "cosine", similarity=True) == 1).all()
    table = ha.cdist(rows, rows, "cosine", similarity=True)
    assert (table.diagonal() == 1).all() and table.max() == 1


def test_zero_vectors():
    assert math.isnan(ha.distance((0, 0), (1, 2), "cosine"))
    assert math.isnan(ha.distance((3, 3), (1, 2), "correlation"))
    assert ha.nearest([(0, 0), (1, 2)], [(0, 0), (2, 1)], "cosine", k=2).index.tolist() == [[-1, -1], [1, -1]]
    for metric in "tanimoto", "weighted_jaccard", "braycurtis", "canberra":
        assert ha.distance((0, 0), (0, 0), metric) == 0
    assert not len(ha.pairs([(0, 0), (0, 0)], metric="tanimoto", min_similarity=0))


@pytest.mark.kernels
@pytest.mark.parametrize(("metric", "keywords"), METRICS)
def test_matrices_agree_with_scipy(metric, keywords):
    for width in 2, 21, 300:
        x, y = counts(13, width, 0), counts(70, width, 1)
        right = scipy.cdist(x, y, OURS.get(metric, metric), **keywords)
        assert_allclose(ha.cdist(x, y, metric, **keywords), right, rtol=1e-12, atol=1e-13)
        assert_allclose(
            ha.pdist(y, metric, **keywords), scipy.pdist(y, OURS.get(metric, metric), **keywords), 1e-12, 1e-13
        )
    if metric != "seuclidean":
        exact = ha.paired(x, y[:13], metric, **keywords)
        assert_allclose(exact, right.diagonal(), rtol=1e-12)
        assert_array_equal(exact, ha.paired(tuple(x), tuple(y[:13]), metric, **keywords))  # which goes the long way
        assert [ha.distance(a, b, metric, **keywords) for a, b in zip(x, y)] == exact.tolist()
        assert metric == "dot" or not ha.cdist(y, y, metric, **keywords).diagonal().any()
        x[2, -1] = np.nan
        assert_array_equal(np.isnan(ha.cdist(x, y, metric, **keywords)).sum(axis=1), (np.arange(13) == 2) * 70)


@pytest.mark.parametrize("metric", ["euclidean", "chebyshev", "correlation", "hamming", "minkowski"])
def test_weights(metric):
    x, y, w = counts(9, 21, 0), counts(20, 21, 1), counts(1, 21, 2)[0]
    keywords = {"w": w} | ({"p": 1.5} if metric == "minkowski" else {})
    assert_allclose(ha.cdist(x, y, metric, **keywords), scipy.cdist(x, y, metric, **keywords), rtol=1e-12)


@pytest.mark.parametrize("metric", ["jaccard", "yule"])
def test_weights_for_set_metrics(metric):
    x, w = np.random.default_rng(0).random((20, 21)) < 0.5, counts(1, 21, 2)[0]
    assert_allclose(ha.pdist(x, metric, w=w), scipy.pdist(x, lambda u, v: getattr(scipy, metric)(u, v, w)), rtol=1e-12)


def test_a_matrix_keeps_no_hold_on_its_input():
    x = counts(300, 21, 0)
    ha.cdist(x, x)  # compiling leaves cycles of its own
    gc.disable()
    try:
        x = x.copy()
        held = weakref.ref(x)
        ha.cdist(x, x)
        del x
        assert held() is None
    finally:
        gc.enable()


@pytest.mark.kernels
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_float32_and_similarities(metric):
    random = np.random.default_rng(0)
    clusters = 1000 * random.normal(size=(3, 140))[np.arange(300) % 3]
    for rows in random.normal(size=(300, 140)), random.normal(size=(300, 140)) + clusters:
        x, right = rows.astype(np.float32), scipy.cdist(*[rows.astype(np.float32)] * 2, metric)
        table = ha.cdist(x, x, metric)
        assert table.dtype == np.float32
        assert_allclose(table, right, rtol=1e-5, atol=1e-5 * (metric == "cosine"))
        assert_allclose(ha.cdist(x, x, metric, dtype=float), right, rtol=1e-12, atol=1e-12 * (metric == "cosine"))
        alike = 1 - right if metric == "cosine" else 1 / (1 + right)
        assert_allclose(ha.cdist(x, x, metric, similarity=True), alike, atol=1e-5)


@pytest.mark.kernels
@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev", "hamming", "correlation", "jensenshannon"])
def test_sparse_rows_agree_with_dense(metric):
    x, y = counts(30, 40, 0), counts(50, 40, 1)
    y[7] = x[3]
    right = ha.cdist(x, y, metric)
    assert_allclose(ha.cdist(csr_array(x), csr_array(y), metric), right, rtol=1e-12)
    assert_allclose(ha.cdist(csr_array(x), y, metric), right, rtol=1e-12)


def test_sparse_rows_stay_sparse():
    narrow = random_array((60, 50), density=0.1, format="csr", rng=0)
    wide = csr_array((narrow.data, narrow.indices.astype(np.int64) * 10**10, narrow.indptr), (60, 10**12))
    assert_allclose(ha.pdist(wide), scipy.pdist(narrow.toarray()), rtol=1e-12)
    assert_array_equal(ha.nearest(wide, k=3).distance, ha.nearest(narrow, k=3).distance)


magnitudes = st.builds(math.ldexp, st.integers(-(2**20), 2**20), st.integers(-20, 0))


@settings(deadline=None, derandomize=True, database=None)
@given(st.lists(st.tuples(magnitudes, magnitudes), min_size=1, max_size=20), st.integers(-990, 990))
def test_against_exact_arithmetic(columns, exponent):
    x, y = np.ldexp(np.array(columns), exponent).T
    a, b = ([Fraction(value) for value in row] for row in (x, y))
    both, apart = sum(u * v for u, v in zip(a, b)), sum((u - v) ** 2 for u, v in zip(a, b))
    with localcontext(prec=40):
        for p in 0.5, 1, 2, 7.25:
            powers = sum(abs(Decimal(u) - Decimal(v)) ** Decimal(p) for u, v in zip(x, y))
            right = float(powers ** (1 / Decimal(p)))
            assert_allclose(everywhere(x, y, "minkowski", p=p), right, rtol=1e-12)
    if apart:
        assert_allclose(ha.distance(x, y, "tanimoto"), float(apart / (both + apart)), rtol=1e-14)
    if any(a) and any(b):
        square = both**2 / sum(u * u for u in a) / sum(v * v for v in b)
        assert_allclose(abs(ha.similarity(x, y, "cosine")), math.sqrt(square), atol=1e-15)


def test_jensenshannon_of_near_rows():
    assert ha.distance((0.5, 0.5), (0.5 + 2**-40, 0.5 - 2**-40), "jensenshannon") == pytest.approx(2**-40.5, 1e-9, 0)


def test_any_layout_or_holder(tmp_path):
    x = np.round(10 * counts(9, 6, 0))
    right = ha.cdist(x, x)
    np.save(tmp_path / "x.npy", x)
    holders = [x.tolist(), list(x), np.asfortranarray(x), x.repeat(2, 1)[:, ::2], x.astype(">f8"), x.astype(np.int16)]
    holders += [x.astype(np.longdouble), pd.DataFrame(x), pl.DataFrame(x), np.load(tmp_path / "x.npy", mmap_mode="r")]
    for holder in holders:
        assert_array_equal(ha.cdist(holder, holder), right)
    out = np.lib.format.open_memmap(tmp_path / "out.npy", "w+", float, (9, 9))
    assert ha.cdist(x, x, out=out) is out
    assert_array_equal(out, right)


def test_large_matrices_are_put_together_from_tiles():
    x, y = counts(70, 3, 0), counts(20_000, 3, 1)
    assert_allclose(ha.cdist(x, y), scipy.cdist(x, y), rtol=1e-12)
    assert_allclose(ha.pdist(y[:1500]), scipy.pdist(y[:1500]), rtol=1e-12)


@pytest.mark.kernels
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_matrices_of_every_shape(metric, dtype):
    shapes = [(h, w, d) for h in (1, 2, 5, 70) for w in (1, 6, 17, 33) for d in (1, 16, 49)]
    for height, width, columns in [*shapes, (600, 40, 3), (3, 5000, 7), (400, 70, 1500), (3, 3, 40_000)]:
        x, y = (counts(count, columns + 1, count).astype(dtype)[:, 1:] for count in (height, width))
        quick, error = ha.cdist(x, y, metric), 1e-5 if dtype == np.float32 else 1e-12
        assert_allclose(quick, scipy.cdist(x, y, metric), rtol=error, atol=error * (metric == "cosine"))
        assert_array_equal(quick, ha.cdist(x, y, metric, dtype=dtype), strict=True)  # which goes the long way


def test_sparse_correlation_of_rows_with_large_means():
    x = counts(40, 30, 0)
    x[::3] += 1e6
    x[4], x[5] = 0, 7
    assert_allclose(ha.pdist(csr_array(x), "correlation"), ha.pdist(x, "correlation"), atol=1e-12)


def test_seuclidean_learns_from_the_items_alone():
    items = counts(30, 4, 0)
    found = ha.nearest(100 * items[:3], items, "seuclidean")
    right = scipy.cdist(100 * items[:3], items, "seuclidean", V=items.var(axis=0, ddof=1))
    assert_allclose(found.distance[:, 0], right.min(axis=1))
    assert ha.distance(100 * items[0], items[found.index[0, 0]], ha.SEuclidean().fit(items)) == found.distance[0, 0]


class Lorentzian(ha.VectorMetric):
    @staticmethod
    def step(total, x, y):
        return total + (math.log1p(x - y) if x > y else 2 * (y - x) + 1)


class MeanGap(ha.VectorMetric):
    start = 0, 0

    @staticmethod
    def step(total, x, y):
        return total[0] + abs(x - y), total[1] + 1

    @staticmethod
    def finish(total):
        return total[0] / total[1]


def test_users_own_metrics():
    x, y = counts(9, 7, 0), counts(400, 7, 1)
    right = scipy.cdist(x, y, lambda a, b: sum(map(Lorentzian.step, [0] * 7, a, b)))
    assert_allclose(ha.cdist(x, y, Lorentzian()), right)
    assert_allclose(ha.cdist(csr_array(x), csr_array(y), Lorentzian()), right)
    assert_allclose(ha.nearest(x, y, Lorentzian()).distance[:, 0], right.min(axis=1))
    assert ha.distance((0, 0), (3, 4), MeanGap()) == 3.5


def test_plain_functions():
    assert_allclose(ha.pdist([[0, 0], [3, 4]], lambda a, b, p: (abs(a - b) ** p).sum(), p=2), [25])
    assert ha.nearest(["abc"], ["a", None, "wxyz"], lambda a, b: abs(len(a) - len(b))).index[0, 0] == 2
    assert ha.distance((0, 0), (3, 4), scipy.cityblock) == 7


class Broken(ha.VectorMetric):
    @staticmethod
    def step(total, x, y):
        return total + float(Fraction(x))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ha.distance((1, 2, 3), (1,)), "length 3.*length 1"),
        (lambda: ha.cdist([[1.5, 2], [3]], [[1, 2]], "cosine"), r"XA\[1\] has length 1"),
        (lambda: ha.nearest(np.ones((2, 3)), np.ones((2, 4))), "length 3 and those of items 4"),
        (lambda: ha.pdist([[1, 2], [3, "x"]], "euclidean"), r"X\[1\] holds 'x'"),
        (lambda: ha.pdist([[1.0, 2.0], [3.0, "4"]], "euclidean"), r"X\[1\] holds '4'"),
        (lambda: ha.paired(np.ones((2, 3)), np.ones((2, 4))), "length 3 and those of ys 4"),
        (lambda: ha.paired(np.ones((2, 3)), np.ones((2, 3)), "seuclidean"), "Pass V="),
        (lambda: ha.cdist(-np.ones((2, 3)), np.ones((2, 3)), "jensenshannon"), r"XA\[0\] has a negative"),
        (lambda: ha.distance("a", "b", "euclidean"), "compares numbers.*levenshtein"),
        (lambda: ha.distance((1,), (2,), "minkowski", p=0), "p must be above 0"),
        (lambda: ha.distance((1, 2), (2, 3), w=[1, -1]), r"w\[1\] is -1"),
        (lambda: ha.distance((1, 2), (2, 3), w=[1]), "for 1 columns, but b has 2"),
        (lambda: ha.distance((1, -2), (2, 3), "weighted_jaccard"), "a has a negative"),
        (lambda: ha.distance((1, 2), (2, 3), "seuclidean"), "Pass V="),
        (lambda: ha.pdist([[1, 2]], "seuclidean"), "at least 2 rows"),
        (lambda: ha.pdist(np.ones((10**6, 1))), "more memory than is free.*nearest"),
        (lambda: ha.distance((1,), (2,), Broken()), "Broken cannot be compiled"),
        (lambda: ha.distance((1,), (2,), lambda a, b: None), "must give one number"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


@pytest.mark.parametrize("kind", ["plain", "close", "below", "outlier", "not finite", "far off", "huge", "tiny"])
@pytest.mark.parametrize("w", [None, np.arange(21.0)], ids=["unweighted", "weighted"])
def test_manhattan_matrices_from_sums(kind, w):
    random = np.random.default_rng(0)
    x, y = random.normal(size=(2, 301, 21)) * {"huge": 1e305, "tiny": 1e-310}.get(kind, 1)
    if kind == "close":
        x = y + x * 10.0 ** -random.integers(17, size=(301, 1))
    elif kind == "below":
        x[::150] -= 100
    elif kind == "outlier":
        y[5] = -1e12
    elif kind == "not finite":
        x[3, 4], y[5, 6], x[7, 8] = np.nan, np.nan, np.inf
    elif kind == "far off":
        x, y = x + 1e9, y + 1e9
    assert_allclose(ha.cdist(x, y, ha.Manhattan(w)), scipy.cdist(x, y, "cityblock", w=w), rtol=1e-12)
