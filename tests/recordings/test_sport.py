import numpy as np
import pytest

import trodden
from tests.journeys import journey, path, road
from trodden.domain.track import Track
from trodden.kernels.geo import along_m
from trodden.simulate.tracks import FOOTHILLS, MAY_MORNING_S


def travelling(way, times_s, speeds_mps):
    time_s = np.arange(times_s[-1], dtype=float)
    reached_m = np.interp(time_s, times_s, speeds_mps).cumsum()
    xy = np.column_stack([np.interp(reached_m, along_m(way), axis) for axis in way.T])
    return Track(FOOTHILLS.to_lon_lat(xy), MAY_MORNING_S + time_s)


@pytest.mark.parametrize(
    ("speed_mps", "sport"),
    [(0.7, None), (1.3, "walk"), (3, "run"), (5, None), (8, "ride"), (40, None), (200, None)],
)
def test_a_steady_pace_names_a_sport_only_where_no_other_has_it(speed_mps, sport):
    track = journey(path((0, 0), (900 * speed_mps, 0)), speed_mps=speed_mps, noise_m=2)
    assert trodden.infer_sport(track) == sport


def test_a_car_turns_corners_and_a_train_does_not():
    speeds = [0, 200, 260, 900], [6, 6, 28, 28]
    turning = path((0, 0), (600, 0), (600, 30_000))
    assert trodden.infer_sport(travelling(turning, *speeds)) == "drive"
    assert trodden.infer_sport(travelling(path((0, 0), (30_000, 0)), *speeds)) is None


def test_a_bus_is_no_bicycle():
    stops = [(at_m, 25) for at_m in range(400, 6000, 400)]
    assert trodden.infer_sport(journey(road(6000), stops=stops, speed_mps=10)) is None


def test_too_little_to_go_by_gives_no_sport():
    ride = journey(road(6000))
    assert trodden.infer_sport(ride) == "ride"
    unclear = [Track(ride.lon_lat), journey(road(6000), every_s=60), journey(road(300))]
    assert list(map(trodden.infer_sport, unclear)) == [None] * 3
