import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.special import expit
from scipy.stats import t as student

from trodden.kernels import dtw
from trodden.kernels.geo import resample
from trodden.kernels.repair import Alignment, Gaps, Trace, Votes, faults, smooth, swings, two_groups
from trodden.simulate.tracks import drift, winding_road

seeds = st.integers(0, 2**32 - 1)


def straight(left_m=0.0, length_m=200.0, every_m=4.0):
    return resample(np.array([[0, left_m], [length_m, left_m]]), every_m)


def noisy_passes(rng, road, count):
    noises = ([3 * drift(rng, len(road), 30) for _ in "xy"] for _ in range(count))
    return [Trace.through(road + np.transpose(noise), 4) for noise in noises]


def test_the_interpolation_error_peaks_halfway_between_sparse_fixes():
    trace = Trace.through(straight(length_m=80, every_m=40), 4)
    assert trace.interpolation_m[[0, 2, 5, 10, 20]] == pytest.approx([0, 6.4, 10, 0, 0])
    assert trace.fix_positions == pytest.approx([0, 10, 20])


def test_an_end_cut_between_two_fixes_is_no_fix():
    trace = Trace.through(straight(length_m=80, every_m=40), 4, cut_first=0.5)
    assert (*trace.points[0], trace.interpolation_m[0]) == pytest.approx((20, 0, 10))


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
        assert gaps.mean_m().item() == pytest.approx(80 * 20 / 280, rel=0.1)


def stretch_likelihood(rows, variance, correlation):
    """Of a stretch with one kind of fault, from its whole covariance matrix."""
    value, white, drift_m2, rho = rows.T
    total = drift_m2[0] + variance
    step = (rho[0] * drift_m2[0] + correlation * variance) / total
    lags = np.abs(np.subtract.outer(*[np.arange(len(rows))] * 2))
    covariance = total * step**lags + np.diag(white)
    return -(value @ np.linalg.solve(covariance, value) + np.linalg.slogdet(covariance)[1]) / 2


@given(seeds)
def test_faults_are_scored_as_a_normal_distribution_of_each_stretch(seed):
    rng = np.random.default_rng(seed)
    value = drift(rng, 80, 20)
    start, stop = rng.integers(10, 30), rng.integers(50, 70)
    value[start:stop] += 30
    rows = np.column_stack([value, rng.uniform(0.5, 2, 80), np.ones(80), np.full(80, 0.95)])
    kinds = np.array([[400, 0.999], [400, 0.2]])
    found, score = faults(rows, kinds, 9)
    assert (found > 0).tolist() == [start <= i < stop for i in range(80)]
    cuts = np.flatnonzero(np.diff(found)) + 1
    expected = sum(
        stretch_likelihood(part, *(kinds[kind[0] - 1] if kind[0] else (0, 0))) - 9 * (kind[0] > 0)
        for part, kind in zip(np.split(rows, cuts), np.split(found, cuts), strict=True)
    )
    assert score == pytest.approx(expected)


@given(seeds)
def test_a_swing_is_fitted_by_generalised_least_squares(seed):
    rng = np.random.default_rng(seed)
    offsets = rng.normal(size=(5, 60))
    offsets[:, 24:36] += np.outer(rng.normal(0, 30, 5), np.sin(np.linspace(0, np.pi, 12)))
    everywhere = np.ones((5, 60), bool)
    found = swings(offsets, everywhere, everywhere, np.ones(5), 0.9, 2)
    [height] = [each[3] for each in found if each[:2] == (26, 34)]
    shape = np.pad(np.sin(np.pi * (np.arange(6) + 0.5) / 6), 12)
    weights = np.linalg.solve(0.81 ** np.abs(np.subtract.outer(*[np.arange(30)] * 2)), shape)
    expected = offsets.reshape(5, 30, 2).mean(axis=2) @ weights / (shape @ weights)
    assert height == pytest.approx(expected, rel=1e-3, abs=1e-2)


@pytest.mark.parametrize("seed", range(5))
def test_two_groups_gain_what_a_general_optimiser_finds(seed):
    rng = np.random.default_rng(seed)
    upper = np.arange(40) < rng.integers(8, 20)
    values = rng.normal(size=40) + 12 * upper

    def best(*start):
        def loss(x):
            parts = [student.pdf(values, 8, mean, np.exp(x[0])) for mean in (x[1], x[-1])]
            return (
                -np.log(expit(x[2]) * parts[0] + expit(-x[2]) * parts[1]).sum()
                if len(x) > 2
                else -np.log(parts[0]).sum()
            )

        return -minimize(loss, start).fun

    evidence, apart, found = two_groups(values, *np.ones((2, 40)), 8, 0, 0, 0, np.nan, 50)
    assert evidence == pytest.approx(best(0, 0, 0, 12) - best(1, 4), abs=0.01)
    assert (apart, found.tolist()) == (pytest.approx(12, abs=1.5), upper.tolist())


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
    with pytest.raises(ValueError, match="one shape"):
        swings(np.ones((2, 9)), np.ones((2, 8), bool), np.ones((2, 9), bool), np.ones(2), 0.5, 2)
