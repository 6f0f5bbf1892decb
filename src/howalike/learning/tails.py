"""How far out ordinary rows lie, in a population that is not normal.

Skewed or heavy-tailed columns put many ordinary rows beyond the normal cut. The logarithms of their distances are
still close to normal above the median, so the table's own distances tell where the cut belongs. That is done only on
evidence: a normal table keeps its exact p-values, and a crowd of outliers must not pass for a long tail.
"""

import math
from typing import NamedTuple

import numpy as np
import scipy

from howalike.learning.population import Population

_USUAL = 0.025  # the share of normal rows by which a flood is judged, whatever cut is asked for
_FLOOD, _DOUBT = 0.02, 0.15  # chances below which there are too many far rows, and the near ones are not normal
_MOST_OUTLIERS = 0.3  # More rows than this, with no gap before them, belong to the population.
_GAP = 1.5  # Beyond a row this many times as far out as the one before, rows are no part of the tail.


class Tail(NamedTuple):
    """The logarithms of the distances, as the upper half of a normal distribution."""

    middle: float
    spread: float

    def p_values(self, distances: np.ndarray) -> np.ndarray:
        with np.errstate(divide="ignore"):
            return scipy.special.ndtr((self.middle - np.log(distances)) / self.spread)


def long_tail(fit: Population, rows: np.ndarray, distances: np.ndarray, p_values: np.ndarray) -> Tail | None:
    """The tail of a population's rows, unless their `p_values` as normal rows will do."""
    ascending = np.sort(distances[np.isfinite(distances)])
    half = len(ascending) * 3 // 5
    gaps = np.flatnonzero(ascending[half + 1 :] > _GAP * ascending[half:-1])
    ascending = ascending[: half + 1 + gaps[0]] if len(gaps) else ascending
    p_values = np.where(distances <= ascending[-1], p_values, np.nan)
    far = int(np.count_nonzero(p_values < _USUAL))
    if _chance_of_so_many(far, len(ascending), _USUAL) > _FLOOD:
        return None
    could_be_outliers = far <= _MOST_OUTLIERS * len(ascending)
    if could_be_outliers and (_is_a_crowd(fit, rows, p_values) or _chance_if_normal(rows, p_values) > _DOUBT):
        return None
    middle, quartile, octile = np.quantile(ascending, [0.5, 0.75, 0.875])
    if not 0 < middle < quartile:
        return None
    # In one or two columns the tail starts late, and the quartile sees too little of it.
    early = math.log(quartile / middle) / scipy.special.ndtri(0.75)
    late = math.log(octile / middle) / scipy.special.ndtri(0.875)
    return Tail(math.log(middle), float(np.clip(late, early, 1.5 * early)))


def _is_a_crowd(fit: Population, rows: np.ndarray, p_values: np.ndarray) -> bool:
    """Whether the far rows lie together, with fewer rows on the way to them. A tail only thins out."""
    with np.errstate(all="ignore"):
        direction = np.median((rows[p_values < _USUAL] - fit.mean) @ fit.whitening, axis=0)
        along = (rows - fit.mean) @ (fit.whitening @ direction) / direction.dot(direction)
    halfway, there = (np.count_nonzero(abs(along - place) < 0.125) for place in (0.55, 1.0))
    return bool(there > 1.5 * halfway + 2)


def _chance_of_so_many(found: int, count: int, share: float) -> float:
    return float(scipy.special.bdtrc(found - 1, count, share))


def _chance_if_normal(rows: np.ndarray, p_values: np.ndarray) -> float:
    """Of so much skew among the near rows, and so many rows about the cut. Far rows, being suspect, have no say."""
    near = rows[p_values >= _USUAL]
    near = near[:: len(near) // 10_000 + 1]
    with np.errstate(all="ignore"):
        offsets = near - near.mean(axis=0)
        offsets /= abs(offsets).max(axis=0)
        skews = np.nan_to_num((offsets**3).mean(axis=0) / (offsets**2).mean(axis=0) ** 1.5)
    by_skew = min(1.0, 2 * len(skews) * scipy.special.ndtr(-abs(skews).max() * math.sqrt(len(near) / 6)))
    judged = p_values[p_values > 0.001]
    by_shoulder = _chance_of_so_many(int(np.count_nonzero(judged < 0.05)), len(judged), 0.049 / 0.999)
    joined = -2 * math.log(max(by_skew * by_shoulder, 1e-300))  # Fisher's way to join two chances
    return float(scipy.special.chdtrc(4, joined))
