import json
from dataclasses import asdict, replace
from itertools import pairwise
from typing import get_args

import numpy as np
import pytest

from tests.repairs import (
    KNOT,
    SWITCHBACKS,
    errors_m,
    north_of,
    p95_m,
    right_stretches_moved_m,
)
from trodden.analysis.repair import average, control_false_discoveries, offsets_along, repair
from trodden.domain.errors import TooLarge
from trodden.domain.repair import Recording
from trodden.domain.track import Track
from trodden.kernels.geo import Plane, along_m, length_m, resample
from trodden.simulate.fleets import (
    Fault,
    beside,
    fleet,
    rough_case,
    segment_case,
)
from trodden.simulate.tracks import FOOTHILLS, record, winding_road, with_bulge

on_earth = FOOTHILLS.to_lon_lat
TURN = np.linspace(0, 2 * np.pi, 200)
SHAPES = {
    "loop": 130 * np.column_stack([np.sin(TURN), 1 - np.cos(TURN)]),
    "figure of eight": 200 * np.column_stack([np.sin(TURN), np.sin(2 * TURN) / 2]),
    "out and back": np.array([[0, 0], [500, 0], [0, 0.0]]),
    "hairpins": np.array([[0, 0], [200, 0], [200, 15], [0, 15], [0, 30], [200, 30.0]]),
}


def with_tracks(recordings, change):
    return [replace(each, track=change(each.track)) for each in recordings]


def assert_repaired_once(line, truth, recordings):
    result = repair(line, recordings)
    assert result.verdict == "accept", result.reason
    assert p95_m(result.line, truth) < 4
    assert repair(result.line, recordings).verdict == "keep"
    return result


@pytest.mark.parametrize("fault", ["bulge", "cut_corner", "offset", "zigzags"])
@pytest.mark.parametrize("every_s", [1, 10])
def test_a_bad_segment_is_repaired_once(rng, fault, every_s):
    case = segment_case(rng, fault, passes=60, every_s=every_s)
    assert_repaired_once(case.line, case.truth, case.recordings)


@pytest.mark.parametrize("every_s", [1, 4, 10, 30])
def test_a_right_segment_keeps_its_corner_however_sparse_the_fixes(rng, every_s):
    cases = [segment_case(rng, None, every_s=every_s) for _ in range(8)]
    assert {repair(case.line, case.recordings).verdict for case in cases} == {"keep"}


@pytest.mark.parametrize("plane", [Plane(179.997, -16.8), Plane(20, 80)])
def test_the_antimeridian_and_the_far_north_are_like_anywhere(rng, plane):
    case = segment_case(rng, "bulge", plane=plane)
    assert_repaired_once(case.line, case.truth, case.recordings)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_line_that_meets_itself_is_repaired_and_keeps_its_length(rng, shape):
    xy = resample(SHAPES[shape], 2)
    line = on_earth(with_bulge(xy, 40, 120, -20))
    result = assert_repaired_once(line, on_earth(xy), fleet(rng, xy, 30))
    assert length_m(result.line) == pytest.approx(along_m(xy)[-1], rel=0.02)


def test_a_line_that_ends_between_two_legs_is_repaired_to_its_true_end(rng):
    xy = resample(np.array([[0, 0], [200, 0], [200, 24], [0, 24], [0, 48], [60, 48.0]]), 2)
    result = assert_repaired_once(on_earth(beside(xy, -15)), on_earth(xy), fleet(rng, xy, 30))
    assert FOOTHILLS.to_xy(result.line[[0, -1], :2]) == pytest.approx(xy[[0, -1]], abs=3)


def test_a_line_that_is_often_astray_is_redrawn_where_it_is_less_so(rng):
    xy = resample(np.array([[0, 0], [1500, 0.0]]), 2)
    line = on_earth(with_bulge(with_bulge(xy, 50, 700, 20), 1000, 400, -6))
    for _ in range(10):
        result = repair(line, fleet(rng, xy, 30, noise_m=5))
        assert p95_m(result.line, on_earth(xy)) < 4


def test_jitter_at_walking_pace_does_not_let_a_crooked_line_win(rng):
    def jittered(track):
        return replace(track, lon_lat=track.lon_lat + rng.normal(0, 4e-5, track.lon_lat.shape))

    case = segment_case(rng, "offset", speed_mps=1.4)
    result = assert_repaired_once(case.line, case.truth, with_tracks(case.recordings, jittered))
    assert length_m(result.line) == pytest.approx(length_m(case.truth), rel=0.02)


