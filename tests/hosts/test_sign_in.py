"""Tokens that expire, the host's own JWTs, other origins, and compression."""

import threading
import time
from contextlib import contextmanager

import pytest
from fastapi.testclient import TestClient

from tests import loopback
from tests.rides import LINE, ride
from tests.service import ADMIN_TOKEN, Client
from trodden.domain.access import ADMIN
from trodden.domain.errors import InvalidInput, Unavailable
from trodden.main import create_app
from trodden.services import retention, sign_in
from trodden.services.repair.privacy import Audience
from trodden.settings import Settings
from trodden.store.segments import segments

ORIGIN = "https://app.test"
PREFLIGHT = {
    "Access-Control-Request-Method": "PATCH",
    "Access-Control-Request-Headers": "authorization,content-type",
}


@contextmanager
def configured(**settings):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in settings.items():
            patch.setenv(f"TRODDEN_{name.upper()}", value)
        yield


@pytest.fixture(scope="module")
def issuer():
    with loopback.issuer() as server:
        yield server


@pytest.fixture(scope="module")
def http(issuer, _app_client):
    """The service of `api` again, with a host app's settings."""
    with (
        configured(**issuer.settings, cors_origins='["https://App.test:443/"]'),
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setattr(sign_in, "KEYS_COOLDOWN_S", 0)
        app = create_app(_app_client.database_url, ADMIN_TOKEN)
    with TestClient(app) as client:
        yield client


def test_a_token_expires_and_is_pruned_once_its_athlete_has_a_newer_one(api):
    made = api.post("/v1/tokens", {"athlete": "a", "expires_in_s": 60})
    assert made["expires_at"] > made["created_at"]
    holder = Client(api.http, made["token"])
    assert holder.get("/v1/me")["athlete"] == "a"
    with api.db.begin() as tx:
        tx.exec_driver_sql("UPDATE tokens SET expires_at = expires_at - interval '8 days'")
    retention.prune(api.db, threading.Event())
    assert holder.get("/v1/me", expect=401)["code"] == "token_expired"
    api.as_athlete("a")
    retention.prune(api.db, threading.Event())
    assert [each["expires_at"] for each in api.all("/v1/tokens")] == [None]
    api.post("/v1/tokens", {"expires_in_s": 0}, expect=422)


def test_a_jwt_signs_its_subject_in_as_an_athlete(api, http, issuer):
    ana = Client(http, issuer.sign("auth|ana", aud=["other", "trodden"]))
    assert ana.upload(ride(), athlete=None)["athlete"] == "auth|ana"
    ana.get("/v1/tokens", expect=403)
    assert Client(http, api.as_athlete("b").token).all("/v1/activities") == []
    Client(api.http, ana.token).get("/v1/me", expect=401)


@pytest.mark.parametrize(
    "fault",
    [
        {"iss": "hos"},
        {"aud": "other"},
        {"aud": None},
        {"exp": None},
        {"exp": 1},
        {"nbf": 2**40},
        {"sub": None},
        {"sub": ""},
        {"sub": "a\0"},
        {"key": loopback.new_key()},
        {"key": loopback.new_key(), "kid": "unknown"},
        {"key": "a shared secret, of thirty-two bytes", "algorithm": "HS256"},
        {"key": "", "algorithm": "none"},
    ],
    ids=lambda fault: "+".join(fault),
)
def test_a_faulty_jwt_is_refused(http, issuer, fault):
    problem = Client(http, issuer.sign(**{"sub": "ana", **fault})).get("/v1/me", expect=401)
    assert problem["code"] == ("token_expired" if fault == {"exp": 1} else "unauthorized")


def test_a_new_key_is_fetched_and_an_outage_of_the_issuer_is_no_401(api, http, issuer, monkeypatch):
    issuer.keys["second"] = loopback.new_key()
    assert Client(http, issuer.sign("ana", "second")).get("/v1/me")["athlete"] == "ana"
    Client(http, "not.a.jwt").get("/v1/me", expect=401)
    monkeypatch.setattr(issuer, "status", 500)
    Client(http, issuer.sign("ana")).get("/v1/me")
    with pytest.raises(Unavailable):
        sign_in.Issuer.of(Settings(**issuer.settings)).scope_of(api.db, issuer.sign("ana"))


def test_deleting_an_athlete_revokes_their_earlier_jwts(api, http, issuer):
    ana = Client(http, issuer.sign("ana", iat=int(time.time()) - 60))
    ana.delete("/v1/athletes/ana")
    ana.get("/v1/me", expect=401)
    Client(http, issuer.sign("ana", iat=int(time.time()))).get("/v1/me")


def test_where_jwts_sign_in_an_admins_line_is_not_for_admins_alone(api, issuer):
    made = api.segment(LINE)
    with api.db.connect() as tx:
        segment = segments.get(tx, ADMIN, made["id"])
        assert Audience.of(tx, segment).admins_only
    with configured(**issuer.settings), TestClient(create_app(api.database_url)):
        pass
    # As in a worker, whose own settings name no issuer.
    with api.db.connect() as tx:
        assert not Audience.of(tx, segment).admins_only


def test_only_listed_origins_may_call_from_a_browser_and_by_default_none(api, http):
    def allowed(client, origin):
        answers = (
            client.options("/v1/activities/1", headers={"Origin": origin, **PREFLIGHT}),
            client.get("/v1/me", headers={"Origin": origin}),
        )
        return [each.headers.get("access-control-allow-origin") for each in answers]

    assert allowed(http, ORIGIN) == [ORIGIN, ORIGIN]
    assert allowed(http, "https://other.test") == allowed(api.http, ORIGIN) == [None, None]


@pytest.mark.parametrize(
    "setting, cause",
    [({"jwt_issuer": "host"}, "all or none"), ({"cors_origins": '["a.test"]'}, "CORS_ORIGINS")],
)
def test_a_setting_that_could_not_work_is_refused(setting, cause):
    with configured(**setting), pytest.raises(InvalidInput, match=cause):
        Settings.read()


def test_large_answers_are_compressed_for_clients_that_ask(api):
    path = f"/v1/activities/{api.upload(ride())['id']}/streams"
    packed, plain = (api.raw("GET", path, {"Accept-Encoding": e}) for e in ("gzip", "identity"))
    assert packed.content == plain.content
    assert packed.num_bytes_downloaded < plain.num_bytes_downloaded / 2
    assert "content-encoding" not in api.raw("GET", "/v1/me").headers
