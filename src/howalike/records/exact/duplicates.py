"""The duplicates among a table's rows, by an exact search."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from howalike.inputs.keys import Keys
from howalike.kernels.copies import first_with_labels
from howalike.kernels.goal import Goal
from howalike.metrics.base import Metric
from howalike.operations.dedupe import Deduplicator, Veto
from howalike.operations.results import Groups
from howalike.records.exact.rules import Rules
from howalike.records.exact.sides import Side
from howalike.records.exact.thresholds import SAMPLED, about, around, describe_alternatives, describe_goal, goal_from
from howalike.records.explanation import PairExplanation
from howalike.records.options import Options
from howalike.records.partition_keys import compute_optional_key_ids, format_unpartnered_rows
from howalike.tables.table import Table
from howalike.wording import kept_and_gone, plural


@dataclass(frozen=True)
class Duplicates:
    side: Side
    metric: Metric
    keys: Keys
    goals: list[Goal]  # a looser one, the one asked for, and a stricter one
    groups: Groups
    search: Deduplicator
    chain: bool
    told_apart: bool  # some rows have numbers, letters or places, which count
    regardless: Callable[[], Groups]  # the groups if those did not count

    @property
    def tables(self) -> list[Table]:
        return [self.side.table]

    @property
    def group(self) -> np.ndarray:
        return self.groups.group

    @property
    def keep(self) -> np.ndarray:
        return self.groups.keep

    @property
    def verdicts(self) -> pl.DataFrame:
        return pl.DataFrame({"group": self.group + 1, "similarity": self.groups.similarity, "keep": self.keep})

    @property
    def columns(self) -> pl.DataFrame:
        return self.side.described

    def explain(self, row: int, other: int) -> PairExplanation:
        return self.side.explained(row, self.side, other, self.metric)

    def _counts(self) -> list[str]:
        """The duplicates at each of the goals. For a large table, a sample tells how the others differ from ours."""
        own = int((~self.keep).sum())
        if len(self.search.entries) <= SAMPLED:
            looser, stricter = (self.search.groups(goal, self.chain) for goal in self.goals[::2])
            return [plural(int((~groups.keep).sum()), "duplicate") for groups in (looser, self.groups, stricter)]
        followers = self.search.followers(self.goals, SAMPLED)
        looser, _, stricter = np.clip(own + followers - followers[1], 0, len(self.keep) - 1)
        return [about(looser, own, "duplicate"), plural(own, "duplicate"), about(stricter, own, "duplicate")]

    def sentences(self, dropped_by: str = "") -> Iterator[str]:
        keep, counts = self.keep, self._counts()
        yield f"{self.side.compared(self.side, self.metric)}, at {describe_goal(self.goals[1])}."
        yield kept_and_gone(len(keep), keep.sum(), counts[1], dropped_by)
        if alternatives := describe_alternatives(self.goals, counts):
            yield alternatives
        if self.told_apart:
            yield "Values with different numbers, letters or places are kept apart; see `allow_different_numbers`."
        yield from format_unpartnered_rows(self.keys)


def dedupe(table: Table, options: Options) -> Duplicates:
    side = Side.of(table, options)
    metric = side.metric_for(options)
    goals, given = around(goal_from(metric, options), metric, side), compute_optional_key_ids(options.same, table)
    keys = given[0] if given else None

    rules, blocks, veto = None if side.coded is None else Rules(side.coded), keys, None
    if rules is not None and rules.apply:
        blocks = rules.digits() if keys is None else np.where(keys < 0, -1, first_with_labels(keys, rules.digits()))
        veto = Veto(rules.value_ids[0], rules.differ)
    search = options.engine.deduplicator(side.items, metric, blocks, veto)
    groups = search.groups(goals[1], options.chain)

    def regardless() -> Groups:
        if veto is None:
            return groups
        return options.engine.deduplicator(side.items, metric, keys, None).groups(goals[1], options.chain)

    return Duplicates(side, metric, given, goals, groups, search, options.chain, veto is not None, regardless)
