"""Sets, dicts, array rows and text, as rows of numbered tokens."""

import itertools
import math
import reprlib
from array import array
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from operator import methodcaller
from typing import Any

import numpy as np

from howalike.inputs.collection import Collection
from howalike.inputs.libraries import NUMBER, offsets_of
from howalike.inputs.text import clean_all
from howalike.inputs.tokens import Tokenizer
from howalike.inputs.vectors import canonical
from howalike.inputs.vocabulary import Columns, Members, Tokens, Vocabulary, number_members
from howalike.kernels.sparse.rows import LANES
from howalike.runtime import threads

Cutter = Tokenizer | Callable[[str], Iterable[Hashable]]
_PADDING = np.zeros(LANES, np.int32)
_flat = itertools.chain.from_iterable


@dataclass(frozen=True)
class RawBags:
    """Row r is tokens[offsets[r] : offsets[r + 1]], in any order and with repeats. `tokens` is ours to change."""

    vocabulary: Vocabulary
    offsets: np.ndarray
    tokens: np.ndarray  # int32, with a register's padding
    weights: np.ndarray | None = None  # beside `tokens`, and never 0
    counted: bool = False  # a repeat counts again
    ordered: bool = False  # each row is ascending after all, with no repeats

    def row_of(self, entries: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.offsets, entries, "right") - 1


def _padded(*pieces: np.ndarray) -> np.ndarray:
    return np.concatenate([*pieces, _PADDING], dtype=np.int32, casting="same_kind")


def to_bags(items: Collection, cut: Cutter, ignore: tuple[str, ...], all_columns: bool = False) -> RawBags:
    """Lists count as members here. With `all_columns`, the vocabulary of an array may have unused ones too."""
    if items.kind == "text" and isinstance(cut, Tokenizer):
        return _from_text(items.values, cut, ignore)
    if items.kind == "text":
        return _from_members(replace(items, kind="lists", values=_cut_by_user(items, cut, ignore)), ())
    if items.kind in ("array", "sparse"):
        return _from_matrix(items, all_columns)
    return _from_members(items, ignore)


