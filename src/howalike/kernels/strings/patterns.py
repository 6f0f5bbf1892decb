"""The stretches of a text that lie within k edits of a pattern. Only its `windows` go through the edit recurrence."""

import numpy as np

from howalike.kernels.strings.recurrences import advance
from howalike.kernels.strings.rows import renumber
from howalike.kernels.strings.windows import Pattern, windows
from howalike.runtime.compiling import inline, kernel
from howalike.runtime.lanes import peek, poke
from howalike.runtime.lanes.building import BYTES

AS_THEY_ARE = np.arange(256, dtype=np.uint8)  # codes that leave bytes unchanged


@kernel
def _distances(
    bits: np.ndarray, length: int, limit: int, text: np.ndarray, at: int, step: int, state: np.ndarray, out: np.ndarray
) -> None:
    """The least distance after each of len(out) letters, exact up to `limit`.

    Going forward a match may start anywhere; going backward it must start at `at`. Words of the column
    below the last that can be within the limit are not worked out (Ukkonen).
    """
    words, padding, top = bits.shape[1], -length & 63, (np.int64(step < 0), 0, 0)
    column, score, last = (-1 << padding, 0, 0, 0), 64 - padding, (limit + padding) >> 6
    for word in range(1, last + 1):
        state[word, 0], state[word, 1], state[word, 2] = -1, 0, score + 64 * word
    for n in range(len(out)):
        row = peek(text, at + n * step) * words
        column, carry = advance(True, False, peek(bits, row), column, top)
        before, word = score, 1
        lowest = score = score + carry[0] - carry[1]
        while word < words and (word <= last or before <= limit):
            if word > last:
                state[word, 0], state[word, 1], state[word, 2], last = -1, 0, before + 64, word
            strip, carry = advance(True, False, peek(bits, row + word), (state[word, 0], state[word, 1], 0, 0), carry)
            before = state[word, 2]
            lowest = before + carry[0] - carry[1]
            state[word, 0], state[word, 1], state[word, 2], word = strip[0], strip[1], lowest, word + 1
        poke(out, n, lowest if word == words else limit + 1)
        while last and state[last, 2] >= limit + 64:
            last -= 1


@inline
def _beaten(distances: np.ndarray, at: int, radius: int) -> bool:
    for away in range(1, radius + 1):
        if min(distances[max(at - away, 0)], distances[min(at + away, len(distances) - 1)]) < distances[at]:
            return True
    return False


@kernel
def _verify(
    pattern: Pattern,
    limit: int,
    text: np.ndarray,
    spans: np.ndarray,
    breaks: np.ndarray,
    work: tuple,
    out: np.ndarray,
) -> int:
    """Write (start, end, distance) for the ends in these spans, with the start that is nearest the pattern's length.

    An end is passed over where a better one is so near that their matches must mostly overlap.
    """
    state, ahead, behind = work
    count, length, part = 0, len(pattern.care), 0
    for window in range(len(spans)):
        low = spans[window, 0]
        while low < spans[window, 1]:
            while breaks[part] <= low:
                part += 1
            high = min(spans[window, 1], breaks[part])
            _distances(pattern.forward, length, limit, text, low, 1, state, ahead[: high - low])
            for end in range(low + 1, high + 1):
                distance, best = np.int64(peek(ahead, end - low - 1)), length
                if distance > limit or _beaten(ahead[: high - low], end - low - 1, (length - limit - 1) // 2):
                    continue
                if distance:
                    reach, best = min(length + distance, end - low), 0
                    _distances(pattern.backward, length, distance, text, end - 1, -1, state, behind[:reach])
                    for size in range(length - distance, reach + 1):
                        if behind[size - 1] == distance and abs(size - length) < abs(best - length):
                            best = size
                out[count, 0], out[count, 1], out[count, 2] = end - best, end, distance
                count += 1
            low = high
    return count


def matches(
    patterns: list[Pattern], limit: int, letters: np.ndarray, codes: np.ndarray, breaks: np.ndarray
) -> list[np.ndarray]:
    """For each pattern, rows of (start, end, distance) by end. No match crosses one of `breaks`.

    A letter's code is codes[letter], or the last code if it lies beyond them. The last break must reach the end.
    """
    size, length = len(letters), len(patterns[0].care)
    text = np.zeros(size + 2 * limit + BYTES, codes.dtype)
    if codes is AS_THEY_ARE and letters.itemsize == 1:
        text[limit : limit + size] = letters
    else:
        renumber(letters, codes, text[limit:])
    out = np.empty((size, 3), np.int64)
    work = np.empty((length // 64 + 1, 3), np.int64), np.empty(size, np.int32), np.empty(length + limit, np.int32)

    def one(pattern: Pattern) -> np.ndarray:
        spans = windows(pattern, limit, text, size)
        return out[: _verify(pattern, limit, text[limit:], spans, breaks, work, out)].copy()

    return [one(pattern) for pattern in patterns]


@kernel
def _keep_best(found: np.ndarray, order: np.ndarray, longest: int, keep: np.ndarray) -> None:
    for n in order:
        start, end, keep[n] = found[n, 0], found[n, 1], True
        for step in range(-1, 2 if found[n, 2] else -1, 2):
            other = n + step
            while keep[n] and 0 <= other < len(found) and abs(found[other, 1] - end) < longest:
                shared = min(end, found[other, 1]) - max(start, found[other, 0])
                keep[n] = not (keep[other] and 2 * shared > min(end - start, found[other, 1] - found[other, 0]))
                other += step


def one_for_each_place(found: np.ndarray, length: int, limit: int) -> np.ndarray:
    """All the exact matches, and each other that does not mostly overlap a better one."""
    if len(found) < 2 or not limit:
        return found
    order = np.argsort(found[:, 2] * (limit + 1) + abs(found[:, 1] - found[:, 0] - length), kind="stable")
    keep = np.zeros(len(found), bool)
    _keep_best(found, order, length + limit, keep)
    return found[keep]
