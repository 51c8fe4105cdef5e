"""Which fixes of a track are real, and what happened between them."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from trodden.analysis.recordings.odometer import by_odometer
from trodden.domain.arrays import Bools, Floats, Ints, Octets
from trodden.domain.track import Sport, Track
from trodden.kernels import recordings as kernel
from trodden.kernels.recordings import Parameters

DEFAULTS = Parameters()
# A sprinter, a racer's descent, and a motorway without a limit. Any other track may be a flight.
TOP_MPS: dict[Sport, float] = {
    "walk": 8,
    "hike": 8,
    "run": 10,
    "ride": 30,
    "ebike": 30,
    "drive": 70,
}
_BY_SPORT = {sport: DEFAULTS.replace(top_mps=top) for sport, top in TOP_MPS.items()}
_NOTHING = np.empty(0)


class Step(IntEnum):
    """What happened between two real fixes."""

    MOVING = 0
    STILL = 1
    GAP = 2  # It moved while the signal was lost.
    PAUSE = 3  # The recorder was stopped.
    LEAP = 4  # Nothing can have made this step, and the track does not come back.


@dataclass(frozen=True, eq=False)
class Motion:
    """The arrays have a row for each real fix, and `steps` for each but the last."""

    # Their indices in the track.
    kept: Ints
    # Smoothed by as much as the fixes scatter, and all at the centre during a stop.
    lon_lat: Floats
    # The scatter of each fix as it was sent: one standard deviation on each axis.
    error_m: Floats
    # The distance so far, by the device's odometer where it has one. Pauses and leaps add nothing.
    along_m: Floats
    steps: Octets
    # Whether the fix is part of a stay: a stop of ten minutes or more.
    staying: Bools
    # The index in the track of each first fix after the clock was set.
    clock_steps: Ints

    @property
    def distance_m(self) -> float:
        return float(self.along_m[-1]) if len(self.along_m) else 0.0

    @cached_property
    def broken(self) -> Bools:
        """For each step, whether it is a pause or a leap, and so no part of the way travelled."""
        return self.steps >= Step.PAUSE.value

    @property
    def breaks(self) -> Ints:
        """The index in the track of each first fix after a pause or a leap."""
        return self.kept[1:][self.broken]

    @cached_property
    def stops(self) -> Ints:
        """A row for each stop, with the indices in the track of its first and its last fix."""
        changes = np.diff(self.steps == Step.STILL.value, prepend=False, append=False)
        return self.kept[np.flatnonzero(changes)].reshape(-1, 2)

    @property
    def on_line(self) -> Bools:
        """For each real fix, whether it is a point of `line`."""
        return np.append(True, self.steps != Step.STILL.value)[: len(self.kept)]

    def line(self) -> Floats:
        """The way travelled, with no spikes or jitter, and one point for each stop."""
        return self.lon_lat[self.on_line]


_known: WeakKeyDictionary[Track, dict[Parameters, Motion]] = WeakKeyDictionary()


def parameters_for(sport: Sport | None) -> Parameters:
    return _BY_SPORT.get(sport, DEFAULTS) if sport else DEFAULTS


def motion_of(
    track: Track, sport: Sport | None = None, parameters: Parameters | None = None
) -> Motion:
    """It is kept for as long as the track is. `sport` defaults to the track's own."""
    parameters = parameters or parameters_for(sport or track.sport)
    known = _known.setdefault(track, {})
    if parameters not in known:
        kept, lon_lat, error_m, along_m, steps, staying = kernel.motion(
            *_columns(track), parameters
        )
        odometer_m = track.channels.get("distance_m")
        if odometer_m is not None and track.time_s is not None:
            along_m = by_odometer(along_m, odometer_m[kept], track.time_s[kept])
        shifts_s = track.channels.get("clock_shift_s", _NOTHING)
        clock_steps = (
            np.flatnonzero(np.diff(np.nan_to_num(shifts_s))) + 1 if len(shifts_s) else kept[:0]
        )
        known[parameters] = Motion(
            kept, lon_lat, error_m, along_m, steps, staying.view(bool), clock_steps
        )
    return known[parameters]


def real_fixes(track: Track) -> Ints:
    """`motion_of(track).kept`, in a fraction of the time."""
    return kernel.real_fixes(*_columns(track), parameters_for(track.sport))


def _columns(track: Track) -> tuple[Floats, Floats, Floats, Ints]:
    time_s = _NOTHING if track.time_s is None else track.time_s
    return track.positions(), time_s, track.channels.get("accuracy_m", _NOTHING), track.pauses
