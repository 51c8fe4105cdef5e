"""Shapes at the antimeridian, which flat geometry would take the long way round the earth."""

from typing import Any

import numpy as np
import shapely
from shapely.affinity import translate

# An outline that keeps this near the antimeridian, and is no taller, is a district there. Any
# other that reaches from far west to far east is meant to.
DISTRICT_DEGREES = 10.0
# Searches reach a few hundred metres, which is less than this up to 89.8° north.
MARGIN_DEGREES = 1.0
EARTH = shapely.box(-180, -90, 180, 90)


def is_crossed_by(outline: shapely.Geometry) -> bool:
    lon, lat = shapely.get_coordinates(outline).T
    is_near = np.abs(lon).min() > 180 - DISTRICT_DEGREES and np.ptp(lat) < DISTRICT_DEGREES
    rings = shapely.get_rings(shapely.get_parts(outline))
    west, _, east, _ = shapely.bounds(rings).T
    return bool(is_near and np.abs(lon).min() < 180 and (east - west > 180).any())


def unwrapped(shapes: Any) -> Any:
    """A shape or an array of them, with western longitudes running on past 180°."""
    return shapely.transform(shapes, lambda xy: xy + (xy < 0) * (360, 0))


def cut(outline: shapely.Geometry) -> shapely.Geometry:
    """With whatever lies past 180° moved back to the west."""
    if shapely.bounds(outline)[2] <= 180:
        return outline
    parts = shapely.get_parts(shapely.intersection([outline, translate(outline, -360)], EARTH))
    return shapely.MultiPolygon([part for part in parts if part.area > 0])


def copies(shapes: Any) -> list[shapely.Geometry]:
    """Those of the shapes that come near ±180°, again on the other side of the map."""
    shapes = np.atleast_1d(shapes)
    west, _, east, _ = shapely.bounds(shapes).T
    edge = 180 - MARGIN_DEGREES
    return [
        translate(shape, shift)
        for is_near, shift in ((east > edge, -360), (west < -edge, 360))
        for shape in shapes[is_near]
    ]


def with_copies(outline: shapely.Geometry) -> shapely.Geometry:
    """So that it also meets the lines that run on past ±180°."""
    return shapely.union_all([outline, *others]) if (others := copies(outline)) else outline