def distinct_texts(items: Collection, cut: Cutter) -> tuple[Collection, np.ndarray | None]:
    """Where a sample shows most texts to be copies: the distinct ones, and which each item is. Otherwise all."""
    if items.kind != "text" or len(items) < 2**14 or not isinstance(cut, Tokenizer):
        return items, None
    sample = items.values[:: math.isqrt(len(items)) // 8]
    if len(set(sample)) > len(sample) - 128:  # as many repeats as five copies of each text would show
        return items, None
    texts = Members()
    places = texts.number(items.values, len(items))
    return Collection(items.name, "text", list(texts)), places


def _from_text(texts: list[str], tokenizer: Tokenizer, ignore: tuple[str, ...]) -> RawBags:
    """Each thread numbers its part for itself, in pieces that stay in the cache; then the vocabularies merge."""
    sample, offsets = texts[:: len(texts) // 256 + 1], np.zeros(len(texts) + 1, np.int64)
    length = sum(map(len, sample)) / len(sample) + 8

    def number_part(first: int, last: int) -> tuple[Tokens, list[tuple[int, int, np.ndarray]]]:
        own, pieces, step = Tokens(), [], int(2**16 / length) + 1
        while first < last:
            stop = min(first + step, last)
            data, edges, offsets[first + 1 : stop + 1] = tokenizer.cut(texts[first:stop], ignore)
            pieces.append((first + 1, stop + 1, own.number(data, edges)))
            first, step = stop, max(1, min(4 * step, step * 2**19 // len(data)))
        return own, pieces

    share = min(max(len(texts) / threads.workers() + 1, 2**16 / length), 2**25 / length)
    parts = threads.run(number_part, threads.blocks(len(texts), share), "Reading text")
    vocabulary, places, start = parts[0][0], [], 0
    for own, pieces in parts:
        numbers = None if own is vocabulary else vocabulary.number(*own.spans())
        for first, stop, piece in pieces:
            places.append((start, offsets[first:stop], piece, numbers))
            start += len(piece)
    tokens = np.zeros(start + LANES, np.int32)

    def place(start: int, ends: np.ndarray, piece: np.ndarray, numbers: np.ndarray | None) -> None:
        if numbers is None:
            tokens[start : start + len(piece)] = piece
        else:
            numbers.take(piece, out=tokens[start : start + len(piece)], mode="clip")  # any other mode makes a copy
        ends += start

    threads.run(place, places)
    return RawBags(vocabulary, offsets, tokens, counted=True)


def _cut_by_user(items: Collection, cut: Cutter, ignore: tuple[str, ...]) -> list[list]:
    rows = []
    for n, (text, present) in enumerate(zip(clean_all(items.values, ignore), items.present())):
        tokens = cut(text) if present else ()
        if isinstance(tokens, str) or not isinstance(tokens, Iterable):
            raise TypeError(f"tokens must give a list of tokens, but for {items.place(n)} it gave {tokens!r}.")
        rows.append(list(tokens))
    return rows


def _from_members(items: Collection, ignore: tuple[str, ...]) -> RawBags:
    rows = items.values
    offsets = offsets_of(rows)
    members, tokens = _number_naturals(rows, int(offsets[-1])) or number_members(
        items, ignore, "a member must be hashable"
    )
    if items.kind != "weights":
        return RawBags(members, offsets, _padded(tokens), counted=items.kind != "sets")
    weights = list(_flat(map(methodcaller("values"), rows)))
    if not all(issubclass(cls, NUMBER) for cls in set(map(type, weights))):
        n, weight = next((n, w) for n, row in enumerate(rows) for w in row.values() if not isinstance(w, NUMBER))
        raise TypeError(f"{items.place(n)} has the weight {reprlib.repr(weight)}, but weights must be numbers.")
    return RawBags(members, *_without_zeros(offsets, tokens, np.array(weights, float)))


def _number_naturals(rows: list, count: int) -> tuple[Members, np.ndarray] | None:
    """Natural numbers are told apart in an array, in a third of the time that a dict takes."""
    if count < 500 or type(next(_flat(rows))) is not int:
        return None
    values = array("Q")
    try:
        for start, stop in threads.blocks(len(rows), 2**12 * len(rows) / count):  # each stays in the cache
            values.fromlist(list(_flat(rows[start:stop])))
    except TypeError, OverflowError:
        return None
    distinct, places = _distinct(np.frombuffer(values, np.uint64))
    return Members(distinct.tolist()), places


def _distinct(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct natural numbers, ascending, and the place of each value among them."""
    if (largest := int(values.max(initial=0))) > 4 * len(values):
        return np.unique(values, return_inverse=True)
    seen, values = np.zeros(largest + 1, bool), values.view(np.int64) if values.itemsize == 8 else values
    seen[values] = True
    return np.flatnonzero(seen), (np.cumsum(seen, dtype=np.int32) - 1).take(values)


def _without_zeros(offsets: np.ndarray, tokens: np.ndarray, weights: np.ndarray) -> tuple[Any, Any, Any]:
    if not weights.all():
        kept = weights != 0
        offsets = np.cumulative_sum(kept, include_initial=True)[offsets]
        tokens, weights = tokens[kept], weights[kept]
    return offsets, _padded(tokens), weights


def _from_matrix(items: Collection, all_columns: bool) -> RawBags:
    matrix, width = items.values, items.values.shape[1]
    if items.kind == "array":
        rows, columns = np.nonzero(matrix)
        offsets = np.cumulative_sum(np.bincount(rows, minlength=len(matrix)), include_initial=True)
        weights = matrix[rows, columns]
    else:
        matrix = canonical(items)
        offsets, columns, weights = matrix.indptr.astype(np.int64), matrix.indices, matrix.data
    used, tokens = (np.arange(width), columns) if all_columns and width < len(columns) else _distinct(columns)
    offsets, tokens, weights = _without_zeros(offsets, tokens, weights)
    weights = None if weights.dtype == bool else weights.astype(float, copy=False)
    return RawBags(Columns(used, width), offsets, tokens, weights, ordered=True)
