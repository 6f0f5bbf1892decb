"""One row for each group, with the best cell of each column."""

from dataclasses import replace

import numpy as np
import polars as pl

from howalike.records.normalization.dates import is_day_first, parse_dates, to_day_numbers
from howalike.records.normalization.text import fold_text
from howalike.records.review.entities import BETWEEN
from howalike.tables.original import Original
from howalike.tables.table import Table


def _read_timestamps(table: Table, column: str) -> pl.Series:
    """Return numbers that rise with a column's dates and times, or its own numbers. A missing value is null."""
    texts = fold_text(table.values(column)).replace("", None)
    numbers = texts.cast(pl.Float64, strict=False)
    if numbers.null_count() == texts.null_count():
        return numbers
    days = pl.Series(to_day_numbers(parse_dates(texts, is_day_first(texts))), nan_to_null=True)
    invalid_rows = (days.is_null() & texts.is_not_null()).arg_true()
    if len(invalid_rows):
        row = invalid_rows[0]
        raise ValueError(
            f"{table.name}, row {row + 1}: `prefer` needs a date in column {column!r}, not {texts[row]!r:.60}."
        )
    return days


def precedence(table: Table, prefer: str | None) -> pl.Series:
    """For each row, a number that is higher if its cells are preferred. Among equals, the commonest value wins."""
    rule, _, column = (prefer or "commonest").partition(":")
    if rule == "newest" and column:
        return _read_timestamps(table, table.column(column))
    if prefer not in (None, "commonest", "first"):
        raise ValueError(f"`prefer` must be commonest, first or newest:COLUMN, not {prefer!r}.")
    return pl.Series(-np.arange(len(table)) * (rule == "first"))


def merged(table: Table, group: np.ndarray, ranks: pl.Series, ids: pl.Series | None, *added: pl.Series) -> Original:
    """`group` is the first row of each row's, and `added` are columns with a cell for each row."""
    kept, crowded = np.unique(group), np.flatnonzero(np.bincount(group, minlength=1)[group] > 1)
    rows = pl.DataFrame({"row": crowded, "group": np.searchsorted(kept, group[crowded]), "rank": ranks[crowded]})
    columns, disagreed = [], pl.repeat("", len(kept), eager=True)
    for cells in table.frame:
        chosen = kept.copy()
        if ids is None or cells.name != ids.name:
            texts = table.values(cells.name)[crowded].str.strip_chars()
            filled = rows.with_columns(text=texts, value=fold_text(texts)).filter(pl.col("value") != "")
            counts = (pl.len().over("group", name) for name in ("value", "text"))
            order = pl.col("rank"), next(counts), pl.col("value").str.len_chars(), next(counts), -pl.col("row")
            best = filled.sort(order, descending=True, nulls_last=True).unique("group", keep="first")
            chosen[best["group"].to_numpy()] = best["row"].to_numpy()
            split = filled.unique(["group", "value"]).filter(pl.col("group").is_duplicated())["group"].unique().sort()
            disagreed.scatter(split, disagreed[split] + BETWEEN + cells.name)
        columns.append(cells.gather(chosen))
    names = pl.int_range(1, len(table) + 1, eager=True).cast(pl.String) if ids is None else ids
    members = pl.DataFrame({"group": group, "name": names}).group_by("group").agg("name").sort("group")["name"]
    about = [
        *(cells.gather(kept) for cells in added),
        members.list.join(BETWEEN).alias("merged_rows" if ids is None else "merged_ids"),
        disagreed.str.strip_prefix(BETWEEN).replace("", None).alias("disagreed"),
    ]
    return replace(table.original, frame=pl.DataFrame(columns), lines=None).beside(pl.DataFrame(about))
