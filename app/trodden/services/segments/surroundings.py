"""The tracks about a segment, for a person to trace its line from."""

import numpy as np
import shapely

from trodden.domain.access import ADMIN
from trodden.domain.arrays import Floats
from trodden.kernels.geo import Plane
from trodden.store.activities import activities
from trodden.store.postgres.database import Database
from trodden.store.segments import nearby, segments

MOST_ACTIVITIES = 40
# Far enough to show where a line should have gone, and how it could be extended.
REACH_M = 200.0
TOLERANCE_M = 0.5


def tracks_about(db: Database, segment_id: int) -> list[tuple[int, Floats]]:
    """An activity's id, with each stretch that it has near the line."""
    with db.connect() as tx:
        segment = segments.get(tx, ADMIN, segment_id)
        line = segments.line_of(segment)[:, :2]
        newest = sorted(nearby.activity_ids(tx, line, segment.sport))[-MOST_ACTIVITIES:]
        loaded = activities.load(tx, ADMIN, newest)
    plane = Plane.around(line)
    near = shapely.LineString(plane.to_xy(line)).buffer(REACH_M)
    shapely.prepare(near)
    found = []
    for activity in loaded:
        xy = plane.to_xy(activity.track.positions())
        inside = np.flatnonzero(shapely.contains_xy(near, *xy.T))
        for run in np.split(inside, np.flatnonzero(np.diff(inside) > 1) + 1):
            if len(run) > 1:
                stretch = shapely.LineString(xy[run]).simplify(TOLERANCE_M, preserve_topology=False)
                found.append((activity.id, plane.to_lon_lat(shapely.get_coordinates(stretch))))
    return found
