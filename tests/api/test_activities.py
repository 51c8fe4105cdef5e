from dataclasses import replace

import numpy as np
import pytest
import sqlalchemy as sa

from tests.rides import LINE, ROAD, exact_ride, ride
from trodden.formats.read import read_track
from trodden.formats.write import write_tracks
from trodden.kernels.geo import Plane

GPX = write_tracks([ride()], "gpx")


def stored_rows(api):
    with api.db.connect() as tx:
        return sum(tx.scalar(sa.text(f"SELECT count(*) FROM {t}")) for t in ("activities", "files"))


def test_an_upload_is_described_and_comes_back_whole(api):
    track = ride(ele_m=np.linspace(200, 260, len(ROAD)))
    sent = write_tracks([track], "gpx")
    made = api.upload(sent, name="Col", expect=201)
    assert made["start_time"] == "2024-05-01T08:00:00Z"
    assert (made["fix_count"], made["visibility"], made["vehicle"]) == (len(track), "private", "a")
    assert made["distance_m"] == pytest.approx(1200, rel=0.02)
    path = f"/v1/activities/{made['id']}"
    streams = api.get(f"{path}/streams")
    assert np.column_stack([streams["lon"], streams["lat"]]) == pytest.approx(
        track.lon_lat, abs=1e-7
    )
    assert streams["ele_m"] == pytest.approx(track.ele_m, abs=0.01)
    assert streams["time"][1] == "2024-05-01T08:00:01Z"
    assert api.raw("GET", f"{path}/export?format=original").content == sent
    for format in ("gpx", "geojson", "csv"):
        exported = read_track(api.raw("GET", f"{path}/export?format={format}").content)
        assert exported.lon_lat == pytest.approx(track.lon_lat, abs=1e-7)


def test_a_file_can_be_a_multipart_field(api):
    sent = api.raw("POST", "/v1/activities?athlete=a", files={"file": ("ride.gpx", GPX)})
    assert sent.status_code == 201
    assert (
        api.raw("GET", f"/v1/activities/{sent.json()['id']}/export?format=original").content == GPX
    )
    misnamed = api.raw("POST", "/v1/activities?athlete=a", files={"gpx": ("ride.gpx", GPX)})
    assert (misnamed.status_code, misnamed.json()["code"]) == (422, "no_file")


def test_the_same_fixes_in_another_format_are_a_duplicate_for_that_athlete_alone(api):
    first = api.upload(GPX)
    rounded = replace(ride(), lon_lat=ride().lon_lat.round(5))
    assert api.upload(write_tracks([rounded], "csv"), expect=200)["id"] == first["id"]
    api.upload(GPX, athlete="b", expect=201)


def test_a_second_receiver_is_no_duplicate(api):
    api.upload(exact_ride())
    api.upload(ride(speed_mps=8.0), expect=201)


def test_a_drive_without_positions_is_a_duplicate_only_if_its_speeds_agree(api):
    def drive(speed):
        return ("t_s,speed_mps\n" + "".join(f"{t},{speed}\n" for t in range(100))).encode()

    made = api.upload(drive(10), sport="drive", expect=201)
    assert (made["start_time"], made["distance_m"]) == (None, 990)
    assert api.get(f"/v1/activities/{made['id']}/streams")["lon"] == [None] * 100
    api.upload(drive(11), sport="drive", expect=201)
    api.upload(drive(10), sport="drive", expect=200)


@pytest.mark.parametrize(
    ("body", "code"),
    [
        (b"", "unreadable_file"),
        (b"\x89PNG\r\n\x1a\n\0\0\0", "unreadable_file"),
        (GPX[:2000], "unreadable_file"),
        (b"<gpx><trk><trkseg/></trk></gpx>", "no_positions"),
        (GPX.replace(b'lat="45', b'lat="95'), "unreadable_file"),
        (
            b'<!DOCTYPE gpx [<!ENTITY a "b">]><gpx><trk><name>&a;</name></trk></gpx>',
            "unreadable_file",
        ),
    ],
    ids=["empty", "picture", "cut short", "no fixes", "off the globe", "entity"],
)
def test_a_bad_file_is_refused_and_nothing_is_stored(api, body, code):
    assert api.upload(body, expect=422)["code"] == code
    assert stored_rows(api) == 0


