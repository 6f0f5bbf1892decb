"""Arrays, sparse arrays and lists of numbers, as rows of floats that hold them exactly."""

import functools
import itertools
import math
import numbers
import reprlib
import struct
import sys
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import scipy

from howalike.inputs.collection import DESCRIPTIONS, Collection, refuse_complex
from howalike.inputs.libraries import NUMBER, WHOLE, unwrap
from howalike.runtime import threads
from howalike.runtime.lanes.arrays import frozen

_SEQUENCES = frozenset([list, tuple])
_SINGLE, _DOUBLE = np.dtype(np.float32), np.dtype(np.float64)


@dataclass(eq=False)
class Vectors:
    """`values` is a contiguous array or a canonical CSR array, of float32 or float64."""

    values: Any
    single: bool = False  # the user's numbers were float32 or narrower floats, so a matrix of them is float32
    remainders: Any = None  # what float64 lost of integers past 2^53, in the form of `values`
    memo: dict[Any, Any] = field(default_factory=dict)  # whatever has been worked out for each row

    def __post_init__(self) -> None:
        if not self.is_sparse:
            self.values = frozen(self.values)

    def __len__(self) -> int:
        return self.values.shape[0]

    def __getitem__(self, chosen: Any) -> Vectors:
        return Vectors(self.values[chosen], self.single, None if self.remainders is None else self.remainders[chosen])

    @property
    def width(self) -> int:
        return self.values.shape[1]

    @property
    def is_sparse(self) -> bool:
        return not isinstance(self.values, np.ndarray)

    @property
    def is_dense(self) -> bool:
        """Whether `values` is a NumPy array, with no remainders beside it."""
        return self.remainders is None and not self.is_sparse

    @property
    def cost(self) -> int:
        """About how many numbers a row has."""
        return self.values.nnz // max(len(self), 1) + 1 if self.is_sparse else self.width

    def densified(self) -> Vectors:
        if not self.is_sparse:
            return self
        return Vectors(
            self.values.toarray(), self.single, None if self.remainders is None else self.remainders.toarray()
        )

    @functools.cached_property
    def sparse(self) -> Any:
        return self.values if self.is_sparse else scipy.sparse.csr_array(self.values)

    @functools.cached_property
    def longest(self) -> int:
        """The most entries in one sparse row."""
        return int(np.diff(self.sparse.indptr).max(initial=0))


