"""Text, bytes and lists of anything hashable, as rows of numbered letters."""

import itertools
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from howalike.inputs.collection import Collection
from howalike.inputs.columns import aligned
from howalike.inputs.libraries import offsets_of
from howalike.inputs.sequences import form_of, require_same_form
from howalike.inputs.text import clean, clean_all
from howalike.inputs.vocabulary import number_members
from howalike.kernels.strings.rows import Sequences, renumber, tally
from howalike.runtime import threads

_PIECE = 2**20  # letters


def code_points(text: str) -> np.ndarray:
    """NumPy widens a text four times as fast as a codec does, but holds none past 2 GB."""
    pieces = [np.array([text[at : at + 2**28]]).view(np.int32) for at in range(0, len(text), 2**28)]
    return pieces[0] if len(pieces) == 1 else np.concatenate([np.empty(0, np.int32), *pieces])


def _end_to_end(codes: np.ndarray, rows: Any) -> Sequences:
    offsets = offsets_of(rows)
    return Sequences(codes, offsets[:-1], offsets[1:])


def from_text(texts: list[str], ignore: tuple[str, ...]) -> Sequences:
    """Joined by NULs, the texts are cleaned and measured as one, unless they hold NULs of their own."""
    if "space" not in ignore:
        codes = code_points(clean("\0".join([*texts, ""]), ignore))
        if len(ends := np.flatnonzero(codes == 0)) == len(texts):
            return Sequences(codes, np.append(0, ends + 1)[:-1], ends)
    texts = clean_all(texts, ignore)
    return _end_to_end(code_points("".join(texts)), texts)


class Alphabet:
    """Numbers for letters, from 1 up: first those `listed`, then those of the items, commonest first.

    Any other letter is 0. No item has that, so in a query it matches nothing.
    """

    def __init__(self, items: Collection, ignore: tuple[str, ...] = (), listed: Iterable[Hashable] = ()) -> None:
        self.ignore, self.form, self._source = ignore, form_of(items, ignore), items.described()
        raw, tokens = self._read(items)
        counts = np.zeros(int(raw.letters.max(initial=0)) + 1, np.int64)
        tally(raw.letters, counts)
        used = np.flatnonzero(counts)
        used = used[np.argsort(-counts[used], kind="stable")].tolist()
        letters = itertools.chain(map(self._key, listed), used if tokens is None else map(tokens.__getitem__, used))
        self._numbers = dict(zip(dict.fromkeys(letters), itertools.count(1)))
        points = {} if tokens is not None else {x: n for x, n in self._numbers.items() if isinstance(x, int)}
        self._by_point = np.zeros(max(points, default=0) + 2, np.int32)
        self._by_point[list(points)] = list(points.values())
        self.items = self._numbered(raw, tokens)

    def __len__(self) -> int:
        return len(self._numbers) + 1

    def number(self, letter: Hashable) -> int:
        return self._numbers.get(self._key(letter), 0)

    def encode(self, queries: Collection) -> Sequences:
        require_same_form(queries, self._source, self.ignore)
        return self._numbered(*self._read(aligned(queries, self._source)))

    def _key(self, letter: Hashable) -> Hashable:
        """Text and bytes go by code point."""
        letter = clean(letter, self.ignore) or letter if isinstance(letter, str) else letter
        if self.form not in ("text", "bytes"):
            return letter
        if isinstance(letter, str | bytes) and len(letter) == 1:
            return ord(letter)
        if self.form == "bytes" and isinstance(letter, int) and 0 <= letter < 256:
            return letter
        raise ValueError(
            f"the costs name {letter!r}, but the letters of {self.form} are single characters. "
            "To give costs to words, compare lists of words."
        )

    def _read(self, items: Collection) -> tuple[Sequences, list[Hashable] | None]:
        if items.kind == "text":
            return from_text(items.values, self.ignore), None
        if items.kind == "bytes":
            return _end_to_end(np.frombuffer(bytearray().join(items.values), np.uint8), items.values), None
        rule = "the letters of a sequence must be hashable, as text, numbers and tuples are"
        members, codes = number_members(items, self.ignore, rule)
        return _end_to_end(codes, items.values), list(members)

    def _numbered(self, raw: Sequences, tokens: list[Hashable] | None) -> Sequences:
        numbers = self._by_point
        if tokens is not None:
            numbers = np.array([*map(self._numbers.get, tokens, itertools.repeat(0)), 0], np.int32)
        codes, letters = raw.letters, np.empty(len(raw.letters), np.int32)
        threads.run(lambda i, j: renumber(codes[i:j], numbers, letters[i:j]), threads.blocks(len(codes), _PIECE))
        return raw._replace(letters=letters)


def spelt(rows: Sequences) -> list:
    """Rows as RapidFuzz takes them."""
    spans = map(slice, rows.starts.tolist(), rows.ends.tolist())
    if rows.letters.max(initial=0) > 0x10FFFF:
        return list(map(tuple(rows.letters.tolist()).__getitem__, spans))
    return list(map(rows.letters.astype("<u4").tobytes().decode("utf-32-le", "surrogatepass").__getitem__, spans))
