"""What the map says: rare ways, tunnels, ferries, barriers, restrictions and its faults."""

import numpy as np
import pytest

from tests.maps import draw, route
from trodden.domain.errors import InvalidInput
from trodden.domain.way_tags import directions
from trodden.kernels.geo import length_m
from trodden.simulate.tracks import FOOTHILLS

NO_HIGHWAY = {"highway": None}


def without_fixes_between(drawn, track, west, east):
    x = FOOTHILLS.to_xy(track.lon_lat)[:, 0]
    seen = (x <= drawn.xy(west)[0, 0]) | (x >= drawn.xy(east)[0, 0])
    return track.lon_lat[seen], track.time_s[seen]


@pytest.fixture
def hill():
    gap = " " * 90
    picture = f"{' ' * 26}C{gap}D\n1{' ' * 19}A     E{gap}F     B{' ' * 19}2"
    return draw(picture, {"1A": {}, "ACDB": {"tunnel": "yes"}, "AEFB": {}, "B2": {}}, 12)


def test_a_lost_signal_speaks_for_a_tunnel(hill):
    track = hill.travel("1ACDB2", speed_mps=20)
    match = hill.roads().match(*without_fixes_between(hill, track, "A", "B"))
    assert route(match) == ["1A", "ACDB", "B2"]
    assert match.edges["guessed"].tolist() == [False, True, False]


def test_good_fixes_speak_against_a_tunnel(hill):
    for seed in range(5):
        track = hill.travel("1AB2", seed, speed_mps=20, noise_m=2)
        between = FOOTHILLS.to_lon_lat(FOOTHILLS.to_xy(track.lon_lat) + np.array([0, 7]))
        assert route(hill.roads().match(between, track.time_s)) == ["1A", "AEFB", "B2"]


@pytest.mark.parametrize("profile", ["car", "bike", "foot"])
@pytest.mark.parametrize("has_fixes", [True, False])
def test_a_crossing_is_the_ferry_and_no_detour_by_the_bridge(profile, has_fixes):
    sound = draw(
        """
           C--------------D
           |              |
           |              |
        1--A~~~~~~~~~~~~~~B--2
        """,
        {"1A": {}, "AB": NO_HIGHWAY | {"route": "ferry"}, "ACDB": {}, "B2": {}},
        metres_per_char=100,
    )
    track = sound.travel("1AB2", speed_mps=4)
    fixes = (track,) if has_fixes else without_fixes_between(sound, track, "A", "B")
    assert route(sound.roads(profile).match(*fixes)) == ["1A", "AB", "B2"]


@pytest.mark.parametrize("every_s", [1, 5, 15])
def test_fixes_on_a_frontage_road_are_not_put_on_the_motorway_beside_it(every_s):
    gap = " " * 85
    ways = {"1AB2": {"highway": "motorway"}, "ACDB": {"highway": "tertiary", "oneway": "yes"}}
    drawn = draw(f"1{' ' * 19}A      {gap}        B{' ' * 19}2\n{' ' * 27}C{gap}D", ways, 20)
    match = drawn.roads().match(drawn.travel("1ACDB2", speed_mps=14, every_s=every_s, noise_m=0))
    assert route(match) == ["1AB2", "ACDB", "1AB2"]


@pytest.mark.parametrize("every_s", [1, 30])
@pytest.mark.parametrize("places", ["12", "21"])
def test_a_short_break_in_the_map_is_crossed_and_gives_no_detour(every_s, places):
    far = " " * 37
    picture = f" {far}E        F" + "\n" * 10 + f"1{far}A---BC---D{far}2"
    drawn = draw(picture, {"1AB": {"highway": "primary"}, "CD2": {}, "AEFD": {}}, 20)
    match = drawn.roads().match(drawn.travel(places, speed_mps=10, every_s=every_s, noise_m=2))
    assert route(match) == ["1AB", "off", "CD2"][:: 1 if places == "12" else -1]
    assert length_m(match.parts[1].lon_lat) == pytest.approx(20, abs=1)
    assert (np.diff(match.edges["enter_s"]) > 0).all()


def test_a_street_that_stops_just_short_of_another_leads_on_to_it():
    side = " " * 60
    drawn = draw(f"A{side}Y{side}B\n {side}C" + "\n" * 60 + f" {side}D", ["AB", "CD"], 5)
    match = drawn.roads().match(drawn.travel("DYB", speed_mps=10, every_s=20, noise_m=2))
    assert route(match) == ["CD", "off", "AB"]
    assert length_m(match.parts[1].lon_lat) == pytest.approx(5, abs=1)


@pytest.mark.parametrize(
    "tags",
    [
        NO_HIGHWAY | {"man_made": "pier"},
        NO_HIGHWAY | {"railway": "platform"},
        NO_HIGHWAY | {"leisure": "track"},
        NO_HIGHWAY | {"piste:type": "nordic"},
        {"highway": "via_ferrata"},
        {"highway": "elevator"},
    ],
    ids=str,
)
def test_a_way_that_people_use_is_in_the_network_whatever_its_tag(tags):
    drawn = draw("A-----B=====C-----D", {"AB": {}, "BC": tags, "CD": {}}, 20)
    assert route(drawn.roads("foot").match(drawn.travel("AD", speed_mps=1.4))) == ["AB", "BC", "CD"]


@pytest.mark.parametrize("tags", [{"highway": "proposed"}, NO_HIGHWAY | {"railway": "abandoned"}])
def test_a_way_that_is_not_there_is_not(tags):
    drawn = draw("A-----B=====C", {"AB": {}, "BC": tags}, 20)
    assert drawn.roads().network.edge_ways.tolist() == [drawn.ways["AB"]]


