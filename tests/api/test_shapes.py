import threading

import numpy as np
import pytest

from tests.rides import ride
from trodden.domain.track import Track
from trodden.kernels.geo import along_m
from trodden.library import shapes
from trodden.services.jobs import Interrupted
from trodden.services.shapes import shape_jobs
from trodden.simulate.tracks import FOOTHILLS, MAY_MORNING_S, winding_road

SERIES = [[1, 2, 3, 4], [9, 4, 4, 9, 15], [8, 6, None, 2], [1e9, 1e9 + 1, 1e9 + 2.5]]
ROAD = winding_road(np.random.default_rng(3), 6000)
ALONG = along_m(ROAD)


def ask(api, question, expect=200, **body):
    return api.post(f"/v1/shapes/{question}", body, expect=expect)


def keys(answer, key="id"):
    return [item[key] for item in answer["items"]]


def segment(api, kind, **fields):
    line = np.c_[FOOTHILLS.to_lon_lat(ROAD[:65]), 400 + 30 * shapes.ARCHETYPES[kind]]
    return api.segment(line, name=kind, **fields)["id"]


def hilly_ride(api, day, summit_m, athlete="a"):
    """Level, but for a hill of 1 km by 60 m."""
    ele_m = 200 + 60 * np.clip(1 - ((ALONG - summit_m) / 500) ** 2, 0, 1)
    return api.upload(ride(day, ROAD, ele_m=ele_m, noise_m=0.5), athlete)["id"]


def test_distances_are_between_the_series_as_they_are_sent(api):
    found = ask(api, "distances", series=[[0, 0], [3, 4]], measure="euclidean")
    assert found == {"distances": [[0, 5], [5, 0]]}
    found = ask(api, "distances", series=[[[0, 0], [3, 4]]], others=[[[0, 0]]], measure="frechet")
    assert found == {"distances": [[5]]}


def test_a_search_of_sent_series_ignores_their_level_length_and_gaps(api):
    found = ask(api, "search", shape="rise", series=SERIES, k=2)
    assert keys(found, "index") == [0, 3]
    assert found["items"][0] == pytest.approx(
        {"index": 0, "distance": 0, "start_index": 0, "end_index": 3}
    )
    (best,) = ask(api, "search", shape=[2, 1, 1, 2], series=SERIES, k=1, stretch=4)["items"]
    assert (best["index"], best["start_index"], best["end_index"]) == (1, 0, 3)


def test_a_search_for_flat_finds_the_series_that_varies_least(api):
    found = ask(api, "search", shape="flat", series=[*SERIES, [50, 50.1, 50]], k=1, prepare=None)
    assert keys(found, "index") == [4]


def test_clusters_features_and_tuning_take_sent_series(api):
    series = [[1, 2, 3], [9, 5, 1], [2, 4, 6.1], [4, 3, 2]]
    found = ask(api, "clusters", series=series)
    assert found["labels"] == [0, 1, 0, 1] and len(found["centres"]) == 2
    assert [each["k"] for each in found["tried"]] == [2, 3] and found["silhouette"] > 0.9
    found = ask(api, "features", series=series, archetypes=["fall", "rise"])
    assert keys(found, "archetype") == ["rise", "fall"] * 2
    best = ask(api, "tuning", series=series, choices=[{"shape": [9, 1], "best": 1}])["items"][0]
    assert best["agreement"] == 1
    assert keys(
        ask(api, "search", series=series, shape=[9, 1], k=1, **best["method"]), "index"
    ) == [1]


def test_an_athlete_searches_public_segments_and_their_own_and_no_others(api):
    ann, bob = api.as_athlete("ann"), api.as_athlete("bob")
    public, anns = segment(api, "u", visibility="public"), segment(ann, "flat_then_rise")
    bobs, level = segment(bob, "rise"), segment(api, "flat", visibility="public")
    api.segment(FOOTHILLS.to_lon_lat(ROAD[:65]), visibility="public")  # it has no elevation
    question = {"shape": "rise", "source": "segment_elevation", "measure": "pearson"}
    assert keys(ask(ann, "search", **question)) == [anns, public]
    assert keys(ask(api, "search", **question)) == [bobs, anns, public]
    assert ask(ann, "clusters", source="segment_elevation", k=2)["ids"] == [public, anns, level]
    found = ask(ann, "features", source={"kind": "segment_elevation", "ids": [anns, bobs]})
    assert keys(found, "archetype") == keys(found, "name") == ["flat_then_rise"]
    choices = [{"shape": "rise", "best": bobs}]
    assert (
        "not among"
        in ask(ann, "tuning", 422, source="segment_elevation", choices=choices)["detail"]
    )


