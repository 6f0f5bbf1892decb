"""Rows of numbers, and the choice of a way to search them."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from howalike.backends.base import FEW_PAIRS, Candidates, Filler, Prepared, Scores, Workload
from howalike.backends.dense.filters import Int8Filter, tile_error
from howalike.backends.dense.matrices import estimator
from howalike.backends.dense.projection import Projection
from howalike.backends.dense.scorer import Scorer
from howalike.backends.dense.space import EUCLIDEAN, Space
from howalike.backends.dense.tree import Tree
from howalike.backends.tiles import Sweep, TileSearch, sweep_tiles
from howalike.inputs.collection import Collection, require_equal_widths
from howalike.inputs.columns import aligned
from howalike.inputs.vectors import Vectors, to_vectors
from howalike.kernels.copies import first_if_many_copies
from howalike.kernels.goal import Goal
from howalike.runtime import threads

_TREE_QUERIES = 128  # that repay building a tree
_SMALL_JOB = 2**27  # numbers compared in all, too few to repay the int8 filter
_LARGE_JOB, _WIDE = 2**37, 48  # numbers compared in all, and columns, from which a projection is worth a trial


def _tile_shape(height: int, width: int, cost: int) -> tuple[int, int]:
    """A tile's rows and values: tall, since each packs its columns anew, yet enough for all threads and for Ctrl-C."""
    work, workers = cost + 24, threads.workers()  # of one value
    tiles = min(height * width * work // 2**21 + 1, workers if height * width * work < 2**26 else 2 * workers)
    largest = min(2**20, 2**29 // work + 1)
    if height < 32 * tiles:  # so cut the columns, which go by the 64
        return 32 * tiles, min(height * (width // tiles + 64), largest)
    rows = -(-height // (4 * tiles)) * 4
    return min(rows, 256), min(rows * (width + 64), largest)


@dataclass(eq=False, repr=False)
class Dense(Prepared):
    rows: Vectors
    scorer: Scorer
    name: str  # the metric's, for messages
    source: Collection  # the items' name and kind, likewise
    convert: Callable[[Collection], Collection] | None = None  # makes rows of numbers of whatever the metric takes

    few_queries = 48

    @classmethod
    def of(cls, scorer: Scorer, name: str, items: Collection, workload: Workload, convert: Any = None) -> Self:
        rows = to_vectors(convert(items) if convert else items, name)
        if scorer.w is not None and rows.width and len(scorer.w) != rows.width:
            raise ValueError(f"{name} has weights for {len(scorer.w)} columns, but {items.name} has {rows.width}.")
        return cls(rows, workload, scorer, name, items.described(), convert)._with(rows, items)

    def encode(self, queries: Collection) -> Self:
        rows = to_vectors(self.convert(queries) if self.convert else aligned(queries, self.source), self.name)
        if rows.width and self.rows.width:
            require_equal_widths(queries, rows.width, self.source, self.rows.width)
        return self._with(rows, queries)

    def _with(self, rows: Vectors, source: Collection) -> Self:
        spec, stored = self.scorer.spec, rows.values.data if rows.is_sparse else rows.values
        if not spec.signed and np.fmin.reduce(stored, None, initial=0) < 0:
            place = source.place((rows.values < 0).nonzero()[0][0])
            raise ValueError(f"{place} has a negative weight, which {self.name} cannot take. Use tanimoto.")
        return replace(self, rows=rows if spec.of_gaps or rows.remainders is None else replace(rows, remainders=None))

    def score(self, queries: Self, left: np.ndarray, right: np.ndarray) -> Scores:
        return self.scorer.score(queries.rows, self.rows, left, right)

    def fill(self, queries: Self, similarity: bool) -> Filler:
        """Estimates, mended by the exact measure wherever they are in doubt."""
        estimate = estimator(self.scorer, queries.rows, self.rows, similarity)
        pair_by_pair = super().fill(queries, similarity)

        @np.errstate(over="ignore")  # A value may be too large for float32.
        def tile(top: int, left: int, out: np.ndarray) -> None:
            if estimate is None:
                pair_by_pair.tile(top, left, out)
            elif estimate(top, left, out):
                self.mend(queries, similarity, top, left, out)

        return Filler(tile, *_tile_shape(len(queries), len(self), self.rows.cost))

    def choose(self, queries: Self, goal: Goal) -> str:
        """The strategy for a search.

        Any job can go through "tiles": those of `cdist`, whose error is known. They build nothing, so they suit a
        few queries, and they alone take sparse rows and any formula. More queries repay preparing the items. In a few
        dimensions a k-d "tree" then skips most of them. In more, nothing can be skipped, but where the distance
        follows from a product, the "int8" filter rules out most pairs at a quarter of the cost of float32. In a large
        job on wide rows with a threshold, that filter may need no more than their "projection" on a few components.
        """
        pairs, forced, reused = len(queries) * len(self), self.workload.strategy, self.workload.reused
        if not self.rows.width or (pairs <= FEW_PAIRS / 2 and not forced):
            return "every pair"
        if forced not in (None, "large"):
            return forced
        work = pairs * (self.rows.cost + (16 if self.scorer.spec.tiling else 512))
        if not (reused or forced) and (len(queries) <= self.few_queries or work <= _SMALL_JOB):
            return "tiles"
        many = len(queries) >= max(_TREE_QUERIES, 3 ** min(self.rows.width, 20))  # Then neighbours can walk together.
        if (reused or many) and self._tree.suits(queries.rows, goal.k):
            return "tree"
        bounded = goal.farthest(self.scorer.spec.conversion) < math.inf and Space(self.scorer).p == 2
        wide = self.rows.width >= _WIDE and self.rows.is_dense and queries.rows.is_dense
        return "projection" if bounded and wide and work >= _LARGE_JOB else "int8"

    def candidates(self, queries: Self | None, goal: Goal) -> Iterator[Candidates]:
        asking, farthest = self if queries is None else queries, goal.farthest(self.scorer.spec.conversion)
        strategy = self.choose(asking, goal)
        if strategy == "every pair":
            return super().candidates(queries, goal)

        def sweep(rows: Vectors) -> Iterator[Candidates]:
            own = replace(asking, rows=rows)
            int8 = strategy != "tiles" and Int8Filter.suits(self.scorer, self.rows, rows)
            search = TileSearch(self, own, queries is None, goal.k, farthest)
            return search.run(self._sweeps(own, int8), rows.cost / 4 if int8 else rows.cost)

        if strategy == "tree":
            return self._tree.search(asking.rows, queries is None, goal.k, farthest, sweep)
        return (strategy == "projection" and self._by_projection(queries, farthest)) or sweep(asking.rows)

    def _by_projection(self, queries: Self | None, farthest: float) -> Iterator[Candidates] | None:
        """Unless a sample shows that it would let too many pairs through, or some rows are too wild for it."""
        space, rows = Space(self.scorer), None if queries is None else queries.rows
        if (projection := Projection.cheapest(space, rows, self.rows, farthest)) is None:
            return None
        narrow, moved = zip(*map(projection.of, [self.rows] if rows is None else [self.rows, rows]))
        radius = space.radius(farthest)
        if not np.max(moved) <= max(radius, 1e-3) / 100:
            return None
        items, asking = (replace(self, rows=narrow[side], scorer=Scorer(EUCLIDEAN)) for side in (0, -1))
        few = projection.passing * len(items) * len(asking) < 2**25
        search = TileSearch(items, asking, queries is None, 0, radius * (1 + 1e-9) + 2 * max(moved), few)
        sweeps = items._sweeps(asking, Int8Filter.suits(items.scorer, items.rows, asking.rows))
        return search.run(sweeps, items.rows.width / 4, tallest=512 if few else 256)

    @cached_property
    def _tree(self) -> Tree:
        return Tree(Space(self.scorer), self.rows)

    @cached_property
    def _int8_filter(self) -> Int8Filter:
        return Int8Filter(self.scorer, self.rows)

    def _sweeps(self, queries: Self, int8: bool) -> list[Callable[[], Sweep]]:
        """From the coarsest to the finest. Bytes are too coarse for tight clusters far apart, and so may float32 be."""
        spec, a, b = self.scorer.spec, queries.rows, self.rows

        def tiles(dtype: type) -> Sweep:
            return sweep_tiles(self.fill(queries, False).tile, len(b), dtype, *tile_error(self.scorer, a, b, dtype))

        sweeps: list[Callable[[], Sweep]] = [lambda: self._int8_filter.sweeper(a)] if int8 else []
        tiled = a.is_dense and b.is_dense and spec.tiling is not None
        if tiled and not spec.double and (a.values.itemsize == b.values.itemsize == 4 or not spec.relative):
            sweeps.append(partial(tiles, np.float32))
        return [*sweeps, partial(tiles, np.float64)]

    @property
    def usable(self) -> np.ndarray:
        rows, spec = self.rows, self.scorer.spec
        if not rows.width:
            return np.zeros(len(rows), bool)
        if spec.sees_nan:
            each = np.arange(len(rows))
            return np.isfinite(self.score(self, each, each).distance)
        if spec.standard is not None:  # Only a row that has no standard form can be undefined.
            usable = np.isfinite(self.scorer.each(spec.standard, rows)[0])
            odd = np.flatnonzero(~usable)
            usable[odd] = ~np.isnan(self.score(self, odd, odd).distance)
            return usable
        if rows.is_dense and rows.width < 8 and not spec.needs_members and np.isfinite(rows.values).all():
            return np.ones(len(rows), bool)  # Short rows are slow to look at one by one.
        peaks = self.scorer.peaks(rows)
        return (peaks < np.inf) & (peaks > 0 if spec.needs_members else True)

    @property
    def first_copies(self) -> np.ndarray:
        return (
            first_if_many_copies(self.rows.values) if self.rows.is_dense and self.rows.width else super().first_copies
        )

    @property
    def dtype(self) -> type:
        return np.float32 if self.rows.single else np.float64
