"""Sending anything twice, in any order or overlap, equals sending it once."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest

from tests.activities.test_imports import LeavingAfter, stored_files
from tests.formats import samples
from tests.rides import DAY_S, LINE, ROAD, ride
from trodden.formats.output.cells import time_cells
from trodden.formats.read import read_track
from trodden.formats.write import write_tracks
from trodden.services.activities import imports
from trodden.services.jobs import Interrupted
from trodden.simulate.tracks import MAY_MORNING_S

RIDE = samples.ride(road=ROAD)
BARE = replace(RIDE, channels={}, lon_lat=RIDE.lon_lat.round(6))
DAYS = [ride(day, every_s=5) for day in range(3)]


def part(track, first, stop):
    return track.taken(np.arange(len(track))[first:stop])


def without(track, first, stop):
    return track.taken(np.delete(np.arange(len(track)), slice(first, stop)))


def written(track, format="gpx"):
    return write_tracks([track], format)


def history(*tracks):
    """As Google's Records.json."""
    places = [
        {"timestamp": time, "longitudeE7": round(lon * 1e7), "latitudeE7": round(lat * 1e7)}
        for track in tracks
        for time, (lon, lat) in zip(time_cells(track), track.lon_lat.tolist(), strict=True)
    ]
    return json.dumps({"locations": places}).encode()


def imported(api, data, athlete="a", **params):
    return api.wait(api.post("/v1/imports", data, athlete=athlete, **params))


def undo(api, job):
    return api.wait(api.delete(f"/v1/imports/{job['id']}"))["result"]["deleted"]


def original(api, activity):
    return api.raw("GET", f"/v1/activities/{activity['id']}/export?format=original").content


def fix_counts(api, athlete="a"):
    return [each["fix_count"] for each in api.all("/v1/activities", athlete=athlete)]


def held(api, athlete):
    """Each activity's fixes, readings and efforts."""
    return [
        (
            api.get(f"/v1/activities/{each['id']}/streams"),
            each["distance_m"],
            [effort["elapsed_s"] for effort in each["efforts"]],
        )
        for each in api.all("/v1/activities", athlete=athlete)
    ]


def test_overlapping_parts_in_any_order_by_upload_or_import_equal_the_whole(api):
    api.segment(LINE)
    api.upload(written(RIDE), "once")
    once = held(api, "once")
    assert once[0][2]
    parts = written(part(RIDE, 0, 110)), written(part(RIDE, 60, None)), written(part(RIDE, 80, 95))
    for number, order in enumerate(permutations(parts)):
        for turn, data in enumerate(order * 2):
            if (number + turn) % 2:
                api.upload(data, str(number))
            else:
                imported(api, data, str(number), sport="ride")
        assert held(api, str(number)) == once


def test_parts_that_arrive_together_equal_the_whole(api):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(api.upload, [part(RIDE, first, first + 113) for first in (0, 20, 40, 60)]))
    assert fix_counts(api) == [len(RIDE)]


def test_a_track_that_bridges_two_activities_adds_only_what_lies_between(api):
    for first, stop in (0, 40), (100, None), (20, 120), (0, None):
        api.upload(part(RIDE, first, stop))
    assert (len(fix_counts(api)), sum(fix_counts(api))) == (2, len(RIDE))


@pytest.mark.parametrize("inner_rows", [np.r_[70:90], np.r_[70:90, 140:150]], ids=["in", "across"])
def test_an_activity_in_anothers_pause_loses_and_doubles_no_fix(api, inner_rows):
    parts = RIDE.taken(np.r_[30:50, 110:125]), RIDE.taken(inner_rows)
    for athlete, order in ("a", parts), ("b", parts[::-1]):
        for each in *order, RIDE, RIDE:
            api.upload(each, athlete)
        assert (len(fix_counts(api, athlete)), sum(fix_counts(api, athlete))) == (2, len(RIDE))


