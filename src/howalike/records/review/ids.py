"""Each row's own key, by which stored files name it."""

import hashlib
from collections.abc import Iterable

import numpy as np
import polars as pl

from howalike.records.partition_keys import resolve_columns
from howalike.tables.table import Table
from howalike.wording import some_of

_ROUNDED = r"^\d(?:[.,]\d+)?[eE]\+\d+$"


def digests(texts: Iterable[str], prefix: str) -> pl.Series:
    """Short names that never change. The prefix keeps a spreadsheet from taking one for a number."""
    hashed = (hashlib.blake2b(text.encode(), digest_size=6).hexdigest().upper() for text in texts)
    return pl.Series([prefix + digest for digest in hashed], dtype=pl.String)


def id_column(table: Table, name: str | None, side: int = 0) -> str | None:
    return resolve_columns(table, [name], side)[0] if name else None


def ids_of(table: Table, name: str | None, side: int = 0) -> pl.Series:
    """Without a column of ids, a row goes by a digest of its cells, which sorting does not change."""
    if (column := id_column(table, name, side)) is None:
        cells = pl.DataFrame([table.values(own).fill_null("") for own in table.cells.columns])
        rows = cells.select(text=pl.concat_str(pl.all(), separator="\t"))
        return digests(rows.select(pl.format("{}\t{}", "text", pl.int_range(pl.len()).over("text"))).to_series(), "R")
    ids = table.values(column).str.strip_chars()
    if len(blank := np.setdiff1d(ids.is_null().arg_true(), table.set_aside)):
        raise ValueError(f"{table.name}, row {blank[0] + 1}: the `id` column {column!r} is blank. Give each row one.")
    if len(repeated := ids.filter(ids.is_duplicated()).drop_nulls().unique(maintain_order=True)):
        first, second = (ids == repeated[0]).arg_true()[:2] + 1
        raise ValueError(
            f"{table.name}: the `id` column {column!r} repeats {some_of(repeated.to_list(), 3)}, "
            f"as in rows {first} and {second}. Each row needs its own."
        )
    return ids


def _as_retyped(ids: pl.Series) -> pl.Series:
    """Without what a spreadsheet may change: letter case, leading zeros, and the way that a number is shown."""
    plain = ids.str.normalize("NFKC").str.to_lowercase().str.replace(r"^(\d+)[.,]0{1,2}$", "$1")
    grouped = plain.str.contains(r"^\d{1,3}(?:[,.' ]\d{3})+$").fill_null(False)
    return plain.str.replace_all(r"\D", "").zip_with(grouped, plain).str.replace(r"^0+(\d+)$", "$1")


def rows_with(wanted: pl.Series, ids: pl.Series, source: str) -> pl.Series:
    """The row of each id that a stored file names, or null if it is gone."""

    def found(wanted: pl.Series, ids: pl.Series) -> pl.Series:
        rows = pl.DataFrame({"id": ids}).with_row_index("row").unique("id", keep="none")
        return pl.DataFrame({"id": wanted}).join(rows, on="id", how="left", maintain_order="left")["row"].cast(pl.Int64)

    wanted = wanted.str.strip_chars()
    rows = found(wanted, ids)
    if len(lost := rows.is_null().arg_true()):
        if len(rounded := wanted[lost].filter(wanted[lost].str.contains(_ROUNDED))):
            raise ValueError(
                f"{source} has {rounded[0]!r}, a long number that a spreadsheet has rounded. "
                "Take the file from before it was saved there, and open it with that column as text."
            )
        # If the file has both 007 and 7, then it has kept its zeros, and those are two rows.
        unclaimed = ids.clone().scatter(rows.drop_nulls().unique(), None) if wanted.is_unique().all() else ids
        rows.scatter(lost, found(_as_retyped(wanted[lost]), _as_retyped(unclaimed)))
    return rows
