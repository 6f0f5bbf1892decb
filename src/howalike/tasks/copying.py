"""`passages`: what documents have copied from each other."""

import functools
import numbers
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from howalike.inputs.alphabet import spelt
from howalike.inputs.text import clean_all
from howalike.inputs.tokens import has_chinese
from howalike.inputs.units import Units, read_texts
from howalike.inputs.vocabulary import Members
from howalike.kernels.copies import first_copies
from howalike.kernels.sorting import order_of
from howalike.kernels.strings.passages import Corpus, shared_with_later
from howalike.kernels.strings.rows import Sequences
from howalike.runtime import threads
from howalike.runtime.machine import require_memory
from howalike.tasks.findings import Findings

if TYPE_CHECKING:
    import polars

_WORD, _CHARACTER = 3, 2  # three Chinese characters count as two words
_SEEDS = {3: 32, 4: 128, 5: 512, 6: np.inf}  # a seed's length, and how often it may occur before a longer one is used
_REPEATS = 64  # of one seed in one document, or repetitive text would take quadratic time
_TEMPLATE_WORDS = 6


class Passage(NamedTuple):
    """documents[left][slice(*left_span)] is much the same as documents[right][slice(*right_span)].

    Attributes
    ----------
    left, right : int
    left_span, right_span : tuple
    similarity : float
        By Levenshtein distance in words.
    words : int
        In the shorter of the two.

    Examples
    --------
    >>> found = ha.passages(["a b c d e f", "x y b c d e z"], min_words=4)
    >>> found[0].words, found[0].similarity
    (4, 1.0)
    """

    left: int
    right: int
    left_span: tuple[int, int]
    right_span: tuple[int, int]
    similarity: float  # by Levenshtein distance in words
    words: int  # in the shorter of the two


class Passages(Findings[Passage]):
    """A list of `Passage`, sorted by left, right and place, with figures for each document.

    Attributes
    ----------
    length, share : array
        Each document's words outside the template, and the share of them that is in some passage.
    template_spans : list

    Examples
    --------
    >>> found = ha.passages(["a b c d e f", "x y b c d e z"], min_words=4)
    >>> found.length
    array([6, 7])
    """

    row = Passage
    length: np.ndarray  # in words
    share: np.ndarray  # of those words, in some passage
    template_spans: list[list[tuple[int, int]]]

    def to_frame(self) -> polars.DataFrame:
        """A row for each passage, with a column for each end of its spans."""
        import polars as pl

        places = dict.fromkeys(("left", "right", "left_start", "left_end", "right_start", "right_end"), int)
        rows = [(left, right, *a, *b, similarity, words) for left, right, a, b, similarity, words in self]
        return pl.DataFrame(rows, {**places, "similarity": float, "words": int}, orient="row")


def _seeds(words: np.ndarray, room: np.ndarray, least: int) -> tuple[np.ndarray, np.ndarray]:
    """The places whose seed occurs elsewhere too, grouped by seed and then in order, and each one's seed."""
    seed, places = np.full(len(words), -1), np.arange(len(words))
    for size, most in _SEEDS.items():
        size, most = (size, most) if size < least else (least, np.inf)
        places = places[room[places] >= size]
        first = first_copies(words, places, places + size)
        copies = np.bincount(first)[first]
        settled = (copies > 1) & (copies <= most)
        seed[places[settled]] = places[first[settled]]
        places = places[copies > most]
    places = np.flatnonzero(seed >= 0)
    places = places[order_of(seed[places])]
    return places, seed[places]


