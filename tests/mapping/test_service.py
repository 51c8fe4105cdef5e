import numpy as np
import osmium
import pytest
import sqlalchemy as sa

from tests.maps import draw
from trodden.kernels.geo import Plane
from trodden.services.networks import map_audits
from trodden.simulate.tracks import MAY_MORNING_S
from trodden.simulate.trails import village
from trodden.store.networks.map_findings import map_findings

TOWN = draw(
    """
    A---B---C

    D---E---F
    """,
    {"ABC": {}, "DEF": {"oneway": "yes"}, "AD": {}},
    metres_per_char=100,
)
SHORT_CUT = "ABEF"


@pytest.fixture
def town(api):
    api.wait(api.post("/v1/networks", TOWN.osm()))
    days = iter(range(100))

    def go(athletes, route=SHORT_CUT, sport="run", **options):
        tracks = (
            TOWN.travel(route, day, speed_mps=4, every_s=3, start_s=MAY_MORNING_S + day * 86_400)
            for day in days
        )
        return [api.upload(next(tracks), name, sport, **options)["id"] for name in athletes]

    return go


def audit(api, **body):
    return f"/v1/map-audits/{api.wait(api.post('/v1/map-audits', body, expect=202))['id']}"


def kinds(api, url):
    return [each["kind"] for each in api.all(f"{url}/findings")]


def stored(api):
    with api.db.connect() as tx:
        return tx.scalar(sa.select(sa.func.count()).select_from(map_findings))


def test_an_audit_gives_findings_with_their_tracks_as_a_list_and_as_files(api, town, tmp_path):
    ids = town("abcdefg")
    town("uvwxyz", "FEDA", "drive")
    url = audit(api)
    missing, wrong_way = api.all(f"{url}/findings")
    assert (missing["kind"], missing["tracks"], missing["athletes"]) == ("missing", 7, 7)
    assert missing["length_m"] == pytest.approx(200, abs=10)
    assert (wrong_way["kind"], wrong_way["way_ids"]) == ("wrong_way", [TOWN.ways["DEF"]])
    assert api.all(f"{url}/findings", kind="wrong_way") == [wrong_way]
    job = api.get(url)
    assert (job["done"], job["result"]["missing"], job["result"]["activities"]) == (100, 1, 13)
    assert [each["activity_id"] for each in api.all(f"{url}/findings/1/tracks")] == ids

    features = api.raw("GET", f"{url}/export").json()["features"]
    assert [each["properties"]["tracks"] for each in features] == [7, 6]
    (path := tmp_path / "a.osm").write_bytes(api.raw("GET", f"{url}/export?format=osm").content)
    assert sum(each.is_way() for each in osmium.FileProcessor(path)) == 2

    assert kinds(api, audit(api, profile="foot")) == ["missing"]
    southern_street = (TOWN.at("DF") + np.array([[-1], [1]]) * 0.0002).ravel().tolist()
    assert kinds(api, audit(api, bbox=southern_street)) == ["wrong_way"]
    api.as_athlete("a").get(f"{url}/findings", expect=403)
    api.delete(url)
    api.get(f"{url}/findings", expect=404)


def test_a_finding_needs_five_athletes_in_public_or_six_of_any_kind(api, town):
    town("abcdaa", visibility="public")
    [fifth] = town("e")
    url = audit(api)
    assert (kinds(api, url), "5 athletes" in api.get(url)["result"]["note"]) == ([], True)
    assert kinds(api, audit(api, raw=True)) == ["missing"]
    api.patch(f"/v1/activities/{fifth}", {"visibility": "public"})
    town("fg", "ABC")
    assert kinds(api, url := audit(api)) == ["missing"]
    api.patch(f"/v1/activities/{fifth}", {"visibility": "private"})
    assert kinds(api, url) == api.raw("GET", f"{url}/export").json()["features"] == []


def test_a_zone_counts_before_an_audit_and_after_it(api, town):
    town("abcdef")
    url = audit(api)
    assert kinds(api, url) == ["missing"]
    lon, lat = TOWN.at("BE").mean(axis=0)
    api.post("/v1/privacy-zones", {"athlete": "a", "lon": lon, "lat": lat, "radius_m": 100})
    assert kinds(api, url) == kinds(api, audit(api)) == []
    api.get(f"{url}/findings/1/tracks", expect=404)


def test_a_finding_is_erased_once_too_few_others_hide_a_deleted_activity(api, town):
    ids = town("abcdefg")
    url, raw = audit(api), audit(api, raw=True)
    api.delete(f"/v1/activities/{ids[0]}")
    assert (kinds(api, url), kinds(api, raw), stored(api)) == (["missing"], [], 1)
    api.delete("/v1/athletes/b")
    assert stored(api) == 0


def test_an_activity_that_is_deleted_during_the_audit_leaves_nothing(api, town, monkeypatch):
    def slowly(*args, combine=map_audits.audit.combined):
        api.delete(f"/v1/activities/{ids[0]}")
        return combine(*args)

    ids = town("abcdef")
    monkeypatch.setattr(map_audits.audit, "combined", slowly)
    audit(api)
    assert stored(api) == 0


def test_nothing_within_a_zone_or_private_to_a_few_changes_the_findings(api, town):
    town("abcdef", visibility="public")
    lon, lat = TOWN.at("A")[0]
    for name in "abcdef":
        api.post("/v1/privacy-zones", {"athlete": name, "lon": lon, "lat": lat, "radius_m": 1000})
    town("uvwxy", "BE", visibility="public")
    before = api.raw("GET", f"{audit(api)}/export").json()
    assert [each["properties"]["athletes"] for each in before["features"]] == [5]
    town("abcdef", "AE", visibility="public")
    town("klmno", "CF")
    assert api.raw("GET", f"{audit(api)}/export").json() == before
    assert kinds(api, audit(api, raw=True)) == ["missing"] * 3


def test_an_audit_is_of_the_busiest_network_unless_one_is_named(api):
    assert api.post("/v1/map-audits", {}, expect=422)["code"] == "no_network"
    api.post("/v1/map-audits", {"network_id": 7}, expect=404)
    extracts = {"here": TOWN.osm(), "far": village(np.random.default_rng(0), 9, plane=Plane(9, 9))}
    here, far = (api.wait(api.post("/v1/networks", osm, name=n)) for n, osm in extracts.items())
    api.upload(TOWN.travel("ABC"), "a")
    assert api.get(audit(api))["result"]["network_id"] == here["result"]["network_id"]
    named = {"network_id": far["result"]["network_id"]}
    assert api.get(audit(api, **named))["result"].items() >= named.items()
    api.get(f"/v1/map-audits/{far['id']}", expect=404)
