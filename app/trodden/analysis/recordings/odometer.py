"""Distances that a device measured itself: by an odometer, or as speeds."""

import numpy as np

from trodden.domain.arrays import Floats

# An odometer has failed where it and the positions differ by more than this factor and this length.
MAX_RATIO = 2.0
MARGIN_M = 100.0
# But a wheel may turn this fast on a trainer, or in a tunnel, while the position stands.
UNSEEN_MPS = 20.0
# An OBD log that is silent for longer than this says nothing about the distance.
MAX_SPEED_GAP_S = 60.0


def by_odometer(along_m: Floats, odometer_m: Floats, time_s: Floats) -> Floats:
    """`along_m`, stretched to agree with the odometer from each of its readings to the next.

    Where the odometer is absent, stands, is reset or leaps, `along_m` is left as it is.
    """
    read = np.flatnonzero(np.isfinite(odometer_m))
    if len(read) < 2:
        return along_m
    changed = np.diff(odometer_m[read], prepend=np.nan) != 0
    changed[-1] = True
    marks = read[changed]
    device_m, own_m, took_s = (np.diff(each[marks]) for each in (odometer_m, along_m, time_s))
    works = (device_m >= 0) & (own_m <= MAX_RATIO * device_m + MARGIN_M)
    works &= device_m <= MAX_RATIO * own_m + MARGIN_M + UNSEEN_MPS * took_s
    if not device_m[works].any():
        return along_m
    # What the odometer adds or takes is shared out as the positions moved, or else evenly.
    progress = along_m + 1e-6 * np.arange(len(along_m))
    added_m = np.append(0, np.cumsum(np.where(works, device_m - own_m, 0)))
    return np.maximum.accumulate(along_m + np.interp(progress, progress[marks], added_m))


def by_speeds(speed_mps: Floats, time_s: Floats) -> Floats:
    """The length of each step of a track that has no positions, and NaN across a silence."""
    known = np.flatnonzero(np.isfinite(speed_mps))
    if len(known) < 2:
        return np.full(max(0, len(time_s) - 1), np.nan)
    speeds = np.interp(time_s, time_s[known], speed_mps[known])
    heard = np.concatenate([[False], np.diff(time_s[known]) <= MAX_SPEED_GAP_S, [False]])
    steps_m = np.diff(time_s) * (speeds[1:] + speeds[:-1]) / 2
    return np.where(heard[known.searchsorted(np.arange(1, len(time_s)))], steps_m, np.nan)
