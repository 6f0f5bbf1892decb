"""Rows that mix numbers, dates and categories, taken column by column."""

import datetime
import math
from dataclasses import replace
from operator import itemgetter
from typing import Any

import numpy as np

from howalike.inputs.collection import DESCRIPTIONS, Collection
from howalike.inputs.libraries import NUMBER, Columns, as_list, is_missing
from howalike.inputs.text import compose

_TIMES = datetime.date | datetime.time | datetime.timedelta | np.datetime64 | np.timedelta64
_EPOCH = datetime.datetime(1970, 1, 1)


def as_table(items: Collection, metric: str) -> Collection:
    """An array as it is, and anything else as equally long rows. A dict's keys name its columns."""
    items = items.unpacked()
    if items.kind in ("sets", "sparse"):
        raise TypeError(f"{metric} compares the rows of a table, but {items.name} holds {DESCRIPTIONS[items.kind]}.")
    if items.kind in ("text", "bytes"):
        return replace(items, kind="table", values=list(zip(items.values)))
    if items.kind == "weights":
        keys = sorted({key for row in items.values for key in row}, key=str)
        rows = [tuple(map(row.get, keys)) for row in items.values]
        return replace(items, kind="table", values=rows, columns=tuple(map(str, keys)))
    if items.kind == "array" or isinstance(items.stored, Columns):
        return items
    present = np.flatnonzero(items.present()).tolist()
    if not present or len(set(map(len, items.values))) == 1:
        return items
    width = len(items.values[present[0]])
    for n in (n for n in present if len(items.values[n]) != width):
        raise ValueError(
            f"{items.place(n)} has length {len(items.values[n])}, but {items.place(present[0])} has {width}."
        )
    return replace(items, values=[row if len(row) else (None,) * width for row in items.values])


def cells_by_column(table: Collection) -> list[Any]:
    if isinstance(table.stored, Columns) and len(table):
        return table.stored.cells
    if table.kind != "array":
        width = len(table.values[0]) if len(table) else 0
        return [list(map(itemgetter(n), table.values)) for n in range(width)]
    return list((np.where(table.present()[:, None], table.values, np.nan) if len(table.missing) else table.values).T)


def is_blank(cell: Any) -> bool:
    return cell == "" if isinstance(cell, str) else is_missing(cell)


def _seconds(moment: Any) -> float:
    if isinstance(moment, np.datetime64):
        moment = moment - np.datetime64(_EPOCH, "s")
    if isinstance(moment, np.timedelta64):
        return float(moment / np.timedelta64(1, "s"))
    if isinstance(moment, datetime.time):
        moment = datetime.datetime.combine(_EPOCH, moment)
    if isinstance(moment, datetime.datetime):
        moment = moment - _EPOCH.replace(tzinfo=moment.tzinfo and datetime.UTC)
    return (moment - _EPOCH.date() if isinstance(moment, datetime.date) else moment).total_seconds()


def amounts(cells: Any, column: str) -> np.ndarray | None:
    """Numbers as floats, and times in seconds, with NaN for a blank. None if the cells are categories."""
    if isinstance(cells, np.ndarray):
        return cells.astype(float)
    classes = set(map(type, cells))
    if classes <= {float, int, bool, type(None)}:
        return np.array(cells, float)
    if classes <= {str, type(None)} and any(cells):
        return None
    examples = {type(cell): cell for cell in cells if not is_blank(cell)}
    kinds = {
        "time" if isinstance(x, _TIMES) else "number" if isinstance(x, NUMBER) else "": x for x in examples.values()
    }
    if len(kinds) > 1:
        raise TypeError(
            f"column {column} mixes {' with '.join(f'{cell!r:.40}' for cell in kinds.values())}. "
            "Give it one type, with None for a blank, or list it in categorical."
        )
    convert = _seconds if "time" in kinds else float
    return None if "" in kinds else np.array([math.nan if is_blank(cell) else convert(cell) for cell in cells])


def category_codes(cells: Any, known: dict[Any, float], column: str, grow: bool) -> np.ndarray:
    """Each cell's number among the `known` categories, -1 for any other, and NaN for a blank."""
    cells, codes = as_list(cells), {}
    try:
        distinct = dict.fromkeys(cells)
    except TypeError as error:
        raise TypeError(f"column {column} must hold numbers, dates or categories ({error}).") from None
    for cell in distinct:
        key = compose(cell) if isinstance(cell, str) else cell
        codes[cell] = math.nan if is_blank(cell) else known.setdefault(key, len(known)) if grow else known.get(key, -1)
    return np.fromiter(map(codes.__getitem__, cells), float, len(cells))
