"""From hits between entries to each query's best k, or to every close pair, between the users' own items."""

from collections.abc import Iterator

import numpy as np

from howalike.kernels.expanding import expand
from howalike.kernels.goal import Goal
from howalike.kernels.sorting import order_of_pairs
from howalike.kernels.top_k import TopK
from howalike.operations.results import Neighbors, Pairs
from howalike.operations.unique import Hits, UniqueItems, concatenate
from howalike.runtime.machine import fits, require_memory

_NEIGHBOR_BYTES = 56
_PAIR_BYTES = 96  # of a result pair, at the peak of sorting
_FEWER_PAIRS = "Raise the threshold, or use nearest or dedupe, which never hold all the pairs."


def best_k(queries: UniqueItems | None, items: UniqueItems, goal: Goal) -> Neighbors:
    """Without queries, each item's best among the others."""
    asking, alone = items if queries is None else queries, queries is None
    size = _NEIGHBOR_BYTES * len(asking.entry_of) * goal.k
    require_memory(size, f"{goal.k:,} neighbours for {len(asking.entry_of):,} queries", "Lower k.")
    depth = max(1, min(goal.k + alone, len(items.members)))
    best, entries = TopK(len(asking), depth, goal.by_similarity), max(1, min(depth, len(items)))
    for hits in items.hits(asking, goal._replace(k=entries)):
        best.consider(hits, None if items.one_each else (items.offsets, items.members))
    return Neighbors(*best.winners(asking.entry_of, goal.k, alone), len(items.entry_of))


def _hits_with_sizes(queries: UniqueItems | None, items: UniqueItems, goal: Goal) -> Iterator[tuple[Hits, np.ndarray]]:
    """Hits, and how many pairs of items each stands for. Without queries, an entry's own copies come last."""
    asking = items if queries is None else queries
    for hits in items.hits(queries, goal):
        if asking.one_each and items.one_each:
            wanted = hits if queries is not None or items.metric.symmetric else hits.take(hits.left < hits.right)
            yield wanted, np.ones(len(wanted.left), bool)
        elif queries is None and not items.metric.symmetric:  # only the copies that come in this order count
            source, left = items.items_of(hits.left)
            places = items.entry_of[items.members] << 31 | items.members
            later = items.offsets[hits.right[source] + 1] - np.searchsorted(places, hits.right[source] << 31 | left)
            yield hits, np.bincount(source, later, len(hits.left))
        else:
            yield hits, asking.sizes[hits.left] * items.sizes[hits.right]
    if queries is None and not items.one_each:
        repeated = np.flatnonzero(items.sizes > 1)
        own = items.score(items, repeated, repeated)
        own = own.take(goal.met_by(own))
        yield own, items.sizes[own.left] * (items.sizes[own.left] - 1) // 2


def close_pairs(queries: UniqueItems | None, items: UniqueItems, goal: Goal) -> Pairs:
    """Without queries, the pairs of items with left < right."""
    asking, alone = items if queries is None else queries, queries is None
    _refuse_if_surely_too_many(asking, items, goal, alone)
    batches, total = [], 0
    for hits, sizes in _hits_with_sizes(queries, items, goal):
        batches.append(hits)
        total += int(sizes.sum())
        require_memory(total * _PAIR_BYTES, f"{total:,} pairs or more", _FEWER_PAIRS)
    hits, self_join = concatenate(batches), alone and items.metric.symmetric
    if not batches and np.issubdtype(items.rows.dtype, np.integer):
        hits = hits._replace(distance=np.empty(0, np.int64))
    shape = len(asking.entry_of), len(items.entry_of)
    if asking.one_each and items.one_each:
        return Pairs(*_in_order(hits.swapped() if self_join else hits), shape)
    left, right = hits.left, hits.right
    if self_join:  # a copy of either entry may come first
        others = len(left) - len(batches[-1].left)
        left, right = np.append(left, right[:others]), np.append(right, left[:others])
    firsts = items.firsts if alone else None
    return Pairs(*expand(left, right, hits.scores, asking.entry_of, items.entry_of, firsts), shape)


def _in_order(hits: Hits) -> Hits:
    left, right = hits.left.astype(np.int64, copy=False), hits.right.astype(np.int64, copy=False)
    return Hits(left, right, hits.distance, hits.similarity).take(order_of_pairs(left, right))


def _refuse_if_surely_too_many(queries: UniqueItems, items: UniqueItems, goal: Goal, alone: bool) -> None:
    """A sample of pairs tells at once what a search would take minutes to find out."""
    possible = len(queries.members) * len(items.members) / (1 + alone)
    if fits(possible * _PAIR_BYTES):
        return
    random, size = np.random.default_rng(0), 4096
    left, right = (side.entry_of[random.choice(side.members, size)] for side in (queries, items))
    hits = items.score(queries, left, right)
    met = goal.met_by(hits)
    if queries.keys is not None and items.keys is not None:
        met &= queries.keys[left] == items.keys[right]
    if met.sum() >= 40:  # then half the estimate is all but certain
        estimate = possible * met.mean() / 2
        require_memory(estimate * _PAIR_BYTES, f"more than {estimate:,.0f} pairs", _FEWER_PAIRS)
