"""The best k by cosine among short texts, in which a token nearly always has the same weight.

A row's weight for a token is then a few times the least that any row has, and becomes so many flags. A common flag is
a column of bits, which one instruction adds to a register of byte-sized sums, and a rare one is a list of rows.
The sums round up, so they bound the cosines. Rows are scored in the order of that bound, until it falls too low.
"""

import functools
import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from howalike.kernels import top_k
from howalike.kernels.goal import Goal
from howalike.kernels.sparse.postings import Postings, frequencies, invert
from howalike.kernels.sparse.rows import LANES, Bags, weight
from howalike.kernels.sparse.scoring import Formula, pair_scorer
from howalike.runtime import threads
from howalike.runtime.compiling import inline, kernel
from howalike.runtime.lanes import lane_count, load, lowest_bit, peek, poke, prefetch, splat, store
from howalike.runtime.lanes.arrays import aligned_zeros
from howalike.runtime.lanes.bitwise import add_where, largest_lane
from howalike.runtime.lanes.building import BYTES
from howalike.runtime.lanes.floats import largest_across

_BLOCK = 8 * BYTES  # rows whose bits fill a register
_COMMON = 0.014  # the share of rows at which a flag's bits cost less to add than its list
_PART = 2**17  # rows whose bits stay in the cache while the queries take turns
_LONGEST = 80  # tokens in the average row, past which bytes are too coarse
_MOST_FLAGS = 1.5  # for each weight, past which they are too unequal
_WHOLE, _FULL = 250, 255  # the sum of a row that has all of the query's tokens; and of one that may have any amount
_BATCH = 6  # rows
_ROUNDING = 1e-6  # of float32, and some


class Flags(NamedTuple):
    firsts: np.ndarray  # token t has the flags from firsts[t] to firsts[t + 1]
    worths: np.ndarray  # the weight that each of a token's flags stands for
    offsets: np.ndarray  # flag f is in rows[offsets[f] : offsets[f + 1]]
    rows: np.ndarray


class Flagged(NamedTuple):
    """A part of the rows, in order of length, so that those of a block are about as long."""

    bags: Bags
    order: np.ndarray  # the number that each row had
    places: np.ndarray  # the place of each, in the order of those numbers
    scales: np.ndarray  # 1 over the length of each block's first row
    flags: Flags
    columns: np.ndarray  # for each flag, its row of `bits`, or -1
    bits: np.ndarray


class _Scratch(NamedTuple):
    sums: np.ndarray  # one for each row
    tops: np.ndarray  # the largest sum in each block
    bounds: np.ndarray  # and that, over the length of the block's first row
    starts: np.ndarray  # of the bits of the query's common flags
    amounts: np.ndarray  # what each of those adds
    batch: np.ndarray
    terms: np.ndarray


@kernel
def _list_flags(postings: Postings, flags: Flags) -> bool:
    """A token's next flag goes to the rows that its flags so far fall short of. Gives whether all had room."""
    (offsets, rows, weights, _), flag, end = postings, 0, 0
    for token in range(len(flags.worths)):
        start, stop, least = offsets[token], offsets[token + 1] - 1, np.inf
        for p in range(start, stop):
            least = min(least, peek(weights, p))
        flags.worths[token] = least if stop > start else 0
        while stop > start:
            if end + stop - start > len(flags.rows):
                return False
            flag, kept = flag + 1, start
            reached = least * (flag - flags.firsts[token]) * (1 + _ROUNDING)
            for p in range(start, stop):
                poke(flags.rows, end + p - start, peek(rows, p))
                poke(rows, kept, peek(rows, p))
                poke(weights, kept, peek(weights, p))
                kept += peek(weights, p) > reached
            end, stop = end + stop - start, kept
            flags.offsets[flag] = end
        flags.firsts[token + 1] = flag
    return True


@kernel
def _set_bits(flags: Flags, common: np.ndarray, bits: np.ndarray) -> None:
    for column in range(len(common)):
        for p in range(flags.offsets[common[column]], flags.offsets[common[column] + 1]):
            block, place = divmod(flags.rows[p], _BLOCK)
            bits[column, block * BYTES + place % BYTES] |= 1 << place // BYTES


