import operator

import numpy as np
import pytest

from trodden.kernels import dtw


@pytest.fixture(params=dtw.instruction_sets())
def instruction_set(request):
    dtw.use_instruction_set(request.param)
    yield request.param
    dtw.use_instruction_set(dtw.instruction_sets()[-1])


def squared_distances(a, b):
    return ((a[:, None] - b[None]) ** 2).sum(axis=2)


def plain_alignment(a, b, window=None, combine=operator.add):
    """The textbook recurrence: the distance and the path."""
    n, m = len(a), len(b)
    window = max(n, m) if window is None else window
    costs = squared_distances(a, b).tolist()
    totals = [[np.inf] * (m + 1) for _ in range(n + 1)]
    totals[0][0] = 0.0
    for i in range(n):
        for j in range(max(0, i - window - max(0, n - m)), min(m, i + window + max(0, m - n) + 1)):
            best = min(totals[i][j], totals[i][j + 1], totals[i + 1][j])
            totals[i + 1][j + 1] = combine(costs[i][j], best)
    path = [(n - 1, m - 1)]
    while path[-1] != (0, 0):
        i, j = path[-1]
        before = [(i - 1, j - 1), (i, j - 1), (i - 1, j)]
        path.append(min(before, key=lambda cell: totals[cell[0] + 1][cell[1] + 1]))
    return np.sqrt(totals[n][m]), np.array(path[::-1])


def walks(rng, count, dims, shortest=1, longest=80):
    sizes = rng.integers(shortest, longest + 1, count)
    return [rng.normal(size=(size, dims)).cumsum(axis=0) for size in sizes]


def passes(rng, count, points):
    """Noisy lines along one winding road, about 4 m between points, each at its own pace."""
    lines = []
    for size in rng.integers(0.9 * points, 1.1 * points, count):
        along = rng.uniform(0.5, 1.5, size).cumsum()
        along *= 4 * points / along[-1]
        lines.append(np.c_[along, 150 * np.sin(along / 170)] + rng.normal(0, 3, (size, 2)))
    return lines


@pytest.mark.parametrize("window", [None, 0, 3, 40])
@pytest.mark.parametrize("dims", [1, 2, 3])
def test_distances_and_paths_are_the_textbook_ones_to_the_bit(instruction_set, dims, window):
    rng = np.random.default_rng([dims, window or 0])
    reach = dtw.EXACT if window is None else dtw.Reach(window)
    reference, *series = walks(rng, 12, dims)
    paths = dtw.warp_paths(reference, series, reach)
    row = dtw.distances([reference], series, reach)[0]
    for other, path, in_row in zip(series, paths, row, strict=True):
        expected, expected_path = plain_alignment(reference, other, window)
        assert dtw.distance(reference, other, reach) == in_row == expected
        np.testing.assert_array_equal(path, expected_path)


@pytest.mark.parametrize("dims", [1, 2, 3])
def test_a_pair_in_a_narrow_window_has_the_textbook_distance(rng, instruction_set, dims):
    for window, surplus in [(0, 0), (0, 1), (1, -1), (3, 2), (7, -3), (8, 0), (15, 1), (20, -9)]:
        a, b = (rng.normal(size=(size, dims)).cumsum(axis=0) for size in (150, 150 + surplus))
        # The lag makes the best path lean on one edge of the window, and then on the other.
        for other in (
            b,
            np.roll(np.resize(a, b.shape), 30, 0),
            np.roll(np.resize(a, b.shape), -30, 0),
        ):
            assert dtw.distance(a, other, dtw.Reach(window)) == plain_alignment(a, other, window)[0]


def test_coarse_to_fine_finds_the_exact_path_between_passes_of_one_road(instruction_set):
    reference, *lines = passes(np.random.default_rng(1), 6, 2000)
    coarse = dtw.warp_paths(reference, lines, dtw.COARSE_TO_FINE)
    for found, exact in zip(coarse, dtw.warp_paths(reference, lines, dtw.EXACT), strict=True):
        np.testing.assert_array_equal(found, exact)


def test_frechet_and_hausdorff_agree_with_plain_references(instruction_set):
    rng = np.random.default_rng(2)
    for a, b in [*(walks(rng, 2, 2, 2, 300) for _ in range(12)), passes(rng, 2, 400)]:
        assert dtw.frechet(a, b) == plain_alignment(a, b, combine=max)[0]
        squared = squared_distances(a, b)
        assert dtw.hausdorff(a, b) == np.sqrt(max(squared.min(0).max(), squared.min(1).max()))


