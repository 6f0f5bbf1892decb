"""Class labels from any library, as one flat array of numbers."""

import contextlib
import numbers
import reprlib
import struct
import unicodedata
from collections.abc import Iterable, Mapping, Sequence, Set, Sized
from typing import Any, NamedTuple

import numpy as np

from howalike.inputs.libraries import as_list, is_missing, unwrap
from howalike.inputs.vocabulary import Members
from howalike.kernels.labels.distinct import distinct
from howalike.runtime import threads

FOR_SETS = 'To compare two collections by the members that they share, use howalike.similarity(a, b, "jaccard").'
_COUNTABLE = frozenset(map(np.dtype, ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "f4", "f8"]))


class NotLabels(ValueError, TypeError):
    """Input of the wrong kind. Code written for scikit-learn catches either error."""


class Labels(NamedTuple):
    """`values` are the labels themselves, or else places in `names`. Floats are checked as they are counted."""

    name: str  # the argument's, for messages
    values: np.ndarray
    shape: tuple[int, ...]
    names: list | None = None

    def place(self, index: Any) -> str:
        return f"{self.name}[{', '.join(map(str, np.unravel_index(index, self.shape)))}]"

    def label(self, index: Any) -> Any:
        return self.values[index].item() if self.names is None else self.names[self.values[index]]

    def refuse(self, index: Any) -> ValueError:
        return ValueError(f"{self.place(index)} {fault_of(self.label(index))}")

    def named(self) -> Labels:
        if self.names is not None:
            return self
        names, codes = distinct(self.values)
        return _checked(self._replace(values=codes, names=names.tolist()))

    def whole(self, chosen: Any = slice(None)) -> Labels:
        """The numbers at the `chosen` places, none of which may be NaN, infinite or a fraction."""
        values = self.values[chosen]
        if values.dtype.kind == "f" and not (sound := np.isfinite(values) & (np.trunc(values) == values)).all():
            raise self.refuse(np.arange(len(self.values))[chosen][sound.argmin()])
        return Labels(self.name, values, values.shape)


def library_of(value: object) -> str:
    return type(value).__module__.partition(".")[0]


def kind_of(label: object) -> str:
    """Labels of different kinds are never equal, so to mix them is a mistake."""
    if isinstance(label, str):
        return "text"
    return "a number" if isinstance(label, int | float | numbers.Number | np.bool_) else f"a {type(label).__name__}"


def canonical(label: Any) -> Any:
    label = label.item() if isinstance(label, np.generic) else label
    return unicodedata.normalize("NFC", label) if isinstance(label, str) else label


def fault_of(label: Any) -> str | None:
    """Why this cannot be a label, as the rest of a sentence."""
    if isinstance(label, str):
        return None if label.strip() else "is blank. Drop that row, or give it a label."
    if is_missing(label):
        return "is missing (None, null or NaN). Drop that row, or give it a label."
    if isinstance(label, Set | Mapping | list | tuple | np.ndarray):
        return (
            f"is {reprlib.repr(label)}, not one label. For several labels a row, give jaccard_score a matrix of 0 "
            f"and 1 with a column for each label. {FOR_SETS}"
        )
    if isinstance(label, complex) or (isinstance(label, numbers.Number) and label % 1 != 0):  # type: ignore[operator]
        return (
            f"is {label}, but a numeric label must be a whole number. If these are probabilities or scores, "
            "pass scores >= 0.5, or let best_threshold find the cut."
        )
    return None


def require_one_kind(first_place: str, first: Any, second_place: str, second: Any) -> None:
    if kind_of(first) != kind_of(second):
        raise NotLabels(
            f"the labels mix types: {first_place} is {kind_of(first)} ({reprlib.repr(first)}) and {second_place} is "
            f"{kind_of(second)} ({reprlib.repr(second)}). Convert them to one type."
        )


