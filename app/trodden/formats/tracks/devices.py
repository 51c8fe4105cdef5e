"""One person's whereabouts, from all the devices of their account."""

from itertools import pairwise

import numpy as np

from trodden.domain.arrays import Bools, Floats
from trodden.formats.times import DAY_S
from trodden.formats.tracks.days import STAY_M, STAY_S
from trodden.kernels.geo import Plane

# An account has had a few dozen devices at most, and far fewer on one day.
MAX_DEVICES = 20


def left_behind(lon_lat: Floats, time_s: Floats, device: Floats) -> Bools:
    """The fixes of a tablet at home, say, while the phone travels. They are in order of time."""
    left = np.zeros(len(time_s), bool)
    day = time_s // DAY_S
    for start, stop in pairwise([0, *np.flatnonzero(np.diff(day)) + 1, len(day)]):
        rows = slice(start, stop)
        if np.ptp(device[rows]):
            xy = Plane.around(lon_lat[rows]).to_xy(lon_lat[rows])
            left[rows] = _away_from(_carried(xy, device[rows]), xy, time_s[rows])
    return left


def _carried(xy: Floats, device: Floats) -> Bools:
    """The fixes of the device that ranges widest, or else of the one that has most."""
    tags, counts = np.unique(device, return_counts=True)
    busiest = [device == tag for tag in tags[np.argsort(-counts)[:MAX_DEVICES]]]
    carried: Bools = max(busiest, key=lambda own: np.hypot(*xy[own].std(axis=0)) // STAY_M)
    return carried


def _away_from(carried: Bools, xy: Floats, time_s: Floats) -> Bools:
    own_s = time_s[carried]
    meanwhile = (time_s > own_s[0] - STAY_S) & (time_s < own_s[-1] + STAY_S)
    offsets = [axis - np.interp(time_s, own_s, axis[carried]) for axis in xy.T]
    away: Bools = meanwhile & ~carried & (np.hypot(*offsets) > STAY_M)
    return away
