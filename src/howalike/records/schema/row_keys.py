"""Detection of row numbers and surrogate keys, which say nothing about the entity."""

from collections.abc import Sequence

import polars as pl

from howalike.records.normalization.strings import join_columns
from howalike.records.normalization.text import fold_text

_MAX_REPEATED_VALUES = 200


def is_row_number(texts: pl.Series, row_count: int) -> bool:
    """Return whether the sample `texts` are distinct numbers, with one prefix, in a range that the table fills."""
    if len(texts) < 2 or texts.has_nulls() or not texts[0][-1].isdigit():
        return False
    for subset in texts[:100], texts:
        if subset.str.replace(r"\d+(?:\.0)?$", "#").n_unique() > 1:
            return False
    numbers = texts.str.extract(r"^\S*?([0-9]{1,18})(?:\.0)?$").cast(pl.Int64, strict=False)
    if numbers.has_nulls() or numbers.n_unique() < len(numbers):
        return False
    low = int(numbers.to_numpy().min())
    high = int(numbers.to_numpy().max())
    return 0.9 * row_count - 2 < high - low < row_count and (len(numbers) >= 10 or low <= 1)


def _repeats_with_entity(texts: pl.Series, other_columns: Sequence[pl.Series]) -> bool:
    """Return whether most rows that share a value of `texts` also share words in `other_columns`."""
    rows = pl.DataFrame({"text": texts.str.replace(r"\.0$", "")}).with_row_index().drop_nulls()
    rows = rows.filter(pl.col("text").is_duplicated())
    if rows.is_empty():
        return False
    rest = fold_text(join_columns([column[rows["index"]] for column in other_columns]))
    ends = rows.with_columns(rest=rest).group_by("text").agg(first=pl.min("rest"), last=pl.max("rest"))
    ends = ends.sort("text").head(_MAX_REPEATED_VALUES)
    first, last = (ends[name].str.extract_all(r"\p{Han}|[\w--\p{Han}]+") for name in ("first", "last"))
    overlap = first.list.set_intersection(last).list.len() / first.list.set_union(last).list.len()
    return (overlap.fill_nan(0) > 0.25).sum() > len(overlap) / 2


def is_surrogate_key(samples: Sequence[pl.Series], is_named_id: bool, other_columns: Sequence[pl.Series]) -> bool:
    """Return whether a column, with one sample per table, is an arbitrary id of each table's rows."""
    texts = pl.concat(samples)
    if not (is_named_id or texts.drop_nulls()[:1000].str.contains(r"^[0-9a-fA-F-]{24,}$").all()):
        return False
    is_distinct = all(sample.drop_nulls().n_unique() >= 0.9 * sample.count() for sample in samples)
    return is_distinct and not _repeats_with_entity(texts, other_columns)
