"""What the admin page asks of the API, so that it can say only what is true."""

import gzip
import io
import json
import re

import numpy as np
import pandas as pd
import pytest

from tests.api.test_drivers import send
from tests.drivers.test_trips import in_style
from tests.rides import BULGED, LINE, STRETCH, exact_ride, ride
from tests.service import line_string
from trodden.formats.write import write_tracks
from trodden.simulate.drivers import drive
from trodden.simulate.tracks import FOOTHILLS, with_bulge

FLEET = pd.DataFrame(
    {
        "Van": ["A", "B"] * 30,
        "who": ["ann", "bo"] * 30,
        "time": pd.date_range("2024-05-01", periods=60, freq="s", tz="UTC"),
        "lon": np.tile([5.0, 6.0], 30) + np.arange(60) * 1e-4,
        "lat": 45.0,
    }
)


def square(west, **properties):
    ring = [[west, 0], [west + 1, 0], [west + 1, 1], [west, 1], [west, 0]]
    geometry = {"type": "Polygon", "coordinates": [ring]}
    return {"type": "Feature", "properties": properties, "geometry": geometry}


def collection(*features, encoding="utf-8"):
    document = {"type": "FeatureCollection", "features": features}
    return json.dumps(document, ensure_ascii=False).encode(encoding)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_of_districts_gives_an_area_for_each_polygon_once(api, encoding):
    pin = {"type": "Feature", "properties": None, "geometry": None}
    districts = [square(n, code=f"0{n}", NAME_1="Land", NAME_2=f"Süd {n}") for n in range(2)]
    for _ in range(2):
        api.post("/v1/areas/from-file", collection(*districts, pin, square(5), encoding=encoding))
    assert [each["name"] for each in api.all("/v1/areas")] == ["Süd 0", "Süd 1", "Area 3"]


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        (collection(square(0), square(500_000, name="In metres")), "'In metres'.*longitude"),
        (collection(), "no polygon"),
        (collection(square(0, name="Süd"), encoding="cp1252"), "not UTF-8"),
        (b"[1]", "not laid out"),
        (b"<kml>", "not GeoJSON"),
        (b'{"type": "Polygon", "coordinates": [[[0, 0], [1, 1]]]}', "three corners"),
    ],
)
def test_a_faulty_file_adds_no_area(api, file, cause):
    detail = api.post("/v1/areas/from-file", file, expect=422)["detail"]
    assert re.search(cause, detail), detail
    assert api.all("/v1/areas") == []


def test_a_tables_columns_are_listed_however_it_is_saved(api):
    FLEET.to_parquet(parquet := io.BytesIO())
    text = FLEET.to_csv(index=False, sep=";").encode()
    for file in (text[:400], gzip.compress(text), parquet.getvalue()):
        found = {each.pop("name"): each for each in api.post("/v1/imports/columns", file)["items"]}
        assert found["Van"] == {"reading": None, "examples": ["A", "B"], "identifies": True}
        assert not found["who"]["identifies"]
    for file in (write_tracks([ride()], "gpx"), b"", b"PAR1", gzip.compress(text)[:99]):
        assert api.post("/v1/imports/columns", file)["items"] == []


def test_an_import_and_its_undo_name_the_file_and_the_athlete(api):
    for day, group in enumerate(["monday", "monday", None]):
        about = {"name": f"{day}.gpx", "athlete": "ann"} | ({"group": group} if group else {})
        api.wait(api.post("/v1/imports", write_tracks([ride(day)], "gpx"), **about))
    first, second = api.all("/v1/imports", group="monday")
    assert (second["name"], second["athlete"], second["counts"]["imported"]) == ("1.gpx", "ann", 1)
    undone = api.wait(api.delete(f"/v1/imports/{first['id']}"))
    assert (undone["name"], undone["athlete"]) == ("0.gpx", "ann")


def test_activities_are_found_by_part_of_a_name_an_athlete_or_a_vehicle_in_any_case(api):
    api.upload(ride(0), "Émile", name="Col (100%)")
    api.upload(ride(1), "bo", name="Flat", vehicle="Tandem")
    for text, athletes in {"éMI": ["Émile"], "(100%": ["Émile"], "tand": ["bo"], ".": []}.items():
        assert [each["athlete"] for each in api.all("/v1/activities", search=text)] == athletes
    assert [each["athlete"] for each in api.all("/v1/athletes", name="O", limit=1)] == ["bo"]


def too_fast_at_the_end():
    """For a bicycle. Its effort is flagged on the whole of LINE, but not on its start."""
    flying = exact_ride(9, 12)
    steps_s = np.diff(flying.time_s, prepend=flying.time_s[0])
    steps_s[42:] /= 3.5
    flying.time_s[:] = flying.time_s[0] + steps_s.cumsum()
    return flying


