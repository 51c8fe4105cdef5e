"""The original beside a survey, and new lines that differ from it only on given stretches."""

import math

import numpy as np

from trodden.analysis.geometry.polylines import resampled, runs, simplified, smoothed, steps
from trodden.analysis.repair.parameters import Parameters
from trodden.analysis.repair.survey import Survey
from trodden.domain.arrays import Bools, Floats
from trodden.kernels.geo import Plane, along_m
from trodden.kernels.repair import Alignment


class Beside:
    """A line in metres, laid beside the points of a survey."""

    def __init__(self, survey: Survey, xy: Floats) -> None:
        self.survey, self.xy, self.stations = survey, xy, resampled(xy)
        self.alignment = Alignment.of(survey.votes.line, self.stations)
        # Where in the alignment's path each point of the survey begins.
        self._firsts = np.flatnonzero(np.diff(self.alignment.path[:, 0], prepend=-1))
        # The furthest of the points that align with each, so that a thin spike shows too.
        apart_m = np.maximum.reduceat(self.alignment.apart_m, self._firsts)
        self.offset_m: Floats = np.copysign(apart_m, self.alignment.offset_m)

    def overhang_m(self) -> float:
        """How far the line runs on beyond an end of the survey."""
        point, station = self.alignment.path.T
        ends = (self.stations[station[point == point[end]]] - self.stations[end] for end in (0, -1))
        return max(float(np.hypot(*each.T).max()) for each in ends)

    def redrawn(self, points: Floats, where: Bools) -> Floats:
        """The line's own points, but for `where`. The new ones stand for the survey's."""
        p, along = self.survey.p, along_m(self.xy)
        station_m = np.linspace(0, along[-1], len(self.stations))
        station = self.alignment.path[:, 1]
        firsts, lasts = station[self._firsts], station[np.append(self._firsts[1:], 0) - 1]
        points, pieces, kept_from_m = self._bridged(points), [], -np.inf
        for start, stop in runs(where):
            left, rejoined = firsts[start], lasts[stop - 1]
            piece = points[start:stop]
            for at_end, join in (start == 0, left), (stop == len(where), rejoined):
                piece = (from_abreast if at_end else eased)(piece, self.stations[join], p)[::-1]
            kept = (along > kept_from_m) & (along < station_m[left] if start else False)
            pieces += [self.xy[kept], simplified(piece)]
            kept_from_m = station_m[rejoined] if stop < len(where) else np.inf
        return np.vstack([*pieces, self.xy[along > kept_from_m]])

    def _bridged(self, points: Floats) -> Floats:
        """Where no pass has a fix, as in a tunnel, this line's outline is better than a chord."""
        p, points = self.survey.p, points.copy()
        holes = runs(self.survey.at_fix.sum(axis=0) == 0)
        holes = holes[(np.diff(holes)[:, 0] > steps(p.blind_m)) & (holes % len(points)).all(axis=1)]
        if len(holes):
            beside = self.alignment.onto_first(self.stations)
            outline = np.column_stack([smoothed(axis, steps(p.shape_m)) for axis in beside.T])
            for start, stop in holes:
                first, last = points[[start - 1, stop]] - outline[[start - 1, stop]]
                points[start:stop] = outline[start:stop] + np.linspace(first, last, stop - start)
        return points


def eased(piece: Floats, start: Floats, p: Parameters) -> Floats:
    """The piece, bent so that it begins at `start`."""
    reach = max(min(steps(p.far_m), len(piece) - 1), 1)
    bent: Floats = piece + np.outer((1 - np.arange(len(piece)) / reach).clip(0), start - piece[0])
    return bent


def with_level_ends(line: Floats, original: Floats, p: Parameters) -> Floats:
    """The line, cut or extended to lie abreast of the original's ends, which define the race."""
    return from_abreast(from_abreast(resampled(line), original[0], p)[::-1], original[-1], p)[::-1]


def from_abreast(line: Floats, start: Floats, p: Parameters) -> Floats:
    """An even line from its nearest place to `start`, which may lie on its straight run-up."""
    reach_m = math.dist(start, line[0])
    back = line[0] - line[min(steps(p.shape_m), len(line) // 2)]
    run_up = line[0] + back * (reach_m / max(math.hypot(*back), 1e-9))
    head = np.concatenate([[run_up], line[: min(steps(reach_m) + 2, len(line) // 3 + 1)]])
    pieces, to_start = head[1:] - head[:-1], start - head[:-1]
    shares = np.vecdot(to_start, pieces) / (np.vecdot(pieces, pieces) + 1e-12)
    misses = to_start - pieces * shares.clip(0, 1)[:, None]
    nearest = np.vecdot(misses, misses).argmin()
    return np.concatenate([[start - misses[nearest]], line[nearest:]])


def offsets_along(original: Floats, line: Floats) -> tuple[Floats, Floats]:
    """Metres along a lon/lat original, and how many to its left the line lies at each."""
    plane = Plane.around(original)
    xy = plane.to_xy(original[:, :2])
    offset_m = Alignment.of(resampled(xy), resampled(plane.to_xy(line[:, :2]))).offset_m
    return np.linspace(0, along_m(xy)[-1], len(offset_m)), offset_m
