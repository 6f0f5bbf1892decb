"""Mahalanobis: each column's share, and the population's ellipses."""

import math
from collections.abc import Iterator

import numpy as np

from howalike.inputs.points import read_points, table_of
from howalike.report.blocks import Block
from howalike.report.explaining.pair import Pair, table_of_terms
from howalike.report.pictures import geometry


def _parts(gap: np.ndarray, whitening: np.ndarray, deviations: np.ndarray) -> np.ndarray:
    """The squares of the uncorrelated parts that are most like the columns (Garthwaite and Koch's partition)."""
    left, _, right = np.linalg.svd(whitening * deviations[:, None], full_matrices=False)
    return (gap @ whitening @ right.T @ left.T) ** 2


def working(pair: Pair) -> Iterator[Block]:
    items, metric = pair.prepared, pair.metric
    x, y = (np.array(side.rows.rows.densified().values[0], float) for side in (items.encode(pair.a), items))
    whitening = items.whitening.matrix
    if metric.VI is None:
        covariance = metric.covariance
    else:
        unit = np.where(items.whitening.stretch > 0, items.whitening.stretch, 1)[:, None]
        root = np.linalg.pinv(whitening / unit).T / unit
        covariance = root @ root.T
    deviations = np.sqrt(covariance.diagonal())
    columns = {"a": x, "b": y, "a − b": x - y, "standard deviation": deviations}
    if not math.isfinite(pair.distance) or not np.isfinite(deviations).all():
        yield table_of_terms("column", pair.column, columns, shares=False)
        if pair.distance == math.inf:
            yield "They differ in a way in which the population never varies, so they are infinitely far apart."
        return
    parts = _parts(x - y, whitening, deviations)
    yield table_of_terms("column", pair.column, columns | {"term": parts})
    yield "A term is the square of a column's gap in standard deviations, less what its correlations account for."
    yield pair.from_squares("sum", parts)

    two = np.sort(np.lexsort((deviations == 0, -parts))[:2])
    if len(two) == 2 and deviations[two].all():
        rows = np.empty((0, 2))
        if pair.population is not None:
            rows = table_of(read_points(pair.population, "population"), len(x))
            rows = geometry.thinned(rows)[:, two]
        plane = covariance[np.ix_(two, two)]
        gap, spread = (x - y)[two] / deviations[two], plane / np.outer(deviations[two], deviations[two])
        radius = math.sqrt(max(gap @ np.linalg.pinv(spread) @ gap, 0)) or 1.0
        caption = "The ellipses have the population's shape. Every point on the bold one is as far from a as b is."
        caption += " Drawn for the two columns with the largest terms alone." if len(x) > 2 else ""
        names = [pair.title(n) for n in two]
        radii = [radius / 3, radius * 2 / 3, radius]
        yield geometry.ellipses(caption, x[two], plane, radii, names, rows, named={"a": x[two], "b": y[two]})
