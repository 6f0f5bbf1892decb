"""The matrix that turns Mahalanobis into Euclidean. Unlike BLAS, the tiles give a row the same bits in any batch."""

import functools
import math
from typing import Any

import numpy as np

from howalike.backends.dense.space import EUCLIDEAN
from howalike.kernels.dense import exact, tiles
from howalike.learning.population import Population
from howalike.runtime.compiling import inline, kernel
from howalike.runtime.lanes import peek, poke


@inline
def _unfinished(total: Any, own_x: float, own_y: Any, p: float) -> tuple:
    return total, total


_multiply, _euclidean = tiles.multiplier(tiles.Tiling(exact.product, _unfinished), False), EUCLIDEAN.measure


@kernel
def _whiten(gaps: np.ndarray, panels: np.ndarray, white: np.ndarray) -> None:
    shape = len(gaps), white.shape[1], gaps.shape[1], white.shape[1]
    _multiply(gaps, panels, gaps, panels, None, math.nan, shape, white, 0)  # the finish wants no own numbers


@kernel(allocates=True, fastmath={"reassoc"})
def _from_centre(rows: Any, centre: Any, stretch: Any, panels: Any, white: np.ndarray, sizes: np.ndarray) -> None:
    gaps = np.empty((64, len(centre)))
    for top in range(0, len(rows), len(gaps)):
        count = min(len(gaps), len(rows) - top)
        for n in range(count):
            size = 0.0
            for k in range(len(centre)):
                gap = peek(rows, (top + n) * len(centre) + k) - peek(centre, k)
                poke(gaps, n * len(centre) + k, gap)
                size += abs(gap) * peek(stretch, k)
            sizes[top + n] = size
        _whiten(gaps[:count], panels, white[top : top + count])


@kernel(allocates=True)
def _lengths(gaps: np.ndarray, panels: np.ndarray, rank: int, distance: np.ndarray, similarity: np.ndarray) -> None:
    white, origin = np.empty((len(gaps), rank)), np.zeros(rank)
    _whiten(gaps, panels, white)
    for n in range(len(gaps)):
        distance[n], similarity[n] = _euclidean(white[n], origin, None, 2.0)


@kernel(allocates=True)
def _of_pair(x: np.ndarray, y: np.ndarray, panels: np.ndarray, rank: int) -> tuple[float, float]:
    gap, distance, similarity = np.empty((1, len(x))), np.empty(1), np.empty(1)
    for n in range(len(x)):
        gap[0, n] = np.float64(x[n]) - np.float64(y[n])
    _lengths(gap, panels, rank, distance, similarity)
    return distance[0], similarity[0]


class Whitening:
    """`flat` is the population that the matrix comes from, if that does not fill its space."""

    def __init__(self, matrix: np.ndarray, population: Population | None = None) -> None:
        matrix = matrix if matrix.size else np.zeros((len(matrix), 1))
        self.width, self.rank = matrix.shape
        self.flat = population if population is not None and population.normals.size else None
        self.stretch = np.hypot.reduce(matrix, axis=1, initial=0.0)  # of each column
        self.matrix = matrix

    @functools.cached_property
    def _panels(self) -> np.ndarray:
        return tiles.pack(self.matrix.T)

    def __getstate__(self) -> dict[str, Any]:
        """Panels suit one width of register, and a pickle may go to another machine."""
        return {name: value for name, value in vars(self).items() if name != "_panels"}

    def whiten(self, rows: np.ndarray, centre: np.ndarray, white: np.ndarray, sizes: np.ndarray) -> None:
        """Fill in (rows - centre) @ matrix, and the sum of the magnitudes that went into each row of that."""
        _from_centre(rows, centre, self.stretch, self._panels, white, sizes)

    @np.errstate(all="ignore")
    def off_flat(self, rows: np.ndarray) -> Any:
        return self.flat.leaves_flat(rows - self.flat.mean).any(axis=1) if self.flat else np.zeros(len(rows), bool)

    def lengths(self, gaps: np.ndarray, distance: np.ndarray, similarity: np.ndarray) -> None:
        _lengths(gaps, self._panels, self.rank, distance, similarity)

    def of_pair(self, x: np.ndarray, y: np.ndarray) -> tuple[float, float]:
        return _of_pair(x, y, self._panels, self.rank)


@functools.lru_cache(maxsize=2)  # distance(a, b, "mahalanobis", VI=VI) makes the metric anew for each pair
def whitening_for(data: bytes, width: int) -> Whitening:
    """W with W Wᵀ = VI, from the bytes of VI. Only the symmetric part of VI affects a distance."""
    matrix = np.frombuffer(data).reshape(width, width)
    if not np.isfinite(matrix).all():
        raise ValueError("VI holds NaN or infinity. Mahalanobis.fit(population) copes with a singular covariance.")
    matrix = matrix / 2 + matrix.T / 2
    try:
        return Whitening(np.linalg.cholesky(matrix))
    except np.linalg.LinAlgError:  # singular, as a pseudo-inverse is
        unit = np.sqrt(np.maximum(abs(matrix.diagonal()), 1e-14 * abs(matrix).max() + 1e-150))
        values, axes = np.linalg.eigh(matrix / unit / unit[:, None])
    if values[0] < -1e-6 * values[-1]:
        raise ValueError(
            "VI must be the inverse of a covariance matrix, but it would give some pairs a negative squared distance. "
            "Mahalanobis.fit(population) works it out, and copes with constant or dependent columns."
        )
    return Whitening(unit[:, None] * axes * np.sqrt(np.where(values > 1e-15 * width * values[-1], values, 0)))
