"""Segments, and the versions of their lines, which are never overwritten."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, NamedTuple, NewType, Protocol

import numpy as np
import shapely
import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import ARRAY

from trodden.domain.access import ADMIN, Scope, Visibility
from trodden.domain.arrays import Floats
from trodden.domain.climbs import UNKNOWN, Climb
from trodden.domain.track import Sport
from trodden.kernels.efforts import CORRIDOR_M
from trodden.kernels.geo import length_m
from trodden.store.activities.activities import during
from trodden.store.jobs import jobs
from trodden.store.postgres import geometry, records
from trodden.store.postgres.database import (
    Condition,
    Tx,
    among,
    belongs_to,
    created_at_column,
    equal_where_given,
    holds_text,
    id_column,
    metadata,
    owned,
)
from trodden.store.postgres.geometry import Box, Shape, gist_index
from trodden.store.postgres.paging import Page, Paging, paged
from trodden.store.segments.counts import counts, total

Order = Literal["oldest", "newest", "worst_fit", "popular", "nearest"]
Cause = Literal["created", "repaired", "reverted", "edited"]

FOOTPRINT_TOLERANCE_M = 0.5
FOOTPRINT_PIECE_M = 50_000.0

segments = sa.Table(
    "segments",
    metadata,
    id_column(),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("sport", sa.Text, nullable=False),
    sa.Column("athlete", sa.Text, index=True),
    # It stays true once its athlete is deleted. Such a line may lead up somebody's drive.
    sa.Column("drawn_by_athlete", sa.Boolean, nullable=False, server_default="false"),
    sa.Column("visibility", sa.Text, nullable=False),
    sa.Column("external_id", sa.Text),
    sa.Column("version", sa.Integer, nullable=False),
    # The version whose efforts are complete, and so are shown. It trails `version` while `job_id`
    # matches the stored activities, and is null until a new segment's first job ends.
    sa.Column("board_version", sa.Integer),
    sa.Column("job_id", sa.ForeignKey(jobs.c.id, ondelete="SET NULL"), index=True),
    # How far the passes lie from the current line, as its last repair measured it.
    sa.Column("misfit_m", sa.Double),
    # The current line again, for maps and searches by area.
    sa.Column("footprint", Shape("MULTILINESTRING"), nullable=False),
    # Of its leaderboard, as far as those counts have been folded.
    sa.Column("effort_count", sa.Integer, nullable=False, server_default="0"),
    sa.Column("athlete_count", sa.Integer, nullable=False, server_default="0"),
    created_at_column(),
    sa.Index("segments_popular_idx", "athlete_count", "effort_count", "id"),
    sa.UniqueConstraint("external_id", "athlete"),
    sa.Index(
        "segments_external_id_of_admin_idx",
        "external_id",
        unique=True,
        postgresql_where=sa.text("athlete IS NULL"),
    ),
    gist_index("segments", "footprint"),
)
versions = sa.Table(
    "segment_versions",
    metadata,
    belongs_to("segment_id", "segments.id", primary_key=True),
    sa.Column("version", sa.Integer, primary_key=True),
    sa.Column("cause", sa.Text, nullable=False),
    sa.Column("length_m", sa.Double, nullable=False),
    sa.Column("start_point", Shape("POINT"), nullable=False),
    sa.Column("end_point", Shape("POINT"), nullable=False),
    sa.Column("line", Shape("LINESTRING"), nullable=False),
    sa.Column("ele_m", ARRAY(sa.Double)),
    # How far a pass may be from the line, to each side.
    sa.Column("corridor_m", sa.Double, nullable=False, server_default=f"{CORRIDOR_M:g}"),
    *(sa.Column(name, sa.Double) for name in ("ascent_m", "descent_m", "grade", "max_grade")),
    sa.Column("category", sa.Text),
    created_at_column(),
    gist_index("segment_versions", "start_point"),
)
_c, _v = segments.c, versions.c
_LINE = (_v.line, _v.ele_m, _v.length_m, _v.corridor_m, *(_v[name] for name in vars(UNKNOWN)))
_UNFOLDED = (_c.id, _c.board_version, ~counts.c.folded)
_COUNTS = {
    "effort_count": _c.effort_count + total("efforts", *_UNFOLDED),
    "athlete_count": _c.athlete_count + total("athletes", *_UNFOLDED),
}
_ROW_SHOWN = (
    _COUNTS[c.name].label(c.name) if c.name in _COUNTS else c for c in _c if c is not _c.footprint
)
_START: sa.ColumnElement[Any] = sa.Function("geography", _v.start_point)
sa.Index("segment_versions_nearest_idx", _START, postgresql_using="gist")
WITH_LINES = sa.select(*_ROW_SHOWN, *_LINE, _v.cause).join_from(
    segments, versions, (_v.segment_id == _c.id) & (_v.version == _c.version)
)
_WITH_ENDS = WITH_LINES.with_only_columns(
    *(c for c in WITH_LINES.selected_columns if c.name not in ("line", "ele_m")),
    sa.Function("ST_MakeLine", _v.start_point, _v.end_point, type_=Shape()).label("line"),
    sa.null().label("ele_m"),
)
# Built once, as that takes longer than running it.
_BY_ID = WITH_LINES.where(_c.id == sa.bindparam("id"))
_UNMEASURED = sa.literal_column("-1", sa.Double)
sa.Index("segments_fit_idx", sa.func.coalesce(_c.misfit_m, _UNMEASURED), _c.id)


@dataclass(frozen=True)
class Segment(Climb):
    """With its current line."""

    id: int
    name: str
    sport: Sport
    athlete: str | None
    drawn_by_athlete: bool
    visibility: Visibility
    external_id: str | None
    version: int
    board_version: int | None
    job_id: int | None
    misfit_m: float | None
    effort_count: int
    athlete_count: int
    created_at: datetime
    line: shapely.LineString
    ele_m: list[float] | None
    length_m: float
    corridor_m: float
    cause: Cause


@dataclass(frozen=True)
class Version(Climb):
    segment_id: int
    version: int
    cause: Cause
    created_at: datetime
    line: shapely.LineString
    ele_m: list[float] | None
    length_m: float
    corridor_m: float


class Course(NamedTuple):
    """What efforts on a version are timed against."""

    line: Floats
    corridor_m: float


# Nobody else can change it until the transaction ends. Uploads are still timed on it.
LockedSegment = NewType("LockedSegment", Segment)
# Locked, and no other transaction is writing its efforts, or can.
FrozenSegment = NewType("FrozenSegment", LockedSegment)


class WithLine(Protocol):
    @property
    def line(self) -> shapely.LineString: ...

    @property
    def ele_m(self) -> list[float] | None: ...


@dataclass(frozen=True)
class Filters:
    athlete: str | None = None
    sport: Sport | None = None
    visibility: Visibility | None = None
    external_id: str | None = None
    name: str | None = None
    bbox: Box | None = None
    since: datetime | None = None
    until: datetime | None = None
    ids: Sequence[int] | None = None


def visible(scope: Scope) -> Condition:
    return sa.true() if scope.athlete is None else visible_to(scope.athlete)


def visible_to(athlete: str | sa.BindParameter[str]) -> Condition:
    return (_c.visibility == "public") | (_c.athlete == athlete)


def misfit_shown(scope: Scope) -> sa.ColumnElement[Any]:
    """Even the presence of a misfit tells that people pass, perhaps in private."""
    return _c.misfit_m if scope.is_admin else sa.cast(sa.null(), sa.Double).label("misfit_m")


def chosen(scope: Scope, filters: Filters) -> list[Condition]:
    plain = dict(vars(filters))
    name, box, these = plain.pop("name"), plain.pop("bbox"), plain.pop("ids")
    made = during(_c.created_at, plain.pop("since"), plain.pop("until"))
    conditions = [visible(scope), *made, *equal_where_given(segments, **plain)]
    if filters.athlete is not None or filters.external_id is not None:
        conditions.append(owned(_c.athlete, scope))
    if name is not None:
        conditions.append(holds_text(_c.name, name))
    if box is not None:
        conditions.append(geometry.within_box(_c.footprint, box))
    if these is not None:
        conditions.append(among(_c.id, these))
    return conditions


def line_of(record: WithLine) -> Floats:
    """The line of a segment, a version or a suggestion, with its elevations where it has them."""
    lon_lat = shapely.get_coordinates(record.line)
    return lon_lat if record.ele_m is None else np.column_stack([lon_lat, record.ele_m])


def add(tx: Tx, values: Mapping[str, Any], line: Floats, climb: Climb, corridor_m: float) -> int:
    derived = {"drawn_by_athlete": values.get("athlete") is not None, "footprint": _footprint(line)}
    query = segments.insert().values(**values, **derived, version=1)
    segment_id: int = tx.execute(query.returning(_c.id)).scalar_one()
    _add_line(tx, segment_id, 1, line, climb, corridor_m, "created")
    return segment_id


def add_version(
    tx: Tx, segment_id: int, line: Floats, climb: Climb, corridor_m: float, cause: Cause
) -> None:
    query = segments.update().where(_c.id == segment_id).returning(_c.version)
    changed = query.values(version=_c.version + 1, footprint=_footprint(line), misfit_m=None)
    _add_line(tx, segment_id, tx.execute(changed).scalar_one(), line, climb, corridor_m, cause)


def _footprint(line: Floats) -> shapely.MultiLineString:
    return geometry.pieces(line[:, :2], FOOTPRINT_TOLERANCE_M, FOOTPRINT_PIECE_M)


def _add_line(
    tx: Tx,
    segment_id: int,
    version: int,
    line: Floats,
    climb: Climb,
    corridor_m: float,
    cause: Cause,
) -> None:
    lon_lat = line[:, :2]
    values = {
        "segment_id": segment_id,
        "version": version,
        "cause": cause,
        "length_m": length_m(lon_lat),
        "start_point": shapely.Point(lon_lat[0]),
        "end_point": shapely.Point(lon_lat[-1]),
        "line": shapely.LineString(lon_lat),
        "ele_m": line[:, 2].tolist() if line.shape[1] == 3 else None,
        "corridor_m": corridor_m,
        **vars(climb),
    }
    tx.execute(versions.insert(), values)


def update(tx: Tx, segment_id: int, **values: Any) -> None:
    tx.execute(segments.update().where(_c.id == segment_id).values(values))


def set_misfit(tx: Tx, segment_id: int, version: int, misfit_m: float | None) -> None:
    query = segments.update().where(_c.id == segment_id, _c.version == version)
    tx.execute(query.values(misfit_m=misfit_m))


def delete(tx: Tx, segment: FrozenSegment) -> None:
    tx.execute(segments.delete().where(_c.id == segment.id))


def get(tx: Tx, scope: Scope, segment_id: int) -> Segment:
    query = _BY_ID if scope.is_admin else _BY_ID.where(visible(scope))
    return records.get(tx, Segment, query, f"segment {segment_id}", id=segment_id)


_ROW = sa.select(_c.id).where(_c.id == sa.bindparam("id"))
_LOCK, _FREEZE = _ROW.with_for_update(key_share=True), _ROW.with_for_update()
_HOLD = (
    sa.select(_c.id, _c.version, _c.board_version)
    .where(_c.id == sa.any_(sa.bindparam("ids", type_=ARRAY(sa.BigInteger))))
    .order_by(_c.id)
    .with_for_update(read=True, key_share=True)
)


def lock(tx: Tx, scope: Scope, segment_id: int) -> LockedSegment:
    tx.execute(_LOCK if scope.is_admin else _LOCK.where(visible(scope)), {"id": segment_id})
    return LockedSegment(get(tx, scope, segment_id))


def freeze(tx: Tx, segment_id: int) -> FrozenSegment:
    """Waits for those who `hold` it. PostgreSQL lets later holders pass while this waits."""
    tx.execute(_FREEZE, {"id": segment_id})
    return FrozenSegment(LockedSegment(get(tx, ADMIN, segment_id)))


def hold(tx: Tx, segment_ids: Collection[int]) -> set[tuple[int, int]]:
    """Keep these segments and their leaderboards' versions, in order to write their efforts.

    Gives the (segment id, version) of each line that is on show or being matched.
    """
    rows = tx.execute(_HOLD, {"ids": list(segment_ids)}) if segment_ids else ()
    return {(id_, version) for id_, *live in rows for version in live if version is not None}


def page(
    tx: Tx,
    scope: Scope,
    filters: Filters,
    paging: Paging,
    order: Order,
    near: shapely.Point | None = None,
    *,
    only_ends: bool = False,
) -> Page[Segment]:
    """`nearest` goes by the start's distance from `near`. `only_ends` leaves long lines unread."""
    place: sa.ColumnElement[Any] = sa.Function("geography", sa.literal(near, Shape()))
    keys: dict[Order, tuple[sa.ColumnElement[Any], ...]] = {
        "worst_fit": (sa.func.coalesce(misfit_shown(scope), _UNMEASURED),),
        "popular": (_c.athlete_count, _c.effort_count),
        "nearest": (_START.op("<->", return_type=sa.Double)(place),),
    }
    query = (_WITH_ENDS if only_ends else WITH_LINES).where(*chosen(scope, filters))
    descending = order not in ("oldest", "nearest")
    return paged(tx, Segment, query, paging, *keys.get(order, ()), _c.id, descending=descending)


