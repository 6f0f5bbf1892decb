"""Rows of numbers for the statistics of a population, which need them dense."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from howalike.inputs.collection import Collection, read, read_one
from howalike.inputs.libraries import is_from
from howalike.inputs.vectors import to_vectors
from howalike.runtime import threads
from howalike.runtime.machine import require_memory

DENSE_AT_ONCE = 2**21  # numbers, of sparse rows


def is_flat(values: Any) -> bool:
    """Whether these are single numbers, and not rows of them."""
    if isinstance(values, list | tuple | range):
        return any(isinstance(value, int | float | np.number) for value in values[:100])
    return len(getattr(values, "shape", ())) == 1 and np.asarray(values).dtype.kind in "biuf"


def read_points(points: Any, name: str, width: int = 1) -> Collection:
    """Single numbers are one column, or one point where there are known to be more columns."""
    if is_flat(points) and width > 1 and is_from("pandas", points, "Series"):
        return replace(read_one(points, name), single=False)
    if is_flat(points):
        try:
            points = np.asarray(points, float).reshape((-1, 1) if width == 1 else (1, -1))
        except TypeError, ValueError:
            raise TypeError(f"{name} must be numbers or rows of numbers, but it mixes numbers with others.") from None
    return read(points, name)


def block_height(width: int) -> int:
    """How many sparse rows are spread out at once."""
    return max(width, DENSE_AT_ONCE // max(width, 1))


def require_room(name: str, count: int, width: int) -> None:
    """For the covariance, and for so many rows beside it."""
    size = 8.0 * width * (8 * width + 2 * count)
    require_memory(size, f"whitening the {width:,} columns of {name}", "Use seuclidean, or fewer columns.")


def tables_of(points: Collection, width: int | None = None) -> Iterator[np.ndarray]:
    """`table_of`, but of sparse rows a block at a time."""
    if points.kind != "sparse" or not len(points):
        return iter([table_of(points, width)])
    blocks = threads.blocks(len(points), block_height(points.values.shape[1]))
    return (table_of(replace(points, values=points.values[start:stop]), width) for start, stop in blocks)


def table_of(points: Collection, width: int | None = None) -> np.ndarray:
    """A missing item is a row of NaN."""
    rows = to_vectors(points, "mahalanobis")
    require_room(points.name, len(rows), rows.width)
    table = rows.densified().values
    if points.kind == "nothing":
        return np.full((len(points), width or 0), np.nan)
    if width is not None and table.shape[1] != width:
        raise ValueError(f"the rows of {points.name} have length {table.shape[1]}, but the population's have {width}.")
    return np.where(points.present()[:, None], table, np.nan) if len(points.missing) else table
