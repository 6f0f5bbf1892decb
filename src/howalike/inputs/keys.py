"""The `within` argument: keys that say which items may be compared."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from howalike.inputs.collection import Collection
from howalike.inputs.libraries import Columns, as_frame, as_list, is_missing
from howalike.inputs.vocabulary import Members

Keys = list[np.ndarray] | None  # for the queries, if there are any, and then for the items


def as_keys(keys: Any) -> list:
    """A column's cells, or a frame's rows."""
    return as_list(keys) if (frame := as_frame(keys)) is None else Columns(frame).get()


def keys_for(within: Any, queries: Collection | None, items: Collection) -> Keys:
    if within is None:
        return None
    return number_keys(within, *((side.name, len(side)) for side in (queries, items) if side is not None))


def split_within(within: Any, *names: str) -> list:
    """The keys of each of the collections with these names."""
    if len(names) == 2 and not (isinstance(within, tuple | list) and len(within) == 2):
        raise TypeError(f"with two collections, within needs two lists: ({names[0]}_keys, {names[1]}_keys).")
    lists = list(within) if len(names) == 2 else [within]
    for keys, name in zip(lists, names):
        if isinstance(keys, str | bytes) or not (isinstance(keys, Iterable) or hasattr(keys, "columns")):
            raise TypeError(f"within needs a list with one key for each item of {name}, not {keys!r}.")
    return lists


def check_count(count: int, name: str, length: int) -> None:
    if count != length:
        raise ValueError(f"within has {count} keys, but {name} has {length} items. Give one key for each.")


def number_keys(within: Any, *sides: tuple[str, int]) -> list[np.ndarray]:
    """For each (name, length) of a collection, a number for each item's key, or -1 where the key is missing."""
    members, numbers = Members(), []
    for keys, (name, length) in zip(map(as_keys, split_within(within, *(name for name, _ in sides))), sides):
        check_count(len(keys), name, length)
        try:
            numbers.append(members.number(keys, length))
        except TypeError as error:
            raise TypeError(f"a key in within must be hashable, like text, a number or a tuple ({error}).") from None
    parts = (key if isinstance(key, tuple) else (key,) for key in members)
    missing = np.array([any(map(is_missing, key)) for key in parts], bool)
    return [np.where(missing[side], -1, side).astype(np.int64) for side in numbers]
