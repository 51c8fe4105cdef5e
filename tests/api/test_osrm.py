import http.client
import json
from urllib.parse import quote, urlencode, urlsplit

import numpy as np
import polyline
import pytest
from routingpy.client_default import Client
from routingpy.routers import OSRM

from tests.maps import draw
from tests.service import ADMIN_TOKEN
from tests.towns import import_network
from trodden.kernels.geo import length_m

TOWN = draw(
    """
                                      I
                                      |
    A--1---m--2--B-------C            F
                 |                  /   \\
                 3                 /     \\
                 D--4-------5-----E       G---6---J
                                   \\     /
                                    \\   /
                                      H
                                      |
                                      K
    """,
    {
        **{way: {} for way in ("AmBC", "BD", "DE", "FI", "GJ", "HK")},
        "EHGFE": {"junction": "roundabout"},
    },
    20,
)

NEAR_DEGREES = 2e-5


@pytest.fixture
def town(api):
    import_network(api, TOWN.osm())
    return api


def joined(values):
    return ";".join(",".join(map(str, np.atleast_1d(each))) for each in values)


def path(places, profile="driving"):
    lon_lat = TOWN.at(places) if isinstance(places, str) else places
    return f"/match/v1/{profile}/{joined(lon_lat.round(6))}"


def test_each_coordinate_is_a_tracepoint_and_each_pair_a_leg(town):
    answer = town.get(path("1234"), geometries="geojson", overview="full", annotations="true")
    [matching] = answer["matchings"]
    assert answer["code"] == "Ok"
    assert [
        (p["name"], p["matchings_index"], p["waypoint_index"]) for p in answer["tracepoints"]
    ] == [
        ("AmBC", 0, 0),
        ("AmBC", 0, 1),
        ("BD", 0, 2),
        ("DE", 0, 3),
    ]
    assert matching["geometry"]["coordinates"] == pytest.approx(
        TOWN.at("1m2B3D4"), abs=NEAR_DEGREES
    )
    assert matching["distance"] == pytest.approx(length_m(TOWN.at("1BD4")), abs=8)
    assert matching["confidence"] > 0.5
    notes = [leg["annotation"] for leg in matching["legs"]]
    assert [note["nodes"] for note in notes] == [
        [TOWN.nodes[place] for place in places] for places in ("AmB", "mBD", "BDE")
    ]
    for note, leg in zip(notes, matching["legs"], strict=True):
        assert len(note["distance"]) == len(note["duration"]) == len(note["speed"]) == 2
        assert sum(note["distance"]) == pytest.approx(leg["distance"], abs=0.1)


def test_nodes_run_backwards_against_a_way_and_only_the_wanted_annotations_come(town):
    [leg] = town.get(path("2m1"), annotations="nodes,speed", waypoints="0;2")["matchings"][0][
        "legs"
    ]
    assert leg["annotation"].keys() == {"nodes", "speed"}
    assert leg["annotation"]["nodes"] == [TOWN.nodes[place] for place in "BmA"]


@pytest.mark.parametrize("digits", [5, 6])
@pytest.mark.parametrize("escape", [quote, str], ids=["escaped", "raw"])
def test_polylines_go_in_and_come_out(town, digits, escape):
    name = {5: "polyline", 6: "polyline6"}[digits]
    encoded = polyline.encode(TOWN.at("1234").tolist(), digits, geojson=True)
    assert "?" in encoded
    url = f"/match/v1/foot/{escape(f'{name}({encoded})')}.json?geometries={name}"
    line = polyline.decode(town.get(url)["matchings"][0]["geometry"], digits, geojson=True)
    assert line == pytest.approx(TOWN.at("1BD4"), abs=NEAR_DEGREES)


def test_the_overview_can_come_leg_by_leg(town):
    [matching] = town.get(path("123"), overview="by_legs", geometries="geojson")["matchings"]
    assert "geometry" not in matching
    for leg, places in zip(matching["legs"], ["1m2", "2B3"], strict=True):
        assert leg["geometry"]["coordinates"] == pytest.approx(TOWN.at(places), abs=NEAR_DEGREES)


@pytest.mark.parametrize(("profile", "may_turn"), [("driving", False), ("walking", True)])
def test_an_intersection_has_no_entry_where_a_restriction_forbids_the_turn(api, profile, may_turn):
    junction = draw("A-1---B---2-C\n\n\n      D", ["AB", "BC", "BD"], 30)
    junction.restrict("no_right_turn", "AB", "B", "BD")
    import_network(api, junction.osm())
    [leg] = api.get(path(junction.at("12"), profile), steps="true")["matchings"][0]["legs"]
    [crossing] = leg["steps"][1]["intersections"]
    assert (crossing["bearings"], crossing["entry"]) == ([90, 180, 270], [True, may_turn, False])


