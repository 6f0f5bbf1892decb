"""A growing index, scikit-learn pipelines and Dask."""

import contextlib

import numpy as np

import howalike as ha
from benchmarks import inputs
from benchmarks.harness import CORES, Race, row


def embeddings(count, seed, width=128):
    return np.random.default_rng(seed).standard_normal((count, width), np.float32)


def nearly_all_equal(ours, theirs):
    """The peer ranks in float32, so it may swap a near tie."""
    assert np.mean(np.asarray(ours) == np.asarray(theirs)) > 0.999


@row("X1 index")
def growing():
    import faiss

    items, arrivals = embeddings(100_000, 0), embeddings(500, 1)

    def ours():
        index = ha.Index(items)
        return [(index.nearest(item, k=10).index, index.add(item))[0] for item in arrivals[:, None]]

    def flat():
        index = faiss.IndexFlatL2(128)
        index.add(items)
        return [(index.search(item, 10)[1], index.add(item))[0] for item in arrivals[:, None]]

    yield Race("index 100,000 × 128, then 500 times query and add", ours, {"FAISS flat": flat}, nearly_all_equal)


@row("X2 scikit-learn")
def pipelines():
    from sklearn.cluster import DBSCAN
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.neighbors import KNeighborsClassifier, KNeighborsTransformer
    from sklearn.pipeline import make_pipeline

    from howalike.sklearn import NeighborsTransformer

    known, unknown = embeddings(30_000, 0), embeddings(5_000, 1)
    classes = known[:, :4].argmax(axis=1)

    def classify(*steps, **settings):
        return make_pipeline(*steps, KNeighborsClassifier(10, **settings)).fit(known, classes).predict(unknown)

    peers = {
        "KNeighborsClassifier alone": lambda: classify(n_jobs=-1),
        "KNeighborsTransformer": lambda: classify(
            KNeighborsTransformer(n_neighbors=10, n_jobs=-1), metric="precomputed"
        ),
    }
    yield Race(
        "KNeighborsClassifier pipeline, 30,000 × 128 and 5,000 more",
        lambda: classify(NeighborsTransformer(n_neighbors=10), metric="precomputed"),
        peers,
        nearly_all_equal,
    )

    names, metric = inputs.names(15_000), ha.Cosine(ha.Chars(3), idf=True)

    def group(*steps):
        return make_pipeline(*steps, DBSCAN(0.2, min_samples=2, metric="precomputed")).fit_predict(names)

    counts = TfidfVectorizer(analyzer="char", ngram_range=(3, 3), lowercase=False)
    theirs = counts, KNeighborsTransformer(n_neighbors=10, metric="cosine", n_jobs=-1)
    yield Race(
        "DBSCAN pipeline, TF-IDF cosine, 15,000 names",
        lambda: group(NeighborsTransformer(n_neighbors=10, metric=metric)),
        {"TfidfVectorizer + KNeighborsTransformer": lambda: group(*theirs)},
        lambda ours, theirs: nearly_all_equal(ours < 0, theirs < 0),
    )


@contextlib.contextmanager
def one_core_workers(**options):
    from distributed import Client

    from howalike.cluster.commands import local_cluster

    with local_cluster(CORES, **options) as cluster, Client(cluster) as client:
        yield client


def same_neighbours(ours, theirs):
    np.testing.assert_array_equal(ours.index, theirs.index)
    np.testing.assert_array_equal(ours.distance, theirs.distance)


@row("X3 cluster")
def cluster_speed():
    import dask.array as da
    from distributed import wait

    from howalike import cluster

    with one_core_workers():
        random = da.random.default_rng(0)
        there = [random.standard_normal((n, 128), chunks=50_000, dtype=np.float32).persist() for n in (50_000, 400_000)]
        wait(there)
        here = da.compute(*there)
        yield Race(
            f"nearest, k = 10, 50,000 in 400,000 × 128, on {CORES} one-core workers",
            lambda: cluster.nearest(*there, k=10).compute(),
            {"howalike in one process": lambda: ha.nearest(*here, k=10)},
            same_neighbours,
            0.7,
        )
        names, settings = inputs.names(400_000), {"metric": ha.Cosine(ha.Chars(), idf=True), "min_similarity": 0.85}
        yield Race(
            "pairs, TF-IDF cosine ≥ 0.85, 400,000 names: too small a job for a cluster",
            lambda: cluster.pairs(names, **settings).compute(),
            {"howalike in one process": lambda: ha.pairs(names, **settings)},
            lambda ours, theirs: np.testing.assert_array_equal([ours.left, ours.right], [theirs.left, theirs.right]),
            0,
        )


@row("X4 cluster")
def beyond_memory():
    import dask.array as da

    from howalike import cluster

    items = da.random.default_rng(0).standard_normal((3_000_000, 128), chunks=(50_000, 128), dtype=np.float32)
    queries = embeddings(1000, 1)
    with one_core_workers(memory_limit="1GB"):
        yield Race(
            "nearest, k = 10, 1,000 in 1.5 GB of vectors, on workers limited to 1 GB",
            lambda: cluster.nearest(queries, items, k=10).compute(),
            {
                "howalike in one process, with no limit": lambda: ha.nearest(
                    queries, items.compute(scheduler="threads"), k=10
                )
            },
            same_neighbours,
            0,
        )
