import numpy as np
import pandas as pd
import pytest
from dtaidistance import dtw_barycenter, dtw_ndim
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from trodden.domain.errors import InvalidInput, TooLarge
from trodden.library.dtw import dba, dtw, dtw_matrix

plane_series = arrays(float, st.tuples(st.integers(1, 50), st.just(2)), elements=st.floats(-9, 9))


def walks(rng, *shape):
    return rng.normal(size=shape).cumsum(axis=1)


@given(st.lists(plane_series, min_size=2, max_size=10), st.none() | st.integers(0, 9))
def test_distances_agree_with_dtaidistance(series, window):
    band = None if window is None else window + 1  # it counts the diagonal
    expected = [[dtw_ndim.distance(a, b, window=band, use_c=True) for b in series] for a in series]
    np.testing.assert_allclose(dtw_matrix(series, window=window), expected, atol=1e-12)
    assert dtw(*series[:2], window) == pytest.approx(expected[0][1])


@pytest.mark.parametrize("shape", [(11, 60), (11, 60, 2), (300, 12, 3)])
def test_dba_agrees_with_dtaidistance(rng, shape):
    series = walks(rng, *shape)
    expected = dtw_barycenter.dba_loop(series, series[0], 5, thr=None, use_c=True)
    np.testing.assert_allclose(dba(series, series[0], 5), expected, atol=1e-12)


def test_dba_starts_from_the_medoid_and_keeps_a_peak_that_the_mean_would_flatten():
    peaks = [np.exp(-((np.arange(size) - size / 3) ** 2) / 8) for size in (40, 50, 60)]
    np.testing.assert_array_equal(
        dba(peaks, iterations=0), peaks[np.argmin((dtw_matrix(peaks) ** 2).sum(0))]
    )
    assert dba(peaks).max() > 0.95


def test_windowed_dba_from_the_medoid_agrees_with_dtaidistance(rng):
    series = walks(rng, 30, 100, 2)
    sums = (dtw_ndim.distance_matrix_fast(series, window=11, parallel=False) ** 2).sum(axis=0)
    start = series[sums.argmin()]
    expected = dtw_barycenter.dba_loop(series, start, 10, thr=None, use_c=True, window=11)
    np.testing.assert_allclose(dba(series, window=10), expected, atol=1e-12)


def test_dba_stops_once_it_moves_by_less_than_the_tolerance(rng):
    series = walks(rng, 9, 80)
    once = dba(series, series[0], iterations=1)
    np.testing.assert_array_equal(dba(series, series[0], tolerance=1e3), once)
    assert not np.allclose(dba(series, series[0]), once)


@pytest.mark.parametrize("scale", [1e-300, 1e-170, 1e-30, 1e170, 1e300])
def test_results_scale_with_the_values(rng, scale):
    series = walks(rng, 9, 40, 2)
    np.testing.assert_allclose(dtw_matrix(series * scale) / scale, dtw_matrix(series))
    np.testing.assert_allclose(dba(series * scale) / scale, dba(series))
    assert dtw(*series[:2] * scale) / scale == pytest.approx(dtw(*series[:2]))


def test_a_large_matrix_agrees_with_dtaidistance(rng):
    series = walks(rng, 30, 400, 2)
    expected = dtw_ndim.distance_matrix_fast(series, window=41, parallel=False)
    np.testing.assert_allclose(dtw_matrix(series, window=40), expected, rtol=1e-5)


def test_a_large_offset_changes_nothing(rng):
    series = walks(rng, 9, 40)
    np.testing.assert_allclose(dtw_matrix(series + 1e9), dtw_matrix(series), rtol=1e-6)


def test_a_tiny_difference_between_large_values_is_kept():
    ramp = np.arange(400.0)
    assert dtw_matrix([ramp], [ramp + 1e-8] * 8)[0] == pytest.approx(20e-8, rel=1e-4)
    assert dtw([1e200, 0, 1], [1e200, 0, 2]) == 1


def test_very_long_series_take_a_window_or_coarse_to_fine():
    ramp = np.arange(300_000.0)
    for options in ({"window": 5}, {"coarse_to_fine": True}):
        assert dtw(ramp, ramp + 0.25, **options) == pytest.approx(0.25 * np.sqrt(len(ramp)))
    with pytest.raises(TooLarge, match="narrower window"):
        dba([ramp], ramp)


def test_lists_views_and_data_frames_give_the_same_matrix(rng):
    block = (10 * walks(rng, 4, 30)).astype(int)
    forms = [
        block.tolist(),
        block.astype(str).tolist(),
        iter(block),
        np.asfortranarray(block),
        pd.DataFrame(block),
        block[..., None],
    ]
    for form in forms:
        np.testing.assert_array_equal(dtw_matrix(form), dtw_matrix(block.astype(float)))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: dtw([], [1]), "a is empty"),
        (lambda: dtw([1], [1, np.nan]), "b has NaN at position 1"),
        (lambda: dtw([1], [1, None]), "b has NaN at position 1"),
        (lambda: dtw(np.ma.masked_equal([1, 2], 2), [1]), "a has NaN at position 1"),
        (lambda: dtw([1], ["x"]), "b is not an array of real numbers"),
        (lambda: dtw([1j], [1]), "a is not an array of real numbers"),
        (lambda: dtw([[1, 2]], [[1, 2, 3]]), "b has 3, and a has 2"),
        (lambda: dtw([1], [1], window=-1), "window must be a whole number"),
        (lambda: dtw([1], [1], window=0.1), "window must be a whole number"),
        (lambda: dtw([1], [1], window=3, coarse_to_fine=True), "not both"),
        (lambda: dtw_matrix([]), "series holds no series"),
        (lambda: dtw_matrix([1, 2]), r"series\[0\] must have shape"),
        (lambda: dtw_matrix([[1]], np.array([[1], [np.inf]])), r"others\[1\] has an infinite"),
        (lambda: dtw_matrix([[1]], threads=0), "threads must be"),
        (lambda: dba([[1]], initial=[[1, 2]]), "initial has 2"),
        (lambda: dba([[1]], iterations=-1), "iterations must be"),
        (lambda: dba([[1]], tolerance=np.nan), "tolerance must be"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InvalidInput, match=message):
        call()
