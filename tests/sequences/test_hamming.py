"""Hamming goes place by place."""

import numpy as np
import pandas as pd
import pytest
from families import codes
from numpy.testing import assert_array_equal
from oracle import Table
from rapidfuzz import process
from rapidfuzz.distance import Hamming

import howalike as ha


def test_texts_and_lists():
    assert ha.pdist(["ACGT", "ACGA", "TTTT"], "hamming").tolist() == [0.25, 0.75, 1]
    assert ha.pdist([["y", "n"], ["n", "y"]], "hamming").tolist() == [1]
    assert ha.distance("Café", "cafe\u0301", "hamming", ignore="case") == 0
    assert ha.distance([1, "a"], [1, "b"], "hamming") == ha.distance(b"ab", b"ac", "hamming") == 0.5
    assert ha.distance("ab", "ac", ha.Hamming(w=[3, 1]).fit(["ab"])) == 0.25
    assert "2 b c 1" in " ".join(str(ha.explain("ab", "ac", "hamming")).split())


def test_against_rapidfuzz():
    queries, items = [*codes(20, 1), "xyzAC"], codes(90, 0)
    expected = process.cdist(queries, items, scorer=Hamming.distance) / 5
    for form in list, lambda texts: np.array(list(map(list, texts))), lambda texts: pd.DataFrame(map(list, texts)):
        assert_array_equal(ha.cdist(form(queries), form(items), "hamming"), expected)
    Table([*items, None, ""], None, ha.Hamming(), usable=bool).check_all(max_distance=0.2)


def test_sets_and_tokens_have_no_places():
    assert ha.pdist([{1, 2}, {2, 3}], "hamming", universe=4).tolist() == [0.5]
    assert ha.pdist(["a b", "b c"], "hamming", tokens=ha.Words()).tolist() == [2 / 3]


@pytest.mark.parametrize("items", [["abc", "ab"], [["a"], ["a", "b"]], [[1], [1, 2], [1, 2, 3]]])
def test_lengths_must_be_equal(items):
    with pytest.raises(ValueError, match="length"):
        ha.pdist(items, "hamming")
    with pytest.raises(ValueError, match="length"):
        ha.nearest(items[:1], items[1:2], "hamming")
