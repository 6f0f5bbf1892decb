"""The steps of a cheapest path, for any costs, in memory that grows with the lengths alone (Hirschberg 1975)."""

import functools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from howalike.kernels.strings.pairs import KEPT_ROWS, ONE, ONES, ZERO, mark, unmark
from howalike.kernels.strings.recurrences import Rule, advance
from howalike.kernels.strings.rows import Costs, listed
from howalike.kernels.strings.weighted import fill_band, swappable
from howalike.runtime import threads
from howalike.runtime.compiling import kernel

Move = tuple  # starts with a kind of step, and the letters of a and of b that come before it
Direct = Callable[[np.ndarray, np.ndarray], list[Move] | None]  # another way to align, which may decline
_SMALL = 2**18  # cells of a table that is kept whole
_SLOW = 2**28  # cells that may take too long for Ctrl-C to wait on


def _trace(costs: Costs, swaps: bool, a: np.ndarray, b: np.ndarray) -> list[Move]:
    y, x, moves = len(a), len(b), []
    table = np.empty((y + 1, x + 1))
    fill_band(costs, swaps, a, b, -y, x, np.inf, table, -1)
    while y or x:
        old, new, value = y and listed(costs, a[y - 1]), x and listed(costs, b[x - 1]), table[y, x]
        if y and x and a[y - 1] == b[x - 1] and table[y - 1, x - 1] == value:
            y, x = y - 1, x - 1
            continue
        if swaps and swappable(a, y, b, x) and table[y - 2, x - 2] + 1 == value:
            kind, y, x = "swap", y - 2, x - 2
        elif y and x and table[y - 1, x - 1] + costs.substitute[old, new] == value:
            kind, y, x = "substitute", y - 1, x - 1
        elif x and table[y, x - 1] + costs.insert[new] == value:
            kind, x = "insert", x - 1
        else:
            kind, y = "delete", y - 1
        moves.append((kind, y, x))
    return moves[::-1]


@functools.cache
def _slopes(rule: Rule) -> Callable[..., None]:
    substitutes, swaps = rule

    @kernel
    def slopes(a: Any, b: Any, low: int, high: int, matches: np.ndarray, carries: np.ndarray, out: np.ndarray) -> None:
        """How the table's last row, and the one before, change at each letter of b. Off the diagonals, values rise."""
        for top in range(0, len(b), 64):
            count, stop = min(64, len(b) - top), top + 64 - low
            mark(matches, b, top, count)
            column = before = ONES, ZERO, ZERO, ZERO
            for y in range(max(0, top - high), min(len(a), stop)):
                before, carry = column, (carries[y, 0], carries[y, 1], carries[y, 2])
                column, carry = advance(substitutes, swaps, matches[a[y]], column, carry)
                carries[y, 0], carries[y, 1], carries[y, 2] = carry
            before = column if stop < len(a) else before
            unmark(matches, b, top, count)
            for row, (up, down, _, _) in enumerate((column, before)):
                for x in range(count):
                    out[row, top + x + 1] = np.int64(up >> np.uint64(x) & ONE) - np.int64(down >> np.uint64(x) & ONE)

    return slopes


class Aligner(NamedTuple):
    costs: Costs
    rule: Rule
    unit_costs: bool  # every edit costs 1
    directly: Direct

    def align(self, a: np.ndarray, b: np.ndarray, cost: float, i: int = 0, j: int = 0) -> Iterator[Move]:
        """The moves from a to b, whose distance is `cost`, with places counted from i and j."""
        m, n, gap = len(a), len(b), self.costs.cheapest_gap
        moves = self.directly(a, b)
        if moves is None and (m < 4 or (m + 1) * (n + 1) <= _SMALL):
            moves = _trace(self.costs, self.rule.swaps, a, b)
        if moves is not None:
            yield from ((kind, i + y, j + x) for kind, y, x, *_ in moves)
            return
        spare = int(min(m + n, cost / gap - abs(n - m))) // 2 + 2 if gap else m + n
        y, band = m // 2, (min(0, n - m) - spare, max(0, n - m) + spare)
        last_rows = functools.partial(threads.aside, self._last_rows) if m * n > _SLOW else self._last_rows
        head = last_rows(a[:y], b, *band)
        tail = last_rows(a[y:][::-1].copy(), b[::-1].copy(), *band)[:, ::-1]
        x = int(np.argmin(head[0] + tail[0]))
        before, after, swapped = head[0, x], tail[0, x], 0
        if self.rule.swaps and n > 1:  # the path may leap over the middle row
            across = np.where((b[:-1] == a[y]) & (b[1:] == a[y - 1]), head[1, :-2] + 1 + tail[1, 2:], np.inf)
            if across.min() < before + after:
                x = int(across.argmin()) + 1
                before, after, swapped = head[1, x - 1], tail[1, x + 1], 1
        yield from self.align(a[: y - swapped], b[: x - swapped], before, i, j)
        if swapped:
            yield "swap", i + y - 1, j + x - 1
        y, x = y + swapped, x + swapped
        yield from self.align(a[y:], b[x:], after, i + y, j + x)

    def _last_rows(self, a: np.ndarray, b: np.ndarray, low: int, high: int) -> np.ndarray:
        """The table's last row, and the one before: exact where a path within these diagonals passes."""
        if self.unit_costs:
            rows, carries = np.zeros((2, len(b) + 1)), np.zeros((len(a), 3), np.uint64)
            rows[:, 0], carries[:, 0] = (len(a), len(a) - 1), 1
            matches = np.zeros(max(a.max(), b.max(initial=0)) + 1, np.uint64)
            _slopes(self.rule)(a, b, low, high, matches, carries, rows)
            return rows.cumsum(axis=1)
        table = np.empty((KEPT_ROWS, len(b) + 1))
        fill_band(self.costs, self.rule.swaps, a, b, low, high, np.inf, table, KEPT_ROWS - 1)
        rows = table[[len(a) % KEPT_ROWS, (len(a) - 1) % KEPT_ROWS]]
        rows[:, : max(0, len(a) + low - 1)] = np.inf  # what earlier rows left there
        return rows
