"""A filter that spares the network most candidates of a large table.

A pair's pattern tells which fields are missing, equal, similar or different. A sample shows which patterns are hardly
ever promising: by their own counts where they are frequent, and else by a model that is additive over the fields.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from howalike.kernels.records.screening import LEVEL_COUNT, MAX_PATTERN_FIELDS
from howalike.records.scoring.regression import fit_logistic_regression

Patterns = NDArray[np.int64]
MIN_PATTERN_COUNT = 16  # pairs of the sample, from which counts are trusted
_MAX_LOST_FRACTION = 0.002  # of the sample's promising pairs, by the additive model
_PRIOR_DEVIATION = 3.0


def _split_levels(patterns: Patterns) -> Patterns:
    """Return an index of field and level for each pattern and field."""
    fields = np.arange(MAX_PATTERN_FIELDS)
    return (patterns[:, None] >> 2 * fields & LEVEL_COUNT - 1) + LEVEL_COUNT * fields


class Screen(NamedTuple):
    rejected_patterns: Patterns
    level_weights: NDArray[np.float64]
    min_score: float

    @classmethod
    def fit(cls, patterns: Patterns, is_promising: NDArray[np.bool_]) -> Self:
        distinct, inverse, counts = np.unique(patterns, return_inverse=True, return_counts=True)
        promising_counts = np.bincount(inverse, is_promising, len(distinct))
        levels = _split_levels(distinct)
        design = np.zeros((len(distinct), LEVEL_COUNT * MAX_PATTERN_FIELDS))
        np.put_along_axis(design, levels, _PRIOR_DEVIATION, axis=1)
        level_weights = fit_logistic_regression(design, promising_counts / counts, weights=counts)
        scores = level_weights[levels].sum(1)[inverse][is_promising]
        has_enough = len(scores) >= 10 * MIN_PATTERN_COUNT
        min_score = float(np.quantile(scores, _MAX_LOST_FRACTION, method="lower")) if has_enough else -np.inf
        return cls(distinct[(counts >= MIN_PATTERN_COUNT) & (promising_counts == 0)], level_weights, min_score)

    def is_passed(self, patterns: Patterns) -> NDArray[np.bool_]:
        distinct, inverse = np.unique(patterns, return_inverse=True)
        has_min_score = self.level_weights[_split_levels(distinct)].sum(1) >= self.min_score
        return (has_min_score & ~np.isin(distinct, self.rejected_patterns, assume_unique=True, kind="sort"))[inverse]