def test_what_is_not_wanted_is_left_out(town):
    answer = town.get(path("12"), overview="false", skip_waypoints="true")
    assert answer.keys() == {"code", "matchings"}
    assert "geometry" not in answer["matchings"][0]
    assert answer["matchings"][0]["legs"][0].keys() >= {"steps", "summary", "weight"}
    assert "hint" not in town.get(path("12"), generate_hints="false")["tracepoints"][0]


def test_steps_tell_each_turn_and_the_roundabouts_exit(town):
    answer = town.get(path("123456"), steps="true", waypoints="0;5")
    assert [point["waypoint_index"] for point in answer["tracepoints"]] == [0, *[None] * 4, 1]
    [leg] = answer["matchings"][0]["legs"]
    turns = [
        (s["maneuver"]["type"], s["maneuver"].get("modifier"), s["name"]) for s in leg["steps"]
    ]
    assert turns == [
        ("depart", None, "AmBC"),
        ("turn", "right", "BD"),
        ("new name", "left", "DE"),
        ("roundabout", "slight right", "EHGFE"),
        ("exit roundabout", "slight right", "GJ"),
        ("arrive", None, "GJ"),
    ]
    assert leg["steps"][3]["maneuver"]["exit"] == 2
    junction = leg["steps"][1]["intersections"][0]
    assert (junction["bearings"], junction["in"], junction["out"]) == ([90, 180, 270], 2, 1)
    assert sum(step["distance"] for step in leg["steps"]) == pytest.approx(leg["distance"], abs=0.5)
    assert leg["summary"] == "AmBC, DE"


def test_a_gap_in_time_splits_the_trace_unless_it_is_ignored(town):
    times = "0;15;500;510"
    answer = town.get(path("1234"), timestamps=times, radiuses="5;;unlimited;0")
    assert [point["matchings_index"] for point in answer["tracepoints"]] == [0, 0, 1, 1]
    assert [matching["duration"] for matching in answer["matchings"]] == [15, 10]
    [whole] = town.get(path("1234"), timestamps=times, gaps="ignore")["matchings"]
    assert [leg["duration"] for leg in whole["legs"]] == [15, 485, 10]
    assert (
        town.get(path("1234"), timestamps=times, waypoints="0;3", expect=400)["code"] == "NoMatch"
    )


def test_an_outlier_is_null_and_so_with_tidy_is_a_repeat(town):
    track = TOWN.travel("AB", noise_m=0)
    lon_lat = track.lon_lat.copy()
    lon_lat[10], lon_lat[21] = lon_lat[10] + 0.005, lon_lat[20]
    for tidy, nulls in (("false", [10]), ("true", [10, 21])):
        answer = town.get(path(lon_lat), timestamps=joined(track.time_s.astype(int)), tidy=tidy)
        assert [i for i, point in enumerate(answer["tracepoints"]) if point is None] == nulls
        assert len(answer["matchings"][0]["legs"]) == len(lon_lat) - len(nulls) - 1


@pytest.mark.parametrize(
    ("url", "code"),
    [
        ("/match/v1/driving", "InvalidUrl"),
        (path("12", "boat"), "InvalidUrl"),
        (path("12").replace("v1", "v2"), "InvalidVersion"),
        ("/match/v1/car/1,2;north", "InvalidQuery"),
        ("/match/v1/car/1,2;nan,1", "InvalidQuery"),
        ("/match/v1/car/polyline(_p~iF~ps|U_)", "InvalidQuery"),
        (path("12") + "?overview=some", "InvalidQuery"),
        (path("12") + "?colour=%00%ff", "InvalidQuery"),
        (path("12") + "?radiuses=-1;5", "InvalidQuery"),
        (path("1"), "InvalidOptions"),
        ("/match/v1/car/polyline()", "InvalidOptions"),
        (path("12") + "?timestamps=1;2;3", "InvalidOptions"),
        (path("12") + "?waypoints=0;2", "InvalidOptions"),
        (path("123") + "?waypoints=0;1", "InvalidValue"),
        (path("12") + "?timestamps=2;1", "InvalidValue"),
        (path("12") + "?exclude=toll", "InvalidValue"),
        (path("12") + "?network_id=0", "InvalidValue"),
        ("/match/v1/car/1,2;1,91", "InvalidValue"),
        ("/match/v1/car/1,2;1,2.001", "NoSegment"),
        (path(TOWN.at("12") + 0.008), "NoSegment"),
        (f"/match/v1/car/polyline({'??' * 25_001})", "TooBig"),
        (path("12").replace("match", "nearest"), "InvalidOptions"),
        (path("1").replace("match", "nearest") + "?number=101", "TooBig"),
        (path("1").replace("match", "nearest") + "?steps=true", "InvalidQuery"),
        (path("K").replace("match", "nearest").replace("driving", "rail"), "NoSegment"),
        *((path("12").replace("match", s), "InvalidService") for s in ("route", "table", "trip")),
        ("/tile/v1/car/tile(1310,3166,13).mvt", "InvalidService"),
    ],
    ids=lambda value: value[-24:],
)
def test_each_fault_has_the_code_that_osrm_gives_it(town, url, code):
    answer = town.get(url, expect=400)
    assert (answer["code"], bool(answer["message"])) == (code, True)


