"""A search of items that lie in several segments is a search of each, merged.

That is exact because a pair's value depends only on the pair, once the metric has nothing left to learn.
"""

import functools
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from howalike.backends.base import Scores, Workload
from howalike.inputs.collection import Collection
from howalike.inputs.keys import Keys
from howalike.kernels.goal import Goal
from howalike.kernels.sorting import order_of
from howalike.metrics.base import Metric
from howalike.operations.collectors import best_k, close_pairs
from howalike.operations.results import Neighbors, Pairs
from howalike.operations.unique import ScannedItems, UniqueItems


class Segment:
    """Items prepared for a workload: one search, or many."""

    def __init__(self, items: Collection, metric: Metric, workload: Workload) -> None:
        self.items, self.metric, self.prepared = items, metric, metric.prepare(items, workload)

    def __len__(self) -> int:
        return len(self.items)

    @functools.cached_property
    def _unique(self) -> UniqueItems:
        return UniqueItems.of(self.metric, self.prepared, self.items.present())

    def _searched(self, queries: Collection | None, keys: Keys) -> UniqueItems:
        rows = self.prepared
        if keys is not None:
            return UniqueItems.of(self.metric, rows, self.items.present(), keys[-1])
        few = queries is not None and len(queries) <= rows.few_queries
        if few and not (rows.workload.reused or rows.workload.strategy or len(self.items.missing)):
            return ScannedItems(self.metric, rows, None)
        return self._unique

    def search(self, queries: Collection | None, goal: Goal, keys: Keys = None) -> Any:
        """`Neighbors` if the goal has a k, and otherwise `Pairs`."""
        asking = None
        if queries is not None:
            asking = UniqueItems.of(
                self.metric, self.prepared.encode(queries), queries.present(), keys[0] if keys else None
            )
        return (best_k if goal.k else close_pairs)(asking, self._searched(queries, keys), goal)


def merge(goal: Goal, *results: Any) -> Any:
    """One result from those of the same queries in consecutive segments."""
    if len(results) == 1:
        return results[0]
    return _merge_neighbors(results, goal) if goal.k else _merge_pairs(results)


def _merge_neighbors(results: Sequence[Neighbors], goal: Goal) -> Neighbors:
    starts = list(itertools.accumulate((found.item_count for found in results), initial=0))
    parts = [(own.index + start * own.found, own.distance, own.similarity) for own, start in zip(results, starts)]
    index, distance, similarity = (np.concatenate(columns, axis=1) for columns in zip(*parts))
    ranks = np.where(index < 0, np.nan, goal.rank(Scores(distance, similarity)))
    best = np.arange(len(index))[:, None], ranks.argsort(axis=1, kind="stable")[:, : goal.k]
    return Neighbors(index[best], distance[best], similarity[best], starts[-1])


def _merge_pairs(results: Sequence[Pairs]) -> Pairs:
    starts = list(itertools.accumulate((found.shape[1] for found in results), initial=0))
    parts = [(own.left, own.right + start, own.distance, own.similarity) for own, start in zip(results, starts)]
    left, right, distance, similarity = map(np.concatenate, zip(*[part for part in parts if len(part[0])] or parts))
    order = order_of(left)
    return Pairs(left[order], right[order], distance[order], similarity[order], (results[0].shape[0], starts[-1]))
