"""Heights, repaired and tested as positions are. Devices differ in their level, not their shape."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Self

import numpy as np

from trodden.analysis.geometry.polylines import medians, points_at, resampled, runs, simplified
from trodden.analysis.repair.passes import Pass
from trodden.analysis.repair.splice import Beside, eased
from trodden.analysis.repair.survey import Survey
from trodden.analysis.repair.validation import CrossValidation
from trodden.domain.arrays import Bools, Floats
from trodden.kernels.geo import along_m
from trodden.kernels.repair import Alignment, Votes


@dataclass(frozen=True, eq=False)
class Heights:
    """The original's heights, and the passes' verdict on them, at each point of a survey."""

    line: Floats
    original_m: Floats | None
    test: CrossValidation | None  # None where too few passes have heights

    @classmethod
    def of(cls, original: Beside, ele_m: Floats | None, passes: Sequence[Pass]) -> Self:
        """An original with no heights, or with zeros for none, is tested as a level one."""
        line, drawn_m = original.survey.votes.line, None
        if ele_m is not None:
            along = along_m(original.xy)
            at = np.linspace(0, along[-1], len(original.stations))
            drawn_m = original.alignment.onto_first(np.interp(at, along, ele_m))
        if (survey := _profiles(original.survey, passes)) is None:
            return cls(line, drawn_m, None)
        shape_m = np.zeros(len(line)) if drawn_m is None else drawn_m
        level_m = medians(shape_m - survey.centre.line[:, 1])
        test = CrossValidation(survey, shape_m - level_m - survey.votes.line[:, 1])
        return cls(line, drawn_m, test)

    def repaired_m(self) -> Floats | None:
        """The original's level stays where any of its shape does, as its datum may be another."""
        if self.test is None:
            return self.original_m
        survey, faults = self.test.survey, self.test.faults
        # Bumps within the average's own error would only add to the ascent.
        tolerance_m = 2 * np.sqrt(medians(survey.drift.variance_m2)) + 0.1
        corners = simplified(survey.centre.line, float(tolerance_m))
        measured_m: Floats = np.interp(survey.votes.line[:, 0], *corners.T)
        if self.original_m is None or not self.original_m.any() or faults.all():
            return measured_m
        measured_m += medians((self.original_m - measured_m)[~faults])
        repaired_m = self.original_m.copy()
        for start, stop in runs(faults):
            piece = measured_m[start:stop, None]
            for at_end, join in (start == 0, start), (stop == len(faults), stop - 1):
                piece = (piece if at_end else eased(piece, repaired_m[join], survey.p))[::-1]
            repaired_m[start:stop] = piece[:, 0]
        return repaired_m

    def draped(self, xy: Floats, ele_m: Floats) -> Floats:
        """A nearby line as rows of (x, y, height), with more points where the slope changes."""
        along = along_m(xy)
        ele_m = Alignment.of(resampled(xy), self.line).onto_first(ele_m)
        station_m = np.linspace(0, along[-1], len(ele_m))
        at = np.union1d(along, simplified(np.column_stack([station_m, ele_m]))[:, 0])
        return np.column_stack([points_at(xy, along, at), np.interp(at, station_m, ele_m)])


def _profiles(positions: Survey, passes: Sequence[Pass]) -> Survey | None:
    """The passes in the plane of distance and height, each moved to their common level."""
    p, votes = positions.p, positions.votes
    rows = list(map(_heights_m, passes, votes.positions))
    used: Bools = np.array([row is not None for row in rows])
    barometric = used & [each.source.recording.track.barometric for each in passes]
    # Enough barometers outvote any number of satellite heights.
    if len(np.unique(positions.units[barometric])) >= p.enough_athletes:
        used = barometric
    _, units = np.unique(positions.units[used], return_inverse=True)
    if units.max(initial=0) + 1 < p.min_passes:
        return None
    ele_m = np.array(list(compress(rows, used)))
    levels_m = medians(ele_m - medians((ele_m - ele_m.mean(axis=1, keepdims=True)).T))
    ele_m += medians(levels_m) - levels_m[:, None]
    along = along_m(votes.line)
    profiles = Votes(np.column_stack([along, medians(ele_m.T)]), votes.table[used])
    profiles.xy[..., 0], profiles.xy[..., 1] = along, ele_m
    upwards = np.tile([0.0, 1.0], (len(along), 1))
    return Survey(profiles, upwards, positions.weights[used], units, p)


def _heights_m(each: Pass, positions: Floats) -> Floats | None:
    """None for a pass with few readings, or with the zeros that some apps write for none."""
    if each.ele_m is None:
        return None
    known = np.isfinite(each.ele_m)
    ele_m = each.ele_m[known]
    if len(ele_m) < len(known) / 2 or not ele_m.any():
        return None
    return np.interp(positions, each.trace.fix_positions[known], ele_m)
