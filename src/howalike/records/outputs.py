"""The tables that `dedupe` gives, however its groups were found, and the folders that it and `match` write."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from howalike.documents.corpus import Corpus
from howalike.records import searching
from howalike.records.options import Options
from howalike.records.review import merging
from howalike.records.review.entities import Entities
from howalike.records.review.ids import ids_of
from howalike.tables.original import Original
from howalike.tables.table import Table


class Deduplicated:
    def __init__(self, table: Table, options: Options) -> None:
        if options.previous is not None and not options.id:
            raise ValueError("`previous` needs `id`, the column by which a row is known again.")
        self._ids = ids_of(table, options.id) if options.id else None
        self._ranks, self._options = merging.precedence(table, options.prefer), options
        self.found = searching.dedupe(table, options)
        self._entities = None if self._ids is None else Entities.of(self.found.group, self._ids, options.previous)
        self._added = [self._entities.names] if self._entities else []

    @property
    def added(self) -> Original:
        return Original.of(self.found.verdicts.hstack(self._added))

    @property
    def table(self) -> Original:
        return self.found.tables[0].beside(self.added)

    @property
    def kept(self) -> Original:
        keep = self.found.keep
        return self.found.tables[0].kept(keep).beside(pl.DataFrame([cells.filter(keep) for cells in self._added]))

    @property
    def merged(self) -> Original:
        return merging.merged(self.found.tables[0], self.found.group, self._ranks, self._ids, *self._added)

    def sentences(self, dropped_by: str = "") -> Iterator[str]:
        yield from searching.sentences(self.found, self._options, dropped_by)
        if self._entities:
            yield from self._entities.sentences()


def require_one_line_each(options: Options) -> None:
    if options.top > 1:
        raise ValueError("a folder of output has one line for each row, so `top` must be 1. Write a file instead.")


def write_folder(
    found: Deduplicated | searching.AnyMatches, corpus: Corpus, folder: Path, options: Options, drop: bool = False
) -> list[str]:
    """A folder like the `corpus` that the first table came from. Gives remarks."""
    require_one_line_each(options)
    rows = found.found if isinstance(found, Deduplicated) else found
    corpus.client, corpus.counts = options.engine.client, getattr(rows.tables[0], "heights", None)
    keep = found.found.keep if isinstance(found, Deduplicated) else np.ones(len(rows.tables[0]), bool)
    return corpus.write_folder(folder, keep, None if drop else found.added.to_frame())
