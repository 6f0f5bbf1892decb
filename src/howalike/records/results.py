"""What the results of `dedupe` and `match` by the record model have in common."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from howalike.records.config import RecordConfig, to_logit
from howalike.records.partition_keys import format_unpartnered_rows, renumber_keys
from howalike.records.preparation import PreparedTables
from howalike.records.review.decisions import Decisions
from howalike.records.scoring.scorer import Scorer
from howalike.tables.table import Table

DOUBTFUL_LOGIT = to_logit(0.1)  # from which a pair that is no match is still shown
_EXCLUSION_REASONS = {
    "id": "an id",
    "blank": "blank",
    "unpaired": "in one table only",
    "surplus": "one column too many",
}


@dataclass(frozen=True)
class ModelResult:
    prepared: PreparedTables
    config: RecordConfig
    decisions: Decisions
    scorer: Scorer
    field_weights: NDArray[np.float64]

    @property
    def tables(self) -> Sequence[Table]:
        return self.prepared.tables

    @property
    def columns(self) -> pl.DataFrame:
        """How each column was read, and its weight in the decisions."""
        schema = self.prepared.schema
        fields = [*schema.fields, *schema.excluded_fields]
        titles = ("column", "right_column")[: len(self.tables)]
        names = {title: [field.names[index] or None for field in fields] for index, title in enumerate(titles)}
        kinds = [field.exclusion or field.type.kind for field in fields]
        weights = np.pad(self.field_weights, (0, len(schema.excluded_fields))).round(3)
        return pl.DataFrame(names | {"kind": kinds, "weight": weights})

    def format_inputs(self) -> Iterator[str]:
        """Yield the summary's sentences on the columns, the `same` keys and the decisions."""
        schema = self.prepared.schema
        ranked = sorted(zip(self.field_weights, schema.fields), key=lambda pair: -pair[0])
        compared = ", ".join(f"{field.label} ({field.type.kind}, {weight:.0%})" for weight, field in ranked)
        yield f"Compared {' with '.join(schema.table_names)} by {compared}."
        if excluded := [
            f"{field.label} ({_EXCLUSION_REASONS[str(field.exclusion)]})" for field in schema.excluded_fields
        ]:
            yield f"Left out {', '.join(excluded)}."
        keys = self.prepared.partition_keys
        yield from format_unpartnered_rows(keys and renumber_keys(keys))
        yield from self.decisions.sentences()
