"""The rows that stand for a large table. They go by their hashes, so a draw from draws is one from the whole."""

import zlib

import numpy as np
import polars as pl

from howalike.runtime import threads
from howalike.tables.cells import as_text
from howalike.tables.hashing import hash_texts

SAMPLED_ROWS = 60_000
_OF_EACH_COLUMN = 100  # filled cells, so that a column that is nearly all blank is seen too


def _least(hashes: np.ndarray, rows: np.ndarray, count: int) -> np.ndarray:
    """A row for each of the `count` least distinct hashes among some rows."""
    if len(rows) > 2 * count:  # Few need sorting, unless there are many copies.
        own = hashes[rows]
        low = rows[own <= np.partition(own, count + count // 4)[count + count // 4]]
        if len(firsts := np.unique(hashes[low], return_index=True)[1]) >= count:
            return low[firsts[:count]]
    return rows[np.unique(hashes[rows], return_index=True)[1][:count]]


def _hash_column(column: pl.Series) -> np.ndarray:
    """Hash each value together with the column's name. A missing value gives 0."""
    multiplier = np.uint64(zlib.crc32(column.name.encode()) << 31 | 1)
    return (hash_texts(column) - hash_texts(column.clear(1))).view(np.uint64) * multiplier


def drawn_rows(cells: pl.DataFrame) -> np.ndarray:
    """Neither the order of the rows and columns nor a blank column bears on which they are."""
    texts, hashes = list(map(as_text, cells)), np.zeros(len(cells), np.uint64)
    for column_hashes in threads.stream(_hash_column, list(zip(texts)), "Reading"):
        hashes += column_hashes
    common = _least(hashes, np.arange(len(cells)), SAMPLED_ROWS)
    sparse = (column for column in texts if (column.gather(common[: len(common) // 8]) != "").sum() < _OF_EACH_COLUMN)
    more = (_least(hashes, (column != "").arg_true().to_numpy(), _OF_EACH_COLUMN) for column in sparse)
    rows = np.concatenate([common, *more])
    return rows[np.unique(hashes[rows], return_index=True)[1]]
