"""Makes arrays of a track, however it was given, and matches it to a network."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from trodden.domain.arrays import Floats, Ints, numbers
from trodden.domain.errors import InvalidInput, NoPositions
from trodden.domain.matches import Match
from trodden.domain.track import Track
from trodden.kernels.matching import Matcher

NOTHING = np.empty(0)
NO_PAUSES: Ints = np.empty(0, np.int64)


def match(
    matcher: Matcher,
    lon_lat: ArrayLike,
    time_s: ArrayLike | None = None,
    accuracy_m: ArrayLike | None = None,
    pauses: Ints = NO_PAUSES,
) -> Match:
    """A track with no road near it gives one `off_road` part."""
    places = _places(lon_lat)
    times = _per_fix(time_s, "time_s", len(places))
    return matcher.match(places, times, _per_fix(accuracy_m, "accuracy_m", len(places)), pauses)


def match_many(matcher: Matcher, tracks: Iterable[Track]) -> list[Match]:
    return matcher.match_many(
        [
            (each.positions(), time_s, each.channels.get("accuracy_m", NOTHING), each.pauses)
            for each in tracks
            for time_s in [NOTHING if each.time_s is None else each.time_s]
        ]
    )


def _places(lon_lat: ArrayLike) -> Floats:
    places = numbers(lon_lat, "lon_lat")
    if places.size == 0:
        raise NoPositions("The track has no positions.")
    if places.ndim != 2 or places.shape[1] not in (2, 3):
        raise InvalidInput("`lon_lat` must have a longitude and a latitude in each row.")
    return places[:, :2]


def _per_fix(values: ArrayLike | None, name: str, count: int) -> Floats:
    if values is None:
        return NOTHING
    array = numbers(values, name)
    if array.shape != (count,):
        raise InvalidInput(f"`{name}` must have one value for each of the {count} fixes.")
    return array