def ids(tx: Tx, scope: Scope, filters: Filters) -> Sequence[int]:
    """Those never measured come first, and then the worst fit."""
    query = sa.select(_c.id).where(*chosen(scope, filters))
    return tx.scalars(query.order_by(_c.misfit_m.desc().nulls_first(), _c.id)).all()


def unmeasured_ids(tx: Tx, after_id: int) -> Sequence[int]:
    query = sa.select(_c.id).where(_c.misfit_m.is_(None), _c.id > after_id)
    return tx.scalars(query.order_by(_c.id)).all()


_VERSIONS = sa.select(_v.segment_id, _v.version, _v.cause, _v.created_at, *_LINE)


def get_version(tx: Tx, segment_id: int, version: int) -> Version:
    query = _VERSIONS.where(_v.segment_id == segment_id, _v.version == version)
    return records.get(tx, Version, query, f"version {version} of segment {segment_id}")


def versions_without_climb(tx: Tx, first_id: int, most: int) -> list[Version]:
    query = _VERSIONS.where(_v.segment_id >= first_id, _v.ele_m.is_not(None), _v.grade.is_(None))
    return records.fetch(tx, Version, query.order_by(_v.segment_id, _v.version).limit(most))


def set_climb(tx: Tx, version: Version, climb: Climb) -> None:
    this = (_v.segment_id == version.segment_id, _v.version == version.version)
    tx.execute(versions.update().where(*this).values(vars(climb)))


