"""Tracks through places in metres, and how a network that is drawn from them looks."""

from collections import Counter

import numpy as np
import shapely

from trodden.kernels.geo import resample
from trodden.simulate.tracks import FOOTHILLS, record


def passes(rng, places, count, both_ways=True, **options):
    xy = np.array(places, float)
    options = {"speed_mps": 3, "noise_m": 3} | options
    return [record(rng, xy[:: -1 if both_ways and i % 2 else 1], **options) for i in range(count)]


def junctions(network, plane=FOOTHILLS):
    """The place of each, to ten metres, with the number of paths that meet there."""
    ends = Counter(tuple(path.lon_lat[i]) for path in network.paths for i in (0, -1))
    return {
        tuple((plane.to_xy(np.array([end]))[0] / 20).round() * 20): count
        for end, count in ends.items()
        if count > 2
    }


def distances_m(lon_lat, places, plane=FOOTHILLS):
    points = shapely.points(resample(plane.to_xy(lon_lat), 2))
    return shapely.distance(points, shapely.LineString(places))
