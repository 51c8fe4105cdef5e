"""Lines as the GeoJSON that `__geo_interface__` gives to Shapely and GeoPandas."""

from typing import Any

from trodden.domain.arrays import Floats

Geometry = dict[str, Any]


def geometry_of(line: Floats) -> Geometry:
    if len(line) == 1:
        return {"type": "Point", "coordinates": line[0].tolist()}
    return {"type": "LineString", "coordinates": line.tolist()}
