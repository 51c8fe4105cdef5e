"""Which activities and segments lie near enough to each other to be worth matching."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely
import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import ARRAY

from trodden.domain.access import Scope, Visibility
from trodden.domain.activities import Activity
from trodden.domain.arrays import Floats
from trodden.kernels.geo import DEGREE_M, degrees
from trodden.store.activities import zones
from trodden.store.activities.activities import activities, pieces
from trodden.store.postgres import records
from trodden.store.postgres.database import Query, Tx, among, equal_where_given
from trodden.store.postgres.geometry import Shape
from trodden.store.segments import segments

# A chord between fixes 30 s apart can miss a corner by this much.
REACH_M = 150.0

_activity, _segment = activities.c, segments.segments.c


def _near(end: str) -> Query:
    point, reach = sa.bindparam(end, type_=Shape()), sa.bindparam("reach", type_=sa.Double)
    return sa.select(pieces.c.activity_id).where(sa.func.ST_DWithin(pieces.c.line, point, reach))


# As an array, the spatial search runs first, whatever the planner believes about the tables.
_NEAR_BOTH_ENDS = sa.func.array(sa.intersect(_near("start"), _near("end")).scalar_subquery())
_PASSING = (_activity.id == sa.any_(_NEAR_BOTH_ENDS)) & (_activity.sport == sa.bindparam("sport"))
_IDS_PASSING = sa.select(_activity.id).where(_PASSING).order_by(_activity.id)
_TURN = sa.func.row_number().over(partition_by=_activity.athlete, order_by=_activity.digest)
_NOT_OWNERS = _activity.athlete.is_distinct_from(sa.bindparam("owner", type_=sa.Text))
_IN_ZONE = _NOT_OWNERS & zones.touches(_activity.athlete, sa.bindparam("line", type_=Shape()))
_WHOSE = (_activity.athlete, _activity.visibility)
_SAMPLE_PASSING = (
    sa.select(_activity.id, _activity.crop, _activity.digest, *_WHOSE)
    .where(_PASSING, ~_IN_ZONE)
    .order_by(_TURN, _activity.digest, _activity.athlete)
    .limit(sa.bindparam("most"))
)
# The lateral joins and OFFSET 0 fix the order of the search: by place first.
_LIVE_VERSIONS = sa.text("""
    SELECT DISTINCT a.id AS activity_id, v.segment_id, v.version
    FROM unnest(:ids, :sports, :reaches) AS a (id, sport, reach)
    CROSS JOIN LATERAL (
        SELECT ST_Collect(line) AS lines FROM activity_pieces WHERE activity_id = a.id
    ) AS whole
    CROSS JOIN LATERAL ST_Dump(whole.lines) AS piece
    CROSS JOIN LATERAL (
        SELECT segment_id, version, end_point FROM segment_versions
        WHERE ST_DWithin(start_point, piece.geom, a.reach) OFFSET 0
    ) AS v
    CROSS JOIN LATERAL (
        SELECT FROM segments
        WHERE id = v.segment_id AND sport = a.sport AND v.version IN (version, board_version)
        OFFSET 0
    ) AS s
    WHERE ST_DWithin(v.end_point, whole.lines, a.reach)
