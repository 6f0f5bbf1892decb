"""A collection as named values, and back. A file may come from anywhere, so what kernels rely on is checked."""

import itertools
from typing import Any

import numpy as np
import scipy

from howalike.inputs.bits import Bits
from howalike.inputs.collection import Collection
from howalike.inputs.libraries import as_list
from howalike.operations.storage.values import flattened


def require(sound: Any, what: str) -> None:
    if not sound:
        raise ValueError(f"bad {what}")


def describe(items: Collection) -> dict[str, Any]:
    values, fields = items.values, dict[str, Any](kind=items.kind, missing=items.missing)
    if items.columns:
        fields |= {"names": list(items.columns), "categorical": list(items.categorical)}
    if items.kind == "bits":
        return fields | {"values": values.packed, "width": values.width}
    if items.kind == "sparse":
        parts = {"offsets": values.indptr, "columns": values.indices, "width": values.shape[1]}
        return fields | parts | {"values": values.data}
    if items.kind in ("array", "text", "bytes"):
        return fields | {"values": values}
    fields |= {"offsets": np.cumsum([0, *map(len, values)]), "values": flattened(values)}
    return fields | ({"weights": flattened(map(dict.values, values))} if items.kind == "weights" else {})


def _rows(flat: Any, offsets: np.ndarray, vectors: bool = False) -> list:
    """Rows that may be `vectors` of floats stay in their array."""
    require(offsets[0] == 0 and offsets[-1] == len(flat) and (offsets[1:] >= offsets[:-1]).all(), "offsets")
    values = flat if vectors and getattr(flat, "dtype", None) in ("f4", "f8") else tuple(as_list(flat))
    return [values[start:stop] for start, stop in itertools.pairwise(offsets.tolist())]


def _values(kind: str, fields: dict[str, Any]) -> Any:
    values = fields["values"]
    if kind in ("text", "bytes"):
        cls = str if kind == "text" else bytes
        require(isinstance(values, list) and set(map(type, values)) == {cls}, kind)
        return values
    if kind in ("array", "bits"):
        require(values.ndim == 2 and (values.size or len(values) < 2**24), "array")
        return values if kind == "array" else Bits(values, fields["width"])
    if kind == "sparse":
        offsets, columns = fields["offsets"], fields["columns"]
        require(offsets.dtype.kind == columns.dtype.kind == "i" and (offsets[1:] >= offsets[:-1]).all(), "offsets")
        matrix = scipy.sparse.csr_array((values, columns, offsets), (len(offsets) - 1, fields["width"]))
        matrix.check_format()
        return matrix
    require(kind in ("sets", "lists", "weights", "table", "nothing"), "kind")
    rows = _rows(values, fields["offsets"], kind == "lists")
    return list(map(dict, map(zip, rows, _rows(fields["weights"], fields["offsets"])))) if kind == "weights" else rows


def restore(fields: dict[str, Any]) -> Collection:
    missing = fields["missing"].astype(np.int64, casting="safe")
    names, categorical = (tuple(map(str, fields.get(field, ()))) for field in ("names", "categorical"))
    items = Collection("items", fields["kind"], _values(fields["kind"], fields), missing, False, names, categorical)
    require(missing.ndim == 1 and (np.diff(missing, prepend=-1, append=len(items)) > 0).all(), "missing places")
    return items
