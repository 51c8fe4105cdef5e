from datetime import datetime
from typing import Annotated

from pydantic import Field

from trodden.api.http.params import Admin, Db, Id, Pages
from trodden.api.http.routing import Router
from trodden.api.http.schemas import BodyId, In, Out, PageOut, unchanged
from trodden.domain.events import Kind
from trodden.services.webhooks import webhooks
from trodden.store.webhooks import State

router = Router(prefix="/v1/webhooks", tags=["webhooks"])

Url = Annotated[str, Field(max_length=2000, pattern=r"^[^\x00-\x20]+$")]
Kinds = Annotated[list[Kind], Field(min_length=1, max_length=100)]


class WebhookIn(In):
    url: Url
    kinds: Kinds | None = Field(None, description="By default, all.")


class WebhookChanges(In):
    """What is left out stays as it is."""

    url: Url = unchanged()
    kinds: Kinds | None = None
    paused: bool = unchanged()
    cursor: BodyId = unchanged()


class WebhookOut(Out):
    id: int
    url: str
    kinds: list[Kind] | None
    state: State
    cursor: int = Field(description="Delivery goes on after this position of the feed.")
    failures: int = Field(description="The attempts that have failed since the last success.")
    last_error: str | None
    retry_at: datetime | None
    delivered_at: datetime | None = Field(description="When the receiver last took an event.")
    created_at: datetime


class NewWebhookOut(WebhookOut):
    secret: str = Field(description="Verifies the signatures. Shown only now.")


@router.post("", status_code=201)
def create_webhook(body: WebhookIn, db: Db, _: Admin) -> NewWebhookOut:
    """Have the feed's events from now on posted to `url`, in order and at least once.

    They are signed as Standard Webhooks. A service may have 20 webhooks.
    """
    return NewWebhookOut.of(webhooks.create(db, body.url, body.kinds))


@router.get("")
def list_webhooks(db: Db, _: Admin, paging: Pages) -> PageOut[WebhookOut]:
    """Each with the state of its delivery."""
    return PageOut[WebhookOut].of(webhooks.page(db, paging))


@router.get("/{webhook_id}")
def get_webhook(webhook_id: Id, db: Db, _: Admin) -> WebhookOut:
    """How far its delivery has come, and why it last failed."""
    return WebhookOut.of(webhooks.get(db, webhook_id))


@router.patch("/{webhook_id}")
def update_webhook(webhook_id: Id, body: WebhookChanges, db: Db, _: Admin) -> WebhookOut:
    """Pause, resume, move or rewind it. A webhook that waits to retry is tried at once."""
    return WebhookOut.of(webhooks.update(db, webhook_id, body.model_dump(exclude_unset=True)))


@router.delete("/{webhook_id}", status_code=204)
def delete_webhook(webhook_id: Id, db: Db, _: Admin) -> None:
    """Nothing more is sent to it."""
    webhooks.delete(db, webhook_id)
