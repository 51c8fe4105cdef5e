"""Walks the OpenAPI schema, so that a new route is held to these rules without being listed."""

import re
from pathlib import Path

import pytest

from tests import world
from tests.rides import LINE, ride
from tests.service import Client, line_string

WITHOUT_TOKEN = {"GET /healthz", "GET /readyz"}
OPEN_TO_ATHLETES = set(Path(__file__).with_name("open_to_athletes.txt").read_text().splitlines())
SOURCES = [{"kind": "segment_elevation"}, {"kind": "activity_speed"}, {"kind": "weekly_distance"}]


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


def seen_by(athlete, values):
    answers = world.read_everything(athlete, values)
    for url, (status, body) in answers.items():
        if "/leaderboard" in url:
            answers[url] = status, re.sub(rb'"hidden":\d+', b"", body)
    for source in SOURCES:
        search = {"shape": [0, 1], "source": source, "k": 100}
        answers[source["kind"]] = athlete.post("/v1/shapes/search", search)
    return answers


@pytest.mark.parametrize("visibility", ["private", "public"])
def test_drawing_a_segment_tells_nothing_of_who_went_there_in_private(api, visibility):
    curious = api.as_athlete("curious")
    curious.upload(ride(1), "curious")

    def learnt(line):
        body = {"name": "A drive", "sport": "ride", "geometry": line_string(line)}
        segment = curious.post("/v1/segments", body | {"visibility": visibility})
        job = curious.wait(segment["job_id"])
        board = curious.get(f"/v1/segments/{segment['id']}/leaderboard")
        return job["done"], job["total"], job["result"], board["hidden"]

    alone = learnt(LINE)
    api.upload(ride(2), "shy")
    assert learnt(LINE) == alone == (*learnt(LINE + 1)[:3], 1)


def test_an_athletes_private_data_changes_nothing_that_another_can_read(api):
    world.add_shared(api)
    world.add_private(api)
    other, values = api.as_athlete("other"), world.parameters(api)
    other.upload(ride(10), "other", external_id="secret", expect=201)
    api.settle()
    beside_it = seen_by(other, values)
    api.delete(f"/v1/athletes/{world.OWNER}")
    api.settle()
    assert seen_by(other, values) == beside_it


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
        if method != "GET" and "{" in path and not path.endswith("/leaderboard"):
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
