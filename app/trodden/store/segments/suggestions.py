"""Suggested segments. One with no `athlete` is for everybody, and only an admin sees it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import shapely
import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import ARRAY

from trodden.domain.access import Scope
from trodden.domain.suggestions import Kind, State, Suggestion
from trodden.domain.track import Sport
from trodden.store.activities.sources import is_backed, source_columns
from trodden.store.jobs import UNFINISHED, jobs
from trodden.store.postgres import geometry, records
from trodden.store.postgres.database import (
    Condition,
    Tx,
    among,
    created_at_column,
    equal_where_given,
    id_column,
    metadata,
    owned,
)
from trodden.store.postgres.geometry import Box, Shape
from trodden.store.postgres.paging import Page, Paging, paged
from trodden.store.segments import segments

suggestions = sa.Table(
    "suggestions",
    metadata,
    id_column(),
    sa.Column("athlete", sa.Text, index=True),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("sport", sa.Text, nullable=False),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("state", sa.Text, nullable=False, server_default="proposed"),
    sa.Column("length_m", sa.Double, nullable=False),
    sa.Column("rise_m", sa.Double),
    sa.Column("activities", sa.Integer, nullable=False),
    sa.Column("athletes", sa.Integer, nullable=False),
    sa.Column("line", Shape("LINESTRING"), nullable=False),
    sa.Column("ele_m", ARRAY(sa.Double)),
    created_at_column(),
    *source_columns(),
)
_c = suggestions.c


@dataclass(frozen=True)
class StoredSuggestion:
    id: int
    athlete: str | None
    name: str
    sport: Sport
    kind: Kind
    state: State
    length_m: float
    rise_m: float | None
    activities: int
    athletes: int
    line: shapely.LineString
    ele_m: list[float] | None
    created_at: datetime
    source_ids: list[int]
    source_revisions: list[int]


@dataclass(frozen=True)
class Filters:
    athlete: str | None = None
    sport: Sport | None = None
    kind: Kind | None = None
    state: State | None = None
    bbox: Box | None = None


def add(
    tx: Tx,
    athlete: str | None,
    sport: Sport,
    name: str,
    found: Suggestion,
    revisions: Mapping[int, int],
) -> None:
    values = {
        **vars(found),
        "source_revisions": [revisions[each] for each in found.source_ids],
        "line": shapely.LineString(found.line[:, :2]),
        "ele_m": found.line[:, 2].tolist() if found.line.shape[1] == 3 else None,
    }
    tx.execute(suggestions.insert(), {**values, "athlete": athlete, "sport": sport, "name": name})


def get(tx: Tx, scope: Scope, suggestion_id: int) -> StoredSuggestion:
    query = suggestions.select().where(_c.id == suggestion_id, owned(_c.athlete, scope))
    return records.get(tx, StoredSuggestion, query, f"suggestion {suggestion_id}")


def page(tx: Tx, scope: Scope, filters: Filters, paging: Paging) -> Page[StoredSuggestion]:
    """The most travelled first."""
    plain = dict(vars(filters))
    box = plain.pop("bbox")
    query = suggestions.select().where(
        owned(_c.athlete, scope),
        *equal_where_given(suggestions, **plain),
        *([geometry.within_box(_flat(_c.line), box)] if box else []),
    )
    return paged(tx, StoredSuggestion, query, paging, -_c.athletes, -_c.activities, _c.id)


def _flat(line: sa.ColumnElement[Any]) -> sa.ColumnElement[Any]:
    """Flat geometry takes a line across the antimeridian the long way, so give it at both edges."""
    east = sa.func.ST_ShiftLongitude(line)
    both = sa.func.ST_Collect(east, sa.func.ST_Translate(east, -360, 0))
    return sa.case((sa.func.ST_XMax(line) - sa.func.ST_XMin(line) > 180, both), else_=line)


def update(tx: Tx, suggestion_id: int, **values: str) -> None:
    tx.execute(suggestions.update().where(_c.id == suggestion_id).values(values))


def take(tx: Tx, scope: Scope, ids: Sequence[int]) -> Sequence[StoredSuggestion]:
    """Delete those that are in scope, and give them."""
    query = suggestions.delete().where(among(_c.id, ids), owned(_c.athlete, scope))
    return records.fetch(tx, StoredSuggestion, query.returning(suggestions))


def outdated(tx: Tx, scope: Scope, ids: Sequence[int], min_athletes: int) -> Sequence[int]:
    """The public ones that too few athletes still back, with a source unchanged and no zone.

    `min_athletes` are enough only where no source is private.
    """
    query = sa.select(_c.id).where(
        among(_c.id, ids), owned(_c.athlete, scope), _c.athlete.is_(None)
    )
    return tx.scalars(query.where(~is_backed(suggestions, min_athletes)).order_by(_c.id)).all()


def _in_state(state: State, athlete: str | None, sport: Sport | None) -> list[Condition]:
    theirs = _c.athlete.is_not_distinct_from(athlete)
    return [theirs, *equal_where_given(suggestions, state=state, sport=sport)]


def delete_proposed(tx: Tx, athlete: str | None, sport: Sport | None) -> None:
    tx.execute(suggestions.delete().where(*_in_state("proposed", athlete, sport)))


def dismissed(tx: Tx, athlete: str | None, sport: Sport) -> Sequence[StoredSuggestion]:
    return records.fetch(
        tx, StoredSuggestion, suggestions.select().where(*_in_state("dismissed", athlete, sport))
    )


def segments_beside(
    tx: Tx, athlete: str | None, sport: Sport, box: Box, paging: Paging
) -> Page[segments.Segment]:
    """Those that the athlete can race on or, for None, that everybody can."""
    filters = segments.Filters(sport=sport, visibility=None if athlete else "public", bbox=box)
    return segments.page(tx, Scope(athlete), filters, paging, "oldest")


def unfinished_job(tx: Tx, kind: str, athlete: str | None) -> int | None:
    theirs = jobs.c.athlete.is_not_distinct_from(athlete)
    query = sa.select(jobs.c.id).where(jobs.c.kind == kind, jobs.c.state.in_(UNFINISHED), theirs)
    return tx.scalars(query).first()
