"""The scoring network in PyTorch. `howalike.records.scoring.network` computes the same function for inference."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from howalike.kernels.records.features import FIELD_FEATURE_NAMES, RECORD_FEATURE_NAMES
from howalike.records.profiles import FIELD_PROFILE_NAMES, TABLE_PROFILE_NAMES
from howalike.records.scoring.competition import COMPETITION_FEATURE_COUNT, MAX_LOGIT, MIN_LOGIT
from howalike.records.scoring.network import CONFIDENCE_COUNTS, LOGIT_SCALE

FIELD_WIDTH = 64
POOLED_WIDTH = 32
PAIR_WIDTH = 96
EMBEDDING_WIDTH = 32
CONTEXT_WIDTH = 64
SUMMARY_WIDTH = 64
WEIGHTING_COUNT = 4


class Batch(NamedTuple):
    """Tasks with one number of fields, padded to one number of pairs. The first axis is the task."""

    field_features: Tensor  # task, pair, field, feature
    record_features: Tensor
    records: Tensor  # task, side, pair; each below twice the number of pairs
    is_complete: Tensor  # task, side, pair
    is_candidate: Tensor  # task, pair
    labels: Tensor
    loss_weights: Tensor
    field_profiles: Tensor  # task, field, entry
    table_profile: Tensor


def make_mlp(input_width: int, hidden_width: int, output_width: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(input_width, hidden_width), nn.ReLU(), nn.Linear(hidden_width, output_width))


def reduce_by_record(values: Tensor, records: Tensor, reduction: str, initial: float) -> Tensor:
    """Reduce `values` over the pairs of each record, and return the result for each entry of `records`."""
    return torch.full_like(values, initial).scatter_reduce_(1, records, values, reduction).gather(1, records)


def compute_competition_features(logits: Tensor, batch: Batch) -> Tensor:
    records = batch.records.flatten(1)
    is_included = (batch.is_candidate & (logits > MIN_LOGIT)).repeat(1, 2)
    logits = logits.clamp(MIN_LOGIT, MAX_LOGIT).repeat(1, 2)
    included_logits = logits.masked_fill(~is_included, MIN_LOGIT)
    best = reduce_by_record(included_logits, records, "amax", MIN_LOGIT)
    is_best = is_included & (logits >= best)
    second_best = reduce_by_record(included_logits.masked_fill(is_best, MIN_LOGIT), records, "amax", MIN_LOGIT)
    is_only_best = is_best & (reduce_by_record(is_best.float(), records, "sum", 0) == 1)
    competitor = torch.where(is_only_best, second_best, best)
    probabilities = logits.sigmoid() * is_included
    other_matches = (reduce_by_record(probabilities, records, "sum", 0) - probabilities).clamp(0)
    left, right = torch.stack([competitor / 6, ((logits - competitor) / 2).tanh(), other_matches.log1p()], 2).chunk(
        2, 1
    )
    is_linkage = batch.table_profile[:, None, :1]
    return torch.cat([torch.minimum(left, right), torch.maximum(left, right), (left - right) * is_linkage], 2)


def compute_weightings(alone_logits: Tensor, outputs: Tensor, batch: Batch) -> Tensor:
    """Return the weights of the likely matches, the best candidates, the non-matches and a learned subset."""
    is_complete = (batch.is_complete & batch.is_candidate[:, None]).float()
    logits = alone_logits.masked_fill(~batch.is_candidate, -torch.inf).repeat(1, 2)
    best = reduce_by_record(logits, batch.records.flatten(1), "amax", -torch.inf)
    is_best = (logits >= best).view_as(is_complete) * is_complete
    is_best = torch.where(batch.table_profile[:, :1] > 0, is_best[:, 0], is_best.mean(1))
    completeness = is_complete.mean(1)
    matches = outputs[..., 0].detach().sigmoid() * completeness
    return torch.stack([matches, is_best, completeness - matches, outputs[..., 1].sigmoid() * completeness], 1)


class Scorer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        feature_count = len(FIELD_FEATURE_NAMES)
        table_profile_width = len(TABLE_PROFILE_NAMES)
        profile_width = len(FIELD_PROFILE_NAMES) + table_profile_width
        confidence_width = WEIGHTING_COUNT * (len(CONFIDENCE_COUNTS) + 1)
        pair_value_width = EMBEDDING_WIDTH + COMPETITION_FEATURE_COUNT + len(RECORD_FEATURE_NAMES)
        self.field_input = nn.Linear(feature_count, FIELD_WIDTH)
        self.embed_field_profile = make_mlp(profile_width, FIELD_WIDTH, FIELD_WIDTH)
        self.embed_table_profile = make_mlp(table_profile_width, 32, PAIR_WIDTH + CONTEXT_WIDTH)
        self.field_hidden = nn.Linear(FIELD_WIDTH, POOLED_WIDTH)
        self.pair_input = nn.Linear(2 * POOLED_WIDTH + len(RECORD_FEATURE_NAMES), PAIR_WIDTH)
        self.pair_output = nn.Linear(PAIR_WIDTH, EMBEDDING_WIDTH)
        self.alone_hidden = nn.Linear(EMBEDDING_WIDTH, 32)
        self.alone_output = nn.Linear(32, 1)
        self.context_input = nn.Linear(EMBEDDING_WIDTH + COMPETITION_FEATURE_COUNT, CONTEXT_WIDTH)
        self.context_hidden = nn.Linear(CONTEXT_WIDTH, 32)
        self.context_output = nn.Linear(32, 2)
        self.summarize_field = nn.Linear(
            WEIGHTING_COUNT * feature_count + confidence_width + profile_width, SUMMARY_WIDTH
        )
        table_input_width = WEIGHTING_COUNT * pair_value_width + confidence_width + table_profile_width
        self.summarize_table = nn.Linear(table_input_width + 2 * SUMMARY_WIDTH, SUMMARY_WIDTH)
        self.modulate_field = make_mlp(2 * SUMMARY_WIDTH, SUMMARY_WIDTH, 2 * FIELD_WIDTH)
        self.modulate_pair = nn.Linear(SUMMARY_WIDTH, PAIR_WIDTH + CONTEXT_WIDTH)

    def score_pairs(self, fields: Tensor, record_features: Tensor, offsets: Tensor, batch: Batch) -> tuple[Tensor, ...]:
        """Return the embeddings, the log odds alone, the competition features, and the outputs in context."""
        pair_offsets, context_offsets = offsets[:, None].split([PAIR_WIDTH, CONTEXT_WIDTH], 2)
        hidden = self.field_hidden(fields).relu_()
        pooled = torch.cat([hidden.sum(2) * fields.shape[2] ** -0.5, hidden.max(2).values, record_features], 2)
        embeddings = self.pair_output((self.pair_input(pooled) + pair_offsets).relu_())
        alone_logits = LOGIT_SCALE * self.alone_output(self.alone_hidden(embeddings).relu_())[..., 0]
        competition = compute_competition_features(alone_logits.detach(), batch)
        context = (self.context_input(torch.cat([embeddings, competition], 2)) + context_offsets).relu_()
        outputs = LOGIT_SCALE * self.context_output(self.context_hidden(context).relu_())
        return embeddings, alone_logits, competition, outputs

    def forward(self, batch: Batch) -> Tensor:
        """Return the log odds alone and in context, of the first pass and then of the second."""
        task_count, _, field_count, _ = batch.field_features.shape
        features = batch.field_features.float()
        record_features = batch.record_features / 255
        profiles = torch.cat([batch.field_profiles, batch.table_profile[:, None].expand(-1, field_count, -1)], 2)
        biases = self.field_input.bias + self.embed_field_profile(profiles)
        fields = (features @ (self.field_input.weight.T / 255)).add_(biases[:, None])
        offsets = self.embed_table_profile(batch.table_profile)
        embeddings, first_alone, competition, first = self.score_pairs(fields.relu(), record_features, offsets, batch)

        weightings = compute_weightings(first_alone.detach(), first, batch)
        totals = weightings.sum(2)
        weightings = weightings / (totals[..., None] + 1)
        fractions = totals / (totals + totals[:, 1:2] + 1)
        confidence = torch.cat([*(totals / (totals + count) for count in CONFIDENCE_COUNTS), fractions], 1)
        field_means = (weightings @ features.flatten(2) / 255).view(task_count, WEIGHTING_COUNT, field_count, -1)
        summary_inputs = [
            field_means.transpose(1, 2).flatten(2),
            confidence[:, None].expand(-1, field_count, -1),
            profiles,
        ]
        field_summaries = self.summarize_field(torch.cat(summary_inputs, 2)).relu()
        pair_means = weightings @ torch.cat([embeddings.tanh(), competition, record_features], 2)
        table_inputs = [pair_means.flatten(1), confidence, batch.table_profile]
        table_inputs += [field_summaries.mean(1), field_summaries.amax(1)]
        table_summary = self.summarize_table(torch.cat(table_inputs, 1)).relu()
        modulation = self.modulate_field(
            torch.cat([field_summaries, table_summary[:, None].expand_as(field_summaries)], 2)
        )

        scales, shifts = modulation[:, None].chunk(2, 3)
        adapted = torch.addcmul(shifts, fields, 1 + scales).relu_()
        offsets = offsets + self.modulate_pair(table_summary)
        _, second_alone, _, second = self.score_pairs(adapted, record_features, offsets, batch)
        return torch.stack([first_alone, first[..., 0], second_alone, second[..., 0]])
