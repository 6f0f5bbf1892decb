"""Each sequence metric through each operation, beside RapidFuzz. The target is 0.8, as it does our smaller jobs."""

from functools import partial

import numpy as np
from numpy.testing import assert_allclose

import howalike as ha
from benchmarks.harness import LazyRace, row
from benchmarks.rows.sequences import same_pairs
from benchmarks.sweep._strings import Peer, strings

METRICS = {
    "Levenshtein": (ha.Levenshtein(), Peer("Levenshtein")),
    "OSA": (ha.OSA(), Peer("OSA")),
    "Indel": (ha.Indel(), Peer("Indel")),
    "Jaro-Winkler": (ha.JaroWinkler(), Peer("JaroWinkler")),
    "costs": (ha.Levenshtein(substitute=0.5), Peer("Levenshtein", (2, 2, 1), scale=2)),
    "ignoring case": (ha.Levenshtein("case"), Peer("Levenshtein", processor=str.casefold)),
}
L, O, I, J, C, CASE = METRICS  # noqa: E741
MILLION, SIMILARITY = 10**6, {"similarity": True}


def near(edits, **more):
    return {"max_distance": edits, **more}


def alike(share, **more):
    return {"min_similarity": share, **more}


# Operation, metrics, kind of string, queries (0: the items among themselves), items, keywords
JOBS = {
    "paired": [
        ("paired", (L, J, C), "words", 300_000, 300_000, {}),
        ("paired", (L, O, I, J, CASE), "names", 20_000, 20_000, {}),
        ("paired", (L,), "names", 20_000, 20_000, SIMILARITY),
        ("paired", (L, J), "Chinese names", 20_000, 20_000, {}),
        ("paired", (L, I), "paragraphs", 2000, 2000, {}),
        ("paired", (L, I), "genes", 200, 200, {}),
    ],
    "matrix": [
        ("cdist", (L, J), "words", 1, MILLION, {}),
        ("cdist", (L,), "words", 300_000, 3, {}),
        ("cdist", (L, C), "names", 1, 40_000, SIMILARITY),
        ("cdist", (L, I, J), "words", 1000, 3000, SIMILARITY),
        ("cdist", (O, J), "Chinese names", 1000, 3000, {}),
        ("cdist", (L, I, J), "paragraphs", 100, 200, {}),
        ("cdist", (L, I), "genes", 1, 400, {}),
        ("cdist", (L, O), "genes", 20, 40, {}),
        ("pdist", (L, I, J), "names", 0, 2000, {}),
        ("pdist", (L,), "genes", 0, 40, {}),
    ],
    "nearest": [
        ("nearest", (L, O), "words", 300, 1000, {}),
        ("nearest", (L, J, CASE), "words", 1, MILLION, {}),
        ("nearest", (L,), "words", 1, MILLION, {"k": 1000}),
        ("nearest", (L, I), "words", 20, MILLION, {}),
        ("nearest", (L, J), "words", 200, 50_000, {"k": 1000}),
        ("nearest", (L, J), "words", 200_000, 100, {}),
        ("nearest", (O, J, C), "words", 200, 50_000, {"k": 5}),
        ("nearest", (L, J), "names", 1, 40_000, {"k": 5}),
        ("nearest", (L, I, J), "names", 300, 20_000, {}),
        ("nearest", (L, J), "Chinese names", 300, 20_000, {"k": 5}),
        ("nearest", (L, J), "repeated names", 100, 20_000, {"k": 5}),
        ("nearest", (L, I), "paragraphs", 30, 2000, {}),
        ("nearest", (L, O, I), "genes", 10, 400, {}),
        ("nearest", (L,), "genes", 1, 1000, {"k": 5}),
    ],
    "pairs": [
        ("pairs", (L, I), "names", 0, 1000, alike(0.8)),
        ("pairs", (L,), "words", 1, MILLION, near(2)),
        ("pairs", (L, C), "words", 200, 50_000, near(2)),
        ("pairs", (L, I), "words", 200, 50_000, near(5)),
        ("pairs", (L, I), "names", 0, 4000, alike(0.4)),
        ("pairs", (O, J, CASE), "names", 0, 2000, alike(0.85)),
        ("pairs", (L, J), "Chinese names", 0, 4000, alike(0.6)),
        ("pairs", (L,), "repeated names", 0, 4000, near(3)),
        ("pairs", (L, I), "paragraphs", 0, 250, alike(0.6)),
        ("pairs", (L, I), "paragraphs", 0, 600, alike(0.9)),
        ("pairs", (L, O), "genes", 0, 150, alike(0.97)),
        ("pairs", (L,), "genes", 0, 80, alike(0.8)),
        ("dedupe", (L, J), "names", 0, 2000, alike(0.9)),
        ("dedupe", (L, J), "repeated names", 0, 40_000, alike(0.9)),
        ("dedupe", (L,), "words", 0, 4000, near(4)),
    ],
    "index": [
        ("Index.nearest", (L, J), "words", 1, MILLION, {"k": 5}),
        ("Index.nearest", (L,), "names", 1, 40_000, {}),
        ("Index.nearest", (L,), "genes", 1, 1000, {}),
        ("Index.pairs", (O,), "words", 1, MILLION, near(2)),
    ],
}


