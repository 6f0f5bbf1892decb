"""Inference with the scoring network. `training.network` defines the same function in PyTorch.

Each field's features pass through two layers, and the pooled result gives the pair's embedding. A first pass over a
sample shows how likely matches and non-matches differ in this table. That summary modulates the layers, and a second
pass scores each pair, first alone and then against the competing candidates of its records.
"""

from dataclasses import dataclass, fields, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from howalike.kernels.records.network import ROW_MULTIPLE, WIDTH_MULTIPLE, apply_layer, pool_fields
from howalike.records.comparison import ComparisonVectors
from howalike.records.profiles import Profiles
from howalike.records.scoring.competition import Competition, Floats, to_probabilities
from howalike.records.scoring.sampling import Sample
from howalike.records.scoring.weights import Weights

LOGIT_SCALE = 4.0
CONFIDENCE_COUNTS = 3.0, 20.0  # pairs at which a summary counts as half reliable
_TILE_ROWS = 32


class Layer(NamedTuple):
    weights: Floats  # input, output
    biases: Floats

    @classmethod
    def from_weights(cls, weights: Weights, name: str) -> Self:
        return cls(np.ascontiguousarray(weights.arrays[f"{name}.weight"].T), weights.arrays[f"{name}.bias"])

    def shift(self, offsets: Floats) -> Self:
        return self._replace(biases=self.biases + offsets)

    def apply(self, inputs: NDArray[np.floating], rectify: bool = True) -> Floats:
        row_count = len(inputs)
        width = len(self.biases)
        if padding := -width % WIDTH_MULTIPLE:
            padded = Layer(np.pad(self.weights, ((0, 0), (0, padding))), np.pad(self.biases, (0, padding)))
            return padded.apply(inputs, rectify)[:, :width]
        if padding := -row_count % ROW_MULTIPLE:
            inputs = np.concatenate([inputs, np.zeros((padding, inputs.shape[1]), np.float32)])
        outputs = np.empty((len(inputs), width), np.float32)
        apply_layer(np.ascontiguousarray(inputs, np.float32), *self, 0.0 if rectify else -np.inf, outputs)
        return outputs[:row_count]


def _apply_mlp(weights: Weights, name: str, inputs: NDArray[np.floating]) -> Floats:
    hidden = Layer.from_weights(weights, f"{name}.0").apply(inputs)
    return Layer.from_weights(weights, f"{name}.2").apply(hidden, rectify=False)


@dataclass(frozen=True)
class Network:
    """The network for one table, with the profiles and the table's summary folded into its layers."""

    field_weights: Floats  # field, feature, hidden unit
    field_biases: Floats
    field_hidden: Layer
    pair_input: Layer
    pair_output: Layer
    alone_hidden: Layer
    alone_output: Layer
    context_input: Layer
    context_hidden: Layer
    context_output: Layer  # its second output is how much the pair counts in the table's summary
    is_linkage: bool

    @classmethod
    def from_profiles(cls, weights: Weights, profiles: Profiles) -> Self:
        """Return the network of the first pass."""
        field_input = Layer.from_weights(weights, "field_input")
        layer_names = [field.name for field in fields(cls) if field.type is Layer]
        network = cls(
            field_weights=np.tile(field_input.weights / 255, (len(profiles.fields), 1, 1)),
            field_biases=field_input.biases + _apply_mlp(weights, "embed_field_profile", _join_profiles(profiles)),
            is_linkage=bool(profiles.table[0]),
            **{name: Layer.from_weights(weights, name) for name in layer_names},
        )
        return network.shift(_apply_mlp(weights, "embed_table_profile", profiles.table[None])[0])

    def shift(self, offsets: Floats) -> Self:
        pair_offsets, context_offsets = np.split(offsets, [len(self.pair_input.biases)])
        return replace(
            self,
            pair_input=self.pair_input.shift(pair_offsets),
            context_input=self.context_input.shift(context_offsets),
        )

    def embed_pairs(self, field_features: NDArray[np.uint8], record_features: NDArray[np.uint8]) -> Floats:
        pair_count, field_count, feature_count = field_features.shape
        widths = feature_count, *self.field_hidden.weights.shape
        buffers = tuple(np.zeros((_TILE_ROWS, width), np.float32) for width in widths)
        sums, maxima = np.zeros((2, pair_count, widths[-1]), np.float32)
        pool_fields(field_features, self.field_weights, self.field_biases, *self.field_hidden, buffers, sums, maxima)
        sums *= np.float32(field_count**-0.5)
        hidden = self.pair_input.apply(np.hstack([sums, maxima, record_features * np.float32(1 / 255)]))
        return self.pair_output.apply(hidden, rectify=False)

    def score_alone(self, embeddings: Floats) -> Floats:
        """Return the log odds of each pair, without regard to the other candidates."""
        return LOGIT_SCALE * self.alone_output.apply(self.alone_hidden.apply(embeddings), rectify=False)[:, 0]

    def score_in_context(self, embeddings: Floats, competition_features: Floats) -> Floats:
        """Return the log odds of each pair, and the log odds of its weight in the table's summary."""
        hidden = self.context_hidden.apply(self.context_input.apply(np.hstack([embeddings, competition_features])))
        return LOGIT_SCALE * self.context_output.apply(hidden, rectify=False)


