"""RapidFuzz's ratios, and its other functions, as metrics."""

from functools import partial

import numpy as np
import pytest
from families import assert_same, texts
from numpy.testing import assert_array_equal
from oracle import Table
from rapidfuzz import distance, fuzz, process

import howalike as ha
from howalike.metrics.names import class_named

TEXTS = list(filter(None, texts(150, 0)))


@pytest.mark.parametrize("function", ["ratio", "partial_ratio", "token_sort_ratio", "token_set_ratio", "WRatio"])
def test_a_ratio(function):
    name, function = function.lower(), getattr(fuzz, function)
    expected = process.cdist(TEXTS, TEXTS, scorer=function, dtype=float) / 100
    assert_array_equal(ha.cdist(TEXTS, TEXTS, name, similarity=True), expected)
    assert_array_equal(ha.nearest(TEXTS, TEXTS, name, k=9).similarity, -np.sort(-expected)[:, :9])
    assert_same(ha.nearest(TEXTS, metric=function, ignore="case"), ha.nearest(TEXTS, metric=name, ignore="case"))
    assert ha.nearest(["apple"], ["apple", "zzzzz"], function).index.tolist() == [[0]]
    for sides in (TEXTS[:40], TEXTS), (TEXTS, None):
        Table(*sides, class_named(name)(), strategy=None).check_all(ks=(1, 7, 40), min_similarity=0.6)
    explained = ha.explain("red tea pie", "pie north red", name)
    assert explained.similarity == function("red tea pie", "pie north red") / 100
    assert ("discount" if name == "wratio" else "letters in common") in str(explained)


def test_a_ratio_on_the_threshold_is_in():
    for limit in {"max_distance": 0.3}, {"min_similarity": 0.7}:
        assert len(ha.pairs(["abcdefghij", "abcdefgxyz"], metric="ratio", **limit)) == 1


def test_lists_have_a_ratio_but_no_words():
    assert ha.similarity(["a", 97], [97], "ratio") == pytest.approx(2 / 3)
    with pytest.raises(TypeError, match="cuts text into words"):
        ha.similarity(["a"], ["b"], "token_set_ratio")


@pytest.mark.parametrize(
    "function",
    [
        fuzz.QRatio,
        partial(fuzz.ratio, processor=str.lower),
        distance.JaroWinkler.similarity,
        distance.Levenshtein.normalized_similarity,
        distance.Levenshtein.similarity,
        distance.Levenshtein.distance,
    ],
)
def test_any_of_its_functions_finds_the_best(function):
    assert ha.nearest(["apple"], ["zzzzz", "apply", "apple"], function, k=3).index.tolist() == [[2, 1, 0]]


def test_a_similarity_of_ones_own_is_not_taken_for_a_distance():
    with pytest.raises(ValueError, match="gives 100 for equal items"):
        ha.nearest(["apple"], ["apple", "zzzzz"], lambda a, b: fuzz.ratio(a, b))
