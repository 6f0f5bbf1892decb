"""Counting the pairs (truth[n], predicted[n]) of whole numbers, in one pass.

A sample says where the numbers lie, and a square table covers that window. The rare row outside it, or with a
fraction or NaN, is handed back as a stray, so the input is never read just to find its range or to check it.
"""

from typing import Any

import numpy as np

from howalike.runtime import threads
from howalike.runtime.compiling import inline, kernel
from howalike.runtime.lanes import peek, poke, prefetch
from howalike.runtime.lanes.arrays import frozen

_SAMPLE = 2048
_NARROW, _WIDEST = 256, 4096  # sides of a table that stays in the cache, and of the largest
_CHUNK = 512  # below 2^10, so that six counts of a chunk share one 64-bit word
_BLOCK = 2**20
_FAR = 2**30


@kernel
def _extent(truth: np.ndarray, predicted: np.ndarray, ignore: float) -> tuple[int, int]:
    """The least and the greatest number. A few that are far away or NaN will be strays, and do not count."""
    low, high, far = _FAR, -_FAR, 0
    for n in range(len(truth)):
        a, b = truth[n], predicted[n]
        if a != ignore and abs(a) < _FAR and abs(b) < _FAR:
            low, high = min(low, int(min(a, b))), max(high, int(max(a, b)))
        elif a != ignore:
            far += 1
    return (-_FAR, _FAR) if 8 * far > len(truth) else (low, high)


def _window(truth: np.ndarray, predicted: np.ndarray, ignore: float) -> tuple[int, int]:
    """The least number in a sample, and the side of a table that reaches the greatest."""
    step = len(truth) // _SAMPLE | 1
    low, high = _extent(
        np.ascontiguousarray(truth[::step], float), np.ascontiguousarray(predicted[::step], float), ignore
    )
    low = 0 if low > high or 0 < low == high <= 2 else low
    return low, max(2, high - low + 1)


def is_narrow(truth: np.ndarray, predicted: np.ndarray) -> bool:
    """Whether the table is so small that its margins are soonest found from it."""
    side = _window(truth, predicted, np.nan)[1]
    return side <= _NARROW and side * side <= 2**12 + len(truth) // 4


@inline
def _narrow(x: Any) -> np.int32:
    """Twice as many 32-bit numbers fit a register. What cannot be narrowed no longer equals `x`."""
    return np.int32(x) if (x > -_FAR) & (x < _FAR) else np.int32(0)


