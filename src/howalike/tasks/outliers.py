"""Which rows do not belong, how surely, and through which columns."""

import numbers
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from howalike.inputs.columns import aligned
from howalike.inputs.points import read_points, table_of
from howalike.learning.population import Population
from howalike.learning.sample import fit_population
from howalike.learning.tails import long_tail
from howalike.metrics.populations import Mahalanobis
from howalike.runtime import threads

if TYPE_CHECKING:
    import polars


@dataclass(frozen=True, repr=False, eq=False)
class Outliers:
    """A value for each row. A row with a number missing has NaN, and is not flagged.

    Attributes
    ----------
    distance, p_value, flagged : array
    contribution : array of shape (rows, columns)
        Each column's part of the squared distance.
    metric : Mahalanobis
        The fit, which comes from `fitted_rows` rows.
    long_tailed : bool
        The population is not normal, so the p-values follow the spread of its own distances.

    Examples
    --------
    >>> found = ha.outliers([1, 2, 3, 2, 1, 2, 3, 2, 40])
    >>> found
    <Outliers: 1 flagged of 9 rows>
    """

    distance: np.ndarray
    p_value: np.ndarray  # the chance that an ordinary row lies this far out
    flagged: np.ndarray
    contribution: np.ndarray  # (rows, columns): never negative, and a row adds up to its squared distance
    metric: Mahalanobis  # as fitted
    fitted_rows: int  # how many the fit comes from
    long_tailed: bool = False

    def __len__(self) -> int:
        return len(self.distance)

    def __repr__(self) -> str:
        return f"<Outliers: {self.flagged.sum():,} flagged of {len(self):,} rows>"

    def top(self, count: int) -> np.ndarray:
        """The positions of the `count` farthest rows, the farthest first, be they flagged or not."""
        if not isinstance(count, numbers.Integral) or count < 1:
            raise ValueError(f"count must be a whole number from 1 up, not {count!r}.")
        farthest = np.argsort(-self.distance, kind="stable")[:count]
        return farthest[~np.isnan(self.distance[farthest])]

    def to_frame(self) -> polars.DataFrame:
        """A Polars frame with a row for each point."""
        import polars as pl

        names = "distance", "p_value", "flagged", "contribution"
        return pl.DataFrame({name: getattr(self, name) for name in names})


def outliers(points: Any, population: Any = None, *, robust: bool = True, alpha: float = 0.025) -> Outliers:
    """Find the rows of numbers that do not belong, by their Mahalanobis distance from a population.

    Parameters
    ----------
    points : array, frame or list
        The rows to judge. A flat list is one column.
    population : array, frame or list, optional
        Ordinary rows. By default, `points` themselves.
    robust : bool
        Leave clear outliers out of the fit, so that they cannot hide themselves or each other, and allow
        for skewed or heavy-tailed columns.
    alpha : float
        About this share of ordinary rows is flagged.

    Returns
    -------
    Outliers

    Examples
    --------
    >>> found = ha.outliers([1, 2, 3, 2, 1, 2, 3, 2, 40])
    >>> found.flagged.nonzero()
    (array([8]),)
    """
    if not isinstance(alpha, numbers.Real) or not 0 < float(alpha) < 1:
        raise ValueError(f"alpha is the share of ordinary rows to flag, above 0 and below 1; got {alpha!r}.")
    if isinstance(population, Mahalanobis):
        raise TypeError("population must be the rows themselves. For a fit's distances, use .to_population(points).")
    source = read_points(*((points, "points") if population is None else (population, "population")))
    fit, used = fit_population(source, robust)
    width, count = len(fit.mean), int(used.sum())
    if population is None and count < fit.rank + 2:
        raise ValueError(
            f"too few rows to tell outliers: {source.name} has {count} with no number missing, and needs at least "
            f"{fit.rank + 2}. Use more rows or fewer columns, or give a population."
        )
    rows = table_of(source if population is None else aligned(read_points(points, "points", width), source), width)
    inside = used if population is None else np.zeros(len(rows), bool)
    distance, p_value, contribution = np.empty(len(rows)), np.empty(len(rows)), np.empty(rows.shape)
    to_parts = fit.whitening @ fit.axes

    def judge(start: int, stop: int) -> None:
        part = slice(start, stop)
        distance[part] = fit.distances(rows[part])
        with np.errstate(all="ignore"):
            p_value[part] = _p_values(distance[part], inside[part], count, fit.rank)
            contribution[part] = _contributions(rows[part], distance[part], fit, to_parts)

    threads.run(judge, threads.blocks(len(rows), 2**12), "Judging")
    tail = None
    if robust and population is None:
        tail = long_tail(fit, rows, distance, p_value)
    elif robust:
        own = fit.distances(ordinary := table_of(source, width))
        with np.errstate(all="ignore"):
            tail = long_tail(fit, ordinary, own, _p_values(own, used, count, fit.rank))
    if tail:
        p_value = np.maximum(p_value, tail.p_values(distance))
    metric = Mahalanobis.of(fit).with_columns(source.columns)
    return Outliers(distance, p_value, p_value < alpha, contribution, metric, count, tail is not None)


def _p_values(distance: np.ndarray, inside: np.ndarray, count: int, rank: int) -> np.ndarray:
    """Exact for a normal population: Wilks's beta for a row `inside` the fit, and Hotelling's T² for any other."""
    from scipy.special import betainc

    if not rank:
        return np.exp(-distance)  # the distance is 0 or infinite
    squares = distance**2 * count / (count - 1)
    rest = np.where(inside, np.maximum(1 - squares / (count - 1), 0), 1 / (1 + squares / (count + 1)))
    return betainc((count - rank - inside) / 2, rank / 2, rest)


def _contributions(rows: np.ndarray, distance: np.ndarray, fit: Population, to_parts: np.ndarray) -> np.ndarray:
    """The squares of the uncorrelated parts that are most like the columns (Garthwaite and Koch's partition)."""
    offsets = rows - fit.mean
    endless = np.isinf(offsets)
    offsets[endless] = 0
    parts = (offsets @ to_parts) ** 2
    if fit.normals.size:  # off the flat, the columns of the broken rule are to blame
        weights = abs(fit.normals) * np.where(fit.axes.any(axis=0), np.sqrt(fit.covariance.diagonal()), 1)[:, None]
        weights = weights / weights.max(axis=0)
        broken = (offsets @ fit.normals) * fit.leaves_flat(offsets)
        blame = abs(broken @ np.copysign(weights, fit.normals).T)
        parts[blame > 1e-3 * blame.max(axis=1, keepdims=True)] = np.inf
    parts[endless], parts[np.isnan(distance)] = np.inf, np.nan
    return parts


def causes_of(contribution: np.ndarray, labels: list[str]) -> polars.Series:
    """For each row, up to three columns: the most to blame, and any with half as much."""
    import polars as pl

    order = np.argsort(-contribution, axis=1, kind="stable")[:, :3]
    parts = np.take_along_axis(contribution, order, axis=1)
    order[parts < parts[:, :1] / 2] = len(labels)
    names = pl.Series([*labels, None])
    columns = [names[places].alias(str(n)) for n, places in enumerate(order.T)]
    return pl.select(pl.concat_str(columns, separator=", ", ignore_nulls=True)).to_series()
