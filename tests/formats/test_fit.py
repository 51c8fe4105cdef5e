from dataclasses import replace

import numpy as np

from tests.formats.samples import (
    FIT_EPOCH_S,
    as_fit,
    assert_same_fixes,
    fit_file,
    fit_message,
    ride,
)
from trodden.library.read import read, read_many

RIDE = ride()


def test_a_fit_file_cut_short_keeps_its_start_and_its_sport():
    track = read(as_fit(RIDE, extra=fit_message(12, {0: ("B", 1)}))[:-100])
    assert (len(track), track.sport) == (56, "run")
    assert "cut short" in track.warnings[0]


def test_a_course_and_a_virtual_ride_are_not_cut_at_their_sessions():
    sessions, by_zwift = [(0, 2, 0), (30, 2, 0)], fit_message(0, {1: ("H", 260)})
    [course] = read_many(as_fit(RIDE, sessions, file_type=6))
    [virtual] = read_many(as_fit(RIDE, sessions, extra=by_zwift))
    assert (course.sport, virtual.sport, virtual.pauses.tolist()) == ("planned", "virtual", [])


def test_a_fit_file_whose_clock_was_never_set_has_no_date():
    track = read(as_fit(replace(RIDE, time_s=FIT_EPOCH_S + 10**7 + np.arange(60))))
    assert (track.dated, np.diff(track.time_s).tolist()) == (False, [1] * 59)
    assert "clock was not set" in track.warnings[0]


def test_fit_times_from_before_the_clock_was_set_are_estimated():
    time_s = np.where(np.arange(60) < 5, FIT_EPOCH_S + 10**7 + np.arange(60), RIDE.time_s)
    assert_same_fixes(read(as_fit(replace(RIDE, time_s=time_s))), RIDE)


def test_each_later_start_of_a_fit_timer_ends_a_pause():
    events = [
        fit_message(
            21, {253: ("I", int(RIDE.time_s[row]) - FIT_EPOCH_S), 0: ("B", 0), 1: ("B", kind)}
        )
        for row, kind in [(0, 0), (19, 4), (20, 0), (44, 4), (45, 0)]
    ]
    data = as_fit(RIDE, [(0, 2, 0), (40, 1, 0)], extra=b"".join(events))
    assert [track.pauses.tolist() for track in read_many(data)] == [[20], [5]]


def test_a_fit_file_tells_of_its_barometer():
    barometer = fit_message(23, {1: ("B", 4), 25: ("B", 5)})
    assert read(as_fit(RIDE, extra=barometer)).barometric
    assert not read(as_fit(RIDE)).barometric


def test_a_triathlon_is_three_activities_that_lose_no_fix():
    sessions = [(0, 5, 18), (10, 3, 0), (15, 2, 0), (40, 3, 0), (45, 1, 0)]
    tracks = read_many(as_fit(RIDE, sessions))
    assert [(t.sport, len(t)) for t in tracks] == [("other", 15), ("ride", 30), ("run", 15)]


def test_a_segment_file_is_a_named_line_with_heights():
    body = fit_message(0, {0: ("B", 34)}) + fit_message(148, {0: ("8s", b"Col")})
    for (lon, lat), ele_m in zip(RIDE.lon_lat * 2**31 / 180, RIDE.ele_m, strict=True):
        fields = {1: ("i", round(lat)), 2: ("i", round(lon)), 4: ("H", int(ele_m + 500) * 5)}
        body += fit_message(150, fields)
    track = read(fit_file(body))
    assert (track.name, track.sport, track.time_s) == ("Col", "planned", None)
    np.testing.assert_allclose(track.lon_lat, RIDE.lon_lat, atol=1e-7)
    np.testing.assert_array_equal(track.ele_m, RIDE.ele_m)


def test_heartbeats_that_are_logged_apart_replace_the_records_own_while_they_last():
    # The strap's clock runs over during the eight beats, which come a second apart.
    ticks, rates = 2**32 - 3000 + 1024 * np.arange(9), bytes(range(60, 69))
    start = int(RIDE.time_s[10]) - FIT_EPOCH_S
    anchor = {253: ("I", start), 0: ("H", 2**14), 9: ("I", ticks[0]), 6: ("B", rates[0])}
    packed = sum(int(tick) % 4096 << 12 * i for i, tick in enumerate(ticks[1:]))
    beats = {6: ("8s", rates[1:]), 10: ("12s", packed.to_bytes(12, "little"))}
    track = read(as_fit(RIDE) + fit_file(fit_message(132, anchor) + fit_message(132, beats)))
    expected = RIDE.channels["heart_rate_bpm"].copy()
    expected[11:24] = [*rates, 68, 68, 68, 68]
    np.testing.assert_array_equal(track.channels["heart_rate_bpm"], expected)
