"""Precision and recall against answers that the user already has. They never affect the result."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from howalike.records.clustering import find_components
from howalike.records.partition_keys import compute_key_ids
from howalike.tables.table import Table
from howalike.wording import plural


class Score(NamedTuple):
    """Counts of pairs."""

    right: int
    found: int
    true: int

    @property
    def f1(self) -> float:
        return 2 * self.right / max(self.found + self.true, 1)

    def __str__(self) -> str:
        precision, recall = (f"{self.right / count:.1%}" if count else "undefined" for count in (self.found, self.true))
        return f"Against {plural(self.true, 'true pair')}: precision {precision}, recall {recall}, F1 {self.f1:.1%}."


def rows_named(ids: pl.Series, table: Table, source: str) -> np.ndarray:
    """The rows that some ids stand for: by the first column of distinct values that has them all, or else by number."""
    ids = ids.str.strip_chars()
    for name in sorted(table.cells.columns, key=lambda name: name.casefold() not in ids.name.casefold()):
        cells = table.values(name).str.strip_chars()
        if cells.is_unique().all() and ids.is_in(cells.implode()).all():
            return ids.replace_strict(cells, np.arange(len(cells)), return_dtype=pl.Int64).to_numpy()
    numbers = ids.cast(pl.Int64, strict=False)
    if not numbers.is_between(1, len(table)).fill_null(False).all():
        raise ValueError(f"column {ids.name!r} of {source} holds neither the ids nor the row numbers of {table.name}.")
    return numbers.to_numpy() - 1


def _true_pairs(truth: Table, tables: Sequence[Table]) -> list[np.ndarray]:
    if truth.cells.width < 2:
        raise ValueError(f"{truth.name} needs two columns, with the ids of a true pair in each row.")
    pairs = pl.DataFrame([truth.values(name) for name in truth.cells.columns[:2]]).drop_nulls()
    return [rows_named(ids, table, truth.name) for ids, table in zip(pairs, (tables[0], tables[-1]))]


def _pairs_within(*labels: np.ndarray) -> int:
    counts = pl.DataFrame(labels).group_by(pl.all()).len()["len"].cast(pl.Int64)
    return int((counts * (counts - 1) // 2).sum())


def score_groups(groups: np.ndarray, truth: str | Table, table: Table) -> Score:
    if isinstance(truth, str):
        (true,) = compute_key_ids([truth], table)
        groups = groups[true >= 0]  # Nothing is known of a row without a label.
        true = true[true >= 0]
    else:
        left, right = _true_pairs(truth, [table])
        true = find_components(left, right, len(table))
    return Score(_pairs_within(groups, true), _pairs_within(groups), _pairs_within(true))


def score_matches(pairs: pl.DataFrame, truth: str | Table, tables: Sequence[Table]) -> Score:
    """`pairs` has the left and right row of each match."""
    if isinstance(truth, str):
        ours, theirs = compute_key_ids([truth], *tables)
        left, right = ours[pairs["left"].to_numpy()], theirs[pairs["right"].to_numpy()]
        true = np.bincount(theirs + 1, minlength=ours.max(initial=0) + 2)[ours[ours >= 0] + 1].sum()
        is_labelled = (left >= 0) & (right >= 0)
        return Score(int((left == right)[is_labelled].sum()), int(is_labelled.sum()), int(true))
    known = set(zip(*(side.tolist() for side in _true_pairs(truth, tables))))
    return Score(len(known.intersection(pairs.rows())), len(pairs), len(known))
