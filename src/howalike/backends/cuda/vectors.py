"""Dense rows of numbers on a GPU."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import cupy as cp
import numpy as np

from howalike.backends.base import NotOnGpu, Workload
from howalike.backends.cuda import products
from howalike.backends.cuda.prepared import OnGpu
from howalike.backends.cuda.rows import Rows
from howalike.backends.cuda.search import Error, Method
from howalike.backends.dense.filters import rounding
from howalike.backends.dense.matrices import fits_single
from howalike.backends.dense.prepared import Dense
from howalike.backends.dense.scorer import Scorer
from howalike.inputs.collection import Collection
from howalike.inputs.vectors import Vectors
from howalike.kernels.cuda import tiles
from howalike.kernels.cuda.rows import Measurer, Placed
from howalike.kernels.cuda.shortlist import Shortlist
from howalike.kernels.dense.exact import Measure, Row, peak, peak_measure


@functools.cache
def _is_ordinary(measure: Measure) -> Measure:
    """1 for a row that can match under any metric's rules."""

    def is_ordinary(x: Row, y: Row, w: Row, p: float) -> tuple[float, float]:
        return 1.0 if 0 < peak(x) < math.inf and math.isfinite(measure(x, y, w, p)[0]) else 0.0, 0.0

    return is_ordinary


def _shown_to_cpu(items: Collection, scorer: Scorer, convert: Any) -> tuple[Collection, cp.ndarray | None]:
    """Of an array on the GPU the CPU checks one row, unless it must convert them all, or name one that is negative."""
    array = items.stored
    if not isinstance(array, cp.ndarray) or convert or (not scorer.spec.signed and bool((array < 0).any())):
        return items, None
    return Collection(items.name, "array", array[:1].get()), array


def _rows(cpu: Dense, array: cp.ndarray | None) -> Rows:
    if not cpu.rows.is_dense:
        raise NotOnGpu("sparse arrays" if cpu.rows.is_sparse else "integers past 2^53")
    return Rows.of(cpu.rows.values if array is None else array, cpu.rows.values.dtype)


@dataclass(eq=False, repr=False)
class GpuVectors(OnGpu):
    cpu: Dense

    @classmethod
    def of(cls, scorer: Scorer, name: str, items: Collection, workload: Workload, convert: Any) -> Self:
        if scorer.spec.tiling is None:
            raise NotOnGpu(f"{name} with weights")
        shown, array = _shown_to_cpu(items, scorer, convert)
        cpu = Dense.of(scorer, name, shown, workload._replace(paired=True), convert)
        measurer = Measurer(cp.asarray(np.ones(cpu.rows.width) if scorer.w is None else scorer.w), float(scorer.spec.p))
        return cls(_rows(cpu, array), workload, cpu, scorer.spec, measurer)

    def encode(self, queries: Collection) -> Self:
        shown, array = _shown_to_cpu(queries, self.cpu.scorer, self.cpu.convert)
        cpu = self.cpu.encode(shown)
        has_width = self.rows.width or not cpu.rows.width
        measurer = self.measurer if has_width else self.measurer._replace(w=cp.ones(cpu.rows.width))
        return replace(self, rows=_rows(cpu, array), cpu=cpu, measurer=measurer)

    def _for_cpu(self, rows: np.ndarray) -> Dense:
        return replace(self.cpu, rows=Vectors(rows))

    def _tile_types(self, queries: Self, out: type) -> tuple[type, type]:
        all_single = np.float32 == out == self.rows.dtype == queries.rows.dtype
        dtype = np.float32 if all_single and fits_single(self.spec, self.cpu.scorer.w, self.rows.width) else np.float64
        return dtype, dtype

    def _error(self, queries: Placed, items: Placed, dtype: type) -> Error:
        """Twice that of the CPU's tiles, since here it may be reckoned from either side."""
        share, margin = rounding(self.spec, self.rows.width, dtype)
        if self.spec.geometry == "dot":
            own, theirs = (self.measurer.each(peak_measure, rows)[0] for rows in (queries, items))
            margin = margin + share * self.measurer.w.sum() * own * theirs.max()
        return Error(2 * share, 2 * margin)

    def choose(self) -> str:
        """The strategy for a search.

        Where the distance follows from a product, tensor cores bound it through "products" in float16, some tens of
        times quicker than it can be summed. Any other metric goes through the "tiles" of `cdist`.
        """
        suits = self.spec.geometry and self.rows.width <= products.WIDEST and self.workload.strategy != "tiles"
        return "products" if suits else "tiles"

    @functools.cached_property
    def _products(self) -> products.Products:
        sample, places = self._on_cpu(np.arange(0, len(self), len(self) // 64 + 1))
        return products.Products(self.cpu.scorer, self.measurer, sample.rows[places])

    def _methods(self, queries: Self) -> Callable[[Placed, Placed], Method]:
        types = self._tile_types(queries, np.float32)

        def method(block: Placed, part: Placed) -> Method:
            error = self._error(block, part, np.float64)
            if self.choose() == "products":
                return Method(self._products.sweeper(block, error), self._distances, error)
            tile_error = self._error(block, part, types[0])

            def sweep(strip: Placed, limits: cp.ndarray, found: Shortlist) -> None:
                target = tile_error.widened(limits).astype(types[0]), found
                self._tile(types, block, strip, tiles.note_if_within, target)

            return Method(sweep, self._distances, error)

        return method

    @property
    def usable(self) -> np.ndarray:
        if not self.rows.width:
            return np.zeros(len(self), bool)
        usable = self._passing(_is_ordinary(self.spec.measure))
        odd = np.flatnonzero(~usable)
        for start, stop in self._fetchable(len(odd)):
            rows, places = self._on_cpu(odd[start:stop])
            usable[odd[start:stop]] = rows[places].usable
        return usable
