"""`jaccard_score` and `matthews_corrcoef`, with scikit-learn's signatures and values."""

import reprlib
import warnings
from typing import Any, Literal

import numpy as np

from howalike.inputs.labels import (
    FOR_SETS,
    Labels,
    NotLabels,
    read_both,
    read_weights,
    require_one_kind,
    require_rows,
)
from howalike.metrics.sets import Jaccard
from howalike.tasks.classifiers import formulas
from howalike.tasks.classifiers.choices import positive_class, read_classes
from howalike.tasks.classifiers.formulas import Average
from howalike.tasks.classifiers.multilabel import count_matrices, is_matrix, read_target
from howalike.tasks.classifiers.tally import count_by_class, places_of

_AVERAGES = *formulas.AVERAGES, "samples"
_CHOICES = (
    'Choose average="macro" (every class counts the same), "weighted" (by its true rows), '
    '"micro" (all counts pooled) or None (a score for each class).'
)


def _weights(sample_weight: Any, beside: Labels) -> np.ndarray | None:
    weights = read_weights(sample_weight, beside)
    if weights is not None and not (weights[0] or weights.any()):
        raise ValueError("every sample_weight is zero, and a score needs at least one row that counts.")
    return weights


def _count_rows(truth: Labels, predicted: Labels, sample_weight: Any) -> tuple[np.ndarray, np.ndarray]:
    for side in truth, predicted:
        if len(require_rows(side).shape) > 1 and side.shape[1:] != (1,):
            raise ValueError(
                f"{side.name} has shape {side.shape}, but this score takes one label for each row. If it holds a "
                "column for each class, take its argmax. For masks and images, use Confusion, which takes any shape."
            )
    return count_by_class(truth, predicted, _weights(sample_weight, truth))


def matthews_corrcoef(y_true: Any, y_pred: Any, *, sample_weight: Any = None) -> float:
    """The correlation of the predictions with the truth, from -1 to 1, for two classes or more.

    Guessing scores about 0 however rare a class is. Where either side has only one class, the score is 0.

    Parameters
    ----------
    y_true, y_pred : list, array or column
        The true and the predicted label of each row.
    sample_weight : list of float, optional
        How much each row counts.

    Returns
    -------
    float

    Examples
    --------
    >>> ha.matthews_corrcoef([1, 1, 0, 0], [1, 1, 0, 0])
    1.0
    """
    truth, predicted = read_both(y_true, y_pred)
    return formulas.matthews(_count_rows(truth, predicted, sample_weight)[1]).item()


def jaccard_score(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    pos_label: Any = 1,
    average: Average | Literal["samples"] = "binary",
    sample_weight: Any = None,
    zero_division: Literal["warn", 0, 1] = "warn",
) -> float | np.ndarray:
    """Of the rows that have a class in truth or in the prediction, the share that have it in both.

    Parameters
    ----------
    y_true, y_pred : list, array or column
        The true and the predicted label of each row.
    labels : list, optional
        Picks and orders the classes.
    pos_label : label
        The class that "binary" scores.
    average : str or None
        "binary", "macro", "weighted", "micro", "samples" (by row, for multilabel matrices), or None for each class.
    sample_weight : list of float, optional
        How much each row counts.
    zero_division : 0, 1 or "warn"
        The score of a class that neither side uses. "warn" gives 0 and a warning.

    Returns
    -------
    float or array
        An array by class, if `average` is None.

    Examples
    --------
    >>> ha.jaccard_score([1, 1, 0], [1, 0, 0])
    0.5
    """
    average = formulas.choose("average", average, _AVERAGES)
    if zero_division not in ("warn", 0, 1):
        raise NotLabels(f'zero_division must be 0, 1 or "warn"; got {zero_division!r}.')
    truth, predicted = read_target(y_true, "y_true"), read_target(y_pred, "y_pred")
    classes = None if labels is None or average == "binary" else read_classes(labels, "labels")
    if classes == []:
        raise ValueError("labels is empty. List the classes to score, or leave it out for all of them.")
    if average != "binary" and pos_label not in (None, 1):
        message = f"pos_label={pos_label!r} has no effect with average={average!r}. To score one class, use labels."
        warnings.warn(message, UserWarning, stacklevel=2)

    weights = None
    if is_matrix(truth) or is_matrix(predicted):
        _check_matrices(truth, predicted, average)
        weights = _weights(sample_weight, Labels("y_true", np.empty(0), truth.shape[:1]))
        counts = count_matrices(truth, predicted, classes, average == "samples", weights)
    elif average == "samples":
        raise ValueError(f'average="samples" is for multilabel matrices, and these rows have one label. {_CHOICES}')
    else:
        seen, counts = _count_rows(truth, predicted, sample_weight)
        if average == "binary":
            return _binary(seen.tolist(), counts, pos_label, zero_division)
        if classes is not None:
            require_one_kind("y_true[0]", truth.label(0), "labels[0]", classes[0])
            counts = formulas.of_classes(counts, places_of(classes, seen))

    if zero_division == "warn":
        used = counts[:3].any(axis=0)
        if not (used.any() if average == "micro" else used.all()):
            _warn_undefined("a row with no label" if average == "samples" else "a class with no row")
    undefined = float(zero_division == 1)
    if average == "samples":
        return float(np.average(formulas.score("jaccard", counts, None, undefined)[0], weights=weights))
    value = formulas.score("jaccard", counts, average, undefined)[0]
    return value if average is None else float(value)


def _binary(classes: list, counts: np.ndarray, pos_label: Any, zero_division: Any) -> float:
    if len(classes) > 2:
        raise ValueError(
            f"the labels are multiclass, with the {len(classes):,} classes {reprlib.repr(classes)}, but the default "
            f"average='binary' takes two. {_CHOICES} {FOR_SETS}"
        )
    if (positive := positive_class(classes, pos_label)) in classes:
        top, bottom = Jaccard.ratio(*counts[:, 0, classes.index(positive)].tolist())
        if bottom:
            return top / bottom
    if zero_division == "warn":
        _warn_undefined("a positive class with no row", depth=4)
    return float(zero_division == 1)


def _check_matrices(truth: Any, predicted: Any, average: str | None) -> None:
    if truth.shape != predicted.shape:
        raise ValueError(
            f"y_true has shape {truth.shape} and y_pred has shape {predicted.shape}; they must be equal. "
            "If only one holds a column for each class, take its argmax first."
        )
    if not truth.shape[0]:
        raise ValueError("y_true is empty, and a score needs at least one row.")
    if average == "binary":
        raise ValueError(
            f"the labels are a multilabel matrix, but the default average='binary' takes one label a row. {_CHOICES} "
            'Or choose "samples" (a score for each row, averaged). For masks and images, use Confusion.'
        )


def _warn_undefined(what: str, depth: int = 3) -> None:
    try:
        from sklearn.exceptions import UndefinedMetricWarning as Undefined  # so that users' filters go on working
    except ModuleNotFoundError:
        Undefined = UserWarning

    message = (
        f"Jaccard is ill-defined (0/0) for {what} on either side, and was taken as 0. Set zero_division to choose."
    )
    warnings.warn(message, Undefined, stacklevel=depth)
