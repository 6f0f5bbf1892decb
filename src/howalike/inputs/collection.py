"""Whatever a user holds, as a `Collection` of items of one kind."""

import contextlib
import functools
import reprlib
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import scipy

from howalike.inputs.bits import Bits
from howalike.inputs.libraries import (
    Columns,
    as_frame,
    as_list,
    categorical_columns,
    cells_of,
    columns_of,
    gpu_array,
    is_from,
    is_missing,
    is_numeric,
    numbers_of,
    unwrap,
)
from howalike.runtime import threads

Kind = Literal["text", "bytes", "sets", "weights", "lists", "array", "sparse", "bits", "table", "nothing"]

DESCRIPTIONS: dict[Kind, str] = {
    "text": "text",
    "bytes": "bytes",
    "sets": "sets",
    "weights": "dicts of weights",
    "lists": "lists",
    "array": "rows of an array",
    "sparse": "rows of a sparse array",
    "bits": "packed bits",
    "table": "rows of a frame",
    "nothing": "no items",
}
_CLASSES: dict[Kind, Any] = {
    "text": str,
    "bytes": bytes | bytearray,
    "bits": Bits,
    "sets": Set,
    "weights": Mapping,
    "lists": list | tuple | range | np.ndarray,
}
_BLANKS: dict[Kind, Any] = {"text": "", "bytes": b"", "sets": frozenset(), "weights": {}, "lists": (), "nothing": ()}
_NONE = np.empty(0, np.int64)
_HELD_BY_FLOATS = "bBhHiIefd"  # NumPy's letters for the numbers that float64 holds exactly


@dataclass(frozen=True)
class Collection:
    """`values` is a 2-D NumPy array for "array", a CSR array for "sparse", `Bits` for "bits", and otherwise a list.

    A "table" is a frame that no array of numbers can hold, with a tuple for each row. An item at a `missing` place
    stands in `values` as an empty one.
    """

    name: str  # the argument's, for messages
    kind: Kind
    values: Any
    missing: np.ndarray = field(default_factory=lambda: _NONE)
    single: bool = False  # the user gave one item, not a collection
    columns: tuple[str, ...] = ()  # their names, if the rows come from a frame
    categorical: tuple[str, ...] = ()  # those of them whose type says that any numbers are codes
    loose: bool = False  # the rows of the array were given one by one, so rows of other lengths may join them

    def __len__(self) -> int:
        return self.values.shape[0] if self.kind == "sparse" else len(self.stored)

    @property
    def stored(self) -> Any:
        """The `values`, which may be on a GPU, or in the `Columns` of a frame."""
        return self.values

    def place(self, index: int | np.integer) -> str:
        """What the user would call an item."""
        return self.name if self.single else f"{self.name}[{index}]"

    def described(self) -> Collection:
        """Its name, kind and columns without the items, to keep."""
        return Collection(self.name, self.kind, [], _NONE, self.single, self.columns, self.categorical)

    def present(self) -> np.ndarray:
        mask = np.ones(len(self), bool)
        mask[self.missing] = False
        return mask

    def unpacked(self) -> Collection:
        """Itself, but with packed bits as a boolean array."""
        return replace(self, kind="array", values=self.values.unpack()) if self.kind == "bits" else self

    def complete(self) -> Collection:
        """Itself, for the operations that have no answer for a missing item."""
        if len(self.missing):
            raise ValueError(
                f"{self.place(self.missing[0])} is missing (None, null or NaN), so it has no distance to anything. "
                "Drop it or fill it in; only nearest, pairs and dedupe pass over missing items."
            )
        return self


class _AsStored(Collection):
    """An array that stays on the GPU, or a frame that stays in columns, until something asks for its `values`."""

    @classmethod
    def of(cls, name: str, kind: Kind, stored: Any, **fields: Any) -> Collection:
        items = cls(name, kind, None, **fields)
        del vars(items)["values"]
        vars(items)["stored"] = stored
        return items

    values = functools.cached_property(lambda self: self.stored.get())
    stored = functools.cached_property(lambda self: self.values)  # in a changed copy, which is made of the `values`


def _is_sparse(value: object) -> bool:
    return is_from("scipy.sparse", value, "sparray", "spmatrix")


def _kind_of(cls: type) -> Kind | None:
    return next((kind for kind, base in _CLASSES.items() if issubclass(cls, base)), None)


