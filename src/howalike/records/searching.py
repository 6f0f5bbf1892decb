"""Which of the two ways finds the duplicates or matches: the model of records, or an exact search."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from howalike.records import duplicates, evaluation, matches, pipeline
from howalike.records.config import split_kind_suffix
from howalike.records.exact import documents, indexes
from howalike.records.exact import duplicates as exact_duplicates
from howalike.records.exact import matches as exact_matches
from howalike.records.exact.sides import document_column, holds_records
from howalike.records.options import Options
from howalike.tables.table import Table

AnyDuplicates = duplicates.Duplicates | exact_duplicates.Duplicates | documents.Duplicates
AnyMatches = matches.Matches | exact_matches.Matches


def _check(table: Table, options: Options) -> None:
    if isinstance(options.truth, str):
        table.column(options.truth.split("=")[0] if not table.find(options.truth) else options.truth)
    if options.top < 1:
        raise ValueError(f"`top` must be at least 1, not {options.top}.")


def _refuse_options_of_the_model(table: Table, options: Options) -> None:
    kinds = options.kinds or any(
        split_kind_suffix(table, name)[1] for name in options.on or () if table.vectors is None
    )
    given = {
        "a column's kind": kinds,
        "`min_probability`": options.min_probability is not None,
        "`one_to_one`": options.one_to_one,
        "`synonyms`": options.synonyms,
        "`decisions`": options.decisions is not None,
    }
    for name in (name for name, value in given.items() if value):
        why = (
            "a metric, a threshold, `tokens`, `ignore` and `chain` ask"
            if options.ask_for_exact_search
            else "such rows call"
        )
        raise ValueError(f"{name} is for the model of records, but {why} for an exact search.")


def _by_model(table: Table, options: Options, includes_numbers: bool = False) -> bool:
    named = [name if table.vectors is not None else split_kind_suffix(table, name)[0] for name in options.on or ()]
    kinds = options.kinds or named != [table.find(name) for name in options.on or ()]
    if not options.ask_for_exact_search and (
        holds_records(table, replace(options, on=named), includes_numbers) or (kinds and table.vectors is None)
    ):
        return True
    _refuse_options_of_the_model(table, options)
    return False


def dedupe(table: Table, options: Options) -> AnyDuplicates:
    _check(table.sample, options)
    if _by_model(table.sample, options, includes_numbers=True):
        return pipeline.find_duplicates(table, options)
    if options.metric_name or (column := document_column(table, options)) is None:
        return exact_duplicates.dedupe(table, options)
    found = documents.dedupe(table, column, options)
    return found or exact_duplicates.dedupe(table, documents.with_defaults(options))


def match(table: Table, other: Table | Path, options: Options) -> AnyMatches:
    """`other` is a table, or the path of a saved index."""
    _check(table.sample, options)
    right = other
    if isinstance(other, Path) and not options.ask_for_exact_search:
        right, options = indexes.as_table(other, table, options) or (other, options)
    if isinstance(right, Path) or right.vectors is not None or right.subject:
        _refuse_options_of_the_model(table.sample, options)
    elif _by_model(table.sample, options):
        return pipeline.find_matches(table, right, options)
    return exact_matches.match(table, other, options)


def sentences(found: AnyDuplicates | AnyMatches, options: Options, dropped_by: str = "") -> Iterator[str]:
    """The summary, and how it does against the truth, if the user has that."""
    if isinstance(found, AnyDuplicates):
        yield from found.sentences(dropped_by)
        if options.truth is not None:
            yield str(evaluation.score_groups(found.group, options.truth, found.tables[0]))
    else:
        yield from found.sentences()
        if options.truth is not None:
            yield str(evaluation.score_matches(found.pairs, options.truth, found.tables))