@pytest.fixture
def two_ways_round():
    picture = """
                  D-----------E--2--F
                  |           |
                  G           H
                  |           |
        A--1------B-----------C
        """
    ways = ["AB", "BC", "CHE", "BGD", "DE", "EF"]
    return lambda **tags: draw(picture, {way: tags.get(way, {}) for way in ways}, 20)


def goes_by(town, profile="car"):
    return route(town.roads(profile).match(town.at("12"), [0, 100]))[1]


@pytest.mark.parametrize(("place", "other_way"), [("G", "BC"), ("H", "BGD")])
@pytest.mark.parametrize(
    ("tags", "stopped"),
    [
        ({"barrier": "bollard"}, {"car", "bus"}),
        ({"barrier": "bollard", "psv": "yes"}, {"car"}),
        ({"barrier": "stile"}, {"car", "bus", "bike"}),
        ({"barrier": "gate"}, set()),
        ({"barrier": "gate", "access": "private", "foot": "yes"}, {"car", "bus", "bike"}),
    ],
)
def test_a_barrier_stops_whom_it_is_meant_to(two_ways_round, place, other_way, tags, stopped):
    town = two_ways_round()
    town.tag(place, **tags)
    through = town.travel("1BD2" if place == "G" else "1CE2", speed_mps=3)
    for profile in ("car", "bus", "bike", "foot"):
        assert town.roads(profile).match(through).edges["banned_turn"].sum() == (profile in stopped)
        assert profile not in stopped or goes_by(town, profile) == other_way


@pytest.mark.parametrize(
    ("restriction", "expected"),
    [
        (("no_right_turn", "AB", ["BC", "CHE"], "EF"), "BGD"),
        (("no_straight_on", "AB", ["DE", "BGD"], "EF"), "BC"),
        (("only_left_turn", "AB", ["BC"], "CHE"), "BC"),
        (("only_right_turn", "AB", ["BGD"], "DE"), "BGD"),
    ],
)
def test_a_restriction_through_ways_holds_only_from_its_first_way(
    two_ways_round, restriction, expected
):
    town = two_ways_round()
    town.restrict(*restriction)
    assert goes_by(town) == expected
    other = "BDE2" if expected == "BC" else "BCE2"
    assert town.roads().match(town.travel("1" + other)).edges["banned_turn"].sum() == 1
    assert not town.roads().match(town.travel(other[1:])).edges["banned_turn"].any()


def test_a_pass_against_the_rules_is_marked(two_ways_round):
    town = two_ways_round(BC={"oneway": "-1"}, CHE={"access": "no", "bus": "yes"})
    edges = town.roads().match(town.travel("1CE2")).edges
    assert edges["wrong_way"].tolist() == [False, True, False, False]
    assert edges["no_access"].tolist() == [False, False, True, False]
    assert not town.roads("bus").match(town.travel("1CE2")).edges["no_access"].any()


@pytest.mark.parametrize(
    ("tags", "may_go_back"),
    [
        ({"oneway": "yes", "oneway:bus": "no"}, {"bus", "foot"}),
        ({"oneway": "yes", "oneway:psv": "no", "oneway:bicycle": "no"}, {"bus", "bike", "foot"}),
        ({"oneway": "yes", "busway": "opposite_lane"}, {"bus", "foot"}),
        ({"oneway": "yes", "bicycle:backward": "yes"}, {"bike", "foot"}),
        ({"oneway:motor_vehicle": "yes"}, {"bike", "foot"}),
        ({"motor_vehicle:backward": "no", "bus:backward": "designated"}, {"bus", "bike", "foot"}),
        ({"foot:backward": "no"}, {"car", "bus", "bike"}),
        ({"vehicle:backward": "no", "bicycle": "yes"}, {"bike", "foot"}),
        ({"oneway:vehicle": "yes", "bicycle": "yes"}, {"foot"}),
        ({"motorcar": "no", "motorcar:forward": "yes"}, {"bus", "bike", "foot"}),
    ],
)
def test_directions_are_read_by_vehicle(tags, may_go_back):
    [kept] = draw("A-B", {"AB": tags}).roads().network.kinds
    for profile in ("car", "bus", "bike", "foot"):
        assert directions(kept, profile) == (True, profile in may_go_back)


def test_a_closed_street_that_is_opened_in_one_direction_is_one_way(two_ways_round):
    town = two_ways_round(CHE={"motor_vehicle": "no", "bus:forward": "yes"})
    buses = town.roads("bus")
    along, against = (buses.match(town.travel(way)).edges for way in ("1CE2", "2EC1"))
    assert not along["no_access"].any()
    assert not along["wrong_way"].any()
    assert against["wrong_way"].tolist() == [False, True, False, False]


@pytest.mark.parametrize(("profile", "expected"), [("rail", "AB"), ("bus", "CD"), ("car", "EF")])
def test_a_train_a_bus_and_a_car_side_by_side_each_keep_to_their_own(profile, expected):
    gap = " " * 150
    ways = {"AB": NO_HIGHWAY | {"railway": "rail"}, "CD": {"highway": "busway"}, "EF": {}}
    drawn = draw(f"A{gap}B\nC{gap}D\nE{gap}F", ways, 4)
    assert route(drawn.roads(profile).match(drawn.travel("CD", speed_mps=15))) == [expected]


def test_a_network_without_railways_refuses_a_train():
    drawn = draw("A-----B", ["AB"])
    with pytest.raises(InvalidInput, match="no railways"):
        drawn.roads("rail").match(drawn.at("AB"))
