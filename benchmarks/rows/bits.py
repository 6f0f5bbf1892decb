"""Packed bits."""

import functools
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

import howalike as ha
from benchmarks import inputs
from benchmarks.harness import CORES, Race, row

WIDTH, K = 2048, 10


@functools.cache
def fingerprints():
    """Morgan fingerprints of the public HIV molecules, or sparse rows in families like theirs."""
    if smiles := inputs.public_lines("hiv_smiles.txt.gz"):
        from rdkit import Chem, rdBase
        from rdkit.Chem.rdFingerprintGenerator import GetMorganGenerator

        with rdBase.BlockLogs():
            molecules = filter(None, map(Chem.MolFromSmiles, smiles))
            rows = np.array(list(map(GetMorganGenerator(radius=2, fpSize=WIDTH).GetFingerprintAsNumPy, molecules)))
    else:
        random = np.random.default_rng(0)
        cores = random.random((2000, WIDTH)) < 4 / np.arange(5, WIDTH + 5)
        rows = cores[random.integers(2000, size=41_000)] | (random.integers(128, size=(41_000, WIDTH), dtype="u1") == 0)
    return np.random.default_rng(0).permutation(np.packbits(rows, axis=1))


def hashes():
    """Half the bits set, at random: no size tells one row from another, and every query has many columns to add."""
    return np.random.default_rng(0).integers(256, size=(101_024, WIDTH // 8), dtype=np.uint8)


def by_faiss(queries, items):
    import faiss

    return faiss.knn_hamming(queries, items, K)[0] / WIDTH


def numkong_blocks(queries, items, metric):
    import numkong

    packed, compare = numkong.hammings_pack(items), getattr(numkong, f"{metric}s_packed")
    return lambda start, stop: np.asarray(compare(queries[start:stop], packed))


def by_numkong(queries, items, metric):
    block = numkong_blocks(queries, items, metric)

    def best(start):
        distances = block(start, start + 32)
        distances.partition(K, axis=1)  # the values alone, which is quicker than finding their items too
        return np.sort(distances[:, :K], axis=1)

    with ThreadPoolExecutor(CORES) as pool:
        found = np.concatenate(list(pool.map(best, range(0, len(queries), 32))))
    return found / WIDTH if metric == "hamming" else found


def by_fpsim2(queries, items):
    """Its search routine on a ready table, without the conversion of each query that its engine adds."""
    from FPSim2.FPSim2lib import GenericSearch

    def with_counts(packed):
        words = packed.view(np.uint64)
        return np.column_stack([np.arange(len(words), dtype="u8"), words, np.bitwise_count(words).sum(axis=1)])

    asking, table = with_counts(queries), with_counts(items)
    table = table[table[:, -1].argsort()]

    def search():
        with ThreadPoolExecutor(CORES) as pool:  # a view for each call: one array shared by threads can go bad there
            found = pool.map(lambda query: GenericSearch(query, table[:], 0.0, K, 0, 0, len(table))["coeff"], asking)
            return 1 - np.array(list(found))

    return search


def same_distances(ours, theirs):
    np.testing.assert_allclose(getattr(ours, "distance", ours), theirs, atol=1e-6)


@row("V5")
def neighbours():
    for name, rows in ("fingerprints", fingerprints()), ("random rows", hashes()):
        queries, items = rows[:1024], rows[1024:]
        for metric in "jaccard", "hamming":
            other = {"FAISS": partial(by_faiss, queries, items)}
            yield Race(
                f"`nearest`, {metric}, k = {K}, 1,024 in {len(items):,} {name} of 2,048 bits",
                lambda q=queries, i=items, metric=metric: ha.nearest(ha.Bits(q), ha.Bits(i), metric, k=K),
                {"NumKong": partial(by_numkong, queries, items, metric)}
                | (other if metric == "hamming" else {"FPSim2": by_fpsim2(queries, items)}),
                same_distances,
                2,
            )


@row("bits")
def other_shapes():
    rows = hashes()
    a, b = rows[:2048], rows[2048:6144]

    def matrix():
        block, out = numkong_blocks(a, b, "jaccard"), np.empty((len(a), len(b)))
        with ThreadPoolExecutor(CORES) as pool:
            list(pool.map(lambda top: np.copyto(out[top : top + 64], block(top, top + 64)), range(0, len(a), 64)))
        return out

    job = "`cdist`, Jaccard, 2,048 × 4,096 random rows of 2,048 bits, as float64"
    yield Race(job, partial(ha.cdist, ha.Bits(a), ha.Bits(b)), {"NumKong": matrix}, same_distances)
    query, items = rows[:1], rows[1024:]
    index, peers = ha.Index(ha.Bits(items), "hamming"), {"FAISS": partial(by_faiss, query, items)}
    job = "one query in 100,000 random rows of 2,048 bits, Hamming"
    yield Race(f"{job}, on an `Index`", partial(index.nearest, ha.Bits(query), k=K), peers, same_distances)
