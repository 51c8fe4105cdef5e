"""The matcher's hard cases. Most run on several seeds, so that none passes by luck of the noise."""

from dataclasses import astuple

import numpy as np
import pytest
from pytest import approx

from tests.journeys import (
    SPEED_MPS,
    circuit,
    displaced,
    efforts,
    fine,
    ideal_s,
    journey,
    path,
    road,
    switchbacks,
    times_s,
    why,
    with_run_in,
    without,
)
from trodden.analysis.efforts import find_efforts, find_efforts_along
from trodden.domain.errors import InvalidInput, TooLarge
from trodden.domain.track import Track
from trodden.kernels.geo import Plane
from trodden.simulate.tracks import FOOTHILLS, MAY_MORNING_S, with_bulge

STRAIGHT = path((0, 0), (1000, 0))
OUT_AND_BACK = path((0, 0), (600, 0), (0, 0))


@pytest.fixture(params=range(4))
def seed(request):
    return request.param


def test_times_are_interpolated_at_the_lines():
    track = journey(with_run_in(STRAIGHT), every_s=7, noise_m=0)
    [effort] = efforts(STRAIGHT, track)
    assert effort.start_time_s - MAY_MORNING_S == approx(25, abs=0.001)
    assert effort.elapsed_s == approx(125, abs=0.001)
    assert effort.start_index == np.abs(track.time_s - effort.start_time_s).argmin()
    assert effort.end_index == np.abs(track.time_s - effort.start_time_s - 125).argmin()
    assert (effort.progress, effort.jump_quality, effort.flag) == (approx(1), 1, None)


def test_gps_drift(seed):
    line = road(3000, seed)
    track = journey(with_run_in(line), noise_m=10, seed=seed)
    assert times_s(line, track) == [approx(ideal_s(line), abs=7)]


def test_spikes_even_across_the_lines(seed):
    track = journey(with_run_in(STRAIGHT), seed=seed)
    track = displaced(displaced(track, [35, 80, 81], (-300, 0)), [100, 140], (5000, 10))
    [effort] = efforts(STRAIGHT, track)
    assert (effort.elapsed_s, effort.jump_quality, effort.flag) == (approx(125, abs=3), 1, None)


@pytest.mark.parametrize("error_m", [0, 60])
def test_a_winding_tunnel_with_poor_fixes_after_it(seed, error_m):
    line = road(3000, seed)
    track = without(journey(with_run_in(line), seed=seed), 100, 250)
    track = displaced(track, slice(101, 106), (0, error_m))
    assert times_s(line, track) == [approx(ideal_s(line), abs=3)]


def test_a_tunnel_in_which_the_receiver_repeats_its_last_fix(seed):
    line = path((0, 0), (800, 0), (800, 800))
    track = journey(with_run_in(line), seed=seed)
    track.lon_lat[90:160] = track.lon_lat[90]
    [effort] = efforts(line, track)
    assert (effort.elapsed_s, effort.flag) == (approx(200, abs=3), None)


@pytest.mark.parametrize("every_s", [10, 20, 30])
@pytest.mark.parametrize(
    "line",
    [road(3000), switchbacks(8, 250, 40), OUT_AND_BACK, circuit(1500), path((0, 0), (50, 0))],
    ids=["winding", "switchbacks", "out_and_back", "loop", "50m"],
)
def test_sparse_fixes(line, every_s, seed):
    track = journey(with_run_in(line, 600), every_s=every_s, seed=seed)
    assert times_s(line, track) == [approx(ideal_s(line), abs=5)]


def test_sparse_fixes_that_cut_the_corners_at_both_ends(seed):
    track = journey(path((0, -700), STRAIGHT, (1000, 700)), every_s=30, seed=seed)
    assert times_s(STRAIGHT, track) == [approx(125, abs=8)]


def test_a_pause_counts_in_the_elapsed_time(seed):
    track = without(journey(with_run_in(STRAIGHT), stops=[(600, 900)], seed=seed), 76, 974)
    assert times_s(STRAIGHT, track) == [approx(125 + 900, abs=3)]


