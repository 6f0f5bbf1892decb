"""A shortlist of every pair of bags whose Dice coefficient may reach a threshold c.

That is 2 * shared / (total_a + total_b), which is at most the cosine, shared / sqrt(total_a * total_b).
Two bounds, both from Cauchy-Schwarz, leave out nearly all pairs:

1. Rarest tokens first. If the first token that two rows share leaves fractions f and g of their totals,
   itself included, the cosine is at most sqrt(f * g). So a row is listed only under its first few
   tokens, and only rows in one list with f * g >= c * c are looked at.
2. Sketches. Tokens are dealt into buckets, and a row's sketch is its length within each, rounded up to
   7 bits. The product of two sketches is at least what they share, and tests a register of rows at once.
"""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from howalike.kernels.sorting import sort_by_high_bits
from howalike.kernels.sparse.rows import LANES, Bags, weight
from howalike.kernels.sparse.scoring import Formula, term
from howalike.runtime import threads
from howalike.runtime.compiling import inline, kernel
from howalike.runtime.lanes import dot4, load, lowest_bit, peek, poke, prefetch, splat, to_float
from howalike.runtime.lanes.arrays import aligned_zeros

MOST_TOKENS = 2**27  # an entry is (token, level, row) in 27 + 5 + 31 bits
_LEVELS = 32  # f is known to within a 32nd of the way from 1 to c * c, on a log scale
_PANEL = 2 * LANES
_EASE = 1e-5  # far above the float32 rounding in a sketch


class _Listed(NamedTuple):
    bags: Bags
    entries: np.ndarray  # of some of the tokens, and sorted, so each token's list runs from the highest f down
    sketches: np.ndarray  # four buckets to an int32
    scales: np.ndarray  # for each row, what one unit of its sketch is worth, and c * total / 2
    heads: np.ndarray  # each row's first token


@inline
def _token(entry: int) -> int:
    return entry >> 36


@inline
def _level(entry: int) -> int:
    return entry >> 31 & 31


@inline
def _row(entry: int) -> int:
    return entry & 0x7FFFFFFF


