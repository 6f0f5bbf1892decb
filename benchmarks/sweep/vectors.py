"""Dense and sparse rows of numbers, through every operation. A job is (metric, queries, items, width, kind, ...)."""

import functools

import numpy as np
from scipy.spatial import distance as scipy

import howalike as ha
from benchmarks.harness import Race, row
from benchmarks.rows.vectors import by_numkong, by_scikit_learn
from benchmarks.sweep import _vector_peers as peers
from benchmarks.sweep._vector_peers import rows

PRODUCTS = ["euclidean", "sqeuclidean", "cosine", "correlation", "dot", "tanimoto"]
IN_SCIPY = [*PRODUCTS[:4], "cityblock", "chebyshev", "minkowski", "seuclidean", "mahalanobis"]
IN_SCIPY += ["canberra", "braycurtis", "jensenshannon", "hamming"]
HOLDERS = {
    "lists": np.ndarray.tolist,
    "a list of arrays": list,
    "Fortran order": np.asfortranarray,
    "pandas": lambda table: __import__("pandas").DataFrame(table),
    "Polars": lambda table: __import__("polars").DataFrame(table),
}


def close(ours, theirs):
    ours, theirs = np.ravel(getattr(ours, "distance", ours)), np.ravel(theirs)
    step = len(ours) // 5000 + 1
    np.testing.assert_allclose(ours[::step], theirs[::step], rtol=2e-3, atol=2e-3 * abs(ours[::step]).max() + 1e-6)


def about_as_many(ours, theirs):
    """A peer in float32 may put a pair on the other side of the threshold."""
    counts = (ours.keep.sum(), theirs.sum()) if hasattr(ours, "keep") else (len(ours), len(theirs[0]))
    assert abs(counts[0] - counts[1]) <= counts[0] / 1000 + 1, counts


def race(operation, job, ours, rivals, agree=close, target=1, remark="", holder=None):
    """`ours` and the rivals are called with the queries and the items, which are made on first use."""
    metric, queries, items, width, kind = job

    @functools.cache
    def inputs():
        sides = rows(queries or items, width, kind, bool(queries)), rows(items, width, kind, False)
        return tuple(map(HOLDERS[holder], sides)) if holder else sides

    sizes = " × ".join(f"{size:,}" for size in (queries, items, width) if size)
    name = f"`{operation}` {metric}{remark}, {sizes}, {holder or kind}"
    calls = {peer: lambda call=call: call(*inputs()) for peer, call in rivals.items()}
    return Race(name, lambda: ours(*inputs()), calls, agree, target)


def _alone(function, x, _, **keywords):
    return function(x, **keywords)


def keywords_of(metric):
    return {"p": 3} if metric == "minkowski" else {}


def kind_for(metric):
    return "grades" if metric == "hamming" else "positive"


@row("vectors paired")
def row_against_row():
    for metric in "euclidean", "cosine":
        for count, width, kind in [(10**6, 3, "float64"), (20_000, 1536, "float32")]:
            rivals = {"SimSIMD": functools.partial(peers.paired_by_simsimd, metric=metric)}
            ours = functools.partial(ha.paired, metric=metric)
            yield race("paired", (metric, count, count, width, kind), ours, rivals)


def _matrix(job, holder=None):
    metric, queries, items, width, kind = job
    more, rivals = keywords_of(metric), {}
    if kind == "sparse":
        rivals["scikit-learn"] = functools.partial(by_scikit_learn, metric=metric)
    elif metric in IN_SCIPY and (metric not in PRODUCTS or queries * items * width < 2e8):
        rivals["SciPy"] = lambda x, y: peers.matrix_by_scipy(np.asarray(x), np.asarray(y), metric, **more)
    if metric in PRODUCTS and kind != "sparse":
        rivals["NumPy"] = lambda x, y: peers.matrix_by_numpy(np.asarray(x), np.asarray(y), metric)
    if metric in ("euclidean", "cosine") and kind != "sparse" and not holder:
        rivals["NumKong"] = functools.partial(by_numkong, metric=metric)
    ours = functools.partial(ha.cdist, metric=metric, **more)
    return race("cdist", job, ours, rivals, target=0.8 if metric == "dot" else 1, holder=holder)


@row("vectors cdist")
def matrices():
    for metric in [*IN_SCIPY, "dot", "tanimoto"]:
        yield _matrix((metric, 300, 1000, 40, kind_for(metric)))
    for metric in "euclidean", "cosine", "cityblock":
        for shape in (2000, 2000, 3), (1, 10**6, 3), (10**5, 5, 32):
            yield _matrix((metric, *shape, "float64"))
        for shape in (1, 20_000, 1536), (8, 20_000, 384):
            yield _matrix((metric, *shape, "float32"))
    for kind in "float16", "uint8", "clusters":
        yield _matrix(("euclidean", 1000, 2000, 256, kind))
    for holder in HOLDERS:
        yield _matrix(("euclidean", 10, 20_000, 16, "float64"), holder)
    for metric in "euclidean", "cosine", "cityblock":
        yield _matrix((metric, 500, 2000, 50_000, "sparse"))


@row("vectors pdist")
def condensed_matrices():
    for metric in "euclidean", "correlation", "cityblock":
        for count, width in (1000, 128), (3000, 3):
            ours, theirs = (functools.partial(_alone, call, metric=metric) for call in (ha.pdist, scipy.pdist))
            yield race("pdist", (metric, 0, count, width, "float64"), ours, {"SciPy": theirs})