def _converted(values: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """Contiguous. A large copy is made on every thread, in blocks that stay in the cache."""
    if values.size < 2**18 or (values.dtype == dtype and values.flags.c_contiguous):
        return np.ascontiguousarray(values, dtype)
    floats, blocks = np.empty(values.shape, dtype), threads.blocks(len(values), 2**16 * len(values) / values.size + 1)
    threads.run(lambda start, stop: np.copyto(floats[start:stop], values[start:stop]), blocks)
    return floats


def _starts_with_number(row: Any) -> bool:
    return type(row) in _SEQUENCES and len(row) > 0 and type(row[0]) in (int, float, np.float64)


def _packed(rows: list) -> np.ndarray | None:
    """Equally long lists of Python's numbers as float64, in half the time that NumPy takes."""
    if not (rows and _starts_with_number(rows[0])):
        return None
    try:
        data = b"".join(itertools.starmap(struct.Struct(f"{len(rows[0])}d").pack, rows))
    except struct.error, TypeError, ValueError, OverflowError:
        return None
    return np.ndarray((len(rows), len(rows[0])), _DOUBLE, data)


def _as_floats(values: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """The nearest floats, and what is left over, if anything."""
    floats = _converted(values, _SINGLE if np.can_cast(values.dtype, _SINGLE) else _DOUBLE)
    if values.dtype.kind not in "iu" or values.itemsize < 8:
        return floats, None
    if values.min(initial=0) >= -WHOLE and values.max(initial=0) <= WHOLE:
        return floats, None
    low = values & 2047
    return floats, ((values - low).astype(float) - floats) + low


def _left_over(items: Collection, floats: np.ndarray) -> np.ndarray | None:
    """What floats lost of Python's integers, where these are too long for NumPy's or stand beside fractions."""
    lost = np.zeros(floats.shape)
    for row, column in np.argwhere(abs(floats) >= WHOLE).tolist():
        if isinstance(value := items.values[row][column], numbers.Integral):
            lost[row, column] = rest = int(value) - int(floats[row, column])
            if float(rest) != rest:
                raise ValueError(
                    f"{items.place(row)} holds an integer of {len(str(abs(value)))} digits, too many to keep exactly. "
                    "Pass float(x) to round it."
                )
    return lost if lost.any() else None


def to_vectors(items: Collection, metric: str) -> Vectors:
    """A missing item becomes a row of zeros. `metric` is a name, for messages."""
    items = items.unpacked()
    if items.kind == "nothing":
        return Vectors(np.zeros((len(items), 0)))
    if items.kind not in ("lists", "table", "array", "sparse"):
        way_out = {"text": "levenshtein or cosine", "bytes": "levenshtein", "weights": "cosine"}.get(
            items.kind, "jaccard"
        )
        raise TypeError(
            f"{metric} compares numbers, but {items.name} holds {DESCRIPTIONS[items.kind]}. Try {way_out} for those."
        )
    values: Any = _packed(items.values) if items.kind == "lists" else None
    if values is None:
        values = canonical(items) if items.kind == "sparse" else as_array(items).values
    if len(items) and not values.shape[1]:
        raise ValueError(f"{items.place(0)} has no numbers in it. A vector needs at least one.")
    single = values.dtype.kind == "f" and values.dtype.itemsize <= 4
    if items.kind != "sparse":
        floats, remainders = _as_floats(values)
        if items.kind != "array" and values.dtype == _DOUBLE:
            remainders = _left_over(items, floats)
        return Vectors(floats, single, remainders)
    parts, places = _as_floats(values.data), (values.indices, values.indptr)
    rows = [None if part is None else scipy.sparse.csr_array((part, *places), values.shape) for part in parts]
    return Vectors(rows[0], single, rows[1])


def canonical(items: Collection) -> Any:
    """A sparse array of real numbers, with each row's columns in order and none repeated."""
    matrix = items.values
    refuse_complex(matrix, items.name)
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    return matrix


def is_boolean(items: Collection) -> bool:
    return items.kind == "bits" or (items.kind in ("array", "sparse") and items.stored.dtype == bool)


def as_vector(item: Any, booleans: bool = True) -> np.ndarray | None:
    """One item as contiguous floats, if that is quick and exact."""
    if type(item) is not np.ndarray:
        try:  # hypot refuses whatever is not a real number
            exact = _starts_with_number(item) and math.hypot(*item) < WHOLE
        except TypeError, ValueError, OverflowError:
            return None
        return np.fromiter(item, _DOUBLE, len(item)) if exact else None
    if item.ndim != 1 or not item.size:
        return None
    if item.dtype is _DOUBLE or item.dtype is _SINGLE:
        return np.ascontiguousarray(item)
    if item.dtype.kind not in ("biuf" if booleans else "iuf"):
        return None
    floats = item.astype(float)
    return floats if item.itemsize < 8 or floats.dot(floats) < WHOLE * WHOLE else None


def column_numbers(values: Any, name: str, positive: bool = False) -> np.ndarray | None:
    """A checked copy of weights or variances, one for each column."""
    if values is None:
        return None
    try:
        given = np.array(unwrap(values), float)
    except TypeError, ValueError:
        raise TypeError(f"{name} must be a list of numbers, one for each column, not {values!r:.60}.") from None
    if given.ndim != 1:
        raise ValueError(f"{name} must have one number for each column, but its shape is {given.shape}.")
    if len(bad := np.flatnonzero(~(np.isfinite(given) & (given > 0 if positive else given >= 0)))):
        rule = "above 0. Drop a constant column" if positive else "not negative. Use 0 to leave a column out"
        raise ValueError(f"{name}[{bad[0]}] is {given[bad[0]]:g}, but it must be finite and {rule}.")
    return given


def _numbers_of_table(table: Collection) -> Collection:
    for name, cells in zip(table.columns, zip(*(row for row in table.values if row))):
        if (cell := next((cell for cell in cells if not isinstance(cell, NUMBER | None)), None)) is not None:
            raise TypeError(
                f"column {name!r} holds {'text' if isinstance(cell, str) else reprlib.repr(cell)}, but the rows of a "
                f"frame are compared as numbers. Pass that column alone, as frame[{name!r}], select the numeric "
                "columns, or use gower, which takes them all."
            )
    return replace(table, kind="lists")


def as_array(items: Collection) -> Collection:
    """Lists of numbers as the rows of an array. A missing item becomes a row of zeros, and None in a list is NaN."""
    if items.kind == "table":
        items = _numbers_of_table(items)
    if items.kind != "lists":
        return items
    present = np.flatnonzero(items.present())
    rows = [items.values[n] for n in present]
    for n, row in zip(present, rows):
        if len(row) != len(rows[0]):
            first = items.place(present[0])
            raise ValueError(f"{items.place(n)} has length {len(row)}, but {first} has length {len(rows[0])}.")
    table = np.array(rows)
    if table.dtype.kind not in "biuf" or table.ndim != 2:
        for n, value in ((n, value) for n, row in zip(present, rows) for value in row):
            if not isinstance(value, NUMBER | None):
                raise TypeError(f"{items.place(n)} holds {reprlib.repr(value)}, but a vector holds only numbers.")
            if isinstance(value, int) and abs(value) > sys.float_info.max:
                raise ValueError(f"{items.place(n)} holds an integer past the largest float, 1.8e308. Scale it down.")
        table = table.astype(float)
    if len(items.missing):
        table, found = np.zeros((len(items), table.shape[1]), table.dtype), table
        table[present] = found
    return replace(items, kind="array", values=table)
