import numpy as np
import pytest
from dtaidistance import dtw_ndim
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial import distance

from tests import ucr
from trodden.analysis.shapes import budget
from trodden.analysis.shapes.method import METRICS
from trodden.domain.errors import InvalidInput
from trodden.library import shapes

seeds = st.integers(0, 2**32)
windows = st.none() | st.integers(0, 8)


@pytest.fixture(scope="module")
def tslearn():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NUMBA_DISABLE_JIT", "1")  # compiling takes far longer than these few series
        import tslearn.metrics
        import tslearn.piecewise
    return tslearn


def walks(seed, count, points=None, dims=()):
    """Of unequal lengths, unless `points` is given."""
    rng = np.random.default_rng(seed)
    sizes = [points] * count if points else rng.integers(1, 25, count)
    return [rng.normal(size=(size, *dims)).cumsum(axis=0) for size in sizes]


def assert_agrees(series, reference, measure, **options):
    expected = np.array([[reference(a, b) for b in series] for a in series])
    found = shapes.distances(series, measure=measure, **options)
    np.testing.assert_allclose(found, expected, atol=1e-9)
    found = shapes.distances(series[:1], series[1:], measure, **options)
    np.testing.assert_allclose(found, expected[:1, 1:], atol=1e-9)


@pytest.mark.parametrize(
    ("measure", "reference"),
    [
        ("euclidean", distance.euclidean),
        ("cosine", distance.cosine),
        ("pearson", distance.correlation),
        ("spearman", lambda a, b: 1 - stats.spearmanr(a, b).statistic),
        ("kendall", lambda a, b: 1 - stats.kendalltau(a, b).statistic),
    ],
)
@given(seeds, st.sampled_from([12, 40, 600]))
def test_a_lockstep_measure_agrees_with_scipy_also_with_ties(measure, reference, seed, points):
    assert_agrees([walk.round(1) for walk in walks(seed, 3, points)], reference, measure)


@given(seeds)
def test_mahalanobis_agrees_with_scipy(seed):
    series = walks(seed, 20, 5)
    expected = distance.cdist(series[:4], series[4:], "mahalanobis")
    np.testing.assert_allclose(shapes.distances(series[:4], series[4:], "mahalanobis"), expected)


@given(seeds, windows)
def test_dtw_agrees_with_dtaidistance(seed, window):
    def reference(a, b):
        return dtw_ndim.distance(a, b, window=None if window is None else window + 1, use_c=True)

    assert_agrees(walks(seed, 6, dims=[2]), reference, "dtw", window=window)


@given(seeds, st.integers(1, 3))
def test_hausdorff_agrees_with_scipy(seed, dims):
    def reference(a, b):
        return max(distance.directed_hausdorff(*pair)[0] for pair in ((a, b), (b, a)))

    assert_agrees(walks(seed, 4, dims=[dims]), reference, "hausdorff")


@given(seeds, windows)
def test_frechet_agrees_with_tslearn(tslearn, seed, window):
    def reference(a, b):
        return tslearn.metrics.frechet(a, b, sakoe_chiba_radius=window)

    assert_agrees(walks(seed, 5, dims=[2]), reference, "frechet", window=window)


@given(seeds, st.floats(0.1, 2))
def test_lcss_agrees_with_tslearn(tslearn, seed, epsilon):
    def reference(a, b):
        return 1 - tslearn.metrics.lcss(a, b, eps=epsilon)

    assert_agrees(walks(seed, 3, dims=[2]), reference, "lcss", epsilon=epsilon)


def test_lcss_matches_only_within_its_window():
    early, late = [1, 2, 3, 0, 0, 0], [9, 9, 9, 1, 2, 3]
    for window, expected in ((2, 1), (3, 0.5)):
        assert shapes.distances([early], [late], "lcss", epsilon=0, window=window) == expected


