"""One pair takes a quick way, which must give what the long way gives, bit for bit."""

import random
from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from oracle import Table

import howalike as ha
from howalike.backends.sparse.pair import count_pair

pytestmark = pytest.mark.kernels

WORDS = ["a", "b", "A", "é", "北京", "大学", "the", "x1", "z"]
FORMS = {
    "text": lambda words, rng: " ".join(words),
    "sets": lambda words, rng: set(words),
    "numbers": lambda words, rng: frozenset(map(WORDS.index, words)),
    "lists": lambda words, rng: words,
    "counts": lambda words, rng: Counter(words),
    "weights": lambda words, rng: {word: rng.lognormvariate(0, 3) for word in words},
}
METRICS = [ha.Jaccard(), ha.Cosine(), ha.WeightedJaccard(ha.Chars()), ha.Matthews(universe=30)]


def check(items, metric, usable=len):
    left, right = np.indices((len(items),) * 2).reshape(2, -1)
    xs, ys = [items[n] for n in left], [items[n] for n in right]
    for similarity, one_pair in enumerate([ha.distance, ha.similarity]):
        expected = ha.paired(tuple(xs), tuple(ys), metric, similarity=similarity)
        assert_array_equal(ha.paired(xs, ys, metric, similarity=similarity), expected)
        assert_array_equal([one_pair(x, y, metric) for x, y in zip(xs, ys)], expected)
        assert_array_equal(ha.cdist(items, items, metric, similarity=similarity).ravel(), expected)
    for a, b in (items, None), (items[:1], items):
        Table(a, b, metric, usable).check_all(min_similarity=0.2)


@pytest.mark.parametrize("metric", METRICS, ids=repr)
@pytest.mark.parametrize("form", FORMS)
def test_bags(metric, form):
    rng = random.Random(form)
    items = [FORMS[form](rng.choices(WORDS, k=size), rng) for size in (4, 0, 1, 2, 3, 5, 8, 13, 4, 4)]
    assert count_pair(metric, items[0], items[3]) is not None
    check(items, metric)


@pytest.mark.parametrize("metric", METRICS, ids=repr)
def test_bits(metric):
    rows = np.random.default_rng(0).random((12, 70)) < np.linspace(1, 0, 12)[:, None]
    assert count_pair(metric, rows[0], rows[1]) is not None
    check(rows, metric, np.any)


def test_indicator_lists():
    rows = [[0, 1, 1, 0], [1, 0, 1.0, 1], [0, 0, 0, 0], [True, False, False, False]]
    check(rows, ha.Matthews(), any)


@pytest.mark.parametrize(
    "items",
    [
        [{"caf\u00e9", 1}, {"cafe\u0301", 1}, {"caf\u00e9", "cafe\u0301"}],
        [{1}, {np.str_("cafe\u0301"), 1.0}, {"caf\u00e9"}],
        [["cafe\u0301", "a"], ["caf\u00e9"], ["a"]],
        [{"a": 1, "b": 0}, {"a": 1e250, "b": 1}, {"a": 1e-250}],
        [{"a": 1}, {"b": 2, "a": float("nan")}],
    ],
)
@pytest.mark.parametrize("metric", METRICS[:2], ids=repr)
def test_unusual_members_and_weights_are_left_to_the_long_way(items, metric):
    assert count_pair(metric, items[0], items[1]) is None
    assert_array_equal(
        [ha.distance(items[0], item, metric) for item in items], ha.paired(items[:1] * len(items), tuple(items), metric)
    )


def test_a_ratio_that_cannot_be_compiled_is_refused_on_either_way():
    class Odd(ha.SetMetric):
        @staticmethod
        def ratio(both, only_a, only_b, neither):
            return Counter([both]).total(), 1

    for operation in ha.cdist, ha.nearest, ha.paired:
        with pytest.raises(TypeError, match=r"Odd\.ratio cannot be compiled"):
            operation([{1}], [{2}], Odd())


def test_many_sets_met_once_each():
    rng = random.Random(0)
    items = [set(rng.sample(range(50), rng.randrange(9))) for _ in range(3000)]
    for last in {1}, {"cafe\u0301", "caf\u00e9", 1}:
        items[-1] = last
        assert_array_equal(ha.paired(items, items[::-1]), ha.paired(tuple(items), tuple(items[::-1])))
        assert_array_equal(ha.cdist([{1, 2}], items), ha.cdist(({1, 2},), tuple(items)))
