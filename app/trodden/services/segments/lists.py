"""Segments for a host app to show: in pages, and along a route."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import shapely

from trodden.analysis.efforts import corridor_of, prepare
from trodden.analysis.recordings.motion import motion_of
from trodden.domain.access import Scope
from trodden.domain.track import UNTRAVELLED_SPORTS, Sport
from trodden.kernels.geo import Plane, simplify
from trodden.services.segments.leaderboards import fold_counts
from trodden.store.activities import activities
from trodden.store.postgres.database import Database
from trodden.store.postgres.paging import Page, Paging
from trodden.store.segments import nearby, segments
from trodden.store.segments.segments import Filters, Order, Segment


@dataclass(frozen=True)
class Passed:
    """A stretch of a route that follows a segment from its start to its finish."""

    segment: Segment
    start_index: int
    end_index: int
    start_m: float
    end_m: float


def page(
    db: Database,
    scope: Scope,
    filters: Filters,
    paging: Paging,
    order: Order,
    near: shapely.Point | None,
    *,
    only_ends: bool,
) -> Page[Segment]:
    if order == "popular":
        fold_counts(db)
    with db.connect() as tx:
        return segments.page(tx, scope, filters, paging, order, near, only_ends=only_ends)


def along(db: Database, scope: Scope, activity_id: int, sport: Sport | None) -> Sequence[Passed]:
    """In order. By default a recording gets its own sport's segments, and a plan gets all."""
    with db.connect() as tx:
        activity = activities.load_one(tx, scope, activity_id)
        if activity.track.lon_lat is None:
            return []
        if activity.sport not in (*UNTRAVELLED_SPORTS, "other"):
            sport = sport or activity.sport
        near = nearby.segments_within_reach(tx, scope, activity, sport)
    # A planner's times are guesses, and would only get in the way.
    track = replace(activity.track, time_s=None) if activity.sport == "planned" else activity.track
    prepared, motion = prepare(track), motion_of(track)
    found = []
    for segment in near:
        for each in corridor_of(segments.line_of(segment), segment.corridor_m).passes(prepared):
            ends_m = np.interp([each.start, each.end], motion.kept, motion.along_m).round(1)
            found.append(Passed(segment, each.start_index, each.end_index, *ends_m.tolist()))
    return sorted(found, key=lambda each: each.start_m)


def simplified(segment: Segment, tolerance_m: float) -> Segment:
    """With fewer points, whose line keeps within the tolerance of the whole one."""
    lon_lat = shapely.get_coordinates(segment.line)
    kept = simplify(Plane.around(lon_lat).to_xy(lon_lat), tolerance_m)
    ele_m = None if segment.ele_m is None else [segment.ele_m[row] for row in kept.tolist()]
    return replace(segment, line=shapely.LineString(lon_lat[kept]), ele_m=ele_m)
