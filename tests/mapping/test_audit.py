import numpy as np
import pytest
import shapely

import trodden
from tests.mapping.scenes import distances_m, passes
from tests.maps import draw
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
