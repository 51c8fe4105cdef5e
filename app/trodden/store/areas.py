"""Areas: districts that people drew, or that came with a road network."""

from dataclasses import dataclass
from datetime import datetime

import shapely
import sqlalchemy as sa
from shapely.geometry.base import BaseGeometry
from sqlalchemy.dialects.postgresql import insert

from trodden.domain.access import Scope
from trodden.store.postgres import records
from trodden.store.postgres.database import (
    Condition,
    Tx,
    created_at_column,
    id_column,
    metadata,
)
from trodden.store.postgres.geometry import Box, Shape, gist_index, within_box
from trodden.store.postgres.paging import Page, Paging, paged

areas = sa.Table(
    "areas",
    metadata,
    id_column(),
    sa.Column("name", sa.Text, nullable=False),
    # An athlete's area is theirs alone. Everyone sees the others.
    sa.Column("athlete", sa.Text, index=True),
    # Such as "relation/62782": a new version of the map updates the area that has it.
    sa.Column("source", sa.Text, unique=True),
    sa.Column("geometry", Shape(), nullable=False),
    created_at_column(),
    gist_index("areas", "geometry"),
)


@dataclass(frozen=True)
class Area:
    id: int
    name: str
    athlete: str | None
    source: str | None
    geometry: BaseGeometry
    created_at: datetime


def visible(scope: Scope) -> Condition:
    if scope.is_admin:
        return sa.true()
    return areas.c.athlete.is_(None) | (areas.c.athlete == scope.athlete)


def save(
    tx: Tx,
    name: str,
    shape: shapely.Geometry,
    *,
    athlete: str | None = None,
    source: str | None = None,
) -> Area:
    query = insert(areas).values(name=name, geometry=shape, athlete=athlete, source=source)
    query = query.on_conflict_do_update(
        index_elements=["source"], set_={"geometry": query.excluded.geometry}
    )
    return records.only(tx, Area, query.returning(areas))


def get(tx: Tx, scope: Scope, area_id: int) -> Area:
    return records.get(
        tx, Area, areas.select().where(areas.c.id == area_id, visible(scope)), f"area {area_id}"
    )


def find(tx: Tx, name: str, shape: shapely.Geometry, athlete: str | None) -> Area | None:
    """The same owner's area with this name and outline."""
    same = (areas.c.name == name, areas.c.athlete.is_not_distinct_from(athlete))
    namesakes = records.fetch(tx, Area, areas.select().where(*same))
    return next((each for each in namesakes if each.geometry.equals(shape)), None)


def page(tx: Tx, scope: Scope, box: Box | None, paging: Paging) -> Page[Area]:
    query = areas.select().where(visible(scope))
    if box is not None:
        query = query.where(within_box(areas.c.geometry, box))
    return paged(tx, Area, query, paging, areas.c.id)


def rename(tx: Tx, area_id: int, name: str) -> Area:
    query = areas.update().where(areas.c.id == area_id).values(name=name)
    return records.get(tx, Area, query.returning(areas), f"area {area_id}")


def delete(tx: Tx, area_id: int) -> None:
    tx.execute(areas.delete().where(areas.c.id == area_id))
