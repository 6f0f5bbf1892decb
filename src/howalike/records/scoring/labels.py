"""What the user's answers on some pairs imply about the others."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from howalike.kernels.records.layout import EXTRA_NUMBER, EXTRA_WORD, OTHER_NUMBER, OTHER_WORD
from howalike.records.scoring.competition import Floats
from howalike.records.scoring.regression import fit_logistic_regression

Differences = NDArray[np.uint16]
_MAX_DOUBTFUL_LOGIT = 4.0  # An answer against a surer prediction is an exception, and no guide to other pairs.
_BIAS_DEVIATION = 1.0  # prior standard deviations of the coefficients
_DIFFERENCE_DEVIATION = 0.5
_EMBEDDING_DEVIATION = 0.15
_CHANCE_GAIN = 3.0  # the log likelihood that a fit gains on answers that show nothing
_KINDS = np.array([EXTRA_WORD, EXTRA_NUMBER, OTHER_WORD, OTHER_NUMBER], np.uint16)


def _to_design_matrix(embeddings: Floats, differences: Differences) -> Floats:
    """Each column is scaled by its coefficient's prior deviation."""
    indicators = (differences[:, :, None] & _KINDS > 0).reshape(len(differences), differences.shape[1] * len(_KINDS))
    bias = np.full((len(embeddings), 1), _BIAS_DEVIATION)
    return np.hstack(
        [bias, _DIFFERENCE_DEVIATION * indicators, _EMBEDDING_DEVIATION * np.tanh(embeddings)], dtype=np.float32
    )


def _compute_loss(logits: NDArray[np.floating], is_same: NDArray[np.bool_]) -> float:
    return float(np.logaddexp(0, np.where(is_same, -logits, logits)).sum())


class Correction(NamedTuple):
    """A Bayesian logistic regression on the residual of the network's log odds."""

    coefficients: NDArray[np.float64]
    limits: NDArray[np.float64]  # the lowest and the highest shift among the answered pairs
    unconfirmed: Differences  # per field, the conflicts that no pair answered as the same has

    @classmethod
    def fit(cls, embeddings: Floats, differences: Differences, logits: Floats, is_same: NDArray[np.bool_]) -> Self:
        is_doubtful = abs(logits) <= _MAX_DOUBTFUL_LOGIT
        differences = differences[is_doubtful]
        logits = logits[is_doubtful]
        is_same = is_same[is_doubtful]
        design = _to_design_matrix(embeddings[is_doubtful], differences)
        coefficients = fit_logistic_regression(design, is_same, logits)
        gain = _compute_loss(logits, is_same) - _compute_loss(logits + design @ coefficients, is_same)
        coefficients *= 1 - _CHANCE_GAIN / max(gain - float(coefficients @ coefficients) / 2, _CHANCE_GAIN)
        limits = np.quantile(np.append(design @ coefficients, 0), [0, 1])
        confirmed = np.bitwise_or.reduce(differences[is_same], axis=0)
        return cls(coefficients, limits, ~confirmed & (OTHER_WORD | OTHER_NUMBER))

    def apply(self, embeddings: Floats, differences: Differences, logits: Floats) -> Floats:
        """Answers on misspelled names say nothing of twins, so a pair with a new kind of conflict gains nothing."""
        shifts = np.clip(_to_design_matrix(embeddings, differences) @ self.coefficients, *self.limits)
        shifts = np.where((differences & self.unconfirmed).any(1), np.minimum(shifts, 0), shifts)
        return logits + shifts.astype(np.float32)
