"""Cutting UTF-8 text into tokens.

Text t is data[offsets[t] : offsets[t + 1]]. A cutter writes each token's start and end side by side
into `edges`, and the number of tokens so far into `totals[t]`. `kinds` tells what each code point is.
"""

import numpy as np

from howalike.runtime.compiling import inline, kernel
from howalike.runtime.lanes import load, lowest_bit, peek, poke
from howalike.runtime.lanes.building import BYTES

WORD, SPACE, CHINESE = 1, 2, 4
GAP, JOINS, ALONE = 0, 1, 2  # the roles of code points in `split`
_BLANK = ord(" ")


@inline
def decode(data: np.ndarray, at: int) -> tuple[int, int]:
    """The code point that starts here, and its number of bytes."""
    point = int(peek(data, at))
    if point < 0x80:
        return point, 1
    size = 2 + (point >= 0xE0) + (point >= 0xF0)
    point &= 0x7F >> size
    for n in range(1, size):
        point = point << 6 | peek(data, at + n) & 0x3F
    return point, size


@kernel
def cut_words(data: np.ndarray, offsets: np.ndarray, kinds: np.ndarray, edges: np.ndarray, totals: np.ndarray) -> None:
    """Runs of word characters. An edge is wherever a word character and another kind meet."""
    count = 0
    for text in range(len(totals)):
        at, end, inside = offsets[text], offsets[text + 1], 0
        while at < end:
            size, chunk = min(end - at, BYTES), load(data, at)
            valid = -1 if size == 64 else (1 << size) - 1
            if not (chunk >= 0x80) & valid:  # ASCII goes a register at a time
                word = ((chunk | 0x20) - 97 < 26) | (chunk - 48 < 10) | (chunk == 95)
                changes = (word ^ (word << 1 | inside)) & valid
                while changes:
                    poke(edges, count, at + lowest_bit(changes))
                    count, changes = count + 1, changes & (changes - 1)
                at, inside = at + size, word >> (size - 1) & 1
                continue
            stop = at + size
            while at < stop:
                point, size = decode(data, at)
                word = peek(kinds, point) & WORD
                poke(edges, count, at)
                count, at, inside = count + (word ^ inside), at + size, word
        poke(edges, count, end)
        count += inside
        totals[text] = count // 2


@kernel
def cut_padded(
    data: np.ndarray, offsets: np.ndarray, kinds: np.ndarray, out: np.ndarray, edges: np.ndarray, totals: np.ndarray
) -> None:
    """Three letters of each word with a space on both sides, or two Chinese characters, as spans of `out`."""
    count = filled = 0
    for text in range(len(totals)):
        at, end, run = offsets[text], offsets[text + 1], SPACE
        last = before_last = -1  # where the run's two latest characters start in `out`
        while at <= end:
            point, size = decode(data, at) if at < end else (_BLANK, 1)
            kind = peek(kinds, point) & (SPACE | CHINESE)
            if kind != run:
                if run == 0:
                    poke(out, filled, _BLANK)
                    filled += 1
                if run == 0 or (run == CHINESE and before_last < 0):  # a word's end, or a lone character
                    poke(edges, count, last if run else before_last)
                    poke(edges, count + 1, filled)
                    count += 2
                run, last, before_last = kind, -1, -1
                if kind == 0:
                    poke(out, filled, _BLANK)
                    last, filled = filled, filled + 1
            if kind != SPACE:
                poke(out, filled, peek(data, at))
                for n in range(1, size):
                    poke(out, filled + n, peek(data, at + n))
                start = last if kind else before_last
                last, before_last, filled = filled, last, filled + size
                poke(edges, count, start)
                poke(edges, count + 1, filled)
                count += 2 * (start >= 0)
            at += size
        totals[text] = count // 2


@kernel
def space_evenly(data: np.ndarray, edges: np.ndarray, out: np.ndarray) -> None:
    """Copy the tokens to `out` with one space after each, and point `edges` there."""
    filled = 0
    for n in range(0, len(edges), 2):
        start, end = edges[n], edges[n + 1]
        for at in range(end - start):
            poke(out, filled + at, peek(data, start + at))
        edges[n], edges[n + 1] = filled, filled + end - start
        out[edges[n + 1]] = _BLANK
        filled = edges[n + 1] + 1


@kernel
def join_neighbours(edges: np.ndarray, totals: np.ndarray, n: int) -> None:
    """Turn tokens into runs of n, in place. A text with fewer is one run."""
    count = first = 0
    for text in range(len(totals)):
        stop = totals[text]
        span = min(n, stop - first)
        for token in range(first, stop - max(span, 1) + 1):
            edges[2 * count], edges[2 * count + 1] = edges[2 * token], edges[2 * (token + span) - 1]
            count += 1
        totals[text], first = count, stop


@kernel
def split(data: np.ndarray, offsets: np.ndarray, roles: np.ndarray, edges: np.ndarray, totals: np.ndarray) -> None:
    """A token is a run of characters that join, or one that stands alone."""
    count = 0
    for text in range(len(totals)):
        at, end, last = offsets[text], offsets[text + 1], GAP
        while at < end:
            point, size = decode(data, at)
            role = peek(roles, point)
            poke(edges, count, at)
            if (role | last) & ALONE:
                poke(edges, count + 1, at)
                count += (last != GAP) + (role != GAP)
            else:
                count += role ^ last
            at, last = at + size, role
        poke(edges, count, end)
        count += last != GAP
        totals[text] = count // 2
