import json
import ssl
import threading
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from standardwebhooks import Webhook

from tests import loopback
from tests.rides import LINE, exact_ride
from tests.service import eventually
from trodden.services.webhooks import addresses, delivery
from trodden.store import events


@pytest.fixture
def receiver():
    with loopback.receiver() as server:
        yield server


def deliver(api):
    for webhook_id in delivery.ids_with_news(api.db):
        delivery.serve(api.db, webhook_id, threading.Event())


def kinds(receiver):
    return [json.loads(body)["type"] for *_, body in receiver.got]


def hook(api, url, **fields):
    return f"/v1/webhooks/{api.post('/v1/webhooks', {'url': url, **fields}, expect=201)['id']}"


def test_the_worker_delivers_the_feed_in_order_signed_and_again_after_a_failure(live, receiver):
    live.segment(LINE)
    receiver.statuses += [204, 500]
    made = live.post("/v1/webhooks", {"url": f"{receiver.url}/in?from=trodden"}, expect=201)
    live.upload(exact_ride(), visibility="public")
    feed, path = live.all("/v1/events", after=made["cursor"]), f"/v1/webhooks/{made['id']}"
    eventually(lambda: live.get(path)["cursor"] == feed[-1]["position"])
    got = [Webhook(made["secret"]).verify(body, headers) for _, headers, body in receiver.got]
    sent = [{"type": each["kind"], "timestamp": each["created_at"], **each} for each in feed]
    assert len(feed) == 4 and got == sent[:2] + sent[1:]
    ids = [headers["webhook-id"] for _, headers, _ in receiver.got]
    assert ids[1] == ids[2] and len(set(ids)) == 4
    assert receiver.got[0][0] == "/in?from=trodden"
    assert live.get(path)["state"] == "active" and "secret" not in live.get(path)


def test_a_redirect_is_a_failure_that_shows_and_holds_back_later_events(api, receiver, monkeypatch):
    monkeypatch.setattr(delivery, "FIRST_RETRY_S", 600)
    path = hook(api, receiver.url, kinds=["effort.saved", "record.course"])
    api.segment(LINE)
    api.upload(exact_ride(), visibility="public")
    receiver.statuses.append(307)
    deliver(api)
    deliver(api)
    state = api.get(path)
    assert (state["state"], state["failures"], len(receiver.got)) == ("retrying", 1, 1)
    assert "307" in state["last_error"] and state["retry_at"]
    api.patch(path, {})
    deliver(api)
    assert kinds(receiver) == ["effort.saved", "effort.saved", "record.course"]
    assert {path for path, *_ in receiver.got} == {"/"}
    assert delivery.ids_with_news(api.db) == []


def test_410_pauses_a_webhook_and_an_admin_can_resume_and_rewind_it(api, receiver):
    start = api.get(path := hook(api, receiver.url))["cursor"]
    api.segment(LINE)
    receiver.statuses.append(410)
    deliver(api)
    assert api.get(path)["state"] == "paused" and delivery.ids_with_news(api.db) == []
    for changes in ({"paused": False}, {"cursor": start}):
        api.patch(path, changes)
        deliver(api)
    assert kinds(receiver) == ["segment.saved"] * 3
    assert api.patch(path, {"cursor": 10**12}, expect=422)["code"] == "invalid_cursor"


def test_events_that_were_pruned_unsent_are_not_skipped_in_silence(api, receiver):
    path = hook(api, receiver.url)
    api.segment(LINE)
    with api.db.begin() as tx:
        events.prune(tx, timedelta(0), 100)
    api.segment(LINE)
    deliver(api)
    assert (api.get(path)["state"], receiver.got) == ("paused", [])


def test_a_deleted_athletes_waiting_events_are_never_sent(api, receiver):
    api.segment(LINE)
    hook(api, receiver.url)
    api.upload(exact_ride(), "Zebedee", visibility="public")
    api.delete("/v1/athletes/Zebedee")
    deliver(api)
    assert kinds(receiver) == ["effort.deleted", "activity.deleted"]


def test_the_address_is_checked_when_it_is_set_and_at_delivery(api, receiver, monkeypatch):
    path = hook(api, receiver.url)
    monkeypatch.delenv("TRODDEN_WEBHOOKS_ALLOW_PRIVATE")
    assert api.post("/v1/webhooks", {"url": receiver.url}, expect=422)["code"] == "address_refused"
    api.patch(path, {"url": receiver.url}, expect=422)
    api.segment(LINE)
    deliver(api)
    assert "private address" in api.get(path)["last_error"] and receiver.got == []


def test_retries_slow_down_to_one_an_hour():
    waits = [delivery.retry_in(failures).total_seconds() for failures in (0, 5, 5000)]
    assert waits == pytest.approx([0.9, 28.8, 3240], rel=0.12)


def certificate_for(name, path):
    key, now = loopback.new_key(), datetime.now(UTC)
    subject = x509.Name.from_rfc4514_string(f"CN={name}")
    dates = now - timedelta(days=1), now + timedelta(days=1)
    draft = x509.CertificateBuilder(subject, subject, key.public_key(), 1, *dates)
    draft = draft.add_extension(x509.SubjectAlternativeName([x509.DNSName(name)]), False)
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain)
    path.write_bytes(draft.sign(key, hashes.SHA256()).public_bytes(pem) + private)
    return path


def test_https_goes_to_the_checked_address_and_verifies_the_name(api, tmp_path, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(pem := certificate_for("app.test", tmp_path / "pem")))
    monkeypatch.setattr(addresses, "look_up", lambda _: ["127.0.0.1"])
    (tls := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(pem)
    with loopback.receiver(tls) as receiver:
        hook(api, f"https://app.test:{receiver.server_port}")
        wrong = hook(api, f"https://other.test:{receiver.server_port}")
        api.segment(LINE)
        deliver(api)
    assert [each["Host"] for _, each, _ in receiver.got] == [f"app.test:{receiver.server_port}"]
    assert "certificate" in api.get(wrong)["last_error"]
