"""Each activity as it was matched to a version of a network."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely
import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import ARRAY, insert

from trodden.domain.arrays import Floats, Ints
from trodden.domain.coverage import Credit
from trodden.domain.matches import EDGE_FLAGS, Match
from trodden.domain.profiles import Profile
from trodden.domain.track import UNTRAVELLED_SPORTS
from trodden.store.activities import zones
from trodden.store.activities.activities import activities, pieces
from trodden.store.postgres import records
from trodden.store.postgres.database import Condition, Tx, among, belongs_to, metadata
from trodden.store.postgres.geometry import Shape, gist_index

matches = sa.Table(
    "matches",
    metadata,
    belongs_to("activity_id", "activities.id", primary_key=True),
    belongs_to("version_id", "network_versions.id", primary_key=True, index=True),
    sa.Column("profile", sa.Text, nullable=False),
    # One element for each pass over an edge, in the order of travel, for `unnest`. `edges` joins
    # `network_edges.edge`. Distances count from the edge's first point, so they fall on a pass
    # against its way. Times are the track's own seconds, or NaN if it has none.
    sa.Column("edges", ARRAY(sa.Integer), nullable=False),
    sa.Column("from_m", ARRAY(sa.REAL), nullable=False),
    sa.Column("to_m", ARRAY(sa.REAL), nullable=False),
    sa.Column("enter_s", ARRAY(sa.Double), nullable=False),
    sa.Column("exit_s", ARRAY(sa.Double), nullable=False),
    sa.Column("confidence", ARRAY(sa.REAL), nullable=False),
    # A bit for each of EDGE_FLAGS, the first lowest. Empty for a match by version 0.2 or earlier.
    sa.Column("flags", ARRAY(sa.SmallInteger), nullable=False, server_default="{}"),
    # `Credit.spans`, and the tiles among them.
    sa.Column("credit", sa.LargeBinary, nullable=False),
    sa.Column("tiles", ARRAY(sa.Integer), nullable=False),
)
off_road = sa.Table(
    "off_road_lines",
    metadata,
    belongs_to("activity_id", "activities.id", index=True),
    belongs_to("version_id", "network_versions.id", index=True),
    sa.Column("line", Shape("LINESTRING"), nullable=False),
    gist_index("off_road_lines", "line"),
)
_c, _a = matches.c, activities.c
_TILES = (_c.activity_id, _c.version_id, _a.athlete, _c.profile, _c.tiles)
_MEASURES = ("from_m", "to_m", "enter_s", "exit_s", "confidence")


@dataclass(frozen=True)
class MatchedTiles:
    activity_id: int
    version_id: int
    athlete: str
    profile: Profile
    tiles: list[int]


@dataclass(frozen=True)
class OffRoadLine:
    athlete: str
    line: shapely.LineString


def packed(rows: Ints) -> bytes:
    return rows.astype("<i8", copy=False).tobytes()


def unpacked(data: bytes, columns: int) -> Ints:
    return np.frombuffer(data, "<i8").reshape(-1, columns)


def add(
    tx: Tx, key: dict[str, int], profile: str, match: Match, credit: Ints, lines: Sequence[Floats]
) -> bool:
    """`key` is the `activity_id` and `version_id`. False if another job has stored this match."""
    bits = [match.edges[name].astype(int) << bit for bit, name in enumerate(EDGE_FLAGS)]
    values: dict[str, Any] = {
        **key,
        **{name: match.edges[name].tolist() for name in _MEASURES},
        "profile": profile,
        "edges": match.edge_indices.tolist(),
        "flags": np.sum(bits, axis=0).tolist(),
        "credit": packed(credit),
        "tiles": np.unique(credit[:, 2]).tolist(),
    }
    if not tx.scalar(insert(matches).on_conflict_do_nothing().returning(sa.true()), values):
        return False
    if lines:
        tx.execute(off_road.insert(), [{**key, "line": shapely.LineString(line)} for line in lines])
    return True


def delete(tx: Tx, activity_ids: Sequence[int]) -> Sequence[MatchedTiles]:
    tx.execute(off_road.delete().where(among(off_road.c.activity_id, activity_ids)))
    query = matches.delete().where(among(_c.activity_id, activity_ids), _a.id == _c.activity_id)
    return records.fetch(tx, MatchedTiles, query.returning(*_TILES))


def of_activities(tx: Tx, activity_ids: Sequence[int]) -> Sequence[MatchedTiles]:
    query = sa.select(*_TILES).join_from(matches, activities)
    return records.fetch(tx, MatchedTiles, query.where(among(_c.activity_id, activity_ids)))


def _credits(tx: Tx, version_id: int, *conditions: Condition) -> list[Credit]:
    time_s = sa.extract("epoch", sa.func.coalesce(_a.start_time, _a.created_at))
    query = sa.select(_a.id, sa.cast(time_s, sa.BigInteger), _a.visibility == "public", _c.credit)
    query = query.join_from(matches, activities).where(_c.version_id == version_id, *conditions)
    return [Credit(*row[:3], spans=unpacked(row.credit, 3)) for row in tx.execute(query)]


def credits_of(tx: Tx, version_id: int, activity_ids: Sequence[int]) -> list[Credit]:
    return _credits(tx, version_id, among(_c.activity_id, activity_ids))


def credits_in(
    tx: Tx, version_id: int, athlete: str, profile: str, tiles: list[int]
) -> list[Credit]:
    whose = (_a.athlete == athlete) & (_c.profile == profile)
    return _credits(tx, version_id, whose, _c.tiles.overlap(tiles))


def unmatched(
    tx: Tx, version_id: int, extent: shapely.Geometry, most: int | None = None
) -> Sequence[int]:
    """The activities that enter the extent, and are not yet matched to the version."""
    enters = sa.func.ST_Intersects(pieces.c.line, sa.literal(extent, Shape()))
    query = sa.select(_a.id).where(
        _a.id.in_(sa.select(pieces.c.activity_id).where(enters)),
        _a.sport.not_in(UNTRAVELLED_SPORTS),
        ~sa.exists().where(_c.activity_id == _a.id, _c.version_id == version_id),
    )
    return tx.scalars(query.order_by(_a.id).limit(most)).all()


def off_road_in(
    tx: Tx, version_id: int, outline: shapely.Geometry, most_m: float, *, raw: bool
) -> Sequence[OffRoadLine]:
    """The newest, up to a length. Unless `raw`, only public ones outside privacy zones."""
    line = off_road.c.line
    newest = (_a.id.desc(), sa.func.ST_AsBinary(line))
    so_far_m = sa.func.sum(sa.func.ST_Length(sa.func.geography(line))).over(order_by=newest)
    query = sa.select(_a.athlete, line, so_far_m.label("so_far_m")).join_from(off_road, activities)
    query = query.where(
        off_road.c.version_id == version_id,
        sa.func.ST_Intersects(line, sa.literal(outline, Shape())),
    )
    if not raw:
        query = query.where(_a.visibility == "public", ~zones.touches(_a.athlete, line))
    found = query.subquery()
    within = sa.select(found.c.athlete, found.c.line).where(found.c.so_far_m <= most_m)
    return records.fetch(tx, OffRoadLine, within.order_by(found.c.so_far_m))
