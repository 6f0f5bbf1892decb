"""NeighborsTransformer, against scikit-learn's own."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein
from sklearn.cluster import DBSCAN
from sklearn.manifold import TSNE, Isomap, trustworthiness
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier, KNeighborsTransformer
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import howalike as ha
from howalike.sklearn import NeighborsTransformer

POINTS = np.random.default_rng(0).normal(size=(120, 4))
NAMES = [f"{stem} {n}" for n in range(15) for stem in ("acme trading company", "北京华联商厦股份有限公司")]


def test_estimator_checks():
    check_estimator(NeighborsTransformer())


@pytest.mark.parametrize("settings", [{}, {"mode": "connectivity"}, {"metric": "cosine"}, {"p": 1, "n_jobs": -1}])
def test_the_graph_is_scikit_learns(settings):
    ours, theirs = (cls(**settings).fit(POINTS) for cls in (NeighborsTransformer, KNeighborsTransformer))
    for graph, expected in [(ours.transform(x), theirs.transform(x)) for x in (POINTS, POINTS[:9] + 1)]:
        assert type(graph) is type(expected)
        assert_array_equal(graph.indices, expected.indices)
        assert_allclose(graph.data, expected.data, atol=1e-12)
    assert_array_equal(ours.kneighbors(return_distance=False), theirs.kneighbors(return_distance=False))


@pytest.mark.parametrize("container", [list, pd.Series, lambda names: pd.DataFrame({"name": names})])
def test_text_is_clustered_and_classified(container):
    names, classes = container(NAMES), [0, 1] * 15
    pipeline = make_pipeline(NeighborsTransformer(n_neighbors=20), DBSCAN(2, metric="precomputed"))
    assert pipeline.fit_predict(names).tolist() == classes
    pipeline = make_pipeline(NeighborsTransformer(), KNeighborsClassifier(metric="precomputed"))
    search = GridSearchCV(pipeline, {"neighborstransformer__metric": ["osa", ha.Cosine(ha.Chars(), idf=True)]}, cv=2)
    assert search.fit(names, classes).predict(container(["华联商厦股份有限公司", "acme trading"])).tolist() == [1, 0]


def test_isomap():
    ours = make_pipeline(NeighborsTransformer(n_neighbors=9), Isomap(n_neighbors=8, metric="precomputed"))
    assert_allclose(abs(ours.fit_transform(POINTS)), abs(Isomap(n_neighbors=8).fit_transform(POINTS)), atol=1e-6)


def test_t_sne_of_text_is_as_faithful_as_from_a_full_matrix():
    words = list(dict.fromkeys(map("".join, np.random.default_rng(0).choice([*"abc"], (150, 7)))))
    matrix = process.cdist(words, words, scorer=Levenshtein.distance).astype(float)
    tsne = TSNE(metric="precomputed", init="random", perplexity=10, max_iter=400, random_state=0)
    points = make_pipeline(NeighborsTransformer(n_neighbors=31), tsne).fit_transform(words)
    ours, theirs = (trustworthiness(matrix, own, metric="precomputed") for own in (points, tsne.fit_transform(matrix)))
    assert ours == pytest.approx(theirs, abs=0.04) and ours > 0.8


def test_an_empty_item_has_no_neighbours():
    pipeline = make_pipeline(NeighborsTransformer(metric="jaccard"), DBSCAN(0.5, metric="precomputed"))
    with pytest.warns(UserWarning, match=r"X\[0\] has fewer than 6"):
        assert pipeline.fit_predict(["", *NAMES])[0] == -1


def test_lists_of_numbers_are_members_under_a_set_metric():
    fitted = NeighborsTransformer(n_neighbors=1, metric="jaccard").fit([[1, 2, 3, 4, 5], [4, 5, 6, 7, 8]])
    assert fitted.transform([[1, 2, 3, 4, 5], [8]]).toarray().tolist() == [[0, 0.75], [1, 0.8]]


@pytest.mark.parametrize(
    ("metric", "items"),
    [
        ("gower", pl.DataFrame({"age": [1, 2, None, 9], "kind": list("abab")})),
        ("great_circle", pl.DataFrame({"lon": [100, 120, 10], "lat": [1, 2, 3]})),
        ("nan_euclidean", np.array([[1, np.nan], [2, 3], [4, 5]])),
        ("dtw", [[1, 2], [2, 3, 4], [4]]),
    ],
)
def test_items_that_the_usual_checks_would_refuse(metric, items):
    distances, _ = ha.sklearn.NeighborsTransformer(n_neighbors=1, metric=metric).fit(items).kneighbors()
    assert distances.tolist() == ha.nearest(items, metric=metric).distance.tolist()
