"""Which texts hold a run of words from one of some items.

The items' runs are in a hash table. Their lengths differ, so the first few words of each also set a flag, and only
where a text's words find a flag set are the lengths tried.
"""

from typing import NamedTuple

import numpy as np

from howalike.kernels.copies import mix
from howalike.kernels.documents.runs import RUN, Texts, hash_run, same_run
from howalike.runtime import threads
from howalike.runtime.compiling import inline, kernel
from howalike.runtime.lanes import peek


class _Runs(NamedTuple):
    words: np.ndarray
    lengths: np.ndarray  # of the run that starts at each word, or 0
    slots: np.ndarray  # where a run starts, plus 1
    flags: np.ndarray
    opening: int  # how many words set a flag


@inline
def _hash(words: np.ndarray, at: int, length: int) -> np.uint64:
    value = np.uint64(length)
    for n in range(length):
        value = mix(value, np.uint64(peek(words, at + n)))
    return value


@inline
def _flag(runs: _Runs, words: np.ndarray, at: int) -> tuple[np.int64, np.int64]:
    value = np.int64(hash_run(words, at) if runs.opening == RUN else _hash(words, at, runs.opening))
    return value >> 3 & len(runs.flags) - 1, 1 << (value & 7)


@inline
def _slot(runs: _Runs, words: np.ndarray, at: int, length: int) -> np.int64:
    slot = np.int64(_hash(words, at, length)) & len(runs.slots) - 1
    while runs.slots[slot]:
        own = runs.slots[slot] - 1
        if runs.lengths[own] == length and same_run(runs.words, own, words, at, length):
            break
        slot = (slot + 1) & len(runs.slots) - 1
    return slot


@kernel
def _enter(runs: _Runs, starts: np.ndarray, lengths: np.ndarray, run: int) -> None:
    for item in range(len(lengths)):
        length = min(lengths[item], run)
        for at in range(starts[item], starts[item] + (lengths[item] - length + 1) * (length > 0)):
            slot, (byte, bit) = _slot(runs, runs.words, at, length), _flag(runs, runs.words, at)
            if not runs.slots[slot]:
                runs.slots[slot], runs.lengths[at] = at + 1, length
                runs.flags[byte] |= bit


@kernel
def _search(texts: Texts, runs: _Runs, lengths: np.ndarray, out: np.ndarray, start: int, stop: int) -> None:
    words, starts = texts
    for text in range(start, stop):
        at, end = starts[text], starts[text + 1]
        while at + runs.opening <= end and out[text, 0] < 0:
            byte, bit = _flag(runs, words, at)
            if peek(runs.flags, byte) & bit:
                for length in lengths:
                    found = runs.slots[_slot(runs, words, at, length)] if at + length <= end else 0
                    if found:
                        out[text, 0], out[text, 1] = at, found - 1
            at += 1


def find_quotes(texts: Texts, items: Texts, lengths: np.ndarray, run: int) -> np.ndarray:
    """For each text, where its first shared run starts among its words and among the items', or -1.

    `lengths` has each item's number of words, or 0 to leave it out. Of several runs at one place, the longest counts.
    """
    size, out = 2 << len(items.words).bit_length(), np.full((len(texts.starts) - 1, 2), -1)
    table = np.zeros(len(items.words), np.int32), np.zeros(size, np.int64), np.zeros(4 * size, np.uint8)
    runs, tried = _Runs(items.words, *table, min(run, RUN)), np.unique(np.minimum(lengths[lengths > 0], run))
    _enter(runs, items.starts, lengths, run)
    blocks = threads.blocks_by_cost(np.diff(texts.starts) + 1, 2**20)
    threads.run(lambda *block: _search(texts, runs, tried, out, *block), blocks, "Searching")
    return out
