import numpy as np
import pytest
import sqlalchemy as sa
from lxml import etree

from tests.data import DATA, needs_real_data
from tests.maps import draw
from tests.rides import DAY_S
from tests.towns import ALTONA_WALK_M, backwards, box_area, import_network
from trodden.domain.activities import Details
from trodden.kernels.geo import Plane, length_m
from trodden.library.read import read
from trodden.services.activities import uploads
from trodden.services.coverage import stored_matches
from trodden.simulate.tracks import MAY_MORNING_S
from trodden.store.networks.matches import matches

PICTURE = """
    W                     X
     A----1----B---------C
     |         |         |
     |         2         |
     |         |         |
     D---------E---------F
    Z                     Y
"""
WAYS = {"ABC": {}, "DEF": {}, "AD": {}, "BE": {}, "CF": {"highway": "motorway"}}
TOWN = draw(PICTURE, WAYS, 50)
ALL_M = 2400


class Town:
    def __init__(self, api):
        self.api, self.area = api, box_area(api, TOWN.at("WY"))

    def go(self, places, day=0, athlete="ann", sport="walk", **params):
        start_s = MAY_MORNING_S + day * DAY_S
        track = TOWN.travel(places, day, speed_mps=2, every_s=2, noise_m=2, start_s=start_s)
        return self.api.upload(track, athlete, sport, **params)["id"]

    def get(self, part="", athlete="ann", **params):
        self.api.settle()
        return self.api.get(f"/v1/athletes/{athlete}/coverage{part}", area_id=self.area, **params)

    def streets(self, **params):
        """The covered metres of each street that has any, to the nearest 50."""
        metres = {s["name"]: round(s["covered_m"] / 50) * 50 for s in self.get(**params)["streets"]}
        return {name: m for name, m in metres.items() if m}

    def ranking(self, **params):
        self.api.settle()
        items = self.api.as_athlete("eve").all(f"/v1/areas/{self.area}/ranking", **params)
        return [(each["rank"], each["athlete"], round(each["covered_m"], -2)) for each in items]


@pytest.fixture
def town(api):
    import_network(api, TOWN.osm(), "Town")
    return Town(api)


def test_an_athlete_with_no_activities_has_covered_nothing(town):
    town.api = town.api.as_athlete("ann")
    answer = town.get()
    assert (answer["covered_m"], answer["percent"]) == (0, 0)
    assert answer["total_m"] == pytest.approx(ALL_M, abs=1)
    assert [street["name"] for street in answer["streets"]] == ["ABC", "AD", "BE", "DEF"]
    for part in ("/activities", "/progress"):
        assert town.get(part)["items"] == []
    assert {each["properties"]["state"] for each in town.get("/lines")["features"]} == {"missing"}
    assert town.api.all(f"/v1/areas/{town.area}/ranking") == []


def test_only_an_admin_learns_that_an_athlete_is_unknown(town):
    town.go("AB")
    for part in ("", "/lines", "/activities", "/progress"):
        assert "no athlete 'Ann'" in town.get(part, "Ann", expect=404)["detail"]
    newcomer = town.api.as_athlete("no/body")
    assert town.get(athlete="no/body")["percent"] == 0
    town.api = newcomer
    assert town.get(athlete="ann", expect=404) == town.get(athlete="Ann", expect=404)


def test_an_area_beyond_the_network_gets_no_figure_and_one_partly_beyond_says_so(api):
    town = Town(api)
    town.go("AB")
    assert town.get(expect=422)["code"] == "no_network"
    import_network(api, TOWN.osm())
    a, f = TOWN.at("AF")
    town.area = box_area(api, np.array([a, (2 * f[0] - a[0], f[1])]))
    assert town.get()["mapped_share"] == pytest.approx(0.5, abs=0.05)
    town.area = box_area(api, TOWN.at("WY") + 1)
    for part in ("", "/lines", "/activities", "/progress"):
        assert town.get(part, expect=422)["code"] == "no_network"
    assert api.get(f"/v1/areas/{town.area}/ranking", expect=422)["code"] == "no_network"
    assert api.all(f"/v1/areas/{town.area}/suggested-paths") == []


