"""The profile of each field and of the table: the network's inputs that do not depend on the pair."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from howalike.kernels.records import layout
from howalike.kernels.records.layout import Records
from howalike.records.comparison import list_token_occurrences
from howalike.records.normalization.field_types import FIELD_TYPES
from howalike.records.schema.fields import Schema
from howalike.records.schema.type_inference import HINTS

_STATISTIC_NAMES = (
    "present_fraction", "distinct_fraction", "log_frequency", "log_token_count", "log_length", "length_variation",
    "number_fraction", "code_fraction", "ideograph_fraction", "non_ascii_fraction", "common_token_fraction",
)  # fmt: skip
FIELD_PROFILE_NAMES = (
    *(f"type_{name}" for name in FIELD_TYPES),
    *(f"hint_{name}" for name in HINTS),
    "is_first",
    *(f"{side}_{name}" for side in ("left", "right") for name in _STATISTIC_NAMES),
)
TABLE_PROFILE_NAMES = (
    "is_linkage", "log_left_count", "log_right_count", "inverse_count", "log_field_count", "is_single_field",
    "has_row_key", "copy_fraction", "is_large",
)  # fmt: skip
_MAX_PROFILED_RECORDS = 3000


class Profiles(NamedTuple):
    fields: NDArray[np.float32]  # field, entry of FIELD_PROFILE_NAMES
    table: NDArray[np.float32]
    is_multiscript: bool  # whether the first field is written in several scripts


def _compute_field_statistics(records: Records, value_ids: NDArray[np.int32]) -> list[float]:
    present = value_ids[value_ids > 0]
    if len(present) == 0:
        return [0.0] * len(_STATISTIC_NAMES)
    tokens = records.tokens
    token_ids = list_token_occurrences(records, present)
    token_counts = records.values.offsets[present + 1] - records.values.offsets[present]
    lengths = np.add.reduceat(tokens.spans[token_ids] & 0xFFFFFF, np.cumsum(token_counts) - token_counts)
    classes = tokens.classes[token_ids]
    return [
        len(present) / len(value_ids),
        len(np.unique(present)) / len(present),
        np.log(records.values.frequencies[present]).mean() / 7,
        np.log(token_counts.mean()) / 3,
        np.log(lengths.mean()) / 5,
        min(lengths.std() / lengths.mean(), 1),
        (classes == layout.NUMBER).mean(),
        (classes == layout.CODE).mean(),
        (classes == layout.IDEOGRAPH).mean(),
        (tokens.spans[token_ids] != tokens.romanized_spans[token_ids]).mean(),
        tokens.is_common[token_ids].mean(),
    ]


def _is_multiscript(records: Records, value_ids: NDArray[np.int32]) -> bool:
    """Return whether at least 5% of the values start with a Latin letter, and at least 5% with a transliterated one."""
    tokens = records.tokens
    first_tokens = records.values.tokens[records.values.offsets[value_ids[value_ids > 0]]]
    first_tokens = first_tokens[np.isin(tokens.classes[first_tokens], (layout.WORD, layout.IDEOGRAPH, layout.PLACE))]
    romanized_count = int((tokens.spans[first_tokens] != tokens.romanized_spans[first_tokens]).sum())
    return min(romanized_count, len(first_tokens) - romanized_count) > 0.05 * len(first_tokens)


def compute_profiles(
    schema: Schema,
    records: Records,
    sample_ids: Sequence[NDArray[np.int64]],
    record_counts: Sequence[int],
    row_count: int,
    is_large: bool,
) -> Profiles:
    """`sample_ids` and `record_counts` have an entry per table. `row_count` is the total of all tables."""
    samples = [records.value_ids[ids[:: len(ids) // _MAX_PROFILED_RECORDS + 1]] for ids in sample_ids]
    rows = []
    for index, field in enumerate(schema.fields):
        statistics = [_compute_field_statistics(records, sample[:, index]) for sample in samples]
        types = [name == field.type_name for name in FIELD_TYPES]
        hints = [name == field.hint for name in HINTS]
        rows.append([*types, *hints, index == 0, *statistics[0], *statistics[-1]])
    table = [
        len(record_counts) == 2,
        min(np.log1p(record_counts[0]) / 10, 1.2),
        min(np.log1p(record_counts[-1]) / 10, 1.2),
        10 / (10 + sum(record_counts)),
        np.log(min(len(schema.fields), 24)) / 3,
        len(schema.fields) == 1,
        schema.has_row_key,
        np.sqrt(1 - sum(record_counts) / row_count) if row_count else 0,
        is_large,
    ]
    is_multiscript = _is_multiscript(records, np.concatenate([sample[:, 0] for sample in samples]))
    return Profiles(np.array(rows, np.float32), np.array(table, np.float32), is_multiscript)
