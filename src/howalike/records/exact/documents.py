"""When a table's rows are documents, and their duplicates in the form that those of other rows have."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from howalike.documents.corpus import Corpus, are_documents
from howalike.documents.searching import LEAST, Asked, Findings, search, similarity_of
from howalike.records.exact.sides import document_column
from howalike.records.explanation import PairExplanation
from howalike.records.options import Options
from howalike.tables.table import Table

_OF_OTHER_SEARCHES = "metric p window tokens ignore same chain kinds min_probability synonyms"


def _others_given(options: Options, *more: str) -> list[str]:
    values = {name: getattr(options, name) for name in [*_OF_OTHER_SEARCHES.split(), *more]}
    return [name for name, value in values.items() if value is not False and value not in (None, (), [], {})]


def column_for_runs(sample: Table, options: Options, against: bool) -> str | None:
    """The column to search by runs of words, if some first rows show that nothing more of the table is needed."""
    others, named = _others_given(options, "truth"), options.on or []
    if others or len(named) > 1:
        if against:
            raise ValueError(f"`against` takes one column of text, and no {f'`{others[0]}`' if others else 'more'}.")
        return None
    if against:
        return sample.column(named[0]) if named else sample.obvious_column("`on`", [])
    if named and not sample.find(named[0]):  # It may be in later rows, but a corpus is too large to read for a typo.
        corpus = any(are_documents(sample.values(name)) for name in sample.text_columns)
        if ":" in named[0] or not corpus:
            return None
    return document_column(sample, options)


def least_similarity(options: Options) -> float | None:
    if options.max_distance is None:
        return options.min_similarity
    if not 0 <= options.max_distance < 1:
        raise ValueError(f"`max_distance` must be from 0 to under 1 for documents, not {options.max_distance:g}.")
    return max(round(1 - options.max_distance, 12), options.min_similarity or 0)


def with_defaults(options: Options) -> Options:
    """For the general search of documents, which takes every option."""
    least = LEAST if options.min_similarity is None and options.max_distance is None else options.min_similarity
    return replace(options, metric="jaccard", tokens=options.tokens or "words:5", min_similarity=least)


@dataclass(frozen=True)
class Duplicates:
    found: Findings

    @property
    def tables(self) -> list[Table]:
        return [self.found.corpus.table]

    @property
    def group(self) -> np.ndarray:
        return self.found.group

    @property
    def keep(self) -> np.ndarray:
        return self.found.keep

    @property
    def verdicts(self) -> pl.DataFrame:
        return self.found.added

    @property
    def columns(self) -> pl.DataFrame:
        return pl.DataFrame({"column": [self.found.column], "kind": ["text"], "weight": [1.0]})

    def explain(self, row: int, other: int) -> PairExplanation:
        texts = self.tables[0].values(self.found.column).gather([row, other])
        cells = {"column": self.found.column, "left": texts[0], "right": texts[1], "similarity": similarity_of(texts)}
        return PairExplanation(None, cells["similarity"], "by jaccard on runs of five words", pl.DataFrame([cells]))

    def sentences(self, dropped_by: str = "") -> Iterator[str]:
        return self.found.sentences(dropped_by)


def dedupe(table: Table, column: str, options: Options) -> Duplicates | None:
    """None if some option calls for the general search."""
    if _others_given(options):
        return None
    return Duplicates(search(Corpus(table), column, Asked(least_similarity(options))))
