"""A small town and a fleet's table of fixes in it, for tests of `trodden.tables`."""

import os
import signal
import tempfile
from functools import cache
from pathlib import Path

import geopandas
import numpy as np
import pandas as pd
import shapely

import trodden
from tests.rides import BULGED, LINE, ROAD, ride
from trodden.kernels.geo import Plane
from trodden.simulate.streets import random_route, town
from trodden.simulate.tracks import MAY_MORNING_S, record

TRIPS = 12


@cache
def osm():
    return town(np.random.default_rng(0))


@cache
def roads():
    return trodden.Roads.load(osm())


@cache
def drives():
    """Trip n starts n hours after the first."""
    rng = np.random.default_rng(1)
    routes = [random_route(rng, roads().network, 1200).lon_lat for _ in range(TRIPS // 2)] * 2
    return [
        record(rng, plane.to_xy(line), plane=plane, speed_mps=10, start_s=MAY_MORNING_S + 3600 * n)
        for n, line in enumerate(routes)
        for plane in [Plane.around(line)]
    ]


def frame_of(tracks, **keys):
    """`keys` give a column's value for each track, besides its number as `trip`."""
    frames = [
        trodden.to_dataframe(track).drop(columns="time_s").assign(trip=number)
        for number, track in enumerate(tracks)
    ]
    frame = pd.concat(frames, ignore_index=True)
    return frame.assign(**{name: np.asarray(each)[frame.trip] for name, each in keys.items()})


def fixes():
    frame = frame_of(drives(), van=[f"van {number % 3}" for number in range(TRIPS)])
    return frame[["van", "trip", "time", "lon", "lat"]]


@cache
def rides():
    """Twelve people ride the road of `segments`, and on for 3 km."""
    road = np.vstack([ROAD, ROAD[-1] + (3000, 0)])
    return frame_of([ride(day, road) for day in range(12)], user=[f"u{n}" for n in range(12)])


def segments():
    lines = [*map(shapely.LineString, (BULGED, LINE, LINE + 1)), shapely.Point(0, 1), None]
    names = ["bulged", "right", "unridden", "a point", "nothing"]
    return geopandas.GeoDataFrame({"name": names}, geometry=lines, crs=4326).set_axis(list("abcde"))


def shuffled(frame, seed=0):
    return frame.sample(frac=1, random_state=seed, ignore_index=True)


def assert_same(found, expected, order=None):
    """To the last bit. With an `order`, both are first sorted by those columns."""
    found, expected = (
        (each.sort_values(order, kind="stable") if order else each).reset_index(drop=True)
        for each in (found, expected)
    )
    assert len(expected)
    assert found.geometry.to_wkb().tolist() == expected.geometry.to_wkb().tolist()
    assert found.crs == expected.crs == "EPSG:4326"
    columns = [each.drop(columns="geometry") for each in (found, expected)]
    pd.testing.assert_frame_equal(*map(pd.DataFrame, columns), check_exact=True)


class Watched(trodden.Roads):
    """Notes each process that it reaches, and kills the first one that matches a second time."""

    def __init__(self, network, folder, kills):
        super().__init__(network)
        self.folder, self.kills, self.count = Path(folder), kills, 0
        os.close(tempfile.mkstemp(prefix=f"reached-{os.getpid()}-", dir=folder)[0])

    def __reduce__(self):
        return Watched, (self.network, self.folder, self.kills)

    def match_many(self, tracks):
        self.count += 1
        (self.folder / f"matched-{os.getpid()}").touch()
        if self.kills and self.count == 2 and not (self.folder / "killed").exists():
            (self.folder / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return super().match_many(tracks)
