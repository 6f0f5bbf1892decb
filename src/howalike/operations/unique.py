"""The unique, usable items of a collection, and the scored pairs between two such.

Every search comes through `UniqueItems.hits`, which is where candidates get their exact scores.
"""

import functools
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from howalike.backends.base import FEW_PAIRS, Candidates, Prepared, Scores
from howalike.kernels.copies import first_with_labels
from howalike.kernels.goal import Goal
from howalike.kernels.sorting import order_of, ranges
from howalike.metrics.base import Metric
from howalike.runtime import threads

_BATCH = 2**18


class Hits(NamedTuple):
    left: np.ndarray
    right: np.ndarray
    distance: np.ndarray
    similarity: np.ndarray

    @property
    def scores(self) -> Scores:
        return Scores(self.distance, self.similarity)

    def take(self, chosen: np.ndarray | slice) -> Hits:
        return Hits(self.left[chosen], self.right[chosen], self.distance[chosen], self.similarity[chosen])

    def swapped(self) -> Hits:
        return Hits(self.right, self.left, self.distance, self.similarity)


def concatenate(batches: list[Hits]) -> Hits:
    if not batches:
        return Hits(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0), np.empty(0))
    return batches[0] if len(batches) == 1 else Hits(*map(np.concatenate, zip(*batches)))


