"""Items kept ready for many searches."""

import os
import threading
from pathlib import Path
from typing import Any

from howalike.backends.base import Workload
from howalike.inputs import joining
from howalike.inputs.collection import Collection, read
from howalike.inputs.keys import keys_for
from howalike.inputs.schema import Schema
from howalike.kernels.goal import Goal
from howalike.metrics.base import must_learn
from howalike.metrics.names import MetricLike, resolve
from howalike.operations.arguments import check_k, make_goal
from howalike.operations.results import Neighbors, Pairs
from howalike.operations.segments import Segment, merge

# Each segment is this many times the size of the next, and all but the last hold this many items. So a query
# visits few, and an item is prepared again only a few times however many are added after it.
_GROWTH, _SMALLEST = 12, 256


def _layout(items: Collection) -> tuple:
    return items.kind, getattr(items.values, "dtype", None)


class Index:
    """Items prepared once, to be searched many times. It keeps its own copy of them, and threads may share it.

    Parameters
    ----------
    items : collection
    metric : str, Metric or callable, optional
        A name, an object, or a function of two items. By default, the usual metric for the kind of data.
    **keywords
        The options of a metric that is given by name, such as `p=3` or `ignore="case"`.

    Examples
    --------
    >>> index = ha.Index(["pear", "apple"])
    >>> index.add(["plum"])
    >>> index.nearest(["plumb"]).index
    array([[2]])
    """

    _source: Any = None  # the table of a file from the command line, kept so that saving again does not lose it

    def __init__(self, items: Any, metric: MetricLike = None, **keywords: Any) -> None:
        self._request, self._lock = (metric, keywords), threading.Lock()
        self._build(joining.owned(read(items, "items")))

    def _build(self, items: Collection) -> None:
        schema = Schema.of(items)
        metric = resolve(*self._request, schema)
        items = metric.arranged(items)
        self._segments = [Segment(items, metric, Workload(schema, reused=True))]
        self.metric, self._schema, self._size = metric, schema, len(items)
        self._added: list[Collection] = []  # since the last query

    def __len__(self) -> int:
        return self._size

    def __repr__(self) -> str:
        return f"<Index: {len(self):,} items, {self.metric!r}>"

    def __reduce__(self) -> tuple:
        with self._lock:
            return Index, (self._items(), self.metric)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file, whole or not at all, that any later release opens on any machine."""
        from howalike.operations import storage

        with self._lock:
            stored = storage.Stored(self._items(), self.metric, self._source)
        storage.write(Path(path), stored)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Index:
        """A saved index. Large arrays are mapped, not read into memory, except on Windows."""
        from howalike.operations import storage

        items, metric, source = storage.read(Path(path))
        try:
            index = cls(items, metric)
        except (TypeError, ValueError) as error:
            raise ValueError(f"{path} is not a valid howalike index: {error}") from None
        index._source = source
        return index

    def _items(self, *more: Collection) -> Collection:
        return joining.joined([*(segment.items for segment in self._segments), *self._added, *more])

    def add(self, items: Any) -> None:
        """Put items after the last. If they are refused, the index stays as it was.

        It then answers as one built at once would: a metric that learns from the items relearns at the next query.
        """
        new = joining.owned(self.metric.arranged(read(items, "items")))
        if not len(new):
            return
        with self._lock:
            empty = joining.take(self._segments[0].items, slice(0))
            conformed = joining.joined([empty, new])
            rereads = conformed.kind == "lists" and (self._schema | Schema.of(new)).reading != self._schema.reading
            if rereads or _layout(conformed) != _layout(empty):  # The earlier items now read differently too.
                self._build(self._items(new))
                return
            self._segments[0].prepared.encode(new := conformed)  # A bad item is refused now, not at some later query.
            self._added.append(new)
            self._size += len(new)

    def _settled(self, whole: bool) -> list[Segment]:
        """Segments that hold every item so far: one, if `whole`. Later adds leave the list as it is."""
        with self._lock:
            if self._added or (whole and len(self._segments) > 1):
                kept, parts = list(self._segments), list(self._added)
                size, whole = sum(map(len, parts)), whole or must_learn(self.metric, self._schema)
                while kept and (whole or len(kept[-1]) < max(_GROWTH * size, _SMALLEST)):
                    parts.insert(0, kept.pop().items)
                    size += len(parts[0])
                kept.append(Segment(joining.joined(parts), self.metric, Workload(self._schema, reused=True)))
                self._segments, self._added = kept, []
            return self._segments

    def _search(self, queries: Any, goal: Goal, within: Any) -> Any:
        segments = self._settled(whole=queries is None or within is not None)
        asking = None if queries is None else read(queries, "queries")
        keys = keys_for(within, asking, segments[0].items)
        return merge(goal, *(segment.search(asking, goal, keys) for segment in segments))

    def nearest(
        self,
        queries: Any = None,
        *,
        k: int = 1,
        min_similarity: float | None = None,
        max_distance: float | None = None,
        within: Any = None,
    ) -> Neighbors:
        """Each query's k best items. Without queries, each item's k best others."""
        goal = make_goal(self.metric, min_similarity, max_distance, check_k(k))
        return self._search(queries, goal, within)

    def pairs(
        self,
        queries: Any = None,
        *,
        min_similarity: float | None = None,
        max_distance: float | None = None,
        within: Any = None,
    ) -> Pairs:
        """Every (query, item) that meets the threshold. Without queries, every such pair of items."""
        goal = make_goal(self.metric, min_similarity, max_distance)
        return self._search(queries, goal, within)
