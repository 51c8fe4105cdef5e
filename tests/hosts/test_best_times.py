from dataclasses import replace

import numpy as np
import pytest

from trodden.analysis.recordings.best_times import best_times
from trodden.analysis.recordings.motion import motion_of
from trodden.domain.track import Track
from trodden.simulate.tracks import FOOTHILLS, MAY_MORNING_S, record, winding_road


def straight(speeds_mps, every_s=1.0):
    x = np.append(0, np.cumsum(speeds_mps) * every_s)
    lon_lat = FOOTHILLS.to_lon_lat(np.column_stack([x, 0 * x]))
    return Track(lon_lat, MAY_MORNING_S + every_s * np.arange(len(x)))


def times(track, sport="run"):
    return {each.distance_m: each.elapsed_s for each in best_times(track, sport)}


@pytest.mark.parametrize("every_s", [1, 10])
def test_the_fastest_stretch_is_found_between_fixes(every_s):
    speeds = np.repeat([3, 5, 3], np.array([300, 100, 300]) // every_s)
    expected = {400: 80, 1000: 100 + 500 / 3, 1609.344: 100 + 1109.344 / 3}
    assert times(straight(speeds, every_s)) == pytest.approx(expected, abs=1)


def test_it_agrees_with_trying_every_start(rng):
    for _ in range(10):
        track = straight(np.repeat(rng.uniform(2, 5, 8), 30), every_s=2)
        along_m = motion_of(track, "run").along_m
        for distance_m in (400, 1000):
            starts_m = np.linspace(0, along_m[-1] - distance_m, 20_000)
            ends_s = np.interp([starts_m, starts_m + distance_m], along_m, track.time_s)
            assert times(track)[distance_m] == pytest.approx(np.ptp(ends_s, axis=0).min(), abs=0.07)


def test_spikes_set_no_record(rng):
    track = record(rng, winding_road(rng, 6000), speed_mps=3.0, noise_m=2)
    spiked = replace(track, lon_lat=track.lon_lat.copy())
    spiked.lon_lat[100::150] += 0.002
    assert times(spiked) == pytest.approx(times(track), abs=1)
    assert times(track)[5000] == pytest.approx(5000 / 3, rel=0.02)


def test_a_leap_sets_no_record():
    speeds = np.full(600, 3.0)
    speeds[300] = 900
    assert times(straight(speeds))[1000] == pytest.approx(333, abs=2)


def test_no_stretch_spans_a_change_of_the_clock():
    track = straight(np.repeat([3, 5, 3], [400, 100, 100]))
    stepped = replace(track, channels={"clock_shift_s": 3600.0 * (np.arange(601) >= 450)})
    assert times(track)[400] < 81 and times(stepped)[400] > 95
    assert 1609.344 in times(track).keys() - times(stepped).keys()


def test_a_drive_home_sets_no_record():
    assert times(straight(np.repeat([3, 9.5], [600, 900])))[1000] == pytest.approx(333, rel=0.05)


def test_a_plan_or_a_track_without_times_has_none():
    track = straight(np.full(600, 3.0))
    assert times(track, "planned") == times(replace(track, time_s=None)) == {}
