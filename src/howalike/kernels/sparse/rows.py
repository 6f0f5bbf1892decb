"""The layout of bags, and how raw token numbers are put in it."""

from typing import Any, NamedTuple

import numpy as np

from howalike.runtime import threads
from howalike.runtime.compiling import inline, kernel
from howalike.runtime.lanes import load, peek, poke, popcount
from howalike.runtime.lanes.building import BYTES

LANES = BYTES // 4  # of token numbers, or of float32
_SHORT = 12 * LANES  # rows up to this long are sorted by counting
_BEYOND = np.iinfo(np.int32).max


class Bags(NamedTuple):
    """Row r is tokens[starts[r] : ends[r]]: distinct, ascending, and numbered so that the rarest come first.

    A token that the searched items lack has a negative number.
    """

    starts: np.ndarray
    ends: np.ndarray
    tokens: np.ndarray  # int32, with a register's padding
    weights: np.ndarray  # float64 beside `tokens`, or empty if every weight is 1
    totals: np.ndarray  # what a row shares with itself; NaN if undefined
    exponents: np.ndarray  # weights are stored divided by 2 to this power, which is 0 but for extreme rows

    def take(self, rows: np.ndarray | slice) -> Bags:
        return Bags(
            self.starts[rows], self.ends[rows], self.tokens, self.weights, self.totals[rows], self.exponents[rows]
        )


@inline
def weight(bags: Bags, at: int) -> float:
    return peek(bags.weights, at) if len(bags.weights) else 1.0


@kernel
def tally(tokens: np.ndarray, starts: np.ndarray, ends: np.ndarray, counts: np.ndarray) -> None:
    """Add 1 to `counts` for each token of each row."""
    for row in range(len(starts)):
        for at in range(starts[row], ends[row]):
            poke(counts, peek(tokens, at), peek(counts, peek(tokens, at)) + 1)


@kernel
def _sort_rows(
    tokens: Any, weights: Any, counting: bool, numbers: np.ndarray, starts: Any, ends: Any, scratch: tuple
) -> None:
    """A token's place is the number of smaller ones, which a few comparisons of registers count without a branch.

    Repeats land in one place and leave gaps after it, which the last loop closes. Long rows come sorted.
    """
    own, sums = scratch
    weighted, placed = len(weights) > 0, _SHORT + LANES
    for row in range(len(starts)):
        start, size, filled = starts[row], ends[row] - starts[row], starts[row]
        if size > _SHORT:
            for at in range(start, start + size):
                new = at == start or tokens[at] != tokens[filled - 1]
                tokens[filled] = tokens[at]
                filled += new
                if weighted:
                    weights[filled - 1] = (1.0 if counting else weights[at]) + (0.0 if new else weights[filled - 1])
        else:
            for n in range(size):
                poke(own, n, peek(numbers, peek(tokens, start + n)))
                poke(own, placed + n, _BEYOND)
                poke(sums, n, 0.0)
            for n in range(LANES):
                poke(own, size + n, _BEYOND)
            for n in range(size):
                token, place = peek(own, n), 0
                for at in range(0, size, LANES):
                    place += popcount(load(own, at) < token)
                poke(own, placed + place, token)
                if weighted:
                    poke(sums, place, peek(sums, place) + (1.0 if counting else peek(weights, start + n)))
            for n in range(size):
                poke(tokens, filled, peek(own, placed + n))
                if weighted:
                    poke(weights, filled, peek(sums, n))
                filled += peek(own, placed + n) != _BEYOND
        ends[row] = filled


def sort_rows(
    tokens: np.ndarray, weights: np.ndarray, counting: bool, numbers: np.ndarray, offsets: np.ndarray
) -> np.ndarray:
    """Renumber each row by `numbers`, sort it and merge its repeats, in place. Gives the rows' new ends.

    With `counting`, `weights` receives how often each token came.
    """
    starts, ends, sizes = offsets[:-1], offsets[1:].copy(), offsets[1:] - offsets[:-1]

    def sort(first: int, last: int) -> None:
        for row in (first + (sizes[first:last] > _SHORT).nonzero()[0]).tolist():
            span = slice(starts[row], ends[row])
            tokens[span] = numbers.take(tokens[span])
            if len(weights) and not counting:
                weights[span] = weights[span][tokens[span].argsort()]
            tokens[span].sort()
        scratch = np.empty(2 * (_SHORT + LANES), np.int32), np.empty(_SHORT)
        _sort_rows(tokens, weights, counting, numbers, starts[first:last], ends[first:last], scratch)

    threads.run(sort, threads.blocks_by_cost(sizes, 2**18), "Preparing")
    return ends