def test_direction_and_repeats_count_once_and_half_a_street_is_half(town):
    town.go("ABA")
    town.go("BA", day=1)
    answer = town.get()
    street = answer["streets"][0]
    assert 0.48 < street["covered_m"] / street["total_m"] < 0.52
    assert answer["percent"] == pytest.approx(100 * 500 / ALL_M, abs=0.5)


def test_streets_are_clipped_to_the_area(town):
    town.go("ABC")
    town.area = box_area(
        town.api, np.array([TOWN.at("W")[0], [TOWN.at("1")[0, 0], TOWN.at("2")[0, 1]]])
    )
    streets = town.get()["streets"]
    assert {s["name"]: s["total_m"] for s in streets} == pytest.approx(
        {"ABC": 250, "AD": 100}, abs=1
    )
    assert town.streets() == {"ABC": 250}


def test_each_profile_has_its_own_activities_and_streets(town):
    town.go("BCF", sport="drive")
    assert (town.get()["profile"], town.streets()) == ("car", {"ABC": 500, "CF": 200})
    town.go("AD", day=1)
    town.go("DEF", day=2, sport="virtual")
    assert (town.get()["profile"], town.streets()) == ("foot", {"AD": 200})
    assert town.streets(profile="bike") == {}


def test_the_earlier_activity_gets_the_credit_whatever_the_order_of_upload(town):
    later, earlier = town.go("ABE", day=2), town.go("AB")
    town.go("1B1", day=3)
    added = [(a["activity_id"], round(a["added_m"], -2)) for a in town.get("/activities")["items"]]
    assert [each for each in added if each[1]] == [(earlier, 500), (later, 200)]
    days = town.get("/progress", timezone="Pacific/Honolulu", since="2024-05-01")["items"]
    assert (days[0]["date"], round(days[0]["covered_m"], -2)) == ("2024-05-02", 700)


def test_deleting_an_activity_takes_back_what_only_it_covered(town):
    first, second = town.go("ABE"), town.go("1BC", day=1)
    assert town.streets() == {"ABC": 1000, "BE": 200}
    town.api.delete(f"/v1/activities/{first}")
    assert town.streets() == {"ABC": 750}
    assert [each["activity_id"] for each in town.get("/activities")["items"]] == [second]
    town.api.delete("/v1/athletes/ann")
    town.get(expect=404)
    town.api.as_athlete("ann")
    assert town.streets() == {}


def test_coverage_follows_a_crop_or_a_new_sport_even_before_the_job_has_run(town):
    path = f"/v1/activities/{town.go('ABC')}"
    town.api.patch(path, {"crop": [0, 125]})
    assert town.streets() == {"ABC": 500}
    town.api.patch(path, {"sport": "ride"})
    assert (town.streets(profile="foot"), town.streets(profile="bike")) == ({}, {"ABC": 500})


def test_a_network_that_comes_after_the_activities_matches_them(api):
    town = Town(api)
    town.go("ABE")
    import_network(api, TOWN.osm())
    assert town.streets() == {"ABC": 500, "BE": 200}


def test_a_new_version_keeps_progress_at_every_moment(town):
    api, path = town.api, f"/v1/athletes/ann/coverage?area_id={town.area}"
    town.go("ABE")
    api.settle()
    before = api.get(path)
    api.post("/v1/networks", draw(PICTURE, ["DEF", "CB", "B1A", "EB"], 50).osm(), name="Town")
    api.step()
    assert api.get(path) == before, "the old version answers until the activities are matched"
    [matching] = api.all("/v1/jobs", kind="match_network")
    api.post(f"/v1/jobs/{matching['id']}/cancel")
    town.go("EF", day=1)
    assert town.streets() == {"ABC": 500, "BE": 200, "DEF": 500}
    api.wait(api.post(f"/v1/networks/{before['network_id']}/matches"))
    assert town.streets() == {"B1A": 500, "EB": 200, "DEF": 500}


def test_lines_split_each_street_into_done_and_missing(town):
    town.go("A1")
    features = town.get("/lines")["features"]
    [done] = [each for each in features if each["properties"]["state"] == "done"]
    assert done["geometry"]["coordinates"] == pytest.approx(TOWN.at("A1"), abs=1e-4)
    assert sum(each["properties"]["length_m"] for each in features) == pytest.approx(ALL_M, abs=1)
    query = f"area_id={town.area}&format=gpx&state=missing"
    gpx = etree.fromstring(town.api.raw("GET", f"/v1/athletes/ann/coverage/lines?{query}").content)
    assert len(gpx.findall(".//{*}trkseg")) == len(features) - 1
    assert gpx.findtext(".//{*}name") == "ABC (missing)"


