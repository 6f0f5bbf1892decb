"""The stretches of a text that may hold a match of a pattern within k edits, found in two ways.

Cut into k + 1 pieces, a pattern keeps one piece whole wherever it matches, and the pieces are sought a register at
a time. Where they are too common to tell much, the pattern's start goes through the edit recurrence instead, with a
part of the text in each lane. That tells letters apart by their last four bits, so can only make a distance too small.
"""

from typing import Any, NamedTuple

import numpy as np

from howalike.kernels.strings.recurrences import advance
from howalike.runtime.compiling import inline, kernel
from howalike.runtime.lanes import lane_count, load, lowest_bit, peek, poke, splat, store
from howalike.runtime.lanes.arrays import aligned_zeros
from howalike.runtime.lanes.bitwise import ENTRIES, pick_from
from howalike.runtime.lanes.building import BYTES

_LANES = BYTES // 4
_GRAIN = 32  # letters, to within which the lanes tell a place
_LETTERS_PER_EDIT = 8  # of a start that few stretches match by chance
SHORTEST_FOR_LANES = 2**14  # text
_BEFORE_LOOKING = 5  # letters; whether fewer have ruled out a whole register of DNA is too hard a branch to predict


class Pattern(NamedTuple):
    """Letter i of the pattern accepts the text's code c if c & care[i] == want[i]."""

    care: np.ndarray
    want: np.ndarray
    forward: np.ndarray  # for each code, a bit for each letter that accepts it, 64 to a word
    backward: np.ndarray  # the same for the pattern reversed

    @classmethod
    def of(cls, care: np.ndarray, want: np.ndarray, codes: int) -> Pattern:
        accepts = np.arange(codes, dtype=care.dtype)[:, None] & care == want

        def packed(bits: np.ndarray, padding: bool) -> np.ndarray:
            """The padding goes first, and is such that it repeats the table's top row."""
            bits = np.pad(bits, ((0, 0), (-len(care) % 64, 0)), constant_values=padding)
            return np.packbits(bits, axis=1, bitorder="little").view(np.int64)

        return cls(care, want, packed(accepts, True), packed(accepts[:, ::-1], False))


@inline
def _whole_pieces(pattern: Pattern, limit: int, text: np.ndarray, at: int) -> int:
    """A bit for each of a register of places at which the pattern, laid down there, has some piece right."""
    found, length, size = 0, len(pattern.care), len(pattern.care) // (limit + 1)
    longer, first = length - size * (limit + 1), 0
    for piece in range(limit + 1):
        whole, stop = -1, first + size + (piece < longer)
        for n in range(first, stop):
            whole &= (load(text, at + n) & peek(pattern.care, n)) == peek(pattern.want, n)
            if n - first >= _BEFORE_LOOKING and not whole:
                break
        found, first = found | whole, stop
    return found


@kernel
def _around_pieces(pattern: Pattern, limit: int, text: np.ndarray, size: int, out: np.ndarray) -> int:
    """Write the windows around whole pieces, joined where they touch, and give how many."""
    at, count, lanes, length = 0, 0, lane_count(text), len(pattern.care)
    while at <= size - length + 2 * limit:
        found = _whole_pieces(pattern, limit, text, at)
        if found:
            first = at + lowest_bit(found)
            # A long pattern's window is wide anyway, and to widen it costs less than to go on seeking pieces.
            last = (at + lanes - 1 if found & (found - 1) else first) + length // 2
            if not count or first - 2 * limit > out[count - 1, 1]:
                out[count, 0] = max(first - 2 * limit, 0)
                count += 1
            out[count - 1, 1], at = min(last + length, size), max(at, last + 1 - lanes)
        at += lanes
    return count


@kernel
def _scan(table: Any, text: Any, span: int, rows: int, limit: int, state: Any, marks: np.ndarray) -> None:
    """Mark where the `rows` letters in `table` can end within the limit. Lane n has the text from n * span on."""
    zero, score = splat(state, 0), splat(state, rows)
    for step in range(len(text)):
        letters, carry = load(text, step * _LANES), (zero, zero, zero)
        for strip in range(len(table)):
            at = 2 * strip * _LANES
            column = load(state, at), load(state, at + _LANES), zero, zero
            column, carry = advance(True, False, pick_from(table, strip * ENTRIES, letters), column, carry)
            store(state, at, column[0])
            store(state, at + _LANES, column[1])
        score += carry[0] - carry[1]
        close = score <= limit
        while close:
            poke(marks, (lowest_bit(close) * span + step) // _GRAIN, 1)
            close &= close - 1


def _around_starts(pattern: Pattern, limit: int, text: np.ndarray, strips: int) -> np.ndarray:
    length, padding = len(pattern.care), -len(pattern.care) % 32
    rows, span = 32 * strips - padding, -(-len(text) // _LANES)
    words = pattern.forward.view(np.uint32)[:, -length % 64 // 32 :][:, :strips]
    table, state = np.zeros((strips, ENTRIES), np.uint32), aligned_zeros((strips, 2, _LANES), np.uint32)
    np.bitwise_or.at(table.T, np.arange(len(words)) % ENTRIES, words)
    state[:, 0], state[0, 0] = 2**32 - 1, 2**32 - 2**padding
    padded = np.zeros(span * _LANES + rows + limit, np.uint8)
    np.bitwise_and(text, ENTRIES - 1, out=padded[: len(text)], casting="unsafe")
    parts = np.lib.stride_tricks.sliding_window_view(padded, span + rows + limit)[::span]
    marks = np.zeros(len(padded) // _GRAIN + 1, np.uint8)
    _scan(table, np.ascontiguousarray(parts.T, np.uint32), span, rows, limit, state, marks)
    places = marks[: -(-len(text) // _GRAIN)].nonzero()[0] * _GRAIN
    low, high = places - rows - limit, places + _GRAIN + length - rows + limit
    apart = low[1:] > high[:-1]
    ends = np.append(low[:1], low[1:][apart]), np.append(high[:-1][apart], high[-1:])
    return np.stack(ends, axis=1).clip(0, len(text))


def windows(pattern: Pattern, limit: int, text: np.ndarray, size: int) -> np.ndarray:
    """Rows of (start, end), in order and apart. `text` has `limit` codes before its `size`, and padding after."""
    length = len(pattern.care)
    found = np.empty((size // length + 2, 2), np.int64)
    found = found[: _around_pieces(pattern, limit, text, size, found)]
    if size < SHORTEST_FOR_LANES + _LANES * length:
        return found
    strips = min(-(-length // 32), _LETTERS_PER_EDIT * limit // 32 + 2)
    words_to_check = (found[:, 1] - found[:, 0]).sum() * (1 + min(2 * limit, length) // 64)
    if words_to_check < size * (0.5 + strips / _LANES):
        return found
    return _around_starts(pattern, limit, text[limit : limit + size], strips)
