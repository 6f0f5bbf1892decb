"""The rows that variances or a covariance are learnt from."""

import functools
import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy

from howalike.inputs.collection import Collection, require_equal_widths
from howalike.inputs.points import block_height, require_room
from howalike.inputs.vectors import Vectors, to_vectors
from howalike.learning.population import Population, estimate
from howalike.learning.robust import robust_estimate
from howalike.runtime import threads
from howalike.wording import plural


class TooFewRows(ValueError):
    """There is no covariance to be had from so few."""


def complete_rows(items: Collection, metric: str) -> tuple[Vectors, np.ndarray]:
    """The rows with no number missing, and which they are."""
    rows = to_vectors(items, metric)
    with np.errstate(all="ignore"):  # One product finds NaN and infinity in dense and sparse rows alike.
        complete = items.present() & np.isfinite(rows.values @ np.full(rows.width, 1e-9, rows.values.dtype))
    return rows if complete.all() else rows[np.flatnonzero(complete)], complete


def _sparse_moments(rows: Any) -> tuple[np.ndarray, np.ndarray]:
    """The mean and variance of each column of CSR rows."""
    count, width = rows.shape
    total = functools.partial(np.bincount, rows.indices, minlength=width)
    zeros, mean = count - total(), total(rows.data) / count
    mean += (total(rows.data - mean[rows.indices]) - zeros * mean) / count  # or rounding would spread a constant column
    return mean, (total((rows.data - mean[rows.indices]) ** 2) + zeros * mean**2) / count


@dataclass(frozen=True)
class Sample:
    """Complete rows, or a few stand-ins that have the mean and spread of `count` such rows."""

    rows: Any
    count: int
    precision: float  # of the type that the numbers came in
    source: str  # for messages
    correlated: bool  # the covariance is wanted, and not only the variances

    @classmethod
    def of(cls, sources: Sequence[Collection], metric: str, correlated: bool) -> Sample:
        sources = [source for source in sources if source.kind != "nothing"] or sources[:1]
        parts = [complete_rows(source, metric)[0] for source in sources]
        require_equal_widths(sources[0], parts[0].width, sources[-1], width := parts[-1].width)
        precision = float(np.finfo(np.float32 if any(part.single for part in parts) else float).eps)
        name, count = " and ".join(source.name for source in sources), sum(map(len, parts))

        def sample(rows: Any) -> Sample:
            return cls(rows, rows.shape[0], precision, name, correlated)

        if not correlated and any(part.is_sparse for part in parts):
            return sample(scipy.sparse.vstack([part.sparse for part in parts], "csr", float))
        height = block_height(width)
        in_blocks = any(part.is_sparse and len(part) > height for part in parts)
        if correlated:
            require_room(name, height if in_blocks else count, width)
        if in_blocks:
            blocks = (part[start:stop] for part in parts for start, stop in threads.blocks(len(part), height))
            return functools.reduce(operator.add, (sample(block.densified().values) for block in blocks))
        tables = [part.densified().values for part in parts]
        return sample(tables[0] if len(tables) == 1 else np.concatenate(tables))

    def _moments(self) -> tuple[np.ndarray, np.ndarray]:
        """The mean, and rows R such that R.T @ R is the scatter about it; or for variances, its diagonal."""
        if isinstance(self.rows, np.ndarray):
            offsets = np.subtract(self.rows, self.rows[0], dtype=float)  # A constant column then has no spread at all.
            offsets -= (shift := offsets.mean(axis=0))
            stood_for = (self.count - 1) / max(1, len(offsets) - 1)
            return self.rows[0] + shift, self._reduced(offsets) * math.sqrt(stood_for)
        mean, variances = _sparse_moments(self.rows)
        return mean, np.sqrt(variances * self.count)[None]

    def _reduced(self, offsets: np.ndarray) -> Any:
        """Squaring the offsets would lose half the digits of a thin direction."""
        return np.linalg.qr(offsets, "r") if self.correlated else np.linalg.norm(offsets, axis=0, keepdims=True)

    def _standing_for(self, count: int, mean: np.ndarray, root: np.ndarray) -> Sample:
        offsets = root * math.sqrt((2 * len(root) - 1) / (2 * (count - 1)))
        return replace(self, rows=mean + np.vstack([offsets, -offsets]), count=count)

    def compact(self) -> Sample:
        """The same in stand-ins, which are cheap to send."""
        return self if self.count < 2 else self._standing_for(self.count, *self._moments())

    def __add__(self, other: Sample) -> Sample:
        if not (self.count and other.count):
            return self if self.count else other
        (mean, root), (other_mean, other_root) = self._moments(), other._moments()
        count, gap = self.count + other.count, other_mean - mean
        root = self._reduced(np.vstack([root, other_root, gap * math.sqrt(self.count * other.count / count)]))
        return self._standing_for(count, mean + gap * (other.count / count), root)

    def variances(self) -> np.ndarray:
        """Over n − 1. A constant column gets 1, as in scikit-learn's StandardScaler."""
        if self.count < 2:
            raise ValueError(
                f"seuclidean needs at least 2 rows to learn variances from, but has {self.count}. Pass V=..."
            )
        if isinstance(self.rows, np.ndarray):
            variances = np.subtract(self.rows, self.rows[0], dtype=float).var(axis=0, ddof=1)
        else:
            variances = _sparse_moments(self.rows)[1] * self.count / (self.count - 1)
        return np.where(variances > 0, variances, 1.0)

    def population(self) -> Population:
        found = estimate(self.rows, self.precision) if self.count > 1 else None
        if found is None or self.count - 1 == found.rank < np.count_nonzero(found.axes.any(axis=0)):
            width = max(1, self.rows.shape[1])
            raise TooFewRows(
                f"too few rows for a covariance: {plural(width, 'column')} {'need' if width > 1 else 'needs'} at least "
                f"{width + 1} rows with no number missing, and there are {self.count} in {self.source}. "
                "Use more rows or fewer columns."
            )
        return found


def fit_population(points: Collection, robust: bool) -> tuple[Population, np.ndarray]:
    """The population of the complete rows, less clear outliers if `robust`; and which rows it was fitted to."""
    if not isinstance(robust, bool | np.bool_):
        raise TypeError(f"robust must be True or False, not {robust!r}.")
    rows, used = complete_rows(points, "mahalanobis")
    sample = Sample.of([points], "mahalanobis", correlated=True)
    population = sample.population()
    if robust:
        require_room(points.name, len(rows), rows.width)
        population, used[used] = robust_estimate(rows.densified().values, population, sample.precision)
    return population, used
