import numpy as np
import pytest

from tests.data import needs_real_data
from tests.drivers import real
from tests.drivers.test_trips import in_style
from trodden.analysis.drivers import fuel
from trodden.domain.errors import InvalidInput
from trodden.library import drivers


def habits(style):
    return drivers.profile(drivers.trip(in_style(style))).habits


def test_each_trait_follows_its_own_cause():
    calm, impatient, jammed = (habits(s).traits for s in ("calm town", "impatient town", "jammed"))
    assert max(calm.city_impatience, jammed.city_impatience) < 0.5 < impatient.city_impatience
    assert max(calm.local_conditions, impatient.local_conditions) < 0.5 < jammed.local_conditions
    steady, racing = (habits(f"{s} highway").traits for s in ("steady", "racing"))
    assert steady.highway_aggression < 0.5 < racing.highway_aggression


def test_a_trait_is_null_without_driving_at_its_speeds():
    assert habits("calm town").traits.highway_aggression is None
    cruise = drivers.profile(drivers.trip(np.full(600, 28.0))).habits
    assert (cruise.traits.city_impatience, cruise.traits.local_conditions) == (None, None)
    assert (cruise.traits.highway_aggression, cruise.fuel_saving_percent) == (0, 0)


def test_sparse_readings_give_a_histogram_and_no_verdict_on_the_pedals():
    found = drivers.profile(drivers.trip(in_style("impatient town")[::10], np.arange(0, 1200, 10)))
    assert found.driving.seconds.sum() == 1190
    assert (found.habits.traits.city_impatience, found.habits.fuel_saving_percent) == (None, None)
    assert "over 6 s apart" in found.habits.warnings[0]


def test_the_impatient_would_save_more_fuel():
    assert habits("calm town").fuel_saving_percent < 3
    assert 15 < habits("impatient town").fuel_saving_percent < 60


def test_fuel_at_a_steady_speed_is_the_stated_road_load():
    force_n = 1500 * 9.81 * 0.01 + 0.5 * 1.2 * 0.7 * 25**2
    expected_l = (8000 + force_n * 25 / 0.33) * 100 / 32e6
    seconds = drivers.trip(np.full(101, 25.0)).driving.seconds
    assert fuel.fuel_l(seconds) == pytest.approx(expected_l)


@pytest.mark.parametrize("speed", [np.full(30, 10.0), np.zeros(900), np.full(900, np.nan), [5.0]])
def test_too_little_driving_gets_no_profile(speed):
    with pytest.raises(InvalidInput, match="A profile needs 60 s") as raised:
        drivers.profile(drivers.trip(speed))
    assert raised.value.code == "too_little_driving"


def test_trips_weigh_by_their_time():
    found = drivers.profile([drivers.trip(np.full(301, 11.0)), drivers.trip(np.full(101, 29.0))])
    assert (found.raw[5, 12], found.raw[14, 12], found.driving.trips) == (0.75, 0.25, 2)
    assert found.denoised.sum() == pytest.approx(1)
    assert (found.factors, found.persona) == (None, None)


@needs_real_data
def test_us06_is_harsher_than_the_mild_cycles():
    us06, udds, hwfet = map(real.cycle_traits, ("us06", "udds", "hwfet"))
    assert us06.city_impatience > udds.city_impatience + 0.2
    assert us06.highway_aggression > hwfet.highway_aggression + 0.2
    assert udds.local_conditions > hwfet.local_conditions + 0.2
