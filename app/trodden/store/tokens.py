"""Tokens, of which only a hash is kept."""

import sqlalchemy as sa

from trodden.store.postgres.database import (
    Row,
    Tx,
    created_at_column,
    equal_where_given,
    id_column,
    metadata,
    one,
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


def add(tx: Tx, digest: bytes, athlete: str | None, name: str | None) -> Row:
    query = tokens.insert().values(digest=digest, athlete=athlete, name=name)
    return tx.execute(query.returning(*_SHOWN)).one()


def find(tx: Tx, digest: bytes) -> Row | None:
    return tx.execute(_BY_DIGEST, {"digest": digest}).one_or_none()


def has_admin(tx: Tx) -> bool:
    return tx.execute(sa.select(sa.exists().where(tokens.c.athlete.is_(None)))).scalar_one()


def get(tx: Tx, token_id: int) -> Row:
    return one(tx, sa.select(*_SHOWN).where(tokens.c.id == token_id), f"token {token_id}")


def page(tx: Tx, athlete: str | None, paging: Paging) -> Page[Row]:
    query = sa.select(*_SHOWN).where(*equal_where_given(tokens, athlete=athlete))
    return paged(tx, query, paging, tokens.c.id)


def rename(tx: Tx, token_id: int, name: str | None) -> Row:
    query = tokens.update().where(tokens.c.id == token_id).values(name=name)
    return one(tx, query.returning(*_SHOWN), f"token {token_id}")


def delete(tx: Tx, token_id: int) -> None:
    query = tokens.delete().where(tokens.c.id == token_id)
    one(tx, query.returning(tokens.c.id), f"token {token_id}")
