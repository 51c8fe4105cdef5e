"""A long track as the trips between its stays."""

import numpy as np

from trodden.analysis.recordings.motion import DEFAULTS, Step, motion_of
from trodden.domain.track import Track
from trodden.kernels.geo import steps_m

# Within a stay, some fixes that are a quarter of its length apart lie closer than this.
AWAY_M = 100.0
# The beeline of a drive through a town is covered at about this pace.
ACROSS_MPS = 5.0


def trips_of(track: Track) -> list[slice]:
    """The fixes of each trip, from the last of one stay to the first of the next.

    A silence is a stay too, if it is as long as one even after the time to drive across it.
    """
    if track.lon_lat is None or track.time_s is None or not _may_stay(track):
        return [slice(0, len(track))]
    motion = motion_of(track)
    across_s = steps_m(motion.lon_lat) / ACROSS_MPS
    resting = np.diff(track.time_s[motion.kept]) - across_s >= DEFAULTS.stay_s
    resting |= motion.staying[:-1] & motion.staying[1:] & (motion.steps == Step.STILL.value)
    if not resting.any():
        return [slice(0, len(track))]
    ends = motion.kept[np.diff(~resting, prepend=False, append=False)].reshape(-1, 2)
    return [slice(first, last + 1) for first, last in ends.tolist()]


def _may_stay(track: Track) -> bool:
    """A quick look, which spares most tracks that are one trip the search for stops."""
    assert track.time_s is not None
    time_s, look_s = track.time_s, DEFAULTS.stay_s / 4
    if time_s[-1] - time_s[0] < DEFAULTS.stay_s:
        return False
    if (np.diff(time_s) >= DEFAULTS.stay_s).any():
        return True
    rows = time_s.searchsorted(np.arange(time_s[0], time_s[-1], look_s))
    return bool((steps_m(track.positions()[rows]) < AWAY_M).any())


def trip_of(track: Track, rows: slice) -> Track:
    """The same track if the rows are all of it, so that its motion is not found again."""
    is_whole = rows.stop - rows.start == len(track)
    return track if is_whole else track.taken(np.arange(rows.start, rows.stop))
