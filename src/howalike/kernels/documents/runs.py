"""Texts as the numbers of their words, and runs of those words."""

from typing import NamedTuple

import numpy as np

from howalike.kernels.cutting import decode
from howalike.runtime.compiling import inline, kernel
from howalike.runtime.lanes import load, lowest_bit, peek, poke, store
from howalike.runtime.lanes.building import BYTES

RUN = 5  # words
UNKNOWN, GAP, LETTER, ALONE, MARK = range(5)  # the roles of characters; a mark belongs to whatever it follows
FORM = 16  # the most bytes in the plain form of a character
_FACTORS = tuple(np.uint64(pow(0x9E3779B97F4A7C15, n + 1, 2**64)) for n in range(RUN))


class Texts(NamedTuple):
    """Text t is words[starts[t] : starts[t + 1]]. One of 1 to 4 words is filled up to a run with the empty word, 0."""

    words: np.ndarray
    starts: np.ndarray


class Characters(NamedTuple):
    """For each code point, its role, and its plain form in UTF-8."""

    roles: np.ndarray
    forms: np.ndarray
    sizes: np.ndarray


@kernel
def cut(data: np.ndarray, ends: np.ndarray, known: Characters, out: tuple) -> int:
    """Write the plain forms of the words, their edges and each text's start. Gives how many characters were unknown.

    The code points of those are marked in `unknown`, and nothing else that was written is then of use.
    """
    letters, edges, starts, unknown = out
    roles, forms, sizes = known
    at = filled = count = strangers = 0
    for text in range(len(ends)):
        last, end = GAP, ends[text]
        while at < end:
            if (peek(data, at) < 0x80) & (last != ALONE):  # ASCII goes a register at a time.
                chunk = load(data, at)
                size = lowest_bit((chunk >= 0x80) | 1 << min(end - at, BYTES - 1))
                word = ((chunk | 0x20) - 97 < 26) | (chunk - 48 < 10)
                changes = (word ^ (word << 1 | (last == LETTER))) & ~(-1 << size)
                while changes:
                    poke(edges, count, filled + lowest_bit(changes))
                    count, changes = count + 1, changes & (changes - 1)
                store(letters, filled, chunk | 0x20)
                at, filled, last = at + size, filled + size, LETTER if word >> (size - 1) & 1 else GAP
                continue
            point, size = decode(data, at)
            at, role = at + size, int(peek(roles, point))
            if role == UNKNOWN:
                unknown[point], strangers, role = True, strangers + 1, GAP
            if role != MARK and (role != last or role == ALONE):
                poke(edges, count, filled)
                poke(edges, count + 1, filled)
                count, last = count + (last != GAP) + (role != GAP), role
            for n in range(peek(sizes, point)):
                poke(letters, filled, peek(forms, point * FORM + n))
                filled += 1
        poke(edges, count, filled)
        count += last != GAP
        while 0 < count // 2 - starts[text] < RUN:
            edges[count] = edges[count + 1] = filled
            count += 2
        starts[text + 1] = count // 2
    return strangers


@inline
def hash_run(words: np.ndarray, at: int) -> np.uint64:
    value = np.uint64(0)
    for n in range(RUN):
        value += np.uint64(np.uint32(peek(words, at + n))) * _FACTORS[n]
    return (value ^ value >> np.uint64(32)) * _FACTORS[0]


@kernel
def hash_runs(words: np.ndarray, out: np.ndarray) -> None:
    for at in range(len(out)):
        poke(out, at, hash_run(words, at))


@inline
def same_run(words: np.ndarray, at: int, others: np.ndarray, other: int, length: int) -> bool:
    n = 0
    while n < length and peek(words, at + n) == peek(others, other + n):
        n += 1
    return n == length
