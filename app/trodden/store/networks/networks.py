"""Road networks and their versions. A version never changes once it is in use."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from shapely.geometry.base import BaseGeometry
from sqlalchemy.dialects.postgresql import ARRAY

from trodden.store import files
from trodden.store.postgres import records
from trodden.store.postgres.database import (
    Condition,
    Tx,
    among,
    belongs_to,
    created_at_column,
    equal_where_given,
    id_column,
    metadata,
)
from trodden.store.postgres.geometry import Box, Shape, within_box
from trodden.store.postgres.paging import Page, Paging, paged
from trodden.store.postgres.records import never_null

versions = sa.Table(
    "network_versions",
    metadata,
    id_column(),
    # The extract, for as long as it is being imported. The other columns are then still null.
    sa.Column("upload_id", sa.ForeignKey(files.files.c.id), index=True),
    # The graph as `services/networks/graphs.py` packs it, and the SHA-256 of those bytes.
    sa.Column("graph_id", sa.ForeignKey(files.files.c.id), index=True),
    sa.Column("digest", sa.Text),
    sa.Column("bounds", Shape()),
    sa.Column("edge_count", sa.Integer),
    sa.Column("length_m", sa.Double),
    created_at_column(),
)
networks = sa.Table(
    "networks",
    metadata,
    id_column(),
    sa.Column("name", sa.Text, unique=True),
    sa.Column("version", sa.Integer, nullable=False),
    sa.Column("version_id", sa.ForeignKey(versions.c.id), nullable=False),
    # Coverage stays on an older version until the stored activities are matched to the new one.
    sa.Column("matched_version_id", sa.ForeignKey(versions.c.id), nullable=False),
    created_at_column(),
)
# The squares of `analysis/squares.py` in which a version has roads.
squares = sa.Table(
    "network_squares",
    metadata,
    sa.Column("square", sa.Integer, primary_key=True),
    belongs_to("version_id", "network_versions.id", primary_key=True, index=True),
)
_c, _v = networks.c, versions.c
_GRAPH = (_v.id.label("version_id"), *map(never_null, (_v.graph_id, _v.digest, _v.bounds)))
_IN_USE = (_v.id == _c.version_id) | (_v.id == _c.matched_version_id)
_CURRENT = sa.select(
    *(_c.id, _c.name, _c.version, _c.matched_version_id, _c.created_at),
    *(
        *_GRAPH,
        never_null(_v.edge_count),
        never_null(_v.length_m),
        _v.created_at.label("updated_at"),
    ),
).join_from(networks, versions, _v.id == _c.version_id)
_SHARED_SQUARES = (
    sa.select(squares.c.version_id, sa.func.count().label("shared"))
    .where(squares.c.square == sa.any_(sa.bindparam("squares", type_=ARRAY(sa.Integer))))
    .group_by(squares.c.version_id)
    .subquery()
)
_BEST = (
    _CURRENT.join(_SHARED_SQUARES, _SHARED_SQUARES.c.version_id == _v.id)
    .order_by(_SHARED_SQUARES.c.shared.desc(), _v.id.desc())
    .limit(1)
)


@dataclass(frozen=True)
class NetworkVersion:
    """One whose import has ended."""

    version_id: int
    graph_id: int
    digest: str
    bounds: BaseGeometry


@dataclass(frozen=True)
class StoredNetwork(NetworkVersion):
    """With its current version."""

    id: int
    name: str | None
    version: int
    matched_version_id: int
    created_at: datetime
    edge_count: int
    length_m: float
    updated_at: datetime


@dataclass(frozen=True)
class VersionInUse(NetworkVersion):
    network_id: int
    matched_version_id: int


def is_current(version_id: sa.ColumnElement[Any]) -> Condition:
    """Leaves out the rows of versions that are still being imported, or have been replaced."""
    return version_id.in_(sa.select(_c.version_id))


def get(tx: Tx, network_id: int) -> StoredNetwork:
    return records.get(
        tx, StoredNetwork, _CURRENT.where(_c.id == network_id), f"network {network_id}"
    )


def named(tx: Tx, name: str) -> StoredNetwork | None:
    return records.first(tx, StoredNetwork, _CURRENT.where(_c.name == name))


def page(tx: Tx, name: str | None, box: Box | None, paging: Paging) -> Page[StoredNetwork]:
    query = _CURRENT.where(*equal_where_given(networks, name=name))
    return paged(
        tx, StoredNetwork, query.where(within_box(_v.bounds, box)) if box else query, paging, _c.id
    )


def best_in(tx: Tx, these: Sequence[int]) -> StoredNetwork | None:
    """The network with roads in most of these squares, and of several such the newest."""
    return records.first(tx, StoredNetwork, _BEST, {"squares": these})


def add(tx: Tx, name: str | None, version_id: int) -> int:
    query = networks.insert().values(
        name=name, version=1, version_id=version_id, matched_version_id=version_id
    )
    network_id: int = tx.execute(query.returning(_c.id)).scalar_one()
    return network_id


def update(tx: Tx, network_id: int, **values: Any) -> None:
    tx.execute(networks.update().where(_c.id == network_id).values(values))


def mark_matched(tx: Tx, version_id: int) -> bool:
    """Move coverage to this version, if it is a current one. True if that frees an older one."""
    query = networks.update().where(
        _c.version_id == version_id, _c.matched_version_id != version_id
    )
    return tx.execute(query.values(matched_version_id=version_id)).rowcount > 0


def delete(tx: Tx, network_id: int) -> None:
    tx.execute(networks.delete().where(_c.id == network_id))


def add_version(tx: Tx, upload_id: int) -> int:
    query = versions.insert().values(upload_id=upload_id).returning(_v.id)
    version_id: int = tx.execute(query).scalar_one()
    return version_id


def end_import(tx: Tx, version_id: int, **values: Any) -> None:
    """Free the extract. Unless a network takes the version, it is then unused."""
    uploads = tx.scalars(sa.select(_v.upload_id).where(_v.id == version_id)).all()
    tx.execute(versions.update().where(_v.id == version_id).values(upload_id=None, **values))
    files.delete_unused(tx, uploads)


def add_squares(tx: Tx, version_id: int, these: Sequence[int]) -> None:
    rows = sa.select(sa.func.unnest(sa.literal(these, ARRAY(sa.Integer))), sa.literal(version_id))
    tx.execute(squares.insert().from_select(["square", "version_id"], rows))


_VERSIONS_IN_USE = (
    sa.select(*_GRAPH, _c.id.label("network_id"), _c.matched_version_id)
    .join_from(versions, networks, _IN_USE)
    .order_by(_v.id.desc())
)
_HOLD_VERSIONS = _VERSIONS_IN_USE.with_for_update(read=True, key_share=True, of=versions)


def versions_in_use(tx: Tx) -> Sequence[VersionInUse]:
    """Newest first."""
    return records.fetch(tx, VersionInUse, _VERSIONS_IN_USE)


def hold_versions_in_use(tx: Tx) -> Sequence[VersionInUse]:
    """They can still be replaced, but their rows stay until the transaction ends."""
    return records.fetch(tx, VersionInUse, _HOLD_VERSIONS)


def delete_unused_versions(tx: Tx) -> None:
    unused = sa.select(_v.id).where(_v.upload_id.is_(None), ~sa.exists().where(_IN_USE))
    query = versions.delete().where(among(_v.id, tx.scalars(unused).all()))
    files.delete_unused(tx, tx.scalars(query.returning(_v.graph_id)).all())
