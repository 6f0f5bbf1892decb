"""Sequences as runs of one array, what edits to them cost, and the similarity that follows from a cost."""

from typing import NamedTuple

import numpy as np

from howalike.runtime.compiling import inline, kernel
from howalike.runtime.lanes import peek, poke


class Sequences(NamedTuple):
    """Row n is letters[starts[n] : ends[n]]."""

    letters: np.ndarray  # int32
    starts: np.ndarray
    ends: np.ndarray

    @property
    def lengths(self) -> np.ndarray:
        return self.ends - self.starts

    def row(self, n: int) -> np.ndarray:
        return self.letters[self.starts[n] : self.ends[n]]

    def take(self, chosen: np.ndarray | slice) -> Sequences:
        return Sequences(self.letters, self.starts[chosen], self.ends[chosen])


@kernel
def tally(codes: np.ndarray, counts: np.ndarray) -> None:
    for code in codes:
        poke(counts, code, peek(counts, code) + 1)


@kernel
def renumber(codes: np.ndarray, numbers: np.ndarray, out: np.ndarray) -> None:
    """out = numbers[codes], where the last number stands for all the codes beyond."""
    for at in range(len(codes)):
        poke(out, at, peek(numbers, min(peek(codes, at), len(numbers) - 1)))


Dearest = tuple[float, float, float]  # insertion, deletion, and substitution unless those two together are cheaper


class Costs(NamedTuple):
    """By letter. Only the first letters of the alphabet have costs of their own; the others share those of 0."""

    insert: np.ndarray
    delete: np.ndarray
    substitute: np.ndarray  # [old, new]
    dearest: Dearest
    cheapest: float  # of any edit
    cheapest_gap: float  # of any insertion or deletion
    scale: float  # a distance is a cost over this
    step: float  # two costs that differ do so by at least this


@inline
def listed(costs: Costs, letter: int) -> int:
    return letter if letter < len(costs.insert) else 0


@inline
def worst(dearest: Dearest, m: float, n: float) -> float:
    """The most that it could cost to turn m letters into n."""
    insert, delete, substitute = dearest
    both = min(m, n)
    return both * substitute + (m - both) * delete + (n - both) * insert


@inline
def similarity_of(cost: float, most: float) -> float:
    return max(most - cost, 0.0) / most if most else 1.0


@kernel
def to_similarities(dearest: Dearest, heights: np.ndarray, widths: np.ndarray, out: np.ndarray) -> None:
    """Turn a matrix of costs into similarities. Row r is of heights[r] letters, against widths[r] or widths[0]."""
    for row in range(len(heights)):
        m, lengths, values = heights[row], widths[min(row, len(widths) - 1)], out[row]
        for column in range(len(values)):
            values[column] = similarity_of(values[column], worst(dearest, m, lengths[column]))