def _arrow(texts):
    import pyarrow

    return pyarrow.array(texts)


def _series(library):
    return lambda texts: __import__(library).Series(texts)


# How to make each, and how to give it to RapidFuzz soonest
CONTAINERS = {
    "NumPy": (np.array, lambda held: held.tolist()),
    "pandas": (_series("pandas"), lambda held: held.tolist()),
    "Polars": (_series("polars"), lambda held: held.to_list()),
    "Arrow": (_arrow, lambda held: held.to_pylist()),
    "bytes": (lambda texts: [text.encode() for text in texts], lambda held: held),
    "lists of tokens": (lambda texts: [text.split() for text in texts], lambda held: held),
}


def agreement(operation, peer, items, keywords):
    scale = 1 if keywords.get("similarity") else peer.scale
    if operation == "nearest":
        return lambda ours, theirs: assert_allclose(ours.distance * scale, theirs)
    if operation == "dedupe":
        return lambda ours, theirs: np.testing.assert_array_equal(np.array(items())[ours.keep], theirs)
    return same_pairs if operation == "pairs" else lambda ours, theirs: assert_allclose(ours * scale, theirs, atol=1e-6)


def calls(operation, name, queries, items, keywords):
    """Ours, and the peers."""
    metric, peer = METRICS[name]
    if operation.startswith("Index."):
        method = operation.removeprefix("Index.")
        theirs = partial(getattr(peer, method), queries, peer.matcher(items), **keywords)
        return partial(getattr(ha.Index(items, metric), method), queries, **keywords), {"RapidFuzz": theirs}
    given = (queries, items) if len(queries) else (items,)
    theirs = (None, items) if not len(queries) and operation in ("nearest", "pairs") else given
    peers = {"RapidFuzz": partial(getattr(peer, operation), *theirs, **keywords)}
    if operation == "nearest" and len(queries) == 1:
        peers["its extract"] = partial(peer.extract, *given, **keywords)
    return partial(getattr(ha, operation), *given, metric=metric, **keywords), peers


def race(operation, name, kind, height, width, keywords, container=None):
    def make():
        sides = strings(kind, height, width)
        if container is None:
            return calls(operation, name, *sides, keywords)
        hold, release = CONTAINERS[container]
        sides = [hold(side) for side in sides]
        theirs = getattr(METRICS[name][1], operation)
        return calls(operation, name, *sides, keywords)[0], {
            "RapidFuzz": lambda: theirs(*map(release, sides), **keywords)
        }

    size = f"{height:,} × {width:,}" if height else f"{width:,}"
    words = [f"`{operation}`", name, *(f"{key}={value}" for key, value in keywords.items()), f"{size} {kind}"]
    agree = agreement(operation.split(".")[-1], METRICS[name][1], lambda: strings(kind, height, width)[1], keywords)
    return LazyRace(", ".join(words) + (f" as {container}" if container else ""), make, agree)


def races(jobs):
    return (race(operation, name, *rest) for operation, names, *rest in jobs for name in names)


for group, jobs in JOBS.items():
    row(f"sequences {group}")(lambda jobs=jobs: races(jobs))


@row("sequences containers")
def containers():
    for container in CONTAINERS:
        yield race("paired", L, "names", 20_000, 20_000, {}, container)
        yield race("nearest", L, "names", 1, 40_000, {"k": 5}, container)
    for container in "bytes", "lists of tokens":
        yield race("nearest", J, "names", 100, 5000, {}, container)
