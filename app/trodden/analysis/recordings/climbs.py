"""The climb of a segment's line: its figures, its category and its profile."""

import numpy as np

from trodden.analysis.recordings.elevation import ascent_descent, smoothed_elevations
from trodden.domain.arrays import Floats
from trodden.domain.climbs import UNKNOWN, Category, Climb
from trodden.kernels.geo import steps_m

# The steepest grade is that of a stretch this long. Over less, elevations are too rough.
STEEPEST_OVER_M = 100.0
# Strava's formula: metres times the grade in percent, which is a hundred times the rise.
SCORES: dict[Category, float] = {"HC": 80_000, "1": 64_000, "2": 32_000, "3": 16_000, "4": 8_000}
MIN_GRADE = 0.03


def climb_of(line: Floats) -> Climb:
    """Of a line whose third column, if it has one, is the elevation."""
    if line.shape[1] < 3:
        return UNKNOWN
    along_m, ele_m = _smoothed(line)
    length_m, rise_m = float(along_m[-1]), float(ele_m[-1] - ele_m[0])
    over_m, grade = min(STEEPEST_OVER_M, length_m), rise_m / length_m
    starts_m = np.concatenate([along_m, along_m - over_m]).clip(0, length_m - over_m)
    rises_m = np.interp(starts_m + over_m, along_m, ele_m) - np.interp(starts_m, along_m, ele_m)
    reached = (name for name, score in SCORES.items() if 100 * rise_m > score)
    ascent_m, descent_m = ascent_descent(along_m, line[:, 2])
    return Climb(
        ascent_m=round(ascent_m, 1),
        descent_m=round(descent_m, 1),
        grade=round(grade, 4),
        max_grade=round(max(grade, float(rises_m.max()) / over_m), 4),
        category=next(reached, None) if grade >= MIN_GRADE else None,
    )


def profile_of(line: Floats, points: int) -> tuple[Floats, Floats, Floats]:
    """The distance, elevation and grade at even steps. They are empty without elevations."""
    if line.shape[1] < 3:
        return np.empty(0), np.empty(0), np.empty(0)
    along_m, ele_m = _smoothed(line)
    at_m = np.linspace(0, along_m[-1], points)
    reach_m = max(STEEPEST_OVER_M, at_m[1]) / 2
    ends_m = np.add.outer([-reach_m, reach_m], at_m).clip(0, along_m[-1])
    [grade] = np.diff(np.interp(ends_m, along_m, ele_m), axis=0) / np.diff(ends_m, axis=0)
    return at_m.round(1), np.interp(at_m, along_m, ele_m).round(1), grade.round(4)


def _smoothed(line: Floats) -> tuple[Floats, Floats]:
    along_m = np.append(0, steps_m(line[:, :2]).cumsum())
    return along_m, smoothed_elevations(along_m, line[:, 2])