def test_a_pause_that_ends_just_past_the_start_does_not_count(seed):
    track = without(journey(with_run_in(STRAIGHT), stops=[(185, 600)], seed=seed), 24, 628)
    assert times_s(STRAIGHT, track) == [approx(125, abs=8)]


@pytest.mark.parametrize("lap_m", [250, 400, 3000])
def test_each_lap_is_an_effort(lap_m, seed):
    found = efforts(circuit(lap_m), journey(circuit(lap_m, 5.5, -0.25), seed=seed))
    assert [effort.elapsed_s for effort in found] == [approx(lap_m / SPEED_MPS, abs=3)] * 5
    assert found[1].start_time_s == approx(found[0].start_time_s + found[0].elapsed_s, abs=1)


@pytest.mark.parametrize("noise_m", [0, 3])
@pytest.mark.parametrize("every_s", [1, 5])
@pytest.mark.parametrize("lap_m", [150, 250, 400, 520])
def test_laps_the_wrong_way_are_no_efforts(lap_m, every_s, noise_m, seed):
    options = {"speed_mps": 4, "every_s": every_s, "noise_m": noise_m, "seed": seed}
    way = circuit(lap_m, 3.5, -0.25)
    assert len(efforts(circuit(lap_m), journey(way, **options))) == 3
    assert not efforts(circuit(lap_m), journey(way[::-1], **options))


@pytest.mark.parametrize("every_s", [1, 5])
def test_a_narrow_corridor_tells_a_lap_from_its_variant(every_s, seed):
    line, way = circuit(1500), fine(circuit(1500, 1.2, -0.1))
    tracks = [
        journey(xy, every_s=every_s, seed=seed) for xy in (way, with_bulge(way, 600, 500, -30))
    ]
    for corridor_m, counts in (35, [1, 1]), (15, [1, 0]):
        found = find_efforts_along(FOOTHILLS.to_lon_lat(line), tracks, corridor_m=corridor_m)
        assert list(map(len, found)) == counts


def test_only_the_part_of_a_long_track_near_the_line_is_needed():
    way = road(40_000)
    line, track = FOOTHILLS.to_lon_lat(way[3000:3300]), journey(way)
    [[alone]], [[among_many], *_] = find_efforts([line], track), find_efforts([line] * 20, track)
    assert astuple(alone) == approx(astuple(among_many), abs=0.01)


def test_five_hundred_laps():
    assert len(efforts(circuit(400), journey(circuit(400, 500.5, -0.25)))) == 500


def test_a_segment_of_two_laps_uses_each_lap_once(seed):
    track = journey(circuit(400, 5.5, -0.25), seed=seed)
    assert times_s(circuit(400, 2), track) == [approx(100, abs=3)] * 2


def test_a_lap_and_its_exit_is_timed_from_the_last_lap(seed):
    line = path(circuit(600), (300, -100))
    track = journey(path(circuit(600, 6.25, -0.25), (450, -150)), seed=seed)
    assert times_s(line, track) == [approx(ideal_s(line), abs=3)]


@pytest.mark.parametrize("every_s", [1, 30])
@pytest.mark.parametrize("lap_m", [250, 2000])
def test_passing_the_shared_start_and_finish_is_no_lap(lap_m, every_s, seed):
    by = path((-500, 0), (500, 0))
    assert not efforts(circuit(lap_m), journey(by, stops=[(500, 600)], every_s=every_s, seed=seed))


def test_a_pause_at_the_shared_start_and_finish_is_no_lap(seed):
    track = journey(path((-500, 0), (500, 0)), stops=[(500, 600)], seed=seed)
    assert not efforts(circuit(400), without(track, 64, 660))


def test_out_and_back_twice(seed):
    track = journey(path((-100, 0), (600, 0), (-50, 0), (600, 0), (-100, 0)), seed=seed)
    assert times_s(OUT_AND_BACK, track) == [approx(150, abs=3)] * 2


@pytest.mark.parametrize("turn_m", [100, 400, 535])
def test_out_and_back_needs_its_turnaround(turn_m, seed):
    track = journey(path((-100, 0), (turn_m, 0), (-100, 0)), stops=[(100 + turn_m, 60)], seed=seed)
    assert not efforts(OUT_AND_BACK, track)


