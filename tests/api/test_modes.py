import numpy as np
import pytest
import shapely

from tests.modes.test_motion import aerobatics
from tests.towns import import_network
from trodden.analysis.modes.model import METHODS
from trodden.domain.track import Track
from trodden.formats.write import write_tracks
from trodden.kernels.geo import Plane
from trodden.services.modes import modes
from trodden.simulate import days
from trodden.simulate.tracks import MAY_MORNING_S


def send(api, track, athlete="a", sport=None):
    return api.upload(write_tracks([track], "csv"), athlete, sport)["id"]


def commute(api, mode, athlete="a", seed=0):
    rng = np.random.default_rng(seed)
    return send(api, days.commute(rng, mode, 900).record(rng, every_s=15), athlete)


def rides(api, activity_id):
    return [leg for leg in api.all(f"/v1/activities/{activity_id}/legs") if leg["mode"] != "walk"]


def modes_of(api, activity_id):
    return [leg["mode"] for leg in rides(api, activity_id)]


def area(api, west=-1000, east=9000):
    corners = days.TOWN.to_lon_lat(np.array([(west, -3000.0), (east, 3000)]))
    outline = shapely.box(*corners.ravel()).__geo_interface__
    return api.post("/v1/areas", {"name": f"From {west}", "geometry": outline})["id"]


def between_stations(api, rng):
    return send(api, days.Diary().go("car", (4000, 0)).record(rng, every_s=15))


def test_legs_follow_the_stops_as_they_come_and_go(api, rng):
    activity = between_stations(api, rng)
    assert modes_of(api, activity) == ["car"]
    result = api.wait(api.post("/v1/transit-stops", days.stops_csv(), name="Town"))["result"]
    assert (result["rail"], len(api.all("/v1/transit-stops", kind="rail"))) == (5, 5)
    [leg] = rides(api, activity)
    assert (leg["mode"], leg["votes"]["stations"]) == ("train", ["train"])
    feed = f"/v1/transit-feeds/{result['feed_id']}"
    assert api.patch(feed, {"name": "Ours"})["name"] == "Ours"
    api.delete(feed)
    assert api.get(f"/v1/legs/{leg['id']}")["mode"] == "car"


def test_a_network_s_stations_and_railways_count(api, rng):
    activity = between_stations(api, rng)
    assert modes_of(api, activity) == ["car"]
    ends = days.TOWN.to_lon_lat(np.array([(0.0, 0), (4000, 0)]))
    station = '<node id="{}" lon="{}" lat="{}"><tag k="railway" v="station"/></node>'
    way = '<way id="{}"><nd ref="1"/><nd ref="2"/><tag k="{}" v="{}"/></way>'
    nodes = station.format(1, *ends[0]) + station.format(2, *ends[1])
    ways = way.format(1, "railway", "rail") + way.format(2, "highway", "primary")
    import_network(api, f'<?xml version="1.0"?><osm version="0.6">{nodes}{ways}</osm>'.encode())
    [leg] = rides(api, activity)
    assert leg["votes"]["stations"] == leg["votes"]["railway"] == ["train"]


def test_a_bad_feed_fails_its_job_with_the_cause(api):
    ended = api.wait(api.post("/v1/transit-stops", b"lon,lat,kind\n1,2,boat\n"), "failed")
    assert "boat" in ended["error"]["detail"]


def test_an_unknown_method_is_refused_with_those_that_there_are(api):
    refusal = api.post("/v1/mode-models", {"method": "forest"}, expect=422)
    assert all(method in refusal["detail"] for method in METHODS)


