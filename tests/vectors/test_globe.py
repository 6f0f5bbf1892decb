"""Distances on a sphere, against scikit-learn."""

import math

import numpy as np
import pandas as pd
import pytest
from families import assert_same, places
from numpy.testing import assert_allclose, assert_array_equal
from oracle import Table
from sklearn.metrics.pairwise import haversine_distances
from sklearn.neighbors import BallTree

import howalike as ha

pytestmark = pytest.mark.kernels
RADIUS = 6371.0088
SPOTS = np.random.default_rng(0).uniform((-90, -180), (90, 360), (3000, 2))


def test_values():
    some = SPOTS[:100]
    expected = haversine_distances(np.radians(some))
    assert_allclose(ha.cdist(np.radians(some), np.radians(some), "haversine"), expected, rtol=1e-11)
    assert_allclose(ha.cdist(some, some, "great_circle"), RADIUS * expected, rtol=1e-11)
    assert ha.distance((10, 20), (-10, -160), "great_circle") == pytest.approx(math.pi * RADIUS, rel=1e-14)
    assert ha.distance((50, 7), (50 + 1e-7, 7), "great_circle") == pytest.approx(math.radians(1e-7) * RADIUS, abs=1e-11)
    assert not ha.paired([(90, 5), (3, 180), (3, 350)], [(90, -70), (3, -180), (3, -10)], "great_circle").any()


@pytest.mark.parametrize("strategy", ["tree", "tiles"])
def test_searches(strategy):
    items = np.vstack([places(150, 0), SPOTS[:100], [(np.nan, 0)]])
    for sides in (places(60, 1), items), (items, None):
        Table(*sides, ha.GreatCircle(), strategy=strategy).check_all(max_distance=1700)


def test_a_large_search():
    distances, indices = BallTree(np.radians(SPOTS), metric="haversine").query(np.radians(SPOTS[:500]), 4)
    found = ha.nearest(SPOTS[:500], SPOTS, "great_circle", k=4)
    assert_array_equal(found.index, indices)
    assert_allclose(found.distance, RADIUS * distances, rtol=1e-9)


@pytest.mark.parametrize(
    "names",
    [("lat", "lon"), ("Latitude", "Longitude"), ("pickup_lat", "pickupLng"), ("纬度", "经度"), ("north", "long")],
)
def test_columns_are_found_by_name(names):
    frame, expected = pd.DataFrame(SPOTS[:30], columns=names), ha.nearest(SPOTS[:30], SPOTS[:30], "great_circle", k=2)
    beside = frame.set_axis(["LAT", "LON"], axis=1).assign(name="x", population=7).iloc[:, ::-1]
    for sides in (frame.iloc[:, ::-1], frame), (SPOTS[:30], frame.iloc[:, ::-1]), (beside, frame), (frame, beside):
        assert_same(ha.nearest(*sides, "great_circle", k=2), expected)
    assert f"{SPOTS[1, 0]:.6g}" in str(ha.explain(beside.iloc[0], beside.iloc[1], "great_circle"))


def test_an_index_takes_places_in_every_form():
    index = ha.Index(pd.DataFrame({"town": ["a"], "lon": [60.0], "lat": [1.0]}), "great_circle")
    for more in [(2.0, 50.0)], pd.DataFrame({"Longitude": [40.0], "Latitude": [3.0]}):
        index.add(more)
    found = index.nearest([(1, 60), (2, 50), (3, 40)])
    assert found.index.ravel().tolist() == [0, 1, 2] and not found.distance.any()


@pytest.mark.parametrize(
    ("items", "metric", "message"),
    [
        ([(0, 0), (116.4, 39.9)], "great_circle", r"X\[1\] has the latitude 116.4, which is past 90"),
        ([(0, 999)], "great_circle", "longitude 999"),
        ([(51.5, 0)], "haversine", "takes radians"),
        ([(1, 2, 3)], "great_circle", "3 numbers"),
        (pd.DataFrame({"from_lat": [1], "to_lat": [1], "lon": [1]}), "great_circle", "one of latitudes"),
    ],
)
def test_bad_input(items, metric, message):
    with pytest.raises(ValueError, match=message):
        ha.pdist(items, metric)
