"""A track as stretches: stays, walks and rides."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from trodden.analysis.modes.transit import LAYERS, TransitMap
from trodden.analysis.recordings.motion import DEFAULTS, motion_of
from trodden.domain.arrays import Ints
from trodden.domain.errors import InvalidInput
from trodden.domain.modes import MEASURES, Features
from trodden.domain.track import PHONE_ACTIVITIES, Track
from trodden.kernels import modes as kernel
from trodden.kernels.modes import FOOT, RIDE

CHANNELS = ("accuracy_m", "speed_mps", "phone_activity", "rpm")
DISTANCE, STRAIGHTNESS = MEASURES.index("distance_m"), MEASURES.index("straightness")
# The way to a stop or a car is at most this many times its beeline. The rest of a walk is a stroll.
MOST_DETOUR = 2.0
# No engine runs more slowly, and nobody pedals faster.
IDLING_RPM = 300
AUTOMOTIVE = float(PHONE_ACTIVITIES.index("automotive"))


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
        motion = motion_of(track)
        real = motion.kept[window]
        time_s, self._sport = track.time_s[real], track.sport
        accuracy_m, speed, guess, rpm = (
            track.channels[name][real] if name in track.channels else np.empty(0)
            for name in CHANNELS
        )
        # Smoothing would hide how a vehicle brakes and turns, so only a stay's fixes are moved.
        self._lon_lat, staying = track.positions()[real], motion.staying[window]
        np.copyto(self._lon_lat, motion.lon_lat[window], where=staying[:, None])
        # What a phone states follows a change of its source of fixes, which the scatter lags.
        error_m = motion.error_m[window]
        if len(accuracy_m):
            error_m = np.where(accuracy_m > 0, DEFAULTS.unshared_error * accuracy_m, error_m)
        part = np.append(0.0, motion.broken[window][: len(real) - 1].cumsum())[: len(real)]
        self._running: Ints | None = None
        if (running := rpm > IDLING_RPM).any():
            self._running = np.append(0, running.cumsum())
            # Whoever can read the running engine is aboard, however slow the queue.
            guess = np.where(running, AUTOMOTIVE, guess if len(guess) else np.nan)
        ele_m = np.empty(0) if track.ele_m is None else track.ele_m[real]
        readings = part, staying.astype(np.float64), ele_m, speed, guess
        self._steps = kernel.resample(self._lon_lat, time_s, error_m, *readings)
        kept = kernel.kept_fixes(self._steps)
        self._rows = kept
        self.kept, self.along_m = real[kept], motion.along_m[window][kept]
        self.lon_lat, self.time_s = self._lon_lat[kept], time_s[kept]
        self._nearby = transit.nearby(self.lon_lat) if transit else np.empty((0, LAYERS))

    def split(self) -> list[Stretch]:
        return [Stretch(*row) for row in kernel.split(self._steps, self._lon_lat).tolist()]

    def describe(self, stretches: Sequence[Stretch]) -> list[Features]:
        rows = np.array(stretches, np.int64).reshape(-1, 3)
        measures = kernel.measure(self._steps, self._lon_lat, self._nearby, rows).tolist()
        walks_m = [
            row[DISTANCE] * min(1, MOST_DETOUR * row[STRAIGHTNESS]) if stretch.kind == FOOT else 0.0
            for stretch, row in zip(stretches, measures, strict=True)
        ]
        around_m = [0.0, *walks_m, 0.0]
        engines = [0.0] * len(rows)
        if self._running is not None:
            ends = self._rows[rows[:, :2]]
            engines = (np.diff(self._running[ends]) / np.diff(ends))[:, 0].tolist()
        return [
            Features._make((*row, kind == RIDE, before_m, after_m, engine, self._sport))
            for (_, _, kind), row, before_m, after_m, engine in zip(
                stretches, measures, around_m, around_m[2:], engines, strict=False
            )
        ]
