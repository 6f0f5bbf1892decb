"""One of RapidFuzz's scorers, or a user's function in its place, and the figures that follow from its values."""

import functools
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from howalike.backends.strings.prices import Prices
from howalike.inputs.sequences import lengths_of
from howalike.kernels.goal import Goal
from howalike.kernels.strings.alignment import Move
from howalike.kernels.strings.rows import similarity_of, to_similarities, worst

LONGEST_PAIR = 2**24  # cells of an edit table. Past this, our kernels hear Ctrl-C, and may need only a band of them.
BANDED_CELLS = 2**34  # that RapidFuzz aligns in about a second at worst, with the GIL held


@functools.cache
def rapidfuzz() -> Any:
    """An import statement, even of what is loaded, takes as long as comparing several pairs."""
    import rapidfuzz

    return rapidfuzz


def _without_options(function: Callable[[Any, Any], int], a: Any, b: Any, **options: Any) -> int:
    return function(a, b)


class StringScorer:
    """`source` is a module of `rapidfuzz.distance` by name, or a function.

    With `prices` it gives the cost of some edits. Without, it gives a similarity, and the distance is 1 less that.
    """

    def __init__(self, source: Any, prices: Prices | None) -> None:
        self.source, self.prices, self.dtype = source, prices, prices.dtype if prices else np.float64
        self.available = prices is None or (prices.whole and not prices.letters)  # RapidFuzz has no other costs.
        self.options: dict[str, Any] = {}
        if prices and source == "Levenshtein" and self.available and prices.dearest != (1, 1, 1):
            self.options["weights"] = tuple(map(int, prices.dearest))
        self.cell_cost = 32 if self.options else 1  # Only with the usual costs does it fill many cells at a time.

    def function(self, name: str) -> Callable[..., Any]:
        if not isinstance(self.source, str):
            return partial(_without_options, self.source)
        return getattr(getattr(rapidfuzz().distance, self.source), name)

    @functools.cached_property
    def _measure(self) -> Callable[..., Any]:
        return self.function("distance" if self.prices else "similarity")

    def keywords(self, function: str | None = None) -> dict[str, Any]:
        """For `rapidfuzz.process`."""
        return {"scorer": self.function(function) if function else self._measure, "scorer_kwargs": self.options or None}

    def search_by(self, goal: Goal) -> tuple[str, float, bool]:
        """The function to search by; its cutoff, which leans towards keeping a pair; and if its best are the goal's."""
        if self.prices is None:
            return "distance", min(goal.farthest("complement") + 1e-9, 1), True
        needs_similarity = goal.min_similarity > 0 or goal.by_similarity
        if needs_similarity and goal.max_distance == np.inf:
            return "normalized_similarity", max(goal.min_similarity - 1e-9, 0), goal.by_similarity
        return "distance", int(min(goal.max_distance * self.prices.scale * (1 + 1e-9), 2**40)), not needs_similarity

    def finish(self, values: np.ndarray, a: list, b: list, similarity: bool) -> np.ndarray:
        """Distances or similarities, from the scorer's values for a against b: row by row, or as a matrix."""
        if self.prices is None:
            return values if similarity else 1 - values
        if not similarity:
            return self.prices.distances(values)
        out, widths = (
            (values[:, None].copy(), lengths_of(b)[:, None]) if values.ndim == 1 else (values, lengths_of(b)[None])
        )
        to_similarities(self.prices.dearest, lengths_of(a), widths, out)
        return out.reshape(values.shape)

    def pair(self, a: Any, b: Any) -> tuple[float, float] | None:
        """Of two cleaned sequences, unless they are for our own kernels."""
        m, n, prices = len(a), len(b), self.prices
        if m * n >= LONGEST_PAIR or not self.available:
            return None
        value = self._measure(a, b, **self.options) if self.options else self._measure(a, b)
        if prices is None:
            return 1 - value, value
        return value if prices.scale == 1 else value / prices.scale, similarity_of(value, worst(prices.dearest, m, n))

    def moves(self, a: Any, b: Any) -> list[Move] | None:
        """A cheapest way from a to b, unless RapidFuzz would take too much memory or hold up Ctrl-C."""
        banded = self.source == "Levenshtein" and not self.options  # Only then is its memory linear.
        if not self.available or len(a) * len(b) >= (BANDED_CELLS if banded else LONGEST_PAIR // self.cell_cost):
            return None
        return self.function("editops")(a, b, **({"score_hint": 64} if banded else self.options)).as_list()


class RatioScorer(StringScorer):
    """`source` is the name of a function in `rapidfuzz.fuzz`, which gives a similarity from 0 to 100."""

    def __init__(self, source: str) -> None:
        super().__init__(source, None)
        self.cell_cost = 1 if source == "ratio" else 16

    def function(self, name: str) -> Callable[..., Any]:
        return getattr(rapidfuzz().fuzz, self.source)

    def search_by(self, goal: Goal) -> tuple[str, float, bool]:
        return "similarity", max(100 * (1 - goal.farthest("complement")) - 1e-3, 0), True

    def finish(self, values: Any, a: Any, b: Any, similarity: bool) -> Any:
        return (values if similarity else 100 - values) / 100

    def pair(self, a: Any, b: Any) -> tuple[float, float] | None:
        if len(a) * len(b) >= LONGEST_PAIR:
            return None
        value = self._measure(a, b)
        return self.finish(value, a, b, False), self.finish(value, a, b, True)
