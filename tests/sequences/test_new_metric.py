"""A new sequence metric is one small class, and small jobs give what large ones do."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from oracle import Table, forced
from rapidfuzz import distance as rapid
from sequence_samples import METRICS, families

import howalike as ha
from howalike.metrics.sequences import SequenceMetric


class Damerau(SequenceMetric):
    """Levenshtein with swaps, where a letter may be edited twice."""

    scorer = "DamerauLevenshtein"


class AfterCommonStart(SequenceMetric):
    """The letters of the longer that follow what both start with."""

    @staticmethod
    def scorer(a, b):
        return max(len(a), len(b)) - next((n for n, (x, y) in enumerate(zip(a, b)) if x != y), min(len(a), len(b)))


@pytest.mark.parametrize(("cls", "reference"), [(Damerau, rapid.DamerauLevenshtein), (AfterCommonStart, rapid.Prefix)])
def test_a_scorer_is_all_that_a_metric_needs(cls, reference):
    items, metric = families(60, "abc", [3, 8]), cls()
    expected = [[reference.distance(a, b) for b in items] for a in items]
    assert_array_equal(ha.cdist(items, items, metric), expected)
    assert_array_equal(ha.cdist([*map(list, items)], [*map(list, items)], metric), expected)
    for table in Table(items, None, metric, usable=bool), Table(items[:9], items, metric, usable=bool):
        table.check_all()
        table.check_all(min_similarity=0.6)
        table.check_all(max_distance=2)
    assert ha.Index(items, metric).nearest([items[1]]).index.item() == 1
    assert ha.explain("ABCD", "abxy", cls(ignore="case")).similarity == 0.5


@pytest.mark.parametrize("metric", [*METRICS, ha.JaroWinkler(), ha.Levenshtein(("case", "punctuation"))], ids=repr)
@pytest.mark.parametrize(
    ("extra", "form"), [("abc", str), ("e\u0301A", str), ("!", str), ("é", str.encode), ("\u212b!", list)]
)
def test_small_jobs_give_what_large_ones_do(metric, extra, form):
    a = [*filter(None, families(12, "abcé", [3, 8])), extra]
    b = [*filter(None, families(15, "abc", [2, 9], seed=1))]
    a, b = ([form(text) for text in side] for side in (a, b)) if form is not str.encode or not metric.ignore else (a, b)

    def answers(metric):
        found = ha.nearest(a, b, metric, k=20), ha.nearest(a, metric=metric), ha.pairs(a, b, metric, min_similarity=0.3)
        matrices = [ha.cdist(a, b, metric), ha.cdist(a, b, metric, similarity=True), ha.pdist(a, metric)]
        return matrices + [np.asarray(column) for result in found for column in vars(result).values()]

    for quick, slow in zip(answers(metric), answers(forced(metric, "large")), strict=True):
        assert_array_equal(quick, slow, strict=True)


def test_bytearrays_are_bytes():
    items = [bytearray(b"ab\xff"), b"ab\xff", bytearray(b"xyz")] * 100
    assert ha.dedupe(items, "jaro_winkler", min_similarity=0.9).group[:4].tolist() == [0, 0, 2, 0]
    assert ha.nearest([b"xy\xff"], items, "levenshtein").index.item() == 2
