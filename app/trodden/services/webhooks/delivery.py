"""Sends the feed to webhooks: in order, at least once, and signed as Standard Webhooks."""

import base64
import hmac
import random
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from http import HTTPStatus

import orjson
import urllib3
from pydantic import TypeAdapter
from urllib3.exceptions import ConnectTimeoutError, HTTPError

from trodden.domain.errors import InvalidInput
from trodden.domain.events import FeedEvent
from trodden.services.webhooks.addresses import Target, UnknownHost
from trodden.services.webhooks.webhooks import SECRET_PREFIX, target_of
from trodden.store import events, retention, webhooks
from trodden.store.events import Event
from trodden.store.postgres import queue
from trodden.store.postgres.database import Database, Tx, autocommit
from trodden.store.webhooks import Webhook

TIMEOUT = urllib3.Timeout(connect=5, read=15)
FIRST_RETRY_S = 1.0
LONGEST_RETRY_S = 3600.0
# A webhook with a backlog then lets others have its thread, and has its address checked again.
TURN_S = 10.0
# An answer's body means nothing. A longer one is not read, and its connection is closed.
MAX_ANSWER_BYTES = 65_536

_EVENT: TypeAdapter[FeedEvent] = TypeAdapter(FeedEvent)


def ids_with_news(db: Database) -> Sequence[int]:
    with autocommit(db) as session:
        return webhooks.ids_with_news(session)


def serve(db: Database, webhook_id: int, leaving: threading.Event) -> None:
    """Deliver for one turn, until it has caught up or fails. One worker at a time does so."""
    with (
        suppress(queue.AlreadyRunning),
        queue.running_alone(db, webhook_id, queue.WEBHOOK_CLASS) as session,
        urllib3.PoolManager(timeout=TIMEOUT, retries=False) as connections,
    ):
        with db.begin() as tx:
            events.number(tx)
        sender, turn_ends_s = _Sender(connections), time.monotonic() + TURN_S
        while not leaving.is_set() and time.monotonic() < turn_ends_s:
            webhook = webhooks.get_if_due(session, webhook_id)
            if webhook is None or not _deliver_next(session, webhook, sender):
                return


def _deliver_next(session: Tx, webhook: Webhook, sender: "_Sender") -> bool:
    """Each event is read just before it is sent, so that none outlives its athlete's deletion."""
    last = events.last_position(session)
    waiting = events.after(session, webhook.cursor, 1, webhook.kinds)
    if webhook.cursor < (oldest := retention.oldest_cursor(session)):
        lost = f"Its next events are no longer kept. Resume it with a `cursor` of {oldest} or more."
        webhooks.fail(session, webhook, lost, None)
    elif not waiting:
        webhooks.advance(session, webhook, last, delivered=False)
    else:
        return _attempt(session, webhook, waiting[0], sender)
    return False


def _attempt(session: Tx, webhook: Webhook, event: Event, sender: "_Sender") -> bool:
    try:
        status = sender.post(webhook.url, *message(webhook, event))
    except (InvalidInput, UnknownHost, HTTPError) as error:
        webhooks.fail(session, webhook, str(error)[:500], retry_in(webhook.failures))
        return False
    if delivered := 200 <= status < 300:
        webhooks.advance(session, webhook, event.position, delivered=True)
    else:
        note = " Redirects are not followed." if 300 <= status < 400 else ""
        wait = None if status == HTTPStatus.GONE else retry_in(webhook.failures)
        webhooks.fail(session, webhook, f"The receiver answered {status}.{note}", wait)
    return delivered


def retry_in(earlier_failures: int) -> timedelta:
    """Twice as long each time, less up to a fifth so that retries do not arrive together."""
    wait_s = min(FIRST_RETRY_S * 2 ** min(earlier_failures, 32), LONGEST_RETRY_S)
    return timedelta(seconds=wait_s * random.uniform(0.8, 1))


def message(webhook: Webhook, event: Event) -> tuple[bytes, dict[str, str]]:
    """The feed's event, with the standard's `type` and `timestamp`, and its headers."""
    shown = _EVENT.validate_python(vars(event)).model_dump(mode="json")
    body = orjson.dumps({"type": event.kind, "timestamp": shown["created_at"], **shown})
    message_id, now = f"msg_{webhook.id}_{event.position}", str(int(time.time()))
    key = base64.b64decode(webhook.secret.removeprefix(SECRET_PREFIX))
    signature = hmac.digest(key, f"{message_id}.{now}.".encode() + body, "sha256")
    return body, {
        "Content-Type": "application/json",
        "User-Agent": "trodden",
        "webhook-id": message_id,
        "webhook-timestamp": now,
        "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
    }


class _Sender:
    """Connects only to addresses that have been checked, and follows no redirect."""

    def __init__(self, connections: urllib3.PoolManager) -> None:
        self.connections = connections
        self.targets: dict[str, Target] = {}

    def post(self, url: str, body: bytes, headers: dict[str, str]) -> int:
        if url not in self.targets:
            self.targets[url] = target_of(url)
        target = self.targets[url]
        while len(target.addresses) > 1:
            with suppress(ConnectTimeoutError):
                return self._post_to_first(target, body, headers)
            del target.addresses[0]
        return self._post_to_first(target, body, headers)

    def _post_to_first(self, target: Target, body: bytes, headers: dict[str, str]) -> int:
        url = target.url
        certified = {"server_hostname": target.host} if url.scheme == "https" else None
        pool = self.connections.connection_from_host(
            target.addresses[0], url.port, url.scheme, certified
        )
        sent = {**headers, "Host": str(url.netloc)}
        answer = pool.urlopen(
            "POST", url.request_uri, body, sent, redirect=False, preload_content=False
        )
        if answer.length_remaining is not None and answer.length_remaining <= MAX_ANSWER_BYTES:
            answer.drain_conn()
        else:
            answer.close()
        answer.release_conn()
        return answer.status
