"""Districts, for coverage and travel statistics."""

from typing import IO

import shapely

from trodden.domain import antimeridian
from trodden.domain.access import Scope
from trodden.domain.errors import Forbidden, InvalidInput
from trodden.formats.outlines import read_outlines
from trodden.formats.text import quoted
from trodden.store import areas
from trodden.store.areas import Area
from trodden.store.postgres.database import Database, Tx, transactional


def create(db: Database, scope: Scope, name: str, shape: shapely.Geometry) -> Area:
    with db.begin() as tx:
        return areas.save(tx, name, _checked(name, shape), athlete=scope.athlete)


def create_from_file(db: Database, scope: Scope, file: IO[bytes], fallback: str) -> list[Area]:
    outlines = read_outlines(file)
    named = []
    for number, (own, shape) in enumerate(outlines, 1):
        name = own or (f"{fallback} {number}" if len(outlines) > 1 else fallback)
        named.append((name, _checked(name, shape)))
    with db.begin() as tx:
        return [
            areas.find(tx, name, shape, scope.athlete)
            or areas.save(tx, name, shape, athlete=scope.athlete)
            for name, shape in named
        ]


def _checked(name: str, shape: shapely.Geometry) -> shapely.Geometry:
    shape = antimeridian.unwrapped(shape) if antimeridian.is_crossed_by(shape) else shape
    if not shapely.is_valid(shape):
        reason = shapely.is_valid_reason(shape)
        raise InvalidInput(
            f"The outline of {quoted(name)} is faulty: {reason}.", "invalid_geometry"
        )
    return antimeridian.cut(shape)


get = transactional(areas.get)
page = transactional(areas.page)


def rename(db: Database, scope: Scope, area_id: int, name: str) -> Area:
    with db.begin() as tx:
        _must_own(tx, scope, area_id)
        return areas.rename(tx, area_id, name)


def delete(db: Database, scope: Scope, area_id: int) -> None:
    with db.begin() as tx:
        _must_own(tx, scope, area_id)
        areas.delete(tx, area_id)


def _must_own(tx: Tx, scope: Scope, area_id: int) -> None:
    if scope.athlete not in (None, areas.get(tx, scope, area_id).athlete):
        raise Forbidden("Only an admin can change an area that everyone shares.")