def read(items: Any, name: str) -> Collection:
    """A collection of items, given as the argument called `name`."""
    if isinstance(items, Collection):
        return items
    if isinstance(items, Bits):
        if items.stored.ndim == 1:
            raise ValueError(f"{name} is one row of bits. Pass [x], or pack many with numpy.packbits(rows, axis=1).")
        return Collection(name, "bits", items)
    if (frame := as_frame(items)) is not None:
        return _of_frame(frame, name, categorical=categorical_columns(items))
    array = gpu_array(items) if threads.wants_gpu() else None
    if array is not None and array.dtype.char in _HELD_BY_FLOATS and len(array) < 2**31:
        return _AsStored.of(name, "array", array)
    items = unwrap(items)
    if isinstance(items, np.ndarray) and items.ndim and len(items) >= 2**31:  # kernels number the items in 31 bits
        raise ValueError(f"{name} has {len(items):,} items, past the limit of {2**31 - 1:,}. Compare them in parts.")
    if isinstance(items, np.ndarray) and items.dtype.kind in "biufc" and items.ndim > 1:
        return _of_array(items, name)
    if _is_sparse(items):
        if items.ndim != 2:
            raise ValueError(f"{name} must have one row for each item, but its shape is {items.shape}.")
        return Collection(name, "sparse", items.tocsr())
    if isinstance(items, str | bytes | Mapping | Set) or not isinstance(items, Iterable):
        ways = {dict: "list(x.values()), or [x] if it is one item", set: "list(x), or [x] if it is one item"}
        way = next((way for cls, way in ways.items() if isinstance(items, cls)), f"[{reprlib.repr(items)}]")
        raise TypeError(f"{name} must be an ordered collection of items, not one {type(items).__name__}. Pass {way}.")
    if hasattr(items, "__array__") and not isinstance(items, list | tuple):
        return _of_list(cells_of(items), name, stack=False)
    return _of_list(as_list(items), name)


def _of_frame(frame: Any, name: str, **fields: Any) -> Collection:
    """A frame of one column of items, such as texts or lists, is that column."""
    table, names = numbers_of(frame), tuple(map(str, frame.columns))
    if len(names) == 1 and (table is None or not is_numeric(*frame.dtypes)):
        cells = cells_of(*columns_of(frame))
        others = {cls for cls in _classes(cells) if not _kind_of(cls)}
        if all(is_missing(cell) for cell in cells if type(cell) in others):
            return replace(_of_list(cells, name, stack=False), **fields)
    if table is None:
        return _AsStored.of(name, "table", Columns(frame), columns=names, **fields)
    return replace(_of_array(table, name), columns=names, **fields)


def read_one(item: Any, name: str) -> Collection:
    """One item, as a collection of one."""
    if (frame := as_frame(item)) is not None:
        if frame.shape[0] == 1 and frame.shape[1] > 1:
            return _of_frame(frame, name, single=True)
        item = columns_of(frame)[0] if frame.shape[1] == 1 and numbers_of(frame) is None else frame.to_numpy()
    labels = tuple(item.index) if is_from("pandas", item, "Series") and item.index.inferred_type == "string" else ()
    item = unwrap(item)
    if _is_sparse(item):
        if item.ndim == 2 and item.shape[0] != 1:
            raise ValueError(f"{name} must be one row, but its shape is {item.shape}. For many, use paired or cdist.")
        return Collection(name, "sparse", item.reshape(1, -1).tocsr(), single=True)
    if hasattr(item, "__array__") and not isinstance(item, np.generic):
        item = np.asanyarray(item)
        if item.ndim != 1:
            raise ValueError(f"{name} must be one row, but its shape is {item.shape}. For many, use paired or cdist.")
    one = _of_list([item], name, single=True).complete()
    return replace(one, columns=labels) if labels else one


def _of_array(array: np.ndarray, name: str, single: bool = False) -> Collection:
    if array.ndim != 2:
        raise ValueError(f"{name} must have one row for each item, but its shape is {array.shape}.")
    refuse_complex(array, name)
    if is_from("numpy.ma", array, "MaskedArray") and np.ma.is_masked(array):
        array = np.ma.filled(array.astype(float), np.nan)
    return Collection(name, "array", np.asarray(array), single=single)


