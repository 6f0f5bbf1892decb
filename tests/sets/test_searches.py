"""Every search on sets, weights and text gives what scoring every pair gives."""

import random

import numpy as np
import pytest
import scipy.sparse
from oracle import Table

import howalike as ha
from howalike.kernels.sparse import flags
from howalike.operations import dedupe
from howalike.runtime import threads

pytestmark = pytest.mark.kernels

PLAIN = [ha.Jaccard, ha.Dice, ha.SokalSneath, ha.Overlap, ha.Containment, ha.Cosine, ha.Tanimoto, ha.WeightedJaccard]
WITH_UNIVERSE = [ha.SimpleMatching, ha.RogersTanimoto, ha.RussellRao, ha.Matthews, ha.Yule]
WEIGHTED = [ha.Cosine, ha.Tanimoto, ha.WeightedJaccard]


def lists(seed, count, vocabulary=60, longest=14):
    """Zipf members, with copies, near copies, and empty and missing items."""
    rng, rows = random.Random(seed), []
    odds = [1 / (n + 1) for n in range(vocabulary)]
    for _ in range(count):
        row = rng.choices(range(vocabulary), odds, k=rng.randrange(longest))
        if rows and rng.random() < 0.4:
            row = (rng.choice(rows) or [])[rng.randrange(2) :] + row[: rng.randrange(3)]
        rows.append(None if rng.random() < 0.02 else row)
    return rows


def sets(*args, **sizes):
    return [(row and set(row)) or (None if row is None else set()) for row in lists(*args, **sizes)]


def texts(*args, **sizes):
    words = [f"w{n}" if n % 3 else "北京上海天津"[n % 5 :][:2] + "公司大学银行"[n % 6] for n in range(1000)]
    return [None if row is None else " ".join(words[n] for n in row) for row in lists(*args, **sizes)]


