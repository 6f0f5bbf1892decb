"""The groups of one table's rows, from its scored candidates."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from howalike.kernels.records import layout
from howalike.kernels.records.clustering import Integers
from howalike.records.clustering import Clustering, Constraints, Logits, cluster_pairs
from howalike.records.comparison import Pairs
from howalike.records.config import RecordConfig
from howalike.records.explanation import (
    PairExplanation,
    compute_field_weights,
    explain_pair,
    format_reasons,
    round_probabilities,
    round_similarities,
)
from howalike.records.preparation import PreparedTables
from howalike.records.results import DOUBTFUL_LOGIT, ModelResult
from howalike.records.review.decisions import Decisions
from howalike.records.scoring.scorer import Scorer
from howalike.wording import kept_and_gone, plural, some_of

_QUESTION_MARGIN = 2.0  # log odds below the doubtful ones, down to which links are kept for questions
_MIN_LEDGER_PAIRS = 20
_CONFLICTS = layout.OTHER_WORD | layout.OTHER_NUMBER | layout.POSSIBLE_TYPO


def _order_pairs(left: NDArray[np.integer], right: NDArray[np.integer]) -> Pairs:
    return Pairs(np.minimum(left, right).astype(np.int32), np.maximum(left, right).astype(np.int32))


class Nodes(NamedTuple):
    """The units of clustering: the records, and then the rows that a decision may separate from their copies."""

    of_rows: Integers
    records: Integers  # per node
    copy_logits: Logits  # per node, the log odds that two of its rows are one entity

    def find_first_rows(self) -> Integers:
        first_rows = np.zeros(len(self.records), np.int64)
        first_rows[self.of_rows[::-1]] = np.arange(len(self.of_rows))[::-1]
        return first_rows


def _score_copies(prepared: PreparedTables, scorer: Scorer) -> Logits:
    record_ids = prepared.record_ids[0]
    repeated = np.flatnonzero(np.bincount(record_ids, minlength=1) > 1).astype(np.int32)
    logits = np.where(prepared.store.is_empty, -np.inf, np.inf).astype(np.float32)
    logits[repeated] = scorer.score_pairs(Pairs(repeated, repeated))
    if prepared.partition_keys is not None:
        logits[record_ids[prepared.partition_keys[0] < 0]] = -np.inf
    return logits


def _make_nodes(record_ids: Integers, copy_logits: Logits, decisions: Decisions, threshold: float) -> Nodes:
    """Give each decided row a node, except the first of a record whose copies are one entity: those follow it."""
    decided_rows = np.union1d(decisions.left, decisions.right)
    first_rows = decided_rows[np.unique(record_ids[decided_rows], return_index=True)[1]]
    separated_rows = np.setdiff1d(decided_rows, first_rows[copy_logits[record_ids[first_rows]] >= threshold])
    node_ids = record_ids.copy()
    node_ids[separated_rows] = len(copy_logits) + np.arange(len(separated_rows))
    records = np.append(np.arange(len(copy_logits)), record_ids[separated_rows])
    return Nodes(node_ids, records, np.append(copy_logits, np.full(len(separated_rows), np.inf, np.float32)))


class _NodeScorer:
    """Scores pairs of nodes, and each pair of records only once."""

    def __init__(self, scorer: Scorer, nodes: Nodes) -> None:
        self.scorer = scorer
        self.nodes = nodes
        self.candidate_logits = scorer.predict_logits(scorer.candidates)
        self._known = [(scorer.candidates.pairs.to_codes(), self.candidate_logits)]

    def limit_logits(self, pairs: Pairs, logits: Logits) -> Logits:
        """A record that does not identify its own copies cannot join another record, nor link two."""
        limits = np.minimum(self.nodes.copy_logits[pairs.left], self.nodes.copy_logits[pairs.right])
        return np.where(limits > 0, logits, np.minimum(logits, limits))

    def score_pairs(self, left: Integers, right: Integers) -> Logits:
        pairs = _order_pairs(self.nodes.records[left], self.nodes.records[right])
        codes = pairs.to_codes()
        logits = np.empty(len(codes), np.float32)
        unknown = np.arange(len(codes))
        for known_codes, known_logits in self._known:
            positions = np.searchsorted(known_codes, codes[unknown])
            is_known = np.append(known_codes, -1)[positions] == codes[unknown]
            logits[unknown[is_known]] = known_logits[positions[is_known]]
            unknown = unknown[~is_known]
        if len(unknown):
            new_codes, inverse = np.unique(codes[unknown], return_inverse=True)
            self._known.append((new_codes, self.scorer.score_pairs(Pairs.from_codes(new_codes))))
            logits[unknown] = self._known[-1][1][inverse]
        return self.limit_logits(pairs, logits)


def _cluster_nodes(scorer: Scorer, nodes: Nodes, decisions: Decisions, threshold: float) -> Clustering:
    node_scorer = _NodeScorer(scorer, nodes)
    logits = node_scorer.limit_logits(scorer.candidates.pairs, node_scorer.candidate_logits)
    is_kept = logits >= min(threshold, DOUBTFUL_LOGIT) - _QUESTION_MARGIN
    left, right = scorer.candidates.pairs.select(is_kept)
    separated = np.arange(scorer.store.record_count, len(nodes.records))
    separated = separated[nodes.copy_logits[nodes.records[separated]] >= threshold]
    decided = nodes.of_rows[np.column_stack([decisions.left, decisions.right])]
    return cluster_pairs(
        np.append(left, nodes.records[separated]),
        np.append(right, separated),
        np.append(logits[is_kept], nodes.copy_logits[nodes.records[separated]]),
        len(nodes.records),
        threshold,
        node_scorer.score_pairs,
        Constraints(decided[decisions.same], decided[~decisions.same]),
    )


def _find_first_rows(nodes: Nodes, clustering: Clustering, threshold: float) -> Integers:
    """Return, for each row, the first row of its group."""
    rows = np.arange(len(nodes.of_rows))
    is_grouped = nodes.copy_logits[nodes.of_rows] >= threshold
    labels = np.where(is_grouped, clustering.groups[nodes.of_rows], len(nodes.records) + rows)
    first_rows = np.zeros(len(nodes.records) + len(rows), np.int64)
    first_rows[labels[::-1]] = rows[::-1]
    return first_rows[labels]


def _find_doubtful_partners(nodes: Nodes, clustering: Clustering, group: Integers) -> Integers:
    """Return, for each kept row, the kept row of the likeliest other group, or -1 if none is likely enough."""
    first_rows = nodes.find_first_rows()
    rows = np.arange(len(group))
    copies = rows[(first_rows[nodes.of_rows] != rows) & (group == rows)]
    rejected = clustering.rejected
    left = group[np.append(first_rows[rejected.left], copies)]
    right = group[np.append(first_rows[rejected.right], first_rows[nodes.of_rows[copies]])]
    heights = np.append(rejected.heights, nodes.copy_logits[nodes.of_rows[copies]])
    order = np.flatnonzero((heights >= DOUBTFUL_LOGIT) & (left != right))
    order = order[np.argsort(heights[order], kind="stable")]
    partners = np.full(len(group), -1)
    partners[np.column_stack([left, right])[order].ravel()] = np.column_stack([right, left])[order].ravel()
    return partners


@dataclass(frozen=True)
class Grouping:
    nodes: Nodes
    clustering: Clustering
    group: Integers  # per row, the first row of its group

    def compute_logits(self, scorer: Scorer, decisions: Decisions, rows: Integers, others: Integers) -> Logits:
        """Return the log odds of pairs of rows: that of the link between their groups, which weighs all members."""
        left = self.nodes.of_rows[rows]
        right = self.nodes.of_rows[others]
        logits = np.where(left == right, self.nodes.copy_logits[left], self.clustering.find_heights(left, right))
        is_unlinked = (logits == -np.inf) & (left != right)
        pairs = _order_pairs(self.nodes.records[left], self.nodes.records[right]).select(is_unlinked)
        logits[is_unlinked] = np.minimum(scorer.score_pairs(pairs), DOUBTFUL_LOGIT - 0.1)
        logits[decisions.parts(rows, others, self.group)] = -np.inf
        return logits


@dataclass(frozen=True)
class Duplicates(ModelResult):
    grouping: Grouping
    maybe: Integers  # per row, from `_find_doubtful_partners`
    verdicts: pl.DataFrame  # the columns that are added to the table
    ledger_fields: list[str]  # that alone tell many otherwise equal rows apart

    @property
    def group(self) -> Integers:
        return self.grouping.group

    @property
    def keep(self) -> NDArray[np.bool_]:
        return self.group == np.arange(len(self.group))

    def explain(self, row: int, other: int) -> PairExplanation:
        logits = self.grouping.compute_logits(self.scorer, self.decisions, np.array([row]), np.array([other]))
        return explain_pair(self.prepared, self.scorer.network, (row, other), logits.item())

    def sentences(self, dropped_by: str = "") -> Iterator[str]:
        yield from self.format_inputs()
        kept_count = int(self.keep.sum())
        yield kept_and_gone(len(self.group), kept_count, plural(len(self.group) - kept_count, "duplicate"), dropped_by)
        if self.ledger_fields:
            yield (
                f"Many rows are alike but for {some_of(self.ledger_fields, 5)}, as in a ledger, and were kept. "
                "To merge those, choose the other columns with `on`."
            )
        if doubtful_count := int((self.maybe >= 0).sum()):
            where = f"without `{dropped_by}`, the column maybe names them" if dropped_by else "see the column maybe"
            yield f"{plural(doubtful_count, 'kept row')} could well duplicate another; {where}."
            if doubtful_count >= max(0.05 * kept_count, 10):
                yield "They may be variants or rewordings. A few answers in `report` would settle it."


def _make_verdicts(
    prepared: PreparedTables, scorer: Scorer, decisions: Decisions, grouping: Grouping, maybe: Integers
) -> pl.DataFrame:
    record_ids = prepared.record_ids[0]
    keep = grouping.group == np.arange(len(record_ids))
    partners = np.where(keep, maybe, grouping.group)
    rows = np.flatnonzero(partners >= 0)
    embedded, _ = scorer.embed_pairs(_order_pairs(record_ids[rows], record_ids[partners[rows]]))
    similarities = np.where(prepared.store.is_empty[record_ids], np.nan, 1.0)
    similarities[~keep] = round_similarities(embedded.similarities[~keep[rows]])
    positions = pl.Series(np.cumsum(partners >= 0) - 1).set(pl.Series(partners < 0), None)
    probabilities = round_probabilities(grouping.compute_logits(scorer, decisions, rows, partners[rows]))
    reasons = format_reasons(prepared.schema, embedded.differences, decisions.joins(rows, partners[rows]))
    return pl.DataFrame(
        {
            "group": grouping.group + 1,
            "similarity": similarities,
            "keep": keep,
            "probability": pl.Series(probabilities).gather(positions),
            "reason": reasons.gather(positions),
            "maybe": pl.Series(maybe + 1).replace(0, None),
        }
    )


def _find_ledger_fields(scorer: Scorer, clustering: Clustering) -> list[str]:
    """Return the labels of the fields that usually differ where rows with an equal first field were kept apart."""
    sample = scorer.sample
    is_merged = clustering.groups[sample.left] == clustering.groups[sample.right]
    is_look_alike = (sample.differences[:, 0] == 0) & ~is_merged
    if is_look_alike.sum() < max(_MIN_LEDGER_PAIRS, 2 * is_merged.sum(), len(sample) / 10):
        return []
    rates = (sample.differences[is_look_alike] & _CONFLICTS > 0).mean(0)
    return [field.label for field, rate in zip(scorer.store.schema.fields, rates) if rate > 0.5]


def group_rows(prepared: PreparedTables, scorer: Scorer, decisions: Decisions, config: RecordConfig) -> Duplicates:
    record_ids = prepared.record_ids[0]
    answered = _order_pairs(record_ids[decisions.left], record_ids[decisions.right])
    is_informative = answered.left != answered.right
    scorer = scorer.learn_from_labels(answered.select(is_informative), decisions.same[is_informative])
    nodes = _make_nodes(record_ids, _score_copies(prepared, scorer), decisions, config.threshold)
    clustering = _cluster_nodes(scorer, nodes, decisions, config.threshold)
    grouping = Grouping(nodes, clustering, _find_first_rows(nodes, clustering, config.threshold))
    maybe = _find_doubtful_partners(nodes, clustering, grouping.group)
    verdicts = _make_verdicts(prepared, scorer, decisions, grouping, maybe)
    weights = compute_field_weights(scorer)
    return Duplicates(
        prepared, config, decisions, scorer, weights, grouping, maybe, verdicts, _find_ledger_fields(scorer, clustering)
    )
