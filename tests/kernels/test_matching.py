"""The matcher against a plain search, on simulated and real journeys, and on wild input."""

import heapq
import pickle
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

import numpy as np
import orjson
import pytest
import shapely

import trodden
from benchmarks.scorers import routes as route_scorer
from tests.data import DATA, needs_real_data
from tests.maps import draw
from trodden.domain.errors import InvalidInput
from trodden.domain.profiles import Rules
from trodden.domain.track import Track
from trodden.formats.osrm import request as osrm_request
from trodden.formats.osrm import response as osrm_response
from trodden.formats.output.matches import as_track, document
from trodden.kernels.geo import Plane, length_m, steps_m
from trodden.kernels.matching import Matcher, parameters
from trodden.library.roads import Roads
from trodden.simulate.streets import random_route, town
from trodden.simulate.tracks import FOOTHILLS, record

NETWORK = Roads.load(town(np.random.default_rng(1))).network


def journey(seed, profile, **options):
    rng = np.random.default_rng(seed)
    route = random_route(rng, NETWORK, 1500, profile)
    return route, record(rng, FOOTHILLS.to_xy(route.lon_lat), **options)


@pytest.mark.parametrize(
    ("profile", "options"),
    [
        ("car", {"speed_mps": 11, "noise_m": 15}),
        ("car", {"speed_mps": 11, "noise_m": 8, "every_s": 12}),
        ("bike", {"speed_mps": 5, "noise_m": 4, "every_s": 0.2}),
        ("foot", {"speed_mps": 1.4, "noise_m": 15}),
    ],
)
def test_noisy_journeys_through_a_town_are_recovered(profile, options):
    for seed in range(12):
        route, track = journey(seed, profile, **options)
        edges = Roads(NETWORK, profile).match(track).edges
        # Noise can carry the ends some way into the next street.
        assert edges["arc"][np.abs(edges["to_m"] - edges["from_m"]) > 55].tolist() == route.arcs


def shortest_m(source, target):
    """From the end of one arc to the start of another."""
    queue, seen = [(0.0, NETWORK.arc_junctions[source ^ 1])], set()
    while queue[0][1] != NETWORK.arc_junctions[target]:
        far_m, junction = heapq.heappop(queue)
        for arc in (
            np.flatnonzero(NETWORK.arc_junctions == junction) if junction not in seen else ()
        ):
            step_m = NETWORK.edge_lengths_m[arc >> 1]
            heapq.heappush(queue, (far_m + step_m, NETWORK.arc_junctions[arc ^ 1]))
        seen.add(junction)
    return queue[0][0]


def test_the_route_across_a_gap_is_about_the_shortest():
    for seed in range(12):
        _, track = journey(seed, "foot", noise_m=1)
        edges = Roads(NETWORK, "foot").match(track.lon_lat[[5, -5]], [0, 3600]).edges
        if len(edges) > 2:
            between_m = np.abs(edges["to_m"] - edges["from_m"])[1:-1].sum()
            # A straighter route is preferred to one that is a little shorter.
            assert 0.999 < between_m / shortest_m(*edges["arc"][[0, -1]]) < 1.3


def test_a_lone_fix_goes_to_the_nearest_road():
    lines = [FOOTHILLS.to_xy(NETWORK.lon_lat(NETWORK.edge_points(e))) for e in range(len(NETWORK))]
    streets, roads = shapely.MultiLineString(lines), Roads(NETWORK, "foot")
    for xy in np.random.default_rng(0).uniform(-30, 1070, (300, 1, 2)):
        match, nearest_m = (
            roads.match(FOOTHILLS.to_lon_lat(xy)),
            streets.distance(shapely.Point(xy)),
        )
        if nearest_m < 50:
            assert match.parts[0].kind == "road"
            assert match.fixes["offset_m"][0] == pytest.approx(nearest_m, abs=0.05)


def test_the_nearest_places_are_those_of_a_plain_search():
    lines = [FOOTHILLS.to_xy(NETWORK.lon_lat(NETWORK.edge_points(e))) for e in range(len(NETWORK))]
    streets, matcher = [shapely.LineString(line) for line in lines], Roads(NETWORK, "foot").matcher
    for xy in np.random.default_rng(0).uniform(-500, 1500, (200, 1, 2)):
        found = matcher.nearest(*FOOTHILLS.to_lon_lat(xy)[0], 5, 400)
        expected_m = np.sort(shapely.distance(streets, shapely.Point(xy)))[:5]
        assert found["offset_m"] == pytest.approx(expected_m[expected_m <= 400], abs=0.1)


