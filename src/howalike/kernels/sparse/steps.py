"""What a query shares with the scanned rows, in the three steps that scan.py sets out."""

import math
from typing import Any, NamedTuple

import numpy as np

from howalike.kernels.sparse.columns import Scanned, amplitude
from howalike.kernels.sparse.postings import Postings, nonzero32
from howalike.kernels.sparse.rows import LANES, Bags, weight
from howalike.kernels.sparse.scoring import Formula, term
from howalike.kernels.top_k import empty_heaps
from howalike.runtime.compiling import inline, kernel
from howalike.runtime.lanes import load, peek, poke, prefetch, splat, to_float
from howalike.runtime.lanes.bitwise import shift_right
from howalike.runtime.lanes.floats import fma


class Queries(NamedTuple):
    """A block of queries, and what they carry from tile to tile, a row for each."""

    bags: Bags
    stops: np.ndarray  # the scanned row before which it looks
    rare: np.ndarray  # where the known rare tokens start and end
    cursors: np.ndarray  # into their postings
    own: np.ndarray  # the weight for each column
    worths: np.ndarray  # for each common token of the query, what one unit of its column adds
    facts: np.ndarray  # scale, total, rest, and the most that the rounding of the columns adds
    worst: np.ndarray  # the distance to beat
    values: np.ndarray  # a heap of distances that k rows are sure to reach
    indices: np.ndarray


@inline
def rounding(queries: Queries, q: int) -> float:
    """At least the error in a similarity, from a float32 sum of this query's terms and a few more operations."""
    return 2.0**-21 * (16 + queries.bags.ends[q] - queries.bags.starts[q])


@kernel
def _start(queries: Queries, items: Scanned, squared: bool, unit: bool) -> None:
    bags = queries.bags
    for q in range(len(queries.worst)):
        first, end = bags.starts[q], bags.ends[q]
        scale, total = (1 / math.sqrt(bags.totals[q]), 1.0) if unit else (1.0, bags.totals[q])
        while first < end and bags.tokens[first] < 0:
            first += 1
        last, mass, excess = first, 0.0, 0.0
        while last < end and bags.tokens[last] < items.common:
            queries.cursors[q, last - first] = items.postings.offsets[bags.tokens[last]]
            last += 1
        for at in range(last, end):
            column, value = bags.tokens[at] - items.common, float(nonzero32(weight(bags, at) * scale))
            queries.own[q, column], mass = value, mass + term(squared, value, value)
            worth = amplitude(squared, value) * items.steps[column] * (1 + rounding(queries, q))
            queries.worths[q, at - last] = max(worth, 1e-36)
            excess += worth
        queries.rare[q, 0], queries.rare[q, 1] = first, last
        facts = queries.facts[q]
        facts[0], facts[1], facts[2], facts[3] = scale, total, math.sqrt(mass) if squared else mass, excess


def start_queries(bags: Bags, stops: np.ndarray, items: Scanned, formula: Formula, worst: float, k: int) -> Queries:
    size, columns, longest = len(stops), len(items.steps), (bags.ends - bags.starts).max()
    queries = Queries(
        bags,
        stops,
        np.empty((size, 2), np.int64),
        np.empty((size, longest), np.int64),
        np.zeros((size, columns)),
        np.empty((size, min(longest, columns)), np.float32),
        np.empty((size, 4)),
        np.full(size, worst),
        *empty_heaps(size, k),
    )
    _start(queries, items, formula.squared, formula.unit)
    return queries


@inline
def add_postings(queries: Queries, q: int, postings: Postings, squared: bool, tile: int, end: int, sums: Any) -> bool:
    """Step 1. Gives whether there were any."""
    first, added = queries.rare[q, 0], False
    for at in range(first, queries.rare[q, 1]):
        p, own = queries.cursors[q, at - first], nonzero32(weight(queries.bags, at) * queries.facts[q, 0])
        while peek(postings.rows, p) < end:
            n = peek(postings.rows, p) - tile
            poke(sums, n, peek(sums, n) + term(squared, own, peek(postings.weights, p)))
            p, added = p + 1, True
        queries.cursors[q, at - first] = p
    return added


@inline
def add_columns(queries: Queries, q: int, items: Scanned, row: int) -> tuple[Any, ...]:
    """Step 2, for the stride that starts at `row`: a register for each quarter of it."""
    bags, worths, first, width = queries.bags, queries.worths, queries.rare[q, 1], items.columns.shape[1]
    a = b = c = d = splat(worths, 0)
    for at in range(first, bags.ends[q]):
        place = (peek(bags.tokens, at) - items.common) * width + (row >> 2)
        prefetch(items.columns, place + 2 * LANES)
        column, worth = load(items.columns, place), splat(a, peek(worths, q * worths.shape[1] + at - first))
        a, b = fma(to_float(column & 0xFF), worth, a), fma(to_float(column & 0xFF00), worth, b)
        c, d = fma(to_float(column & 0xFF0000), worth, c), fma(to_float(shift_right(column, 24)), worth, d)
    return a, b * 2.0**-8, c * 2.0**-16, d


@inline
def common_share(queries: Queries, q: int, items: Scanned, j: int, squared: bool) -> float:
    """Step 3. The common tokens are at a row's end."""
    bags, shared, own = items.bags, 0.0, q * queries.own.shape[1] - items.common
    at = bags.ends[j] - 1
    while at >= bags.starts[j] and peek(bags.tokens, at) >= items.common:
        shared += term(squared, peek(queries.own, own + peek(bags.tokens, at)), weight(bags, at))
        at -= 1
    return shared * items.scales[j]
