"""Groups of near-duplicates, found without holding all the close pairs.

Mostly the close pairs are few, and one search settles everything. When they pass a budget, the first
half of the items is settled alone. What it keeps drops most of the second half, and the rest is settled
in turn. Kept items are never close to each other, so a search against them finds few pairs.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from howalike.backends.base import Scores, Workload
from howalike.inputs.collection import Collection, read
from howalike.inputs.keys import number_keys
from howalike.inputs.schema import Schema
from howalike.kernels import grouping
from howalike.kernels.goal import Goal
from howalike.kernels.sorting import order_of
from howalike.kernels.top_k import TopK
from howalike.metrics.base import Metric
from howalike.metrics.names import MetricLike, resolve
from howalike.operations.arguments import make_goal
from howalike.operations.results import Groups
from howalike.operations.unique import Entries, Hits, UniqueItems, concatenate

_NEIGHBOURS = 8  # among which a sampled item looks for an earlier one


def dedupe(
    items: Any,
    metric: MetricLike = None,
    *,
    min_similarity: float | None = None,
    max_distance: float | None = None,
    within: Any = None,
    chain: bool = False,
    **keywords: Any,
) -> Groups:
    """Group the near-duplicates among some items.

    In order, each item joins the most similar earlier kept item that is close, or else is kept. So each dropped item is
    close to the one that stands for it, and no two kept items are close.

    Parameters
    ----------
    items : collection
    metric : str, Metric or callable, optional
        A name, an object, or a function of two items. By default, the usual metric for the kind of data.
    min_similarity, max_distance : float, optional
        Thresholds. Given both, a pair must meet both.
    within : list, optional
        A key for each item, or a pair of such lists for two collections. Only items with equal keys are compared.
    chain : bool
        Group the items that any path of close pairs links.
    **keywords
        The options of a metric that is given by name, such as `p=3` or `ignore="case"`.

    Returns
    -------
    Groups

    Examples
    --------
    >>> ha.dedupe(["cat", "dog", "cut"], max_distance=1).group
    array([0, 1, 0])
    """
    collection = read(items, "items")
    chosen = resolve(metric, keywords, Schema.of(collection))
    goal = make_goal(chosen, min_similarity, max_distance)
    keys = None if within is None else number_keys(within, (collection.name, len(collection)))[0]
    return Deduplicator(collection, chosen, keys).groups(goal, chain)


def pair_budget(count: int) -> int:
    return 6 * count + 2**19


def all_if_few(batches: Iterable[Hits | None], count: int) -> Hits | None:
    """All the hits among `count` entries, or None if they are too many to hold or one batch already was."""
    held, room = [], pair_budget(count)
    for hits in batches:
        if hits is None or (room := room - len(hits.left)) < 0:
            return None
        held.append(hits)
    return concatenate(held)


def unique_items(metric: Metric, items: Collection, schema: Schema, keys: Any, labels: Any) -> UniqueItems:
    copies_share_a_fate = metric.symmetric and metric.reflexive
    distinct = labels if copies_share_a_fate else np.arange(len(items))
    return UniqueItems.of(metric, metric.prepare(items, Workload(schema)), items.present(), keys, distinct)


class Veto(NamedTuple):
    """A rule that keeps some close pairs apart."""

    labels: np.ndarray  # equal for the items that it cannot tell apart
    forbids: Callable[[np.ndarray, np.ndarray], np.ndarray]  # which of some pairs of items


def later_first(hits: Hits) -> Hits:
    """Within one list, the hits whose left is the later."""
    wanted = hits.left > hits.right
    return hits if wanted.all() else hits.take(wanted)


class Deduplicator:
    def __init__(self, items: Collection, metric: Metric, keys: np.ndarray | None, veto: Veto | None = None) -> None:
        self.unique = unique_items(metric, items, Schema.of(items), keys, veto and veto.labels)
        self.metric, self.veto = metric, veto
        self.entries: Entries = self.unique

    def _permitted(self, hits: Hits) -> Hits:
        firsts = self.entries.firsts
        return hits if self.veto is None else hits.take(~self.veto.forbids(firsts[hits.left], firsts[hits.right]))

    def groups(self, goal: Goal, chain: bool = False) -> Groups:
        everything, goal = np.arange(len(self.entries)), goal._replace(by_similarity=self.metric.two_orders)
        hits = self._all_if_few(everything, goal)
        return self._chained(everything, goal, hits) if chain else self._in_order(everything, goal, hits)

    def followers(self, goals: Sequence[Goal], sampled: int) -> np.ndarray:
        """For each of some thresholds, the loosest first: about how many unique items are close to an earlier one."""
        everything = np.arange(len(self.entries))
        sample = np.sort(np.random.default_rng(0).permutation(everything)[:sampled])
        nearest = goals[0]._replace(k=_NEIGHBOURS, by_similarity=self.metric.two_orders)
        hits = later_first(concatenate(list(self._close(sample, everything, nearest))))
        counts = np.array([len(np.unique(hits.left[goal.met_by(hits)])) for goal in goals])
        return counts * len(everything) / max(len(sample), 1)

    def _close(self, queries: np.ndarray | None, entries: np.ndarray, goal: Goal) -> Iterator[Hits]:
        """Hits between two lists of entries, or within one, where the left is then the later."""
        unique, asking = self.unique, entries if queries is None else queries
        for hits in unique.only(entries).hits(None if queries is None else unique.only(queries), goal):
            placed = Hits(asking[hits.left], entries[hits.right], *hits.scores)
            yield self._permitted(later_first(placed) if queries is None else placed)

    def _all_if_few(self, entries: np.ndarray, goal: Goal) -> Hits | None:
        return all_if_few(self._close(None, entries, goal), len(entries))

    def _scores(self, left: np.ndarray, right: np.ndarray) -> Scores:
        return self.unique.score(self.unique, left, right).scores

    def _kept(self, entries: np.ndarray, goal: Goal, hits: Hits | None) -> np.ndarray:
        """Those of `entries` that are kept. `hits` are all their close pairs, or None if those are too many."""
        keep = np.zeros(len(self.entries), bool)
        if hits is not None:
            keep[entries] = True
            order = order_of(hits.left)
            grouping.drop_followers(keep, hits.left[order], hits.right[order])
            return np.flatnonzero(keep)
        early, late = np.array_split(entries, 2)
        early = self._kept(early, goal, self._all_if_few(early, goal))
        keep[late] = True
        for close in self._close(late, early, goal):
            keep[close.left] = False
        late = np.flatnonzero(keep)
        return np.append(early, self._kept(late, goal, self._all_if_few(late, goal)))

    def _in_order(self, entries: np.ndarray, goal: Goal, hits: Hits | None) -> Groups:
        kept = self._kept(entries, goal, hits)
        keep = np.zeros(len(entries), bool)
        keep[kept] = True
        if hits is None:
            return self._join_best(keep, goal, self._close(entries[~keep], kept, goal))
        # A later copy of a dropped entry may join an entry that was kept after the first copy.
        ways = [hits, hits.swapped()] if self.metric.symmetric else [hits]
        return self._join_best(keep, goal, (way.take(keep[way.right] & ~keep[way.left]) for way in ways))

    def _join_best(self, keep: np.ndarray, goal: Goal, offers: Iterable[Hits]) -> Groups:
        """Each item of a dropped entry joins the best of the kept entries on offer that come before it."""
        known, best = self.entries, TopK(len(self.entries.entry_of), 1, goal.by_similarity)
        for hits in offers:
            source, items = known.items_of(hits.left)
            earlier = known.firsts[hits.right[source]] < items
            hits = hits.take(source[earlier])
            best.consider(hits._replace(left=items[earlier]))
        entries = known.entry_of[known.members]
        return self._report(np.where(keep[entries], entries, best.winners(known.members, 1)[0][:, 0]))

    def _chained(self, entries: np.ndarray, goal: Goal, hits: Hits | None) -> Groups:
        parent, links = entries.copy(), [] if hits is None else [hits]
        for batch in links or self._spanning_links(entries, goal):
            grouping.connect(parent, batch.left, batch.right)
        grouping.flatten(parent)
        return self._report(parent[self.entries.entry_of[self.entries.members]])

    def _spanning_links(self, entries: np.ndarray, goal: Goal) -> Iterator[Hits]:
        """Enough close pairs to link all that all of them would.

        A crowd around one entry is linked through that entry, so each outsider needs just one link to the crowd.
        """
        if self.metric.symmetric and self.veto is None:
            crowd = math.isqrt(pair_budget(len(entries)))
            sample = entries[np.random.default_rng(0).random(len(entries)) < 8 / crowd]  # it meets nearly every crowd
            centres = self._kept(sample, goal, self._all_if_few(sample, goal))
            sizes = np.zeros(len(entries), np.int64)
            for hits in self._close(entries, centres, goal):
                sizes += np.bincount(hits.right, minlength=len(sizes))
            for centre in np.flatnonzero(sizes > crowd):
                spokes = concatenate(list(self._close(entries, np.array([centre]), goal)))
                entries = np.setdiff1d(entries, spokes.left)
                yield spokes
                yield from self._close(entries, np.sort(spokes.left), goal._replace(k=1))
        yield from self._close(None, entries, goal)

    def _report(self, leaders: np.ndarray) -> Groups:
        """`leaders` has the entry that stands for each usable item, in the order of the entries' members."""
        known, count = self.entries, len(self.entries.entry_of)
        group, (distance, similarity) = np.arange(count), np.full((2, count), np.nan)
        group[known.members] = known.firsts[leaders]
        own = known.entry_of[known.members]
        distance[known.members], similarity[known.members] = 0.0, 1.0
        scored = np.flatnonzero((own != leaders) | (not self.metric.reflexive))
        distance[known.members[scored]], similarity[known.members[scored]] = self._scores(own[scored], leaders[scored])
        return Groups(group, similarity, distance)