def test_each_parameter_can_be_changed_by_name():
    _, track = journey(0, "car")
    arrays = track.lon_lat, track.time_s, np.empty(0), track.pauses
    rules, wider_m = Rules.of(NETWORK, "car"), 4 * parameters()["map_error_m"]
    assert Matcher(NETWORK, rules, map_error_m=wider_m).match(*arrays).noise_m > wider_m / 2
    with pytest.raises(TypeError, match="no parameter sigma"):
        Matcher(NETWORK, rules, sigma=5)


def test_a_file_is_matched_as_the_track_that_it_holds(tmp_path):
    drawn, path = draw("A-----B-----C", ["AB", "BC"]), tmp_path / "drive.gpx"
    trodden.write(drawn.travel("AC"), path)
    expected = drawn.roads().match(trodden.read(path))
    assert np.isfinite(expected.edges["exit_s"]).tolist() == [True, True]
    for source in (path, str(path), path.read_bytes()):
        assert drawn.roads().match(source).edges.tolist() == expected.edges.tolist()
    with pytest.raises(InvalidInput, match="as a list"):
        drawn.roads().match_many(str(path))


def test_roads_can_be_sent_to_another_process():
    roads, (_, track) = Roads(NETWORK, "bike"), journey(0, "bike")
    assert pickle.loads(pickle.dumps(roads)).match(track).names == roads.match(track).names


def wild_track(rng):
    """Runs, stops, leaps and repeats in and around the town, on a clock that stalls and jumps."""
    count = int(rng.choice([1, 2, 3, 10, 300]))
    scale_m = rng.choice(
        [0, 1, 8, 40, 400, 3e6], (count, 1), p=rng.dirichlet([1, 1, 2, 2, 0.3, 0.02])
    )
    heading = np.cumsum(rng.normal(0, rng.choice([0.1, 2]), count))
    xy = 500 + np.cumsum(scale_m * np.column_stack([np.cos(heading), np.sin(heading)]), axis=0)
    steps_s = rng.choice([0, 0.01, 1, 30, 1e5], count, p=rng.dirichlet([0.3, 0.3, 3, 1, 0.1]))
    accuracy_m = rng.choice([np.nan, -1, 0, 5, 1e9, np.inf], count)
    return Track(
        FOOTHILLS.to_lon_lat(xy),
        np.cumsum(steps_s) if rng.random() < 0.7 else None,
        channels={"accuracy_m": accuracy_m} if rng.random() < 0.2 else {},
    )


def check_road(match, index, stated):
    part, edges = match.parts[index], match.edges[match.parts[index].edges]
    arcs, lengths_m = edges["arc"], np.abs(edges["to_m"] - edges["from_m"])
    meets = NETWORK.arc_junctions[arcs[:-1] ^ 1] == NETWORK.arc_junctions[arcs[1:]]
    assert (meets | (edges["at_stay"][1:] & (arcs[:-1] == arcs[1:]))).all()
    assert lengths_m.sum() == pytest.approx(length_m(part.lon_lat), rel=1e-3, abs=0.2)
    assert ((edges["confidence"] >= 0) & (edges["confidence"] <= 1)).all()
    assert not (edges["exit_s"] < edges["enter_s"]).any()
    fixes = match.fixes[match.fixes["part"] == index]
    if not len(fixes):
        return
    assert (np.diff(fixes["along_m"]) >= 0).all()
    # The ends are anchors, so they cannot be far from their fixes unless those state an accuracy.
    assert fixes["offset_m"][[0, -1]].max() < (1000 if stated else 100 + 6 * match.noise_m)
    assert (np.diff([part.edges.start, *fixes["edge"], part.edges.stop - 1]) >= 0).all()
    line = shapely.LineString(FOOTHILLS.to_xy(part.lon_lat))
    assert line.distance(shapely.points(FOOTHILLS.to_xy(fixes["lon_lat"]))).max() < 0.3


@pytest.mark.parametrize("profile", ["car", "foot"])
def test_any_track_gives_a_connected_and_ordered_match(profile):
    rng, roads = np.random.default_rng(0), Roads(NETWORK, profile)
    for _ in range(300):
        track = wild_track(rng)
        match = roads.match(track)
        placed = match.fixes["part"] >= 0
        assert (np.diff(match.fixes["part"][placed]) >= 0).all()
        assert np.isfinite(match.fixes["lon_lat"][placed]).all()
        for index, part in enumerate(match.parts):
            assert len(part.lon_lat) >= 2
            assert index == 0 or (part.lon_lat[0] == match.parts[index - 1].lon_lat[-1]).all()
            assert np.isin(match.fixes["part"][part.fixes], [index, -1]).all()
            if part.kind == "road":
                check_road(match, index, stated=bool(track.channels))
        assert orjson.dumps(document(match), option=orjson.OPT_SERIALIZE_NUMPY)
        times = as_track(match, track).time_s
        assert times is None or (np.diff(times) >= 0).all()


