"""Searches against scoring every pair."""

import gzip
import io

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from oracle import Table, data_file, forced
from scipy.sparse import random_array
from vector_samples import awkward

import howalike as ha
from howalike.backends.dense import projection
from howalike.backends.dense.projection import Projection
from howalike.backends.dense.scorer import Scorer
from howalike.backends.dense.space import Space
from howalike.backends.dense.tree import Tree
from howalike.inputs.vectors import Vectors

pytestmark = pytest.mark.kernels


def check(rows, metric, ks=(1, 7), queries=45):
    usable = (lambda row: row.any()) if isinstance(metric, ha.Tanimoto) else (lambda row: True)
    table = Table(rows[:queries], rows[queries:], metric, usable)
    known = np.sort(table.distance[np.isfinite(table.distance)])
    limit = known[len(known) // 50]  # a pair lies exactly on it
    table.check_all(ks)
    table.check_all(ks[:1], max_distance=limit)
    table.check_pairs(min_similarity=table.similarity[table.distance == limit][0])
    Table(rows[:300], None, metric, usable).check_all(ks[:1], max_distance=limit)


KINDS = ["plain", "far clusters", "copies", "ties", "huge column", "all sizes", "tiny", "sorted", "gaps"]
SCREENED = [ha.Euclidean(), ha.SqEuclidean(), ha.Cosine(), ha.Dot(), ha.Tanimoto()]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("metric", [*SCREENED, ha.Manhattan()], ids=lambda metric: metric.name)
def test_awkward_data(metric, kind):
    check(awkward(kind, 2500, 19), metric)


@pytest.mark.parametrize("metric", [ha.Cosine(), ha.Correlation()], ids=lambda metric: metric.name)
def test_cosines_that_all_but_reach_one(metric):
    check(awkward("narrow angles", 2500, 19), metric)


@pytest.mark.parametrize("kind", ["plain", "far clusters", "huge column"])
@pytest.mark.parametrize("metric", [ha.Euclidean(), ha.Cosine()], ids=lambda metric: metric.name)
def test_float32_and_large_k(metric, kind):
    check(awkward(kind, 2500, 70).astype(np.float32), metric, (1, 128, 200, 3000), 9)


@pytest.mark.parametrize(
    "metric",
    [ha.Euclidean(np.arange(19.0)), ha.Correlation(), ha.Chebyshev(), ha.Minkowski(0.4), ha.Hamming(), ha.BrayCurtis()],
    ids=lambda metric: metric.name,
)
def test_other_metrics(metric):
    check(np.round(abs(awkward("plain", 1200, 19)) * 2), metric)


@pytest.mark.parametrize("kind", ["plain", "far clusters"])
def test_one_collection_through_the_screen(kind):
    Table(awkward(kind, 600, 60), None, ha.Euclidean()).check_all(max_distance=9)


def test_points_whose_roundings_all_lean_one_way():
    """The worst case for the screen: each code is rounded down by almost a half, and the query lies along that."""
    rows = np.random.default_rng(0).integers(0, 3, (2000, 32)) + 100.499
    rows[:, 0] = 127
    rows[::3] = np.round(rows[::3] - 0.3) + 0.501 * (np.arange(32) % 2)
    for metric in ha.Dot(), ha.Tanimoto(), ha.Euclidean():
        check(np.concatenate([rows, -rows]), metric)


@pytest.mark.parametrize("kind", ["plain", "far clusters", "ties", "copies"])
@pytest.mark.parametrize(
    "metric", [ha.Euclidean(), ha.Chebyshev(), ha.Cosine(), ha.Euclidean([3, 0.1])], ids=lambda metric: metric.name
)
def test_the_tree(metric, kind, monkeypatch):
    used, search = [], Tree.search
    monkeypatch.setattr(Tree, "search", lambda *arguments: used.append(1) or search(*arguments))
    rows = np.indices((50, 50)).reshape(2, -1).T + 1.0 if kind == "ties" else awkward(kind, 2500, 2)
    check(rows + 1e-13 * awkward("plain", 2500, 2) * (kind == "copies"), metric, queries=130)
    assert used


@pytest.mark.parametrize("metric", [ha.Manhattan(), ha.Minkowski(3), ha.SqEuclidean()], ids=repr)
@pytest.mark.parametrize(("width", "k"), [(1, 1), (3, 70), (5, 9)])
def test_the_tree_in_more_dimensions_and_with_lone_queries(metric, width, k):
    rows = np.random.default_rng(0).lognormal(size=(3020, width)) ** 3
    table = Table(rows[:20], rows[20:], forced(metric, "tree"))
    table.check_all((k,))
    table.check_all((k,), max_distance=np.sort(table.distance, None)[2000])


def flat(kind, count):
    """Rows of 60 numbers that vary mostly in 5 directions."""
    random = np.random.default_rng(1)
    return awkward(kind, count, 5) @ random.normal(size=(5, 60)) * (1 + 1e-3 * random.normal(size=(count, 60)))


@pytest.mark.parametrize("kind", ["plain", "copies", "huge column", "all sizes", "tiny", "gaps", "far clusters"])
@pytest.mark.parametrize(
    "metric", [ha.Cosine(), ha.Correlation(), ha.SqEuclidean(), ha.Euclidean(np.arange(60.0))], ids=lambda own: own.name
)
def test_the_projection(metric, kind, monkeypatch):
    used, project = [], Projection.of
    monkeypatch.setattr(Projection, "of", lambda *arguments: used.append(1) or project(*arguments))
    for name in "_SCORE", "_SCORE_COLUMN", "_PROJECT_COLUMN", "_PROJECT_PRODUCT":
        monkeypatch.setattr(projection, name, 0)
    rows, metric = flat(kind, 1300), forced(metric, "projection")
    for table in Table(rows[:45], rows[45:], metric), Table(rows[:300], None, metric):
        known = np.sort(table.distance[np.isfinite(table.distance)])
        table.check_all((3,), max_distance=known[len(known) // 50])
    assert used


def test_a_projection_is_taken_only_where_it_prunes():
    space, rows = Space(Scorer(ha.Cosine.spec)), Vectors(np.tile(flat("plain", 20_000), 4))
    assert len(Projection.cheapest(space, None, rows, 0.001).components) == 8
    assert Projection.cheapest(space, None, Vectors(awkward("plain", 20_000, 240)), 0.6) is None


def test_more_ties_than_the_tree_can_list():
    found = ha.nearest(np.arange(1.0, 3000)[:, None], metric=forced(ha.Cosine(), "tree"), k=2)
    assert found.index.tolist() == [[1, 2], [0, 2]] + [[0, 1]] * 2997


@pytest.mark.parametrize("workers", [1, 3])
def test_pairs_of_one_collection_through_the_tree(workers):
    with ha.options(workers=workers):
        found = ha.pairs(np.indices((50, 50)).reshape(2, -1).T, metric=forced(ha.Euclidean(), "tree"), max_distance=1)
    assert len(found) == 2 * 50 * 49 and (found.distance == 1).all()


@pytest.mark.parametrize("metric", [ha.Euclidean(), ha.Dot(), ha.Tanimoto(), ha.Cosine(), ha.Hamming()], ids=repr)
@pytest.mark.parametrize(("queries", "count"), [(1, 3000), (5, 3000), (5, 20)])
def test_unusable_items_are_never_found(metric, queries, count):
    rows = -abs(awkward("plain", queries + count, 50))
    rows[:queries] *= -1
    rows[7::5], rows[8::5, 3], rows[9::5, 4] = 0, np.inf, np.nan
    rows[8, 4:] = rows[0, 4:]

    def usable(row):
        return np.isfinite(row).all() and (row.any() or not isinstance(metric, ha.Tanimoto))

    table = Table(rows[:queries], rows[queries:], metric, usable)
    table.check_all((3, count))
    table.check_pairs(max_distance=np.nanmax(table.distance))
    assert not ha.nearest(rows[:queries], rows[8::5].repeat(3, 0), metric).found.any()


def test_sparse_rows_and_large_integers():
    rows = random_array((700, 60), density=0.05, format="csr", rng=0)
    for metric in ha.Euclidean(), ha.Manhattan():
        Table(rows[:20], rows[20:], metric).check_all(max_distance=0.7)
    times = 2**60 + np.random.default_rng(0).integers(5000, size=(900, 2))
    found = ha.nearest(times[:30], times[30:], k=3)
    assert_array_equal(found.index, ha.nearest(times[:30] - 2**60, times[30:] - 2**60, k=3).index)


def test_any_batch_or_thread_count():
    rows = awkward("plain", 70_000, 64).astype(np.float32)
    index, whole = ha.Index(rows[300:]), ha.nearest(rows[:300], rows[300:], k=4)
    for workers in 1, 3:
        with ha.options(workers=workers):
            for one in index.nearest(rows[5:6], k=4), ha.nearest(rows[5:6], rows[300:], k=4):
                assert_array_equal(one.index[0], whole.index[5])
                assert_array_equal(one.distance[0], whole.distance[5])


def test_many_close_rows_make_one_group():
    assert ha.dedupe(awkward("plain", 20_000, 19) / 100, max_distance=1).keep.sum() == 1


def test_glove():
    vectors = np.load(io.BytesIO(gzip.decompress(data_file("glove_50d_50k.npy.gz").read_bytes())))
    words = data_file("glove_50d_50k_words.txt").read_text("utf-8").split("\n")
    found = ha.Index(vectors, "cosine").nearest(vectors[[words.index("king")]], k=3)
    assert [words[n] for n in found.index[0]] == ["king", "prince", "queen"]
    assert found.similarity[0].round(3).tolist() == [1, 0.824, 0.784]


@pytest.mark.parametrize("odd", [np.nan, np.inf])
@pytest.mark.parametrize("metric", [ha.Dot(), ha.Cosine(), ha.Tanimoto(), ha.Euclidean(), ha.Manhattan()], ids=repr)
def test_an_unusable_item_does_not_narrow_the_bounds_of_a_scan(metric, odd):
    """Many products here are 0 or tie, but for rounding."""
    random = np.random.default_rng(0)
    queries, items = random.integers(-1, 4, (8, 17)) * 0.3, random.integers(-1, 4, (700, 17)) * 0.3
    queries[:, 1:] *= random.random((8, 16)) < 0.4
    items[5, 0] = odd
    table = Table(queries, items, metric, usable=lambda row: np.isfinite(row).all())
    table.check_all(ks=(1, 650), min_similarity=0)
    table.check_pairs(max_distance=np.nanquantile(table.distance, 0.3, method="lower"))
