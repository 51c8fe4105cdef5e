"""Checks a track, and matches it to a network."""

import numpy as np
from numpy.typing import ArrayLike

from trodden.domain.arrays import Floats
from trodden.domain.errors import InvalidInput, NoPositions
from trodden.domain.matches import Match
from trodden.domain.networks import Network
from trodden.domain.profiles import Rules
from trodden.kernels import matching

NOTHING = np.empty(0)
# The end of the year 9999. Larger times are in some smaller unit.
LATEST_DATE_S = 253_402_300_799


def match(
    network: Network,
    rules: Rules,
    lon_lat: ArrayLike,
    time_s: ArrayLike | None = None,
    accuracy_m: ArrayLike | None = None,
) -> Match:
    """A track with no road near it gives one `off_road` part."""
    places = _places(lon_lat)
    times = _per_fix(time_s, "time_s", len(places))
    if not (np.abs(times) < LATEST_DATE_S).all() or (times[1:] < times[:-1]).any():
        raise InvalidInput(
            "The times must be finite seconds, not milliseconds, and must never fall."
        )
    # Planners and some exporters give every point the same time.
    if len(times) > 1 and times[0] == times[-1]:
        times = NOTHING
    accuracies = _per_fix(accuracy_m, "accuracy_m", len(places))
    return matching.match(network, rules, places, times, accuracies)


def _numbers(values: ArrayLike, name: str) -> Floats:
    try:
        array = np.asarray(values)
        if array.dtype.kind == "M":
            array = (array - np.datetime64(0, "s")) / np.timedelta64(1, "s")
        return array.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise InvalidInput(f"`{name}` must be an array of numbers.") from error


def _places(lon_lat: ArrayLike) -> Floats:
    places = _numbers(lon_lat, "lon_lat")
    if places.size == 0:
        raise NoPositions("The track has no positions.")
    if places.ndim != 2 or places.shape[1] not in (2, 3):
        raise InvalidInput("`lon_lat` must have a longitude and a latitude in each row.")
    valid = (np.abs(places[:, 0]) <= 180) & (np.abs(places[:, 1]) <= 90)
    if not valid.all():
        index = int(np.argmin(valid))
        raise InvalidInput(
            f"Fix {index} is {places[index].tolist()}, which is not a longitude from -180 to 180"
            " followed by a latitude from -90 to 90."
        )
    return places[:, :2]


def _per_fix(values: ArrayLike | None, name: str, count: int) -> Floats:
    if values is None:
        return NOTHING
    array = _numbers(values, name)
    if array.shape != (count,):
        raise InvalidInput(f"`{name}` must have one value for each of the {count} fixes.")
    return array
