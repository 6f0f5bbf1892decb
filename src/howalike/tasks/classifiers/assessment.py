"""All that there is to say of some models on the same rows, for a terminal, a file or a page to show."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from howalike.tasks.classifiers.answers import Answers
from howalike.tasks.classifiers.comparison import Comparison, compare_models
from howalike.tasks.classifiers.confusion import Confusion
from howalike.tasks.classifiers.formulas import OVERALL, RATIOS, ScoreName
from howalike.tasks.classifiers.thresholds import Threshold, best_threshold, held_out_predictions

BY_CLASS: tuple[Any, ...] = tuple(name for name in RATIOS if name not in OVERALL)
Key = tuple[ScoreName, Any]  # a score and its average


class Figure(NamedTuple):
    """A score and its interval, or arrays of them by class."""

    value: Any
    low: Any
    high: Any


@dataclass(frozen=True)
class Model:
    name: str
    confusion: Confusion
    overall: dict[Key, Figure]
    by_class: dict[str, Figure]
    against_baseline: Comparison  # of accuracy
    threshold: Threshold | None  # picked on all the rows, whereas the figures above are from held-out rows


@dataclass(frozen=True)
class Assessment:
    """A class is its place in `classes`. Each comparison is of the best model with the one that it is filed under."""

    classes: list[str]
    support: np.ndarray  # each class's true rows
    positive: int | None
    by: ScoreName
    level: float
    models: list[Model]
    best: Model
    comparisons: dict[str, Comparison]
    majority: int
    baseline: dict[Key, float]  # the scores of always answering `majority`


def assess(answers: Answers, by: ScoreName, level: float) -> Assessment:
    classes, truth, positive = answers.classes, answers.truth, answers.positive
    predictions, thresholds = dict(answers.predictions), {}
    for name, values in answers.scores.items():
        assert positive is not None
        thresholds[name] = best_threshold(truth, values, by, pos_label=positive)
        predictions[name] = np.where(held_out_predictions(truth == positive, values, by), positive, 1 - positive)
    averages = ["macro", "weighted", "micro"] if positive is None else ["binary", "macro", "weighted", "micro"]
    keys: list[Key] = [(name, None) for name in OVERALL]
    by_each_class = BY_CLASS if by in RATIOS else (*BY_CLASS, by)
    keys += [(name, average) for average in averages for name in by_each_class]
    support = np.bincount(truth, minlength=len(classes))
    majority = int(support.argmax())
    always = np.full_like(truth, majority)

    def arguments(average: str | None) -> dict[str, Any]:
        return {"average": average, "pos_label": positive if average == "binary" else None}

    def judge(name: str, predicted: np.ndarray) -> Model:
        confusion = Confusion(truth, predicted, labels=range(len(classes)))
        wanted: list[Key] = [key for key in keys if key[1] != "binary"] + [(score, None) for score in by_each_class]
        intervals = confusion.intervals([(*key, None) for key in wanted], level)
        figures = {key: Figure(confusion.score(*key), *interval) for key, interval in zip(wanted, intervals)}
        by_class = {score: figures[score, None] for score in by_each_class}
        if positive is not None:
            figures |= {(score, "binary"): Figure(*(part[positive] for part in by_class[score])) for score in by_class}
        overall = {key: figures[key] for key in keys}
        against = compare_models(truth, predicted, always, "accuracy", level=level)
        return Model(name, confusion, overall, by_class, against, thresholds.get(name))

    models = [judge(*prediction) for prediction in predictions.items()]
    deciding = None if by in OVERALL else averages[0]
    best = max(models, key=lambda model: model.overall[by, deciding].value)
    comparisons = {
        name: compare_models(truth, predictions[best.name], predicted, by, level=level, **arguments(deciding))
        for name, predicted in predictions.items()
        if name != best.name
    }
    guess = Confusion(truth, always)
    baseline = {(name, average): float(guess.score(name, **arguments(average))) for name, average in keys}
    return Assessment(classes, support, positive, by, level, models, best, comparisons, majority, baseline)
