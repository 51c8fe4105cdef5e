"""What the map says about a place: how far it is from each kind of stop and of way."""

from collections.abc import Iterable
from typing import Any, get_args

import numpy as np
from numpy.typing import ArrayLike

from trodden.domain.arrays import Floats
from trodden.domain.errors import InvalidInput
from trodden.domain.modes import Stop, StopKind
from trodden.kernels.geo import geocentric_m

# With nothing of a kind this near, the map may simply not cover the place, and so says nothing.
MAP_REACH_M = 5_000.0
# Ways are searched as points this far apart, which is less than the error of a fix.
WAY_STEP_M = 15.0
# Stations, bus stops, piers, railways, motorways, cycleways and ferry routes.
LAYERS = 7


class TransitMap:
    """Stops, and ways as lines of longitude and latitude, indexed once for many tracks.

    Args:
        stops: From `read_stops`, or tuples of longitude, latitude and kind.
        railways: Lines, each an array with a row for each point. The other ways are alike.
    """

    def __init__(
        self,
        stops: Iterable[Stop] = (),
        railways: Iterable[ArrayLike] = (),
        motorways: Iterable[ArrayLike] = (),
        cycleways: Iterable[ArrayLike] = (),
        ferry_routes: Iterable[ArrayLike] = (),
    ) -> None:
        places: dict[str, list[tuple[float, float]]] = {kind: [] for kind in get_args(StopKind)}
        for lon, lat, kind, *_ in stops:
            if kind not in places:
                raise InvalidInput(f"A stop's kind is 'rail', 'bus' or 'ferry', not {kind!r}.")
            places[kind].append((lon, lat))
        layers = list(map(_in_space, places.values()))
        for ways in (railways, motorways, cycleways, ferry_routes):
            layers.append(np.vstack([np.empty((0, 3)), *(_dense(_in_space(w)) for w in ways)]))
        self._trees = [_tree(points) if len(points) else None for points in layers]

    def nearby(self, lon_lat: Floats) -> Floats:
        """Metres from each place to the nearest thing of each layer; NaN beyond the map."""
        distances = np.full((len(lon_lat), LAYERS), np.inf)
        points = _in_space(lon_lat)
        for column, tree in enumerate(self._trees):
            if tree is not None:
                distances[:, column] = tree.query(points, distance_upper_bound=MAP_REACH_M)[0]
        distances[np.isinf(distances)] = np.nan
        return distances


def _in_space(lon_lat: ArrayLike) -> Floats:
    degrees = np.asarray(lon_lat, dtype=np.float64)
    if not degrees.size:
        return np.empty((0, 3))
    if degrees.ndim != 2 or degrees.shape[1] < 2 or not (abs(degrees[:, :2]) <= (180, 90)).all():
        raise InvalidInput("Stops and ways need longitudes and latitudes, in that order.")
    return geocentric_m(degrees)


def _dense(line: Floats) -> Floats:
    if len(line) < 2:
        return line
    along_m = np.concatenate([[0], np.linalg.norm(np.diff(line, axis=0), axis=1).cumsum()])
    at_m = np.linspace(0, along_m[-1], int(along_m[-1] / WAY_STEP_M) + 2)
    return np.column_stack([np.interp(at_m, along_m, axis) for axis in line.T])


def _tree(points: Floats) -> Any:
    from scipy.spatial import KDTree

    return KDTree(points, balanced_tree=False)
