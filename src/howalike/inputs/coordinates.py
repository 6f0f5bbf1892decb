"""Latitudes and longitudes, as points on a sphere."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from howalike.inputs.collection import Collection
from howalike.inputs.columns import aligned
from howalike.inputs.vectors import to_vectors
from howalike.wording import some_of

_LATITUDE = re.compile(r"(?<![a-z])lat(itude)?s?(?![a-z])|纬度")
_LONGITUDE = re.compile(r"(?<![a-z])(lon|lng|long|longitude)s?(?![a-z])|经度")


def named_coordinates(names: Sequence[str]) -> list[int] | None:
    """The places of the latitude and the longitude, where the columns' names tell them."""
    words = [re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower() for name in names]
    norths, easts = ([n for n, word in enumerate(words) if kind.search(word)] for kind in (_LATITUDE, _LONGITUDE))
    if len(names) == 2 and len(norths + easts) == 1:
        return [0, 1] if norths == [0] or easts == [1] else [1, 0]
    if len(norths) == len(easts) == 1 and norths != easts:
        return norths + easts
    if norths or easts:
        raise ValueError(f"of the columns {some_of(names, 10)}, give one of latitudes and one of longitudes alone.")
    return None


def latitude_first(items: Collection) -> Collection:
    """The two columns alone, if they are named."""
    if (places := named_coordinates(items.columns)) is None:
        return items
    rows = items.values
    rows = rows[:, places] if items.kind == "array" else [[row[n] for n in places if len(row)] for row in rows]
    return replace(items, values=rows, columns=("latitude", "longitude"), categorical=())


def coordinates_of(items: Collection, source: Collection, metric: str) -> np.ndarray:
    """A row of (latitude, longitude) for each item. Columns with other names go in the order of the `source`'s."""
    by_name = named_coordinates(items.columns) or named_coordinates(source.columns)
    items = latitude_first(items) if by_name else aligned(items, source)
    table = to_vectors(items, metric).densified().values
    if table.shape[1] != 2 and items.kind != "nothing":
        raise ValueError(
            f"{metric} takes a latitude and a longitude, but {items.name} has {table.shape[1]} numbers a row."
        )
    return np.zeros((len(items), 2)) if items.kind == "nothing" else table.astype(float)


def on_sphere(items: Collection, source: Collection, metric: str, radius: float, degrees: bool) -> Collection:
    """As (x, y, z). The nearer two points are in a straight line, the nearer they are over the surface."""
    given, turn = coordinates_of(items, source, metric), 360.0 if degrees else math.tau
    for row, column in np.argwhere(abs(given) > (90 if degrees else turn, turn))[:1]:
        found = f"{items.place(row)} has the {('latitude', 'longitude')[column]} {given[row, column]:g}"
        if not degrees:
            raise ValueError(f"{found}, but {metric} takes radians. For degrees, use great_circle.")
        raise ValueError(
            f"{found}, which is past {(90, 360)[column]} degrees. Give the latitude first, or name the columns."
        )
    north, east = np.ascontiguousarray(given.T)
    # Whole turns come off first, so that a pole, or a place on the date line, is one point however it is written.
    east = (east - turn * np.floor(east / turn + 0.5)) * (math.tau / turn)
    ring = radius * np.sin((turn / 4 - abs(north)) * (math.tau / turn))
    points = np.column_stack([ring * np.cos(east), ring * np.sin(east), radius * np.sin(north * (math.tau / turn))])
    return replace(items, kind="array", values=points, columns=())
