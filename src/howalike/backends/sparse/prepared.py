"""Bags of numbered tokens, and the choice of a way to search them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np

from howalike.backends.base import FEW_PAIRS, Candidates, Filler, Prepared, Scores, Workload
from howalike.backends.sparse.encoder import FEW_QUERIES, BagRules, Encoder
from howalike.backends.tiles import search_exact_tiles
from howalike.inputs.collection import Collection
from howalike.kernels.copies import first_copies, first_with_labels
from howalike.kernels.goal import Goal
from howalike.kernels.sparse import columns, flags, join, postings, scan, scoring
from howalike.kernels.sparse.rows import Bags
from howalike.learning.frequencies import Frequencies

_JOIN_DICE = 0.599  # below which too many tokens of a row could be the first that it shares
_JOIN_ITEMS = 50  # for each query, past which listing all the items afresh is not repaid
_FLAG_ROWS = 4000  # of queries, and of items, that repay turning weights into flags
_DEEP = 100  # items for each of the k places, below which a bound skips little


@dataclass(eq=False, repr=False)
class Sparse(Prepared):
    rows: Bags
    encoder: Encoder
    universe: float = 0.0  # how many members there could be, for a metric that counts those in neither item

    few_queries = FEW_QUERIES

    @classmethod
    def of(cls, rules: BagRules, items: Collection, workload: Workload, idf: Frequencies | bool = False) -> Self:
        encoder = Encoder(rules, items, workload, idf)
        return cls(encoder.items, workload, encoder)

    def encode(self, queries: Collection) -> Self:
        return replace(self, rows=self.encoder.encode(queries))

    def score(self, queries: Self, left: np.ndarray, right: np.ndarray) -> Scores:
        formula, longest = self.encoder.rules.formula, self.encoder.longest
        return Scores(*scoring.score(formula, self.universe, longest, queries.rows, self.rows, left, right))

    @cached_property
    def _postings(self) -> postings.Postings:
        counts = postings.frequencies(self.rows, len(self.encoder.ranks))
        return postings.invert(self.rows, counts, np.ones(len(self)), np.float64)

    def _is_small(self, queries: Self) -> bool:
        few = len(queries) <= FEW_QUERIES and not self.workload.reused
        return (few or len(queries) * len(self) <= FEW_PAIRS) and not self.workload.strategy

    def fill(self, queries: Self, similarity: bool) -> Filler:
        a, b = queries.rows, self.rows
        if self._is_small(queries) or a.exponents.any() or b.exponents.any():
            return super().fill(queries, similarity)
        fill = partial(postings.filler(self.encoder.rules.formula), a, b, self._postings, self.universe, similarity)
        return Filler(lambda *tile: fill(np.empty(self.encoder.longest + 1), *tile))

    def choose(self, queries: Self, goal: Goal) -> str:
        """The strategy for a search.

        A few queries are scored against "every pair", with nothing built. At a high threshold, the "join" compares
        only rows that share one of their rarest tokens, and takes time in step with the pairs that it finds. For the
        best k or a low threshold, the "scan" bounds each query against every item, a register of items at a time. It
        needs a monotone metric, and a k small enough to prune by. Among many short texts, "flags" bound a cosine in
        bytes, which is quicker. What remains goes through "tiles" of exact counts; or, as weights would round
        otherwise there, pair by pair again.
        """
        rules, forced, items = self.encoder.rules, self.workload.strategy, len(self)
        if self._is_small(queries):
            return "every pair"
        if forced not in (None, "large"):
            return forced
        joinable = self._least_dice(goal) >= _JOIN_DICE and len(self.encoder.ranks) < join.MOST_TOKENS
        if joinable and not goal.k and len(queries) * _JOIN_ITEMS > items:
            return "join"
        large = forced or min(len(queries), items) >= _FLAG_ROWS
        if goal.k and large and rules.formula.unit and self.encoder.is_positive(queries.rows) and self._flagged:
            return "flags"
        deep = not rules.weighted and goal.k * _DEEP > items and not forced
        if not deep and self._scanned is not None and columns.fits_float32(queries.rows, rules.formula):
            return "scan"
        return "every pair" if rules.weighted else "tiles"

    def candidates(self, queries: Self | None, goal: Goal) -> Iterator[Candidates]:
        asking, rows = (self, None) if queries is None else (queries, queries.rows)
        formula = self.encoder.rules.formula
        match self.choose(asking, goal):
            case "join":
                return join.join(rows, self.rows, formula, self._least_dice(goal))
            case "flags":
                assert self._flagged is not None
                return flags.search(asking.rows, self._flagged, formula, goal)
            case "scan":
                assert self._scanned is not None
                positive, farthest = self.encoder.is_positive(asking.rows), goal.farthest("complement")
                return scan.scan(rows, self._scanned, formula, self.universe, positive, farthest, goal.k)
            case "tiles":
                return search_exact_tiles(self, queries, goal, cost=64 + 3 * len(self._postings.rows) / len(self))
        return super().candidates(queries, goal)

    def _least_dice(self, goal: Goal) -> float:
        farthest = goal.farthest("complement")
        return self.encoder.rules.least_dice(1 - farthest) if farthest < 1 else 0.0

    @cached_property
    def _scanned(self) -> columns.Scanned | None:
        rules = self.encoder.rules
        bounded = rules.monotone and self.universe < 2**40  # Beyond that, Matthews overflows float32.
        if not (bounded and columns.fits_float32(self.rows, rules.formula)):
            return None
        return columns.prepare(self.rows, len(self.encoder.ranks), rules.formula)

    @cached_property
    def _flagged(self) -> list[flags.Flagged] | None:
        return flags.prepare(self.rows, len(self.encoder.ranks))

    def __len__(self) -> int:
        return len(self.rows.totals)

    def __getitem__(self, chosen: np.ndarray) -> Self:
        return replace(self, rows=self.rows.take(chosen))

    @property
    def usable(self) -> np.ndarray:
        return self.rows.totals > 0

    @property
    def first_copies(self) -> np.ndarray:
        rows = self.rows
        first = first_copies(rows.tokens, rows.starts, rows.ends)
        if len(rows.weights) and len(again := np.flatnonzero(np.bincount(first)[first] > 1)):
            by_weight = first_copies(rows.weights, rows.starts[again], rows.ends[again])
            first[again] = again[first_with_labels(first[again], by_weight, rows.exponents[again])]
        return first
