"""Each job is timed from rows that are on the GPU already, and from NumPy. Every answer ends in NumPy."""

import importlib.util
from functools import partial

import numpy as np
import torch

import howalike as ha
from benchmarks.harness import CORES, Race, row

QUERIES, ITEMS, K, BITS = 10_000, 1_000_000, 10, 2048
HAS_CUVS = importlib.util.find_spec("cuvs") is not None


def on_gpu(operation, *arguments, **keywords):
    with ha.options(device="cuda"):
        return operation(*arguments, **keywords)


def both_ways(*tensors):
    yield "on the GPU", tensors
    yield "in NumPy", [tensor.cpu().numpy() for tensor in tensors]


def normal(count, width, seed):
    return torch.randn(count, width, device="cuda", generator=torch.Generator("cuda").manual_seed(seed))


def there(rows):
    return torch.as_tensor(rows, device="cuda")


def here(tensor):
    """Through pinned memory, which PyTorch keeps for reuse."""
    return torch.empty_like(tensor, device="cpu", pin_memory=True).copy_(tensor).numpy()


def top_k(distances_of, queries):
    found = [distances_of(block).topk(K, largest=False) for block in queries.split(2000)]
    return tuple(map(torch.cat, zip(*found)))


def by_cdist(queries, items):
    return tuple(map(here, top_k(partial(torch.cdist, x2=there(items)), there(queries))))


def by_addmm(queries, items):
    """Without the passes that `cdist` makes over every pair, for the query's own square and for the root."""
    queries, items = there(queries), there(items)
    values, index = top_k(partial(torch.addmm, items.square().sum(1), mat2=items.T, alpha=-2), queries)
    return here((values + queries.square().sum(1, keepdim=True)).sqrt()), here(index)


def by_cuvs(queries, items):
    from cuvs.neighbors import brute_force

    items = there(items)
    squares, index = map(there, brute_force.search(brute_force.build(items, metric="sqeuclidean"), there(queries), K))
    return here(squares.sqrt()), here(index)


def same_neighbours(ours, theirs):
    np.testing.assert_allclose(ours.distance, theirs[0], rtol=1e-4)
    return f"{(ours.index != theirs[1]).sum()} of {ours.index.size:,} places differ"


@row("U1")
def neighbours():
    peers = {"torch.cdist": by_cdist, "torch.addmm": by_addmm} | ({"cuVS": by_cuvs} if HAS_CUVS else {})
    for width in 128, 768:
        for where, rows in both_ways(normal(QUERIES, width, 0), normal(ITEMS, width, 1)):
            yield Race(
                f"`nearest` euclidean, k = {K}, {QUERIES:,} in {ITEMS:,} × {width}, {where}",
                partial(on_gpu, ha.nearest, *rows, k=K),
                {name: partial(peer, *rows) for name, peer in peers.items()},
                same_neighbours,
                2,
            )


def manhattan_by_torch(a, b):
    return here(torch.cdist(there(a), there(b), p=1))


def manhattan_by_cuvs(a, b):
    from cuvs.distance import pairwise_distance

    return here(there(pairwise_distance(there(a), there(b), metric="cityblock")))


@row("U2")
def manhattan():
    peers = {"torch.cdist": manhattan_by_torch} | ({"cuVS": manhattan_by_cuvs} if HAS_CUVS else {})
    for width in 128, 768:
        for where, rows in both_ways(normal(QUERIES, width, 0), normal(QUERIES, width, 1)):
            yield Race(
                f"`cdist` manhattan, float32, {QUERIES:,} × {QUERIES:,} × {width}, {where}",
                partial(on_gpu, ha.cdist, *rows, "manhattan"),
                {name: partial(peer, *rows) for name, peer in peers.items()},
                lambda ours, theirs: np.testing.assert_allclose(ours[::7], theirs[::7], rtol=2e-5),
                2,
            )


def packed(flags):
    return (flags.view(len(flags), -1, 8).byte() << torch.arange(8, device="cuda", dtype=torch.uint8)).sum(2).byte()


def fingerprints(count):
    """As V5's stand-ins for molecules: sparse rows, in families of about twenty."""
    torch.manual_seed(0)
    cores = torch.rand(count // 20, BITS, device="cuda") < 4 / torch.arange(5, BITS + 5, device="cuda")
    own = torch.rand(count, BITS, device="cuda") < 1 / 128
    return packed(cores[torch.randint(len(cores), (count,), device="cuda")] | own)


def random_rows(count):
    return packed(normal(count, BITS, 0) > 0)


def tanimoto(queries, items):
    return ha.nearest(ha.Bits(queries), ha.Bits(items), "tanimoto", k=K)


def identical(ours, theirs):
    np.testing.assert_array_equal(ours.index, theirs.index)
    np.testing.assert_array_equal(ours.distance, theirs.distance)


@row("U3")
def bits():
    for name, make in ("fingerprints", fingerprints), ("random rows", random_rows):
        ways = dict(both_ways(*make(QUERIES + ITEMS).split([QUERIES, ITEMS])))
        for where, rows in ways.items():
            yield Race(
                f"`nearest` tanimoto, k = {K}, {QUERIES:,} in {ITEMS:,} {name} of {BITS:,} bits, {where}",
                partial(on_gpu, tanimoto, *rows),
                {f"howalike on {CORES} cores": partial(tanimoto, *ways["in NumPy"])},
                identical,
                10,
            )
