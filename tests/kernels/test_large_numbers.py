"""Numbers and places past 31, 53 and 64 bits."""

from decimal import Decimal

import numpy as np
import pytest
from scipy.sparse import csr_array

import howalike as ha


@pytest.mark.parametrize(("base", "other"), [(2**70, 0), (-(10**30), 0), (2**60, 0.5), (2**63, -1)])
def test_long_integers_in_lists_keep_their_gaps(base, other):
    rows = [[base + n * n, other] for n in range(100)]
    assert ha.distance(rows[0], rows[1]) == 1
    assert ha.cdist(rows[:1], rows)[0].tolist() == [n * n for n in range(100)]
    assert ha.nearest(rows).distance[1:, 0].tolist() == list(range(1, 199, 2))


@pytest.mark.parametrize("value", [3**100, 10**400])
def test_an_integer_that_cannot_be_kept_is_refused(value):
    with pytest.raises(ValueError, match="b holds an integer"):
        ha.distance([0], [value])


def test_decimals_are_numbers():
    assert ha.similarity({"a": Decimal("0.5")}, {"a": 2}, "weighted_jaccard") == 0.25
    assert ha.distance([Decimal(3), Decimal(4)], [0, 0], "euclidean") == 5


@pytest.mark.parametrize(("metric", "distance"), [("cosine", 0.8), ("manhattan", 4), ("jaccard", 2 / 3)])
def test_sparse_columns_that_agree_in_32_bits_differ(metric, distance):
    rows = csr_array(([1.0, 2, 1, 2], [5, 2**33 + 5, 5, 2**32 + 5], [0, 2, 4]), shape=(2, 2**34))
    assert ha.pdist(rows, metric) == pytest.approx([distance])


def test_too_many_items_are_refused():
    with pytest.raises(ValueError, match="2,147,483,648 items"):
        ha.nearest([[0.0]], np.broadcast_to(0.0, (2**31, 1)))