def test_a_turnaround_does_not_hide_between_fixes_that_leave_no_time_for_it(seed):
    track = journey(path((-100, 0), (525, 0), (-100, 0)), every_s=6, seed=seed)
    assert not efforts(OUT_AND_BACK, track)


@pytest.mark.parametrize("turn_m", [-100, -10, 10])
def test_a_pass_in_reverse_just_before_the_real_one(turn_m, seed):
    track = journey(path((1100, 0), (turn_m, 0), (1100, 0)), seed=seed)
    assert times_s(STRAIGHT, track) == [approx(125 - max(0, turn_m) / SPEED_MPS, abs=3)]


@pytest.mark.parametrize("at_m", [-10, 0, 5])
@pytest.mark.parametrize("wait_s", [60, 3 * 3600])
def test_waiting_at_the_start_line_does_not_count(at_m, wait_s, seed):
    track = journey(with_run_in(STRAIGHT), stops=[(200 + at_m, wait_s)], seed=seed)
    assert times_s(STRAIGHT, track) == [approx(125, abs=15)]


def test_a_stop_after_the_start_counts(seed):
    track = journey(with_run_in(STRAIGHT), stops=[(230, 100)], seed=seed)
    assert times_s(STRAIGHT, track) == [approx(225, abs=3)]


def test_a_figure_of_eight_needs_both_its_loops(seed):
    line = path(circuit(800), circuit(800) * (1, -1))
    track = journey(with_run_in(line), seed=seed)
    assert times_s(line, track) == [approx(200, abs=3)]
    assert not efforts(line, journey(circuit(800, 3), seed=seed))


def test_a_hairpin_just_after_the_start_is_no_wait(seed):
    line = path((0, 0), (20, 0), (20, 12), (-200, 40))
    track = journey(with_run_in(line, 40), speed_mps=1.3, noise_m=1, seed=seed)
    assert times_s(line, track) == [approx(ideal_s(line) * SPEED_MPS / 1.3, abs=5)]


@pytest.mark.parametrize("short_m", [16, 20, 40])
def test_resting_just_short_of_the_finish_counts(short_m, seed):
    track = journey(with_run_in(STRAIGHT), stops=[(1200 - short_m, 600)], seed=seed)
    assert times_s(STRAIGHT, track) == [approx(725, abs=15)]


def test_resting_just_past_the_finish_does_not_count(seed):
    track = journey(with_run_in(STRAIGHT), stops=[(1208, 600)], seed=seed)
    assert times_s(STRAIGHT, track) == [approx(125, abs=10)]


def test_a_recording_that_ends_in_a_rest_at_the_finish(seed):
    track = journey(path((-200, 0), (985, 0)), stops=[(1185, 600)], seed=seed)
    assert times_s(STRAIGHT, track) == [approx(125, abs=15)]


def test_a_recording_that_begins_with_a_wait_past_the_start(seed):
    track = journey(path((15, 0), (1200, 0)), stops=[(0, 600)], seed=seed)
    assert times_s(STRAIGHT, track) == [approx(125, abs=15)]


def test_doubling_back_on_the_way_counts(seed):
    track = journey(path((-100, 0), (700, 0), (200, 0), (1100, 0)), seed=seed)
    [effort] = efforts(STRAIGHT, track)
    assert (effort.elapsed_s, effort.jump_quality) == (approx(250, abs=3), 1)


def test_going_back_to_the_start_begins_again(seed):
    track = journey(path((-100, 0), (700, 0), (-30, 0), (1100, 0)), seed=seed)
    assert times_s(STRAIGHT, track) == [approx(125, abs=3)]


def test_an_hour_in_a_cafe_beside_the_road_counts(seed):
    way = path((-100, 0), (500, 0), (500, 80), (500, 0), (1100, 0))
    track = journey(way, stops=[(680, 3600)], seed=seed)
    assert times_s(STRAIGHT, track) == [approx(145 + 3600, abs=3)]


