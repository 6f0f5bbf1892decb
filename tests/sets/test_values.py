"""The values of the set and weighted metrics, against textbooks, exact fractions, SciPy and scikit-learn."""

import math
import random
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
import scipy.sparse
import scipy.spatial.distance
from numpy.testing import assert_allclose, assert_array_equal

import howalike as ha

pytestmark = pytest.mark.kernels

X, Y = (1, 1, 0, 2, 2, 1, 1, 0, 1), (1, 0, 1, 2, 2, 1, 0, 1, 1)
SINGER, DANCER = "他不仅是一个歌手，还是一个舞者", "他既是一个歌手，也是一个舞者"


@pytest.mark.parametrize(
    ("a", "b", "metric", "expected"),
    [
        (X, Y, "cosine", 11 / 13),
        (X, Y, "tanimoto", 11 / 15),
        (X, Y, "weighted_jaccard", 7 / 11),
        (np.array(X), np.array(Y), "jaccard", 5 / 9),
        (SINGER, DANCER, "cosine", 9 / math.sqrt(130)),
        ("他 不仅 是 一个 歌手 还 是 一个 舞者", "他 既 是 一个 歌手 也 是 一个 舞者", "cosine", 11 / 13),
        ("我 爱 猫 狗", "我 恨 鱼 鸟", "cosine", 1 / 4),
        ({1, 2, 3}, {2, 3, 5}, None, 1 / 2),
        ([1, 2, 3, 4, 5], [4, 5, 6, 7, 8], "JACCARD", 1 / 4),
        ((0, 1, 1, 0), (1, 0, 1, 1), "jaccard", 1 / 4),
        ((0, 1, 1, 0), (1, 0, 1, 1), "simple_matching", 1 / 4),
        ([False, True, True], [True, True, False], None, 1 / 3),
        (np.array([2, 0, 3]), np.array([1, 1, 0]), "dice", 1 / 2),
        (["a", "a", "b"], ["a", "b", "b", "b"], "jaccard", 1),
        ({1, 2}, {1, 2, 3, 4}, "containment", 1),
        ({1, 2, 3, 4}, {1, 2}, "containment", 1 / 2),
        ({1, 2, 3, 4}, {1, 5}, "overlap", 1 / 2),
        ({"a"}, {97}, "jaccard", 0),
        ({-1}, {-2}, "jaccard", 0),  # equal hashes
        ({"caf\u00e9"}, {"cafe\u0301"}, "jaccard", 1),
        ("caf\u00e9", "cafe\u0301", "jaccard", 1),
        ({"a": 1, "b": 0}, {"a": 3}, "jaccard", 1),
        (Counter("aab"), Counter("abb"), "weighted_jaccard", 1 / 2),
        ({"a": 1e200}, {"a": 2e200}, "tanimoto", pytest.approx(2 / 3)),
        ({"a": 3e-200, "b": 4e-200}, {"a": 4e200, "b": 3e200}, "cosine", pytest.approx(24 / 25)),
    ],
)
def test_known_values(a, b, metric, expected):
    assert ha.similarity(a, b, metric) == expected
    assert type(ha.similarity(a, b, metric)) is float
    assert ha.distance(a, b, metric) + ha.similarity(a, b, metric) == pytest.approx(1)
    assert ha.paired([a], [b], metric, similarity=True)[0] == expected
    dense_cosine = metric == "cosine" and a is X  # its matrix comes from unit rows, and so is good to rounding alone
    in_matrix = ha.cdist([a] * 5, [b], metric, similarity=True)[4, 0]
    assert in_matrix == (pytest.approx(expected, abs=1e-15) if dense_cosine else expected)


@pytest.mark.parametrize("metric", ["jaccard", "dice", "overlap", "containment", "cosine", "tanimoto", "sokalsneath"])
def test_empty_sets(metric):
    assert ha.distance(set(), set(), metric) == 0
    assert ha.distance(set(), {1}, metric) == ha.distance({1}, set(), metric) == 1
    assert ha.cdist([set(), {1}] * 2, [set(), {1}], metric).tolist() == [[0, 1], [1, 0]] * 2
    assert not ha.nearest([set()], [set(), {1}], metric).found.any()


def test_undefined_values_are_nan():
    rows = scipy.sparse.csr_array([[0, 0], [1, 2], [np.nan, 1], [2, 4]])
    assert np.isnan(ha.cdist(rows, rows, "cosine")).all(axis=1).tolist() == [True, False, True, False]
    assert np.isnan(ha.cdist(rows, rows, "jaccard")).all(axis=1).tolist() == [False, False, True, False]
    assert ha.nearest(rows, metric="cosine").index.ravel().tolist() == [-1, 3, -1, 1]


@pytest.mark.parametrize("name", ["jaccard", "dice", "hamming", "yule", "russellrao", "rogerstanimoto", "sokalsneath"])
def test_against_scipy(name):
    rows = np.random.default_rng(0).random((40, 9)) < 0.4
    rows[:, 0] |= ~rows.any(axis=1)
    expected = scipy.spatial.distance.cdist(rows, rows, name)
    for given in rows, scipy.sparse.csr_matrix(rows), rows.astype(int).tolist():
        assert_allclose(ha.cdist(given, given, name), expected, atol=1e-15)
        assert_allclose(ha.pdist(given, name), scipy.spatial.distance.pdist(rows, name), atol=1e-15)
        assert_allclose(ha.paired(given[:20], given[20:], name), expected.diagonal(20), atol=1e-15)


