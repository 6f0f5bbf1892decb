import numpy as np
import pytest
import scipy

from howalike.records.clustering import Constraints, cluster_pairs


def cluster_matrix(logits, candidates=None, constraints=Constraints()):  # noqa: B008 (a tuple cannot change)
    left, right = np.nonzero(np.triu(np.ones_like(logits) if candidates is None else candidates, 1))
    return cluster_pairs(left, right, logits[left, right], len(logits), 0, lambda a, b: logits[a, b], constraints)


@pytest.mark.parametrize("seed", range(5))
def test_groups_equal_those_of_scipy(seed):
    generator = np.random.default_rng(seed)
    entities = generator.integers(15, size=40)
    noise = np.triu(generator.uniform(-2.3, 2.3, (40, 40)), 1)
    logits = (np.where(entities[:, None] == entities, 2.5, -2.5) + noise + noise.T).astype(np.float32)
    tree = scipy.cluster.hierarchy.average(scipy.spatial.distance.squareform(5 - logits, checks=False))
    expected = scipy.cluster.hierarchy.fcluster(tree, 5, "distance")
    groups = cluster_matrix(logits).groups
    assert len(set(groups)) == len(set(expected)) == len(set(zip(groups, expected)))


def test_pairs_that_were_no_candidates_break_a_chain():
    logits = np.array([[0, 4, -5], [4, 0, 2], [-5, 2, 0]], np.float32)
    clustering = cluster_matrix(logits, candidates=logits > 0)
    assert clustering.groups.tolist() == [0, 0, 2]
    assert clustering.find_heights(np.array([0, 1]), np.array([1, 2])).tolist() == [4, -1.5]


def test_required_and_forbidden_pairs():
    logits = np.full((4, 4), -5, np.float32)
    logits[:3, :3] = [[0, 4, 3], [4, 0, 1], [3, 1, 0]]
    constraints = Constraints(required=np.array([[2, 3]]), forbidden=np.array([[3, 1]]))
    assert cluster_matrix(logits, constraints=constraints).groups.tolist() == [0, 0, 2, 2]


def test_clusters_are_represented_by_their_cores():
    # Node 3 joins the cluster of 0, 1 and 2 last, and is its only link to node 4.
    logits = np.full((5, 5), -1, np.float32)
    logits[:4, :4] = 1
    logits[:3, :3] = 4
    candidates = logits > 0
    candidates[3, 4] = True
    rejected = cluster_matrix(logits, candidates).rejected
    assert (rejected.left.item(), rejected.pair_counts.item()) == (4, 4)
    assert rejected.right.item() < 3
