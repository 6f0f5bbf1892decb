"""One pair, or row against row."""

from typing import Any

import numpy as np

from howalike.backends.base import Workload
from howalike.backends.dense.scorer import score_pair
from howalike.inputs.collection import read, read_one
from howalike.inputs.schema import Schema
from howalike.metrics.names import MetricLike, named, resolve
from howalike.metrics.vectors import Euclidean

_DEFAULT_BY_TYPE: dict[type, str] = {str: "levenshtein", bytes: "levenshtein", set: "jaccard", frozenset: "jaccard"}


def _one_pair(a: Any, b: Any, metric: Any, keywords: dict[str, Any]) -> tuple[float, float]:
    """The usual calls skip `resolve`, which takes longer than a pair does."""
    if metric is None and not keywords:
        metric = _DEFAULT_BY_TYPE.get(type(a)) if type(a) is type(b) else None
        if metric is None and (values := score_pair(Euclidean.spec, None, a, b, booleans=False)):
            return values
    if type(metric) is str and not keywords:
        return named(metric).pair(a, b)
    schema = Schema.of(read_one(a, "a"), read_one(b, "b")) if metric is None else None
    return resolve(metric, keywords, schema).pair(a, b)


def distance(a: Any, b: Any, metric: MetricLike = None, **keywords: Any) -> float:
    """How far apart two items are; 0 is the same.

    Parameters
    ----------
    a, b : str, bytes, set, dict, list or array
        Two items of one kind.
    metric : str, Metric or callable, optional
        A name, an object, or a function of two items. By default, the usual metric for the kind of data.
    **keywords
        The options of a metric that is given by name, such as `p=3` or `ignore="case"`.

    Returns
    -------
    float
        An int, for a count of edits.

    Examples
    --------
    >>> ha.distance("good", "golden")
    3
    >>> ha.distance((0, 0), (3, 4), "minkowski", p=1)
    7.0
    """
    return _one_pair(a, b, metric, keywords)[0]


def similarity(a: Any, b: Any, metric: MetricLike = None, **keywords: Any) -> float:
    """How alike two items are; 1 is the same.

    Parameters
    ----------
    a, b : str, bytes, set, dict, list or array
        Two items of one kind.
    metric : str, Metric or callable, optional
        A name, an object, or a function of two items. By default, the usual metric for the kind of data.
    **keywords
        The options of a metric that is given by name, such as `p=3` or `ignore="case"`.

    Returns
    -------
    float

    Examples
    --------
    >>> ha.similarity({1, 2, 3}, {2, 3, 5})
    0.5
    """
    return _one_pair(a, b, metric, keywords)[1]


def paired(xs: Any, ys: Any, metric: MetricLike = None, *, similarity: bool = False, **keywords: Any) -> np.ndarray:
    """The distance, or similarity, of xs[i] to ys[i] for each i.

    Parameters
    ----------
    xs, ys : collection
        Equally many items.
    metric : str, Metric or callable, optional
        A name, an object, or a function of two items. By default, the usual metric for the kind of data.
    similarity : bool
        Give similarities in place of distances.
    **keywords
        The options of a metric that is given by name, such as `p=3` or `ignore="case"`.

    Returns
    -------
    array
        A value for each pair.

    Examples
    --------
    >>> ha.paired(["cat", "dog"], ["cut", "dog"]).tolist()
    [1, 0]
    """
    left, right = read(xs, "xs").complete(), read(ys, "ys").complete()
    if len(left) != len(right):
        raise ValueError(f"xs has {len(left)} items and ys has {len(right)}. For all against all, use cdist.")
    workload = Workload.of(right, left, paired=True)
    items = resolve(metric, keywords, workload.schema).prepare(right, workload)
    return items.paired(items.encode(left), bool(similarity))
