"""Rows of numbers that are hard on bounds and on rounding."""

import numpy as np


def awkward(kind, count, width):
    random = np.random.default_rng(0)
    rows = random.normal(size=(count, width))
    if kind == "far clusters":
        rows += 1e7 * random.normal(size=(2, width))[np.arange(count) % 2]
    elif kind == "narrow angles":
        rows += 3e5 * random.normal(size=(2, width))[np.arange(count) % 2]
    elif kind == "copies":
        rows = rows[random.integers(40, size=count)] * (1 + 1e-15 * random.integers(3, size=(count, 1)))
    elif kind == "ties":
        rows = np.sign(np.round(rows))
    elif kind == "huge column":
        rows[:, 0] *= 1e6
    elif kind == "all sizes":
        rows *= 10.0 ** random.choice([-300, -160, -25, -8, 0, 0, 0, 8, 25, 160, 300], (count, 1))
    elif kind == "tiny":
        rows *= 1e-163
    elif kind == "sorted":
        rows += np.arange(count)[:, None] / 10
    elif kind == "gaps":
        rows[::7, 1], rows[3::11] = np.nan, 0
    return rows
