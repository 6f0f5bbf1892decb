"""A sample of the candidates, from which the network learns how a table's matches differ."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from howalike.records.comparison import ComparisonVectors
from howalike.records.record_store import PairFilter, RecordStore

_NEAR_SIMILARITY = 0.8  # relative to a record's most similar candidate
_EXPECTED_GROWTH = 3  # from the seed records' pairs to the whole sample


class Sample(NamedTuple):
    vectors: ComparisonVectors
    is_complete: NDArray[np.bool_]  # per record, whether all its candidates are in the sample


def _touch(is_selected: NDArray[np.bool_]) -> PairFilter:
    return lambda pairs: is_selected[pairs.left] | is_selected[pairs.right]


def sample_candidates(store: RecordStore, pair_count: int, offset: int = 0) -> Sample:
    """Sample about `pair_count` candidates: those of some records and of the records most similar to them.

    Each `offset` gives another sample.
    """
    if store.candidate_count <= pair_count:
        return Sample(store.compare_pairs(store.get_candidates()), np.ones(store.record_count, bool))
    is_seed = np.zeros(store.record_count, bool)
    step = -(-2 * _EXPECTED_GROWTH * store.candidate_count // pair_count)
    is_seed[offset % step :: step] = True
    seed_vectors = store.compare_pairs(store.get_candidates(_touch(is_seed)))
    ends = seed_vectors.left, seed_vectors.right
    best = np.zeros(store.record_count, np.uint8)
    is_complete = is_seed.copy()
    for records in ends:
        np.maximum.at(best, records, seed_vectors.similarities)
    for records, neighbors in ends, ends[::-1]:
        is_complete[neighbors[is_seed[records] & (seed_vectors.similarities >= _NEAR_SIMILARITY * best[records])]] = (
            True
        )
    return Sample(store.compare_pairs(store.get_candidates(_touch(is_complete))), is_complete)
