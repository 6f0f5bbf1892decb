"""Rows of bits as 64-bit words, and their exact scores by counting bits: pair by pair, or a tile at a time."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from howalike.kernels.sparse.scoring import Formula, on_counts
from howalike.runtime import threads
from howalike.runtime.compiling import inline, kernel
from howalike.runtime.lanes import load, peek, poke, popcount, prefetch, splat
from howalike.runtime.lanes.bitwise import add_lanes
from howalike.runtime.lanes.building import BYTES

_LANES = BYTES // 8
_NARROW = 8  # words: rows this narrow get kernels of their own, which take several rows at once
_CHUNK = 128  # items that stay in the fastest cache while the queries take turns


class BitRows:
    def __init__(self, words: np.ndarray, undefined: np.ndarray | None = None) -> None:
        self.words = words  # uint64, a row for each item
        self.undefined = undefined  # which rows held NaN, if any did

    def __len__(self) -> int:
        return len(self.words)

    def __getitem__(self, chosen: np.ndarray) -> BitRows:
        undefined = None if self.undefined is None else self.undefined[chosen]
        return BitRows(as_words(self.words.take(chosen, axis=0).view(np.uint8)), undefined)

    @functools.cached_property
    def sizes(self) -> np.ndarray:
        """The bits set in each row, as floats: NaN where it is undefined."""
        sizes = np.empty(len(self))
        pieces = threads.blocks(len(self), 2**19 / self.words.shape[1])
        threads.run(lambda start, stop: _count(self.words[start:stop], sizes[start:stop]), pieces)
        if self.undefined is not None:
            sizes[self.undefined] = np.nan
        return sizes


def as_words(packed: np.ndarray) -> np.ndarray:
    """Rows of bytes, copied only if they must be. All are read-only, or a memory map would need its own kernels."""
    count, length = packed.shape
    words = packed.view(np.uint64) if length and not length % 8 and packed.flags.c_contiguous else None
    if words is None or not words.flags.aligned:
        words = np.zeros((count, max(1, -(-length // 8))), np.uint64)
        words.view(np.uint8)[:, :length] = packed
    words.setflags(write=False)
    return words


@inline
def _shared(a: np.ndarray, i: int, b: np.ndarray, j: int, narrow: int = 0) -> float:
    """`narrow` is the number of words, where that is known when compiling."""
    words, count = narrow or a.shape[1], np.uint64(0)
    whole = 0 if narrow else words & -_LANES
    if whole:
        counts = splat(a, 0)
        for word in range(0, whole, _LANES):
            counts += popcount(load(a, i * words + word) & load(b, j * words + word))
        count = add_lanes(counts)
    for word in range(whole, whole + (narrow or words & _LANES - 1)):
        count += popcount(peek(a, i * words + word) & peek(b, j * words + word))
    return float(np.int64(count))


@kernel
def _count(words: np.ndarray, sizes: np.ndarray) -> None:
    for row in range(len(sizes)):
        sizes[row] = _shared(words, row, words, row)


@functools.cache
def _scorer(formula: Formula) -> Callable[..., None]:
    score_counts = on_counts(formula)

    @kernel
    def score_bits(
        a: np.ndarray, b: np.ndarray, left: np.ndarray, right: np.ndarray, width: float, out: np.ndarray, at: int
    ) -> None:
        words = a.shape[1]
        for n in range(len(left)):
            i, j, ahead = left[n], right[n], right[min(n + 8, len(left) - 1)]
            for word in range(0, min(words, 40), 8):
                prefetch(b, ahead * words + word)
            counts = _shared(a, i, b, j), _shared(a, i, a, i), _shared(b, j, b, j)
            out[0, at + n], out[1, at + n] = score_counts(*counts, width)

    return score_bits


def score(formula: Formula, width: int, a: BitRows, b: BitRows, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """A row of distances and a row of similarities, of a[left] and b[right]."""
    out, score_bits = np.empty((2, len(left))), _scorer(formula)

    def work(start: int, stop: int) -> None:
        score_bits(a.words, b.words, left[start:stop], right[start:stop], float(width), out, start)

    threads.run(work, threads.blocks(len(left), 2**19 / (a.words.shape[1] + 8)), "Scoring")
    for rows, chosen in (a, left), (b, right):
        if rows.undefined is not None:
            out[:, rows.undefined[chosen]] = np.nan
    return out


@functools.cache
def _tile_scorer(formula: Formula, narrow: int, similarity: bool) -> Callable[..., None]:
    score_counts, choice = on_counts(formula), int(similarity)

    @kernel
    def score_tile(a: np.ndarray, b: np.ndarray, width: float, shared: Any, sizes: Any, out: np.ndarray) -> None:
        for first in range(0, len(b), _CHUNK):
            count = min(_CHUNK, len(b) - first)
            for i in range(len(a)):
                size, at = _shared(a, i, a, i, narrow), i * len(b) + first
                if i == 0:  # The items are measured as they arrive from memory.
                    for n in range(count):
                        both, own = _shared(a, i, b, first + n, narrow), _shared(b, first + n, b, first + n, narrow)
                        poke(shared, n, both)
                        poke(sizes, n, own)
                else:
                    for n in range(count):
                        poke(shared, n, _shared(a, i, b, first + n, narrow))
                for n in range(count):
                    poke(out, at + n, score_counts(peek(shared, n), size, peek(sizes, n), width)[choice])

    return score_tile


def filler(formula: Formula, width: int, a: BitRows, b: BitRows, similarity: bool) -> Callable[..., None]:
    """fill(row, column, out), by counting the bits of every pair."""
    score_tile = _tile_scorer(formula, a.words.shape[1] if a.words.shape[1] <= _NARROW else 0, similarity)

    def fill(row: int, column: int, out: np.ndarray) -> None:
        down, across = slice(row, row + out.shape[0]), slice(column, column + out.shape[1])
        score_tile(a.words[down], b.words[across], float(width), np.empty(_CHUNK), np.empty(_CHUNK), out)
        if a.undefined is not None:
            out[a.undefined[down]] = np.nan
        if b.undefined is not None:
            out[:, b.undefined[across]] = np.nan

    return fill
