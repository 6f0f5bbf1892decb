"""Tiles of estimates for dense or sparse rows, with NaN wherever a value is in doubt."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from howalike.backends.dense.scorer import KernelSpec, Scorer
from howalike.inputs.vectors import Vectors
from howalike.kernels.dense import exact, postings, tiles
from howalike.kernels.dense.tiles import Tiling
from howalike.runtime.lanes.arrays import frozen

Estimator = Callable[[int, int, np.ndarray], int]  # (top, left, out) fills a tile, and gives how many are in doubt

_SINGLE, _DOUBLE = np.dtype(np.float32), np.dtype(np.float64)
_WIDEST_SINGLE = 2**12  # beyond it, sums in float32 could be out by more than 1e-5
_NARROW = 12  # dimensions, up to which subtracting costs less than centring and mending
_DOUBTS = 0.01  # the share of a tile's values that it pays to mend


def middle(sample: np.ndarray) -> np.ndarray:
    """The mean of the rows, less the tenth that lie farthest from a first guess at it."""
    with np.errstate(all="ignore"):
        sample = np.where(np.isfinite(sample), sample, 0.0)
        guesses = np.sort(sample[:: len(sample) // 8 + 1], axis=0)
        far = np.abs(sample - guesses[len(guesses) // 2]).max(axis=1)
        mean = sample[np.argsort(far)[: len(far) - len(far) // 10]].mean(axis=0, dtype=float)
    return np.where(np.isfinite(mean), mean, 0.0)


def goes_pair_by_pair(spec: KernelSpec, a: Vectors, b: Vectors) -> bool:
    """Panels are not repaid by one long row, and the exact measure then reads the others just once."""
    return spec.tiling is None or a.width > tiles.WIDEST or (a.width >= 48 and (len(a) == 1 or len(b) == 1))


def fits_single(spec: KernelSpec, w: np.ndarray | None, width: int) -> bool:
    """Whether sums in float32 are accurate enough for a float32 tile."""
    tame = w is None or bool(np.all((w == 0) | ((w > 1e-6) & (w < 1e6))))
    return tame and not spec.double and width <= _WIDEST_SINGLE


def estimator(scorer: Scorer, a: Vectors, b: Vectors, similarity: bool) -> Estimator | None:
    """For the rows of `a` against those of `b`, unless they are best scored pair by pair."""
    spec = scorer.spec
    if not (a.is_dense and b.is_dense):
        return _sparse_estimator(scorer, a, b, similarity)
    if goes_pair_by_pair(spec, a, b):
        return None
    if spec.if_complete and not any(np.isnan(scorer.peaks(rows)).any() for rows in (a, b)):
        spec = spec._replace(tiling=spec.if_complete)
    return _DenseMatrix(spec, scorer.w, a.values, b.values, similarity).estimate


class _DenseMatrix:
    """A float32 tile has float32 sums, where those are accurate enough."""

    def __init__(self, spec: KernelSpec, w: np.ndarray | None, a: np.ndarray, b: np.ndarray, similarity: bool) -> None:
        self.spec, self.w, self.a, self.b, self.similarity = spec, w, a, b, similarity
        self._fits_single = fits_single(spec, w, a.shape[1])
        large = a.shape[1] > _NARROW and min(len(a), len(b)) >= 32 and len(a) * b.size > 2**24
        self._centred = None if large and spec.by_product else False  # None until a sample tells

    def estimate(self, top: int, left: int, out: np.ndarray) -> int:
        spec, a, b = self.spec, self.a[top : top + len(out)], self.b[left : left + out.shape[1]]
        if self._centred is None:
            x, y = (frozen(side[:: len(side) // 32][:32]) for side in (self.a, self.b))
            self._centred = self._estimate_from_centre(x, y, np.empty((32, 32), out.dtype)) is not None
        if self._centred and (doubts := self._estimate_from_centre(a, b, out)) is not None:
            return doubts
        self._centred = False  # if many pairs are close, they will be in other tiles too
        narrow = out.itemsize == 4 and self._fits_single and (a.itemsize == b.itemsize == 4 or not spec.relative)
        return self._run(tiles.tiler(spec.tiling, spec.standard, self.similarity), a, b, None, spec.p, narrow, out)

    def _estimate_from_centre(self, a: np.ndarray, b: np.ndarray, out: np.ndarray) -> int | None:
        """By the quicker tiling; or None if that leaves too much to mend."""
        narrow, width = out.itemsize == 4 and self._fits_single, a.shape[1]
        # The share of |x|² + |y|² that must be left for the root to be right to 1e-5, or 1e-12.
        share = (min(width, tiles.RUN) + width // tiles.RUN + 8) * (2**-24 / 1.9e-5 if narrow else 2**-53 / 1e-12)
        fill = tiles.tiler(self.spec.by_product, None, self.similarity)
        doubts = self._run(fill, a, b, self._centre, share, narrow, out)
        return doubts if doubts <= _DOUBTS * out.size + min(out.shape) else None  # a diagonal is no sign of more

    @functools.cached_property
    def _centre(self) -> np.ndarray:
        return middle(self.b[:: len(self.b) // 64 + 1])

    def _run(self, fill: Callable[..., int], a: Any, b: Any, centre: Any, p: float, narrow: bool, out: Any) -> int:
        dtype, turned = _SINGLE if narrow else _DOUBLE, len(self.b) <= 6 and len(self.a) > 64  # or most lanes idle
        if turned:
            a, b = b, a
        tile = out if out.dtype is dtype and not turned else np.empty((len(a), len(b)), dtype)
        doubts = fill(a, b, centre, self.w, p, tiles.scratch_for(a, b, dtype), tile)
        if tile is not out:
            out[:] = tile.T if turned else tile
        return doubts


def _seen(scorer: Scorer, tiling: Tiling, rows: Vectors) -> tuple[Any, np.ndarray, np.ndarray]:
    """The rows as the step sees them, their totals against zeros, and their numbers for the finish."""
    standard, matrix = scorer.spec.standard, rows.sparse.astype(float)
    own = np.zeros(len(rows)) if tiling.own is None else scorer.each(tiling.own, rows)[0]
    if standard is not None:
        scales, shifts = scorer.each(standard, rows)
        with np.errstate(all="ignore"):
            matrix.data *= scales.repeat(np.diff(matrix.indptr))
            if scorer.spec.sparse_tiling:
                own = shifts * scales * np.sqrt(rows.width if scorer.w is None else scorer.w.sum())
    alone = scorer.each(postings.against_zeros(tiling.step), Vectors(matrix))[0]
    return matrix, alone if standard is None else np.where(np.isfinite(scales), alone, np.nan), own


def _lists(scorer: Scorer, tiling: Tiling, items: Vectors) -> tuple[np.ndarray, tuple]:
    """The columns that the items use, and the list of each; then an empty list, for any other column."""
    if tiling not in items.memo:
        matrix, *totals = _seen(scorer, tiling, items)
        used, columns = np.unique(matrix.indices, return_inverse=True)
        lists = type(matrix)((matrix.data, columns, matrix.indptr), (len(items), len(used) + 1)).tocsc()
        items.memo[tiling] = used, (lists.indptr.astype(np.int64), lists.indices.astype(np.int32), lists.data, *totals)
    return items.memo[tiling]


def _sparse_estimator(scorer: Scorer, rows: Vectors, items: Vectors, similarity: bool) -> Estimator | None:
    """Tiles from the lists of the items' columns, if the metric's step adds up and there are pairs enough."""
    tiling = scorer.spec.sparse_tiling or scorer.spec.tiling
    if tiling is None or tiling.merge is not exact.add or len(rows) * len(items) < 2**10:
        return None
    if rows.remainders is not None or items.remainders is not None:
        return None
    (used, lists), (matrix, *totals) = _lists(scorer, tiling, items), _seen(scorer, tiling, rows)
    columns = np.searchsorted(used, matrix.indices)
    columns[np.append(used, -1)[columns] != matrix.indices] = len(used)
    seen = matrix.indptr.astype(np.int64), columns, matrix.data, *totals
    w = None if scorer.w is None else np.append(scorer.w[used], 0.0)
    share = (rows.longest + items.longest + 16) * 2**-53 / 1e-12 / min(scorer.spec.p, 1)
    fill_tile = functools.partial(postings.sparse_tiler(tiling, similarity), seen, lists, w, scorer.spec.p, share)

    def estimate(top: int, left: int, out: np.ndarray) -> int:
        tile = out if out.dtype == np.float64 else np.empty(out.shape)
        doubts = fill_tile(np.zeros(out.shape[1] + 3 * postings.LANES), top, left, tile)
        if tile is not out:
            out[:] = tile
        return doubts

    return estimate
