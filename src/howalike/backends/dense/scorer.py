"""A metric on numbers as the kernels take it, and the exact values of pairs of rows, dense or sparse."""

import functools
from typing import Any, Literal, NamedTuple

import numpy as np

from howalike.backends.base import Scores
from howalike.inputs.vectors import Vectors, as_vector
from howalike.kernels.dense import exact
from howalike.kernels.dense.exact import Measure
from howalike.kernels.dense.tiles import Tiling
from howalike.kernels.goal import Conversion
from howalike.runtime import threads

Geometry = Literal["length", "square", "angle", "dot", "tanimoto"]


class KernelSpec(NamedTuple):
    """`measure` defines the metric. The rest is for speed, or says which rows it takes."""

    measure: Any = None  # a `Measure`
    p: float = 2.0  # a parameter that every measure and step is given
    tiling: Tiling | None = None
    by_product: Tiling | None = None  # a quicker tiling of centred rows, which cannot be trusted for close pairs
    if_complete: Tiling | None = None  # a quicker tiling for rows without NaN
    standard: Measure | None = None  # standard(x, x, w, p) is (scale, shift): steps see (x - shift) * scale
    sparse_tiling: Tiling | None = None  # sparse rows cannot be shifted, so its finish gets shift * scale * √Σw
    geometry: Geometry | None = None  # how the distance follows from a product, for the int8 filter
    of_gaps: bool = False  # it depends on x - y alone
    minkowski: bool = False  # it rises with the p-norm of x - y, so a tree can search it
    relative: bool = True  # a tile's error is a share of the distance, not of the terms
    double: bool = False  # its tiles need float64
    signed: bool = True  # it takes negative numbers
    sees_nan: bool = False  # a row with NaN in it can still have distances
    needs_members: bool = False  # a row of zeros matches nothing
    conversion: Conversion = "reciprocal"


_ARRAY, _DOUBLE = np.ndarray, np.dtype(float)


def score_pair(spec: KernelSpec, w: np.ndarray | None, a: Any, b: Any, booleans: bool = True) -> Any:
    """The distance and similarity of the user's own two objects. Anything unusual gives None, as does any error."""
    if not (type(a) is type(b) is _ARRAY and a.dtype is b.dtype is _DOUBLE and a.strides == b.strides == (8,)):
        a = as_vector(a, booleans)
        if a is None or (b := as_vector(b, booleans)) is None:
            return None
    if not 0 < len(a) == len(b) or (w is not None and len(w) != len(a)):
        return None
    values = exact.one_pair(spec.measure, spec.signed)(a, b, w, spec.p)
    return values if values[0] == values[0] else None


class Scorer(NamedTuple):
    """A metric's kernel spec, with its weights."""

    spec: KernelSpec
    w: np.ndarray | None = None

    def measure(self, measure: exact.Measure, a: Vectors, b: Vectors, left: Any, right: Any) -> np.ndarray:
        """Both values of `measure` for each pair."""
        out = np.empty((2, len(left)))
        pairs = np.ascontiguousarray(left, np.int64), np.ascontiguousarray(right, np.int64), out
        if a.is_sparse or b.is_sparse:
            x, y = ((rows.sparse.indptr, rows.sparse.indices, rows.sparse.data) for rows in (a, b))
            cost = a.longest + b.longest + 1
            whole = (float(a.width), a.width) if self.w is None else (self.w.sum(), int(np.count_nonzero(self.w)))

            def run(start: int, stop: int) -> Any:
                exact.sparse_pairs(measure)(x, y, self.w, self.spec.p, whole, np.empty((3, cost)), pairs, start, stop)
        else:
            run = functools.partial(exact.dense_pairs(measure), a.values, b.values, self.w, self.spec.p, *pairs)
            cost = a.width
        # Less than a millisecond's work is better done here than queued behind the search's own blocks.
        threads.run(run, threads.blocks(len(left), 2**23 / (cost + 32)))
        return out

    def each(self, measure: exact.Measure, rows: Vectors) -> np.ndarray:
        """Both values of `measure` for each row against itself, worked out once."""
        if measure not in rows.memo:
            everything = np.arange(len(rows))
            rows.memo[measure] = self.measure(measure, rows, rows, everything, everything)
        return rows.memo[measure]

    def score(self, a: Vectors, b: Vectors, left: np.ndarray, right: np.ndarray) -> Scores:
        if a.remainders is None and b.remainders is None:
            return Scores(*self.measure(self.spec.measure, a, b, left, right))
        out = np.empty((2, len(left)))
        for start, stop in threads.blocks(len(left), 2**20 / (a.longest + b.longest + 1 if a.is_sparse else a.width)):
            gaps, own = Vectors(gaps_between(a[left[start:stop]], b[right[start:stop]])), np.arange(stop - start)
            zeros = Vectors(type(gaps.values)((1, a.width)) if gaps.is_sparse else np.zeros((1, a.width)))
            out[:, start:stop] = self.measure(self.spec.measure, gaps, zeros, own, own * 0)
        return Scores(*out)

    def peaks(self, rows: Vectors) -> np.ndarray:
        return self.each(exact.peak_measure, rows)[0]

    def points(self, rows: Vectors) -> np.ndarray:
        """Dense rows in float64, in their standard form if the metric has one."""
        if self.spec.standard is None:
            return rows.values.astype(float, copy=False)
        scales, shifts = self.each(self.spec.standard, rows)[:, :, None]
        return (rows.values - shifts) * scales


def gaps_between(a: Vectors, b: Vectors) -> Any:
    """a - b, with what rounding took from large integers put back."""
    gaps = a.values.astype(float, copy=False) - b.values
    if a.remainders is not None and b.remainders is not None:
        return gaps + (a.remainders - b.remainders)
    if a.remainders is not None:
        return gaps + a.remainders
    return gaps if b.remainders is None else gaps - b.remainders
