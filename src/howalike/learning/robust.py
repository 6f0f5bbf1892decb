"""A fit that outliers cannot drag towards themselves: the classical fit of all but the plainly outlying rows.

It starts from a tight half of the rows, as the minimum covariance determinant does, and takes in the nearest of the
others for as long as they could be the tail of the same normal population. On clean data that is nearly always every
row, so the exact distributions of the classical distance hold, however small the table.
"""

import math

import numpy as np
import scipy

from howalike.learning.population import Population, estimate

_FALSE_ALARM = 0.02  # the chance that one ordinary row is left out of a clean table
_USUAL_TAIL = 0.025  # a row that is not even this far out is always taken in
_SAMPLE = 2000  # rows that do for all but the last steps


def robust_estimate(rows: np.ndarray, classical: Population, precision: float) -> tuple[Population, np.ndarray]:
    """The fit, and which of the finite `rows` it comes from."""
    rows, random = np.asarray(rows, float), np.random.default_rng(0)
    size = max(_SAMPLE, 10 * rows.shape[1])
    sample = slice(None) if len(rows) <= size else random.choice(len(rows), size, replace=False)
    blur = np.array([_blur(column) for column in rows[sample].T])
    blurred = rows + blur * random.standard_normal(rows.shape) if blur.any() else rows
    few = blurred[sample]
    fit = _tight_half(few, precision)
    kept = _grow(few, fit, min(len(few), (len(few) + fit.rank) // 2 + 1), precision)
    if len(few) < len(rows):  # the whole table takes up from a little short of where the sample stopped
        kept = _grow(blurred, estimate(few[kept], precision), int((kept.mean() - 0.04) * len(rows)), precision)
    if kept.all():
        return classical, kept
    fit = estimate(rows.compress(kept, axis=0), precision)
    if fit.rank < classical.rank:  # only rows that were left out vary in some direction, so it gets their spread
        offsets = rows[~kept] - fit.mean
        strays = offsets - offsets @ fit.whitening @ (fit.whitening.T @ fit.covariance)
        fit = estimate(rows[kept], precision, strays[fit.leaves_flat(offsets).any(axis=1)])
    if fit.rank < classical.rank:
        return classical, np.ones(len(rows), bool)
    nearest = min(max(fit.distances(rows[~kept]).min(), math.sqrt(fit.rank + 2)), 1e6)
    share = _shrinkage(fit.rank, nearest**2)  # ordinary rows beyond the nearest outlier were left out too
    return fit._replace(covariance=fit.covariance / share, whitening=fit.whitening * math.sqrt(share)), kept


def _blur(column: np.ndarray) -> float:
    """Enough noise to hide the ties in a column of flags, grades or mostly zeros.

    Otherwise the tightest half would be rows with one value there, and all the others would seem far from it.
    """
    gaps = abs(column - np.quantile(column, 0.5, method="lower"))
    ties = np.count_nonzero(gaps == 0)
    if ties < max(3, len(column) / 20) or ties == len(column):
        return 0.0
    return float(np.quantile(gaps[gaps > 0], ties / len(column), method="lower")) / 2


def _nearest(distances: np.ndarray, count: int) -> np.ndarray:
    return distances <= np.partition(distances, count - 1)[count - 1]


def _standardised(rows: np.ndarray) -> np.ndarray:
    offsets = rows - np.median(rows, axis=0)
    spread = np.median(abs(offsets), axis=0)
    return np.clip(offsets[:, spread > 0] / spread[spread > 0], -1e100, 1e100)


def _tight_half(rows: np.ndarray, precision: float) -> Population:
    """From each of three first guesses, refit to the nearer half until it settles. The least volume wins."""
    whole, scaled = estimate(rows, precision), _standardised(rows)
    half, lengths = min(len(rows), (len(rows) + scaled.shape[1]) // 2 + 1), np.linalg.norm(scaled, axis=1)
    directions = scaled / np.maximum(lengths, 1e-100)[:, None]
    turned = _standardised(scaled @ np.linalg.eigh(directions.T @ directions)[1])
    fits: list[Population] = []
    for distances in lengths, np.linalg.norm(turned, axis=1), whole.distances(rows):
        kept = _nearest(distances, half)
        for _ in range(12):
            fit = estimate(rows.compress(kept, axis=0), precision)
            kept, before = _nearest(fit.distances(rows), half), kept
            if (kept == before).all():
                break
        # A knot of outliers and a few ordinary rows can take up less room than the ordinary half.
        if not fits or np.linalg.norm(scaled[kept].mean(axis=0)) <= np.median(lengths) / 2:
            fits.append(fit)
    unit = np.maximum(abs(fits[0].whitening).max(axis=1, initial=0), 1e-300)[:, None]
    return max(fits, key=lambda fit: (fit.rank, np.linalg.slogdet((w := fit.whitening / unit).T @ w)[1]))


def _grow(rows: np.ndarray, fit: Population, size: int, precision: float) -> np.ndarray:
    """From `size` rows, take in a few at a time, so that a loose early fit cannot let a cluster of outliers in."""
    count = len(rows)
    while size < count:
        distances = fit.distances(rows)
        ascending, inside, most = np.sort(distances), size, min(count, size + max(1, size // 10))
        while inside < most:
            reached = int(ascending.searchsorted(_reach(size, count - inside, count, fit.rank), "right"))
            if reached <= inside:
                break
            inside = min(reached, most)
        kept = distances <= ascending[inside - 1]
        if inside - size <= (count - size) // 200:
            return kept
        if (size := inside) < count:
            fit = estimate(rows.compress(kept, axis=0), precision)
    return np.ones(count, bool)


def _shrinkage(rank: int, square: float) -> float:
    """The share of a normal population's variance that is left when it is cut off at this squared distance."""
    return float(scipy.special.chdtr(rank + 2, square) / scipy.special.chdtr(rank, square))


def _reach(size: int, others: int, count: int, rank: int) -> float:
    """How far from the fit of the tightest `size` of `count` rows some `others` must all lie, to be left out.

    They must be far by the usual standard, and farther than so many would lie by chance. The allowances for chance
    come from simulating clean tables.
    """
    if not rank:
        return 0.0
    surprise = min(_FALSE_ALARM ** (others**-0.3), 0.5)  # the more rows, the less their nearest varies
    spare = max(1, (size - rank) * size / count)  # rows picked for being tight tell less than random ones
    by_chance = scipy.special.fdtri(rank, spare, 1 - surprise * others / count) * rank * (spare + rank) / spare
    usual, edge = scipy.special.chdtri(rank, [_USUAL_TAIL, 1 - size / count])
    return math.sqrt(max(usual / _shrinkage(rank, usual), by_chance / _shrinkage(rank, edge)))