@pytest.fixture(params=[1, 3])
def small_blocks(request, monkeypatch):
    """Many blocks on little data, on one thread and on several."""
    blocks, by_cost = threads.blocks, threads.blocks_by_cost
    monkeypatch.setattr(threads, "blocks", lambda count, size: blocks(count, min(size, max(37, count / 7))))
    monkeypatch.setattr(
        threads, "blocks_by_cost", lambda costs, budget: by_cost(costs, min(budget, costs.sum() // 5 + 1))
    )
    with ha.options(workers=request.param):
        yield


@pytest.mark.parametrize("cls", PLAIN + WITH_UNIVERSE)
def test_sets(cls):
    metric = cls(universe=70) if cls in WITH_UNIVERSE else cls()
    for a, b in (sets(1, 330), None), (sets(2, 60, vocabulary=70), sets(3, 300)):
        table = Table(a, b, metric, usable=bool)
        table.check_all(ks=(1, 2, 4, 400))
        for threshold in 0, 0.1, 0.3, 0.5, 2 / 3, 0.8, 0.95, 1:
            table.check_all(ks=(2,), min_similarity=threshold)
        table.check_all(max_distance=0.3)
        table.check_all(ks=(60,), min_similarity=0.2)


@pytest.mark.parametrize("cls", WEIGHTED)
@pytest.mark.parametrize("tokens", [ha.Words(), ha.Chars()])
def test_tf_idf(cls, tokens, small_blocks):
    for a, b in (texts(4, 200), None), (texts(5, 50, vocabulary=90), texts(6, 220)):
        table = Table(a, b, cls(tokens, idf=True).fit(b or a), usable=bool)
        table.metric = cls(tokens, idf=True)
        table.check_all(ks=(1, 10))
        for threshold in 0, 0.4, 0.6, 0.8, 1:
            table.check_all(ks=(2,), min_similarity=threshold)


@pytest.mark.parametrize("cls", WEIGHTED)
@pytest.mark.parametrize("spread", [0, 3, 150])
def test_weights_of_any_size_and_sign(cls, spread):
    rng = np.random.default_rng(7)
    signs = [1] if cls is ha.WeightedJaccard else [1, 1, -1]
    weights = rng.choice(signs, 60) * 10 ** rng.uniform(-spread, spread, 60)
    rows = [{n: weights[n] * rng.uniform(0.8, 1) for n in row or ()} for row in lists(8, 200)]
    table = Table(rows, None, cls(), usable=bool)
    table.check_all()
    for threshold in 0, 0.3, 0.7, 0.99:
        table.check_all(ks=(2,), min_similarity=threshold)


@pytest.mark.parametrize("part", [2**17, 500])
def test_short_texts_by_their_flags(part, monkeypatch):
    """With repeats, a token on many times in one row, rows that share nothing, and queries far heavier than any row."""
    monkeypatch.setattr(flags, "_PART", part)
    searches, search = [], flags.search
    monkeypatch.setattr(flags, "search", lambda *given: searches.append(len(given[1])) or search(*given))
    items = [*texts(11, 1500, vocabulary=900, longest=9), "w1 " * 300, "w2 w4 " * 20]
    queries = [*texts(12, 60, vocabulary=1000), "w1 " * 300 + "w2", "unknown", "w899"]
    table = Table(queries, items, ha.Cosine(idf=True).fit(items), usable=bool)
    table.check_all(ks=(1, 10, 700))
    table.check_nearest(5, min_similarity=0.5)
    table.check_nearest(5, max_distance=1)
    assert len(searches) == 5 and (searches[0] > 1) == (part == 500)


@pytest.mark.parametrize("metric", [ha.Jaccard(), ha.Cosine(), ha.Matthews()], ids=repr)
def test_sparse_rows(metric):
    matrix = scipy.sparse.random_array((150, 25), density=0.15, rng=1, format="csr")
    matrix.data[7] = np.nan
    table = Table(matrix, None, metric, usable=lambda row: row.nnz)
    table.check_all()
    table.check_all(min_similarity=0.6)


@pytest.mark.parametrize("metric", [ha.Jaccard(), ha.Cosine()], ids=repr)
def test_long_rows(metric, small_blocks):
    rows = [row and list(map(str, row)) for row in lists(9, 70, vocabulary=3000, longest=700)]
    table = Table(rows, None, metric, usable=bool)
    for threshold in 0.2, 0.7, 0.99:
        table.check_all(min_similarity=threshold)


def test_a_join_in_parts():
    rng = random.Random(22)
    items = [set(rng.sample(range(3000), rng.randint(200, 500))) for _ in range(200)]
    items += [set(rng.sample(sorted(own), len(own) * 4 // 5)) | {rng.randrange(3000)} for own in items + items[:60]]
    for a, b in (items, None), (items[::3], items):
        expected = ha.cdist(a, items, similarity=True) >= 0.7
        found = ha.pairs(a, b, min_similarity=0.7)
        assert len(found) > 200
        assert np.array_equal([found.left, found.right], np.nonzero(expected if b else np.triu(expected, 1)))


def test_more_items_than_a_tile():
    items, queries = texts(10, 9000, vocabulary=1000), texts(11, 12, vocabulary=1000)
    for metric in ha.Jaccard(), ha.Cosine(ha.Chars(), idf=True).fit(items):
        table = Table(queries, items, metric, usable=bool)
        table.check_all(ks=(1, 25))
        table.check_all(min_similarity=0.45)


@pytest.mark.parametrize("metric", [ha.Jaccard(), ha.Containment()], ids=repr)
def test_within(metric, small_blocks):
    rng = random.Random(12)
    a, b = sets(13, 400), sets(14, 380)
    keys = [[rng.choice(["big"] * 12 + [None, 1, 2, (3, "x"), rng.random()]) for _ in side] for side in (a, b)]
    for table in Table(a, None, metric, bool, keys[0]), Table(a, b, metric, bool, keys):
        table.check_all()
        table.check_all(min_similarity=0.5)


@pytest.mark.parametrize("metric", [ha.Jaccard(), ha.Containment(), ha.RussellRao(universe=12)], ids=repr)
def test_dedupe_when_the_pairs_pass_its_budget(metric, monkeypatch):
    monkeypatch.setattr(dedupe, "pair_budget", lambda count: 20)
    table = Table(sets(15, 250, vocabulary=12), None, metric, usable=bool)
    for threshold in 0.3, 0.6, 0.8:
        table.check_dedupe(min_similarity=threshold)
        table.check_chains(min_similarity=threshold)


def test_a_users_formula_need_not_be_monotone():
    class HalfShared(ha.SetMetric):
        reflexive = False

        @staticmethod
        def ratio(both, only_a, only_b, neither):
            if both > only_a + only_b:
                return only_a + only_b, both
            return both, only_a + only_b

    table = Table(sets(16, 90), None, HalfShared(), usable=bool)
    assert ha.similarity({1, 2, 3}, {2, 3, 4}, HalfShared()) == 1
    table.check_all(ks=(1, 50), min_similarity=0.7)
    table.check_all(ks=(50,))


def test_a_subclass_with_its_own_ratio_inherits_no_bounds():
    class Unlike(ha.Jaccard):
        reflexive = False

        @staticmethod
        def ratio(both, only_a, only_b, neither):
            return only_a + only_b, both + only_a + only_b

    Table(sets(19, 700), None, Unlike(), usable=bool).check_pairs(min_similarity=0.9)


@pytest.mark.parametrize("metric", [ha.Jaccard(), ha.Cosine()], ids=repr)
def test_few_queries_in_many_items(metric):
    matrix = scipy.sparse.random_array((1500, 40), density=0.1, rng=2, format="csr")
    for items, usable in (sets(20, 1500), bool), (texts(21, 1500), bool), (matrix, lambda row: row.nnz):
        for queries in items[3:4], items[5:8]:
            Table(queries, items, metric, usable).check_all(ks=(1, 60), min_similarity=0.3)


def test_an_index_answers_again_and_again():
    items, queries = texts(17, 300), texts(18, 40)
    metric = ha.Cosine(ha.Chars(), idf=True)
    index, together = ha.Index(items, metric), ha.nearest(queries, items, metric, k=3)
    assert len(index) == 300
    for n, query in enumerate(queries):
        alone = index.nearest([query], k=3)
        assert alone.index[0].tolist() == together.index[n].tolist()
        assert alone.distance[0].tolist() == together.distance[n].tolist()
    expected = ha.pairs(queries, items, metric, min_similarity=0.5).to_frame()
    assert index.pairs(queries, min_similarity=0.5).to_frame().equals(expected)
