"""An activity's figures, and the sport of one that names none."""

from dataclasses import replace

import numpy as np
import pytest
import sqlalchemy as sa

import trodden
from tests.formats.samples import as_fit, ride
from tests.journeys import displaced, journey, road
from tests.rides import LINE, ROAD
from trodden.formats.write import write_tracks
from trodden.services.activities.figures import update_figures
from trodden.store import files

FIGURES = ("distance_m", "elapsed_s", "moving_s", "ascent_m", "descent_m")


def figures(activity):
    return [activity[name] for name in FIGURES]


def test_a_distance_is_the_same_wherever_it_is_shown(api):
    drive = displaced(journey(road(9000), stops=[(3000, 40)], speed_mps=15), [50, 51], (0, 4000))
    data = write_tracks([replace(drive, ele_m=np.linspace(0, 90, len(drive)))], "gpx")
    made = api.upload(data, sport="drive")
    summary = trodden.summarize(trodden.read(data), "drive")
    assert figures(made) == pytest.approx([getattr(summary, name) for name in FIGURES], rel=1e-4)
    assert figures(made) == pytest.approx([9000, 640, 600, 85, 0], rel=0.02)
    path = f"/v1/activities/{made['id']}"
    shown = [
        api.get(f"{path}/streams")["along_m"][-1],
        sum(leg["distance_m"] for leg in api.all(f"{path}/legs")),
        api.get(f"{path}/driver-profile")["distance_m"],
        trodden.drivers.summarise(trodden.read(data)).driving.distance_m,
    ]
    assert shown == pytest.approx([made["distance_m"]] * 4, abs=0.1)


def test_a_sport_is_inferred_and_said_until_a_person_names_one(api):
    api.segment(LINE)
    track = ride(road=ROAD)
    made = api.upload(track, sport=None)
    assert (made["sport"], made["sport_inferred"], len(made["efforts"])) == ("ride", True, 1)
    assert made["warnings"] == ["The file names no sport; `ride` was inferred from the motion."]

    path = f"/v1/activities/{made['id']}"
    too_short = api.patch(path, {"crop": [0, 20]})
    assert (too_short["sport"], too_short["warnings"]) == ("other", [])
    assert api.patch(path, {"crop": None})["sport"] == "ride"

    named = api.patch(path, {"sport": "other"})
    assert (named["sport_inferred"], named["efforts"], named["warnings"]) == (False, [], [])
    assert api.upload(track, sport=None, expect=200)["sport"] == "other"
    assert api.patch(path, {"crop": [0, 160]})["sport"] == "other"
    assert len(api.patch(path, {"sport": "ride"})["efforts"]) == 1


def test_a_copy_that_names_its_sport_replaces_the_inferred_one(api):
    track = ride(road=ROAD)
    api.upload(track, sport=None)
    named = api.upload(track, sport="ebike", expect=200)
    assert (named["sport"], named["sport_inferred"]) == ("ebike", False)


def test_the_job_gives_stored_activities_their_figures_and_the_devices_distance(api):
    track = ride(road=ROAD)
    odometer = {"distance_m": 7.5 * np.arange(len(track))}
    sent = write_tracks([replace(track, channels=odometer)], "csv")
    first, second = api.upload(track), api.upload(as_fit(ride(1, road=ROAD)), athlete="b")
    with api.db.begin() as tx:
        # As an earlier release left them: with the odometer only in the original file.
        file_id = files.add(tx, sent)
        tx.execute(sa.text(f"UPDATE activities SET file_id = {file_id} WHERE athlete = 'a'"))
        tx.execute(sa.text("UPDATE activities SET distance_m = 1, moving_s = NULL, ascent_m = 1"))
        update_figures.queue(tx, last_id=second["id"])
    api.settle()
    measured, plain = api.all("/v1/activities")
    assert figures(plain) == figures(second)
    assert measured["distance_m"] == pytest.approx(7.5 * (len(track) - 1))
    assert measured["moving_s"] == first["moving_s"]


def test_the_job_times_efforts_again_only_where_they_differ(api):
    api.segment(LINE)
    for day in range(4):
        api.upload(ride(day, road=ROAD))
    made = api.all("/v1/activities")
    made = [api.get(f"/v1/activities/{each['id']}") for each in made]
    with api.db.begin() as tx:
        for activity, change in zip(
            made,
            ["elapsed_s = 352", "flag = 'impossible_speed'", "elapsed_s = elapsed_s + 0.02"],
            strict=False,
        ):
            tx.execute(sa.text(f"UPDATE efforts SET {change} WHERE activity_id = {activity['id']}"))
        tx.execute(sa.text(f"DELETE FROM efforts WHERE activity_id = {made[3]['id']}"))
        update_figures.queue(tx, last_id=made[3]["id"])
    api.settle()
    made[2]["efforts"][0]["elapsed_s"] += 0.02
    assert [each["efforts"] for each in api.all("/v1/activities")] == [
        each["efforts"] for each in made
    ]
