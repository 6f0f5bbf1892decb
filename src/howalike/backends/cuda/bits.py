"""Packed bits on a GPU."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import cupy as cp
import numpy as np

from howalike.backends.base import Filler, Workload
from howalike.backends.bits import PackedBits
from howalike.backends.cuda.prepared import OnGpu
from howalike.backends.cuda.rows import Rows
from howalike.backends.cuda.search import Error, Method
from howalike.backends.dense.scorer import KernelSpec
from howalike.backends.sparse.encoder import BagRules
from howalike.inputs.bits import Bits
from howalike.inputs.collection import Collection
from howalike.kernels.bits.rows import BitRows, as_words
from howalike.kernels.cuda import slices
from howalike.kernels.cuda.bits import on_words, shared_bits
from howalike.kernels.cuda.rows import Measurer, Placed
from howalike.kernels.cuda.shortlist import Shortlist
from howalike.runtime.cuda.warps import WARP

_WORD = np.dtype(np.uint32)
_ERROR = Error(1e-12, 1e-12)  # The counts are exact, but a GPU may fuse the arithmetic of a ratio.


def _shown_to_cpu(items: Collection) -> tuple[Collection, cp.ndarray | None]:
    """Of bits on the GPU the CPU checks one row. They are copied only if their rows are not whole 64-bit words."""
    if items.kind != "bits" or not isinstance(packed := items.values.stored, cp.ndarray):
        return items, None
    if packed.shape[1] % 8 or packed.data.ptr % 8 or not packed.flags.c_contiguous:
        packed, given = cp.zeros((len(packed), -(-packed.shape[1] // 8) * 8), np.uint8), packed
        packed[:, : given.shape[1]] = given
    return replace(items, values=Bits(items.values[:1].packed, items.values.width)), packed.view(_WORD)


def _rows(cpu: PackedBits, words: cp.ndarray | None) -> Rows:
    return Rows.of(cpu.rows.words.view(_WORD) if words is None else words, _WORD)


@dataclass(eq=False, repr=False)
class GpuBits(OnGpu):
    cpu: PackedBits

    @classmethod
    def of(cls, rules: BagRules, items: Collection, workload: Workload) -> Self:
        shown, words = _shown_to_cpu(items)
        cpu = PackedBits.of(rules, shown, workload._replace(paired=True))
        rows, (measure, tiling) = _rows(cpu, words), on_words(rules.formula)
        spec = KernelSpec(measure, tiling=tiling, conversion="complement")
        return cls(rows, workload, cpu, spec, Measurer(cp.empty(rows.width, _WORD), float(cpu.width)))

    def encode(self, queries: Collection) -> Self:
        shown, words = _shown_to_cpu(queries)
        cpu = self.cpu.encode(shown)
        return replace(self, rows=_rows(cpu, words), cpu=cpu)

    def _for_cpu(self, rows: np.ndarray) -> PackedBits:
        return replace(self.cpu, rows=BitRows(as_words(rows.view(np.uint8))))

    def _tile_types(self, queries: Self, out: type) -> tuple[type, type]:
        return np.uint32, np.float64

    def _undefined(self, start: int, count: int) -> np.ndarray:
        """Which of so many rows held NaN."""
        undefined = self.cpu.rows.undefined
        return np.empty(0, int) if undefined is None else undefined[self.rows.numbers(np.arange(start, start + count))]

    def fill(self, queries: Self, similarity: bool) -> Filler:
        filler = super().fill(queries, similarity)

        def tile(top: int, left: int, out: np.ndarray) -> None:
            filler.tile(top, left, out)
            out[queries._undefined(top, len(out))] = out[:, self._undefined(left, out.shape[1])] = np.nan

        return filler._replace(tile=tile)

    def _methods(self, queries: Self) -> Callable[[Placed, Placed], Method]:
        return self._sliced

    def _sliced(self, block: Placed, part: Placed) -> Method:
        """Always this: it reads fewer words than counting does, even where half the bits are set."""
        sizes, blank = self.measurer.each(shared_bits, block)[0], 32 * self.rows.width * WARP
        largest, rules = int(sizes.max()), self.cpu.rules
        columns = cp.full((block.size, (largest // slices.BATCH + 1) * slices.BATCH), blank, _WORD)
        slices.list_columns.over(block.size, block, columns)
        scan = slices.scanner(rules.formula, rules.monotone, -(-max(8, largest.bit_length()) // 4) * 4)

        def sweep(strip: Placed, limits: cp.ndarray, found: Shortlist) -> None:
            item_sizes = self.measurer.each(shared_bits, strip)[0]
            order, slabs = cp.argsort(item_sizes), cp.zeros((-(-strip.size // slices.SLAB), blank + WARP), _WORD)
            slices.slice_rows.over(len(slabs) * self.rows.width * WARP, strip.take(order), slabs)
            asking = slices.Queries(columns.view(np.uint64), sizes, _ERROR.widened(limits))
            blocks = len(slabs) * -(-block.size // slices.SLAB)
            scan((blocks,), asking, slices.Items(slabs, item_sizes[order], order), self.measurer.p, found)

        return Method(sweep, self._distances, _ERROR)

    @property
    def usable(self) -> np.ndarray:
        usable = self._passing(shared_bits)
        usable[self._undefined(0, len(self))] = False
        return usable
