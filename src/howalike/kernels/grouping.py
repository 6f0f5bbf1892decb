"""From close pairs to groups."""

import numpy as np

from howalike.runtime.compiling import inline, kernel


@kernel
def drop_followers(keep: np.ndarray, later: np.ndarray, earlier: np.ndarray) -> None:
    """Drop each item that is close to an earlier kept one. The pairs are sorted by `later`."""
    for n in range(len(later)):
        if keep[earlier[n]]:
            keep[later[n]] = False


@inline
def _root(parent: np.ndarray, item: int) -> int:
    while parent[item] != item:
        parent[item] = parent[parent[item]]
        item = parent[item]
    return item


@kernel
def connect(parent: np.ndarray, left: np.ndarray, right: np.ndarray) -> None:
    """Join the trees of each pair. A tree's root is its lowest item."""
    for n in range(len(left)):
        a, b = _root(parent, left[n]), _root(parent, right[n])
        parent[max(a, b)] = min(a, b)


@kernel
def flatten(parent: np.ndarray) -> None:
    """Point every item straight at its root."""
    for item in range(len(parent)):
        parent[item] = parent[parent[item]]