def test_a_preview_is_the_leaderboard_that_the_line_then_gives(api):
    segment = api.segment(LINE)
    path = f"/v1/segments/{segment['id']}"
    for day, athlete in enumerate(["ann", "bo", "hidden", "zoned"]):
        visibility = "private" if athlete == "hidden" else "public"
        api.upload(exact_ride(day, 8 + day), athlete, visibility=visibility)
    api.post("/v1/privacy-zones", {"athlete": "zoned", "lon": LINE[0, 0], "lat": LINE[0, 1]})
    [flagged] = api.upload(too_fast_at_the_end(), "cy", visibility="public")["efforts"]
    assert flagged["flag"]

    shorter = {"geometry": line_string(LINE[:50])}
    preview = api.post(f"{path}/preview", shorter)
    assert (preview["won"], preview["lost"], preview["rank_changes"]) == ([], [], 3)
    assert [(x["athlete"], x["flag"]) for x in preview["reflagged"]] == [("cy", None)]

    def board():
        return [(x["athlete"], x["rank"], x["elapsed_s"]) for x in api.all(f"{path}/leaderboard")]

    def foreseen(when):
        moves = [move for move in preview["leaderboard"] if move[when]]
        return [(x["athlete"], x[when]["rank"], x[when]["elapsed_s"]) for x in moves]

    assert foreseen("before") == board()
    api.post(f"{path}/versions", shorter)
    api.settle()
    assert foreseen("after") == board()
    assert [row[0] for row in board()] == ["cy", "bo", "ann"]


def test_the_tracks_about_a_segment_include_those_that_miss_it(api):
    segment = api.segment(LINE)
    missing = api.upload(exact_ride(road=with_bulge(STRETCH, 450, 300, 100)))
    api.upload(ride(1, STRETCH + 5000))
    [track] = api.all(f"/v1/segments/{segment['id']}/tracks")
    assert (missing["efforts"], track["activity_id"]) == ([], missing["id"])
    ends = FOOTHILLS.to_xy(np.array(track["geometry"]["coordinates"]))[[0, -1]]
    np.testing.assert_allclose(ends, STRETCH[[0, -1]], atol=10)


def test_a_batch_tells_what_it_repaired_and_what_was_undone(api):
    for day in range(24):
        api.upload(ride(day), f"athlete {day}", visibility="public")
    api.segment(BULGED)
    path = f"/v1/batch-repairs/{api.wait(api.post('/v1/batch-repairs', {'apply': True}))['id']}"
    assert [api.get(path)[key] for key in ("repaired", "reverted", "undo")] == [1, 0, None]
    api.wait(api.post(f"{path}/undo"))
    [batch] = api.all("/v1/batch-repairs")
    assert (batch["repaired"], batch["reverted"], batch["undo"]["state"]) == (1, 1, "done")


def test_the_only_admin_token_cannot_be_revoked(api, monkeypatch):
    monkeypatch.setitem(api.http.app.state._state, "admin_is_set", False)
    first, second = (api.post("/v1/tokens")["id"] for _ in range(2))
    api.delete(f"/v1/tokens/{api.post('/v1/tokens', {'athlete': 'ann'})['id']}")
    api.delete(f"/v1/tokens/{first}")
    assert api.delete(f"/v1/tokens/{second}", expect=409)["code"] == "last_admin_token"
    monkeypatch.undo()
    api.delete(f"/v1/tokens/{second}")


def test_a_driver_whose_drives_were_all_refused_is_listed_with_the_cause(api):
    refused = send(api, drive(3.6 * in_style("steady highway").round(1)))
    assert api.all("/v1/drivers") == []
    [row] = api.all("/v1/refused-drives")
    assert (row["activity_id"], row["total"], row["code"]) == (refused, 1, "implausible_speeds")


def test_a_short_or_level_series_is_no_match_for_a_rise(api):
    weeks = {"once": [1], "twice": [1, 2], "level": [2, 2, 2, 2], "falling": [4, 3, 2, 1]}
    for athlete, sizes in weeks.items():
        for week, size in enumerate(sizes):
            api.upload(exact_ride(7 * week, road=STRETCH[: 30 * size]), athlete)
    for given, expected in ({}, ["twice", "falling"]), ({"min_weeks": 3}, ["falling"]):
        source = {"kind": "weekly_distance", **given}
        found = api.post("/v1/shapes/search", {"shape": "rise", "source": source})
        assert [each["id"] for each in found["items"]] == expected