def test_a_correction_wins_survives_training_and_scores_the_model(api):
    assert api.wait(api.post("/v1/mode-models", {}), "failed")["error"]["code"] == "no_legs"
    activity = commute(api, "car")
    label = f"/v1/legs/{rides(api, activity)[0]['id']}/label"
    api.put(label, {"mode": "boat"}, expect=422)
    api.put(label, {"mode": "train"})
    corrected = api.put(label, {"mode": "bus"})
    assert (corrected["mode"], corrected["predicted"]) == ("bus", "car")
    model_id = api.wait(api.post("/v1/mode-models", {}))["result"]["model_id"]
    taught = rides(api, activity)[0]
    assert (taught["id"], taught["mode"], taught["predicted"]) == (corrected["id"], "bus", "bus")
    report = api.get(f"/v1/mode-models/{model_id}")["report"]
    assert report["corrections"] == {"legs": 1, "accuracy": dict.fromkeys(METHODS, 0)}
    assert report["functions"][0]["coverage"] > 0
    api.delete(f"/v1/mode-models/{model_id}")
    assert modes_of(api, activity) == ["bus", "car"]
    api.delete(label)
    assert modes_of(api, activity) == ["car", "car"]


@pytest.mark.parametrize("first", [1, 2, 3, 5, 400])
def test_a_correction_survives_a_crop_with_no_sliver_beside_it(api, rng, first):
    diary = days.Diary((0, 300)).go("walk", (0, 0)).go("car", (5000, 0)).go("walk", (5000, 300))
    track = diary.record(rng, every_s=1)
    activity = send(api, track)
    [leg] = rides(api, activity)
    api.put(f"/v1/legs/{leg['id']}/label", {"mode": "bus"})
    api.patch(f"/v1/activities/{activity}", {"crop": [first, len(track) - 1]})
    assert modes_of(api, activity) == ["bus"]
    api.delete(f"/v1/legs/{rides(api, activity)[0]['id']}/label")
    assert not any(leg["corrected"] for leg in rides(api, activity))


def test_travel_follows_a_changed_or_deleted_activity(api, monkeypatch):
    activity = commute(api, "car")
    travel = api.get("/v1/athletes/a/travel", timezone="Europe/Paris")
    assert (travel["trips"], travel["hours"][0]["hour"]) == (2, 10)
    assert travel["co2e_kg"] == pytest.approx(15.2 * 0.17, rel=0.05)
    monkeypatch.setenv("TRODDEN_CO2E_G_PER_KM", '{"car": 85}')
    assert api.get("/v1/athletes/a/travel")["co2e_kg"] == pytest.approx(travel["co2e_kg"] / 2)
    assert api.get("/v1/athletes/a/travel", since="2024-05-02")["modes"] == []
    for sport, trips in (("virtual", 0), ("other", 2)):
        api.patch(f"/v1/activities/{activity}", {"sport": sport})
        assert api.get("/v1/athletes/a/travel")["trips"] == trips
    api.delete(f"/v1/activities/{activity}")
    assert api.all("/v1/athletes/a/legs") == []


def test_an_area_shows_only_what_five_people_did_inside_it(api):
    west, east, town = area(api, east=4000), area(api, west=4000), area(api)
    for number in range(4):
        commute(api, "car", f"driver-{number}", number)
    for seed in range(5):
        commute(api, "bike", "keen", seed)
    hidden = api.get(f"/v1/areas/{town}/travel")
    assert (hidden["modes"], hidden["hours"], hidden["flows"], hidden["distance_m"]) == (
        [],
        [],
        [],
        0,
    )
    assert hidden["withheld"]
    commute(api, "car", "fifth", 5)
    shown = api.get(f"/v1/areas/{town}/travel", zone_id=[west, east])
    [cars] = shown["modes"]
    assert (shown["withheld"], shown["withheld_hours"]) == (True, [])
    assert (cars["mode"], cars["people"], shown["distance_m"]) == ("car", 5, cars["distance_m"])
    flows = {(f["origin"]["area_id"], f["destination"]["area_id"]): f for f in shown["flows"]}
    assert {ends: flow["modes"] for ends, flow in flows.items()} == {
        (west, east): {"car": 5},
        (east, west): {"car": 5},
    }
    half = api.get(f"/v1/areas/{west}/travel")
    assert half["distance_m"] == pytest.approx(cars["distance_m"] / 2, rel=0.05)
    assert len(half["flows"]) == 2
    [(lon, lat)] = days.TOWN.to_lon_lat(np.array([(200.0, -1800)]))
    api.post("/v1/privacy-zones", {"athlete": "fifth", "lon": lon, "lat": lat})
    assert api.get(f"/v1/areas/{town}/travel") == hidden
    assert api.get(f"/v1/areas/{town}/travel", zone_id=[west, east], raw=True) == shown


