"""The `same` columns, which partition the rows: only rows that agree in them are compared."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from howalike.inputs.keys import Keys
from howalike.inputs.text import clean_all
from howalike.kernels.records.interning import MULTIPLIER
from howalike.records.normalization.strings import DictionaryColumn
from howalike.tables.table import Table
from howalike.wording import plural


def resolve_columns(table: Table, arguments: Sequence[str] | None, table_index: int) -> list[str]:
    """Return the columns of the first table (index 0) or of the second. "city=town" names one in each."""
    return [table.find(name) or table.column(name.split("=")[-1 if table_index else 0]) for name in arguments or ()]


def _normalize_keys(texts: pl.Series) -> pl.Series:
    texts = pl.Series(clean_all(texts.to_list(), ("case", "width", "space")), dtype=pl.String)
    return texts.str.replace(r"^0*(\d+?)(?:\.0+)?$", "$1")


def hash_partition_keys(table: Table, columns: Sequence[str]) -> NDArray[np.int64]:
    """Hash each row's `columns`, ignoring case, spaces and leading zeros. A row with a missing value gets -1."""
    hashes = np.zeros(len(table), np.int64)
    is_missing = np.zeros(len(table), bool)
    for name in columns:
        column = DictionaryColumn.from_texts(table.values(name)).map_values(_normalize_keys)
        hashes = hashes * MULTIPLIER + column.hashes[column.indices]
        is_missing |= column.indices == 0
    return np.where(is_missing, -1, hashes & 2**63 - 1)


def renumber_keys(keys: Sequence[NDArray[np.int64]]) -> list[NDArray[np.int64]]:
    """Replace the hashes of all tables with consecutive ids from 0. The key -1 is preserved."""
    ids = np.unique(np.concatenate([[-1], *keys]), return_inverse=True)[1][1:] - 1
    return np.split(ids, np.cumsum(list(map(len, keys)))[:-1])


def compute_key_ids(arguments: Sequence[str], *tables: Table) -> list[NDArray[np.int64]]:
    """Return, for each table, an id per row that is equal where the columns in `arguments` are."""
    return renumber_keys(
        [hash_partition_keys(table, resolve_columns(table, arguments, index)) for index, table in enumerate(tables)]
    )


def compute_optional_key_ids(arguments: Sequence[str] | None, *tables: Table) -> Keys:
    return compute_key_ids(arguments, *tables) if arguments else None


def format_unpartnered_rows(key_ids: Keys) -> Iterator[str]:
    """Yield a sentence on the rows of the first table that had nothing to be compared with."""
    if key_ids is None:
        return
    left = key_ids[0]
    is_shared = np.isin(left, key_ids[1]) if len(key_ids) == 2 else np.bincount(left + 1)[left + 1] > 1
    missing_count = int((left < 0).sum())
    unshared_count = int((~is_shared & (left >= 0)).sum())
    if missing_count + unshared_count:
        rows = plural(missing_count + unshared_count, "row")
        yield f"`same` left out {rows}: {missing_count:,} with a blank key, {unshared_count:,} with an unshared one."
