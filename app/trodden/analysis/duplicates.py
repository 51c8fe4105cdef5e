"""Whether two tracks are one recording, perhaps saved in different formats."""

import numpy as np

from trodden.domain.arrays import Floats, Ints
from trodden.domain.track import Track
from trodden.kernels.geo import Plane

# Exporters drop a few fixes at the ends, and round times to the second.
END_SLACK_S = 5.0
TIME_TOLERANCE_S = 1.0
# Five decimals of a degree round to this. Two receivers carried together differ by more.
PLACE_TOLERANCE_M = 1.5
# Whole km/h round to this.
SPEED_TOLERANCE_MPS = 0.15
# Readers mend dirt differently, so a few fixes may disagree.
AGREEING_SHARE = 0.95


def same_recording(a: Track, b: Track) -> bool:
    a, b = sorted((a, b), key=len)
    if (paired := _paired(a, b)) is None:
        return False
    if a.lon_lat is not None and b.lon_lat is not None:
        plane = Plane.around(a.lon_lat)
        apart_m = np.hypot(*(plane.to_xy(a.lon_lat) - plane.to_xy(b.lon_lat[paired])).T)
        return bool(np.mean(apart_m <= PLACE_TOLERANCE_M) >= AGREEING_SHARE)
    if a.lon_lat is None and b.lon_lat is None:
        ours, theirs = a.channels["speed_mps"], b.channels["speed_mps"][paired]
        # All must agree: two short stop-and-go drives share much of their standing still.
        return bool(np.allclose(ours, theirs, rtol=0, atol=SPEED_TOLERANCE_MPS, equal_nan=True))
    return False


def _paired(sparse: Track, dense: Track) -> Ints | None:
    """For each fix of the sparser track, the other's at that time, if their times agree."""
    in_step = np.arange(len(sparse)) if len(sparse) == len(dense) else None
    if sparse.time_s is None or dense.time_s is None:
        return in_step if sparse.time_s is dense.time_s else None
    if np.abs(sparse.time_s[[0, -1]] - dense.time_s[[0, -1]]).max() > END_SLACK_S:
        return None
    if in_step is not None and np.abs(sparse.time_s - dense.time_s).max() <= TIME_TOLERANCE_S:
        return in_step
    return _nearest(sparse.time_s, dense.time_s)


def _nearest(times: Floats, among: Floats) -> Ints:
    return np.rint(np.interp(times, among, np.arange(len(among)))).astype(np.int64)
