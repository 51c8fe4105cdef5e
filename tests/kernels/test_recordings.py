"""The stages of a recording's motion, against their plain references."""

import numpy as np
import pytest

from tests.kernels import recording_reference as reference
from trodden.analysis.recordings.motion import DEFAULTS, Step, motion_of, real_fixes
from trodden.domain.track import Track
from trodden.simulate.tracks import FOOTHILLS, drift

NEVER_STOPPING = DEFAULTS.replace(slowest_mps=0)


def wandering(rng, count, every_s, speeds_mps, noise_m):
    """Places and times, with uneven steps, and with noise that jitters and noise that drifts."""
    steps_s = every_s * rng.uniform(0.5, 1.5, count)
    heading = rng.normal(0, 0.2, count).cumsum()
    moves = (steps_s * speeds_mps)[:, None] * np.column_stack([np.cos(heading), np.sin(heading)])
    drifts = np.column_stack([drift(rng, count, 30 / every_s) for _ in "xy"])
    return moves.cumsum(axis=0) + noise_m * (rng.normal(size=(count, 2)) + drifts), steps_s.cumsum()


def track_of(xy, time_s):
    return Track(FOOTHILLS.to_lon_lat(xy), time_s)


def test_the_outliers_are_the_best_of_all_choices(rng):
    dropped = 0
    for _ in range(150):
        count = rng.integers(3, 13)
        xy, time_s = wandering(rng, count, rng.choice([1, 5, 20]), rng.uniform(0, 12), 3)
        for start in rng.integers(count, size=rng.integers(3)):
            xy[start : start + rng.integers(1, 4)] += rng.uniform(-1, 1, 2) * rng.choice([40, 130])
        kept = real_fixes(track_of(xy, time_s))
        assert tuple(kept) in reference.best_choices(xy, time_s)
        dropped += len(kept) < count
    assert dropped > 10


@pytest.mark.parametrize("every_s", [1, 4, 20])
@pytest.mark.parametrize("speed_mps", [0.5, 3, 12])
def test_the_smoother_solves_the_least_squares(rng, every_s, speed_mps):
    xy, time_s = wandering(rng, 60, every_s, speed_mps, rng.uniform(0.5, 3))
    found = motion_of(track_of(xy, time_s), parameters=NEVER_STOPPING)
    error_m = reference.errors_m(xy, time_s)
    sparse = np.diff(time_s, prepend=time_s[0]) > DEFAULTS.sparse_s
    reported_m = np.where(sparse, error_m.clip(DEFAULTS.usual_error_m), error_m)
    assert found.error_m == pytest.approx(reported_m, abs=1e-3)
    expected = reference.smoothed(xy, time_s, error_m)
    assert FOOTHILLS.to_xy(found.lon_lat) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("every_s", [1, 4, 20])
@pytest.mark.parametrize("noise_m", [0.3, 1, 2.5])
def test_the_stops_are_those_of_the_plain_search(rng, every_s, noise_m):
    speeds_mps = np.repeat(rng.permutation([0, 0, 0, 0.2, 0.5, 1.4, 1.4, 6]), 45)
    xy, time_s = wandering(rng, len(speeds_mps), every_s, speeds_mps, noise_m)
    track = track_of(xy, time_s)
    found, moving = motion_of(track), motion_of(track, parameters=NEVER_STOPPING)
    xy, time_s = xy[found.kept], time_s[found.kept]
    smoothed, error_m = FOOTHILLS.to_xy(moving.lon_lat), reference.errors_m(xy, time_s)
    places, still = reference.settled(smoothed, time_s, error_m)
    assert still.any()
    assert (found.steps == Step.STILL).tolist() == still.tolist()
    assert FOOTHILLS.to_xy(found.lon_lat) == pytest.approx(places, abs=1e-3)
