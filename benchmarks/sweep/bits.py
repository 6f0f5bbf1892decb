"""Packed bits and boolean arrays."""

import functools
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import howalike as ha
from benchmarks.harness import CORES, Race, row

IN_SCIPY = "jaccard", "hamming", "dice", "yule", "russellrao", "rogerstanimoto", "sokalsneath"


@functools.lru_cache(maxsize=2)
def made(count, width, packed):
    """A quarter of the bits set. Every fifth row is a near copy of the one before."""
    random = np.random.default_rng(width)
    rows = np.bitwise_and(*random.integers(256, size=(2, count, width // 8), dtype=np.uint8))
    rows[4::5, 1:] = rows[3:-1:5, 1:]
    return rows if packed else np.unpackbits(rows, axis=1).view(bool)


def packed(rows):
    return np.packbits(rows, axis=-1) if rows.dtype == bool else rows


def by_numkong(operation, name, a, b=None, setting=None):
    import numkong

    a, b = packed(a), packed(a if b is None else b)
    scale = 8 * a.shape[-1] if name == "hamming" else 1
    if operation in ("distance", "paired"):
        return np.divide(getattr(numkong, name)(a, b, "uint1"), scale)
    if len(a) > 8:
        compare = functools.partial(getattr(numkong, f"{name}s_packed"), b=numkong.hammings_pack(b))
    else:
        compare = functools.partial(lambda a: numkong.cdist(a, b, metric=name, dtype="uint1"))

    def block(top):
        distances = np.asarray(compare.func(a[top : top + 64], *compare.keywords.values()))
        if operation == "nearest":
            return np.sort(np.partition(distances, setting - 1)[:, :setting]) / scale
        if operation == "pairs":
            rows, columns = np.nonzero(distances[:, top:] <= setting * scale)
            return rows[rows < columns]
        return np.divide(distances, scale, dtype=float)

    if len(a) <= 128:
        found = np.concatenate(list(map(block, range(0, len(a), 64))))
    else:
        with ThreadPoolExecutor(CORES) as pool:
            found = np.concatenate(list(pool.map(block, range(0, len(a), 64))))
    return len(found) if operation == "pairs" else found


def by_faiss(operation, name, a, b=None, setting=None):
    import faiss

    a, b = packed(a), packed(a if b is None else b)
    width = 8 * a.shape[1]
    if operation == "nearest":
        return faiss.knn_hamming(a, b, setting)[0] / width
    index = faiss.IndexBinaryFlat(width)
    index.add(b)
    return (len(index.range_search(a, int(setting * width) + 1)[1]) - len(a)) // 2


def by_scipy(operation, name, *sides, setting=None):
    from scipy.spatial import distance

    return getattr(distance, name)(*sides) if operation == "distance" else getattr(distance, operation)(*sides, name)


def race(operation, name, counts, width, setting=None, booleans=False):
    """`counts` has the size of each collection. `setting` is k or the greatest distance."""
    job = f"`{operation}`, {name}, {' × '.join(f'{n:,}' for n in counts)} rows of {width:,} "
    job += "booleans" if booleans else "bits"
    job += "" if setting is None else f", k = {setting:,}" if setting >= 1 else f", ≤ {setting}"
    indexed, operation = operation == "Index", operation.replace("Index", "nearest")
    keywords = {"nearest": {"k": setting}, "pairs": {"max_distance": setting}}.get(operation, {})

    @functools.cache
    def sides():
        rows = made(sum(counts), width, not booleans)
        return rows if operation == "distance" else np.split(rows, counts[:-1])

    @functools.cache
    def call():
        given = [side if booleans else ha.Bits(side) for side in sides()]
        if indexed:
            return functools.partial(ha.Index(given[1], name).nearest, given[0], **keywords)
        return functools.partial(getattr(ha, operation), *given, metric=name, **keywords)

    def agree(ours, theirs):
        ours = len(ours) if operation == "pairs" else getattr(ours, "distance", ours)
        np.testing.assert_allclose(ours, theirs, atol=1e-6)

    peers = {}
    if name in ("jaccard", "hamming") and operation != "pdist":
        peers["NumKong"] = by_numkong
    if name == "hamming" and setting:
        peers["FAISS"] = by_faiss
    if booleans and operation in ("distance", "cdist", "pdist") and (not peers or max(counts) <= 100):
        peers["SciPy"] = by_scipy
    calls = {who: lambda peer=peer: peer(operation, name, *sides(), setting=setting) for who, peer in peers.items()}
    return Race(job, lambda: call()(), calls, agree)


@row("bits metrics")
def every_metric():
    for name in IN_SCIPY:
        yield race("cdist", name, [200, 1000], 168, booleans=True)
    yield race("pdist", "dice", [1000], 168, booleans=True)


@row("bits many")
def many():
    for width, count in (64, 1_000_000), (256, 1_000_000), (2048, 100_000):
        for name in "hamming", "jaccard":
            yield race("nearest", name, [1, count], width, 10)
            yield race("Index", name, [1, count], width, 10)
        yield race("cdist", "jaccard", [1, count], width)
        yield race("nearest", "hamming", [16, count], width, 10)
        yield race("paired", "jaccard", [count // 2] * 2, width)
        for k in 1, 1000:
            yield race("nearest", "hamming", [500, 50_000], width, k)
        yield race("pairs", "hamming", [10_000], width, 0.125)
        yield race("cdist", "hamming", [1000, 2000], width)
    yield race("nearest", "jaccard", [1, 100_000], 1024, 10, booleans=True)
