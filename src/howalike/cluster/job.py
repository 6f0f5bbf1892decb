"""One or two collections cut to suit the workers, with their keys and their metric."""

import copy
import math
import operator
from functools import partial
from typing import Any

from distributed import Future

from howalike.cluster import tasks
from howalike.cluster.blocks import Blocks
from howalike.inputs import joining
from howalike.inputs.collection import Collection
from howalike.inputs.columns import aligned
from howalike.inputs.keys import Keys, as_keys, check_count, keys_for, split_within
from howalike.metrics.base import must_learn
from howalike.metrics.names import MetricLike, resolve

_QUICKLY_PREPARED = "array", "bits"


def block_bytes() -> float:
    """A task holds two blocks, several times as much in working arrays, and a result."""
    return min(tasks.capacity()[1] / 32, 2**28)


def _read_keys(keys: Any, name: str) -> Collection:
    return Collection(name, "lists", [key if isinstance(key, tuple) else (key,) for key in as_keys(keys)])


def _keys_beside(side: Blocks, keys: Any) -> list:
    blocks = Blocks.of(keys, "within", _read_keys)
    check_count(len(blocks), side.name, len(side))
    return blocks.cut(side.edges).futures


def numbered(queries: Collection | None, items: Collection, query_keys: Any, item_keys: Any) -> Keys:
    """On a worker: the keys of two blocks, or of one, as numbers."""
    if item_keys is None:
        return None
    return keys_for(item_keys.values if queries is None else (query_keys.values, item_keys.values), queries, items)


class Job:
    """Without queries, the items are compared with each other."""

    def __init__(self, queries: Blocks | None, items: Blocks, metric: MetricLike, keywords: dict[str, Any]) -> None:
        self.alone, self.queries, self.items = queries is None, items if queries is None else queries, items
        self.schema = items.schema | self.queries.schema  # Every task reads its blocks as the whole call is read.
        self.metric = resolve(metric, keywords, self.schema)

    def _parts(self) -> tuple[int, int]:
        """How many blocks of queries and of items keep every thread busy. Each task prepares its two blocks anew."""
        wanted, quick = 2 * tasks.capacity()[0], self.items.sample.kind in _QUICKLY_PREPARED
        if self.alone:
            parts = math.ceil(math.sqrt(wanted * (3 if quick else 1)))
            return parts, parts
        least_preparing = round(math.sqrt(wanted * len(self.queries) / max(1, len(self.items))))
        # A search skips more the further it gets through the items, so those stay whole if the queries repay it.
        queries = min(wanted, max(1, least_preparing, quick * len(self.queries) // 2**12))
        return queries, math.ceil(wanted / queries)

    def spread(
        self, within: Any = None, result_bytes: int = 0, most_items: float = math.inf, matrix: bool = False
    ) -> None:
        """Cut blocks that fit a worker, even with `result_bytes` for each query, and let the metric learn."""
        room, (query_parts, item_parts) = block_bytes(), self._parts()

        def cut(side: Blocks, parts: int, extra: int) -> Blocks:
            prepared = side.item_bytes * (1 if side.sample.kind in _QUICKLY_PREPARED else 3) + 32
            return side.cut_evenly(min(math.ceil(len(side) / parts), most_items, room / (prepared + extra)))

        self.queries = cut(self.queries, query_parts, result_bytes)
        self.items = self.queries if self.alone else cut(self.items, item_parts, 0)
        sides = [self.items] if self.alone else [self.queries, self.items]
        if within is None:
            keys = [[None] * len(side.futures) for side in sides]
        else:
            keys = list(map(_keys_beside, sides, split_within(within, *(side.name for side in sides))))
        self.query_keys, self.item_keys = keys[0], keys[-1]
        self.fitted = self._fitted(matrix, room)

    def _fitted(self, matrix: bool, room: float) -> Future:
        """The metric, on a worker, with nothing left to learn."""
        metric, schema = self.metric, self.schema
        if not (len(self.items.sample) and must_learn(metric, schema)):
            return tasks.submit(partial(copy.copy, metric))
        sides = [self.queries, self.items] if matrix and metric.studies_both_sides else [self.items]
        blocks = [block for side in sides for block in side.futures]
        sample = self.items.sample

        def study(*parts: Collection) -> Any:
            return metric.study(schema, joining.joined([aligned(part, sample) for part in parts]))

        if metric.studies_both_sides and sum(len(side) * side.item_bytes for side in sides) <= room:
            # Rows that one task can hold are studied together, so that their sums round just as the local ones do.
            statistics = tasks.submit(study, *blocks)
        else:
            parts = [tasks.submit(lambda part: study(part).compact(), block) for block in blocks]
            statistics = tasks.fold(operator.add, parts)
        return tasks.submit(metric.knowing, statistics)
