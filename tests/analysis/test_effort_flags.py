from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pytest

import trodden
from tests.journeys import displaced, efforts, journey, path, road, with_run_in, without
from trodden.domain.track import Track
from trodden.simulate.tracks import FOOTHILLS, MAY_MORNING_S

LINE = road(4000)
WAY = with_run_in(LINE)


def flag(track, sport, line=LINE):
    [effort] = efforts(line, track, sport)
    return effort.flag


def driven(speeds_mps):
    """A straight segment, and a track along it at the given speed in each second."""
    east = np.cumsum(speeds_mps)
    xy = np.column_stack([east, np.zeros_like(east)])
    track = Track(FOOTHILLS.to_lon_lat(xy), MAY_MORNING_S + np.arange(len(xy)))
    return path((10, 0), (east[-1] - 10, 0)), track


@pytest.mark.parametrize("every_s", [1, 15])
@pytest.mark.parametrize(
    ("sport", "speed_mps", "expected"),
    [
        ("run", 6.8, None),
        ("run", 10, "impossible_speed"),
        ("hike", 14, "impossible_speed"),
        ("ride", 24, None),
        ("ride", 28, "impossible_speed"),
        ("ride", 33, "impossible_speed"),
        ("drive", 50, None),
    ],
)
def test_speed_is_judged_by_the_sport(sport, speed_mps, expected, every_s):
    assert flag(journey(WAY, speed_mps=speed_mps, every_s=every_s), sport) == expected


@pytest.mark.parametrize(("length_m", "expected"), [(1000, None), (10_000, "impossible_speed")])
def test_a_descenders_top_speed_cannot_be_held_for_long(length_m, expected):
    line = road(length_m)
    assert flag(journey(with_run_in(line), speed_mps=26), "ride", line) == expected


def test_the_tracks_own_sport_is_the_default():
    assert flag(replace(journey(WAY, speed_mps=14), sport="run"), None) == "impossible_speed"


@pytest.mark.parametrize(("speed_mps", "expected"), [(10, None), (16, "impossible_speed")])
def test_a_100_m_sprint(speed_mps, expected):
    line = road(100)
    assert flag(journey(with_run_in(line), speed_mps=speed_mps), "run", line) == expected


def test_a_lift_for_part_of_a_run_is_flagged_even_with_the_recording_paused():
    line, track = driven([3.0] * 600 + [15.0] * 60 + [3.0] * 600)
    assert flag(track, "run", line) == "impossible_speed"
    assert flag(without(track, 600, 660), "run", line) == "impossible_speed"


@pytest.mark.parametrize(("mps2", "expected"), [(1.8, None), (3.5, "impossible_acceleration")])
def test_pulling_away_like_a_car(mps2, expected):
    line, track = driven([5.0] * 30 + [0.0] * 21 + [*np.arange(0, 27, mps2)] + [27.0] * 25)
    assert flag(track, "ride", line) == expected


def test_a_climb_at_a_cars_speed_is_flagged_but_not_the_descent_or_a_leap_in_elevation():
    track = journey(WAY, speed_mps=18)
    rise_m = np.linspace(0, 0.09 * 4400, len(track))
    assert flag(replace(track, ele_m=rise_m), "ride") == "impossible_climb"
    for ele_m in -rise_m, np.where(rise_m > 200, 1500.0, 0.0), rise_m * np.nan:
        assert flag(replace(track, ele_m=ele_m), "ride") is None


def test_a_descenders_speed_is_flagged_where_the_ground_is_known_to_be_level():
    track = journey(WAY, speed_mps=25)
    share = np.linspace(0, 1, len(track))
    assert flag(replace(track, ele_m=100 + 5 * np.sin(9 * share)), "ride") == "impossible_speed"
    for ele_m in 1000 - 350 * share, 0 * share, np.where(share < 0.1, share, np.nan):
        assert flag(replace(track, ele_m=ele_m), "ride") is None


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize(("sport", "speed_mps"), [("run", 5.5), ("ride", 12), ("ride", 23)])
def test_noise_spikes_and_jumps_flag_no_honest_effort(sport, speed_mps, seed):
    rng = np.random.default_rng(seed)
    track = journey(WAY, speed_mps=speed_mps, noise_m=6, seed=seed)
    track = displaced(track, slice(None), rng.normal(0, 5, (len(track), 2)))
    for first in rng.choice(np.arange(50, len(track) - 50, 20), 4, replace=False):
        track = displaced(track, slice(first, first + rng.integers(1, 5)), rng.normal(0, 70, 2))
    assert flag(track, sport) is None


def test_a_clock_that_stands_still_sets_no_record():
    track = journey(WAY)
    stopped = replace(track, time_s=np.full(len(track), MAY_MORNING_S))
    assert flag(stopped, "ride") == "impossible_speed"


@pytest.mark.parametrize(
    ("sport", "length_m", "grade", "speed_mps", "expected"),
    [
        ("ride", 13_800, 0.077, 12.5, "impossible_climb"),
        ("ride", 13_800, 0.077, 8.5, "impossible_climb"),
        ("ride", 13_800, 0.077, 6.3, None),  # A professional's record.
        ("ride", 600, 0.077, 10, None),  # A minute's sprint.
        ("ride", 13_800, 0.02, 12.5, None),
        ("ebike", 13_800, 0.077, 8.5, None),
        ("run", 5000, 0.0, 6.5, None),
        ("run", 5000, 0.15, 5, "impossible_climb"),
        ("run", 2000, 0.5, 1.15, None),  # A vertical kilometre in 29 minutes.
    ],
)
def test_speed_grade_and_duration_are_judged_together(sport, length_m, grade, speed_mps, expected):
    line, track = driven([speed_mps] * round(length_m / speed_mps))
    ele_m = 100 + grade * speed_mps * np.arange(len(track))
    assert flag(replace(track, ele_m=ele_m), sport, line) == expected


def test_the_segments_elevations_serve_for_a_track_that_has_none():
    line, track = driven([12.5] * 1000)
    climb = np.column_stack([FOOTHILLS.to_lon_lat(line), [100, 1060]])
    [[effort]] = trodden.find_efforts([climb], track, "ride")
    assert effort.flag == "impossible_climb"


def read_with_times(track, time_s, pattern="%Y-%m-%dT%H:%M:%SZ"):
    rows = [
        f"{datetime.fromtimestamp(time, UTC):{pattern}},{lon},{lat}"
        for time, (lon, lat) in zip(time_s, track.lon_lat, strict=True)
    ]
    return trodden.read("\n".join(["time,lon,lat", *rows]).encode())


def test_an_effort_across_a_step_of_the_clock_is_flagged_and_others_are_not():
    line, track = driven([8.0] * 600)
    stepped = read_with_times(track, track.time_s - 70 * (np.arange(600) > 300))
    assert flag(stepped, "ride", line) == "clock_changed"
    [after] = efforts(path((3000, 0), (4000, 0)), stepped)
    assert (after.elapsed_s, after.flag) == (pytest.approx(125, abs=0.1), None)


@pytest.mark.parametrize(("seconds", "expected"), [(200, "imprecise_times"), (7000, None)])
def test_times_cut_to_the_minute_rank_only_on_a_long_segment(seconds, expected):
    line, track = driven([8.0] * seconds)
    assert flag(read_with_times(track, track.time_s, "%Y-%m-%dT%H:%MZ"), "ride", line) == expected
