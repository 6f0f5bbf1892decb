"""Each row's best matches in a second table, from the scored candidates."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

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
from howalike.records.matched import Matched
from howalike.records.preparation import PreparedTables, prepare_shortlist
from howalike.records.results import DOUBTFUL_LOGIT, ModelResult
from howalike.records.review.decisions import Decisions
from howalike.records.scoring.scorer import MIN_SHOWN_SIMILARITY, EmbeddedPairs, Scorer
from howalike.wording import plural


@dataclass(frozen=True)
class Matches(ModelResult, Matched):
    settled: pl.DataFrame  # each `left` and `right` row that the decisions settle, and whether they are the `same`
    best: pl.DataFrame  # each `left` row that has a candidate, with its best `right` row and `logit`, however low
    verdicts: pl.DataFrame  # a row for each candidate that is shown, or else for the left row alone

    def explain(self, row: int, other: int) -> PairExplanation:
        prepared = self.prepared
        left_ids, right_ids = prepared.record_ids
        if right_ids[other] < 0:  # A lookup did not shortlist it.
            prepared = prepare_shortlist(prepared.schema, self.tables, np.append(np.flatnonzero(right_ids >= 0), other))
            logit = -np.inf
        else:
            embedded, is_candidate = self.scorer.embed_pairs(Pairs(left_ids[[row]], right_ids[[other]]))
            logit = self.scorer.predict_logits(embedded, is_candidate).item()
            logit = logit if is_candidate.item() else min(logit, DOUBTFUL_LOGIT - 1)
        for is_same in self.settled.filter(left=row, right=other)["same"]:
            logit = np.inf if is_same else -np.inf
        return explain_pair(prepared, self.scorer.network, (row, other), logit)

    def sentences(self) -> Iterator[str]:
        yield from self.format_inputs()
        statuses = self.verdicts.unique("left", keep="first")["status"]
        matched, ambiguous, unmatched = (int((statuses == status).sum()) for status in ("match", "ambiguous", "none"))
        counts = f"{plural(matched, 'match')}, {ambiguous:,} ambiguous, {unmatched:,} none"
        yield f"{plural(len(statuses), 'row')}: {counts}."


def _rank_within(name: str) -> pl.Expr:
    """Number the rows with equal values in the sorted column `name`. A window is far slower."""
    return pl.int_range(pl.len()) - pl.col(name).search_sorted(pl.col(name), "left")


def _rank_candidates(embedded: EmbeddedPairs, logits: np.ndarray) -> pl.DataFrame:
    """Rank each left record's candidates. One without any difference precedes one that is only likelier."""
    pairs = pl.DataFrame(
        {
            "pair": np.arange(len(embedded)),
            "record": embedded.left.astype(np.int64),
            "right_record": embedded.right.astype(np.int64),
            "logit": logits,
            "is_equal": (embedded.differences == 0).all(1) & (embedded.similarities == 255) & (logits > 0),
            "similarity": round_similarities(embedded.similarities),
        }
    )
    pairs = pairs.sort("record", "is_equal", "logit", descending=[False, True, True], maintain_order=True)
    return pairs.drop("is_equal").with_columns(rank=_rank_within("record"))


