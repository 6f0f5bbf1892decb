"""Operations on string columns that restrict expensive work to the values that need it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from howalike.kernels.records.interning import intern_hashes
from howalike.tables.hashing import hash_texts

Transform = Callable[[pl.Series], pl.Series]


def transform_matching(texts: pl.Series, pattern: str, transform: Transform) -> pl.Series:
    """Apply `transform` to the values of `texts` that contain `pattern`."""
    indices = texts.str.contains(pattern).arg_true()
    if len(indices) == 0:
        return texts
    return texts.clone().scatter(indices, transform(texts.gather(indices)))


def map_matching(texts: pl.Series, pattern: str, function: Callable[[str], str]) -> pl.Series:
    """Call `function` on each value of `texts` that contains `pattern`."""
    return transform_matching(texts, pattern, lambda subset: pl.Series(map(function, subset), dtype=pl.String))


def replace_patterns(texts: pl.Series, replacements: Sequence[tuple[str, str]]) -> pl.Series:
    """Apply each (pattern, replacement) of `replacements` in order."""
    expression = pl.first()
    for pattern, replacement in replacements:
        expression = expression.str.replace_all(pattern, replacement)
    return evaluate_expression(texts, expression)


def evaluate_expression(texts: pl.Series, expression: pl.Expr) -> pl.Series:
    """Evaluate `expression`, in which `pl.first()` is `texts`."""
    return texts.to_frame().select(expression).to_series()


def replace_phrases(texts: pl.Series, replacements: dict[str, str]) -> pl.Series:
    """Replace whole-token phrases in tokenized `texts`. The longest phrase at a position applies."""
    # Doubled spaces give each token its own delimiters, so that adjacent phrases are both replaced.
    phrases = sorted(replacements, key=len, reverse=True)
    padded = {f" {phrase.replace(' ', '  ')} ": f" {replacements[phrase]} " for phrase in phrases}
    replaced = (" " + texts.str.replace_all(" ", "  ") + " ").str.replace_many(padded, leftmost=True)
    return replaced.str.replace_all(" +", " ").str.strip_chars()


def join_columns(columns: Sequence[pl.Series]) -> pl.Series:
    """Join the non-null values of each row with spaces."""
    frame = pl.DataFrame({str(index): column for index, column in enumerate(columns)})
    return frame.select(pl.concat_str(pl.all(), separator=" ", ignore_nulls=True).str.strip_chars()).to_series()


class DictionaryColumn(NamedTuple):
    """A dictionary-encoded string column. `values[0]` is the empty string, which stands for a missing value."""

    values: pl.Series
    hashes: NDArray[np.int64]  # of `values`
    indices: NDArray[np.int32]  # into `values`, for each row

    @classmethod
    def from_texts(cls, texts: pl.Series) -> Self:
        texts = pl.concat([pl.Series([""]), texts.fill_null("")])
        hashes = hash_texts(texts)
        first_indices, indices = intern_hashes(hashes)
        return cls(texts.gather(first_indices), hashes[first_indices], indices[1:])

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        hashes = np.concatenate([part.hashes for part in parts])
        first_indices, value_ids = intern_hashes(hashes)
        ids_by_part = np.split(value_ids, np.cumsum([len(part.values) for part in parts]))
        indices = np.concatenate([ids[part.indices] for ids, part in zip(ids_by_part, parts)])
        return cls(pl.concat(part.values for part in parts).gather(first_indices), hashes[first_indices], indices)

    def to_series(self) -> pl.Series:
        return self.values.gather(self.indices)

    def map_values(self, transform: Transform) -> Self:
        """Apply `transform` to the distinct values only."""
        transformed = self.from_texts(transform(self.values))
        return transformed._replace(indices=transformed.indices[self.indices])

    def take_rows(self, rows: NDArray[np.integer]) -> Self:
        """Select `rows`, and renumber the values in their order, so that a scan of the rows reads sequentially."""
        indices = np.append(np.int32(0), self.indices[rows])
        first_indices, value_ids = intern_hashes(indices)
        used = indices[first_indices]
        return type(self)(self.values.gather(used), self.hashes[used], value_ids[1:])