def test_matthews_against_scikit_learn():
    from sklearn.metrics import matthews_corrcoef

    a, b = np.random.default_rng(1).random((2, 30, 12)) < 0.3
    expected = [matthews_corrcoef(x, y) for x, y in zip(a, b)]
    assert_allclose(ha.paired(a, b, "matthews", similarity=True), expected, atol=1e-15)


def test_tf_idf_against_scikit_learn():
    from sklearn.feature_extraction.text import TfidfVectorizer

    rng = random.Random(2)
    texts = ["".join(rng.choices("abcdé  ", k=rng.randint(3, 30))) + "x" for _ in range(60)]
    for tokens, keywords in [
        (ha.Chars(), {"analyzer": "char_wb", "ngram_range": (3, 3)}),
        (ha.Words(), {"token_pattern": r"\w+"}),
    ]:
        matrix = TfidfVectorizer(**keywords).fit_transform(texts)
        found = ha.cdist(texts, texts, "cosine", tokens=tokens, idf=True, similarity=True)
        assert_allclose(found, (matrix @ matrix.T).toarray(), atol=1e-14)
        assert (found.diagonal() == 1).all()


def test_weights_against_exact_fractions_in_any_batch():
    rng = random.Random(3)
    rows = [{n: rng.lognormvariate(0, 3) for n in rng.sample(range(40), rng.randint(1, 30))} for _ in range(80)]
    batch = {name: ha.paired(rows[:40], rows[40:], name, similarity=True) for name in ("tanimoto", "weighted_jaccard")}
    for n, (a, b) in enumerate(zip(rows, rows[40:])):
        weights = [(Fraction(a.get(key, 0)), Fraction(b.get(key, 0))) for key in a | b]
        exact = {
            "tanimoto": sum(x * y for x, y in weights) / sum(x * x + y * y - x * y for x, y in weights),
            "weighted_jaccard": sum(map(min, weights)) / sum(map(max, weights)),
        }
        for name, value in exact.items():
            assert batch[name][n] == pytest.approx(float(value), rel=2e-15, abs=0)
            assert batch[name][n] == ha.similarity(a, b, name) == ha.similarity(b, a, name)
        assert ha.distance(a, dict(reversed(a.items())), "cosine") == 0


def test_idf_is_learnt_from_the_items_alone():
    metric, items = ha.Cosine(ha.Chars(), idf=True), ["acme", "other"]
    alone = ha.nearest(["acmezzzqqq"], items, metric).similarity[0, 0]
    seen, unseen = math.log(3 / 2) + 1, math.log(3) + 1
    assert alone == pytest.approx(3 * seen / (2 * math.sqrt(3 * seen**2 + 7 * unseen**2)))
    assert ha.nearest(["acmezzzqqq", "zzz", "acm"], items, metric).similarity[0, 0] == alone
    assert ha.similarity("acmezzzqqq", "acme", metric.fit(items)) == alone
    with pytest.raises(ValueError, match="fit"):
        ha.distance("a", "b", metric)


def test_copies_of_a_text_each_count_towards_idf():
    from sklearn.feature_extraction.text import TfidfVectorizer

    texts = ["a b", "a c", "a c", "b d d", "a c"] * 4000
    matrix = TfidfVectorizer(token_pattern=r"\w+").fit_transform(texts)
    found = ha.cdist(texts[:5], texts, ha.Cosine(idf=True), similarity=True)
    assert_allclose(found, (matrix[:5] @ matrix.T).toarray(), atol=1e-14)


def test_a_universe_is_given_fitted_or_learnt():
    a, b = {1, 2}, {2, 3}
    assert ha.similarity(a, b, "simple_matching", universe=10) == 0.8
    assert ha.similarity(a, b, ha.SimpleMatching().fit([{1, 2, 3}, {4, 5}])) == 0.6
    assert ha.cdist([a], [b, {1, 4}], "simple_matching", similarity=True)[0, 0] == 0.5
    with pytest.raises(ValueError, match="universe=N"):
        ha.distance(a, b, "yule")


def test_matrices_fill_any_out(tmp_path):
    rng = random.Random(4)
    rows = [set(rng.sample(range(30), 6)) for _ in range(900)]
    expected = ha.cdist(rows, rows)
    assert expected[17, 803] == ha.distance(rows[17], rows[803])
    assert_array_equal(ha.pdist(rows), expected[np.triu_indices(900, 1)])
    for out in np.memmap(tmp_path / "m", np.float32, "w+", shape=(900, 900)), np.empty((900, 900), order="F"):
        assert ha.cdist(rows, rows, out=out) is out
        assert_array_equal(out, expected.astype(out.dtype))
    assert ha.cdist([], rows).shape == (0, 900)
    assert ha.pdist([{1}]).shape == (0,)
