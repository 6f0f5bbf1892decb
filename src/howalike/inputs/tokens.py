"""`Words` and `Chars`: the ways to cut text into tokens."""

import functools
import itertools
import numbers
import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from howalike.inputs.libraries import offsets_of
from howalike.inputs.text import at_once, clean, clean_all
from howalike.kernels import cutting
from howalike.kernels.numbering import PADDING

_CHINESE_RANGES = (0x3005, 0x3007), (0x3400, 0x4DBF), (0x4E00, 0x9FFF), (0xF900, 0xFAFF), (0x20000, 0x323AF)
CHINESE = "".join(f"{chr(low)}-{chr(high)}" for low, high in _CHINESE_RANGES)  # for a regular expression's [...]
has_chinese = re.compile(f"[{CHINESE}]").search
_SCRIPTS = re.compile(f"([{CHINESE}]+)|([^\\s{CHINESE}]+)")
_UNSEGMENTABLE = re.compile("[\x01\ud800-\udfff]")
_CUT_BETWEEN_OTHERS = re.compile(f"\x01(?<![{CHINESE}]\x01)(?![{CHINESE}])")


class Spans(NamedTuple):
    """Token n is data[edges[2n] : edges[2n + 1]], in UTF-8. totals[t] counts the tokens of texts 0 to t."""

    data: np.ndarray
    edges: np.ndarray
    totals: np.ndarray


@functools.cache
def character_kinds(count: int) -> np.ndarray:
    """What each of the first `count` code points is. The whole table takes long to make."""
    characters = np.arange(count, dtype=np.uint32).view("U1")
    word = np.strings.isalnum(characters) | (characters == "_")
    others = np.flatnonzero(~word[:0x1F000]).tolist()
    marks = (point for point in others if unicodedata.category(chr(point)) in ("Mn", "Mc"))
    word[[point for point in marks if not 0xFE00 <= point <= 0xFE0F]] = True  # those only restyle an emoji
    kinds = word * np.uint8(cutting.WORD) | np.strings.isspace(characters) * np.uint8(cutting.SPACE)
    for low, high in _CHINESE_RANGES:
        kinds[low : high + 1] = cutting.WORD | cutting.CHINESE
    return kinds


class _Breaks(dict[int, int]):
    """A table for str.translate, which turns whatever is not in a word into a space."""

    def __missing__(self, point: int) -> int:
        kinds = character_kinds(0x80 if point < 0x80 else 0x10000 if point < 0x10000 else 0x110000)
        return self.setdefault(point, point if kinds[point] & cutting.WORD else ord(" "))


_BREAKS = _Breaks()


def as_utf8(texts: list[str], joined: str | None = None) -> tuple[np.ndarray, np.ndarray, int]:
    """The texts' bytes end to end, where each starts, and the size of a table of code points that covers them."""
    joined = joined or "".join([*texts, " " * PADDING])
    data, offsets = np.frombuffer(bytearray(joined, "utf-8", "surrogatepass"), np.uint8), offsets_of(texts)
    if joined.isascii():
        return data, offsets, 0x80
    return data, np.flatnonzero(data & 0xC0 != 0x80)[offsets], 0x110000 if data.max() >= 0xF0 else 0x10000


