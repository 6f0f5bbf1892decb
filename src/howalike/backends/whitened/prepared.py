"""Mahalanobis as Euclidean on whitened rows.

Whitening rounds, and two near rows would lose their difference in that. So whitened rows only fill matrices and find
candidates, and a pair's exact value comes from whitening its difference. Whitening also fills in every zero, so many
sparse rows are taken a block at a time.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np

from howalike.backends.base import Candidates, Filler, Prepared, Scores, Workload
from howalike.backends.dense.prepared import Dense
from howalike.backends.dense.scorer import Scorer, gaps_between
from howalike.backends.dense.space import EUCLIDEAN
from howalike.backends.whitened.search import WhiteRows, WhiteSearch
from howalike.backends.whitened.whitening import Whitening
from howalike.inputs.collection import Collection
from howalike.inputs.points import block_height, require_room
from howalike.inputs.vectors import Vectors
from howalike.kernels.goal import Goal
from howalike.runtime import threads


@dataclass(eq=False, repr=False)
class Whitened(Prepared):
    rows: Dense  # as they were given
    whitening: Whitening
    centre: np.ndarray  # a point among the items, from which whitening loses the least

    @classmethod
    def of(cls, whitening: Whitening, name: str, items: Collection, workload: Workload) -> Self:
        given = Dense.of(Scorer(EUCLIDEAN), name, items, workload)
        _check(whitening, given.rows, items)
        sample = given.rows[:: len(items) // 64 + 1].densified().values
        sample = np.sort(sample[np.isfinite(sample).all(axis=1)], axis=0)
        centre = sample[len(sample) // 2].astype(float) if sample.size else np.zeros(whitening.width)
        return cls(given, workload, whitening, centre)

    def encode(self, queries: Collection) -> Self:
        given = self.rows.encode(queries)
        _check(self.whitening, given.rows, queries)
        return replace(self, rows=given)

    def score(self, queries: Self, left: np.ndarray, right: np.ndarray) -> Scores:
        out, whitening, width = np.empty((2, len(left))), self.whitening, self.whitening.width

        @np.errstate(all="ignore")
        def work(start: int, stop: int) -> None:
            a, b = queries.rows.rows[left[start:stop]].densified(), self.rows.rows[right[start:stop]].densified()
            gaps, (distance, similarity) = gaps_between(a, b), out[:, start:stop]
            whitening.lengths(gaps, distance, similarity)
            if whitening.flat:
                off_a, off_b = whitening.off_flat(a.values), whitening.off_flat(b.values)
                apart, both = off_a != off_b, off_a & off_b
                apart[both] = whitening.flat.leaves_flat(gaps[both] / 2).any(axis=1)
                apart &= ~np.isnan(distance)
                distance[apart], similarity[apart] = np.inf, 0

        threads.run(work, threads.blocks(len(left), min(max(64, 2**16 // (width + 1)), block_height(width))), "Scoring")
        return Scores(*out)

    @cached_property
    def _white(self) -> WhiteRows:
        return WhiteRows.of(self.rows, self.whitening, self.centre)

    @cached_property
    def _search(self) -> WhiteSearch:
        return WhiteSearch(self._white, self.whitening.width)

    @property
    def _is_large(self) -> bool:
        return self.rows.rows.is_sparse and len(self) > block_height(self.whitening.width)

    def _blocks(self) -> Iterator[tuple[int, Self]]:
        """Each block's first row, and its rows."""
        if not self._is_large:
            return iter([(0, self)] if len(self) else [])
        return (
            (start, self[start:stop]) for start, stop in threads.blocks(len(self), block_height(self.whitening.width))
        )

    def fill(self, queries: Self, similarity: bool) -> Filler:
        if self._is_large or queries._is_large:
            return Filler(partial(self._fill_in_blocks, queries, similarity), 64)
        a, b = queries._white, self._white
        white, any_off = b.rows.fill(a.rows, similarity), a.off_flat.any() or b.off_flat.any()
        near = a.sizes / np.sqrt(self.whitening.width)

        def tile(top: int, left: int, out: np.ndarray) -> None:
            """Pairs that are near beside their rounding, or off the flat, are scored again."""
            white.tile(top, left, out)
            limit = near[top : top + len(out), None] * (1e-3 if out.itemsize == 8 else 1e-9)
            limit, nearest, beyond = (1 / (1 + limit), np.max, np.less) if similarity else (limit, np.min, np.greater)
            rows = np.flatnonzero(any_off | ~beyond(nearest(out, axis=1), limit[:, 0]))
            doubtful = ~beyond(out if len(rows) == len(out) else out[rows], limit[rows].astype(out.dtype))
            if any_off:
                doubtful |= a.off_flat[top + rows, None] | b.off_flat[left : left + out.shape[1]]
            i, j = np.divmod(np.flatnonzero(doubtful), out.shape[1])
            out[rows[i], j] = self.score(queries, top + rows[i], left + j)[similarity]

        return white._replace(tile=tile)

    def _fill_in_blocks(self, queries: Self, similarity: bool, top: int, left: int, out: np.ndarray) -> None:
        for i, down in queries[top : top + len(out)]._blocks():
            for j, across in self[left : left + out.shape[1]]._blocks():
                across.fill(down, similarity).tile(0, 0, part := np.empty((len(down), len(across)), out.dtype))
                out[i : i + len(down), j : j + len(across)] = part

    def candidates(self, queries: Self | None, goal: Goal) -> Iterator[Candidates]:
        """The Euclidean search chooses the strategy. Each block's best k hold the best k of all."""
        for first, block in self._blocks():
            if queries is None:  # First come the pairs within this block, and then those with the earlier ones.
                yield from ((first + left, first + right) for left, right in block._search.candidates(None, goal))
            for top, asking in (self[:first] if queries is None else queries)._blocks():
                yield from (
                    (top + left, first + right) for left, right in block._search.candidates(asking._white, goal)
                )

    usable = property(lambda self: self.rows.usable)
    first_copies = property(lambda self: self.rows.first_copies)
    dtype = property(lambda self: self.rows.dtype)


def _check(whitening: Whitening, rows: Vectors, source: Collection) -> None:
    if rows.width and len(rows) and rows.width != whitening.width:
        raise ValueError(f"this mahalanobis is for {whitening.width} columns, but {source.name} has {rows.width}.")
    require_room(source.name, 0 if rows.is_sparse else len(rows), rows.width)


@dataclass(eq=False, repr=False)
class Unlearnt(Dense):
    """Too few items to learn from. They can be held and counted, as an `Index` may grow, but no pair has a value."""

    refusal: str = ""

    def score(self, queries: Self, left: np.ndarray, right: np.ndarray) -> Scores:
        if len(left):
            raise ValueError(self.refusal)
        return Scores(np.empty(0), np.empty(0))

    def fill(self, queries: Self, similarity: bool) -> Filler:
        raise ValueError(self.refusal)

    def choose(self, queries: Self, goal: Goal) -> str:
        return "every pair"
