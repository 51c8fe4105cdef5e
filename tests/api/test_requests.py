"""Requests as different clients write them, and bodies that are slow or large."""

import asyncio
import json
import re
from contextlib import AsyncExitStack

import httpx
import numpy as np

from tests import world
from tests.rides import LINE, ride
from tests.service import ADMIN_TOKEN, line_string
from trodden.api.http import bodies, overload


def test_a_body_with_nothing_required_may_be_left_out(api):
    assert api.post("/v1/tokens", expect=201)["athlete"] is None
    batch = api.wait(api.post("/v1/batch-repairs", expect=202))
    assert not batch["result"]["applied"]
    api.delete(f"/v1/batch-repairs/{batch['id']}")
    assert api.all("/v1/batch-repairs") == []


def test_a_token_for_an_athlete_named_in_the_url_is_no_admins(api):
    assert api.post("/v1/tokens", {}, athlete="a")["athlete"] == "a"
    api.post("/v1/tokens", {}, athlete="", expect=422)


def test_an_empty_parameter_is_left_out_unless_it_says_whose(api):
    segment = api.segment(LINE)
    assert api.get("/v1/segments", after="", limit=1, sport="", bbox="")["items"] == [segment]
    assert api.get("/v1/events", after="")["items"]
    api.get("/v1/activities", athlete="", expect=422)
    api.get("/v1/activities", external_id="", expect=422)


def test_every_route_refuses_an_unknown_query_parameter(api):
    for method, path, _ in world.operations(api):
        if not path.startswith(("/match/", "/nearest/")):
            refusal = api.call(method, re.sub(r"{\w+}", "1", path), athelete="x", expect=422)
            assert "no query parameter `athelete`" in refusal["detail"], (method, path)
    api.get("/v1/activities", athelete="", expect=422)
    refusal = api.post("/v1/activities", b"<gpx/>", athlete="a", visiblity="public", expect=422)
    assert "Did you mean `visibility`?" in refusal["detail"]


def test_a_list_that_comes_whole_takes_the_parameters_of_any_list(api):
    path = f"/v1/activities/{api.upload(ride())['id']}/near-misses"
    assert api.get(path, limit=1000, after="") == {"items": [], "next": None}


def test_an_unknown_osrm_option_is_refused_as_osrm_does_it(api):
    refusal = api.get("/match/v1/driving/5.72,45.19;5.73,45.19", radius="5;5", expect=400)
    assert refusal["code"] == "InvalidQuery"


def test_json_needs_no_content_type_and_unused_parts_of_geojson_are_ignored(api):
    timed = np.column_stack([LINE, np.ones(len(LINE)), np.arange(len(LINE))])
    body = {"lines": [{**line_string(timed), "bbox": [5, 45, 6, 46]}], "method": None}
    averaged = api.post("/v1/average", json.dumps(body).encode())["geometry"]["coordinates"]
    np.testing.assert_allclose(averaged[0][:2], LINE[0], atol=1e-5)


def test_json_may_start_with_a_byte_order_mark(api):
    assert api.post("/v1/tokens", '{"athlete": "Zoë"}'.encode("utf-8-sig"))["athlete"] == "Zoë"


def test_json_nested_too_deep_is_refused(api):
    assert "recursion limit" in api.post("/v1/average", b"[" * 100_000, expect=422)["detail"]


def test_json_may_come_with_curls_default_content_type(api):
    as_curl = {"Content-Type": "application/x-www-form-urlencoded"}
    answer = api.raw("POST", "/v1/tokens", as_curl, content='{"athlete": "a"}')
    assert answer.json()["athlete"] == "a"


def test_a_line_of_bad_points_is_refused_at_the_first(api):
    body = {"lines": [{"type": "LineString", "coordinates": [None] * 5}]}
    assert api.post("/v1/average", body, expect=422)["detail"].count("coordinates") == 1


def in_the_apps_loop(api, talk):
    """What `talk` gives, when it has a client whose bodies can pause."""

    async def run():
        async with httpx.AsyncClient(
            transport=httpx.ASGITransport(api.http.app),
            base_url="http://trodden",
            headers={"Authorization": f"Bearer {ADMIN_TOKEN}"},
        ) as http:
            return await talk(http)

    return api.http.portal.call(run)


def test_an_upload_that_falls_silent_gives_up_its_place(api, monkeypatch):
    async def silent():
        yield b"<gpx"
        await asyncio.Event().wait()

    monkeypatch.setattr(bodies, "MAX_PAUSE_S", 0.01)
    monkeypatch.setattr(overload, "ADMITTED", 1)
    for _ in range(2):
        cut = in_the_apps_loop(
            api, lambda http: http.post("/v1/activities?athlete=a", content=silent())
        )
        assert (cut.status_code, cut.json()["code"]) == (408, "timeout")


def test_only_a_few_large_json_bodies_are_parsed_at_once(api, monkeypatch):
    monkeypatch.setattr(overload, "MAX_WAIT_S", 0.01)
    large = b"{}" + b" " * bodies.LARGE_JSON_BYTES

    async def talk(http):
        async with AsyncExitStack() as others:
            for _ in range(overload.RUNNING):
                await others.enter_async_context(api.http.app.state.concurrency.parsing())
            meanwhile = [await http.post("/v1/tokens", content=each) for each in (large, b"{}")]
        return meanwhile + [await http.post("/v1/tokens", content=large) for _ in range(2)]

    answers = in_the_apps_loop(api, talk)
    assert [each.status_code for each in answers] == [503, 201, 201, 201]
    assert (answers[0].json()["code"], answers[0].headers["Retry-After"]) == ("overloaded", "2")