def test_zigzags_no_wider_than_the_noise_are_repaired(rng):
    road = resample(winding_road(rng, 800), 10)
    line = on_earth(beside(road, 5 * (-1.0) ** np.arange(len(road))))
    assert_repaired_once(line, on_earth(road), fleet(rng, road, 30, noise_m=5))


def test_most_bad_segments_are_repaired_under_heavy_noise(rng):
    cases = [rough_case(rng, fault) for fault in get_args(Fault) * 10]
    results = [(repair(case.line, case.recordings), case.truth) for case in cases]
    mended = [each.verdict == "accept" and p95_m(each.line, truth) <= 5 for each, truth in results]
    assert sum(mended) >= 36


def test_tracks_need_no_times(rng):
    case = segment_case(rng, "bulge")
    untimed = with_tracks(case.recordings, lambda track: Track(track.lon_lat))
    assert_repaired_once(case.line, case.truth, untimed)


def test_spikes_as_far_as_the_antipodes_change_nothing_much(rng):
    def spiked(track):
        lon_lat = track.lon_lat.copy()
        lon_lat[30] = Plane.around(case.line).lon - 180, -Plane.around(case.line).lat
        lon_lat[60] += 0.003
        return replace(track, lon_lat=lon_lat)

    case = segment_case(rng, "bulge")
    recordings = with_tracks(case.recordings[:10], spiked) + case.recordings[10:]
    assert_repaired_once(case.line, case.truth, recordings)


@pytest.mark.parametrize("height_m", [20, 200])
def test_a_short_bulge_in_a_long_segment_is_repaired_and_the_rest_is_left(rng, height_m):
    road = winding_road(rng, 20_000)
    line = on_earth(with_bulge(road, 9_000, 200, height_m))
    result = repair(line, fleet(rng, road, 24))
    errors = errors_m(result.line, on_earth(road))
    assert result.verdict == "accept"
    assert errors.max() < 6
    assert np.percentile(errors, 90) < 0.05


def test_a_bend_in_a_tunnel_keeps_its_shape(rng):
    road = with_bulge(resample(np.array([[0, 0], [800, 0.0]]), 2), 330, 140, 25)

    def without_the_tunnel(track):
        outside = np.abs(FOOTHILLS.to_xy(track.lon_lat)[:, 0] - 400) > 80
        return Track(track.lon_lat[outside], track.time_s[outside])

    recordings = with_tracks(fleet(rng, road, 40), without_the_tunnel)
    assert_repaired_once(on_earth(north_of(road, -12)), on_earth(road), recordings)


def test_zigzags_in_a_tunnel_give_way_to_their_middle_and_not_to_a_chord(rng):
    road = with_bulge(resample(np.array([[0, 0], [1200, 0.0]]), 2), 480, 240, 40)
    corners = resample(road, 20)
    line = beside(corners, 10 * (-1.0) ** np.arange(len(corners)))

    def without_the_tunnel(track):
        outside = np.abs(FOOTHILLS.to_xy(track.lon_lat)[:, 0] - 600) > 100
        return Track(track.lon_lat[outside], track.time_s[outside])

    result = repair(on_earth(line), with_tracks(fleet(rng, road, 40), without_the_tunnel))
    assert errors_m(result.line, on_earth(road)).max() < 8


@pytest.mark.parametrize("seed", range(20))
def test_no_accepted_line_is_worse_for_want_of_fixes(seed):
    case = segment_case(np.random.default_rng(seed), "zigzags", every_s=30)
    result = repair(case.line, case.recordings)
    closer = p95_m(result.line, case.truth) < p95_m(case.line, case.truth)
    assert closer or result.verdict != "accept"


def test_passes_may_all_have_their_fixes_at_the_same_places(rng):
    road = resample(np.array([[0, 0], [1000, 0.0]]), 2)
    recordings = [
        Recording(n, record(rng, road, speed_mps=9, every_s=5), str(n)) for n in range(30)
    ]
    assert_repaired_once(on_earth(north_of(road, 15)), on_earth(road), recordings)


def test_a_redrawn_turnaround_reaches_its_tip(rng):
    road = SHAPES["out and back"]
    result = repair(on_earth(north_of(road, 14)), fleet(rng, road, 40, speed_mps=4))
    assert FOOTHILLS.to_xy(result.line)[:, 0].max() == pytest.approx(500, abs=4)


def test_the_ends_stay_abreast_of_the_originals(rng):
    road = np.array([[0, 0], [600, 0.0]])
    result = repair(on_earth(north_of(road, 15)), fleet(rng, road, 40))
    assert FOOTHILLS.to_xy(result.line)[[0, -1]] == pytest.approx(road, abs=2.5)


