import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import sqlalchemy as sa

from tests.drivers.test_trips import eastward, emergency_stop, in_style
from trodden.analysis.drivers import trips
from trodden.analysis.drivers.denoise import hellinger
from trodden.domain.access import ADMIN
from trodden.domain.errors import InvalidInput
from trodden.formats.write import write_tracks
from trodden.library import drivers as library
from trodden.services.drivers import driver_models
from trodden.simulate.cars import EIGHT_SPEED, FIVE_SPEED, stepped_rpm
from trodden.simulate.drivers import DAY_S, STYLES, drive, fleet
from trodden.simulate.tracks import MAY_MORNING_S
from trodden.store import drivers as store

PROFILE = "/v1/athletes/a/driver-profile"


def send(api, track, athlete="a", sport="drive", **params):
    return api.upload(write_tracks([track], "csv"), athlete, sport, **params)["id"]


def styled(style, day=0, ratios=FIVE_SPEED):
    speed = in_style(style).round(2)
    rpm = stepped_rpm(np.random.default_rng(day), speed, ratios)
    return drive(speed, MAY_MORNING_S + day * DAY_S, rpm)


def rows(api):
    with api.db.connect() as tx:
        tables = store.trips, store.drivers, store.months, store.vehicles
        return [tx.scalar(sa.select(sa.func.count()).select_from(table)) for table in tables]


def test_a_drive_has_a_profile_from_its_first_trip_with_its_events_in_place(api):
    speed = emergency_stop(np.arange(200))
    track = replace(drive(speed), lon_lat=eastward(speed))
    found = api.get(f"/v1/activities/{send(api, track)}/driver-profile")
    (event,) = found.pop("events")
    assert (event["time"], event["index"]) == ("2024-05-01T08:01:40Z", 100)
    assert [event["lon"], event["lat"]] == pytest.approx(track.lon_lat[100], abs=1e-5)
    assert (found["hard_brakes"], found["factors"], found["persona"]) == (1, None, None)
    assert found["traits"]["highway_aggression"] is None
    np.testing.assert_allclose(found["histogram"]["raw"], library.profile(library.trip(speed)).raw)
    assert api.get(PROFILE)["histogram"] == found["histogram"]


def test_the_sums_follow_deletion_sport_crop_and_vehicle_exactly(api):
    kept = send(api, styled("calm town"))
    alone = api.get(PROFILE), api.get("/v1/vehicles/a/gears"), api.all(f"{PROFILE}/months")
    track = replace(styled("racing highway", 40), lon_lat=eastward(in_style("racing highway")))
    other = f"/v1/activities/{send(api, track, sport='ride')}"
    assert api.get(f"{other}/driver-profile", expect=422)["code"] == "not_a_drive"
    assert api.get(PROFILE) == alone[0]
    api.patch(other, {"sport": "drive"})
    assert (api.get(PROFILE)["duration_s"], rows(api)) == (2398, [2, 1, 2, 1])
    api.patch(other, {"crop": [0, 600], "vehicle": "fleet/van 1"})
    assert api.get(PROFILE)["duration_s"] == 1799
    assert [each["vehicle"] for each in api.all("/v1/vehicles", limit=1)] == ["a", "fleet/van 1"]
    assert api.get("/v1/vehicles/fleet/van 1/gears")["steady_s"] > 0
    api.delete(other)
    assert (
        api.get(PROFILE),
        api.get("/v1/vehicles/a/gears"),
        api.all(f"{PROFILE}/months"),
    ) == alone
    api.patch(f"/v1/activities/{kept}", {"sport": "other"})
    assert (api.get(PROFILE, expect=404)["code"], rows(api)) == ("no_drives", [0, 0, 0, 0])


def test_uploads_at_the_same_time_are_all_counted(api):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda day: send(api, styled("jammed", day)), range(8)))
    assert api.get(PROFILE)["duration_s"] == 8 * 1199


def test_months_and_periods_show_a_change_of_style(api):
    send(api, styled("impatient town"))
    send(api, styled("calm town", 31))
    may, june = api.all(f"{PROFILE}/months", limit=1)
    assert (may["month"], june["month"]) == ("2024-05", "2024-06")
    assert may["traits"]["city_impatience"] > 0.5 > june["traits"]["city_impatience"]
    assert api.get(PROFILE, since="2024-06-01")["traits"] == june["traits"]
    assert "in this period" in api.get(PROFILE, until="2024-04-30", expect=404)["detail"]


def test_drivers_are_listed_by_the_fuel_that_they_would_save(api):
    for style in ("calm town", "racing highway", "impatient town"):
        send(api, styled(style), athlete=style)
    send(api, drive(np.full(20, 9.0)), athlete="brief")
    for by in ("fuel_saving_l", "fuel_saving_percent"):
        *known, last = api.all("/v1/drivers", by=by, limit=1)
        savings = [driver[by] for driver in known]
        assert (savings, known[-1]["athlete"]) == (sorted(savings, reverse=True), "calm town")
        assert (last["athlete"], last[by]) == ("brief", None)


