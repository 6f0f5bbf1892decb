"""Why a pair has its probability: in a few words, and field by field."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from howalike.kernels.records import layout
from howalike.kernels.records.features import compute_similarity
from howalike.kernels.records.interning import MULTIPLIER, intern_hashes
from howalike.records.comparison import ComparisonVectors, Pairs
from howalike.records.preparation import PreparedTables
from howalike.records.schema.fields import Schema
from howalike.records.scoring.competition import MAX_LOGIT, to_probabilities
from howalike.records.scoring.network import Network
from howalike.records.scoring.scorer import Scorer
from howalike.wording import harmless, shorten

BASELINE_LOGIT = -3.0  # of a candidate pair before any field is compared
# The singular and the plural form.
_VERDICTS = [
    ("agrees", "agree"),
    ("nearly agrees", "nearly agree"),
    ("partly agrees", "partly agree"),
    ("differs", "differ"),
    ("has another number, letter or place", "have other numbers, letters or places"),
    ("is blank", "are blank"),
]
_AGREES, _NEARLY_AGREES, _PARTLY_AGREES, _DIFFERS, _OTHER_NUMBER, _BLANK = range(len(_VERDICTS))
_MAX_NAMED_FIELDS = 3  # per verdict
_IMPORTANCE_SAMPLE_SIZE = 200


@dataclass(frozen=True)
class PairExplanation:
    """How two rows compare. It prints as a table.

    `baseline`, the columns' `evidence` and `context` add up to the log odds of `probability`.

    Attributes
    ----------
    probability : float or None
        That the two are the same thing. An exact search has none.
    similarity : float
    reason : str
    columns : polars.DataFrame
        For each compared column: its `left` and `right` cells, their `similarity`, the `verdict` on them, and the
        `evidence` that it gives, in log odds.
    baseline : float or None
        The log odds of a pair before any column is compared.
    context : float or None
        The log odds from the two rows' other candidates, the rest of their groups, and your decisions.

    Examples
    --------
    >>> ha.records.dedupe(["Okuda Ltd", "Okuda Limited"]).explain(0, 1).reason
    'text agrees'
    """

    probability: float | None
    similarity: float
    reason: str
    columns: pl.DataFrame
    baseline: float | None = None
    context: float | None = None

    def __repr__(self) -> str:
        def format_cell(cell: object) -> str:
            return f"{cell:.2f}" if isinstance(cell, float) else shorten(" ".join(str(cell or "").split()), 40)

        rows = [self.columns.columns, *([*map(format_cell, row)] for row in self.columns.rows())]
        widths = [max(map(len, cells)) for cells in zip(*rows)]
        lines = ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        probability = "" if self.probability is None else f"probability {self.probability:g}, "
        if self.context is not None:
            lines += [
                "",
                f"Besides the columns: {self.baseline:.2f} to start with, {self.context:+.2f} from other rows.",
            ]
        return harmless("\n".join([f"{probability}similarity {self.similarity:g}: {self.reason}", "", *lines]))


def round_probabilities(logits: NDArray[np.floating]) -> NDArray[np.floating]:
    """Convert `logits` to probabilities with the four decimals that are shown."""
    return to_probabilities(logits.astype(np.float64)).round(4)


def round_similarities(similarities: NDArray[np.uint8]) -> NDArray[np.float64]:
    return (similarities / 255).round(3)


def _to_verdicts(schema: Schema, differences: NDArray[np.uint16]) -> NDArray[np.uint8]:
    is_text = np.array([field.type.method <= layout.AS_NAME for field in schema.fields])
    masks = {
        _BLANK: layout.MISSING,
        _DIFFERS: layout.OTHER_WORD | layout.TRANSPOSED | layout.OTHER_NUMBER * ~is_text,
        _OTHER_NUMBER: layout.OTHER_NUMBER,
        _PARTLY_AGREES: layout.EXTRA_WORD | layout.EXTRA_NUMBER | layout.MOVED,
        _NEARLY_AGREES: 0xFFFF - layout.REORDERED * is_text,
    }
    return np.select([differences & mask > 0 for mask in masks.values()], list(masks), _AGREES).astype(np.uint8)


def _format_reason(verdicts: NDArray[np.uint8], labels: Sequence[str]) -> str:
    clauses = []
    for verdict, forms in enumerate(_VERDICTS[:_BLANK]):
        if names := [label for label, field_verdict in zip(labels, verdicts) if field_verdict == verdict]:
            if len(names) > _MAX_NAMED_FIELDS + 1:
                names[_MAX_NAMED_FIELDS:] = [f"{len(names) - _MAX_NAMED_FIELDS} more"]
            subject = " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
            clauses.append(f"{subject} {forms[len(names) > 1]}")
    return "; ".join(clauses) or "no column is filled in both rows"


def format_reasons(
    schema: Schema, differences: NDArray[np.uint16], is_decided: NDArray[np.bool_] | bool = False
) -> pl.Series:
    """Return a text such as "name and phone agree; street differs" for each row of `differences`."""
    labels = [shorten(next(filter(None, field.names)), 30) for field in schema.fields]
    verdicts = _to_verdicts(schema, differences)
    hashes = np.zeros(len(verdicts), np.int64)
    for column in verdicts.T:
        hashes = hashes * MULTIPLIER + column
    first_indices, pattern_ids = intern_hashes(hashes)
    reasons = pl.Series("reason", [_format_reason(row, labels) for row in verdicts[first_indices]], pl.String).gather(
        pattern_ids
    )
    decided = np.flatnonzero(is_decided)
    return reasons.scatter(decided, "decided the same; " + reasons.gather(decided))


def _score_with_replacements(
    network: Network, vectors: ComparisonVectors, replacements: NDArray[np.uint8]
) -> NDArray[np.float32]:
    """Return, for each field and pair, the drop in log odds if that field's features are from `replacements`."""
    logits = network.score_alone(network.embed_pairs(vectors.field_features, vectors.record_features))
    drops = []
    for field in range(replacements.shape[1]):
        features = vectors.field_features.copy()
        features[:, field] = replacements[:, field]
        drops.append(logits - network.score_alone(network.embed_pairs(features, vectors.record_features)))
    return np.array(drops)


