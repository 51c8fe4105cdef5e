from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import shapely

import trodden
from tests.mapping.scenes import distances_m, passes
from tests.maps import draw
from trodden.analysis.maps.audit import audit_map
from trodden.analysis.maps.courses import pieces_of
from trodden.analysis.maps.inference import Quorum
from trodden.domain.errors import InvalidInput
from trodden.kernels.geo import Plane
from trodden.simulate.streets import Drawing
from trodden.simulate.tracks import FOOTHILLS

PICTURE = """
                  m
    A--------B---------C--------D


    E--------F---------G--------H
"""
WAYS = ["AB", "BC", "CD", "EFGH", "AE", "BF", "CG", "DH"]


def town(ways=WAYS):
    return draw(PICTURE.replace("\n\n", "\n" * 7), ways, metres_per_char=16)


def audit(rng, drawn, routes, count=8, profile="foot", **options):
    tracks = [t for route in routes for t in passes(rng, drawn.xy(route), count, **options)]
    return trodden.audit_map(tracks, drawn.osm(), profile)


def without(*gone):
    return [way for way in WAYS if way not in gone]


def ends(finding):
    return sorted(FOOTHILLS.to_xy(finding.lon_lat[[0, -1]]).round(1).tolist())


def test_a_right_map_has_no_findings(rng):
    assert audit(rng, town(), ["ABCDHGFE", "ABFGCD", "EABF"], noise_m=5) == []


@pytest.mark.parametrize("gone", ["BC", "BF"])
def test_a_missing_way_is_joined_to_the_map_at_both_ends(rng, gone):
    drawn = town(without(gone))
    [found] = audit(rng, drawn, ["ABCD", "ABFG"])
    assert (found.kind, found.tracks, len(found.way_ids)) == ("missing", 8, 2)
    assert found.track_ids == tuple(range(8) if gone == "BC" else range(8, 16))
    assert distances_m(found.lon_lat, drawn.xy(gone)).mean() < 2
    assert found.length_m == pytest.approx(np.hypot(*np.diff(drawn.xy(gone).T))[0], abs=4)
    mapped = shapely.MultiLineString([drawn.xy(way) for way in without(gone)])
    assert shapely.distance(shapely.points(ends(found)), mapped).max() < 0.1


def test_a_missing_way_is_cut_where_it_crosses_a_street_but_not_at_a_bridge(rng):
    for tags, count in (({}, 2), ({"bridge": "yes"}, 1)):
        drawn = town({"AE": {}, "BF": tags, "CG": {}})
        middle = drawn.xy("AC") / 2 + drawn.xy("EG") / 2
        found = trodden.audit_map(passes(rng, middle, 5), drawn.osm())
        assert [each.kind for each in found] == ["missing"] * count


def test_a_misplaced_way_gets_a_better_line_between_the_same_junctions(rng):
    drawn = town([*without("BC"), "BmC"])
    [found] = audit(rng, drawn, ["ABCD"], count=12)
    assert (found.kind, found.way_ids) == ("misplaced", (drawn.ways["BmC"],))
    assert (found.offset_m, found.p_value < 0.01) == (pytest.approx(16, abs=3), True)
    assert ends(found) == drawn.xy("BC").tolist()
    assert distances_m(found.lon_lat, drawn.xy("BC")).mean() < 1.5


def test_a_junction_inside_a_misplaced_way_moves_with_it(rng):
    drawn = town([*without("BC"), "BmC", "mF"])
    [found] = audit(rng, drawn, ["ABCD"], count=12)
    assert (found.kind, ends(found)) == ("misplaced", drawn.xy("BC").tolist())
    assert distances_m(found.lon_lat, drawn.xy("BC")).max() < 5


