"""What all metrics share: keys, chains, and saved indexes."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from numpy.testing import assert_array_equal

import howalike as ha
from benchmarks import inputs
from benchmarks.harness import Race, row


def groups_of(keys):
    order = np.argsort(keys, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)


def nearest_within(items, keys, metric):
    return ha.nearest(items, metric=metric, within=keys).distance[:, 0]


def nearest_key_by_key(items, keys, matrix):
    distances = np.empty(len(keys))
    for rows in groups_of(keys):
        square = matrix(items[rows], items[rows]).astype(float, copy=False)
        np.fill_diagonal(square, np.inf)
        distances[rows] = square.min(axis=1)
    return distances


@row("operations within")
def within():
    from rapidfuzz import distance, process
    from scipy.spatial.distance import cdist

    random, count = np.random.default_rng(5), 50_000
    by_edits = partial(process.cdist, scorer=distance.Levenshtein.distance)
    kinds = {
        "names": (np.array(inputs.names(count, seed=5), object), "levenshtein", "RapidFuzz", by_edits),
        "vectors of 24": (random.standard_normal((count, 24)), "euclidean", "SciPy", cdist),
    }
    for kind, (items, metric, peer, matrix) in kinds.items():
        for size in 5, 50, 500:
            keys = random.integers(0, count // size, count)
            peers = {f"{peer}, key by key": partial(nearest_key_by_key, items, keys, matrix)}
            job = f"`nearest` within keys of about {size} items, {count:,} {kind}"
            yield Race(job, partial(nearest_within, items, keys, metric), peers, np.testing.assert_allclose)


def components(points, radius):
    from scipy.sparse import coo_array, csgraph
    from scipy.spatial import cKDTree

    left, right = cKDTree(points).query_pairs(radius, output_type="ndarray").T
    graph = coo_array((np.ones(len(left), bool), (left, right)), (len(points),) * 2)
    labels = csgraph.connected_components(graph, directed=False)[1]
    return np.unique(labels, return_index=True)[1][labels]


def chained(points, radius):
    return ha.dedupe(points, max_distance=radius, chain=True).group


@row("operations chains")
def chains():
    for count, radius in (200_000, 0.01), (50_000, 0.06):
        points = np.random.default_rng(6).random((count, 3))
        job = f"`dedupe` with `chain`, within {radius}, {count:,} points in a cube"
        peers = {"SciPy tree and components": partial(components, points, radius)}
        yield Race(job, partial(chained, points, radius), peers, assert_array_equal, 0.8)


@row("operations saved")
def saved():
    import faiss

    items = np.random.default_rng(7).standard_normal((200_000, 96), np.float32)
    flat = faiss.IndexFlatL2(96)
    flat.add(items)
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = Path(folder, "items.howalike"), str(Path(folder, "items.faiss"))
        ha.Index(items).save(ours)
        faiss.write_index(flat, theirs)
        yield Race(
            "open a saved `Index` of 200,000 × 96 and ask 100 queries",
            lambda: ha.Index.load(ours).nearest(items[:100]).index,
            {"FAISS": lambda: faiss.read_index(theirs).search(items[:100], 1)[1]},
            assert_array_equal,
        )
