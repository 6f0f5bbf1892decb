"""Seeded rows of numbers, and what a skilled user of other libraries would write for them."""

import functools

import numpy as np
from scipy import sparse, spatial

from benchmarks.harness import CORES
from benchmarks.rows.vectors import by_scipy, unit

# How far apart they lie, and how many they are.
CLUSTERS = {"clusters": (3, 20), "far clusters": (1e3, 20)}
CLUSTERS |= {"far float64 clusters": (1e7, 20), "far float64 clusters, just two": (1e7, 2)}
NORMS = {"euclidean": 2, "cityblock": 1, "chebyshev": np.inf}


@functools.lru_cache(maxsize=6)
def rows(count, width, kind="float32", seed=0):
    random, shared = np.random.default_rng([seed, count]), np.random.default_rng(width)
    if kind == "sparse":  # about 30 entries a row, in columns of Zipf frequency
        places = np.arange(count).repeat(30), (width ** random.random(30 * count)).astype(int) - 1
        return sparse.csr_array((random.random(30 * count), np.int32(places)), (count, width))
    if kind == "positive":
        return random.random((count, width))
    if kind == "grades":
        return random.integers(5, size=(count, width)).astype(float)
    if kind == "uint8":
        return random.integers(256, size=(count, width), dtype=kind)
    values = random.standard_normal((count, width), float if "64" in kind else np.float32)
    if kind == "copies":
        return values[random.integers(count // 50, size=count)]
    if kind == "near copies":
        return values[random.integers(count // 50, size=count)] + values / 100
    if kind == "uneven":  # columns of very different spread, off the origin, as in a table of measurements
        return (values + 3) * np.geomspace(1, 1000, width, dtype=np.float32)
    if kind in CLUSTERS:
        far, crowds = CLUSTERS[kind]
        centres = far * shared.standard_normal((crowds, width), values.dtype)
        return values + centres[random.integers(crowds, size=count)]
    return values.astype(kind, copy=False)


def best(table, k):
    """The k least of each row, in order."""
    if k == 1:
        return table.min(axis=1, keepdims=True)
    return np.sort(np.take_along_axis(table, np.argpartition(table, k - 1, axis=1)[:, :k], 1), axis=1)


def matrix_by_scipy(x, y, metric, **keywords):
    if metric in ("seuclidean", "mahalanobis"):  # what SciPy would learn, but once for all its threads
        both = np.vstack([x, y])
        keywords = {"V": both.var(axis=0, ddof=1)} if metric == "seuclidean" else {"VI": np.linalg.inv(np.cov(both.T))}
    return (by_scipy if len(x) > 1 and len(x) * y.size > 2**20 else spatial.distance.cdist)(x, y, metric, **keywords)


def matrix_by_numpy(x, y, metric):
    if x.itemsize < 4:
        x, y = x.astype(np.float32), y.astype(np.float32)
    if metric == "correlation":
        x, y = x - x.mean(axis=1, keepdims=True), y - y.mean(axis=1, keepdims=True)
    table = x @ y.T
    if metric == "dot":
        return np.negative(table, out=table)
    own_x, own_y = np.einsum("ij,ij->i", x, x)[:, None], np.einsum("ij,ij->i", y, y)
    if metric == "tanimoto":
        return 1 - table / (own_x + own_y - table)
    if metric in ("cosine", "correlation"):
        table /= np.sqrt(own_x)
        table /= np.sqrt(own_y)
        return np.subtract(1, table, out=table)
    table *= -2
    table += own_x
    table += own_y
    return table if metric == "sqeuclidean" else np.sqrt(np.maximum(table, 0, out=table), out=table)


def paired_by_simsimd(x, y, metric):
    import simsimd

    values = np.asarray(getattr(simsimd, "sqeuclidean" if metric == "euclidean" else metric)(x, y))
    return np.sqrt(values) if metric == "euclidean" else -values if metric == "dot" else values


def _for_faiss(table, metric):
    import faiss

    table = np.array(table, np.float32, order="C", copy=metric in ("cosine", "correlation") or None)
    if metric == "correlation":
        table -= table.mean(axis=1, keepdims=True)
    if metric in ("cosine", "correlation"):
        faiss.normalize_L2(table)
    return table


def faiss_index(items, metric):
    """What searches the items, as `nearest(queries, k)` and `pairs(queries, radius)`."""
    import faiss

    kinds = {"euclidean": "L2", "cityblock": "L1", "chebyshev": "Linf", "canberra": "Canberra"}
    kind = getattr(faiss, "METRIC_" + (kinds | {"braycurtis": "BrayCurtis"}).get(metric, "INNER_PRODUCT"))
    items = _for_faiss(items, metric)

    def nearest(queries, k):
        values = faiss.knn(_for_faiss(queries, metric), items, k, kind)[0]
        if kind == faiss.METRIC_INNER_PRODUCT:
            return (metric != "dot") - values
        return np.sqrt(values) if metric == "euclidean" else values

    def pairs(queries, radius):
        index = faiss.IndexFlat(items.shape[1], kind)
        index.add(items)
        radius = {"euclidean": radius**2, "cosine": 1 - radius}.get(metric, radius)
        starts, _, right = index.range_search(_for_faiss(queries, metric), radius)
        return np.arange(len(queries)).repeat(np.diff(starts.astype(int))), right

    return nearest, pairs


def tree_of(items, metric):
    return spatial.cKDTree(unit(items) if metric == "cosine" else items, balanced_tree=False, compact_nodes=False)


def nearest_in_tree(tree, queries, metric, k):
    workers = CORES if len(queries) > 500 else 1
    if metric == "cosine":
        return tree.query(unit(queries), k, workers=workers)[0].reshape(-1, k) ** 2 / 2
    return tree.query(queries, k, p=NORMS[metric], workers=workers)[0].reshape(-1, k)


def nearest_by_scikit_learn(queries, items, metric, k):
    from sklearn.neighbors import NearestNeighbors

    return NearestNeighbors(n_neighbors=k, algorithm="brute", metric=metric).fit(items).kneighbors(queries)[0]


def nearest_by_numpy(queries, items, metric, k, double):
    return best(matrix_by_numpy(*(np.asarray(side, float if double else None) for side in (queries, items)), metric), k)


def pairs_in_tree(x, y, metric, radius):
    return tree_of(y, metric).query_pairs(radius, NORMS[metric], output_type="ndarray").T


def pairs_by_faiss(x, y, metric, radius):
    left, right = faiss_index(y, metric)[1](x, radius)
    return (left[left < right], right[left < right]) if x is y else (left, right)


def pairs_by_numpy(x, y, metric, radius):
    """By cosine. NumPy halves the work of a table's product with itself."""
    close = (own := unit(y)) @ own.T >= 1 - radius if x is y else matrix_by_numpy(x, y, metric) <= radius
    left, right = np.divmod(np.flatnonzero(close), len(y))
    return (left[left < right], right[left < right]) if x is y else (left, right)


def greedy_keep(find_pairs, x, y):
    """What `dedupe` keeps, from all the close pairs."""
    count, (left, right) = len(y), find_pairs(x, y)
    graph, keep = sparse.csr_array((left < right, (left, right)), (count, count)), np.ones(count, bool)
    graph.eliminate_zeros()
    for item in np.flatnonzero(np.diff(graph.indptr)):
        if keep[item]:
            keep[graph.indices[graph.indptr[item] : graph.indptr[item + 1]]] = False
    return keep
