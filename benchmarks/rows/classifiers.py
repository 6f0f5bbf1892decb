"""Classifier scores."""

from functools import partial

import numpy as np

import howalike as ha
from benchmarks.harness import Race, row

ANIMALS = np.array(["cat", "dog", "rabbit", "horse", "goldfish", "parrot", "hamster", "turtle", "猫", "熊猫"])


def labels(count, classes):
    """The nth class has odds 1 / n², and a fifth of the predictions are drawn afresh."""
    rng = np.random.default_rng(0)
    odds = 1 / np.arange(1, classes + 1) ** (2 if classes <= 10 else 0.5)
    truth, guesses = rng.choice(classes, (2, count), p=odds / odds.sum())
    return truth, np.where(rng.random(count) < 0.2, guesses, truth)


def close(ours, theirs):
    np.testing.assert_allclose(ours, theirs, rtol=1e-10)


def both_scores(job, truth, predicted, average, target):
    from sklearn import metrics

    for name, keywords in ("jaccard_score", {"average": average}), ("matthews_corrcoef", {}):
        ours, theirs = (partial(getattr(library, name), truth, predicted, **keywords) for library in (ha, metrics))
        yield Race(f"`{name}`, {job}", ours, {"scikit-learn": theirs}, close, target)


@row("C1")
def many_labels():
    yield from both_scores("10 million labels, 2 classes", *labels(10**7, 2), "binary", 50)
    yield from both_scores("10 million labels, 10 classes", *labels(10**7, 10), "macro", 50)


@row("C1 text")
def text_labels():
    import pandas as pd
    import polars as pl
    from sklearn import metrics

    sides = [ANIMALS[side] for side in labels(10**6, 10)]
    holders = {"NumPy": np.asarray, "a list": np.ndarray.tolist, "pandas": pd.Series, "Polars": pl.Series}
    for name, hold in holders.items():
        held = [hold(side) for side in sides]
        ours, theirs = partial(ha.matthews_corrcoef, *held), partial(metrics.matthews_corrcoef, *held)
        yield Race(f"`matthews_corrcoef`, a million strings in {name}", ours, {"scikit-learn": theirs}, close)


def counts(truth, predicted, **keywords):
    return ha.Confusion(truth, predicted, **keywords).counts


def by_bincount(truth, predicted, classes):
    return np.bincount(truth * classes + predicted, minlength=classes**2).reshape(classes, classes)


def masks_by_bincount(truth, predicted):
    cells = truth.astype(np.uint16) << 8 | predicted
    return np.bincount(cells.ravel(), minlength=2**16).reshape(256, 256)[:150, :150]


def by_rapidstats(truth, predicted):
    from rapidstats.metrics import confusion_matrix

    found = confusion_matrix(truth, predicted)
    return [[found.tn, found.fp], [found.fn, found.tp]]


@row("C2")
def tables():
    for classes, kind in (2, np.int64), (2, bool), (10, np.int64), (1000, np.int64):
        sides = [side.astype(kind) for side in labels(10**7, classes)]
        narrow = [side.view(np.uint8) for side in sides] if kind is bool else sides
        peers = {"bincount": partial(by_bincount, *narrow, classes)}
        if classes == 2:
            peers["rapidstats"] = partial(by_rapidstats, *sides)
        job = f"`Confusion`, 10 million {np.dtype(kind)} labels, {classes:,} classes"
        yield Race(job, partial(counts, *sides), peers, close, 2)

    truth, predicted = (side.astype(np.uint8).repeat(50).reshape(40, 500, 500) for side in labels(200_000, 150))
    truth[:, :25] = 255
    job = "`Confusion`, 40 uint8 masks of 500 × 500, 150 classes and an ignore label"
    peers = {"bincount": partial(masks_by_bincount, truth, predicted)}
    yield Race(job, partial(counts, truth, predicted, ignore=255), peers, close, 2)


@row("C3")
def few_labels():
    yield from both_scores("100 labels, 2 classes", *labels(100, 2), "binary", 20)
    yield from both_scores("100 labels, 10 classes", *labels(100, 10), "macro", 20)
