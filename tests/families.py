"""Seeded items of every kind, with ties and copies, for tests of what must hold for all metrics."""

import datetime
from dataclasses import fields

import numpy as np
from numpy.testing import assert_array_equal
from scipy import sparse

import howalike as ha

WORDS = "red green blue tea pie tart cake north south Ltd 北京 上海 公司 café".split()  # noqa: SIM905


def texts(count, seed):
    random = np.random.default_rng(seed)
    return [None if n % 41 == 7 else " ".join(random.choice(WORDS, random.integers(1, 5))) for n in range(count)]


def sets(count, seed):
    random = np.random.default_rng(seed)
    return [set(random.integers(0, 12 + n // 50, random.integers(6)).tolist()) for n in range(count)]


def weights(count, seed):
    return [{member: 1 + member * n % 3 for member in members} for n, members in enumerate(sets(count, seed))]


def vectors(count, seed):
    return np.random.default_rng(seed).integers(0, 4, (count, 5)) * 0.3


def sparse_rows(count, seed):
    return sparse.csr_array(vectors(count, seed))


def bits(count, seed):
    return ha.Bits(np.packbits(np.random.default_rng(seed).random((count, 12)) < 0.4, axis=1), 12)


def codes(count, seed):
    return list(map("".join, np.random.default_rng(seed).choice(list("ACG北"), (count, 5))))


def gappy(count, seed):
    rows = vectors(count, seed)
    rows[:, 1:][np.random.default_rng(seed).random((count, 4)) < 0.2] = np.nan
    return rows


def places(count, seed):
    return np.random.default_rng(seed).integers(-6, 7, (count, 2)) * (15.0, 30.0)


def series(count, seed):
    random = np.random.default_rng(seed)
    return [random.integers(0, 4, random.integers(3, 8)) * 0.5 for _ in range(count)]


def mixed_rows(count, seed):
    """An amount, a category, a flag and a date, the last three of them sometimes blank."""
    random, days = np.random.default_rng(seed), [datetime.date(2024, month, 1) for month in (1, 2, 7)]
    choices = [0.5, 1.0, 2.5, 7.0, 9.0 + seed], ["red", "green", "北", None], [True, False, None], [*days, None]
    return [tuple(own[random.integers(len(own))] for own in choices) for _ in range(count)]


# For each: what makes the items, a metric, and a threshold that some pairs meet.
FAMILIES = {
    "sets": (sets, ha.Jaccard(), {"min_similarity": 0.6}),
    "containment": (sets, ha.Containment(), {"min_similarity": 0.9}),
    "universe": (sets, ha.Matthews(), {"min_similarity": 0.7}),
    "weights": (weights, ha.WeightedJaccard(), {"min_similarity": 0.6}),
    "tf-idf": (texts, ha.Cosine(ha.Chars(), idf=True, ignore="case"), {"min_similarity": 0.8}),
    "sparse": (sparse_rows, ha.Cosine(idf=True), {"min_similarity": 0.98}),
    "bits": (bits, ha.Hamming(), {"max_distance": 0.1}),
    "edits": (texts, ha.Levenshtein(), {"max_distance": 3}),
    "weighted edits": (texts, ha.Levenshtein(insert=0.5), {"min_similarity": 0.8}),
    "euclidean": (vectors, ha.Euclidean(), {"max_distance": 0.35}),
    "dot": (vectors, ha.Dot(), {"min_similarity": 2.5}),
    "variances": (vectors, ha.SEuclidean(), {"max_distance": 1}),
    "letters": (codes, ha.Hamming(), {"max_distance": 0.2}),
    "blanks": (gappy, ha.NanEuclidean(), {"max_distance": 0.35}),
    "mixed": (mixed_rows, ha.Gower(w=[2, 1, 1, 0.5]), {"min_similarity": 0.95}),
    "globe": (places, ha.GreatCircle(), {"max_distance": 1700}),
    "series": (series, ha.DTW(window=1), {"max_distance": 0.5}),
    "ratio": (texts, "token_sort_ratio", {"min_similarity": 0.85}),
    "covariance": (vectors, ha.Mahalanobis(), {"max_distance": 1}),
}


def assert_same(found, expected):
    for field in fields(expected):
        assert_array_equal(getattr(found, field.name), getattr(expected, field.name), field.name)
