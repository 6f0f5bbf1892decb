"""How often each value and token occurs.

In a large table all small counts are treated as equal. The remaining `Census` of frequent values and tokens is short,
and lets a worker weigh any subset of the records exactly as it is weighed within the whole table.
"""

from typing import NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from howalike.kernels.records.blocking import MAX_BLOCK_SIZE
from howalike.kernels.records.layout import Records
from howalike.kernels.records.tokenization import count_tokens

PRIOR_RECORD_COUNT = 100  # added to a table's size, so that a word in every row of a small table keeps some weight
_RARE_COUNT = 2  # stands for any count up to MAX_BLOCK_SIZE
_MIN_COMMON_WORD_VALUES = 5


class Counts(NamedTuple):
    record_count: int
    present_counts: NDArray[np.int64]  # per field, the records in which it is not missing
    value_frequencies: NDArray[np.int32]  # per value, the records that have it
    token_frequencies: NDArray[np.int32]
    token_value_counts: NDArray[np.int32]  # per token, its occurrences in distinct values

    @classmethod
    def from_records(cls, records: Records) -> Self:
        frequencies = np.zeros(len(records.values.hashes), np.int32)
        np.add.at(frequencies, records.value_ids.ravel(), np.int32(1))
        token_counts = np.zeros((2, len(records.tokens.classes)), np.int32)
        count_tokens(records.values._replace(frequencies=frequencies), *token_counts)
        return cls(len(records.value_ids), np.count_nonzero(records.value_ids, axis=0), frequencies, *token_counts)

    def coarsen(self) -> Self:
        def merge_small(counts: NDArray[np.int32]) -> NDArray[np.int32]:
            return np.where(counts > MAX_BLOCK_SIZE, counts, _RARE_COUNT).astype(np.int32)

        return self._replace(
            value_frequencies=merge_small(self.value_frequencies), token_frequencies=merge_small(self.token_frequencies)
        )


def apply_counts(records: Records, counts: Counts) -> Records:
    """Return `records` with the frequencies and weights of their values and tokens."""
    # Values are numbered field by field, and the missing value counts as the first field's.
    last_values = np.maximum.accumulate(records.value_ids.max(0, initial=0))
    present_counts = np.repeat(counts.present_counts.astype(np.float32), np.diff(last_values, prepend=-1))
    frequencies = np.maximum(counts.value_frequencies, 1)
    information = np.log((present_counts + PRIOR_RECORD_COUNT) / frequencies.astype(np.float32))
    token_frequencies = np.clip(counts.token_frequencies, 1, max(counts.record_count, 1)).astype(np.float32)
    return records._replace(
        values=records.values._replace(frequencies=frequencies, information=information),
        tokens=records.tokens._replace(
            weights=np.log((counts.record_count + PRIOR_RECORD_COUNT) / token_frequencies),
            is_common=counts.token_value_counts >= _MIN_COMMON_WORD_VALUES,
        ),
    )


def list_occurrences(records: Records) -> pl.DataFrame:
    """For one partition: the `hash` of each value and token, each `position` that it has, and the `frequency` there."""
    values = records.values
    frequencies = Counts.from_records(records).value_frequencies
    lengths = np.diff(values.offsets)
    positions = np.repeat(values.hashes - values.offsets[:-1], lengths) + np.arange(len(values.tokens))
    return pl.DataFrame(
        {
            "hash": np.append(values.hashes, records.tokens.hashes[values.tokens]),
            "position": np.append(values.hashes, positions),
            "frequency": np.append(frequencies, np.repeat(frequencies, lengths)),
        }
    )


def select_frequent(occurrences: pl.DataFrame) -> pl.DataFrame:
    """Sum the `occurrences` from all partitions, and keep the entries that belong in a `Census`."""
    totals = occurrences.group_by("hash").agg(pl.sum("frequency"), value_count=pl.n_unique("position"))
    return totals.filter((pl.col("frequency") > MAX_BLOCK_SIZE) | (pl.col("value_count") >= _MIN_COMMON_WORD_VALUES))


class Census(NamedTuple):
    record_count: int
    present_counts: NDArray[np.int64]
    frequent: pl.DataFrame  # from `select_frequent`

    def get_counts(self, records: Records) -> Counts:
        def look_up(hashes: NDArray[np.int64]) -> pl.DataFrame:
            return (
                pl.DataFrame({"hash": hashes}).join(self.frequent, "hash", "left", maintain_order="left").fill_null(0)
            )

        values = look_up(records.values.hashes)
        tokens = look_up(records.tokens.hashes)
        arrays = (column.to_numpy() for column in (values["frequency"], tokens["frequency"], tokens["value_count"]))
        return Counts(self.record_count, self.present_counts, *arrays).coarsen()
