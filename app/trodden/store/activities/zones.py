"""Privacy zones: circles in which an athlete's doings are shown to nobody else.

What others see depends on a zone's hidden circle alone, and never on the circle that was asked for.
"""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
import shapely
import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import array, insert

from trodden.domain.access import Scope
from trodden.domain.arrays import Floats
from trodden.store.postgres import records
from trodden.store.postgres.database import (
    Tx,
    among,
    created_at_column,
    equal_where_given,
    id_column,
    metadata,
    owned,
)
from trodden.store.postgres.geometry import Shape
from trodden.store.postgres.paging import Page, Paging, paged

zones = sa.Table(
    "privacy_zones",
    metadata,
    id_column(),
    sa.Column("athlete", sa.Text, nullable=False, index=True),
    sa.Column("name", sa.Text),
    sa.Column("lon", sa.Double, nullable=False),
    sa.Column("lat", sa.Double, nullable=False),
    sa.Column("radius_m", sa.Double, nullable=False),
    created_at_column(),
    sa.Column("hidden_lon", sa.Double, nullable=False),
    sa.Column("hidden_lat", sa.Double, nullable=False),
    sa.Column("hidden_radius_m", sa.Double, nullable=False),
)
# One row, from the first zone on. It outlives zones and athletes, so they come back as they were.
secret = sa.Table(
    "privacy_secret",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("secret", sa.LargeBinary, nullable=False),
)
_c = zones.c


@dataclass(frozen=True)
class PrivacyZone:
    id: int
    athlete: str
    name: str | None
    lon: float
    lat: float
    radius_m: float
    created_at: datetime
    hidden_lon: float
    hidden_lat: float
    hidden_radius_m: float


def touches(athlete: sa.ColumnElement[Any], shape: sa.ColumnElement[Any]) -> sa.Exists:
    """Whether a geometry enters any of the athlete's hidden circles."""
    centre = sa.func.geography(sa.func.ST_Point(_c.hidden_lon, _c.hidden_lat, 4326))
    near = sa.func.ST_DWithin(centre, sa.func.geography(shape), _c.hidden_radius_m, sa.false())
    return sa.exists().where(_c.athlete == athlete, near).correlate_except(zones)


def athletes_touched(tx: Tx, athletes: Sequence[str], line: Floats) -> set[str]:
    """Those of them into whose hidden circles the line enters."""
    owner, shape = zones.alias().c.athlete, sa.literal(shapely.LineString(line[:, :2]), Shape())
    return set(tx.scalars(sa.select(owner).where(among(owner, athletes), touches(owner, shape))))


def service_secret(tx: Tx) -> bytes:
    tx.execute(insert(secret).values(id=1, secret=secrets.token_bytes(32)).on_conflict_do_nothing())
    return bytes(tx.execute(sa.select(secret.c.secret)).scalar_one())


def add(tx: Tx, values: Mapping[str, Any]) -> PrivacyZone:
    return records.only(tx, PrivacyZone, zones.insert().returning(zones), values)


def get(tx: Tx, scope: Scope, zone_id: int) -> PrivacyZone:
    query = zones.select().where(_c.id == zone_id, owned(_c.athlete, scope))
    return records.get(tx, PrivacyZone, query, f"privacy zone {zone_id}")


def count(tx: Tx, athlete: str) -> int:
    return tx.execute(sa.select(sa.func.count()).where(_c.athlete == athlete)).scalar_one()


_CIRCLE = array([_c.hidden_lon, _c.hidden_lat, _c.hidden_radius_m])
_CIRCLES = (
    sa.select(_c.athlete, sa.func.array_agg(_CIRCLE))
    .where(_c.athlete == sa.any_(sa.bindparam("athletes", type_=sa.ARRAY(sa.Text))))
    .group_by(_c.athlete)
)


def hidden_circles(tx: Tx, athletes: Sequence[str]) -> dict[str, Floats]:
    """Rows of longitude, latitude and radius."""
    rows = tx.execute(_CIRCLES, {"athletes": list(athletes)})
    return {athlete: np.array(theirs, np.float64) for athlete, theirs in rows}


def page(tx: Tx, scope: Scope, athlete: str | None, paging: Paging) -> Page[PrivacyZone]:
    mine = [owned(_c.athlete, scope), *equal_where_given(zones, athlete=athlete)]
    return paged(tx, PrivacyZone, zones.select().where(*mine), paging, _c.id)


def rename(tx: Tx, zone_id: int, name: str | None) -> None:
    tx.execute(zones.update().where(_c.id == zone_id).values(name=name))


def delete(tx: Tx, zone_id: int) -> None:
    tx.execute(zones.delete().where(_c.id == zone_id))
