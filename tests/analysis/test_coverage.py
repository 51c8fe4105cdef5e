import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from tests.maps import draw
from trodden.analysis.coverage import credit, goals, paths, pavements, shapes, spans, vehicle_legs
from trodden.domain.track import Track
from trodden.kernels.geo import Plane
from trodden.simulate.tracks import FOOTHILLS, record, winding_road

SPAN = st.tuples(st.integers(0, 60), st.integers(1, 15)).map(lambda s: (s[0], s[0] + s[1]))
SPANS = st.lists(SPAN, max_size=12).map(lambda rows: np.array(rows, np.int64).reshape(-1, 2))


def cells(rows):
    return [cell for start, end in rows.tolist() for cell in range(start, end)]


@given(SPANS, SPANS)
def test_spans_behave_like_sets_of_numbers(a, b):
    ours, theirs = spans.union(a), spans.union(b)
    assert cells(ours) == sorted(set(cells(a)))
    assert cells(spans.overlap(ours, theirs)[0]) == sorted(set(cells(a)) & set(cells(b)))
    assert cells(spans.without(ours, theirs)[0]) == sorted(set(cells(a)) - set(cells(b)))


@given(SPANS, st.integers(1, 12))
def test_each_place_belongs_to_the_first_span_over_it(rows, per_round):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(spans, "SPANS_PER_ROUND", per_round)
        pieces, owners = spans.firsts(rows)
    expected = {c: i for i in reversed(range(len(rows))) for c in range(*rows[i])}
    found = zip(cells(pieces), np.repeat(owners, np.diff(pieces)[:, 0]), strict=True)
    assert list(found) == sorted(expected.items())


def covered(drawn, track, profile="foot"):
    """The covered and the total metres of each street."""
    roads = drawn.roads(profile)
    network, links = roads.network, pavements.find(roads.network)
    goal = goals.Goal.of(network, links, shapes.whole(network, np.arange(len(network))), profile)
    metres = goal.by_street(*goal.done(credit.earned(roads.match(track), track, links)[:, :2]))
    return {n: pair for n, *pair in zip(goal.names, metres, goal.totals_m, strict=True)}


def as_seen(track):
    return credit.undirected(credit.as_seen(track))


def walk(drawn, places, **options):
    return drawn.travel(places, **{"speed_mps": 1.4, "noise_m": 1.5, **options})


PAVED = """
     a------------m------------b
    A|------------B------------|C
     c            |            d
"""
PLAIN = {"highway": "footway", "name": None}


@pytest.mark.parametrize(
    "plane",
    [FOOTHILLS, Plane(179.9, 65), Plane(179.999, -17), Plane(9.999, 50.00005)],
    ids=["alps", "far north", "antimeridian", "corner of a cell"],
)
@pytest.mark.parametrize("tags", [{}, {"footway": "sidewalk"}], ids=["untagged", "tagged"])
def test_a_pavement_counts_for_its_street_and_is_no_goal_itself(tags, plane):
    drawn = draw(PAVED, {"ABC": {}, "amb": PLAIN | tags, "mB": PLAIN}, 10, plane)
    assert covered(drawn, walk(drawn, "amb")) == {"ABC": pytest.approx([280, 280], abs=13)}
    assert covered(drawn, walk(drawn, "am"))["ABC"][0] == pytest.approx(140, abs=13)


@pytest.mark.parametrize(
    ("tags", "metres_per_char"),
    [({"name": "Riverside"}, 10), ({}, 25), ({"tunnel": "yes"}, 10)],
    ids=["its own name", "further off", "underground"],
)
def test_a_path_that_is_no_pavement_does_not_credit_the_street_next_door(tags, metres_per_char):
    drawn = draw(PAVED, {"ABC": {}, "amb": PLAIN | tags}, metres_per_char)
    found = covered(drawn, walk(drawn, "amb"))
    assert found["ABC"][0] == 0
    assert found[tags.get("name")] == pytest.approx([26 * metres_per_char] * 2, abs=6)


