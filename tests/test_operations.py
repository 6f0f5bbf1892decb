"""What holds for every operation, whatever the metric: containers, edges and errors."""

from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

import howalike as ha
from howalike.metrics.base import METRICS

NAMES = ["red apple pie", None, "green tea", "red apple tart"]


@pytest.mark.parametrize(
    "container",
    [
        tuple,
        iter,
        lambda x: np.array(x, object),
        pd.Series,
        lambda x: pd.Series(x, dtype="string", index=[9, 8, 7, 6]),
        lambda x: pd.Series(x, dtype="category"),
        lambda x: pd.DataFrame({"name": x}),
        pl.Series,
        lambda x: pl.DataFrame({"name": x}),
        pa.array,
        lambda x: pa.chunked_array([x[:2], x[2:]]),
        lambda x: pl.Series([name and name.split() for name in x]),
    ],
)
def test_columns_of_any_library(container):
    assert ha.nearest(container(NAMES), metric="jaccard").index.ravel().tolist() == [3, -1, 0, 0]


def test_results():
    found = ha.pairs([{1}, {2}, {3}], min_similarity=0)
    assert found.to_frame().rows() == [(0, 1, 1, 0), (0, 2, 1, 0), (1, 2, 1, 0)]
    assert found.to_sparse().toarray().tolist() == [[0, 1, 1], [0, 0, 1], [0, 0, 0]]
    near = ha.nearest([{1}, None], [{1, 2}, {1}], k=3)
    assert near.to_frame().rows() == [(0, 1, 1, 0, 1), (0, 2, 0, 0.5, 0.5)]
    assert near.to_sparse().nnz == 2
    groups = ha.dedupe([{1}, {1}, {2}], min_similarity=1)
    assert groups.to_frame().rows() == [(0, 1, True), (0, 1, False), (2, 1, True)]
    assert [len(repr(result)) < 60 for result in (found, near, groups)] == [True] * 3


def test_a_threshold_is_inclusive():
    sets = [set(range(7)) | {10}, set(range(7)) | {20, 21}]
    assert len(ha.pairs(sets, max_distance=0.3)) == len(ha.pairs(sets, min_similarity=0.7)) == 1


@pytest.mark.parametrize("workers", [1, 2, 5])
def test_ties_go_to_the_lowest_index(workers):
    with ha.options(workers):
        assert ha.nearest([{1}], [{1}] * 5, k=2).index.tolist() == [[0, 1]]
        assert ha.nearest([{1}] * 4, k=2).index.tolist() == [[1, 2], [0, 2], [0, 1], [0, 1]]


def test_too_few_items():
    found = ha.nearest([{1}], [{1}], k=3)
    assert (found.index.tolist(), found.distance.tolist()) == ([[0, -1, -1]], [[0, np.inf, np.inf]])
    assert ha.nearest([{1}], [], k=3).index.tolist() == [[-1] * 3]
    assert ha.nearest([], ["a"], "cosine", idf=True).index.shape == (0, 1)
    assert ha.nearest([{1}]).index.tolist() == [[-1]]
    assert len(ha.pairs([], min_similarity=0.5)) == len(ha.dedupe([], min_similarity=0.5)) == 0


def test_missing_items_match_nothing():
    assert not ha.nearest([None], [None, "None", ""], "jaccard").found.any()
    assert ha.dedupe([None, None, "", "", float("nan")], "jaccard", min_similarity=0).keep.all()


@pytest.mark.parametrize("chain", [False, True])
def test_a_crowd_is_one_group_without_all_its_pairs(chain):
    common = " ".join("abcdefghijklmnopqrst")
    for names in ["Acme Ltd"] * 70_000, [f"{common} n{n}" for n in range(70_000)]:
        assert not ha.dedupe(names, "jaccard", min_similarity=0.8, chain=chain).group.any()


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: ha.pairs(NAMES, "jaccard"), TypeError, r"pairs\(a, metric='jaccard'"),
        (lambda: ha.pairs(NAMES, "jacard"), TypeError, r"\['jacard'\].*pairs\(a, metric='jacard'"),
        (lambda: ha.nearest(NAMES, ha.Jaccard()), TypeError, r"nearest\(queries, metric=Jaccard"),
        (lambda: ha.nearest("tea", NAMES, "jaccard"), TypeError, r"queries .*\['tea'\]"),
        (lambda: ha.dedupe(NAMES, "jaccard"), ValueError, "threshold"),
        (lambda: ha.dedupe(NAMES, "jaccard", min_similarity=80), ValueError, "from 0 to 1.*0.8"),
        (lambda: ha.dedupe(NAMES, "jaccard", min_similarity=np.nan), ValueError, "from 0 to 1"),
        (lambda: ha.dedupe(NAMES, "jaccard", max_distance=-1), ValueError, "max_distance"),
        (lambda: ha.dedupe(NAMES, "jacard", min_similarity=1), ValueError, "Did you mean 'jaccard'"),
        (lambda: ha.dedupe(NAMES, "jaccard", min_similarity=1, ignore="cas"), ValueError, "Did you mean 'case'"),
        (lambda: ha.dedupe(NAMES, "jaccard", min_similarity=1, idf=True), TypeError, "no keyword 'idf'"),
        (lambda: ha.dedupe(NAMES, "jaccard", min_similarity=1, within=[1]), ValueError, "1 keys.*4 items"),
        (lambda: ha.nearest(NAMES, NAMES, "jaccard", within=[1, 2, 3, 4]), TypeError, "two lists"),
        (lambda: ha.nearest(NAMES, metric="jaccard", k=0), ValueError, "k must"),
        (lambda: ha.nearest(["a", 7], metric="jaccard"), TypeError, r"queries\[1\] is the int 7"),
        (lambda: ha.nearest(["a", {7}], metric="jaccard"), TypeError, r"mixes types.*queries\[1\] is a set"),
        (lambda: ha.nearest(["a"], [{"a"}], "jaccard"), TypeError, "text .queries. with sets"),
        (lambda: ha.cdist(NAMES, NAMES, "jaccard"), ValueError, r"XA\[1\] is missing"),
        (lambda: ha.distance(None, {1}), ValueError, "a is missing"),
        (lambda: ha.distance([1, 2, 2], [1, 2, 3], "jaccard"), ValueError, r"set\(x\).*numpy.array\(x\)"),
        (lambda: ha.distance(np.ones(3), np.ones(1), "jaccard"), ValueError, "length 3.*length 1"),
        (lambda: ha.distance([[1]], [[2]], "jaccard"), TypeError, "hashable"),
        (lambda: ha.distance({"a": "x"}, {"a": 1}, "cosine"), TypeError, "weights must be numbers"),
        (lambda: ha.distance({"a": -1}, {"a": 1}, "weighted_jaccard"), ValueError, "a has a negative weight"),
        (lambda: ha.paired([{1}], [{1}, {2}]), ValueError, "1 items.*2"),
        (lambda: ha.cdist([{1}] * 300_000, [{1}] * 300_000), ValueError, "720.0 GB.*memmap"),
        (lambda: ha.pairs([{n} for n in range(200_000)], min_similarity=0), ValueError, "Raise the threshold"),
        (lambda: ha.pairs([{1}] * 200_000, min_similarity=1), ValueError, "dedupe"),
    ],
)
def test_bad_input_names_its_cause(call, error, message):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.parametrize("number", [Decimal, Fraction, np.float32, int])
def test_numbers_of_any_type_default_to_euclidean(number):
    assert ha.distance([number(3), number(4)], [number(0), number(0)]) == 5