def compute_field_weights(scorer: Scorer) -> NDArray[np.float64]:
    """Return each field's permutation importance for the sample's likeliest matches, as a fraction of the total."""
    sample = scorer.sample[:: len(scorer.sample) // (25 * _IMPORTANCE_SAMPLE_SIZE) + 1]
    network = scorer.network
    logits = network.score_alone(network.embed_pairs(sample.field_features, sample.record_features))
    order = np.argsort(-logits, kind="stable")
    count = min(max(int((logits > 0).sum()), 1), _IMPORTANCE_SAMPLE_SIZE, len(order))
    drops = _score_with_replacements(network, sample[order[:count]], sample.field_features[order[::-1][:count]])
    importances = drops.clip(0).sum(1, dtype=np.float64) / max(count, 1) + 0.1
    return importances / importances.sum()


def _apportion_evidence(
    drops: NDArray[np.float64], differences: NDArray[np.uint16], total: float
) -> NDArray[np.float64]:
    """Scale the fields' leave-one-out `drops` to sum to `total`, without changing their signs."""
    is_present = differences != layout.MISSING
    is_conflict = differences & (layout.OTHER_WORD | layout.OTHER_NUMBER | layout.TRANSPOSED) > 0
    support = np.maximum(drops, 0) * is_present + 0.1 * (is_present & ~is_conflict)
    opposition = np.maximum(-drops, 0) * (is_present & (differences > 0)) + 0.1 * is_conflict
    excess = total - support.sum() + opposition.sum()
    if excess > 0 and support.any():
        support *= 1 + excess / support.sum()
    elif excess < 0 and opposition.any():
        opposition *= 1 - excess / opposition.sum()
    elif support.any():
        support *= max(total, 0) / support.sum()
    return support - opposition


def explain_pair(prepared: PreparedTables, network: Network, rows: tuple[int, int], logit: float) -> PairExplanation:
    """Explain the final `logit` of a row of the first table and a row of the last."""
    schema = prepared.schema
    table_indices = 0, len(prepared.tables) - 1
    records = np.sort([prepared.record_ids[index][row] for index, row in zip(table_indices, rows)]).astype(np.int32)
    vectors = prepared.store.compare_pairs(Pairs(records[:1], records[1:]))
    differences = vectors.differences[0]
    alone_logit = network.score_alone(network.embed_pairs(vectors.field_features, vectors.record_features)).item()
    drops = _score_with_replacements(network, vectors, np.zeros_like(vectors.field_features))[:, 0].astype(np.float64)
    evidence = _apportion_evidence(
        drops, differences, np.clip(alone_logit, -MAX_LOGIT, MAX_LOGIT) - BASELINE_LOGIT
    ).round(2)

    single_rows = [prepared.tables[index].only(slice(row, row + 1)) for index, row in zip(table_indices, rows)]
    left, right = (
        pl.concat(field.read_values(table, index) for field in schema.fields)
        for index, table in zip(table_indices, single_rows)
    )
    similarities = [
        0.0 if flags == layout.MISSING else compute_similarity(features, flags, field.type.method)
        for features, flags, field in zip(vectors.field_features[0].tolist(), differences.tolist(), schema.fields)
    ]
    columns = pl.DataFrame(
        {
            "column": [field.label for field in schema.fields],
            "left": left,
            "right": right,
            "similarity": np.round(similarities, 3),
            "verdict": [_VERDICTS[verdict][0] for verdict in _to_verdicts(schema, differences)],
            "evidence": evidence,
        }
    )
    context = round(float(np.clip(logit, -MAX_LOGIT, MAX_LOGIT) - BASELINE_LOGIT - evidence.sum()), 2)
    probability = round_probabilities(np.array([logit])).item()
    reason = format_reasons(schema, vectors.differences).item()
    return PairExplanation(
        probability, round_similarities(vectors.similarities).item(), reason, columns, BASELINE_LOGIT, context
    )
