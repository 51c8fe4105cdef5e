"""Parquet into the service and out of it, and a fleet's athletes and vehicles from its columns."""

import io

import geopandas
import pandas as pd
import pytest

from tests import fleet
from trodden.formats import limits
from trodden.formats.read import read_tracks
from trodden.formats.tracks.raw import Hints

FLEET = fleet.fixes().query("trip < 4")
FLEET = fleet.shuffled(FLEET.assign(driver=FLEET.trip.map(["ann", "bo", "ann", None].__getitem__)))
COLUMNS = {"split_by": "trip", "athlete_column": "driver", "vehicle_column": "van"}


def owners(api):
    return [(each["athlete"], each["vehicle"]) for each in api.all("/v1/activities")]


@pytest.mark.parametrize(
    "data", [FLEET.to_parquet(), FLEET.to_csv().encode()], ids=["parquet", "csv"]
)
def test_an_import_takes_the_athlete_and_the_vehicle_from_columns(api, data):
    job = api.wait(api.post("/v1/imports", data, **COLUMNS, expect=202))
    assert owners(api) == [("ann", "van 0"), ("bo", "van 1"), ("ann", "van 2")]
    assert [each["code"] for each in job["result"]["failed"]] == ["athlete_required"]
    again = api.wait(api.post("/v1/imports", data, **COLUMNS, athlete="cy", expect=202))
    assert (again["result"]["duplicates"], owners(api)[3:]) == (3, [("cy", "van 0")])

    # Nobody gets at the others' rows.
    for athlete in "ann", "cy":
        client = api.as_athlete(athlete)
        own = client.all("/v1/activities")[0]["id"]
        assert api.raw("GET", f"/v1/activities/{own}/original").status_code == 404
        assert client.all("/v1/imports") == []
    api.wait(api.delete(f"/v1/imports/{again['id']}", expect=202))
    assert len(owners(api)) == 3


def test_a_numbered_driver_is_one_athlete_whether_or_not_the_column_has_blanks(api):
    numbered = FLEET.assign(driver=FLEET.trip.where(FLEET.trip < 3), van=7.0)
    for data in numbered.to_csv().encode(), numbered.to_parquet():
        api.wait(api.post("/v1/imports", data, **COLUMNS, expect=202))
    assert owners(api) == [("0", "7"), ("1", "7"), ("2", "7")]


def test_a_table_with_no_column_of_trips_is_cut_at_long_breaks(api):
    trip = FLEET[FLEET.trip == 0].drop(columns="trip")
    both = pd.concat([trip, trip.assign(time=trip.time + pd.Timedelta(days=2))])
    api.wait(api.post("/v1/imports", both.to_parquet(), athlete_column="driver", expect=202))
    found = [(each["athlete"], each["fix_count"]) for each in api.all("/v1/activities")]
    assert found == [("ann", len(trip))] * 2


def test_drivers_whose_names_have_lost_a_letter_are_not_taken_for_one(api):
    names = ["Müller", "Möller", "Šimek"]
    named = FLEET.assign(driver=FLEET.trip.map(dict(enumerate(names)))).dropna(subset="driver")
    job = api.wait(api.post("/v1/imports", named.to_csv().encode("cp1252"), **COLUMNS, expect=202))
    assert "Save the table as UTF-8" in job["result"]["failed"][0]["detail"]
    api.wait(api.post("/v1/imports", named.to_csv().encode("utf-8-sig"), **COLUMNS, expect=202))
    assert [athlete for athlete, _ in owners(api)] == names


def test_an_athlete_cannot_import_for_others(api):
    api.as_athlete("ann").post("/v1/imports", FLEET.to_parquet(), **COLUMNS, expect=403)


def test_an_athlete_who_is_deleted_while_a_fleets_import_waits_stays_deleted(api):
    api.upload(fleet.drives()[5], "ann")
    api.settle()
    job = api.post("/v1/imports", FLEET.to_parquet(), **COLUMNS, expect=202)
    api.delete("/v1/athletes/ann")
    assert api.wait(job)["result"]["skipped"] == 2
    assert owners(api) == [("bo", "van 1")]


def test_exported_fixes_import_as_they_were(api):
    api.wait(api.post("/v1/imports", FLEET.to_parquet(), athlete="a", split_by="trip", expect=202))
    data = api.raw("GET", "/v1/exports/fixes?format=parquet").content
    api.wait(api.post("/v1/imports", data, athlete="b", split_by="activity_id", expect=202))
    both = geopandas.read_parquet(
        io.BytesIO(api.raw("GET", "/v1/exports/fixes?format=parquet").content)
    )
    first, second = (
        rows[["time", "geometry"]].reset_index(drop=True) for _, rows in both.groupby("athlete")
    )
    assert len(first) == len(FLEET)
    pd.testing.assert_frame_equal(first, second)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (FLEET.to_parquet(), "several tracks, probably one per 'van'"),
        (FLEET.to_parquet()[:-20], "damaged or cut short"),
        (FLEET[["van"]].to_parquet(), "Its columns are 'van'"),
        (FLEET[:0].to_parquet(), "no track with positions"),
        (FLEET.assign(lon=[[1]] * len(FLEET)).to_parquet(), "neither numbers nor text"),
        (pd.concat([FLEET] * 2).to_parquet(), "limit of 700 rows"),
    ],
    ids=range(6),
)
def test_a_bad_file_is_refused_with_its_cause(data, message, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_FIXES", 700)
    with pytest.raises(ValueError, match=message):
        read_tracks(data, Hints())
