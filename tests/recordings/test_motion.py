"""Each kind of fault in a recording, with the figures and the legs that it must still give."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import lfilter

import trodden
from tests.journeys import displaced, journey, path, road, without
from trodden.analysis.recordings.motion import Step, motion_of, real_fixes
from trodden.analysis.recordings.summary import along_each_fix
from trodden.analysis.travellers import profile_of
from trodden.domain.track import Track
from trodden.formats.write import write_tracks
from trodden.kernels.geo import Plane
from trodden.simulate.tracks import FOOTHILLS, MAY_MORNING_S

SEEDS = range(5)


def fixes(xy, every_s, plane=FOOTHILLS, sport=None, **channels):
    time_s = MAY_MORNING_S + every_s * np.arange(len(xy))
    return Track(plane.to_lon_lat(np.array(xy, float)), time_s, channels=channels, sport=sport)


def east(count, step_m):
    return np.column_stack([step_m * np.arange(count, dtype=float), np.zeros(count)])


def distance_m(track):
    return trodden.summarize(track).distance_m


def legs_m(track):
    return sum(leg.distance_m for leg in trodden.modes.legs(track))


@pytest.mark.parametrize("rows", [[10], [10, 11], [5, 6, 7, 20], [0, 1], [19, 20]])
@pytest.mark.parametrize("off_m", [2_000, 150_000])
def test_spikes_are_neither_distance_nor_legs(rows, off_m):
    walk = displaced(fixes(east(21, 42), 30, sport="walk"), rows, (0, off_m))
    real = np.delete(np.arange(21), rows)
    assert motion_of(walk).kept.tolist() == real_fixes(walk).tolist() == real.tolist()
    assert distance_m(walk) == pytest.approx(42 * np.ptp(real), rel=0.01)
    assert legs_m(walk) == pytest.approx(distance_m(walk), rel=0.01)


def test_a_spike_does_not_make_a_walk_a_drive_for_the_map_matcher():
    assert profile_of(None, displaced(fixes(east(21, 42), 30), [10], (0, 5000))) == "foot"


def test_a_last_known_place_before_a_run_is_no_distance():
    run = fixes(east(201, 3), 1, sport="run")
    stale = Track(
        np.vstack([FOOTHILLS.to_lon_lat(path((0, 3000))), run.lon_lat]),
        np.append(run.time_s[0] - 40, run.time_s),
        sport="run",
    )
    summary = trodden.summarize(stale)
    assert summary.distance_m == pytest.approx(600, rel=0.01)
    assert "index 0" in summary.warnings[0]


def test_the_sport_says_whether_a_leap_is_possible():
    xy = east(200, 3)
    xy[100:, 1] += 2000
    track = fixes(xy, 1)
    track.time_s[100:] += 80
    assert trodden.summarize(track, "drive").distance_m == pytest.approx(2594, rel=0.01)
    run = trodden.summarize(track, "run")
    assert run.distance_m == pytest.approx(594, rel=0.01)
    assert run.warnings == (
        "Left 1 impossible leap out of the distance; the first ends at index 100.",
    )


def test_a_phone_at_rest_goes_nowhere_by_the_fixes_of_a_mast():
    by_mast = np.arange(21) % 4 == 2
    xy = np.outer(by_mast, (2000, 0))
    resting = fixes(xy, 180, accuracy_m=np.where(by_mast, 2500.0, 15))
    summary = trodden.summarize(resting)
    assert (summary.distance_m, summary.moving_s, legs_m(resting)) == (0, 0, 0)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("stated", [True, False])
def test_scatter_indoors_is_one_stay(seed, stated):
    xy = np.random.default_rng(seed).normal(0, 50 / np.sqrt(2), (240, 2))
    indoors = fixes(xy, 30, **({"accuracy_m": np.full(240, 75.0)} if stated else {}))
    assert distance_m(indoors) < 200
    assert legs_m(indoors) < 200
    assert motion_of(indoors).staying.mean() > 0.9


def wander(seed, count, error_m, kept_share):
    """An error of which each fix keeps a share of the last one's."""
    fresh = np.random.default_rng(seed).normal(0, error_m * np.sqrt(1 - kept_share**2), (count, 2))
    return lfilter([1], [1, -kept_share], fresh, axis=0)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("every_s, lasting_s", [(1, 30), (5, 30), (5, 120), (30, 120)])
