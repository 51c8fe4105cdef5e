from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.data import needs_real_data
from tests.modes import journeys
from trodden.domain.errors import InvalidInput
from trodden.formats.write import write_tracks
from trodden.kernels.geo import Plane
from trodden.library import modes
from trodden.simulate import days
from trodden.simulate.days import Diary

TRANSIT = modes.TransitMap(days.stops())


def modes_of(track, **options):
    return [leg.mode for leg in modes.legs(track, **options)]


def without(track, dropped):
    channels = {name: values[~dropped] for name, values in track.channels.items()}
    kept = {"lon_lat": track.lon_lat[~dropped], "time_s": track.time_s[~dropped]}
    return replace(track, channels=channels, **kept)


@pytest.mark.parametrize("sensors", [True, False])
@pytest.mark.parametrize("every_s", [1, 10, 30])
@pytest.mark.parametrize("mode", days.MODES)
def test_a_commute_is_two_trips_whose_rides_are_whole(rng, mode, every_s, sensors):
    track = days.commute(rng, mode).record(rng, every_s=every_s, sensors=sensors)
    trip = ["walk", mode, "walk"] if mode in ("bus", "train") else [mode]
    legs = [leg for leg in modes.legs(track, transit=TRANSIT) if leg.distance_m > 100]
    assert [(leg.trip, leg.mode) for leg in legs] == [(n, each) for n in (0, 1) for each in trip]


@pytest.mark.parametrize("sensors", [True, False])
@pytest.mark.parametrize("mode, halt_s", [("car", 90), ("bike", 150), ("train", 400)])
def test_a_red_light_or_a_station_stop_ends_no_leg(rng, mode, halt_s, sensors):
    diary = Diary().go(mode, (4000, 0)).stay(halt_s, mode).go(mode, (8000, 0))
    track = diary.record(rng, every_s=5, noise_m=2, sensors=sensors)
    [leg] = modes.legs(track, transit=TRANSIT if mode == "train" else None)
    assert leg.mode == mode
    assert leg.distance_m == pytest.approx(8000, rel=0.03)


@pytest.mark.parametrize("sensors", [True, False])
def test_a_gap_between_two_stations_is_a_train_ride(rng, sensors):
    diary = Diary((0, 400)).go("walk", (0, 0)).stay(240, "train").go("train", (2000, 0))
    track = diary.go("walk", (2000, 400)).record(rng, sensors=sensors)
    underground = np.array(diary.doing[::10]) == "train"
    assert modes_of(without(track, underground), transit=TRANSIT) == ["walk", "train", "walk"]


def test_a_run_between_two_stations_joins_the_train_ride_after_it(rng):
    diary = Diary().go("train", (2000, 0)).stay(200, "train").go("train", (12_000, 0))
    assert modes_of(diary.record(rng, sensors=False)) == ["train"]


def test_a_long_walk_suggests_a_bus_unless_it_comes_back(rng):
    def after_the_drive(*spots):
        diary = Diary().go("car", (3000, 0))
        for spot in spots:
            diary.go("walk", spot)
        return modes_of(diary.record(rng))

    assert after_the_drive((3000, 700)) == ["bus", "walk"]
    assert after_the_drive((3000, 700), (3000, 0)) == ["car", "walk"]


def test_a_bicycle_taken_onto_a_train_is_two_legs(rng):
    track = Diary((0, 3000)).go("bike", (0, 0)).go("train", (8000, 0)).record(rng)
    assert modes_of(track, transit=TRANSIT) == ["bike", "train"]


def test_a_railway_tells_a_train_from_a_car_without_any_stop(rng):
    track = Diary().go("car", (5000, 0)).record(rng, every_s=15)
    railway = days.TOWN.to_lon_lat(np.array([(0.0, 0), (9000, 0)]))
    assert modes_of(track) == ["car"]
    assert modes_of(track, transit=modes.TransitMap(railways=[railway])) == ["train"]


@pytest.mark.parametrize("noise_m", [2, 15])
def test_a_phone_on_a_table_goes_nowhere(rng, noise_m):
    track = Diary().stay(7200).record(rng, noise_m=noise_m, sensors=False)
    assert modes_of(track) == []


def test_a_stray_fix_makes_no_ride_of_a_walk(rng):
    track = Diary().go("walk", (900, 0)).record(rng, sensors=False)
    track.lon_lat[30] += 0.01
    [leg] = modes.legs(track)
    assert (leg.mode, leg.distance_m) == ("walk", pytest.approx(900, rel=0.1))


def test_a_stale_sensed_speed_makes_no_bicycle_of_a_car(rng):
    track = Diary().go("car", (5000, 0)).record(rng, every_s=15, sensors=False)
    [leg] = modes.legs(replace(track, channels={"speed_mps": np.full(len(track), 5.0)}))
    assert (leg.mode, leg.features.cruise_mps) == ("car", pytest.approx(14, rel=0.1))
    assert leg.distance_m == pytest.approx(modes.legs(track)[0].distance_m, rel=0.01)


