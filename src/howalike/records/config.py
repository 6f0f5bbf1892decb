"""The options of the record model, validated and resolved against the tables' columns."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self, get_args

from howalike.records.normalization.field_types import KindName
from howalike.records.normalization.synonyms import Synonyms
from howalike.records.options import Options
from howalike.records.partition_keys import resolve_columns
from howalike.tables.table import Table
from howalike.wording import did_you_mean

DEFAULT_MIN_PROBABILITY = 0.5


def to_logit(probability: float) -> float:
    return math.inf if probability == 1 else math.log(probability / (1 - probability))


def split_kind_suffix(table: Table, argument: str) -> tuple[str, str | None]:
    """Return the column and the kind in "tel:phone". A column with exactly that name takes precedence."""
    name, colon, kind = argument.rpartition(":")
    if table.find(argument) or not colon or not table.find(name):
        return table.column(argument), None
    return table.column(name), kind


def _resolve_kinds(tables: Sequence[Table], options: Options) -> dict[str, str]:
    kinds = {}
    for name, kind in options.kinds.items():
        column_name = next(filter(None, (table.find(name) for table in tables)), None)
        kinds[column_name or tables[0].column(name)] = kind
    for table, arguments in zip(tables, (options.on, options.right_on)):
        suffixed = (split_kind_suffix(table, argument) for argument in arguments or ())
        kinds |= {name: suffix for name, suffix in suffixed if suffix}
    for kind in kinds.values():
        if kind.lower() not in get_args(KindName):
            raise ValueError(f"there is no kind of column {kind!r}. {did_you_mean(kind, get_args(KindName))}")
    return {name: kind.lower() for name, kind in kinds.items()}


def _resolve_selection(tables: Sequence[Table], options: Options) -> list[list[str]]:
    left = [split_kind_suffix(tables[0], argument)[0] for argument in options.on or ()]
    if len(tables) == 1:
        return [left]
    right = options.right_on or (left if all(map(tables[1].find, left)) else [])
    return [left, [split_kind_suffix(tables[1], argument)[0] for argument in right]]


def _resolve_threshold(min_probability: float | None) -> float:
    probability = DEFAULT_MIN_PROBABILITY if min_probability is None else min_probability
    if not 0 < probability <= 1:
        hint = f" For {probability:g}%, write {probability / 100:g}." if 1 < probability <= 100 else ""
        raise ValueError(f"`min_probability` must be above 0 and at most 1, not {probability:g}.{hint}")
    return to_logit(probability)


@dataclass(frozen=True)
class RecordConfig:
    """The fields that are lists have one entry per table."""

    selected_columns: list[list[str]]  # empty where the user chose none
    reserved_columns: list[list[str]]  # of `same`, `truth` and `id`, which are not compared unless selected
    partition_columns: list[list[str]]  # of `same`
    has_id: bool = False
    kinds: dict[str, str] = field(default_factory=dict)  # by column name
    synonyms: Synonyms = field(default_factory=lambda: Synonyms({}, []))
    threshold: float = 0.0  # the log odds that a duplicate or a match needs
    allow_different_numbers: bool = False
    one_to_one: bool | None = None
    top: int = 1

    @classmethod
    def from_options(cls, tables: Sequence[Table], options: Options) -> Self:
        """`tables` may be samples."""
        partition_columns = [resolve_columns(table, options.same, index) for index, table in enumerate(tables)]
        reserved_columns = [list(columns) for columns in partition_columns]
        for index, (table, columns) in enumerate(zip(tables, reserved_columns)):
            if isinstance(options.truth, str) and (truth_column := table.find(options.truth)):
                columns.append(truth_column)
            if options.id and table.cells.width > 1:
                columns.extend(resolve_columns(table, [options.id], index))
        return cls(
            _resolve_selection(tables, options),
            reserved_columns,
            partition_columns,
            bool(options.id),
            _resolve_kinds(tables, options),
            Synonyms.from_groups(options.synonyms),
            _resolve_threshold(options.min_probability),
            options.allow_different_numbers,
            options.one_to_one,
            options.top,
        )
