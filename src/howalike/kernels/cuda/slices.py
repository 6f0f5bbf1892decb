"""The bit-sliced filter, in which each bit of a warp's 32 words stands for one of a slab's 1,024 items.

A warp adds up just the columns that its query has set. The counts lie on their side, a plane for each binary digit,
and only those that reach the least number that could be enough are read out and scored.
"""

import functools
from typing import Any, NamedTuple

import numpy as np
from numba import cuda

from howalike.kernels.cuda.rows import Placed
from howalike.kernels.cuda.shortlist import Shortlist, note
from howalike.kernels.sparse.scoring import Formula, on_counts
from howalike.runtime.cuda.compiling import Kernel, gpu_kernel
from howalike.runtime.cuda.warps import WARP, lane

SLAB = 1024  # items, and also the queries that a block takes through them
BATCH = 16  # columns that are added at once


class Queries(NamedTuple):
    columns: Any  # those that each has set, and then a blank one; as pairs of uint32, each times WARP
    sizes: Any
    limits: Any


class Items(NamedTuple):
    """Sorted by size, so that a slab's sizes are alike."""

    slabs: Any  # [slab, column * WARP + lane], with a blank column last
    sizes: Any
    order: Any  # the number that each had before


@gpu_kernel()
def list_columns(rows: Placed, columns: Any) -> None:
    query, count = cuda.grid(1), 0
    for at in range(rows.array.shape[1] if query < len(columns) else 0):
        word = rows.array[rows.numbers[query], at]
        while word:
            columns[query, count] = (32 * at + cuda.ffs(word) - 1) * WARP
            word, count = np.uint32(word & (word - 1)), count + 1


@gpu_kernel()
def slice_rows(rows: Placed, slabs: Any) -> None:
    """Each thread turns one word of 32 rows on its side."""
    slab, at = divmod(cuda.grid(1) // WARP, rows.array.shape[1])
    if slab >= len(slabs):
        return
    words = cuda.local.array(32, np.uint32)
    for n in range(32):
        item = slab * SLAB + lane() * 32 + n
        words[n] = rows.array[rows.numbers[item], at] if item < len(rows.numbers) else np.uint32(0)
    for bit in range(32):
        word = np.uint32(0)
        for n in range(32):
            word = np.uint32(word | (words[n] >> bit & 1) << n)
        slabs[slab, (32 * at + bit) * WARP + lane()] = word


def _carry(planes: Any, digit: int, a: Any, b: Any) -> Any:
    """Add two words to a plane, and give what goes over to the next."""
    c = planes[digit]
    planes[digit] = a ^ b ^ c
    return np.uint32(a & b | c & (a ^ b))


def _two(planes: Any, words: Any, columns: Any, at: int) -> Any:
    pair = columns[np.uint32(at)]
    return _carry(planes, 0, words[np.uint32(pair)], words[np.uint32(pair >> np.uint64(32))])


def _eight(planes: Any, words: Any, columns: Any, at: int) -> Any:
    early = _carry(planes, 1, _two(planes, words, columns, at), _two(planes, words, columns, at + 1))
    late = _carry(planes, 1, _two(planes, words, columns, at + 2), _two(planes, words, columns, at + 3))
    return _carry(planes, 2, early, late)


@functools.cache
def scanner(formula: Formula, monotone: bool, digits: int) -> Kernel:
    """For queries whose sizes have at most so many binary `digits`, from 4 up."""
    score_counts = on_counts(formula)

    def least_shared(size: float, smallest: float, largest: float, width: float, limit: float) -> int:
        """The fewest shared bits that could bring an item of these sizes within `limit`, or more than it can have."""
        low, high = int(max(0.0, size + smallest - width)), int(min(size, largest)) + 1
        while monotone and low < high:
            middle = (low + high) >> 1
            if score_counts(float(middle), size, max(smallest, float(middle)), width)[0] > limit:
                low = middle + 1
            else:
                high = middle
        return low

    def add_up(planes: Any, words: Any, columns: Any, size: int) -> None:
        for digit in range(digits):
            planes[digit] = 0
        for at in range(0, (size + 1) >> 1, BATCH // 2):
            over = _carry(planes, 3, _eight(planes, words, columns, at), _eight(planes, words, columns, at + 4))
            for digit in range(4, digits):
                over = _carry(planes, digit, over, np.uint32(0))

    def at_least(planes: Any, least: int) -> Any:
        enough = np.uint32(0xFFFFFFFF)
        for digit in range(digits):
            enough = np.uint32(enough & planes[digit] if least >> digit & 1 else enough | planes[digit])
        return enough

    def count_at(planes: Any, bit: int) -> float:
        count = np.int64(0)
        for digit in range(digits):
            count |= (np.int64(planes[digit]) >> bit & 1) << digit
        return float(count)

    @gpu_kernel(SLAB)
    def scan_bits(queries: Queries, items: Items, width: float, found: Shortlist) -> None:
        fewest, planes = cuda.shared.array(SLAB, np.int32), cuda.local.array(digits, np.uint32)
        slab, block = divmod(cuda.blockIdx.x, -(-len(queries.sizes) // SLAB))
        top, first, last = block * SLAB, slab * SLAB, min((slab + 1) * SLAB, len(items.sizes)) - 1
        query = top + cuda.threadIdx.x
        if query < len(queries.sizes):
            size, smallest, largest = queries.sizes[query], items.sizes[first], items.sizes[last]
            least = least_shared(size, smallest, largest, width, queries.limits[query])
            fewest[cuda.threadIdx.x] = least if least <= min(size, largest) else -1
        cuda.syncthreads()
        words = items.slabs[slab, lane() :]
        for query in range(top + cuda.threadIdx.x // WARP, min(top + SLAB, len(queries.sizes)), SLAB // WARP):
            least, size = fewest[query - top], queries.sizes[query]
            if least < 0:
                continue
            add_up(planes, words, queries.columns[query], int(size))
            enough = at_least(planes, least)
            while enough:
                bit, enough = cuda.ffs(enough) - 1, np.uint32(enough & (enough - 1))
                item = first + lane() * 32 + bit
                if item > last:
                    break
                if not score_counts(count_at(planes, bit), size, items.sizes[item], width)[0] > queries.limits[query]:
                    note(found, query, items.order[item])

    return scan_bits
