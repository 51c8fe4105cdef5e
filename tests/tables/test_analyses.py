"""Summaries, stays, legs, drivers and repairs of a table are the library's own."""

from dataclasses import asdict

import geopandas
import numpy as np
import pandas as pd
import pytest
import shapely.geometry

import trodden
from tests import fleet
from tests.fleet import assert_same, frame_of, shuffled
from tests.rides import BULGED, LINE, ROAD, ride
from trodden import tables
from trodden.analysis.modes import legs as mode_legs
from trodden.simulate import days
from trodden.simulate.drivers import STYLES, drive, speeds
from trodden.simulate.tracks import MAY_MORNING_S
from trodden.tables import local, repairs


@pytest.fixture(scope="module")
def commutes():
    rng = np.random.default_rng(0)
    frame = frame_of(
        [days.commute(rng, mode).record(rng, every_s=5) for mode in ("bus", "car", "bike")]
    )
    return frame.rename(columns={"trip": "user"})


def alone(frame, by):
    return [trodden.read(rows) for _, rows in frame.groupby(by)]


def test_a_summary_has_the_figures_of_its_track():
    frame = frame_of([ride(day, ele_m=np.linspace(0, 50, len(ROAD))) for day in range(2)])
    frame.loc[40, "lon"] += 0.01
    found = tables.summaries(shuffled(frame), by="trip")
    for row, track in zip(found.to_dict("records"), alone(frame, "trip"), strict=True):
        figures = asdict(trodden.summarize(track))
        assert all(warning in row["warnings"] for warning in figures.pop("warnings"))
        assert {name: row[name] for name in figures} == figures
    assert "1 spike" in found.warnings[0]
    assert found.start_time[0].isoformat() == "2024-05-01T08:00:00+00:00"


def test_local_times_in_the_hour_that_comes_twice_are_left_out():
    frame = frame_of([ride(start_s=pd.Timestamp("2024-10-26T23:59Z").timestamp())])
    wall = frame.time.dt.tz_convert("Europe/Paris").dt.tz_localize(None)
    [row] = tables.summaries(frame.assign(time=wall), "trip", timezone="Europe/Paris").itertuples()
    assert (row.fixes, row.start_time) == (60, frame.time[0])
    assert "ambiguous" in row.warnings


def test_a_time_with_no_zone_shifts_none_that_has_one():
    frame = frame_of([ride(), ride()])
    spelled = frame.time.dt.strftime("%Y-%m-%d %H:%M:%S") + np.where(frame.trip, "Z", "")
    found = tables.summaries(frame.assign(time=spelled), "trip", timezone="Europe/Paris")
    assert found.start_time.dt.hour.tolist() == [8, 10]


def test_times_of_day_run_past_midnight_whatever_the_other_tracks_hold():
    starts = (pd.Timestamp(f"2024-05-01T{clock}Z") for clock in ("23:59", "08:00", "16:00"))
    frame = frame_of([ride(start_s=each.timestamp()) for each in starts])
    frame = frame[frame.time == frame.time.dt.floor("s")]
    found = tables.summaries(shuffled(frame.assign(time=frame.time.dt.strftime("%T"))), "trip")
    figures = ["fixes", "elapsed_s", "distance_m"]
    assert found[figures].equals(tables.summaries(frame, "trip")[figures])


def test_legs_are_those_of_each_track_and_stays_fill_the_time_between_trips(commutes):
    legs, stays = (find(shuffled(commutes), by="user") for find in (tables.legs, tables.stays))
    expected = [leg for track in alone(commutes, "user") for leg in trodden.modes.legs(track)]
    assert legs["mode"].tolist() == [leg.mode for leg in expected]
    assert legs.distance_m.tolist() == [leg.distance_m for leg in expected]
    assert legs.geometry.tolist() == [shapely.geometry.shape(leg) for leg in expected]
    for user, fixes in commutes.groupby("user"):
        spans = pd.concat([legs[legs.user == user], stays[stays.user == user]]).sort_values(
            "start_time"
        )
        assert spans.start_time.tolist()[1:] == spans.end_time.tolist()[:-1]
        assert spans.duration_s.sum() > 0.95 * (fixes.time.max() - fixes.time.min()).total_seconds()
    starts = legs.groupby(["user", "trip_index"]).geometry.first()
    before = stays.set_index(["user", "next_trip_index"]).geometry.reindex(starts.index).dropna()
    assert len(before) >= 3
    assert all(point.distance(starts[key]) < 1e-3 for key, point in before.items())


def test_a_tables_heights_count_towards_its_modes(commutes):
    hilly = commutes.assign(ele=200 * np.sin(300 * commutes.lon))
    found = tables.legs(hilly, by="user").probability.tolist()
    expected = [leg for track in alone(hilly, "user") for leg in trodden.modes.legs(track)]
    assert found == [leg.probability for leg in expected]
    assert found != tables.legs(commutes, by="user").probability.tolist()


def test_one_pass_gives_the_same_stays_and_legs(commutes, tmp_path, monkeypatch):
    apart = tables.stays(commutes, "user"), tables.legs(commutes, "user")
    # The longest track now goes through in windows, and the others together.
    monkeypatch.setattr(mode_legs, "WINDOW_FIXES", commutes.groupby("user").size().max() - 1)
    for found, expected in zip(tables.stays_and_legs(commutes, "user"), apart, strict=True):
        assert_same(found, expected)
        assert found.failures.empty
    paths = {name: tmp_path / f"{name}.parquet" for name in ("stays", "legs")}
    tables.stays_and_legs(commutes, "user", output=paths)
    assert [len(geopandas.read_parquet(path)) for path in paths.values()] == list(map(len, apart))