def test_a_queue_at_walking_pace_is_no_walk_while_the_engine_runs(rng):
    diary = Diary().go("car", (3000, 0)).go("walk", (3400, 0)).go("car", (6000, 0))
    track = replace(diary.record(rng, sensors=False), sport="drive")
    assert modes_of(track) == ["car", "walk", "car"]
    assert modes_of(replace(track, channels={"rpm": np.full(len(track), 900.0)})) == ["car"]


def test_the_antimeridian_is_no_seam(rng):
    track = Diary((-2000, 0)).go("bike", (2000, 0)).record(rng, plane=Plane(180, -16))
    [leg] = modes.legs(track)
    assert (leg.mode, leg.distance_m) == ("bike", pytest.approx(4000, rel=0.03))


def test_a_run_is_on_foot_but_the_drive_home_is_not(rng):
    jog = modes.track(days.TOWN.to_lon_lat(np.outer(range(600), (3.3, 0))), range(600))
    assert modes_of(jog) == modes_of(replace(jog, sport="run")) == ["walk"]
    assert modes_of(replace(jog, sport="ride")) == ["bike"]
    assert modes_of(replace(Diary().go("car", (5000, 0)).record(rng), sport="run")) == ["car"]


def test_a_long_history_gives_the_same_legs_in_windows(rng, monkeypatch):
    diary = Diary()
    for mode in ["car", "bike", "walk"] * 4:
        diary.go(mode, (3000, 0)).stay(1200).go(mode, (0, 0)).stay(900)
    track = diary.record(rng)
    options = {"corrections": [modes.Correction(*track.time_s[[3000, 3020]], "bus")]}

    def found():
        return [(x.trip, x.mode, x.start_index, x.end_index) for x in modes.legs(track, **options)]

    whole = found()
    monkeypatch.setattr("trodden.analysis.modes.legs.WINDOW_FIXES", 300)
    assert found() == whole
    assert whole[-1][0] >= 23


def test_a_file_has_a_mode_for_each_of_its_fixes(rng, tmp_path):
    track = days.Diary().go("car", (4000, 0)).record(rng)
    (path := tmp_path / "day.csv").write_bytes(write_tracks([track], "csv"))
    assert modes.by_fix(str(path), modes.legs(path)).tolist() == ["car"] * len(track)


def test_a_correction_cuts_a_leg_and_wins(rng):
    track = Diary().go("car", (9000, 0)).record(rng)
    start_s, end_s = track.time_s[[20, 40]]
    legs = modes.legs(track, corrections=[modes.Correction(start_s, end_s, "bus")])
    assert [leg.mode for leg in legs] == ["car", "bus", "car"]
    assert (legs[1].start_s, legs[1].end_s, legs[1].predicted) == (start_s, end_s, "car")


@given(
    st.lists(st.tuples(*[st.floats(-90, 90)] * 2, st.floats(0, 1e4), st.floats(), st.floats())),
    st.sampled_from([1, 1e-4]),
)
def test_any_fixes_give_legs_in_order_that_do_not_overlap(rows, scale):
    rows = np.reshape(rows, (-1, 5))
    readings = {"speed_mps": rows[:, 3], "accuracy_m": rows[:, 4]}
    legs = modes.legs(modes.track(rows[:, :2] * scale, rows[:, 2].cumsum(), **readings))
    ends = [index for leg in legs for index in (leg.start_index, leg.end_index)]
    assert ends == sorted(ends)
    assert all(0 < leg.probability <= 1 and np.isfinite(leg.distance_m) for leg in legs)


@pytest.mark.parametrize(
    "lon_lat, time_s, cause",
    [
        ([[0, 0], [0, 1]], [1, 0], "never fall"),
        ([[0, 0], [0, 100]], [0, 1], "in that order"),
        ([[0, 0], [0, 1]], [0], "shape"),
        ([[0, "x"]], [0], "numbers"),
    ],
)
def test_bad_arrays_are_refused_with_the_cause(lon_lat, time_s, cause):
    with pytest.raises(InvalidInput, match=cause):
        modes.track(lon_lat, time_s)


@needs_real_data
def test_real_journeys_are_labelled_well_with_no_training():
    city = journeys.labelled(journeys.tracks("mobilitynet"), transit=journeys.bay_area())
    assert journeys.macro_f1("mobilitynet", city) >= 0.9
    assert journeys.macro_f1("goal", journeys.labelled(journeys.tracks("goal"))) >= 0.88
    abroad = journeys.labelled(journeys.tracks("elsewhere"))
    assert journeys.macro_f1("elsewhere", abroad, bus_as_car=True) >= 0.88
