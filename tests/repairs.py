"""How far a line is from the truth, and the real cases that tests and benchmarks share."""

import numpy as np
import shapely

from benchmarks.scorers import lines as line_scorer
from tests.data import DATA
from trodden.analysis.repair import repair
from trodden.domain.repair import Recording
from trodden.domain.track import Track
from trodden.kernels.geo import Plane, along_m, resample, simplify
from trodden.library.repair import average
from trodden.simulate.tracks import FOOTHILLS, with_bulge

FIRST_TRACKS = 30
LEGS = [[(0, y), (150, y + 20), (150, y + 60), (0, y + 80)] for y in range(0, 480, 120)]
# A path whose turns are hardly larger than a receiver's error.
KNOT = np.array([[21, -1], [-9, 6], [5, -12.0]])
SWITCHBACKS = resample(np.concatenate(LEGS, dtype=float), 2)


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
        tracks, truth = line_scorer.read_case(folder)
        yield tracks[:FIRST_TRACKS], truth


def average_errors(name):
    return [line_scorer.line_error(average(tracks), truth) for tracks, truth in real_cases(name)]


def bulged(lon_lat, height_m):
    """The line with a bulge over its middle fifth."""
    plane = Plane.around(lon_lat)
    xy = resample(plane.to_xy(lon_lat), 5)
    length_m = along_m(xy)[-1]
    return plane.to_lon_lat(with_bulge(xy, 0.4 * length_m, 0.2 * length_m, height_m))


def moved_by_detours_m(tracks):
    """How far the average moves, at p95, when six passes make a detour of 40 m."""
    return p95_m(average([bulged(each, 40) for each in tracks[:6]] + tracks[6:]), average(tracks))


def worst_stretch_m(line, truth):
    """The mean distance over the worst 50 m of either line, so that a short fault shows."""
    plane = Plane.around(truth)
    first, second = (plane.to_xy(each[:, :2]) for each in (line, truth))
    distances_m = _distances_m(first, second), _distances_m(second, first)
    return max(np.convolve(each, np.ones(25) / 25, "valid").max() for each in distances_m)


def right_stretches_moved_m(case, line):
    """The furthest that a simulated segment has moved, over 40 m away from its fault."""
    drawn, truth, new = (FOOTHILLS.to_xy(each[:, :2]) for each in (case.line, case.truth, line))
    near_a_fault = np.convolve(_distances_m(drawn, truth) > 0.1, np.ones(41), "same") > 0
    return _distances_m(drawn, new)[~near_a_fault].max(initial=0)


def crosses_the_pond(line, width_m):
    """Whether a line keeps to the middle half of the pond of `pond_cases`, at its widest."""
    x, y = resample(FOOTHILLS.to_xy(line[:, :2]), 2).T
    return np.abs(y[np.abs(x - 400) < 20]).mean() < width_m / 4


def repairs_of_real_segments(name, kind, **options):
    """With a `typical` or the `worst` track as the segment: each repair, and both lines' errors."""
    for folder in sorted((DATA / "repair" / name).iterdir()):
        tracks, truth = line_scorer.read_case(folder)
        line = tracks.pop(line_scorer.real_segments(tracks, truth)[kind])
        recordings = [Recording(n, Track(each), str(n)) for n, each in enumerate(tracks)]
        result = repair(line, recordings, **options)
        yield result, *(line_scorer.line_error(each, truth).mean_m for each in (line, result.line))


REAL_TARGETS_M = {
    ("chicago", "typical"): 2.15,
    ("chicago", "worst"): 2.1,
    ("mobilitynet", "typical"): 3.3,
    ("mobilitynet", "worst"): 2.5,
}


def north_of(xy, metres):
    return xy + np.array([0, metres])