@pytest.mark.parametrize(
    ("tags", "profiles"),
    [
        ({}, "foot bike car"),
        ({"foot": "use_sidepath"}, "foot bike car"),
        ({"highway": "motorway"}, "car"),
        ({"highway": "steps"}, "foot"),
        ({"highway": "cycleway", "foot": "no"}, "bike"),
        ({"access": "private"}, ""),
        ({"highway": "service", "service": "driveway"}, ""),
        ({"highway": "footway", "footway": "crossing"}, ""),
    ],
    ids=str,
)
def test_what_counts_as_a_street_depends_on_the_profile(tags, profiles):
    drawn = draw("A---------B", {"AB": tags})
    goals_of = [p for p in ("foot", "bike", "car") if covered(drawn, walk(drawn, "AB"), p)]
    assert goals_of == profiles.split()


def test_the_way_taken_during_a_pause_earns_nothing():
    drawn = draw("A----1------------------2----B", ["AB"], 20)
    there, on = walk(drawn, "A1"), walk(drawn, "2B")
    lon_lat = np.vstack([there.lon_lat, on.lon_lat])
    track = Track(lon_lat, np.append(there.time_s, on.time_s + 400), pauses=np.array([len(there)]))
    for seen in (track, credit.undirected(track)):
        assert covered(drawn, seen)["AB"][0] == pytest.approx(240, abs=15)


@pytest.mark.parametrize("every_s", [1, 10])
def test_a_bus_ride_in_a_walk_earns_nothing_even_where_it_crawls(every_s):
    drawn = draw("A----B---------c-d---------E----F", ["AB", "BcdE", "EF"], 50)
    legs, start_s = [], 0
    for places, speed_mps in {"AB": 1.4, "Bc": 9, "cd": 1.5, "dE": 9, "EF": 1.4}.items():
        legs.append(walk(drawn, places, speed_mps=speed_mps, every_s=every_s, start_s=start_s))
        start_s = legs[-1].time_s[-1] + 1
    track = Track(np.vstack([x.lon_lat for x in legs]), np.hstack([x.time_s for x in legs]))
    metres = covered(drawn, credit.undirected(vehicle_legs.paused(track, "foot")))
    assert metres["BcdE"][0] < 50
    assert min(metres["AB"][0], metres["EF"][0]) > 235


@pytest.mark.parametrize(("profile", "speed_mps"), [("foot", 5), ("bike", 20), ("car", 40)])
def test_a_fast_athlete_with_noise_and_stray_fixes_takes_no_lift(rng, profile, speed_mps):
    track = record(rng, winding_road(rng, 10_000), speed_mps=speed_mps, noise_m=8)
    track.lon_lat[50::100] += 0.005
    assert len(vehicle_legs.paused(track, profile).pauses) == 0


def test_a_corner_between_sparse_fixes_is_credited():
    drawn = draw("A---------B\n\n\n\n\n\n\n\n\n\n          C", ["AB", "BC"], 50)
    track = drawn.travel("ABC", speed_mps=13, every_s=30)
    assert sum(metres for metres, _ in covered(drawn, track, "car").values()) > 980


def test_a_street_along_the_border_is_in_the_area():
    drawn = draw("A--B\n\nD--C", ["AB", "BC"], 50, Plane(10, 50))
    network = drawn.roads().network
    outline = shapely.Polygon(drawn.at("ABD").round(7))
    inside = goals.clipped(network, outline, np.arange(2), np.zeros(2, bool))
    assert spans.metres(inside).tolist() == [150]


def test_a_street_that_runs_along_the_border_and_on_past_its_corner_is_cut_there():
    network = draw("A-----B", ["AB"], 50, Plane(10, 0)).roads().network
    (west, south), (east, _) = network.lon_lat()
    outline = shapely.box(west, south, (west + east) / 2, south + 0.01)
    inside = goals.clipped(network, outline, np.arange(1), np.zeros(1, bool))
    assert spans.metres(inside).tolist() == [pytest.approx(150, abs=1)]


