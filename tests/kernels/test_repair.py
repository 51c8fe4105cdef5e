import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from trodden.kernels import dtw
from trodden.kernels.geo import resample
from trodden.kernels.repair import Alignment, Gaps, Trace, Votes, smooth
from trodden.simulate.tracks import drift, winding_road

seeds = st.integers(0, 2**32 - 1)


def straight(left_m=0.0, length_m=200.0, every_m=4.0):
    return resample(np.array([[0, left_m], [length_m, left_m]]), every_m)


def noisy_passes(rng, road, count):
    noises = ([3 * drift(rng, len(road), 30) for _ in "xy"] for _ in range(count))
    return [Trace.through(road + np.transpose(noise), 4) for noise in noises]


def test_slack_peaks_halfway_between_sparse_fixes():
    trace = Trace.through(straight(length_m=80, every_m=40), 4)
    assert trace.slack_m[[0, 2, 5, 10, 20]] == pytest.approx([0, 6.4, 10, 0, 0])
    assert trace.fix_positions == pytest.approx([0, 10, 20])


def test_an_end_cut_between_two_fixes_is_no_fix():
    trace = Trace.through(straight(length_m=80, every_m=40), 4, cut_first=0.5)
    assert (*trace.points[0], trace.slack_m[0]) == pytest.approx((20, 0, 10))


def test_a_stop_adds_no_length(rng):
    stop = rng.normal((100, 0), 0.7, (600, 2))
    fixes = np.vstack([straight()[:25], stop, straight()[26:]])
    assert len(Trace.through(fixes, 4).points) <= len(straight()) + 1


@given(seeds)
def test_a_vote_is_the_mean_of_the_points_that_exact_dtw_aligns(seed):
    rng = np.random.default_rng(seed)
    road = resample(winding_road(rng, 400), 4)
    [points] = [trace.points for trace in noisy_passes(rng, road, 1)]
    trace = Trace(points, np.zeros(len(points)), np.arange(len(points)), points)
    [path] = dtw.warp_paths(road, [points], dtw.EXACT)
    expected = [points[path[path[:, 0] == i, 1]].mean(axis=0) for i in range(len(road))]
    assert Votes.on(road, [trace]).xy[0] == pytest.approx(np.array(expected))


def test_votes_follow_a_pass_that_leaves_the_window():
    line = resample(np.array([[0, 0], [600, 0], [600, 200], [604, 0], [700, 0.0]]), 4)
    spur_first = np.array([[0, 0], [20, 0], [20, -200], [24, 0], [700, 0.0]])
    votes = Votes.on(line, [Trace.through(resample(spur_first, 4), 4)])
    assert votes.xy[0, 20:140] == pytest.approx(line[20:140], abs=2.1)


@given(seeds)
def test_gaps_are_the_distances_to_the_pass(seed):
    rng = np.random.default_rng(seed)
    road = resample(winding_road(rng, 400), 4)
    [trace] = noisy_passes(rng, road, 1)
    gaps = Gaps.between(road, [trace])
    counted = gaps.count[0] > 0
    expected = shapely.distance(shapely.points(road), shapely.LineString(trace.points))
    assert counted.mean() > 0.85
    assert np.abs(gaps.offset_m[0, counted]).mean() == pytest.approx(
        expected[counted].mean(), abs=0.05
    )


def test_offsets_are_positive_to_the_left():
    gaps = Gaps.between(straight(), [Trace.through(straight(left), 4) for left in (3, -5)])
    assert gaps.offset_m[:, 10] == pytest.approx([3, -5])
    assert Alignment.of(straight(), straight(3)).offset_m == pytest.approx(3)


def test_a_chord_that_cuts_a_corner_is_no_evidence_against_it():
    corner = resample(np.array([[0, 0], [100, 0], [100, 200.0]]), 4)
    fixes = np.array([[0, 0], [80, 0], [100, 120], [100, 200.0]])
    assert np.abs(Gaps.between(corner, [Trace.through(fixes, 4)]).offset_m).max() < 1


def test_a_distance_is_the_worse_direction_so_a_spike_in_either_line_counts():
    spiked = resample(np.array([[0, 0], [100, 0], [100, 40], [101, 0], [200, 0.0]]), 4)
    for line, other in (straight(), spiked), (spiked, straight()):
        gaps = Gaps.between(line, [Trace.through(other, 4)])
        whole = gaps.distances(np.array([[0, len(line)]]), np.ones(len(line)))
        assert whole.mean_m.item() == pytest.approx(80 * 20 / 280, rel=0.1)


@pytest.mark.parametrize("every_m", [4, 30])
def test_zigzags_wiggle_and_a_slant_does_not_however_sparse_the_fixes(every_m):
    along = np.arange(0, 601, 25.0)
    zigzags = np.column_stack([along, 5 * (-1.0) ** np.arange(len(along))])
    trace = Trace.through(straight(length_m=600, every_m=every_m), 4)

    def wiggle_m(line):
        line = resample(line, 4)
        gaps = Gaps.between(line, [trace])
        return gaps.distances(np.array([[0, len(line)]]), np.ones(len(line))).wiggle_m.item()

    assert wiggle_m(zigzags) > 2
    assert wiggle_m(np.array([[0, -5], [600, 5.0]])) < 0.05


def test_outliers_move_the_robust_centres_far_less_than_the_mean():
    lefts_m = [-1, 0, 1, -1, 0, 1, 0, 0, 40, 40]
    votes = Votes.on(straight(2), [Trace.through(straight(left), 4) for left in lefts_m])
    assert abs(votes.geometric_medians(np.ones(10))[25, 1]) < 0.8
    assert abs(votes.student_means(np.ones(10), votes.line, 3)[0][25, 1]) < 0.4


@given(seeds, st.integers(1, 30))
def test_the_smoother_solves_its_normal_equations(seed, size):
    rng = np.random.default_rng(seed)
    line, precision = rng.normal(size=(size, 2)), rng.uniform(0.1, 2, size)
    bend = np.diff(np.eye(size), 2, axis=0)
    matrix = np.diag(precision) + 3 * bend.T @ bend
    expected = np.linalg.solve(matrix, precision[:, None] * line)
    assert smooth(line, precision, 3, 1e6) == pytest.approx(expected)


def test_shapes_that_do_not_fit_are_refused():
    traces = [Trace.through(straight(), 4)]
    with pytest.raises(ValueError, match="two points"):
        Votes.on(straight()[:1], traces)
    with pytest.raises(ValueError, match="one vote"):
        Votes.on(straight(), traces).geometric_medians(np.ones(2))
    with pytest.raises(ValueError, match="within the line"):
        Gaps.between(straight(), traces).distances(np.array([[0, 99]]), np.ones(51))
