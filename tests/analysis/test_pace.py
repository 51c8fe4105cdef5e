import numpy as np
import pytest

from trodden.analysis.pace import sport_by_pace
from trodden.domain.track import Track


def travelled(speeds_mps, step_s=1):
    """Two minutes at each speed."""
    north_m = np.repeat(speeds_mps, 120).cumsum()[::step_s]
    return Track(
        np.column_stack([north_m * 0, north_m / 111_000]), np.arange(len(north_m)) * step_s
    )


@pytest.mark.parametrize(
    ("speeds_mps", "sport"),
    [
        ([1.3, 1.5, 0, 1.2], "walk"),
        ([3.0, 3.3, 0, 2.8], "run"),
        ([6, 8, 0, 7, 4], "ride"),
        pytest.param([4.5, 4.7], None, id="a fast runner or a slow cyclist"),
        pytest.param([6, 13, 0, 8, 14, 7], None, id="a car in town"),
        pytest.param([1.3, 7, 8, 7, 1.3], None, id="a walk to the bus"),
        pytest.param([0, 0], None, id="standing"),
    ],
)
def test_only_a_clear_pace_gives_a_sport(speeds_mps, sport):
    assert sport_by_pace(travelled(speeds_mps)) == sport


def test_a_fix_a_minute_gives_no_sport():
    assert sport_by_pace(travelled([7] * 10, step_s=60)) is None