@given(seeds, st.integers(2, 12))
def test_sax_agrees_with_tslearn_and_never_exceeds_the_euclidean_distance(tslearn, seed, alphabet):
    series = shapes.prepare(walks(seed, 4, 24), ["standardise"])
    sax = tslearn.piecewise.SymbolicAggregateApproximation(6, alphabet).fit(np.atleast_3d(series))
    assert_agrees(series, sax.distance, "sax", pieces=6, alphabet=alphabet)
    lower = shapes.distances(series, measure="sax", pieces=7, alphabet=alphabet)
    assert (lower <= shapes.distances(series, measure="euclidean")).all()


@pytest.mark.parametrize("measure", sorted(METRICS.keys() - {"cosine"}))
def test_a_large_offset_changes_nothing(measure):
    series = np.round(np.array(walks(1, 30, 8)) * 64) / 64  # exact, also beside 1e9
    found = shapes.distances(series + 1e9, measure=measure)
    np.testing.assert_allclose(found, shapes.distances(series, measure=measure), atol=1e-6)


def test_cosine_keeps_the_small_angle_between_series_with_a_large_offset():
    found = shapes.distances([[1e9 + 1, 1e9 - 1]], [[1e9 - 1, 1e9 + 1]], "cosine")
    assert found.item() / 2e-18 == pytest.approx(1, rel=1e-5)


def test_a_matrix_made_in_chunks_is_the_same(monkeypatch):
    series = walks(2, 23)
    whole = shapes.distances(series)
    monkeypatch.setattr(budget, "CHUNK_S", 1e-5)
    np.testing.assert_array_equal(shapes.distances(series, threads=1), whole)
    np.testing.assert_array_equal(shapes.distances(series, series, threads=1), whole)


@pytest.mark.parametrize(
    ("series", "options", "message"),
    [
        ([[1, 2], [1, 2, 3]], {"measure": "euclidean"}, r"series\[1\] has 3 points.*resample"),
        ([[1, 2], [1, None]], {}, r"series\[1\] has a gap .* at position 1.*fill_gaps"),
        ([[1, 2], [None, None]], {"prepare": ["fill_gaps"]}, r"series\[1\] has no values"),
        ([[1, 2], [1, np.inf]], {"prepare": ["fill_gaps"]}, r"series\[1\] has an infinite"),
        ([[1, 2], [1e200, 2]], {}, r"series\[1\] has a value beyond"),
        ([[1e-200], [2e-200]], {}, "scale or standardise"),
        ([[1, 2], [[1, 2]]], {}, r"series\[1\] has 2, and series\[0\] has 1"),
        ([[1, 2], [5, 5]], {"measure": "pearson"}, r"series\[1\] is constant"),
        ([[1, 2], [0.1 + 0.2, 0.3]], {"measure": "kendall"}, r"series\[1\] is constant"),
        ([[0, 0], [5, 5]], {"measure": "cosine"}, r"series\[0\] is all zeros"),
        ([[1, 2, 3], [3, 1, 2]], {"measure": "mahalanobis"}, "more series than points"),
        ([[1, 2], [1]], {"prepare": ["difference"]}, r"series\[1\] has 1 points, and difference"),
        ([[1]], {"measure": "manhattan"}, "'euclidean', 'cosine'"),
        ([[1]], {"prepare": ["smooth"]}, "'moving_average'"),
        ([[1]], {"prepare": [{"step": "loess", "window": 8}]}, "must be odd"),
        ([[1]], {"windw": 3}, "windw"),
    ],
)
def test_a_fault_is_named_with_its_series(series, options, message):
    with pytest.raises(InvalidInput, match=message):
        shapes.distances(series, **options)


@pytest.mark.parametrize("name", ucr.PUBLISHED_ERRORS)
def test_the_published_nearest_neighbour_errors_are_reproduced(name):
    (known, classes), (asked, truth) = ucr.load(name, "TRAIN"), ucr.load(name, "TEST")
    for measure, published in ucr.PUBLISHED_ERRORS[name].items():
        nearest, _ = shapes.neighbours(asked, known, measure=measure)
        assert round((classes[nearest[:, 0]] != truth).mean(), 3) == published
