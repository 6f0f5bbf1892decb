"""A shortlist for the best k, or for a threshold too low to join on, under any formula that grows with what is shared.

Rows are taken a tile at a time, and what they share with a query is bounded in three steps:

1. The postings of the query's rare tokens are added into float32 sums. The common tokens can add no more than
   the product of their lengths in the two rows. The metric's own ratio tests a register of such bounds at once.
2. Common tokens would have the longest postings, so they are kept as dense columns of weights, rounded up to
   8 bits. Where any row of a stride has passed, the query's columns are added in and the test is repeated.
3. A row that passes again gets its true common weights, unless 8 bits were all but true already.
   It is listed if, given the rounding, it may beat the k-th best.
"""

import functools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from howalike.kernels.sparse.columns import STRIDE, Scanned
from howalike.kernels.sparse.postings import nonzero32
from howalike.kernels.sparse.rows import LANES, Bags, weight
from howalike.kernels.sparse.scoring import Formula, on_counts, term
from howalike.kernels.sparse.steps import Queries, add_columns, add_postings, common_share, rounding, start_queries
from howalike.kernels.top_k import offer
from howalike.runtime import threads
from howalike.runtime.compiling import inline, kernel
from howalike.runtime.lanes import load, lowest_bit, peek, poke, prefetch, splat, store
from howalike.runtime.lanes.arrays import aligned_zeros

_TILE = 8192
_ROUGH = 0.005  # the excess in a cosine at which step 3 costs less than the candidates that it rules out


class _Test(NamedTuple):
    total: np.float32
    universe: np.float32
    cut: np.float32  # the similarity to beat
    least: np.float32  # the lead that passes
    rough: bool  # step 3 is left out


class _Scratch(NamedTuple):
    sums: np.ndarray  # one for each row, and all 0 between uses
    strides: np.ndarray  # the first rows of those that reach step 2
    passed: np.ndarray  # rows of a tile that reach step 3
    shared: np.ndarray  # and their sums, from step 1 or from both steps
    out: np.ndarray
    lows: np.ndarray  # the least distance that each listed pair may have


