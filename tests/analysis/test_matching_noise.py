"""Noise that is new at each fix, and tracks that are nothing but leaps."""

import numpy as np
import pytest

from tests.maps import draw, route
from trodden.domain.errors import TooLarge
from trodden.kernels.geo import length_m
from trodden.library.roads import Roads
from trodden.simulate.streets import random_route, town
from trodden.simulate.tracks import FOOTHILLS, record


@pytest.mark.parametrize("seed", range(10))
def test_scatter_on_a_short_track_is_not_taken_for_a_wide_drift(seed):
    drawn = draw("A-------------------B         1", ["AB"], 20)
    track = drawn.travel("A1", seed, speed_mps=10, noise_m=2)
    scatter = np.random.default_rng(seed).normal(0, 8, track.lon_lat.shape)
    lon_lat = FOOTHILLS.to_lon_lat(FOOTHILLS.to_xy(track.lon_lat) + scatter)
    match = drawn.roads().match(lon_lat, track.time_s)
    assert match.noise_m < 20
    assert route(match) == ["AB", "off"]
    assert length_m(match.lon_lat) == pytest.approx(600, abs=50)


def noises_found_m(rng, length_m, drift_m, scatter_m):
    roads, found = Roads.load(town(rng)), []
    for _ in range(20):
        line = FOOTHILLS.to_xy(random_route(rng, roads.network, length_m).lon_lat)
        track = record(rng, line, speed_mps=10, noise_m=drift_m)
        xy = FOOTHILLS.to_xy(track.lon_lat) + rng.normal(0, scatter_m, track.lon_lat.shape)
        found.append(roads.match(FOOTHILLS.to_lon_lat(xy), track.time_s).noise_m)
    return found


def test_a_wide_drift_is_found_beneath_scatter(rng):
    assert np.quantile(noises_found_m(rng, 2000, drift_m=20, scatter_m=6), 0.1) > 12


def test_corners_and_scatter_together_are_no_drift(rng):
    assert max(noises_found_m(rng, 600, drift_m=2, scatter_m=8)) < 24


def test_endless_leaps_across_a_town_are_refused_and_a_few_are_not(rng):
    roads = Roads.load(town(rng, blocks=40))
    places, time_s = rng.choice(roads.network.lon_lat(), 100_000), np.arange(100_000) * 600
    assert roads.match(places[:50], time_s[:50]).names
    with pytest.raises(TooLarge, match="long steps"):
        roads.match(places, time_s)