def test_kmh_and_too_little_driving_get_their_cause_and_no_profile(api):
    wrong = send(api, drive(3.6 * in_style("steady highway").round(1)))
    for path in (f"/v1/activities/{wrong}/driver-profile", PROFILE):
        assert api.get(path, expect=422)["code"] == "implausible_speeds"
    send(api, styled("calm town", 1))
    found = api.get(PROFILE)
    assert found["trips"] == 1
    assert f"activity {wrong}" in found["warnings"][0]
    brief = send(api, drive(np.full(20, 9.0)), athlete="b")
    for path in (f"/v1/activities/{brief}/driver-profile", "/v1/athletes/b/driver-profile"):
        assert api.get(path, expect=422)["code"] == "too_little_driving"
    assert api.get(f"/v1/activities/{brief}/driver-profile/check")["code"] == "too_little_driving"
    assert api.get("/v1/vehicles/b/gears")["transmission"] == "unknown"


def test_an_athlete_reaches_only_their_own_drives_even_in_a_shared_vehicle(api):
    send(api, styled("calm town"), vehicle="van")
    theirs = send(api, styled("racing highway"), athlete="b", vehicle="van", visibility="public")
    send(api, styled("jammed", 1), athlete="b")
    mine, before = api.as_athlete("a"), api.get("/v1/vehicles/van/gears")
    own = mine.get("/v1/vehicles/van/gears")
    assert len(own["gears"]) < len(before["gears"]) == 5
    assert [each["steady_s"] for each in mine.all("/v1/vehicles")] == [own["steady_s"]]
    assert mine.all("/v1/vehicles", athlete="b") == []
    assert [each["athlete"] for each in mine.all("/v1/drivers")] == ["a"]
    for path in (
        f"activities/{theirs}/driver-profile",
        "athletes/b/driver-profile",
        "athletes/b/driver-profile/months",
        "vehicles/b/gears",
    ):
        mine.get(f"/v1/{path}", expect=404)
    mine.post("/v1/driver-models", {}, expect=403)
    mine.get("/v1/driver-models", expect=403)
    api.delete(f"/v1/activities/{theirs}")
    assert api.get("/v1/vehicles/van/gears") == own


def test_training_needs_drivers_and_then_gives_versions_with_scores(api):
    failed = api.wait(api.post("/v1/driver-models", {}, expect=202), "failed")
    assert failed["error"]["code"] == "too_little_driving"
    for number, style in enumerate(STYLES):
        for day in range(2):
            send(api, styled(style, day, (FIVE_SPEED, EIGHT_SPEED)[number % 2]), athlete=style)
    first, second = (api.wait(api.post("/v1/driver-models"))["result"] for _ in range(2))
    report = api.get(f"/v1/driver-models/{second['model_id']}")["report"]
    assert api.all("/v1/driver-models")[-1]["report"] == report
    names = [each["name"] for each in report["factors"]]
    assert len(set(names)) == len(names)
    assert re.fullmatch(rf"1\. {report['factors'][0]['persona']['name']} at \d+ km/h", names[0])
    assert report["scores"] == first["scores"]
    assert report["scores"]["held_out_drivers"] == 5
    found = api.get("/v1/athletes/jammed/driver-profile")
    assert (found["model_id"], sum(found["factors"])) == (second["model_id"], pytest.approx(1))
    assert found["persona"] == report["factors"][found["dominant_factor"]]["persona"]
    assert found["persona"]["name"] == "Traffic sitter"
    assert len(api.get("/v1/vehicles/jammed/gears")["factors"]) == len(report["vehicle_factors"])
    api.delete(f"/v1/driver-models/{second['model_id']}")
    assert api.get("/v1/athletes/jammed/driver-profile")["model_id"] == first["model_id"]
    assert [model["id"] for model in api.all("/v1/driver-models")] == [first["model_id"]]


def test_training_passes_over_a_counted_drive_that_stricter_checks_refuse(api, monkeypatch):
    for style in STYLES:
        send(api, styled(style), athlete=style)

    def slow_only(tally):
        if tally.speed_mps.max() > 27:
            raise InvalidInput("Too fast: this leaves out the two highway styles.")

    monkeypatch.setattr(trips, "_refuse_too_fast", slow_only)
    assert api.wait(api.post("/v1/driver-models"))["result"]["drivers"] == 3


def test_an_autoencoder_is_stored_and_used(api, monkeypatch):
    monkeypatch.setattr("trodden.analysis.drivers.model.WINNING_LEAD", -np.inf)
    tracks = fleet(np.random.default_rng(0), 3, trips=2)[1]
    for athlete, own in zip("abc", tracks, strict=True):
        for track in own:
            send(api, track, athlete)
    assert api.wait(api.post("/v1/driver-models", {}))["result"]["denoiser"] == "autoencoder"
    with api.db.connect() as tx:
        assert driver_models.in_use(tx, ADMIN).model.denoiser.method == "autoencoder"
    histogram = api.get(PROFILE)["histogram"]
    assert 0 < hellinger(np.array(histogram["denoised"]), np.array(histogram["raw"])) < 0.25


@pytest.mark.parametrize(
    ("path", "other"),
    [("/v1/driver-models", {"seed": 1}), ("/v1/mode-models", {"method": "majority"})],
)
def test_the_same_training_is_queued_once_until_it_has_ended(api, path, other):
    with ThreadPoolExecutor(4) as pool:
        [job_id] = {job["id"] for job in pool.map(api.post, [path] * 4)}
    assert api.post(path, other)["id"] != job_id
    api.post(f"/v1/jobs/{job_id}/cancel")
    assert api.post(path)["id"] != job_id
