"""Classifier scores, against scikit-learn and against the few lines of NumPy or Polars that beat it."""

from functools import cache, partial

import numpy as np

import howalike as ha
from benchmarks.harness import Race, row
from benchmarks.rows.classifiers import by_bincount, close


@cache
def labels(count, classes):
    """Classes of uneven sizes, in no order. Each occurs, where the rows allow it."""
    rng = np.random.default_rng(1)
    truth, guesses = rng.choice(classes, (2, count), p=rng.dirichlet(np.full(classes, 2.0)))
    truth[:classes] = np.arange(min(classes, count))
    return truth, np.where(rng.random(count) < 0.35, guesses, truth)


@cache
def weights(count):
    return np.random.default_rng(2).lognormal(size=count)


def race(job, inputs, ours, peers, agree=close):
    """Every side is called on inputs(), which are made once, and only if the job is run."""
    inputs = cache(inputs)
    return Race(job, lambda: ours(*inputs()), {name: partial(_on, inputs, peers[name]) for name in peers}, agree)


def _on(inputs, function):
    return function(*inputs())


def matthews_of(both, true, called):
    total = float(true.sum())
    true, called = true.astype(float), called.astype(float)
    return (both.sum() * total - true @ called) / np.sqrt((total**2 - true @ true) * (total**2 - called @ called))


def margins(truth, predicted, classes, weight=None):
    """The diagonal and the two sums of the table, without the table where that would be large."""
    if classes <= 300:
        table = np.bincount(truth * classes + predicted, weight, classes**2).reshape(classes, classes)
        return table.diagonal(), table.sum(axis=1), table.sum(axis=0)
    split = np.bincount(2 * truth + (truth == predicted), weight, 2 * classes)
    return split[1::2], split[::2] + split[1::2], np.bincount(predicted, weight, classes)


def jaccard_of(average, both, true, called):
    if average == "micro":
        return both.sum() / (true.sum() + called.sum() - both.sum())
    each = both / (true + called - both)
    return {None: each, "binary": each[1], "macro": each.mean(), "weighted": each @ true / true.sum()}[average]


def score_race(count, classes, average, weighted):

    matthews = average == "matthews"
    name, how = ("matthews_corrcoef", {}) if matthews else ("jaccard_score", {"average": average})
    finish = matthews_of if matthews else partial(jaccard_of, average)

    def ours(a, b, weight):
        return getattr(ha, name)(a, b, sample_weight=weight, **how)

    peers = {"bincount": lambda a, b, weight: finish(*margins(a, b, classes, weight))}
    job = f"`{name}`{'' if matthews else f' {average}'}, {count:,} labels, {classes:,} classes" + ", weights" * weighted
    return race(job, lambda: (*labels(count, classes), weights(count) if weighted else None), ours, peers)


@row("classifiers scores")
def scores():
    sizes = (3_000_000, 2), (3_000_000, 21), (3_000_000, 1000)
    for count, classes in (*sizes, (3_000_000, 20_000), (3_000_000, 1_000_000)):
        for weighted in False, True:
            for average in "matthews", "binary" if classes == 2 else "macro":
                yield score_race(count, classes, average, weighted)
    for average in None, "micro", "weighted":
        yield score_race(3_000_000, 21, average, False)


def by_polars(truth, predicted):
    import polars as pl

    cells = pl.DataFrame({"a": truth, "b": predicted}).group_by("a", "b").len()
    return cells.filter(pl.col("a") == pl.col("b"))["len"].sum() / len(truth)


@row("classifiers containers")
def containers():
    import pandas as pd
    import polars as pl
    import pyarrow as pa

    def words(side):
        return np.array([f"{'类别' if n % 3 else 'category '}{n * 7919}" for n in range(50)])[side]

    holders = {
        "ints in a list": np.ndarray.tolist,
        "float64": lambda side: side.astype(float),
        "uint64": lambda side: side.astype(np.uint64),
        "ids far apart": lambda side: side * 10**9 + 7,
        "a strided column": lambda side: np.column_stack([side, side])[:, 0],
        "ints in pandas": pd.Series,
        "nullable ints in pandas": partial(pd.Series, dtype="Int64"),
        "ints in Polars": pl.Series,
        "strings in NumPy": words,
        "strings as objects": lambda side: words(side).astype(object),
        "strings in a list": lambda side: words(side).tolist(),
        "strings in pandas": lambda side: pd.Series(words(side)),
        "categories in pandas": lambda side: pd.Series(words(side), dtype="category"),
        "strings in Polars": lambda side: pl.Series(words(side)),
        "categories in Polars": lambda side: pl.Series(words(side), dtype=pl.Categorical),
        "strings in Arrow": lambda side: pa.array(words(side)),
    }

    def agree(ours, theirs):
        close(ours.accuracy(), theirs)

    for name, hold in holders.items():
        inputs = partial(lambda hold: list(map(hold, labels(1_000_000, 50))), hold)
        yield race(f"`Confusion`, 1,000,000 labels, {name}", inputs, ha.Confusion, {"Polars": by_polars}, agree)


