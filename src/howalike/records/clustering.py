"""Stage 6: groups from scored pairs, by average linkage. Connected components would chain through common names.

The mean between two clusters is taken over a sample of all their pairs, which are scored on demand. A mean over the
candidates alone would be biased, because they were chosen for their similarity.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from howalike.kernels import grouping
from howalike.kernels.records.clustering import Integers, find_join_heights, select_merges

Logits = NDArray[np.float32]
PairScorer = Callable[[Integers, Integers], Logits]
_MAX_SAMPLED_PAIRS = 16
_MAX_AVERAGED_LOGIT = 5.0  # so that one pair cannot outweigh many
_SURE_MARGIN = 2.5  # above the threshold, from which the order of merges does not matter
_ORDER_TOLERANCE = 0.5


def find_components(left: NDArray[np.integer], right: NDArray[np.integer], node_count: int) -> Integers:
    """Return, for each node, the lowest node of its connected component."""
    parents = np.arange(node_count)
    grouping.connect(parents, left.astype(np.int64), right.astype(np.int64))
    grouping.flatten(parents)
    return parents


class Links(NamedTuple):
    """Pairs of clusters. Each cluster is represented by its core: the core of the larger of the two that formed it."""

    left: Integers
    right: Integers
    heights: Logits  # the mean log odds between the two
    pair_counts: Integers  # of nodes

    def select(self, selection: NDArray) -> Links:
        return Links(*(array[selection] for array in self))

    @staticmethod
    def concatenate(parts: Sequence[Links]) -> Links:
        return Links(*map(np.concatenate, zip(*parts)))


class Constraints(NamedTuple):
    """Pairs of nodes, one per row."""

    required: Integers = np.empty((0, 2), np.int64)
    forbidden: Integers = np.empty((0, 2), np.int64)


class Clustering(NamedTuple):
    groups: Integers  # per node, the lowest node of its group
    merges: Links  # with infinite height where required
    rejected: Links  # between final clusters that have a candidate between them

    def find_heights(self, left: Integers, right: Integers) -> Logits:
        """Return the log odds at which each pair of nodes is joined, or of the best rejected link, or -inf."""
        merges = self.merges.select(np.argsort(-self.merges.heights, kind="stable"))
        node_count = len(self.groups)
        forest = np.arange(node_count), np.ones(node_count, np.int64), np.full(node_count, -np.inf, np.float32)
        heights = np.empty(len(left), np.float32)
        find_join_heights(*merges[:3], *forest, left, right, heights)
        rejected = self.rejected.select(np.argsort(-self.rejected.heights, kind="stable"))
        codes, first_indices = np.unique(
            _encode(self.groups[rejected.left], self.groups[rejected.right]), return_index=True
        )
        requested = _encode(self.groups[left], self.groups[right])
        is_linked = np.isin(requested, codes) & (heights == -np.inf)
        heights[is_linked] = rejected.heights[first_indices[np.searchsorted(codes, requested[is_linked])]]
        return heights


def _encode(left: Integers, right: Integers) -> Integers:
    return np.minimum(left, right) << 32 | np.maximum(left, right)


def _compute_links(
    cores: Integers, members: Integers, left: Integers, right: Integers, score_pairs: PairScorer
) -> Links:
    """Return the links between the clusters of the nodes `left` and `right`, the smaller cluster on the left.

    `members` has the nodes that can be in a cluster with others, in ascending order.
    """
    codes = np.unique(_encode(cores[left], cores[right])[cores[left] != cores[right]])
    left, right = codes >> 32, codes & 2**32 - 1
    is_involved = np.zeros(len(cores), bool)
    is_involved[left] = is_involved[right] = True
    members = members[is_involved[cores[members]]]
    members = members[np.argsort(cores[members], kind="stable")]
    sizes = np.bincount(cores[members], minlength=len(cores))
    offsets = np.cumsum(sizes) - sizes
    small, large = np.where(sizes[left] <= sizes[right], (left, right), (right, left))

    # Nodes are numbered by hash, so a cluster's first members are a random sample, and a stable one.
    pair_counts = sizes[small] * sizes[large]
    sample_sizes = np.minimum(np.minimum(pair_counts, 4 + 2 * sizes[small]), _MAX_SAMPLED_PAIRS)
    link_indices = np.repeat(np.arange(len(codes)), sample_sizes)
    steps = np.arange(len(link_indices)) - (np.cumsum(sample_sizes) - sample_sizes)[link_indices]
    small_sizes = sizes[small][link_indices]
    large_sizes = sizes[large][link_indices]
    large_ranks = (steps + steps // np.lcm(small_sizes, large_sizes)) % large_sizes
    logits = score_pairs(
        members[offsets[small][link_indices] + steps % small_sizes], members[offsets[large][link_indices] + large_ranks]
    )
    limits = np.where(pair_counts > 1, _MAX_AVERAGED_LOGIT, np.inf)[link_indices]
    heights = np.bincount(link_indices, np.clip(logits, -limits, limits), len(codes)) / sample_sizes
    return Links(small, large, heights.astype(np.float32), pair_counts)


def _select_eligible(links: Links, threshold: float, node_count: int) -> Links:
    """Return the links that reach `threshold` and are sure or about the best of both their clusters, best first."""
    links = links.select(links.heights >= threshold)
    best = np.full(node_count, -np.inf, np.float32)
    for cores in links.left, links.right:
        np.maximum.at(best, cores, links.heights)
    required = np.minimum(np.maximum(best[links.left], best[links.right]) - _ORDER_TOLERANCE, threshold + _SURE_MARGIN)
    links = links.select(links.heights >= required)
    return links.select(np.argsort(-links.heights, kind="stable"))


def cluster_pairs(
    left: Integers,
    right: Integers,
    logits: Logits,
    node_count: int,
    threshold: float,
    score_pairs: PairScorer,
    constraints: Constraints,
) -> Clustering:
    """Merge clusters in rounds, while some that a candidate connects have a mean of at least `threshold`.

    A required pair may look unlike, and would draw its nodes away from their look-alikes. So it joins their groups
    without counting in any mean.
    """
    cores = np.arange(node_count)
    sizes = np.ones(node_count, np.int64)
    members = np.union1d(left, right)
    required_left, required_right = constraints.required.T
    groups = find_components(required_left, required_right, node_count)
    is_constrained = np.zeros(node_count, bool)
    is_constrained[groups[constraints.forbidden]] = True
    required_count = len(constraints.required)
    merges = [
        Links(
            required_left,
            required_right,
            np.full(required_count, np.inf, np.float32),
            np.ones(required_count, np.int64),
        )
    ]
    # Means are clipped, so the merges of larger clusters could not reach a higher threshold.
    mean_threshold = threshold if threshold == np.inf else min(threshold, _MAX_AVERAGED_LOGIT - _ORDER_TOLERANCE)
    edges = np.array([left, right])[:, logits >= threshold]
    while edges.size:
        links = _select_eligible(
            _compute_links(cores, members, edges[0], edges[1], score_pairs), mean_threshold, node_count
        )
        if not len(links.left):
            break
        outcomes = np.zeros(len(links.left), np.int8)
        states = np.zeros(node_count, np.int8)
        select_merges(links.left, links.right, sizes, groups, is_constrained, constraints.forbidden, states, outcomes)
        forbidden = links.select(outcomes < 0)
        edges = edges[:, ~np.isin(_encode(*cores[edges]), _encode(forbidden.left, forbidden.right))]
        merged = links.select(outcomes > 0)
        merges.append(merged._replace(heights=np.maximum(merged.heights, np.float32(threshold))))
        np.add.at(sizes, merged.right, sizes[merged.left])
        parents = np.arange(node_count)
        parents[merged.left] = merged.right
        cores = parents[cores]
        edges = edges[:, cores[edges[0]] != cores[edges[1]]]

    all_merges = Links.concatenate(merges)
    groups = find_components(all_merges.left, all_merges.right, node_count)
    is_between = groups[left] != groups[right]
    rejected = _compute_links(cores, members, left[is_between], right[is_between], score_pairs)
    is_forbidden = np.isin(
        _encode(groups[rejected.left], groups[rejected.right]), _encode(*groups[constraints.forbidden.T])
    )
    rejected = rejected._replace(heights=np.minimum(rejected.heights, np.float32(threshold - 1e-3)))
    return Clustering(groups, all_merges, rejected.select(~is_forbidden))