@pytest.mark.parametrize("short_m", [0, 3, 10])
def test_a_way_that_stops_short_of_another_is_disconnected(rng, short_m):
    drawn = town(without("BF"))
    tip = drawn.drawing.node(drawn.xy("F")[0] + (0, short_m))
    stub = drawn.drawing.way([drawn.nodes["B"], tip], {"highway": "path"})
    [found] = audit(rng, drawn, ["ABFG"])
    assert (found.kind, set(found.way_ids)) == ("disconnected", {stub, drawn.ways["EFGH"]})
    assert (found.length_m, found.tracks) == (pytest.approx(short_m, abs=0.1), 8)
    assert audit(rng, drawn, ["ABCGF"]) == [], "nobody went that way"


def test_ways_that_cross_with_no_junction_are_disconnected_if_tracks_turn_there(rng):
    drawn = town(["AG", "EC"])
    crossing = drawn.xy("AG").mean(axis=0)
    tracks = passes(rng, [drawn.xy("A")[0], crossing, drawn.xy("E")[0]], 5)
    [found] = trodden.audit_map(tracks, drawn.osm())
    assert (found.kind, found.length_m) == ("disconnected", 0)
    assert audit(rng, drawn, ["AG", "EC"]) == []


def test_a_one_way_street_that_many_drive_against_is_found_and_a_few_cheats_are_not(rng):
    drawn = town({way: {"oneway": "yes"} if way == "EFGH" else {} for way in WAYS})
    driving = {"both_ways": False, "speed_mps": 10, "profile": "car"}
    [found] = audit(rng, drawn, ["DHGFEA"], **driving)
    assert (found.kind, found.way_ids, found.tracks) == ("wrong_way", (drawn.ways["EFGH"],), 8)
    assert found.lon_lat == pytest.approx(drawn.at("HGFE"), abs=1e-6)
    assert audit(rng, drawn, ["DHGFEA", *["AEFGHD"] * 4], count=3, **driving) == []
    assert audit(rng, drawn, ["DHGFEA"], both_ways=False) == [], "walkers may"


def test_the_busiest_come_first_and_too_few_tracks_show_nothing(rng):
    drawn = town(without("BC", "DH"))
    found = audit(rng, drawn, ["ABCD", "CDHG", "CDHG"], count=3)
    assert [each.tracks for each in found] == [6, 3]
    assert audit(rng, drawn, ["ABCD"], count=2) == []


def test_what_lies_beyond_the_extract_is_not_missing_from_the_map(rng):
    drawn = town()
    away = [*drawn.xy("CD"), drawn.xy("D")[0] + (2000, 0)]
    assert trodden.audit_map(passes(rng, away, 4), drawn.osm()) == []


@pytest.mark.parametrize("lon", [10, 180])
def test_tracks_far_from_the_extract_are_left_out_and_refused_if_all_are(rng, lon):
    drawing, here, far = Drawing(Plane(lon, -17)), Plane(lon, -17), Plane(lon - 90, -17)
    for way in [(-400, 0), (-100, 0)], [(100, 0), (400, 0)]:
        drawing.way([drawing.node(np.array(xy, float)) for xy in way], {"highway": "path"})
    walks = [FOOTHILLS.to_xy(each.lon_lat) for each in passes(rng, [(-300, 0), (300, 0)], 4)]
    near, away = ([plane.to_lon_lat(xy) for xy in walks] for plane in (here, far))
    [found] = trodden.audit_map(near + away, drawing.osm())
    assert (found.kind, found.track_ids) == ("missing", (0, 1, 2, 3))
    with pytest.raises(InvalidInput, match="No track enters the extract"):
        trodden.audit_map(away, drawing.osm())


def test_rides_in_a_virtual_world_show_nothing(rng):
    drawn = town(without("BC"))
    rides = [replace(track, sport="virtual") for track in passes(rng, drawn.xy("ABCD"), 4)]
    assert (trodden.audit_map(rides, drawn.osm()), trodden.infer_network(rides).paths) == ([], [])


