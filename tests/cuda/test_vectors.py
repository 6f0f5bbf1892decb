"""Rows of numbers on a GPU."""

import numpy as np
import pytest
from beside_cpu import check, check_matrix, check_searches, memory_limit, on_gpu, skip_without_gpu
from numpy.testing import assert_allclose, assert_array_equal
from oracle import Table, forced
from vector_samples import awkward

import howalike as ha

skip_without_gpu()

BY_PRODUCT = [ha.Euclidean(), ha.SqEuclidean(), ha.Cosine(), ha.Correlation(), ha.Dot(), ha.Tanimoto()]
BY_TILES = [
    *(ha.Manhattan(), ha.Chebyshev(), ha.Minkowski(3), ha.Minkowski(0.5), ha.Canberra(), ha.BrayCurtis()),
    *(ha.JensenShannon(), ha.WeightedJaccard(), ha.Hamming(), ha.NanEuclidean(), ha.SEuclidean(), ha.Gower()),
]
KINDS = [
    "plain",
    "far clusters",
    "narrow angles",
    "copies",
    "ties",
    "huge column",
    "all sizes",
    "tiny",
    "sorted",
    "gaps",
]
RANDOM = np.random.default_rng(1)


def suited(rows, metric):
    return abs(rows) if isinstance(metric, ha.JensenShannon | ha.WeightedJaccard) else rows


def size_of_terms(metric, a, b):
    relative = metric.name in ("euclidean", "sqeuclidean", "manhattan", "chebyshev", "minkowski")
    return 0.0 if relative else np.nanmax(abs(a) @ abs(b).T) if metric.name == "dot" else 1.0


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("metric", BY_PRODUCT + BY_TILES, ids=repr)
def test_every_metric(metric, dtype):
    rows = suited(awkward("gaps", 5200, 37), metric).astype(dtype)
    rows[40:60] = rows[300:320]
    check_searches(rows[:200], rows[200:], metric)
    check_matrix(rows[:70], rows[:331], metric, size_of_terms(metric, rows[:70], rows[:331]))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("metric", [*BY_PRODUCT, ha.Manhattan(), ha.Chebyshev()], ids=repr)
def test_awkward_rows(metric, kind):
    rows = awkward(kind, 3150, 20)
    check_searches(rows[:150], rows[150:], metric)
    if kind not in ("all sizes", "tiny"):
        check_searches(rows[:150].astype(np.float32), rows[150:].astype(np.float32), metric, ks=[5])


@pytest.mark.parametrize("metric", [ha.Euclidean(), ha.Manhattan(), ha.Cosine()], ids=repr)
def test_matrices_of_extreme_numbers(metric):
    rows = awkward("all sizes", 130, 9)
    check_matrix(rows[:50], rows, metric, size_of_terms(metric, rows[:1], rows[:1]))
    rows = (awkward("plain", 130, 9) * 10.0 ** RANDOM.choice([-30, -21, 0, 21, 37], (130, 1))).astype(np.float32)
    check_matrix(rows[:50], rows, metric, size_of_terms(metric, rows[:1], rows[:1]))
    check_searches(rows[:50], rows[50:], metric)


def test_against_scoring_every_pair():
    rows = awkward("ties", 400, 6)
    with ha.options(device="cuda"):
        Table(rows[:40], rows[40:], ha.Euclidean()).check_all(max_distance=1.0)
        Table(rows, None, ha.Cosine(), within=list(np.arange(400) % 2)).check_all(min_similarity=0.8)


@pytest.mark.parametrize("width", [1, 2, 8, 129, 1000, 5000])
@pytest.mark.parametrize("metric", [ha.Euclidean(), ha.Dot(), ha.Manhattan()], ids=repr)
def test_widths(metric, width):
    rows = awkward("plain", 900, width).astype(np.float32)
    check_searches(rows[:101], rows[101:], metric)
    check_matrix(rows[:9], rows[:70], metric, size_of_terms(metric, rows[:9], rows[:70]))


