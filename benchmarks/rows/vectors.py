"""Rows of numbers."""

import gzip
import io
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

import howalike as ha
from benchmarks import inputs
from benchmarks.harness import CORES, LazyRace, Race, row


def normal(count, width, dtype=np.float32, seed=0):
    return np.random.default_rng(seed).standard_normal((count, width), dtype)


def glove():
    """50,000 word vectors by Pennington, Socher and Manning, in a random order; None without the public data."""
    if path := inputs.public_file("glove_50d_50k.npy.gz"):
        vectors = np.load(io.BytesIO(gzip.decompress(path.read_bytes())))
        return np.random.default_rng(0).permutation(vectors).astype(np.float32)


def same_values(ours, theirs):
    np.testing.assert_allclose(ours[::37], np.asarray(theirs)[::37], rtol=1e-4, atol=1e-4)


def same_neighbours(ours, theirs):
    """A peer in float32 may swap neighbours that all but tie."""
    shared = np.mean(ours.index == theirs)
    assert shared > 0.99, shared


def unit(rows):
    return rows / np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None]


def by_scipy(x, y, metric, **keywords):
    """SciPy has no threads of its own, but it lets go of the GIL."""
    from scipy.spatial.distance import cdist

    out = np.empty((len(x), len(y)))
    with ThreadPoolExecutor(CORES) as pool:
        parts = np.array_split(x, CORES), np.array_split(out, CORES)
        list(pool.map(lambda rows, part: cdist(rows, y, metric, out=part, **keywords), *parts))
    return out


def by_scikit_learn(x, y, metric):
    from sklearn.metrics import pairwise_distances

    return pairwise_distances(x, y, metric, n_jobs=None if metric in ("euclidean", "cosine") else CORES)


def by_faiss_matrix(x, y, metric):
    import faiss

    if metric == "cosine":
        squares = faiss.pairwise_distances(unit(x), unit(y))
        return np.multiply(squares, 0.5, out=squares)
    squares = faiss.pairwise_distances(x, y)
    return np.sqrt(squares, out=squares)


def by_numkong(x, y, metric):
    import numkong

    return np.asarray(numkong.cdist(x, y, "angular" if metric == "cosine" else metric, threads=CORES))


def whitened(peer, x, y, inverse):
    root = np.linalg.cholesky(inverse).astype(x.dtype)
    return peer(x @ root, y @ root, "euclidean")


def by_faiss(queries, items, metric, k=10):
    import faiss

    if metric == "cosine":
        queries, items = queries.copy(), items.copy()
        faiss.normalize_L2(queries)
        faiss.normalize_L2(items)
    kinds = {"euclidean": faiss.METRIC_L2, "manhattan": faiss.METRIC_L1}
    return faiss.knn(queries, items, k, kinds.get(metric, faiss.METRIC_INNER_PRODUCT))[1]


@row("V1")
def matrices_of_gaps():
    x, y = normal(2048, 128, np.float64), normal(4096, 128, np.float64, 1)
    for metric in "cityblock", "chebyshev":
        peers = {"SciPy in threads": by_scipy, "scikit-learn": by_scikit_learn}
        yield Race(
            f"`cdist` {metric}, float64, 2,048 × 4,096 × 128",
            partial(ha.cdist, x, y, metric),
            {name: partial(peer, x, y, metric) for name, peer in peers.items()},
            same_values,
            5,
        )


@row("V2")
def matrices_of_products():
    for dtype in np.float64, np.float32:
        x, y = normal(2048, 128, dtype), normal(4096, 128, dtype, 1)
        peers = {"scikit-learn": by_scikit_learn, "NumKong": by_numkong}
        peers |= {"FAISS": by_faiss_matrix} if dtype == np.float32 else {}
        job = f"{dtype.__name__}, 2,048 × 4,096 × 128"
        target = 1 if dtype == np.float32 else 1.5  # In float32, FAISS is already near the machine's limit.
        for metric in "euclidean", "cosine":
            calls = {name: partial(peer, x, y, metric) for name, peer in peers.items()}
            yield Race(f"`cdist` {metric}, {job}", partial(ha.cdist, x, y, metric), calls, same_values, target)
        inverse = np.linalg.inv(np.cov(y.T))
        calls = {name: partial(whitened, peer, x, y, inverse) for name, peer in peers.items()}
        ours = partial(ha.cdist, x, y, "mahalanobis", VI=inverse)
        yield Race(f"`cdist` mahalanobis, {job}", ours, calls, same_values, target)


