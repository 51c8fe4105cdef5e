"""Saved archetypes. An admin's are for everyone, and an athlete's are their own."""

from collections.abc import Sequence

from numpy.typing import ArrayLike

from trodden.analysis.shapes.archetypes import STANDARD
from trodden.domain.access import Scope
from trodden.domain.errors import Conflict, Forbidden, TooLarge
from trodden.store import shapes
from trodden.store.postgres.database import Database, Tx, transactional
from trodden.store.shapes import StoredArchetype

MAX_PER_OWNER = 200

get = transactional(shapes.get)
page = transactional(shapes.page)


def create(db: Database, scope: Scope, name: str, shape: Sequence[float]) -> StoredArchetype:
    _check_free(name)
    with db.begin() as tx:
        own = [row for row in shapes.usable_by(tx, scope.athlete) if row.athlete == scope.athlete]
        if len(own) >= MAX_PER_OWNER:
            raise TooLarge(f"One may save {MAX_PER_OWNER} archetypes.")
        return shapes.add(tx, scope.athlete, name, shape)


def rename(db: Database, scope: Scope, archetype_id: int, name: str) -> StoredArchetype:
    with db.begin() as tx:
        _claim(tx, scope, archetype_id)
        _check_free(name)
        return shapes.rename(tx, archetype_id, name)


def delete(db: Database, scope: Scope, archetype_id: int) -> None:
    with db.begin() as tx:
        _claim(tx, scope, archetype_id)
        shapes.delete(tx, archetype_id)


def known(db: Database, scope: Scope) -> dict[str, ArrayLike]:
    """What each name means to the caller. An athlete's own hides an admin's of the same name."""
    with db.connect() as tx:
        return {**STANDARD, **{row.name: row.shape for row in shapes.usable_by(tx, scope.athlete)}}


def _check_free(name: str) -> None:
    if name in STANDARD:
        raise Conflict(f"{name!r} is the name of a standard archetype.", "name_taken")


def _claim(tx: Tx, scope: Scope, archetype_id: int) -> None:
    if shapes.get(tx, scope, archetype_id, lock=True).athlete is None and not scope.is_admin:
        raise Forbidden("Only an admin may change a shared archetype.")
