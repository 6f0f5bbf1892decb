"""The weighted overlap of two records' n-grams and tokens.

A record is marked in two tables, one indexed by n-gram and one by token, with a bit for each field that contains the
entry. One pass over the other record then gives the overlap of every field and of the whole record.
"""

import math
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from howalike.kernels.records.alignment import PARTNER_CAPACITY
from howalike.kernels.records.grams import GRAM_COUNT, MAX_VALUE_GRAMS, get_row_token_limit, list_grams
from howalike.kernels.records.layout import Records, get_tokens
from howalike.kernels.records.sequences import concatenate_tokens
from howalike.runtime.compiling import inline, kernel
from howalike.runtime.lanes import peek, poke

MAX_FIELDS = 62
WHOLE_RECORD = MAX_FIELDS  # the bit and index that stand for all fields together
SHARED = 2  # the index after the two records in `Workspace.sums`
_MAX_RECORD_CHARACTERS = 2048


class Workspace(NamedTuple):
    """One thread's buffers. The first axis is for the two records of a pair."""

    gram_fields: NDArray[np.int64]
    token_fields: NDArray[np.int64]
    grams: NDArray[np.int32]  # those that are marked
    lengths: NDArray[np.int64]  # of `grams` and of `record_characters`
    sums: NDArray[np.float64]  # per field, of the n-gram weights and of their squares
    record_characters: NDArray[np.uint16]
    value_characters: NDArray[np.uint16]
    skeletons: NDArray[np.uint16]
    partners: NDArray[np.int32]
    summaries: NDArray[np.float64]
    masks: NDArray[np.int64]

    @classmethod
    def from_records(cls, records: Records) -> Self:
        return cls(
            np.zeros((2, GRAM_COUNT), np.int64),
            np.zeros((2, len(records.tokens.classes)), np.int64),
            np.zeros((2, records.value_ids.shape[1] * MAX_VALUE_GRAMS), np.int32),
            np.zeros((2, 2), np.int64),
            np.zeros((3, WHOLE_RECORD + 1, 2)),
            np.zeros((2, _MAX_RECORD_CHARACTERS), np.uint16),
            np.zeros((2, MAX_VALUE_GRAMS), np.uint16),
            np.zeros((2, 40), np.uint16),
            np.zeros((2, PARTNER_CAPACITY), np.int32),
            np.zeros((2, 32)),
            np.zeros(2**16, np.int64),
        )


@inline
def _accumulate(sums: tuple, weight: float, is_new: int, is_shared: int) -> tuple:
    new_weight = weight if is_new else 0.0
    shared_weight = weight if is_shared else 0.0
    return sums[0] + new_weight, sums[1] + new_weight**2, sums[2] + shared_weight, sums[3] + shared_weight**2


@kernel
def mark_record(
    records: Records, gram_weights: NDArray[np.float32], record: int, side: int, workspace: Workspace
) -> None:
    """Mark `record` in the tables of `side`, and sum its weights and those that it shares with side 0."""
    marks = workspace.gram_fields[side]
    left_marks = workspace.gram_fields[0]
    sums = workspace.sums
    gram_count = character_count = 0
    record_sums = 0.0, 0.0, 0.0, 0.0
    for field in range(records.value_ids.shape[1]):
        value = records.value_ids[record, field]
        grams = workspace.grams[side, gram_count:]
        count, row_count = list_grams(records, value, field, grams)
        gram_count += count
        field_sums = 0.0, 0.0, 0.0, 0.0
        for index in range(count):
            gram = peek(grams, index)
            bits = 1 << field | (index < row_count) << WHOLE_RECORD
            new_bits = bits & ~peek(marks, gram)
            shared_bits = new_bits & peek(left_marks, gram)
            poke(marks, gram, peek(marks, gram) | bits)
            weight = peek(gram_weights, gram)
            field_sums = _accumulate(field_sums, weight, new_bits >> field & 1, shared_bits >> field & 1)
            record_sums = _accumulate(record_sums, weight, new_bits >> WHOLE_RECORD, shared_bits >> WHOLE_RECORD)
        sums[side, field, 0], sums[side, field, 1], sums[SHARED, field, 0], sums[SHARED, field, 1] = field_sums
        sequence = get_tokens(records.values, value)[: get_row_token_limit(field)]
        characters = workspace.record_characters[side, character_count:]
        character_count += concatenate_tokens(records.tokens, sequence, characters)
        for token in sequence:
            workspace.token_fields[side, token] |= 1 << field
    sums[side, WHOLE_RECORD, 0], sums[side, WHOLE_RECORD, 1] = record_sums[:2]
    sums[SHARED, WHOLE_RECORD, 0], sums[SHARED, WHOLE_RECORD, 1] = record_sums[2:]
    workspace.lengths[side, 0] = gram_count
    workspace.lengths[side, 1] = character_count


@inline
def unmark_record(records: Records, record: int, side: int, workspace: Workspace) -> None:
    for gram in workspace.grams[side, : workspace.lengths[side, 0]]:
        poke(workspace.gram_fields[side], gram, 0)
    for field, value in enumerate(records.value_ids[record]):
        for token in get_tokens(records.values, value)[: get_row_token_limit(field)]:
            workspace.token_fields[side, token] = 0


@inline
def compute_cosine(sums: NDArray[np.float64], field: int) -> float:
    return sums[SHARED, field, 1] / math.sqrt(sums[0, field, 1] * sums[1, field, 1] + 1e-18)


@inline
def compute_containment(sums: NDArray[np.float64], field: int, side: int) -> float:
    """Return the fraction of the n-gram weight of `side` that the other side has too."""
    return sums[SHARED, field, 0] / (sums[side, field, 0] + 1e-9)