def read_labels(given: Any, name: str) -> Labels:
    """Labels of any shape, given as the argument called `name`."""
    if type(given) is np.ndarray and given.dtype in _COUNTABLE and given.ndim:
        return Labels(name, given.ravel(), given.shape)
    if isinstance(given, Labels):
        return given
    library = library_of(given)
    if library == "scipy":
        raise NotLabels(f"{name} is sparse, which only jaccard_score takes, for multilabel data. Use .toarray().")
    if isinstance(given, Set):
        raise NotLabels(f"{name} is a set, but labels come in order, one for each row. {FOR_SETS}")
    if isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable) or getattr(given, "shape", 1) == ():
        raise NotLabels(f"{name} must be a list or an array with a label for each row, not {reprlib.repr(given)}.")
    if library == "pyarrow":
        import polars as pl

        given, library = pl.from_arrow(given), "polars"
    if library == "polars" and len(given.shape) == 1:
        return _of_polars(given, name)
    if library == "pandas" and given.ndim == 1 and given.dtype not in _COUNTABLE:
        return _of_pandas(given, name)
    if isinstance(given, np.ma.MaskedArray) and np.ma.is_masked(given):
        return _of_array(np.where(np.ma.getmaskarray(given), None, given.data), name)  # type: ignore[call-overload]
    if hasattr(given, "__array__"):
        return _of_array(to_numpy(given), name)
    return _of_list(given if isinstance(given, Sequence) else list(given), name)


def read_both(y_true: Any, y_pred: Any) -> list[Labels]:
    """Long columns of the libraries that free the GIL are read side by side."""
    if library_of(y_true) in ("polars", "pyarrow") and isinstance(y_true, Sized) and len(y_true) > 10**5:
        return threads.run(read_labels, [(y_true, "y_true"), (y_pred, "y_pred")], "Reading labels")
    return [read_labels(y_true, "y_true"), read_labels(y_pred, "y_pred")]


def to_numpy(given: Any) -> np.ndarray:
    return np.asarray(unwrap(given) if library_of(given) == "torch" else given)


def _of_list(given: Sequence, name: str) -> Labels:
    if len(given) > 1000 and type(given[0]) is int:
        with contextlib.suppress(struct.error, TypeError):  # twice as quick as NumPy, where all are integers
            return _of_array(np.frombuffer(struct.pack(f"{len(given)}q", *given), np.int64), name)
    if not (given and isinstance(given[0], str)):
        try:
            array = np.asarray(given)
        except ValueError:  # ragged: the check of each item will say where
            return _of_objects(given, name, (len(given),))
        if array.dtype.kind in "biu" or (array.dtype.kind == "f" and not np.abs(array).max(initial=0) >= 2**53):
            return _of_array(array, name)
        if array.ndim > 1:
            return _of_array(np.array(given, object), name)
    return _of_objects(given, name, (len(given),))  # NumPy would turn 1 beside "1" into text


def _of_array(array: np.ndarray, name: str) -> Labels:
    flat, kind = array.ravel(), array.dtype.kind
    if flat.dtype in _COUNTABLE:
        return Labels(name, flat, array.shape)
    if kind in "if" or (kind == "u" and flat.max(initial=0) < 2**63):
        return Labels(name, flat.astype(float if kind == "f" else np.int64), array.shape)
    if kind in "US" and len(flat) > 1000:
        return Labels(name, flat, array.shape).named()
    return _of_objects(flat.tolist(), name, array.shape)


def _of_objects(items: Sequence, name: str, shape: tuple[int, ...]) -> Labels:
    members = Members()
    try:
        codes = members.number(items, len(items))
    except TypeError:
        each = Labels(name, np.arange(len(items)), shape, list(items))
        at = next(n for n, item in enumerate(items) if type(item).__hash__ is None or isinstance(item, tuple))
        fault = fault_of(items[at]) or f"is a {type(items[at]).__name__}. Use numbers or text as labels."
        raise NotLabels(f"{each.place(at)} {fault}") from None
    return _checked(Labels(name, codes, shape, list(members)))


