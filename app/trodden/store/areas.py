"""Areas: districts that people drew, or that came with a road network."""

import shapely
import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from trodden.domain.access import Scope
from trodden.store.postgres.database import (
    Condition,
    Row,
    Tx,
    created_at_column,
    id_column,
    metadata,
    one,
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
) -> Row:
    query = insert(areas).values(name=name, geometry=shape, athlete=athlete, source=source)
    query = query.on_conflict_do_update(
        index_elements=["source"], set_={"geometry": query.excluded.geometry}
    )
    return tx.execute(query.returning(areas)).one()


def get(tx: Tx, scope: Scope, area_id: int) -> Row:
    return one(tx, areas.select().where(areas.c.id == area_id, visible(scope)), f"area {area_id}")


def page(tx: Tx, scope: Scope, box: Box | None, paging: Paging) -> Page[Row]:
    query = areas.select().where(visible(scope))
    if box is not None:
        query = query.where(within_box(areas.c.geometry, box))
    return paged(tx, query, paging, areas.c.id)


def rename(tx: Tx, area_id: int, name: str) -> Row:
    query = areas.update().where(areas.c.id == area_id).values(name=name)
    return one(tx, query.returning(areas), f"area {area_id}")


def delete(tx: Tx, area_id: int) -> None:
    tx.execute(areas.delete().where(areas.c.id == area_id))
