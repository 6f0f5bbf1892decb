"""The best place to cut a model's scores into yes and no."""

import functools
import math
import numbers
import reprlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from howalike.inputs.labels import read_labels, read_numbers, require_rows
from howalike.runtime import threads
from howalike.runtime.compiling import inline, kernel
from howalike.tasks.classifiers import formulas
from howalike.tasks.classifiers.choices import positive_class
from howalike.tasks.classifiers.confusion import Confusion
from howalike.tasks.classifiers.formulas import ScoreName
from howalike.tasks.classifiers.tally import count

if TYPE_CHECKING:
    import polars

_FOLDS = 5


@dataclass(frozen=True, repr=False, eq=False)
class Threshold:
    """Where to cut a model's scores: predict `positive` where scores >= threshold.

    Attributes
    ----------
    threshold, score : float
        The best cut, and the score `by` that it gives.
    thresholds, curve, true_positives, false_positives : array
        The whole curve, from the highest cut down.
    roc_auc, average_precision : float
        Of the scores themselves, whatever the cut.

    Examples
    --------
    >>> ha.best_threshold([0, 0, 1, 1], [0.1, 0.4, 0.6, 0.9]).confusion.accuracy()
    1.0
    """

    threshold: float
    score: float
    by: str
    positive: Any
    thresholds: np.ndarray
    curve: np.ndarray
    true_positives: np.ndarray
    false_positives: np.ndarray

    @functools.cached_property
    def confusion(self) -> Confusion:
        """At the threshold, with the classes False and True."""
        reached = np.count_nonzero(self.thresholds >= self.threshold)
        hits, alarms = (self.true_positives[reached - 1], self.false_positives[reached - 1]) if reached else (0, 0)
        yes, no = self.true_positives[-1], self.false_positives[-1]
        return Confusion.from_counts([[no - alarms, alarms], [yes - hits, hits]], [False, True])

    @property
    def roc_auc(self) -> float:
        """The chance that a positive row scores above a negative one, with a tie counting half."""
        hits, alarms = self.true_positives, self.false_positives
        return float(np.trapezoid(np.append(0, hits / hits[-1]), np.append(0, alarms / alarms[-1])))

    @property
    def average_precision(self) -> float:
        """The mean, over the positive rows, of the precision of the cut that each just reaches."""
        hits, alarms = self.true_positives, self.false_positives
        return float((np.diff(hits, prepend=0) * (hits / (hits + alarms))).sum() / hits[-1])

    def __repr__(self) -> str:
        return f"<Threshold: {self.positive!r} where scores >= {self.threshold!r}, {self.by} {self.score:.4g}>"

    def to_frame(self) -> polars.DataFrame:
        """The curve: a row for each distinct score."""
        import polars as pl

        counts = {"true_positives": self.true_positives, "false_positives": self.false_positives}
        return pl.DataFrame({"threshold": self.thresholds, self.by: self.curve, **counts})


@kernel
def _cuts(positives: np.ndarray, negatives: np.ndarray, cuts: np.ndarray, hits: np.ndarray, alarms: np.ndarray) -> int:
    """Merge two sorted arrays from the top: each distinct score, and how many of each array reach it."""
    i, j, made = len(positives), len(negatives), 0
    while i or j:
        cut = positives[i - 1] if not j or (i and positives[i - 1] > negatives[j - 1]) else negatives[j - 1]
        while i and positives[i - 1] == cut:
            i -= 1
        while j and negatives[j - 1] == cut:
            j -= 1
        cuts[made], hits[made], alarms[made] = cut, len(positives) - i, len(negatives) - j
        made += 1
    return made


@functools.cache
def _scorer(by: str) -> Callable[..., None]:
    ratio = inline(formulas.ratio_named(by))

    @kernel
    def score_cuts(hits: np.ndarray, alarms: np.ndarray, positives: float, negatives: float, out: np.ndarray) -> None:
        for n in range(len(out)):
            top, bottom = ratio(float(hits[n]), positives - hits[n], float(alarms[n]), negatives - alarms[n])
            out[n] = top / bottom if bottom else 0.0

    return score_cuts


