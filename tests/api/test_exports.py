import csv
import io
import json
import zipfile

import numpy as np
import pytest
import sqlalchemy as sa

from tests.formats.samples import as_fit, ride
from tests.rides import LINE, ROAD, exact_ride
from trodden.domain.track import Track
from trodden.formats.write import write_tracks
from trodden.library.read import read
from trodden.store.postgres.database import metadata

ANN = "club/ann-marie"
DRIVE = b"t_s,speed_mps\n" + b"".join(b"%d,%d\n" % (t, 10 + t % 3) for t in range(200))


@pytest.fixture
def ann(api):
    """An athlete with some of everything, beside another."""
    ann = api.as_athlete(ANN)
    ann.segment(LINE, name="Hers alone")
    ann.segment(LINE, name="For all", visibility="public", external_id=ANN)
    ann.upload(as_fit(ride(road=ROAD)), ANN, name="=1+1", visibility="public")
    ann.upload(DRIVE, ANN, "drive", name="<b>")
    ann.post("/v1/privacy-zones", {"lon": 1, "lat": 2, "radius_m": 200})
    api.upload(exact_ride(1), "bob", name="Bob's secret", visibility="public")
    api.settle()
    return ann


def test_the_archive_holds_all_that_is_the_athletes_and_nothing_else(ann):
    archive = zipfile.ZipFile(io.BytesIO(ann.raw("GET", f"/v1/athletes/{ANN}/export").content))
    rows = list(csv.DictReader(archive.read("activities.csv").decode("utf-8-sig").splitlines()))
    assert [row["name"] for row in rows] == ["'=1+1", "<b>"]
    assert archive.read(rows[1]["original"]) == DRIVE
    assert read(archive.read(rows[0]["file"])).name == "=1+1"
    assert len(json.loads(archive.read("data/activities.jsonl").splitlines()[0])["efforts"]) == 2
    assert json.loads(archive.read("data/privacy_zones.jsonl"))["radius_m"] == 200
    assert sum(name.startswith("segments/") for name in archive.namelist()) == 2
    everything = b"".join(map(archive.read, archive.namelist()))
    assert b"Bob" not in everything and b'"bob"' not in everything and b"digest" not in everything
    assert b"\\\\x" not in archive.read("data/driver_trips.jsonl")


def test_the_archive_is_the_same_wherever_the_rows_lie(api, ann):
    def zones():
        archive = ann.raw("GET", f"/v1/athletes/{ANN}/export").content
        return zipfile.ZipFile(io.BytesIO(archive)).read("data/privacy_zones.jsonl")

    ann.post("/v1/privacy-zones", {"lon": 3, "lat": 4, "radius_m": 300})
    before = zones()
    with api.db.begin() as tx:
        tx.execute(sa.text("UPDATE privacy_zones SET radius_m = 200 WHERE radius_m = 200"))
    assert zones() == before


def test_the_archive_imports_again_with_its_names_and_sports(api, ann):
    ann.upload(exact_ride(3), ANN, "other", name="Skates")
    archive = ann.raw("GET", f"/v1/athletes/{ANN}/export").content
    result = api.wait(api.post("/v1/imports", archive, athlete="copy"))["result"]
    assert (result["duplicates"], result["failed"]) == (0, [])
    found = [(each["name"], each["sport"]) for each in api.all("/v1/activities", athlete="copy")]
    assert found == [("=1+1", "ride"), ("<b>", "drive"), ("Skates", "other")]


def test_another_athlete_can_neither_export_nor_delete(api, ann):
    bob = api.as_athlete("bob")
    bob.get(f"/v1/athletes/{ANN}/export", expect=404)
    bob.delete(f"/v1/athletes/{ANN}", expect=404)


def test_deleting_an_athlete_leaves_no_trace_of_them_in_any_table(api, ann):
    ann.post("/v1/imports", write_tracks([exact_ride(2)], "gpx"))
    ann.delete(f"/v1/athletes/{ANN}", expect=204)
    api.settle()
    ann.get("/v1/activities", expect=401)
    with api.db.connect() as tx:
        rows = {
            t.name: tx.scalars(sa.text(f"SELECT t::text FROM {t.name} t")).all()
            for t in metadata.sorted_tables
        }
    assert [name for name, texts in rows.items() if ANN in "".join(texts)] == []
    assert len(rows["activities"]) == len(rows["files"]) == 1
    (segment,) = api.all("/v1/segments")
    assert segment["name"] == "For all"
    assert [row["athlete"] for row in api.all(f"/v1/segments/{segment['id']}/leaderboard")] == [
        "bob"
    ]


@pytest.mark.parametrize("format", ["gpx", "geojson", "csv"])
def test_a_segment_is_exported_and_made_again_from_the_file(api, format):
    line = np.column_stack([LINE, np.arange(len(LINE))])
    segment = api.segment(line, name="=1+1 <b>")
    data = api.raw("GET", f"/v1/segments/{segment['id']}/export?format={format}").content
    again = api.post("/v1/segments/from-file", data, sport="run", expect=201)
    np.testing.assert_allclose(again["geometry"]["coordinates"], line, rtol=0, atol=1e-8)
    assert again["name"] == ("Unnamed segment" if format == "csv" else "=1+1 <b>")


def test_a_segment_takes_a_recordings_sport_but_not_lines_that_lie_apart(api):
    assert api.post("/v1/segments/from-file", as_fit(ride()))["sport"] == "ride"
    apart = write_tracks([Track(LINE[:50]), Track(LINE[100:])], "geojson")
    assert "gap" in api.post("/v1/segments/from-file", apart, sport="ride", expect=422)["detail"]
