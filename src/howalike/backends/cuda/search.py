"""The one search on a GPU, for any sweep.

A sweep notes the pairs that its bounds cannot rule out. The metric's own measure then takes those in float64, which
tightens each query's limit and leaves hardly more pairs than are wanted. Only these go to the CPU.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import cupy as cp
import numpy as np

from howalike.backends.base import Candidates
from howalike.backends.cuda.rows import Rows
from howalike.kernels.cuda.rows import Placed
from howalike.kernels.cuda.shortlist import Shortlist
from howalike.runtime import threads
from howalike.runtime.cuda.memory import free_bytes

_TALLEST = 2**14  # queries in a block
_LONGEST_LIST, _PAIR_BYTES = 2**24, 256  # the most pairs that are noted at once, and the room that settling one takes
_STRIP_BYTES = 2**30  # of a sweep's working arrays
_SPAN = 2**42  # numbers compared between two chances for Ctrl-C
_GROWTH = 8  # With k, each span of items is this many times all before it, and so holds about as many times k better.

Sweep = Callable[[Placed, cp.ndarray, Shortlist], None]  # (a strip of the items, each query's limit, the list)


class Error(NamedTuple):
    """An estimate and the exact value differ by at most this share of either, and this margin."""

    share: float
    margin: Any  # one for all the queries, or one for each

    def widened(self, values: cp.ndarray) -> cp.ndarray:
        return values + self.share * abs(values) + self.margin


class Method(NamedTuple):
    """How one block of queries is searched in one part of the items."""

    sweep: Sweep
    distances: Callable[[Placed, Placed], cp.ndarray]
    error: Error  # of those distances


class _Scored(NamedTuple):
    left: cp.ndarray
    right: cp.ndarray
    distance: cp.ndarray

    def take(self, chosen: cp.ndarray) -> _Scored:
        return _Scored(*(values[chosen] for values in self))


def _shuffled(count: int) -> cp.ndarray:
    """In sorted items, each would be better than the last, and so a candidate."""
    step = next(n for n in range(int(count * 0.618), count + 2) if math.gcd(n, count) == 1)
    return cp.arange(count) * step % count


def search(
    queries: Rows | None, items: Rows, method_for: Callable[[Placed, Placed], Method], k: int, farthest: float
) -> Iterator[Candidates]:
    asking = items if queries is None else queries
    parts, spare = items.parts(), free_bytes() / 8
    room = max(16 * k, 2**12, min(_LONGEST_LIST, int(2 * spare / _PAIR_BYTES), len(asking) * len(items)))
    height = min(_TALLEST, room / (2 * _GROWTH * max(k, 1)), spare / (32 * asking.row_bytes))
    blocks, pairs = threads.blocks(len(asking), height), cp.empty((2, room), np.int32)
    limits = cp.full(len(asking), farthest)  # No wanted pair is farther.
    for first, last in parts:
        order = _shuffled(last - first) if k else cp.arange(last - first)
        part = items.placed(first, last).take(order)
        wanted = [(top, bottom) for top, bottom in blocks if queries is not None or top < last]
        for top, bottom in threads.tracked(iter(wanted), len(wanted), "Searching"):
            block, diagonal = asking.placed(top, bottom), top - first if queries is None else -(2**62)
            found = Shortlist(pairs, cp.zeros(1, np.int64), 0, diagonal)
            strip = min(spare, _STRIP_BYTES) / (2 * block.size + 2 * items.row_bytes + 64)
            for close in _Block(method_for(block, part), block, part, k, limits[top:bottom], found, strip).run():
                yield (close.left + np.int64(top)).get().astype(np.int64), (order[close.right] + first).get()


@dataclass
class _Block:
    method: Method
    queries: Placed
    items: Placed
    k: int
    limits: cp.ndarray
    found: Shortlist
    strip: float  # the items that a sweep has room for

    def run(self) -> Iterator[_Scored]:
        """The items go by in spans, each as long as the list has room for."""
        room, height = self.found.pairs.shape[1], self.queries.size
        safe = room // height
        longest = ceiling = max(safe, _SPAN // (height * (self.items.array.shape[1] + 64)))
        start, held = max(0, self.found.diagonal + 1), None
        while start < self.items.size:
            span = min(ceiling, max(_GROWTH * start, 2 * self.k, 2**18 // height) if self.k else ceiling)
            stop = min(start + span, self.items.size)
            if (count := self._sweep(start, stop)) > room:
                ceiling = max(safe, (stop - start) // 4)
                continue
            start, ceiling = stop, min(longest, 2 * ceiling) if 4 * count < room else ceiling
            if count:
                held = self._settled(held, *self.found.pairs[:, :count])
            if held and (not self.k or len(held.left) > room or start == self.items.size):
                yield held
                held = None

    def _sweep(self, start: int, stop: int) -> int:
        self.found.length.fill(0)
        for first in range(start, stop, strip := max(8, int(self.strip) // 8 * 8)):
            rows = self.items.take(slice(first, min(first + strip, stop)))
            self.method.sweep(rows, self.limits, self.found._replace(first_item=first))
        return int(self.found.length.get()[0])

    def _settled(self, held: _Scored | None, left: cp.ndarray, right: cp.ndarray) -> _Scored:
        """Those of the held pairs and the new ones that may still be wanted."""
        pairs = _Scored(left, right, self.method.distances(self.queries.take(left), self.items.take(right)))
        if held:
            pairs = _Scored(*map(cp.concatenate, zip(held, pairs)))
        if self.k:
            cp.fmin(self.limits, self.method.error.widened(self._kth_best(pairs)), out=self.limits)
        return pairs.take(cp.flatnonzero(~(pairs.distance > self.method.error.widened(self.limits)[pairs.left])))

    def _kth_best(self, pairs: _Scored) -> cp.ndarray:
        """Each query's distance, or infinity or NaN if it has too few pairs."""
        order, queries = cp.lexsort(cp.stack([pairs.distance, pairs.left])), cp.arange(self.queries.size, dtype="i4")
        places = cp.searchsorted(pairs.left[order], queries) + (self.k - 1)
        kth = order[cp.minimum(places, len(order) - 1)]
        return cp.where((places < len(order)) & (pairs.left[kth] == queries), pairs.distance[kth], np.inf)