def test_a_ride_does_not_grow_into_a_longer_recording_of_another_sport(api):
    api.upload(part(RIDE, 50, 100))
    assert api.upload(RIDE, sport="drive", expect=201)["sport"] == "drive"
    api.upload(RIDE, sport="drive", expect=200)
    assert fix_counts(api) == [60, 45, len(RIDE) - 105]


def test_a_fit_file_and_its_gpx_give_the_same_in_either_order(api):
    files = written(BARE), samples.as_fit(RIDE)
    for athlete, order in ("a", files), ("b", files[::-1]):
        api.upload(order[0], athlete, None, expect=201)
        activity = api.upload(order[1], athlete, None, expect=200)
        assert (activity["sport"], original(api, activity)) == ("ride", files[1])
    assert held(api, "a") == held(api, "b")
    assert held(api, "a")[0][0]["heart_rate_bpm"] == RIDE.channels["heart_rate_bpm"].tolist()


def test_a_zip_with_two_copies_of_a_ride_gives_one_effort_with_all_sensors(api):
    api.segment(LINE)
    copies = {"a.gpx": written(part(BARE, 0, 100)), "a.fit": samples.as_fit(RIDE)}
    result = imported(api, samples.zipped(copies), sport="ride")["result"]
    assert (result["imported"], result["duplicates"], result["updated"]) == (1, 1, 1)
    [(streams, _, efforts)] = held(api, "a")
    assert len(efforts) == 1 and None not in streams["cadence_rpm"]


def test_a_ride_that_is_sent_again_as_private_becomes_private_and_stays_so(api):
    board = f"/v1/segments/{api.segment(LINE)['id']}/leaderboard"
    api.upload(RIDE, visibility="public")
    imported(api, written(RIDE))
    assert api.upload(RIDE)["visibility"] == "public"
    assert api.upload(RIDE, visibility="private", expect=200)["visibility"] == "private"
    assert api.upload(RIDE, visibility="public", expect=200)["visibility"] == "private"
    assert api.get(board)["items"] == []


def test_fixes_that_were_never_sent_as_public_are_not_published(api):
    api.upload(part(RIDE, 50, None), visibility="public")
    assert api.upload(part(RIDE, 30, None), visibility="public")["visibility"] == "public"
    assert api.upload(RIDE)["visibility"] == "private"


def test_a_stretch_that_was_cut_out_of_a_public_ride_is_not_published(api):
    api.upload(without(RIDE, 60, 100), visibility="public")
    whole = api.upload(RIDE)
    assert (whole["fix_count"], whole["visibility"]) == (len(RIDE), "private")


def test_an_upload_gives_its_external_id_to_the_imported_copy(api):
    imported(api, written(RIDE))
    api.upload(RIDE, external_id="x", expect=200)
    assert len(api.all("/v1/activities", external_id="x")) == 1


def test_a_crop_stays_on_its_fixes_as_the_recording_grows(api):
    made = api.upload(part(RIDE, 50, 100))
    api.patch(f"/v1/activities/{made['id']}", {"crop": [10, 49]})
    assert api.upload(RIDE)["crop"] == [60, len(RIDE) - 1]


def history_table(*tracks):
    return written(read_track(history(*tracks)), "csv")


@pytest.mark.parametrize("write", [history, history_table])
def test_a_history_exported_at_noon_and_later_counts_each_journey_once(api, write):
    evening = ride(5, ROAD[::-1], start_s=MAY_MORNING_S + DAY_S + 9 * 3600, every_s=5)
    noon, later = write(*DAYS[:2]), write(*DAYS[:2], evening, DAYS[2])
    imported(api, later, "once")
    imported(api, noon)
    corrected = api.all("/v1/athletes/a/legs")[-1]
    api.put(f"/v1/legs/{corrected['id']}/label", {"mode": "bus"})
    imported(api, later)
    assert held(api, "a") == held(api, "once")
    legs = api.all("/v1/athletes/a/legs")
    assert len(legs) == len(api.all("/v1/athletes/once/legs"))
    assert [leg["start_time"] for leg in legs if leg["corrected"]] == [corrected["start_time"]]


