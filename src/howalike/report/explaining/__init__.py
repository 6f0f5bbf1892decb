"""`explain`: how one pair's distance is worked out.

A module for each family reads the working from the metric's own steps and formulas, so a new metric needs nothing here.
"""

import inspect
import os
import reprlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from howalike.backends.base import Workload
from howalike.backends.dense.prepared import Dense
from howalike.inputs.collection import read_one
from howalike.metrics.bags import BagMetric
from howalike.metrics.base import Learner, Metric
from howalike.metrics.blanks import Gower, NanEuclidean
from howalike.metrics.globe import Haversine
from howalike.metrics.names import MetricLike, resolve
from howalike.metrics.populations import Mahalanobis
from howalike.metrics.ratios import FuzzMetric
from howalike.metrics.sequences import EditMetric, JaroWinkler
from howalike.metrics.series import DTW
from howalike.report import html, terminal
from howalike.report.blocks import Block, Figures, Heading, Page, Table
from howalike.report.explaining import bags, columns, populations, sequences, series, vectors
from howalike.report.explaining.pair import Pair
from howalike.report.pictures.canvas import Picture
from howalike.wording import shorten

_FAMILIES = {  # the first that a metric, or its backend, belongs to
    Mahalanobis: populations.working,
    Gower: columns.blanks_working,
    NanEuclidean: columns.blanks_working,
    Haversine: columns.globe_working,
    DTW: series.working,
    FuzzMetric: sequences.ratio_working,
    Dense: columns.dense_working,
    BagMetric: bags.working,
    EditMetric: sequences.edit_working,
    JaroWinkler: sequences.jaro_working,
}


@dataclass(frozen=True, repr=False, eq=False)
class Explanation:
    """How one pair's distance is worked out. Print it, save it, or let a notebook show it.

    Attributes
    ----------
    metric : Metric
    distance, similarity : float
    pictures : list
        Each has its `.svg`.

    Examples
    --------
    >>> ha.explain("cat", "cut").distance
    1
    """

    metric: Metric
    distance: float
    similarity: float
    page: Page

    @property
    def pictures(self) -> list[Picture]:
        return [block for block in self.page.blocks if isinstance(block, Picture)]

    def __repr__(self) -> str:
        return terminal.as_text(self.page)

    def _repr_html_(self) -> str:
        return html.as_html(self.page, "fragment.html")

    def save(self, path: str | os.PathLike) -> None:
        """As one web page, with its pictures."""
        html.save(self.page, path)


def _spelt(item: Any) -> str:
    brief = reprlib.Repr()
    brief.maxstring = brief.maxother = 100
    brief.maxlist = brief.maxtuple = brief.maxset = brief.maxfrozenset = brief.maxdict = 12
    if hasattr(item, "__array__"):  # a tensor with a gradient gives a list, but no array
        item = (item if hasattr(item, "tolist") else np.asarray(item)).tolist()
    return brief.repr(item).replace("\n", " ")


def _given(a: Any, b: Any) -> list[str]:
    return [f"a = {_spelt(a)}", f"b = {_spelt(b)}"]


def _definition(metric: Metric) -> str:
    source = getattr(metric, "function", type(metric))
    text = (getattr(source, "func", source).__doc__ or "").replace("`", "")
    return shorten(" ".join(inspect.cleandoc(text).split("\n\n")[0].split()), 300)


def _fitted(metric: Metric, population: Any) -> Metric:
    if not isinstance(metric, Learner):
        raise ValueError(f"{metric.name} learns nothing from a population. Leave it out, or choose mahalanobis.")
    return metric.fit(population)


def explain(a: Any, b: Any, metric: MetricLike = None, *, population: Any = None, **keywords: Any) -> Explanation:
    """The working of `distance(a, b, metric)`, step by step.

    Parameters
    ----------
    a, b : str, bytes, set, dict, list or array
        Two items of one kind.
    metric : str, Metric or callable, optional
        A name, an object, or a function of two items. By default, the usual metric for the kind of data.
    population : collection, optional
        What a metric that learns is fitted to. Mahalanobis also draws its rows.
    **keywords
        The options of a metric that is given by name, such as `p=3` or `ignore="case"`.

    Returns
    -------
    Explanation

    Examples
    --------
    >>> print(ha.explain((0, 0), (3, 4)))
    euclidean
    ...distance = √25 = 5...
    """
    first, second = read_one(a, "a"), read_one(b, "b")
    workload = Workload.of(second, first, paired=True)
    chosen = resolve(metric, keywords, workload.schema)
    chosen = chosen if population is None else _fitted(chosen, population)
    scores, prepared = chosen.pair(a, b), chosen.prepare(second, workload)
    names = list(getattr(prepared, "source", second).columns) or vectors.column_names(a, b, population)
    pair = Pair(first, second, chosen, prepared, *scores, names, population)
    with np.errstate(all="ignore"):
        families = (work for cls, work in _FAMILIES.items() if isinstance(chosen, cls) or isinstance(prepared, cls))
        working = list(work(pair)) if (work := next(families, None)) else []
    figures = Figures({"distance": pair.distance, "similarity": pair.similarity})
    summary = [*filter(None, [_definition(chosen)]), *_given(a, b)]
    if ignore := getattr(chosen, "ignore", ()):
        summary.append(f"Ignoring {', '.join(ignore)}.")
    return Explanation(chosen, *scores, Page(chosen.name, [figures, *working], summary))


def side_by_side(
    a: Any, b: Any, figures: dict[str, dict[str, float]], remarks: list[str], explanations: Iterable[Explanation] = ()
) -> Page:
    """A table of many metrics' figures for one pair, and then the working of each."""
    rows = [[name, scores["distance"], scores["similarity"]] for name, scores in figures.items()]
    blocks: list[Block] = [Table(["metric", "distance", "similarity"], rows), "\n".join(remarks)]
    drawn: set[str] = set()
    for each in explanations:  # of a family's pictures, one is enough
        fresh = [block for block in each.page.blocks[1:] if getattr(block, "caption", None) not in drawn]
        blocks += [Heading(each.metric.name, _definition(each.metric)), *fresh]
        drawn.update(picture.caption for picture in each.pictures)
    return Page("Every metric that fits", blocks, _given(a, b))
