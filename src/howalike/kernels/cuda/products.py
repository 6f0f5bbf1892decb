"""Either side of the tensor cores: rows as directions in float16, and the pairs that their cosines cannot rule out."""

import functools
import math
from typing import Any

import numpy as np
from numba import cuda

from howalike.kernels.cuda.rows import Placed
from howalike.kernels.cuda.shortlist import Shortlist, note
from howalike.kernels.dense.exact import Measure
from howalike.runtime.cuda.compiling import Kernel, gpu_kernel
from howalike.runtime.cuda.warps import WARP, lane, sum_across

LENGTH = 128.0  # of a direction: float16 then holds any product, and all but negligible parts are normal numbers
LONGEST = 1e12  # of a point, so that float32 holds the squares
ROWS = 32  # of cosines, for each thread


@functools.cache
def director(standard: Measure) -> Kernel:
    """The kernel that splits each point, (standard row - frame[0]) * frame[1], into a direction and a length.

    A point that is too long, or undefined, gets a length of NaN.
    """

    @gpu_kernel()
    def to_directions(rows: Placed, w: Any, p: float, frame: Any, directions: Any, lengths: Any) -> None:
        n = cuda.grid(1) // WARP
        if n >= len(lengths):
            return
        x, square = rows.array[rows.numbers[n]], 0.0
        scale, shift = standard(x, x, w, p)
        for k in range(lane(), len(x), WARP):
            value = ((x[k] - shift) * scale - frame[0, k]) * frame[1, k]
            square += value * value
        length = math.sqrt(sum_across(square))
        lengths[n], stretch = length if length < LONGEST else math.nan, LENGTH / length
        for k in range(lane(), directions.shape[1], WARP):
            known = k < len(x) and 1e-100 < length < LONGEST
            value = ((x[k] - shift) * scale - frame[0, k]) * frame[1, k] * stretch if known else 0.0
            directions[n, k] = cuda.libdevice.float2half_rn(np.float32(value))

    return to_directions


def _passing(word: Any, needs: Any, query: Any, lengths: tuple, error: Any) -> Any:
    """A bit for each of the four cosines in a word that may be large enough. NaN anywhere is."""
    own, floor, slope, bits = needs[0, query], needs[1, query], needs[2, query], np.uint32(0)
    for n in range(4):
        cosine = cuda.libdevice.half2float(np.int16(word >> np.uint64(16 * n)))
        if not own * lengths[n] * (cosine + error) < floor + slope * (lengths[n] * lengths[n]):
            bits = np.uint32(bits | 1 << n)
    return bits


@gpu_kernel(128)
def filter_cosines(words: Any, needs: Any, item_lengths: Any, error: Any, found: Shortlist) -> None:
    """Note each pair unless own |y| (cosine + error) < floor + slope |y|². `needs` has those three for each query."""
    column, last_query, last_item = np.uint32(cuda.grid(1)), len(words) - 1, len(item_lengths) - 1
    j, top = 4 * np.int64(column), cuda.blockIdx.y * ROWS
    if j > last_item:
        return
    j1, j2, j3 = min(j + 1, last_item), min(j + 2, last_item), min(j + 3, last_item)
    lengths = item_lengths[j], item_lengths[j1], item_lengths[j2], item_lengths[j3]
    for i in range(top, min(top + ROWS, last_query + 1), 8):
        bits = np.uint32(0)
        for m in range(8):  # Nothing is written here, so the eight loads can all be on their way at once.
            query = np.uint32(min(i + m, last_query))
            bits = np.uint32(bits | _passing(words[query, column], needs, query, lengths, error) << 4 * m)
        while bits:
            bit, bits = cuda.ffs(bits) - 1, np.uint32(bits & (bits - 1))
            if i + (bit >> 2) <= last_query and j + (bit & 3) <= last_item:
                note(found, i + (bit >> 2), j + (bit & 3))
