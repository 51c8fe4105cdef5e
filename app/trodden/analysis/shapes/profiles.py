"""Elevation, speed and pace along a line or a track, as series at even distances."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from trodden.analysis.recordings.motion import motion_of
from trodden.analysis.recordings.odometer import by_speeds
from trodden.analysis.shapes.steps import bridged
from trodden.domain.arrays import Floats, Ints
from trodden.domain.track import Track

Quantity = Literal["elevation", "speed", "pace"]


@dataclass(frozen=True)
class Profile:
    """`readings` are elevations, or for speed and pace the seconds of recording so far."""

    quantity: Quantity
    along_m: Floats
    readings: Floats

    @property
    def length_m(self) -> float:
        return float(self.along_m[-1])

    def at(self, places_m: Floats) -> Floats:
        """In metres, metres a second or seconds a kilometre. It takes at least two places."""
        known = np.isfinite(self.readings)
        values: Floats = np.interp(places_m, self.along_m[known], self.readings[known])
        if self.quantity == "elevation":
            return values
        pace_spm = np.gradient(values, places_m[1] - places_m[0])
        # Fixes that share one time say nothing of the pace between them.
        pace_spm[pace_spm <= 0] = np.nan
        pace_spm = bridged(pace_spm)
        return np.asarray(1 / pace_spm if self.quantity == "speed" else 1000 * pace_spm)


def profile_of(track: Track, quantity: Quantity) -> Profile | None:
    """None where the track goes nowhere or lacks the readings. Spikes and pauses are left out."""
    readings = track.ele_m if quantity == "elevation" else track.time_s
    if readings is None:
        return None
    kept, steps = _steps_m(track)
    readings, recording = readings[kept], np.isfinite(steps)
    along_m = _running(np.where(recording, steps, 0))
    if quantity != "elevation":
        readings = _running(np.diff(readings) * recording)
    usable = np.isfinite(readings).any() if quantity == "elevation" else readings[-1] > 0
    return Profile(quantity, along_m, readings) if usable and along_m[-1] > 0 else None


def _running(steps: Floats) -> Floats:
    return np.append(0, steps.cumsum())


def _steps_m(track: Track) -> tuple[Ints, Floats]:
    """The real fixes, and the steps between them, with NaN where nothing was recorded."""
    if track.lon_lat is not None:
        motion = motion_of(track)
        return motion.kept, np.where(motion.broken, np.nan, np.diff(motion.along_m))
    steps = np.full(len(track) - 1, np.nan)
    if track.time_s is not None and "speed_mps" in track.channels:
        steps = by_speeds(track.channels["speed_mps"], track.time_s)
        steps[track.pauses - 1] = np.nan
    return np.arange(len(track)), steps