@pytest.mark.parametrize(("leg_m", "apart_m"), [(80, 15), (150, 15), (150, 30), (300, 60)])
class TestSwitchbacks:
    def test_match(self, leg_m, apart_m, seed):
        line = switchbacks(9, leg_m, apart_m)
        track = journey(with_run_in(line), seed=seed)
        assert times_s(line, track) == [approx(ideal_s(line), abs=3)]

    def test_a_segment_in_their_middle_is_timed_on_its_own_legs(self, leg_m, apart_m, seed):
        climb = switchbacks(13, leg_m, apart_m)
        line = path(climb[6:8].mean(axis=0), climb[7:19], climb[18:20].mean(axis=0))
        [effort] = efforts(line, journey(climb, noise_m=2, seed=seed))
        before_s = ideal_s(path(climb[:7], line[0]))
        assert effort.start_time_s - MAY_MORNING_S == approx(before_s, abs=2)
        assert effort.elapsed_s == approx(ideal_s(line), abs=3)

    def test_a_shortcut_straight_across_does_not_match(self, leg_m, apart_m, seed):
        line = switchbacks(9, leg_m, apart_m)
        way = path(line[0], (leg_m / 2, 0), (leg_m / 2, 8 * apart_m), line[-1])
        assert not efforts(line, journey(with_run_in(way), seed=seed))


@pytest.mark.parametrize("leg_m", [60, 80])
def test_a_shortcut_across_short_legs_does_not_match_even_with_a_walkers_jitter(leg_m, seed):
    line = switchbacks(7, leg_m, 20)
    way = with_run_in(path(line[0], (leg_m / 2, 0), (leg_m / 2, 120), line[-1]))
    track = journey(way, speed_mps=1.2, seed=seed)
    jitter_m = np.random.default_rng(seed).normal(0, 2, (len(track), 2))
    assert not efforts(line, displaced(track, slice(None), jitter_m))


@pytest.mark.parametrize("every_s", [10, 30])
def test_a_shortcut_across_switchbacks_does_not_hide_between_sparse_fixes(every_s, seed):
    line = switchbacks(7, 400, 40)
    way = path(line[0], (200, 0), (200, 240), line[-1])
    assert not efforts(line, journey(with_run_in(way), every_s=every_s, seed=seed))


@pytest.mark.parametrize(("leg_m", "apart_m"), [(70, 30), (70, 50), (80, 40)])
def test_a_shortcut_across_short_legs_does_not_hide_in_a_long_segment(leg_m, apart_m, seed):
    bends = switchbacks(7, leg_m, apart_m)
    start, finish = (-1000, 0), (1000, 6 * apart_m)
    way = path(start, (leg_m / 2, 0), (leg_m / 2, 6 * apart_m), finish)
    track = journey(with_run_in(way), speed_mps=3, seed=seed)
    assert why(path(start, bends, finish), track).reason == "shortcut"


@pytest.mark.parametrize("apart_m", [40, 50])
def test_a_cut_hairpin_does_not_hide_in_sparse_steps_that_have_no_time_for_it(apart_m, seed):
    line = switchbacks(4, 300, apart_m)
    way = path(line[0], (230, 0), (230, apart_m), line[3:])
    assert not efforts(line, journey(with_run_in(way), every_s=4, seed=seed))


@pytest.mark.parametrize("every_s", [1, 5])
def test_cutting_one_hairpin_does_not_match(every_s, seed):
    line = switchbacks(4, 400, 30)
    way = path(line[0], (300, 0), (300, 30), line[3:])
    track = journey(with_run_in(way), every_s=every_s, seed=seed)
    assert why(line, track).reason == "shortcut"


@pytest.mark.parametrize("every_s", [1, 30])
@pytest.mark.parametrize("apart_m", [40, 60])
def test_a_parallel_road_does_not_match(apart_m, every_s, seed):
    line = path((0, 0), (2000, 0))
    beside = path((-200, 0), (0, 0), (50, apart_m), (1950, apart_m), (2000, 0), (2200, 0))
    assert not efforts(line, journey(beside, every_s=every_s, seed=seed))


