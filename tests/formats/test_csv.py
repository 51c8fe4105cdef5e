import re
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

import trodden
from tests.formats.samples import FIT_EPOCH_S, assert_same_fixes, fleet_csv, ride
from trodden.domain.errors import InvalidInput, NoPositions, UnreadableFile
from trodden.domain.track import PHONE_ACTIVITIES
from trodden.formats.read import read_track
from trodden.formats.tracks.raw import Hints
from trodden.formats.write import write_tracks
from trodden.library.read import read, read_many

# It passes midnight.
RIDE = ride(start_s=datetime(2024, 5, 20, 23, 59, 30, tzinfo=UTC).timestamp())


def table(header="time,lon,lat", spell=datetime.isoformat, separator=",", mark=".", more=()):
    rows = [header.split(",")]
    for time_s, place in zip(RIDE.time_s, RIDE.lon_lat, strict=True):
        cells = [f"{value:.8f}".replace(".", mark) for value in place]
        rows.append([str(spell(datetime.fromtimestamp(time_s, UTC))), *cells, *more])
    return "".join(separator.join(row) + "\n" for row in rows).encode()


@pytest.mark.parametrize(
    "data",
    [
        table(separator=";", mark=","),
        table(separator="\t", mark=","),
        table(separator=" "),
        table("Timestamp, LONGITUDE (deg), Latitude [°]"),
        table("Zeit,Längengrad,Breitengrad").decode().encode("cp1252"),
        b"Speed over time\nsep=,\n\nExported by,Logger 2\n" + table(),
        table("time,lon,lat\nUTC,deg,deg"),
        table() + b",,\n\nTotal,123.4,45.6\n",
        table("no,time,lon,lat", lambda t: f"7,{t.timestamp()}") + b"mean,1716249600,5,52\n" * 2,
        table("rider,time,lon,lat", lambda t: f"Mean,{t}") + b"Mean,,5,52\n",
        table() + table("TIME,LON,LAT")[:13],
        table() + b"2024-05-21T00:00:30Z,5.",
        table("Date,Time,lon,lat", lambda t: t.strftime("%Y/%m/%d,%H:%M:%S")),
        table("Date,Time,lon,lat", lambda t: t.strftime("%Y%m%d,%H%M%S")),
        table("Date,Time,lon,lat", lambda t: t.strftime("%d.%m.%Y,%H.%M.%S")),
        table("created_at,location-long,Latitude_DD"),
        table("time,lon,lat,note", more=["x"]).removesuffix(b",x\n") + b"\n",
    ],
    ids=lambda data: str(data[:25]),
)
def test_a_table_saved_another_way_gives_the_same_fixes(data):
    assert_same_fixes(read(data), RIDE)


@pytest.mark.parametrize(
    "spell",
    [
        *(
            lambda t, pattern=pattern: t.strftime(pattern)
            for pattern in [
                "%Y-%m-%d %H:%M:%S",
                "%Y-%m-%dt%H:%M:%S,000z",
                "%Y%m%dT%H%M%SZ",
                "%Y%m%d%H%M%S",
                "%Y%m%d_%H%M%SZ",
                "%Y-%m-%d_%H:%M:%S+00:00",
                "%d.%m.%Y %H:%M:%S",
                "%d.%m.%Y %H.%M.%S",
                "%Y-%m-%d_%H-%M-%S",
                "%Y:%m:%d %H:%M:%S",
                "%Y-%m-%d %H:%M:%S:000",
                "%Y年%m月%d日 %H:%M:%S",
                "%d-Mai-%Y %H:%M:%S",
                "%a %b %d %Y %H:%M:%S GMT+0000 (Coordinated Universal Time)",
                "%d/%m/%y %H:%M:%S",
                "%m/%d/%Y %I:%M:%S %p",
                "%d-%b-%Y %H:%M:%S.000",
                "%a, %d %b %Y %H:%M:%S GMT",
            ]
        ),
        lambda t: (t + timedelta(hours=2)).strftime("%a %b %d %H:%M:%S GMT+02:00 %Y"),
        lambda t: (t - timedelta(hours=7)).strftime("%a %b %d %H:%M:%S PDT %Y"),
        lambda t: (t - timedelta(hours=3.5)).strftime("%Y-%m-%d %H:%M:%S -03:30"),
        lambda t: t.timestamp(),
        lambda t: int(t.timestamp() * 1000),
        lambda t: t.timestamp() / 86400 + 25569,
    ],
)
def test_each_spelling_of_a_time_gives_the_same_fixes(spell):
    assert_same_fixes(read(table(spell=spell, separator=";")), RIDE)