def test_order_ids_names_and_copies_change_nothing(rng):
    case = segment_case(rng, "offset", passes=70)
    others = [
        Recording(1000 - index, each.track, f"{each.athlete[::-1]}!")
        for index, each in enumerate(rng.permutation(case.recordings * 2))
    ]
    first, second = repair(case.line, case.recordings), repair(case.line, others)
    for one, other in zip(first.candidates, second.candidates, strict=True):
        assert np.array_equal(one.line, other.line)
        assert one.validation == other.validation


def test_no_athlete_both_trains_and_tests(rng):
    case = segment_case(rng, "bulge")
    result = repair(case.line, [replace(r, athlete=str(r.id % 10)) for r in case.recordings])
    training, test = result.training_activity_ids, result.test_activity_ids
    assert (result.verdict, len(training), len(test)) == ("accept", 24, 16)
    assert not {each % 10 for each in training} & {each % 10 for each in test}


def test_one_keen_athlete_with_a_biased_device_does_not_draw_the_line(rng):
    road = winding_road(rng, 800)
    keen = [replace(each, athlete="keen") for each in fleet(rng, beside(road, 8), 100, 100)]
    assert repair(on_earth(road), fleet(rng, road, 14) + keen).verdict == "keep"


@pytest.mark.parametrize("passes", [5, 30])
def test_one_athlete_gets_a_better_line_for_review(rng, passes):
    case = segment_case(rng, "bulge", passes=passes)
    result = repair(case.line, [replace(each, athlete="ann") for each in case.recordings])
    assert result.verdict == "review"
    assert p95_m(result.line, case.truth) < p95_m(case.line, case.truth) / 2


def test_a_pass_in_a_long_recording_has_the_recordings_own_indices(rng):
    road = np.array([[0, 0], [20_000, 0.0]])
    recordings = fleet(rng, road, 12)
    result = repair(on_earth(np.array([[9_000, 12], [9_800, 12.0]])), recordings)
    assert (result.verdict, result.original.validation.matched) == ("accept", 4)
    for each in result.training + result.test:
        ends = recordings[each.recording_id].track.lon_lat[[each.start_index, each.end_index]]
        assert FOOTHILLS.to_xy(ends)[:, 0] == pytest.approx([9_000, 9_800], abs=8)


def test_two_thirds_of_many_passes_train(rng):
    case = segment_case(rng, "bulge", passes=60)
    result = repair(case.line, case.recordings)
    assert (len(result.training), len(result.test)) == (40, 20)


def test_each_lap_of_one_recording_is_a_pass(rng):
    loop = resample(SHAPES["loop"], 2)
    result = repair(on_earth(loop), [Recording(7, record(rng, np.vstack([loop] * 4)))])
    laps = sorted(result.training + result.test, key=lambda each: each.start_index)
    assert [each.recording_id for each in laps] == [7] * 4
    assert all(a.end_index <= b.start_index + 1 for a, b in pairwise(laps))


def test_copies_plans_and_other_roads_are_too_few_passes(rng):
    road = winding_road(rng, 800)
    plans = with_tracks(fleet(rng, road, 5), lambda track: replace(track, sport="planned"))
    elsewhere = fleet(rng, north_of(road, 110), 12) + fleet(rng, road[::-1], 12)
    result = repair(on_earth(road), fleet(rng, road, 2) * 9 + plans + elsewhere)
    assert (result.verdict, result.best, result.p_value) == ("too_few_passes", None, None)
    assert "found 2" in result.reason


def test_efforts_are_counted_in_the_segments_own_corridor(rng):
    road = np.array([[0, 0], [800, 0.0]])
    line, recordings = on_earth(north_of(road, 20)), fleet(rng, road, 15, noise_m=2)
    usual, narrow = repair(line, recordings), repair(line, recordings, corridor_m=10)
    assert (usual.original.validation.matched, narrow.original.validation.matched) == (5, 0)
    assert (narrow.verdict, narrow.candidates[2].validation.matched) == ("accept", 5)


def test_a_line_that_would_lose_its_first_stretch_needs_a_review(rng):
    hooked, road = np.array([[100, 45], [100, 0], [1400, 0.0]]), np.array([[0, 0], [1500, 0.0]])
    result = repair(on_earth(hooked), fleet(rng, road, 30))
    assert (result.verdict, "leaves out a stretch" in result.reason) == ("review", True)


def test_a_knot_as_small_as_the_noise_is_not_pulled_in(rng):
    for _ in range(20):
        result = repair(on_earth(KNOT), fleet(rng, KNOT, 20, speed_mps=1.5))
        assert result.verdict != "accept" or length_m(result.line) > along_m(KNOT)[-1] / 2


