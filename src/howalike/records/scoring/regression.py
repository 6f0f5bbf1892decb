"""Logistic regression with a standard normal prior on each coefficient."""

import numpy as np
from numpy.typing import NDArray

from howalike.records.scoring.competition import to_probabilities

_NEWTON_STEPS = 30
_MIN_CURVATURE = 0.02  # which damps the steps


def fit_logistic_regression(
    design: NDArray[np.floating], labels: NDArray, offsets: NDArray | float = 0, weights: NDArray | float = 1
) -> NDArray[np.float64]:
    """Return the coefficients that predict `labels` from log odds of `offsets` + `design` @ coefficients."""
    coefficients = np.zeros(design.shape[1])
    for _ in range(_NEWTON_STEPS):
        probabilities = to_probabilities(design @ coefficients + offsets)
        curvatures = np.maximum(probabilities * (1 - probabilities), _MIN_CURVATURE) * weights
        hessian = (design.T * curvatures) @ design + np.eye(len(coefficients))
        step = np.linalg.solve(hessian, ((probabilities - labels) * weights) @ design + coefficients)
        coefficients -= step / max(np.abs(step).max(), 1)
    return coefficients
