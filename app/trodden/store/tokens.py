"""Tokens, of which only a hash is kept."""

from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from trodden.domain.access import Scope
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
)
_SHOWN = (tokens.c.id, tokens.c.athlete, tokens.c.name, tokens.c.created_at)
_BY_DIGEST = sa.select(tokens.c.athlete).where(tokens.c.digest == sa.bindparam("digest"))


@dataclass(frozen=True)
class Token:
    id: int
    athlete: str | None
    name: str | None
    created_at: datetime


def add(tx: Tx, digest: bytes, athlete: str | None, name: str | None) -> Token:
    query = tokens.insert().values(digest=digest, athlete=athlete, name=name)
    return records.only(tx, Token, query.returning(*_SHOWN))


def find(tx: Tx, digest: bytes) -> Scope | None:
    return records.first(tx, Scope, _BY_DIGEST, {"digest": digest})


def has_admin(tx: Tx) -> bool:
    return tx.execute(sa.select(sa.exists().where(tokens.c.athlete.is_(None)))).scalar_one()


def has_athlete(tx: Tx) -> bool:
    return tx.execute(sa.select(sa.exists().where(tokens.c.athlete.is_not(None)))).scalar_one()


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
