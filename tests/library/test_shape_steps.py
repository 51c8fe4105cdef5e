import numpy as np
import pandas as pd
import pytest
from scipy import stats

from trodden.library import shapes

SMOOTHERS = ["moving_average", "exponential", "holt", "loess", "spline"]
BASES = ["fourier", "wavelet", "polynomial", "paa"]


@pytest.fixture
def walk(rng):
    return rng.normal(size=48).cumsum()


def after(series, step, **options):
    return shapes.prepare([series], [{"step": step, **options}])[0]


def test_moving_and_exponential_averages_agree_with_pandas(walk):
    rolling = pd.Series(walk).rolling(7, center=True, min_periods=1).mean()
    np.testing.assert_allclose(after(walk, "moving_average", window=7), rolling)
    fading = pd.Series(walk).ewm(alpha=0.2, adjust=False).mean()
    np.testing.assert_allclose(after(walk, "exponential", alpha=0.2), fading)


def test_an_even_moving_average_stays_centred(walk):
    expected = np.convolve(walk, np.array([1, 2, 2, 2, 1]) / 8, "valid")
    np.testing.assert_allclose(after(walk, "moving_average", window=4)[2:-2], expected)


def test_steps_may_be_spelt_the_american_way(walk):
    spellings = {"center": "centre", "standardize": "standardise", "normalize": "normalise"}
    for american, british in spellings.items():
        np.testing.assert_array_equal(after(walk, american), after(walk, british))


def test_holt_follows_its_two_recurrences(walk):
    levels, trend = [walk[0]], walk[1] - walk[0]
    for value in walk[1:]:
        levels.append(0.4 * value + 0.6 * (levels[-1] + trend))
        trend = 0.2 * (levels[-1] - levels[-2]) + 0.8 * trend
    np.testing.assert_allclose(after(walk, "holt", alpha=0.4, beta=0.2), levels)


def test_loess_fits_a_weighted_line_at_each_point(walk):
    expected = []
    for gaps in np.arange(48) - np.arange(48)[:, None]:
        weights = np.clip(1 - (abs(gaps) / np.sort(abs(gaps))[10]) ** 3, 0, 1) ** 3
        expected.append(np.polyfit(gaps, walk, 1, w=np.sqrt(weights))[1])
    np.testing.assert_allclose(after(walk, "loess", window=11), expected)


def test_a_spline_keeps_a_cubic_and_takes_out_noise(rng):
    cubic = np.linspace(-1, 1, 400) ** 3
    np.testing.assert_allclose(after(cubic, "spline"), cubic, atol=1e-12)
    assert np.std(after(cubic + rng.normal(0, 0.1, 400), "spline") - cubic) < 0.03


def test_levels_and_sizes_are_taken_out(walk):
    np.testing.assert_allclose(after(walk, "standardise"), stats.zscore(walk))
    np.testing.assert_allclose(after(walk * 1e-250, "standardise"), stats.zscore(walk))
    assert after([2, 6, 3], "normalise").tolist() == [0, 1, 0.25]
    assert after([2, 7, 3], "centre").tolist() == [-2, 3, -1]
    assert after([1, 4, 9, 16], "difference", order=2).tolist() == [2, 2]


def test_gaps_are_bridged_and_the_input_is_left_alone():
    gappy = np.array([[np.nan, 1, np.nan, np.nan, 4, np.nan]])
    assert shapes.prepare(gappy, ["fill_gaps"])[0].tolist() == [1, 1, 2, 3, 4, 4]
    assert np.isnan(gappy).sum() == 4


def test_resampling_gives_unequal_series_the_longest_length():
    found = shapes.prepare([[0, 4], [5], [1, 2, 3, 2, 1]], ["resample"])
    assert np.array(found).tolist() == [[0, 1, 2, 3, 4], [5] * 5, [1, 2, 3, 2, 1]]


def test_paa_shares_a_point_between_pieces_and_sax_names_their_levels():
    np.testing.assert_allclose(after([0, 3, 6], "paa", pieces=2), [1, 5])
    assert after([0, 0, 9, 9, 4, 5], "sax", pieces=3, alphabet=3).tolist() == [0, 2, 1]


@pytest.mark.parametrize(
    ("step", "options", "points"),
    [("fourier", {"frequencies": 7}, 15), ("wavelet", {"levels": 4}, 16)],
)
def test_a_full_basis_keeps_the_mean_and_the_mean_square(walk, step, options, points):
    found = after(walk[:points], step, **options)
    assert found[0] == pytest.approx(walk[:points].mean())
    assert (found**2).sum() == pytest.approx((walk[:points] ** 2).mean())


def test_polynomial_coefficients_are_level_slope_and_bend():
    found = after(7 + np.sqrt(3) * np.linspace(-1, 1, 20), "polynomial", degree=2)
    np.testing.assert_allclose(found, [7, 1, 0], atol=1e-12)


def test_pca_scores_are_those_along_the_covariances_largest_eigenvectors(rng):
    series = rng.normal(size=(40, 12)).cumsum(axis=1)
    axes = np.linalg.eigh(np.cov(series.T)).eigenvectors[:, :-4:-1]
    found = shapes.prepare(series + 1e9, [{"step": "pca", "components": 3}])
    np.testing.assert_allclose(np.abs(found), np.abs((series - series.mean(0)) @ axes), atol=1e-5)


def test_added_time_lets_hausdorff_tell_a_rise_from_a_fall():
    pair = [[0, 0.5, 1], [1, 0.5, 0]]
    assert shapes.distances(pair, measure="hausdorff")[0, 1] == 0
    assert shapes.distances(pair, measure="hausdorff", prepare=["add_time"])[0, 1] > 0.7


@pytest.mark.parametrize("step", [*SMOOTHERS, "resample", "paa"])
def test_a_constant_stays_constant_and_an_offset_adds_no_noise(walk, step):
    constant, offset = shapes.prepare([np.full(31, 1e9 + 0.1), walk + 1e9], [step, "standardise"])
    assert not constant.any()
    np.testing.assert_allclose(offset, shapes.prepare([walk], [step, "standardise"])[0], atol=1e-6)


@pytest.mark.parametrize("step", SMOOTHERS + BASES)
def test_each_series_and_dimension_is_prepared_on_its_own(rng, step):
    series = [rng.normal(size=(points, 2)) for points in (20, 33, 20)]
    for one, found in zip(series, shapes.prepare(series, [step]), strict=True):
        np.testing.assert_allclose(found[:, 1], after(one[:, 1], step), atol=1e-12)