def prepare(bags: Bags, vocabulary: int) -> list[Flagged] | None:
    """For rows without a negative weight, unless they are long or their weights are unequal."""
    count, tokens, tame = len(bags.totals), (bags.ends - bags.starts).sum(), (bags.totals > 1e-8) & (bags.totals < 1e15)
    parts = threads.blocks(count, -(-count // -(-count // _PART)))
    if tokens > _LONGEST * count or not tame.all() or (len(parts) - 1) * vocabulary > tokens:  # Each lists them all.
        return None
    flagged = threads.run(lambda start, stop: _flagged(bags.take(slice(start, stop)), start, vocabulary), parts)
    return [part for part in flagged if part] if all(flagged) else None


def _flagged(bags: Bags, first: int, vocabulary: int) -> Flagged | None:
    count, counts = len(bags.totals), frequencies(bags, vocabulary)
    order, places, room = bags.totals.argsort(), np.empty(count, np.int64), int(_MOST_FLAGS * counts.sum())
    bags, places[order] = bags.take(order), np.arange(count)
    postings, firsts = invert(bags, counts, np.ones(count), np.float32), np.zeros(vocabulary + 1, np.int64)
    flags = Flags(firsts, np.empty(vocabulary), np.zeros(room + 1, np.int64), np.empty(room, np.int32))
    if not _list_flags(postings, flags):
        return None
    flags = flags._replace(offsets=flags.offsets[: firsts[-1] + 1].copy())
    common, columns = np.flatnonzero(np.diff(flags.offsets) > max(_COMMON * count, 16)), np.full(firsts[-1], -1)
    columns[common] = np.arange(len(common))
    bits = aligned_zeros((len(common), (count // _BLOCK + 1 | 1) * BYTES), np.uint8)  # An odd stride suits the cache.
    _set_bits(flags, common, bits)
    return Flagged(bags, first + order, places, postings.scales[::_BLOCK].copy(), flags, columns, bits)


@inline
def _add_bits(bits: np.ndarray, count: int, work: _Scratch) -> None:
    """Add the first `count` amounts to the sums, and fill in the tops."""
    sums = work.sums
    for block in range(bits.shape[1] // BYTES):
        to = block * _BLOCK
        a, b, c, d = load(sums, to), load(sums, to + BYTES), load(sums, to + 2 * BYTES), load(sums, to + 3 * BYTES)
        to += 4 * BYTES
        e, f, g, h = load(sums, to), load(sums, to + BYTES), load(sums, to + 2 * BYTES), load(sums, to + 3 * BYTES)
        for n in range(count):
            at, amount = peek(work.starts, n) + block * BYTES, splat(sums, peek(work.amounts, n))
            prefetch(bits, at + 256)
            own = load(bits, at)
            a, b = add_where(own & 1, a, amount), add_where(own & 2, b, amount)
            c, d = add_where(own & 4, c, amount), add_where(own & 8, d, amount)
            e, f = add_where(own & 16, e, amount), add_where(own & 32, f, amount)
            g, h = add_where(own & 64, g, amount), add_where(own & 128, h, amount)
        eight = a, b, c, d, e, f, g, h
        for n in range(8 if count else 0):
            store(sums, block * _BLOCK + n * BYTES, eight[n])
        poke(work.tops, block, largest_lane(max(max(max(a, b), max(c, d)), max(max(e, f), max(g, h)))))


@inline
def _add_up(queries: Bags, q: int, items: Flagged, work: _Scratch) -> float:
    """Fill in the sums for a query. Gives the most that a unit of them adds to its product with a row."""
    (firsts, worths, offsets, rows), sums = items.flags, work.sums
    first, end, whole, count = queries.starts[q], queries.ends[q], 1e-20, 0
    while first < end and queries.tokens[first] < 0:
        first += 1
    for at in range(first, end):
        whole += weight(queries, at) * peek(worths, peek(queries.tokens, at))
        prefetch(rows, peek(offsets, peek(firsts, peek(queries.tokens, at))))
    for at in range(0, 8 * items.bits.shape[1], BYTES):
        store(sums, at, splat(sums, 0))
    for at in range(first, end):
        token = peek(queries.tokens, at)
        amount = min(int(weight(queries, at) * peek(worths, token) / whole * _WHOLE) + 1, _FULL)
        for flag in range(peek(firsts, token), peek(firsts, token + 1)):
            if peek(items.columns, flag) >= 0:
                work.starts[count], work.amounts[count] = peek(items.columns, flag) * items.bits.shape[1], amount
                count += 1
            else:
                for p in range(peek(offsets, flag), peek(offsets, flag + 1)):
                    poke(sums, peek(rows, p), min(peek(sums, peek(rows, p)) + amount, _FULL))
    _add_bits(items.bits, count, work)
    return whole / _WHOLE * (1 + 4 * _ROUNDING)


@inline
def _bound(items: Flagged, block: int, total: int) -> float:
    return math.inf if total == _FULL else total * peek(items.scales, block)


@inline
def _find(values: np.ndarray, at: int, wanted: Any) -> int:
    """Its first place from `at` on. There must be one."""
    while True:
        lanes = load(values, at) == wanted
        if lanes:
            return at + lowest_bit(lanes)
        at += lane_count(values)


@inline
def _best_block(bounds: np.ndarray) -> int:
    most = load(bounds, 0)
    for at in range(LANES, len(bounds), LANES):
        most = max(most, load(bounds, at))
    return _find(bounds, 0, largest_across(most))


@inline
def _take_top(block: int, work: _Scratch) -> int:
    """A row with the block's largest sum, which is then cleared."""
    sums = work.sums
    row, most = _find(sums, block * _BLOCK, peek(work.tops, block)), splat(sums, 0)
    poke(sums, row, 0)
    for at in range(block * _BLOCK, (block + 1) * _BLOCK, BYTES):
        most = max(most, load(sums, at))
    poke(work.tops, block, largest_lane(most))
    return row


@inline
def _take_batch(items: Flagged, least: float, work: _Scratch) -> int:
    """The next rows whose bound is at least `least`. Fetching them from memory takes longer than scoring them."""
    bags, count = items.bags, 0
    while count < _BATCH:
        block = _best_block(work.bounds)
        if peek(work.bounds, block) < max(least, 1e-30):
            break
        row = work.batch[count] = _take_top(block, work)
        poke(work.bounds, block, _bound(items, block, peek(work.tops, block)))
        for array in bags.starts, bags.ends, items.order:
            prefetch(array, row)
        prefetch(bags.totals, row)
        count += 1
    for row in work.batch[:count]:
        for step in range(0, 40, 8):
            prefetch(bags.tokens, peek(bags.starts, row) + step)
            prefetch(bags.weights, peek(bags.starts, row) + step)
    return count


@functools.cache
def _searcher(formula: Formula) -> Callable[..., None]:
    score_pair = pair_scorer(formula)

    @kernel
    def search_flags(queries: Bags, items: Flagged, goal: Goal, farthest: float, work: _Scratch, heaps: tuple) -> None:
        (values, best), count = heaps, len(items.order)
        for q in range(len(values)):
            unit = _add_up(queries, q, items, work) / math.sqrt(queries.totals[q])
            for item in range(min(goal.k, count) if goal.max_distance >= 1 and goal.min_similarity <= 0 else 0):
                if not peek(work.sums, items.places[item]):  # Of the rows that share nothing, the first win.
                    top_k.offer(values, best, q, 1.0, items.order[items.places[item]])
            work.bounds[:] = 0
            for block in range(len(items.scales)):
                poke(work.bounds, block, _bound(items, block, peek(work.tops, block)))
            taken = _BATCH
            while taken == _BATCH:
                taken = _take_batch(items, (1 - min(farthest, values[q, 0]) - 1e-12) / unit, work)
                for row in work.batch[:taken]:
                    distance, similarity = score_pair(queries, q, items.bags, row, 0.0, work.terms)
                    if distance <= goal.max_distance and similarity >= goal.min_similarity:
                        top_k.offer(values, best, q, distance, items.order[row])

    return search_flags


def search(queries: Bags, parts: list[Flagged], formula: Formula, goal: Goal) -> Iterator[tuple[Any, Any]]:
    """Each query's best k, among the items that meet the goal's thresholds."""
    longest, (columns, size) = (queries.ends - queries.starts).max(), np.max([own.bits.shape for own in parts], axis=0)
    blocks = -(-size // BYTES // LANES) * LANES
    scratch = threads.per_thread(
        lambda: _Scratch(
            sums=aligned_zeros((8 * size,), np.uint8),
            tops=np.empty(blocks, np.uint8),
            bounds=np.empty(blocks, np.float32),
            starts=np.empty(columns, np.int64),
            amounts=np.empty(columns, np.uint8),
            batch=np.empty(_BATCH, np.int64),
            terms=np.empty(longest + 1),
        )
    )

    def work(start: int, stop: int) -> tuple[np.ndarray, np.ndarray]:
        heaps, own = top_k.empty_heaps(stop - start, goal.k), queries.take(slice(start, stop))
        for items in parts:
            _searcher(formula)(own, items, goal, goal.farthest("complement"), scratch(), heaps)
        left, places = (heaps[1] != top_k.UNFILLED).nonzero()
        return left + start, heaps[1][left, places]

    height = min(512, 2**19 / goal.k, 2**14 / len(parts), len(queries.totals) / threads.workers() + 16)
    return threads.stream(work, threads.blocks(len(queries.totals), height), "Searching")