def page_of_versions(tx: Tx, segment_id: int, paging: Paging) -> Page[Version]:
    return paged(tx, Version, _VERSIONS.where(_v.segment_id == segment_id), paging, _v.version)


_LINES = sa.text("""
    SELECT segment_id, version, ST_AsBinary(line), corridor_m, ele_m[1], ele_m[cardinality(ele_m)]
    FROM unnest(CAST(:ids AS bigint[]), CAST(:versions AS int[])) AS wanted (segment_id, version)
    JOIN segment_versions USING (segment_id, version)
""")


def courses(tx: Tx, keys: Sequence[tuple[int, int]]) -> dict[tuple[int, int], Course]:
    """Of each (segment id, version). Timing needs only the ends' elevations, so slopes are even."""
    wanted = {"ids": [key[0] for key in keys], "versions": [key[1] for key in keys]}
    found = {}
    for segment_id, version, wkb, corridor_m, first_m, last_m in tx.execute(_LINES, wanted):
        line = shapely.get_coordinates(shapely.from_wkb(wkb))
        if first_m is not None:
            line = np.column_stack([line, np.linspace(first_m, last_m, len(line))])
        found[segment_id, version] = Course(line, corridor_m)
    return found


def live_versions(tx: Tx, segment_id: int, sport: str) -> set[int]:
    """The version on show and the one being matched, if the segment is of this sport."""
    query = sa.select(_c.version, _c.board_version).where(_c.id == segment_id, _c.sport == sport)
    return {version for version in tx.execute(query).first() or () if version is not None}


def id_of(tx: Tx, athlete: str | None, external_id: str) -> int | None:
    theirs = _c.athlete.is_not_distinct_from(athlete)
    found: int | None = tx.scalar(sa.select(_c.id).where(_c.external_id == external_id, theirs))
    return found
