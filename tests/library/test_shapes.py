import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from tests import ucr
from trodden.analysis.shapes.clusters import silhouette
from trodden.analysis.shapes.method import METRICS
from trodden.domain.errors import InvalidInput
from trodden.kernels import dtw
from trodden.kernels.dtw import Reach
from trodden.kernels.shapes import stretch_bounds
from trodden.library import shapes
from trodden.library.dtw import dba, dtw_matrix

seeds = st.integers(0, 2**32)
KINDS = ["rise", "u", "peak"]


def examples(rng, kinds, each, noise=0.03):
    """Archetypes at their own level, size, length and pace, in turns."""
    made = []
    for kind in kinds * each:
        time = np.linspace(0, 1, rng.integers(50, 90)) ** rng.uniform(0.85, 1.15)
        shape = np.interp(time, np.linspace(0, 1, 65), shapes.ARCHETYPES[kind])
        made.append(rng.uniform(1, 50) * (shape + rng.normal(0, noise, len(time))) + 1e9)
    return made


@pytest.mark.parametrize("instruction_set", dtw.instruction_sets())
@given(seeds, st.none() | st.integers(0, 6), st.integers(1, 3), st.integers(1, 12), st.booleans())
def test_pruned_search_agrees_with_brute_force(instruction_set, seed, window, dims, k, ragged):
    rng = np.random.default_rng(seed)
    sizes = rng.integers(1, 30, 90) if ragged else [rng.integers(1, 40)] * 90
    # Whole numbers make ties, which go to the earliest.
    series = [rng.normal(size=(size, dims)).cumsum(axis=0).round() for size in sizes]
    matrix = np.array(
        [
            [dtw.distance(a, b, dtw.Reach(99 if window is None else window)) for b in series]
            for a in series[:3]
        ]
    )
    dtw.use_instruction_set(instruction_set)
    indices, distances = shapes.neighbours(series[:3], series, k, window=window)
    dtw.use_instruction_set(dtw.instruction_sets()[-1])
    np.testing.assert_array_equal(distances, np.sort(matrix)[:, :k])
    np.testing.assert_array_equal(indices, matrix.argsort(kind="stable")[:, :k])


@pytest.mark.parametrize("measure", sorted(METRICS.keys() - {"mahalanobis", "lcss"}))
def test_an_archetype_or_a_drawing_finds_the_series_of_its_shape(rng, measure):
    series = examples(rng, KINDS, 5)
    series[1][7:10] = np.nan
    for shape in ("u", [9, 2, 0, 2, 9]):
        found = shapes.search(shape, series, 5, measure)
        assert sorted(match.index for match in found) == [1, 4, 7, 10, 13]


@pytest.mark.parametrize("shape", ["flat", [7, None, 7]])
def test_a_level_shape_finds_the_series_that_vary_least(shape):
    series = [[1, 2, 3, 4], [1, 1, 1, 9], [5, 5.01, 5, 5.01]]
    assert [match.index for match in shapes.search(shape, series)] == [2, 0, 1]


def test_a_search_under_hausdorff_tells_a_rise_from_a_fall():
    series = [[4, 3, 2, 1], [1, 2, 3, 5]]
    assert [match.index for match in shapes.search("rise", series, 2, "hausdorff")] == [1, 0]


def test_a_window_may_be_a_numpy_integer():
    assert shapes.distances([[0, 1, 1], [0, 0, 1]], window=np.int64(0))[0, 1] == 1


@given(seeds, st.sampled_from(["dtw", "euclidean", "pearson", "frechet"]))
def test_the_best_stretches_are_those_that_brute_force_finds(seed, measure):
    rng = np.random.default_rng(seed)
    series = [rng.normal(size=size).cumsum() for size in rng.integers(5, 80, 9)]
    shape, best = rng.normal(size=12).cumsum(), []
    for index, one in enumerate(series):
        if len(one) >= 12:
            row = shapes.distances([shape], sliding_window_view(one, 12), measure, ["standardise"])
            best.append((row.min(), index, row.argmin()))
    found = shapes.search(shape, series, 3, measure, stretch=12)
    assert [(match.index, match.start) for match in found] == [b[1:] for b in sorted(best)[:3]]
    assert [match.distance for match in found] == pytest.approx([b[0] for b in sorted(best)[:3]])