def test_a_hill_is_found_anywhere_in_an_athletes_own_rides(api):
    first, second = hilly_ride(api, 0, 4200), hilly_ride(api, 1, 1500)
    api.patch(f"/v1/activities/{hilly_ride(api, 2, 3000, 'other')}", {"visibility": "public"})
    question = {"shape": "peak", "source": "activity_elevation", "stretch_m": 1000, "min_range": 20}
    found = {item["id"]: item for item in ask(api.as_athlete("a"), "search", **question)["items"]}
    assert found.keys() == {first, second}
    assert [found[key]["start_m"] for key in (first, second)] == pytest.approx([3700, 1000], abs=60)
    assert found[first]["end_m"] - found[first]["start_m"] == pytest.approx(1000)
    assert np.ptp(found[first]["values"]) == pytest.approx(60, abs=6)
    question["source"] = {"kind": "activity_elevation", "athlete": "other"}
    ask(api.as_athlete("a"), "search", 404, **question)


def test_speed_and_pace_leave_out_pauses_and_spikes(api):
    speeds = np.linspace(4, 8, len(ROAD))
    time_s = MAY_MORNING_S + np.cumsum(5 / speeds) + 3600 * (np.arange(len(ROAD)) >= 600)
    xy = ROAD.copy()
    xy[300] += 2000
    api.upload(Track(FOOTHILLS.to_lon_lat(xy), time_s, pauses=np.array([600])))
    api.upload(Track(FOOTHILLS.to_lon_lat(ROAD)))  # it has no times
    (speed,) = ask(api, "search", shape="rise", source="activity_speed")["items"]
    (pace,) = ask(api, "search", shape="fall", source="activity_pace")["items"]
    np.testing.assert_allclose(speed["values"], np.linspace(4, 8, 128), rtol=0.02)
    np.testing.assert_allclose(pace["values"], 1000 / np.linspace(4, 8, 128), rtol=0.02)


def test_a_drive_with_only_speeds_has_a_speed_profile(api):
    rows = "".join(f"{second},{10 + second / 10}\n" for second in range(101))
    api.upload(f"t_s,speed_mps\n{rows}".encode(), sport="drive")
    (found,) = ask(api, "search", shape="rise", source="activity_speed")["items"]
    assert found["end_m"] == pytest.approx(1500)
    assert found["values"][::127] == pytest.approx([10, 20], rel=0.01)


def test_weekly_distance_counts_idle_weeks_as_zero(api):
    for athlete, day in (("a", 0), ("a", 1), ("a", 14), ("b", 0), ("b", 7), ("b", 8)):
        api.upload(ride(day, noise_m=0), athlete)
    api.upload(ride(7, noise_m=0), "a", sport="virtual")
    found = ask(api, "search", shape="u", source="weekly_distance")
    assert keys(found) == ["a", "b"]
    assert found["items"][0]["values"] == pytest.approx([2400, 0, 1200], abs=5)
    assert (found["items"][0]["start_week"], found["items"][0]["end_week"]) == (
        "2024-04-29",
        "2024-05-13",
    )
    source = {"kind": "weekly_distance", "since": "2024-05-02", "until": "2024-05-20"}
    (own,) = ask(api.as_athlete("b"), "search", shape="u", source=source)["items"]
    assert own["values"] == pytest.approx([0, 2400, 0, 0], abs=5)


def test_an_empty_source_has_no_matches_and_no_clusters(api):
    assert ask(api, "search", shape="u", source="activity_pace")["items"] == []
    assert ask(api, "clusters", 422, source="activity_pace", k=2)["code"] == "no_series"


