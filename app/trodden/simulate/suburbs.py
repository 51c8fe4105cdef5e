"""Made-up side streets around given roads, so that a map of those has something to show."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from trodden.domain.arrays import Floats
from trodden.kernels.geo import Plane
from trodden.simulate.streets import TREES, Drawing

BLOCK_M = 170.0
MARGIN_M = 600.0
# The share of the grid's streets that are left out, so that blocks differ in size.
MISSING = 0.2


def suburb(rng: np.random.Generator, roads: Mapping[str, Floats]) -> bytes:
    """An .osm file of these named lon/lat roads, in a crooked grid of streets that join them."""
    lon_lat = np.vstack(list(roads.values()))
    drawing = Drawing(Plane.around(lon_lat))
    for name, road in roads.items():
        nodes = [drawing.node(xy) for xy in drawing.plane.to_xy(road)]
        drawing.way(nodes, {"highway": "secondary", "name": name})
    on_roads = drawing.plane.to_xy(lon_lat)

    def corner(xy: Floats) -> int:
        gaps_m = np.hypot(*(on_roads - xy).T)
        return int(gaps_m.argmin()) + 1 if gaps_m.min() < 0.6 * BLOCK_M else drawing.node(xy)

    spans = zip(on_roads.min(axis=0) - MARGIN_M, on_roads.max(axis=0) + MARGIN_M, strict=True)
    grid = np.stack(np.meshgrid(*(np.arange(*span, BLOCK_M) for span in spans)), axis=-1)
    grid = grid + rng.uniform(-0.2, 0.2, grid.shape) * BLOCK_M
    corners = np.array([[corner(xy) for xy in row] for row in grid])
    for suffix, lines in (("Avenue", corners), ("Way", corners.T)):
        for number, line in enumerate(lines.tolist()):
            tags = {"highway": "residential", "name": f"{TREES[number % len(TREES)]} {suffix}"}
            for ends in pairwise(line):
                if max(ends) > len(on_roads) and rng.random() > MISSING:
                    drawing.way(ends, tags)
    return drawing.osm()
