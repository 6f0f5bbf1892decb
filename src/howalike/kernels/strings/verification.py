"""Verification: what is done with a pair that a filter lets through, or whose cost is in a tile."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from howalike.kernels.goal import Goal
from howalike.kernels.strings.pairs import Work
from howalike.kernels.strings.planning import LengthBuckets, allowance
from howalike.kernels.strings.rows import Costs, Sequences, similarity_of, worst
from howalike.kernels.top_k import offer
from howalike.runtime.compiling import inline, kernel
from howalike.runtime.lanes import peek


class Batch(NamedTuple):
    """Queries of much the same length, the items that they are to be compared with, and what has been found."""

    goal: Goal
    costs: Costs
    queries: Sequences
    items: Sequences
    buckets: LengthBuckets  # of the items
    stops: np.ndarray  # for each query, the place in the buckets before which it looks
    visits: np.ndarray  # buckets, nearest in length first, where the bound tightens soonest
    ranks: np.ndarray  # with `best`, a heap for each query, if the goal has a k
    best: np.ndarray
    pairs: np.ndarray  # if it has none: query << 32 | item
    total: np.ndarray  # of pairs, those that found no room included


@inline
def overflowed(batch: Batch) -> bool:
    return batch.total[0] > len(batch.pairs)


@inline
def bar_for(batch: Batch, query: int, item: int) -> float:
    """The worst rank that would win a place for this item or any later one."""
    root = query * batch.ranks.shape[1]
    step = 0.0 if batch.goal.by_similarity else batch.costs.step
    return peek(batch.ranks, root) - step * (item > peek(batch.best, root))


@inline
def _accept(batch: Batch, query: int, item: int, cost: float, most: float) -> None:
    """Record a pair whose cost is exact, if it meets the thresholds."""
    goal, similarity = batch.goal, similarity_of(cost, most)
    if cost / batch.costs.scale > goal.max_distance or similarity < goal.min_similarity:
        return
    if goal.k:
        offer(batch.ranks, batch.best, query, -similarity if goal.by_similarity else cost, item)
    else:
        batch.pairs[min(batch.total[0], len(batch.pairs) - 1)] = query << 32 | item
        batch.total[0] += 1


@functools.cache
def verifier(measure: Callable[..., Any]) -> Callable[..., None]:
    @kernel
    def verify(batch: Batch, work: Work, query: int, item: int) -> None:
        a, b, costs = batch.queries, batch.items, batch.costs
        i, j = peek(a.starts, query), peek(b.starts, item)
        m, n = peek(a.ends, query) - i, peek(b.ends, item) - j
        most = worst(costs.dearest, m, n)
        limit = allowance(batch.goal, costs, most, bar_for(batch, query, item))
        cost = measure(costs, work, a.letters, i, m, b.letters, j, n, limit)
        if cost <= limit:
            _accept(batch, query, item, cost, most)

    return verify


@kernel
def limits_of(batch: Batch, heights: np.ndarray, widest: int, out: np.ndarray) -> None:
    """For queries of these lengths, the highest cost that can still qualify with an item no longer than `widest`."""
    costs = batch.costs
    for query, m in enumerate(heights):
        most = max(m * costs.dearest[1], worst(costs.dearest, m, min(m, widest)), worst(costs.dearest, m, widest))
        out[query] = allowance(batch.goal, costs, most, batch.ranks[query, 0])


@kernel
def read_tile(batch: Batch, heights: Any, widths: Any, first: int, limits: np.ndarray, tile: np.ndarray) -> None:
    """Accept from a matrix of costs, exact up to `limits`, whose columns are the buckets' places from `first` on."""
    for query, m in enumerate(heights):
        limit = limits[query]
        for column in range(min(batch.stops[query] - first, len(widths))):
            cost = np.float64(peek(tile, query * len(widths) + column))
            if cost <= limit:
                most = worst(batch.costs.dearest, m, peek(widths, column))
                _accept(batch, query, peek(batch.buckets.order, first + column), cost, most)
                if not batch.goal.by_similarity:
                    limit = min(limit, batch.ranks[query, 0])
