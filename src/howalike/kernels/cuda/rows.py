"""Rows on the GPU, and a measure of pairs of them in float64, with a warp for each pair."""

import functools
from typing import Any, NamedTuple

import cupy as cp
import numpy as np
from numba import cuda

from howalike.kernels.copies import mix
from howalike.kernels.dense.exact import Measure, Row
from howalike.runtime.cuda.compiling import Kernel, gpu_kernel
from howalike.runtime.cuda.warps import WARP, lane, sum_across


class Placed(NamedTuple):
    """The rows array[numbers]. Choosing or shuffling rows copies none of them."""

    array: Any
    numbers: Any

    @property
    def size(self) -> int:
        return len(self.numbers)

    def take(self, chosen: Any) -> Placed:
        return Placed(self.array, self.numbers[chosen])


@functools.cache
def _measurer(measure: Measure) -> Kernel:
    @gpu_kernel()
    def measure_pairs(a: Placed, b: Placed, w: Any, p: float, out: Any) -> None:
        n = cuda.grid(1) // WARP
        if n < len(a.numbers):
            out[0, n], out[1, n] = measure(a.array[a.numbers[n]], b.array[b.numbers[n]], w, p)

    return measure_pairs


class Measurer(NamedTuple):
    """A metric's weights and its parameter, which every measure and step is given."""

    w: Any
    p: float

    def pairs(self, measure: Measure, a: Placed, b: Placed) -> cp.ndarray:
        """Both values of `measure` for each row of `a` and the row of `b` in the same place."""
        out = cp.empty((2, a.size))
        _measurer(measure).over(WARP * a.size, a, b, *self, out)
        return out

    def each(self, measure: Measure, rows: Placed) -> cp.ndarray:
        return self.pairs(measure, rows, rows)


# Measures on rows that are seen as unsigned integers


def hash_of(x: Row, y: Row, w: Row, p: float) -> tuple[float, float]:
    state = np.uint64(lane())
    for at in range(lane(), len(x), WARP):
        state = mix(state, np.uint64(x[at]))
    return sum_across(np.float64(mix(state, state >> np.uint64(17)) >> np.uint64(16))), 0.0


def words_that_differ(x: Row, y: Row, w: Row, p: float) -> tuple[float, float]:
    count = 0.0
    for at in range(lane(), len(x), WARP):
        count += x[at] != y[at]
    return sum_across(count), 0.0