def _join_profiles(profiles: Profiles) -> Floats:
    return np.hstack([profiles.fields, np.tile(profiles.table, (len(profiles.fields), 1))])


def _weigh_sample(network: Network, sample: Sample) -> tuple[Floats, Floats]:
    """Return four weightings of the sample's pairs, and the pair-level values that they average.

    The weightings select the likely matches, each record's best candidate, the non-matches, and a learned subset.
    """
    vectors: ComparisonVectors = sample.vectors
    embeddings = network.embed_pairs(vectors.field_features, vectors.record_features)
    logits = network.score_alone(embeddings)
    competition = Competition.from_candidates(vectors.pairs, logits, len(sample.is_complete))
    features = competition.compute_features(vectors.pairs, logits, True, network.is_linkage)
    probabilities, learned = to_probabilities(network.score_in_context(embeddings, features)).T
    best = np.full(len(sample.is_complete), -np.inf, np.float32)
    for records in vectors.pairs:
        np.maximum.at(best, records, logits)
    left_best, right_best = (sample.is_complete[records] & (logits >= best[records]) for records in vectors.pairs)
    is_best = left_best * 1.0 if network.is_linkage else (left_best * 0.5 + right_best * 0.5)
    completeness = sample.is_complete[vectors.left] * 0.5 + sample.is_complete[vectors.right] * 0.5
    weightings = [probabilities * completeness, is_best, (1 - probabilities) * completeness, learned * completeness]
    values = np.hstack([np.tanh(embeddings), features, vectors.record_features * np.float32(1 / 255)])
    return np.array(weightings, np.float32), values


def adapt_network(weights: Weights, profiles: Profiles, sample: Sample) -> Network:
    """Return the network of the second pass, adapted to the table that `sample` is from."""
    network = Network.from_profiles(weights, profiles)
    weightings, pair_values = _weigh_sample(network, sample)
    totals = weightings.sum(1, dtype=np.float64)
    weightings /= totals[:, None] + 1
    confidence = np.concatenate(
        [*(totals / (totals + count) for count in CONFIDENCE_COUNTS), totals / (totals + totals[1] + 1)]
    )
    field_means = [
        (weightings @ features.astype(np.float32)).ravel() / 255
        for features in sample.vectors.field_features.swapaxes(0, 1)
    ]
    field_count = len(field_means)
    summary_inputs = np.hstack([field_means, np.tile(confidence, (field_count, 1)), _join_profiles(profiles)])
    field_summaries = Layer.from_weights(weights, "summarize_field").apply(summary_inputs)
    table_inputs = (
        (weightings @ pair_values).ravel(),
        confidence,
        profiles.table,
        field_summaries.mean(0),
        field_summaries.max(0),
    )
    table_summary = Layer.from_weights(weights, "summarize_table").apply(np.concatenate(table_inputs)[None])
    modulation = _apply_mlp(
        weights, "modulate_field", np.hstack([field_summaries, table_summary.repeat(field_count, 0)])
    )
    scales, shifts = np.split(modulation, 2, axis=1)
    return replace(
        network.shift(Layer.from_weights(weights, "modulate_pair").apply(table_summary, rectify=False)[0]),
        field_weights=network.field_weights * (1 + scales[:, None]),
        field_biases=network.field_biases * (1 + scales) + shifts,
    )
