"""Packed bits and boolean arrays, against SciPy, sparse rows and brute force."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracle import Table
from scipy import sparse
from scipy.spatial import distance as scipy_distance

import howalike as ha
from howalike import Bits
from howalike.metrics.names import resolve

pytestmark = pytest.mark.kernels
NAMES = ["jaccard", "overlap", "containment", "hamming", "russellrao", "matthews", "yule", "cosine"]


def pack(rows):
    return Bits(np.packbits(rows, axis=-1), rows.shape[-1])


def rows_of(count, width, seed):
    """Every density, with near copies, exact copies, and an empty and a full row."""
    random = np.random.default_rng(seed)
    rows = random.random((count, width)) < random.random((count, 1)) ** 2
    rows[::3] = rows[random.integers(count, size=len(rows[::3]))] ^ (random.random(rows[::3].shape) < 0.02)
    rows[5], rows[7], rows[9] = False, True, rows[2]
    return rows


@pytest.mark.parametrize("width", [1, 13, 64, 167, 2048, 9000])
def test_matrices_match_scipy(width):
    a, b = rows_of(120, width, 0), rows_of(600, width, 1)
    for name in "jaccard", "hamming":
        expected = scipy_distance.cdist(a, b, name)
        assert_allclose(ha.cdist(pack(a), pack(b), name), expected, rtol=1e-14)
        assert_allclose(ha.cdist(a[:9], b, name, dtype=float), expected[:9], rtol=1e-14)
    assert_allclose(ha.pdist(b[:530]), scipy_distance.pdist(b[:530], "jaccard"), rtol=1e-14)


@pytest.mark.parametrize("name", NAMES)
def test_every_form_of_input_gives_one_value(name):
    a, b = rows_of(60, 77, 2), rows_of(60, 77, 3)
    expected = ha.paired(sparse.csr_array(a), sparse.csr_array(b), name)
    for xs, ys in (pack(a), pack(b)), (a, pack(b)), (pack(a), np.asfortranarray(b)), (list(pack(a)), b):
        assert_array_equal(ha.paired(xs, ys, name), expected)
    assert [ha.distance(x, y, name) for x, y in zip(pack(a), pack(b))] == expected.tolist()
    assert [ha.distance(x, y, name) for x, y in zip(a, b)] == expected.tolist()


def test_the_metrics_on_weights_and_numbers_take_bits():
    a, b = rows_of(60, 77, 2), rows_of(60, 77, 3)
    for name in "tanimoto", "weighted_jaccard", None:
        assert_allclose(ha.cdist(pack(a), pack(b), name), scipy_distance.cdist(a, b, "jaccard"), rtol=1e-14)
    assert_allclose(ha.cdist(pack(a), pack(b), "euclidean"), scipy_distance.cdist(a, b))
    assert_allclose(ha.cdist(a * 0.5, pack(b), "tanimoto"), ha.cdist(a * 0.5, b * 1.0, "tanimoto"))


def test_bits_mix_with_sparse_rows_and_counts():
    a, b = rows_of(60, 77, 2), rows_of(60, 77, 3)
    expected = scipy_distance.cdist(a, b, "jaccard")
    for xs, ys in (sparse.csr_array(a), pack(b)), (pack(a), sparse.csr_array(b)), (a * 2.5, b * np.int8(-3)):
        assert_allclose(ha.cdist(xs, ys, "jaccard"), expected, rtol=1e-14)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("width", [11, 300])
def test_searches_match_brute_force(name, width):
    metric, items = resolve(name, {}), rows_of(1100, width, 4)
    between = Table(rows_of(90, width, 5), items, metric, np.any)
    between.check_all(ks=(1, 2, 10, 700))
    for limit in {"min_similarity": 0.7}, {"max_distance": 0.3}, {"min_similarity": 0}:
        between.check_all(**limit)
    Table(items[:3], items, metric, np.any).check_all(min_similarity=0.3)
    Table(items[:560], None, metric, np.any).check_all(min_similarity=0.8)


def test_a_users_formula_needs_no_bound():
    class Unlike(ha.SetMetric):
        reflexive = False

        @staticmethod
        def ratio(both, only_a, only_b, neither):
            return only_a + only_b, both + only_a + only_b

    Table(rows_of(90, 50, 6), rows_of(1300, 50, 7), Unlike(), np.any).check_all(min_similarity=0.9)


def test_one_query_is_split_among_threads():
    items = np.random.default_rng(8).integers(12, size=(70_000, 1024), dtype=np.uint8) == 0
    expected = np.argsort((items != items[3]).sum(axis=1), kind="stable")[:5]
    index = ha.Index(pack(items), "hamming")
    with ha.options(workers=3):
        for _ in range(30):  # the first come before the items are sliced
            assert_array_equal(index.nearest(pack(items[3:4]), k=5).index[0], expected)


def test_nan_and_missing_rows():
    rows = rows_of(60, 20, 9).astype(float)
    rows[1, 3] = np.nan
    matrix = ha.cdist(rows, rows, "jaccard")
    assert np.isnan(matrix[1]).all() and np.isnan(matrix[:, 1]).all() and np.isnan(matrix).sum() == 119
    assert 1 not in ha.nearest(rows, metric="jaccard", k=59).index
    assert ha.nearest([None, Bits(b"\x81")], Bits([b"\x01", b"\x81"]), "jaccard").index.tolist() == [[-1], [1]]


def test_the_width_is_the_universe():
    assert ha.distance(Bits(b"\xc0"), Bits(b"\x80"), "hamming") == 1 / 8
    assert ha.distance(Bits(b"\xc0", 3), Bits(b"\x80", 3), "hamming") == 1 / 3


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Bits(np.ones((2, 8), bool)), "packbits"),
        (lambda: Bits([b"a", b"bc"]), "same number of bytes"),
        (lambda: Bits(b"\x01", 9), "8 at most"),
        (lambda: Bits(b"\x01", 7), "beyond its width"),
        (lambda: ha.pdist(Bits(b"ab")), "one row of bits"),
        (lambda: ha.distance(Bits([b"a", b"b"]), Bits(b"a"), "jaccard"), "a must be one row"),
        (lambda: ha.distance(Bits(b"a"), Bits(b"ab"), "jaccard"), "length 8 and b has length 16"),
        (lambda: ha.cdist([{1}], Bits([b"a"]), "jaccard"), "cannot compare sets"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
