"""An index of segments, for joins that allow few edits (PassJoin: Li, Deng, Wang and Feng 2011).

An item is cut into one segment more than the edits allowed. For some s, segment s is then untouched with at most s
edits before it, so the query has it at nearly the same place. With swaps, a letter is left out between segments, so
that no edit touches two. Items that share a segment are filtered by a sketch of their letter counts.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from howalike.kernels.copies import mix
from howalike.kernels.strings.pairs import Work
from howalike.kernels.strings.planning import LengthBuckets, allowance, radius
from howalike.kernels.strings.recurrences import Rule
from howalike.kernels.strings.rows import Sequences, worst
from howalike.kernels.strings.verification import Batch, overflowed, verifier
from howalike.runtime import threads
from howalike.runtime.compiling import inline, kernel
from howalike.runtime.lanes import load, lowest_bit, peek, poke, popcount, prefetch
from howalike.runtime.lanes.building import BYTES

_LANES = BYTES // 8
_HASHED = 16  # letters of a segment
MOST_CUTS = 8
_MOST_PROBES = (2 * MOST_CUTS + 1) * MOST_CUTS**2


class Segments(NamedTuple):
    """Bucket s has its own hash table, with as many slots as entries, from starts[s] + s on."""

    cuts: np.ndarray  # for each bucket, the segments of an item; 0 if it is not indexed
    starts: np.ndarray
    slots: np.ndarray  # where each slot's entries start, counted from the bucket's first
    places: np.ndarray  # each entry's place in the buckets, ascending within a slot
    sketches: np.ndarray


@inline
def _sketch(letters: np.ndarray, start: int, stop: int) -> int:
    """The counts of 32 groups of letters, modulo 4 in Gray code, so that adding or removing a letter flips one bit."""
    low = high = 0
    for at in range(start, stop):
        bit = 1 << (peek(letters, at) & 31)
        low, high = low ^ bit, high ^ (low & bit)
    return high << 32 | (low ^ high)


@inline
def _slot(letters: np.ndarray, start: int, n: int, cut: int, cuts: int, gap: int, size: int) -> int:
    """Of segment `cut` of the n letters from `start`."""
    first, state = start + cut * (n + gap) // cuts, np.uint64(n * MOST_CUTS + cut)
    for at in range(first, min(first + _HASHED, start + (cut + 1) * (n + gap) // cuts - gap)):
        state = state * np.uint64(1000003) + np.uint64(peek(letters, at))
    return int((mix(state, np.uint64(0)) >> np.uint64(32)) * np.uint64(size) >> np.uint64(32))


@kernel
def _index(
    items: Sequences, buckets: LengthBuckets, index: Segments, bucket: int, gap: int, hashes: np.ndarray
) -> None:
    cuts, base, size, first = index.cuts[bucket], index.starts[bucket], len(hashes), buckets.edges[bucket]
    slots = index.slots[base + bucket :]
    for n in range(size // cuts):
        item = buckets.order[first + n]
        prefetch(items.letters, items.starts[buckets.order[min(first + n + 8, len(buckets.order) - 1)]])
        for cut in range(cuts):
            length = items.ends[item] - items.starts[item]
            hashes[n * cuts + cut] = _slot(items.letters, items.starts[item], length, cut, cuts, gap, size)
            slots[hashes[n * cuts + cut]] += 1
    for slot in range(size):
        slots[slot + 1] += slots[slot]
    for n in range(size // cuts - 1, -1, -1):
        item = buckets.order[first + n]
        prefetch(items.letters, items.starts[buckets.order[max(first + n - 8, 0)]])
        sketch = _sketch(items.letters, items.starts[item], items.ends[item])
        for slot in hashes[n * cuts : (n + 1) * cuts]:
            slots[slot] -= 1
            index.places[base + slots[slot]], index.sketches[base + slots[slot]] = first + n, sketch


def build(items: Sequences, buckets: LengthBuckets, cuts: np.ndarray, rule: Rule) -> Segments:
    sizes = buckets.sizes * cuts
    starts, total = np.append(0, np.cumsum(sizes)), int(sizes.sum())
    slots, places = np.zeros(total + len(cuts), np.int32), np.empty(total, np.int32)
    index = Segments(cuts, starts, slots, places, np.zeros(total + _LANES, np.int64))

    def part(bucket: int) -> None:
        _index(items, buckets, index, bucket, int(rule.swaps), np.empty(sizes[bucket], np.int32))

    threads.run(part, [(bucket,) for bucket in np.flatnonzero(cuts)], "Indexing")
    return index


def scratch(buckets: LengthBuckets) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each place, the last query that it was considered for; and room for a query's slots and its items."""
    count = len(buckets.order)
    return np.full(count + 1, -1, np.int32), np.empty((_MOST_PROBES, 3), np.int64), np.empty(count + 1, np.int64)


