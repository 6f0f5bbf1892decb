"""The exact score of a pair of bags. Every operation takes its values from here."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from howalike.kernels.sparse.rows import LANES, Bags, weight
from howalike.runtime import threads
from howalike.runtime.compiling import inline, kernel
from howalike.runtime.lanes import load, lowest_bit, peek, poke, prefetch

EXTREME = 2.0**200


class Formula(NamedTuple):
    """A metric on bags: add up a term for each shared token, then take one ratio."""

    squared: bool  # the term is the product of the two weights, not the smaller of them
    ratio: Callable[..., Any]  # (shared, total_a, total_b, universe) -> (numerator, denominator)
    unit: bool = False  # scaling a row changes nothing, and the ratio is the cosine
    undefined: float = 0.0  # the similarity of two different rows whose ratio is 0 / 0


@inline
def term(squared: bool, x: Any, y: Any) -> Any:
    return x * y if squared else min(x, y)


@inline
def divide(numerator: float, denominator: float, same: bool, undefined: float) -> tuple[float, float]:
    """Distance and similarity, each from one division, so that 3 / 10 meets a threshold of 0.3."""
    if denominator == 0:
        return (0.0, 1.0) if same else (1.0 - undefined, undefined)
    return (denominator - numerator) / denominator, numerator / denominator


@functools.cache
def on_counts(formula: Formula) -> Callable[..., tuple[float, float]]:
    """The distance and similarity of two rows, from what they share and their totals."""
    ratio, undefined = formula.ratio, formula.undefined

    @inline
    def score_counts(shared: float, total_a: float, total_b: float, universe: float) -> tuple[float, float]:
        numerator, denominator = ratio(shared, total_a, total_b, universe)
        distance, similarity = divide(numerator, denominator, (shared == total_a) & (shared == total_b), undefined)
        return (math.nan, math.nan) if math.isnan(total_a + total_b) else (distance, similarity)

    return score_counts


@inline
def sum_in_any_order(terms: Any, count: int) -> float:
    """A sum that does not depend on the order of its terms, and so not on how a batch numbered its tokens.

    Adding and taking away a large number rounds a term to a grid on which sums are exact.
    What the rounding lost is summed likewise on a finer grid.
    """
    largest = 0.0
    for n in range(count):
        largest = max(largest, abs(terms[n]))
    coarse = 4.0 * count * largest
    fine = 4.0 * count * coarse * 2.0**-52
    high = low = 0.0
    for n in range(count):
        rounded = (terms[n] + coarse) - coarse
        high += rounded
        low += ((terms[n] - rounded) + fine) - fine
    return high + low


@kernel
def _weigh(
    bags: Bags, factors: np.ndarray, lowest: int, squared: bool, terms: np.ndarray, start: int, stop: int
) -> None:
    weights = bags.weights
    for row in range(start, stop):
        first, size, largest = bags.starts[row], bags.ends[row] - bags.starts[row], 0.0
        for at in range(first, first + size):
            largest = max(largest, abs(peek(weights, at)))
        if largest > EXTREME or 0 < largest < 1 / EXTREME:
            bags.exponents[row] = math.frexp(largest)[1]
            for at in range(first, first + size):
                weights[at] = math.ldexp(weights[at], -bags.exponents[row])
        for at in range(first, first + size):
            if len(factors):
                poke(weights, at, peek(weights, at) * peek(factors, peek(bags.tokens, at) - lowest))
            poke(terms, at - first, term(squared, peek(weights, at), peek(weights, at)))
        bags.totals[row] = sum_in_any_order(terms, size)


def weigh(bags: Bags, factors: np.ndarray, lowest: int, squared: bool) -> None:
    """Multiply each weight by factors[token - lowest], if there are any, and fill in the totals and exponents."""
    sizes = bags.ends - bags.starts
    longest = sizes.max(initial=0)
    threads.run(
        lambda *block: _weigh(bags, factors, lowest, squared, np.empty(longest), *block),
        threads.blocks_by_cost(sizes, 2**18),
    )


@inline
def _shared(a: Bags, i: int, b: Bags, j: int, squared: bool, scales: tuple[float, float], terms: np.ndarray) -> float:
    """Each token of one row is looked for in a register of the other's."""
    weighted = len(a.weights) + len(b.weights) > 0
    at, end, count = a.starts[i], a.ends[i], 0
    for first in range(b.starts[j], b.ends[j], LANES):
        last = min(LANES, b.ends[j] - first) - 1
        window, highest = load(b.tokens, first), peek(b.tokens, first + last)
        while at < end and peek(a.tokens, at) <= highest:
            found = (window == peek(a.tokens, at)) & ((2 << last) - 1)
            if weighted:
                theirs = weight(b, first + lowest_bit(found | 1 << last))
                poke(terms, count, term(squared, weight(a, at) * scales[0], theirs * scales[1]))
            count += found != 0
            at += 1
    return sum_in_any_order(terms, count) if weighted else float(count)


@functools.cache
def pair_scorer(formula: Formula) -> Callable[..., tuple[float, float]]:
    squared, unit, score_counts = formula.squared, formula.unit, on_counts(formula)

    @inline
    def score_pair(a: Bags, i: int, b: Bags, j: int, universe: float, terms: np.ndarray) -> tuple[float, float]:
        scale_a = scale_b = 1.0
        gap = 0 if unit else a.exponents[i] - b.exponents[j]
        if gap:
            scale_a, scale_b = 2.0 ** float(min(gap, 0)), 2.0 ** float(min(-gap, 0))
        shared = _shared(a, i, b, j, squared, (scale_a, scale_b), terms)
        total_a, total_b = a.totals[i] * term(squared, scale_a, scale_a), b.totals[j] * term(squared, scale_b, scale_b)
        return score_counts(shared, total_a, total_b, universe)

    return score_pair


@functools.cache
def _scorer(formula: Formula) -> Callable[..., None]:
    score_pair = pair_scorer(formula)

    @kernel
    def score_pairs(
        a: Bags,
        b: Bags,
        left: np.ndarray,
        right: np.ndarray,
        universe: float,
        terms: np.ndarray,
        out: np.ndarray,
        at: int,
    ) -> None:
        for n in range(len(left)):
            far, near = min(n + 8, len(left) - 1), min(n + 4, len(left) - 1)
            for bags, rows in (a, left), (b, right):
                prefetch(bags.starts, rows[far])
                prefetch(bags.ends, rows[far])
                prefetch(bags.totals, rows[far])
                for step in range(0, 32, 8):
                    prefetch(bags.tokens, bags.starts[rows[near]] + step)
                    if len(bags.weights):
                        prefetch(bags.weights, bags.starts[rows[near]] + step)
            out[0, at + n], out[1, at + n] = score_pair(a, left[n], b, right[n], universe, terms)

    return score_pairs


def score(
    formula: Formula, universe: float, longest: int, a: Bags, b: Bags, left: np.ndarray, right: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The distances and similarities of a[left] and b[right]. No pair shares more than `longest` tokens."""
    out, score_pairs = np.empty((2, len(left))), _scorer(formula)

    def work(start: int, stop: int) -> None:
        score_pairs(a, b, left[start:stop], right[start:stop], universe, np.empty(longest + 1), out, start)

    threads.run(work, threads.blocks(len(left), min(2**14, 2**26 / (longest + 1))), "Scoring")
    return out[0], out[1]
