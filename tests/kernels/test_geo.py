import numpy as np
import pyproj
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from trodden.kernels.geo import Plane, along_m, resample, simplify, steps_m
from trodden.simulate.tracks import winding_road

GEOD = pyproj.Geod(ellps="WGS84")
origins = st.tuples(st.floats(-180, 180), st.floats(-89.9, 89.9))
bearings = st.floats(0, 360)


@given(origins, bearings, st.floats(1, 300_000))
def test_distances_agree_with_geodesics(origin, bearing, metres):
    end = GEOD.fwd(*origin, bearing, metres)[:2]
    assert steps_m(np.array([origin, end]))[0] == pytest.approx(metres, rel=1e-5)


@given(origins, bearings, st.floats(10, 300_000))
def test_the_range_near_an_origin_holds_what_is_within_the_radius(origin, bearing, metres):
    near, far = GEOD.fwd(*origin, bearing, metres)[:2], (origin[0], 80 if origin[1] < 0 else -80)
    assert Plane(*origin).range_near(np.array([far, near, far, near, far]), metres) == (1, 4)
    assert not range(*Plane(*origin).range_near(np.array([far, far]), metres))


@given(origins, bearings, st.floats(1, 150_000))
def test_a_plane_keeps_distance_and_bearing_and_goes_back(origin, bearing, metres):
    plane, end = Plane(*origin), GEOD.fwd(*origin, bearing, metres)[:2]
    xy = plane.to_xy(np.array([end]))
    expected = metres * np.array([np.sin(np.radians(bearing)), np.cos(np.radians(bearing))])
    assert xy[0] == pytest.approx(expected, abs=1e-4 * metres)
    assert GEOD.inv(*plane.to_lon_lat(xy)[0], *end)[2] < 1e-4


def test_lengths_along_a_line():
    assert along_m(np.array([[0.0, 0], [3, 4], [3, 4], [3, 0]])).tolist() == [0, 5, 5, 9]


@given(st.integers(0, 1000), st.floats(0.5, 50))
def test_resampling_agrees_with_shapely(seed, step_m):
    road = winding_road(np.random.default_rng(seed), 100 * np.pi)
    even = resample(road, step_m)
    shares = np.linspace(0, 1, int(np.ceil(along_m(road)[-1] / step_m)) + 1)
    expected = shapely.line_interpolate_point(shapely.LineString(road), shares, normalized=True)
    assert even == pytest.approx(shapely.get_coordinates(expected), abs=1e-6)


@given(st.integers(0, 1000), st.floats(0.1, 20))
def test_simplifying_agrees_with_shapely(seed, tolerance_m):
    road = winding_road(np.random.default_rng(seed), 2000)
    expected = shapely.LineString(road).simplify(tolerance_m, preserve_topology=False)
    assert road[simplify(road, tolerance_m)] == pytest.approx(shapely.get_coordinates(expected))


def test_simplifying_keeps_a_turnaround():
    assert simplify(np.array([[0.0, 0], [50, 0], [100, 0], [20, 0]]), 1).tolist() == [0, 2, 3]
