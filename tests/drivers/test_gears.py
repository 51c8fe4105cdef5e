import numpy as np
import pytest

from tests.data import needs_real_data
from tests.drivers import real
from trodden.library import drivers
from trodden.simulate.cars import EIGHT_SPEED, FIVE_SPEED, continuous_rpm, stepped_rpm
from trodden.simulate.drivers import speeds


def gears_of(engine, seed=0, mix=(1, 1, 1, 1, 1), duration_s=3600):
    rng = np.random.default_rng(seed)
    speed = speeds(rng, np.array(mix), duration_s)
    return drivers.gears(drivers.trip(np.round(speed * 3.6) / 3.6, rpm=engine(rng, speed)))


@pytest.mark.parametrize("ratios", [FIVE_SPEED, EIGHT_SPEED])
def test_a_stepped_gearbox_gives_its_ratios(ratios):
    found = gears_of(lambda rng, speed: stepped_rpm(rng, speed, ratios))
    assert found.transmission == "stepped"
    assert [gear.rpm_per_mps for gear in found.gears] == pytest.approx(ratios, rel=0.015)
    assert found.explained == pytest.approx(sum(gear.share for gear in found.gears))
    assert found.explained > 0.95


@pytest.mark.parametrize("upshift_rpm", [2300, 3200])
def test_shift_points_are_where_the_driver_shifts(upshift_rpm):
    found = gears_of(lambda rng, speed: stepped_rpm(rng, speed, upshift_rpm=upshift_rpm))
    third, top = found.gears[2], found.gears[-1]
    assert 0.92 * upshift_rpm < third.upshift.rpm < upshift_rpm
    assert third.upshift.speed_mps == pytest.approx(upshift_rpm / FIVE_SPEED[2], rel=0.08)
    assert 1200 < third.downshift.rpm < 1450
    assert top.upshift is None


@pytest.mark.parametrize("mix", [(1, 1, 1, 1, 1), (1, 0, 0, 0, 0), (0, 0, 0, 0, 1)])
@pytest.mark.parametrize("seed", range(3))
def test_a_cvt_is_continuous_wherever_it_is_driven(mix, seed):
    found = gears_of(continuous_rpm, seed, mix)
    assert (found.transmission, found.gears) == ("continuous", [])


def test_speed_and_rpm_may_take_turns(rng):
    speed = speeds(rng, np.ones(5), 3600)
    rpm = stepped_rpm(rng, speed)
    speed[::2], rpm[1::2] = np.nan, np.nan
    found = drivers.gears(drivers.trip(speed, rpm=rpm))
    assert [gear.rpm_per_mps for gear in found.gears][-4:] == pytest.approx(
        FIVE_SPEED[1:], rel=0.02
    )


def test_one_ratio_or_one_minute_or_no_rpm_decide_nothing():
    one_ratio = gears_of(lambda _, speed: 250 * speed, mix=(1, 0, 0, 1, 0))
    assert [round(gear.rpm_per_mps, -1) for gear in one_ratio.gears] == [250]
    for found in (one_ratio, gears_of(stepped_rpm, duration_s=60), gears_of(lambda *_: None)):
        assert found.transmission == "unknown"


@needs_real_data
@pytest.mark.parametrize("car", real.MEASURED_GEARS)
def test_the_gears_of_real_cars_are_found(car):
    assert real.gearbox(car).transmission == "stepped"
    assert real.gearbox(car).gears[-1].upshift is real.gearbox(car).gears[0].downshift is None
    assert real.worst_gear_error(car) <= 0.03
    assert real.gearbox(car).explained >= 0.85
