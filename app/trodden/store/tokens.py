"""Tokens, of which only a hash is kept."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from trodden.store.postgres import records
from trodden.store.postgres.database import (
    Tx,
    created_at_column,
    equal_where_given,
    id_column,
    metadata,
    one_value,
)
from trodden.store.postgres.paging import Page, Paging, paged

tokens = sa.Table(
    "tokens",
    metadata,
    id_column(),
    sa.Column("digest", sa.LargeBinary, nullable=False, unique=True),
    sa.Column("athlete", sa.Text, index=True),
    sa.Column("name", sa.Text),
    created_at_column(),
    sa.Column("expires_at", sa.DateTime(timezone=True)),
)
# Those whose JWTs an API process has been set to accept. A worker has no other way to know.
issuers = sa.Table("jwt_issuers", metadata, sa.Column("name", sa.Text, primary_key=True))
_SHOWN = (tokens.c.id, tokens.c.athlete, tokens.c.name, tokens.c.created_at, tokens.c.expires_at)
_EXPIRED = sa.func.coalesce(tokens.c.expires_at <= sa.func.now(), False).label("expired")
_BY_DIGEST = sa.select(tokens.c.athlete, _EXPIRED).where(tokens.c.digest == sa.bindparam("digest"))


@dataclass(frozen=True)
class Token:
    id: int
    athlete: str | None
    name: str | None
    created_at: datetime
    expires_at: datetime | None


@dataclass(frozen=True)
class Holder:
    athlete: str | None
    expired: bool


def add(
    tx: Tx, digest: bytes, athlete: str | None, name: str | None, life: timedelta | None
) -> Token:
    expires_at = None if life is None else sa.func.now() + life
    query = tokens.insert().values(digest=digest, athlete=athlete, name=name, expires_at=expires_at)
    return records.only(tx, Token, query.returning(*_SHOWN))


def find(tx: Tx, digest: bytes) -> Holder | None:
    return records.first(tx, Holder, _BY_DIGEST, {"digest": digest})


def has_admin(tx: Tx) -> bool:
    usable = sa.exists().where(tokens.c.athlete.is_(None), ~_EXPIRED)
    return tx.execute(sa.select(usable)).scalar_one()


def lock_admins(tx: Tx) -> Sequence[int]:
    """The ids of the admins' tokens that work, which nobody else can then revoke."""
    query = sa.select(tokens.c.id).where(tokens.c.athlete.is_(None), ~_EXPIRED)
    return tx.scalars(query.order_by(tokens.c.id).with_for_update()).all()


def add_issuer(tx: Tx, name: str) -> None:
    tx.execute(insert(issuers).values(name=name).on_conflict_do_nothing())


def athletes_sign_in(tx: Tx) -> bool:
    """Whether anybody but an admin can see anything."""
    by_token = sa.exists().where(tokens.c.athlete.is_not(None))
    return tx.execute(sa.select(by_token | sa.exists().select_from(issuers))).scalar_one()


def get(tx: Tx, token_id: int) -> Token:
    return records.get(
        tx, Token, sa.select(*_SHOWN).where(tokens.c.id == token_id), f"token {token_id}"
    )


def page(tx: Tx, athlete: str | None, paging: Paging) -> Page[Token]:
    query = sa.select(*_SHOWN).where(*equal_where_given(tokens, athlete=athlete))
    return paged(tx, Token, query, paging, tokens.c.id)


def rename(tx: Tx, token_id: int, name: str | None) -> Token:
    query = tokens.update().where(tokens.c.id == token_id).values(name=name)
    return records.get(tx, Token, query.returning(*_SHOWN), f"token {token_id}")


def delete(tx: Tx, token_id: int) -> None:
    query = tokens.delete().where(tokens.c.id == token_id)
    one_value(tx, query.returning(tokens.c.id), f"token {token_id}")


def prune(tx: Tx, age: timedelta, most: int) -> int:
    """Delete tokens that expired that long ago, and count them.

    An athlete's newest stays, since `athletes_sign_in` must go on being true.
    """
    later = tokens.alias()
    replaced = sa.exists().where(later.c.athlete == tokens.c.athlete, later.c.id > tokens.c.id)
    old = sa.select(tokens.c.id).where(
        tokens.c.expires_at < sa.func.now() - age, tokens.c.athlete.is_(None) | replaced
    )
    return tx.execute(tokens.delete().where(tokens.c.id.in_(old.limit(most)))).rowcount
