from dataclasses import replace

import numpy as np
import pytest
import shapely

from tests import shuttles
from tests.data import needs_real_data
from trodden.analysis.efforts import find_efforts_along
from trodden.analysis.suggestions import Search, paths_of
from trodden.domain.track import Track
from trodden.kernels.geo import Plane, resample
from trodden.simulate.tracks import FOOTHILLS, along_m, record, winding_road

STREET = [(0, 0), (2000, 0)]


def trips(corners, athletes, seed=0, **options):
    """One along the corners, in metres, for each letter of `athletes`."""
    rng = np.random.default_rng(seed)
    return [(record(rng, np.array(corners, float), **options), each) for each in athletes]


def suggest(given, *, shared=False, existing=(), zones=(), sport="ride"):
    paths = [p for n, (track, who) in enumerate(given) for p in paths_of(n, who, track, zones)]
    search = Search(paths, sport, shared=shared)
    for line in existing:
        search.exclude(FOOTHILLS.to_lon_lat(np.array(line, float)))
    return sorted(search.suggestions(10), key=lambda each: -each.activities)


def xy(found, plane=FOOTHILLS):
    return plane.to_xy(found.line[:, :2])


def ends(found):
    return xy(found)[[0, -1]]


def near(corners, metres=100):
    return pytest.approx(np.array(corners), abs=metres)


def test_the_part_that_routes_share_comes_first_and_every_ride_has_an_effort_on_it():
    given = [
        *trips([(0, 1000), (0, 0), (1500, 0), (1500, 1000)], "aaaaa"),
        *trips([(0, -1000), (0, 0), (1500, 0), (1500, -1000)], "aaaaa", seed=1),
    ]
    first, *others = suggest(given)
    assert ends(first) == near([(0, 0), (1500, 0)])
    assert (first.activities, [each.activities for each in others]) == (10, [5] * 4)
    efforts = find_efforts_along(first.line, [track for track, _ in given])
    assert list(map(len, efforts)) == [1] * 10


def test_the_line_is_nearer_the_road_than_a_ride_is(rng):
    road = winding_road(rng, 2500)
    (found,) = suggest(trips(road, "a" * 20))
    offsets = shapely.distance(shapely.points(resample(xy(found), 5)), shapely.LineString(road))
    assert found.length_m > 1900
    assert offsets.mean() < 1.2  # One ride is 3.2 m off.


@pytest.mark.parametrize("every_s", [1, 10])
def test_a_climb_runs_from_its_foot_to_its_top(rng, every_s):
    road = winding_road(rng, 5000)
    ele_m = np.interp(along_m(road), [1000, 2000, 2100, 3500, 5000], [0, 70, 67, 160, 100])
    given = trips(road, "a" * 8, ele_m=ele_m, every_s=every_s)
    (climb,) = [each for each in suggest(given) if each.kind == "climb"]
    assert ends(climb) == near(road[[200, 700]])
    assert climb.rise_m == pytest.approx(160, abs=12)


def test_one_faulty_altimeter_makes_no_climb():
    faulty = trips(STREET, "a", seed=1, ele_m=np.array([0, 200.0]))
    found = suggest(faulty + trips(STREET, "aaaa", ele_m=np.zeros(2)))
    assert [each.kind for each in found] == ["stretch"]


def test_each_direction_of_an_out_and_back_is_a_suggestion():
    found = suggest(trips([(0, 0), (2000, 0), (0, 0)], "aaaa"))
    assert sorted(np.sign(np.diff(ends(each)[:, 0])).item() for each in found) == [-1, 1]
    assert all(1500 < each.length_m < 1950 for each in found)


@pytest.mark.parametrize("metres", [260, 280, 420, 450, 480])
def test_no_line_turns_back_at_the_end_of_a_path_that_is_walked_to_and_fro(metres):
    found = suggest(trips([(0, 0), (metres, 0)] * 5, "aaaa"), sport="walk")
    assert found or metres < 300
    for each in found:
        assert each.length_m < np.ptp(ends(each)[:, 0]) + 35


def test_laps_give_no_line_longer_than_one_lap():
    lap = [(0, 0), (400, 0), (400, 300), (0, 300)]
    found = suggest(trips(lap * 6, "aaaa"))
    assert 1200 < sum(each.length_m for each in found) <= 1450


def test_a_segment_keeps_suggestions_off_its_own_direction_only():
    given = trips([(0, 0), (3000, 0)], "aaaa")
    (rest,) = suggest(given, existing=[[(0, 10), (1500, 10)]])
    assert ends(rest) == near([(1550, 0), (2800, 0)])
    assert suggest(given, existing=[[(3000, 0), (0, 0)]])[0].length_m > 2400


def test_a_way_that_only_one_athlete_takes_is_not_shared_however_often():
    commute = trips([(0, 1500), (0, 0), (2000, 0)], "a" * 30)
    (found,) = suggest(commute + trips([(-1000, 0), (2000, 0)], "bc", seed=1), shared=True)
    assert ends(found) == near([(0, 0), (1800, 0)])
    assert suggest(commute + trips(STREET, "b", seed=1), shared=True) == []


def test_a_line_keeps_away_from_where_recordings_start_and_from_zones():
    zone = (*FOOTHILLS.to_lon_lat(np.array([[2000.0, 0]]))[0], 600)
    (found,) = suggest(trips(STREET, "abc"), shared=True, zones=[zone])
    assert 185 < xy(found)[:, 0].min() < xy(found)[:, 0].max() < 1360


def test_no_line_crosses_a_gap_in_the_recordings():
    def with_gap(track):
        kept = np.abs(FOOTHILLS.to_xy(track.lon_lat)[:, 0] - 1500) > 500
        return replace(track, lon_lat=track.lon_lat[kept], time_s=track.time_s[kept])

    found = suggest([(with_gap(track), who) for track, who in trips([(0, 0), (3000, 0)], "aaa")])
    assert len(found) == 2
    assert all((np.abs(xy(each)[:, 0] - 1500) > 480).all() for each in found)


def test_a_stretch_may_cross_the_antimeridian():
    plane = Plane(179.99, -16.8)
    (found,) = suggest(trips(STREET, "aaaa", plane=plane))
    assert xy(found, plane)[[0, -1]] == near([(200, 0), (1800, 0)])


@pytest.mark.parametrize("metres", [0, 5, 50, 450])
def test_a_short_track_gives_no_path(metres):
    lon_lat = FOOTHILLS.to_lon_lat(np.linspace((0, 0), (metres, 0), 1 + metres // 5))
    time_s = np.arange(len(lon_lat), dtype=float)
    assert list(paths_of(1, "a", Track(lon_lat, time_s, time_s))) == []


@needs_real_data
def test_the_top_suggestions_in_chicago_lie_along_the_shuttle_routes():
    lines = [each.line for each in suggest(shuttles.trips(), shared=True, sport="drive")]
    offsets_m = shuttles.offsets_from_routes_m(lines)
    assert offsets_m.max() < shuttles.ON_ROUTE_M
    assert offsets_m.mean() < 3
    assert sum(share > 0.3 for share in shuttles.shares_of_routes_covered(lines)) >= 8
