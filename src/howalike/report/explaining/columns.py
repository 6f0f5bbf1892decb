"""Rows whose cells are shown as they were given: letters, blanks, categories and places on the globe."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from howalike.inputs.columns import aligned
from howalike.inputs.coordinates import coordinates_of
from howalike.inputs.libraries import as_list
from howalike.inputs.mixed import as_table, is_blank
from howalike.inputs.sequences import cleaned
from howalike.report.blocks import Block, Table
from howalike.report.explaining import vectors
from howalike.report.explaining.pair import MOST_TERMS, Pair
from howalike.wording import left_out, number, shorten


def _numbers(pair: Pair) -> list[np.ndarray]:
    """Both rows as the kernels see them."""
    return [side.rows.densified().values[0].astype(float) for side in (pair.prepared.encode(pair.a), pair.prepared)]


def _shown(cell: Any) -> str:
    return "blank" if is_blank(cell) else number(cell) if isinstance(cell, float) else shorten(str(cell), 40)


def _table(pair: Pair, names: Any, a: Any, b: Any, terms: np.ndarray) -> Table:
    """The columns with the largest terms. One that is passed over has the term NaN."""
    w, shown = pair.prepared.scorer.w, np.sort(np.argsort(-terms, kind="stable")[:MOST_TERMS])

    def row(n: int) -> list:
        weight, term = [] if w is None else [w[n]], "left out" if math.isnan(terms[n]) else terms[n]
        return [names[n] if names else str(n + 1), _shown(a[n]), _shown(b[n]), *weight, term]

    header = ["column", "a", "b", *([] if w is None else ["weight"]), "term"]
    return Table(header, list(map(row, shown)), left_out(len(shown), len(terms), "column", "the largest"))


def _weights(pair: Pair, width: int) -> np.ndarray:
    return np.ones(width) if pair.prepared.scorer.w is None else pair.prepared.scorer.w


def dense_working(pair: Pair) -> Iterator[Block]:
    """Rows of numbers, or the letters that stand in their place."""
    if pair.prepared.convert is None:
        yield from vectors.working(pair)
    elif not math.isnan(pair.distance):
        (x, y), sides = _numbers(pair), (aligned(pair.a, pair.b), pair.b)
        w, (a, b) = _weights(pair, len(x)), (cleaned(side, 0, pair.metric.ignore) for side in sides)
        yield _table(pair, pair.b.columns, a, b, w * (x != y))
        share = f"{number(w[x != y].sum())} / {number(w.sum())}"
        yield pair.from_distance(f"distance = {share} = {number(pair.distance)}")


def blanks_working(pair: Pair) -> Iterator[Block]:
    (x, y), model, metric = _numbers(pair), pair.prepared.source, pair.metric
    sides = (
        aligned(as_table(side, metric.name), model) if side.kind != "sparse" else None for side in (pair.a, pair.b)
    )
    a, b = (row if side is None else as_list(side.values[0]) for side, row in zip(sides, (x, y)))
    w, known = _weights(pair, len(x)), ~(np.isnan(x) | np.isnan(y))
    terms = np.where(known, w * [np.prod(metric.term(gap)) for gap in x - y], np.nan)
    yield _table(pair, model.columns or pair.columns, a, b, terms)
    total, part, whole = map(number, (terms[known].sum(), w[known].sum(), w.sum()))
    way = f"{total} / {part}" if metric.spec.conversion == "complement" else f"√({total} × {whole} / {part})"
    summed = f"sum = {total}, over columns that weigh {part} of {whole}"
    yield pair.from_distance(summed, f"distance = {way} = {number(pair.distance)}")


def globe_working(pair: Pair) -> Iterator[Block]:
    a, b = (coordinates_of(side, pair.b, pair.metric.name)[0] for side in (pair.a, pair.b))
    yield Table(["", "latitude", "longitude"], [["a", *a], ["b", *b]])
    radius, angle = pair.metric.radius, pair.distance / pair.metric.radius
    yield pair.from_distance(
        f"h = sin²(Δlat / 2) + cos(lat of a) cos(lat of b) sin²(Δlon / 2) = {number(math.sin(angle / 2) ** 2)}",
        f"angle = 2 asin √h = {number(angle)}",
        f"distance = {number(radius, 8)} × angle = {number(pair.distance)}",
    )