def box_about(api, plane, *corners):
    outline = shapely.box(*plane.to_lon_lat(np.reshape(corners, (2, 2)) * 1.0).ravel())
    return api.post("/v1/areas", {"name": "Box", "geometry": outline.__geo_interface__})["id"]


def five_drive(api, rng, diary, plane):
    for athlete in "abcde":
        send(api, diary.record(rng, noise_m=0, plane=plane), athlete)


def test_the_share_of_a_leg_inside_an_area_is_measured_in_metres(api, rng):
    north = Plane(18, 69)
    five_drive(api, rng, days.Diary().go("car", (4000, 0)).go("car", (4000, 4000)), north)
    travel = api.get(f"/v1/areas/{box_about(api, north, -100, -100, 4100, 50)}/travel")
    assert travel["distance_m"] == pytest.approx(5 * 4050, rel=0.03)


def test_a_leg_counts_in_an_area_beyond_the_antimeridian(api, rng):
    seam = Plane(180, -16)
    five_drive(api, rng, days.Diary((-2000, 0)).go("car", (4000, 0)), seam)
    west, east = box_about(api, seam, -3000, -99, -1, 99), box_about(api, seam, 1000, -99, 5000, 99)
    travel = api.get(f"/v1/areas/{east}/travel", zone_id=[west, east])
    assert travel["distance_m"] == pytest.approx(5 * 3000, rel=0.03)
    assert [flow["destination"]["area_id"] for flow in travel["flows"]] == [east]
    across = box_about(api, seam, -3000, -99, 5000, 99)
    [flow] = api.get(f"/v1/areas/{across}/travel", square_m=700)["flows"]
    centre = seam.to_xy(np.array([[flow["destination"]["lon"], flow["destination"]["lat"]]]))
    assert centre[0] == pytest.approx((4000, 0), abs=400)


def test_a_leg_that_comes_back_the_same_way_counts_both_ways(api, rng):
    east = np.r_[0:400, 400:-1:-1] * 1e-4
    track = Track(np.column_stack([east, 0 * east]), MAY_MORNING_S + np.arange(801.0))
    for athlete in "abcde":
        send(api, track, athlete)
    half = box_about(api, Plane(0, 0), -100, -100, 2226, 100)
    assert api.get(f"/v1/areas/{half}/travel")["distance_m"] == pytest.approx(5 * 4452, rel=0.03)


def test_an_athlete_reaches_only_their_own_travel(api):
    activity, own, other = commute(api, "car"), api.as_athlete("a"), api.as_athlete("b")
    leg = f"/v1/legs/{rides(own, activity)[0]['id']}"
    for path in (leg, f"/v1/activities/{activity}/legs", "/v1/athletes/a/travel"):
        own.get(path)
        other.get(path, expect=404)
    other.get("/v1/athletes/a/legs", expect=404)
    other.put(f"{leg}/label", {"mode": "bus"}, expect=404)
    other.delete(f"{leg}/label", expect=404)
    own.get(f"/v1/areas/{area(api)}/travel", expect=403)
    own.post("/v1/mode-models", {}, expect=403)
    own.post("/v1/transit-stops", days.stops_csv(), expect=403)


def test_a_backlog_goes_to_one_job_rather_than_giving_a_partial_sum(api, monkeypatch):
    commute(api, "car")
    monkeypatch.setattr(modes, "PATIENCE_S", -1)
    for _ in range(2):
        assert api.get("/v1/athletes/a/travel", expect=503)["code"] == "legs_pending"
    [job] = api.all("/v1/jobs", kind="label_activities")
    api.wait(job)
    assert api.get("/v1/athletes/a/travel")["trips"] == 2