def test_times_with_no_zone_are_in_the_given_one_or_else_utc_with_a_warning():
    data = table(spell=lambda t: t.strftime("%Y-%m-%d %H:%M:%S"))
    assert "UTC" in read(data).warnings[0]
    local = read(data, timezone="Europe/Paris")
    assert (local.time_s[0], local.warnings) == (RIDE.time_s[0] - 7200, ())
    with pytest.raises(InvalidInput, match="timezone"):
        read(data, timezone="Mars/Olympus")


def fit_seconds(moment):
    return int(moment.timestamp()) - FIT_EPOCH_S


@pytest.mark.parametrize(
    "header",
    [
        "fit_time,lon,lat",
        "timestamp,position_long,position_lat",
        "record.timestamp[s],record.position_long,record.position_lat",
    ],
)
def test_seconds_in_a_table_from_a_fit_file_count_from_its_epoch(header):
    assert_same_fixes(read(table(header, fit_seconds)), RIDE)
    assert_same_fixes(read(table(header, datetime.timestamp)), RIDE)


def test_seconds_of_long_ago_count_from_1970_where_nothing_points_to_fit():
    assert read(table(spell=fit_seconds)).time_s[0] == RIDE.time_s[0] - FIT_EPOCH_S


def test_the_hour_that_comes_twice_in_autumn_runs_on():
    times = ["01:40", "02:00", "02:20", "02:40", "02:00", "02:20", "02:40", "03:00"]
    data = "time,lon,lat\n" + "".join(f"2024-10-27 {time},5,45\n" for time in times)
    assert np.diff(read(data.encode(), timezone="Europe/Paris").time_s).tolist() == [1200] * 7


@pytest.mark.parametrize(
    "data",
    [
        b"time,lon,lat\n01/02/2024 10:00:00,5,45\n",
        b"t_s,speed\n0,10\n1,12\n",
        b't_s,speed_mps,rpm\n0,10,"1,234"\n',
        table(mark=","),
        b"time,lon,lat\n24-05-20 10:00:00,5,45\n",
        b"time,speed_mps\n0,1\n1000,2\n2000,3\n",
    ],
    ids=["day or month", "unit", "thousands", "commas", "year or day", "milliseconds"],
)
def test_a_real_ambiguity_is_named(data):
    with pytest.raises(UnreadableFile, match="ambiguous"):
        read(data)


@pytest.mark.parametrize(
    ("title", "cell"),
    [("Speed (OBD)(km/h)", "25.2"), ("speed_mph", "15.6586"), ("speed", "25.2"), ("SPEED", "7")],
)
def test_a_speeds_unit_comes_from_the_header_or_the_positions(title, cell):
    track = read(table(f"time,lon,lat,Altitude (ft),{title}", more=["1000", cell]))
    np.testing.assert_allclose(track.channels["speed_mps"], 7, atol=1e-3)
    np.testing.assert_allclose(track.ele_m, 304.8)


@pytest.mark.parametrize("label", ["Cycling", "ON_BICYCLE"])
def test_a_phones_activity_is_a_code(label):
    track = read(table("time,lon,lat,phone_activity", more=[label]))
    assert PHONE_ACTIVITIES[int(track.channels["phone_activity"][0])] == "cycling"


