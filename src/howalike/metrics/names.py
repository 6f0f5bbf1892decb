"""From a name, or from nothing, to a metric."""

import functools
import importlib
import inspect
import pkgutil
from collections.abc import Callable
from typing import Any

from howalike import metrics
from howalike.inputs.schema import Schema
from howalike.metrics.base import METRICS, Function, Metric
from howalike.wording import did_you_mean

MetricLike = Metric | str | Callable[..., float] | None

_SCIPY_ALIASES = {
    "chebyshev": "chebychev cheby cheb ch",
    "cityblock": "cblock cb c",
    "correlation": "co",
    "cosine": "cos",
    "euclidean": "euclid eu e",
    "hamming": "matching hamm ha h",
    "jaccard": "jacc ja j",
    "jensenshannon": "js",
    "mahalanobis": "mahal mah",
    "minkowski": "mi m pnorm",
    "seuclidean": "se s",
    "sqeuclidean": "sqe sqeuclid",
}
_ALIASES = {alias: name for name, aliases in _SCIPY_ALIASES.items() for alias in aliases.split()}

# Defining a metric lists its names, so every module of every family is loaded.
for module in pkgutil.walk_packages(metrics.__path__, f"{metrics.__name__}."):
    importlib.import_module(module.name)


def class_named(name: str) -> type[Metric]:
    key = name.strip().lower().replace("-", "_")
    try:
        return METRICS[_ALIASES.get(key, key)]
    except KeyError:
        raise ValueError(f"there is no metric called {name!r}. {did_you_mean(name, sorted(METRICS))}") from None


def takes(cls: type[Metric], keyword: str) -> bool:
    return keyword in inspect.signature(cls).parameters


def _build(metric: Any, /, **keywords: Any) -> Metric:
    cls = class_named(metric) if isinstance(metric, str) else metric
    try:
        return cls(**keywords)
    except TypeError:
        accepted = inspect.signature(cls).parameters
        for keyword in keywords.keys() - accepted.keys():
            hint = did_you_mean(keyword, accepted) if accepted else "It takes none."
            raise TypeError(f"{cls.__name__} takes no keyword {keyword!r}. {hint}") from None
        raise


named = functools.lru_cache(maxsize=256, typed=True)(_build)  # Building a metric can take longer than one pair does.


def _module_of(function: Any) -> str:
    return getattr(function, "__module__", None) or ""


def _perfect_score(function: Any) -> float | None:
    """What one of RapidFuzz's similarities gives for equal texts. None for any other function."""
    function = getattr(function, "func", function)
    module = _module_of(function)
    if module in ("rapidfuzz.fuzz", "thefuzz.fuzz"):
        return 100.0
    return 1.0 if module.startswith("rapidfuzz.") and function.__name__.endswith("similarity") else None


def resolve(metric: Any, keywords: dict[str, Any], schema: Schema | None = None) -> Metric:
    """The metric that a call means. `keywords` are the call's spare ones, and `schema` decides a default."""
    if isinstance(metric, Metric):
        if keywords:
            name = next(iter(keywords))
            raise TypeError(f"unexpected keyword {name!r}. With a metric object, give its options to the object.")
        return metric
    if metric is None:
        metric = (schema or Schema()).default_metric
    if _module_of(metric) == "scipy.spatial.distance":
        metric = metric.__name__
    if _module_of(metric) == "rapidfuzz.fuzz" and keywords.keys() <= {"ignore"}:
        metric = metric.__name__ if metric.__name__.lower() in METRICS else metric
    if callable(metric) and not isinstance(metric, type):
        return Function(functools.partial(metric, **keywords) if keywords else metric, _perfect_score(metric))
    if not (isinstance(metric, str) or (isinstance(metric, type) and issubclass(metric, Metric))):
        raise TypeError(f"metric must be a name such as 'jaccard' or an object such as Jaccard(), not {metric!r:.60}.")
    hashable = all(type(value) in (int, float, str, bool) for value in keywords.values())
    return (named if hashable else _build)(metric, **keywords)


def is_metric(value: object) -> bool:
    return (
        isinstance(value, Metric) or inspect.isroutine(value) or (isinstance(value, str) and value.lower() in METRICS)
    )
