"""Finds the bus ride in a walk, or the train in a bike ride, by its speed."""

from dataclasses import replace

import numpy as np

from trodden.analysis.recordings.motion import motion_of
from trodden.domain.arrays import Bools, Floats
from trodden.domain.profiles import Profile
from trodden.domain.track import Track

# The pace of the record for 5 km, and of a racer's descent.
OWN_POWER_MPS = {"foot": 6.5, "bike": 25.0}
# Over this long, noise adds little to a speed. A stray fix or a sprint does not keep it up for half
# as long, and a vehicle needs about that to reach it.
WINDOW_S = 20.0
# A vehicle stops and crawls for up to this long, without anyone getting off.
LONGEST_HALT_S = 120.0


def paused(track: Track, profile: Profile) -> Track:
    """The track with a pause wherever it truly broke off, and for each leg in a vehicle."""
    motion = motion_of(track)
    if profile not in OWN_POWER_MPS or track.time_s is None or np.ptp(track.time_s) == 0:
        return replace(track, pauses=motion.breaks)
    time_s = track.time_s[motion.kept]
    is_fast = _speeds_mps(motion.along_m, time_s) > OWN_POWER_MPS[profile]
    middles_s = (track.time_s[:-1] + track.time_s[1:]) / 2
    is_carried = np.zeros(len(middles_s), bool)
    for leg in _legs(time_s, is_fast):
        is_carried[slice(*np.searchsorted(middles_s, leg))] = True
    return replace(track, pauses=np.union1d(motion.breaks, np.flatnonzero(is_carried) + 1))


def _speeds_mps(along_m: Floats, time_s: Floats) -> Floats:
    """About the middle of each step."""
    middles_s = (time_s[:-1] + time_s[1:]) / 2
    ends_s = np.clip(np.add.outer([-WINDOW_S / 2, WINDOW_S / 2], middles_s), time_s[0], time_s[-1])
    start_m, end_m = np.interp(ends_s, time_s, along_m)
    speeds: Floats = (end_m - start_m) / np.maximum(ends_s[1] - ends_s[0], 1)
    return speeds


def _legs(time_s: Floats, is_fast: Bools) -> Floats:
    """Rows of the times of getting on and off."""
    spells = time_s[np.flatnonzero(np.diff(is_fast, prepend=False, append=False))].reshape(-1, 2)
    starts, ends = spells[spells[:, 1] - spells[:, 0] >= WINDOW_S / 2].T
    halts = np.flatnonzero(starts[1:] - ends[:-1] <= LONGEST_HALT_S)
    on, off = np.delete(starts, halts + 1), np.delete(ends, halts)
    return np.column_stack([on - WINDOW_S / 2, off + WINDOW_S / 2])
