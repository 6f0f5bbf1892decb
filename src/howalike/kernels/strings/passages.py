"""Shared passages, by seed and extend: a few equal words are grown both ways for as long as the texts keep agreeing.

Growth is the greedy X-drop alignment of Zhang, Schwartz, Wagner and Miller (2000). An equal word scores 2,
a changed one -3, and an added or dropped one -4, so the score after d edits is (words on both sides) - 5d.
"""

from typing import NamedTuple

import numpy as np

from howalike.runtime.compiling import kernel
from howalike.runtime.lanes import peek, poke

_EDIT = 5
_DROP = 28  # how far the score may fall below its best: seven added words
_DEAD = -(2**40)


class Corpus(NamedTuple):
    """Documents end to end. The places in later ones with the same seed as place p are partners[first[p] : last[p]]."""

    words: np.ndarray
    offsets: np.ndarray
    document: np.ndarray
    progress: np.ndarray  # the length of all before each place, in the units of `least`
    partners: np.ndarray
    first: np.ndarray
    last: np.ndarray
    longest: int  # of the documents


@kernel
def _extend(
    words: np.ndarray, a: int, b: int, step: int, room_a: int, room_b: int, score: int, furthest: np.ndarray
) -> tuple[int, int, int]:
    """How far to go from a and from b, and the score there. It starts at `score`, and may not fall below 0."""
    best_i, best_j, best = 0, 0, score
    low = high = room_b + 1  # the live diagonals; on diagonal n, j is i - (n - room_b - 1)
    poke(furthest, low, -1)
    while low <= high:
        floor, before, new_low, new_high = max(best - _DROP, 0), _DEAD, high + 1, low - 1
        for n in range(low, high + 1):
            here, after = peek(furthest, n), peek(furthest, n + 1) if n < high else _DEAD
            i, before = max(before + 1, here + 1, after), here
            j = i - (n - room_b - 1)
            if i > room_a or j > room_b or score + i + j < floor:
                poke(furthest, n, _DEAD)
                continue
            while i < room_a and j < room_b and peek(words, a + step * i) == peek(words, b + step * j):
                i, j = i + 1, j + 1
            poke(furthest, n, i)
            new_low, new_high = min(new_low, n), n
            if score + i + j > best:
                best_i, best_j, best = i, j, score + i + j
        if new_low > new_high:
            break
        low, high, score = new_low - 1, new_high + 1, score - _EDIT
        poke(furthest, low, _DEAD)
        poke(furthest, high, _DEAD)
    return best_i, best_j, best


@kernel(allocates=True)
def shared_with_later(corpus: Corpus, least: int, claimed: np.ndarray, start: int, stop: int) -> np.ndarray:
    """Rows of (start, end, start, end): the passages that documents `start` to `stop` share with later ones.

    `claimed` notes, for each place, the latest document to have a passage over it.
    """
    words, offsets, document, progress, partners, first, last, longest = corpus
    found, count = np.empty(256, np.int64), 0
    furthest, reached = np.empty(2 * longest + 4, np.int64), np.zeros(len(offsets), np.int64)
    for left in range(start, stop):
        for a in range(offsets[left], offsets[left + 1]):
            for at in range(first[a], last[a]):
                b = np.int64(peek(partners, at))
                right = peek(document, b)
                if a < peek(reached, right) and peek(claimed, b) == left:
                    continue
                i, j, score = _extend(words, a, b, 1, offsets[left + 1] - a, offsets[right + 1] - b, 0, furthest)
                p, q, _ = _extend(words, a - 1, b - 1, -1, a - offsets[left], b - offsets[right], score, furthest)
                if min(progress[a + i] - progress[a - p], progress[b + j] - progress[b - q]) >= least:
                    if count == len(found):
                        found = np.concatenate((found, found))
                    found[count], found[count + 1], found[count + 2], found[count + 3] = a - p, a + i, b - q, b + j
                    count, reached[right] = count + 4, max(reached[right], a + i)
                    for place in range(b - q, b + j):
                        poke(claimed, place, left)
    return found[:count].reshape(-1, 4)
