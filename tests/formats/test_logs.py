"""NMEA and IGC."""

import re
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pytest

from tests.formats.samples import as_igc, as_nmea, assert_same_fixes, ride, sentence
from trodden.domain.errors import NoPositions, UnreadableFile
from trodden.library.read import read, read_many

# It passes midnight, south and west of (0, 0).
NORTH = ride(start_s=datetime(2024, 12, 31, 23, 59, 30, tzinfo=UTC).timestamp())
RIDE = replace(NORTH, lon_lat=-np.abs(NORTH.lon_lat))
NMEA, IGC = as_nmea(RIDE), as_igc(RIDE)


def sentences(*bodies):
    return "".join(map(sentence, bodies)).encode()


def test_the_sentences_of_one_instant_are_one_fix():
    track = read(NMEA)
    assert_same_fixes(track, RIDE)
    np.testing.assert_array_equal(track.ele_m, RIDE.ele_m)
    assert track.channels["speed_mps"] == pytest.approx(5.14444, abs=1e-5)


@pytest.mark.parametrize("dated_row", [0, 59])
def test_one_date_dates_the_fixes_before_and_after_midnight(dated_row):
    rmc = re.findall(rb"\$GNRMC.*\n", NMEA)
    data = re.sub(rb"\$GNRMC.*\n", lambda found: found[0] * (found[0] == rmc[dated_row]), NMEA)
    assert_same_fixes(read(data), RIDE)


def test_with_no_date_the_times_count_on_and_the_track_says_so():
    track = read(re.sub(rb"\$GNRMC.*\n", b"", NMEA))
    assert (track.dated, set(np.diff(track.time_s))) == (False, {1})
    assert "no date" in track.warnings[0]


@pytest.mark.parametrize(
    "data",
    [
        re.sub(rb"\*..", b"", NMEA),
        re.sub(rb"(\$.*)\r", rb"NMEA,\1,1735689570000", NMEA),
        b"@Sonygps/ver3.0/wgs-84\n" + NMEA[40:0:-1] + b"\n" + NMEA,
    ],
    ids=["no checksums", "a phone's prefix", "noise first"],
)
def test_what_loggers_put_round_the_sentences_changes_no_fix(data):
    assert_same_fixes(read(data), RIDE)


def test_the_other_sentences_give_date_position_speed_and_accuracy():
    track = read(
        sentences(
            "GPZDA,083000.50,01,05,2024,00,00",
            "GPGLL,4807.500,N,01130.000,E,083000.50,A,A",
            "GPVTG,54.7,T,34.4,M,3.6,N,6.7,K",
            "GPGST,083000.50,1.0,4.0,3.0,90,3.0,4.0,9.0",
            "GNGNS,083001.50,4807.500,N,01130.006,E,AN,10,0.9,545.4,46.9,,",
        )
    )
    assert track.lon_lat == pytest.approx(np.array([[11.5, 48.125], [11.5001, 48.125]]))
    assert track.time_s[0] == datetime(2024, 5, 1, 8, 30, 0, 500_000, UTC).timestamp()
    found = track.channels["speed_mps"][0], track.channels["accuracy_m"][0], track.ele_m[1]
    assert found == pytest.approx((1.852, 5, 545.4))


def test_a_receiver_with_no_fix_gives_no_positions():
    void = sentences(
        "GPRMC,,V,,,,,,,,,,N",
        "GPRMC,000001,V,4807.500,N,01130.000,E,,,060180,,",
        "GPGGA,000001,4807.500,N,01130.000,E,0,00,,,M,,M,,",
    )
    assert_same_fixes(read(void + NMEA), RIDE)
    with pytest.raises(NoPositions):
        read(void)


def test_a_sentence_with_a_wrong_checksum_is_skipped_and_named():
    track = read(NMEA.replace(b",S,", b",N,", 1))
    assert_same_fixes(track, RIDE)
    assert track.warnings[0].startswith("Skipped 1 damaged NMEA sentence, such as '$GNGGA,235930")
    with pytest.raises(UnreadableFile, match="Each NMEA sentence is damaged"):
        read(NMEA.replace(b",S,", b",N,"))


def test_a_log_of_two_days_is_two_outings_or_one_track_with_a_pause():
    data = NMEA + as_nmea(replace(RIDE, time_s=RIDE.time_s + 50_000))
    assert [track.time_s[0] - RIDE.time_s[0] for track in read_many(data)] == [0, 50_000]
    assert read(data).pauses.tolist() == [60]


def test_a_table_with_a_column_of_sentences_is_a_table():
    assert read(b't_s,lon,lat,raw\n0,5,45,"$GPRMC,,V,,,,,,,,,,N"\n').lon_lat.tolist() == [[5, 45]]


@pytest.mark.parametrize("data", [IGC, re.sub(rb"DATE:(\d+),01", rb"\1", IGC)], ids=["new", "old"])
def test_a_flight_has_its_barometers_heights_at_the_level_of_its_receivers(data):
    track = read(data)
    assert_same_fixes(track, RIDE)
    np.testing.assert_array_equal(track.ele_m, RIDE.ele_m)
    assert (track.sport, track.barometric, set(track.channels["accuracy_m"])) == (
        "other",
        True,
        {12},
    )


def test_a_recorder_with_no_barometer_has_heights_only_from_3d_fixes():
    track = read(
        b"AXCT\nHFDTE160701\nI013636TDS\n"
        b"B1602405407121N00249342WA00000-00215\nB1602415407122N00249342WV00000004210\n"
    )
    assert track.lon_lat[0] == pytest.approx([-(2 + 49.342 / 60), 54 + 7.121 / 60])
    assert track.time_s[0] == datetime(2001, 7, 16, 16, 2, 40, 500_000, UTC).timestamp()
    np.testing.assert_equal((track.ele_m, track.barometric), ([-21, np.nan], False))
