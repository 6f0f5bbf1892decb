"""Batching and gradient descent."""

import math
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from howalike.records.scoring.weights import load_weights, use_weights
from training.network import Batch, Scorer
from training.tasks import Task

FIELD_PAIRS_PER_BATCH = 16_000
MAX_TASKS_PER_BATCH = 24
BATCHES_PER_STEP = 4
LEARNING_RATE = 4e-3
# Of the first pass alone and in context, and of the second pass alone and in context.
LOSS_WEIGHTS = 0.1, 0.15, 0.2, 1.0


def make_batch(tasks: Sequence[Task], device: str = "cpu") -> Batch:
    """Stack `tasks`, which must have one number of fields. Padding is neither a candidate nor part of the loss."""
    pair_count = max(len(task.labels) for task in tasks)
    tensors = []
    for name in Batch._fields:
        arrays = [getattr(task, name) for task in tasks]
        if "profile" not in name:
            axis = 1 if name in ("records", "is_complete") else 0
            padding = [
                [(0, pair_count - own.shape[axis] if index == axis else 0) for index in range(own.ndim)]
                for own in arrays
            ]
            arrays = list(map(np.pad, arrays, padding))
        tensors.append(torch.from_numpy(np.stack(arrays)).to(device))
    return Batch(*tensors)


def group_tasks(tasks: Sequence[Task], generator: np.random.Generator) -> Iterator[list[Task]]:
    """Group `tasks` by their number of fields and about equal numbers of pairs."""
    buckets = defaultdict(list)
    for index in generator.permutation(len(tasks)):
        pair_count, field_count, _ = tasks[index].field_features.shape
        buckets[field_count, round(math.log(pair_count + 10, 1.3))].append(tasks[index])
    for (field_count, size_class), bucket in buckets.items():
        size = min(math.ceil(FIELD_PAIRS_PER_BATCH / (field_count + 2) / 1.3**size_class), MAX_TASKS_PER_BATCH)
        for start in range(0, len(bucket), size):
            yield bucket[start : start + size]


def compute_loss(model: Scorer, batch: Batch) -> torch.Tensor:
    logits = model(batch)
    weights = batch.loss_weights * logits.new_tensor(LOSS_WEIGHTS)[:, None, None]
    return binary_cross_entropy_with_logits(logits, batch.labels.expand_as(logits), weights, reduction="sum")


def train_model(batches: Sequence[Batch], step_count: int, seed: int, model: Scorer | None = None) -> Scorer:
    """Train a new model, or continue to train `model`, on the device of `batches`."""
    torch.manual_seed(seed)
    generator = np.random.default_rng(seed)
    learning_rate = LEARNING_RATE if model is None else LEARNING_RATE / 3
    model = (model or Scorer()).to(batches[0].labels.device)
    optimizer = torch.optim.AdamW(model.parameters(), betas=(0.9, 0.98), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, learning_rate, total_steps=step_count, pct_start=0.05, anneal_strategy="linear", cycle_momentum=False
    )
    epoch_count = math.ceil(step_count * BATCHES_PER_STEP / len(batches))
    order = np.concatenate([generator.permutation(len(batches)) for _ in range(epoch_count)])
    start_time = time.monotonic()
    losses = []
    for step in range(step_count):
        optimizer.zero_grad()
        for index in order[step * BATCHES_PER_STEP : (step + 1) * BATCHES_PER_STEP]:
            loss = compute_loss(model, batches[index])
            loss.backward()
            losses.append(loss.detach())
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimizer.step()
        schedule.step()
        if (step + 1) % max(step_count // 10, 1) == 0:
            print(
                f"step {step + 1}: loss {torch.stack(losses).mean():.3f}, {time.monotonic() - start_time:.0f} s",
                flush=True,
            )
            losses.clear()
    return model.cpu()


def load_model(path: Path) -> Scorer:
    with use_weights(path):
        arrays = load_weights().arrays
    model = Scorer()
    model.load_state_dict({name: torch.from_numpy(arrays[name]) for name in model.state_dict()})
    return model


def export_arrays(model: Scorer) -> dict[str, np.ndarray]:
    return {name: tensor.numpy() for name, tensor in model.state_dict().items()}
