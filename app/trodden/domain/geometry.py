"""Lines as the GeoJSON that `__geo_interface__` gives to Shapely and GeoPandas."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from trodden.domain.arrays import Floats

Geometry = dict[str, Any]


def geometry_of(line: Floats) -> Geometry:
    if len(line) == 1:
        return {"type": "Point", "coordinates": line[0].tolist()}
    return {"type": "LineString", "coordinates": line.tolist()}


@contextmanager
def uncollected() -> Iterator[None]:
    """For making many shapes. The garbage collector would walk the heap again and again, in vain.

    That takes up to ten times as long as the shapes themselves.
    """
    was_on = gc.isenabled()
    if was_on:
        gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