@kernel(allocates=True)
def _count(
    truth: np.ndarray, predicted: np.ndarray, weights: Any, ignore: float, low: int, side: int, copies: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each cell its rows, and the sums of their weights and squared weights. Then the strays' places.

    Neighbouring rows go to different copies of the table, since a run of additions to one cell would wait in turn.
    A wide table has its diagonal, where most rows go, in one piece at the end, which stays in the cache.
    """
    ignored, stray, diagonal = side * side, side * side + 1, side * side + 2
    wide = side > _NARROW
    size = diagonal + side * wide
    table, sums = np.zeros(copies * size, np.uint32), np.zeros(0 if weights is None else 2 * copies * size)
    cells, strays, found = np.empty(_CHUNK, np.uint32), np.empty(len(truth), np.int32), 0
    skipped = np.int32(ignore if abs(ignore) < _FAR else _FAR)
    for start in range(0, len(truth), _CHUNK):
        length, outside = min(_CHUNK, len(truth) - start), False
        for n in range(length):
            x, y = truth[np.uint64(start + n)], predicted[np.uint64(start + n)]
            a, b = _narrow(x), _narrow(y)
            row, column = np.uint32(a - low), np.uint32(b - low)
            inside = (a == x) & (b == y) & (row < np.uint32(side)) & (column < np.uint32(side))
            first = np.uint32(diagonal) if wide & (row == column) else np.uint32(row * np.uint32(side))
            cell = np.uint32(first + column) if inside else np.uint32(stray)
            cell = np.uint32(ignored) if (a == x) & (a == skipped) else cell
            outside |= cell == np.uint32(stray)
            poke(cells, n, cell)
        if side == 2:
            packed = 0
            for n in range(length):
                packed += 1 << 10 * peek(cells, n)
            for at in range(size):
                table[at] += packed >> 10 * at & 1023
        else:
            for n in range(length if wide else 0):  # so that the cache misses overlap
                prefetch(table, peek(cells, n))
            for n in range(length):
                prefetch(truth, start + n + _CHUNK)  # or memory would stand idle during this loop
                prefetch(predicted, start + n + _CHUNK)
                at = peek(cells, n) + (n & copies - 1) * size
                poke(table, at, peek(table, at) + 1)
        if weights is not None:
            for n in range(length):
                at, weight = 2 * (peek(cells, n) + (n & copies - 1) * size), peek(weights, start + n)
                poke(sums, at, peek(sums, at) + weight)
                poke(sums, at + 1, peek(sums, at + 1) + weight * weight)
        for n in range(length if outside else 0):
            if cells[n] == stray:
                strays[found], found = start + n, found + 1
    for at in range(size if copies > 1 else diagonal, copies * size):
        home = at % size if copies > 1 else (at - diagonal) * (side + 1)
        table[home] += table[at]
        if weights is not None:
            sums[2 * home] += sums[2 * at]
            sums[2 * home + 1] += sums[2 * at + 1]
    return table[:ignored], sums[: 2 * ignored], strays[:found]


@kernel(allocates=True)
def _occupied(table: np.ndarray, low: int, side: int) -> tuple[np.ndarray, ...]:
    """The numbers that occur, and for each occupied cell its row and column among those, and its count."""
    used, count = np.zeros(side, np.int64), 0
    for row in range(side):
        before = count
        for column in range(side):
            occupied = 1 if peek(table, row * side + column) else 0
            poke(used, column, peek(used, column) | occupied)
            count += occupied
        used[row] |= count > before
    numbers, known = np.empty(side, np.int64), 0
    for n in range(side):
        if used[n]:
            numbers[known], used[n], known = low + n, known, known + 1
    cells, at = np.empty((3, count + 1), np.int64), 0
    rows, columns, counts = cells[0], cells[1], cells[2]
    for row in range(side):
        for column in range(side):  # written always and kept if occupied, as a branch could not be predicted
            poke(rows, at, peek(used, row))
            poke(columns, at, peek(used, column))
            poke(counts, at, peek(table, row * side + column))
            at += peek(table, row * side + column) != 0
    return numbers[:known], rows[:count], columns[:count], counts[:count]


def crosstab(
    truth: np.ndarray, predicted: np.ndarray, weights: np.ndarray | None, ignore: float
) -> tuple[tuple, np.ndarray] | None:
    """(numbers, rows, columns, counts, squared weights or None) and the strays, or None if a table would not pay.

    Rows whose truth equals `ignore` are left out; NaN leaves none out.
    """
    # Only many rows repay a kernel for each type, and only very many for each pair of types.
    shared = float if len(truth) <= _SAMPLE else np.result_type(truth, predicted) if len(truth) <= _BLOCK else None
    truth, predicted = frozen(truth, shared), frozen(predicted, shared)
    weights = None if weights is None else frozen(weights)
    low, side = _window(truth, predicted, ignore)
    if side > _WIDEST or side * side > 2**14 + 4 * len(truth):
        return None
    if len(truth) <= max(_BLOCK // 8, side * side):
        table, sums, strays = _count(truth, predicted, weights, ignore, low, side, 1)
    else:

        def count(start: int, stop: int) -> tuple[np.ndarray, ...]:
            part = None if weights is None else weights[start:stop]
            copies = 4 if side <= (_NARROW if weights is None else _NARROW // 8) else 1
            table, sums, strays = _count(truth[start:stop], predicted[start:stop], part, ignore, low, side, copies)
            return table, sums, strays + np.int64(start)

        # The blocks do not depend on the number of threads, so neither does the rounding of the weights.
        size = min(max(_BLOCK, 8 * side * side), len(truth) / 2 + 1)
        parts = threads.stream(count, threads.blocks(len(truth), size), "Counting")
        table, sums, *places = next(parts)
        table = table if len(truth) < 2**32 else table.astype(np.int64)
        for more, more_sums, strays in parts:
            table += more
            sums += more_sums
            places.append(strays)
        strays = np.concatenate(places)
    numbers, rows, columns, counts = _occupied(table, low, side)
    if weights is None:
        return (numbers, rows, columns, counts, None), strays
    return (numbers, rows, columns, *sums.reshape(-1, 2)[np.flatnonzero(table)].T.copy()), strays