def test_a_railway_that_the_tracks_rode_is_no_missing_road_unless_it_runs_underground(rng):
    for tags, kinds in (({}, []), ({"tunnel": "yes"}, ["missing"])):
        railway = {"highway": "no", "railway": "rail", **tags}
        drawn = town({way: railway if way == "BC" else {} for way in WAYS})
        assert [each.kind for each in audit(rng, drawn, ["ABCD"], profile="car")] == kinds


@pytest.mark.parametrize(("detours_m", "kinds"), [([30] * 6, ["misplaced"]), ([30, 60] * 3, [])])
def test_a_better_line_needs_its_quorum_of_athletes_at_every_point(rng, detours_m, kinds):
    drawn = draw("A-B-------C-D\n  E       F", ["AB", "BC", "CD", "BE", "CF"], metres_per_char=100)
    roads, pieces = trodden.Roads.load(drawn.osm(), "foot"), []
    east_m = [-200, 0, 40, 330, 360, 440, 470, 760, 800, 1000]
    for athlete, aside_m in enumerate(detours_m):
        places = drawn.xy("B") + np.c_[east_m, [0, 0, 15, 15, aside_m, aside_m, 15, 15, 0, 0]]
        for number, track in enumerate(passes(rng, places, 3, noise_m=2), 3 * athlete):
            pieces += pieces_of(track, number, athlete)
    profiles = dict.fromkeys(range(18), "foot")
    found = audit_map(pieces, roads.network, profiles, lambda _, x: roads.match(x), Quorum(6, 6))
    assert [each.kind for each in found if each.kind == "misplaced"] == kinds


def test_athletes_are_named_as_for_a_repair(rng):
    drawn = town(without("BC"))
    tracks = passes(rng, drawn.xy("ABCD"), 4)
    [found] = trodden.audit_map(tracks, drawn.osm(), athletes=["Ana", "ana", "ANA", "ana "])
    assert found.athletes == 1
    with pytest.raises(InvalidInput, match="as a list"):
        trodden.infer_network(tracks, "abcd")


def dual_carriageway(middle):
    """Two streets 6 m apart. The northern one's middle stretch has these points, or is absent."""
    drawing = Drawing()
    west, east = drawing.node(np.array([-80.0, 0])), drawing.node(np.array([80.0, 0]))
    ways = [[(-300, -6), (300, -6)], [(-300, 0), west], [east, (300, 0)]]
    for way in ways + ([[west, *middle, east]] if middle is not None else []):
        nodes = [n if isinstance(n, int) else drawing.node(np.array(n, float)) for n in way]
        drawing.way(nodes, {"highway": "primary"})
    return drawing.osm()


@pytest.mark.parametrize(
    ("middle", "kinds"), [([], []), (None, ["missing"]), ([(-30, 16), (30, 16)], ["misplaced"])]
)
def test_the_other_side_of_a_dual_carriageway_hides_no_fault(rng, middle, kinds):
    tracks = passes(rng, [(-300, 0), (300, 0)], 20, both_ways=False, speed_mps=10)
    found = trodden.audit_map(tracks, dual_carriageway(middle), "car")
    assert [each.kind for each in found] == kinds
    assert [ends(each) for each in found] == [[[-80, 0], [80, 0]]] * len(kinds)


def block(apart_m, north=None, south=(), **tags):
    """Two sides of a road between cross streets. Each has these inner points, or is absent."""
    drawing = Drawing()
    node = cache(lambda *xy: drawing.node(np.array(xy, float)))
    for x in (-100, 100):
        drawing.way([node(x, y) for y in (-100, 0, apart_m, 100)], {"highway": "residential"})
    for y, inner, east in (0, south, 1), (apart_m, north, -1):
        ways = [[(-300, y), (-100, y)], [(100, y), (300, y)]]
        for way in ways + ([] if inner is None else [[(-100, y), *inner, (100, y)]]):
            drawing.way([node(*xy) for xy in way[::east]], {"highway": "primary", **tags})
    return drawing.osm()


def driven(rng, *routes):
    return [t for route in routes for t in passes(rng, route, 15, both_ways=False, speed_mps=10)]


