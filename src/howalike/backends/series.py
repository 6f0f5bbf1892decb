"""Series of numbers under dynamic time warping, searched in the order of a lower bound."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from howalike.backends.base import Candidates, Filler, Prepared, Scores, Workload
from howalike.inputs.collection import Collection
from howalike.inputs.series import to_series
from howalike.kernels.copies import first_copies
from howalike.kernels.goal import Goal
from howalike.kernels.warping import LANES, Series, lower_bounds, scratch_for, warp
from howalike.runtime import threads

_CELLS = 2**28  # of the tables of one block
_BOUNDS = 2**18  # that are held at once
_NO_WINDOW = 2**40


@dataclass(eq=False, repr=False)
class Warped(Prepared):
    rows: Series
    window: int
    name: str  # the metric's, for messages

    @classmethod
    def of(cls, window: int | None, name: str, items: Collection, workload: Workload) -> Self:
        return cls(
            to_series(items, name), workload, _NO_WINDOW if window is None else int(min(window, _NO_WINDOW)), name
        )

    def encode(self, queries: Collection) -> Self:
        return replace(self, rows=to_series(queries, self.name))

    def _cells(self, m: Any, n: Any) -> Any:
        """About the work of a pair of these lengths."""
        return (m + 8) * (np.minimum(n, 2 * self.window + abs(m - n)) + 32)

    def _distances(self, queries: Self, left: np.ndarray, right: np.ndarray, limits: np.ndarray) -> np.ndarray:
        """Pairs of like lengths go together, so that few lanes idle."""
        a, b, out = queries.rows, self.rows, np.full(len(left), np.nan)
        order = np.flatnonzero(~np.isnan(a.peaks[left] + b.peaks[right] * 0))
        order = order[np.argsort(a.lengths[left[order]] << 31 | b.lengths[right[order]], kind="stable")]
        m, n = a.lengths[left[order]], b.lengths[right[order]]

        def block(start: int, stop: int) -> None:
            part = slice(start * LANES, stop * LANES)
            pairs, values = (left[order[part]], right[order[part]], limits[order[part]]), np.empty(len(m[part]))
            warp(a, b, self.window, pairs, scratch_for(m[part].max(), n[part].max()), values)
            out[order[part]] = values

        threads.run(block, threads.blocks_by_cost(self._cells(m[::LANES], n[::LANES]), _CELLS / 8 / LANES), "Comparing")
        return out

    def score(self, queries: Self, left: np.ndarray, right: np.ndarray) -> Scores:
        distances = self._distances(queries, left, right, np.full(len(left), np.inf))
        return Scores(distances, 1 / (1 + distances))

    def _usual_cells(self, queries: Self) -> float:
        return self._cells(queries.rows.lengths.mean(), self.rows.lengths.mean())

    def fill(self, queries: Self, similarity: bool) -> Filler:
        size = int(np.clip(_CELLS // self._usual_cells(queries), 16 * LANES, 2**15))
        return super().fill(queries, similarity)._replace(size=size)

    def _bounds(self, queries: Series) -> np.ndarray:
        from scipy.ndimage import maximum_filter1d, minimum_filter1d

        lengths, last = np.append(queries.lengths, self.rows.lengths), queries.lengths[:, None] - 1
        steps = queries.values[queries.starts[:, None] + np.minimum(np.arange(lengths.max()), last)]
        size = 2 * min(self.window + np.ptp(lengths), lengths.max()) + 1
        lows, highs = (extreme(steps, size, mode="nearest") for extreme in (minimum_filter1d, maximum_filter1d))
        out = np.empty((len(steps), len(self)))
        lower_bounds(lows, highs, np.ascontiguousarray(steps[:, [0, -1]]), self.rows, out)
        return out

    def candidates(self, queries: Self | None, goal: Goal) -> Iterator[Candidates]:
        """Each query meets the items in rounds, the most promising first, and each round tightens its limit."""
        asking, k, farthest = self if queries is None else queries, goal.k, goal.farthest("reciprocal")

        def search(top: int, bottom: int) -> Candidates:
            own = asking[top:bottom]
            bounds, limits = self._bounds(own.rows), np.full(len(own), farthest)
            if queries is None:
                bounds[np.arange(len(self)) >= np.arange(top, bottom)[:, None]] = np.nan
            order = bounds.argsort(axis=1) if k else np.indices(bounds.shape)[1]
            bounds, found = np.take_along_axis(bounds, order, axis=1), np.full(bounds.shape, np.nan)
            start, stop = 0, max(k, LANES) if k else len(self)
            while (hopeful := bounds[:, start:stop] <= limits[:, None]).any():
                left, places = hopeful.nonzero()
                found[left, start + places] = self._distances(own, left, order[left, start + places], limits[left])
                if 0 < k <= len(self):
                    limits = np.fmin(limits, np.partition(found[:, :stop], k - 1, axis=1)[:, k - 1])
                start, stop = stop, 2 * stop
            left, places = (found <= limits[:, None]).nonzero()
            return left + top, order[left, places]

        widest = max(len(self), self.rows.lengths.max(), asking.rows.lengths.max())
        height = min(max(_BOUNDS / widest, 1), 8 * _CELLS / self._usual_cells(asking) / len(self))
        return threads.stream(
            search, threads.blocks(len(asking), min(height, len(asking) / threads.workers() + 1)), "Searching"
        )

    def __len__(self) -> int:
        return len(self.rows.starts)

    def __getitem__(self, chosen: Any) -> Self:
        return replace(self, rows=Series(self.rows.values, *(facts[chosen] for facts in self.rows[1:])))

    @property
    def usable(self) -> np.ndarray:
        return ~np.isnan(self.rows.peaks)

    @property
    def first_copies(self) -> np.ndarray:
        return first_copies(self.rows.values, self.rows.starts, self.rows.starts + self.rows.lengths)
