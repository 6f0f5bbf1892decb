"""Texts as runs of numbered units, words or characters, each of which knows its place."""

import functools
from typing import Any, Literal, NamedTuple

import numpy as np

from howalike.inputs.collection import DESCRIPTIONS, Collection, read
from howalike.inputs.tokens import as_utf8, character_kinds
from howalike.kernels import cutting
from howalike.kernels.numbering import Strings
from howalike.kernels.strings.rows import Sequences

# "word": between white space. "mixed": so too, but a Chinese character is a unit. "prose": so too, less punctuation.
Unit = Literal["word", "mixed", "prose", "char"]


def read_texts(items: Any, name: str) -> Collection:
    texts = read(items, name)
    if texts.kind not in ("text", "nothing"):
        way = "Decode them" if texts.kind == "bytes" else "Make each one string, as with ' '.join(words)"
        raise TypeError(f"{name} must be texts, not {DESCRIPTIONS[texts.kind]}. {way}.")
    return Collection(name, "text", [text or "" for text in texts.values], texts.missing)


@functools.cache
def _roles(unit: Unit, count: int) -> np.ndarray:
    if unit == "char":
        return np.full(count, cutting.ALONE, np.uint8)
    kinds = character_kinds(count)
    inside = kinds & cutting.WORD != 0 if unit == "prose" else kinds != cutting.SPACE
    roles = (inside * cutting.JOINS).astype(np.uint8)
    if unit != "word":
        roles[kinds & cutting.CHINESE != 0] = cutting.ALONE
    return roles


class Units(NamedTuple):
    """Text t is units offsets[t] to offsets[t + 1]. Unit n is data[edges[2n] : edges[2n + 1]], in UTF-8."""

    numbers: np.ndarray
    offsets: np.ndarray
    data: np.ndarray
    edges: np.ndarray
    vocabulary: Strings

    @classmethod
    def of(cls, texts: list[str], unit: Unit) -> Units:
        data, starts, points = as_utf8(texts)
        edges, offsets = np.empty(2 * sum(map(len, texts)) + 2, np.int64), np.zeros(len(texts) + 1, np.int64)
        cutting.split(data, starts, _roles(unit, points), edges, offsets[1:])
        edges, vocabulary = edges[: 2 * offsets[-1]], Strings()
        return cls(vocabulary.number(data, edges), offsets, data, edges, vocabulary)

    def rows(self) -> Sequences:
        return Sequences(self.numbers, self.offsets[:-1], self.offsets[1:])

    def characters_before(self, edges: np.ndarray) -> np.ndarray:
        """Where these edges are in the texts laid end to end."""
        places = self.edges[edges]
        return places if self.data.max() < 0x80 else np.flatnonzero(self.data & 0xC0 != 0x80).searchsorted(places)