@inline
def _list_slots(batch: Batch, rule: Any, i: int, m: int, bucket: int, index: Segments, out: np.ndarray) -> int:
    """Rows of (slot, base, sketch limit) for the query of m letters that starts at i. Gives how many."""
    goal, costs, buckets, a = batch.goal, batch.costs, batch.buckets, batch.queries.letters
    cuts, base, count = index.cuts[bucket], index.starts[bucket], 0
    for n in range(max(buckets.shortest[bucket], m - cuts + 1), min(buckets.longest[bucket] + 1, m + cuts)):
        most = radius(costs, allowance(goal, costs, worst(costs.dearest, m, n), np.inf), abs(m - n), m + n)
        for cut in range(most + 1):
            for shift in range(max(-cut, m - n - most + cut), min(cut, m - n + most - cut) + 1):
                slot = _slot(a, i + shift, n, cut, cuts, rule[1], index.starts[bucket + 1] - base) + base + bucket
                prefetch(index.slots, slot)
                out[count, 0], out[count, 1], out[count, 2] = slot, base, 2 * most - abs(m - n) if rule[0] else most
                count += 1
    return count


@inline
def _close_sketches(
    index: Segments, probes: np.ndarray, sketch: int, stop: int, seen: np.ndarray, out: np.ndarray
) -> int:
    """The places before `stop`, once each, whose sketches are close. `probes` has rows of (start, end, limit)."""
    count = 0
    for n in range(len(probes)):
        for at in range(probes[n, 0], probes[n, 1], _LANES):
            close = popcount(load(index.sketches, at) ^ sketch) <= probes[n, 2]
            close &= (1 << min(_LANES, probes[n, 1] - at)) - 1
            while close:
                place, close = peek(index.places, at + lowest_bit(close)), close & close - 1
                poke(out, count, place)
                count += (place < stop) & (peek(seen, place) != seen[-1])
                poke(seen, place, seen[-1])
    return count


@functools.cache
def prober(rule: Rule, measure: Callable[..., Any]) -> Callable[..., None]:
    (substitutes, swaps), verify = rule, verifier(measure)

    @kernel
    def probe(batch: Batch, index: Segments, work: Work, state: tuple) -> None:
        """Search the batch's buckets, all of which are indexed."""
        a, b, stops, buckets = batch.queries, batch.items, batch.stops, batch.buckets
        seen, probes, passed = state
        for query in range(len(stops)):
            i, stop, count = a.starts[query], stops[query], 0
            m, sketch = a.ends[query] - i, _sketch(a.letters, i, a.ends[query])
            prefetch(a.letters, a.starts[min(query + 2, len(stops) - 1)])
            seen[-1] += 1  # the query's number
            for bucket in batch.visits:
                if buckets.edges[bucket] < stop:
                    count += _list_slots(batch, (substitutes, swaps), i, m, bucket, index, probes[count:])
            for n in range(count):  # in passes, so that cache misses overlap
                slot, base = probes[n, 0], probes[n, 1]
                probes[n, 0], probes[n, 1] = base + peek(index.slots, slot), base + peek(index.slots, slot + 1)
                prefetch(index.sketches, probes[n, 0])
                prefetch(index.places, probes[n, 0])
            count = _close_sketches(index, probes[:count], sketch, stop, seen, passed)
            for n in range(count):
                item = passed[n] = buckets.order[passed[n]]
                prefetch(b.starts, item)
                prefetch(b.ends, item)
            for item in passed[:count]:
                prefetch(b.letters, peek(b.starts, item))
            for item in passed[:count]:
                verify(batch, work, query, item)
            if overflowed(batch):
                return

    return probe
