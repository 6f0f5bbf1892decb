"""Conversion of a labelled table to the network's inputs, with the product's own stages."""

from dataclasses import replace
from typing import NamedTuple
from unittest import mock

import numpy as np

from howalike.records import record_store
from howalike.records.comparison import ComparisonVectors, Pairs
from howalike.records.config import RecordConfig
from howalike.records.options import Options
from howalike.records.record_store import RecordStore, build_local_store
from howalike.records.schema.inference import infer_schema
from howalike.records.scoring.sampling import Sample, sample_candidates
from howalike.tables.table import Table
from training.tables import LabelledTable

PAIRS_PER_TASK = 1500
MAX_COPY_PAIRS = 40


class Task(NamedTuple):
    """One entry of a `network.Batch`, and the family that it is held out with."""

    field_features: np.ndarray
    record_features: np.ndarray
    records: np.ndarray
    is_complete: np.ndarray
    is_candidate: np.ndarray
    labels: np.ndarray
    loss_weights: np.ndarray
    field_profiles: np.ndarray
    table_profile: np.ndarray
    family: str | None


def build_store(table: LabelledTable) -> RecordStore:
    frames = [table.to_frame(index) for index in range(1 + table.is_linkage)]
    tables = [Table.of(frame) for frame in frames]
    options = Options(on=frames[0].columns if table.is_selected else None)
    samples = [own.sample for own in tables]
    schema = infer_schema(samples, list(map(len, tables)), RecordConfig.from_options(samples, options))
    with mock.patch.object(
        record_store, "MAX_SEARCHED_PAIRS", 0 if table.is_large else record_store.MAX_SEARCHED_PAIRS
    ):
        return build_local_store(schema, tables)[0]


class Truth:
    """The entities of each record's rows."""

    def __init__(self, table: LabelledTable, store: RecordStore) -> None:
        rows = [row for index in range(len(store.record_ids)) for row in table.list_rows(index)]
        record_ids = np.concatenate(store.record_ids)
        entities = np.unique([row.entity for row in rows], return_inverse=True)[1]
        self.row_counts = np.bincount(record_ids)
        self.weights = np.zeros(store.record_count)
        np.maximum.at(self.weights, record_ids, [row.weight for row in rows])
        self.entities = np.empty(store.record_count, np.int64)
        self.entities[record_ids] = entities
        codes, counts = np.unique(record_ids << 32 | entities, return_counts=True)
        self.codes = codes
        same_pair_counts = np.bincount(codes >> 32, counts * (counts - 1))
        self.copy_labels = same_pair_counts / np.maximum(self.row_counts * (self.row_counts - 1), 1)
        self.members = np.argsort(self.entities, kind="stable")
        self.sizes = np.bincount(self.entities)

    def get_labels(self, pairs: Pairs) -> np.ndarray:
        left, right = (records.astype(np.int64) for records in pairs)
        is_same = np.isin(left << 32 | self.entities[right], self.codes) | np.isin(
            right << 32 | self.entities[left], self.codes
        )
        return np.where(left == right, self.copy_labels[left], is_same).astype(np.float32)

    def draw_members(self, records: np.ndarray, generator: np.random.Generator) -> np.ndarray:
        """Return, for each of `records`, a random record of its entity."""
        entities = self.entities[records]
        return self.members[(np.cumsum(self.sizes) - self.sizes)[entities] + generator.integers(self.sizes[entities])]


def draw_extra_pairs(sample: Sample, truth: Truth, generator: np.random.Generator) -> Pairs:
    """Draw the pairs that clustering scores besides the candidates: between clusters, and of a record with itself."""
    vectors = sample.vectors
    similar = np.flatnonzero(vectors.similarities >= np.median(vectors.similarities)) if len(vectors) else []
    left, right = (truth.draw_members(records, generator) for records in vectors.pairs.select(similar))
    between = Pairs(np.minimum(left, right), np.maximum(left, right)).select(left != right)
    codes = np.setdiff1d(between.to_codes(), vectors.pairs.to_codes())
    copies = generator.permutation(np.flatnonzero((truth.row_counts > 1) & sample.is_complete))[:MAX_COPY_PAIRS]
    return Pairs.from_codes(np.append(codes, Pairs(copies, copies).to_codes()))


def make_task(store: RecordStore, sample: Sample, extra_pairs: Pairs, truth: Truth, family: str | None) -> Task:
    vectors = ComparisonVectors.concatenate([sample.vectors, store.compare_pairs(extra_pairs)])
    records = np.array(vectors.pairs)
    labels = truth.get_labels(vectors.pairs)
    weights = truth.weights[records].min(0) * sample.is_complete[records].any(0) * ~store.is_empty[records].any(0)
    # Each table counts about equally, whatever its size.
    weights /= labels.sum() + 0.02 * len(labels) + 10
    return Task(
        vectors.field_features,
        vectors.record_features,
        np.unique(records, return_inverse=True)[1].reshape(records.shape),
        sample.is_complete[records],
        np.arange(len(vectors)) < len(sample.vectors),
        labels,
        weights.astype(np.float32),
        store.profiles.fields,
        store.profiles.table,
        family,
    )


def make_tasks(table: LabelledTable, seed: int, max_count: int = 1) -> list[Task]:
    """Return the whole of a small table as one task, or up to `max_count` samples of a larger one."""
    if len({row.table_index for row in table.rows}) != 1 + table.is_linkage or len(table.rows) < 2:
        return []
    try:
        store = build_store(table)
    except ValueError:  # The columns of two tiny tables can all look like ids.
        store = build_store(replace(table, is_selected=True))
    truth = Truth(table, store)
    generator = np.random.default_rng(seed)
    tasks = []
    for offset in range(
        min(max_count, 2 * store.candidate_count // PAIRS_PER_TASK - 1) if store.candidate_count > PAIRS_PER_TASK else 1
    ):
        sample = sample_candidates(store, PAIRS_PER_TASK, seed + offset)
        extra_pairs = (
            sample.vectors.pairs.select([]) if table.is_linkage else draw_extra_pairs(sample, truth, generator)
        )
        if len(sample.vectors) + len(extra_pairs.left):
            tasks.append(make_task(store, sample, extra_pairs, truth, table.family))
    return tasks
