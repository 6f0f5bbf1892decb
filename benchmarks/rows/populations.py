"""Outliers, and Mahalanobis beyond its matrix."""

from functools import partial

import numpy as np

import howalike as ha
from benchmarks.harness import Race, row


def cloud(count, width):
    random = np.random.default_rng(0)
    return random.standard_normal((count, width)) @ (np.eye(width) + random.standard_normal((width, width)) / width)


def by_min_cov_det(rows):
    """Fitted to a sample, since all the rows would take it minutes."""
    from scipy.stats import chi2
    from sklearn.covariance import MinCovDet

    sample = rows[:: max(1, len(rows) // 2000)]
    return chi2.sf(MinCovDet(random_state=0).fit(sample).mahalanobis(rows), rows.shape[1]) < 0.025


def find_the_planted(ours, theirs):
    planted = len(theirs) // 10
    assert ours.flagged[:planted].all() and theirs[:planted].all()
    return f"flags {theirs[planted:].mean():.1%} of the ordinary rows, and we {ours.flagged[planted:].mean():.1%}"


@row("outliers")
def robust_outliers():
    for count in 100, 1_000_000:
        rows = cloud(count, 10)
        rows[: count // 10] += 8
        peers = {"scikit-learn": partial(by_min_cov_det, rows)}
        yield Race(f"robust `outliers`, {count:,} × 10", partial(ha.outliers, rows), peers, find_the_planted)


def by_faiss(queries, items):
    import faiss

    mean = items.mean(axis=0)
    centred = items - mean
    whitening = np.linalg.cholesky(np.linalg.inv(centred.T @ centred / (len(items) - 1)))
    return np.sqrt(faiss.knn((queries - mean) @ whitening, centred @ whitening, 10)[0])


@row("mahalanobis")
def mahalanobis():
    from scipy.spatial import distance

    rows = cloud(104_096, 128).astype(np.float32)
    queries, items = rows[:4096], rows[4096:]
    yield Race(
        "`nearest`, k = 10, 4,096 queries in 100,000 × 128 float32, covariance learnt",
        partial(ha.nearest, queries, items, "mahalanobis", k=10),
        {"FAISS, whitened first": partial(by_faiss, queries, items)},
        lambda ours, theirs: np.testing.assert_allclose(ours.distance, theirs, rtol=1e-3),
    )
    for width in 10, 128:
        rows = cloud(1000, width)
        inverse = np.linalg.inv(np.cov(rows.T))
        yield Race(
            f"`distance` of one pair of {width} numbers",
            partial(ha.distance, rows[0], rows[1], ha.Mahalanobis(inverse)),
            {"SciPy": partial(distance.mahalanobis, rows[0], rows[1], inverse)},
            np.testing.assert_allclose,
        )
