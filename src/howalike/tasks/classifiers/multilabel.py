"""Several labels a row, as a matrix of 0 and 1 with a column for each label."""

import functools
import operator
from typing import Any

import numpy as np

from howalike.inputs.labels import Labels, library_of, read_labels
from howalike.kernels.labels.margins import add_indicators
from howalike.runtime import threads


def read_target(given: Any, name: str) -> Any:
    """`Labels`, or a sparse matrix as it is."""
    if type(given) is not np.ndarray and library_of(given) == "scipy" and given.ndim == 2 and given.shape[1] > 1:
        return given
    return read_labels(given, name)


def is_matrix(target: Any) -> bool:
    return len(target.shape) == 2 and target.shape[1] > 1


def _refuse(name: str, row: Any, column: Any, value: Any) -> ValueError:
    return ValueError(
        f"{name}[{row}, {column}] is {value!r}, but a multilabel matrix holds only 0 and 1. For probabilities, pass "
        "scores >= 0.5. For a mask or an image of classes, use Confusion, which takes any shape."
    )


def _dense(target: Labels, check: bool = False) -> np.ndarray:
    """The matrix. One of numbers is checked as it is counted, and only then searched for its fault."""
    values = target.values if target.names is None else np.array(target.names, object)[target.values]
    if not check and target.names is None:
        return values.view(np.uint8 if values.dtype == bool else values.dtype).reshape(target.shape)
    if (wrong := (values != 0) & (values != 1)).any():
        row, column = divmod(at := wrong.argmax(), target.shape[1])
        raise _refuse(target.name, row, column, target.label(at))
    return (values == 1).view(np.uint8).reshape(target.shape)


def _sparse(target: Any, name: str) -> Any:
    """A boolean CSR array, which may share its indices with the user's."""
    from scipy.sparse import csr_array

    matrix = csr_array(_dense(target, check=True)) if isinstance(target, Labels) else target.tocsr()
    if not matrix.has_canonical_format:
        (matrix := matrix.copy()).sum_duplicates()
    if matrix.dtype != bool and (wrong := (matrix.data != 0) & (matrix.data != 1)).any():
        at = wrong.argmax()
        raise _refuse(name, np.searchsorted(matrix.indptr, at, "right") - 1, matrix.indices[at], matrix.data[at].item())
    return csr_array((matrix.data.astype(bool, copy=False), matrix.indices, matrix.indptr), matrix.shape)


def _count_sparse(truth: Any, predicted: Any, picked: Any, by_row: bool, weights: np.ndarray | None) -> np.ndarray:
    a, b = _sparse(truth, "y_true"), _sparse(predicted, "y_pred")
    if picked is not None:
        a, b = a[:, picked], b[:, picked]

    def sums(*factors: Any) -> np.ndarray:
        matrix = functools.reduce(operator.mul, factors)
        if by_row:
            return np.diff(matrix.indptr) if matrix.data.all() else matrix @ np.ones(matrix.shape[1])
        return (np.ones(matrix.shape[0]) if weights is None else weights) @ matrix

    both, true, called = threads.run(sums, [(a, b), (a,), (b,)])
    return np.array([both, true - both, called - both], float)


def _count_dense(truth: Labels, predicted: Labels, picked: Any, by_row: bool, weights: np.ndarray | None) -> np.ndarray:
    a, b = (_dense(side) if picked is None else _dense(side, check=True).take(picked, 1) for side in (truth, predicted))

    def count(start: int, stop: int) -> np.ndarray:
        out = np.zeros((3, stop - start if by_row else a.shape[1]))
        own = np.ones(stop - start) if weights is None else weights[start:stop]
        if not add_indicators(a[start:stop], b[start:stop], own, by_row, out):
            for side in truth, predicted:
                _dense(side, check=True)
        return out

    parts = threads.stream(count, threads.blocks(len(a), 64 + 2**19 / a.shape[1]), "Counting")
    return np.hstack(list(parts)) if by_row else functools.reduce(np.add, parts)


def count_matrices(truth: Any, predicted: Any, columns: list | None, by_row: bool, weights: Any) -> np.ndarray:
    """(both, only true, only predicted, 0) by one table by column, or by row."""
    last = truth.shape[1] - 1
    for n, column in enumerate(columns or ()):
        if column not in range(last + 1):
            raise ValueError(f"labels[{n}] is {column!r}, but multilabel classes are column numbers, from 0 to {last}.")
    count = _count_dense if isinstance(truth, Labels) and isinstance(predicted, Labels) else _count_sparse
    counts = count(truth, predicted, None if columns is None else np.array(columns, int), by_row, weights)
    return np.vstack([counts, np.zeros(counts.shape[1])])[:, None]
