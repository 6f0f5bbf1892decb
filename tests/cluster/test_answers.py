"""A cluster gives the local answers."""

import gc
import os
import time
from concurrent.futures import ThreadPoolExecutor

import dask
import dask.array as da
import dask.bag as db
import dask.dataframe as dd
import numpy as np
import pandas as pd
import psutil
import pytest
from families import FAMILIES, assert_same, texts
from newcomers import NEWCOMERS
from numpy.testing import assert_allclose, assert_array_equal

import howalike as ha
from howalike import cluster
from howalike.cluster import job

pytestmark = pytest.mark.usefixtures("client")


def spread(items):
    """As a Dask collection where there is one for the kind, in partitions unlike the blocks."""
    if isinstance(items, list):
        return db.from_sequence(items, npartitions=3)
    return da.from_array(items, chunks=(len(items) // 3 + 1, 2)) if isinstance(items, np.ndarray) else items


@pytest.mark.parametrize("family", FAMILIES)
def test_searches(family):
    make, metric, limit = FAMILIES[family]
    items, queries = make(300, 0), make(90, 1)
    for sides in (queries, items), (items, None):
        there = [side if side is None else spread(side) for side in sides]
        near, close = ha.nearest(*sides, metric, k=3), ha.pairs(*sides, metric, **limit)  # compiled once, for all
        assert_same(cluster.nearest(*there, metric, k=3).compute(), near)
        assert_same(cluster.pairs(*there, metric, **limit).compute(), close)
    for chain in False, True:
        groups = ha.dedupe(items, metric, chain=chain, **limit)
        assert_same(cluster.dedupe(spread(items), metric, chain=chain, **limit), groups)


@pytest.mark.parametrize("family", ["sets", "universe", "sparse", "bits", "euclidean", "covariance"])
def test_matrices(family):
    make, metric, _ = FAMILIES[family]
    a, b = make(30, 1), make(70, 0)
    found = cluster.cdist(spread(a), spread(b), metric, similarity=True)
    assert isinstance(found, da.Array)
    assert_allclose(found.compute(), ha.cdist(a, b, metric, similarity=True), 1e-12, 1e-12)


@pytest.mark.parametrize("name", NEWCOMERS)
def test_a_new_metric_goes_to_the_workers(name):
    cls, items, _, limit, _ = NEWCOMERS[name]
    assert_same(cluster.dedupe(items, cls(), max_distance=limit), ha.dedupe(items, cls(), max_distance=limit))


def test_a_matrix_has_the_local_type_and_fills_out():
    rows, words = np.eye(9, dtype=np.float32), ["good", "golden", "gold"]
    assert cluster.cdist(spread(rows), rows).dtype == np.float32
    assert cluster.cdist(words, words).compute().dtype == ha.cdist(words, words).dtype
    assert_array_equal(cluster.cdist(rows, rows[:4], "manhattan", out=np.empty((9, 4))), 2 - 2 * np.eye(9, 4))


def test_a_field_outlives_its_result():
    index, frame = cluster.nearest(["ab", "ac", "c"]).index, cluster.pairs(["ab", "ac", "c"], max_distance=1).to_frame()
    gc.collect()
    assert cluster.cdist([], ["a"]).compute().shape == (0, 1)  # meanwhile the scheduler forgets what is released
    assert (index.compute().tolist(), frame["right"].compute().tolist()) == ([[1], [0], [1]], [1, 2])


def test_frames_keys_and_parquet(tmp_path):
    table = pd.DataFrame({"name": texts(200, 0), "town": [[None, "a", "b"][n % 3] for n in range(200)]})
    frame, limit = dd.from_pandas(table, npartitions=7), {"metric": "jaccard", "min_similarity": 0.5}
    found = cluster.pairs(frame["name"], within=frame["town"], **limit)
    local = ha.pairs(table["name"], within=table["town"], **limit)
    assert_array_equal(found.right.compute(), local.right)
    found.to_frame().to_parquet(tmp_path / "pairs", write_index=False)
    assert pd.read_parquet(tmp_path / "pairs").to_numpy().tolist() == local.to_frame().to_numpy().tolist()

    near = cluster.nearest(table["name"][:50], frame["name"], k=2, within=(table["town"][:50], frame["town"]))
    local = ha.nearest(table["name"][:50], table["name"], k=2, within=(table["town"][:50], table["town"]))
    assert_array_equal(near.index.compute(), local.index)
    assert near.to_frame().compute().to_numpy().tolist() == local.to_frame().to_numpy().tolist()
    groups = cluster.dedupe(frame["name"], within=frame["town"], **limit)
    assert_same(groups, ha.dedupe(table["name"], within=table["town"], **limit))


@pytest.mark.parametrize(
    "items",
    [[], [None] * 5, [None] * 6 + ["a b", "a"], [[0, 1], [1, 0], [1, 1], [0, 0], [0, 1, 5], [1], [], None]],
)
@pytest.mark.parametrize("metric", [ha.Jaccard(), ha.Matthews()])
def test_partitions_that_would_read_differently_alone(items, metric):
    bag = db.from_sequence(items, partition_size=2).filter(lambda item: item != [])
    items = [item for item in items if item != []]
    assert_same(cluster.nearest(bag, metric=metric, k=9).compute(), ha.nearest(items, metric=metric, k=9))
    assert_same(cluster.dedupe(bag, metric, min_similarity=0.5), ha.dedupe(items, metric, min_similarity=0.5))


@pytest.mark.parametrize("metric", ["seuclidean", "mahalanobis"])
def test_a_spread_is_learnt_from_blocks_too_large_to_gather(metric, monkeypatch):
    random = np.random.default_rng(0)
    rows = random.normal(1000, 1, (400, 3)) @ random.normal(size=(3, 3)) * [1, 1e-4, 1e5]
    rows = np.column_stack([rows, np.full(400, 0.1), rows[:, 0] - 3 * rows[:, 1]])
    rows[5, 0] = np.nan
    monkeypatch.setattr(job, "block_bytes", lambda: 12_000)
    found, local = cluster.nearest(spread(rows), metric=metric, k=2).compute(), ha.nearest(rows, metric=metric, k=2)
    assert_array_equal(found.index, local.index)
    assert_allclose(found.distance, local.distance, 1e-8)


@pytest.mark.parametrize("chain", [False, True])
def test_a_crowd_is_one_group_without_all_its_pairs(chain):
    names = [f"{' '.join('abcdefghijklmnopqrst')} n{n}" for n in range(8000)]
    assert not cluster.dedupe(spread(names), "jaccard", min_similarity=0.8, chain=chain).group.any()


def test_confusion():
    random = np.random.default_rng(0)
    truth, predicted = random.choice(np.uint8([0, 1, 2, 255]), (2, 6, 20, 20))
    found = cluster.confusion(da.from_array(truth, 7), da.from_array(predicted, 9), ignore=255)
    assert_array_equal(found.counts, ha.Confusion(truth, predicted, ignore=255).counts)
    table = pd.DataFrame({"truth": [*"aabbcab"], "predicted": [*"abbbcca"], "weight": np.arange(7) / 2})
    frame = dd.from_pandas(table, npartitions=3)
    found = cluster.confusion(frame["truth"], spread([*"abbbcca"]), labels=[*"cba"], sample_weight=frame["weight"])
    local = ha.Confusion(table["truth"], table["predicted"], labels=[*"cba"], sample_weight=table["weight"])
    assert (list(found.labels), found.counts.tolist()) == (list(local.labels), local.counts.tolist())


def test_a_worker_killed_in_mid_job(client, tmp_path):
    def slow_words(text):
        if text == "wait":
            (tmp_path / str(os.getpid())).touch()
            while not (tmp_path / "killed").exists():
                time.sleep(0.01)
        return text.split()

    items = [*texts(400, 0), "wait"]
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(lambda: cluster.nearest(spread(items), metric=ha.Jaccard(slow_words), k=3).compute())
        while not (busy := list(tmp_path.iterdir())) and not running.done():
            time.sleep(0.01)
        psutil.Process(int(busy[0].name)).kill()
        (tmp_path / "killed").touch()
        assert_same(running.result(), ha.nearest(items, metric=ha.Jaccard(str.split), k=3))
    client.wait_for_workers(2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cluster.pairs(spread(["a"]), "jaccard"), r"pairs\(a, metric='jaccard'"),
        (lambda: cluster.pairs(spread(["a"])), "threshold"),
        (lambda: cluster.nearest(spread(["a", "b", 7])), r"queries.partitions\[2\]\[0\] is the int 7"),
        (lambda: cluster.nearest(spread(["a", "b", {7}])), "mix text with sets"),
        (lambda: cluster.nearest(spread(["a", "b"]), within=[1]), "1 keys.*2 items"),
        (lambda: cluster.nearest(spread(np.eye(3)), np.eye(4)), "length 3.* 4"),
        (lambda: cluster.cdist(spread(["a", None]), ["a"]), r"XA\[1:2\]\[0\] is missing"),
        (lambda: cluster.confusion(da.ones(3), da.ones(4)), r"\(3,\).*\(4,\)"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


@pytest.mark.parametrize("cell", [set, list, tuple, np.array, dict.fromkeys])
def test_cells_that_dask_has_turned_into_strings_are_refused(cell):
    with pytest.raises(TypeError, match="convert-string"):
        cluster.nearest(
            dd.from_pandas(pd.Series([cell([1, 2]), cell([2, 3]), cell([])]), npartitions=2), metric="jaccard"
        )


def test_a_series_of_sets_and_one_of_bracketed_texts():
    sets, notes = pd.Series([{1, 2}, {2, 3}, {1, 2, 4}]), pd.Series(["[deleted]", "(none)", "[deleted] too"])
    with dask.config.set({"dataframe.convert-string": False}):
        assert_same(cluster.nearest(dd.from_pandas(sets, npartitions=2)).compute(), ha.nearest(sets))
    assert_same(cluster.nearest(dd.from_pandas(notes, npartitions=3)).compute(), ha.nearest(notes))


@pytest.mark.parametrize("metric", ["gower", "mahalanobis", "great_circle"])
def test_the_columns_of_frames_go_by_name(metric):
    frame = pd.DataFrame(np.random.default_rng(0).random((60, 2)) * (10, 170), columns=["lat", "lon"])
    if metric == "gower":
        frame = frame.assign(kind=[None] * 30 + ["a", "b"] * 15, code=pd.Categorical([1, 2, 9] * 20))
    there, turned = dd.from_pandas(frame, npartitions=3), dd.from_pandas(frame.iloc[:25, ::-1], npartitions=2)
    assert_same(cluster.nearest(turned, there, metric, k=2).compute(), ha.nearest(frame[:25], frame, metric, k=2))
    assert_allclose(cluster.cdist(turned, there, metric).compute(), ha.cdist(frame[:25], frame, metric), atol=1e-12)
