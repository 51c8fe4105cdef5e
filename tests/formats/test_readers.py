import gzip
import json
import re
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from lxml import etree

from tests.formats.samples import (
    as_fit,
    as_igc,
    as_kml,
    as_nmea,
    as_owntracks,
    as_records,
    as_tcx,
    assert_same_fixes,
    fit_message,
    ride,
    zipped,
)
from trodden.domain.errors import TroddenError, UnreadableFile
from trodden.domain.track import Track
from trodden.formats import json_stream
from trodden.formats.output.cells import number_cells, time_cells
from trodden.formats.read import read_sports, read_track
from trodden.formats.tracks import raw
from trodden.formats.tracks.sports import sport_named
from trodden.formats.write import write_tracks
from trodden.library.read import read, read_many

RIDE = ride(name="Früh", sport="ride", pauses=np.array([20]))
GPX = write_tracks([RIDE], "gpx")


TEXTS = {
    "gpx": GPX,
    "tcx": as_tcx(RIDE),
    "kml": as_kml(RIDE),
    "geojson": write_tracks([RIDE], "geojson"),
    "csv": write_tracks([RIDE], "csv"),
    "records": as_records(RIDE),
    "nmea": as_nmea(RIDE),
    "igc": as_igc(RIDE),
    "owntracks": as_owntracks(RIDE),
}
FILES = TEXTS | {"fit": as_fit(RIDE), "kmz": zipped({"doc.kml": as_kml(RIDE), "a.png": b""})}


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("format", FILES)
def test_every_format_gives_the_same_fixes_plain_or_gzipped(format, pack):
    track = read(pack(FILES[format]))
    assert_same_fixes(track, RIDE)
    assert track.warnings == ()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
@pytest.mark.parametrize("format", TEXTS)
def test_encodings_and_line_ends_change_no_fix(format, encoding, line_end):
    text = line_end + line_end.join(TEXTS[format].decode().splitlines())
    assert_same_fixes(read(text.encode(encoding)), RIDE)


@pytest.mark.parametrize("format", ["gpx", "geojson", "csv"])
def test_an_export_keeps_readings_and_pauses(format):
    again = read(FILES[format])
    np.testing.assert_array_equal(again.ele_m, RIDE.ele_m)
    np.testing.assert_equal(dict(again.channels), dict(RIDE.channels))
    assert again.pauses.tolist() == [20]


def test_written_numbers_are_plain_decimals():
    values = np.array([100, -0.5, 1.123456789, 3e-8, 1e-9, np.nan, 10.05])
    assert number_cells(values, 8) == ["100", "-0.5", "1.12345679", "0.00000003", "0", "", "10.05"]
    assert number_cells(values[:0], 8) == []


