"""Checks on the arguments that operations share."""

import math
import numbers
import reprlib
from typing import Any

from howalike.kernels.goal import Goal
from howalike.metrics.base import Metric
from howalike.metrics.names import is_metric


def refuse_metric(value: Any, name: str) -> None:
    """The place of an optional second collection is where a metric is easily put by mistake."""
    call = "nearest(queries, metric={})" if name == "items" else "pairs(a, metric={}, min_similarity=...)"
    if is_metric(value):
        raise TypeError(f"{name} must be a collection of items, not a metric. Write {call.format(repr(value))}.")
    if isinstance(value, str):
        shown = reprlib.repr(value)
        raise TypeError(
            f"{name} must be a collection of items, not one str. For one item pass [{shown}]; "
            f"for a metric write {call.format(shown)}."
        )


def _check_threshold(name: str, value: Any, bounds: tuple[float, float], metric: Metric) -> float:
    if not isinstance(value, numbers.Real) or isinstance(value, bool):
        raise TypeError(f"{name} must be a number, not {value!r}.")
    low, high = bounds
    if low <= float(value) <= high:
        return float(value)
    span = f"from {low:.3g} up" if high == math.inf else f"from {low:.3g} to {high:.3g}"
    message = f"{name} must be {span} for {metric.name}, not {value}."
    if name == "min_similarity" and high == 1 and 1 < float(value) <= 100:
        message += f" For {value}%, write {float(value) / 100:g}."
    raise ValueError(message)


def make_goal(metric: Metric, min_similarity: Any, max_distance: Any, k: int = 0) -> Goal:
    """A goal with a threshold, or with `k`, or with both."""
    if not k and min_similarity is None and max_distance is None:
        raise ValueError("give a threshold, such as min_similarity=0.8 or max_distance=0.2.")
    least, most = -math.inf, math.inf
    if min_similarity not in (None, -math.inf):
        least = _check_threshold("min_similarity", min_similarity, metric.similarity_range, metric)
    if max_distance not in (None, math.inf):
        most = _check_threshold("max_distance", max_distance, metric.distance_range, metric)
    return Goal(least, most, k)


def check_k(k: Any) -> int:
    if not isinstance(k, numbers.Integral) or isinstance(k, bool):
        raise TypeError(f"k must be a whole number, not {k!r}.")
    if k < 1:
        raise ValueError(f"k must be at least 1, not {k}.")
    return int(k)
