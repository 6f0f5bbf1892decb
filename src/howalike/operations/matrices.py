"""Every item against every other."""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from howalike.backends.base import Prepared, Workload
from howalike.inputs.collection import Collection, read
from howalike.inputs.schema import Schema
from howalike.metrics.base import Metric, for_matrix
from howalike.metrics.names import MetricLike, resolve
from howalike.runtime import threads
from howalike.runtime.machine import require_memory


def _output(shape: tuple[int, ...], natural: type, dtype: DTypeLike | None, out: np.ndarray | None) -> np.ndarray:
    if out is not None and not (isinstance(out, np.ndarray) and out.flags.writeable):
        raise TypeError("out must be a NumPy array or memory map that can be written to.")
    kind = np.dtype(out.dtype if out is not None else natural if dtype is None else dtype)
    if kind.kind not in ("fiu" if np.issubdtype(natural, np.integer) else "f"):
        raise ValueError(f"the values are {np.dtype(natural)}, which {kind} cannot hold. Use a floating type.")
    if out is None:
        way_out = "Use nearest or pairs for the close pairs alone, or pass out=numpy.memmap(...)."
        require_memory(math.prod(shape) * kind.itemsize, f"a result of shape {shape}", way_out)
        return np.empty(shape, kind)
    if out.shape != shape or (dtype is not None and np.dtype(dtype) != kind):
        raise ValueError(f"out must have shape {shape} and type {np.dtype(dtype or kind)}, not {out.shape} and {kind}.")
    return out


def _plan(items: Prepared, queries: Prepared, shape: tuple, similarity: bool, dtype: Any, out: Any) -> tuple[Any, Any]:
    """The array for the result, and the type in which its tiles are filled."""
    natural: Any = np.result_type(items.dtype, queries.dtype).type
    natural = np.float64 if similarity and np.issubdtype(natural, np.integer) else natural
    result = _output(shape, natural, dtype, out)
    # A float64 matrix is filled at full accuracy even from float32 input.
    return result, np.float64 if natural == np.float32 and result.itemsize > 4 else natural


def _refuse_overlap(out: Any, *sides: Collection) -> None:
    for side in sides if isinstance(out, np.ndarray) else ():
        array = side.values.data if side.kind == "sparse" else getattr(side.stored, "packed", side.stored)
        if isinstance(array, np.ndarray) and np.shares_memory(out, array):
            raise ValueError(f"out shares memory with {side.name}, which it would overwrite. Give another array.")


def _fitting(tile: np.ndarray, result: np.ndarray) -> np.ndarray:
    if result.dtype.kind != "f" and result.dtype != tile.dtype and tile.max() > np.iinfo(result.dtype).max:
        raise ValueError(f"a distance of {tile.max()} does not fit in {result.dtype}. Use a wider dtype.")
    return tile


def matrix(metric: Metric, a: Collection, b: Collection, schema: Schema, similarity: bool, dtype: Any, out: Any) -> Any:
    _refuse_overlap(out, a, b)
    items = for_matrix(metric, a, b, schema).prepare(b, Workload(schema, a))
    queries = items.encode(a)
    result, natural = _plan(items, queries, (len(a), len(b)), similarity, dtype, out)
    if not result.size:
        return result
    filler = items.fill(queries, bool(similarity))

    def fill_tile(top: int, bottom: int, left: int, right: int) -> None:
        tile = np.asarray(result[top:bottom, left:right])
        if tile.flags.c_contiguous and tile.dtype == natural:
            filler.tile(top, left, tile)
        else:
            filler.tile(top, left, scratch := np.empty(tile.shape, natural))
            tile[:] = _fitting(scratch, result)

    height = min(len(a), max(1, filler.size // len(b) // filler.height) * filler.height)
    width = filler.size / (height if len(a) > 1 else 16)
    row_blocks, column_blocks = threads.blocks(len(a), height), threads.blocks(len(b), max(1, width // 64) * 64)
    threads.run(fill_tile, [(*down, *across) for down in row_blocks for across in column_blocks], "Comparing")
    return result


def cdist(
    XA: Any,
    XB: Any,
    metric: MetricLike = None,
    *,
    similarity: bool = False,
    dtype: DTypeLike | None = None,
    out: np.ndarray | None = None,
    **keywords: Any,
) -> np.ndarray:
    """The matrix of distances, or similarities, with a row for each item of XA and a column for each of XB.

    Parameters
    ----------
    XA, XB : collection
        Lists, arrays, columns or frames of items.
    metric : str, Metric or callable, optional
        A name, an object, or a function of two items. By default, the usual metric for the kind of data.
    similarity : bool
        Give similarities in place of distances.
    dtype : data type, optional
        The type of the result.
    out : array, optional
        An array or memory map to fill.
    **keywords
        The options of a metric that is given by name, such as `p=3` or `ignore="case"`.

    Returns
    -------
    array of shape (len(XA), len(XB))

    Examples
    --------
    >>> ha.cdist([(0, 0)], [(3, 4), (0, 1)])
    array([[5., 1.]])
    """
    a, b = read(XA, "XA").complete(), read(XB, "XB").complete()
    schema = Schema.of(b, a)
    return matrix(resolve(metric, keywords, schema), a, b, schema, similarity, dtype, out)


def pdist(
    X: Any,
    metric: MetricLike = None,
    *,
    similarity: bool = False,
    dtype: DTypeLike | None = None,
    out: np.ndarray | None = None,
    **keywords: Any,
) -> np.ndarray:
    """X[i] against X[j] for each i < j, in SciPy's condensed order.

    Parameters
    ----------
    X : collection
        A list, array, column or frame of n items.
    metric : str, Metric or callable, optional
        A name, an object, or a function of two items. By default, the usual metric for the kind of data.
    similarity : bool
        Give similarities in place of distances.
    dtype : data type, optional
        The type of the result.
    out : array, optional
        An array or memory map to fill.
    **keywords
        The options of a metric that is given by name, such as `p=3` or `ignore="case"`.

    Returns
    -------
    array of n (n - 1) / 2 values

    Examples
    --------
    >>> ha.pdist(["cat", "cut", "cute"]).tolist()
    [1, 2, 1]
    """
    source = read(X, "X").complete()
    _refuse_overlap(out, source)
    workload, count = Workload.of(source), len(source)
    items = resolve(metric, keywords, workload.schema).prepare(source, workload)
    result, natural = _plan(items, items, (count * (count - 1) // 2,), similarity, dtype, out)
    if not result.size:
        return result
    filler = items.fill(items, bool(similarity))

    def fill_rows(top: int, bottom: int) -> None:
        tile: np.ndarray = np.empty((bottom - top, count - top), natural)
        filler.tile(top, top, tile)
        at = top * (2 * count - top - 1) // 2
        for n, row in enumerate(_fitting(tile, result), 1):
            result[at : at + len(row) - n] = row[n:]
            at += len(row) - n

    row_blocks, top, step = [], 0, min(filler.height, 64)
    while top < count - 1:  # a block is low beside its width, since its corner below the diagonal is wasted
        rows = min(filler.size // 2 // (count - top), max(128, count // 8))
        bottom = min(top + max(1, rows // step) * step, count - 1)
        row_blocks.append((top, bottom))
        top = bottom
    threads.run(fill_rows, row_blocks, "Comparing")
    return result
