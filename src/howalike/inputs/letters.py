"""Texts, bytes and lists of one length, as rows of numbers with a column for each place."""

from dataclasses import replace

import numpy as np

from howalike.inputs.alphabet import Alphabet
from howalike.inputs.collection import Collection
from howalike.inputs.libraries import is_missing


def _as_sequences(items: Collection) -> Collection:
    return replace(items, kind="lists") if items.kind == "table" else items


class Letters:
    """Numbers equal letters alike. An empty item, or one with a blank in it, becomes a row of NaN."""

    def __init__(self, items: Collection, ignore: tuple[str, ...]) -> None:
        self._items, self._alphabet = items, Alphabet(_as_sequences(items), ignore)

    def __call__(self, items: Collection) -> Collection:
        rows = self._alphabet.items if items is self._items else self._alphabet.encode(_as_sequences(items))
        lengths = rows.ends - rows.starts
        if not len(filled := np.flatnonzero(lengths)):
            return replace(items, kind="nothing")
        width = lengths[filled[0]]
        for n in filled[lengths[filled] != width][:1]:
            raise ValueError(
                f"hamming compares place by place, but {items.place(n)} has length {lengths[n]} and "
                f"{items.place(filled[0])} has length {width}. Use levenshtein, or pass sets for members."
            )
        table = np.full((len(items), width), np.nan)
        table[filled] = np.lib.stride_tricks.sliding_window_view(rows.letters, width)[rows.starts[filled]]
        if items.kind in ("lists", "table", "array"):
            table[[any(map(is_missing, row)) for row in items.values]] = np.nan
        return replace(items, kind="array", values=table)