def _searches(name, data, metrics, target=3, k=10):
    queries, items = data[:4096], data[4096:]
    for metric in metrics:
        yield Race(
            f"`nearest` {metric}, k = {k}, 4,096 in {len(items):,} × {items.shape[1]}, {name}",
            partial(ha.nearest, queries, items, metric, k=k),
            {"FAISS": partial(by_faiss, queries, items, metric, k)},
            same_neighbours,
            target,
        )


@row("V3")
def searches():
    metrics = "euclidean", "cosine", "dot"
    if (words := glove()) is not None:
        yield from _searches("GloVe", words, metrics)
    for width in 50, 128:
        yield from _searches("normal", normal(104_096, width), metrics)


@row("V3 wide")
def wide_searches():
    yield from _searches("normal", normal(104_096, 768), ("euclidean", "cosine", "dot"))


@row("V4")
def one_query():
    import faiss

    items, query = normal(100_000, 128), normal(1, 128, seed=1)
    ours, theirs = ha.Index(items, "euclidean"), faiss.IndexFlatL2(128)
    theirs.add(items)
    peers = {"FAISS": lambda: theirs.search(query, 10)[1]}
    yield Race("one query on an `Index`, 100,000 × 128", partial(ours.nearest, query, k=10), peers, same_neighbours, 2)


@row("V6")
def one_pair():
    from scipy.spatial import distance

    x, y = normal(2, 128, np.float64)
    for metric in "euclidean", "cosine", "cityblock":
        peers = {"SciPy": partial(getattr(distance, metric), x, y)}
        ours = partial(ha.distance, x, y, metric)
        yield Race(f"`distance` {metric}, 128 numbers", ours, peers, np.testing.assert_allclose, 2)


def embeddings(count, width):
    """Like those of sentences: a shared direction, topics, a spread that falls off slowly, and a tenth near-copies."""
    random = np.random.default_rng(0)
    topics = normal(500, width, seed=1)[random.integers(500, size=count)]
    rows = (normal(count, width) + 0.6 * topics + 0.5 * normal(1, width, seed=2)) / np.sqrt(np.arange(width) + 10)
    rows = unit(rows.astype(np.float32) @ np.linalg.qr(normal(width, width, seed=3))[0])
    copies = count // 10
    noise = unit(normal(copies, width, seed=4)) * random.uniform(0.1, 0.6, (copies, 1))
    rows[random.choice(count, copies, replace=False)] = rows[random.integers(count, size=copies)] + noise
    return rows


def by_range_search(rows, least):
    """Each block meets only the rows up to its own, which halves the work."""
    import faiss

    rows, index, found = unit(rows), faiss.IndexFlatIP(rows.shape[1]), []
    for start in range(0, len(rows), 4096):
        index.add(rows[start : start + 4096])
        ends, _, left = index.range_search(rows[start : start + 4096], least)
        right = np.repeat(np.arange(start, index.ntotal), np.diff(ends).astype(int))
        found.append(np.array([left, right])[:, left < right])
    return np.hstack(found)


def same_but_on_the_threshold(ours, theirs):
    left, right = ours.left, ours.right
    assert len(np.setxor1d(left << 32 | right, theirs[0] << 32 | theirs[1])) <= (ours.similarity < 0.90001).sum() + 2


@row("V7")
def close_embeddings():
    def race(width):
        rows = embeddings(100_000, width)
        return partial(ha.pairs, rows, None, "cosine", min_similarity=0.9), {
            "FAISS": partial(by_range_search, rows, 0.9)
        }

    for width in 384, 1536:
        job = f"`pairs`, cosine ≥ 0.9, 100,000 embeddings of {width:,} numbers"
        yield LazyRace(job, partial(race, width), same_but_on_the_threshold, 30)


@row("V8")
def few_dimensions():
    def race(width):
        from pykdtree.kdtree import KDTree
        from scipy.spatial import cKDTree

        queries, items = normal(300_000, width, np.float64), normal(300_000, width, np.float64, 1)
        return lambda: ha.nearest(queries, items, k=10).distance, {
            "pykdtree": lambda: KDTree(items).query(queries, 10)[0],
            "cKDTree": lambda: cKDTree(items, balanced_tree=False).query(queries, 10, workers=CORES)[0],
        }

    for width in 2, 3, 5, 8:
        job = f"`nearest` euclidean, k = 10, 300,000 in 300,000 × {width}"
        yield LazyRace(job, partial(race, width), np.testing.assert_allclose, 2)
