"""Bags turned inside out: for each token, the rows that hold it. Matrices are filled from these."""

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from howalike.kernels.sorting import first_from
from howalike.kernels.sparse.rows import Bags, tally, weight
from howalike.kernels.sparse.scoring import Formula, on_counts, pair_scorer, term
from howalike.runtime import threads
from howalike.runtime.compiling import inline, kernel
from howalike.runtime.lanes import peek, poke


class Postings(NamedTuple):
    """Token t is in rows[offsets[t] : offsets[t + 1]], ascending. Each list ends with a row beyond the last."""

    offsets: np.ndarray
    rows: np.ndarray
    weights: np.ndarray
    scales: np.ndarray  # 1 over each row's length, or 0


@inline
def nonzero32(value: float) -> np.float32:
    """Rounded to float32, but never so small that the product of two would vanish."""
    return np.float32(math.copysign(max(abs(value), 1e-18), value))


@kernel
def _invert(
    bags: Bags, scales: np.ndarray, postings: Postings, cursors: np.ndarray, rough: bool, lowest: int, beyond: int
) -> None:
    for row in range(len(scales)):
        for at in range(bags.starts[row], bags.ends[row]):
            token = peek(bags.tokens, at)
            if lowest <= token < beyond:
                place, value = peek(cursors, token), weight(bags, at) * scales[row]
                poke(cursors, token, place + 1)
                poke(postings.rows, place, row)
                poke(postings.weights, place, nonzero32(value) if rough else value)


def frequencies(bags: Bags, vocabulary: int) -> np.ndarray:
    """How many rows hold each token."""
    counts = np.zeros(vocabulary, np.int64)
    tally(bags.tokens, bags.starts, bags.ends, counts)
    return counts


def invert(bags: Bags, counts: np.ndarray, scales: np.ndarray, dtype: type) -> Postings:
    """The postings of the tokens whose frequencies are given, with each row's weights multiplied by its scale."""
    offsets = np.append(0, np.cumsum(counts + 1))
    inverse = 1 / np.sqrt(np.where(bags.totals > 0, bags.totals, np.inf))
    postings = Postings(offsets, np.empty(offsets[-1], np.int32), np.empty(offsets[-1], dtype), inverse)
    postings.rows[offsets[1:] - 1] = len(scales)
    cursors = offsets[:-1].copy()
    threads.run(
        lambda *tokens: _invert(bags, scales, postings, cursors, dtype is np.float32, *tokens),
        threads.blocks_by_cost(counts, max(2**18, offsets[-1] // threads.workers() + 1)),
    )
    return postings


@functools.cache
def filler(formula: Formula) -> Callable[..., None]:
    """A kernel that fills `out` with a[row:] against b[column:]. No row may have an exponent."""
    squared, unit, score_counts, score_pair = formula.squared, formula.unit, on_counts(formula), pair_scorer(formula)

    @kernel
    def fill(
        a: Bags,
        b: Bags,
        postings: Postings,
        universe: float,
        similarity: bool,
        terms: np.ndarray,
        row: int,
        column: int,
        out: np.ndarray,
    ) -> None:
        height, width = out.shape
        rounded = unit or len(a.weights) + len(b.weights) > 0
        for i in range(row, row + height):
            base, own_total = (i - row) * width, a.totals[i]
            own_scale = 1 / math.sqrt(own_total) if own_total > 0 else 0.0
            for n in range(width):
                poke(out, base + n, 0.0)
            for at in range(a.starts[i], a.ends[i]):
                token, own = a.tokens[at], weight(a, at)
                if token >= 0:
                    low, high = postings.offsets[token], postings.offsets[token + 1] - 1
                    if width < len(b.totals):
                        low = first_from(postings.rows, low, high, column)
                        high = first_from(postings.rows, low, high, column + width)
                    for p in range(low, high):
                        n = base + peek(postings.rows, p) - column
                        poke(out, n, peek(out, n) + term(squared, own, peek(postings.weights, p)))
            for first in range(0, width, 128):
                near = 0
                for n in range(first, min(first + 128, width)):
                    shared, total = peek(out, base + n), peek(b.totals, column + n)
                    if unit:
                        value = max(shared * own_scale * peek(postings.scales, column + n), -1.0)
                        value = 1.0 if own_total + total == 0 else value
                        value = value if similarity else 1 - value
                    else:
                        values = score_counts(shared, own_total, total, universe)
                        value = values[1] if similarity else values[0]
                    poke(out, base + n, value + 0 * (own_total + total))  # NaN if either is
                    near += abs(value - similarity) < 1e-9
                if near and rounded:  # a sum in this order leaves a row an ulp from itself
                    for n in range(first, min(first + 128, width)):
                        if abs(peek(out, base + n) - similarity) < 1e-9:
                            values = score_pair(a, i, b, column + n, universe, terms)
                            poke(out, base + n, values[1] if similarity else values[0])

    return fill
