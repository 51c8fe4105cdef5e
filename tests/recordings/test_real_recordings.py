import numpy as np
import pytest

from tests.data import needs_real_data
from tests.recordings import devices, sports

pytestmark = needs_real_data


def test_the_figures_agree_with_the_devices():
    medians = {title: np.median(percents) for title, _, percents in devices.differences()}
    assert medians["distance"] <= 1
    assert medians["distance, odometer withheld"] <= 1.2
    assert max(medians["moving time"], medians["moving time, odometer withheld"]) <= 3
    assert max(medians["barometric ascent"], medians["barometric descent"]) <= 10


def test_a_receiver_whose_steps_add_up_to_five_times_the_walk_is_near_the_others():
    noisy_m, others_m = np.transpose(devices.woodland_walks())
    assert noisy_m == pytest.approx(others_m, rel=0.15)
    assert noisy_m[0] == pytest.approx(3100, rel=0.06)


def test_half_of_the_sports_are_inferred_and_none_wrongly():
    assert sports.wrong() == []
    assert np.mean([said is not None for said, right in sports.outcomes() if right]) > 0.5
