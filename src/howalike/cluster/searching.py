"""`nearest` and `pairs`: each block of queries against each block of items, merged in the items' order."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from distributed import Future

from howalike.backends.base import Workload
from howalike.cluster import tasks
from howalike.cluster.blocks import Blocks
from howalike.cluster.job import Job, numbered
from howalike.cluster.results import SpreadNeighbors, SpreadPairs
from howalike.inputs.collection import Collection
from howalike.inputs.schema import Schema
from howalike.kernels.goal import Goal
from howalike.metrics.base import Metric
from howalike.metrics.names import MetricLike
from howalike.operations.arguments import check_k, make_goal, refuse_metric
from howalike.operations.results import Pairs
from howalike.operations.segments import Segment, merge


def _search(goal: Goal, schema: Schema, metric: Metric, queries: Any, items: Collection, *keys: Any) -> Any:
    segment = Segment(items, metric, Workload(schema, queries))
    return segment.search(queries, goal, numbered(queries, items, *keys))


def _row(job: Job, goal: Goal, i: int, first: int) -> Iterator[Future]:
    """Block i of the queries against the blocks of items from `first` on."""
    work = partial(_search, goal, job.schema)
    for j in range(first, len(job.items.futures)):
        queries = None if job.alone and i == j else job.queries.futures[i]
        yield tasks.submit(work, job.fitted, queries, job.items.futures[j], job.query_keys[i], job.item_keys[j])


def _placed(left: int, right: int, found: Pairs) -> Pairs:
    return replace(found, left=found.left + left, right=found.right + right)


def search(job: Job, goal: Goal) -> Any:
    self_join, rows = job.alone and not goal.k, []  # pairs within one collection need no block below the diagonal
    for i, (start, _) in enumerate(job.queries.spans):
        first_block, first_item = (i, start) if self_join else (0, 0)
        row = tasks.fold(partial(merge, goal), list(_row(job, goal, i, first_block)))
        rows.append(row if goal.k else tasks.submit(partial(_placed, start, first_item), row))
    if goal.k:
        return SpreadNeighbors(rows, goal.k, len(job.items))
    return SpreadPairs(rows, (len(job.queries), len(job.items)))


def _job(first: Blocks, second: Any, name: str, metric: MetricLike, keywords: dict[str, Any]) -> Job:
    if second is None:
        return Job(None, first, metric, keywords)
    return Job(first, Blocks.of(second, name), metric, keywords)


def nearest(
    queries: Any,
    items: Any = None,
    metric: MetricLike = None,
    *,
    k: int = 1,
    min_similarity: float | None = None,
    max_distance: float | None = None,
    within: Any = None,
    **keywords: Any,
) -> SpreadNeighbors:
    """`howalike.nearest` on the current Dask client.

    Parameters
    ----------
    queries, items : collection
        Dask arrays, frames, series or bags, or anything local.
    metric, k, min_similarity, max_distance, within, **keywords
        As for `howalike.nearest`.

    Returns
    -------
    SpreadNeighbors
        It stays on the workers until `.compute()`.

    Examples
    --------
    >>> ha.cluster.nearest(["aple"], ["pear", "apple"]).compute().index
    array([[1]])
    """
    refuse_metric(items, "items")
    k = check_k(k)
    job = _job(Blocks.of(queries, "queries"), items, "items", metric, keywords)
    goal = make_goal(job.metric, min_similarity, max_distance, k)
    job.spread(within, result_bytes=24 * k)
    return search(job, goal)


def pairs(
    a: Any,
    b: Any = None,
    metric: MetricLike = None,
    *,
    min_similarity: float | None = None,
    max_distance: float | None = None,
    within: Any = None,
    **keywords: Any,
) -> SpreadPairs:
    """`howalike.pairs` on the current Dask client.

    Parameters
    ----------
    a, b : collection
        Dask arrays, frames, series or bags, or anything local.
    metric, min_similarity, max_distance, within, **keywords
        As for `howalike.pairs`.

    Returns
    -------
    SpreadPairs
        It stays on the workers until `.compute()`.

    Examples
    --------
    >>> len(ha.cluster.pairs(["cat", "dog", "cut"], max_distance=1))
    1
    """
    refuse_metric(b, "b")
    job = _job(Blocks.of(a, "a"), b, "b", metric, keywords)
    goal = make_goal(job.metric, min_similarity, max_distance)
    job.spread(within)
    return search(job, goal)