@pytest.mark.parametrize("length_m", [50, 200, 300_000])
def test_short_and_long_segments(length_m, seed):
    line = road(length_m, seed)
    track = journey(with_run_in(line), seed=seed)
    assert times_s(line, track) == [approx(ideal_s(line), abs=3)]


@pytest.mark.parametrize(
    "way",
    [
        [(250, 0), (-200, 0)],
        [(25, -200), (25, 200)],
        [(-175, -200), (225, 200)],
        [(-200, 0), (25, 0), (25, 200)],
    ],
    ids=["reverse", "across", "diagonal", "half"],
)
def test_a_50_m_segment_is_not_matched_by_coming_near(way, seed):
    assert not efforts(path((0, 0), (50, 0)), journey(path(*way), seed=seed))


@pytest.mark.parametrize("fault", ["bulges", "ends", "zigzags"])
def test_a_segment_whose_line_is_25_m_off_in_places(fault, seed):
    truth = fine(road(2000, seed))
    line = truth.copy()
    if fault == "bulges":
        line = with_bulge(with_bulge(truth, 200, 400, 25), 1200, 60, -25)
    elif fault == "ends":
        line = with_bulge(with_bulge(truth, -150, 300, 25), 1850, 300, -25)
    else:
        line[100:200:4, 1] += 25
        line[102:200:4, 1] -= 25
    track = journey(with_run_in(truth), seed=seed)
    assert times_s(line, track) == [approx(250, abs=4)]


def test_a_brief_detour_lowers_progress_and_jump_quality(seed):
    way = path((-100, 0), (400, 0), (400, 70), (500, 70), (500, 0), (1100, 0))
    [effort] = efforts(STRAIGHT, journey(way, seed=seed))
    assert 0.9 < effort.progress < 0.99
    assert 0.7 < effort.jump_quality < 0.85


@pytest.mark.parametrize(("short_m", "count"), [(20, 1), (30, 0)])
def test_a_pass_may_begin_and_end_25_m_short(short_m, count):
    for way in path((short_m, 0), (1100, 0)), path((-100, 0), (1000 - short_m, 0)):
        found = efforts(STRAIGHT, journey(way, noise_m=0))
        assert [effort.progress for effort in found] == [approx(0.98)] * count


@pytest.mark.parametrize("plane", [Plane(179.995, -16.8), Plane(15, 80), Plane(0, 89.999)])
def test_the_antimeridian_and_the_far_north(plane):
    line = road(2000)
    track = journey(with_run_in(line), plane=plane, noise_m=0)
    [[effort]] = find_efforts([plane.to_lon_lat(line)], track)
    assert effort.elapsed_s == approx(250, abs=0.1)


def test_one_line_against_many_tracks_agrees_with_one_track_against_many_lines():
    roads = [road(1000, seed) for seed in range(3)]
    lines = [FOOTHILLS.to_lon_lat(xy) for xy in roads]
    tracks = [journey(with_run_in(xy)) for xy in roads]
    by_track = [find_efforts(lines, track) for track in tracks]
    assert [find_efforts_along(line, tracks) for line in lines] == [
        list(column) for column in zip(*by_track, strict=True)
    ]
    assert [[len(found) for found in row] for row in by_track] == np.eye(3).tolist()


def test_tracks_that_cannot_be_timed_have_no_efforts():
    track = journey(with_run_in(STRAIGHT))
    assert not efforts(STRAIGHT, track, "virtual")
    for fixes in slice(0), slice(25, 26):
        assert not efforts(STRAIGHT, Track(track.lon_lat[fixes], track.time_s[fixes]))
    assert not efforts(STRAIGHT, Track(track.lon_lat))
    assert not efforts(STRAIGHT, Track(time_s=track.time_s))


def test_a_line_with_no_length_or_too_much_is_refused():
    track = journey(STRAIGHT)
    with pytest.raises(InvalidInput, match="two different points"):
        find_efforts([path((5, 45), (5, 45))], track)
    with pytest.raises(TooLarge, match="2,000 km"):
        find_efforts([path((5, 45), (100, 45))], track)
