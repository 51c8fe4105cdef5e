"""Each athlete's coverage, added up in advance, so that reading it never visits an activity."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import sqlalchemy as sa

from trodden.domain.arrays import Ints
from trodden.domain.coverage import Tile
from trodden.store.networks.matches import packed, unpacked
from trodden.store.postgres.database import Condition, Tx, among, belongs_to, metadata

tiles = sa.Table(
    "coverage_tiles",
    metadata,
    sa.Column("athlete", sa.Text, primary_key=True),
    belongs_to("version_id", "network_versions.id", primary_key=True),
    sa.Column("profile", sa.Text, primary_key=True),
    sa.Column("tile", sa.Integer, primary_key=True),
    # The arrays of a `Tile`.
    sa.Column("covered", sa.LargeBinary, nullable=False),
    sa.Column("public", sa.LargeBinary, nullable=False),
    sa.Column("firsts", sa.LargeBinary, nullable=False),
    sa.Index("coverage_tiles_version_id_tile_idx", "version_id", "tile"),
)
_c = tiles.c
_COLUMNS = {"covered": 2, "public": 2, "firsts": 4}


class Owner(NamedTuple):
    """Whose coverage it is, of what, and by which means."""

    athlete: str
    version_id: int
    profile: str


def _of(owner: Owner, numbers: Sequence[int]) -> list[Condition]:
    return [
        *(_c[name] == value for name, value in owner._asdict().items()),
        among(_c.tile, numbers),
    ]


def load(tx: Tx, owner: Owner, numbers: Sequence[int]) -> list[Tile]:
    rows = tx.execute(sa.select(_c.tile, *_c[tuple(_COLUMNS)]).where(*_of(owner, numbers)))
    return [Tile(number, *map(unpacked, arrays, _COLUMNS.values())) for number, *arrays in rows]


def save(tx: Tx, owner: Owner, these: Sequence[Tile]) -> None:
    tx.execute(tiles.delete().where(*_of(owner, [tile.number for tile in these])))
    rows = [
        owner._asdict() | {"tile": tile.number} | {n: packed(getattr(tile, n)) for n in _COLUMNS}
        for tile in these
        if len(tile.covered)
    ]
    if rows:
        tx.execute(tiles.insert(), rows)


def read(tx: Tx, owner: Owner, numbers: Sequence[int], name: Literal["covered", "firsts"]) -> Ints:
    """One array of several tiles, joined in no order."""
    found = tx.scalars(sa.select(_c[name]).where(*_of(owner, numbers)))
    return unpacked(b"".join(found), _COLUMNS[name])


def profiles(tx: Tx, version_id: int, numbers: Sequence[int], athlete: str) -> Sequence[str]:
    """Those in which the athlete has coverage."""
    whose = _c.athlete == athlete
    query = sa.select(_c.profile).where(_c.version_id == version_id, among(_c.tile, numbers), whose)
    return tx.scalars(query.distinct()).all()


def of_all(
    tx: Tx,
    version_id: int,
    profile: str,
    numbers: Sequence[int],
    array: Literal["covered", "public"],
) -> dict[str, Ints]:
    """What each athlete's activities, or their public ones, covered, privacy zones and all."""
    query = sa.select(_c.athlete, sa.func.string_agg(_c[array], sa.literal(b""))).where(
        _c.version_id == version_id, _c.profile == profile, among(_c.tile, numbers)
    )
    return {
        name: unpacked(data, 2) for name, data in tx.execute(query.group_by(_c.athlete)) if data
    }
