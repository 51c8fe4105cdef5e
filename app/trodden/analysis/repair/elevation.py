"""Elevation, repaired apart: devices disagree on its level far more than on its shape."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from trodden.analysis.geometry.polylines import (
    even,
    medians,
    points_at,
    simplified,
    smoothed,
)
from trodden.analysis.repair.passes import Pass
from trodden.domain.arrays import Floats
from trodden.kernels.geo import along_m
from trodden.kernels.repair import Alignment, Votes

# This many barometers, or a third of the passes, outvote any number of satellite heights.
ENOUGH_BAROMETERS = 3
# In points of the line. It takes off the steps that a median leaves.
BLUR_STEPS = 1.5


@dataclass(frozen=True, eq=False)
class Profile:
    """The elevation at each point of an even line."""

    line: Floats
    ele_m: Floats

    @classmethod
    def drawn(cls, xy: Floats, ele_m: Floats) -> Self:
        along, line = along_m(xy), even(xy)
        return cls(line, np.interp(np.linspace(0, along[-1], len(line)), along, ele_m))

    @classmethod
    def measured(cls, passes: Sequence[Pass], votes: Votes) -> Self | None:
        """The median of the passes' elevations, each without its own offset."""
        rows = {
            each: row
            for each, positions in zip(passes, votes.positions, strict=True)
            if (row := _elevations(each, positions)) is not None
        }
        if not rows:
            return None
        barometric = [row for each, row in rows.items() if each.source.recording.track.barometric]
        enough = len(barometric) >= min(ENOUGH_BAROMETERS, len(rows) / 3)
        table = np.array(barometric if enough else list(rows.values()))
        levels = table.mean(axis=1, keepdims=True)
        levels = medians(table - medians((table - levels).T))[:, None]
        ele_m = medians((table - levels).T) + medians(levels[:, 0])
        return cls(votes.line, smoothed(ele_m, BLUR_STEPS))

    def draped(self, xy: Floats) -> Floats:
        """A nearby line as rows of (x, y, elevation), with more points where the slope changes."""
        along = along_m(xy)
        ele_m = Alignment.of(even(xy), self.line).onto_first(self.ele_m)
        station_m = np.linspace(0, along[-1], len(ele_m))
        at = np.union1d(along, simplified(np.column_stack([station_m, ele_m]))[:, 0])
        return np.column_stack([points_at(xy, along, at), np.interp(at, station_m, ele_m)])


def _elevations(each: Pass, positions: Floats) -> Floats | None:
    """None for a pass with few readings, or with the constant that some apps write for none."""
    if each.ele_m is None:
        return None
    known = np.isfinite(each.ele_m)
    ele_m = each.ele_m[known]
    if len(ele_m) < len(known) / 2 or not ele_m.any():
        return None
    return np.interp(positions, each.trace.fix_positions[known], ele_m)
