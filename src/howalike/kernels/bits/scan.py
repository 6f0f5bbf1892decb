"""Searches and matrices on sliced bits.

For a search the items are sorted by size. A query must share some least number of bits with any item of a block to
reach the threshold, or to beat its k-th best so far. A block whose sizes rule that out is skipped, and in the others
that number is compared with all the counts at once.
"""

import functools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from howalike.kernels import top_k
from howalike.kernels.bits.rows import BitRows
from howalike.kernels.bits.slices import (
    BLOCK,
    GROUP,
    LANES,
    Sums,
    add_up,
    at_least,
    counts_at,
    depth_of,
    sliced,
    sums_for,
)
from howalike.kernels.goal import Goal
from howalike.kernels.sorting import order_of
from howalike.kernels.sparse.scoring import Formula, on_counts
from howalike.runtime import threads
from howalike.runtime.compiling import inline, kernel
from howalike.runtime.lanes import lowest_bit, peek, poke, prefetch, store

_SLACK = 1e-12  # rounding can put a pair this far ahead of one that shares more


class Sorted(NamedTuple):
    columns: np.ndarray
    order: np.ndarray
    sizes: np.ndarray


class Search(NamedTuple):
    goal: Goal
    farthest: float  # the goal, as a bound on the distance
    width: float
    monotone: bool  # sharing more never hurts a pair, and an item's other bits never help it
    self_join: bool  # the queries are the items, and each pair is wanted once


def prepare(items: BitRows) -> Sorted:
    order = order_of(items.sizes.astype(np.int64))
    return Sorted(sliced(items.words, order), order, items.sizes[order])


@functools.cache
def _scanner(formula: Formula) -> Callable[..., int]:
    score_counts = on_counts(formula)

    @inline
    def least_shared(guess: int, size: float, smallest: float, largest: float, width: float, limit: float) -> int:
        """The fewest shared bits that could bring an item of these sizes within `limit`, or more than it can have."""
        low, high = int(max(0.0, size + smallest - width)), int(min(size, largest))
        least = max(low, min(guess, high + 1))
        while least > low and score_counts(least - 1.0, size, max(smallest, least - 1.0), width)[0] <= limit:
            least -= 1
        while least <= high and score_counts(float(least), size, max(smallest, float(least)), width)[0] > limit:
            least += 1
        return least

    @kernel
    def scan_bits(
        sums: Sums,
        top: int,
        items: Sorted,
        blocks: np.ndarray,
        search: Search,
        least: np.ndarray,
        lanes: np.ndarray,
        values: np.ndarray,
        best: np.ndarray,
        found: np.ndarray,
    ) -> int:
        goal, farthest, k, total = search.goal, search.farthest, values.shape[1], 0
        for block in blocks:
            first, last = block * BLOCK, min((block + 1) * BLOCK, len(items.sizes)) - 1
            smallest, largest, waiting = items.sizes[first], items.sizes[last], 0
            while waiting < len(sums.sizes):
                count = 0
                while count < GROUP and waiting < len(sums.sizes):
                    size, limit = peek(sums.sizes, waiting), min(farthest, peek(values, waiting * k)) if k else farthest
                    if search.monotone:
                        fewest = least_shared(
                            peek(least, waiting), size, smallest, largest, search.width, limit + _SLACK
                        )
                        poke(least, waiting, fewest)
                    poke(sums.chosen, count, waiting)
                    count += peek(least, waiting) <= min(size, largest)
                    waiting += 1
                add_up(items.columns, block, sums, count)
                for slot in range(count):
                    query, depth = peek(sums.chosen, slot), depth_of(sums, slot)
                    enough = at_least(sums.planes, slot, depth, peek(least, query))
                    stop = min(last + 1, top + query) if search.self_join else last + 1
                    store(lanes, 0, enough)
                    live, bits = enough > 0, 0
                    while live:
                        bits, live = bits | peek(lanes, lowest_bit(live)), live & (live - 1)
                    while bits:
                        bit, bits = lowest_bit(bits), bits & (bits - 1)
                        counts = counts_at(sums.planes, slot, depth, bit)
                        store(lanes, 0, counts)
                        live = counts >= peek(least, query)
                        while live:
                            lane, live = lowest_bit(live), live & (live - 1)
                            item = first + bit * LANES + lane
                            if item >= stop:
                                break
                            distance, similarity = score_counts(
                                float(peek(lanes, lane)), peek(sums.sizes, query), peek(items.sizes, item), search.width
                            )
                            if not (distance <= goal.max_distance and similarity >= goal.min_similarity):
                                continue
                            if k:
                                top_k.offer(values, best, query, distance, peek(items.order, item))
                            else:
                                found[0, total], found[1, total] = query, item
                                total += 1
        return total

    return scan_bits