def test_a_week_s_travel_labels_only_that_week(api, rng, monkeypatch):
    ride = days.Diary().stay(3600).go("bike", (3000, 0))
    midnight_s = MAY_MORNING_S + 16 * 3600
    # The middle one starts on the day before the week, and its leg lies within the week.
    for days_later in (-30, 0, 30):
        send(api, ride.record(rng, every_s=15, start_s=midnight_s - 1800 + days_later * 86_400))
    week = {"since": "2024-05-02", "until": "2024-05-08"}
    monkeypatch.setattr(modes, "PATIENCE_S", -1)
    api.get("/v1/athletes/a/travel", expect=503, **week)
    [job] = api.all("/v1/jobs", kind="label_activities")
    assert api.wait(job)["result"] == {"activities": 1}
    travel = api.get("/v1/athletes/a/travel", **week)
    assert (travel["trips"], travel["withheld"], travel["withheld_hours"]) == (1, False, [])
    assert len(api.all("/v1/athletes/a/legs", **week)) == 1


def test_an_hour_that_is_withheld_is_named_as_such(api, rng):
    drive = days.Diary().go("car", (4000, 0))
    for hours_later, athletes in ((0, "abcdef"), (3, "abcde"), (6, "a")):
        for athlete in athletes:
            send(api, drive.record(rng, start_s=MAY_MORNING_S + 3600 * hours_later), athlete)
    travel = api.get(f"/v1/areas/{area(api)}/travel")
    assert [hour["hour"] for hour in travel["hours"]] == [8]
    assert (travel["withheld"], travel["withheld_hours"]) == (False, ["car"])


def test_a_flight_has_its_own_emissions_and_what_nothing_explains_has_none(api):
    time_s = np.arange(0.0, 1800, 20)
    way = np.column_stack([time_s * 220 / 111_320, 0 * time_s])
    send(api, Track(way, MAY_MORNING_S + time_s), "pilot")
    send(api, aerobatics(), "acrobat")
    [flown], [odd] = (api.get(f"/v1/athletes/{a}/travel")["modes"] for a in ("pilot", "acrobat"))
    assert (flown["mode"], flown["co2e_kg"]) == ("flight", pytest.approx(392 * 0.151, rel=0.02))
    assert (odd["mode"], odd["co2e_kg"]) == ("unknown", 0)


@pytest.mark.parametrize(
    "tag, mode, function",
    [
        ('k="highway" v="motorway"', "car", "motorway"),
        ('k="highway" v="cycleway"', "bike", "cycleway"),
        ('k="route" v="ferry"', "ferry", "ferry_route"),
    ],
)
def test_a_network_s_ways_say_who_is_on_them(api, rng, tag, mode, function):
    ends = days.TOWN.to_lon_lat(np.array([(0.0, 0), (4000, 0), (4000, 900)]))
    nodes = "".join(f'<node id="{n}" lon="{x}" lat="{y}"/>' for n, (x, y) in enumerate(ends, 1))
    ways = f'<way id="1"><nd ref="1"/><nd ref="2"/><tag {tag}/></way>'
    ways += '<way id="2"><nd ref="2"/><nd ref="3"/><tag k="highway" v="primary"/></way>'
    import_network(api, f'<?xml version="1.0"?><osm version="0.6">{nodes}{ways}</osm>'.encode())
    [leg] = rides(api, send(api, days.Diary().go(mode, (4000, 0)).record(rng, sensors=False)))
    assert leg["mode"] == mode
    assert mode in leg["votes"][function]


def test_a_track_without_dates_has_legs_and_one_without_positions_has_none(api, rng):
    undated = send(api, days.Diary().go("bike", (3000, 0)).record(rng, start_s=0))
    assert [(leg["mode"], leg["start_time"]) for leg in rides(api, undated)] == [("bike", None)]
    speeds = api.upload(b"t_s,speed_mps\n0,10\n1,11\n2,12\n", sport="drive")
    assert rides(api, speeds["id"]) == []
