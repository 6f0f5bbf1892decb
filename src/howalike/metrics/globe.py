"""Distances over the surface of a sphere."""

from functools import partial

from howalike.backends.base import Prepared, Workload
from howalike.backends.dense.prepared import Dense
from howalike.backends.dense.scorer import Scorer
from howalike.backends.dense.specs import arc_on_sphere
from howalike.inputs.collection import Collection
from howalike.inputs.coordinates import latitude_first, on_sphere
from howalike.metrics.base import Metric


class Haversine(Metric):
    """The angle between two places at the centre of a sphere, from (latitude, longitude), all in radians.

    Examples
    --------
    >>> round(ha.distance((0, 0), (0, 1.5), ha.Haversine()), 9)
    1.5
    """

    names = ("haversine",)
    radius, degrees = 1.0, False

    def arranged(self, items: Collection) -> Collection:
        return latitude_first(items)

    def prepare(self, items: Collection, workload: Workload) -> Prepared:
        points = partial(
            on_sphere, source=items.described(), metric=self.name, radius=self.radius, degrees=self.degrees
        )
        return Dense.of(Scorer(arc_on_sphere(self.radius)), self.name, items, workload, points)


class GreatCircle(Haversine):
    """Kilometres over a globe of radius 6,371.0088 km, from (latitude, longitude) in degrees.

    In a frame, columns with names such as "lat" and "lon" are found in either order, and any others are left out.

    Examples
    --------
    >>> round(ha.distance((51.5074, -0.1278), (48.8566, 2.3522), ha.GreatCircle()), 1)
    343.6
    """

    names = ("great_circle",)
    radius, degrees = 6371.0088, True