def test_an_archetype_is_saved_for_its_owner_and_an_admins_for_all(api):
    ann, bob, path = api.as_athlete("ann"), api.as_athlete("bob"), "/v1/shapes/archetypes"
    shared = api.post(path, {"name": "mine", "shape": [0, 1]})["id"]
    own = ann.post(path, {"name": "mine", "shape": [1, 0]})["id"]
    for client, best in ((ann, 2), (bob, 0), (api, 0)):
        assert keys(ask(client, "search", shape="mine", series=SERIES, k=1), "index") == [best]
    assert keys(bob.get(path)) == [shared] and keys(ann.get(path)) == [shared, own]
    bob.get(f"{path}/{own}", expect=404)
    bob.delete(f"{path}/{own}", expect=404)
    bob.delete(f"{path}/{shared}", expect=403)
    for name in ("mine", "rise"):
        api.post(path, {"name": name, "shape": [0, 1]}, expect=409)
    assert ann.patch(f"{path}/{own}", {"name": "descent"})["name"] == "descent"
    assert "descent" in ask(ann, "features", series=SERIES)["archetypes"]
    ann.delete(f"{path}/{own}")
    assert ask(ann, "search", 422, shape="descent", series=SERIES)["code"] == "unknown_archetype"
    assert keys(bob.get("/v1/shapes/standard-archetypes"), "name") == list(shapes.ARCHETYPES)


@pytest.mark.parametrize(
    ("question", "body"),
    [
        ("distances", {"series": SERIES, "prepare": ["fill_gaps", {"step": "paa", "pieces": 2}]}),
        ("search", {"shape": "peak", "source": "activity_elevation", "stretch_m": 1000}),
        ("features", {"source": {"kind": "activity_speed", "since": "2024-01-01"}}),
        ("clusters", {"series": SERIES, "k": 2}),
        ("tuning", {"series": SERIES, "choices": [{"shape": "u", "best": 1}], "measures": ["dtw"]}),
    ],
)
def test_a_job_gives_the_same_answer_in_the_same_scope(api, monkeypatch, question, body):
    hilly_ride(api, 0, 2000), hilly_ride(api, 1, 3000, "other")
    athlete = api.as_athlete("a")
    at_once = ask(athlete, question, **body)
    monkeypatch.setattr(shape_jobs, "AT_ONCE_S", 0)
    job = athlete.wait(ask(athlete, question, 202, **body))
    assert job["result"] == at_once and job["done"] == job["total"] > 0
    api.as_athlete("other").get(f"/v1/jobs/{job['id']}", expect=404)


def test_large_work_becomes_a_job_that_can_stop_and_larger_work_is_refused(api):
    job = ask(api, "distances", 202, series=[[0] * 20_000] * 15)
    leaving = threading.Event()
    leaving.set()
    with pytest.raises(Interrupted):
        api.step(leaving)
    assert api.post(f"/v1/jobs/{job['id']}/cancel")["state"] == "cancelled"
    assert (
        "minutes"
        in ask(api, "distances", 413, series=[[0] * 200_000] * 8, measure="lcss")["detail"]
    )
    assert "answer would hold" in ask(api, "distances", 413, series=[[0]] * 2001)["detail"]
    steps = [{"step": "resample", "points": 4096}]
    assert (
        "After resample"
        in ask(api, "search", 413, shape="u", series=[[0]] * 9000, prepare=steps)["detail"]
    )


@pytest.mark.parametrize(
    ("question", "body", "cause"),
    [
        ("distances", {"series": SERIES}, "series[2] has a gap"),
        ("distances", {"series": [[1], []]}, "series[1] is empty"),
        ("distances", {"series": [[1], [{"a": 1}]]}, "series[1] is not an array of real numbers"),
        ("distances", {"series": [[1, [2]]]}, "series[0] is not an array of real numbers"),
        ("distances", {"series": [[10**400]]}, "series[0] is not an array of real numbers"),
        ("distances", {"series": [[1]], "window": -1}, "window"),
        ("distances", {"series": [[1]], "prepare": ["wash"]}, "prepare.0"),
        ("search", {"shape": [[1, 2]], "series": SERIES}, "shape has 2"),
        ("search", {"shape": [None], "series": SERIES}, "shape has no values"),
        ("search", {"shape": "u"}, "either `series` or `source`"),
        ("search", {"shape": "u", "source": "activity_speed", "stretch": 9}, "stretch_m"),
        ("clusters", {"series": SERIES, "k": 5}, "only 4 series"),
        ("clusters", {"series": SERIES, "k": 2, "measure": "lcss"}, "kmedoids"),
        ("features", {"series": SERIES, "archetypes": []}, "at least one"),
    ],
)
def test_bad_input_is_refused_with_its_cause(api, question, body, cause):
    assert cause in ask(api, question, 422, **body)["detail"]


def test_tuning_takes_a_window_of_any_width(api):
    series, choices = [[1, 2, 3], [9, 5, 1]], [{"shape": [9, 1], "best": 1}]
    found = ask(api, "tuning", series=series, choices=choices, measures=[{"window": 10**20}])
    assert found["items"][0]["agreement"] == 1
