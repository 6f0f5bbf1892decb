"""The report of `howalike matrix`."""

import numpy as np
import polars as pl

from howalike.records.exact.matrix import Matrix
from howalike.report.blocks import Block, Figures, Page, cases
from howalike.report.pages.rows import Rows, lowest
from howalike.report.pictures import charts
from howalike.runtime import threads

_DRAWN = 400  # rows, and columns


def _names(rows: Rows, labels: pl.Series, places: np.ndarray) -> list[str]:
    """Text names a row better than its number does."""
    given = labels[places].to_list()
    worded = rows.vectors is None and len(rows.columns) == 1
    return [rows.text(n) if worded and isinstance(name, int) else str(name or "") for n, name in zip(places, given)]


def _nearest(values: np.ndarray, sign: int, itself: bool) -> tuple[np.ndarray, np.ndarray]:
    """Each row's best column, and its value times `sign`. The matrix may be larger than memory."""
    best, costs = np.zeros(len(values), np.int64), np.empty(len(values))
    for start, stop in threads.blocks(len(values), 2**20 / values.shape[1]):
        part = np.fmin(values[start:stop] * sign, np.inf)
        if itself:
            np.fill_diagonal(part[:, start:], np.inf)
        best[start:stop], costs[start:stop] = part.argmin(axis=1), part.min(axis=1)
    return best, costs


def matrix(found: Matrix) -> Page:
    (left, right), values, similarity = Rows.of_sides(found.left, found.right), found.values, found.similarity
    labels = found.labels(found.left), found.labels(found.right)
    what, sign = ("similarity", -1) if similarity else ("distance", 1)
    title = f"{'Similarities' if similarity else 'Distances'} in {left.name}"
    title += "" if right is left else f" and {right.name}"
    blocks: list[Block] = [Figures(dict(zip(("rows", "columns"), values.shape)))]
    if not values.size:
        return Page(title, blocks)
    down, across = (np.arange(0, count, -(-count // _DRAWN)) for count in values.shape)
    caption = "Darker is more alike."
    if (len(down), len(across)) != values.shape:
        caption += (
            f" An even sample of {len(down):,} rows and {len(across):,} columns is drawn; "
            f"{len(left) - len(down):,} rows and {len(right) - len(across):,} columns are left out."
        )
    names = _names(left, labels[0], down), _names(right, labels[1], across)
    shades, colours = np.array(values[np.ix_(down, across)]), "Blues" if similarity else "Blues_r"
    titles = ("", "", what) if right is left else (left.name, right.name, what)
    best, costs = _nearest(values, sign, right is left)
    listed, rows = costs < np.inf, np.arange(len(best))
    if right is left:  # two rows that are each other's nearest come once
        listed &= ~((best < rows) & (best[best] == rows) & (costs[best] == costs))
    shown = [[costs[n] * sign, *left.beside(n, right, best[n])] for n in lowest(costs, listed)]
    blocks.append(charts.heat_map(caption, shades, *names, titles, colours=colours))
    heading = "Each row's nearest, the closest first"
    blocks += cases(heading, [what, "row", "nearest"], shown, int(listed.sum()), "pair", "the closest")
    return Page(title, blocks)
