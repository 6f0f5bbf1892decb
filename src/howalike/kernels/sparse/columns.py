"""Bags laid out for the scan: postings for the rare tokens, and dense 8-bit columns for the common ones."""

import math
from typing import NamedTuple

import numpy as np

from howalike.kernels.sparse.postings import Postings, frequencies, invert, nonzero32
from howalike.kernels.sparse.rows import LANES, Bags, weight
from howalike.kernels.sparse.scoring import Formula, term
from howalike.runtime import threads
from howalike.runtime.compiling import inline, kernel
from howalike.runtime.lanes import peek
from howalike.runtime.lanes.arrays import aligned_zeros

STRIDE = 4 * LANES  # rows whose bytes in a column fill a register
_COMMON = 0.06  # the share of rows at which a column costs less to read than postings


class Scanned(NamedTuple):
    bags: Bags
    scales: np.ndarray  # what makes each row a unit vector, if the formula allows
    totals: np.ndarray
    postings: Postings  # of the tokens below `common`
    common: int
    columns: np.ndarray  # [token - common, row], with a stride's row 16 * b + n in byte b of lane n (for 16 lanes)
    steps: np.ndarray  # what one unit of each column is worth
    rests: np.ndarray  # each row's length over the common tokens; for unit rows, the most in each lane of a stride


def fits_float32(bags: Bags, formula: Formula) -> bool:
    if (bags.ends - bags.starts).max(initial=0) >= 2**20:
        return False
    return formula.unit or (not bags.exponents.any() and bool(((bags.totals > 1e-8) & (bags.totals < 1e15)).all()))


@inline
def amplitude(squared: bool, value: float) -> float:
    """The product of two of these is at least the term of the two weights."""
    return abs(value) if squared else math.sqrt(value)


@kernel
def _fill_columns(items: Scanned, squared: bool, measuring: bool, start: int, stop: int) -> None:
    """While `measuring`, find each column's step; after that, fill in the columns and the rests."""
    bags = items.bags
    for row in range(start, stop):
        at, mass, place = bags.ends[row] - 1, 0.0, row - row % STRIDE + row % LANES * 4 + row % STRIDE // LANES
        while at >= bags.starts[row] and peek(bags.tokens, at) >= items.common:
            column, value = peek(bags.tokens, at) - items.common, float(nonzero32(weight(bags, at) * items.scales[row]))
            if measuring:
                items.steps[column] = max(items.steps[column], amplitude(squared, value) / 255)
            else:
                items.columns[column, place] = min(255, math.ceil(amplitude(squared, value) / items.steps[column]))
            at, mass = at - 1, mass + term(squared, value, value)
        items.rests[row] = math.sqrt(mass) if squared else mass


def prepare(bags: Bags, vocabulary: int, formula: Formula) -> Scanned:
    count, counts = len(bags.totals), frequencies(bags, vocabulary)
    scales = 1 / np.sqrt(bags.totals) if formula.unit else np.ones(count)
    # The columns take no more memory than the rows do.
    common = vocabulary - min(int((counts > _COMMON * count).sum()), 12 * int(counts.sum()) // count, 2**16)
    padded = (count // STRIDE + 1 | 1) * STRIDE  # an odd number of strides spreads the columns over the cache
    totals, rests = np.ones(padded, np.float32), np.zeros(padded, np.float32)
    totals[:count] = 1 if formula.unit else bags.totals
    columns, steps = aligned_zeros((vocabulary - common, padded), np.uint8), np.zeros(vocabulary - common)
    items = Scanned(
        bags, scales, totals, invert(bags, counts[:common], scales, np.float32), common, columns, steps, rests
    )
    _fill_columns(items, formula.squared, True, 0, count)
    threads.run(lambda *block: _fill_columns(items, formula.squared, False, *block), threads.blocks(count, 2**14))
    if formula.unit:
        rests = rests.reshape(-1, 4, LANES).max(axis=1).ravel()
    return items._replace(columns=columns.view(np.int32), rests=rests)
