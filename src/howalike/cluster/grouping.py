"""`dedupe`: the workers find and score close pairs, and the local `Deduplicator` settles them."""

import itertools
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from howalike.backends.base import Scores, Workload
from howalike.cluster import tasks
from howalike.cluster.blocks import Blocks
from howalike.cluster.job import Job, numbered
from howalike.inputs.collection import Collection
from howalike.inputs.joining import take
from howalike.inputs.schema import Schema
from howalike.kernels.goal import Goal
from howalike.kernels.sorting import order_of
from howalike.metrics.base import Metric
from howalike.metrics.names import MetricLike
from howalike.operations.arguments import make_goal
from howalike.operations.dedupe import Deduplicator, Veto, all_if_few, later_first, unique_items
from howalike.operations.results import Groups
from howalike.operations.unique import Entries, Hits, UniqueItems, concatenate


class _Chosen(NamedTuple):
    """Some of a block's entries."""

    entries: np.ndarray
    items: Collection
    keys: Collection | None


def _entry_of(schema: Schema, labels: Any, metric: Metric, items: Collection, keys: Any) -> np.ndarray:
    numbers = numbered(None, items, None, keys)
    return unique_items(metric, items, schema, numbers[0] if numbers else None, labels).entry_of


def _choose(entries: np.ndarray, rows: np.ndarray, items: Collection, keys: Any) -> _Chosen:
    return _Chosen(entries, take(items, rows), None if keys is None else take(keys, rows))


def _close(schema: Schema, goal: Goal, few: bool, metric: Metric, left: Any, right: _Chosen) -> Hits | None:
    """Without `left`, the pairs within `right`. If they must be `few` and are not, None."""
    asking, others = left or right, None if left is None else left.items
    rows = metric.prepare(right.items, Workload(schema, others))
    keys: Any = numbered(others, right.items, asking.keys, right.keys) or [None]
    items = UniqueItems(metric, rows, keys[-1])
    queries = None if others is None else UniqueItems(metric, rows.encode(others), keys[0])
    found = (later_first(hits) if left is None else hits for hits in items.hits(queries, goal))
    placed = (Hits(asking.entries[hits.left], right.entries[hits.right], *hits.scores) for hits in found)
    return all_if_few(placed, len(asking.items) + len(right.items)) if few else concatenate(list(placed))


def _scores(schema: Schema, rows: tuple, metric: Metric, left: Any, right: Any) -> Scores:
    left, right, each = take(left, rows[0]), take(right, rows[1]), np.arange(len(rows[0]))
    items = metric.prepare(right, Workload(schema, left))
    return items.score(items.encode(left), each, each)


class SpreadDeduplicator(Deduplicator):
    """Copies share an entry within a block. Across blocks they are close pairs like any others."""

    def __init__(self, job: Job, veto: Veto | None = None) -> None:
        self.job, self.metric, self.veto = job, job.metric, veto
        own_labels = [veto and veto.labels[start:stop] for start, stop in job.items.spans]
        sides = zip(own_labels, job.items.futures, job.item_keys)
        parts = tasks.gather(
            [tasks.submit(partial(_entry_of, job.schema, own), job.fitted, *block) for own, *block in sides]
        )
        self.edges = np.cumsum([0, *(part.max(initial=-1) + 1 for part in parts)])  # of the blocks, in entries
        entry_of = np.concatenate([np.where(part < 0, -1, part + start) for part, start in zip(parts, self.edges)])
        self.entries = Entries(entry_of, int(self.edges[-1]))

    def _rows(self, block: int, entries: np.ndarray) -> np.ndarray:
        return self.entries.firsts[entries] - self.job.items.edges[block]

    def _chosen(self, entries: np.ndarray) -> list:
        job, futures = self.job, []
        for n, own in enumerate(np.split(entries, np.searchsorted(entries, self.edges[1:-1]))):
            if len(own):
                work = partial(_choose, own, self._rows(n, own))
                futures.append(tasks.submit(work, job.items.futures[n], job.item_keys[n]))
        return futures

    def _close(self, queries: np.ndarray | None, entries: np.ndarray, goal: Goal, few: bool = False) -> Iterator[Hits]:
        blocks, work = self._chosen(entries), partial(_close, self.job.schema, goal, few)
        if queries is None:
            couples: Any = ((left, right) for n, right in enumerate(blocks) for left in (*blocks[n + 1 :], None))
        else:
            couples = itertools.product(self._chosen(queries), blocks)
        found: Iterator[Any] = tasks.stream(tasks.submit(work, self.job.fitted, *couple) for couple in couples)
        return (hits and self._permitted(hits) for hits in found)

    def _all_if_few(self, entries: np.ndarray, goal: Goal) -> Hits | None:
        return all_if_few(self._close(None, entries, goal, few=True), len(entries))

    def _scores(self, left: np.ndarray, right: np.ndarray) -> Scores:
        job, result = self.job, np.empty((2, len(left)))
        lefts, rights = np.searchsorted(self.edges, [left, right], "right") - 1
        order = order_of(couples := lefts * len(self.edges) + rights)
        groups = np.split(order, np.flatnonzero(np.diff(couples[order])) + 1) if len(left) else []

        def submit(places: np.ndarray) -> Any:
            i, j = lefts[places[0]], rights[places[0]]
            work = partial(_scores, job.schema, (self._rows(i, left[places]), self._rows(j, right[places])))
            return tasks.submit(work, job.fitted, job.items.futures[i], job.items.futures[j])

        for places, values in zip(groups, tasks.stream(map(submit, groups))):
            result[:, places] = values
        return Scores(*result)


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
    """`howalike.dedupe` on the current Dask client. The items stay on the workers, and the groups come here.

    Parameters
    ----------
    items : collection
        Dask arrays, frames, series or bags, or anything local.
    metric, min_similarity, max_distance, within, chain, **keywords
        As for `howalike.dedupe`.

    Returns
    -------
    Groups

    Examples
    --------
    >>> ha.cluster.dedupe(["cat", "dog", "cut"], max_distance=1).group
    array([0, 1, 0])
    """
    job = Job(None, Blocks.of(items, "items"), metric, keywords)
    goal = make_goal(job.metric, min_similarity, max_distance)
    job.spread(within)
    return SpreadDeduplicator(job).groups(goal, chain)