def test_any_match_gives_osrm_legs_that_follow_its_line():
    rng, roads = np.random.default_rng(1), Roads(NETWORK)
    options = osrm_request.parse("v1/car/0,0;0,0?steps=true&annotations=true&geometries=geojson")
    places = dict(zip(NETWORK.point_nodes.tolist(), NETWORK.lon_lat(), strict=True))
    legs = []
    tracks = [wild_track(rng) for _ in range(80)]
    for track in (each for each in tracks if len(each) > 1):
        with suppress(InvalidInput):
            answer = osrm_response.answer(roads.match(track), replace(options, track=track))
            legs += [leg for matching in answer["matchings"] for leg in matching["legs"]]
    assert len(legs) > 300
    for leg in legs:
        line = np.vstack([step["geometry"]["coordinates"] for step in leg["steps"]])
        assert leg["distance"] == pytest.approx(length_m(line), rel=2e-3, abs=0.5)
        assert min(leg["annotation"]["distance"]) >= 0
        way = FOOTHILLS.to_xy(np.array([places[node] for node in leg["annotation"]["nodes"]]))
        off_m = shapely.LineString(way).distance(shapely.points(FOOTHILLS.to_xy(line)))
        assert off_m.max() < 0.3


def test_offsets_are_the_distances_to_the_matched_positions():
    _, track = journey(0, "car")
    fixes = Roads(NETWORK).match(track).fixes
    pairs = np.stack([track.lon_lat, fixes["lon_lat"]], axis=1).reshape(-1, 2)
    assert fixes["offset_m"] == pytest.approx(steps_m(pairs)[::2], abs=0.01)


def test_threads_share_a_network_and_agree():
    roads, tracks = Roads(NETWORK), [journey(seed, "car")[1] for seed in range(4)] * 10
    with ThreadPoolExecutor(4) as pool:
        together = [match.edges.tolist() for match in pool.map(roads.match, tracks)]
    assert together == [roads.match(track).edges.tolist() for track in tracks]


@pytest.mark.parametrize(
    ("lon_lat", "time_s", "message"),
    [
        ([], None, "no positions"),
        ([1, 2], None, "longitude and a latitude in each row"),
        ([[1, 2], [3]], None, "array of numbers"),
        ([[1, 2], [np.nan, 2]], None, "Fix 1 is"),
        ([[45, 120]], None, "Fix 0 is"),
        ([[1, 2], [1, 2]], [0], "one value for each"),
        ([[1, 2], [1, 2]], [5, 4], "never fall"),
        ([[1, 2], [1, 2]], [0, 1.7e18], "seconds"),
    ],
)
def test_bad_input_is_refused_with_its_cause(lon_lat, time_s, message):
    with pytest.raises(InvalidInput, match=message):
        Roads(NETWORK).match(lon_lat, time_s)


@needs_real_data
def test_sparse_real_drives_are_matched_better_than_by_the_best_peer():
    results = []
    for case in route_scorer.read_set(DATA / "matching" / "kubicka")[::3]:
        sparse = route_scorer.thinned(case, 60)
        match = Roads.load(case.roads).match(sparse.track, sparse.times)
        results.append(route_scorer.route_mismatch([match.lon_lat], case.truth))
    assert route_scorer.set_score(results) < 2.2


@needs_real_data
@pytest.mark.parametrize("order", [1, -1])
def test_a_real_walk_across_a_bus_station_gets_no_detour(order):
    walk = trodden.read(DATA / "coverage" / "walk.gpx")
    roads = Roads.load(DATA / "coverage" / "altona.osm.pbf", "foot")
    match = roads.match(walk.lon_lat[::order], order * walk.time_s[::order])
    plane = Plane.around(walk.lon_lat)
    walked = shapely.LineString(plane.to_xy(walk.lon_lat))
    assert walked.distance(shapely.points(plane.to_xy(match.lon_lat))).max() < 30
    assert sum(length_m(part.lon_lat) for part in match.parts if part.kind == "road") > 1500