def _classes(values: list) -> set[type]:
    """Counting one class is quicker than gathering all."""
    classes = list(map(type, values))
    return set(classes[:1] if classes and classes.count(classes[0]) == len(classes) else classes)


def _of_list(values: list, name: str, single: bool = False, stack: bool = True) -> Collection:
    """Unless it may `stack` them, arrays count as lists, and not as the rows of one array."""
    classes = _classes(values)
    kinds = {cls: _kind_of(cls) for cls in classes}
    place = Collection(name, "nothing", values, single=single).place
    missing = _NONE
    if None in kinds.values():
        if all(map(_is_sparse, values)):
            return read(scipy.sparse.vstack([row.reshape(1, -1) for row in values]), name)
        missing = np.array([n for n, value in enumerate(values) if not kinds[type(value)]])
        if all(hasattr(values[n], "__array__") and np.ndim(values[n]) for n in missing):  # series or tensors
            return _of_list([v if kinds[type(v)] else np.asarray(unwrap(v)) for v in values], name, single, stack)
        for n in missing:
            if not is_missing(values[n]):
                raise TypeError(_not_an_item(place(n), values[n], any(kinds.values()) or single))
    found = {kind for kind in kinds.values() if kind}
    if found == {"sets", "lists"}:
        found = {"sets"}
    if len(found) > 1:
        first = next(n for n, value in enumerate(values) if kinds[type(value)])
        other = next(n for n, v in enumerate(values) if kinds[type(v)] not in (None, kinds[type(values[first])]))
        raise TypeError(
            f"{name} mixes types: {place(first)} is a {type(values[first]).__name__} and {place(other)} is a "
            f"{type(values[other]).__name__}. Convert the items to one type."
        )
    kind = found.pop() if found else "nothing"
    if kind == "bits":
        return _of_bit_rows(Collection(name, "lists", values, missing, single))
    if len(missing):
        values = [value if kinds[type(value)] else _BLANKS[kind] for value in values]
    elif stack and classes == {np.ndarray} and (table := _stacked(values)) is not None:
        return replace(_of_array(table, name, single), loose=not single)
    return Collection(name, kind, values, missing, single)


def _stacked(rows: list[np.ndarray]) -> np.ndarray | None:
    """As one array, if they are numbers and of one shape."""
    with contextlib.suppress(ValueError):
        if rows[0].dtype.kind in "biufc" and (table := np.array(rows)).dtype.kind in "biufc":
            return table
    return None


def _of_bit_rows(rows: Collection) -> Collection:
    present = np.flatnonzero(rows.present())
    first = rows.values[present[0]]
    packed = np.zeros((len(rows), first.packed.shape[-1]), np.uint8)
    for n in present:
        if (row := rows.values[n]).shape not in ((first.width,), (1, first.width)):
            raise ValueError(
                f"{rows.place(n)} must be one row of {first.width} bits, but its shape is {row.shape}. "
                "For many rows, give one Bits to paired, cdist or a search."
            )
        packed[n] = row.packed
    return replace(rows, kind="bits", values=Bits(packed, first.width))


def _not_an_item(place: str, value: object, among_items: bool) -> str:
    start = (
        f"{place} is the {type(value).__name__} {reprlib.repr(value)}, but an item is text, a set, a list or a dict."
    )
    if among_items:
        return f"{start} Convert it: str(x) for text, [x] for a vector."
    return f"{start} For one vector or list pass [x]; for a column of single numbers, reshape it to (-1, 1)."


def refuse_complex(matrix: Any, name: str) -> None:
    if matrix.dtype.kind == "c":
        raise TypeError(f"{name} holds complex numbers. Pass their real and imaginary parts as separate columns.")


def require_equal_widths(a: Collection, a_width: int, b: Collection, b_width: int) -> None:
    if a_width != b_width:
        raise ValueError(
            f"{a.name} has length {a_width} and {b.name} has length {b_width}; they must be equal."
            if a.single
            else f"the rows of {a.name} have length {a_width} and those of {b.name} {b_width}; they must be equal."
        )


def mismatch(queries: Collection, items: Collection) -> TypeError:
    return TypeError(
        f"cannot compare {DESCRIPTIONS[queries.kind]} ({queries.name}) with "
        f"{DESCRIPTIONS[items.kind]} ({items.name}). Convert them to one kind."
    )
