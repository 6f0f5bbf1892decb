"""The training code, and its agreement with the inference that ships."""

from random import Random

import numpy as np
import pytest
from oracle import data_file

from benchmarks.people import people
from howalike.records.scoring.competition import Competition
from howalike.records.scoring.network import adapt_network
from howalike.records.scoring.sampling import sample_candidates
from howalike.records.scoring.weights import SHIPPED_PATH, load_weights, save_weights, use_weights

torch = pytest.importorskip("torch")

from training import mixture, optimization, tasks  # noqa: E402 (after the skip)
from training.network import Scorer  # noqa: E402
from training.tables import LabelledTable, Row  # noqa: E402


def make_table(row_count, seed, is_linkage=False):
    frame = people(row_count, seed=seed).fill_null("")
    table = LabelledTable(frame.columns[1:], [Row(row[1:], row[0]) for row in frame.rows()])
    return table.split_tables(Random(seed)) if is_linkage else table


@pytest.mark.kernels
@pytest.mark.parametrize("is_linkage", [False, True])
@pytest.mark.parametrize("pair_count", [400, 10**6])
def test_shipped_inference_equals_the_training_network(is_linkage, pair_count):
    table = make_table(300, 0, is_linkage)
    store = tasks.build_store(table)
    sample = sample_candidates(store, pair_count)
    vectors = sample.vectors
    weights = load_weights()
    network = adapt_network(weights, store.profiles, sample)
    embeddings = network.embed_pairs(vectors.field_features, vectors.record_features)
    alone_logits = network.score_alone(embeddings)
    competition = Competition.from_candidates(vectors.pairs, alone_logits, store.record_count)
    logits = network.score_in_context(
        embeddings, competition.compute_features(vectors.pairs, alone_logits, True, is_linkage)
    )

    model = optimization.load_model(SHIPPED_PATH)
    task = tasks.make_task(store, sample, vectors.pairs.select([]), tasks.Truth(table, store), None)
    longer = tasks.make_tasks(make_table(400, 1, is_linkage), 0)[0]  # so that `task` may be padded
    expected = model(optimization.make_batch([task, longer]))[-1, 0, : len(vectors)].detach().numpy()
    np.testing.assert_allclose(logits[:, 0], expected, atol=0.01)


def test_tiny_training_run_learns_and_is_seeded(tmp_path):
    training_tasks = [task for seed in range(4) for task in tasks.make_tasks(make_table(40, seed), seed)]
    batches = [optimization.make_batch([task]) for task in training_tasks]
    held_out = optimization.make_batch(tasks.make_tasks(make_table(40, 9), 9))
    first, second = (optimization.train_model(batches, 25, seed=0) for _ in range(2))
    assert optimization.compute_loss(first, held_out) < 0.3 * optimization.compute_loss(Scorer(), held_out)
    assert torch.equal(first(held_out), second(held_out))

    save_weights(tmp_path / "weights.npz", optimization.export_arrays(first), {"seed": 0})
    with use_weights(tmp_path / "weights.npz"):
        assert load_weights().description["training"] == {"seed": 0}


def test_generators_are_seeded():
    data_file("words_en.txt.gz")
    for generate, _, (min_rows, _), _ in mixture.MIXTURE:
        if generate.__name__.startswith("generate") and min_rows < 100:
            table = generate(Random(1), max(min_rows, 30))
            assert table == generate(Random(1), max(min_rows, 30))
            assert {len(row.values) for row in table.rows} == {len(table.column_names)}
