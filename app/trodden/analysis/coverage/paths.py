"""Paths that the map lacks: lines along which several athletes leave the road."""

from collections.abc import Iterator, Sequence

import numpy as np
import shapely

from trodden.analysis.geometry.polylines import resampled, simplified
from trodden.analysis.maps.courses import Piece
from trodden.analysis.maps.inference import Quorum, infer_network
from trodden.domain.access import MIN_ATHLETES_PUBLIC_PATH
from trodden.domain.arrays import Floats
from trodden.domain.coverage import SuggestedPath
from trodden.domain.matches import Match
from trodden.kernels.geo import Plane, steps_m

# Anything shorter is a cut corner, or the scribble of someone who stands still.
MIN_LENGTH_M = 50.0
# Between fixes further apart than this, nobody knows where the athlete went.
MAX_STRIDE_M = 100.0
KEPT_DETAIL_M = 1.0


def off_road_lines(match: Match, extent: shapely.Geometry) -> Iterator[Floats]:
    """The stretches off the road that could be paths. One that leaves `extent` may be a road."""
    for part in match.parts:
        if part.kind == "road" or not shapely.contains_xy(extent, part.lon_lat).all():
            continue
        fixes = match.fixes[part.fixes]
        recorded = fixes["lon_lat"][fixes["part"] >= 0]
        line = np.concatenate([part.lon_lat[:1], recorded, part.lon_lat[-1:]])
        for stretch in np.split(line, np.flatnonzero(steps_m(line) > MAX_STRIDE_M) + 1):
            plane = Plane.around(stretch)
            xy = plane.to_xy(stretch)
            if np.hypot(*np.ptp(xy, axis=0)) >= MIN_LENGTH_M:
                yield plane.to_lon_lat(simplified(xy, KEPT_DETAIL_M))


def suggest(athletes: Sequence[str], lines: Sequence[Floats]) -> list[SuggestedPath]:
    """The network of off-road lines, given the athlete of each. The most travelled come first."""
    if len(set(athletes)) < MIN_ATHLETES_PUBLIC_PATH:
        return []
    numbers = np.unique(athletes, return_inverse=True)[1].tolist()
    pieces = [Piece(who, who, _filled_in(line)) for who, line in zip(numbers, lines, strict=True)]
    network = infer_network(pieces, Quorum(1, MIN_ATHLETES_PUBLIC_PATH))
    return [SuggestedPath(p.lon_lat, round(p.length_m, 1), p.athletes) for p in network.paths]


def _filled_in(lon_lat: Floats) -> Floats:
    """A stored line has lost the fixes along its straights, which would pass for gaps."""
    plane = Plane.around(lon_lat)
    return plane.to_lon_lat(resampled(plane.to_xy(lon_lat)))
