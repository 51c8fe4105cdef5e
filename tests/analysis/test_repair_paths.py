"""Repair where the passes take more than one path."""

import numpy as np
import pytest

from tests.repairs import (
    crosses_the_pond,
    errors_m,
    north_of,
    p95_m,
)
from trodden.analysis.repair import average, repair
from trodden.kernels.geo import resample
from trodden.simulate.fleets import (
    fleet,
    pond_cases,
    quiet_path_case,
)
from trodden.simulate.tracks import FOOTHILLS, record, with_bulge

on_earth = FOOTHILLS.to_lon_lat


def test_a_segment_stays_on_its_path_beside_a_busy_road(rng):
    case = quiet_path_case(rng)
    result = repair(case.line, case.recordings)
    assert result.verdict == "keep"
    assert "two paths" in result.reason


@pytest.mark.parametrize("seed", range(8))
def test_heavy_noise_does_not_hide_a_path_beside_a_busy_road(seed):
    case = quiet_path_case(np.random.default_rng(seed), noise_m=8, speed_mps=10, every_s=2)
    assert repair(case.line, case.recordings).verdict != "accept"


def test_a_bad_segment_beside_a_busy_road_is_redrawn_on_its_own_path(rng):
    case = quiet_path_case(rng, passes=30, apart_m=25)
    line = on_earth(with_bulge(FOOTHILLS.to_xy(case.truth), 100, 150, -20))
    result = repair(line, case.recordings)
    assert result.verdict == "review"
    assert p95_m(result.line, case.truth) < 4


def test_a_move_to_a_road_far_aside_needs_a_review(rng):
    road = np.array([[0, 0], [800, 0.0]])
    result = repair(on_earth(north_of(road, 38)), fleet(rng, road, 40))
    assert result.verdict == "review"


def test_a_shortcut_that_most_take_does_not_strand_the_few(rng):
    shortcut = resample(np.array([[0, 0], [1500, 0.0]]), 2)
    whole = with_bulge(shortcut, 700, 100, 60)
    result = repair(on_earth(whole), fleet(rng, shortcut, 40) + fleet(rng, whole, 3, 40))
    assert result.verdict == "review"
    assert "3 passes follow the segment" in result.reason


def test_a_narrow_corridor_strands_those_who_are_nearer(rng):
    road = resample(np.array([[0, 0], [1500, 0.0]]), 2)
    variant = with_bulge(road, 700, 100, 25)
    recordings = fleet(rng, road, 40, noise_m=2) + fleet(rng, variant, 3, 40, noise_m=2)
    assert repair(on_earth(variant), recordings).verdict == "accept"
    assert "3 passes follow" in repair(on_earth(variant), recordings, corridor_m=12).reason


@pytest.mark.parametrize("seed", [4, 12])
def test_a_whole_line_beside_a_crowd_is_kept_though_slow_drift_blurs_the_two(seed):
    case = quiet_path_case(np.random.default_rng(seed), noise_m=6.5, drift_s=120)
    assert repair(case.line, case.recordings).verdict == "keep"


def test_a_stray_pass_beside_the_whole_line_does_not_hide_a_detour(rng):
    xy = resample(np.array([[0, 0], [1000, 0.0]]), 2)
    ways = (xy, 20), (with_bulge(xy, 400, 200, 30), 9), (north_of(xy, -45), 1)
    lines = [record(rng, way, noise_m=2).lon_lat for way, count in ways for _ in range(count)]
    middle = FOOTHILLS.to_xy(average(lines))
    assert np.abs(middle[:, 1]).max() < 1.5


def test_no_line_goes_through_a_pond(rng):
    north, south = pond_cases(rng)
    result = repair(north.line, north.recordings)
    assert result.verdict == "review"
    for each in result.candidates:
        assert min(errors_m(each.line, side.truth).max() for side in (north, south)) < 12
    assert {repair(side.truth, side.recordings).verdict for side in (north, south)} == {"keep"}


@pytest.mark.parametrize("receiver", [{"every_s": 10, "speed_mps": 8}, {"noise_m": 6}])
def test_no_line_is_offered_through_a_narrow_pond(rng, receiver):
    for _ in range(15):
        case, _ = pond_cases(rng, 24, 16, width_m=30, **receiver)
        line = on_earth(north_of(FOOTHILLS.to_xy(case.truth), 12))
        x, y = resample(FOOTHILLS.to_xy(repair(line, case.recordings).line), 2).T
        assert np.abs(y[np.abs(x - 400) < 30]).min() > 6


@pytest.mark.parametrize("aside_m", [0, 12])
def test_a_pond_that_is_hardly_wider_than_the_noise_is_seen(rng, aside_m):
    through = 0
    for _ in range(25):
        case, _ = pond_cases(rng, width_m=14)
        line = on_earth(north_of(FOOTHILLS.to_xy(case.truth), aside_m))
        through += crosses_the_pond(repair(line, case.recordings, methods=["robust"]).line, 14)
    assert through <= 1


def test_sparse_fixes_show_that_a_segment_goes_through_a_pond(rng):
    case, _ = pond_cases(rng, every_s=7)
    assert repair(case.line, case.recordings).verdict == "review"