def test_only_a_drive_may_have_speeds_and_no_positions():
    data = b"t_s;speed_mps;rpm;lon;lat\n0;1,5;1.200;;\n1;2,5;1.300;;\n"
    track = read(data)
    assert (track.sport, track.lon_lat) == ("drive", None)
    assert track.channels["rpm"].tolist() == [1200, 1300]
    with pytest.raises(NoPositions):
        read_track(data, Hints(sport="ride"))


def test_an_obd_log_with_one_reading_a_row_is_put_side_by_side():
    track = read(
        b'"SECONDS";"PID";"VALUE";"UNITS"\n"1.0";"Engine RPM";"900";"rpm"\n'
        b'"1.2";"Vehicle speed";"36";"km/h"\n"1.4";"Coolant";"80";"C"\n'
        b'"2.0";"Engine RPM";"1500";"rpm"\n"2.2";"Vehicle speed";"54";"km/h"\n'
    )
    np.testing.assert_allclose(track.channels["speed_mps"], [10, 15])
    assert track.channels["rpm"].tolist() == [900, 1500]


def test_a_shuffled_fleet_gives_each_vehicles_trips():
    tracks = read_many(fleet_csv(3, 2, 30), split_by="Vehicle,trip")
    assert [track.name for track in tracks] == [f"van{v} {t}" for v in range(3) for t in range(2)]
    assert tracks[3].group == {"Vehicle": "van1", "trip": "1"}
    for track in tracks:
        np.testing.assert_allclose(np.diff(track.lon_lat, axis=0), [[1e-4, 0]] * 29, atol=1e-9)


@pytest.mark.parametrize(
    ("header", "split_by", "advice"),
    [
        (b"vehicle,trip", (), "split_by=vehicle,trip"),
        (b"callsign,run", (), "split_by=callsign"),
        (b"vehicle,trip", ["trip"], "split_by=trip,vehicle"),
        (b"vehicle,trip", ["car"], "no column 'car'"),
    ],
)
def test_a_fleet_is_never_one_zigzag(header, split_by, advice):
    with pytest.raises(UnreadableFile, match=advice):
        read_many(fleet_csv(5, 2, 30).replace(b"vehicle,trip", header), split_by)


def test_a_fleet_with_no_column_to_split_by_is_refused():
    rows = [row.split(b",", 2)[2] for row in fleet_csv(5, 1, 30).splitlines()]
    with pytest.raises(UnreadableFile, match="several vehicles"):
        read(b"\n".join(rows))


def test_hemispheres_in_columns_of_their_own_give_the_signs():
    track = read(b"t_s,LATITUDE,N/S,LONGITUDE,E/W\n0,33.4,S,70.5,W\n9000,33.4,N,70.5,E\n")
    assert track.lon_lat.tolist() == [[-70.5, -33.4], [70.5, 33.4]]


@pytest.mark.parametrize("header", ["UTC DATE,UTC TIME,DATE,TIME", "DATE,TIME,UTC DATE,UTC TIME"])
def test_a_column_in_utc_ignores_the_timezone_and_goes_with_its_own_date(header):
    def spell(moment):
        both = [f"{moment + timedelta(hours=hours):%Y/%m/%d,%H:%M:%S}" for hours in (0, 2)]
        return ",".join(both if header.startswith("UTC") else both[::-1])

    for timezone in None, "Europe/Paris":
        assert_same_fixes(read(table(f"{header},lon,lat", spell), timezone), RIDE)


@pytest.mark.parametrize(
    ("title", "spell"),
    [
        ("time", "{:%H:%M:%S}".format),
        ("time", "{:%I:%M:%S %p}".format),
        ("time", "{:%M:%S}.0".format),
        ("time", "{:%H%M%S}".format),
        ("time", lambda t: f"00:{t.timestamp() - RIDE.time_s[0]:02.0f}"),
        ("time (µs)", lambda t: (t.timestamp() - RIDE.time_s[0]) * 1e6),
    ],
)
def test_times_with_no_date_count_on_past_midnight(title, spell):
    track = read(table(f"{title},lon,lat", spell))
    assert not track.dated
    assert np.diff(track.time_s).tolist() == [1] * 59