@pytest.mark.parametrize("make", [ha.Euclidean, ha.Cosine, ha.Dot, ha.Manhattan, ha.Chebyshev])
def test_weights(make):
    rows, metric = awkward("plain", 3000, 12), make(w=RANDOM.random(12) * [0, 1e-3, 1, 50, *[1] * 8])
    check_searches(rows[:200], rows[200:], metric)
    check_matrix(rows[:20], rows[:90], metric, 50 * size_of_terms(metric, rows[:20], rows[:90]))


@pytest.mark.parametrize("metric", BY_PRODUCT, ids=repr)
def test_tiles_find_what_products_do(metric):
    rows = awkward("sorted", 3000, 40).astype(np.float32)
    check_searches(rows[::15], rows, forced(metric, "tiles"))


@pytest.mark.parametrize("width", [8, 128, 768, 4096, 2**15])
def test_tensor_cores_keep_to_the_bound(width):
    """Equal parts all round the same way, and sums of positive terms lose the most by being cut short."""
    from howalike.backends.cuda.products import cosine_error
    from howalike.kernels.cuda.products import LENGTH
    from howalike.runtime.cuda.blas import half_products

    flat = 1 + RANDOM.random((96, 1)) * (np.arange(width) < 1)
    rows = np.vstack([flat, RANDOM.random((96, width)), RANDOM.normal(size=(64, width)) ** 5])
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    halves = on_gpu((rows * LENGTH).astype(np.float16).view(np.int16))
    for height in 1, len(rows):  # A low product is the one that cuBLAS would split.
        cosines = half_products(halves[:height], halves).get().view(np.float16).astype(float) / LENGTH**2
        assert abs(cosines - rows[:height] @ rows.T).max() < cosine_error(width)


@pytest.mark.parametrize("k", [1, 10, 1000, 30_000])
def test_large_searches(k):
    rows = awkward("sorted", 60_000, 64).astype(np.float32)
    check(ha.nearest, rows[:: 3 if k < 1000 else 300] + 0.25, rows[: 60_000 if k < 30_000 else 20_000], k=k)


def test_more_ties_and_pairs_than_the_list_holds():
    rows = np.eye(1500, dtype=np.float32)
    crowd = awkward("plain", 40_000, 3)
    with memory_limit(64):
        check(ha.nearest, rows, k=3)
        assert len(check(ha.pairs, rows, max_distance=2)) == 1500 * 1499 // 2
        check(ha.dedupe, crowd, max_distance=0.3)
        check(ha.dedupe, crowd, max_distance=0.1, chain=True)


def test_many_copies():
    rows = awkward("plain", 50, 16)[RANDOM.integers(50, size=200_000)]
    assert check(ha.dedupe, rows, "cosine", min_similarity=0.99).keep.sum() == 50
    check(ha.nearest, rows, k=2)


@pytest.mark.parametrize("metric", ["cosine", "manhattan"])
def test_more_rows_than_its_memory_holds(metric):
    rows = awkward("gaps", 100_000, 128).astype(np.float32)  # 49 MB
    rows[90_000:90_100] = rows[:100] + 0.01
    limit = 0.4 if metric == "cosine" else 95
    cases = [
        lambda: ha.nearest(rows[:300], rows, metric, k=5),
        lambda: ha.nearest(rows, rows[:300], metric, k=2),
        lambda: ha.pairs(rows, metric=metric, max_distance=limit),
    ]
    expected, matrix = [case() for case in cases], ha.cdist(rows[:40], rows, metric)
    with memory_limit(24), ha.options(device="cuda"):
        for case, wanted in zip(cases, expected):
            assert_array_equal((found := case()).distance, wanted.distance)
            assert_array_equal(*(getattr(each, "index", getattr(each, "right", None)) for each in (found, wanted)))
        assert_allclose(ha.cdist(rows[:40], rows, metric), matrix, 2e-5, 2e-5)


def test_pdist_and_out(tmp_path):
    rows = awkward("copies", 2500, 10)
    expected, square = ha.pdist(rows), ha.cdist(rows, rows)
    out = np.lib.format.open_memmap(tmp_path / "out.npy", "w+", np.float32, square.shape)
    with ha.options(device="cuda"):
        assert_allclose(ha.pdist(on_gpu(rows)), expected, 2e-12)
        assert ha.cdist(on_gpu(rows), rows, out=out) is out
    assert_allclose(out, square, 1e-6)
    assert not out.diagonal().any()
