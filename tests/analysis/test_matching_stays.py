"""Stays, which are no travel, and the ends of sparse tracks."""

import numpy as np
import pytest

from tests.maps import draw, route
from trodden.kernels.geo import length_m
from trodden.simulate.tracks import FOOTHILLS, drift


def with_stay(drawn, before, after, rng, *, speed_mps, every_s, stay_s, drift_m):
    """The places and times of a journey that is interrupted where `before` ends."""
    way_in, way_out = (
        FOOTHILLS.to_xy(drawn.travel(places, speed_mps=speed_mps, every_s=every_s).lon_lat)
        for places in (before, after)
    )
    errors = np.column_stack([drift(rng, stay_s // every_s, 30 / every_s) for _ in "xy"])
    xy = np.vstack([way_in, drawn.xy(after[0]) + drift_m * errors, way_out])
    return FOOTHILLS.to_lon_lat(xy), every_s * np.arange(len(xy))


@pytest.mark.parametrize("every_s", [1, 10])
def test_half_an_hour_indoors_adds_no_laps_of_the_block(every_s):
    block = draw(
        """
                                 E---------F
                                 |         |
                                 |         |
                                 |         |
                                 |         |
                                 |         |
                                 |    H    |
                                 |         |
                                 |         |
        A------------------------B----1----C------------------------D
        """,
        ["ABCD", "BE", "EF", "FC"],
        metres_per_char=8,
    )
    for seed in range(6):
        stay = {"speed_mps": 1.4, "every_s": every_s, "stay_s": 1800, "drift_m": 20}
        fixes = with_stay(block, "A1H", "H1D", np.random.default_rng(seed), **stay)
        match = block.roads("foot").match(*fixes)
        assert set(route(match)) <= {"ABCD", "off"}
        assert length_m(match.lon_lat) < 480 + 150
        assert (match.edges["exit_s"] - match.edges["enter_s"]).max() < 300


@pytest.fixture
def street():
    return draw("A---------B----1----C---------D", ["AB", "BC", "CD"], 15)


@pytest.mark.parametrize("keeps_recording", [True, False])
@pytest.mark.parametrize("place", "B1")
def test_parking_ends_one_pass_and_begins_another(street, rng, place, keeps_recording):
    stay = {"speed_mps": 10, "every_s": 3, "stay_s": 8 * 3600, "drift_m": 3}
    lon_lat, time_s = with_stay(street, f"A{place}", f"{place}D", rng, **stay)
    kept = keeps_recording | (np.abs(time_s - time_s[-1] / 2) > 4 * 3600)
    match = street.roads().match(lon_lat[kept], time_s[kept])
    assert route(match) == ["AB", "BC", "CD"]
    assert (match.edges["exit_s"] - match.edges["enter_s"]).sum() == pytest.approx(45, abs=30)
    assert match.edges["at_stay"].sum() == 2


def test_a_wait_at_the_lights_is_time_on_the_road(street, rng):
    fixes = with_stay(street, "A1", "1D", rng, speed_mps=10, every_s=1, stay_s=90, drift_m=2)
    edges = street.roads().match(*fixes).edges
    assert edges["exit_s"] - edges["enter_s"] == pytest.approx([15, 105, 15], abs=4)
    assert not edges["at_stay"].any()


def test_a_sparse_trip_into_a_yard_follows_the_road_as_far_as_it_can():
    depot = draw("1----2----A\n\n\n\n          B\n           3", ["1AB"], 100)
    match = depot.roads().match(depot.at("123"), [0, 60, 180])
    assert route(match) == ["1AB", "off"]
    assert [length_m(part.lon_lat) for part in match.parts] == pytest.approx([1400, 141], abs=3)
    assert match.edges["exit_s"][0] == pytest.approx(60 + 120 * 900 / 1041, abs=1)


def test_hours_about_a_car_park_are_no_long_line(rng):
    farm = draw("A----------B    1", ["AB"], 30)
    stay = {"speed_mps": 8, "every_s": 1, "stay_s": 7200, "drift_m": 25}
    match = farm.roads().match(*with_stay(farm, "AB1", "1BA", rng, **stay))
    assert route(match) == ["AB", "off", "AB"]
    assert length_m(match.lon_lat) < 960 + 300


@pytest.mark.parametrize("every_s", [None, 10, 30])
def test_exact_sparse_fixes_stay_where_they_are_at_the_ends_too(every_s):
    road = draw("A-----------------1-B--2----3----4----5-C-6-------D", ["AB", "BC", "CD"], 6)
    match = road.roads().match(road.at("123456"), every_s and every_s * np.arange(6))
    assert route(match) == ["AB", "BC", "CD"]
    assert match.fixes["offset_m"].max() < 0.5
