"""The best k are those of a full sort, in whatever order the hits come."""

import numpy as np
import pytest

from howalike.kernels.top_k import TopK

pytestmark = pytest.mark.kernels


@pytest.mark.parametrize("by_similarity", [False, True])
@pytest.mark.parametrize("k", [1, 2, 5, 16])
def test_hits_that_fall_out_of_order_at_any_point(k, by_similarity):
    random, hits, expected = np.random.default_rng(k), [], []
    for count in range(2 * k + 2):
        for in_order in range(count + 1):
            ranked = sorted(zip(random.integers(4, size=count).tolist(), random.permutation(count).tolist()))
            order = random.permutation(count)
            order[:in_order].sort()
            hits += [(len(expected), ranked[n][1], ranked[n][0], -ranked[n][0]) for n in order]
            expected.append([*ranked, *[(np.inf, -1)] * k][:k])
    best = TopK(len(expected), k, by_similarity)
    for batch in np.array_split(np.array(hits), [7, 100]):
        best.consider(batch.T.copy())
    index, distance, similarity = best.winners(np.arange(len(expected)), k)
    assert np.stack([distance, index], axis=2).tolist() == np.array(expected).tolist()
    np.testing.assert_array_equal(similarity, np.where(index < 0, np.nan, -distance))
