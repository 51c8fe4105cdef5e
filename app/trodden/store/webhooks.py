"""Webhooks. Each is a reader of the feed, whose cursor is kept here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Literal

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import ARRAY

from trodden.domain.events import Kind
from trodden.store.events import events
from trodden.store.postgres import records
from trodden.store.postgres.database import Tx, created_at_column, id_column, metadata, one_value
from trodden.store.postgres.paging import Page, Paging, paged

State = Literal["active", "retrying", "paused"]

webhooks = sa.Table(
    "webhooks",
    metadata,
    id_column(),
    sa.Column("url", sa.Text, nullable=False),
    sa.Column("kinds", ARRAY(sa.Text)),
    sa.Column("secret", sa.Text, nullable=False),
    sa.Column("paused", sa.Boolean, nullable=False, server_default="false"),
    # The position of the last event that was delivered or passed over.
    sa.Column("cursor", sa.BigInteger, nullable=False),
    sa.Column("failures", sa.Integer, nullable=False, server_default="0"),
    sa.Column("last_error", sa.Text),
    sa.Column("retry_at", sa.DateTime(timezone=True)),
    sa.Column("delivered_at", sa.DateTime(timezone=True)),
    created_at_column(),
)
_c = webhooks.c
_HEALTHY = {"failures": 0, "last_error": None, "retry_at": None}
_DUE = ~_c.paused & (_c.retry_at.is_(None) | (_c.retry_at <= sa.func.now()))
_BEHIND = sa.or_(
    sa.select(sa.func.max(events.c.position)).scalar_subquery() > _c.cursor,
    sa.exists().where(events.c.position.is_(None)),
)
_WITH_NEWS = sa.select(_c.id).where(_DUE, _BEHIND).order_by(_c.id)


@dataclass(frozen=True)
class Webhook:
    id: int
    url: str
    kinds: list[Kind] | None
    secret: str
    paused: bool
    cursor: int
    failures: int
    last_error: str | None
    retry_at: datetime | None
    delivered_at: datetime | None
    created_at: datetime

    @property
    def state(self) -> State:
        return "paused" if self.paused else "retrying" if self.failures else "active"


def add(tx: Tx, values: Mapping[str, Any]) -> Webhook:
    return records.only(tx, Webhook, webhooks.insert().returning(webhooks), values)


def count(tx: Tx) -> int:
    return tx.execute(sa.select(sa.func.count()).select_from(webhooks)).scalar_one()


def get(tx: Tx, webhook_id: int) -> Webhook:
    query = webhooks.select().where(_c.id == webhook_id)
    return records.get(tx, Webhook, query, f"webhook {webhook_id}")


def page(tx: Tx, paging: Paging) -> Page[Webhook]:
    return paged(tx, Webhook, webhooks.select(), paging, _c.id)


def change(tx: Tx, webhook_id: int, changes: Mapping[str, Any]) -> Webhook:
    """Its failures are forgotten, so that it is tried at once."""
    query = webhooks.update().where(_c.id == webhook_id).values(**changes, **_HEALTHY)
    return records.get(tx, Webhook, query.returning(webhooks), f"webhook {webhook_id}")


def delete(tx: Tx, webhook_id: int) -> None:
    query = webhooks.delete().where(_c.id == webhook_id)
    one_value(tx, query.returning(_c.id), f"webhook {webhook_id}")


def ids_with_news(tx: Tx) -> Sequence[int]:
    return tx.scalars(_WITH_NEWS).all()


def get_if_due(tx: Tx, webhook_id: int) -> Webhook | None:
    return records.first(tx, Webhook, webhooks.select().where(_c.id == webhook_id, _DUE))


def advance(tx: Tx, webhook: Webhook, position: int, *, delivered: bool) -> None:
    when = sa.func.now() if delivered else _c.delivered_at
    tx.execute(_unless_changed(webhook).values(cursor=position, delivered_at=when, **_HEALTHY))


def fail(tx: Tx, webhook: Webhook, cause: str, retry_in: timedelta | None) -> None:
    """With no retry, it is paused."""
    then: dict[str, Any] = {"paused": True, "retry_at": None}
    if retry_in is not None:
        then = {"retry_at": sa.func.now() + retry_in}
    tx.execute(_unless_changed(webhook).values(failures=_c.failures + 1, last_error=cause, **then))


def _unless_changed(webhook: Webhook) -> sa.Update:
    """What an admin has set during an attempt wins over that attempt's outcome."""
    return webhooks.update().where(
        _c.id == webhook.id, _c.cursor == webhook.cursor, _c.url == webhook.url
    )