def test_a_post_takes_json_or_a_form_and_answers_as_a_get_does(town):
    lon_lat, times = TOWN.at("1234").round(6), [0, 15, 25, 35]
    options = {"annotations": "nodes,speed", "steps": "true", "exclude": "none"}
    expected = town.get(path("1234"), timestamps=joined(times), radiuses="5;;9;5", **options)
    members = {
        "coordinates": lon_lat.tolist(),
        "timestamps": times,
        "radiuses": [5, None, 9, 5],
        "bearings": [[90, 20], None, {"value": 180, "range": 20}, None],
        "annotations": ["nodes", "speed"],
        "steps": True,
    }
    form = {"coordinates": joined(lon_lat), "timestamps": joined(times), "radiuses": "5;;9;5"}
    for body in (json.dumps(members), urlencode(form | options)):
        assert town.post("/match/v1/driving", body.encode(), expect=200) == expected


@pytest.mark.parametrize(
    "body", [b"", b"{", b"[1]", b'{"coordinates": [[1, 2], [3]]}', b'{"coordinates": {"a": 1}}']
)
def test_a_faulty_body_gets_osrms_error(town, body):
    assert town.post("/match/v1/driving", body, expect=400)["code"] == "InvalidQuery"


def test_nearest_lists_the_roads_by_distance(town):
    url = path(TOWN.at("2") + np.array([0, 1e-4])).replace("match", "nearest")
    first, second = town.get(url, number=2)["waypoints"]
    assert (first["name"], first["nodes"]) == ("AmBC", [TOWN.nodes["m"], TOWN.nodes["B"]])
    assert first["location"] == pytest.approx(TOWN.at("2")[0], abs=NEAR_DEGREES)
    assert [first["distance"], second["distance"]] == pytest.approx([11.1, 61], abs=0.3)
    assert town.get(url, radiuses=10, expect=400)["code"] == "NoSegment"


@pytest.mark.parametrize("places", ["AmBD", "DBmA", "mBC"])
@pytest.mark.parametrize("seconds", [None, 10, 1000])
def test_a_trace_from_node_to_node_has_just_those_nodes(town, places, seconds):
    options = {"waypoints": f"0;{len(places) - 1}", "annotations": "nodes", "gaps": "ignore"}
    if seconds:
        options["timestamps"] = joined(seconds * np.arange(len(places)))
    [leg] = town.get(path(places), **options)["matchings"][0]["legs"]
    assert leg["annotation"]["nodes"] == [TOWN.nodes[place] for place in places]


def test_a_bearing_of_any_range_changes_nothing(town):
    assert town.get(path("12"), bearings="0,360;90,10") == town.get(path("12"))


def test_a_malformed_element_is_named(town):
    answer = town.get(path("1234"), radiuses="5;;5x;5", expect=400)
    assert answer["message"] == "Element 2 of `radiuses` is malformed."


def test_routingpy_signs_in_and_reads_the_routes(live):
    import_network(live, TOWN.osm())
    client = Client(live.address, auth=("", ADMIN_TOKEN))
    answer = client._request(path("1234"), {"overview": "full"})
    route = OSRM.parse_direction_json({"routes": answer["matchings"]}, False, None)
    assert route.geometry == pytest.approx(TOWN.at("1m2B3D4"), abs=NEAR_DEGREES)
    assert route.distance == pytest.approx(length_m(TOWN.at("1BD4")), abs=8)


def test_the_real_server_takes_a_url_of_ten_thousand_coordinates(live):
    import_network(live, TOWN.osm())
    track = TOWN.travel("ABDE" + "DBABDE" * 9, speed_mps=1.1, noise_m=2)
    assert len(track) > 10_000
    # httpx refuses to send a URL this long.
    connection = http.client.HTTPConnection(urlsplit(live.address).netloc)
    query = f"timestamps={joined(track.time_s.astype(int))}&access_token={ADMIN_TOKEN}"
    connection.request("GET", f"{path(track.lon_lat, 'foot')}?{query}")
    answer = json.load(connection.getresponse())
    connection.close()
    assert len(answer["tracepoints"]) == len(track)
    total_m = sum(matching["distance"] for matching in answer["matchings"])
    assert total_m == pytest.approx(1.1 * len(track), rel=0.02)