def test_the_nearest_missing_streets_come_first(town):
    town.go("DABE")
    lon, lat = TOWN.at("2E").mean(axis=0)
    items = town.get("/nearest", lon=lon, lat=lat, limit=2)["items"]
    found = [(each["name"], round(each["distance_m"], -1)) for each in items]
    assert found == [("DEF", 50), ("ABC", 150)]
    for street in items:
        drawn_m = sum(length_m(np.array(line)) for line in street["geometry"]["coordinates"])
        assert drawn_m == pytest.approx(street["missing_m"], abs=1)


def test_the_ranking_counts_only_public_activities_outside_privacy_zones(town):
    shown = town.go("ABC", visibility="public")
    town.go("DEF", day=1)
    town.go("ABE", athlete="bob", visibility="public")
    town.go("ABCB", athlete="cy")
    assert town.ranking(limit=1) == [(1, "ann", 1000), (2, "bob", 700)]
    lon, lat = TOWN.at("C")[0]
    town.api.post("/v1/privacy-zones", {"athlete": "ann", "lon": lon, "lat": lat, "radius_m": 10})
    assert town.ranking() == [(1, "bob", 700), (2, "ann", 500)]
    town.api.patch(f"/v1/activities/{shown}", {"visibility": "private"})
    assert town.ranking() == [(1, "bob", 700)]
    assert town.streets() == {"ABC": 1000, "DEF": 1000}


def test_a_walk_inside_a_privacy_zone_does_not_turn_the_ranking_to_walking(town):
    town.go("ABC", athlete="bob", sport="ride", visibility="public")
    town.go("AD", visibility="public")
    lon, lat = TOWN.at("A")[0]
    town.api.post("/v1/privacy-zones", {"athlete": "ann", "lon": lon, "lat": lat})
    assert town.ranking() == [(1, "bob", 1000)]


@pytest.mark.parametrize("part", ["", "/lines", "/activities", "/progress", "/nearest"])
def test_an_athletes_coverage_is_their_own(town, part):
    place = "&lon=0&lat=0" if part == "/nearest" else ""
    path = f"/v1/athletes/ann/coverage{part}?area_id={town.area}{place}"
    town.api.as_athlete("ann").get(path)
    town.api.as_athlete("bob").get(path, expect=404)


def test_a_short_cut_of_five_athletes_is_suggested_but_gives_no_secret_away(town):
    def suggested(client, **params):
        town.api.settle()
        return client.all(f"/v1/areas/{town.area}/suggested-paths", **params)

    api, eve = town.api, town.api.as_athlete("eve")
    for day in range(6):
        town.go(["DAEF", "FEAD"][day % 2], day, f"athlete {day % 4}", visibility="public")
    assert suggested(api) == [], "four athletes are too few"
    assert town.get(athlete="athlete 0")["covered_m"] < 850, "the short cut earns nothing"
    fifth = town.go("DAEF", 9, "ann")
    [path] = suggested(api, raw=True)
    assert (path["athlete_count"], suggested(api), suggested(eve)) == (5, [], [])
    eve.get(f"/v1/areas/{town.area}/suggested-paths", raw=True, expect=403)
    assert path["length_m"] == pytest.approx(np.hypot(500, 200), rel=0.25)
    api.patch(f"/v1/activities/{fifth}", {"visibility": "public"})
    assert suggested(eve) == suggested(api) == [path]
    lon, lat = TOWN.at("AE").mean(axis=0)
    api.post("/v1/privacy-zones", {"athlete": "ann", "lon": lon, "lat": lat, "radius_m": 30})
    assert suggested(eve) == suggested(api) == []


def test_matched_edges_are_kept_with_their_times(town):
    town.go("EBA")
    town.api.settle()
    with town.api.db.connect() as tx:
        row = tx.execute(sa.select(matches)).one()
    metres, seconds = np.subtract(row.to_m, row.from_m), np.subtract(row.exit_s, row.enter_s)
    assert (metres / seconds)[np.abs(metres) > 50] == pytest.approx([-2, -2], abs=0.1)


