"""Made-up footpaths round a village, which wind and meet at any angle."""

import numpy as np
import shapely

from trodden.kernels.geo import Plane
from trodden.simulate.streets import Drawing
from trodden.simulate.tracks import FOOTHILLS, winding_road

# The share of the links between neighbouring junctions that have no path.
MISSING = 0.1
# But for so many points at each end, a path keeps this far from all others.
CLEAR_POINTS, CLEAR_M = 6, 12.0


def village(
    rng: np.random.Generator, junctions: int = 90, apart_m: float = 220.0, plane: Plane = FOOTHILLS
) -> bytes:
    """An .osm file of paths north-east of the plane's origin, with a way for each."""
    from scipy.spatial import Delaunay

    drawing = Drawing(plane)
    places = rng.uniform(0, apart_m * np.sqrt(junctions), (junctions, 2))
    for place in places:
        drawing.node(place)
    triangles = Delaunay(places).simplices
    links = np.unique(np.sort(triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)), axis=0)
    drawn: list[shapely.LineString] = []
    for a, b in links.tolist():
        chord = complex(*(places[b] - places[a]))
        # Gabriel's rule: a path is not worth having where a third junction lies between its ends.
        between = np.hypot(*(places - (places[a] + places[b]) / 2).T) < 0.45 * abs(chord)
        if not between.any() and rng.random() > MISSING:
            road = winding_road(rng, abs(chord), bend_rad=0.8) @ (1, 1j)
            road *= chord / road[-1]
            xy = places[a] + np.column_stack([road.real, road.imag])
            middle = shapely.LineString(
                xy[CLEAR_POINTS:-CLEAR_POINTS] if xy[2 * CLEAR_POINTS + 1 :].size else xy[:0]
            )
            if not shapely.dwithin(middle, drawn, CLEAR_M).any():
                drawn.append(shapely.LineString(xy))
                inner = [drawing.node(point) for point in xy[2:-2:2]]
                drawing.way([a + 1, *inner, b + 1], {"highway": "path"})
    return drawing.osm()
