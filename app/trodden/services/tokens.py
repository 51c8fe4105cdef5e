"""Issuing tokens, and telling whose a token is."""

import hashlib
import secrets

from trodden.domain.access import Scope
from trodden.domain.errors import Unauthorized
from trodden.store import tokens
from trodden.store.database import Database, Row
from trodden.store.paging import Page, Paging


def digest(token: str) -> bytes:
    # A token has 256 random bits, so a fast hash cannot be searched.
    return hashlib.sha256(token.encode()).digest()


def issue(db: Database, athlete: str | None = None, name: str | None = None) -> tuple[Row, str]:
    """The token's row, and the token itself, which cannot be had again."""
    token = f"trodden_{secrets.token_urlsafe(32)}"
    with db.begin() as tx:
        return tokens.add(tx, digest(token), athlete, name), token


def scope_of(db: Database, token: str) -> Scope:
    with db.connect().execution_options(isolation_level="AUTOCOMMIT") as session:
        found = tokens.find(session, digest(token))
    if found is None:
        raise Unauthorized("The token is unknown, or has been revoked.")
    return Scope(found.athlete)


def has_admin(db: Database) -> bool:
    with db.connect() as tx:
        return tokens.has_admin(tx)


def get(db: Database, token_id: int) -> Row:
    with db.connect() as tx:
        return tokens.get(tx, token_id)


def page(db: Database, athlete: str | None, paging: Paging) -> Page[Row]:
    with db.connect() as tx:
        return tokens.page(tx, athlete, paging)


def rename(db: Database, token_id: int, name: str | None) -> Row:
    with db.begin() as tx:
        return tokens.rename(tx, token_id, name)


def revoke(db: Database, token_id: int) -> None:
    with db.begin() as tx:
        tokens.delete(tx, token_id)