def _sorted(scores: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    part = scores.compress(chosen)
    part.sort()
    return part


def _best_allowed(curve: np.ndarray, hits: np.ndarray, alarms: np.ndarray, precision: float, recall: float) -> int:
    precisions, enough = hits / (hits + alarms), hits / hits[-1] >= recall
    if not (allowed := enough & (precisions >= precision)).any():
        beside = f" with a recall of {recall:g}" if recall else ""
        raise ValueError(
            f"no threshold gives a precision of {precision:g}{beside}; the most is {precisions[enough].max():.4g}. "
            "Lower `min_precision`."
        )
    return int(np.where(allowed, curve, -np.inf).argmax())


def _best(truth: np.ndarray, scores: np.ndarray, by: str, positive: Any, floors: tuple = (0, 0)) -> Threshold:
    """`floors` are the least precision and recall."""
    sides = [(scores, truth), (scores, ~truth)]
    yes, no = threads.run(_sorted, sides) if len(scores) > 10**5 else (_sorted(*side) for side in sides)
    cuts, hits, alarms = np.empty_like(scores), np.empty(len(scores), np.int64), np.empty(len(scores), np.int64)
    curve = np.empty(_cuts(yes, no, cuts, hits, alarms))
    for array in cuts, hits, alarms:
        array.resize(len(curve), refcheck=False)
    _scorer(by)(hits, alarms, float(len(yes)), float(len(no)), curve)
    best = _best_allowed(curve, hits, alarms, *floors) if any(floors) else curve.argmax()
    threshold, score = cuts[best].item(), float(curve[best])
    could_say_no = by == "accuracy" and cuts[0] < math.inf and not any(floors)
    if could_say_no and len(no) / len(scores) > score:  # Always to say no is better still.
        threshold, score = math.inf, len(no) / len(scores)
    return Threshold(threshold, score, by, positive, cuts, curve, hits, alarms)


def _read(y_true: Any, scores: Any, pos_label: Any) -> tuple[np.ndarray, np.ndarray, Any]:
    truth = require_rows(read_labels(y_true, "y_true"))
    if len(shape := np.shape(scores)) == 2 and shape[1] == 2 and len(truth.shape) == 1:
        raise ValueError("scores has two columns. Pass the positive class's alone, as scores[:, 1].")
    column = read_numbers(scores, "scores", truth)
    if np.isnan(column.values.min()):
        raise ValueError(f"{column.place(np.isnan(column.values).argmax())} is NaN. Drop that row, or score it.")
    if len(classes := count(truth, truth).labels.tolist()) != 2:
        raise ValueError(
            f"a threshold parts two classes, but y_true has {len(classes):,}: {reprlib.repr(classes)}."
            + (" For one class against the rest, pass y_true == that class." if len(classes) > 2 else "")
        )
    positive = positive_class(classes, pos_label)
    if truth.names is None:
        return truth.values == positive, column.values, positive
    return np.array([name == positive for name in truth.names]).take(truth.values), column.values, positive


def best_threshold(
    y_true: Any,
    scores: Any,
    by: ScoreName = "matthews",
    *,
    pos_label: Any = None,
    min_precision: float = 0,
    min_recall: float = 0,
) -> Threshold:
    """The cut that gives the highest score of all, where higher `scores` mean the positive class.

    Equal scores stay on one side, and of equally good cuts the highest is taken. `.score` flatters, since the cut
    was picked on these same rows.

    Parameters
    ----------
    y_true : list, array or column
        Labels of two classes.
    scores : list of float
    by : str
        The score: "matthews", "accuracy", "balanced_accuracy", "jaccard", "precision", "recall", "f1", "f2"...
    pos_label : label, optional
        The positive class. By default, the one that says yes to the other's no.
    min_precision, min_recall : float
        Only the cuts that give so much are tried.

    Returns
    -------
    Threshold

    Examples
    --------
    >>> ha.best_threshold([0, 0, 1, 1], [0.1, 0.4, 0.6, 0.9]).threshold
    0.6
    """
    by = formulas.score_named("by", by)
    for name, floor in ("min_precision", min_precision), ("min_recall", min_recall):
        if floor is not None and not (isinstance(floor, numbers.Real) and 0 <= float(floor) <= 1):
            raise ValueError(f"`{name}` must be from 0 to 1, not {floor!r}.")
    truth, values, positive = _read(y_true, scores, pos_label)
    return _best(truth, values, by, positive, (min_precision or 0, min_recall or 0))


def held_out_predictions(truth: np.ndarray, scores: np.ndarray, by: str, seed: int = 0) -> np.ndarray:
    """For each row, yes or no by a threshold that was picked without it. Each class needs at least two rows."""
    order = np.random.default_rng(seed).permutation(len(truth))
    order = order[np.argsort(truth[order], kind="stable")]  # so that the folds share each class evenly
    predicted = np.empty(len(truth), bool)
    for fold in range(_FOLDS):
        rest, held = np.ones(len(truth), bool), order[fold::_FOLDS]
        rest[held] = False
        predicted[held] = scores[held] >= _best(truth[rest], scores[rest], by, True).threshold
    return predicted
