"""Each thing that users of map matchers complain of, on a drawn map."""

import numpy as np
import pytest

from tests.maps import draw, route
from trodden.domain.profiles import Rules
from trodden.kernels.geo import Plane, length_m
from trodden.simulate.tracks import FOOTHILLS, drift

SEEDS = range(10)
ONEWAY = {"oneway": "yes"}


def travelled_m(match, kind="road"):
    return sum(length_m(part.lon_lat) for part in match.parts if part.kind == kind)


def u_turns(match):
    arcs = match.edges["arc"]
    return np.count_nonzero(arcs[1:] == arcs[:-1] ^ 1)


@pytest.fixture
def crossroads():
    picture = """
                            D
                            3
                            |
        A--1----------------B------------4-------2--C
                            |
                            E
        """
    return draw(picture, ["ABC", "DB", "BE"], metres_per_char=20)


def test_one_stray_fix_does_not_turn_into_a_side_street():
    town = draw(
        """
        A--1---2-B---4--C
                 |3
                 D
        """,
        ["ABC", "BD"],
    )
    assert route(town.roads().match(town.at("1234"))) == ["ABC"]


@pytest.mark.parametrize("speed_mps", [1.4, 6])
def test_a_path_that_is_not_on_the_map_is_off_road_and_no_detour(speed_mps):
    park = draw(
        """
        A--1------B . . . . . E------2--F
                  |           |
                  |           |
                  |           |
                  |           |
                  C-----------D
        """,
        ["AB", "BCDE", "EF"],
        metres_per_char=20,
    )
    for seed in SEEDS:
        match = park.roads("bike").match(park.travel("12", seed, speed_mps=speed_mps))
        assert route(match) == ["AB", "off", "EF"]
        assert travelled_m(match) == pytest.approx(280, abs=45)
        assert [part.lon_lat[0].tolist() for part in match.parts[1:]] == [
            part.lon_lat[-1].tolist() for part in match.parts[:-1]
        ]