def _expand_to_rows(prepared: PreparedTables, pairs: pl.DataFrame, settled: pl.DataFrame, top: int) -> pl.DataFrame:
    """Return the best `top` right rows of each left row, in order. Copies of a right record are separate rows."""
    # Rows of one record share a `query`, and so one list of candidates, unless a decision names them.
    queries = prepared.record_ids[0].copy()
    decided_rows = settled["left"].to_numpy()
    queries[decided_rows] = prepared.store.record_count + decided_rows
    left_rows = pl.DataFrame({"record": prepared.record_ids[0], "query": queries}).with_row_index("left")
    right_rows = pl.DataFrame({"right_record": prepared.record_ids[1]}).with_row_index("right")
    settled = settled.cast({"left": pl.UInt32, "right": pl.UInt32}).join(left_rows, on="left")
    confirmed = settled.filter("same").join(right_rows, on="right").join(pairs, on=["record", "right_record"])

    depth = top + int(np.bincount(decided_rows, minlength=1).max())
    pairs = pairs.filter(pl.col("rank") <= depth)
    right_rows = right_rows.filter(pl.col("right_record").is_in(pairs["right_record"].implode()))
    right_rows = right_rows.sort("right_record", "right").filter(_rank_within("right_record") <= depth)
    rows = pairs.join(left_rows.drop("left").unique(), on="record").join(right_rows, on="right_record")
    rows = rows.join(settled, on=["query", "right"], how="anti")
    confirmed = confirmed.with_columns(rank=-1, logit=np.inf).select(rows.columns).cast(rows.schema)
    rows = pl.concat([confirmed, rows]).sort("query", "rank", "right")
    next_similarity = pl.when(pl.col("query").shift(-1) == pl.col("query")).then(pl.col("similarity").shift(-1))
    margin = (pl.col("similarity") - next_similarity.fill_null(0)).round(3)
    rows = rows.with_columns(rank=_rank_within("query"), margin=margin).filter(pl.col("rank") < top)
    return left_rows.join(rows.drop("record"), on="query").sort("left", "rank")


def _make_verdicts(
    prepared: PreparedTables, rows: pl.DataFrame, embedded: EmbeddedPairs, config: RecordConfig
) -> pl.DataFrame:
    is_best = pl.col("rank") == 0
    logit = pl.col("logit")
    similarity = pl.col("similarity")
    is_notable = (logit >= min(DOUBTFUL_LOGIT, config.threshold)) | (similarity >= MIN_SHOWN_SIMILARITY)
    has_notable_best = pl.when(is_best).then(is_notable).forward_fill()
    rows = rows.filter((is_notable | (similarity >= MIN_SHOWN_SIMILARITY / 2)) & has_notable_best)
    all_rows = pl.DataFrame({"left": np.arange(len(prepared.tables[0]), dtype=np.uint32)})
    rows = all_rows.join(rows, on="left", how="left").sort("left", "rank")
    is_match = is_best & (logit >= config.threshold)
    if config.one_to_one:
        is_match &= pl.when(is_match).then(logit).rank("ordinal", descending=True).over("right") == 1
    status = (
        pl.when(is_match | (logit == np.inf)).then(pl.lit("match")).when(logit.is_not_null()).then(pl.lit("ambiguous"))
    )
    pair_indices, logits = (rows[name].drop_nulls().to_numpy() for name in ("pair", "logit"))
    positions = rows.select(pl.when(pl.col("pair").is_not_null()).then(pl.col("pair").cum_count() - 1)).to_series()
    return rows.select(
        "left",
        "right",
        "similarity",
        "margin",
        status=status.otherwise(pl.lit("none")),
        probability=pl.Series(round_probabilities(logits)).gather(positions),
        reason=format_reasons(prepared.schema, embedded.differences[pair_indices], logits == np.inf).gather(positions),
    )


def assign_matches(prepared: PreparedTables, scorer: Scorer, decisions: Decisions, config: RecordConfig) -> Matches:
    settled = decisions.implied()
    answered = Pairs(
        *(ids[settled[name].to_numpy()].astype(np.int32) for ids, name in zip(prepared.record_ids, ("left", "right")))
    )
    is_same = settled["same"].to_numpy()
    scorer = scorer.learn_from_labels(answered, is_same)
    embedded = scorer.candidates
    logits = scorer.predict_logits(embedded)
    # A pair that was decided the same is listed even if it was no candidate.
    missing = answered.select(is_same & (embedded.find_pairs(answered) < 0))
    if len(missing.left):
        extra, _ = scorer.embed_pairs(Pairs.from_codes(np.unique(missing.to_codes())))
        embedded = EmbeddedPairs.concatenate([embedded, extra])
        logits = np.append(logits, np.full(len(extra), -np.inf, np.float32))
    rows = _expand_to_rows(prepared, _rank_candidates(embedded, logits), settled, config.top)
    best = rows.filter(rank=0).select("left", "right", "record", "logit")
    verdicts = _make_verdicts(prepared, rows, embedded, config)
    return Matches(prepared, config, decisions, scorer, compute_field_weights(scorer), settled, best, verdicts)
