"""Rows or lists of numbers, of any lengths, laid end to end."""

import reprlib

import numpy as np

from howalike.inputs.collection import Collection
from howalike.inputs.libraries import NUMBER
from howalike.inputs.vectors import to_vectors
from howalike.kernels.warping import Series
from howalike.runtime.lanes.arrays import frozen


def _floats(items: Collection, n: int) -> np.ndarray:
    row = np.asarray(items.values[n])
    if row.dtype.kind not in "biuf" or row.ndim != 1:
        for value in (value for value in items.values[n] if not isinstance(value, NUMBER | None)):
            raise TypeError(f"{items.place(n)} holds {reprlib.repr(value)}, but a series holds only numbers.")
    return row.astype(float, copy=False)


def to_series(items: Collection, metric: str) -> Series:
    """`metric` is a name, for messages."""
    if items.kind == "lists":
        rows = [_floats(items, n) for n in range(len(items))]
        values, lengths = np.concatenate([[], *rows]), np.fromiter(map(len, rows), np.int64, len(rows))
    else:
        table = to_vectors(items, metric).densified().values
        values, lengths = table.ravel(), np.full(len(table), table.shape[1])
    starts, peaks, filled = lengths.cumsum() - lengths, np.full(len(lengths), np.nan), lengths > 0
    peaks[filled] = np.maximum.reduceat(abs(values), starts[filled])
    return Series(frozen(values, float), starts, lengths, np.where(peaks < np.inf, peaks, np.nan))