@pytest.mark.parametrize(("level", "size"), [(0, 1), (1e9, 1e-6), (0, 1e-200), (0, 1e90)])
@pytest.mark.parametrize(("dims", "window"), [(1, 0), (1, 3), (2, 0), (3, 99)])
def test_no_stretch_is_nearer_than_its_bound(rng, level, size, dims, window):
    series = level + size * rng.normal(size=(150, dims)).cumsum(axis=0)
    series[40:80] = series[40]
    (shape,) = shapes.prepare([series[100:120]], ["standardise"])
    stretches = sliding_window_view(series, 20, axis=0).mT
    (exact,) = shapes.distances([shape], shapes.prepare(stretches, ["standardise"]), window=window)
    bounds = stretch_bounds(shape, series, Reach(window))
    assert (bounds <= exact).all()
    if (size, window) == (1, 0):
        np.testing.assert_allclose(bounds[80:], exact[80:], atol=1e-7)


@pytest.mark.parametrize("measure", ["dtw", "pearson", "mahalanobis"])
def test_a_hill_is_found_in_a_long_flat_ride_and_a_bump_is_too_small(measure):
    ride, peak = np.full(9000, 300.0), shapes.ARCHETYPES["peak"]
    ride[1000:1065] += peak
    ride[7000:7065] += 80 * peak + np.sin(np.arange(65))
    steps = ["standardise", {"step": "paa", "pieces": 13}]
    for min_range, start in ((0, 1000), (20, 7000)):
        (match,) = shapes.search("peak", [ride], 1, measure, steps, 65, min_range)
        assert (match.start, match.end) == (start, start + 64)


def test_each_series_has_its_own_archetype_as_the_nearest(rng):
    kinds = list(shapes.ARCHETYPES)
    series = [np.full(60, 3.3), *examples(rng, kinds[1:], 1, noise=0.01)]
    assert shapes.features(series).nearest == kinds
    assert shapes.features(series[1:], measure="pearson").archetypes == kinds[1:]
    with pytest.raises(InvalidInput, match=r"no archetype 'v'.*flat_then_rise"):
        shapes.search("v", series)


@pytest.mark.parametrize("measure", ["dtw", "euclidean"])
@pytest.mark.parametrize("method", ["kmeans", "kmedoids", "hierarchical"])
def test_clusters_are_the_shapes_and_the_silhouette_counts_them(rng, method, measure):
    found = shapes.cluster(examples(rng, KINDS, 8), range(1, 6), method, measure)
    assert found.labels.tolist() == [0, 1, 2] * 8
    assert shapes.features(found.centres).nearest == KINDS
    assert list(found.silhouettes) == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("method", ["kmeans", "kmedoids", "hierarchical"])
def test_equal_series_and_one_cluster_each_are_no_trouble(method):
    assert set(shapes.cluster([[1, 2, 3]] * 5, 3, method).labels) == {0, 1, 2}
    found = shapes.cluster([[1], [5, 6], [9, 9, 8]], [3], method, prepare=[])
    assert found.labels.tolist() == [0, 1, 2]


@pytest.mark.parametrize("k", [3, 5, 21])
@pytest.mark.parametrize("measure", ["dtw", "euclidean"])
def test_kmeans_with_more_clusters_than_different_series_fits_each_exactly(rng, measure, k):
    series = np.tile(rng.normal(size=(3, 24)).cumsum(axis=1), (7, 1))
    for seed in range(5):
        found = shapes.cluster(series, k, measure=measure, prepare=[], seed=seed)
        assert len(set(found.labels)) == k
        np.testing.assert_allclose(np.array(found.centres)[found.labels], series)


@pytest.mark.parametrize("instruction_set", dtw.instruction_sets())
def test_kmeans_depends_on_its_seed_and_not_on_threads_or_instruction_set(rng, instruction_set):
    series = [rng.normal(size=size).cumsum() for size in rng.integers(200, 300, 70)]
    first = shapes.cluster(series, 3, prepare=[], seed=5, threads=1)
    dtw.use_instruction_set(instruction_set)
    second = shapes.cluster(series, 3, prepare=[], seed=5, threads=3)
    dtw.use_instruction_set(dtw.instruction_sets()[-1])
    np.testing.assert_array_equal(first.centres, second.centres)
    distances = shapes.distances(series, first.centres)
    np.testing.assert_array_equal(first.labels, distances.argmin(axis=1))
    assert first.inertia == pytest.approx((distances.min(axis=1) ** 2).sum())


