"""Deletion and repetition, over every route that writes and every table in the database."""

import threading
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from tests import world
from tests.privacy import traces, writes
from tests.rides import ride
from tests.service import Client
from trodden.domain.access import ADMIN
from trodden.kernels.geo import Plane
from trodden.services import heat, tokens
from trodden.services.activities import athletes
from trodden.services.shapes import shape_jobs
from trodden.simulate.tracks import FOOTHILLS
from trodden.store import shapes
from trodden.store.activities import deletions

NAME = "Zebedee Quux"
# Nobody else has been anywhere near, and no other number in the database falls in this range.
HOME, LONGITUDES = Plane(171.2345, 45.19), (171.2, 171.3)
THEIRS = writes.fields(NAME, HOME, NAME)

# Each of these is a request for one more. Any other route must be safe to repeat.
MAKE_ANOTHER = {
    "POST /v1/areas",
    "POST /v1/batch-repairs",
    "POST /v1/driver-models",
    "POST /v1/map-audits",
    "POST /v1/mode-models",
    "POST /v1/privacy-zones",
    "POST /v1/segments/{segment_id}/repairs",
    "POST /v1/tokens",
    "POST /v1/webhooks",
}
# These put a new version, with new ids, in the place of the old.
REPLACE = {"POST /v1/networks", "POST /v1/transit-stops"}
# The small world has nothing that these would succeed on. Their own tests send them.
REFUSED = {"DELETE /v1/driver-models/{model_id}", "POST /match/v1/{profile}"}


def traces_of_them(api):
    found = traces.holding_text(api.db, NAME) | traces.holding_longitude(api.db, *LONGITUDES)
    return found | traces.holding_heat(api.db, **world.tile_at((HOME.lon, HOME.lat), 4))


def test_after_a_deletion_no_table_holds_the_athletes_name_or_positions(api, monkeypatch):
    monkeypatch.setattr(shape_jobs, "AT_ONCE_S", 0)
    api.wait(api.post("/v1/networks", writes.FILES["/v1/networks"]()))
    them = api.as_athlete(NAME)
    for day in range(8):
        them.upload(ride(day, plane=HOME), NAME, visibility="public")
    them.upload(ride(9), NAME, "drive", name=NAME)
    them.all(f"/v1/athletes/{NAME}/legs")
    for client, given in (them, THEIRS), (api, writes.fields("Neutral", FOOTHILLS, None)):
        for write in writes.writes(api, given):
            if write.method != "DELETE":
                write.send_until_taken(client)
                api.settle()
    api.post("/v1/shapes/search", {"shape": [0, 1], "source": {"kind": "weekly_distance"}})
    api.settle()
    them.post("/v1/imports", THEIRS["file"])
    heat.fold(api.db, threading.Event())
    before = traces_of_them(api)
    assert before >= {"standings.athlete", "best_times.athlete", "heat_traces.cells"}
    assert before >= {"heat_sums.athlete", "heat_sums.cells"}
    assert before >= {"activities.fixes", "file_chunks.data", "jobs.result", "legs.line"}
    them.delete(f"/v1/athletes/{NAME}")
    api.settle()
    assert traces_of_them(api) == set()


@pytest.mark.parametrize("sender", [NAME, None], ids=["athlete", "admin"])
def test_no_request_that_is_under_way_outlives_its_athlete(api, monkeypatch, sender):
    def deleted_once_admitted(db, token, scope_of=tokens.scope_of):
        scope = scope_of(db, token)
        athletes.delete(db, ADMIN, NAME)
        return scope

    monkeypatch.setattr(tokens, "scope_of", deleted_once_admitted)
    refused = set()
    for write in writes.writes(api, THEIRS, about_stored_things=False):
        sent = {**(write.options["params"] or {}), **write.options.get("json", {})}
        if sender or "athlete" in sent:
            api.as_athlete(NAME)
            client = Client(api.http, api.post("/v1/tokens", {"athlete": sender})["token"])
            if write.send(client, write.urls[0]).json().get("code") == "athlete_deleted":
                refused.add(write.route)
    api.settle()
    assert refused >= {"POST /v1/activities", "POST /v1/imports", "POST /v1/privacy-zones"}
    assert traces_of_them(api) == set()


def test_a_request_that_begins_during_a_deletion_does_not_outlive_it(api, monkeypatch):
    api.as_athlete(NAME)
    monkeypatch.setattr(deletions, "shut_out", lambda *_: None)  # That step is already past.
    with ThreadPoolExecutor(1) as pool, deletions.guarded(), api.db.begin() as tx:
        shapes.add(tx, NAME, "Late", [0, 1])
        deleting = pool.submit(athletes.delete, api.db, ADMIN, NAME)
        wait([deleting], timeout=0.5)
    deleting.result()
    assert traces_of_them(api) == set()


def test_sending_any_request_twice_equals_sending_it_once(api):
    world.add_everything(api)
    # Three routes each use up a suggestion.
    for day in range(20, 26):
        api.upload(ride(day, plane=Plane(7 + day % 2, 46)), world.OWNER)
    refused, doubled = set(), {}
    for write in writes.writes(api, writes.fields("Again", FOOTHILLS, world.OWNER)):
        if (url := write.send_until_taken(api)) is None:
            refused.add(write.route)
            continue
        api.settle()
        once = traces.contents(api.db)
        assert not write.send(api, url).is_server_error, url
        api.settle()
        compared = slice(2 if write.route in REPLACE else None)
        twice = {table[compared] for table in traces.contents(api.db)}
        if changed := {table[0] for table in twice - {table[compared] for table in once}}:
            doubled[write.route] = changed
    assert {route: doubled[route] for route in doubled.keys() - MAKE_ANOTHER} == {}
    assert "POST /v1/tokens" in doubled, "the comparison sees a second row"
    assert refused - REFUSED == set()
