"""Walks the OpenAPI schema, so that a new route is held to these rules without being listed."""

import re
from pathlib import Path

import pytest

from tests import world
from tests.service import Client

WITHOUT_TOKEN = {"GET /healthz", "GET /readyz"}
OPEN_TO_ATHLETES = set(Path(__file__).with_name("open_to_athletes.txt").read_text().splitlines())


def test_a_route_is_closed_until_it_is_declared_open(api):
    athlete, stranger, opened = api.as_athlete("a"), Client(api.http, "unknown"), set()
    for method, path, _ in world.operations(api):
        route, url = f"{method} {path}", re.sub(r"{\w+}", "1", path.replace("{athlete}", "a"))
        if route not in WITHOUT_TOKEN:
            assert api.http.request(method, url).status_code == 401, route
            assert stranger.raw(method, url).status_code == 401, route
            if athlete.raw(method, url).status_code != 403:
                opened.add(route)
            # One of these routes deletes the athlete, and the token with them.
            athlete = api.as_athlete("a") if method == "DELETE" else athlete
    assert opened == OPEN_TO_ATHLETES


def test_an_athlete_can_change_nothing_of_anothers(api):
    world.add_everything(api)
    other, values = api.as_athlete("other"), world.parameters(api)
    body_of = {
        "mode": "car",
        "name": "Taken",
        "version": 1,
        "geometry": world.line_string(world.LINE),
    }
    schemas = api.get("/openapi.json")["components"]["schemas"]
    before = world.read_everything(api, values)
    for method, path, operation in world.operations(api):
        only_asks = method == "GET" or path.endswith("/leaderboard") or path.startswith("/match/")
        if "{" in path and not only_asks:
            model = re.search(r"schemas/(\w+)", str(operation.get("requestBody")))
            fields = schemas[model[1]]["properties"] if model else {}
            body = {name: value for name, value in body_of.items() if name in fields}
            for url in world.urls(path, operation, values):
                assert other.raw(method, url, json=body).status_code in (403, 404), (method, url)
    api.settle()
    assert world.read_everything(api, values) == before


@pytest.mark.parametrize("path", ["/v1/activities", "/v1/imports"])
def test_an_athlete_cannot_act_as_another(api, path):
    assert api.as_athlete("a").post(path, b"<gpx/>", athlete="b", expect=403)["code"] == "forbidden"


def test_a_token_is_stored_as_a_hash_and_can_be_revoked(api):
    made = api.post("/v1/tokens", {"athlete": "a"}, expect=201)
    with api.db.connect() as tx:
        stored = tx.exec_driver_sql("SELECT * FROM tokens").one()
    assert made["token"] not in str(stored) + str(api.all("/v1/tokens"))
    athlete = Client(api.http, made["token"])
    athlete.get("/v1/activities")
    api.delete(f"/v1/tokens/{made['id']}")
    assert athlete.get("/v1/activities", expect=401)["code"] == "unauthorized"