def scan(formula: Formula, queries: BitRows, items: Sorted, search: Search) -> Iterator[tuple[Any, Any]]:
    """The pairs that are wanted; with a k above 0, each query's best k in each stretch of the items."""
    scan_bits, block_count, k = _scanner(formula), len(items.columns), search.goal.k
    order = items.order if search.self_join else order_of(queries.sizes.astype(np.int64))
    share = -(-len(order) // threads.workers())
    height = max(1, min(256, max(share, GROUP), 2**20 // (k + int(queries.sizes.max()))))
    cost = height * (queries.sizes.mean() + 64)  # of a block
    stretch = int(max(1, min(2**26 / cost, block_count if k else 2**22 / (height * BLOCK))))
    if len(order) == height and cost * block_count > 2**17:
        stretch = min(stretch, -(-block_count // threads.workers()))
    room = threads.per_thread(lambda: np.empty((2, 0 if k else height * stretch * BLOCK), np.int32))

    def work(top: int, bottom: int, start: int, stop: int) -> tuple[np.ndarray, np.ndarray]:
        rows, found = order[top:bottom], room()
        sums = sums_for(queries.words, queries.sizes, rows)
        # Items of the queries' own size come first, because they soonest tighten the bound.
        middle = min(max(start, items.sizes.searchsorted(sums.sizes[len(rows) // 2]) // BLOCK), stop)
        blocks = np.concatenate([np.arange(middle, stop), np.arange(middle - 1, start - 1, -1)])
        least, (values, best) = np.zeros(len(rows), np.int64), top_k.empty_heaps(len(rows), k)
        total = scan_bits(sums, top, items, blocks, search, least, np.empty(LANES, np.uint32), values, best, found)
        if k:
            filled = best != top_k.UNFILLED
            return rows.repeat(k)[filled.ravel()], best[filled]
        return rows[found[0, :total]], items.order[found[1, :total]]

    pieces = [
        (top, bottom, *blocks)
        for top, bottom in threads.blocks(len(order), height)
        for blocks in threads.blocks(-(-bottom // BLOCK) if search.self_join else block_count, stretch)
    ]
    return threads.stream(work, pieces, "Searching")


@functools.cache
def _filler(formula: Formula, similarity: bool) -> Callable[..., None]:
    score_counts, side = on_counts(formula), int(similarity)

    @kernel
    def fill_bits(
        sums: Sums, columns: np.ndarray, sizes: np.ndarray, width: float, counts: Any, column: int, out: np.ndarray
    ) -> None:
        height, length = out.shape
        for block in range(column // BLOCK, (column + length - 1) // BLOCK + 1):
            start, stop = max(column, block * BLOCK), min(column + length, (block + 1) * BLOCK)
            for top in range(0, height, GROUP):
                count = min(GROUP, height - top)
                for slot in range(count):
                    sums.chosen[slot] = top + slot
                add_up(columns, block, sums, count)
                for slot in range(count):
                    depth, size, row = depth_of(sums, slot), sums.sizes[top + slot], (top + slot) * length - column
                    for bit in range(32):
                        for line in range(0, LANES, 8):  # the output arrives while the counts are worked out
                            prefetch(out, row + start + bit * LANES + line)
                        store(counts, bit * LANES, counts_at(sums.planes, slot, depth, bit))
                    for item in range(start, stop):
                        both = float(peek(counts, item - block * BLOCK))
                        poke(out, row + item, score_counts(both, size, peek(sizes, item), width)[side])

    return fill_bits


def filler(formula: Formula, width: int, a: BitRows, b: BitRows, similarity: bool) -> Callable[..., None]:
    fill_bits, columns = _filler(formula, similarity), sliced(b.words, np.arange(len(b.sizes)))

    def fill(row: int, column: int, out: np.ndarray) -> None:
        for top, bottom in threads.blocks(len(out), 2**22 / width):
            sums = sums_for(a.words, a.sizes, np.arange(row + top, row + bottom))
            fill_bits(sums, columns, b.sizes, float(width), np.empty(BLOCK, np.uint32), column, out[top:bottom])

    return fill
