"""What a search is after, in the one form that operations, backends and kernels all read."""

import math
from typing import Any, Literal, NamedTuple

import numpy as np

Conversion = Literal["complement", "reciprocal", "negative"]  # the similarity is 1 - d, 1 / (1 + d) or -d


class Goal(NamedTuple):
    """Pairs that meet both thresholds and, unless `k` is 0, only each query's best k of those."""

    min_similarity: float = -math.inf
    max_distance: float = math.inf
    k: int = 0
    by_similarity: bool = False  # rank by it, for a metric whose distance would give another order

    def met_by(self, scores: Any) -> np.ndarray:
        """Which of some pairs, whose `scores` have a `distance` and a `similarity`, meet both thresholds."""
        return (scores.similarity >= self.min_similarity) & (scores.distance <= self.max_distance)

    def rank(self, scores: Any) -> np.ndarray:
        """A value for each pair, of which the lowest is best."""
        return -scores.similarity if self.by_similarity else scores.distance

    def farthest(self, conversion: Conversion) -> float:
        """A distance that no pair which meets both thresholds exceeds, rounding included."""
        least = self.min_similarity
        if conversion == "negative":
            reach = -least
        elif conversion == "complement":
            reach = (1 - least) + 1e-15 * (1 + abs(least))
        else:
            reach = (1 + 2e-15) / least - 1 if least > 0 else math.inf
        return min(self.max_distance, reach)
