"""Rows of numbered letters for our own kernels, and the choice of a way to search them."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from howalike.backends.base import FEW_PAIRS, Candidates, Filler, Prepared, Scores, Workload
from howalike.backends.strings.edit_table import EditTable
from howalike.backends.strings.prices import Prices
from howalike.backends.strings.search import START, EditSearch
from howalike.inputs.collection import Collection
from howalike.kernels.copies import first_copies
from howalike.kernels.goal import Goal
from howalike.kernels.strings.planning import LengthBuckets, Plan, plan
from howalike.kernels.strings.recurrences import Rule
from howalike.kernels.strings.rows import Sequences, to_similarities
from howalike.kernels.strings.segments import MOST_CUTS

_FEW_CELLS = 2**16  # of all the edit tables of a matrix, too few to repay setting up lanes
_SCANNED_CELLS = 2**21  # and of a search, too few to repay a plan
_SEGMENT_QUERIES = 2000  # within reach of a length bucket, to repay cutting it into segments
_SEGMENT_BITS = 11  # of information, below which too many items share a segment
_TEMPLATE = 8  # letters


@dataclass(eq=False, repr=False)
class Edits(Prepared):
    rows: Sequences
    table: EditTable

    @classmethod
    def of(cls, rule: Rule, prices: Prices, ignore: tuple[str, ...], items: Collection, workload: Workload) -> Self:
        table = EditTable(items, ignore, rule, prices)
        return cls(table.alphabet.items, workload, table)

    def encode(self, queries: Collection) -> Self:
        return replace(self, rows=self.table.alphabet.encode(queries))

    def score(self, queries: Self, left: np.ndarray, right: np.ndarray) -> Scores:
        costs, similarities = self.table.score(queries.rows, self.rows, left, right)
        return Scores(self.table.prices.distances(costs), similarities)

    def fill(self, queries: Self, similarity: bool) -> Filler:
        a, b, costs = queries.rows, self.rows, self.table.costs
        if int(a.lengths.sum()) * int(b.lengths.sum()) < _FEW_CELLS:
            return super().fill(queries, similarity)
        fill_costs = self.table.cost_filler()

        def tile(row: int, column: int, out: np.ndarray) -> None:
            down, across = a.take(slice(row, row + len(out))), b.take(slice(column, column + out.shape[1]))
            fill_costs(down, across, np.full(len(out), np.inf), out)
            if similarity:
                to_similarities(costs.dearest, down.lengths.astype(float), across.lengths.astype(float)[None], out)
            elif costs.scale != 1:
                out /= costs.scale

        size = int(min(2**19, max(2**6, 2**30 / self.table.pair_cost)))
        return Filler(tile, min(128, max(1, size // 128)), size)

    def choose(self, asking: LengthBuckets, estimates: Plan, reached: np.ndarray, goal: Goal) -> np.ndarray | None:
        """The strategy for a search: for each length bucket, the segments to cut its items into; or None for lanes.

        Where a search allows few edits and has many queries, an index of "segments" finds the close pairs directly.
        It serves each bucket whose segments are likely to be rare. The other buckets, which get 0, go through the
        "bit-sliced" filter, which is quick while the radius rules most items out. Where by the plan's estimates that
        would filter little, the whole matrix is filled in "lanes" instead.
        """
        forced = None if self.workload.strategy == "large" else self.workload.strategy
        gap, radii = self.table.rule.swaps, estimates.radii
        cuts, demand = radii.max(axis=0) + 1, asking.sizes @ (radii >= 0)
        letters = (self._search.buckets.shortest + gap) / np.maximum(cuts, 1) - gap  # in a segment
        repaid = (demand >= _SEGMENT_QUERIES) & (letters * self._bits_per_letter >= _SEGMENT_BITS)
        repaid &= repaid.any() and not self._share_a_template
        cuts *= (letters >= 1) & (cuts <= MOST_CUTS) & (forced == "segments" if forced else repaid)
        starting = (len(radii) - 1) * START if goal.k else 0
        filtering = asking.sizes @ (estimates.in_planes * (reached & (cuts == 0))).sum(axis=1) + starting
        filters = forced != "lanes" if forced else filtering < asking.sizes @ (estimates.in_lanes * reached).sum(axis=1)
        return cuts if filters and self.table.costs.cheapest else None

    def candidates(self, queries: Self | None, goal: Goal) -> Iterator[Candidates]:
        pairs = len(self) * len(self if queries is None else queries)
        if pairs <= FEW_PAIRS and pairs * self.table.pair_cost < _SCANNED_CELLS and not self.workload.strategy:
            return super().candidates(queries, goal)
        buckets = self._search.buckets
        asking = buckets if queries is None else LengthBuckets.of(queries.rows.lengths)
        estimates = plan(goal, self.table.costs, self.table.unit_costs, asking, buckets)
        reached = np.tril(estimates.radii >= 0) if queries is None else estimates.radii >= 0
        cuts = self.choose(asking, estimates, reached, goal)
        return self._search.run(None if queries is None else queries.rows, asking, goal, estimates, reached, cuts)

    @functools.cached_property
    def _search(self) -> EditSearch:
        return EditSearch(self.table, self.rows)

    @functools.cached_property
    def _bits_per_letter(self) -> float:
        counts = np.bincount(self.rows.letters[:: len(self.rows.letters) // 4096 + 1])
        return float(-np.log2(((counts / counts.sum()) ** 2).sum()))

    @functools.cached_property
    def _share_a_template(self) -> bool:
        """Whether many items start or end alike. Those share a segment, however rare its letters are."""
        sample = self.rows.take(np.arange(0, len(self), len(self) // 256 + 1))
        sample, places = sample.take(np.flatnonzero(sample.lengths >= _TEMPLATE)), np.arange(_TEMPLATE)
        ends = (sample.letters[at[:, None] + places] for at in (sample.starts, sample.ends - _TEMPLATE))
        return any(np.unique(own, axis=0, return_counts=True)[1].max(initial=0) > 64 for own in ends)

    def __len__(self) -> int:
        return len(self.rows.starts)

    def __getitem__(self, chosen: np.ndarray) -> Self:
        return replace(self, rows=self.rows.take(chosen))

    @property
    def usable(self) -> np.ndarray:
        return self.rows.ends > self.rows.starts

    @property
    def first_copies(self) -> np.ndarray:
        return first_copies(*self.rows)

    @property
    def dtype(self) -> type:
        return self.table.prices.dtype
