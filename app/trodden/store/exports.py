"""The rows of the bulk exports, read from the `gis_` views. Each row ends with its geometry."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import sqlalchemy as sa

from trodden.domain.access import MIN_ATHLETES_AVERAGED, Scope
from trodden.store.activities import zones
from trodden.store.activities.activities import Filters, activities, chosen
from trodden.store.postgres import records
from trodden.store.postgres.database import Query, Tx, among
from trodden.store.postgres.geometry import within_box
from trodden.store.segments import segments

Listing = Literal["efforts", "legs", "matched-edges"]
# One line of a table, in the order of its `titles`.
Cells = Sequence[object]
Notation = Literal["ST_AsText", "ST_AsGeoJSON", "ST_AsBinary"]

# A centimetre.
DEGREE_DIGITS = 7
ROWS_AT_ONCE = 2000
# In the usual 4 MB, rows with lines in them are sorted on disk, which doubles the time.
_ROOM_TO_SORT = "SET LOCAL work_mem = '32MB'"


def _view(name: str, *columns: str) -> sa.TableClause:
    return sa.table(name, *map(sa.column, " ".join([*columns, "geom"]).split()))


_VIEWS: dict[Listing, sa.TableClause] = {
    "efforts": _view(
        "gis_efforts",
        "id activity_id athlete sport segment_id segment_name",
        "start_time elapsed_s length_m public flag",
    ),
    "legs": _view(
        "gis_legs",
        "id activity_id athlete trip mode probability corrected",
        "start_time end_time duration_s distance_m",
    ),
    "matched-edges": _view(
        "gis_matched_edges",
        "activity_id network_id position athlete sport profile edge forward way_id name highway",
        "length_m enter_time duration_s speed_mps confidence",
        "wrong_way banned_turn no_access guessed at_stay is_traffic",
    ),
}
_ORDER: dict[Listing, tuple[str, ...]] = {
    "efforts": ("start_time", "id"),
    "legs": ("trip", "start_time", "id"),
    "matched-edges": ("network_id", "position"),
}
_EDGES = _view("gis_edges", "network_id edge way_id name highway length_m")


@dataclass(frozen=True)
class ActivitySize:
    id: int
    fix_count: int


def _written(column: sa.ColumnElement[Any], notation: Notation) -> sa.ColumnElement[Any]:
    if column.name == "geom" and notation == "ST_AsBinary":
        return sa.Function(notation, column).label("geom")
    if column.name == "geom":
        return sa.Function(notation, column, sa.literal_column(str(DEGREE_DIGITS))).label("geom")
    if column.name.endswith("_time"):
        in_utc = sa.func.timezone("UTC", column)
        return sa.func.to_char(in_utc, 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"').label(column.name)
    return column


def sizes(tx: Tx, scope: Scope, filters: Filters, after_id: int) -> Sequence[ActivitySize]:
    """The next few activities."""
    query = sa.select(activities.c.id, activities.c.fix_count).where(activities.c.id > after_id)
    query = query.where(*chosen(scope, filters)).order_by(activities.c.id)
    return records.fetch(tx, ActivitySize, query.limit(ROWS_AT_ONCE))


def listed(listing: Listing, scope: Scope, ids: Sequence[int], notation: Notation) -> Query:
    """`ids` must be of activities in the scope."""
    c = _VIEWS[listing].c
    query = sa.select(*(_written(column, notation) for column in c))
    if listing == "efforts":
        visible = sa.select(segments.segments.c.id).where(segments.visible(scope))
        query = query.where(c.segment_id.in_(visible))
    query = query.where(among(sa.type_coerce(c.activity_id, sa.BigInteger), ids))
    return query.order_by(c.activity_id, *c[_ORDER[listing]])


def traffic(scope: Scope, filters: Filters, notation: Notation, *, raw: bool) -> Query:
    """The view `gis_edge_traffic`, of the chosen activities alone.

    Unless `raw`, it is fit to publish: nobody counts on an edge that enters a privacy zone of
    theirs, and no row has few athletes.
    """
    c, edge = _VIEWS["matched-edges"].c, _EDGES.c
    keys = (c.network_id, c.edge, c.forward, c.profile)
    counting = (
        sa.select(
            *keys,
            sa.func.count().label("passes"),
            sa.func.count(c.athlete.distinct()).label("athletes"),
            sa.func.percentile_cont(0.5).within_group(c.speed_mps).label("median_speed_mps"),
            sa.func.percentile_cont(0.85).within_group(c.speed_mps).label("p85_speed_mps"),
        )
        .where(c.activity_id.in_(sa.select(activities.c.id).where(*chosen(scope, filters))))
        .where(c.is_traffic)
        .group_by(*keys)
    )
    if not raw:
        passed = (edge.network_id == c.network_id) & (edge.edge == c.edge)
        counting = counting.where(passed, ~zones.touches(c.athlete, edge.geom))
        counting = counting.having(sa.func.count(c.athlete.distinct()) >= MIN_ATHLETES_AVERAGED)
    totals = counting.subquery()
    same = (edge.network_id == totals.c.network_id) & (edge.edge == totals.c.edge)
    query = sa.select(totals, *(_written(column, notation) for column in list(edge)[2:]))
    query = query.join_from(totals, _EDGES, same).order_by(*list(totals.c)[: len(keys)])
    return query.where(within_box(edge.geom, filters.bbox)) if filters.bbox else query


def titles(query: Query) -> list[str]:
    return list(query.selected_columns.keys())[:-1]


def rows(tx: Tx, query: Query) -> Sequence[Cells]:
    tx.exec_driver_sql(_ROOM_TO_SORT)
    return tx.execute(query).all()


def batches(tx: Tx, query: Query) -> Iterator[Sequence[Cells]]:
    """In flat memory, however many the rows are."""
    tx.exec_driver_sql(_ROOM_TO_SORT)
    yield from tx.execute(query.execution_options(yield_per=ROWS_AT_ONCE)).partitions()
