"""A metric on bags as a measure and a tiling of 32-bit words, whose parameter `p` is the number of bits in a row."""

import functools
from typing import Any

import numpy as np
from numba import cuda

from howalike.kernels.dense.exact import Measure, Row
from howalike.kernels.dense.tiles import Tiling
from howalike.kernels.sparse.scoring import Formula, on_counts
from howalike.runtime.cuda.warps import WARP, lane, sum_across


def _add_shared(total: Any, x: Any, y: Any, w: Any, p: float) -> Any:
    return np.uint32(total + cuda.popc(np.uint32(x & y)))


def _add(a: Any, b: Any) -> Any:
    return np.uint32(a + b)


def shared_bits(x: Row, y: Row, w: Row, p: float) -> tuple[float, float]:
    total = np.uint32(0)
    for at in range(lane(), len(x), WARP):
        total = _add_shared(total, x[at], y[at], w, p)
    return sum_across(np.float64(total)), 0.0


@functools.cache
def on_words(formula: Formula) -> tuple[Measure, Tiling]:
    score_counts = on_counts(formula)

    def finish(total: Any, size_x: float, size_y: float, p: float) -> tuple[float, float]:
        return score_counts(np.float64(total), size_x, size_y, p)

    def measure(x: Row, y: Row, w: Row, p: float) -> tuple[float, float]:
        return finish(shared_bits(x, y, w, p)[0], shared_bits(x, x, w, p)[0], shared_bits(y, y, w, p)[0], p)

    return measure, Tiling(_add_shared, finish, shared_bits, _add)
