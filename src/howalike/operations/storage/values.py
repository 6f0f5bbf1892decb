"""Python values as JSON. What JSON lacks is an object of one key, its tag; arrays go in members of their own."""

import datetime
import itertools
import uuid
from collections.abc import Callable, Mapping, Set
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from howalike.inputs.tokens import Chars, Words

_JSON_TYPES = {str, int, float, bool, type(None)}

# For each tag: the class, its value as simpler ones, and the way back. A subclass comes before its base.
_TAGS: dict[str, tuple[Any, Callable[[Any], Any], Callable[[Any], Any]]] = {
    "tuple": (tuple, list, tuple),
    "set": (Set, list, frozenset),
    "dict": (Mapping, lambda table: list(map(list, table.items())), dict),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "fraction": (Fraction, lambda number: list(number.as_integer_ratio()), lambda parts: Fraction(*map(int, parts))),
    "decimal": (Decimal, str, Decimal),
    "datetime": (datetime.datetime, datetime.datetime.isoformat, datetime.datetime.fromisoformat),
    "date": (datetime.date, datetime.date.isoformat, datetime.date.fromisoformat),
    "time": (datetime.time, datetime.time.isoformat, datetime.time.fromisoformat),
    "timedelta": (datetime.timedelta, lambda d: [d.days, d.seconds, d.microseconds], lambda p: datetime.timedelta(*p)),
    "uuid": (uuid.UUID, str, uuid.UUID),
    "words": (Words, lambda words: [words.n, list(words.extra)], lambda parts: Words(*parts)),
    "chars": (Chars, lambda chars: chars.n, Chars),
}


class Unstorable(Exception):
    """Its argument is a value that the format has no place for."""


def encode(value: Any, arrays: dict[str, Any]) -> Any:
    if isinstance(value, np.number | np.bool_ | np.character) and not isinstance(value, np.timedelta64):
        value = value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list):
        return value if _JSON_TYPES.issuperset(map(type, value)) else [encode(part, arrays) for part in value]
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        portable = np.dtype(float) if value.itemsize > 8 else value.dtype  # a long double depends on the CPU
        arrays[name := f"{len(arrays)}.npy"] = np.asarray(value, portable.newbyteorder("<"), order="C")
        return {"array": name}
    for tag, (cls, simpler, _) in _TAGS.items():
        if isinstance(value, cls) and (type(value) is cls or not callable(value)):
            return {tag: encode(simpler(value), arrays)}
    raise Unstorable(value)


def decode(data: Any, array: Callable[[str], np.ndarray]) -> Any:
    if isinstance(data, list):
        return data if _JSON_TYPES.issuperset(map(type, data)) else [decode(part, array) for part in data]
    if not isinstance(data, dict):
        return data
    ((tag, inner),) = data.items()
    return array(inner) if tag == "array" else _TAGS[tag][2](decode(inner, array))


def flattened(rows: Any) -> list | np.ndarray:
    """The rows end to end: as an array if that loses nothing, since it is far quicker to read."""
    rows = [row for row in rows if len(row)]
    if rows and all(isinstance(row, np.ndarray) and row.dtype.kind == "f" for row in rows):
        return np.concatenate(rows)
    values = list(itertools.chain.from_iterable(rows))
    classes = set(map(type, values))
    if classes == {float} or (classes == {int} and -(2**63) <= min(values) <= max(values) < 2**63):
        return np.array(values, float if classes == {float} else np.int64)
    return values
