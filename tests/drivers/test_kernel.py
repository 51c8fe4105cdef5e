import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from tests.drivers import reference
from trodden.kernels.drivers import tally_positions, tally_speeds
from trodden.simulate.cars import stepped_rpm
from trodden.simulate.drivers import speeds


def damaged_recording(seed, every_s, noise_mps):
    rng = np.random.default_rng(seed)
    truth = speeds(rng, np.ones(5), 600)
    time_s = np.arange(0, 599, every_s)
    time_s = np.sort(time_s + rng.uniform(0, every_s / 5, len(time_s)))
    speed, rpm = (np.interp(time_s, np.arange(600), v) for v in (truth, stepped_rpm(rng, truth)))
    speed = np.abs(speed + rng.normal(0, noise_mps, len(speed)))
    for damage in (np.nan, -1, 0, 71, 400):
        speed[rng.integers(len(speed), size=3)] = damage
    rpm[rng.integers(len(rpm), size=5)] = np.nan
    kept = (time_s < 200) | (time_s > 260)
    return time_s[kept], speed[kept], rpm[kept]


@given(st.integers(0, 999), st.sampled_from([0.1, 0.7, 1, 2, 10]), st.sampled_from([0.01, 1]))
def test_the_kernel_agrees_with_plain_numpy(seed, every_s, noise_mps):
    recording = damaged_recording(seed, every_s, noise_mps)
    *found, found_engine = tally_speeds(*recording)
    *expected, expected_engine = reference.tally_speeds(*recording)
    for a, b in zip([*found, found_engine[0]], [*expected, expected_engine[0]], strict=True):
        np.testing.assert_allclose(a, b, atol=1e-6)
    # The kernel's logarithm is single precision, so a ratio on an edge may fall either way.
    in_tens = [
        rows.reshape(6, -1, 10).sum(axis=2) for rows in (found_engine[1], expected_engine[1])
    ]
    np.testing.assert_allclose(*in_tens, atol=1e-6)


@given(
    arrays(float, st.integers(0, 40), elements=st.floats(0, 40) | st.floats()),
    st.sampled_from([0, 0.3, 1, 1e300]),
)
def test_any_readings_give_finite_totals_within_the_duration(readings, every_s):
    time_s = every_s * np.arange(len(readings))
    tally = tally_speeds(time_s, readings, 100 * readings[::-1].clip(max=1e300).clip(min=-1e300))
    assert 0 <= tally.seconds.sum() <= every_s * len(readings) + 1e-9
    assert np.isfinite(tally.events).all()
    assert tally.engine is None or np.isfinite(tally.engine[1]).all()


def test_smoothing_leaves_the_given_speeds_as_they_were(rng):
    noisy = 20 + rng.normal(0, 1, 300)
    before = noisy.copy()
    assert tally_speeds(np.arange(300.0), noisy).speed_mps.std() < 0.7 * before.std()
    assert np.array_equal(noisy, before)


def test_arrays_of_different_lengths_are_refused():
    with pytest.raises(ValueError, match="one reading for each time"):
        tally_speeds(np.arange(3.0), np.ones(3), np.ones(2))
    with pytest.raises(ValueError, match="one reading for each time"):
        tally_positions(np.arange(3.0), np.ones((2, 2)))
