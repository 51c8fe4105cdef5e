import math
import threading
from collections import Counter
from datetime import date, timedelta

import mapbox_vector_tile
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.rides import ROAD, exact_ride
from tests.service import eventually
from trodden.domain.heat import periods_covering, periods_holding
from trodden.kernels.geo import Plane
from trodden.services import heat
from trodden.simulate.tracks import FOOTHILLS

MIDDLE = FOOTHILLS.to_lon_lat(ROAD[120:121])[0]


def on_map(lon_lat, zoom):
    lon, lat = np.transpose(lon_lat)
    y = 0.5 - np.arcsinh(np.tan(np.radians(lat))) / math.tau
    return np.transpose([lon / 360 + 0.5, y]) * 2**zoom


def cells(api, zoom=13, at=MIDDLE, **asked):
    """The count of each cell in the tile there, by its column and row on the whole map."""
    x, y = on_map(at, zoom).astype(int)
    answer = api.raw("GET", f"/v1/tiles/heat/{zoom}/{x}/{y}", params=asked).raise_for_status()
    layers = mapbox_vector_tile.decode(answer.content, default_options={"y_coord_down": True})
    side, found = 256 >> max(0, zoom - 13), {}
    for feature in layers.get("heat", {"features": []})["features"]:
        points = np.reshape(feature["geometry"]["coordinates"], (-1, 2))
        places = map(tuple, (points * side // 4096 + (side * x, side * y)).tolist())
        found |= dict.fromkeys(places, feature["properties"]["count"])
    return found


def fold(api):
    heat.fold(api.db, threading.Event())


def crowd(api, count=3, **options):
    tracks = (exact_ride(day, **options) for day in range(count))
    return [api.upload(each, f"rider-{n}", visibility="public") for n, each in enumerate(tracks)]


def settled(api, **asked):
    """A tile is the same before and after the worker has folded the changes in."""
    before = cells(api, **asked)
    fold(api)
    assert cells(api, **asked) == before
    return before


@pytest.mark.parametrize("plane", [FOOTHILLS, Plane(179.995, -16.8)], ids=["alps", "antimeridian"])
def test_a_tile_has_the_cells_that_the_tracks_pass_at_every_zoom(api, plane):
    crowd(api, plane=plane, every_s=5)
    fold(api)
    along = np.arange(0, len(ROAD) - 5, 0.1)
    road = plane.to_lon_lat(np.transpose([np.interp(along, range(len(ROAD)), a) for a in ROAD.T]))
    for zoom in (0, 5, 11, 12, 13, 15):
        for at in road[[300, -300]]:
            here = (on_map(road, zoom).astype(int) == on_map(at, zoom).astype(int)).all(axis=1)
            passed = set(map(tuple, on_map(road[here], min(zoom, 13) + 8).astype(int).tolist()))
            found = cells(api, zoom, at)
            assert set(found.values()) == {3}
            assert len(passed & found.keys()) >= 0.7 * len(passed)
            apart = np.abs(np.array([*found])[:, None] - [*passed]).max(axis=2).min(axis=1)
            assert apart.max() <= 2


def test_the_crowds_map_needs_three_athletes_in_public(api):
    first, _ = crowd(api, 2)
    api.upload(exact_ride(7), "rider-0", visibility="public")
    third = api.upload(exact_ride(8), "third")
    assert settled(api) == {}
    api.patch(f"/v1/activities/{third['id']}", {"visibility": "public"})
    assert set(settled(api).values()) == {4}
    api.delete(f"/v1/activities/{first['id']}")
    assert set(settled(api).values()) == {3}
    api.patch(f"/v1/activities/{third['id']}", {"sport": "virtual"})
    assert settled(api) == {}


def test_a_zone_takes_an_athlete_off_the_crowds_map_at_once_but_not_off_their_own(api):
    crowd(api, 4)
    whole, owner = settled(api), api.as_athlete("rider-0")
    lon, lat = FOOTHILLS.to_lon_lat(ROAD[:1])[0]
    zone = owner.post("/v1/privacy-zones", {"lon": lon, "lat": lat, "radius_m": 100})
    hidden = settled(api)
    assert hidden.keys() == whole.keys() and set(hidden.values()) == {3, 4}
    inside = on_map(FOOTHILLS.to_lon_lat(ROAD[:20]), 21).astype(int).tolist()
    assert {hidden.get(tuple(each)) for each in inside} - {None} == {3}
    assert cells(owner, athlete="rider-0") == dict.fromkeys(whole, 1)
    assert owner.raw("GET", "/v1/tiles/heat/0/0/0?athlete=rider-1").status_code == 404
    owner.delete(f"/v1/privacy-zones/{zone['id']}")
    assert settled(api) == whole


def test_a_tile_is_filtered_by_sport_and_date(api):
    for day, sport in (0, "ride"), (1, "ebike"), (40, "ride"), (400, "ride"):
        api.upload(exact_ride(day), sport=sport)
    expected = [
        ({}, 4),
        ({"sport": "ride"}, 3),
        ({"since": "2024-05-02"}, 3),
        ({"until": "2024-05-02"}, 2),
        ({"since": "2024-05-02", "until": "2024-12-31", "sport": "ride"}, 1),
    ]
    for _ in range(2):
        for asked, count in expected:
            assert set(cells(api, athlete="a", **asked).values()) == {count}, asked
        fold(api)
    assert cells(api, athlete="a", since="0001-01-02", until="9999-12-30") == cells(
        api, athlete="a"
    )


DAYS = st.dates(date(2022, 1, 1), date(2025, 12, 31))


@given(DAYS, DAYS)
def test_the_periods_of_a_range_hold_each_of_its_days_once_and_no_other(first, last):
    periods = Counter(periods_covering(first, last))
    for day in (date(2021, 12, 1) + timedelta(n) for n in range(1530)):
        assert sum(periods[each] for each in periods_holding(day)) == (first <= day <= last)
    assert len(periods) <= 2 * (30 + 11) + 2


def test_a_deletion_leaves_no_heat_behind(api):
    made = crowd(api)
    fold(api)
    api.delete(f"/v1/activities/{made[0]['id']}")
    api.patch(f"/v1/activities/{made[1]['id']}", {"visibility": "private"})
    api.delete("/v1/athletes/rider-1")
    api.delete("/v1/athletes/rider-2")
    with api.db.connect() as tx:
        for table in ("heat_sums", "heat_traces"):
            assert tx.exec_driver_sql(f"SELECT count(*) FROM {table}").scalar() == 0


def test_the_worker_folds_the_heat_and_the_counts(live, _served):
    live.segment(FOOTHILLS.to_lon_lat(ROAD[40:200]))
    crowd(live)
    waiting = "SELECT folded FROM heat_traces UNION SELECT folded FROM board_counts"

    def all_folded():
        with _served[1].connect() as tx:
            return tx.exec_driver_sql(waiting).scalars().all() == [True]

    eventually(all_folded)
    assert set(cells(live).values()) == {3}