class Entries:
    """Items in groups of copies. Entries are numbered in the order of their first item."""

    def __init__(self, entry_of: np.ndarray, count: int) -> None:
        self.entry_of, self._count = entry_of, count  # for each item of the collection, its entry or -1
        self.one_each = count == len(entry_of)  # Each item is an entry.

    def __len__(self) -> int:
        return self._count

    @functools.cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.entry_of + 1, minlength=len(self) + 1)[1:]

    @functools.cached_property
    def offsets(self) -> np.ndarray:
        return np.append(0, self.sizes.cumsum())

    @functools.cached_property
    def members(self) -> np.ndarray:
        """Entry e stands for the items members[offsets[e] : offsets[e + 1]], ascending."""
        return self.entry_of if self.one_each else order_of(self.entry_of + 1)[len(self.entry_of) - self.offsets[-1] :]

    @functools.cached_property
    def firsts(self) -> np.ndarray:
        return self.entry_of if self.one_each else self.members[self.offsets[:-1]]

    def items_of(self, entries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """All the items of these entries: the place in `entries` that each is from, and the item."""
        owners, places = ranges(self.offsets[entries], self.sizes[entries])
        return owners, self.members[places]


class UniqueItems(Entries):
    """Entries with their prepared rows. Only those with equal `keys` are compared."""

    def __init__(
        self, metric: Metric, rows: Prepared, keys: np.ndarray | None, entry_of: np.ndarray | None = None
    ) -> None:
        super().__init__(np.arange(len(rows)) if entry_of is None else entry_of, len(rows))
        self.metric, self.rows, self.keys = metric, rows, keys

    @classmethod
    def of(
        cls, metric: Metric, rows: Prepared, present: np.ndarray, keys: np.ndarray | None = None, labels: Any = None
    ) -> UniqueItems:
        """Identical rows make one entry, unless their keys or labels differ."""
        each, usable = np.arange(len(present)), present & rows.usable
        if keys is not None:
            usable &= keys >= 0
        first = rows.first_copies if len(each) > 1 else each
        if usable.all() and (first == each).all():
            return cls(metric, rows, keys)
        if keys is not None or labels is not None or not usable.all():
            first = first_with_labels(first, usable, *(extra for extra in (keys, labels) if extra is not None))
        leads = np.flatnonzero(usable & (first == each))
        entry_of = np.full(len(each), -1)
        entry_of[leads] = each[: len(leads)]
        return cls(metric, rows[leads], None if keys is None else keys[leads], entry_of[first])

    def only(self, entries: np.ndarray) -> UniqueItems:
        """Some of the entries, in order and numbered afresh, each as one item."""
        if len(entries) == len(self):
            return UniqueItems(self.metric, self.rows, self.keys)
        return UniqueItems(self.metric, self.rows[entries], None if self.keys is None else self.keys[entries])

    def score(self, queries: UniqueItems, left: np.ndarray, right: np.ndarray) -> Hits:
        return Hits(left, right, *self.rows.score(queries.rows, left, right))

    def hits(self, queries: UniqueItems | None, goal: Goal) -> Iterator[Hits]:
        """Batches of (query entry, own entry) that meet the goal's thresholds, and include each query's best k.

        Without queries, the pairs of different entries: each once with left > right, or both ways round
        if the metric is not symmetric.
        """
        asking, symmetric = self if queries is None else queries, self.metric.symmetric
        self_join = queries is None and symmetric
        if not (len(asking) and len(self)):
            return
        if self.keys is None or asking.keys is None:
            yield from self._verified(queries, self._candidates(None if self_join else asking.rows, goal), goal)
            return
        groups = KeyGroups(asking.keys, self.keys)
        yield from self._verified(queries, self._candidates_by_key(asking, groups, self_join, goal), goal)
        for hits in self._verified(queries, groups.small_pairs(self_join=asking is self and symmetric), goal):
            yield hits
            if queries is self and symmetric:
                yield hits.take(hits.left != hits.right).swapped()

    def _verified(self, queries: UniqueItems | None, candidates: Iterator[Candidates], goal: Goal) -> Iterator[Hits]:
        for left, right in _in_batches(candidates):
            if queries is None and self.metric.symmetric:
                left, right = np.maximum(left, right), np.minimum(left, right)
            hits = self.score(self if queries is None else queries, left, right)
            wanted = goal.met_by(hits)
            if queries is None:
                wanted &= left != right
            yield hits if wanted.all() else hits.take(np.flatnonzero(wanted))

    def _candidates(self, queries: Prepared | None, goal: Goal) -> Iterator[Candidates]:
        return self.rows.candidates(queries, goal)

    def _candidates_by_key(
        self, queries: UniqueItems, groups: KeyGroups, self_join: bool, goal: Goal
    ) -> Iterator[Candidates]:
        for left, right in groups.large():
            once = replace(self.rows[right], workload=self.rows.workload._replace(reused=False))
            for i, j in once.candidates(None if self_join else queries.rows[left], goal):
                yield left[i], right[j]


class ScannedItems(UniqueItems):
    """Items as they stand, for a few queries. Weeding out copies and unusable ones would read them twice."""

    def _candidates(self, queries: Prepared | None, goal: Goal) -> Iterator[Candidates]:
        batches = [(left, right, self._usable(right)) for left, right in self.rows.candidates(queries, goal)]
        if not goal.k or all(usable.all() for _, _, usable in batches):
            yield from ((left[usable], right[usable]) for left, right, usable in batches)
        elif len(kept := np.flatnonzero(self.rows.usable)):  # An unusable item may have pushed out another.
            yield from ((left, kept[right]) for left, right in self.rows[kept].candidates(queries, goal))

    def _usable(self, chosen: np.ndarray) -> np.ndarray:
        return self.rows.usable[chosen] if len(chosen) > len(self) / 2 else self.rows[chosen].usable


def _in_batches(batches: Iterator[Candidates]) -> Iterator[Candidates]:
    """Gather small batches and split large ones, so that scoring is worth its threads and can stop early."""
    waiting, size = [], 0
    for batch in batches:
        waiting.append(batch)
        size += len(batch[0])
        if size >= _BATCH // 2:
            left, right = _end_to_end(waiting)
            yield from ((left[start:stop], right[start:stop]) for start, stop in threads.blocks(size, 2 * _BATCH))
            waiting, size = [], 0
    if size:
        yield _end_to_end(waiting)


def _end_to_end(batches: list[Candidates]) -> Candidates:
    if len(batches) == 1:
        return batches[0]
    lefts, rights = zip(*batches)
    return np.concatenate(lefts), np.concatenate(rights)


class _ByKey:
    """The rows in order of key, and each key's number of them and first place."""

    def __init__(self, keys: np.ndarray, count: int) -> None:
        self.keys, self.rows, self.sizes = keys, order_of(keys), np.bincount(keys, minlength=count)
        self.starts = np.cumsum(self.sizes) - self.sizes

    def of(self, key: np.integer) -> np.ndarray:
        return self.rows[self.starts[key] :][: self.sizes[key]]


class KeyGroups:
    """A key with many pairs is worth a search of its own. The other keys' pairs are all listed, many keys at a time."""

    def __init__(self, query_keys: np.ndarray, item_keys: np.ndarray) -> None:
        count = max(item_keys.max(initial=0), query_keys.max(initial=0)) + 1
        self._queries, self._items = _ByKey(query_keys, count), _ByKey(item_keys, count)
        self._large = self._queries.sizes * self._items.sizes > 8 * FEW_PAIRS

    def large(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The queries and the items of each large key."""
        return ((self._queries.of(key), self._items.of(key)) for key in np.flatnonzero(self._large))

    def small_pairs(self, self_join: bool) -> Iterator[Candidates]:
        """If `self_join`, the queries are the items, and each is paired with itself and the earlier ones alone."""
        places = np.flatnonzero(~self._large[self._queries.keys[self._queries.rows]])
        queries = self._queries.rows[places]
        keys = self._queries.keys[queries]
        starts = self._items.starts[keys]
        sizes = places - starts + 1 if self_join else self._items.sizes[keys]
        for start, stop in threads.blocks_by_cost(sizes, 2**18):
            owners, items = ranges(starts[start:stop], sizes[start:stop])
            yield queries[start:stop][owners], self._items.rows[items]
