import warnings
from contextlib import suppress

import fitdecode
import numpy as np
import pytest

from tests.data import needs_real_data
from tests.formats.real_files import FILES, check_expected, expected_rows
from trodden.domain.errors import NoPositions, UnreadableFile
from trodden.formats.write import write_tracks
from trodden.kernels.fit import decode
from trodden.library.read import read, read_many

pytestmark = needs_real_data


@pytest.mark.parametrize("row", expected_rows(), ids=lambda row: row["path"])
def test_each_file_gives_its_outcome_count_and_ends(row):
    try:
        track = read(FILES / row["path"])
    except NoPositions:
        assert row["outcome"] != "ok"
    except UnreadableFile:
        assert row["outcome"] == "either"
    else:
        assert row["outcome"] != "no_positions"
        check_expected(row, track.lon_lat, track.time_s)


def records_by_fitdecode(path):
    rows = []
    with warnings.catch_warnings(action="ignore"), suppress(fitdecode.FitEOFError):
        for frame in fitdecode.FitReader(path, processor=None):
            if frame.frame_type == fitdecode.FIT_FRAME_DATA and frame.name == "record":
                own = [f for f in frame.fields if not (f.field_def and f.field_def.is_dev)]
                rows.append({field.name: field.value for field in own if field.value is not None})
    return rows


@pytest.mark.parametrize("path", sorted(FILES.glob("fit/*")), ids=lambda path: path.name)
def test_the_fit_decoder_agrees_with_fitdecode_fix_for_fix(path):
    records = records_by_fitdecode(path)
    readings = decode(path.read_bytes(), 10**6).readings
    for ours, theirs, scale, offset in [
        ("time_s", "timestamp", 1, 631_065_600),
        ("lon", "position_long", 180 / 2**31, 0),
        ("lat", "position_lat", 180 / 2**31, 0),
        ("ele_m", "enhanced_altitude", 1, 0),
        *[("heart_rate_bpm", "heart_rate", 1, 0)] * ("triathlon" not in path.name),
        ("cadence_rpm", "cadence", 1, 0),
        ("power_w", "power", 1, 0),
        ("temperature_c", "temperature", 1, 0),
        *[("speed_mps", "enhanced_speed", 1, 0), ("distance_m", "distance", 1, 0)]
        * ("lat" in readings),
    ]:
        expected = np.array([record.get(theirs, np.nan) for record in records]) * scale + offset
        # Before its clock is set, a device counts from its power-on.
        if ours == "time_s":
            expected[expected < offset + 0x10000000] -= offset
        found = readings.get(ours, np.full(len(records), np.nan))
        np.testing.assert_allclose(found, expected, rtol=0, atol=1e-9, err_msg=ours)


def test_heartbeats_that_a_strap_stored_under_water_give_what_the_watch_states_for_the_swim():
    part = read_many(FILES / "fit/triathlon_chained.fit")[0]
    # The swim's records have no heart rate of their own. Its session says 165 and at most 175.
    swim = part.channels["heart_rate_bpm"][part.time_s < part.time_s[0] + 1987]
    assert swim.mean() == pytest.approx(165, abs=3)
    assert swim.max() <= 175


@pytest.mark.parametrize(
    ("path", "sports"),
    [
        ("fit/zwift_virtual.fit", ["virtual"]),
        ("fit/onelap_big_endian.fit", ["virtual"]),
        ("fit/berlin_course.fit", ["planned"]),
        ("tcx/course.tcx", ["planned"]),
        ("gpx/strava_route_no_times.gpx", ["planned"]),
        ("geojson/brouter_route.geojson", ["planned"]),
        ("fit/triathlon_chained.fit", ["other", "ride", "run"]),
        ("archive/strava_export_german.zip", ["run"] * 3),
    ],
)
def test_a_file_is_recognised_for_what_it_is(path, sports):
    assert [track.sport for track in read_many(FILES / path)] == sports


@pytest.mark.parametrize("format", ["gpx", "geojson", "csv"])
def test_a_real_ride_survives_export(format):
    track = read(FILES / "fit/edge500_ride.fit")
    again = read(write_tracks([track], format))
    np.testing.assert_allclose(again.lon_lat, track.lon_lat, atol=1e-8)
    np.testing.assert_array_equal(again.time_s, track.time_s)
    assert again.channels.keys() == track.channels.keys() - {"unplaced_m"}
