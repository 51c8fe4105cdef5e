"""A road with a segment on it, and rides along it, for tests of the service."""

import numpy as np

from trodden.simulate.tracks import FOOTHILLS, MAY_MORNING_S, record, winding_road, with_bulge

DAY_S = 86_400
ROAD = winding_road(np.random.default_rng(7), 1200)
STRETCH = ROAD[40:201]  # 800 m
LINE = FOOTHILLS.to_lon_lat(STRETCH)
BULGED = FOOTHILLS.to_lon_lat(with_bulge(STRETCH, 300, 200, 20))


def ride(day=0, road=ROAD, **options):
    options = {"noise_m": 2.0, "start_s": MAY_MORNING_S + day * DAY_S, **options}
    return record(np.random.default_rng(day), road, **options)


def exact_ride(day=0, speed_mps=8.0, **options):
    """It takes 800 m / `speed_mps` over the segment."""
    return ride(day, noise_m=0, speed_mps=speed_mps, **options)