def _of_pandas(column: Any, name: str) -> Labels:
    if column.dtype.name == "category":
        categorical = getattr(column, "array", column)
        codes, names = categorical.codes, categorical.categories
    elif column.dtype.kind in "biuf" and not column.isna().any():
        return _of_array(column.to_numpy(), name)
    else:
        try:
            codes, names = column.factorize()
        except TypeError:
            return _of_objects(as_list(column), name, column.shape)
    if codes.min(initial=0) < 0:
        return _checked(Labels(name, codes.astype(np.int64) + 1, column.shape, [None, *as_list(names)]))
    return _checked(Labels(name, codes, column.shape, as_list(names)))


def _of_polars(column: Any, name: str) -> Labels:
    import polars as pl

    if column.dtype not in (pl.String, pl.Categorical, pl.Enum) or column.has_nulls():
        return _of_array(column.to_numpy(), name)
    if column.dtype == pl.String:
        column = column.cast(pl.Categorical(pl.Categories.random()))
    codes, known = column.to_physical().to_numpy(), column.dtype.categories
    count = int(codes.max()) + 1 if len(codes) else 0
    names = known.to_list() if column.dtype == pl.Enum else [known[code] for code in range(count)]
    return _checked(Labels(name, codes, column.shape, names))


def _checked(labels: Labels) -> Labels:
    """Look at each distinct label once. A category that no row uses does no harm."""
    names = [canonical(name) for name in labels.names or ()]
    if any(map(fault_of, names)) or len(set(map(kind_of, names))) > 1:
        used, firsts, codes = np.unique(labels.values, return_index=True, return_inverse=True)
        for at in np.sort(firsts):
            if fault_of(names[labels.values[at]]):
                raise labels._replace(names=names).refuse(at)
            require_one_kind(labels.place(0), labels.label(0), labels.place(at), labels.label(at))
        labels, names = labels._replace(values=codes), [names[code] for code in used]
    return labels._replace(names=names)


def require_same_shape(a: Labels, b: Labels, hint: str = f" {FOR_SETS}") -> None:
    """A column is as good as a flat list."""
    if a.shape == b.shape or [n for n in a.shape if n != 1] == [n for n in b.shape if n != 1]:
        return
    if len(a.shape) == len(b.shape) == 1:
        raise ValueError(
            f"{a.name} has length {a.shape[0]} and {b.name} has length {b.shape[0]}; "
            f"they must be equal, with one of each for every row.{hint}"
        )
    raise ValueError(
        f"{a.name} has shape {a.shape} and {b.name} has shape {b.shape}; they must be equal. "
        "If one holds a column for each class, take its argmax first."
    )


def require_rows(labels: Labels) -> Labels:
    if not len(labels.values):
        raise ValueError(f"{labels.name} is empty, and a score needs at least one row.")
    return labels


def read_numbers(given: Any, name: str, beside: Labels) -> Labels:
    """A number for each label: a weight or a score."""
    array = to_numpy(given)
    if not array.ndim:
        raise NotLabels(f"{name} must be a list or an array with a number for each row, not {reprlib.repr(given)}.")
    column = Labels(name, array.ravel(), array.shape)
    require_same_shape(beside, column, hint="")
    if array.dtype.kind not in "biuf":
        for at, cell in enumerate(np.asarray(given, object).flat):
            if kind_of(cell) != "a number" or isinstance(cell, complex):
                raise NotLabels(f"{column.place(at)} is {reprlib.repr(cell)}, but it must be a number.")
    return column if array.dtype in _COUNTABLE else column._replace(values=column.values.astype(float))


def read_weights(given: Any, beside: Labels) -> np.ndarray | None:
    if given is None:
        return None
    column = read_numbers(given, "sample_weight", beside)
    weights = column.values.astype(float, copy=False)
    if not np.isfinite(weights).all():
        at = np.argmin(np.isfinite(weights))
        raise ValueError(f"{column.place(at)} is {weights[at]}, but a weight must be a finite number.")
    return weights
