"""Every close pair of rows, in one table or between two."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from howalike.backends.base import Workload
from howalike.inputs.joining import take
from howalike.kernels.goal import Goal
from howalike.metrics.base import Metric
from howalike.operations.results import Pairs
from howalike.records.exact.rules import Rules
from howalike.records.exact.sides import Side
from howalike.records.exact.thresholds import SAMPLED, about, around, describe_alternatives, describe_goal, goal_from
from howalike.records.options import Options
from howalike.records.partition_keys import compute_optional_key_ids
from howalike.tables.original import Original
from howalike.tables.table import Table
from howalike.wording import plural

_PART = 2**18  # pairs whose cells are held at once


@dataclass(frozen=True)
class ClosePairs:
    left: Side
    right: Side  # the same, for one table
    metric: Metric
    goals: list[Goal]  # a looser one, the one asked for, and a stricter one
    pairs: Pairs
    search: Callable[[np.ndarray, Goal], Pairs]  # for some left rows

    @functools.cached_property
    def different_numbers(self) -> np.ndarray | None:
        if self.left.coded is None or self.right.coded is None:
            return None
        texts = [self.left.coded] if self.right is self.left else [self.left.coded, self.right.coded]
        return Rules(*texts).differ(self.pairs.left, self.pairs.right)

    def parts(self) -> Iterator[Original]:
        pairs, different = self.pairs, self.different_numbers
        left = self.left.table.original.prefixed("left_", self.left.shown_columns)
        right = self.right.table.original.prefixed("right_", self.right.shown_columns)
        for part in (slice(start, start + _PART) for start in range(0, max(len(pairs), 1), _PART)):
            rows = Original(
                pl.DataFrame({"left": pairs.left[part] + 1, "right": pairs.right[part] + 1}), encoding=left.encoding
            )
            scores = pl.DataFrame({"similarity": pairs.similarity[part], "distance": pairs.distance[part]})
            scores = scores if different is None else scores.with_columns(different_numbers=different[part])
            yield rows.beside(left.take(pairs.left[part]), right.take(pairs.right[part]), scores)

    def _other_counts(self) -> list[str]:
        """At the looser goal and at the stricter one. In a large table, a sample of its rows tells the former."""
        count, stricter = len(self.left.items), plural(int(self.goals[2].met_by(self.pairs).sum()), "pair")
        rows = np.sort(np.random.default_rng(0).permutation(count)[:SAMPLED])
        try:
            found = self.search(rows, self.goals[0])
        except ValueError:
            return ["too many pairs to hold", stricter]
        once = (rows[found.left] < found.right) | (self.right is not self.left)  # In one table, each comes both ways.
        known, more = len(self.pairs), int((once & ~self.goals[1].met_by(found)).sum())
        if count > SAMPLED:
            return [about(known + more * count / SAMPLED, known, "pair"), stricter]
        return [plural(known + more, "pair"), stricter]

    def sentences(self) -> Iterator[str]:
        yield f"{self.left.compared(self.right, self.metric)}, at {describe_goal(self.goals[1])}."
        (looser, stricter), own = self._other_counts(), plural(len(self.pairs), "pair")
        yield f"{own}. {describe_alternatives(self.goals, [looser, own, stricter])}"


def pairs(table: Table, other: Table | None, options: Options) -> ClosePairs:
    left = Side.of(table, options)
    right, metric = left if other is None else left.facing(other, options), left.metric_for(options)
    goals, queries = around(goal_from(metric, options), metric, left), None if other is None else left.items
    keys = (
        compute_optional_key_ids(options.same, table)
        if other is None
        else compute_optional_key_ids(options.same, table, other)
    )
    segment = options.engine.segment(right.items, metric, Workload.of(right.items, queries))

    def search(rows: np.ndarray, goal: Goal) -> Pairs:
        return segment.search(take(left.items, rows), goal, keys and [keys[0][rows], keys[-1]])

    return ClosePairs(left, right, metric, goals, segment.search(queries, goals[1], keys), search)
