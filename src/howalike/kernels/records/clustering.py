"""The sequential steps of average linkage."""

import numpy as np
from numpy.typing import NDArray

from howalike.runtime.compiling import inline, kernel

Integers = NDArray[np.int64]
_MIN_ABSORBING_RATIO = 4  # of sizes, from which a cluster barely changes by taking in another


@inline
def _find_root(parents: Integers, node: int) -> int:
    while parents[node] != node:
        node = parents[node]
    return node


@inline
def _is_forbidden(groups: Integers, forbidden: Integers, left_root: int, right_root: int) -> bool:
    for index in range(len(forbidden)):
        first = _find_root(groups, forbidden[index, 0])
        second = _find_root(groups, forbidden[index, 1])
        if (first == left_root and second == right_root) or (first == right_root and second == left_root):
            return True
    return False


@kernel
def select_merges(
    small: Integers,
    large: Integers,
    sizes: Integers,
    groups: Integers,
    is_constrained: NDArray[np.bool_],
    forbidden: Integers,
    states: NDArray[np.int8],
    outcomes: NDArray[np.int8],
) -> None:
    """Go through pairs of clusters, best first, and set `outcomes` to 1 for a merge and to -1 for a forbidden one.

    A cluster takes part in one merge, except that it may absorb several much smaller ones. `states` marks those
    that have merged (2) or absorbed (1). `groups` is a disjoint-set forest that also has the user's must-link pairs,
    and no merge may join the two ends of a row of `forbidden` in it.
    """
    for pair in range(len(small)):
        is_absorbed = sizes[large[pair]] >= _MIN_ABSORBING_RATIO * sizes[small[pair]]
        if states[small[pair]] or states[large[pair]] > is_absorbed:
            continue
        small_root = _find_root(groups, small[pair])
        large_root = _find_root(groups, large[pair])
        are_constrained = is_constrained[small_root] and is_constrained[large_root]
        if are_constrained and _is_forbidden(groups, forbidden, small_root, large_root):
            outcomes[pair] = -1
            continue
        groups[small_root] = large_root
        is_constrained[large_root] |= is_constrained[small_root]
        states[small[pair]] = 2
        states[large[pair]] = 1 if is_absorbed else 2
        outcomes[pair] = 1


@kernel
def find_join_heights(
    merge_left: Integers,
    merge_right: Integers,
    merge_heights: NDArray[np.float32],
    parents: Integers,
    sizes: Integers,
    edge_heights: NDArray[np.float32],
    left: Integers,
    right: Integers,
    heights: NDArray[np.float32],
) -> None:
    """Replay the merges, highest first, into a forest. Then climb from both ends of each pair until they meet."""
    for merge in range(len(merge_left)):
        small = _find_root(parents, merge_left[merge])
        large = _find_root(parents, merge_right[merge])
        if sizes[small] > sizes[large]:
            small, large = large, small
        if small != large:
            parents[small] = large
            sizes[large] += sizes[small]
            edge_heights[small] = merge_heights[merge]
    for pair in range(len(left)):
        a = left[pair]
        b = right[pair]
        heights[pair] = np.inf
        while a != b and heights[pair] > -np.inf:
            if edge_heights[a] < edge_heights[b] or (edge_heights[a] == edge_heights[b] and sizes[a] > sizes[b]):
                a, b = b, a
            heights[pair] = edge_heights[a]
            a = parents[a]
