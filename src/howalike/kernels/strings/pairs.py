"""The exact distance of one pair, given up as soon as it must pass a limit."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from howalike.kernels.strings.recurrences import Rule, advance
from howalike.kernels.strings.rows import Costs, Sequences, similarity_of, worst
from howalike.runtime import threads
from howalike.runtime.compiling import inline, kernel
from howalike.runtime.lanes import load, lowest_bit, peek, poke, popcount, prefetch
from howalike.runtime.lanes.building import BYTES

LANES = BYTES // 4
KEPT_ROWS = 4  # of a table whose rows take turns; a swap looks two rows back, and this is the next power of two
ZERO, ONE, ONES = np.uint64(0), np.uint64(1), ~np.uint64(0)


class Work(NamedTuple):
    """One thread's scratch space."""

    matches: np.ndarray  # for each letter, the rows of a strip that hold it; zeros between uses
    carries: np.ndarray  # for each column, rise + 2 * fall + 4 * swap
    table: np.ndarray  # the last few rows of a weighted edit table

    @classmethod
    def of(cls, letters: int, longest: int) -> Work:
        return cls(np.zeros(letters, np.uint64), np.empty(longest + 1, np.uint8), np.empty((KEPT_ROWS, longest + 1)))


@inline
def mark(matches: np.ndarray, letters: np.ndarray, start: int, count: int) -> None:
    for row in range(count):
        letter = peek(letters, start + row)
        poke(matches, letter, peek(matches, letter) | ONE << np.uint64(row))


@inline
def unmark(matches: np.ndarray, letters: np.ndarray, start: int, count: int) -> None:
    for row in range(count):
        poke(matches, peek(letters, start + row), 0)


@inline
def _height(column: Any, rows: int) -> Any:
    """How much more the last of these rows is than the row above the strip."""
    mask = ONES >> np.uint64(64 - rows)
    return np.int64(popcount(column[0] & mask)) - np.int64(popcount(column[1] & mask))


@inline
def _climb(carries: np.ndarray, start: int, stop: int) -> int:
    total = 0
    for at in range(start, stop):
        total += (peek(carries, at) & 1) - (peek(carries, at) >> 1 & 1)
    return total


@functools.cache
def counter(rule: Rule) -> Callable[..., Any]:
    """measure(costs, work, a, i, m, b, j, n, limit): the edits from a[i : i + m] to b[j : j + n], if within limit."""
    substitutes, swaps = rule

    @kernel
    def in_strips(work: Work, a: np.ndarray, i: int, m: int, b: np.ndarray, j: int, n: int, limit: int) -> int:
        """With m <= n. Only the diagonals that a path within the limit can touch are filled (Ukkonen 1985)."""
        matches, carries = work.matches, work.carries
        reach, corner, left = (limit - (n - m)) // 2 + 1, 0, 0
        for at in range(n):
            poke(carries, at, 1)
        for top in range(0, m, 64):
            rows = min(64, m - top)
            corner += _climb(carries, left, top - reach)
            left, right = max(0, top - reach), min(n, top + rows + n - m + reach)
            if corner + _climb(carries, left, top + n - m) > limit:  # values never fall along the last diagonal
                return limit + 1
            corner += _climb(carries, left, n) if top + rows == m else 64
            mark(matches, a, i + top, rows)
            column = ONES, ZERO, ZERO, ZERO
            for at in range(left, right):
                bits = np.uint64(peek(carries, at))
                carry = bits & ONE, bits >> ONE & ONE, bits >> np.uint64(2)
                column, carry = advance(substitutes, swaps, peek(matches, peek(b, j + at)), column, carry)
                poke(carries, at, carry[0] | carry[1] << ONE | carry[2] << np.uint64(2))
            unmark(matches, a, i + top, rows)
        return corner + _height(column, rows)

    @kernel
    def measure(costs: Costs, work: Work, a: Any, i: int, m: int, b: Any, j: int, n: int, limit: float) -> float:
        if m > n:
            a, i, m, b, j, n = b, j, n, a, i, m
        if n > 24:  # what both start or end with needs no edits
            while m and peek(a, i) == peek(b, j):
                i, j, m, n = i + 1, j + 1, m - 1, n - 1
            while m and peek(a, i + m - 1) == peek(b, j + n - 1):
                m, n = m - 1, n - 1
        if not m or n - m > limit:
            return n - m
        if m <= 64:
            mark(work.matches, a, i, m)
            column = ONES, ZERO, ZERO, ZERO
            for at in range(j, j + n):
                column = advance(substitutes, swaps, peek(work.matches, peek(b, at)), column, (ONE, ZERO, ZERO))[0]
            unmark(work.matches, a, i, m)
            return n + _height(column, m)
        most = int(min(limit, m + n))
        tried = most if m < 512 else min(most, n - m + 64)
        while True:  # a narrow band that fails does so early
            found = in_strips(work, a, i, m, b, j, n, tried)
            if found <= tried or tried == most:
                return found
            tried = min(most, 4 * tried)

    return measure


