"""RapidFuzz's ratios, from 0 to 1. Each distance is 1 less the ratio."""

import functools

from howalike.backends.base import Prepared, Workload
from howalike.backends.strings.scorer import RatioScorer, StringScorer
from howalike.inputs.collection import DESCRIPTIONS, Collection
from howalike.metrics.base import Metric
from howalike.metrics.sequences import SequenceMetric


class FuzzMetric(SequenceMetric):
    """`scorer` is the name of a function in `rapidfuzz.fuzz`."""

    two_orders = False
    distance_range = 0.0, 1.0
    cuts_words = True

    @functools.cached_property
    def _scorer(self) -> StringScorer:
        return RatioScorer(self.scorer)

    def pair(self, a: object, b: object) -> tuple[float, float]:
        return super().pair(a, b) if isinstance(a, str) or not self.cuts_words else Metric.pair(self, a, b)

    def prepare(self, items: Collection, workload: Workload) -> Prepared:
        if self.cuts_words and items.kind in ("lists", "array"):
            kind = DESCRIPTIONS[items.kind]
            raise TypeError(f"{self.name} cuts text into words, but {items.name} holds {kind}. Use ' '.join(words).")
        return super().prepare(items, workload)


class Ratio(FuzzMetric):
    """The share of both texts' letters that are in a longest common subsequence."""

    names, scorer, cuts_words = ("ratio",), "ratio", False


class PartialRatio(FuzzMetric):
    """The ratio of the shorter text to the part of the longer that fits it best."""

    names, scorer, cuts_words = ("partial_ratio",), "partial_ratio", False


class TokenSortRatio(FuzzMetric):
    """The ratio of the texts with their words sorted."""

    names, scorer = ("token_sort_ratio",), "token_sort_ratio"


class TokenSetRatio(FuzzMetric):
    """The best ratio among three texts: the shared words, and those with the other words of each side after them."""

    names, scorer = ("token_set_ratio",), "token_set_ratio"


class WRatio(FuzzMetric):
    """The best of the other ratios, each with a discount that depends on how far the lengths differ."""

    names, scorer = ("wratio",), "WRatio"
