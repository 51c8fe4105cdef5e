"""What somebody learns of a home from the rim of its privacy zone."""

import numpy as np
import pytest
import sqlalchemy as sa

from tests.rides import ride
from trodden.analysis.privacy import WIDENING_M, hidden_centre
from trodden.analysis.suggestions import paths_of
from trodden.kernels.geo import Plane
from trodden.simulate.tracks import FOOTHILLS
from trodden.store.activities import zones

HOME = {"lon": FOOTHILLS.lon, "lat": FOOTHILLS.lat}
SECRETS = [bytes([n]) for n in range(200)]


def hidden_xy(secret, xy=(0, 0), athlete="ann", plane=FOOTHILLS):
    lon, lat = plane.to_lon_lat(np.array([xy], float))[0]
    return plane.to_xy(np.array([hidden_centre(secret, athlete, lon, lat)]))[0]


def fitted_centre(rim):
    return np.linalg.lstsq(np.column_stack([2 * rim, np.ones(len(rim))]), (rim**2).sum(1))[0][:2]


def test_a_circle_fitted_to_where_efforts_vanish_misses_the_home(api):
    """Three streets lead from her door, and a stranger bisects each with segments."""
    api.post("/v1/privacy-zones", {"athlete": "ann", **HOME, "radius_m": 200})
    stranger, rim = api.as_athlete("stranger"), []
    for day, bearing in enumerate(np.radians([10, 130, 250])):
        street = np.array([np.sin(bearing), np.cos(bearing)])
        api.upload(ride(day, np.outer([0, 1000], street), noise_m=0), "ann", visibility="public")
        hidden_m, shown_m = 200, 700
        while shown_m - hidden_m > 5:
            middle_m = (hidden_m + shown_m) / 2
            line = FOOTHILLS.to_lon_lat(np.outer([middle_m, 900], street))
            shown = stranger.all(f"/v1/segments/{stranger.segment(line)['id']}/efforts")
            hidden_m, shown_m = (hidden_m, middle_m) if shown else (middle_m, shown_m)
        assert 240 <= shown_m <= 645
        rim.append(shown_m * street)
    assert np.hypot(*fitted_centre(np.array(rim))) > 100


@pytest.mark.parametrize("plane", [FOOTHILLS, Plane(180, -17), Plane(0, 90)])
def test_the_hidden_circle_covers_the_zone_and_may_lie_in_any_direction(plane):
    centres = np.array([hidden_xy(secret, plane=plane) for secret in SECRETS])
    misses_m = np.hypot(*centres.T)
    assert 100 < misses_m.min() < misses_m.max() < WIDENING_M - 39
    assert np.hypot(*centres.mean(axis=0)) < 25


def test_the_rims_of_many_zones_round_one_home_do_not_average_to_it(rng):
    centres = [
        np.mean([hidden_xy(secret, xy) for xy in rng.uniform(-150, 150, (20, 2))], axis=0)
        for secret in SECRETS[:40]
    ]
    assert np.percentile(np.hypot(*np.transpose(centres)), 10) > 100


@pytest.mark.parametrize("housemates", [2, 3, 4])
def test_the_rims_of_housemates_do_not_average_to_their_home(housemates):
    centres = [
        np.mean([hidden_xy(secret, athlete=f"{n}") for n in range(housemates)], axis=0)
        for secret in SECRETS
    ]
    assert np.median(np.hypot(*np.transpose(centres))) > 100


@pytest.mark.parametrize(("athlete", "place"), [("ann", (8000, 0)), ("stranger", (0, 0))])
def test_the_step_of_a_known_workplace_or_of_ones_own_zone_is_no_help(athlete, place):
    guesses = [hidden_xy(each) - (hidden_xy(each, place, athlete) - place) for each in SECRETS]
    assert np.median(np.hypot(*np.transpose(guesses))) > 150


def test_a_zone_that_is_made_again_has_the_same_centre_whatever_its_radius(api):
    def made(radius_m):
        zone = api.post("/v1/privacy-zones", {"athlete": "ann", **HOME, "radius_m": radius_m})
        assert not [name for name in zone if "hidden" in name]
        with api.db.connect() as tx:
            [circle] = zones.hidden_circles(tx, ["ann"])["ann"]
        return zone["id"], circle[:2].tolist()

    zone_id, centre = made(500)
    api.delete(f"/v1/privacy-zones/{zone_id}")
    assert made(200)[1] == centre
    api.delete("/v1/athletes/ann")
    assert made(500)[1] == centre
    with api.db.begin() as tx:
        tx.execute(sa.delete(zones.secret))
        tx.execute(sa.delete(zones.zones))
    assert made(500)[1] != centre


def test_a_path_for_suggestions_begins_at_the_same_place_wherever_the_door_is_in_the_zone():
    whole = ride(0, np.array([(0.0, 0), (1500, 0)]), noise_m=0)
    zone = np.array([*FOOTHILLS.to_lon_lat(np.array([[-150.0, 0]]))[0], 250])
    [near], [far] = (
        paths_of(1, "ann", whole.taken(np.arange(first, len(whole))), [zone]) for first in (0, 5)
    )
    np.testing.assert_array_equal(near.lon_lat, far.lon_lat)
