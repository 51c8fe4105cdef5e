"""The real shuttle trips of Chicago, and how near suggestions lie to their routes."""

import numpy as np
import shapely

from tests.data import DATA
from tests.real_efforts import tracks_in
from trodden.kernels.geo import Plane, resample

CHICAGO = Plane(-87.66, 41.87)
# The truth is the road's centre, with square corners, and in one place it is 9 m off.
ON_ROUTE_M = 15.0


def _routes():
    return sorted((DATA / "repair" / "chicago").iterdir())


def trips():
    """Each pass, as a track and an athlete of its own."""
    return [
        (track, f"{folder.name}-{name}")
        for folder in _routes()
        for name, track in tracks_in(folder).items()
    ]


def _truths():
    return [np.loadtxt(folder / "truth.csv", delimiter=",", skiprows=1) for folder in _routes()]


def _offsets_m(line, others):
    points = shapely.points(resample(CHICAGO.to_xy(line[:, :2]), 2.0))
    shapes = shapely.MultiLineString([CHICAGO.to_xy(each[:, :2]) for each in others])
    return shapely.distance(points, shapes)


def offsets_from_routes_m(lines):
    return np.concatenate([_offsets_m(line, _truths()) for line in lines])


def shares_of_routes_covered(lines):
    return [(_offsets_m(truth, lines) < ON_ROUTE_M).mean() for truth in _truths()]
