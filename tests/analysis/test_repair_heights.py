from dataclasses import replace

import numpy as np
import pytest

from tests.repairs import errors_m
from trodden.analysis.repair import repair
from trodden.domain.repair import Recording
from trodden.kernels.geo import resample
from trodden.simulate.fleets import segment_case
from trodden.simulate.tracks import FOOTHILLS, record

ROAD = resample(np.array([[0, 0], [1200, 0.0]]), 4)
HILL_M = 300 + 20 * np.sin(ROAD[:, 0] / 150)


def rides(rng, ele_m=HILL_M, count=30):
    return [Recording(n, record(rng, ROAD, ele_m=ele_m), str(n)) for n in range(count)]


def drawn(ele_m=None, aside_m=0):
    line = FOOTHILLS.to_lon_lat(ROAD + np.array([0, aside_m]))
    return line if ele_m is None else np.column_stack([line, ele_m])


def height_errors_m(line):
    return line[:, 2] - np.interp(FOOTHILLS.to_xy(line[:, :2])[:, 0], ROAD[:, 0], HILL_M)


def ascent_m(ele_m):
    return np.diff(ele_m).clip(min=0).sum()


@pytest.mark.parametrize(("height_m", "length_m"), [(120, 300), (120, 40), (-15, 200)])
def test_a_false_hump_is_taken_out_and_the_line_and_its_datum_stay(rng, height_m, length_m):
    hump_m = height_m * np.sin(np.pi * ((ROAD[:, 0] - 500) / length_m).clip(0, 1))
    recordings = rides(rng)
    result = repair(drawn(HILL_M + 47 + hump_m), recordings)
    assert (result.verdict, "in height" in result.reason) == ("accept", True)
    assert height_errors_m(result.line) == pytest.approx(47, abs=2)
    assert errors_m(result.line, drawn()).max() < 0.01
    assert repair(result.line, recordings).verdict == "keep"


@pytest.mark.parametrize("ele_m", [None, 0 * HILL_M])
def test_a_right_line_with_no_heights_gets_them(rng, ele_m):
    recordings = rides(rng)
    result = repair(drawn(ele_m), recordings)
    assert result.verdict == "accept"
    assert height_errors_m(result.line).std() < 1
    assert abs(height_errors_m(result.line).mean()) < 10
    assert ascent_m(result.line[:, 2]) == pytest.approx(ascent_m(HILL_M), rel=0.05)
    assert repair(result.line, recordings).verdict == "keep"


def test_right_heights_are_kept(rng):
    assert {repair(drawn(HILL_M), rides(rng)).verdict for _ in range(20)} == {"keep"}


def test_right_heights_go_with_a_line_that_moves(rng):
    line = repair(drawn(HILL_M, aside_m=12), rides(rng)).line
    assert errors_m(line, drawn()).mean() < 1.5
    assert height_errors_m(line) == pytest.approx(0, abs=0.7)


def test_the_ascent_of_a_level_road_does_not_sum_noise(rng):
    noisy_m = 300 + rng.normal(0, 3, len(ROAD))
    result = repair(drawn(noisy_m), rides(rng, 300 + 0 * HILL_M))
    assert (result.verdict, ascent_m(noisy_m) > 400) == ("accept", True)
    assert ascent_m(result.line[:, 2]) < 3


def test_barometers_outvote_satellites(rng):
    barometers = [replace(r, track=replace(r.track, barometric=True)) for r in rides(rng, count=8)]
    others = [replace(r, id=r.id + 8, athlete=f"{r.id}!") for r in rides(rng, 300 + 0 * HILL_M)]
    assert height_errors_m(repair(drawn(), barometers + others).line).std() < 1.5


def test_the_heights_of_a_few_athletes_need_a_review(rng):
    others = [replace(r, id=r.id + 4, athlete=f"{r.id}!") for r in rides(rng, None)]
    assert repair(drawn(), rides(rng, count=4) + others).verdict == "review"


def test_the_segments_heights_stay_where_the_passes_have_none(rng):
    case = segment_case(rng, "bulge")
    line = np.column_stack([case.line, np.linspace(100, 150, len(case.line))])
    assert repair(line, case.recordings).line[[0, -1], 2] == pytest.approx([100, 150], abs=0.3)
