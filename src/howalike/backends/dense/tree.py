"""Shortlists from a k-d tree, which beats any scan in a few dimensions."""

import functools
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from howalike.backends.base import Candidates
from howalike.backends.dense.formulas import power
from howalike.backends.dense.space import Space
from howalike.inputs.vectors import Vectors
from howalike.kernels.dense import kd_tree
from howalike.runtime import threads
from howalike.runtime.compiling import inline
from howalike.runtime.lanes.arrays import frozen
from howalike.runtime.lanes.floats import fma


@inline
def _add_square(total: Any, gap: Any, p: float) -> Any:
    return fma(gap, gap, total)


@inline
def _add_power(total: Any, gap: Any, p: float) -> Any:
    return max(total, abs(gap)) if p == math.inf else total + (abs(gap) if p == 1 else power(abs(gap), p))


class Tree:
    def __init__(self, space: Space, items: Vectors) -> None:
        self.space, self.items = space, items

    def _size(self, rows: Vectors) -> float:
        """The largest coordinate, or NaN."""
        if "size" not in rows.memo:
            points = self.space.points(rows)
            rows.memo["size"] = max(points.max(), -points.min())
        return rows.memo["size"]

    def _affords(self, depth: int) -> bool:
        """The work for a query grows with the square of the neighbours that it ranks."""
        return depth**2 <= 4 * len(self.items)

    def suits(self, queries: Vectors, k: int) -> bool:
        items, p = self.items, self.space.p
        fewest = 3 ** min(items.width, 30) * (24 if self.space.scorer.spec.geometry else 8)  # The int8 filter is quick.
        enough = len(items) >= max(2**11, fewest) and self._affords(k + 1)
        if not ((1 <= p <= 4 or p == math.inf) and enough and items.is_dense and queries.is_dense):
            return False
        return 1e-40 < self._size(items) < 1e60 and self._size(queries) < 1e60  # the tree's powers stay in range

    @functools.cached_property
    def _tree(self) -> kd_tree.KdTree:
        return kd_tree.build(self.space.points(self.items))

    def search(
        self,
        queries: Vectors,
        self_join: bool,
        k: int,
        farthest: float,
        sweep: Callable[[Vectors], Iterator[Candidates]],
    ) -> Iterator[Candidates]:
        """`sweep` searches for the queries that have too many ties for the tree to list."""
        tree, space, points = self._tree, self.space, frozen(self.space.points(queries))
        slack = space.slack(queries.width, max(self._size(queries), self._size(self.items)))
        bound = (min(space.radius(farthest), 1e70) + slack) ** (space.p if space.p < math.inf else 1)
        bound *= 1 + kd_tree.rounding(tree)
        search = kd_tree.searcher(space.p, _add_square if space.p == 2 else _add_power)
        order, homes = kd_tree.homes_of(tree, points)

        def walked(chosen: Any, depth: int, room: int) -> tuple[np.ndarray, int, np.ndarray]:
            rows, walk = order[chosen].copy(), kd_tree.Walk.of(tree, k, depth, bound, slack, self_join)
            out, tied = np.empty((2, room + 1), np.int64), np.empty(len(rows), np.int64)
            found, ties = search(tree, points, rows, homes[chosen].copy(), walk, out, tied)
            return out[:, :found], found, tied[:ties]

        def nearest(start: int, stop: int) -> Candidates:
            waiting, depth, batches = np.arange(start, stop), k + 1, []
            while len(waiting) and depth <= 9 * k + 200 and self._affords(depth):
                pairs, _, tied = walked(waiting, depth, len(waiting) * depth)
                batches.append(pairs)
                waiting, depth = waiting[tied], 3 * depth
            if len(rows := order[waiting]):
                batches += [np.array([rows[left], right]) for left, right in sweep(queries[rows])]
            left, right = np.hstack(batches) if batches[1:] else batches[0]
            return left, right

        def within(start: int, stop: int) -> Candidates:
            pairs, found, _ = walked(slice(start, stop), 0, 2**19)
            left, right = pairs if found <= 2**19 else walked(slice(start, stop), 0, found)[0]
            return left.copy(), right.copy()

        if k:
            height = min(2**17 / k + 1, 2 ** (19 - queries.width / 1.2) / math.sqrt(k))
            return threads.stream(nearest, threads.blocks(len(order), max(height, 8)), "Searching")
        # Every 64th query tells how many pairs those around it will have.
        pieces = threads.blocks(len(order), max(2**10, len(order) // 256))
        found = threads.run(lambda start, stop: walked(slice(start, stop, 64), 0, 0)[1], pieces, "Searching")
        sizes = np.diff(pieces).ravel()
        costs = np.repeat(64 * np.array(found) / sizes, sizes) + 2**queries.width + 16
        return threads.stream(within, threads.blocks_by_cost(costs, 2**18), "Searching")
