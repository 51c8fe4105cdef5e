"""Numbered squares of about a kilometre, which tell cheaply what network a track is in."""

import numpy as np

from trodden.domain.arrays import Floats, Ints
from trodden.domain.networks import UNITS_PER_DEGREE, Network

SQUARE_DEGREES = 0.01
COLUMNS = round(360 / SQUARE_DEGREES)


def square_of(lon_lat: Floats) -> Ints:
    column, row = np.floor(lon_lat[:, :2] / SQUARE_DEGREES).astype(np.int64).T
    squares: Ints = row * COLUMNS + column % COLUMNS
    return squares


def around(lon_lat: Floats) -> Ints:
    """The squares of a track's fixes, and their neighbours."""
    visited = square_of(lon_lat)
    row, column = np.divmod(visited[np.append(True, visited[1:] != visited[:-1])], COLUMNS)
    north, east = np.mgrid[-1:2, -1:2].reshape(2, -1, 1)
    return np.unique((row + north) * COLUMNS + (column + east) % COLUMNS)


def with_roads(network: Network) -> Ints:
    lon_lat = network.lon_lat()
    moves = np.diff(lon_lat, axis=0)
    moves[:, 0] = (moves[:, 0] + 180) % 360 - 180
    moves[network.edge_starts[1:-1] - 1] = 0
    # A long straight road crosses squares in which it has no point.
    counts = np.ceil(np.abs(moves).max(axis=1) / SQUARE_DEGREES).astype(np.int64)
    between = [
        np.linspace(lon_lat[i], lon_lat[i] + moves[i], counts[i] + 1)
        for i in np.flatnonzero(counts > 1)
    ]
    return np.unique(np.concatenate([square_of(each) for each in (lon_lat, *between)]))


def bounds(network: Network) -> list[float]:
    """West, south, east and north."""
    corners = np.concatenate([network.points.min(axis=0), network.points.max(axis=0)])
    edges: list[float] = (corners / UNITS_PER_DEGREE).tolist()
    return edges
