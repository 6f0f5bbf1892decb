"""Whether one model is better than another on the same rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from howalike.inputs.labels import Labels, read_labels, require_rows
from howalike.kernels.labels.margins import one_against_rest
from howalike.tasks.classifiers import formulas, resampling
from howalike.tasks.classifiers.choices import positive_class
from howalike.tasks.classifiers.formulas import Average, Plan, ScoreName
from howalike.tasks.classifiers.resampling import Interval
from howalike.tasks.classifiers.tally import count, numbered, places_of


@dataclass(frozen=True, repr=False)
class Comparison:
    """Two models' scores on the same rows.

    Attributes
    ----------
    a, b, difference : float
    interval : tuple
        That of the difference.
    p_value : float
        Two-sided.

    Examples
    --------
    >>> ha.compare_models([1, 0] * 50, [1, 0] * 50, [1, 1] * 50).p_value < 0.01
    True
    """

    by: str
    a: float
    b: float
    interval: Interval
    p_value: float

    @property
    def difference(self) -> float:
        """The score of `a` less that of `b`."""
        return self.a - self.b

    def __repr__(self) -> str:
        low, high = self.interval
        return (
            f"<Comparison: {self.by} a - b = {self.difference:.4g} ({low:.4g} to {high:.4g}), p = {self.p_value:.2g}>"
        )


def compare_models(
    y_true: Any,
    a: Any,
    b: Any,
    by: ScoreName = "matthews",
    seed: Any = 0,
    *,
    level: float = 0.95,
    average: Average = None,
    pos_label: Any = None,
) -> Comparison:
    """The score of the predictions `a` less that of `b`, and how sure its sign is.

    Both models are scored on each resampled table, so the luck that they share cancels.

    Parameters
    ----------
    y_true, a, b : list, array or column
        The truth, and the two models' predictions.
    by : str
        The score: "matthews", "accuracy", "balanced_accuracy", "jaccard", "precision", "recall", "f1", "f2"...
    seed : int or None
        For the resampling.
    level : float
        The interval's confidence.
    average : str, optional
        By default the positive class's score for two classes, and otherwise the macro average.
    pos_label : label, optional
        The positive class. By default, the one that says yes to the other's no.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> ha.compare_models([1, 0] * 50, [1, 0] * 50, [1, 1] * 50, by="accuracy").difference
    0.5
    """
    by, level = formulas.score_named("by", by), resampling.check_level(level)
    average = formulas.choose("average", average, formulas.AVERAGES)
    given = require_rows(read_labels(y_true, "y_true"))
    resampling.require_independent_rows(resampling.shape_if_masks(given.shape))
    labels, (truth, first, second) = numbered(given, read_labels(a, "a"), read_labels(b, "b"))
    joint = count(Labels("", truth * len(labels) + first, truth.shape), Labels("", second, truth.shape))
    cells = [*np.divmod(joint.labels[joint.rows], len(labels)), joint.labels[joint.columns]]
    used, codes = np.unique(cells, return_inverse=True)
    labels, real, size = labels[used], list(codes), max(2, len(used))
    average = average or ("binary" if size == 2 or pos_label is not None else "macro")
    if by == "balanced_accuracy":
        plans = [Plan("recall", "macro", np.unique(real[0]))] * 2
    elif average == "binary" and by not in formulas.OVERALL:
        plans = [Plan(by, average, places_of([positive_class(labels.tolist(), pos_label)], labels))] * 2
    else:
        plans = [Plan(by, average, np.union1d(real[0], model)) for model in real[1:]]
    (rows, *models), imagined = resampling.smoothed(real, np.arange(size))

    def scores(tables: np.ndarray) -> list[np.ndarray]:
        return [plan.score(one_against_rest(rows, columns, tables, size)) for plan, columns in zip(plans, models)]

    of_a, of_b = (float(value[0]) for value in scores(np.append(joint.counts, 0 * imagined)[None]))
    sizes = np.append(joint.counts, imagined)
    draws = resampling.draw(lambda tables: np.subtract(*scores(tables)), sizes, sizes, seed)
    against = np.count_nonzero(draws * np.sign(of_a - of_b) <= 0)
    p_value = min(1.0, 2 * (int(against) + 1) / (len(draws) + 1))
    return Comparison(by, of_a, of_b, resampling.interval_of(draws, of_a - of_b, level), p_value)
