"""What numbers and bits have in common on a GPU. Each stands on its backend for the CPU, which reads and scores."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Self

import cupy as cp
import numpy as np

from howalike.backends.base import Candidates, Filler, Prepared, Scores
from howalike.backends.cuda.rows import Rows
from howalike.backends.cuda.search import Method, search
from howalike.backends.dense.scorer import KernelSpec
from howalike.kernels.cuda import tiles
from howalike.kernels.cuda.rows import Measurer, Placed
from howalike.kernels.goal import Goal
from howalike.runtime import threads
from howalike.runtime.cuda.memory import download, finish_queued_work, free_bytes

_FETCHED_BYTES = 2**29  # of rows that come back to be scored, at once
_TILE = 2**21  # values


@dataclass(eq=False, repr=False)
class OnGpu(Prepared):
    rows: Rows
    cpu: Any  # the same rows for the CPU; or only the first, if they were given on the GPU
    spec: KernelSpec
    measurer: Measurer

    runs_on_gpu = True

    @abstractmethod
    def _for_cpu(self, rows: np.ndarray) -> Prepared:
        """Rows that have been fetched from the GPU."""

    @abstractmethod
    def _tile_types(self, queries: Self, out: type) -> tuple[type, type]:
        """For a tile of the type `out`: what its steps see, and what its finish does."""

    @abstractmethod
    def _methods(self, queries: Self) -> Callable[[Placed, Placed], Method]:
        """What gives the method for a block of the queries in a part of the items."""

    def _on_cpu(self, rows: np.ndarray) -> tuple[Prepared, np.ndarray]:
        """Items for the CPU that include these rows, and the place there of each."""
        if not self.rows.given_on_gpu:
            return self.cpu, self.rows.numbers(rows)
        values, places = self.rows.fetched(rows)
        return self._for_cpu(values), places

    def _fetchable(self, count: int) -> list[threads.Block]:
        return threads.blocks(count, min(_FETCHED_BYTES, free_bytes() / 8) / (self.rows.row_bytes + 64))

    def score(self, queries: Self, left: np.ndarray, right: np.ndarray) -> Scores:
        """Sums in another order would differ from the CPU's in their last bits."""
        out = np.empty((2, len(left)))
        for start, stop in self._fetchable(len(left)):
            (a, i), (b, j) = queries._on_cpu(left[start:stop]), self._on_cpu(right[start:stop])
            out[:, start:stop] = b.score(a, i, j)
        return Scores(*out)

    def _side(self, rows: Placed, dtype: type) -> tiles.Side:
        own, standard = self.spec.tiling.own, self.spec.standard  # type: ignore[union-attr]
        return tiles.Side(
            rows,
            self.measurer.each(own, rows)[0].astype(dtype, copy=False) if own else cp.empty(rows.size, dtype),
            self.measurer.each(standard, rows) if standard else cp.empty((0, 0)),
        )

    def _tile(self, types: tuple[type, type], a: Placed, b: Placed, report: Callable[..., None], target: Any) -> None:
        blocks = -(-b.size // tiles.SIDE), -(-a.size // tiles.SIDE)
        sides, w = (self._side(rows, types[1]) for rows in (a, b)), self.measurer.w.astype(types[0], copy=False)
        tiles.tiler(self.spec.tiling, types[0], report)(blocks, *sides, w, self.measurer.p, target)

    def fill(self, queries: Self, similarity: bool) -> Filler:
        """Each of the CPU's threads starts a tile, waits for it, and copies it out while others are under way."""
        report = tiles.keep_similarity if similarity else tiles.keep_distance
        share = free_bytes() / 4 / threads.workers()
        tallest = int(min(2**20, max(1, share / 2 / self.rows.row_bytes)))  # rows that one thread may send at once
        finish_queued_work()

        def tile(top: int, left: int, out: np.ndarray) -> None:
            types = self._tile_types(queries, out.dtype.type)
            for i, i_stop in threads.blocks(len(out), tallest):
                for j, j_stop in threads.blocks(out.shape[1], tallest):
                    a, b = queries.rows.placed(top + i, top + i_stop), self.rows.placed(left + j, left + j_stop)
                    self._tile(types, a, b, report, values := cp.empty((a.size, b.size), out.dtype))
                    out[i:i_stop, j:j_stop] = download(values)
            if np.isnan(out.min()):
                self.mend(queries, similarity, top, left, out)

        sent = self.rows.whole is None  # Then each tile sends its items anew, and a tall one does so less often.
        return Filler(tile, 1024 if sent else tiles.SIDE, int(max(2**16, min(_TILE, share / 8))))

    def candidates(self, queries: Self | None, goal: Goal) -> Iterator[Candidates]:
        methods, farthest = self._methods(self if queries is None else queries), goal.farthest(self.spec.conversion)
        return search(None if queries is None else queries.rows, self.rows, methods, goal.k, farthest)

    def _distances(self, a: Placed, b: Placed) -> cp.ndarray:
        return self.measurer.pairs(self.spec.measure, a, b)[0]

    def _passing(self, measure: Any) -> np.ndarray:
        """Which rows have a first value of `measure` above 0."""
        passing = np.empty(len(self), bool)
        for start, stop in self.rows.parts():
            passing[start:stop] = (self.measurer.each(measure, self.rows.placed(start, stop))[0] > 0).get()
        return passing

    @property
    def first_copies(self) -> np.ndarray:
        return self.rows.first_copies()

    @property
    def dtype(self) -> type:
        return self.cpu.dtype
