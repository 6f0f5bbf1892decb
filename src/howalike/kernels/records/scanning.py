"""One pass over a table's raw text, to score each row by the runs of three bytes that it shares with some queries."""

import math

import numpy as np

from howalike.runtime.compiling import kernel
from howalike.runtime.lanes import load, peek, splat, store
from howalike.runtime.lanes.building import BYTES

GRAMS = 2**16
LANES = BYTES // 4  # queries at a time


@kernel
def hash_grams(text: np.ndarray, plain: np.ndarray, out: np.ndarray) -> None:
    """For each byte, a hash of it and the two before, as `plain` spells them. What it spells as 0 is passed over."""
    last = 0
    for at in range(len(text)):
        letter = peek(plain, text[at])
        last = (last << 8 | letter) & 0xFFFFFF if letter else last
        out[at] = last * 0x1E3779B97F4A7C15 >> 40 if letter else 0


@kernel
def score_rows(grams: np.ndarray, starts: np.ndarray, slots: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    """A gram's slot in `weights` has a lane for each query, and so has a row of `out`."""
    for row in range(len(starts) - 1):
        total = splat(weights, 0)
        for at in range(starts[row], starts[row + 1]):
            total = total + load(weights, peek(slots, peek(grams, at)) * LANES)
        store(out, row * LANES, total * splat(weights, 1 / math.sqrt(starts[row + 1] - starts[row])))
