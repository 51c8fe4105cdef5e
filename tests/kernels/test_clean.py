"""The cleaning of fixes, against plain references."""

from itertools import combinations

import numpy as np
import pytest

from trodden.kernels.clean import cleaned

SEEDS = range(40)


def mended(lon, time_s, pauses=(), **readings):
    """The rows that are kept, and then all that the kernel gives."""
    columns = {"lon": lon, "lat": np.sign(lon), "time_s": time_s, "row": np.arange(len(lon))}
    found = cleaned(columns | readings, list(pauses), 0, 1000)
    return found[2]["row"].astype(int), *found


def eastward(count):
    return 1 + np.arange(count) * 1e-4


@pytest.mark.parametrize("seed", SEEDS)
def test_placed_rows_are_kept_with_their_pauses_and_readings(seed):
    rng = np.random.default_rng(seed)
    lon = eastward(30) * rng.choice([1, 1, 0, np.nan], 30)
    pauses, sensor = np.sort(rng.choice(31, 4)), rng.choice([-1, 0, 5, 1e9, np.nan], 30)
    rows, lon_lat, time_s, readings, resumes, findings = mended(
        lon, np.arange(30.0), pauses, speed_mps=sensor
    )
    assert rows.tolist() == time_s.tolist() == np.flatnonzero(lon > 0).tolist()
    assert lon_lat[:, 0].tolist() == lon[rows].tolist()
    assert findings == {"at_zero": np.sum(lon == 0), "no_position": np.isnan(lon).sum()}
    stretches = np.searchsorted(pauses, rows, "right")
    assert resumes.tolist() == (np.flatnonzero(np.diff(stretches)) + 1).tolist()
    expected = np.where(np.isin(sensor, [0, 5]), sensor, np.nan)[rows]
    np.testing.assert_array_equal(readings["speed_mps"], expected)


@pytest.mark.parametrize("seed", SEEDS)
def test_missing_times_lie_evenly_between_the_known_ones(seed):
    rng = np.random.default_rng(seed)
    time_s = rng.uniform(1, 9, 30).cumsum()
    time_s[rng.choice(np.arange(1, 29), 10)] = rng.choice([np.nan, -5, 5000], 10)
    known = np.flatnonzero((time_s > 0) & (time_s < 1000))
    expected = np.interp(np.arange(30), known, time_s[known])
    np.testing.assert_allclose(mended(eastward(30), time_s)[2], expected)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_faulty_clock_costs_the_fewest_fixes(seed):
    rng = np.random.default_rng(seed)
    time_s = 100 + np.arange(10.0)
    time_s[rng.choice(10, 2)] += rng.choice([-50, -2, 2, 50], 2)
    rows, _, kept_s, *_ = mended(eastward(10), time_s)
    rises = (some for n in range(10, 0, -1) for some in combinations(time_s, n))
    assert len(rows) == len(next(some for some in rises if (np.diff(some) > 0).all()))
    assert kept_s.tolist() == time_s[rows].tolist() == sorted(set(kept_s))


def test_arrays_that_do_not_match_are_refused():
    with pytest.raises(ValueError, match="each row"):
        mended(eastward(3), np.arange(2.0))
    with pytest.raises(ValueError, match="each row"):
        mended(eastward(3), np.arange(3.0), rpm=np.zeros(2))