def passes(rng, xy, count):
    return [record(rng, xy, speed_mps=1.4, noise_m=4).lon_lat for _ in range(count)]


def test_a_suggested_path_is_nearer_the_truth_than_its_passes_are(rng):
    trail = winding_road(rng, 600)
    lines = [*passes(rng, trail, 3), *passes(rng, trail[::-1], 3)]
    lines += passes(rng, np.vstack([trail, trail[::-1]]), 2)
    [path] = paths.suggest(list("abcdefgh"), lines)

    def error_m(line):
        return shapely.distance(shapely.points(FOOTHILLS.to_xy(line)), shapely.LineString(trail))

    assert (path.athlete_count, path.length_m) == (8, pytest.approx(600, abs=40))
    assert error_m(path.lon_lat).mean() < 0.6 * np.mean([error_m(line).mean() for line in lines])


def test_a_horseshoe_is_suggested_in_one_piece(rng):
    horseshoe = np.array([(0, 0), (200, 0), (200, 80), (0, 80)], float)
    [path] = paths.suggest(list("abcde"), passes(rng, horseshoe, 5))
    assert path.length_m == pytest.approx(480, abs=40)


def test_paths_that_cross_are_cut_at_their_junction(rng):
    east = np.array([(-200, 0), (200, 0)], float)
    found = paths.suggest(
        list("abcde" * 2), [*passes(rng, east, 5), *passes(rng, east[:, ::-1], 5)]
    )
    assert [path.length_m for path in found] == pytest.approx([200] * 4, abs=15)


def test_only_the_stretch_that_five_share_is_suggested(rng):
    trail = winding_road(rng, 600)
    fork = np.vstack([trail[:61], trail[60] + (0, 300)])
    [path] = paths.suggest(list("abcdef"), [*passes(rng, trail, 3), *passes(rng, fork, 3)])
    assert path.length_m == pytest.approx(300, abs=40)


def test_passes_that_only_cross_or_stand_in_one_place_suggest_nothing(rng):
    spokes = [np.outer([-200, 200], [np.cos(a), np.sin(a)]) for a in np.arange(6) * np.pi / 6]
    assert paths.suggest(list("abcdef"), [passes(rng, spoke, 1)[0] for spoke in spokes]) == []
    still = [record(rng, np.array([[0, 0], [9, 0]]), speed_mps=0.01).lon_lat for _ in range(6)]
    assert paths.suggest(list("abcdef"), still) == []


@pytest.mark.parametrize(("radius_m", "shown_m"), [(99_900, 100), (100_050, 0)])
def test_the_rim_of_a_vast_privacy_zone_is_where_it_is_on_the_ground(radius_m, shown_m):
    plane = Plane(10, 0)
    network = draw("A-B", ["AB"], 50, plane).roads().network
    street = shapes.whole(network, np.arange(1))
    goal = goals.Goal.of(network, pavements.find(network), street, "foot")
    zones = np.array([(*plane.to_lon_lat(np.array([[0, -100_000.0]]))[0], radius_m)])
    assert goal.shown_m(street, zones) == shown_m


def test_the_guess_across_a_hole_in_a_dense_recording_earns_nothing():
    drawn = draw("A---B-----C\n\n\n\n\n\n          D---E", ["ABC", "CD", "DE", "BD"], 100)
    run = drawn.travel("ABCDE", speed_mps=3, every_s=2, noise_m=2)
    seen = np.abs(run.time_s - run.time_s[0] - 333) > 200
    metres = covered(drawn, as_seen(Track(run.lon_lat[seen], run.time_s[seen])))
    assert metres["BD"][0] < 60
    assert metres["DE"][0] == pytest.approx(400, abs=15)
