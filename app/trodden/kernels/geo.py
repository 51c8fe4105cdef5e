"""Distances on the earth, and lines on a local plane in metres."""

from dataclasses import dataclass
from typing import Self

from trodden._core.geo import along_m, range_near, resample, simplify, steps_m, to_lon_lat, to_xy
from trodden.domain.arrays import Floats

__all__ = ["Plane", "along_m", "length_m", "resample", "simplify", "steps_m"]


def length_m(lon_lat: Floats) -> float:
    return float(steps_m(lon_lat).sum())


@dataclass(frozen=True)
class Plane:
    """Metres east and north of an origin, with no seam at the antimeridian or the poles."""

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
