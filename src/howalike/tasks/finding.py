"""`find`: where a pattern occurs in a text, give or take some edits."""

import itertools
import math
import numbers
import operator
import re
import unicodedata
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from howalike.inputs.collection import read, read_one
from howalike.inputs.text import clean
from howalike.inputs.vocabulary import Members
from howalike.kernels.strings.patterns import AS_THEY_ARE, matches, one_for_each_place
from howalike.kernels.strings.windows import Pattern
from howalike.runtime import threads
from howalike.runtime.machine import require_memory
from howalike.tasks.findings import Findings

_IUPAC = "-ACMGRSVTWYHKDBN"  # a code's place here has a bit for each base that it allows: A 1, C 2, G 4, T 8
_COMPLEMENT = str.maketrans(_IUPAC, "-TGKCYSBAWRDMHVN")
_NOT_A_BASE = 16
_BASES = np.array([_IUPAC.find(chr(n).upper().replace("U", "T"), 1) % 17 for n in range(128)], np.uint8)
_BLOCK = 2**18
_PLACE = operator.itemgetter(4, 0)  # of a hit: its text, and its start


class Hit(NamedTuple):
    """text[start:end] is `distance` edits from the pattern, or on strand "-" from its reverse complement.

    Attributes
    ----------
    start, end, distance : int
    strand : str
    item : int
        Which text, where several were searched.

    Examples
    --------
    >>> ha.find("hay", "in hay", max_distance=0)[0].start
    3
    """

    start: int
    end: int
    distance: int
    strand: str
    item: int  # which text, where several were searched


class Hits(Findings[Hit]):
    """A list of `Hit`, in order of text and then of start.

    Attributes
    ----------
    start, end, distance, strand, item : array
        That field of every hit.

    Examples
    --------
    >>> ha.find("ab", "ab ab", max_distance=0).start
    array([0, 3])
    """

    row = Hit


def _points(text: str | bytes) -> np.ndarray:
    if isinstance(text, str) and not text.isascii():
        return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
    return np.frombuffer(text.encode() if isinstance(text, str) else text, np.uint8)


def _composed(text: str) -> tuple[str, np.ndarray | None]:
    """The text in canonical form and, if that differs, where each place in it was before."""
    if text.isascii() or unicodedata.is_normalized("NFC", text):
        return text, None
    pieces: list[str] = []  # which compose each by itself
    for letter in text:
        if pieces and letter >= "\u0300" and (unicodedata.combining(letter) or _joins(pieces[-1], letter)):
            pieces[-1] += letter
        else:
            pieces.append(letter)
    composed = [unicodedata.normalize("NFC", piece) for piece in pieces]
    sizes, new_sizes = (np.fromiter(map(len, parts), np.int64) for parts in (pieces, composed))
    lost = np.cumsum(sizes - new_sizes).repeat(new_sizes)
    return "".join(composed), np.append(0, np.maximum.accumulate(np.arange(1, len(lost) + 1) + lost))


def _joins(piece: str, letter: str) -> bool:
    return clean(piece + letter, ()) != clean(piece, ()) + clean(letter, ())


def _for_dna(pattern: str) -> tuple[list[Pattern], np.ndarray]:
    """A letter accepts a code that allows no base that it does not, so a run of N in a genome matches nothing."""

    def prepared(strand: str) -> Pattern:
        care = ~_BASES[_points(strand)]
        return Pattern.of(care, np.zeros_like(care), _NOT_A_BASE + 1)

    return list(map(prepared, dict.fromkeys([pattern, pattern.translate(_COMPLEMENT)[::-1]]))), _BASES


def _for_letters(letters: np.ndarray) -> tuple[list[Pattern], np.ndarray]:
    used = np.unique(letters)
    require_memory(4 * max(len(used), 256) * len(letters), "this pattern", "For long shared stretches, use passages.")
    if used[-1] < AS_THEY_ARE[-1]:  # which stands for every letter beyond
        codes = AS_THEY_ARE
    else:
        codes = np.zeros(int(used[-1]) + 2, np.min_scalar_type(len(used)))
        codes[used] = np.arange(1, len(used) + 1)
    return [Pattern.of(np.invert(np.zeros(len(letters), codes.dtype)), codes[letters], int(codes.max()) + 1)], codes


