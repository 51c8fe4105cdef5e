import numpy as np
import pytest

from tests.maps import draw
from tests.rides import BULGED, LINE, ROAD, ride
from tests.service import line_string
from tests.towns import import_network
from trodden.api.networks.matching import MatchOut
from trodden.formats.write import write_tracks
from trodden.kernels.geo import length_m
from trodden.simulate.streets import Drawing

TOWN = draw(
    """
    A---------B---------C
              |
              |
              D---------E
    """,
    ["ABC", "BDE"],
    40,
)


def test_a_match_has_the_shape_that_the_schema_promises(api):
    network_id, track = import_network(api, TOWN.osm()), TOWN.travel("ABDE", noise_m=2)
    answer = api.post("/v1/match", write_tracks([track], "gpx"), profile="car")
    assert MatchOut.model_validate(answer).model_dump().keys() == answer.keys()
    assert (answer["network_id"], len(answer["fixes"])) == (network_id, len(track))
    edges = answer["parts"][0]["edges"]
    assert [edge["way_id"] for edge in edges] == [TOWN.ways["ABC"], TOWN.ways["BDE"]]
    assert edges[0]["exit_time"] == edges[1]["enter_time"] > "2024"


def test_a_geojson_line_is_matched_with_no_times(api):
    import_network(api, TOWN.osm())
    [part] = api.post("/v1/match", line_string(TOWN.at("ABDE")))["parts"]
    assert [(e["name"], e["enter_time"]) for e in part["edges"]] == [("ABC", None), ("BDE", None)]
    assert api.post("/v1/match", b"rubbish", expect=422)["code"] == "unreadable_file"
    api.post("/v1/match", line_string(TOWN.at("AB")), profile="boat", expect=422)


@pytest.mark.parametrize(("speed_mps", "profile"), [(1.4, "foot"), (6, "bike"), (14, "car")])
def test_the_pace_tells_the_profile_where_no_sport_does(api, speed_mps, profile):
    import_network(api, TOWN.osm())
    file = write_tracks([TOWN.travel("ABDE", speed_mps=speed_mps)], "gpx")
    assert api.post("/v1/match", file)["profile"] == profile


def test_a_stored_activity_is_matched_by_its_sport_and_for_its_athlete_alone(api):
    import_network(api, TOWN.osm())
    activity = api.upload(TOWN.travel("ABC", noise_m=2), "ann", "run")
    path = f"/v1/activities/{activity['id']}/match"
    answer = api.as_athlete("ann").get(path)
    assert (answer["profile"], len(answer["fixes"])) == ("foot", activity["fix_count"])
    api.as_athlete("bob").get(path, expect=404)


@pytest.mark.parametrize(("north_m", "offered"), [(0, True), (400, False)])
def test_a_repair_has_a_road_candidate_where_the_segment_follows_a_road(api, north_m, offered):
    drawing = Drawing()
    drawing.way([drawing.node(xy) for xy in np.add(ROAD, (0, north_m))], {"highway": "tertiary"})
    import_network(api, drawing.osm())
    for day in range(12):
        api.upload(ride(day), f"athlete {day}")
    repair = api.post(f"/v1/segments/{api.segment(BULGED)['id']}/repairs", {})
    roads = [each for each in repair["candidates"] if each["method"] == "road"]
    assert bool(roads) == offered
    for road in roads:
        assert road["validation"]["length_m"] == pytest.approx(length_m(LINE), abs=3)
        assert road["validation"]["gain_m"] > 5