@pytest.mark.parametrize("apart_m", [4, 8, 12, 25])
def test_a_gap_in_one_carriageway_is_missing_and_casts_no_doubt_on_the_other(rng, apart_m):
    tracks = driven(rng, [(-300, 0), (300, 0)], [(300, apart_m), (-300, apart_m)])
    [found] = trodden.audit_map(tracks, block(apart_m, oneway="yes"), "car")
    assert (found.kind, ends(found)) == ("missing", [[-100, apart_m], [100, apart_m]])
    assert trodden.audit_map(tracks, block(apart_m, north=(), oneway="yes"), "car") == []


def test_an_untravelled_twin_is_not_moved_onto_the_way_that_is_missing(rng):
    tracks = driven(rng, [(-100, -100), (-100, 14), (100, 14), (100, -100)])
    found = trodden.audit_map(tracks, block(14), "car")
    assert [(each.kind, ends(each)) for each in found] == [("missing", [[-100, 14], [100, 14]])]


@pytest.mark.parametrize("bend_m", [-16, 16])
def test_a_bent_way_is_not_moved_onto_the_other_side_of_its_road(rng, bend_m):
    tracks = driven(rng, [(-300, 0), (300, 0)], [(300, 14), (-300, 14)])
    found = trodden.audit_map(tracks, block(14, south=[(-40, bend_m), (40, bend_m)]), "car")
    assert sorted((each.kind, each.tracks, ends(each)) for each in found) == [
        ("misplaced", 15, [[-100, 0], [100, 0]]),
        ("missing", 15, [[-100, 14], [100, 14]]),
    ]


def test_a_short_way_that_points_against_its_neighbours_is_found(rng):
    drawing = Drawing()
    a, b, c, d = (drawing.node(np.array([x, 0.0])) for x in (-200, 0, 30, 200))
    ways = [
        drawing.way(way, {"highway": "primary", "oneway": "yes"})
        for way in ([a, b], [c, b], [c, d])
    ]
    [found] = trodden.audit_map(driven(rng, [(-200, 0), (200, 0)]), drawing.osm(), "car")
    assert (found.kind, found.way_ids) == ("wrong_way", (ways[1],))


def test_a_missing_way_that_nears_another_goes_on_until_it_meets_the_map(rng):
    drawing = Drawing()
    for way in [(-300, 0), (300, 0)], [(-200, 200), (-200, 40)], [(0, -100), (0, 100)]:
        drawing.way([drawing.node(np.array(xy, float)) for xy in way], {"highway": "primary"})
    route = [(-200, 200), (-200, 40), (-100, 40), (-50, 5), (100, 5)]
    [found] = trodden.audit_map(passes(rng, route, 8, noise_m=0.1), drawing.osm())
    assert (found.kind, set(found.way_ids)) == ("missing", {2, 3})


def test_an_untravelled_crescent_is_not_misplaced(rng):
    assert audit(rng, town([*WAYS, "BmC"]), ["ABCD"], count=12) == []


@pytest.mark.parametrize("seed", range(12))
def test_any_scribbles_give_a_valid_network_and_valid_findings(seed):
    rng = np.random.default_rng(seed)
    places = rng.uniform(0, rng.choice([40, 150, 500]), (6, 2)) * (1, -0.5)
    how = {"noise_m": rng.choice([0, 3, 15]), "every_s": rng.choice([1, 5, 20])}
    routes = [places[rng.choice(6, rng.integers(2, 6), replace=False)] for _ in range(4)]
    tracks = [t for route in routes for t in passes(rng, route, rng.integers(1, 6), **how)]
    least = int(rng.integers(1, 5))
    paths = trodden.infer_network(tracks, min_tracks=least).paths
    for each in *paths, *trodden.audit_map(tracks, town().osm(), min_tracks=least):
        assert least <= each.tracks <= len(tracks)
        assert len(each.lon_lat) > 1 and np.isfinite(each.lon_lat).all()
    assert all(path.length_m > 0 for path in paths)