def test_a_name_stays_text_in_each_export():
    tracks = [replace(RIDE, name=name) for name in ("=1+1", "<b>&\0")]
    gpx = etree.fromstring(write_tracks(tracks, "gpx"))
    assert [name.text for name in gpx.iter("{*}name")] == ["=1+1", "<b>&"]
    features = json.loads(write_tracks(tracks, "geojson"))["features"]
    assert features[0]["properties"]["name"] == "=1+1"
    assert write_tracks(tracks, "csv").splitlines()[1].startswith(b"1,'=1+1,")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"<html></html>", "not GPX"),
        (b"\x89PNG\r\n", "not GPX"),
        (GPX[:-200], "cut short"),
        (GPX[:-8], "cut short"),
        (TEXTS["geojson"][:-9], "cut short"),
        (TEXTS["records"][:-9], "cut short"),
        (gzip.compress(GPX)[:-99], "cut short"),
        (FILES["kmz"][:-99], "cut short"),
        (b'<!DOCTYPE gpx [<!ENTITY a "1">]><gpx>&a;</gpx>', "entities"),
        (re.sub(rb'lon="[^"]*', b'lon="181', GPX), "longitude 181, which is out of range"),
        (re.sub(rb'lon="[^"]*', b'lon="east', GPX), "'east' is not a number"),
        (b'{"type": "LineStrng", "coordinates": [[1, 2]]}', "`type` of a geometry is 'LineStrng'"),
        (zipped({"xl/workbook.xml": "<a/>"}), "Save it as CSV"),
        (b'{"type": "LineString", "coordinates": [[1]]}', r"not \[longitude, latitude\]"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(data, cause):
    with pytest.raises(UnreadableFile, match=cause):
        read(data)


NUMBER = re.compile(rb"\d[\d.:TZ+-]*")


@pytest.mark.parametrize("garbage", [b"?x", b"NaN", b"999999", b"0", b"", b"1,2,3"])
@pytest.mark.parametrize("format", TEXTS)
def test_one_bad_number_in_a_point_never_refuses_a_file(format, garbage):
    data = TEXTS[format]
    # Quoted where JSON needs it. The numbers tried are the first point's and a later one's.
    in_json = format in ("geojson", "records")
    values = [
        found
        for found in NUMBER.finditer(data)
        if len(found[0]) > 2 and not re.search(rb"http\S*$|version=.$", data[: found.start()][-80:])
    ]
    for found in values[:5] + values[100:105]:
        bare = in_json and data[found.start() - 1] != ord('"')
        cell = b'"%b"' % garbage if bare else garbage
        track = read(data[: found.start()] + cell + data[found.end() :])
        assert len(track) >= len(RIDE) - 1, found
        assert track.dated or found.start() < data.find(b"\nB"), found


@pytest.mark.parametrize("word", [b"NaN", b"-Infinity"])
@pytest.mark.parametrize("format", ["geojson", "records", "owntracks"])
def test_a_number_that_json_cannot_spell_costs_only_its_fix(monkeypatch, format, word):
    monkeypatch.setattr(json_stream, "CHUNK_CHARS", 9)
    longitude = rb'(\[\[\[|E7": |"lon": )[\d.]+'
    track = read(re.sub(longitude, rb"\1" + word, TEXTS[format], count=1))
    assert_same_fixes(track, RIDE.taken(np.arange(1, 60)))


@pytest.mark.parametrize(("latitudes", "warned"), [(["100", "200"], True), (["north"], False)])
def test_a_track_of_nothing_but_bad_points_costs_no_other(latitudes, warned):
    points = "".join(f'<trkpt lat="{lat}" lon="5"/>' for lat in latitudes)
    track = read(GPX.replace(b"<trk>", f"<trk>{points}</trk><trk>".encode()))
    assert_same_fixes(track, RIDE)
    assert any("Left out 2 fixes" in warning for warning in track.warnings) == warned


def test_a_geojson_point_of_no_known_type_is_left_out():
    points = [*as_points(RIDE), feature("Pont", [5, 45])]
    track = read(json.dumps({"features": points}).encode())
    assert (len(track), track.warnings) == (60, ("Left out geometries of the type 'Pont'.",))


def test_a_bad_reading_is_named_and_costs_no_fix():
    track = read(re.sub(rb"<ele>[^<]*", b"<ele>high", GPX, count=1))
    assert (len(track), np.isnan(track.ele_m).sum()) == (60, 1)
    assert track.warnings == ("Ignored the `ele_m` of 1 fix: 'high' is not a number.",)


def test_a_file_with_several_sports_is_cut_where_the_sport_changes():
    rows = np.arange(60).reshape(4, 15)
    sports = ["run", None, "ride", "run"]
    parts = [replace(RIDE.taken(r), sport=sport) for r, sport in zip(rows, sports, strict=True)]
    data = write_tracks([*parts[::-1], replace(parts[3], sport="walk")], "gpx")
    found = read_sports(data, raw.Hints())
    assert [(len(t), t.sport) for t in found][:2] == [(30, "run"), (15, "ride")]
    assert len(found) == 3
    [whole] = read_sports(data, raw.Hints(sport="hike"))
    assert (len(whole), whole.sport) == (60, "hike")
    assert "several sports (run, ride)" in whole.warnings[-1]


@pytest.mark.parametrize("format", FILES)
def test_damage_gives_a_valid_track_or_a_clear_error(format):
    rng = np.random.default_rng(0)
    for _ in range(150):
        data = bytearray(FILES[format])
        for at in rng.integers(len(data), size=3):
            data[at : at + rng.integers(3)] = rng.choice(list(b'09-.,:e"<[{ \n\0\xff'), 1).tolist()
        with suppress(TroddenError):
            for track in read_many(bytes(data)):
                assert (np.abs(track.lon_lat) <= (180, 90)).all()
                assert track.time_s is None or (np.diff(track.time_s) >= 0).all()


@pytest.mark.parametrize("chunk_chars", [1, 2, 7])
def test_brackets_in_json_strings_are_no_nesting(monkeypatch, chunk_chars):
    monkeypatch.setattr(json_stream, "CHUNK_CHARS", chunk_chars)
    history = json.loads(as_records(RIDE.taken(np.arange(3))))
    history["locations"][0] |= {"a": "\\", "b": '"' + "[" * 99}
    assert len(read(json.dumps(history).encode())) == 3


def feature(kind, coordinates, **properties):
    return {"properties": properties, "geometry": {"type": kind, "coordinates": coordinates}}


def as_points(track, key="Time"):
    fixes = zip(track.lon_lat.tolist(), time_cells(track), strict=True)
    return [feature("Point", point, **{key: time}) for point, time in fixes]


@pytest.mark.parametrize(
    "document",
    [
        {"features": as_points(RIDE)},
        {"locations": as_points(RIDE, "datetime")},
        {"features": [feature("LineString", RIDE.lon_lat.tolist()), *as_points(RIDE)]},
        feature("MultiPoint", RIDE.lon_lat.tolist(), time=time_cells(RIDE)),
    ],
)
def test_geojson_points_with_times_are_a_track(document):
    assert_same_fixes(read(json.dumps(document).encode()), RIDE)


def test_a_long_geojson_line_may_list_its_times_first():
    long = ride(fixes=1000)
    line = feature("LineString", long.lon_lat.tolist(), coordTimes=time_cells(long))
    assert_same_fixes(read(json.dumps(line).encode()), long)


def test_geojson_points_of_several_vehicles_are_never_one_zigzag():
    other = replace(RIDE, lon_lat=RIDE.lon_lat + 1, time_s=RIDE.time_s + 0.5)
    pairs = zip(as_points(RIDE), as_points(other), strict=True)
    with pytest.raises(UnreadableFile, match="several vehicles"):
        read(json.dumps({"features": [point for pair in pairs for point in pair]}).encode())


@pytest.mark.parametrize(
    ("data", "sport"),
    [
        (as_fit(RIDE, [(0, 21, 0)]), "ebike"),
        (as_fit(RIDE, [(0, 2, 47)]), "ebike"),
        (as_fit(RIDE, [(0, 2, 127)]), "ebike"),
        (as_fit(RIDE, [(0, 2, 58)]), "virtual"),
        (as_fit(RIDE, extra=fit_message(20, {118: ("B", 80)})), "ebike"),
        (
            as_tcx(replace(RIDE, lon_lat=RIDE.lon_lat - RIDE.lon_lat[0] + [166.95, -11.64])),
            "virtual",
        ),
        (as_fit(RIDE, file_type=6), "planned"),
        (GPX.replace(b">ride<", b">e_bike_fitness<"), "ebike"),
        (GPX.replace(b'creator="trodden', b'creator="Zwift'), "virtual"),
        (re.sub(rb"</?trkseg>", b"", GPX).replace(b"trk", b"rte"), "planned"),
        (write_tracks([Track(RIDE.lon_lat, sport="ride")], "gpx"), "planned"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_would_spoil_a_leaderboard_is_recognised(data, sport):
    assert read(data).sport == sport


def test_the_callers_sport_wins_with_a_warning():
    track = read_track(as_fit(RIDE, [(0, 2, 58)]), raw.Hints(sport="ride"))
    assert track.sport == "ride"
    assert "virtual" in track.warnings[0]


@pytest.mark.parametrize(
    ("sport", "labels"),
    [
        ("ride", "Ride,Radfahrt,Vélo,Bicicleta,Ciclismo,Fietsrit,Заезд,ライド,mountain_biking"),
        (
            "ebike",
            "E-Bike Ride,EBikeRide,EMountainBikeRide,E-Bike-Fahrt,Vélo électrique,Sepeda Listrik",
        ),
        ("virtual", "Virtual Ride,Virtuelle Radfahrt,Course à pied virtuelle,Виртуальный заезд"),
        ("run", "Run,Lauf,Course à pied,Carrera,Corsa,Hardlopen,Забег,trail_running,Berlari"),
        ("hike", "Hike,Wandern,Randonnée,Senderismo"),
        ("walk", "Walk,Spaziergang,Marche,Caminata,Wandeling"),
        ("other", "Swim,Schwimmen,Nordic Ski,Skilanglauf,Eislaufen,Kayaking,Canoe,Patinage"),
        (
            "ride",
            "touringbicycle,racebike,mtb_easy,MountainBikeRide,GravelRide,Morning Ride,Rennrad",
        ),
        ("ebike", "e_touringbicycle,e_racebike,e_mtb,eMTB,ebiking,e-cycling,elcykel,S-Pedelec"),
        (
            "drive",
            "motorbike,motorcycling_v2,Motorradfahrt,motocicleta,dirt_biking,bromfiets,car ride",
        ),
        ("drive", "Motorfiets,ciclomotor,vélomoteur,sepeda motor,摩托车骑行,quad bike,taxi_ride"),
        ("other", "train ride,bus_ride,e_scooter,horse riding,HandCycling,ski run,snowmobile ride"),
        (None, "unknown,Other,,shuttle ride,brunch,development,override,velocity,Verlauf"),
    ],
)
def test_sports_are_known_in_many_languages(sport, labels):
    assert {label: sport_named(label) for label in labels.split(",")} == dict.fromkeys(
        labels.split(","), sport
    )


@pytest.mark.parametrize("format", ["geojson", "kml"])
def test_a_lines_readings_stay_with_their_fixes_from_batch_to_batch(monkeypatch, format):
    monkeypatch.setattr(raw, "BATCH_ROWS", 7)
    assert_same_fixes(read(TEXTS[format]), RIDE)
