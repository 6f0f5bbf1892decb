"""Wide rows, seen along their first principal components. Points are no farther apart there than they really are.

So a search of the narrow projections finds every close pair. Embeddings keep much of their spread in a few components,
and it then finds few others.
"""

import math
from typing import NamedTuple

import numpy as np

from howalike.backends.dense import speedups
from howalike.backends.dense.matrices import middle
from howalike.backends.dense.space import Space
from howalike.inputs.vectors import Vectors
from howalike.kernels.dense import tiles
from howalike.runtime import blas, threads
from howalike.runtime.lanes.arrays import frozen

_SAMPLED = 1024  # items that give the components; half as many others, and queries, then try them out
_STEP, _MOST = 8, 192  # components

# Costs, in the time that the int8 filter takes for one column of one pair
_TEST = 24  # of a pair by that filter, besides its columns
_SCORE, _SCORE_COLUMN = 30_000, 140  # of a pair that passes, and of each of its columns
_PROJECT_COLUMN, _PROJECT_PRODUCT = 500, 18  # of each number of a row, and of that for each component


def _sample(space: Space, rows: Vectors, count: int, seed: int) -> np.ndarray:
    points = space.points(rows[np.random.default_rng(seed).integers(len(rows), size=count)])
    return np.where(abs(points) < 1e15, points, 0).astype(np.float32)


def _components(centred: np.ndarray, count: int) -> np.ndarray:
    """Near enough the first `count`, by a step of subspace iteration. Any orthonormal rows would keep the bound."""
    centred = centred / max(abs(centred).max(), 1e-30)
    basis = np.linalg.qr((centred.T @ (centred @ centred[:count].T)).astype(float))[0]
    seen = centred @ basis
    return (basis @ np.linalg.eigh(seen.T @ seen)[1][:, ::-1]).T


class Projection(NamedTuple):
    space: Space
    centre: np.ndarray
    components: np.ndarray
    passing: float  # the share of pairs that a search of it will find

    @classmethod
    @blas.on_one_thread()  # Its other threads would spin on afterwards, and slow ours.
    def cheapest(cls, space: Space, queries: Vectors | None, items: Vectors, farthest: float) -> Projection | None:
        """With as many components as a sample shows to be best, unless it is no gain on the int8 filter."""
        sample, width = _sample(space, items, _SAMPLED, 0), items.width
        centre = middle(sample)
        components = _components(sample - sample.mean(0), min(width // 3, _MOST) // _STEP * _STEP)
        left, right = (
            (_sample(space, rows, _SAMPLED // 2, seed) - centre) @ components.T
            for seed, rows in enumerate((queries or items, items), 1)
        )
        rows_for_a_pair = 2 / len(items) if queries is None else 1 / len(items) + 1 / len(queries)
        totals, costs, passing = np.zeros(len(left) * len(right)), {}, {}
        for count in range(_STEP, len(components) + 1, _STEP):
            a, b = left[:, count - _STEP : count], right[:, count - _STEP : count]
            totals += ((a**2).sum(1)[:, None] + (b**2).sum(1) - 2 * a @ b.T).ravel()
            passing[count] = float(np.mean(np.sqrt(abs(totals)) <= space.radius(farthest)))
            costs[count] = count + _TEST + passing[count] * (_SCORE + _SCORE_COLUMN * width)
            costs[count] += rows_for_a_pair * width * (_PROJECT_COLUMN + _PROJECT_PRODUCT * count)
        count = min(costs, key=costs.__getitem__)
        if not costs[count] < 0.7 * (width + _TEST):
            return None
        return cls(space, centre, frozen(components[:count]), passing[count])

    def of(self, rows: Vectors) -> tuple[Vectors, float]:
        """The projections, and how far rounding can have moved any of them. That is NaN or inf for wild rows."""
        out, multiply = np.empty((len(rows), len(self.components))), tiles.tiler(speedups.DOT.tiling, None, True)

        @np.errstate(all="ignore")
        def project(start: int, stop: int) -> float:
            gaps = frozen(self.space.points(rows[start:stop]) - self.centre)
            scratch = tiles.scratch_for(gaps, self.components, float)
            multiply(gaps, self.components, None, None, 2.0, scratch, out[start:stop])
            return np.maximum(gaps.max(), -gaps.min())

        size = np.max(threads.run(project, threads.blocks(len(rows), max(32, 2**17 / rows.width)), "Indexing"))
        moved = 1e-15 * rows.width * math.sqrt(rows.width * len(self.components)) * size
        length = (size + abs(self.centre).max()) * math.sqrt(rows.width)
        return Vectors(out), moved + self.space.slack(rows.width, length)