def test_importing_ones_own_export_changes_nothing_though_activities_are_cropped(api):
    drive = b"t_s,speed_mps\n" + b"".join(b"%d,%d\n" % (t, t % 7) for t in range(200))
    plan = replace(ride(2), time_s=None)
    for data, sport in (RIDE, "ride"), (drive, "drive"), (plan, "planned"):
        made = api.upload(data, sport=sport, visibility="public")
        api.patch(f"/v1/activities/{made['id']}", {"crop": [20, 120]})
    before = api.all("/v1/activities")
    result = imported(api, api.raw("GET", "/v1/athletes/a/export").content)["result"]
    assert (result["duplicates"], result["updated"]) == (3, 0)
    assert api.all("/v1/activities") == before


def test_an_undo_leaves_what_was_also_uploaded_or_imported_again(api):
    first = imported(api, history(*DAYS))
    api.upload(history(DAYS[0]), expect=200)
    second = imported(api, history(DAYS[1]))
    assert (undo(api, first), len(fix_counts(api))) == (1, 2)
    assert (undo(api, second), len(fix_counts(api))) == (1, 1)


def test_the_file_of_an_undone_import_stays_and_goes_with_its_activity(api):
    job = imported(api, written(RIDE))
    made = api.upload(RIDE, expect=200)
    assert (undo(api, job), original(api, made)) == (0, written(RIDE))
    api.delete(f"/v1/activities/{made['id']}")
    assert stored_files(api) == 0


def test_an_undo_takes_back_the_fixes_that_only_its_import_brought(api):
    segment = api.segment(LINE)
    made = api.upload(part(RIDE, 60, 100))
    job = imported(api, written(RIDE), sport="ride")
    assert (fix_counts(api), undo(api, job), fix_counts(api)) == ([len(RIDE)], 0, [40])
    assert api.all(f"/v1/segments/{segment['id']}/efforts") == []
    assert original(api, made) == written(part(RIDE, 60, 100))


def test_no_original_holds_the_fixes_of_two_imports_that_are_undone(api):
    first = imported(api, written(RIDE), sport="ride")
    made = api.upload(part(RIDE, 60, 100))
    second = imported(api, written(RIDE), sport="ride")
    assert (undo(api, first), undo(api, second)) == (0, 0)
    assert len(read_track(original(api, made))) == 40


def test_a_deleted_day_is_in_no_other_days_original(api):
    imported(api, history(*DAYS[:2]))
    imported(api, history(*DAYS))
    kept = api.upload(RIDE, "b")
    first, *others = api.all("/v1/activities", athlete="a")
    assert original(api, others[1]) == history(*DAYS)
    api.delete(f"/v1/activities/{first['id']}")
    for activity, day in zip(others, DAYS[1:], strict=True):
        samples.assert_same_fixes(read_track(original(api, activity)), day)
    assert original(api, kept) == written(RIDE)


def test_a_day_that_is_deleted_during_its_import_is_in_no_later_days_original(api, monkeypatch):
    monkeypatch.setattr(imports, "CHUNK_TRACKS", 1)
    api.post("/v1/imports", history(*DAYS), athlete="a")
    with pytest.raises(Interrupted):
        api.step(LeavingAfter(2))
    [first] = api.all("/v1/activities")
    api.delete(f"/v1/activities/{first['id']}")
    api.settle()
    originals = [read_track(original(api, each)) for each in api.all("/v1/activities")]
    assert (list(map(len, originals)), stored_files(api)) == (list(map(len, DAYS[1:])), 0)


@pytest.mark.parametrize("name", ["cal ", " cal", "   ", "cal\u00a0", "\ufeffcal"])
def test_a_name_with_space_at_an_end_is_refused(api, name):
    for path in ("/v1/activities", "/v1/imports"):
        assert "space" in api.post(path, written(RIDE), athlete=name, expect=422)["detail"]
    api.post("/v1/tokens", {"athlete": name}, expect=422)
    api.post("/v1/privacy-zones", {"athlete": name, "lon": 1, "lat": 2}, expect=422)