def test_frechet_between_laps_of_one_loop_counts_the_laps(instruction_set):
    def laps(count):
        angle = np.linspace(0, 2 * np.pi * count, 150 * count)
        return 50 * np.c_[np.cos(angle), np.sin(angle)]

    assert dtw.hausdorff(laps(2), laps(3)) < 1.1
    assert dtw.frechet(laps(2), laps(3)) == plain_alignment(laps(2), laps(3), combine=max)[0] > 90


@pytest.mark.parametrize("count", [1, 2, 7, 18])
def test_a_matrix_holds_the_distance_of_every_pair(rng, count):
    series, others = walks(rng, count, 2), walks(rng, 5, 2)
    for columns in (None, others):
        expected = [[dtw.distance(a, b, dtw.Reach(5)) for b in columns or series] for a in series]
        np.testing.assert_array_equal(dtw.distances(series, columns, dtw.Reach(5)), expected)


def assert_rough_distances_hold(series, reach):
    for columns in (None, series[:3]):
        rough = dtw.distances(series, columns, reach, rough=True)
        np.testing.assert_allclose(rough, dtw.distances(series, columns, reach), rtol=1e-4)


@pytest.mark.parametrize("window", [0, 7, 999])
@pytest.mark.parametrize("dims", [1, 2, 3])
def test_rough_distances_use_float32_also_beside_a_large_offset(rng, instruction_set, dims, window):
    series, reach = [walk + 1e9 for walk in walks(rng, 37, dims, 40)], dtw.Reach(window)
    assert_rough_distances_hold(series, reach)
    differ = dtw.distances(series, None, reach, rough=True) != dtw.distances(series, None, reach)
    assert differ.mean() > 0.5


@pytest.mark.parametrize(
    "odd",
    [
        lambda walk, k: 1000 * np.arange(300)[:, None] + 0.003 * k,
        lambda walk, k: walk + 1e7 * (np.arange(300) > 99)[:, None],
        lambda walk, k: walk * 1e-23,
        lambda walk, k: walk * 10.0 ** (3 * k),
        lambda walk, k: np.full((20_000, 1), 0.1 * k),
    ],
    ids=["nearly equal", "with a cliff", "tiny", "huge", "long"],
)
def test_rough_distances_hold_for_series_that_float32_would_get_wrong(rng, instruction_set, odd):
    first, last, *rest = walks(rng, 22, 1, 300, 300)
    assert_rough_distances_hold([first, *map(odd, rest, range(20)), last], dtw.Reach(3))


def test_the_medoid_is_the_series_in_the_middle():
    assert dtw.medoid([np.full(9, level) for level in (0.0, 10, 4, 3, 6)], dtw.EXACT) == 2


@pytest.mark.parametrize("reach", [dtw.EXACT, dtw.Reach(20), dtw.COARSE_TO_FINE])
def test_the_likely_medoid_of_walks_is_the_medoid(rng, reach):
    for _ in range(5):
        series = walks(rng, 30, 2, 150, 200)
        assert dtw.likely_medoid(series, reach) == dtw.medoid(series, reach)


@pytest.mark.parametrize("reach", [dtw.EXACT, dtw.Reach(60), dtw.COARSE_TO_FINE])
def test_every_instruction_set_and_thread_count_gives_the_same_bits(rng, instruction_set, reach):
    # Whole numbers make ties, which all kernels must break alike. Less work would get one thread.
    series = [
        (walk.round() if k % 2 else walk) for k, walk in enumerate(walks(rng, 45, 2, 20, 500))
    ]

    def results(threads):
        centre = dtw.dba(series, max(series, key=len), 4, 0.0, reach, threads)
        matrices = [dtw.distances(series, None, reach, threads, rough) for rough in (False, True)]
        return [each.tobytes() for each in (centre, *matrices)]

    found = [results(threads) for threads in (1, 2, 5)]
    dtw.use_instruction_set("baseline")
    assert found == [results(1)] * 3


def test_a_path_between_long_lines_is_whole_and_keeps_to_the_road(rng):
    a, b = passes(rng, 2, 75_000)
    (path,) = dtw.warp_paths(a, [b], dtw.COARSE_TO_FINE)
    assert path[0].tolist() == [0, 0] and path[-1].tolist() == [len(a) - 1, len(b) - 1]
    assert np.unique(np.diff(path, axis=0), axis=0).tolist() == [[0, 1], [1, 0], [1, 1]]
    gaps = np.hypot(*(a[path[:, 0]] - b[path[:, 1]]).T)
    assert dtw.hausdorff(a, b) <= dtw.frechet(a, b) <= gaps.max() < 30
