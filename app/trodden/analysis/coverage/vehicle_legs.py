"""Finds the bus ride in a walk, or the train in a bike ride, by its speed."""

from dataclasses import replace

import numpy as np

from trodden.domain.arrays import Bools, Floats
from trodden.domain.profiles import Profile
from trodden.domain.track import Track
from trodden.kernels.geo import Plane

# The pace of the record for 5 km, and of a racer's descent.
OWN_POWER_MPS = {"foot": 6.5, "bike": 25.0}
# Over this long, noise adds little to a speed. A stray fix or a sprint does not keep it up for half
# as long, and a vehicle needs about that to reach it.
WINDOW_S = 20.0
# A vehicle stops and crawls for up to this long, without anyone getting off.
LONGEST_HALT_S = 120.0


def paused(track: Track, profile: Profile) -> Track:
    """The track as if its recording had been paused for each leg in a vehicle."""
    time_s = track.time_s
    if profile not in OWN_POWER_MPS or time_s is None or time_s[0] == time_s[-1]:
        return track
    xy = Plane.around(track.positions()).to_xy(track.positions())
    middles_s = (time_s[:-1] + time_s[1:]) / 2
    is_fast = _speeds_mps(xy, time_s, middles_s) > OWN_POWER_MPS[profile]
    is_carried = np.zeros(len(middles_s), bool)
    for leg in _legs(time_s, is_fast):
        is_carried[slice(*np.searchsorted(middles_s, leg))] = True
    return replace(track, pauses=np.union1d(track.pauses, np.flatnonzero(is_carried) + 1))


def _speeds_mps(xy: Floats, time_s: Floats, moments_s: Floats) -> Floats:
    ends_s = np.clip(np.add.outer([-WINDOW_S / 2, WINDOW_S / 2], moments_s), time_s[0], time_s[-1])
    east, north = (np.diff(np.interp(ends_s, time_s, axis), axis=0)[0] for axis in xy.T)
    speeds: Floats = np.hypot(east, north) / (ends_s[1] - ends_s[0])
    return speeds


def _legs(time_s: Floats, is_fast: Bools) -> Floats:
    """Rows of the times of getting on and off."""
    spells = time_s[np.flatnonzero(np.diff(is_fast, prepend=False, append=False))].reshape(-1, 2)
    starts, ends = spells[spells[:, 1] - spells[:, 0] >= WINDOW_S / 2].T
    halts = np.flatnonzero(starts[1:] - ends[:-1] <= LONGEST_HALT_S)
    on, off = np.delete(starts, halts + 1), np.delete(ends, halts)
    return np.column_stack([on - WINDOW_S / 2, off + WINDOW_S / 2])