@functools.cache
def _scanner(formula: Formula) -> Callable[..., int]:
    squared, ratio, unit, score_counts = formula.squared, formula.ratio, formula.unit, on_counts(formula)

    @inline
    def lead(most: Any, items: Scanned, row: int, test: _Test) -> Any:
        """For a register of rows that share `most`: above 0 where the similarity is above the cut."""
        total, universe, cut = test.total, test.universe, test.cut
        if unit:
            return most - cut
        totals = load(items.totals, row)
        if not squared:
            most = min(most, min(totals, total))
        numerator, denominator = ratio(most, splat(most, total), totals, splat(most, universe))
        return numerator - denominator * cut

    @inline
    def test_strides(items: Scanned, tile: int, end: int, rest: np.float32, test: _Test, work: _Scratch) -> int:
        """Step 1's test. It lists the strides that pass, and clears the sums of the others."""
        sums, count = work.sums, 0
        for row in range(tile, end, STRIDE):
            best = splat(sums, -np.inf)
            for n in range(0, STRIDE, LANES):
                if unit:  # the test is the same for every row, so four registers can take it as one
                    best = max(best, load(sums, row - tile + n))
                else:
                    most = load(sums, row - tile + n) + term(squared, load(items.rests, row + n), rest)
                    best = max(best, lead(most, items, row + n, test))
            if unit:
                best = lead(best + load(items.rests, row >> 2) * rest, items, row, test)
            if best >= test.least:
                poke(work.strides, count, row)
                count += 1
            else:
                for n in range(0, STRIDE, LANES):
                    store(sums, row - tile + n, splat(sums, 0))
        return count

    @inline
    def test_rows(common: tuple, items: Scanned, tile: int, row: int, test: _Test, sums: np.ndarray) -> int:
        """Step 2's test, as a bit for each row of a stride."""
        hits = 0
        for quarter in range(4):
            at = row + quarter * LANES
            most = load(sums, at - tile) + common[quarter]
            if unit and test.rough:
                store(sums, at - tile, most)
            hits |= (lead(most, items, at, test) >= test.least) << quarter * LANES
        return hits

    @inline
    def filter_rows(queries: Queries, q: int, items: Scanned, tile: int, end: int, test: _Test, work: _Scratch) -> int:
        """Fill `work.passed` with the rows of a tile that pass both tests, and clear its sums."""
        count = 0
        for n in range(test_strides(items, tile, end, np.float32(queries.facts[q, 2]), test, work)):
            row = peek(work.strides, n)
            hits = test_rows(add_columns(queries, q, items, row), items, tile, row, test, work.sums)
            while hits and row + lowest_bit(hits) < end:
                j, hits = row + lowest_bit(hits), hits & (hits - 1)
                work.passed[count], work.shared[count] = j, peek(work.sums, j - tile)
                count += 1
                if not test.rough:
                    prefetch(items.bags.ends, j)
            for at in range(0, STRIDE, LANES):
                store(work.sums, row - tile + at, splat(work.sums, 0))
        return count

    @inline
    def distance_of(shared: float, total: float, items: Scanned, j: int, universe: float) -> float:
        return 1 - shared if unit else score_counts(shared, total, items.bags.totals[j], universe)[0]

    @inline
    def first_guess(queries: Queries, q: int, items: Scanned, sums: np.ndarray) -> float:
        """A distance that k rows reach by the query's rarest tokens alone, which saves most of closing in on it."""
        (offsets, rows, weights, _), first = items.postings, queries.rare[q, 0]
        tokens, last, budget = queries.bags.tokens, first, 32 * queries.values.shape[1]
        while last < queries.rare[q, 1]:
            token, own = tokens[last], nonzero32(weight(queries.bags, last) * queries.facts[q, 0])
            budget -= offsets[token + 1] - offsets[token]
            if budget < 0:
                break
            for p in range(offsets[token], offsets[token + 1] - 1):
                poke(sums, peek(rows, p), peek(sums, peek(rows, p)) + term(squared, own, peek(weights, p)))
            last += 1
        for at in range(first, last):
            for p in range(offsets[tokens[at]], offsets[tokens[at] + 1] - 1):
                j = peek(rows, p)
                distance = distance_of(float(peek(sums, j)), queries.facts[q, 1], items, j, 0.0)
                poke(sums, j, 0)
                if distance < min(queries.values[q, 0], 1.0):
                    offer(queries.values, queries.indices, q, distance, 0)
        guess = queries.values[q, 0]
        queries.values[q, :] = np.inf
        return guess

    @kernel
    def scan(queries: Queries, items: Scanned, universe: float, positive: bool, work: _Scratch) -> int:
        """`positive` says that rows with nothing in common have similarity 0, and no others have."""
        bags, k, found, tile = items.bags, queries.values.shape[1], 0, 0
        counted = not unit and len(queries.bags.weights) + len(bags.weights) == 0  # then the sums are exact
        for q in range(len(queries.worst) if k and positive else 0):
            guess = first_guess(queries, q, items, work.sums) + rounding(queries, q)
            queries.worst[q] = min(queries.worst[q], guess)
        widest = max(512, min(_TILE, 2**20 // (len(items.steps) + 1) & -512))  # its columns stay in the cache
        while tile < queries.stops[-1]:
            size = min(widest, max(512, 3 * tile)) if k else widest  # small tiles first, to find a k-th best soon
            for q in range(len(queries.worst)):
                worst, total, rest = queries.worst[q], queries.facts[q, 1], queries.facts[q, 2]
                end = min(tile + size, queries.stops[q])
                added = add_postings(queries, q, items.postings, squared, tile, end, work.sums)
                strict = positive and worst <= 1  # then a row that shares nothing cannot win
                if strict and not added and not rest:
                    continue
                slack = 2.0**-17 if counted else rounding(queries, q)
                cut, least = (max(1 - worst - slack, 0.0), 2e-38) if strict else (max(1 - worst - slack, -2.0), 0.0)
                rough = unit and positive and queries.facts[q, 3] < _ROUGH
                test = _Test(np.float32(total), np.float32(universe), np.float32(cut), np.float32(least), rough)
                refine, excess = rest > 0 and not rough, queries.facts[q, 3] * rough
                passed = filter_rows(queries, q, items, tile, end, test, work)
                for n in range(passed):
                    j = work.passed[n]
                    shared = work.shared[n] + (common_share(queries, q, items, j, squared) if refine else 0.0)
                    distance = distance_of(shared, total, items, j, universe)
                    error = 0.0 if counted or (positive and shared == 0) else slack
                    if distance - error < worst:
                        work.out[found, 0], work.out[found, 1], work.lows[found] = q, j, distance - error
                        found += 1
                        most = min(distance + error + excess, 1.0 if positive else np.inf)
                        if k and offer(queries.values, queries.indices, q, most, j):
                            worst = min(worst, queries.values[q, 0])
                queries.worst[q] = worst
            tile += size
        return found

    return scan


def scan(
    queries: Bags | None, items: Scanned, formula: Formula, universe: float, positive: bool, farthest: float, k: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Batches of (query, item) within `farthest`, and if k is not 0, only those that may be among a query's best k.

    Without queries, each pair of items comes once.
    """
    bags, count = items.bags if queries is None else queries, len(items.scales)
    longest, columns = (bags.ends - bags.starts).max(), len(items.steps)
    block = max(1, min(len(bags.totals), 2**24 // count, 2**20 // max(longest, columns), 256))
    scratch = threads.per_thread(
        lambda: _Scratch(
            aligned_zeros(items.totals.shape, np.float32),
            np.empty(_TILE // STRIDE, np.int64),
            np.empty(_TILE, np.int64),
            np.empty(_TILE),
            np.empty((block * count, 2), np.int32),
            np.empty(block * count),
        )
    )
    scan_block = _scanner(formula)

    def work(start: int, stop: int) -> tuple[np.ndarray, np.ndarray]:
        own, stops = scratch(), np.arange(start, stop) if queries is None else np.full(stop - start, count)
        asking = start_queries(bags.take(slice(start, stop)), stops, items, formula, farthest + 1e-12, k)
        found = scan_block(asking, items, universe, positive, own)
        left, right = own.out[:found].T.astype(np.int64)
        kept = own.lows[:found] <= asking.worst[left]  # The k-th best may have come closer since a pair was listed.
        return left[kept] + start, right[kept]

    return threads.stream(work, threads.blocks(len(bags.totals), block), "Searching")
