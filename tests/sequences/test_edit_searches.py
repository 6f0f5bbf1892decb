"""Each way to search, against scoring every pair."""

import itertools

import numpy as np
import pytest
from oracle import Table, forced
from sequence_samples import METRICS, families

import howalike as ha
from howalike.backends.strings import rapid, search
from howalike.kernels.strings import bit_sliced

pytestmark = pytest.mark.kernels

CHINESE = "".join(map(chr, range(0x4E00, 0x5000)))
SMALL_STEPS = {
    "bit-sliced": {"ROOM": 1},
    "segments": {},
    "lanes": {"ROOM": 600, "START": 1, "_BATCH": 2**12, "_TILE_PAIRS": 1},
    "rapidfuzz": {},
}


@pytest.fixture(params=SMALL_STEPS)
def way(request, monkeypatch):
    """A strategy, with its work cut into many steps even for little data."""
    monkeypatch.setattr(rapid, "_CELLS", 2**22)
    monkeypatch.setattr(rapid, "_CHUNK", 32)
    for name, value in SMALL_STEPS[request.param].items():
        monkeypatch.setattr(search, name, value)
    return request.param


@pytest.mark.parametrize("metric", METRICS, ids=repr)
@pytest.mark.parametrize(("letters", "lengths"), [("abc", [2, 5, 8]), (CHINESE, [4, 12]), ("abcd", [63, 100])], ids=len)
def test_searches_find_what_scoring_every_pair_does(way, metric, letters, lengths, monkeypatch):
    monkeypatch.setattr(bit_sliced, "FEWEST", 2)
    count = 100 if lengths[-1] < 64 else 48
    items = families(count, letters, lengths)
    queries = [*families(36, letters, lengths, seed=1), *(text + "?" for text in items[:9]), "", "?" * 70]
    for table in Table(items, None, metric, bool, strategy=way), Table(queries, items, metric, bool, strategy=way):
        table.check_all(ks=(1, 7))
        for distance in 1, 2, 5:
            table.check_all(ks=(2,), max_distance=distance)
        for similarity in 0, 0.6, 0.97:
            table.check_all(ks=(2,), min_similarity=similarity)
        table.check_all(min_similarity=0.7, max_distance=3)


@pytest.mark.parametrize("metric", METRICS[:3], ids=repr)
def test_length_buckets_of_many_blocks(way, metric):
    items = families(3000, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMN", [7])
    table = Table(items[::200], items, metric, usable=bool, strategy=way)
    table.check_all(ks=(1, 600))
    table.check_all(max_distance=2)
    pairs, (left, right) = ha.pairs(items, metric=forced(metric, way), max_distance=2), np.triu_indices(len(items), 1)
    close = (ha.pdist(items, metric) <= 2) & np.array(items, bool)[left] & np.array(items, bool)[right]
    assert (pairs.left.tolist(), pairs.right.tolist()) == (left[close].tolist(), right[close].tolist())


@pytest.mark.parametrize("way", ["lanes"], indirect=True)
@pytest.mark.parametrize("metric", METRICS[:3], ids=repr)
def test_paths_at_the_edge_of_a_band(way, metric):
    """A text turned round its end is matched as far from the diagonal as its distance allows."""
    texts = families(12, "abcdefgh", [200, 230])
    items = [text[turn:] + text[:turn] + text[:extra] for text in texts for turn, extra in ((0, 0), (16, 0), (-31, 9))]
    table = Table(items[::2], items, metric, strategy=way)
    table.check_all(ks=(1, 5))
    for distance in np.unique(table.distance[table.distance < 80])[::3]:
        table.check_pairs(max_distance=distance)


@pytest.mark.parametrize("metric", METRICS, ids=repr)
def test_few_on_one_side(metric):
    items = families(900, "abcé", [3, 8, 70])
    for table in Table(items[:4], items, metric, usable=bool), Table(items, items[:4], metric, usable=bool):
        table.check_all()
        table.check_all(min_similarity=0.6, max_distance=9)


@pytest.mark.parametrize("way", ["rapidfuzz"], indirect=True)
def test_jaro_winkler(way):
    items = families(200, "abcde", [3, 8, 40, 70])
    for table in Table(items, None, ha.JaroWinkler(), usable=bool), Table(items[::3], items, ha.JaroWinkler(), bool):
        table.check_all()
        table.check_all(min_similarity=0.9)
        table.check_all(max_distance=0.25)


def test_one_index_serves_any_goal():
    items = families(3000, "abcdef", [4, 9, 20])
    index = ha.Index(items, "osa")
    for queries, limit in (["abcd"], 1), (items[:50], 2), (["abcd"], None), (["fedc"], None), (["dcba"], 1):
        found, fresh = index.nearest(queries, k=3, max_distance=limit), ha.cdist(queries, items, "osa").astype(float)
        fresh[:, [not item for item in items]] = np.inf
        fresh[fresh > (limit or 99)] = np.inf
        np.testing.assert_array_equal(found.distance, np.sort(fresh)[:, :3])


def test_an_index_with_costs_is_saved_and_added_to(tmp_path):
    metric, items = ha.Levenshtein("case", substitute={("0", "o"): 0.1}), families(40, "abc", [5])
    ha.Index(items, metric).save(tmp_path / "words.howalike")
    index = ha.Index.load(tmp_path / "words.howalike")
    index.add(["BOOK"])
    found = index.nearest(["b00k"])
    assert (found.index.item(), found.distance.item()) == (40, 0.2)


def test_a_crowd_is_one_group_without_all_its_pairs():
    names = ["harbour trading " + "".join(end) for end in itertools.product(CHINESE[:265], repeat=2)]
    assert ha.dedupe(names, "levenshtein", max_distance=2).keep.sum() == 1
