"""Top-k selection: the k best of a stream by (value, index). The lowest value wins, and then the lowest index.

Each query has a row of `values` and `indices`, kept as a heap with its worst entry first.
"""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from howalike.runtime import threads
from howalike.runtime.compiling import inline, kernel
from howalike.runtime.lanes import peek, poke, prefetch

UNFILLED = np.iinfo(np.int64).max
_NONE = np.empty(0, np.int64)
_FILLED, _IS_HEAP = range(2)  # a row's state


def empty_heaps(queries: int, k: int) -> tuple[np.ndarray, np.ndarray]:
    return np.full((queries, k), np.inf), np.full((queries, k), UNFILLED)


@inline
def _before(value: float, index: int, other_value: float, other_index: int) -> bool:
    return (value < other_value) | ((value == other_value) & (index < other_index))


@inline
def _sift_down(heaps: tuple, others: Any, root: int, size: int, at: int, entry: tuple) -> None:
    """Put an entry in place `at` of the heap that starts at `root`, or below. Any `others` move with the entries."""
    (values, indices), (value, index, other) = heaps, entry
    while 2 * at + 1 < size:
        child = root + 2 * at + 1
        sibling = min(child + 1, root + size - 1)
        child += _before(peek(values, child), peek(indices, child), peek(values, sibling), peek(indices, sibling))
        if not _before(value, index, peek(values, child), peek(indices, child)):
            break
        _put(heaps, others, root + at, _entry(heaps, others, child))
        at = child - root
    _put(heaps, others, root + at, (value, index, other))


@inline
def _entry(heaps: tuple, others: Any, at: int) -> tuple:
    return peek(heaps[0], at), peek(heaps[1], at), 0.0 if others is None else peek(others, at)


@inline
def _put(heaps: tuple, others: Any, at: int, entry: tuple) -> None:
    poke(heaps[0], at, entry[0])
    poke(heaps[1], at, entry[1])
    if others is not None:
        poke(others, at, entry[2])


@inline
def offer(values: np.ndarray, indices: np.ndarray, row: int, value: float, index: int) -> bool:
    """Put an entry in a row's heap if it beats the worst there. NaN never does."""
    k = values.shape[1]
    wins = _before(value, index, peek(values, row * k), peek(indices, row * k))
    if wins:
        _sift_down((values, indices), None, row * k, k, 0, (value, index, 0.0))
    return wins


class TopK:
    """Each query's best k among scored pairs. The rows hold both scores, and become the result where they lie.

    While its entries come best first, as many searches give them, a row is a plain list, which needs no sorting.
    The first entry out of order turns it round. That makes it a heap, which fills from the back.
    """

    def __init__(self, rows: int, k: int, by_similarity: bool = False) -> None:
        self._heaps, self._others = (np.empty((rows, k)), np.empty((rows, k), np.int64)), np.empty((rows, k))
        self._states, self._by_similarity = np.zeros((rows, 2), np.int32), by_similarity

    def consider(self, hits: Sequence[np.ndarray], copies: tuple | None = None) -> None:
        """Offer each hit's query its entry, or all its `copies`: members[offsets[entry] : offsets[entry + 1]]."""
        left, right, distance, similarity = hits
        scores = (-similarity, distance) if self._by_similarity else (distance, similarity)
        offers = left, right, *(np.asarray(own, float) for own in scores)
        # Each thread reads all the hits and takes those of its own rows, which only deep heaps repay.
        deep = self._others.shape[1] >= 16 and len(left) >= 2**13
        turns = 2 ** int(math.log2(min(threads.workers(), 8))) if deep else 1
        work = partial(_consider, self._heaps, self._others, self._states, offers, *(copies or (_NONE, _NONE)))
        threads.run(work, [(turns - 1, turn) for turn in range(turns)])

    def winners(self, row_of: np.ndarray, k: int, alone: bool = False) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Indices, distances and similarities for each query's row, if it has one. If `alone`, not the query itself."""
        (values, indices), others, (rows, depth) = self._heaps, self._others, self._others.shape
        threads.run(partial(_sort_heaps, self._heaps, others, self._states), threads.blocks(rows, 2**17 / depth))
        ranked = (indices, others, -values) if self._by_similarity else (indices, values, others)
        if (
            k == depth
            and not alone
            and (self._states[:, _FILLED] == k).all()
            and np.array_equal(row_of, np.arange(rows))
        ):
            return ranked
        out = np.empty((len(row_of), k), np.int64), np.empty((len(row_of), k)), np.empty((len(row_of), k))
        threads.run(partial(_write_out, ranked, row_of, alone, out), threads.blocks(len(row_of), 2**18 / k))
        return out