SYMMETRIC = sorted({cls.names[0] for cls in METRICS.values() if cls.symmetric})


def assert_symmetric(a, b, metric):
    """Searches within one collection score a pair one way only."""
    for similarity in False, True:
        there, back = (ha.paired(*sides, metric, similarity=similarity) for sides in ((a, b), (b, a)))
        assert_array_equal(there, back)
        assert len(set(there)) > 1


@pytest.mark.parametrize("name", SYMMETRIC)
def test_a_symmetric_metric_gives_the_same_bits_both_ways(name):
    random = np.random.default_rng(0)
    a, b = random.random((2, 500, 19)) * (random.random((2, 500, 19)) < 0.7)
    if "ratio" in name:
        a, b = (list(map("".join, random.choice(list("abc "), (500, 9)))) for _ in "ab")
    elif name in ("haversine", "great_circle"):
        a, b = a[:, :2], b[:, :2]
    fitted = {"mahalanobis": ha.Mahalanobis, "seuclidean": ha.SEuclidean, "gower": ha.Gower}
    assert_symmetric(a, b, fitted[name]().fit(a) if name in fitted else name)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize(
    "name", ["cosine", "correlation", "dot", "tanimoto", "weighted_jaccard", "braycurtis", "euclidean", "jaccard"]
)
def test_weights_keep_it_symmetric(name, form):
    random = np.random.default_rng(0)
    a, b = map(form, random.random((2, 500, 19)) * (random.random((2, 500, 19)) < 0.7))
    assert_symmetric(a, b, METRICS[name](w=random.random(19)))


def test_parallel_rows_are_at_no_angle():
    assert len(ha.pairs([[3, 0, 0], [5, 0, 0]], metric=ha.Cosine(w=[0.1, 0.3, 0.6]), max_distance=0)) == 1
    row, w, scales = np.random.default_rng(0).random((3, 40))
    for metric in ha.Cosine(), ha.Cosine(w=w), ha.Correlation(w):
        assert len(ha.pairs(row * scales[:, None], metric=metric, max_distance=0)) == 40 * 39 // 2


def test_sparse_correlation_is_symmetric_and_undefined_for_a_constant_row():
    random = np.random.default_rng(0)
    a, b = map(sparse.csr_array, random.random((2, 500, 19)) * (random.random((2, 500, 19)) < 0.3))
    assert_symmetric(a, b, "correlation")
    for w in random.random((20, 19)):
        constant, w[0] = np.full((40, 19), 0.3), 0
        constant[:, 0] = 7
        for form in np.array, sparse.csr_array:
            assert np.isnan(ha.cdist(form(constant), form(b[:40].toarray()), "correlation", w=w)).all()


def test_out_may_not_overwrite_the_input():
    x = np.random.default_rng(0).random((3, 3))
    for call in lambda: ha.cdist(x, x, out=x), lambda: ha.cdist(x + 1, x, out=x.T), lambda: ha.pdist(x, out=x[1]):
        with pytest.raises(ValueError, match="out shares memory"):
            call()
    wide = np.hstack([x, x])
    assert_array_equal(ha.cdist(wide[:, :3], wide[:, :3], out=wide[:, 3:]), ha.cdist(x, x))


def test_counts_of_edits_are_integers_even_when_there_are_none():
    assert ha.pairs(["a"], ["xyz", ""], max_distance=1).distance.dtype == np.int64
    assert ha.pairs(["a", None], max_distance=1).distance.dtype == np.int64
