import numpy as np
import pytest

from benchmarks.scorers import drivers as driver_scorer
from tests.data import needs_real_data
from tests.drivers import real
from trodden.analysis.drivers.denoise import hellinger
from trodden.domain.errors import InvalidInput
from trodden.library import drivers
from trodden.simulate.drivers import STYLES, speeds
from trodden.simulate.tracks import FOOTHILLS, drift


def in_style(name, duration_s=1200):
    return speeds(np.random.default_rng(1), np.array([n == name for n in STYLES]) * 1.0, duration_s)


def emergency_stop(time_s):
    """20 m/s, brakes at 5 m/s² from 100 s, and pulls away gently."""
    return np.interp(time_s, [0, 100, 104, 120, 140], [20, 20, 0, 0, 20])


def eastward(speed_mps, every_s=1.0, error_m=0.0):
    east_m = np.concatenate([[0], np.cumsum(speed_mps[1:] + speed_mps[:-1]) * every_s / 2])
    return FOOTHILLS.to_lon_lat(np.column_stack([east_m, 0 * east_m]) + error_m)


@pytest.mark.parametrize("every_s", [0.05, 0.2, 1, 2])
@pytest.mark.parametrize("measured", [True, False])
def test_a_hard_stop_is_one_event_with_its_time_and_place(every_s, measured):
    time_s = np.arange(0, 200, every_s)
    speed = emergency_stop(time_s)
    trip = drivers.trip(speed if measured else None, 1e9 + time_s, lon_lat=eastward(speed, every_s))
    (event,) = trip.events
    assert (event.kind, trip.driving.hard_brakes) == ("hard_brake", 1)
    assert event.offset_s == pytest.approx(100, abs=1.5)
    assert event.peak_mps2 == pytest.approx(-5, abs=0.3)
    assert FOOTHILLS.to_xy(np.array([[event.lon, event.lat]]))[0, 0] == pytest.approx(2000, abs=45)
    assert trip.driving.distance_m == pytest.approx(3440, rel=0.03)


@pytest.mark.parametrize("width", [1, 2, 4, 20])
@pytest.mark.parametrize("error_mps", [-30, -8, -4, 2.4, 4, 8, 50])
def test_spikes_and_dropouts_make_no_events(width, error_mps):
    speed = in_style("calm town")
    for start in range(30, 1100, 97) if width < 20 else [30]:
        speed[start : start + width] = np.maximum(0, speed[start : start + width] + error_mps)
    assert drivers.trip(speed).events == []


@pytest.mark.parametrize("phase_s", np.arange(0, 1, 0.1))
def test_an_emergency_stop_of_under_two_seconds_is_no_spike(phase_s):
    speed = np.interp(np.arange(100) + phase_s, [50, 51.5], [12, 0])
    (event,) = drivers.trip(speed).events
    assert event.peak_mps2 <= -5.9


def test_a_gap_is_no_braking_and_no_time():
    trip = drivers.trip([30.0] * 50 + [0.0] * 50, np.r_[0:50, 55:105])
    assert trip.events == []
    assert trip.driving.seconds.sum() == 98


@pytest.mark.parametrize("memory_s", [0.01, 30])
def test_noisy_positions_with_spikes_make_no_events_and_no_impatience(memory_s):
    rng, speed = np.random.default_rng(2), in_style("calm town")
    error_m = 3 * np.column_stack([drift(rng, len(speed), memory_s) for _ in "xy"])
    error_m[50::100] += 150
    found = drivers.trip(lon_lat=eastward(speed, error_m=error_m))
    impatience = [
        drivers.profile(trip).habits.traits.city_impatience for trip in (found, drivers.trip(speed))
    ]
    assert found.events == []
    assert impatience[0] == pytest.approx(impatience[1], abs=0.12)


def test_whole_kmh_at_ten_hertz_give_the_histogram_of_one_hertz():
    speed, time_s = in_style("calm town"), np.arange(0, 1199, 0.1)
    dense = np.round(np.interp(time_s, np.arange(1200), speed) * 3.6) / 3.6
    histograms = [
        trip.driving.seconds for trip in (drivers.trip(dense, time_s), drivers.trip(speed))
    ]
    assert hellinger(*histograms) < 0.2


def test_positions_stand_in_for_a_dead_speed_sensor():
    speed = in_style("calm town")
    trip = drivers.trip(0 * speed, lon_lat=eastward(speed))
    assert trip.driving.distance_m == pytest.approx(speed.sum(), rel=0.01)


def test_a_trip_keeps_its_readings_when_the_caller_reuses_the_array():
    speed = np.full(100, 9.0)
    trip = drivers.trip(speed)
    speed[:] = 0
    assert trip.speed_mps.min() == 9


def test_dates_count_as_seconds_in_any_unit():
    dates = np.datetime64("2024-05-01", "ms") + np.arange(200) * np.timedelta64(1, "s")
    assert drivers.trip(emergency_stop(np.arange(200)), dates).events[0].offset_s == 100


def test_a_drive_beyond_the_histogram_is_refused():
    with pytest.raises(InvalidInput, match="of the moving time is above 70"):
        drivers.trip(3.6 * in_style("steady highway"))


@pytest.mark.parametrize("decimals", [0, 2])
@pytest.mark.parametrize("power_w_per_kg", [50, 85, 250])
def test_the_speeds_of_a_day_on_a_race_track_are_believed(power_w_per_kg, decimals):
    rising = [0.0]
    for _ in range(60):
        # The tyres limit it at first, and then the engine.
        rising.append(min(rising[-1] + 4, np.sqrt(rising[-1] ** 2 + 2 * power_w_per_kg), 42))
    speed = np.tile(np.concatenate([rising, np.arange(42, 0, -3.5)]), 3).round(decimals)
    assert drivers.trip(speed).driving.hard_brakes == 3


def test_driving_that_is_hardly_credible_gets_a_profile_with_a_warning():
    profile = drivers.profile(drivers.trip(1.5 * in_style("racing highway")))
    assert "Check that the speeds are m/s" in profile.habits.warnings[0]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({}, "no times"),
        ({"time_s": [0, 1]}, "neither speeds nor positions"),
        ({"speed_mps": ["fast"]}, "array of numbers"),
        ({"speed_mps": [1, 2], "rpm": [1]}, "`rpm` has the shape"),
        ({"speed_mps": [1, 2], "time_s": [1, 0]}, "never fall"),
        ({"lon_lat": [[0, 100]]}, "longitudes and latitudes"),
    ],
)
def test_bad_arrays_name_their_fault(arguments, cause):
    with pytest.raises(InvalidInput, match=cause):
        drivers.trip(**arguments)


@needs_real_data
@pytest.mark.parametrize("name", ["cmap", "cycles", "polidriving"])
def test_clean_real_speeds_are_counted_as_they_are(name):
    for driver, trips in real.trips(name).items():
        expected = driver_scorer.profile(real.frames(name)[driver])
        assert driver_scorer.hellinger(drivers.profile(trips).raw, expected) < 0.02
