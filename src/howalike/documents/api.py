"""`dedupe` for Python, and its result."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from howalike.documents.corpus import Corpus
from howalike.documents.searching import Asked, Findings, search
from howalike.inputs.libraries import as_list, is_missing
from howalike.tables.reading import read_table
from howalike.tables.sources import Source
from howalike.tables.table import Table
from howalike.tables.targets import checked_as_folder


class Result:
    """What `dedupe` found. The rows of shards count on from one shard to the next.

    Attributes
    ----------
    keep : ndarray of bool
        Whether each row stays.
    table : polars.DataFrame
        The columns that the command adds: `group` (the kept row's number, from 1) and `similarity` for duplicates,
        `keep`, and `against` and `shared` for a test set.

    Examples
    --------
    >>> ha.documents.dedupe(["It was a dark and stormy night.", "IT WAS A DARK AND STORMY NIGHT"]).table.rows()
    [(1, 1.0, True), (1, 1.0, False)]
    """

    def __init__(self, found: Findings, inputs: list[Path], tests: list[Path]) -> None:
        self.found, self._inputs, self._tests = found, inputs, tests
        self.keep: np.ndarray = found.keep
        self.table: pl.DataFrame = found.added

    def write(self, output: str | os.PathLike, *, drop: bool = False) -> None:
        """Write a folder like the input, or one file: the kept rows if `drop`, or else all with the added columns."""
        corpus, path, added = self.found.corpus, Path(output), None if drop else self.table
        folder = checked_as_folder(output, self._inputs, self._tests, drop)
        (corpus.write_folder if folder else corpus.write_file)(path, self.keep, added)

    def summary(self) -> str:
        """What was compared and what was found, as the command says it."""
        return "\n".join([*self.found.sentences(), *dict.fromkeys(self.found.corpus.rows.source.remarks)])

    def __repr__(self) -> str:
        return self.summary()


def _paths(given: Any) -> list[Path]:
    """A string in a list is a text, so several files are given as paths."""
    if isinstance(given, str | os.PathLike):
        return [Path(given)]
    several = isinstance(given, list | tuple) and all(isinstance(each, os.PathLike) for each in given)
    return list(map(Path, given)) if several else []


def _table(given: Any, column: str | None, name: str) -> Table:
    if hasattr(given, "columns"):
        if column is None:
            raise ValueError(f"which column of {name} has the text? Name it, or give that column alone.")
        given = given[column]
    if not isinstance(given, pl.Series):
        if not isinstance(given, Iterable):
            raise TypeError(f"{name} must be a path, a data frame, a column or a list, not {type(given).__name__}.")
        given = pl.Series([_text(cell, name) for cell in as_list(given)], dtype=pl.String)
    return Table.of(given.to_frame(column or "text"), name)


def _text(cell: Any, name: str) -> str | None:
    if isinstance(cell, str):
        return cell.encode(errors="replace").decode()
    if not is_missing(cell):
        raise TypeError(f"{name} must hold text, not {type(cell).__name__}.")
    return None


def dedupe(
    documents: Any,
    on: str | None = None,
    *,
    min_similarity: float | None = None,
    against: Any = None,
    against_column: str | None = None,
    run: int | None = None,
    also_duplicates: bool = False,
    client: Any = None,
) -> Result:
    """Find the near-duplicates among documents, or those that hold an item of a test set. The answer is exact.

    In order, each document joins the most similar earlier kept one, or else is kept. Similarity is Jaccard on runs of
    five words, whatever the case and punctuation. In a script without spaces, each character is a word.

    Parameters
    ----------
    documents : path, list of Path, DataFrame, column or list of str
        A folder of shards or of text files, a file, several files, or the texts themselves.
    on : str, optional
        The column of text. By default, the only one.
    min_similarity : float, optional
        The least that counts as a duplicate. By default, 0.8.
    against : path, list of Path, DataFrame, column or list of str, optional
        A test set. The documents that hold one of its items are not kept, and duplicates are not sought.
    against_column : str, optional
        Its column. By default, the one named as `on`, or its only one of text.
    run : int, optional
        How many words in a row a document must share with an item. By default, 13. A shorter item must be whole.
    also_duplicates : bool
        With `against`, seek duplicates too.
    client : distributed.Client, optional
        Its workers read and write the shards.

    Returns
    -------
    Result

    Examples
    --------
    >>> texts = ["Quiz night! Which river flows through the city of Porto?", "Rain is likely on Friday."]
    >>> ha.documents.dedupe(texts, against=["which river flows through the city of Porto"]).keep
    array([False,  True])
    """
    inputs, tests = _paths(documents), _paths(against)
    items = [read_table(path) for path in tests]
    if against is not None and not tests:
        items = [_table(against, against_column or on, "the test set")]
    asked = Asked(min_similarity, items, against_column, run, also_duplicates)
    corpus = Corpus.of([Source(path) for path in inputs]) if inputs else Corpus(_table(documents, on, "the corpus"))
    corpus.client = client
    column = corpus.sample.column(on) if on else corpus.sample.obvious_column("`on`", [])
    return Result(search(corpus, column, asked), inputs, tests)
