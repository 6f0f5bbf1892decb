"""Every score, from the set metrics' own formulas: a class is the set of rows that have it, on each side.

`counts` is always (both, only true, only predicted, neither) by table by class. There are many tables when an
interval is drawn.
"""

import functools
import math
import numbers
import re
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np

from howalike.metrics.sets import Containment, Dice, Jaccard, Matthews, SimpleMatching
from howalike.runtime.compiling import inline, kernel

_correlation, _containment = inline(Matthews.ratio), inline(Containment.ratio)


def _precision(both: float, only_a: float, only_b: float, neither: float) -> tuple[float, float]:
    return _containment(both, only_b, only_a, neither)


def _balanced_accuracy(both: float, only_a: float, only_b: float, neither: float) -> tuple[float, float]:
    """The mean of the two classes' recalls."""
    yes, no = both + only_a, neither + only_b
    return both * no + neither * yes, 2 * yes * no


@functools.cache
def _f_beta(beta: float) -> Callable[..., Any]:
    """Recall counts `beta` times as much as precision."""
    missed = beta**2 / (1 + beta**2)

    def ratio(both: float, only_a: float, only_b: float, neither: float) -> tuple[float, float]:
        return both, both + missed * only_a + (1 - missed) * only_b

    return ratio


RATIOS: dict[str, Callable[..., Any]] = {
    "matthews": Matthews.ratio,
    "accuracy": SimpleMatching.ratio,
    "balanced_accuracy": _balanced_accuracy,
    "jaccard": Jaccard.ratio,
    "f1": Dice.ratio,
    "precision": _precision,
    "recall": Containment.ratio,
}
OVERALL: tuple[Any, ...] = "matthews", "accuracy", "balanced_accuracy"  # over all the classes, with no average
ScoreName = str  # a key of RATIOS, or "f" and any beta, as in "f2" and "f0.5"
Average = Literal["binary", "micro", "macro", "weighted"] | None
AVERAGES = None, "binary", "micro", "macro", "weighted"


def choose(argument: str, value: Any, choices: Any) -> Any:
    """The choice that `value` names, in any letter case."""
    chosen = value.lower() if isinstance(value, str) else value
    if not isinstance(chosen, str | None) or chosen not in choices:
        raise ValueError(f"{argument} must be one of {', '.join(map(repr, choices))}; got {value!r}.")
    return chosen


def score_named(argument: str, value: Any) -> ScoreName:
    name = value.lower().replace("-", "_").replace(" ", "_") if isinstance(value, str) else value
    if isinstance(name, str) and re.fullmatch(r"f(\d{1,9}(\.\d*)?|\.\d+)", name) and float(name[1:]) > 0:
        return f_name(float(name[1:]))
    if not isinstance(name, str) or name not in RATIOS:
        choices = ", ".join(map(repr, RATIOS))
        raise ValueError(f"{argument} must be one of {choices}, or F-beta as in 'f2' and 'f0.5'; got {value!r}.")
    return name


def f_name(beta: Any) -> ScoreName:
    if not isinstance(beta, numbers.Real) or not 0 < float(beta) < 1e9:
        raise ValueError(f"beta says how many times recall outweighs precision, and must be above 0; got {beta!r}.")
    return f"f{np.format_float_positional(float(beta), trim='-')}"


def ratio_named(name: ScoreName) -> Callable[..., Any]:
    return RATIOS.get(name) or _f_beta(float(name[1:]))


@kernel(allocates=True)
def matthews(counts: np.ndarray) -> np.ndarray:
    """The classes' covariances, added, over the root of their added variances. For two classes that is phi."""
    out = np.zeros(counts.shape[1])
    for table in range(len(out)):
        largest = 0.0
        for part in range(4):
            largest = max(largest, abs(counts[part, table, 0]))
        scale = math.ldexp(1.0, min(200 - math.frexp(largest)[1], 1000))  # exact, and keeps fourth powers in range
        covariance = true_variance = predicted_variance = 0.0
        for n in range(counts.shape[2]):
            both, missed = scale * counts[0, table, n], scale * counts[1, table, n]
            false, neither = scale * counts[2, table, n], scale * counts[3, table, n]
            covariance += _correlation(both, missed, false, neither)[0]
            true_variance += (both + missed) * (neither + false)
            predicted_variance += (both + false) * (neither + missed)
        if true_variance * predicted_variance > 0:
            out[table] = max(-1.0, min(1.0, covariance / math.sqrt(true_variance * predicted_variance)))
    return out


def _divide(ratio: tuple[np.ndarray, np.ndarray], undefined: float) -> np.ndarray:
    top, bottom = ratio
    return np.divide(top, bottom, out=np.full(top.shape, undefined, float), where=bottom != 0)


def score(name: str, counts: np.ndarray, average: str | None = None, undefined: float = 0.0) -> np.ndarray:
    """A score for each table, or for each table and class if it has no average. 0/0 gives `undefined`."""
    if name == "matthews":
        return matthews(counts)
    if name == "accuracy":
        return score("recall", counts, "micro")
    if average == "micro":
        return _divide(ratio_named(name)(*counts.sum(axis=2)), undefined)
    values = _divide(ratio_named(name)(counts[0], counts[1], counts[2], counts[3]), undefined)
    if average is None:
        return values
    if average == "weighted" and (support := counts[0] + counts[1]).any():
        return _divide(((values * support).sum(axis=1), support.sum(axis=1)), 0.0)
    return values.sum(axis=1) / max(1, values.shape[1])


def of_classes(counts: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The counts of some classes. The place -1 is a class that no row has."""
    return counts.take(places, axis=2) * (places >= 0)


class Plan(NamedTuple):
    """A score to compute, and the places of the classes that it is over.

    Balanced accuracy is planned as the macro recall of the classes that are ever the truth.
    """

    name: str
    average: str | None
    places: np.ndarray

    @property
    def by_class(self) -> bool:
        return self.name not in OVERALL and self.average in (None, "binary")

    def score(self, counts: np.ndarray) -> np.ndarray:
        return score(self.name, counts if self.name in OVERALL else of_classes(counts, self.places), self.average)
