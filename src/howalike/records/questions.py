"""The pairs of rows whose answers would help most, in order."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from howalike.records.clustering import Links
from howalike.records.duplicates import Duplicates
from howalike.records.matches import Matches
from howalike.records.scoring.competition import to_probabilities

MAX_QUESTIONS = 200
_TEMPERATURE = 2.0  # On a new table the model is wrong more often than its log odds say.
_MAX_MARGIN = 8.0  # log odds from the threshold, beyond which nothing is asked


def _estimate_error_rates(logits: NDArray[np.floating], threshold: float) -> NDArray[np.floating]:
    margins = abs(logits - min(threshold, _MAX_MARGIN))
    return np.where(margins < _MAX_MARGIN, to_probabilities(-margins / _TEMPERATURE), 0)


def _rate_links(result: Duplicates) -> pl.DataFrame:
    """Two groups are asked about by their cores, since a row at the edge of one may leave it with the answer."""
    clustering = result.grouping.clustering
    links = Links.concatenate([clustering.merges, clustering.rejected])
    first_rows = result.grouping.nodes.find_first_rows()
    left = first_rows[links.left]
    right = first_rows[links.right]
    values = _estimate_error_rates(links.heights, result.config.threshold) * np.sqrt(links.pair_counts)
    values *= ~result.decisions.parts(left, right, result.group) & ~result.decisions.joins(left, right)
    return pl.DataFrame({"left": np.minimum(left, right), "right": np.maximum(left, right), "value": values})


def _rate_matches(result: Matches) -> pl.DataFrame:
    best = result.best.unique("record", keep="first", maintain_order=True)
    return best.select("left", "right", value=_estimate_error_rates(best["logit"].to_numpy(), result.config.threshold))


def select_questions(result: Duplicates | Matches) -> list[tuple[int, int]]:
    pairs = _rate_links(result) if isinstance(result, Duplicates) else _rate_matches(result)
    pairs = pairs.filter(pl.col("value") > 0).sort("value", descending=True, maintain_order=True)
    return pairs.head(MAX_QUESTIONS).select("left", "right").rows()
