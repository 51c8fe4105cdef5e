"""Upgrading mends what version 0.2.0 left behind. `record.py` tells what that is."""

from pathlib import Path

import pytest
from fastapi.testclient import TestClient

from tests.privacy import traces
from tests.rides import ride
from tests.service import ADMIN_TOKEN, Client
from trodden.formats.read import read_track
from trodden.main import create_app
from trodden.store.postgres import backups
from trodden.store.postgres.database import connect


@pytest.fixture(scope="module")
def upgraded(new_database):
    with Path(__file__).with_name("0011.backup").open("rb") as file:
        backups.restore(connect(url := new_database()), file)
    with TestClient(create_app(url, ADMIN_TOKEN)) as http:
        yield Client(http, db=http.app.state.db)


def days_in_originals(api, athlete):
    paths = [f"/v1/activities/{each['id']}" for each in api.all("/v1/activities", athlete=athlete)]
    tracks = [
        read_track(api.raw("GET", f"{path}/export?format=original").content) for path in paths
    ]
    return [len(set(track.time_s // 86_400)) for track in tracks]


def test_a_deleted_athlete_is_gone_and_their_segment_is_in_the_feed(upgraded):
    assert traces.holding_text(upgraded.db, "rider-0") == set()
    candidates = upgraded.all("/v1/repairs")[-1]["candidates"]
    assert {each["method"] for each in candidates} == {"dba", "robust", "ridge"}
    feed = upgraded.get("/v1/events", limit=1000)["items"]
    assert [each["data"].get("name") for each in feed].count("Left behind") == 1


def test_an_old_shapes_job_goes_with_its_athlete(upgraded):
    assert len(upgraded.all("/v1/jobs", kind="shapes")) == 1
    upgraded.delete("/v1/athletes/rider-1")
    assert upgraded.all("/v1/jobs", kind="shapes") == []


def test_histories_stay_until_a_day_of_theirs_is_deleted(upgraded):
    assert days_in_originals(upgraded, "bereft") == [1, 1]
    assert days_in_originals(upgraded, "whole") == [2, 2, 3]
    upgraded.delete(f"/v1/activities/{upgraded.all('/v1/activities', athlete='whole')[0]['id']}")
    assert days_in_originals(upgraded, "whole") == [1, 1]


def test_a_batch_knows_what_it_applied_and_undid(upgraded):
    accepted = upgraded.all("/v1/repairs", state="accepted")
    assert [each["batch_action"] for each in accepted] == ["undone", None]


def test_the_end_of_a_cropped_recording_is_known(upgraded):
    whole = ride(2)
    upgraded.upload(whole.taken(whole.time_s.argsort()[-10:]), "rider-2", expect=200)


def test_an_old_flag_outlives_its_activity(upgraded):
    upgraded.delete(f"/v1/activities/{upgraded.all('/v1/activities', athlete='rider-3')[0]['id']}")
    assert "car" in [each["flag"] for each in upgraded.upload(ride(3), "rider-3")["efforts"]]


def test_a_name_that_is_now_refused_can_still_be_read_and_deleted(upgraded):
    assert len(upgraded.all("/v1/activities", athlete="cal ")) == 1
    upgraded.delete("/v1/athletes/cal%20", expect=204)
