"""Rows as points in a normed space, where a short way between two is needed for a short distance under the metric."""

import math
from typing import Any, NamedTuple

import numpy as np

from howalike.backends.dense import speedups
from howalike.backends.dense.formulas import squared
from howalike.backends.dense.scorer import Scorer
from howalike.backends.dense.specs import sum_of_terms
from howalike.inputs.vectors import Vectors


def _squared_gap(x: Any, y: Any) -> Any:
    return squared(x - y)


def _root(total: Any) -> Any:
    return math.sqrt(total)


EUCLIDEAN = sum_of_terms(_squared_gap, _root, 1, speedups.EUCLIDEAN)


class Space(NamedTuple):
    scorer: Scorer

    @property
    def p(self) -> float:
        """That of the norm, or NaN if the metric has no such space."""
        spec = self.scorer.spec
        return float(spec.p) if spec.minkowski or spec.geometry == "angle" else math.nan

    @np.errstate(all="ignore")
    def points(self, rows: Vectors) -> np.ndarray:
        points, w = self.scorer.points(rows), self.scorer.w
        return points if w is None else points * (w > 0 if self.p == math.inf else w ** (1 / self.p))

    def slack(self, width: int, size: float) -> float:
        """How far rounding can move points whose coordinates are within `size`, beside the exact measure."""
        if self.scorer.spec.geometry == "angle":
            return 4e-8 * math.sqrt(width + 64)
        return 1e-70 + (0 if self.scorer.w is None else 1e-14 * size)

    def radius(self, farthest: float) -> float:
        """Between points, for a distance under the metric."""
        geometry, farthest = self.scorer.spec.geometry, max(farthest, 0.0)
        if geometry == "angle":  # The chord of unit vectors is √(2 − 2 cos).
            return math.sqrt(2 * farthest)
        return math.sqrt(farthest) if geometry == "square" else farthest
