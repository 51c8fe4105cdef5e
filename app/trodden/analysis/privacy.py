"""The circle that a privacy zone really hides, and the part of a track that lies outside it.

Others can find the rim of what is hidden, by noting where an athlete's efforts vanish, and three
points of a rim give its centre (Hassan, Hussain and Bates, USENIX Security 2018). So the hidden
circle is larger than the zone, and its centre lies a secret step away from the zone's.
"""

import hashlib
import math
from collections.abc import Iterable

import numpy as np

from trodden.domain.arrays import Bools, Floats
from trodden.domain.track import Track
from trodden.kernels.geo import Plane, geocentric_m

# The step's length. It is the same for any radius: two rims would otherwise point at the home.
MIN_OFFSET_M = 110.0
MAX_OFFSET_M = 200.0
# So the zone lies 40 m or more inside the rim, which is further than an effort strays from a line.
WIDENING_M = MAX_OFFSET_M + 40.0
# The step changes by about a radian over this distance.
DRIFT_M = 2000.0
# An athlete's bearing lies up to this far to either side of the one that all have at that place.
# With less, one's own zone would show a neighbour's step. With more, housemates' would cancel.
OWN_TURN_RAD = math.radians(105)


def hidden_centre(secret: bytes, athlete: str, lon: float, lat: float) -> tuple[float, float]:
    """The centre of the circle that hides an athlete's zone at this place.

    The step is a smooth function of the place. A zone that is made again, or several round one
    home, all take nearly the same step, so averaging their rims does not cancel it. The step of a
    zone across town, at a workplace that others may know, is another. Athletes who share a home
    step to the same side, each in their own way.
    """
    digest = hashlib.sha256(secret).digest() + hashlib.sha512(secret + athlete.encode()).digest()
    # Three plane waves, each with a phase and a wave vector. The first is the same for everybody.
    waves = np.frombuffer(digest, "<u8").reshape(3, 4) / 2.0**63 - 1
    [place_m] = geocentric_m(np.array([[lon, lat]]))
    side, *phases = math.pi * waves[:, 0] + waves[:, 1:] @ place_m / DRIFT_M
    # Triangle waves from 0 to 1, so that every point of the ring is as likely as any other.
    turn, share = (abs(math.remainder(phase, math.tau)) / math.pi for phase in phases)
    bearing = side + OWN_TURN_RAD * (2 * turn - 1)
    offset_m = math.sqrt(MIN_OFFSET_M**2 + share * (MAX_OFFSET_M**2 - MIN_OFFSET_M**2))
    step = offset_m * np.array([[math.sin(bearing), math.cos(bearing)]])
    hidden_lon, hidden_lat = Plane(lon, lat).to_lon_lat(step)[0].tolist()
    return hidden_lon, hidden_lat


def outside(lon_lat: Floats, circles: Iterable[Floats], margin_m: float = 0.0) -> Bools:
    """Which points lie clear of all the circles, each a longitude, a latitude and a radius."""
    clear = np.ones(len(lon_lat), bool)
    for lon, lat, radius_m in circles:
        clear &= np.hypot(*Plane(lon, lat).to_xy(lon_lat).T) > radius_m + margin_m
    return clear


def crossing(lon_lat: Floats, circles: Iterable[Floats], margin_m: float = 0.0) -> Bools:
    """Which steps from one point to the next enter any of the circles."""
    enters = np.zeros(len(lon_lat) - 1, bool)
    for lon, lat, radius_m in circles:
        xy = Plane(lon, lat).to_xy(lon_lat)
        steps = np.diff(xy, axis=0)
        shares = np.clip(-np.vecdot(xy[:-1], steps) / (np.vecdot(steps, steps) + 1e-9), 0, 1)
        enters |= np.hypot(*(xy[:-1] + shares[:, None] * steps).T) <= radius_m + margin_m
    return enters


def cut_out(track: Track, circles: Iterable[Floats]) -> Track:
    """The track without its fixes in these circles. One with no positions stays whole."""
    if track.lon_lat is None:
        return track
    return track.taken(np.flatnonzero(outside(track.lon_lat, circles)))
