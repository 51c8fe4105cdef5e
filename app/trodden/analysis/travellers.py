"""Which profile a track is matched with."""

import numpy as np

from trodden.analysis.recordings.motion import real_fixes
from trodden.domain.profiles import Profile
from trodden.domain.track import Track
from trodden.kernels.geo import steps_m

PROFILE_OF_SPORT: dict[str | None, Profile] = {
    "walk": "foot",
    "run": "foot",
    "hike": "foot",
    "ride": "bike",
    "ebike": "bike",
    "drive": "car",
}
# Over this long, a receiver's noise adds little to the speed.
PACE_WINDOW_S = 30.0
# The speed that a tenth of the distance exceeds is below these for a runner and a cyclist.
FAST_SHARE = 0.1
FOOT_MPS = 4.0
BIKE_MPS = 9.0


def profile_of(sport: str | None, track: Track) -> Profile:
    """The sport decides, and else the pace. With neither, it is a car."""
    if sport in PROFILE_OF_SPORT:
        return PROFILE_OF_SPORT[sport]
    if track.time_s is None:
        return "car"
    real = real_fixes(track)
    fixes = real[np.unique(track.time_s[real] // PACE_WINDOW_S, return_index=True)[1]]
    if track.time_s[real[-1]] > track.time_s[fixes[-1]]:
        fixes = np.append(fixes, real[-1])
    metres = steps_m(track.positions()[fixes])
    speeds = metres / np.diff(track.time_s[fixes])
    if metres[speeds > BIKE_MPS].sum() >= FAST_SHARE * metres.sum():
        return "car"
    return "bike" if metres[speeds > FOOT_MPS].sum() >= FAST_SHARE * metres.sum() else "foot"
