"""Rows of numbers: what the metric's own step makes of each column."""

import contextlib
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from howalike.inputs.vectors import Vectors
from howalike.kernels.dense.exact import each_term
from howalike.metrics.custom import VectorMetric
from howalike.metrics.weighted import WeightedMetric
from howalike.report.blocks import Block, Table
from howalike.report.explaining.pair import MOST_TERMS, Pair, angle, table_of_terms, weighted_ratio
from howalike.report.pictures import geometry
from howalike.wording import left_out, number


def column_names(a: Any, b: Any, population: Any) -> list[str] | None:
    """Those of a frame, or the index of a pandas row."""
    found = getattr(population, "columns", None), getattr(a, "index", None), getattr(b, "index", None)
    named = (list(names) for names in found if names is not None and not callable(names))
    return next((names for names in named if all(isinstance(name, str) for name in names)), None)


def _side_by_side(a: Vectors, b: Vectors) -> tuple[np.ndarray, list[np.ndarray]]:
    """The columns that matter, and there: a, b, and what float64 lost of each."""
    parts = [a.values, b.values, a.remainders, b.remainders]
    used = np.union1d(a.sparse.indices, b.sparse.indices) if a.is_sparse or b.is_sparse else np.arange(a.width)

    def dense(part: Any) -> np.ndarray:
        row = np.zeros((1, len(used))) if part is None else part[:, used]
        return np.array(row if isinstance(row, np.ndarray) else row.toarray(), float)[0]

    return used, list(map(dense, parts))


def _norm(pair: Pair, terms: np.ndarray, p: float) -> list[str]:
    distance, total = number(pair.distance), terms.sum()
    if p == math.inf:
        return [f"distance = the largest term = {distance}"]
    if not 0 < total < math.inf and 0 < pair.distance < math.inf:
        return [f"distance = {distance}, worked out from scaled gaps, as these terms are beyond the range of a float"]
    if p == 1 or pair.prepared.scorer.spec.geometry == "square":
        return [f"distance = {_sum(terms)}"]
    root = f"√{number(total)}" if p == 2 else f"{number(total)}^(1/{number(p)})"
    return [f"sum = {_sum(terms)}", f"distance = {root} = {distance}"]


def _sum(terms: np.ndarray) -> str:
    written = " + ".join(map(number, terms)).replace("+ -", "− ") + " = " if 1 < len(terms) <= 8 else ""
    return written + number(terms.sum())


def _finish(pair: Pair, terms: np.ndarray, whole: float) -> list[str]:
    """Of any other metric, whose first line gives its formula."""
    total = terms.sum()
    ways = {"the sum": total, f"{number(total)} / {number(whole)}": total / whole, "−sum": -total}
    way = next((f"{way} = " for way, value in ways.items() if math.isclose(value, pair.distance, rel_tol=1e-12)), "")
    return [f"sum = {_sum(terms)}", f"distance = {way}{number(pair.distance)}"]


def _running_totals(pair: Pair, x: np.ndarray, y: np.ndarray) -> Iterator[Block]:
    """A user's step need not add, so what is shown is the total after each column."""
    metric, rows = pair.metric, []
    if not (isinstance(metric, VectorMetric) and pair.prepared.steps):
        return

    def spelt(total: Any) -> Any:
        return f"({', '.join(map(number, total))})" if isinstance(total, tuple) else total

    total = metric.start
    with contextlib.suppress(ArithmeticError, ValueError):  # where compiled code gives NaN or infinity
        for n in range(len(x)):
            total = metric.step(total, x[n], y[n])
            rows += [[pair.column(n), x[n], y[n], spelt(total)]] if n < MOST_TERMS else []
        yield Table(["column", "a", "b", "total so far"], rows, left_out(len(rows), len(x), "column", "the first"))
        last = spelt(total) if isinstance(total, tuple) else f"({number(total)})"
        yield pair.from_distance(f"distance = finish{last} = {number(pair.distance)}")


def working(pair: Pair) -> Iterator[Block]:
    scorer, rows = pair.prepared.scorer, (pair.prepared.encode(pair.a).rows, pair.prepared.rows)
    spec, width = scorer.spec, rows[1].width
    used, (x, y, lost_x, lost_y) = _side_by_side(*rows)
    w, whole = (np.ones(len(used)), width) if scorer.w is None else (scorer.w[used], scorer.w.sum())
    columns = {"a": x, "b": y}
    if spec.of_gaps:
        gaps = (x - y) + (lost_x - lost_y)
        columns["|a − b|"] = abs(gaps)
        x, y = (gaps, np.zeros(len(used))) if lost_x.any() or lost_y.any() else (x, y)
    shifts = [0.0, 0.0]
    if spec.standard is not None and not isinstance(pair.metric, WeightedMetric):
        (scale_x, shifts[0]), (scale_y, shifts[1]) = (scorer.each(spec.standard, side)[:, 0] for side in rows)
        if spec.geometry == "angle":
            columns |= {"a − mean": (x := x - shifts[0]), "b − mean": (y := y - shifts[1])}
        else:
            columns |= {"a, scaled": (x := (x - shifts[0]) * scale_x), "b, scaled": (y := (y - shifts[1]) * scale_y)}
    if scorer.w is not None:
        columns["weight"] = w

    def terms_of(left: np.ndarray, right: np.ndarray) -> np.ndarray:
        each_term(spec.tiling.step)(left, right, w, spec.p, out := np.empty(len(used)))
        return out

    def name_of(n: int) -> str:
        return pair.column(used[n])

    if spec.tiling is None:
        yield from _running_totals(pair, *(side.sparse.toarray()[0].astype(float) for side in rows))
        return
    terms = terms_of(x, y)
    summed = not (spec.minkowski and spec.p == math.inf)
    yield table_of_terms("column", name_of, columns | {"term": terms}, summed)
    if len(used) < width:
        yield f"The other {width - len(used):,} columns are 0 in both."
    if isinstance(pair.metric, WeightedMetric):
        yield from weighted_ratio(pair, pair.metric.formula, terms.sum(), terms_of(x, x).sum(), terms_of(y, y).sum())
    elif spec.geometry == "angle":
        rest = whole - w.sum()  # a sparse row's zeros lose its mean too
        shared = terms.sum() + rest * shifts[0] * shifts[1]
        lengths = [math.sqrt(terms_of(v, v).sum() + rest * shift**2) for v, shift in zip((x, y), shifts)]
        ratio = f"{number(shared)} / ({' × '.join(map(number, lengths))})"
        way = f"sum / (length of a × length of b) = {ratio}"
        yield pair.from_similarity(f"similarity = {way} = {number(pair.similarity)}")
        yield from angle(pair.similarity, *lengths)
    else:
        lines = _norm(pair, terms, spec.p) if spec.minkowski else _finish(pair, terms, whole)
        yield pair.from_distance(*lines)
        if spec.minkowski:
            yield from _curves(columns["a"], columns["b"], w, terms, lambda n: pair.title(used[n]), spec.p)


def _curves(x: np.ndarray, y: np.ndarray, w: np.ndarray, terms: np.ndarray, name_of: Any, p: float) -> Iterator[Block]:
    two = np.sort(np.lexsort((w == 0, -terms))[:2])
    if len(two) == 2 and w[two].all() and 0 < abs(x - y)[two].max() < 1e100:
        caption = "Every point on a curve is as far from a as b is."
        caption += " Drawn for the two columns with the largest terms alone." if len(x) > 2 else ""
        yield geometry.equal_distances(caption, x[two], y[two], list(map(name_of, two)), p, w[two])
