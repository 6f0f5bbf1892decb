"""The one search through tiles of distances, exact or estimated, for any backend.

A sweep goes through the items for a block of queries, and notes each pair that its bounds cannot rule out. A coarse
sweep may let too many through. The block then starts again with the next finer one, and later blocks begin there.
"""

import math
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from howalike.backends.base import Candidates, Prepared
from howalike.kernels import top_k
from howalike.kernels.candidates import LANES, LONGEST_LIST, filter_tile, keep_best, take_out
from howalike.kernels.goal import Goal
from howalike.runtime import threads
from howalike.runtime.lanes.building import BYTES

NONE, POSSIBLE, CERTAIN = -1, 0, 1
_PART = 2**14  # items for which a block's close pairs are held at once
_SURPLUS = 2.5  # candidates for each place, up to which scoring them here too would not pay
_WASTE = 0.02  # the share of pairs that a sweep may pass in vain


def _strip_width(height: int) -> int:
    """The items in a tile."""
    return max(1, 256 // height) * 512


class Shortlist:
    """The candidates of a block of queries, with bounds, and the limit of each query."""

    def __init__(self, top: int, bottom: int, items: int, k: int, farthest: float, spare: dict) -> None:
        """`spare` keeps the large arrays for the thread's next block, which saves mapping fresh memory."""
        height, piled = bottom - top, k > LONGEST_LIST
        self.top, self.k, self.count, self.limits = top, k, 0, np.full(height, farthest)
        self.room = height * min(2 * _strip_width(height) + 8 * k, items + BYTES)
        highs = np.full((height, k + k // 2 if piled else k + LANES), np.inf)
        highs[:, 0], sizes = -np.inf, np.zeros(height * piled, np.int64)
        if self.room not in spare:
            spare[self.room] = np.empty((self.room, 2), np.int32), np.empty((self.room, 2))
        self.arrays = *spare[self.room], self.limits, highs, sizes, k

    def take(self, side: int = POSSIBLE) -> tuple[np.ndarray, np.ndarray]:
        """Drop the pairs that the limits rule out, and remove and give the `POSSIBLE`, the `CERTAIN` or `NONE`."""
        out = np.empty((2, 1 if side == NONE else self.count), np.int64)
        self.count, moved = take_out(self.arrays, self.count, side, self.top, out)
        return out[0, :moved], out[1, :moved]


# sweep(shortlist, part, parts, first_item) goes through one part of the items. It pauses whenever the shortlist is
# nearly full, and at the end, and says whether that is the end.
Sweep = Callable[[Shortlist, int, int, int], Iterator[bool]]


def shuffled_starts(count: int, size: int) -> np.ndarray:
    """The starts of strips, out of order. In sorted items, each would be better than the last, and so a candidate."""
    return np.argsort(np.arange(-(-count // size)) * 0.6180339887498949 % 1) * size


def sweep_tiles(fill: Callable[..., None], items: int, dtype: Any, share: float, margins: np.ndarray) -> Sweep:
    """Through tiles that are right to a `share` of themselves and a margin for each query. Exact ones go in order."""

    def sweep(found: Shortlist, part: int, parts: int, first_item: int) -> Iterator[bool]:
        top, height = found.top, len(found.limits)
        strip = min(_strip_width(height), -(-items // (64 * parts)) * 64)
        starts = (shuffled_starts(items, strip) if share else np.arange(0, items, strip))[part::parts]
        flat = np.empty(height * strip + 16, dtype)
        for start in (start for start in starts.tolist() if start + strip > first_item):
            width = min(strip, items - start)
            if found.count + height * width >= found.room:
                yield False
            fill(top, start, flat[: height * width].reshape(height, width))
            found.count = filter_tile(flat, width, start, share, margins[top:], found.arrays, found.count)
        yield True

    return sweep


@dataclass
class TileSearch:
    items: Prepared
    queries: Prepared
    self_join: bool
    k: int
    farthest: float
    finds_few: bool = False  # so that a block can go through all the items, and hold what it finds

    def run(self, sweeps: Sequence[Callable[[], Sweep]], cost: float, tallest: int = 256) -> Iterator[Candidates]:
        """`sweeps` makes each, from the coarsest to the finest. A pair costs as much as so many numbers of a vector."""
        made, changing, spare = [sweeps[0]()], threading.Lock(), threads.per_thread(dict[int, tuple])
        collect, count = self._best if self.k else self._within, len(self.items)

        def search(top: int, bottom: int, part: int, parts: int) -> Candidates:
            while True:
                level, found = len(made), Shortlist(top, bottom, count, self.k, self.farthest, spare())
                sweep = made[level - 1](found, part, parts, top if self.self_join else 0)
                patience = (bottom - top) * (_WASTE * count / parts + 2 * self.k + 16)
                if pairs := collect(sweep, found, patience if level < len(sweeps) else math.inf):
                    return pairs
                with changing:
                    if len(made) == level:
                        made.append(sweeps[level]())

        return threads.stream(search, self._pieces(int(cost), tallest), "Searching")

    def _pieces(self, cost: int, tallest: int) -> list[tuple[int, int, int, int]]:
        """Blocks of queries, each with a part of the items: so that all threads work, in steps of bounded size."""
        queries, items, k = len(self.queries), len(self.items), self.k
        work = items * (cost + 16)  # of one query
        busy = min(threads.workers(), (queries + 4) * work // 2**23 + 1)
        height = min(max(tallest, 2**19 // max(items, 64)), 2**18 // max(k, 1), 2**33 // work, queries // busy + 3)
        blocks = threads.blocks(queries, max(height // 4 * 4, min(tallest, 32 if k < 2**13 else 4)))
        whole = k or self.finds_few
        parts = max(-(-busy // len(blocks)), 1 if whole else items // _PART * min(queries, tallest) // 256 + 1)
        return [(*block, part, parts) for block in blocks for part in range(parts)]

    def _distances(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return self.items.score(self.queries, left, right).distance

    def _best(self, sweep: Iterator[bool], found: Shortlist, patience: float) -> Candidates | None:
        """Pairs that hold each query's best k, or None once more pairs than `patience` would be scored in vain."""
        best = top_k.empty_heaps(len(found.limits), self.k)

        def settle(left: np.ndarray, right: np.ndarray) -> int:
            return keep_best(best, found.limits, found.top, left, right, self._distances(left, right))

        settled = False
        for last in sweep:
            found.take(NONE)
            if last and not settled and found.count <= _SURPLUS * best[0].size:  # scoring twice would cost more
                return found.take()
            if last or 3 * found.count > found.room:
                settled = True
                patience -= settle(*found.take(CERTAIN))  # their exact distances rule out most of the rest
                patience -= settle(*found.take())
            if patience < 0 and not last:
                return None
        left, places = (best[1] != top_k.UNFILLED).nonzero()
        return left + found.top, best[1][left, places]

    def _within(self, sweep: Iterator[bool], found: Shortlist, patience: float) -> Candidates | None:
        """The pairs that may be within the limits, or None if a sample shows that too many of them are not."""
        batches = [(np.empty(0, np.int64), np.empty(0, np.int64))]
        for last in sweep:
            left, right = found.take()
            batches.append((left[left < right], right[left < right]) if self.self_join else (left.copy(), right.copy()))
            if not last and patience < math.inf and len(left):
                sample = np.linspace(0, len(left) - 1, 61, dtype=np.int64)
                missed = self._distances(left[sample], right[sample]) > self.farthest
                if (patience := patience - len(left) * (2 * missed.mean() - 1)) < 0:
                    return None
        left, right = map(np.concatenate, zip(*batches))
        return left, right


def search_exact_tiles(items: Prepared, queries: Prepared | None, goal: Goal, cost: float) -> Iterator[Candidates]:
    """For a backend whose `fill` gives just what its `score` does, and whose similarity is 1 less the distance."""
    asking = items if queries is None else queries
    fill = fill_distances = items.fill(asking, False).tile
    if goal.k and goal.min_similarity > -math.inf:  # A pair that just fails must not displace one that just passes.
        fill_similarities = items.fill(asking, True).tile

        def fill(top: int, left: int, tile: np.ndarray) -> None:
            fill_distances(top, left, tile)
            fill_similarities(top, left, similarities := np.empty_like(tile))
            tile[similarities < goal.min_similarity] = np.nan

    sweep = sweep_tiles(fill, len(items), np.float64, 0.0, np.zeros(len(asking)))
    search = TileSearch(items, asking, queries is None, goal.k, goal.farthest("complement"))
    return search.run([lambda: sweep], cost, tallest=32)
