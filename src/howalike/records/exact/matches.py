"""Each row's best match in a second table, by an exact search, and how far to trust it."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from howalike.backends.base import Scores, Workload
from howalike.inputs.keys import Keys
from howalike.kernels.goal import Goal
from howalike.metrics.base import Metric
from howalike.operations.results import Neighbors
from howalike.records.exact import indexes
from howalike.records.exact.rules import Rules
from howalike.records.exact.sides import Side
from howalike.records.exact.thresholds import around, describe_alternatives, describe_goal, match_goals
from howalike.records.explanation import PairExplanation
from howalike.records.matched import Matched
from howalike.records.options import Options
from howalike.records.partition_keys import compute_optional_key_ids, format_unpartnered_rows
from howalike.runtime.machine import require_memory
from howalike.tables.table import Table
from howalike.wording import plural

CLEAR_MARGIN = 0.05

_RIVALS = 12  # neighbours that bear on a row's status, however many are shown
_CANDIDATE_BYTES = 200  # at the peak of ranking, judging and listing them


@dataclass(frozen=True)
class BestRows:
    """Each left row's nearest right rows, best first."""

    index: np.ndarray
    scores: Scores
    conflicts: np.ndarray  # the two rows have different codes or places
    has_units: bool  # then a gap in similarity says nothing, and distances are compared by their ratio

    @classmethod
    def of(cls, found: Neighbors, left: pl.Series | None, right: pl.Series | None, metric: Metric) -> BestRows:
        """`left` and `right` are the two sides' texts, if their codes count."""
        conflicts, (rows, places) = np.zeros(found.index.shape, bool), np.nonzero(found.found)
        if left is not None and right is not None and len(rows):
            shown, which = np.unique(found.index[rows, places], return_inverse=True)
            conflicts[rows, places] = Rules(left, right[shown]).conflict(rows, which)
        # Among equals, as Cola 1.5L and Cola 15L are without their punctuation, the same code wins.
        ties = np.cumsum(np.diff(found.similarity, prepend=np.nan) != 0, axis=1)
        order = np.argsort(2 * ties + (conflicts | (np.arange(ties.shape[1]) >= _RIVALS)), axis=1, kind="stable")
        columns = found.index, found.distance, found.similarity, conflicts
        index, distance, similarity, conflicts = (np.take_along_axis(column, order, 1) for column in columns)
        has_units = metric.distance_range[1] == np.inf and not metric.two_orders
        return cls(index, Scores(distance, similarity), conflicts, has_units)

    @property
    def margins(self) -> np.ndarray:
        """Each one's similarity less the next one's."""
        return np.diff(-np.nan_to_num(self.scores.similarity), append=0) + 0.0  # never -0.0

    def statuses(self, worth_showing: Goal, sure: Goal) -> np.ndarray:
        """Only a best candidate is a `match`: if it is sure, and well ahead of each rival that its codes allow."""
        (distance, similarity), passed_over = self.scores, self.conflicts | (self.index < 0)
        if self.has_units:
            rival = np.where(passed_over, np.inf, distance)[:, 1:_RIVALS].min(axis=1, initial=np.inf)
            with np.errstate(invalid="ignore"):  # inf against inf, for a row with no candidate
                clear = rival - distance[:, 0] > CLEAR_MARGIN * abs(distance[:, 0])
        else:
            rival = np.where(passed_over, -np.inf, similarity)[:, 1:_RIVALS].max(axis=1, initial=-np.inf)
            clear = (similarity[:, 0] - rival >= CLEAR_MARGIN) | ((distance[:, 0] == 0) & (rival < 1))
        statuses = np.where(worth_showing.met_by(self.scores), "ambiguous", "none")
        statuses[sure.met_by(self.scores)[:, 0] & clear & ~self.conflicts[:, 0], 0] = "match"
        return statuses


@dataclass(frozen=True)
class Matches(Matched):
    left: Side
    right: Side
    metric: Metric
    best: BestRows
    statuses: np.ndarray  # a column for each of the best
    sure: Goal
    remark: str  # on the goal for rows that are only shown
    top: int
    keys: Keys

    @property
    def tables(self) -> list[Table]:
        return [self.left.table, self.right.table]

    @functools.cached_property
    def verdicts(self) -> pl.DataFrame:
        listed = self.statuses[:, : self.top] != "none"
        listed[:, 0] = True
        rows, _ = at = np.nonzero(listed)
        verdicts = pl.DataFrame(
            {
                "right": self.best.index[at],
                "similarity": self.best.scores.similarity[at],
                **({"distance": self.best.scores.distance[at]} if self.left.numeric else {}),
                "margin": self.best.margins[at],
                "status": self.statuses[at],
            }
        ).with_columns(pl.when(pl.col("status") != "none").then(pl.exclude("status")))
        return verdicts.with_columns(left=rows)

    @property
    def columns(self) -> pl.DataFrame:
        return self.left.described

    def explain(self, row: int, other: int) -> PairExplanation:
        return self.left.explained(row, self.right, other, self.metric)

    def sentences(self) -> Iterator[str]:
        goals = around(self.sure, self.metric, self.left)
        counts = [plural(int((self.best.statuses(goal, goal)[:, 0] == "match").sum()), "match") for goal in goals]
        ambiguous, none = ((self.statuses[:, 0] == status).sum() for status in ("ambiguous", "none"))
        yield f"{self.left.compared(self.right, self.metric)}, at {describe_goal(self.sure)}."
        yield f"{plural(len(self.statuses), 'row')}: {counts[1]}, {ambiguous:,} ambiguous, {none:,} none.{self.remark}"
        if alternatives := describe_alternatives(goals, counts):
            yield alternatives
        yield from format_unpartnered_rows(self.keys)


def match(table: Table, other: Table | Path, options: Options) -> Matches:
    """`other` is a table, or the path of a saved index."""
    if isinstance(other, Path):
        right, metric = indexes.load(other, options.allow_different_numbers)
        indexes.check_metric(right, metric, options)
        if options.right_on and list(map(right.table.column, options.right_on)) != right.columns:
            raise ValueError(f"the index is of {right}. Leave out `right_on`, or make a new index.")
        left = indexes.alike(right, metric, table, options)
    else:
        left = Side.of(table, options)
        right, metric = left.facing(other, options), left.metric_for(options)
    sure, shown, remark = match_goals(metric, options, left)
    top, keys = options.top, compute_optional_key_ids(options.same, table, right.table)
    depth = max(min(top, len(right.table)) + 1, _RIVALS)
    what = f"{plural(top, 'candidate')} for each of {plural(len(table), 'row')}"
    require_memory(_CANDIDATE_BYTES * depth * len(table), what, "Lower `top`, or split the first file.")
    # Rivals a little below the threshold still bear on a margin, so the search itself has none.
    goal = Goal(k=depth, by_similarity=metric.two_orders and options.max_distance is None)
    segment = options.engine.segment(right.items, metric, Workload.of(right.items, left.items))
    found = segment.search(left.items, goal, keys)
    best = BestRows.of(found, left.coded, right.coded, metric)
    return Matches(left, right, metric, best, best.statuses(shown, sure), sure, remark, top, keys)
