"""How a pair's log odds compare with those of its two records' other candidates."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from howalike.records.comparison import Pairs

Floats = NDArray[np.float32]
MIN_LOGIT = -6.0  # A candidate below it counts as none.
MAX_LOGIT = 10.0
COMPETITION_FEATURE_COUNT = 9


def to_probabilities(logits: NDArray[np.floating]) -> NDArray[np.floating]:
    """The logistic function. It is written out because importing scipy.special would slow every start."""
    return 0.5 + 0.5 * np.tanh(0.5 * logits)


class Competition(NamedTuple):
    """For each record, a summary of the log odds of its candidates."""

    best: Floats
    second_best: Floats
    probability_sums: Floats

    @classmethod
    def from_candidates(cls, pairs: Pairs, logits: Floats, record_count: int) -> Self:
        records = np.concatenate(pairs)[np.tile(logits > MIN_LOGIT, 2)]
        logits = np.tile(logits[logits > MIN_LOGIT].clip(max=MAX_LOGIT), 2)
        best, second_best = np.full((2, record_count), MIN_LOGIT, np.float32)
        np.maximum.at(best, records, logits)
        is_best = logits == best[records]
        np.maximum.at(second_best, records[~is_best], logits[~is_best])
        is_tied = np.bincount(records[is_best], minlength=record_count) > 1
        sums = np.bincount(records, to_probabilities(logits), record_count).astype(np.float32)
        return cls(best, np.where(is_tied, best, second_best), sums)

    def compute_features(
        self, pairs: Pairs, logits: Floats, is_candidate: NDArray[np.bool_] | bool, is_linkage: bool
    ) -> Floats:
        """Return the features of `pairs`. A pair that `is_candidate` is in the summary, so it is taken out."""
        is_included = is_candidate & (logits > MIN_LOGIT)
        logits = logits.clip(MIN_LOGIT, MAX_LOGIT)
        sides = []
        for records in pairs:
            is_best = is_included & (logits >= self.best[records])
            competitor = np.where(is_best, self.second_best[records], self.best[records])
            other_matches = np.maximum(self.probability_sums[records] - is_included * to_probabilities(logits), 0)
            sides.append(np.stack([competitor / 6, np.tanh((logits - competitor) / 2), np.log1p(other_matches)], 1))
        left, right = sides
        return np.hstack([np.minimum(left, right), np.maximum(left, right), (left - right) * is_linkage])