def test_the_centre_of_one_cluster_is_nearer_to_its_series_than_plain_dba_gets():
    series, _ = ucr.load("GunPoint", "TRAIN")
    plain = dba(series, iterations=1000)  # it can move no further
    assert shapes.cluster(series, 1, prepare=[]).inertia < (dtw_matrix(series, [plain]) ** 2).sum()


@pytest.mark.parametrize("measure", ["dtw", "euclidean"])
def test_kmeans_parts_series_that_differ_only_in_detail_that_sketches_lose(rng, measure):
    series = rng.normal(0, 0.2, (40, 96))
    series[1::2] += np.resize([1, -1], 96)
    for seed in range(5):
        found = shapes.cluster(series, 2, measure=measure, prepare=[], seed=seed)
        assert found.labels.tolist() == [0, 1] * 20


def test_kmeans_gives_a_few_odd_series_among_many_a_cluster_of_their_own(rng):
    series = rng.normal(0, 0.2, (600, 24)) + np.sin(np.arange(24) / 4)
    series[300:] *= -1
    series[-2:] += 30
    assert np.bincount(shapes.cluster(series, 3, prepare=[]).labels).tolist() == [300, 298, 2]


def plain_kmeans_inertia(series, k, rng):
    """Lloyd's rounds with plain DBA, from random series."""
    centres = series[rng.choice(len(series), k, replace=False)]
    for _ in range(12):
        labels = dtw_matrix(series, centres, threads=1).argmin(axis=1)
        for label in set(labels):
            centres[label] = dba(series[labels == label], centres[label], threads=1)
    return (dtw_matrix(series, centres).min(axis=1) ** 2).sum()


@pytest.mark.parametrize(("count", "points", "k"), [(60, 64, 3), (100, 96, 6), (150, 50, 8)])
def test_kmeans_of_random_walks_beats_the_best_of_three_plain_runs(rng, count, points, k):
    series = rng.normal(size=(count, points)).cumsum(axis=1)
    ours = [shapes.cluster(series, k, prepare=[], seed=n, threads=1).inertia for n in range(3)]
    assert max(ours) < min(plain_kmeans_inertia(series, k, rng) for _ in range(3))


def test_euclidean_kmeans_has_the_plain_means_as_centres(rng):
    series = rng.normal(size=(80, 50)).cumsum(axis=1)
    found = shapes.cluster(series, 4, measure="euclidean", prepare=[])
    np.testing.assert_allclose(found.centres, [series[found.labels == k].mean(0) for k in range(4)])


def test_linkage_and_silhouette_agree_with_scipy_and_scikit_learn(rng):
    from sklearn.metrics import silhouette_score

    series = rng.normal(size=(30, 20)).cumsum(axis=1)
    matrix, labels = (
        dtw_matrix(series),
        shapes.cluster(series, 7, "hierarchical", prepare=[]).labels,
    )
    tree = hierarchy.linkage(squareform(matrix), "average")
    np.testing.assert_array_equal(labels, hierarchy.cut_tree(tree, 7)[:, 0])
    expected = silhouette_score(matrix, labels, metric="precomputed")
    assert silhouette(matrix, labels) == pytest.approx(expected)


def test_tuning_finds_that_an_expert_goes_by_size_and_not_by_level(rng):
    rise = np.linspace(0, 1, 40)
    series = [size * rise + rng.normal(0, 0.05, 40) + rng.uniform(0, 900) for size in (5, 20, 80)]
    scores = shapes.tune(series, [([0, 6], 0), ([0, 22], 1), ([0, 70], 2, [1, 2])])
    assert scores[0].prepare[-1].step == "centre" and scores[0].agreement == 1
    assert all(
        each.agreement < 1
        for each in scores
        if each.prepare[-1].step == "standardise" and each.measure.measure == "dtw"
    )
    assert "more series than points" in scores[-1].error


def test_tuning_gives_no_credit_for_a_tie():
    (score,) = shapes.tune([[0, 1]] * 4, [("rise", 0)], [[]], ["dtw"])
    assert score.agreement == 0.25