""").bindparams(
    sa.bindparam("ids", type_=ARRAY(sa.BigInteger)),
    sa.bindparam("sports", type_=ARRAY(sa.Text)),
    sa.bindparam("reaches", type_=ARRAY(sa.Double)),
)
_NEARBY_LINES = _LIVE_VERSIONS.columns(
    activity_id=sa.BigInteger, segment_id=sa.BigInteger, version=sa.Integer
)


@dataclass(frozen=True)
class Sampled:
    """An activity, with a hash of its fixes."""

    id: int
    crop: list[int] | None
    digest: bytes
    athlete: str
    visibility: Visibility


@dataclass(frozen=True)
class Source:
    """An activity that a line was drawn from."""

    id: int
    crop: list[int] | None
    athlete: str
    visibility: Visibility
    in_zone: bool


@dataclass(frozen=True)
class NearbyLine:
    activity_id: int
    segment_id: int
    version: int


def activity_ids(tx: Tx, line: Floats, sport: str) -> Sequence[int]:
    """The activities of a sport that come near both ends of a line."""
    return tx.scalars(_IDS_PASSING, _ends(line) | {"sport": sport}).all()


def sample_of_activities(
    tx: Tx, line: Floats, sport: str, most: int, owner: str | None
) -> Sequence[Sampled]:
    """Up to `most` of those, spread over athletes.

    None is of an athlete who has a privacy zone on the line, unless that is `owner`.
    The choice depends on their content alone, and not on the order of upload.
    """
    wanted = {"sport": sport, "most": most, "line": shapely.LineString(line[:, :2]), "owner": owner}
    return records.fetch(tx, Sampled, _SAMPLE_PASSING, _ends(line) | wanted)


def sources(tx: Tx, ids: Sequence[int], line: Floats, owner: str | None) -> Sequence[Source]:
    """Those of the activities that exist. The zones of `owner` do not count."""
    query = sa.select(_activity.id, _activity.crop, *_WHOSE, _IN_ZONE.label("in_zone"))
    wanted = {"line": shapely.LineString(line[:, :2]), "owner": owner}
    return records.fetch(tx, Source, query.where(among(_activity.id, ids)), wanted)


def _ends(line: Floats) -> dict[str, Any]:
    ends = line[[0, -1], :2]
    start, end = map(shapely.Point, ends)
    return {"start": start, "end": end, "reach": degrees(REACH_M, ends)}


def live_versions(tx: Tx, these: Sequence[Activity]) -> Sequence[NearbyLine]:
    """The lines that start and end near each."""
    arguments = {
        "ids": [each.id for each in these],
        "sports": [each.sport for each in these],
        "reaches": [degrees(REACH_M, each.track.positions()) for each in these],
    }
    return records.fetch(tx, NearbyLine, _NEARBY_LINES, arguments)


def segments_beside(
    tx: Tx, scope: Scope, activity: Activity, most: int
) -> Sequence[segments.Segment]:
    """The segments that come near an activity anywhere, those of its sport first."""
    reach = degrees(REACH_M, activity.track.positions())
    beside = sa.func.ST_DWithin(_segment.footprint, pieces.c.line, reach)
    near = sa.select(_segment.id).join(pieces, beside).where(pieces.c.activity_id == activity.id)
    query = segments.WITH_LINES.where(
        _segment.id.in_(near.correlate(None)), segments.visible(scope)
    )
    order = (_segment.sport != activity.sport, _segment.id)
    return records.fetch(tx, segments.Segment, query.order_by(*order).limit(most))


def segments_within_reach(
    tx: Tx, scope: Scope, activity: Activity, sport: str | None
) -> Sequence[segments.Segment]:
    """The segments that start and end near an activity, of any sport where it is None."""
    reach, v = degrees(REACH_M, activity.track.positions()), segments.versions.c
    its = pieces.c.activity_id == activity.id
    # The lateral join and OFFSET 0 fix the order of the search: by place first.
    starts = sa.select(v.segment_id).where(sa.func.ST_DWithin(v.start_point, pieces.c.line, reach))
    near = starts.correlate(pieces).offset(0).lateral()
    ids = sa.select(near).join_from(pieces, near, sa.true()).where(its).distinct().correlate(None)
    whole = sa.select(sa.Function("ST_Collect", pieces.c.line)).where(its).scalar_subquery()
    query = segments.WITH_LINES.where(
        _segment.id == sa.any_(sa.func.array(ids.scalar_subquery())),
        sa.func.ST_DWithin(v.end_point, whole, reach),
        segments.visible(scope),
        *equal_where_given(segments.segments, sport=sport),
    )
    return records.fetch(tx, segments.Segment, query.order_by(_segment.id))


def public_activities_in(tx: Tx, zone: zones.PrivacyZone) -> Sequence[int]:
    """Those of the zone's athlete that may enter its hidden circle."""
    centre = np.array([[zone.hidden_lon, zone.hidden_lat]])
    # A degree is shortest on the circle's side that is nearest to the pole.
    poleward = np.array([[0, min(90, abs(zone.hidden_lat) + zone.hidden_radius_m / DEGREE_M)]])
    reach = degrees(zone.hidden_radius_m + REACH_M, poleward)
    points = sa.literal(shapely.multipoints(np.add(centre, [[-360, 0], [0, 0], [360, 0]])), Shape())
    near = sa.exists().where(
        pieces.c.activity_id == _activity.id, sa.func.ST_DWithin(pieces.c.line, points, reach)
    )
    theirs = (_activity.athlete == zone.athlete, _activity.visibility == "public")
    return tx.scalars(sa.select(_activity.id).where(*theirs, near).order_by(_activity.id)).all()