@pytest.mark.parametrize(("beside_m", "expected"), [(14, ["AB"]), (45, ["off"])])
def test_a_pavement_is_the_street_but_a_path_further_off_is_not(beside_m, expected):
    street = draw(
        "A" + "-" * (900 // beside_m) + "B\n 1" + " " * (800 // beside_m) + "2", ["AB"], beside_m
    )
    for seed in SEEDS:
        track = street.travel("12", seed, speed_mps=1.4, noise_m=3)
        assert route(street.roads("foot").match(track)) == expected


def test_two_fixes_with_no_times_give_the_road_between_them(crossroads):
    assert travelled_m(crossroads.roads().match(crossroads.at("42"))) == pytest.approx(160, abs=2)


@pytest.mark.parametrize(
    ("gap_s", "expected"), [(10, ["AB", "off", "EF"]), (120, ["AB", "BCDE", "EF"])]
)
def test_a_route_is_taken_only_if_there_was_time_for_it(gap_s, expected):
    river = draw(
        """
        A-1-2-3-B~~~~~~E-4-5-6-F
                |      |
                |      |
                |      |
                |      |
                |      |
                |      |
                C------D
        """,
        ["AB", "BCDE", "EF"],
        metres_per_char=30,
    )
    time_s = np.cumsum([0, 6, 6, gap_s, 6, 6])
    assert route(river.roads().match(river.at("123456"), time_s)) == expected


@pytest.mark.parametrize("profile", ["car", "foot"])
@pytest.mark.parametrize("noise_m", [4, 10])
def test_standing_at_a_junction_for_ten_minutes_adds_no_distance(crossroads, profile, noise_m):
    start, stop, end = crossroads.xy("1B2")
    truth = np.vstack([np.linspace(start, stop, 120), [stop] * 600, np.linspace(stop, end, 140)])
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        xy = truth + noise_m * np.column_stack([drift(rng, len(truth), 30) for _ in "xy"])
        match = crossroads.roads(profile).match(FOOTHILLS.to_lon_lat(xy), np.arange(len(xy)))
        assert route(match) == ["ABC"]
        assert travelled_m(match) == pytest.approx(760, abs=5 * noise_m)


@pytest.mark.parametrize(("profile", "speed_mps"), [("car", 9), ("foot", 1.4)])
def test_a_real_u_turn_in_mid_street_is_kept(crossroads, profile, speed_mps):
    for seed in SEEDS:
        match = crossroads.roads(profile).match(crossroads.travel("141", seed, speed_mps=speed_mps))
        assert (route(match), u_turns(match)) == (["ABC"], 1)
        assert travelled_m(match) == pytest.approx(2 * 600, abs=35)


@pytest.mark.parametrize(("profile", "speed_mps"), [("car", 7), ("foot", 1.4)])
def test_a_real_visit_to_a_dead_end_is_kept(crossroads, profile, speed_mps):
    for seed in SEEDS:
        track = crossroads.travel("1BDB2", seed, speed_mps=speed_mps)
        assert route(crossroads.roads(profile).match(track)) == ["ABC", "DB", "ABC"]


@pytest.mark.parametrize("noise_m", [5, 15, 25])
def test_a_slow_noisy_walk_invents_no_u_turn(crossroads, noise_m):
    for seed in SEEDS:
        track = crossroads.travel("12", seed, speed_mps=1.2, noise_m=noise_m)
        match = crossroads.roads("foot").match(track)
        assert (route(match), u_turns(match)) == (["ABC"], 0)
        assert 0.7 * noise_m < match.noise_m < 1.5 * noise_m


def test_a_tunnel_is_followed_through_the_gap_and_timed():
    hill = draw(
        """
                        C---------D
        A-1------2-B                   E-3------4-F
        """,
        {"AB": {}, "BCDE": {"tunnel": "yes"}, "EF": {}},
        metres_per_char=50,
    )
    track = hill.travel("1BCDE4", speed_mps=20)
    x = FOOTHILLS.to_xy(track.lon_lat)[:, 0]
    seen = (x < hill.xy("2")[0, 0]) | (x > hill.xy("3")[0, 0])
    match = hill.roads().match(track.lon_lat[seen], track.time_s[seen])
    assert route(match) == ["AB", "BCDE", "EF"]
    tunnel = match.edges[1]
    assert tunnel["enter_s"] - track.time_s[0] == pytest.approx(450 / 20, abs=1)
    assert tunnel["exit_s"] - tunnel["enter_s"] == pytest.approx(1010 / 20, abs=1)
    assert tunnel["confidence"] < match.edges[0]["confidence"]


@pytest.mark.parametrize("wild", [[40], [40, 41, 42, 43, 44], [0], [-1], [10, 30, 50, 70]])
@pytest.mark.parametrize("off_degrees", [0.002, 20])
def test_outliers_are_left_out(crossroads, wild, off_degrees):
    track = crossroads.travel("12")
    track.lon_lat[wild, 1] += off_degrees
    match = crossroads.roads().match(track)
    assert route(match) == ["ABC"]
    assert travelled_m(match) == pytest.approx(760, abs=25)
    assert (match.fixes["part"][wild] == -1).all()
    assert np.count_nonzero(match.fixes["part"] == -1) == len(wild)


def test_a_dual_carriageway_is_matched_by_direction_and_not_by_nearness():
    road = draw(
        """
        A<-----------------------------B
          1                          2
        C----------------------------->D
        """,
        {"BA": ONEWAY, "CD": ONEWAY, "AC": {}, "DB": {}},
        metres_per_char=8,
    )
    for seed in SEEDS:
        assert route(road.roads().match(road.travel("12", seed))) == ["CD"]
        assert route(road.roads().match(road.travel("21", seed))) == ["BA"]


def test_a_flyover_is_left_by_its_ramp_and_not_where_it_crosses():
    junction = draw(
        """
                    C
                    |
        A-1-----R-------------B
                    |
                    S
                    |
                    2
                    D
        """,
        {"ARB": {"bridge": "yes"}, "CSD": {}, "RS": ONEWAY},
        metres_per_char=25,
    )
    assert route(junction.roads().match(junction.at("12"), [0, 30])) == ["ARB", "RS", "CSD"]


def test_a_track_that_leaves_the_extract_and_returns_is_off_road_in_between():
    edge = draw(
        """
        A-1--------B . . . . . . . . . 2
        |
        |
        |
        C-4--------D . . . . . . . . . 3
        """,
        ["AB", "CD", "AC"],
        metres_per_char=50,
    )
    match = edge.roads().match(edge.travel("1234", speed_mps=14))
    assert route(match) == ["AB", "off", "CD"]
    assert travelled_m(match) == pytest.approx(900, abs=30)


def test_a_track_with_no_road_near_it_is_one_off_road_part(crossroads):
    lon_lat = crossroads.travel("12").lon_lat + 1
    match = crossroads.roads().match(lon_lat)
    assert [(part.kind, part.confidence) for part in match.parts] == [("off_road", 0)]
    assert (match.fixes["lon_lat"] == lon_lat).all()


@pytest.mark.parametrize("every_s", [1, 10])
def test_a_track_needs_no_times(crossroads, every_s):
    match = crossroads.roads().match(crossroads.travel("1B3", every_s=every_s).lon_lat)
    assert route(match) == ["ABC", "DB"]
    assert np.isnan(match.edges["enter_s"]).all()


@pytest.mark.parametrize("every_s", [10, 25, 30, 60, 200])
@pytest.mark.parametrize("places", ["ABC", "CBA"])
def test_sparse_fixes_on_one_long_edge_travel_along_it(every_s, places):
    country = draw("A---------B" + "\n" * 10 + "          C", ["ABC"], metres_per_char=50)
    match = country.roads().match(country.travel(places, speed_mps=13, every_s=every_s))
    assert match.forward.tolist() == [places == "ABC"]
    assert travelled_m(match) == pytest.approx(1000, abs=20)


def test_sparse_fixes_that_lie_close_together_can_hide_a_hairpin():
    pass_road = draw(
        """
        A-1--------------------------------------B
        D-2--------------------------------------C
        """,
        ["AB", "BC", "CD"],
        metres_per_char=40,
    )
    for seed in SEEDS:
        track = pass_road.travel("1BC2", seed, speed_mps=15, every_s=30)
        match = pass_road.roads().match(track)
        assert (route(match), u_turns(match)) == (["AB", "BC", "CD"], 0)
        assert travelled_m(match) == pytest.approx(3160, abs=30)
        assert (match.fixes["edge"] >= 0).all()


def test_a_road_that_fits_worse_for_a_while_wins_when_the_nearer_one_ends():
    fork = draw(
        """
                            C--------------------D
        A--1------B
                            E-------------------------F----------------------------------------2
        """,
        ["AB", "BCD", "BEF2"],
    )
    for seed in SEEDS:
        track = fork.travel("1BCDF2", seed, speed_mps=12, noise_m=2)
        assert route(fork.roads().match(track)) == ["AB", "BEF2"]


def test_a_drive_of_300_km_with_100_000_fixes_is_one_part():
    block = draw(
        """
        A---------B
        |         |
        |         |
        |         |
        |         |
        |         |
        D---------C
        """,
        ["AB", "BC", "CD", "DA", "AC"],
        metres_per_char=125,
    )
    track = block.travel("ABCD" * 75 + "A", speed_mps=3)
    match = block.roads().match(track)
    assert len(track) > 100_000
    assert "AC" not in route(match)[1:-1]
    assert len(match.parts) == 1
    assert travelled_m(match) == pytest.approx(300_000, abs=50)


@pytest.fixture
def two_ways_round():
    picture = """
                  D-----------E--2--F
                  |           |
                  |           |
                  |           |
        A--1------B-----------C
        """
    return lambda **tags: draw(
        picture, {way: tags.get(way, {}) for way in ["AB", "BC", "CE", "BD", "DE", "EF"]}, 20
    )


@pytest.mark.parametrize(
    "rule",
    [{"oneway": "-1"}, {"access": "no"}, {"highway": "footway"}, {"motor_vehicle": "private"}],
)
def test_a_rule_settles_a_doubt_but_yields_to_evidence(two_ways_round, rule):
    town = two_ways_round(BC=rule)
    assert route(town.roads().match(town.at("12"), [0, 60])) == ["AB", "BD", "DE", "EF"]
    assert route(town.roads().match(town.travel("1CE2"))) == ["AB", "BC", "CE", "EF"]


@pytest.mark.parametrize(
    "restriction", [("no_straight_on", "AB", "B", "BC"), ("only_left_turn", "AB", "B", "BD")]
)
def test_a_turn_restriction_settles_a_doubt_but_yields_to_evidence(two_ways_round, restriction):
    town = two_ways_round()
    town.restrict(*restriction, **{"except": "bicycle"})
    assert route(town.roads().match(town.at("12"), [0, 60])) == ["AB", "BD", "DE", "EF"]
    assert route(town.roads().match(town.travel("1CE2"))) == ["AB", "BC", "CE", "EF"]
    assert not len(Rules.of(town.roads().network, "bike").banned_turns)


def test_confidence_is_even_between_equal_routes_and_high_with_evidence(two_ways_round):
    town = two_ways_round()
    guessed = town.roads().match(town.at("12"), [0, 60])
    assert guessed.edges["confidence"][1:3] == pytest.approx(0.5, abs=0.1)
    assert guessed.edges["confidence"][[0, 3]].min() > 0.85
    assert town.roads().match(town.travel("1CE2")).parts[0].confidence > 0.98


def test_a_fix_that_states_its_poor_accuracy_counts_for_less(two_ways_round):
    town = two_ways_round()
    fixes, time_s = town.at("1BDCE2"), [0, 15, 27, 40, 50, 56]
    stated = town.roads().match(fixes, time_s, accuracy_m=[5, 5, 100, 5, 5, 5])
    assert route(stated) == ["AB", "BC", "CE", "EF"]
    assert stated.fixes["offset_m"][2] > 60


@pytest.mark.parametrize("plane", [Plane(179.995, -16.8), Plane(-0.005, 0.0005), Plane(15.6, 78.2)])
def test_the_antimeridian_the_equator_and_the_arctic_are_like_anywhere(plane):
    town = draw("A-1-----------B\n\n\n              2\n              C", ["AB", "BC"], 50, plane)
    match = town.roads().match(town.travel("1B2"))
    assert route(match) == ["AB", "BC"]
    assert travelled_m(match) == pytest.approx(750, abs=15)
    assert match.fixes["offset_m"].max() < 20
