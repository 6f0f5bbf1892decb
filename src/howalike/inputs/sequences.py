"""Text, bytes and lists of anything hashable, checked and cleaned but still as Python objects."""

import functools
import itertools
import unicodedata
from collections import defaultdict
from typing import Any

import numpy as np

from howalike.inputs.collection import DESCRIPTIONS, Collection, mismatch
from howalike.inputs.text import clean, clean_all, compose

_FORMS = {"text": "text", "bytes": "bytes", "lists": "lists", "array": "lists", "nothing": None}
_OUTSIZE = 2**16  # letters, from which two sequences take long to compare in full


def form_of(items: Collection, ignore: tuple[str, ...]) -> str | None:
    """Whether the items are "text", "bytes" or "lists". None if there are none."""
    if items.kind not in _FORMS:
        raise TypeError(
            f"edits need text, bytes or lists, but {items.name} is given as {DESCRIPTIONS[items.kind]}. "
            "Convert each to a list, or choose a metric such as 'jaccard'."
        )
    if ignore and items.kind == "bytes":
        raise TypeError(f"ignore applies to text, but {items.name} is given as bytes. Decode them first.")
    return _FORMS[items.kind]


def require_same_form(queries: Collection, items: Collection, ignore: tuple[str, ...]) -> None:
    if len({form_of(queries, ignore), form_of(items, ignore)} - {None}) > 1:
        raise mismatch(queries, items)


def cleaned(items: Collection, n: int, ignore: tuple[str, ...]) -> Any:
    """One item in the form in which it is compared."""
    item = items.values[n]
    if items.kind in ("text", "bytes"):
        return clean(item, ignore) if items.kind == "text" else bytes(item)
    tokens = [
        clean(x, ignore) if isinstance(x, str) else x for x in (item.tolist() if hasattr(item, "tolist") else item)
    ]
    return tuple(tokens) if isinstance(item, tuple) else tokens


def spelt_rows(rows: list, ignore: tuple[str, ...]) -> list | None:
    """A few bytes or lists as RapidFuzz should see them, or None. It would hash tokens, and so take "a" for 97."""
    kinds = set(map(type, rows))
    if kinds == {bytes} and not ignore:
        return rows
    if not kinds <= {list, tuple}:
        return None
    numbers = defaultdict[Any, int](itertools.count().__next__)
    tidy = functools.partial(clean, ignore=ignore) if ignore else compose
    try:
        return [[numbers[tidy(x) if isinstance(x, str) else x] for x in row] for row in rows]
    except TypeError:
        return None


def lengths_of(rows: list) -> np.ndarray:
    return np.fromiter(map(len, rows), float, len(rows))


def usual_length(rows: list) -> float:
    """The mean length of a sample."""
    sample = rows[:: len(rows) // 16 | 1]
    return sum(map(len, sample)) / max(1, len(sample))


def _is_canonical(text: str) -> bool:
    """Latin-1 is so as it stands, and is told much sooner."""
    return (
        text.isascii() or len(text.encode("latin-1", "ignore")) == len(text) or unicodedata.is_normalized("NFC", text)
    )


def surveyed(rows: list, ignore: tuple[str, ...] | None) -> tuple[list, int]:
    """The rows, cleaned unless `ignore` is None; and the greatest length if it is outsize, or else 0.

    One join of a block tells what would otherwise take two calls for each row.
    """
    outsize, canonical = 0, True
    for start in range(0, len(rows), 1024):
        block = rows[start : start + 1024]
        joined = "".join(block) if ignore == () else None
        canonical = canonical and (joined is None or _is_canonical(joined))
        if joined is None or len(joined) >= _OUTSIZE:
            outsize = max(outsize, *map(len, block))
    cleaned = clean_all(rows, ignore or ()) if ignore or not canonical else rows
    return cleaned, outsize if outsize >= _OUTSIZE else 0
