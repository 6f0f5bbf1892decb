"""An index that grows answers as one built at once."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from families import FAMILIES, assert_same
from scipy import sparse

import howalike as ha
from howalike.operations.segments import Segment


@pytest.mark.parametrize("family", FAMILIES)
def test_adds_between_queries(family):
    make, metric, limit = FAMILIES[family]
    items, queries = make(700, 0), make(30, 1)
    index, start = ha.Index(items[:600], metric), 600
    for stop in 601, 603, 630, 631, 700:
        index.add(items[start:stop])
        start = stop
        assert len(index) == stop
        assert_same(index.nearest(queries, k=4), ha.nearest(queries, items[:stop], metric, k=4))
        assert_same(index.nearest(queries, k=4, **limit), ha.nearest(queries, items[:stop], metric, k=4, **limit))
        assert_same(index.pairs(queries, **limit), ha.pairs(queries, items[:stop], metric, **limit))
    keys = np.arange(30) % 3, np.arange(700) % 3
    assert_same(index.nearest(queries, within=keys), ha.nearest(queries, items, metric, within=keys))
    assert_same(pickle.loads(pickle.dumps(index)).pairs(**limit), ha.pairs(items, metric=metric, **limit))


def test_adding_one_at_a_time_prepares_each_item_a_few_times(monkeypatch):
    sizes, prepare = [], Segment.__init__
    index = ha.Index([{n, n + 1} for n in range(20_000)])
    monkeypatch.setattr(
        Segment, "__init__", lambda own, items, *a, **k: (sizes.append(len(items)), prepare(own, items, *a, **k))[1]
    )
    for n in range(1, 400):
        index.add([{-n}])
        assert index.nearest([{-n}]).index[0, 0] == len(index) - 1
    assert max(sizes) < 400


@pytest.mark.parametrize(
    ("parts", "whole", "queries"),
    [
        ([[], [{1}], [None], [[1, 2]]], [{1}, None, [1, 2]], [{1}]),
        ([[None], ["a b"], [None]], [None, "a b", None], ["a"]),
        ([[[0, 1], [1, 0]], [[0, 5]]], [[0, 1], [1, 0], [0, 5]], [[0, 1]]),
        ([[[n, n + 1] for n in range(300)], [[1, 0]]], [*([n, n + 1] for n in range(300)), [1, 0]], [[0, 1]]),
        (
            [[[n] * (1 + n % 2) for n in range(300)], [[7, 7]]],
            [*([n] * (1 + n % 2) for n in range(300)), [7, 7]],
            [[7]],
        ),
        ([np.eye(2, dtype=bool), [[1, 1], None]], [[1, 0], [0, 1], [1, 1], None], np.eye(2)),
        ([np.eye(2), sparse.csr_array([[1, 1]])], np.array([[1, 0], [0, 1], [1, 1]]), np.eye(2)),
        ([ha.Bits(np.uint8([[3]])), [None], np.ones((1, 8), bool)], [[0] * 6 + [1, 1], None, [1] * 8], np.eye(8)),
    ],
)
def test_the_kind_of_data_is_judged_over_all_the_items(parts, whole, queries):
    index = ha.Index(parts[0], "jaccard")
    for part in parts[1:]:
        index.add(part)
    assert_same(index.nearest(queries, k=400), ha.Index(whole, "jaccard").nearest(queries, k=400))


def test_an_empty_index_takes_its_default_metric_from_the_first_items():
    index = ha.Index([])
    index.add(["good"])
    assert index.nearest(["golden"]).distance.tolist() == [[3]]


@pytest.mark.parametrize(
    ("items", "change"),
    [
        (lambda: np.eye(3), lambda items: items.fill(1)),
        (lambda: sparse.csr_array(np.eye(3)), lambda items: items.data.fill(0)),
        (lambda: ha.Bits(np.uint8([[1], [2]])), lambda items: items.packed.fill(7)),
        (lambda: [{1}, {2}], lambda items: items[0].add(2)),
        (lambda: [{1: 1}, {2: 1}], lambda items: items[0].clear()),
        (lambda: [["a"], ["b"]], lambda items: items[0].append("b")),
        (lambda: ["a", "b"], lambda items: items.reverse()),
    ],
)
def test_later_changes_to_the_input_do_not_reach_the_index(items, change):
    first, second = items(), items()
    index, untouched = ha.Index(first, "cosine"), ha.Index(items(), "cosine")
    index.add(second)
    untouched.add(items())
    change(first), change(second)
    assert_same(index.nearest(items(), k=6), untouched.nearest(items(), k=6))


@pytest.mark.parametrize(
    ("items", "bad", "message"),
    [
        (["a"], [{1}], "mix text with sets"),
        (np.eye(3), np.eye(2), "length 2.*3"),
        ([[1, 0]], [[1, 0, 0]], "length 3.*2"),
        ([{1: 1}], [{1: "x"}], "weights must be numbers"),
        (["a"], "b", "not one str"),
    ],
)
def test_a_refused_add_changes_nothing(items, bad, message):
    index = ha.Index(items, "cosine")
    with pytest.raises((TypeError, ValueError), match=message):
        index.add(bad)
    assert len(index) == len(items)
    assert_same(index.nearest(items), ha.nearest(items, items, "cosine"))


def test_threads_add_and_query_at_once():
    index = ha.Index([{n} for n in range(3000)])

    def add_and_find(n):
        index.add([{-n}])
        found = index.nearest([{-n}, {n}])
        assert found.distance.tolist() == [[0], [0]]
        return found.index[0, 0]

    with ThreadPoolExecutor(6) as pool:
        assert sorted(pool.map(add_and_find, range(1, 301))) == list(range(3000, 3300))


@pytest.mark.parametrize(
    ("first", "more"),
    [
        (np.array([[1, 0]]), [[2**70 + 1, 0]]),
        (np.array([[1, 0]]), np.array([[2**60 + 1, 0]], np.uint64)),
        (np.array([[1, 0], [2**60 + 1, 0]]), np.array([[0.5, 0]])),
    ],
)
def test_an_add_never_rounds_long_integers(first, more):
    index = ha.Index(first)
    with pytest.raises(ValueError, match="would be rounded"):
        index.add(more)
    assert index.nearest(first[-1:]).distance.tolist() == [[0]]
    assert len(index) == len(first)