@row("classifiers tables")
def tables():
    from scipy.sparse import coo_array

    def same_cells(ours, theirs):
        assert not (ours != theirs).nnz

    def streamed(batch, truth, predicted):
        table = ha.Confusion()
        for start in range(0, len(truth), batch):
            table.update(truth[start : start + batch], predicted[start : start + batch])
        return table.counts

    def added(batch, classes, truth, predicted):
        table = np.zeros((classes, classes), np.int64)
        for start in range(0, len(truth), batch):
            np.add.at(table, (truth[start : start + batch], predicted[start : start + batch]), 1)
        return table

    for count, classes in (3_000_000, 300), (3_000_000, 1000), (3_000_000, 3000):
        inputs, peers = partial(labels, count, classes), {"bincount": partial(by_bincount, classes=classes)}
        job = f"`Confusion.counts`, {count:,} labels, {classes:,} classes"
        yield race(job, inputs, lambda a, b: ha.Confusion(a, b).counts, peers, np.testing.assert_array_equal)
    for count, classes in (20_000, 15_000), (3_000_000, 20_000):
        job = f"`Confusion.to_sparse`, {count:,} labels, {classes:,} classes"
        peers = {"SciPy": lambda a, b: coo_array((np.ones(len(a), int), (a, b))).tocsr()}
        yield race(job, partial(labels, count, classes), lambda a, b: ha.Confusion(a, b).to_sparse(), peers, same_cells)
    for count, batch, classes in (100_000, 256, 10), (100_000, 256, 1000), (3_000_000, 250_000, 21):
        job = f"`Confusion.update`, {count:,} labels by {batch:,}, {classes:,} classes"
        peers = {"add.at": partial(added, batch, classes)}
        yield race(job, partial(labels, count, classes), partial(streamed, batch), peers, np.testing.assert_array_equal)


@cache
def tags(count, width, share):
    from scipy import sparse

    rng = np.random.default_rng(3)
    shared, *own = (sparse.random_array((count, width), density=share, format="csr", rng=rng) for _ in range(3))
    return [(shared + side).astype(bool) for side in own]


def by_sums(average, truth, predicted):
    axis = int(average == "samples")
    both, true, called = (side.sum(axis=axis) for side in (truth * predicted, truth, predicted))
    return np.mean(both / np.maximum(true + called - both, 1))


@row("classifiers multilabel")
def multilabel():

    def inputs(shape, kind):
        return [side if kind == "sparse" else side.toarray().astype(kind) for side in tags(*shape)]

    cases = [(shape, kind) for shape in [(200_000, 30, 0.05)] for kind in ("bool", "int64", "sparse")]
    for shape, kind in (*cases, ((300_000, 50_000, 5e-5), "sparse")):
        for average in "macro", "samples":
            how = {"average": average, "zero_division": 0}
            peers = {"sums": partial(by_sums, average)}
            job = f"`jaccard_score` {average}, {shape[0]:,} × {shape[1]:,} {kind}"
            yield race(job, partial(inputs, shape, kind), partial(ha.jaccard_score, **how), peers)


def best_f1_by_sorting(truth, scores):
    order = np.argsort(-scores)
    ends = np.flatnonzero(np.diff(scores[order], append=-np.inf))
    hits = np.cumsum(truth[order])[ends]
    return (2 * hits / (ends + 1 + hits[-1])).max()


def by_multinomials(truth, *models):
    """The bootstrap interval of Matthews, or of its difference between two models, drawn from the counts."""
    classes = truth.max() + 1
    cells, counts = np.unique(np.ravel_multi_index((truth, *models), [classes] * (1 + len(models))), return_counts=True)
    true, *called = (np.eye(classes)[side] for side in np.unravel_index(cells, [classes] * (1 + len(models))))
    tables, draws = np.random.default_rng(0).multinomial(len(truth), counts / len(truth), 10_000).astype(float), 0
    for side in reversed(called):
        right, rows, columns, n = tables @ (true * side).sum(axis=1), tables @ true, tables @ side, float(len(truth))
        spreads = (n * n - (rows * rows).sum(axis=1)) * (n * n - (columns * columns).sum(axis=1))
        draws = (right * n - (rows * columns).sum(axis=1)) / np.sqrt(spreads) - draws
    return np.quantile(draws, [0.025, 0.975])


@row("classifiers decisions")
def decisions():
    def scored(count, kind, digits):
        truth = labels(count, 2)[0]
        return truth, (np.random.default_rng(4).normal(size=count) + truth).round(digits).astype(kind)

    def best_f1(truth, scores):
        return ha.best_threshold(truth, scores, "f1").score

    def near(ours, theirs):
        np.testing.assert_allclose(ours, theirs, atol=0.15 * (theirs[1] - theirs[0]))

    def with_rival(count, classes):
        truth, predicted = labels(count, classes)
        return truth, predicted, np.where(weights(count) > 1.3, np.roll(predicted, 1), truth)

    def compared(*sides):
        return ha.compare_models(*sides).interval

    for count in 20_000, 2_000_000:
        for kind, digits in ("float64", 12), ("float32", 2):
            job = f"`best_threshold`, {count:,} {kind} scores of {digits} digits"
            yield race(job, partial(scored, count, kind, digits), best_f1, {"argsort": best_f1_by_sorting})
    peers = {"multinomial draws": by_multinomials}
    for count, classes in (100, 2), (1_000_000, 2), (20_000, 8):
        size, two = f"{count:,} labels, {classes} classes", partial(labels, count, classes)
        yield race(f"`interval`, {size}", two, lambda a, b: ha.Confusion(a, b).interval(), peers, near)
        yield race(f"`compare_models`, {size}", partial(with_rival, count, classes), compared, peers, near)
