"""`nearest` and `pairs`, which prepare the items for one search."""

from typing import Any

from howalike.backends.base import Workload
from howalike.inputs.collection import read
from howalike.inputs.keys import keys_for
from howalike.metrics.names import MetricLike, resolve
from howalike.operations.arguments import check_k, make_goal, refuse_metric
from howalike.operations.results import Neighbors, Pairs
from howalike.operations.segments import Segment


def _search(names: tuple[str, str], a: Any, b: Any, metric: Any, keywords: dict, within: Any, *limits: Any) -> Any:
    refuse_metric(b, names[1])
    second, first = None if b is None else read(b, names[1]), read(a, names[0])
    items, queries = (first, None) if second is None else (second, first)
    workload = Workload.of(items, queries)
    chosen = resolve(metric, keywords, workload.schema)
    goal = make_goal(chosen, *limits)
    return Segment(items, chosen, workload).search(queries, goal, keys_for(within, queries, items))


def nearest(
    queries: Any,
    items: Any = None,
    metric: MetricLike = None,
    *,
    k: int = 1,
    min_similarity: float | None = None,
    max_distance: float | None = None,
    within: Any = None,
    **keywords: Any,
) -> Neighbors:
    """Each query's k best items, best first, with ties going to the lowest index. The search is exact.

    Parameters
    ----------
    queries : collection
        What to look for. One query is still a collection, such as ["acme"].
    items : collection, optional
        What to look among. Without it, each query gets the best of the other queries.
    metric : str, Metric or callable, optional
        A name, an object, or a function of two items. By default, the usual metric for the kind of data.
    k : int
        How many neighbours each query gets.
    min_similarity, max_distance : float, optional
        Thresholds. Given both, a pair must meet both.
    within : list, optional
        A key for each item, or a pair of such lists for two collections. Only items with equal keys are compared.
    **keywords
        The options of a metric that is given by name, such as `p=3` or `ignore="case"`.

    Returns
    -------
    Neighbors

    Examples
    --------
    >>> ha.nearest(["aple"], ["pear", "apple", "maple"], k=2).index
    array([[1, 2]])
    """
    return _search(
        ("queries", "items"), queries, items, metric, keywords, within, min_similarity, max_distance, check_k(k)
    )


def pairs(
    a: Any,
    b: Any = None,
    metric: MetricLike = None,
    *,
    min_similarity: float | None = None,
    max_distance: float | None = None,
    within: Any = None,
    **keywords: Any,
) -> Pairs:
    """Every pair that meets a threshold. The search is exact.

    Parameters
    ----------
    a : collection
    b : collection, optional
        Without it, the pairs within `a` are given, each once.
    metric : str, Metric or callable, optional
        A name, an object, or a function of two items. By default, the usual metric for the kind of data.
    min_similarity, max_distance : float, optional
        Thresholds. Given both, a pair must meet both.
    within : list, optional
        A key for each item, or a pair of such lists for two collections. Only items with equal keys are compared.
    **keywords
        The options of a metric that is given by name, such as `p=3` or `ignore="case"`.

    Returns
    -------
    Pairs

    Examples
    --------
    >>> found = ha.pairs(["cat", "dog", "cut"], max_distance=1)
    >>> found.left.tolist(), found.right.tolist()
    ([0], [2])
    """
    return _search(("a", "b"), a, b, metric, keywords, within, min_similarity, max_distance)
