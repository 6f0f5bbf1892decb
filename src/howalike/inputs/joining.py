"""Collections in parts: copying, cutting and joining them."""

import itertools
import mmap
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import scipy

from howalike.inputs.bits import Bits
from howalike.inputs.collection import DESCRIPTIONS, Collection, require_equal_widths
from howalike.inputs.columns import aligned
from howalike.inputs.libraries import as_list
from howalike.inputs.vectors import as_array

_MATRICES = {"array", "sparse", "bits"}
_COPIERS: dict[str, Any] = {"text": str, "bytes": bytes, "weights": dict}


def _own_array(array: np.ndarray) -> np.ndarray:
    """A read-only memory map may be larger than memory, and cannot be changed through the array."""
    base: Any = array
    while isinstance(base, np.ndarray) and not base.flags.writeable:
        base = base.base
    return array if isinstance(base, mmap.mmap) else array.copy()


def _own_row(row: Any) -> Any:
    if not isinstance(row, np.ndarray):
        return tuple(row)
    return row.copy() if row.dtype.kind == "f" else tuple(row.tolist())


def owned(items: Collection) -> Collection:
    """A copy that later changes to the user's objects do not reach."""
    values = items.values
    if items.kind == "array":
        values = _own_array(values)
    elif items.kind == "bits":
        values = Bits(_own_array(values.packed), values.width)
    elif items.kind in ("sparse", "text"):
        values = values.copy()
    else:
        values = list(map(_COPIERS.get(items.kind, _own_row), values))
    return replace(items, values=values)


def take(items: Collection, rows: slice | np.ndarray) -> Collection:
    as_it_is = isinstance(rows, slice) or items.kind in _MATRICES
    values = items.values[rows] if as_it_is else list(map(items.values.__getitem__, np.asarray(rows).tolist()))
    missing = np.flatnonzero(~items.present()[rows]) if len(items.missing) else items.missing
    return replace(items, values=values, missing=missing)


def joined(parts: Sequence[Collection]) -> Collection:
    """The parts end to end. Even an empty part has a say in the kind, type and width."""
    if len(parts) == 1:
        return parts[0]
    named = next((part for part in parts if part.columns), parts[0])
    parts = [aligned(part, named) for part in parts]
    starts = itertools.accumulate(map(len, parts), initial=0)
    missing = np.concatenate([part.missing + start for part, start in zip(parts, starts)])
    kind, values = _end_to_end(parts)
    loose = kind == "array" and all(part.loose for part in parts if part.kind == "array")
    return Collection(parts[0].name, kind, values, missing, False, named.columns, named.categorical, loose)


def _end_to_end(parts: Sequence[Collection]) -> tuple[Any, Any]:
    kinds = {part.kind for part in parts} - {"nothing"} or {"nothing"}
    arrays = [part for part in parts if part.kind == "array"]
    if "table" in kinds and kinds <= {"table", "array", "lists"}:
        return "table", [tuple(as_list(row) if part.kind == "array" else row) for part in parts for row in part.values]
    ragged = "lists" in kinds or len({part.values.shape[1] for part in arrays}) > 1
    if ragged and kinds <= {"array", "lists"} and all(part.loose for part in arrays):
        kinds = {"lists"}
    if kinds & _MATRICES and kinds <= _MATRICES | {"lists"}:
        return _stacked(parts)
    if len(kinds) > 1 and kinds != {"sets", "lists"}:
        first, second = list(dict.fromkeys(DESCRIPTIONS[part.kind] for part in parts if part.kind != "nothing"))[:2]
        raise TypeError(f"{parts[0].name} would mix {first} with {second}. Convert them to one kind.")
    kind = "sets" if "sets" in kinds else kinds.pop()
    blank = _COPIERS.get(kind, tuple)()
    lists = (part.values if part.kind != "nothing" else [blank] * len(part) for part in parts)
    return kind, list(itertools.chain.from_iterable(lists))


def _stacked(parts: Sequence[Collection]) -> tuple[Any, Any]:
    """The kind and values of the one matrix that holds these."""
    shaped = [part.kind in _MATRICES or len(part) > len(part.missing) for part in parts]
    given = [as_array(part) for part in itertools.compress(parts, shaped)]
    for part in given:
        require_equal_widths(replace(part, name="one part"), part.values.shape[1], given[0], given[0].values.shape[1])
    packed = all(part.kind == "bits" for part in given)
    found = [part.values.packed if packed else part.unpacked().values for part in given]
    width, dtype, next_found = found[0].shape[1], found[0].dtype, iter(found).__next__
    matrices = [next_found() if known else np.zeros((len(part), width), dtype) for part, known in zip(parts, shaped)]
    if packed:
        return "bits", Bits(np.concatenate(matrices), given[0].values.width)
    if all(isinstance(matrix, np.ndarray) for matrix in matrices):
        whole = np.concatenate(matrices)
        if whole.dtype.kind == "f":
            for part, matrix in zip(itertools.compress(parts, shaped), found):
                _refuse_rounding(part, matrix)
        return "array", whole
    return "sparse", scipy.sparse.vstack(list(map(scipy.sparse.csr_array, matrices)), "csr")


def _refuse_rounding(part: Collection, matrix: np.ndarray) -> None:
    """Integers past 2^53 are compared exactly among their own kind, but cannot all be floats."""
    if part.kind == "lists" or matrix.dtype.kind in "iu":
        for row, column in np.argwhere(np.abs(matrix, dtype=float) >= 2**53):
            value = part.values[row][column]
            if isinstance(value, int | np.integer) and float(value) != int(value):
                raise ValueError(
                    f"{part.name} holds the integer {value}, which would be rounded to share an array with numbers "
                    "of another type. Give all the items in one type, or all as lists."
                )