@functools.cache
def _measurer(measure: Callable[..., Any]) -> Callable[..., Any]:
    @kernel
    def measure_all(costs: Costs, work: Work, a: Any, b: Any, left: Any, right: Any, out: np.ndarray) -> None:
        for at in range(len(left)):
            soon, later = right[min(at + 8, len(left) - 1)], right[min(at + 16, len(left) - 1)]
            prefetch(b.letters, peek(b.starts, soon))
            prefetch(b.starts, later)
            prefetch(b.ends, later)
            i, j = a.starts[left[at]], b.starts[right[at]]
            m, n = a.ends[left[at]] - i, b.ends[right[at]] - j
            out[0, at] = measure(costs, work, a.letters, i, m, b.letters, j, n, np.inf)
            out[1, at] = similarity_of(out[0, at], worst(costs.dearest, m, n))

    return measure_all


@inline
def _are_composed(points: np.ndarray) -> bool:
    """True of Latin letters, ideographs and full-width forms, which nothing among them can change."""
    others = 0
    for at in range(len(points)):
        point = peek(points, at)
        others |= (point >= 0x300) & ((point < 0x3400) | (point > 0x9FFF)) & (point >> 8 != 0xFF)
    return not others


@inline
def _next_nul(letters: np.ndarray, at: int) -> int:
    while at + LANES <= len(letters):
        found = load(letters, at) == 0
        if found:
            return at + lowest_bit(found)
        at += LANES
    while peek(letters, at):
        at += 1
    return at


@functools.cache
def measurer_in_turn(measure: Callable[..., Any]) -> Callable[..., bool]:
    @kernel
    def measure_in_turn(costs: Costs, work: Work, a: Any, b: Any, raw: bool, out: Any, start: int, stop: int) -> bool:
        """Each row of `a` against that of `b`, where a NUL ends a row. Gives whether that was all of them.

        It refuses `raw` code points that may need composing.
        """
        if raw and not (_are_composed(a) and _are_composed(b)):
            return False
        i = j = 0
        for at in range(start, stop):
            m, n = _next_nul(a, i) - i, _next_nul(b, j) - j
            out[0, at] = measure(costs, work, a, i, m, b, j, n, np.inf)
            out[1, at] = similarity_of(out[0, at], worst(costs.dearest, m, n))
            i, j = i + m + 1, j + n + 1
        return i == len(a) and j == len(b)

    return measure_in_turn


def measure_pairs(
    measure: Any, costs: Costs, letters: int, a: Sequences, b: Sequences, left: np.ndarray, right: np.ndarray
) -> np.ndarray:
    """Two rows: the cost of turning a[left] into b[right], and the similarity."""

    def block(start: int, stop: int) -> np.ndarray:
        out = np.empty((2, stop - start))
        _measurer(measure)(costs, work(), a, b, left[start:stop], right[start:stop], out)
        return out

    left, right = np.ascontiguousarray(left, np.int64), np.ascontiguousarray(right, np.int64)
    m, n = a.ends[left] - a.starts[left], b.ends[right] - b.starts[right]
    work = threads.per_thread(lambda: Work.of(letters, max(m.max(), n.max())))
    blocks = threads.blocks_by_cost((m + 64) * (n + 16), 2**24)
    return np.concatenate([np.empty((2, 0)), *threads.run(block, blocks, "Comparing")], axis=1)
