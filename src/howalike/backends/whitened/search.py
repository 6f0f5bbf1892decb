"""Candidates from the Euclidean search of whitened rows, widened by all that whitening can have rounded away."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from howalike.backends.base import Candidates, Scores, every_pair
from howalike.backends.dense.prepared import Dense
from howalike.backends.whitened.whitening import Whitening
from howalike.inputs.vectors import Vectors
from howalike.kernels.goal import Goal
from howalike.kernels.top_k import TopK
from howalike.runtime import threads

_EPSILON = float(np.finfo(float).eps)


class WhiteRows(NamedTuple):
    rows: Dense
    sizes: np.ndarray  # the sum of the magnitudes that went into each row, which bounds its rounding
    off_flat: np.ndarray

    @classmethod
    def of(cls, given: Dense, whitening: Whitening, centre: np.ndarray) -> WhiteRows:
        rows = given.rows.densified()
        values, white = rows.values, np.empty((len(rows), whitening.rank))
        sizes, off_flat = np.zeros(len(rows)), np.zeros(len(rows), bool)
        if rows.remainders is not None:
            values, centre = Vectors(values - centre + rows.remainders).values, centre * 0

        def work(start: int, stop: int) -> None:
            whitening.whiten(values[start:stop], centre, white[start:stop], sizes[start:stop])
            off_flat[start:stop] = whitening.off_flat(rows.values[start:stop])

        threads.run(work, threads.blocks(len(rows), max(64, 2**17 // rows.width)))
        return cls(replace(given, rows=Vectors(white, rows.single)), sizes, off_flat)

    def take(self, chosen: np.ndarray) -> Dense:
        return self.rows if len(chosen) == len(self.sizes) else self.rows[chosen]


class WhiteSearch:
    """Rows off the flat, and rows so far out that their rounding would widen every search, are "odd": never skipped."""

    def __init__(self, items: WhiteRows, width: int) -> None:
        self.rounding = 4 * (width + 4) * _EPSILON  # of a whitened row, as a share of its size
        self.largest = min(1e6 * float(np.median(np.nan_to_num(items.sizes, nan=1e290, posinf=1e290))), 1e290)
        self.items, (self.tame, self.odd) = items, self._split(items)
        self.searched, self.size = items.take(self.tame), items.sizes[self.tame].max(initial=0)

    def _split(self, rows: WhiteRows) -> tuple[np.ndarray, np.ndarray]:
        tame = (rows.sizes <= self.largest) & ~rows.off_flat
        return np.flatnonzero(tame), np.flatnonzero(~tame)

    def candidates(self, queries: WhiteRows | None, goal: Goal) -> Iterator[Candidates]:
        asking = self.items if queries is None else queries
        tame, odd = self._split(asking)
        if len(tame) and len(self.tame):
            slack = self.rounding * (self.size + asking.sizes[tame].max())
            limit, own = goal.farthest("reciprocal"), queries and queries.take(tame)
            if own is not None and goal.k:
                found = self._nearest(own, goal.k, limit, slack)
            else:
                found = self.searched.candidates(own, Goal(max_distance=limit + slack))
            yield from ((tame[left], self.tame[right]) for left, right in found)
        if goal.met_by(Scores(np.array(np.inf), np.array(0.0))):  # A query off the flat is so far from all tame items.
            yield from every_pair(odd[asking.off_flat[odd]], self.tame[: goal.k or None])
        yield from every_pair(odd[~asking.off_flat[odd]], self.tame)
        yield from every_pair(odd if queries is None else np.arange(len(asking.sizes)), self.odd, queries is None)

    def _nearest(self, queries: Dense, k: int, limit: float, slack: float) -> Iterator[Candidates]:
        """Ask for one more than k. Where that one is not clearly farther, ask again for more."""
        waiting, depth = np.arange(len(queries)), k + 1
        while len(waiting):
            depth, again = min(depth, len(self.tame)), []
            for start, stop in threads.blocks(len(waiting), 2**22 / depth):
                rows = waiting[start:stop]
                own, top = queries if len(rows) == len(queries) else queries[rows], TopK(len(rows), depth)
                for left, right in self.searched.candidates(own, Goal(max_distance=limit + slack, k=depth)):
                    scores = self.searched.score(own, left, right)
                    top.consider((left, right, *scores))
                best, values, _ = top.winners(np.arange(len(rows)), depth)
                near = (best >= 0) & (values <= np.minimum(values[:, min(k, depth) - 1, None], limit) + 2 * slack)
                unsure = near[:, -1] & (depth < len(self.tame))
                near[unsure] = False
                again.append(rows[unsure])
                yield rows.repeat(near.sum(axis=1)), best[near]
            waiting, depth = np.concatenate(again), 4 * depth
