"""Mahalanobis, outliers and the transformer for scikit-learn."""

from functools import partial

import numpy as np

import howalike as ha
from benchmarks.harness import Race, row
from benchmarks.sweep import _vector_peers as peers
from benchmarks.sweep.vectors import race


def _whitened(x, y):
    centred = y - (mean := y.mean(axis=0, dtype=float))
    whitening = np.linalg.cholesky(np.linalg.inv(centred.T @ centred / (len(y) - 1)))
    white = centred @ whitening
    return white if x is y else (x - mean) @ whitening, white


def _nearest_when_white(x, y):
    x, y = _whitened(x, y)
    if y.shape[1] <= 3 and len(x) > 1:
        return peers.nearest_in_tree(peers.tree_of(y, "euclidean"), x, "euclidean", 10)
    return peers.faiss_index(y, "euclidean")[0](x, 10)


def _outliers_by_numpy(x, y):
    """The same three answers, though by a cruder test and a cruder partition."""
    from scipy.special import chdtrc

    parts = _whitened(x, y)[0] ** 2
    squares = parts.sum(axis=1)
    return np.sqrt(squares), chdtrc(y.shape[1], squares), parts


@row("populations")
def populations():
    for shape in (1, 200_000, 32), (20_000, 100_000, 3), (1000, 20_000, 64), (100, 5000, 512):
        ours, rivals = (
            partial(ha.nearest, metric="mahalanobis", k=10),
            {"whitened for FAISS or a tree": _nearest_when_white},
        )
        yield race("nearest", ("mahalanobis", *shape, "uneven"), ours, rivals, remark=", k = 10")
    for shape in (500_000, 10), (10_000, 200):
        yield race(
            "outliers",
            ("classical", 0, *shape, "uneven"),
            lambda x, _: ha.outliers(x, robust=False),
            {"NumPy": _outliers_by_numpy},
            lambda ours, theirs: np.testing.assert_allclose(ours.distance, theirs[0], rtol=1e-6),
        )


@row("populations transformer")
def transformers():
    from sklearn.neighbors import KNeighborsTransformer

    from howalike.sklearn import NeighborsTransformer

    for metric, *shape in (
        ("euclidean", 50_000, 3),
        ("cosine", 5000, 384),
        ("cityblock", 5000, 32),
    ):
        table = partial(peers.rows, *shape, "float64")
        yield Race(
            f"`fit_transform` {metric}, {shape[0]:,} × {shape[1]}",
            lambda table=table, metric=metric: NeighborsTransformer(metric=metric).fit_transform(table()),
            {"scikit-learn": lambda t=table, m=metric: KNeighborsTransformer(metric=m, n_jobs=-1).fit_transform(t())},
            lambda ours, theirs: np.testing.assert_allclose(ours.data, theirs.data, atol=1e-6),
        )
