"""A collection in consecutive blocks on the workers."""

import functools
import itertools
import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import dask
import numpy as np
from dask.sizeof import sizeof
from distributed import Future

from howalike.cluster import tasks
from howalike.inputs import joining
from howalike.inputs.collection import Collection, read
from howalike.inputs.schema import Schema

Reader = Callable[[Any, str], Collection]
_SENT_AT_ONCE = 2**25  # bytes of local data
_PRINTED_OBJECT = re.compile(  # a set, list, tuple, dict, array or bytes, as `str` shows it
    r"""(?s)(frozenset\(|Counter\()?[\[{(]\s*((-?\d|b?['"]|[\[(]|\w+[.(]|True|False|None|nan).*)?[\]})]"""
    r"""|(frozenset|set|Counter)\(\)|b'.*'"""
)


@sizeof.register(Collection)
def _size(items: Collection) -> int:
    """What Dask goes by when it spills."""
    return sizeof(items.values.packed if items.kind == "bits" else items.values)


def _summary(items: Collection) -> tuple[int, int, Collection, Schema]:
    """A block's length, bytes, first item that is not missing, and schema."""
    return len(items), _size(items), joining.take(items, np.flatnonzero(items.present())[:1]), Schema.of(items)


def _unless_printed(reader: Reader, part: Any, name: str) -> Collection:
    items = reader(part, name)
    if items.kind == "text" and any(items.values) and all(map(_PRINTED_OBJECT.fullmatch, filter(None, items.values))):
        raise TypeError(
            f"{name} holds strings such as {max(items.values[:9])!r:.60}: Dask turns a frame's sets and lists into "
            "strings. Use a Dask bag, or call dask.config.set({'dataframe.convert-string': False}) before making it."
        )
    return items


def _partitions(data: Any, name: str, reader: Reader) -> list[Future]:
    if not dask.is_dask_collection(data):
        items = reader(data, name)
        step = max(1, len(items) * _SENT_AT_ONCE // _size(items))
        pieces = (joining.take(items, slice(start, start + step)) for start in range(0, len(items) or 1, step))
        return list(map(tasks.shared, pieces))
    if hasattr(data, "dtypes") and dask.config.get("dataframe.convert-string", None) is not False:
        reader = partial(_unless_printed, reader)
    if hasattr(data, "rechunk"):
        data = data.rechunk(dict.fromkeys(range(1, data.ndim), -1))
    parts = data.to_delayed() if hasattr(data, "to_delayed") else [data]
    parts = parts.ravel() if isinstance(parts, np.ndarray) else parts
    reads = [dask.delayed(reader)(part, f"{name}.partitions[{n}]") for n, part in enumerate(parts)]
    return tasks.client().compute(reads)


def _assemble(sample: Collection, name: str, spans: list[slice], *parts: Collection) -> Collection:
    pieces = map(joining.take, parts, spans)
    return replace(joining.joined([joining.take(sample, slice(0)), *pieces]), name=name)


@dataclass(frozen=True)
class Blocks:
    """futures[n] holds the items from edges[n] to edges[n + 1]."""

    name: str
    futures: list[Future]
    edges: list[int]
    sample: Collection  # the first item, in the kind and type of the whole
    schema: Schema
    item_bytes: float

    @classmethod
    def of(cls, data: Any, name: str, reader: Reader = read) -> Blocks:
        """A Dask array, frame, series or bag in the partitions that it has, or any local collection."""
        futures = _partitions(data, name, reader)
        lengths, sizes, samples, schemas = zip(*tasks.gather_each(_summary, futures))
        filled = [replace(sample, name=name) for sample in list(itertools.compress(samples, lengths)) or samples[:1]]
        edges = list(itertools.accumulate(lengths, initial=0))
        schema = functools.reduce(operator.or_, itertools.compress(schemas, lengths), Schema())
        sample = joining.take(joining.joined(filled), slice(1))
        return cls(name, futures, edges, sample, schema, sum(sizes) / max(1, edges[-1]))

    def __len__(self) -> int:
        return self.edges[-1]

    @property
    def spans(self) -> list[tuple[int, int]]:
        return list(itertools.pairwise(self.edges))

    def cut(self, edges: Sequence[int]) -> Blocks:
        """The same items in other blocks, each of the kind and type of the whole."""
        futures, own = [], self.edges
        for start, stop in itertools.pairwise(edges):
            touched = range(np.searchsorted(own, start, "right") - 1, np.searchsorted(own, stop))
            sources = [n for n in touched if own[n] < own[n + 1]]
            spans = [slice(max(0, start - own[n]), stop - own[n]) for n in sources]
            work = partial(_assemble, self.sample, f"{self.name}[{start}:{stop}]", spans)
            futures.append(tasks.submit(work, *(self.futures[n] for n in sources)))
        return replace(self, futures=futures, edges=list(edges))

    def cut_evenly(self, most_items: float) -> Blocks:
        count = max(1, -(-len(self) // max(1, int(most_items))))
        return self.cut([len(self) * n // count for n in range(count + 1)])
