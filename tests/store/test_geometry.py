import numpy as np
import pytest
import shapely

from trodden.domain.track import Track
from trodden.kernels.geo import DEGREE_M, Plane
from trodden.store.postgres.geometry import pieces


@pytest.mark.parametrize("centre", [(125, -32), (180, 65), (20, 80)])
def test_the_pieces_of_a_long_straight_road_follow_its_curve_on_the_map(centre):
    road = Plane(*centre).to_lon_lat(np.linspace((-75_000, 0), (75_000, 0), 1501))
    indexed = pieces(road, tolerance_m=10, piece_m=2000)
    assert shapely.distance(shapely.points(road), indexed).max() * DEGREE_M < 10


def test_a_track_that_never_moves_is_found_in_a_box(api):
    still = Track(np.full((20, 2), (5.0, 45.0)), 1.7e9 + np.arange(20.0))
    stored = api.upload(still)
    assert api.all("/v1/activities", bbox="4.9,44.9,5.1,45.1") == [stored]
    assert api.all("/v1/activities", bbox="5,45,5,45") == [stored]