def _nearest(job, k=10, holder=None):
    metric, queries, items, width, kind = job
    rivals = {}
    if kind == "sparse":
        rivals["scikit-learn"] = functools.partial(peers.nearest_by_scikit_learn, metric=metric, k=k)
    elif kind.startswith("far") or metric in ("hamming", "jensenshannon"):  # FAISS is wrong there, or lacks the metric
        rivals["SciPy"] = lambda x, y: peers.best(peers.matrix_by_scipy(x, y, metric), k)
    elif width > 3 or queries * items < 10**8:
        rivals["FAISS"] = lambda x, y: peers.faiss_index(y, metric)[0](x, k)
    if width <= 8 and queries > 1:
        rivals["cKDTree"] = lambda x, y: peers.nearest_in_tree(peers.tree_of(y, metric), x, metric, k)
    if metric in PRODUCTS and (queries * items <= 10**6 or kind == "far clusters"):
        rivals["NumPy"] = functools.partial(peers.nearest_by_numpy, metric=metric, k=k, double=kind == "far clusters")
    ours = functools.partial(ha.nearest, metric=metric, k=k)
    return race("nearest", job, ours, rivals, close, 0.8 if "cKDTree" in rivals else 1, f", k = {k:,}", holder)


@row("vectors nearest")
def searches():
    for metric in "euclidean", "cosine", "cityblock":
        for shape in (1, 10**6, 3), (1, 200_000, 128), (1, 20_000, 1536):
            yield _nearest((metric, *shape, "float32"))
        for shape in (16, 100_000, 128), (1000, 1000, 3), (50_000, 200_000, 3), (1000, 20_000, 8):
            yield _nearest((metric, *shape, "float32"))
        yield _nearest((metric, 200_000, 256, 32, "float32"), k=1)
        yield _nearest((metric, 300, 10_000, 50_000, "sparse"))
    for metric in "euclidean", "cosine":
        yield _nearest((metric, 300, 10_000, 1536, "float32"), k=1)
        yield _nearest((metric, 300, 50_000, 128, "float32"), k=1000)
        for kind in "copies", "near copies", "uneven", *peers.CLUSTERS:
            yield _nearest((metric, 500, 20_000, 64, kind))
    for metric in "dot", "correlation", "chebyshev", "canberra", "braycurtis", "hamming", "jensenshannon":
        yield _nearest((metric, 100, 10_000, 24, kind_for(metric)))
    for kind in "float16", "float64", "uint8":
        yield _nearest(("euclidean", 100, 50_000, 128, kind))
    for holder in HOLDERS:
        yield _nearest(("euclidean", 100, 20_000, 32, "float32"), holder=holder)


def _close_pairs(x, y, **keywords):
    return ha.pairs(x, None if x is y else y, **keywords)


@row("vectors pairs")
def thresholds():
    for *job, radius in [
        ("euclidean", 0, 200_000, 3, "float64", 0.03),
        ("euclidean", 0, 10_000, 3, "float64", 0.5),
        ("chebyshev", 0, 100_000, 2, "float64", 0.01),
        ("cosine", 0, 10_000, 384, "near copies", 0.05),
        ("cosine", 0, 10_000, 64, "copies", 0.05),
        ("cosine", 0, 4000, 64, "float32", 0.85),
        ("cosine", 1, 200_000, 128, "float32", 0.7),
        ("euclidean", 1000, 20_000, 64, "clusters", 9),
    ]:
        metric, queries = job[:2]
        more, target = {"max_distance": radius}, 0.8 if job[3] <= 3 else 1
        finders = {"cKDTree": peers.pairs_in_tree} if job[3] <= 3 else {"FAISS": peers.pairs_by_faiss}
        finders |= {"NumPy": peers.pairs_by_numpy} if metric == "cosine" else {}
        rivals = {name: functools.partial(find, metric=metric, radius=radius) for name, find in finders.items()}
        ours = functools.partial(_close_pairs, metric=metric, **more)
        yield race("pairs", job, ours, rivals, about_as_many, target, f" ≤ {radius}")
        if not queries:
            rivals = {name: functools.partial(peers.greedy_keep, find) for name, find in rivals.items()}
            ours = functools.partial(_alone, ha.dedupe, metric=metric, **more)
            yield race("dedupe", job, ours, rivals, about_as_many, target, f" ≤ {radius}")


@row("vectors index")
def built_indexes():
    for job in [
        ("cosine", 1, 20_000, 1536, "float32"),
        ("cityblock", 1, 100_000, 32, "float32"),
        ("euclidean", 2000, 200_000, 3, "float64"),
        ("euclidean", 32, 100_000, 128, "clusters"),
    ]:
        yield _on_an_index(job)


def _on_an_index(job):
    metric, _, *shape = job
    ours = functools.cache(lambda: ha.Index(rows(*shape, False), metric))
    if shape[1] > 3:
        index = functools.cache(lambda: peers.faiss_index(rows(*shape, False), metric)[0])
        rivals = {"FAISS": lambda x, _: index()(x, 10)}
    else:
        index = functools.cache(lambda: peers.tree_of(rows(*shape, False), metric))
        rivals = {"cKDTree": lambda x, _: peers.nearest_in_tree(index(), x, metric, 10)}
    return race("Index.nearest", job, lambda x, _: ours().nearest(x, k=10), rivals, close, 1 if shape[1] > 3 else 0.8)
