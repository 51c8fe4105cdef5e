"""Issuing tokens, and telling whose a token is."""

import hashlib
import secrets
from datetime import timedelta

from trodden.domain.access import Scope, checked_athlete
from trodden.domain.errors import Conflict, Unauthorized
from trodden.store import tokens
from trodden.store.postgres.database import Database, autocommit, transactional
from trodden.store.tokens import Token


def digest(token: str) -> bytes:
    # A token has 256 random bits, so a fast hash cannot be searched.
    return hashlib.sha256(token.encode()).digest()


def issue(
    db: Database,
    athlete: str | None = None,
    name: str | None = None,
    expires_in_s: int | None = None,
) -> tuple[Token, str]:
    """The token's row, and the token itself, which cannot be had again."""
    owner = None if athlete is None else checked_athlete(athlete)
    token = f"trodden_{secrets.token_urlsafe(32)}"
    life = None if expires_in_s is None else timedelta(seconds=expires_in_s)
    with db.begin() as tx:
        return tokens.add(tx, digest(token), owner, name, life), token


def scope_of(db: Database, token: str) -> Scope:
    with autocommit(db) as session:
        found = tokens.find(session, digest(token))
    if found is None:
        raise Unauthorized("The token is unknown, or has been revoked.")
    if found.expired:
        raise Unauthorized("The token has expired.", "token_expired")
    return Scope(found.athlete)


def revoke(db: Database, token_id: int, *, admin_is_set: bool) -> None:
    """`admin_is_set` says that the settings hold an admin's token, which nobody can revoke."""
    with db.begin() as tx:
        if not admin_is_set and tokens.lock_admins(tx) == [token_id]:
            raise Conflict(
                "This is the only admin token, and without it nobody could sign in. Issue another"
                " one first.",
                "last_admin_token",
            )
        tokens.delete(tx, token_id)


has_admin = transactional(tokens.has_admin)
get = transactional(tokens.get)
page = transactional(tokens.page)
rename = transactional(tokens.rename)
add_issuer = transactional(tokens.add_issuer)
