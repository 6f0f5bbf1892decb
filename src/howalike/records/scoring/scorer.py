"""The log odds of a table's candidates, and of any other pair on demand. `dedupe` and `match` share this scorer."""

import functools
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from howalike.records.comparison import Comparer, ComparisonVectors, Pairs, PairTable
from howalike.records.record_store import RecordStore
from howalike.records.scoring.competition import MIN_LOGIT, Competition, Floats
from howalike.records.scoring.constraints import ConflictDetector, apply_constraints
from howalike.records.scoring.labels import Correction
from howalike.records.scoring.network import Network, adapt_network
from howalike.records.scoring.sampling import sample_candidates
from howalike.records.scoring.screening import Screen
from howalike.records.scoring.weights import load_weights
from howalike.runtime import threads

SAMPLE_PAIR_COUNT = 30_000
MIN_SHOWN_SIMILARITY = 0.6  # from which a best candidate is shown, however unlikely it is
_PROMISING_MARGIN = 1.5  # log odds below the threshold, from which the screen should pass a pair
_BLOCK_SIZE = 2**14


@dataclass(frozen=True)
class EmbeddedPairs(PairTable):
    """What is kept of the comparison vectors after the network's costly layers."""

    embeddings: Floats
    alone_logits: Floats  # without regard to other candidates
    similarities: NDArray[np.uint8]
    differences: NDArray[np.uint16]
    has_conflict: NDArray[np.bool_]
    is_evident: NDArray[np.bool_]


class Embedder(NamedTuple):
    """The part of the scorer that runs where the records are."""

    network: Network
    conflict_detector: ConflictDetector | None = None  # None where conflicts have a precedent

    def embed_vectors(self, vectors: ComparisonVectors) -> EmbeddedPairs:
        embeddings = self.network.embed_pairs(vectors.field_features, vectors.record_features)
        logits = self.network.score_alone(embeddings)
        has_conflict, is_evident = np.zeros((2, len(vectors)), bool)
        if self.conflict_detector:
            is_possible = (logits > MIN_LOGIT) | (vectors.differences[:, 0] == 0)
            possible = vectors[is_possible]
            has_conflict[~is_possible] = True
            has_conflict[is_possible] = self.conflict_detector.find_conflicts(possible).any(1)
            is_evident[is_possible] = self.conflict_detector.find_evident_duplicates(possible)
            has_conflict &= ~is_evident
        similarities = vectors.similarities.copy()
        return EmbeddedPairs(
            vectors.left, vectors.right, embeddings, logits, similarities, vectors.differences, has_conflict, is_evident
        )

    def embed_pairs(self, comparer: Comparer, pairs: Pairs) -> EmbeddedPairs:
        return self.embed_vectors(comparer.compare_pairs(pairs))

    def embed_promising(self, screen: Screen, comparer: Comparer, pairs: Pairs) -> EmbeddedPairs:
        """Embed the pairs that pass `screen`, and keep those that can matter."""
        embedded = self.embed_pairs(comparer, pairs.select(screen.is_passed(comparer.compute_patterns(pairs))))
        is_shown = self.network.is_linkage & (embedded.similarities >= 255 * MIN_SHOWN_SIMILARITY)
        return embedded[(embedded.alone_logits > MIN_LOGIT) | is_shown]


def _embed_candidates(store: RecordStore, embedder: Embedder, sample: EmbeddedPairs, threshold: float) -> EmbeddedPairs:
    if len(sample) == store.candidate_count:
        return sample
    if not store.is_large:
        return EmbeddedPairs.concatenate(store.map_blocks(embedder.embed_pairs))
    patterns = np.concatenate(store.map_blocks(Comparer.compute_patterns, sample.pairs))
    screen = Screen.fit(patterns, sample.alone_logits >= min(threshold, 0) - _PROMISING_MARGIN)
    return EmbeddedPairs.concatenate(store.map_blocks(functools.partial(embedder.embed_promising, screen)))


@dataclass(frozen=True)
class Scorer:
    store: RecordStore
    embedder: Embedder
    candidates: EmbeddedPairs
    competition: Competition
    sample: ComparisonVectors
    correction: Correction | None = None

    @property
    def network(self) -> Network:
        return self.embedder.network

    def embed_pairs(self, pairs: Pairs) -> tuple[EmbeddedPairs, NDArray[np.bool_]]:
        """Return any `pairs`, with the lower record first, as embedded pairs, and which of them are candidates."""
        indices = self.candidates.find_pairs(pairs)
        is_candidate = indices >= 0
        embedded = self.candidates[indices[is_candidate]]
        if is_candidate.all():  # On a cluster, even no pairs would be a round of tasks.
            return embedded, is_candidate
        others = self.store.map_blocks(self.embedder.embed_pairs, pairs.select(~is_candidate))
        order = np.argsort(np.argsort(~is_candidate, kind="stable"))
        return EmbeddedPairs.concatenate([embedded, *others])[order], is_candidate

    def predict_logits(self, embedded: EmbeddedPairs, is_candidate: NDArray[np.bool_] | bool = True) -> Floats:
        """Return the final log odds of `embedded`."""
        is_candidate = np.broadcast_to(is_candidate, len(embedded))

        def predict_block(start: int, stop: int) -> Floats:
            block = embedded[start:stop]
            features = self.competition.compute_features(
                block.pairs, block.alone_logits, is_candidate[start:stop], self.network.is_linkage
            )
            logits = self.network.score_in_context(block.embeddings, features)[:, 0]
            logits = apply_constraints(
                logits,
                block.pairs,
                block.differences,
                block.similarities,
                block.has_conflict,
                block.is_evident,
                self.store,
            )
            return self.correction.apply(block.embeddings, block.differences, logits) if self.correction else logits

        return np.concatenate(threads.run(predict_block, threads.blocks(max(len(embedded), 1), _BLOCK_SIZE), "Scoring"))

    def score_pairs(self, pairs: Pairs) -> Floats:
        return self.predict_logits(*self.embed_pairs(pairs))

    def learn_from_labels(self, pairs: Pairs, is_same: NDArray[np.bool_]) -> Self:
        if not len(is_same):
            return self
        embedded, is_candidate = self.embed_pairs(pairs)
        logits = self.predict_logits(embedded, is_candidate)
        return replace(self, correction=Correction.fit(embedded.embeddings, embedded.differences, logits, is_same))


def fit_scorer(store: RecordStore, threshold: float = 0, one_to_one: bool | None = None) -> Scorer:
    """Adapt the trained network to the table in `store`, without labels, and embed its candidates."""
    sample = sample_candidates(store, SAMPLE_PAIR_COUNT)
    detector = ConflictDetector.from_schema(store.schema)
    embedder = Embedder(adapt_network(load_weights(), store.profiles, sample), detector)
    embedded = embedder.embed_vectors(sample.vectors)
    copy_count = len(store.record_ids[0]) - store.record_count if store.left_count is None else 0
    sampled_fraction = len(embedded) / max(store.candidate_count, 1)
    if detector.has_precedent(sample.vectors, embedded.alone_logits, copy_count * sampled_fraction):
        embedder = Embedder(embedder.network)
        embedded.has_conflict[:] = embedded.is_evident[:] = False
    candidates = _embed_candidates(store, embedder, embedded, threshold)
    competition = Competition.from_candidates(candidates.pairs, candidates.alone_logits, store.record_count)
    if one_to_one is False:  # Left records do not compete for a right record.
        for array, neutral in zip(competition, (MIN_LOGIT, MIN_LOGIT, 0)):
            array[store.left_count :] = neutral
    return Scorer(store, embedder, candidates, competition, sample.vectors)
