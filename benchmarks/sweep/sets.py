"""Sets, weights and text cut into tokens."""

import functools
import gc
import itertools
from collections import Counter

import numpy as np

import howalike as ha
from benchmarks import inputs
from benchmarks.harness import Race, row
from benchmarks.sweep._set_peers import CUTTERS, FORMULAS, UNIVERSE, WEIGHTED, PrefixFilter, Python, SciPy, TopN
from howalike.metrics.names import class_named


def drawn(count, size, skew=1.0, words=None):
    """Lists of about `size` members, the nth with odds n ** -skew. Every fifth is an earlier one with a new end."""
    random, odds = np.random.default_rng(count + size), np.arange(1, 50_001) ** -skew
    ends = random.integers(size // 2 + 1, size * 3 // 2 + 1, count).cumsum().tolist()
    members = random.permutation(np.repeat(np.arange(len(odds)), random.multinomial(ends[-1], odds / odds.sum())))
    members = np.array(words or range(len(odds)), object)[members].tolist()
    rows = [members[start:end] for start, end in itertools.pairwise([0, *ends])]
    for n, source in zip(range(4, count, 5), random.random(count // 5)):
        rows[n] = rows[int(n * source)][: -1 - size // 20] + rows[n][: 1 + size // 20]
    return rows


def as_sparse(rows):
    from scipy.sparse import csr_array

    columns, offsets = np.concatenate(rows, dtype=np.int32), np.cumsum([0, *map(len, rows)], dtype=np.int32)
    matrix = csr_array((np.ones(len(columns)), columns, offsets), (len(rows), UNIVERSE))
    matrix.sum_duplicates()
    return matrix


def in_column(library, texts):
    return getattr(__import__(library), "Series" if library in ("pandas", "polars") else "array")(texts)


def sentences(count, size):
    return list(map(" ".join, drawn(count, size, words=inputs.vocabulary())))


MAKERS = {
    "sets": lambda count: list(map(set, drawn(count, 10))),
    "sets of words": lambda count: list(map(set, drawn(count, 10, words=inputs.vocabulary()))),
    "even sets": lambda count: list(map(set, drawn(count, 10, skew=0.0))),
    "skewed sets": lambda count: list(map(set, drawn(count, 20, skew=1.6))),
    "sets of 1,000": lambda count: list(map(set, drawn(count, 1000, skew=0.7))),
    "sets, mostly copies": lambda count: list(map(set, drawn(count // 50, 10) * 50)),
    "lists": lambda count: drawn(count, 10, words=inputs.vocabulary()),
    "dicts": lambda count: list(map(dict, map(Counter, drawn(count, 20, words=inputs.vocabulary())))),
    "sparse rows": lambda count: as_sparse(drawn(count, 30)),
    "titles": lambda count: sentences(count, 6),
    "documents": lambda count: sentences(count, 800),
    "Chinese names": lambda count: ["".join(row) for row in drawn(count, 4, words=inputs.vocabulary(chinese=True))],
    **{
        f"titles in {library}": lambda count, library=library: in_column(library, sentences(count, 6))
        for library in ("numpy", "pandas", "polars", "pyarrow")
    },
}


@functools.lru_cache(maxsize=3)
def made(kind, count):
    items = MAKERS[kind](count)
    gc.freeze()  # or every collection would walk them, which slows the sweep and the peers in plain Python
    return items


def ours(operation, metric, setting):
    """A call that gives the answer, and how to put that in the peers' form."""
    if operation == "nearest":
        return functools.partial(ha.nearest, metric=metric, k=setting), lambda found: found.similarity
    if operation == "pairs":
        return functools.partial(ha.pairs, metric=metric, min_similarity=setting), len
    if operation == "dedupe":
        return functools.partial(ha.dedupe, metric=metric, min_similarity=setting), lambda g: np.flatnonzero(~g.keep)
    return functools.partial(getattr(ha, operation), metric=metric, similarity=True), np.asarray


def race(operation, kind, counts, name="jaccard", setting=None, tokens=None, peers=(SciPy,)):
    """`counts` has the size of each collection. `setting` is k or the threshold. "tf-idf" is that cosine."""
    idf, base = name == "tf-idf", name.replace("tf-idf", "cosine")
    keywords = {"idf": True} if idf else {}
    rivals = [peer(base, CUTTERS.get(tokens), **keywords) for peer in peers]
    if tokens:
        cutter, _, n = tokens.removeprefix("Chinese ").rstrip(")").partition("(")
        keywords["tokens"] = getattr(ha, cutter)(int(n or 1))
    if issubclass(class_named(base), ha.UniverseMetric):
        keywords["universe"] = UNIVERSE
    metric, extra = class_named(base)(**keywords), () if setting is None else (setting,)
    job = f"`{operation}`, {name}{f' on {tokens}' * bool(tokens)}, {' × '.join(f'{n:,}' for n in counts)} {kind}"
    job += "" if setting is None else f", k = {setting:,}" if setting >= 1 else f", ≥ {setting}"

    @functools.cache
    def sides():
        items = made(kind, max(counts[-1], 100) + counts[0] * (len(counts) - 1))
        return [items[-counts[0] :], items[: counts[1]]] if len(counts) == 2 else [items[: counts[0]]]

    if operation == "Index":
        index = functools.cache(lambda: (ha.Index(sides()[0], metric), rivals[0].index(sides()[0], setting)))
        query = functools.cache(lambda: sides()[0][7:8])
        call, plain = lambda: index()[0].nearest(query(), k=setting), lambda found: found.similarity
        calls = {rivals[0].name: lambda: index()[1](query())}
    else:
        function, plain = ours(operation, metric, setting)
        call = lambda: function(*sides())  # noqa: E731
        calls = {peer.name: lambda peer=peer: getattr(peer, operation)(*sides(), *extra) for peer in rivals}
    error = 1e-4 if TopN in peers else 1e-9  # it sums in float32
    return Race(job, call, calls, lambda found, theirs: np.testing.assert_allclose(plain(found), theirs, atol=error))


@row("sets metrics")
def every_metric():
    for name in FORMULAS:
        kind = "dicts" if name in WEIGHTED else "sets"
        peers, scale = ([Python], 4) if name == "weighted_jaccard" else ([SciPy], 1)
        yield race("cdist", kind, [200 // scale, 2000], name, peers=peers)
        yield race("nearest", kind, [200 // scale, 2000], name, 10, peers=peers)
        if name in ("dice", "sokalsneath", "overlap", "cosine", "tanimoto"):
            yield race("pairs", kind, [2200], name, 0.71)


@row("sets shapes")
def shapes():
    for kind, count in ("even sets", 20_000), ("skewed sets", 4000), ("sets of 1,000", 1000), ("sets of words", 5000):
        yield race("pairs", kind, [count], setting=0.1)
        yield race("dedupe", kind, [count], setting=0.3)
        yield race("pairs", kind, [count], setting=0.8, peers=[SciPy] + [PrefixFilter] * (kind == "even sets"))
        yield race("pdist", kind, [min(count, 2000)])
        for k in 1, 1000:
            yield race("nearest", kind, [200, count], setting=k)
    yield race("dedupe", "sets, mostly copies", [5000], setting=0.8)
    for k in 1, 1000:
        yield race("nearest", "sparse rows", [1000, 20_000], "cosine", k, peers=[SciPy, TopN])


@row("sets text")
def text():
    for kind, count, tokens in [
        ("titles", 10_000, "Chars(3)"),
        ("Chinese names", 10_000, "Chars(2)"),
        ("Chinese names", 10_000, "Chinese Words()"),
        ("documents", 1000, "Words()"),
        ("documents", 1000, "Words(3)"),
    ]:
        yield race("nearest", kind, [1000, count], "tf-idf", 10, tokens, [SciPy, TopN])
        yield race("dedupe", kind, [min(count, 3000)], "jaccard", 0.5, tokens)
        yield race("cdist", kind, [500, 1000], "cosine", None, tokens)


@row("sets many")
def many():
    for kind, count, name, tokens in [
        ("sets", 1_000_000, "jaccard", None),
        ("sets of words", 100_000, "jaccard", None),
        ("sets of 1,000", 2000, "containment", None),
        ("lists", 100_000, "jaccard", None),
        ("dicts", 50_000, "cosine", None),
        ("sparse rows", 200_000, "cosine", None),
        ("sparse rows", 200_000, "jaccard", None),
        *((f"titles{column}", 50_000, "jaccard", "Words()") for column in ("", " in numpy", " in pandas")),
        *((f"titles{column}", 50_000, "jaccard", "Words()") for column in (" in polars", " in pyarrow")),
    ]:
        peers = [SciPy] if kind == "sparse rows" else [Python]
        yield race("nearest", kind, [1, count], name, 10, tokens, peers)
        if " in " not in kind:
            yield race("cdist", kind, [1, count], name, None, tokens, peers)
            yield race("paired", kind, [count // 10] * 2, name, None, tokens, peers)
            yield race("Index", kind, [count // 10], name, 10, tokens)