def test_passes_with_no_name_count_as_one_athlete_beside_named_ones(rng):
    road = winding_road(rng, 800)
    unnamed = [replace(each, athlete=None) for each in fleet(rng, beside(road, 8), 100, 100)]
    assert repair(on_earth(road), fleet(rng, road, 14) + unnamed).verdict == "keep"


def test_mending_a_bulge_under_heavy_noise_leaves_the_rest(rng):
    for _ in range(20):
        case = rough_case(rng, "bulge")
        assert right_stretches_moved_m(case, repair(case.line, case.recordings).line) <= 2.5


def test_mending_a_bulge_from_sparse_fixes_leaves_the_corner_beside_it(rng):
    for _ in range(12):
        case = segment_case(rng, "bulge", every_s=10)
        assert right_stretches_moved_m(case, repair(case.line, case.recordings).line) <= 2.5


def test_a_line_that_is_one_more_recording_is_redrawn_whole(rng):
    road = winding_road(rng, 1500)
    recordings = fleet(rng, road, 40)
    middle_m = errors_m(
        average([each.track.lon_lat for each in fleet(rng, road, 40)]), on_earth(road)
    )
    after_m = [
        errors_m(repair(record(rng, road).lon_lat, recordings).line, on_earth(road)).mean()
        for _ in range(10)
    ]
    assert np.mean(after_m) < 1.5 * middle_m.mean()


def test_passes_of_unknown_athletes_give_the_better_line_for_review(rng):
    case = segment_case(rng, "bulge")
    result = repair(case.line, [replace(each, athlete=None) for each in case.recordings])
    assert (result.verdict, "not known whose" in result.reason) == ("review", True)
    assert p95_m(result.line, case.truth) < 2


@pytest.mark.parametrize("every_s", [20, 30])
def test_fixes_that_skip_whole_switchbacks_accept_no_line(rng, every_s):
    xy = SWITCHBACKS
    offset = on_earth(beside(xy, 15))
    verdicts = {repair(offset, fleet(rng, xy, 50, every_s=every_s)).verdict for _ in range(8)}
    assert "accept" not in verdicts


def test_a_road_wins_only_if_the_test_passes_favour_it(rng):
    line, recordings = on_earth(beside(SWITCHBACKS, 15)), fleet(rng, SWITCHBACKS, 60, every_s=20)
    assert repair(line, recordings, lambda _: on_earth(SWITCHBACKS)).best == "road"
    case = segment_case(rng, "offset", passes=60)
    wrong = repair(case.line, case.recordings, lambda line: line + 2e-4)
    assert (wrong.best, wrong.candidates[-1].method) == ("robust", "road")
    assert len(repair(case.line, case.recordings, lambda _: None).candidates) == 4


@pytest.mark.parametrize("length_m", [20, 50, 800])
@pytest.mark.parametrize("receiver", [{"noise_m": 0}, {"every_s": 30}, {"speed_mps": 1}])
def test_every_number_is_finite(rng, length_m, receiver):
    road = np.array([[0, 0], [length_m, 0.0]])
    result = repair(on_earth(north_of(road, 3)), fleet(rng, road, 12, **receiver))
    json.dumps(asdict(result), allow_nan=False, default=np.ndarray.tolist)


def test_the_validation_and_the_misfit_measure_an_offset(rng):
    road = np.array([[0, 0], [800, 0.0]])
    result = repair(on_earth(north_of(road, 10)), fleet(rng, road, 20, noise_m=0.2))
    before, after = result.original.validation, result.candidates[2].validation
    distances_m = before.mean_offset_m, before.p95_offset_m, before.hausdorff_m, before.frechet_m
    assert (*distances_m, result.misfit_m, after.gain_m) == pytest.approx([10] * 6, abs=0.8)
    assert after.gain_ci95_m[0] < after.gain_m < after.gain_ci95_m[1]
    assert (after.passes, after.matched, after.progress) == pytest.approx((7, 7, 1))
    along, offsets = offsets_along(result.original.line, result.line)
    assert (along[-1], *offsets) == pytest.approx([800] + [-10] * len(offsets), abs=0.4)


def test_a_segment_past_the_limit_is_refused():
    with pytest.raises(TooLarge, match="500 km"):
        repair(np.array([[0, 0], [6, 0.0]]), [])


def test_a_batch_accepts_what_benjamini_and_hochberg_do():
    p_values = [0.001, 0.021, 0.029, 0.045, 1.0, None]
    verdicts = ["accept"] * 4 + ["keep", "too_few_passes"]
    expected = ["accept"] * 3 + ["review", "keep", "too_few_passes"]
    assert control_false_discoveries(verdicts, p_values) == expected
    assert control_false_discoveries([], []) == []