def _runs(changes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each item, where its run starts and ends. A run starts at each item that `changes` marks."""
    starts, run = np.append(np.flatnonzero(changes), len(changes)), np.cumsum(changes)
    return starts[run - 1], starts[run]


def _shared(words: np.ndarray, offsets: np.ndarray, progress: np.ndarray, least: int, lefts: int) -> np.ndarray:
    """Rows of (start, end, start, end), for the passages that the first `lefts` documents share with later ones."""
    document = np.arange(len(offsets) - 1, dtype=np.int32).repeat(np.diff(offsets))
    places, seeds = _seeds(words, offsets[document + 1] - np.arange(len(words)), least)
    new_seed = np.diff(seeds, prepend=-1) != 0
    own_start, own_end = _runs(new_seed | (np.diff(document[places], prepend=-1) != 0))
    listed = np.arange(len(places)) - own_start < _REPEATS
    before, (first, last) = np.append(0, np.cumsum(listed)), np.zeros((2, len(words)), np.int32)
    first[places], last[places] = before[own_end], before[_runs(new_seed)[1]]
    longest = int(np.diff(offsets).max(initial=0))
    corpus = Corpus(words, offsets, document, progress, places[listed].astype(np.int32), first, last, longest)

    claimed, parts, total = threads.per_thread(lambda: np.full(len(words), -1, np.int32)), [np.empty((0, 4), int)], 0
    blocks = threads.blocks_by_cost(np.bincount(document, last - first, lefts)[:lefts], 2**20)
    for part in threads.stream(lambda *block: shared_with_later(corpus, least * _WORD, claimed(), *block), blocks):
        parts.append(part)
        total += len(part)
        way_out = "Give the text that they all share as the template, raise min_words, or dedupe the documents first."
        require_memory(700 * total, f"The first {total:,} passages", way_out)
    return np.concatenate(parts)


def _covered(spans: np.ndarray, size: int) -> np.ndarray:
    starts, ends = spans.reshape(-1, 2).T
    return np.cumsum(np.bincount(starts, minlength=size + 1) - np.bincount(ends, minlength=size + 1))[:-1] > 0


def _similarities(words: np.ndarray, found: np.ndarray) -> np.ndarray:
    """A passage that many documents share is spelt out once."""
    from rapidfuzz.distance import Levenshtein
    from rapidfuzz.process import cpdist

    spans, span = np.unique(found[:, ::2] << 32 | found[:, 1::2], return_inverse=True)
    starts, ends = spans >> 32, spans & 2**32 - 1
    firsts, text = np.unique(first_copies(words, starts, ends), return_inverse=True)
    texts, (left, right) = spelt(Sequences(words, starts[firsts], ends[firsts])), text[span].reshape(-1, 2).T
    differ, edits = left != right, np.zeros(len(found))
    sides = ([texts[n] for n in side[differ].tolist()] for side in (left, right))
    measure = functools.partial(cpdist, scorer=Levenshtein.distance, score_hint=16, workers=threads.workers())
    edits[differ] = threads.aside(measure, *sides)
    longest = (found[:, 1::2] - found[:, ::2]).max(axis=1, initial=0)
    return (longest - edits) / longest


def passages(documents: Any, *, min_words: int = 12, template: Any = None) -> Passages:
    """The passages that two documents share, even with some words changed, added or dropped.

    Letter case, width, spacing and punctuation do not matter.

    Parameters
    ----------
    documents : list of str
    min_words : int
        The shortest passage that counts. Three Chinese characters count as two words.
    template : str or list of str, optional
        Text that all may use, such as an assignment's own. It is left out.

    Returns
    -------
    Passages

    Examples
    --------
    >>> found = ha.passages(["a b c d e f", "x y b c d e z"], min_words=4)
    >>> found[0].left_span, found[0].right_span
    ((2, 9), (4, 11))
    """
    if not isinstance(min_words, numbers.Integral) or isinstance(min_words, bool):
        raise TypeError(f"min_words must be a whole number, not {min_words!r}.")
    if min_words < 1:
        raise ValueError(f"min_words must be at least 1, not {min_words}.")
    given = read_texts([] if template is None else [template] if isinstance(template, str) else template, "template")
    texts, skip = given.values + read_texts(documents, "documents").values, len(given)

    units = Units.of(texts, "prose")
    spellings = clean_all(units.vocabulary.spellings(), ("case", "width"))
    offsets, size = units.offsets, len(units.numbers)
    if size >= 2**31:
        raise ValueError(f"documents has {size:,} words, past the limit of {2**31 - 1:,}. Compare them in parts.")
    words = Members().number(spellings, len(spellings))[units.numbers]
    weights = np.array([_CHARACTER if has_chinese(word) else _WORD for word in spellings], np.int8)[units.numbers]
    progress, least = np.append(0, np.cumsum(weights)), min(int(min_words), size + 1)

    quoted = (
        _shared(words, offsets, progress, min(least, _TEMPLATE_WORDS), skip)[:, 2:] if skip else np.empty((0, 2), int)
    )
    own = ~_covered(quoted, size)
    own[: offsets[skip]] = False
    found = _shared(np.where(own, words, ~np.arange(size, dtype=np.int32)), offsets, progress, least, len(texts))

    text_starts = np.append(0, np.cumsum([len(text) for text in texts], dtype=int))

    def located(spans: np.ndarray) -> tuple[list[int], list[tuple[int, int]]]:
        """The document of each span of words, and its characters there."""
        text = offsets.searchsorted(spans[:, 0], "right") - 1
        characters = units.characters_before(2 * spans - (0, 1)) - text_starts[text, None]
        return (text - skip).tolist(), list(zip(*characters.T.tolist()))

    def by_document(counted: np.ndarray) -> np.ndarray:
        return np.diff(np.append(0, np.cumsum(weights * counted))[offsets[skip:]])

    found = found[np.lexsort((found[:, 2], found[:, 0], *offsets.searchsorted(found[:, [2, 0]], "right").T))]
    (left, left_spans), (right, right_spans) = located(found[:, :2]), located(found[:, 2:])
    lengths = (progress[found[:, 1::2]] - progress[found[:, ::2]]).min(axis=1) // _WORD
    result = Passages(zip(left, right, left_spans, right_spans, _similarities(words, found).tolist(), lengths.tolist()))
    result.length = -(-by_document(own) // _WORD)
    result.share = by_document(own & _covered(found, size)) / np.maximum(by_document(own), 1)
    result.template_spans = [[] for _ in texts[skip:]]
    for document, span in zip(*located(np.unique(quoted[quoted[:, 0] >= offsets[skip]], axis=0))):
        result.template_spans[document].append(span)
    return result
