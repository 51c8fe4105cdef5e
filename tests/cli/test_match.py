import json

import numpy as np
import pytest
from typer.testing import CliRunner

import trodden
from tests.maps import draw
from trodden.cli import build_app
from trodden.formats.write import write_tracks

TOWN = draw(
    """
    A--1------B------2--C
              |
              3
              D
    """,
    ["ABC", "BD"],
    metres_per_char=30,
)


@pytest.fixture
def match(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TOWN.write(tmp_path / "town.osm")
    (tmp_path / "turn.gpx").write_bytes(write_tracks([TOWN.travel("1B3")], "gpx"))
    (tmp_path / "straight.csv").write_bytes(write_tracks([TOWN.travel("12")], "csv"))
    return lambda arguments: CliRunner().invoke(build_app(), f"match town.osm {arguments}")


def properties(result):
    return [feature["properties"] for feature in json.loads(result.stdout)["features"]]


def test_geojson_has_a_feature_for_each_part_of_each_file(match):
    result = match("turn.gpx straight.csv")
    assert [(p["file"], p["kind"], p["way_ids"]) for p in properties(result)] == [
        ("turn.gpx", "road", [1, 2]),
        ("straight.csv", "road", [1]),
    ]
    assert "m on roads with confidence 1.00, 0 m off them" in result.stderr


def test_edges_have_names_and_times(match):
    first, second = properties(match("turn.gpx --edges"))
    assert (first["name"], second["name"]) == ("ABC", "BD")
    assert first["enter_time"] == "2024-05-01T08:00:00.000Z"
    assert first["enter_time"] < first["exit_time"] == second["enter_time"]


def test_gpx_keeps_the_times_and_goes_round_the_corner(match):
    assert match("turn.gpx -o route.gpx").exit_code == 0
    written, recorded = trodden.read("route.gpx"), trodden.read("turn.gpx")
    assert np.isin(recorded.time_s.round(2), written.time_s.round(2)).all()
    assert np.abs(written.lon_lat - TOWN.at("B")).sum(axis=1).min() < 1e-6


def test_a_fleets_table_is_split_by_the_named_column(match, tmp_path):
    rows = [
        f"{van},{time_s},{lon},{lat}"
        for van, track in (("red", TOWN.travel("1B3")), ("blue", TOWN.travel("21")))
        for time_s, (lon, lat) in zip(track.time_s, track.lon_lat, strict=True)
    ]
    (tmp_path / "fleet.csv").write_text("\n".join(["van,time,lon,lat", *rows]))
    found = {p["van"]: p["way_ids"] for p in properties(match("fleet.csv --split-by van"))}
    assert found == {"red": [1, 2], "blue": [1]}


def test_a_bad_file_is_named_and_the_rest_are_matched(match, tmp_path):
    (tmp_path / "bad.gpx").write_text("<gpx")
    result = match("bad.gpx absent.gpx turn.gpx")
    assert result.exit_code == 1
    assert "Error: bad.gpx" in result.stderr
    assert "Error: absent.gpx" in result.stderr
    assert len(properties(result)) == 1


def test_a_track_far_from_the_extract_is_told_so(match, tmp_path):
    far = trodden.Track(TOWN.travel("12").lon_lat + 1)
    (tmp_path / "far.gpx").write_bytes(write_tracks([far], "gpx"))
    result = match("far.gpx")
    assert "no road of the extract is near this track" in result.stderr
    assert [p["kind"] for p in properties(result)] == ["off_road"]


def test_an_input_is_never_overwritten(match):
    assert "is one of the inputs" in str(match("turn.gpx -o turn.gpx").exception)