def test_an_oversized_body_is_refused_before_it_is_read(api):
    claimed = {"Content-Length": str(2**40)}
    answer = api.raw("POST", "/v1/activities?athlete=a", claimed, content=b"<gpx>")
    assert (answer.status_code, answer.json()["code"]) == (413, "too_large")
    endless = (b" " * 2**20 for _ in range(40))
    answer = api.raw("POST", "/v1/segments", {"Content-Type": "application/json"}, content=endless)
    assert answer.status_code == 413


def test_deleting_takes_the_file_and_the_efforts(api):
    segment, made = api.segment(LINE), api.upload(GPX)
    api.delete(f"/v1/activities/{made['id']}")
    assert stored_rows(api) == 0
    assert api.all(f"/v1/segments/{segment['id']}/efforts") == []


def test_lists_filter_and_page(api):
    here = [api.upload(ride(day), athlete="ab"[day % 2])["id"] for day in range(5)]
    fiji = api.upload(ride(9, plane=Plane(179.9985, -16.8)), sport="run", external_id="x")["id"]

    def ids(**filters):
        return [each["id"] for each in api.all("/v1/activities", limit=2, **filters)]

    assert ids() == [*here, fiji]
    assert ids(order="newest", athlete="b") == [here[3], here[1]]
    assert ids(bbox="5,45,6,46") == here
    assert ids(sport="run") == ids(external_id="x") == [fiji]
    assert ids(bbox="179,-17,-179,-16") == ids(bbox="-180,-17,-179,-16") == [fiji]
    assert ids(since="2024-05-02", until="2024-05-03") == here[1:3]
    assert ids(until="2024-05-01", timezone="Pacific/Honolulu") == here[:2]


@pytest.mark.parametrize(
    "query",
    [
        "after=x",
        "after=1_2",
        f"after={10**30}",
        "limit=1001",
        "bbox=1,2,3",
        "bbox=0,nan,1,1",
        "since=May",
        "timezone=Mars/Olympus",
        "athlete=%00",
        "until=9999-12-31",
    ],
)
def test_a_bad_filter_is_named(api, query):
    answer = api.raw("GET", f"/v1/activities?{query}")
    assert (answer.status_code, answer.headers["content-type"]) == (422, "application/problem+json")


def test_all_that_derives_from_an_activity_follows_its_changes(api):
    board = f"/v1/segments/{api.segment(LINE)['id']}/leaderboard"
    made = api.upload(GPX)
    path, [effort] = f"/v1/activities/{made['id']}", made["efforts"]
    api.patch(path, {"visibility": "public", "name": "Renamed"})
    assert [each["id"] for each in api.get(board)["items"]] == [effort["id"]]

    cropped = api.patch(path, {"crop": [10, 160]})
    assert (cropped["fix_count"], cropped["start_time"]) == (151, "2024-05-01T08:00:10Z")
    assert cropped["efforts"][0]["id"] == effort["id"]
    assert cropped["efforts"][0]["start_index"] == effort["start_index"] - 10
    assert len(api.get(f"{path}/streams")["lon"]) == 151
    assert api.raw("GET", f"{path}/export?format=original").content == GPX
    api.upload(GPX, expect=200)

    assert api.patch(path, {"crop": [80, 160]})["efforts"] == []
    assert len(api.patch(path, {"crop": None})["efforts"]) == 1
    assert api.patch(path, {"sport": "run"})["efforts"] == api.get(board)["items"] == []
    api.patch(path, {"crop": [5, 10_000]}, expect=422)
    api.patch(path, {"sport": None}, expect=422)


def test_an_external_id_names_one_activity_of_an_athlete(api):
    api.upload(ride(0), external_id="x")
    api.upload(ride(0), external_id="x", expect=200)
    assert api.upload(ride(1), external_id="x", expect=409)["code"] == "external_id_taken"
    api.upload(ride(1), athlete="b", external_id="x", expect=201)
