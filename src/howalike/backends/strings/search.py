"""Running a search by edit distance, a batch of queries at a time, by the strategy that was chosen."""

import itertools
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from howalike.backends.base import Candidates
from howalike.backends.strings.edit_table import EditTable
from howalike.kernels import top_k
from howalike.kernels.goal import Goal
from howalike.kernels.strings import bit_sliced, segments
from howalike.kernels.strings.pairs import Work
from howalike.kernels.strings.planning import LengthBuckets, Plan
from howalike.kernels.strings.rows import Sequences
from howalike.kernels.strings.verification import Batch, limits_of, overflowed, read_tile
from howalike.runtime import threads

ROOM = 2**18  # pairs from one batch
START, _BATCH, _SLOW = 2**17, 2**24, 2**27  # nanoseconds: to start a batch, to run one, too long for Ctrl-C
_TILE_CELLS, _TILE_PAIRS = 2**27, 2**17

Way = Callable[[Batch, range], None]  # takes a batch through a share of the items' places
Piece = tuple[int, int, range]  # places in the queries' length buckets, and such a share


class EditSearch:
    def __init__(self, table: EditTable, items: Sequences) -> None:
        self.table, self.items, self.buckets = table, items, LengthBuckets.of(items.lengths)
        self._built: tuple[np.ndarray, bit_sliced.Planes] | None = None

    def run(
        self, queries: Sequences | None, asking: LengthBuckets, goal: Goal, plan: Plan, reached: np.ndarray, cuts: Any
    ) -> Iterator[Candidates]:
        """`reached` has, for each bucket of queries, the buckets of items that may hold a match."""
        buckets, k = self.buckets, goal.k
        if cuts is None:
            ways, times = [self._in_lanes()], (plan.in_lanes * reached).sum(axis=1)
            most = max(2**8, min(2**12, 2 * _TILE_PAIRS // len(buckets.order)))
            pieces = _pieces(asking, buckets, times, k, 1 + 2**12 // asking.longest[-1], most, by_bucket=False)
        else:
            sliced = reached & (cuts == 0)
            ways = self._filters(asking, cuts, sliced.any(axis=0))
            times = (plan.at_worst * sliced).sum(axis=1) / (4 if k else 1) + 2**10  # The best so far narrow the radius.
            pieces = _pieces(asking, buckets, times, k, fewest=1, most=2**8 if k else 2**11, by_bucket=bool(k))
        room = threads.per_thread(lambda: np.empty(1 if k else max(ROOM, len(buckets.order)), np.int64))

        def search(start: int, stop: int, share: range) -> Candidates | None:
            """None if the pairs are too many."""
            chosen = asking.order[start:stop]
            first, middle, last = asking.edges.searchsorted((start, (start + stop) // 2, stop - 1), "right") - 1
            visits = np.flatnonzero(reached[first : last + 1].any(axis=0))
            visits = visits[abs(buckets.shortest[visits] - asking.shortest[middle]).argsort()]
            stops = np.arange(start, stop) if queries is None else np.full(len(chosen), len(buckets.order))
            own = (self.items if queries is None else queries).take(chosen)
            ranks, best = top_k.empty_heaps(len(chosen), k or 1)
            total = np.zeros(1, np.int64)
            batch = Batch(goal, self.table.costs, own, self.items, buckets, stops, visits, ranks, best, room(), total)
            for way in ways if len(visits) else ():
                way(batch, share)
            if k:
                rows, columns = (best != top_k.UNFILLED).nonzero()
                return chosen[rows], best[rows, columns]
            pairs = batch.pairs[: total[0]]
            return None if overflowed(batch) else (chosen[pairs >> 32], pairs & 0xFFFFFFFF)

        return _splitting(search, pieces)

    def _planes(self, wanted: np.ndarray) -> bit_sliced.Planes:
        """A first search builds only the buckets that it needs. One that needs others builds them all, to keep."""
        built = self._built
        if built is None or (wanted > built[0]).any():
            wanted = wanted | (built is not None)
            built = self._built = wanted, bit_sliced.build(self.items, self.buckets, len(self.table.alphabet), wanted)
        return built[1]

    def _filters(self, asking: LengthBuckets, cuts: np.ndarray, sliced: np.ndarray) -> list[Way]:
        """The segments for the buckets that have `cuts`, and the bit-sliced filter for those that are `sliced`."""
        table, buckets, items = self.table, self.buckets, self.items
        ways: list[Way] = []
        work = threads.per_thread(lambda: Work.of(len(table.alphabet), max(asking.longest[-1], buckets.longest[-1])))

        def way(run: Any, own: np.ndarray, index: tuple, state: Callable, batch: Batch, share: range) -> None:
            firsts = buckets.edges[batch.visits]
            visits = batch.visits[own[batch.visits] & (firsts >= share.start) & (firsts < share.stop)]
            run(batch._replace(visits=visits), index, work(), state())

        if cuts.any():
            index = segments.build(items, buckets, cuts, table.rule)
            seen = threads.per_thread(lambda: segments.scratch(buckets))
            ways.append(partial(way, segments.prober(table.rule, table.measure), cuts > 0, index, seen))
        if sliced.any():
            planes = self._planes(sliced)
            state = threads.per_thread(lambda: bit_sliced.scratch(buckets, planes))
            ways.append(partial(way, bit_sliced.sweeper(table.rule, table.measure), sliced, planes, state))
        return ways

    def _in_lanes(self) -> Way:
        fill, kind = self.table.cost_filler(), np.int32 if self.table.unit_costs else np.float64

        def way(batch: Batch, share: range) -> None:
            queries, buckets, stops, visits = batch.queries, batch.buckets, batch.stops, batch.visits
            heights, edges = queries.lengths, buckets.edges
            first, last = max(edges[visits.min()], share.start), min(edges[visits.max() + 1], stops.max(), share.stop)
            cells = heights.sum() * buckets.longest[visits.max()]
            width = (min(_TILE_CELLS // cells, _TILE_PAIRS // len(heights)) // 64 + 1) * 64
            middle = (edges[visits[0]] + edges[visits[0] + 1] - width) // 2
            for start in sorted(range(first, last, width), key=lambda start: abs(start - middle)):
                items, limits = self.items.take(buckets.order[start : min(start + width, last)]), np.empty(len(heights))
                widths, tile = items.lengths, np.empty((len(heights), len(items.starts)), kind)
                limits_of(batch, heights, widths.max(), limits)
                fill(queries, items, limits, tile)
                read_tile(batch, heights, widths, start, limits, tile)
                if overflowed(batch):
                    return

        return way


def _pieces(
    asking: LengthBuckets, buckets: LengthBuckets, times: np.ndarray, k: int, fewest: int, most: int, by_bucket: bool
) -> list[Piece]:
    """Batches of `fewest` to `most` queries, given a query's time on each bucket. A long one is split into shares."""
    count, items, total = len(asking.order), len(buckets.order), float(times @ asking.sizes)
    most = max(1, min(most, ROOM // max(k, 1)))
    if total < 4 * START and count <= most and (len(times) == 1 or not by_bucket):
        return [(0, count, range(items))]
    workers, each = threads.workers(), times.repeat(asking.sizes)
    budget = min(_BATCH, total / workers / 2 + START)
    spans = threads.blocks_by_cost(each.clip(budget / most, budget / min(fewest, most)), budget)
    edges = sorted({count, *(start for start, _ in spans), *(asking.edges.tolist() if by_bucket else ())})
    shares = np.maximum(np.add.reduceat(each, edges[:-1]) // (4 * _BATCH), -(-workers // (len(edges) - 1)))
    pieces = [
        (*span, range(*share))
        for span, parts in zip(itertools.pairwise(edges), shares.tolist())
        for share in threads.blocks(items, max(32, items / parts + 1))
    ]
    return threads.Slow(pieces) if times.max() > _SLOW else pieces


def _splitting(search: Callable[..., Candidates | None], pieces: list[Piece]) -> Iterator[Candidates]:
    """Search each piece, and split those that find too many pairs. One query's always fit."""
    for (start, stop, share), found in zip(pieces, threads.stream(search, pieces, "Searching")):
        if found is not None:
            yield found
        else:
            parts = threads.blocks(stop - start, max(1, (stop - start) / 8))
            yield from _splitting(search, [(start + first, start + last, share) for first, last in parts])
