"""Coarse agreement patterns of pairs of records, at a small fraction of the cost of their features."""

import numpy as np
from numpy.typing import NDArray

from howalike.runtime.compiling import kernel
from howalike.runtime.lanes import popcount, prefetch

MAX_PATTERN_FIELDS = 12  # With more, few pairs would share a pattern.
LEVEL_COUNT = 4
_MISSING, _EQUAL, _SIMILAR, _DIFFERENT = range(LEVEL_COUNT)
_PREFETCH_DISTANCE = 8


@kernel
def compute_patterns(
    value_ids: NDArray[np.int32],
    signatures: NDArray[np.int64],
    left: NDArray[np.int32],
    right: NDArray[np.int32],
    patterns: NDArray[np.int64],
) -> None:
    """Fill `patterns` with two bits per field. A typo changes few bits of a value's signature."""
    field_count = min(value_ids.shape[1], MAX_PATTERN_FIELDS)
    for pair in range(len(left)):
        prefetch(value_ids, right[min(pair + 2 * _PREFETCH_DISTANCE, len(left) - 1)] * value_ids.shape[1])
        upcoming = right[min(pair + _PREFETCH_DISTANCE, len(left) - 1)]
        pattern = 0
        for field in range(field_count):
            prefetch(signatures, value_ids[upcoming, field])
            x = value_ids[left[pair], field]
            y = value_ids[right[pair], field]
            shared_bits = popcount(signatures[x] & signatures[y])
            is_similar = 2 * shared_bits >= min(popcount(signatures[x]), popcount(signatures[y]))
            level = _MISSING if x == 0 or y == 0 else _EQUAL if x == y else _SIMILAR if is_similar else _DIFFERENT
            pattern = LEVEL_COUNT * pattern + level
        patterns[pair] = pattern
