"""`confusion`: each block is counted where it lies, and the tables are added."""

import copy
import operator
from functools import partial
from typing import Any

import dask.array as da
import numpy as np

from howalike.cluster import tasks
from howalike.cluster.blocks import Blocks
from howalike.inputs.collection import Collection
from howalike.inputs.libraries import as_list
from howalike.tasks.classifiers.confusion import Confusion


def _count(empty: Confusion, *arrays: Any) -> Confusion:
    columns = (own.values[:, 0] if isinstance(own, Collection) else own for own in arrays)
    return copy.copy(empty).update(*columns)


def _read_column(values: Any, name: str) -> Collection:
    array = np.asarray(values) if hasattr(values, "__array__") else np.array(as_list(values), object)
    return Collection(name, "array", array.reshape(-1, 1))


def confusion(
    y_true: Any, y_pred: Any, *, labels: Any = None, ignore: Any = None, sample_weight: Any = None
) -> Confusion:
    """The `Confusion` of Dask arrays of any shape, series or bags, counted on the current Dask client.

    Parameters
    ----------
    y_true, y_pred : list, array or column
        The true and the predicted label of each row.
    labels, ignore, sample_weight
        As in `Confusion`.

    Returns
    -------
    Confusion

    Examples
    --------
    >>> ha.cluster.confusion([1, 0], [1, 1]).accuracy()
    0.5
    """
    count = partial(_count, Confusion(labels=labels, ignore=ignore))
    given = {"y_true": y_true, "y_pred": y_pred} | ({} if sample_weight is None else {"sample_weight": sample_weight})
    if all(isinstance(own, da.Array) and not np.isnan(own.size) for own in given.values()):
        _require_equal({name: own.shape for name, own in given.items()}, "shape")
        chunks = zip(*(own.rechunk(y_true.chunks).to_delayed().ravel() for own in given.values()))
        counter = tasks.delayed(count, "count")
        tables = tasks.client().compute([counter(*arrays) for arrays in chunks])  # no chunk is held once counted
    else:
        columns = [Blocks.of(own, name, _read_column) for name, own in given.items()]
        _require_equal({own.name: len(own) for own in columns}, "length")
        tables = [tasks.submit(count, *row) for row in zip(*(own.cut(columns[0].edges).futures for own in columns))]
    return tasks.result(tasks.fold(operator.add, tables))


def _require_equal(extents: dict[str, Any], what: str) -> None:
    for name, extent in extents.items():
        if extent != extents["y_true"]:
            raise ValueError(f"y_true has {what} {extents['y_true']} and {name} has {extent}; they must be equal.")
