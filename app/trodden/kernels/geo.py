"""Distances on the earth, and lines on a local plane in metres."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from trodden._core.geo import along_m, range_near, resample, simplify, steps_m, to_lon_lat, to_xy
from trodden.domain.arrays import Floats

# The sphere that fits the earth best, and a degree of its great circles.
EARTH_RADIUS_M = 6_371_000.0
DEGREE_M = 111_195.0

__all__ = [
    "DEGREE_M",
    "Plane",
    "along_m",
    "degrees",
    "geocentric_m",
    "length_m",
    "resample",
    "simplify",
    "steps_m",
]


def length_m(lon_lat: Floats) -> float:
    return float(steps_m(lon_lat).sum())


def geocentric_m(lon_lat: Floats) -> Floats:
    """Rows of x, y and z from the centre of a round earth, for searches that span the world."""
    lon, lat = np.radians(lon_lat[:, :2]).T
    ring = np.cos(lat)
    unit: Floats = np.column_stack([ring * np.cos(lon), ring * np.sin(lon), np.sin(lat)])
    return EARTH_RADIUS_M * unit


def degrees(metres: float, lon_lat: Floats) -> float:
    """Enough degrees to span `metres` in any direction, anywhere on the line."""
    narrowest = np.cos(np.radians(np.abs(lon_lat[:, 1]).max()))
    # The earth is no sphere, so a degree may measure 0.6% less.
    return float(min(360, 1.01 * metres / DEGREE_M / narrowest))


@dataclass(frozen=True)
class Plane:
    """Metres east and north of an origin, with no break at the antimeridian or the poles."""

    lon: float
    lat: float

    @classmethod
    def around(cls, lon_lat: Floats) -> Self:
        """The plane about a line's middle point."""
        lon, lat = lon_lat[len(lon_lat) // 2, :2].tolist()
        return cls(lon, lat)

    def range_near(self, lon_lat: Floats, radius_m: float) -> tuple[int, int]:
        """The start and stop of the rows that hold all within a radius of the origin, or more."""
        return range_near(self.lon, self.lat, lon_lat, radius_m)

    def to_xy(self, lon_lat: Floats) -> Floats:
        return to_xy(self.lon, self.lat, lon_lat)

    def to_lon_lat(self, xy: Floats) -> Floats:
        return to_lon_lat(self.lon, self.lat, xy)
