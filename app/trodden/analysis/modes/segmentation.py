"""A track as stretches: stays, walks and rides."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from trodden.analysis.modes.transit import LAYERS, TransitMap
from trodden.analysis.recordings.motion import motion_of
from trodden.domain.errors import InvalidInput
from trodden.domain.modes import Features
from trodden.domain.track import Track
from trodden.kernels import modes as kernel

_RIDING = Features._fields.index("riding")
_NOTHING, _NO_MAP = np.empty(0), np.empty((0, LAYERS))


class Stretch(NamedTuple):
    """From one kept fix to a later one."""

    begin: int
    end: int
    kind: int


class Timeline:
    """A window of a track's real fixes, thinned, with what the map says of each."""

    def __init__(self, track: Track, transit: TransitMap | None, window: slice) -> None:
        if track.time_s is None:
            raise InvalidInput("Transport modes need a time for each fix.", "no_times")
        motion, channel = motion_of(track), track.channels.get
        real = motion.kept[window]
        self._kernel = kernel.Timeline(
            track.positions(),
            track.time_s,
            channel("accuracy_m", _NOTHING),
            _NOTHING if track.ele_m is None else track.ele_m,
            channel("speed_mps", _NOTHING),
            channel("phone_activity", _NOTHING),
            channel("rpm", _NOTHING),
            real,
            motion.lon_lat[window],
            motion.error_m[window],
            motion.steps[window],
            motion.staying[window].view(np.uint8),
        )
        rows, self._sport = self._kernel.rows(), track.sport
        self.kept, self.along_m = real[rows], motion.along_m[window][rows]
        self.lon_lat, self.time_s = self._kernel.lon_lat(), track.time_s[self.kept]
        self._nearby = transit.nearby(self.lon_lat) if transit else _NO_MAP

    def split(self) -> list[Stretch]:
        return list(map(Stretch._make, self._kernel.split().tolist()))

    def describe(self, stretches: Sequence[Stretch]) -> list[Features]:
        """A stay's are all zero."""
        rows = self._kernel.measure(self._nearby, stretches).tolist()
        for row in rows:
            row[_RIDING] = row[_RIDING] > 0
            row.append(self._sport)
        return list(map(Features._make, rows))
