"""From texts to the numbers of their words, whatever the case, width and punctuation."""

import re
import threading
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import polars as pl

from howalike.inputs.text import clean, compose
from howalike.inputs.tokens import CHINESE
from howalike.kernels.documents import runs
from howalike.kernels.numbering import PADDING, Strings
from howalike.runtime.machine import require_memory

# The scripts without spaces: Chinese, Japanese, Thai, Lao, Tibetan, Burmese and Khmer.
UNSPACED = f"[{CHINESE}\u3041-\u30ff\u31f0-\u31ff\u0e01-\u0fff\u1000-\u109f\u1780-\u17ff]"
_JSON = r'^(?:\[\s*)*[\[{]\s*"'
_POINTS = 0x110000
_KNOWN = runs.Characters(*(np.zeros(size * _POINTS, np.uint8) for size in (1, runs.FORM, 1)))
_scratch = threading.local()


def _learn(point: int) -> None:
    """Decomposed forms make é the same however it was typed. A soft hyphen and its kin leave no trace."""
    character = chr(point)
    form = unicodedata.normalize("NFD", clean(character, ("case", "width")))
    kind = unicodedata.category(form[0])
    if (kind == "Cf" and character != "\u200b") or "VARIATION SELECTOR" in unicodedata.name(character, ""):
        role, form = runs.MARK, ""
    elif kind[0] in "LN":
        role = runs.ALONE if re.match(UNSPACED, form) else runs.LETTER
    else:
        role = runs.MARK if kind[0] == "M" else runs.GAP
    spelt = list(form.encode())
    _KNOWN.forms[point * runs.FORM :][: len(spelt)] = spelt
    _KNOWN.sizes[point] = len(spelt)
    _KNOWN.roles[point] = role  # It comes last, because other threads may be reading.


class Piece(NamedTuple):
    """Some texts with a numbering of their own, so that any thread or machine can make them."""

    texts: runs.Texts
    letters: np.ndarray
    edges: np.ndarray  # of each number's word in `letters`


def _room(size: int) -> tuple[np.ndarray, np.ndarray]:
    """For the letters and edges of so many bytes. A thread keeps its own, because fresh memory is slow to fill."""
    if len(getattr(_scratch, "edges", ())) < 2 * size:  # A plain form has at most three times the bytes.
        _scratch.letters, _scratch.edges = np.empty(5 * size, np.uint8), np.empty(3 * size, int)
    return _scratch.letters, _scratch.edges


def cut(texts: pl.Series) -> Piece:
    if (nested := texts.str.contains(_JSON)).any():  # A chat is a list of messages, in which \n is no letter n.
        texts = texts.str.replace_all(r"\\[nrt\\]", " ").zip_with(nested.fill_null(False), texts)
    padded = texts.fill_null("").append(pl.Series([" " * PADDING]))
    data = np.frombuffer(padded.str.join("").cast(pl.Binary).item(), np.uint8)
    ends = padded.str.len_bytes().to_numpy().cumsum(dtype=int)[:-1]
    letters, edges = _room(len(data) + runs.RUN * len(ends))
    starts, unknown = np.zeros(len(ends) + 1, int), np.zeros(_POINTS, bool)
    while runs.cut(data, ends, _KNOWN, (letters, edges, starts, unknown)):
        for point in np.flatnonzero(unknown).tolist():
            _learn(point)
    vocabulary = Strings(min(len(data) // 16 + 1, 2**16), len(data) // 2)
    words = vocabulary.number(letters, edges[: 2 * starts[-1]])
    letters, edges = vocabulary.spans()
    return Piece(runs.Texts(words, starts), letters[: edges.max(initial=0) + PADDING].copy(), edges)


class Vocabulary:
    """One numbering for all pieces."""

    def __init__(self) -> None:
        self.strings = Strings()
        self.strings.number(np.zeros(PADDING, np.uint8), np.zeros(2, int))  # The empty word is number 0.

    def gather(self, pieces: Iterable[Piece], size: int = 0) -> runs.Texts:
        """`size` is a guess at the text's bytes. Room that is not used takes up no memory."""
        np.empty(30_000_000, np.uint8)  # Once it has freed so large a block, glibc reuses the memory of the pieces.
        words, starts, count = np.empty(min(size // 3, 2**29), np.int32), [np.zeros(1, int)], 0
        for (own, own_starts), letters, edges in pieces:
            starts.append(own_starts[1:] + count)
            if (count := count + len(own)) > len(words):  # It grows in place, so nothing is held twice.
                require_memory(count / 2, "more of this text", "Clean a part of it at a time.")
                words.resize(count + count // 16, refcheck=False)
            self.strings.number(letters, edges).take(own, out=words[count - len(own) : count], mode="clip")
        return runs.Texts(words[:count], np.concatenate(starts))

    def spelt(self, words: np.ndarray) -> str:
        store, offsets = self.strings.table.store, self.strings.table.offsets
        text = " ".join(store[offsets[word] : offsets[word + 1]].tobytes().decode() for word in words if word)
        return compose(re.sub(f"(?<={UNSPACED}|[\u3099\u309a]) (?={UNSPACED})", "", text))
