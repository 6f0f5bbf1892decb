"""What kind of data a call holds. It is decided once, so that every part of the data is read as the whole is."""

import functools
import itertools
import numbers
import operator
import reprlib
from typing import Any, NamedTuple

import numpy as np

from howalike.inputs.collection import Collection, Kind
from howalike.inputs.libraries import NUMBER
from howalike.inputs.vectors import is_boolean


class Schema(NamedTuple):
    """Facts about all the collections of a call. Those of two parts combine with `|`.

    Most kinds speak for themselves. A list of numbers does not: it may be a vector, a row of flags or a list of
    members, and only all the lists together tell which.
    """

    kinds: frozenset[Kind] = frozenset()
    types: frozenset[str] = frozenset()  # NumPy's letters for the kinds of value, with "O" for any that is no number
    boolean: bool = True  # every collection is packed bits or an array of booleans
    lengths: frozenset[int] = frozenset()  # of the lists
    numeric: bool | None = None  # the lists start with a number; None if all are empty
    flags: bool = True  # the lists hold nothing but 0 and 1
    doubtful: str = ""  # the first list with a repeat or a fraction, which suggest counts
    unsure: str = ""  # the first of some arrays that were given one by one, and that look like lists of members

    @classmethod
    def of(cls, *collections: Collection | None) -> Schema:
        return functools.reduce(operator.or_, (_of_one(each) for each in collections if each is not None), cls())

    def __or__(self, other: Schema) -> Schema:
        return Schema(
            self.kinds | other.kinds,
            self.types | other.types,
            self.boolean and other.boolean,
            self.lengths | other.lengths,
            other.numeric if self.numeric is None else self.numeric,
            self.flags and other.flags,
            self.doubtful or other.doubtful,
            self.unsure or other.unsure,
        )

    @property
    def reading(self) -> tuple:
        """What the way in which lists are read depends on."""
        return min(len(self.lengths), 2), self.numeric, self.flags, self._are_ragged_vectors

    @property
    def _are_ragged_vectors(self) -> bool:
        """Whether lists of unequal length are more likely to be vectors of the wrong length than lists of members."""
        return len(self.lengths) > 1 and ("f" in self.types or (len(self.lengths) == 2 and bool(self.doubtful)))

    @property
    def are_bits(self) -> bool:
        """Whether there is nothing but packed bits and dense booleans."""
        return self.boolean and bool(self.kinds) and "sparse" not in self.kinds

    def are_rows(self, numbers_are_vectors: bool) -> bool:
        """Whether the items are the rows of an array, and not lists of members. An ambiguous case is refused."""
        if self.unsure and not numbers_are_vectors:
            raise ValueError(
                f"{self.unsure}, which could be a list of members or a row in which non-zero means present. "
                "Pass sets or lists for members, or one 2-D array for rows."
            )
        if self.kinds & {"array", "sparse", "bits", "table"}:
            return True
        if self.kinds != {"lists"} or not self.numeric:
            return False
        if len(self.lengths) > 1:
            return numbers_are_vectors and self._are_ragged_vectors
        if numbers_are_vectors:
            return True
        if self.doubtful and not self.flags:
            raise ValueError(
                f"{self.doubtful}, which could be a list of members or a row of counts. "
                "Pass set(x) for members, or numpy.array(x) for a row in which non-zero means present."
            )
        return self.flags

    @property
    def default_metric(self) -> str:
        """Euclidean for numbers, Jaccard for sets and bits, Levenshtein for text and other sequences."""
        if not self.kinds or self.kinds & {"sets", "weights", "bits"}:
            return "jaccard"
        if self.kinds & {"text", "bytes"} or not self.types <= set("biuf"):
            return "levenshtein"
        return "jaccard" if self.types == {"b"} else "euclidean"


def _of_one(items: Collection) -> Schema:
    if items.kind == "nothing":
        return Schema()
    if items.kind == "lists":
        return _of_lists(items)
    types = items.stored.dtype.kind if items.kind in ("array", "sparse") else ""
    schema = Schema(frozenset([items.kind]), frozenset(types), is_boolean(items))
    if items.loose and types in ("i", "u") and _could_be_ids(items.values):
        return schema._replace(unsure=f"{items.place(0)} is the array {reprlib.repr(items.values[0].tolist())}")
    return schema


def _of_lists(items: Collection) -> Schema:
    lengths = frozenset(map(len, itertools.compress(items.values, items.present().tolist())))
    schema = Schema(frozenset(["lists"]), boolean=False, lengths=lengths)
    first = next((row for row in items.values if len(row)), None)
    if first is None:
        return schema
    classes = set(map(type, first))
    whole = all(issubclass(cls, numbers.Integral) for cls in classes)
    has_numbers = any(issubclass(cls, numbers.Number) and cls is not bool for cls in classes)
    code = "b" if classes <= {bool, np.bool_} else "i" if whole else "f" if has_numbers else "O"
    schema = schema._replace(types=frozenset(code), numeric=isinstance(first[0], NUMBER) and str not in classes)
    if not schema.numeric or len(lengths) > 2:
        return schema._replace(flags=False)
    counts = (f"{items.place(n)} is {reprlib.repr(row)}" for n, row in enumerate(items.values) if _are_counts(row))
    flags = len(lengths) == 1 and all(map(_are_flags, items.values))
    return schema._replace(flags=flags, doubtful=next(counts, ""))


def _could_be_ids(rows: np.ndarray) -> bool:
    """Rows of counts have repeats, or at least a zero in most of them."""
    return len(rows) > 1 and not any(map(_are_counts, rows)) and bool(rows.all(axis=1).mean() >= 0.5 and rows.max() > 1)


def _are_flags(row: Any) -> bool:
    try:
        return all(value != value for value in set(row).difference((0, 1)))  # NaN is a flag that is not known.
    except TypeError:
        return False


def _are_counts(row: Any) -> bool:
    are_numbers = all(issubclass(cls, NUMBER) for cls in set(map(type, row)))
    return are_numbers and (len(set(row)) < len(row) or any(value % 1 for value in row))
