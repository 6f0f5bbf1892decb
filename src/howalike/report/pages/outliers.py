"""The report of `howalike outliers`."""

import math
from collections.abc import Iterator

import numpy as np

from howalike.report.blocks import Block, Figures, Marked, Page, cases
from howalike.report.pages.rows import Rows, lowest
from howalike.report.pictures import charts, geometry
from howalike.report.pictures.canvas import GREY, RED
from howalike.tasks.outliers import Outliers
from howalike.wording import number, shorten


def _shares(contribution: np.ndarray) -> np.ndarray:
    """Columns that are infinitely to blame share alike."""
    endless = np.isinf(contribution)
    parts = np.where(endless.any(axis=1, keepdims=True), endless, contribution)
    return parts / np.maximum(parts.sum(axis=1, keepdims=True), 1e-300)


def _threshold(found: Outliers, alpha: float) -> float:
    """That of a large population, moved to lie between the flagged rows and the others."""
    from scipy.special import chdtri

    usual = math.sqrt(chdtri(max(found.metric.rank, 1), alpha))
    nearest_flagged = found.distance[found.flagged].min(initial=np.inf)
    return min(np.fmax.reduce(found.distance[~found.flagged], initial=usual), nearest_flagged)


def _ellipse(
    found: Outliers, points: np.ndarray, names: list[str], blame: np.ndarray, radius: float
) -> Iterator[Block]:
    variances = found.metric.covariance.diagonal()
    drawable = (variances > 0) & (variances < np.inf)
    two = np.sort(np.lexsort((-blame, ~drawable))[:2])
    if len(two) < 2 or not drawable[two].all():
        return
    caption = "The bold ellipse is the threshold, and ordinary rows lie inside it."
    if len(names) > 2:
        caption += " These are the two columns most to blame: an outlier inside stands out in other columns."
    ordinary, flagged = (geometry.thinned(np.flatnonzero(rows)) for rows in (~found.flagged, found.flagged))
    flagged = np.union1d(flagged, lowest(-found.distance, found.flagged)).astype(np.int64)
    sides = points[np.ix_(ordinary, two)], points[np.ix_(flagged, two)]
    if omitted := len(points) - len(ordinary) - len(flagged):
        caption += f" An even sample is drawn, with the farthest outliers; {omitted:,} rows are left out."
    fit = found.metric.mean[two], found.metric.covariance[np.ix_(two, two)]
    yield geometry.ellipses(caption, *fit, [radius / 2, radius], [names[n] for n in two], *sides)


def outliers(rows: Rows, points: np.ndarray, names: list[str], found: Outliers, alpha: float) -> Page:
    flagged, judged = found.flagged, ~np.isnan(found.distance)
    mean, deviation = found.metric.mean, np.sqrt(found.metric.covariance.diagonal())

    def row(n: int) -> list:
        shares = _shares(found.contribution[n : n + 1])[0]
        pieces = []
        for c in lowest(-shares, shares >= shares.max() / 2, 3):
            usual = f" (usually {number(mean[c], 4)} ± {number(deviation[c], 2)}), {shares[c]:.0%} of the blame\n"
            pieces += [(f"{shorten(names[c], 40)} = ", ""), (number(points[n, c], 10), "b"), (usual, "")]
        return [found.distance[n], found.p_value[n], Marked(pieces), rows.alone(n)]

    shares = _shares(found.contribution[flagged])
    blame, threshold = shares.sum(axis=0), _threshold(found, alpha)
    chief = np.bincount(shares.argmax(axis=1), minlength=len(names))
    causes = {names[c]: chief[c] for c in lowest(-chief, chief > 0, 12)}
    shown = list(map(row, lowest(-found.distance, flagged)))
    figures = {"rows": len(found), "outliers": flagged.sum(), "expected by chance": f"{alpha * judged.sum():,.1f}"}
    parts = {"ordinary": (found.distance[~flagged], GREY), "outliers": (found.distance[flagged], RED)}
    header = ["distance", "p-value", "cause", "row"]
    remark = "A value can be usual alone, and to blame because it does not fit the rest of its row."
    blocks: list[Block] = [
        Figures(figures | ({} if judged.all() else {"with a number missing": (~judged).sum()})),
        *_ellipse(found, points, names, blame, threshold),
        *([charts.bars("The column most to blame for each outlier.", causes, "outliers")] if causes else []),
        charts.spread("Each row's Mahalanobis distance from the centre.", parts, "distance", "rows", threshold),
        *cases("Outliers, the farthest first", header, shown, flagged.sum(), "outlier", "the farthest", remark),
    ]
    return Page(f"Outliers in {rows.name}", blocks)