def test_a_labelling_function_that_fails_on_one_track_fails_that_track_alone(commutes):
    whole = tables.legs(commutes, "user")
    longest = whole.loc[whole.distance_m.idxmax()]
    limit_m = (longest.distance_m + whole[whole.user != longest.user].distance_m.max()) / 2

    @trodden.modes.labelling_function()
    def careless(leg):
        return 1 / 0 if leg.distance_m > limit_m else None

    model = trodden.modes.ModeModel.untrained([*trodden.modes.FUNCTIONS, careless])
    with pytest.warns(tables.FailedTracksWarning):
        found = tables.legs(commutes, "user", model=model, workers=1)
    assert found.failures.user.tolist() == [longest.user]
    assert found["mode"].tolist() == whole[whole.user != longest.user]["mode"].tolist()


def test_long_work_moves_to_processes_with_the_same_result(commutes, monkeypatch):
    expected = tables.legs(commutes, by="user", workers=1)
    monkeypatch.setattr(local, "WORTH_PROCESSES_S", 0)
    monkeypatch.setattr(local, "CHUNK_BYTES", (1, 1))
    sent = []
    compact = local.Groups.compact
    monkeypatch.setattr(local.Groups, "compact", lambda self: sent.append(1) or compact(self))
    assert_same(tables.legs(commutes, by="user", workers=2), expected)
    assert sent


def test_a_drivers_profile_needs_only_speeds(rng):
    styles = np.ones(len(STYLES)) / len(STYLES)
    drives = [drive(speeds(rng, styles, 600).round(2), MAY_MORNING_S) for _ in range(2)]
    parked = trodden.Track(
        time_s=drives[0].time_s, channels={"speed_mps": np.zeros(len(drives[0]))}
    )
    frame = frame_of([*drives, parked])[["trip", "time", "speed_mps"]]
    in_kmh = frame.assign(speed=frame.pop("speed_mps") * 3.6)
    with pytest.warns(tables.FailedTracksWarning):
        found = tables.driver_profiles(shuffled(in_kmh), by="trip", speed_unit="km/h")
    assert found.failures[["trip", "code"]].to_numpy().tolist() == [[2, "too_little_driving"]]
    for row, track in zip(found.itertuples(), drives, strict=True):
        profile = trodden.drivers.profile(
            trodden.drivers.trip(track.channels["speed_mps"], track.time_s)
        )
        assert row.distance_m == pytest.approx(profile.driving.distance_m)
        assert row.fuel_saving_percent == pytest.approx(
            profile.habits.fuel_saving_percent, rel=0.02
        )


@pytest.fixture(scope="module")
def repaired():
    return tables.repair(fleet.segments(), shuffled(fleet.rides()), by="trip", athlete="user")


def test_each_segment_gets_the_repair_that_whole_tracks_give(repaired):
    assert repaired.verdict.to_dict() == dict(
        zip("abcde", ["accept", "keep", "too_few_passes", "failed", "failed"], strict=True)
    )
    assert repaired.name.tolist() == fleet.segments().name.tolist()
    for line, row in zip((BULGED, LINE), repaired.itertuples(), strict=False):
        expected = trodden.repair(line, alone(fleet.rides(), "trip"), range(12))
        assert (row.p_value, row.passes) == (expected.p_value, 12)
        assert row.geometry == shapely.geometry.shape(expected)
    assert repaired.offset_after_m["a"] < repaired.offset_before_m["a"]


def test_without_athletes_nothing_is_accepted():
    assert tables.repair(fleet.segments()[:1], fleet.rides(), "trip").verdict["a"] == "review"


def test_a_repair_goes_from_files_to_a_file(repaired, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(local, "BUCKET_BYTES", 50_000)
    monkeypatch.setattr(repairs, "SEGMENTS_PER_PLACE", 1)
    fleet.segments().reset_index(drop=True).to_parquet("segments.parquet")
    fleet.rides().to_parquet("fixes.parquet")
    tables.repair("segments.parquet", "fixes.parquet", "trip", "user", output="out.parquet")
    assert_same(geopandas.read_parquet("out.parquet"), repaired)


def test_false_discoveries_are_controlled_over_all_places(monkeypatch):
    """One test at p = 0.04 stands alone, and falls beside another place's that found nothing."""
    monkeypatch.setattr(repairs, "SEGMENTS_PER_PLACE", 1)
    described = repairs._described
    p_values = {"accept": 0.04, "keep": 0.9}
    monkeypatch.setattr(
        repairs, "_described", lambda r: described(r) | {"p_value": p_values[r.verdict]}
    )
    for count, verdict in (1, "accept"), (2, "review"):
        found = tables.repair(fleet.segments()[:count], fleet.rides(), "trip", "user", workers=1)
        assert found.verdict["a"] == verdict
    assert found.reason["a"].endswith("may be chance.")


def test_segments_keep_their_reference_system_outside_a_geodataframe():
    plain = pd.DataFrame(fleet.segments()[:1].to_crs(3857))
    found = tables.repair(plain, fleet.rides()[:0], "trip")
    assert found.geom_equals_exact(fleet.segments()[:1], 1e-9).all()