class Finder:
    """A pattern, checked and prepared for any number of texts."""

    def __init__(self, pattern: str | bytes | tuple[int, ...], max_distance: float, dna: bool) -> None:
        if dna:
            pattern = (pattern.decode("latin-1") if isinstance(pattern, bytes) else str(pattern)).upper()
            pattern = pattern.replace("U", "T")
            if wrong := re.search(f"[^{_IUPAC[1:]}]", pattern):
                raise ValueError(
                    f"pattern has {wrong[0]!r} as letter {wrong.end()}, which is no base or IUPAC code "
                    "(ACGTU, RYSWKM, BDHV, N). Correct it, or search without dna."
                )
        elif isinstance(pattern, str):
            pattern = clean(pattern, ())
        if not pattern:
            raise ValueError("pattern is empty. Give at least one letter to look for.")
        if not max_distance >= 0:
            raise ValueError(f"max_distance must be a number of edits from 0 up, not {max_distance}.")
        telling = len(pattern) - (str(pattern).count("N") if dna else 0)
        if max_distance >= telling:
            length = f"{telling} (N aside)" if dna else telling
            raise ValueError(
                f"with max_distance {max_distance:g}, a pattern of length {length} matches "
                f"everywhere. Give a longer pattern{f', or a max_distance below {telling}' if telling else ''}."
            )
        self.length, self.limit, self.dna = len(pattern), math.floor(max_distance), dna
        letters = np.array(pattern) if isinstance(pattern, tuple) else _points(pattern)
        self.patterns, self.codes = _for_dna(str(pattern)) if dna else _for_letters(letters)

    def _in_letters(self, letters: np.ndarray, ends: np.ndarray) -> list[np.ndarray]:
        """For each strand, rows of (start, end, distance) in texts laid end to end."""

        def block(start: int, stop: int) -> list[np.ndarray]:
            low, high = max(0, start - 2 * self.length), min(len(letters), stop + self.length)
            breaks = ends[ends.searchsorted(low) : ends.searchsorted(high) + 1] - low
            found = matches(self.patterns, self.limit, letters[low:high], self.codes, breaks)
            found = [rows + np.array([low, low, 0]) for rows in found]
            return [rows[(start < rows[:, 1]) & (rows[:, 1] <= stop)] for rows in found]

        blocks = threads.blocks(len(letters), max(_BLOCK, 64 * self.length))
        strands = zip(*threads.run(block, blocks, "Searching"))
        return [one_for_each_place(np.concatenate(parts), self.length, self.limit) for parts in strands]

    def search(self, texts: Sequence[Any]) -> Hits:
        moved = {}
        if texts and isinstance(texts[0], np.ndarray):
            letters = np.concatenate(texts)
        else:
            letters = _points((b"" if texts and not isinstance(texts[0], str) else "").join(texts))
            if letters.itemsize > 1 and not self.dna:
                texts, places = zip(*map(_composed, texts))
                moved = {item: before for item, before in enumerate(places) if before is not None}
                letters = _points("".join(texts)) if moved else letters
        ends = np.array([0, *itertools.accumulate(map(len, texts))])
        hits: list[tuple] = []
        for strand, rows in zip("+-", self._in_letters(letters, ends)):
            require_memory(400 * len(rows), "the hits", "Give a longer pattern, or allow fewer edits.")
            items = ends.searchsorted(rows[:, 1]) - 1
            rows[:, :2] -= ends[items, None]
            hits += zip(*rows.T.tolist(), itertools.repeat(strand), items.tolist())
        if moved:
            hits = [(*moved[hit[4]][[*hit[:2]]].tolist(), *hit[2:]) if hit[4] in moved else hit for hit in hits]
        hits.sort(key=_PLACE)
        return Hits(hits)


def _numbered(pattern: Any, text: Any, dna: bool) -> tuple[tuple[int, ...], list[np.ndarray]]:
    """Two lists of tokens, as numbers."""
    if dna or any(read_one(*given).kind not in ("lists", "array") for given in ((pattern, "pattern"), (text, "text"))):
        raise TypeError(
            f"pattern is a {type(pattern).__name__} and text is a {type(text).__name__}. "
            f"Give two strings{' for dna' if dna else ', two bytes objects or two lists of tokens'}."
        )
    members = Members()
    return tuple(members.number(pattern, len(pattern)).tolist()), [members.number(text, len(text))]


def _texts(pattern: str | bytes, text: Any, dna: bool) -> list:
    texts = read_one(text, "text") if isinstance(text, str | bytes | bytearray | None) else read(text, "text")
    wanted = "text" if isinstance(pattern, str) else "bytes"
    if texts.kind not in (("text", "bytes", "nothing") if dna else (wanted, "nothing")):
        raise TypeError(f"pattern is {wanted}, so text must be {wanted} too, or a list of such. Convert one of them.")
    return texts.values if texts.kind != "nothing" else []


def find(pattern: Any, text: Any, *, max_distance: int, dna: bool = False) -> Hits:
    """Every place where a pattern occurs in a text, give or take some edits.

    A place gives one hit, its best. Exact occurrences are all given, even where they overlap.

    Parameters
    ----------
    pattern : str, bytes or list of tokens
    text : the same, or a list of texts
    max_distance : int
        The most edits.
    dna : bool
        Search both strands, in either letter case. The pattern may then hold IUPAC codes.

    Returns
    -------
    Hits

    Examples
    --------
    >>> ha.find("needle", "a nedle in hay", max_distance=1)
    [Hit(start=2, end=7, distance=1, strand='+', item=0)]
    """
    if not isinstance(max_distance, int | numbers.Real) or isinstance(max_distance, bool):
        raise TypeError(f"max_distance must be a number of edits, not {max_distance!r}.")
    pattern = bytes(pattern) if isinstance(pattern, bytearray) else pattern
    if isinstance(pattern, str | bytes):
        texts = _texts(pattern, text, dna)
    else:
        pattern, texts = _numbered(pattern, text, dna)
    return Finder(pattern, max_distance, bool(dna)).search(texts)
