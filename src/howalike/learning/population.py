"""The mean and covariance of some rows, and the flat that they lie in."""

from typing import Any, NamedTuple

import numpy as np

from howalike.runtime import threads

_EPSILON = float(np.finfo(float).eps)
_THINNEST, _THICKEST = 1e-10, 1e-4  # the most spread, in standard deviations, that is ever taken for rounding
_STRETCH = 2**12  # rows that stay in the cache


class Population(NamedTuple):
    """(x - mean) @ whitening has unit covariance. (x - mean) @ normals is within ±1 for an x in the flat."""

    mean: np.ndarray
    covariance: np.ndarray
    whitening: np.ndarray  # (columns, rank)
    axes: np.ndarray  # (rank, columns): turns whitened rows to lie as near as they can to the columns
    normals: np.ndarray  # (columns, columns - rank)

    @property
    def rank(self) -> int:
        return self.whitening.shape[1]

    def fields(self) -> dict[str, Any]:
        return self._asdict()

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> Population:
        own = cls(**{name: np.array(values, float) for name, values in fields.items()})
        (width,), rank = own.mean.shape, own.rank
        if [part.shape for part in own[1:]] != [(width, width), (width, rank), (rank, width), (width, width - rank)]:
            raise ValueError("bad population")
        return own

    def leaves_flat(self, offsets: np.ndarray) -> np.ndarray:
        """For each offset from the mean and each normal. A far point is allowed its own rounding."""
        with np.errstate(all="ignore"):  # the flat's thickness, in standard deviations, is the share to allow
            thickness = 1 / (np.sqrt(self.covariance.diagonal()) @ abs(self.normals))
        leeway = np.where(thickness < 1, np.maximum(thickness, _THINNEST), _THINNEST)
        return abs(offsets @ self.normals) > 1 + abs(offsets) @ (abs(self.normals) * leeway)

    def distances(self, rows: np.ndarray) -> np.ndarray:
        """From the mean: NaN for a row that holds one, and infinite for a row off the flat."""
        result = np.empty(len(rows))

        @np.errstate(invalid="ignore", over="ignore")
        def measure(start: int, stop: int) -> None:
            offsets, part = rows[start:stop] - self.mean, result[start:stop]
            white = offsets @ self.whitening
            part[:] = np.sqrt(np.einsum("ij,ij->i", white, white))
            if self.normals.size:
                part[self.leaves_flat(offsets).any(axis=1)] = np.nan
            if len(odd := np.flatnonzero(~((part > 1e-150) & (part < np.inf)))):
                offsets, lengths = offsets[odd], np.hypot.reduce(white[odd], axis=1, initial=0.0)
                lengths[np.isinf(offsets).any(axis=1) | self.leaves_flat(offsets).any(axis=1)] = np.inf
                part[odd] = np.where(np.isnan(offsets).any(axis=1), np.nan, lengths)

        threads.run(measure, threads.blocks(len(rows), _STRETCH))
        return result


def estimate(rows: np.ndarray, precision: float = _EPSILON, strays: np.ndarray | None = None) -> Population:
    """From two or more finite rows. `strays` are offsets whose squares add to the covariance, but not to the mean."""
    columns = np.empty(rows.shape[::-1])  # NumPy sums along a row in pairs, and far sooner
    stretches = threads.blocks(len(rows), max(256, 2**17 / (len(columns) + 1)))
    threads.run(lambda start, stop: np.copyto(columns[:, start:stop], rows[start:stop].T), stretches)
    low, high = columns.min(axis=1), columns.max(axis=1)
    size = np.maximum(-low, high)
    varies = high / 2 - low / 2 > 2 * _EPSILON * size
    if strays is not None:
        varies |= strays.any(axis=0)
        size = np.maximum(size, abs(strays).max(axis=0))
    unit = np.ldexp(0.5, np.frexp(size)[1])  # a power of 2, in which no square overflows or underflows
    groups = threads.blocks(len(columns), 2**17 / len(rows))
    mean = np.concatenate([[], *threads.run(lambda a, b: _centre(columns[a:b], unit[a:b]), groups)])
    if strays is not None:
        columns = np.hstack([columns, (strays / unit).T])
    columns = columns if varies.all() else columns[varies]
    inner = columns @ columns.T / (len(rows) - 1)
    deviation = np.sqrt(inner.diagonal())
    spreads, axes = _principal_axes(columns, inner, len(rows) - 1)

    noise = np.clip(abs(axes) @ (4 * precision / deviation), _THINNEST, _THICKEST)
    wide = spreads > noise
    thin = axes[~wide] / deviation
    allowance = 8 * noise[~wide] + 2 * abs(thin @ columns).max(axis=1, initial=0)

    width, rank, scale = len(unit), wide.sum(), unit[varies, None]
    covariance, whitening, normals = np.zeros((width, width)), np.zeros((width, rank)), np.zeros((width, width - rank))
    turn = np.zeros((rank, width))
    with np.errstate(over="ignore"):
        covariance[np.ix_(varies, varies)] = inner * scale * scale.T
    whitening[varies] = axes[wide].T / spreads[wide] / deviation[:, None] / scale
    turn[:, varies] = axes[wide]
    normals[varies, : len(thin)] = thin.T / allowance / scale
    normals[~varies, np.arange(len(thin), width - rank)] = 1 / np.maximum(8 * precision * size[~varies], 1e-150)
    return Population(np.where(varies, mean * unit, low), covariance, whitening, turn, normals)


def _centre(columns: np.ndarray, unit: np.ndarray) -> np.ndarray:
    """Scale and centre in place, and give the means. The second pass takes out what the first one rounded."""
    columns /= unit[:, None]
    columns -= (mean := columns.mean(axis=1))[:, None]
    columns -= (rounding := columns.mean(axis=1))[:, None]
    return mean + rounding


def _principal_axes(columns: np.ndarray, covariance: np.ndarray, degrees: int) -> tuple[np.ndarray, np.ndarray]:
    """The standard deviations along the axes, and the axes as rows, with each column in its own standard deviations."""
    deviation = np.sqrt(covariance.diagonal())
    variances, axes = np.linalg.eigh(covariance / deviation / deviation[:, None])
    if not len(variances) or variances[0] > 1e-4 * variances[-1]:
        return np.sqrt(variances), axes.T
    # Squaring has lost half the digits of the thin axes, so go back to the rows.
    step = max(_STRETCH, 8 * len(columns))
    parts = [np.linalg.qr(columns[:, start : start + step].T, "r") for start in range(0, columns.shape[1], step)]
    _, spreads, axes = np.linalg.svd(np.linalg.qr(np.vstack(parts), "r") / deviation)
    return np.pad(spreads, (0, len(axes) - len(spreads))) / np.sqrt(degrees), axes