def _encode(
    texts: list[str], ignore: tuple[str, ...], segment: Callable[[str, tuple[str, ...]], str] | None = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The cleaned texts' bytes end to end, where each starts, and a table of kinds that covers them."""
    joined = "".join([*texts, " " * PADDING])
    unchanged = not ignore and joined.isascii()
    texts = texts if unchanged else clean_all(texts, ignore)
    if segment and not joined.isascii():
        chinese = list(map(has_chinese, texts))
        marked = iter(at_once(segment, list(itertools.compress(texts, chinese)), ignore))
        texts = [next(marked) if found else text for text, found in zip(texts, chinese)]
    data, offsets, points = as_utf8(texts, joined if unchanged else None)
    return data, offsets, character_kinds(points)


@functools.cache
def _segmenter() -> Any:
    """Our own, since any program may add words to the one that rjieba shares."""
    import rjieba

    return rjieba.Jieba()


@functools.lru_cache(maxsize=4)
def _kept_words(extra: tuple[str, ...], ignore: tuple[str, ...]) -> tuple[frozenset[str], re.Pattern, list[int]]:
    """The words, a pattern for the letters that they start with, and their lengths from the longest down."""
    words = frozenset(filter(has_chinese, clean_all(list(extra), ignore)))
    starts = re.compile("|".join(sorted({re.escape(word[0]) for word in words})) or "(?!)")
    return words, starts, sorted(set(map(len, words)), reverse=True)


def _segments(text: str, extra: tuple[str, ...], ignore: tuple[str, ...]) -> Iterator[str]:
    """The `extra` words are cut out first. In the segmenter's dictionary, they could lose to their neighbours."""
    (words, starts, lengths), done = _kept_words(extra, ignore), 0
    for at in (found.start() for found in starts.finditer(text)) if words else ():
        if at >= done and (word := next((text[at : at + n] for n in lengths if text[at : at + n] in words), "")):
            yield from (*_segmenter().cut(text[done:at]), word)
            done = at + len(word)
    yield from _segmenter().cut(text[done:])


def _check_count(n: object, owner: str) -> None:
    if not isinstance(n, numbers.Integral) or isinstance(n, bool) or not 1 <= int(n) <= 1000:
        raise ValueError(f"{owner}(n) needs a whole number from 1 to 1000, not {n!r}.")


def _runs(text: str, n: int) -> list[str]:
    return [text[at : at + n] for at in range(len(text) - n + 1)] or ([text] if text else [])


class Tokenizer(ABC):
    @abstractmethod
    def __call__(self, text: str, ignore: tuple[str, ...] = ()) -> list[str]:
        """The tokens of one text, in order."""

    @abstractmethod
    def cut(self, texts: list[str], ignore: tuple[str, ...]) -> Spans:
        """The same tokens for many texts, by compiled loops."""


@dataclass(frozen=True)
class Words(Tokenizer):
    """Cuts text into words, in any script. Punctuation is dropped, and Chinese is segmented.

    Parameters
    ----------
    n : int
        How many words in a row make a token.
    extra : list of str
        Chinese words to keep whole, such as names and jargon.

    Examples
    --------
    >>> ha.Words(2)("to be, or not")
    ['to be', 'be or', 'or not']
    """

    n: int = 1
    extra: Iterable[str] = ()

    def __post_init__(self) -> None:
        _check_count(self.n, "Words")
        extra = (self.extra,) if isinstance(self.extra, str) else tuple(self.extra)
        if not all(isinstance(word, str) and word for word in extra):
            raise TypeError(f"extra must be a list of words, not {self.extra!r}.")
        object.__setattr__(self, "extra", extra)

    def __repr__(self) -> str:
        return f"Words({self.n}, extra={self.extra})" if self.extra else f"Words({self.n if self.n > 1 else ''})"

    def _segment(self, text: str, ignore: tuple[str, ...]) -> str:
        """Mark the segmenter's cuts, but only those beside Chinese: it would also cut café in two."""
        if not has_chinese(text):
            return text
        words = _segments(_UNSEGMENTABLE.sub(" ", text), tuple(self.extra), ignore)
        return _CUT_BETWEEN_OTHERS.sub("", "\x01".join(words))

    def __call__(self, text: str, ignore: tuple[str, ...] = ()) -> list[str]:
        if ignore or not text.isascii():
            text = self._segment(clean(text, ignore), ignore)
        words = text.translate(_BREAKS).split()
        if self.n == 1 or not words:
            return words
        return list(map(" ".join, zip(*(words[at:] for at in range(min(self.n, len(words)))))))

    def cut(self, texts: list[str], ignore: tuple[str, ...]) -> Spans:
        data, offsets, kinds = _encode(texts, ignore, self._segment)
        edges, totals = np.empty(len(data) + len(texts), np.int64), np.empty(len(texts), np.int64)
        cutting.cut_words(data, offsets, kinds, edges, totals)
        if self.n > 1:
            data, words = np.empty(len(data) + len(texts), np.uint8), data
            cutting.space_evenly(words, edges[: 2 * totals[-1]], data)
            cutting.join_neighbours(edges, totals, self.n)
        return Spans(data, edges[: 2 * totals[-1]], totals)


@dataclass(frozen=True)
class Chars(Tokenizer):
    """Cuts text into runs of characters. Text shorter than a run is one token.

    Parameters
    ----------
    n : int, optional
        The length of a run. By default, three letters of each word padded with spaces, or two Chinese characters.

    Examples
    --------
    >>> ha.Chars()("北京市 TV")
    ['北京', '京市', ' TV', 'TV ']
    """

    n: int | None = None

    def __post_init__(self) -> None:
        if self.n is not None:
            _check_count(self.n, "Chars")

    def __repr__(self) -> str:
        return f"Chars({self.n or ''})"

    def __call__(self, text: str, ignore: tuple[str, ...] = ()) -> list[str]:
        text = clean(text, ignore)
        if self.n is not None:
            return _runs(text, self.n)
        runs = (_runs(chinese, 2) or _runs(f" {word} ", 3) for chinese, word in _SCRIPTS.findall(text))
        return list(itertools.chain.from_iterable(runs))

    def cut(self, texts: list[str], ignore: tuple[str, ...]) -> Spans:
        if self.n is None:  # it reads any run of white space as one break already
            ignore = tuple(name for name in ignore if name != "space")
        data, offsets, kinds = _encode(texts, ignore)
        edges, totals = np.empty(2 * len(data), np.int64), np.empty(len(texts), np.int64)
        if self.n is None:
            data, letters = np.empty(3 * len(data), np.uint8), data
            cutting.cut_padded(letters, offsets, kinds, data, edges, totals)
        else:
            cutting.split(data, offsets, np.full_like(kinds, cutting.ALONE), edges, totals)
            cutting.join_neighbours(edges, totals, self.n)
        return Spans(data, edges[: 2 * totals[-1]], totals)


def tokenizer_named(name: str) -> Tokenizer:
    if not (found := re.fullmatch(r"(word|char)s?[:=(]?(\d*)\)?", name.strip().lower())):
        raise ValueError(f"`tokens` must be chars, chars:N, words or words:N, not {name!r}.")
    cls = Words if found[1] == "word" else Chars
    return cls(int(found[2])) if found[2] else cls()