@inline
def _take(heaps: tuple, others: np.ndarray, states: np.ndarray, row: int, entry: tuple) -> bool:
    """Whether the entry is among its row's best so far."""
    (values, indices), (value, index, _), k = heaps, entry, others.shape[1]
    root, filled, is_heap = row * k, peek(states, 2 * row + _FILLED), peek(states, 2 * row + _IS_HEAP)
    poke(states, 2 * row + _FILLED, min(filled + 1, k))
    if not is_heap:
        if not (filled and _before(value, index, peek(values, root + filled - 1), peek(indices, root + filled - 1))):
            if filled < k:
                _put(heaps, others, root + filled, entry)
            return filled < k
        for at in range(min(filled, k // 2)):
            front = _entry(heaps, others, root + at)
            _put(heaps, others, root + at, _entry(heaps, others, root + k - 1 - at))
            _put(heaps, others, root + k - 1 - at, front)
        poke(states, 2 * row + _IS_HEAP, 1)
    wins = filled < k or _before(value, index, peek(values, root), peek(indices, root))
    if wins:
        _sift_down(heaps, others, root, k, max(k - 1 - filled, 0), entry)
    return wins


@kernel
def _consider(
    heaps: tuple, others: Any, states: Any, offers: tuple, offsets: np.ndarray, members: Any, mask: int, turn: int
) -> None:
    (rows, entries, values, other_values), k = offers, others.shape[1]
    for n in range(len(rows)):
        ahead = rows[min(n + 64, len(rows) - 1)]
        prefetch(heaps[0], ahead * k + (n & 1) * (k - 1))
        prefetch(heaps[1], ahead * k + (n & 1) * (k - 1))
        prefetch(others, ahead * k + (n & 1) * (k - 1))
        prefetch(states, 2 * ahead)
        row, entry = rows[n], np.int64(entries[n])
        start, stop = (offsets[entry], offsets[entry + 1]) if len(offsets) else (entry, entry + 1)
        for at in range(start, stop if row >> 4 & mask == turn else 0):
            if not _take(heaps, others, states, row, (values[n], members[at] if len(offsets) else at, other_values[n])):
                break


@kernel
def _sort_heaps(heaps: tuple, others: np.ndarray, states: np.ndarray, start: int, stop: int) -> None:
    """Put the rows in order, best first."""
    k = others.shape[1]
    for row in range(start, stop):
        root, filled, is_heap = row * k, states[row, _FILLED], states[row, _IS_HEAP]
        for at in range(k - filled):
            _put(heaps, others, root + at + (0 if is_heap else filled), (math.inf, UNFILLED, math.nan))
        for last in range(k - 1 if is_heap else 0, 0, -1):
            entry = _entry(heaps, others, root + last)
            _put(heaps, others, root + last, _entry(heaps, others, root))
            _sift_down(heaps, others, root, last, 0, entry)


@kernel
def _write_out(ranked: tuple, row_of: np.ndarray, alone: bool, out: tuple, first: int, last: int) -> None:
    index, distance, similarity = out
    for query in range(first, last):
        row, filled = row_of[query], 0
        for place in range(ranked[0].shape[1] if row >= 0 else 0):
            item = ranked[0][row, place]
            if item != UNFILLED and filled < index.shape[1] and not (alone and item == query):
                index[query, filled] = item
                distance[query, filled], similarity[query, filled] = ranked[1][row, place], ranked[2][row, place]
                filled += 1
        for place in range(filled, index.shape[1]):
            index[query, place], distance[query, place], similarity[query, place] = -1, np.inf, np.nan
