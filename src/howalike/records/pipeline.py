"""The record model's stages, in order. `dedupe` and `match` differ only in the last one."""

from collections.abc import Sequence

from howalike.backends.base import refuse_gpu
from howalike.records.config import RecordConfig
from howalike.records.duplicates import Duplicates, group_rows
from howalike.records.matches import Matches, assign_matches
from howalike.records.options import Options
from howalike.records.preparation import PreparedTables, prepare_tables
from howalike.records.review.decisions import Decisions
from howalike.records.scoring.scorer import Scorer, fit_scorer
from howalike.runtime import blas
from howalike.tables.table import Table


def _score_tables(tables: Sequence[Table], options: Options) -> tuple[PreparedTables, Scorer, Decisions, RecordConfig]:
    refuse_gpu("the model of records")
    config = RecordConfig.from_options([table.sample for table in tables], options)
    decisions = Decisions.of(tables, options)
    prepared = prepare_tables(tables, config, options.engine, decisions.right - len(tables[0]))
    return prepared, fit_scorer(prepared.store, config.threshold, config.one_to_one), decisions, config


@blas.on_one_thread()
def find_duplicates(table: Table, options: Options) -> Duplicates:
    return group_rows(*_score_tables([table], options))


@blas.on_one_thread()
def find_matches(left: Table, right: Table, options: Options) -> Matches:
    return assign_matches(*_score_tables([left, right], options))
