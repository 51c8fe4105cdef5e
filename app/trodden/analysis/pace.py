"""The sport of a track whose file names none, where its pace leaves little doubt."""

import numpy as np

from trodden.analysis.travellers import FOOT_MPS, PACE_WINDOW_S
from trodden.domain.track import Sport, Track
from trodden.kernels.geo import steps_m

# Slower than this is standing about.
MOVING_MPS = 0.6
WALK_TOP_MPS = 2.1
# A runner's fast stretches are within this of the usual pace, and a slow cyclist's are not.
RUN_SPREAD = 1.35
# A cyclist's usual pace lies between these, and traffic in town passes 40 km/h again and again.
RIDE_MPS = (5.0, 9.5)
RIDE_TOP_MPS = 11.0


def sport_by_pace(track: Track) -> Sport | None:
    """None for a mix of paces, and for anything that might have a motor."""
    if track.time_s is None or track.lon_lat is None:
        return None
    rows = np.flatnonzero(np.diff(track.time_s // PACE_WINDOW_S, prepend=-np.inf))
    speeds = steps_m(track.lon_lat[rows]) / np.diff(track.time_s[rows])
    moving = speeds[speeds > MOVING_MPS]
    # A location history has too few fixes to show a pace.
    if len(moving) < 2 or len(track) < 2 * len(rows):
        return None
    slow, usual, fast, top = np.percentile(moving, [15, 50, 90, 98])
    if top < WALK_TOP_MPS:
        return "walk"
    if slow > WALK_TOP_MPS and top < min(FOOT_MPS, RUN_SPREAD * usual):
        return "run"
    cycled = slow > WALK_TOP_MPS and RIDE_MPS[0] < usual < RIDE_MPS[1] and fast < RIDE_TOP_MPS
    return "ride" if cycled else None