def test_times_that_a_spreadsheet_cut_to_the_minute_lose_no_fix():
    long = ride(fixes=200, start_s=RIDE.time_s[0])
    track = read(re.sub(rb":\d\dZ", b"Z", write_tracks([long], "csv")))
    assert_same_fixes(track, long)
    assert "rounded to 60 s" in track.warnings[0]


def test_times_that_a_spreadsheet_made_all_alike_are_dropped_and_the_fixes_kept():
    track = read(table(spell=lambda t: f"{t.timestamp() * 1000:.2E}"))
    assert (len(track), track.time_s) == (60, None)


def test_a_stray_quotation_mark_swallows_no_rows_but_a_note_may_have_several_lines():
    data = table("time,lon,lat,note", more=["x"])
    assert_same_fixes(read(data.replace(b"x", b'"one,\ntwo"', 1)), RIDE)
    assert_same_fixes(read(data.replace(b"x", b'"one', 1)), RIDE)
    with pytest.raises(UnreadableFile, match="Line 2 opens a quotation mark"):
        read(data.replace(b"x", b'"one\ntwo', 1))


@pytest.mark.parametrize("split_by", [(), "vehicle"])
def test_a_header_alone_is_no_track(split_by):
    with pytest.raises(NoPositions):
        read_many(b"vehicle,time,lon,lat,speed\n", split_by)


def test_radians_and_centimetres_are_converted():
    track = read(b"lon (rad),lat (rad),alt (cm)\n0.5,0.25,1234\n")
    np.testing.assert_allclose([*track.lon_lat[0], *track.ele_m], [28.64789, 14.323945, 12.34])


@pytest.mark.parametrize("title", ["timestamp_epoch", "unixMillis", "loc_ts", "x"])
@pytest.mark.parametrize("per_second", [1, 10**3, 10**9])
def test_counts_since_1970_are_times_under_any_name(title, per_second):
    track = read(table(f"{title},lon,lat", lambda t: int(t.timestamp()) * per_second))
    assert_same_fixes(track, RIDE)
    assert track.warnings == (("Took the column 'x' for the times.",) if title == "x" else ())


def test_counts_since_1970_beat_seconds_from_the_start_but_a_trips_start_or_an_id_does_not():
    def spelled(second):
        return lambda t: f"{t.timestamp() - RIDE.time_s[0]},{second(t.timestamp()):.0f}"

    assert_same_fixes(read(table("t_s,fix_epoch,lon,lat", spelled(float))), RIDE)
    assert not read(table("t_s,start_epoch,lon,lat", spelled(lambda s: s // 30 * 30))).dated
    assert not read(table("t_s,node,lon,lat", spelled(float))).dated


def test_a_column_that_looks_like_times_is_never_passed_over_in_silence():
    track = read(table("week_time,lon,lat", lambda t: t.timestamp() % 604_800))
    assert "no times from the column 'week_time'" in track.warnings[0]


@pytest.mark.parametrize(
    ("title", "unit", "speed_mps"),
    [("speed", "mph", 4.4704), ("speed", "km/h", 10 / 3.6), ("speed_mps", "mph", 10)],
)
def test_a_given_speed_unit_is_for_a_column_that_names_none(title, unit, speed_mps):
    for data in f"t_s,{title}\n0,10\n1,10\n".encode(), table(f"time,lon,lat,{title}", more=["10"]):
        assert read(data, speed_unit=unit).channels["speed_mps"] == pytest.approx(speed_mps)


def test_an_unknown_speed_unit_is_refused():
    with pytest.raises(InvalidInput, match="'furlongs' is none of"):
        read_many(table(), speed_unit="furlongs")


def test_a_cell_of_two_lines_in_the_first_column_stays_whole():
    rows = [f'"Ann\nSmith",2024-05-01T08:00:0{n}Z,5.700{n},45.1\n' for n in range(5)]
    [track] = trodden.read_many("".join(["driver,time,lon,lat\n", *rows]).encode(), "driver")
    assert (track.group, len(track)) == ({"driver": "Ann\nSmith"}, 5)
