"""How far a line is from the truth, and the real cases that tests and benchmarks share."""

import numpy as np
import shapely

from tests.data import DATA, scorer
from trodden.kernels.geo import Plane, along_m, resample, simplify
from trodden.library.repair import average
from trodden.simulate.tracks import with_bulge

FIRST_TRACKS = 30


def errors_m(line, truth):
    """The distances from each lon/lat line to the other, every two metres."""
    plane = Plane.around(truth)
    first, second = (plane.to_xy(each[:, :2]) for each in (line, truth))
    return np.concatenate([_distances_m(first, second), _distances_m(second, first)])


def _distances_m(xy, other):
    points = shapely.points(resample(xy, 2))
    corners = other[simplify(other, 0.01)]
    pieces = shapely.STRtree(shapely.linestrings(np.stack([corners[:-1], corners[1:]], axis=1)))
    return pieces.query_nearest(points, return_distance=True, all_matches=False)[1]


def p95_m(line, truth):
    return float(np.percentile(errors_m(line, truth), 95))


def real_cases(name):
    """The first tracks and the truth of each case in a set."""
    for folder in sorted((DATA / "repair" / name).iterdir()):
        tracks, truth = scorer("lines").read_case(folder)
        yield tracks[:FIRST_TRACKS], truth


def average_errors(name):
    return [
        scorer("lines").line_error(average(tracks), truth) for tracks, truth in real_cases(name)
    ]


def bulged(lon_lat, height_m):
    """The line with a bulge over its middle fifth."""
    plane = Plane.around(lon_lat)
    xy = resample(plane.to_xy(lon_lat), 5)
    length_m = along_m(xy)[-1]
    return plane.to_lon_lat(with_bulge(xy, 0.4 * length_m, 0.2 * length_m, height_m))


def moved_by_detours_m(tracks):
    """How far the average moves, at p95, when six passes make a detour of 40 m."""
    return p95_m(average([bulged(each, 40) for each in tracks[:6]] + tracks[6:]), average(tracks))
