"""Making and changing webhooks."""

import base64
import secrets
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from trodden.domain.errors import InvalidInput, TooLarge
from trodden.domain.events import Kind
from trodden.services.webhooks import addresses
from trodden.settings import Settings
from trodden.store import events, retention, webhooks
from trodden.store.postgres.database import Database, transactional
from trodden.store.webhooks import Webhook

MAX_WEBHOOKS = 20
SECRET_PREFIX = "whsec_"

get = transactional(webhooks.get)
page = transactional(webhooks.page)
delete = transactional(webhooks.delete)


def create(db: Database, url: str, kinds: Sequence[Kind] | None) -> Webhook:
    """It gets the events from now on."""
    _check(url)
    secret = SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()
    while True:
        with db.begin() as tx:
            if events.number(tx):
                continue
            if webhooks.count(tx) >= MAX_WEBHOOKS:
                raise TooLarge(f"A service may have {MAX_WEBHOOKS} webhooks.")
            cursor = events.last_position(tx)
            return webhooks.add(
                tx, {"url": url, "kinds": kinds, "secret": secret, "cursor": cursor}
            )


def update(db: Database, webhook_id: int, changes: Mapping[str, Any]) -> Webhook:
    if "url" in changes:
        _check(changes["url"])
    with db.begin() as tx:
        first, last = retention.oldest_cursor(tx), events.last_position(tx)
        if not first <= changes.get("cursor", first) <= last:
            raise InvalidInput(f"`cursor` must be from {first} to {last}.", "invalid_cursor")
        return webhooks.change(tx, webhook_id, changes)


def target_of(url: str) -> addresses.Target:
    """Where the URL leads now, if the settings allow it."""
    allowed = Settings.read().webhooks_allow_private
    return addresses.checked_target(url, addresses.look_up, allow_private=allowed)


def _check(url: str) -> None:
    """A name may get its address later. Every delivery checks again."""
    with suppress(addresses.UnknownHost):
        target_of(url)