@needs_real_data
def test_the_real_walk_is_credited_in_full_and_only_once(api):
    import_network(api, (DATA / "coverage" / "altona.osm.pbf").read_bytes())
    town, walk = Town(api), read(DATA / "coverage" / "walk.gpx")
    town.area = box_area(api, np.array([[9.9, 53.5], [10, 53.6]]))
    api.upload(walk, "ann", "walk")
    once_m = town.get()["covered_m"]
    assert once_m == pytest.approx(ALTONA_WALK_M, rel=0.05)
    api.upload(backwards(walk), "ann", "walk", expect=201)
    assert town.get()["covered_m"] == pytest.approx(once_m, rel=0.01)


@pytest.mark.parametrize(
    ("west", "east", "total_m"), [(179.99, -179.99, 1000), (-180, -179.99, 680), (30, 31, 0)]
)
def test_a_street_across_the_antimeridian_is_only_there(api, west, east, total_m):
    drawn = draw("A---------B", ["AB"], 100, Plane(179.997, -16.8))
    import_network(api, drawn.osm())
    api.upload(drawn.travel("AB", speed_mps=2, noise_m=1), "ann", "walk")
    api.settle()
    ring = [(west, -17), (east, -17), (east, -16), (west, -16), (west, -17)]
    outline = {"type": "Polygon", "coordinates": [ring]}
    area = api.post("/v1/areas", {"name": "Taveuni", "geometry": outline})["id"]
    answer = api.get("/v1/athletes/ann/coverage", area_id=area, expect=200 if total_m else 422)
    assert [answer.get("covered_m", 0), answer.get("total_m", 0)] == pytest.approx(
        [total_m] * 2, abs=10
    )


def test_a_match_that_fails_is_logged_and_shown_until_it_succeeds(town, monkeypatch, caplog):
    api, found = town.api, stored_matches._found
    broken, _ = town.go("ABC"), town.go("DEF", day=1)

    def fail_one(graph, activity, version):
        return 1 / 0 if activity.id == broken else found(graph, activity, version)

    with monkeypatch.context() as patch:
        patch.setattr(stored_matches, "_found", fail_one)
        assert town.streets() == {"DEF": 1000}
    [warning], none = (each["warnings"] for each in api.all("/v1/activities"))
    assert "could not be matched" in warning and none == []
    assert [record.fields["activity_id"] for record in caplog.records] == [broken]
    api.wait(api.post(f"/v1/networks/{town.get()['network_id']}/matches"))
    assert api.get(f"/v1/activities/{broken}")["warnings"] == []


def test_a_change_of_visibility_counts_at_once_and_runs_no_matcher(town, monkeypatch):
    path = f"/v1/activities/{town.go('ABC')}"
    assert town.ranking() == []
    monkeypatch.delattr(stored_matches, "_outcome")
    town.api.patch(path, {"visibility": "public"})
    assert not town.api.step()
    assert town.ranking() == [(1, "ann", 1000)]


def test_a_network_that_arrives_during_an_upload_matches_it(api):
    track = TOWN.travel("ABC", 0, speed_mps=2, every_s=2, noise_m=2, start_s=MAY_MORNING_S)
    with api.db.begin() as tx:
        uploads.store(tx, [uploads.prepare(track, Details("ann", "walk"), b"file")])
        api.post("/v1/networks", TOWN.osm())
        api.step()
    assert Town(api).streets() == {"ABC": 1000}


def test_the_profile_by_default_is_one_that_has_covered_some_of_the_area(api, town):
    town.go("AD")
    town.go("BC", day=1, sport="drive")
    town.area = box_area(api, TOWN.at("XY") + np.array([[-0.004, 0], [0, 0]]))
    found = town.get()
    assert (found["profile"], found["percent"] > 0) == ("car", True)


def test_only_an_admin_gets_a_ranking_with_private_activities(api, town):
    town.go("AB")
    assert town.ranking() == []
    path = f"/v1/areas/{town.area}/ranking"
    assert [each["athlete"] for each in api.all(path, raw=True)] == ["ann"]
    api.as_athlete("eve").get(path, raw=True, expect=403)
