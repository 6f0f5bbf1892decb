"""PyTorch's CPU tensors give what their NumPy arrays give. PyTorch is no dependency, so without it these skip."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import howalike as ha

torch = pytest.importorskip("torch")
POINTS = np.random.default_rng(0).integers(-8, 9, (40, 6)).astype(np.float32)  # which every type holds exactly
HOLDERS = {
    "float32": torch.tensor,
    "with a gradient": lambda x: torch.tensor(x, requires_grad=True) * 1,
    "parameter": lambda x: torch.nn.Parameter(torch.tensor(x)),
    "bfloat16": lambda x: torch.tensor(x, dtype=torch.bfloat16),
    "float16": lambda x: torch.tensor(x, dtype=torch.float16),
    "int64": lambda x: torch.tensor(x, dtype=torch.int64),
    "strided": lambda x: torch.tensor(np.stack([x, x], -1))[..., 0],
}
every_holder = pytest.mark.parametrize("hold", HOLDERS.values(), ids=HOLDERS)


@every_holder
def test_vectors(hold):
    tensor, expected = hold(POINTS), ha.nearest(POINTS, k=3)
    for items in tensor, list(tensor):
        assert_array_equal(ha.nearest(items, k=3).index, expected.index)
    assert_array_equal(ha.Index(tensor, "euclidean").nearest(k=3).distance, expected.distance)
    assert_array_equal(ha.paired(tensor, POINTS[::-1]), ha.paired(POINTS, POINTS[::-1]))
    np.testing.assert_allclose(ha.cdist(tensor, tensor), ha.cdist(POINTS, POINTS), rtol=1e-5)
    assert ha.distance(tensor[0], tensor[1], "cosine") == ha.distance(POINTS[0], POINTS[1], "cosine")
    assert ha.explain(tensor[0], tensor[1]).distance == ha.distance(POINTS[0], POINTS[1])
    assert_array_equal(ha.outliers(tensor, robust=False).flagged, ha.outliers(POINTS, robust=False).flagged)


@every_holder
def test_a_metrics_own_numbers(hold):
    weights, inverse = np.abs(POINTS[2]), np.diag(np.abs(POINTS[3]) + 1)
    assert ha.distance(*POINTS[:2], "euclidean", w=hold(weights)) == ha.distance(*POINTS[:2], "euclidean", w=weights)
    assert ha.distance(*POINTS[:2], ha.Mahalanobis(hold(inverse))) == ha.distance(*POINTS[:2], ha.Mahalanobis(inverse))


@every_holder
def test_labels_scores_and_weights(hold):
    truth, predicted, weights, scores = (POINTS[:, 0] > 0) * 1.0, (POINTS[:, 1] > 0) * 1.0, *np.abs(POINTS.T[2:4])
    found = ha.matthews_corrcoef(hold(truth), hold(predicted), sample_weight=hold(weights))
    assert found == ha.matthews_corrcoef(truth, predicted, sample_weight=weights)
    assert ha.best_threshold(hold(truth), hold(scores)).score == ha.best_threshold(truth, scores).score
    counts = ha.Confusion(hold(truth), hold(predicted), labels=hold(np.array([1.0, 0.0]))).counts
    assert_array_equal(counts, ha.Confusion(truth, predicted, labels=[1, 0]).counts)
    assert_array_equal(ha.Confusion.from_counts(hold(counts * 1.0)).counts, counts)


def test_booleans_are_sets():
    assert_array_equal(ha.pdist(torch.tensor(POINTS > 0)), ha.pdist(POINTS > 0, "jaccard"))


def test_a_tensor_on_another_device_is_refused():
    with pytest.raises(TypeError, match=r"\.cpu\(\)"):
        ha.nearest(torch.empty((3, 2), device="meta"))