@pytest.mark.parametrize("error_m", [25, 50])
def test_error_that_wanders_indoors_is_one_stay(seed, every_s, lasting_s, error_m):
    indoors = fixes(wander(seed, 3600 // every_s, error_m, np.exp(-every_s / lasting_s)), every_s)
    assert (distance_m(indoors), legs_m(indoors)) == (0, 0)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_walk_between_two_wandering_stays_is_the_only_leg(seed):
    walk = east(140, 7)
    before, after = (wander(2 * seed + n, 500, 30, 0.85) for n in range(2))
    day = fixes(np.vstack([before[::-1], walk, walk[-1] + after]), 5)
    [leg] = trodden.modes.legs(day)
    assert (leg.mode, leg.distance_m) == ("walk", pytest.approx(980, rel=0.2))


@pytest.mark.parametrize("every_s", [1, 5, 15])
@pytest.mark.parametrize("radius_m, speed_mps", [(64, 3.5), (30, 1.2)])
def test_laps_of_a_small_place_are_no_wander(every_s, radius_m, speed_mps):
    turn = np.arange(0, 1800, every_s) * speed_mps / radius_m
    xy = radius_m * np.column_stack([np.cos(turn), np.sin(turn)]) + wander(0, len(turn), 2, 0.5)
    assert distance_m(fixes(xy, every_s)) == pytest.approx(1800 * speed_mps, rel=0.1)


def test_two_stays_with_no_fix_between_them_are_two():
    xy = wander(0, 120, 3, 0) + np.outer(np.arange(120) >= 60, (120, 0))
    assert len(motion_of(fixes(xy, 60)).stops) == 2


def test_a_segment_for_each_fix_is_no_pause():
    track = replace(fixes(east(6, 50), 10), pauses=np.arange(1, 6))
    data = write_tracks([track], "gpx")
    assert data.count(b"<trkseg>") == 6
    assert distance_m(trodden.read(data)) == pytest.approx(250, rel=0.001)


def test_a_seam_is_a_pause_only_where_the_recording_broke_off():
    track = replace(fixes(east(60, 5), 1), pauses=np.array([20, 40]))
    track.time_s[40:] += 300
    assert motion_of(track).breaks.tolist() == [40]
    assert trodden.summarize(track).moving_s == 58


@pytest.mark.parametrize("seed", SEEDS)
def test_the_scatter_of_a_slow_track_is_not_travel(seed):
    xy = east(201, 1) + np.random.default_rng(seed).normal(0, 3.5, (201, 2))
    swim = fixes(xy, 1)
    assert distance_m(swim) == pytest.approx(200, rel=0.15)
    assert distance_m(fixes(xy, 1, distance_m=np.arange(201.0))) == pytest.approx(200)


@pytest.mark.parametrize(
    "odometer_m",
    [
        np.where(np.arange(300) < 100, 5.0 * np.arange(300), np.nan),
        np.minimum(5.0 * np.arange(300), 500),
        5.0 * (np.arange(300) % 100),
        5.0 * np.arange(300) + 1e5 * (np.arange(300) > 100),
        np.zeros(300),
    ],
    ids=["ends", "sticks", "is reset", "leaps", "never counts"],
)
def test_positions_stand_in_where_the_odometer_fails(odometer_m):
    assert distance_m(fixes(east(300, 5), 1, distance_m=odometer_m)) == pytest.approx(1495, abs=1)


@pytest.mark.parametrize("back_s", [86_400, 3600, 70])
@pytest.mark.parametrize("at", [9, 12])
def test_a_clock_that_is_set_back_costs_no_fix_and_no_time(back_s, at):
    track = fixes(east(21, 480), 60)
    track.time_s[at:] -= back_s
    read = trodden.read(write_tracks([track], "gpx"))
    summary = trodden.summarize(read)
    assert (len(read), summary.elapsed_s) == (21, 1200)
    assert summary.distance_m == pytest.approx(9600, rel=0.001)
    assert motion_of(read).clock_steps.tolist() == [at]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("every_s", [1, 5])
def test_stops_add_no_distance_and_no_moving_time(seed, every_s):
    stops = [(800, 60), (2000, 900)]
    ride = journey(road(3000, seed), stops=stops, every_s=every_s, seed=seed)
    summary = trodden.summarize(ride)
    assert summary.distance_m == pytest.approx(3000, rel=0.02)
    assert summary.moving_s == pytest.approx(3000 / 8, rel=0.1)
    staying_s = ride.time_s[motion_of(ride).kept[motion_of(ride).staying]] - MAY_MORNING_S
    assert 300 < staying_s[0] < staying_s[-1] < 1220
    assert np.ptp(staying_s) > 0.9 * 900


def test_a_tunnel_is_a_gap_that_counts_as_travel():
    ride = without(journey(path((0, 0), (3000, 0)), noise_m=0), 100, 200)
    assert motion_of(ride).steps.tolist().count(Step.GAP) == 1
    summary = trodden.summarize(ride)
    assert (summary.distance_m, summary.moving_s) == pytest.approx((3000, 375), rel=0.001)


@pytest.mark.parametrize("plane", [Plane(179.999, -17), Plane(0, 89.999)])
def test_the_antimeridian_and_the_poles_are_like_anywhere_else(plane):
    here, there = (journey(road(2000), stops=[(900, 200)], plane=p) for p in (FOOTHILLS, plane))
    assert distance_m(there) == pytest.approx(distance_m(here), rel=1e-4)


@pytest.mark.parametrize("seed", range(30))
def test_any_fixes_give_figures_that_hold_together(seed):
    rng = np.random.default_rng(seed)
    count = rng.integers(1, 80)
    xy = (rng.normal(size=(count, 2)) * rng.choice([0, 1, 30, 5000], (count, 1))).cumsum(axis=0)
    track = Track(
        FOOTHILLS.to_lon_lat(xy),
        rng.choice([0, 0.01, 1, 30, 4000], count).cumsum(),
        rng.choice([np.nan, 100, 105, 300], count),
        {
            "accuracy_m": rng.choice([np.nan, 0, 5, 80, 3000], count),
            "distance_m": rng.choice([np.nan, 0, 10, 500], count),
        },
        np.flatnonzero(rng.random(count - 1) < 0.1) + 1,
    )
    summary, along_m = trodden.summarize(track), along_each_fix(track)
    assert (np.diff(along_m) >= 0).all()
    assert (along_m[0], along_m[-1]) == (0, pytest.approx(summary.distance_m))
    assert 0 <= summary.moving_s <= summary.elapsed_s + 1e-6
    assert legs_m(track) <= summary.distance_m + 1e-6


@pytest.mark.parametrize("seed", SEEDS)
def test_ascent_is_the_hills_and_not_the_noise(seed):
    rng = np.random.default_rng(seed)
    ride = journey(path((0, 0), (12_000, 0)), stops=[(6000, 1200)], seed=seed)
    since_s = ride.time_s - MAY_MORNING_S
    along_m = np.interp(since_s, [0, 750, 1950, 2700], [0, 6000, 6000, 12_000])
    hills_m = 25 * (1 - np.cos(along_m / 4000 * 2 * np.pi))
    weather_m = np.interp(since_s, [750, 1950], [0, 15])
    ele_m = hills_m + weather_m + rng.normal(0, 1.5, len(ride))
    ele_m[100], ele_m[200:210] = 900, np.nan
    summary = trodden.summarize(replace(ride, ele_m=ele_m))
    assert (summary.ascent_m, summary.descent_m) == pytest.approx((150, 150), rel=0.1)


def test_a_drawn_line_keeps_its_corners_and_has_no_times():
    summary = trodden.summarize(FOOTHILLS.to_lon_lat(path((0, 0), (10, 0), (10, 5000), (20, 0))))
    assert summary.distance_m == pytest.approx(10_010, rel=1e-4)
    assert (summary.elapsed_s, summary.moving_s, summary.ascent_m) == (None, None, None)
