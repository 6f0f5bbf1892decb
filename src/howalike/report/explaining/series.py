"""Dynamic time warping: the steps that are paired."""

import math
from collections.abc import Iterator

import numpy as np

from howalike.report.blocks import Block
from howalike.report.explaining.pair import Pair, table_of_terms
from howalike.wording import plural

_MOST_CELLS = 2**22


def _path(x: np.ndarray, y: np.ndarray, window: int) -> np.ndarray:
    """The kernel keeps one row alone, so the whole table is filled here, an antidiagonal at a time."""
    m, n = len(x), len(y)
    table = np.full((m + 1, n + 1), np.inf)
    table[0, 0] = 0
    for both in range(m + n - 1):
        i = np.arange(max(0, both - n + 1), min(m, both + 1))
        i = i[(both - 2 * i >= min(n - m, 0) - window) & (both - 2 * i <= max(n - m, 0) + window)]
        j = both - i
        table[i + 1, j + 1] = (x[i] - y[j]) ** 2 + np.minimum(table[i, j], np.minimum(table[i, j + 1], table[i + 1, j]))
    path = [(m, n)]
    while path[-1] != (1, 1):
        row, column = path[-1]
        path.append(min((row - 1, column - 1), (row - 1, column), (row, column - 1), key=table.__getitem__))
    return np.array(path[::-1]).T - 1


def working(pair: Pair) -> Iterator[Block]:
    x, y = pair.prepared.encode(pair.a).rows.values, pair.prepared.rows.values
    if not math.isfinite(pair.distance * pair.distance) or len(x) * len(y) > _MOST_CELLS:
        return
    i, j = _path(x, y, pair.prepared.window)
    columns = {"a": x[i], "b": y[j], "term": (x[i] - y[j]) ** 2}
    yield table_of_terms("step", lambda n: f"{i[n] + 1} with {j[n] + 1}", columns)
    yield pair.from_squares(f"sum over {plural(len(i), 'pair')} of steps", columns["term"])
