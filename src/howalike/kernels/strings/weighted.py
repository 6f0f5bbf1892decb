"""The edit table when edits differ in cost: for one pair in a band, and for a matrix with a sequence to a lane."""

from typing import Any

import numpy as np

from howalike.kernels.strings.pairs import KEPT_ROWS, Work
from howalike.kernels.strings.rows import Costs, Sequences, listed
from howalike.runtime.compiling import inline, kernel
from howalike.runtime.lanes import load, peek, poke, splat, store
from howalike.runtime.lanes.arrays import aligned_zeros
from howalike.runtime.lanes.building import BYTES

_LANES = BYTES // 8
_APART = 2.0**400  # times the gap between two letters' numbers, is more than any cost


@inline
def _cell(corner: Any, substitute: Any, above: Any, delete: Any, left: Any, insert: Any) -> Any:
    return min(min(corner + substitute, above + delete), left + insert)


@inline
def swappable(a: np.ndarray, y: int, b: np.ndarray, x: int) -> bool:
    return y > 1 and x > 1 and a[y - 1] == b[x - 2] and a[y - 2] == b[x - 1]


@kernel
def fill_band(
    costs: Costs, swaps: bool, a: Any, b: Any, low: int, high: int, limit: float, table: Any, mask: int
) -> float:
    """Put row y of the edit table in table[y & mask], on the diagonals from low to high, and inf to their right.

    Gives the last cell, or inf as soon as a whole row is past the limit.
    """
    table[:, : len(b) + 1] = np.inf
    table[0, 0] = 0
    for x in range(min(len(b), high)):
        table[0, x + 1] = table[0, x] + costs.insert[listed(costs, b[x])]
    for y in range(1, len(a) + 1):
        row, above = table[y & mask], table[(y - 1) & mask]
        old, left = listed(costs, a[y - 1]), max(0, y + low - 1)
        delete = costs.delete[old]
        least = value = row[left] = above[left] + delete
        for x in range(left, min(len(b), y + high)):
            new = listed(costs, peek(b, x))
            substitute = peek(costs.substitute, old * len(costs.insert) + new) * (a[y - 1] != peek(b, x))
            value = _cell(peek(above, x), substitute, peek(above, x + 1), delete, value, peek(costs.insert, new))
            if swaps and swappable(a, y, b, x + 1):
                value = min(value, table[(y - 2) & mask, x - 1] + 1)
            poke(row, x + 1, value)
            least = min(least, value)
        if least > limit:
            return np.inf
    return table[len(a) & mask, len(b)]


@kernel
def measure(costs: Costs, work: Work, a: Any, i: int, m: int, b: Any, j: int, n: int, limit: float) -> float:
    """Like the `measure` of `pairs.counter`, for any costs. The band widens until it holds the cheapest path."""
    spare = min(m, n) if min(m, n) < 256 else 32
    if limit < spare * costs.cheapest_gap:
        spare = int(limit / costs.cheapest_gap) // 2 + 1
    while True:
        low, high = min(0, n - m) - spare, max(0, n - m) + spare
        found = fill_band(costs, False, a[i : i + m], b[j : j + n], low, high, limit, work.table, KEPT_ROWS - 1)
        if spare >= min(m, n) or min(found, limit) <= (abs(n - m) + 2 * spare) * costs.cheapest_gap:
            return found
        spare *= 4


@kernel
def _fill(costs: Costs, a: Sequences, b: Sequences, columns: np.ndarray, work: np.ndarray, out: np.ndarray) -> None:
    """`columns` are in order of length. The rows of `work` have a register for each position."""
    row, letters, inserts, changes = work[0], work[1], work[2], work[3:]
    for first in range(0, len(columns), _LANES):
        group = columns[first : first + _LANES]
        size = (b.ends[group[-1]] - b.starts[group[-1]]) * _LANES
        for lane, column in enumerate(group):
            for x, letter in enumerate(b.letters[b.starts[column] : b.ends[column]]):
                at = x * _LANES + lane
                letters[at], inserts[at] = letter * _APART, costs.insert[listed(costs, letter)]
                for old in range(len(changes)):
                    changes[old, at] = costs.substitute[old, listed(costs, letter)]
        for n in range(len(a.starts)):
            value = splat(row, 0.0)
            store(row, 0, value)
            for at in range(0, size, _LANES):
                value += load(inserts, at)
                store(row, at + _LANES, value)
            for letter in a.letters[a.starts[n] : a.ends[n]]:
                delete, own = costs.delete[listed(costs, letter)], listed(costs, letter) * work.shape[1]
                corner = load(row, 0)
                value = corner + delete
                store(row, 0, value)
                for at in range(0, size, _LANES):
                    change = min(load(changes, own + at), abs(load(letters, at) - letter * _APART))
                    above = load(row, at + _LANES)
                    value = _cell(corner, change, above, delete, value, load(inserts, at))
                    store(row, at + _LANES, value)
                    corner = above
            for lane, column in enumerate(group):
                out[n, column] = peek(row, (b.ends[column] - b.starts[column]) * _LANES + lane)


def longest_in_a_lane(costs: Costs) -> int:
    return min(2048, 2**19 // len(costs.insert))


def fill(costs: Costs, a: Sequences, b: Sequences, limits: np.ndarray, out: np.ndarray) -> None:
    """The costs from each of a to each of b, none of which is longer than a lane allows. Limits save it nothing."""
    work = aligned_zeros((3 + len(costs.insert), (int(b.lengths.max()) + 1) * _LANES), np.float64)
    _fill(costs, a, b, np.argsort(b.lengths), work, out)