@kernel
def _list_rows(
    bags: Bags, squared: bool, fractions: np.ndarray, out: tuple, buckets: np.ndarray, start: int, stop: int
) -> None:
    """Each token belongs to one of the rows of `entries`. `scales` comes with each row's total in the second place."""
    entries, counts, sketches, scales = out
    width, parts = len(buckets), len(counts)
    for row in range(start, stop):
        first, end, share = bags.starts[row], bags.ends[row], 1 / bags.totals[row]
        left, level = 1.0, 0
        for at in range(first, end):
            while level < _LEVELS and left <= fractions[level + 1]:
                level += 1
            if level == _LEVELS:
                break
            if bags.tokens[at] >= 0:
                part = bags.tokens[at] & (parts - 1)
                entries[part, counts[part]] = np.int64(bags.tokens[at]) << 36 | level << 31 | row
                counts[part] += 1
            left -= term(squared, weight(bags, at), weight(bags, at)) * share
        largest = 0.0
        for at in range(first, end):
            bucket = peek(bags.tokens, at) & (width - 1)
            mass = peek(buckets, bucket) + term(squared, weight(bags, at), weight(bags, at)) * share
            poke(buckets, bucket, mass)
            largest = max(largest, mass)
        # Rounding up covers the sums' rounding too: it adds 0.001 of a unit at least.
        step, total = math.sqrt(largest) / 126, scales[row, 1]
        scale = np.float32(1 / step)
        scales[row, 0], scales[row, 1] = step * math.sqrt(total), fractions[_LEVELS // 2] * total / 2
        for bucket in range(width):
            length = math.sqrt(np.float32(peek(buckets, bucket))) * scale
            poke(sketches, row * width + bucket, np.int32(length + np.float32(1.001)) * (peek(buckets, bucket) > 0))
            poke(buckets, bucket, 0.0)


def _listed(bags: Bags, squared: bool, totals: Any, least: float, width: int, parts: int) -> list[_Listed]:
    """The tokens are shared out among `parts`, so that each can be sorted on its own thread."""
    sizes, fractions = bags.ends - bags.starts, least ** np.linspace(0, 2, _LEVELS + 1)
    sketches, scales = aligned_zeros((len(sizes), width), np.uint8), np.empty((len(sizes), 2), np.float32)
    scales[:, 1] = totals

    def list_rows(start: int, stop: int) -> list[np.ndarray]:
        entries, counts = np.empty((parts, sizes[start:stop].sum()), np.int64), np.zeros(parts, np.int64)
        _list_rows(bags, squared, fractions, (entries, counts, sketches, scales), np.zeros(width), start, stop)
        return [own[:count].copy() for own, count in zip(entries, counts)]

    def sort(*blocks: np.ndarray) -> _Listed:
        return _Listed(bags, sort_by_high_bits(np.concatenate(blocks), 31), sketches.view(np.int32), scales, heads)

    heads = bags.tokens.take(bags.starts)
    return threads.run(sort, list(zip(*threads.run(list_rows, threads.blocks_by_cost(sizes, 2**17), "Indexing"))))


@kernel
def _count_partners(queries: np.ndarray, items: np.ndarray, alone: bool, counts: np.ndarray) -> None:
    """For each entry of `items`, how many from the head of the queries' list for that token pass bound 1."""
    first = last = 0
    for n in range(len(items)):
        token = _token(items[n])
        if n == 0 or token != _token(items[n - 1]):
            first = last
            while first < len(queries) and _token(queries[first]) < token:
                first += 1
            last = first
            while last < len(queries) and _token(queries[last]) == token:
                last += 1
        while last > first and _level(queries[last - 1]) + _level(items[n]) >= _LEVELS:
            last -= 1
        counts[n] = (min(last, n) if alone else last) - first


@inline
def _first_shared(queries: _Listed, i: int, items: _Listed, j: int, token: int) -> int:
    """The first token of two rows that share `token`."""
    heads = peek(queries.heads, i), peek(items.heads, j)
    if (heads[0] == heads[1]) | (max(heads) == token):  # mostly so, and then the rows need not be fetched
        return max(heads)
    a, b = queries.bags, items.bags
    p, q = a.starts[i], b.starts[j]
    while peek(a.tokens, p) != peek(b.tokens, q):
        behind = peek(a.tokens, p) < peek(b.tokens, q)
        p, q = p + behind, q + (not behind)
    return peek(a.tokens, p)


@kernel
def _join(
    queries: _Listed, items: _Listed, alone: bool, counts: np.ndarray, scratch: tuple, head: int, start: int, stop: int
) -> int:
    """Test the items' entries from `start` to `stop`, a panel at a time. `head` follows in the queries' entries."""
    panel, own_scales, out = scratch
    found, words = 0, items.sketches.shape[1]
    while start < stop:
        token, size, partners = _token(items.entries[start]), 0, 0
        while size < _PANEL and start + size < stop and _token(items.entries[start + size]) == token:
            partners = max(partners, counts[start + size])
            size += 1
        if partners:
            while _token(queries.entries[head]) < token:
                head += 1
            for lane in range(size):
                ahead = _row(items.entries[min(start + lane + _PANEL, len(counts) - 1)])
                prefetch(items.sketches, ahead * words)
                prefetch(items.scales, 2 * ahead)
                prefetch(items.heads, ahead)
                j = _row(items.entries[start + lane])
                poke(own_scales, lane, peek(items.scales, 2 * j))
                poke(own_scales, _PANEL + lane, peek(items.scales, 2 * j + 1))
                for word in range(words):
                    poke(panel, word * _PANEL + lane, peek(items.sketches, j * words + word))
        for n in range(head, head + partners):
            prefetch(queries.sketches, _row(peek(queries.entries, min(n + 8, head + partners - 1))) * words)
            i = _row(peek(queries.entries, n))
            low = high = low2 = high2 = splat(panel, 0)
            for word in range(0, words, 2):
                own = splat(panel, peek(queries.sketches, i * words + word))
                low = dot4(low, own, load(panel, word * _PANEL))
                high = dot4(high, own, load(panel, word * _PANEL + LANES))
                own = splat(panel, peek(queries.sketches, i * words + word + 1))
                low2 = dot4(low2, own, load(panel, (word + 1) * _PANEL))
                high2 = dot4(high2, own, load(panel, (word + 1) * _PANEL + LANES))
            step, half = peek(queries.scales, 2 * i), peek(queries.scales, 2 * i + 1)
            hits = to_float(low + low2) * step * load(own_scales, 0) >= load(own_scales, _PANEL) + half
            hits |= (
                to_float(high + high2) * step * load(own_scales, LANES) >= load(own_scales, _PANEL + LANES) + half
            ) << LANES
            hits &= (1 << size) - 1
            if alone and n >= start:
                hits &= -2 << (n - start)
            while hits:
                at, hits = start + lowest_bit(hits), hits & (hits - 1)
                j = _row(items.entries[at])
                # A pair meets under each token that it shares, and is reported under the first.
                if n - head < counts[at] and _first_shared(queries, i, items, j, token) == token:
                    out[found, 0], out[found, 1] = i, j
                    found += 1
        start += size
    return found


def join(queries: Bags | None, items: Bags, formula: Formula, least: float) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Batches of (query, item). Without queries, each pair of items comes once, in either order."""
    least *= 1 - _EASE
    sizes, asking, alone = items.ends - items.starts, items if queries is None else queries, queries is None
    typical = sizes.dot(sizes) / (members := sizes.sum())
    width = int(np.clip(2 ** round(math.log2(typical * 1.5 / least)), 64, 4096))
    parts, budget = 4 if members > 2**17 else 1, 2**22 * 64 // width
    # With totals of 1 the test is on the cosine, which suits weights of any size.
    counted = not (formula.unit or len(items.weights) or len(asking.weights))

    def listed(bags: Bags) -> list[_Listed]:
        return _listed(bags, formula.squared, bags.totals if counted else 1.0, least, width, parts)

    def plan(left: _Listed, right: _Listed) -> list[tuple]:
        counts = np.empty(len(right.entries), np.int64)
        _count_partners(left.entries, right.entries, alone, counts)
        costs = counts + 128  # an entry costs about as much to fetch as so many partners do to test
        return [(left, right, counts, *block) for block in threads.blocks_by_cost(costs, budget)]

    scratch = threads.per_thread(
        lambda: (
            aligned_zeros((width // 4 * _PANEL,), np.int32),
            np.zeros(2 * _PANEL, np.float32),
            np.empty((budget + len(asking.totals), 2), np.int32),
        )
    )

    def work(left: _Listed, right: _Listed, counts: np.ndarray, start: int, stop: int) -> tuple[np.ndarray, np.ndarray]:
        own = scratch()
        head = np.searchsorted(left.entries, right.entries[start] >> 36 << 36)
        found = _join(left, right, alone, counts, own, head, start, stop)
        return own[2][:found, 0].astype(np.int64), own[2][:found, 1].astype(np.int64)

    rights = listed(items)
    plans = threads.run(plan, list(zip(rights if alone else listed(asking), rights)))
    return threads.stream(work, [piece for pieces in plans for piece in pieces], "Searching")
