"""Ascent, against a plain reference."""

import numpy as np
import pytest

from trodden.analysis.recordings.elevation import ascent_descent, smoothed_elevations
from trodden.analysis.recordings.motion import DEFAULTS


def averaged(along_m, ele_m):
    halves_m = np.minimum(along_m, along_m[-1] - along_m).clip(max=DEFAULTS.climb_window_m / 2)
    windows_m = along_m[:, None] + np.outer(halves_m, np.linspace(-1, 1, 4001)[1::2])
    return np.interp(windows_m, along_m, ele_m).mean(axis=1)


def best_ascent_m(heights_m, rise_m):
    """Of the choice of climbs, one after another, that gains most if each costs `rise_m`."""
    best = [(0.0, 0.0)]
    for top in range(1, len(heights_m)):
        rises_m = heights_m[top] - heights_m[:top]
        options = [(a + up - rise_m, b + up) for (a, b), up in zip(best, rises_m, strict=True)]
        best.append(max(best[-1], *options))
    return best[-1][1]


@pytest.mark.parametrize("seed", range(20))
def test_the_profile_and_its_ascent_agree_with_the_reference(seed):
    rng = np.random.default_rng(seed)
    along_m = np.append(0, rng.uniform(10, 60, 99).cumsum())
    ele_m = rng.uniform(-4, 4, 100).cumsum()
    # It begins and ends in a valley, so that no climb is cut by an end.
    ele_m += 8 * np.minimum(np.minimum(np.arange(100), np.arange(100)[::-1]), 5)
    heights_m = smoothed_elevations(along_m, ele_m)
    assert heights_m == pytest.approx(averaged(along_m, ele_m), abs=1e-3)
    ascent_m, descent_m = ascent_descent(along_m, ele_m)
    assert ascent_m == pytest.approx(best_ascent_m(heights_m, DEFAULTS.rise_m))
    assert ascent_m - descent_m == pytest.approx(ele_m[-1] - ele_m[0])
