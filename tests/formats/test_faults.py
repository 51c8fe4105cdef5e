from dataclasses import replace

import numpy as np
import pytest

from tests.formats.samples import assert_same_fixes, ride
from trodden.analysis.recordings.motion import real_fixes
from trodden.analysis.recordings.summary import summarize
from trodden.domain.track import Track
from trodden.formats.write import write_tracks
from trodden.kernels.geo import length_m
from trodden.library.read import read, read_many

RIDE = ride()


def reread(*tracks):
    return read(write_tracks(tracks, "gpx"))


def changed(name, rows, change):
    values = getattr(RIDE, name).copy()
    values[rows] = change(values[rows])
    return replace(RIDE, **{name: values})


def without(rows):
    return RIDE.taken(np.delete(np.arange(len(RIDE)), rows))


@pytest.mark.parametrize(
    ("name", "rows", "change", "warning"),
    [
        ("lon_lat", [0, 1, 30], lambda place: 0, "3 fixes at (0, 0)"),
        ("lon_lat", [3, 4], lambda place: [[0, 100], [0, 200]], "2 fixes whose position is out"),
        ("time_s", [30, 31], lambda time: time - 3600, "2 fixes whose time repeats or runs back"),
        ("time_s", [30], lambda time: time + 86400, "1 fix whose time repeats or runs back"),
        ("time_s", [30], lambda time: time - 1, "1 fix whose time repeats or runs back"),
    ],
)
def test_faulty_fixes_alone_are_dropped(name, rows, change, warning):
    track = reread(changed(name, rows, change))
    assert_same_fixes(track, without(rows))
    assert warning in track.warnings[0]


def test_an_impossible_date_is_estimated_from_its_neighbours():
    track = reread(changed("time_s", [0, 30], lambda time: time + 2e9))
    assert_same_fixes(track, RIDE)
    assert "impossible date" in track.warnings[0]


@pytest.mark.parametrize(
    "order", [np.arange(60)[::-1], np.roll(np.arange(60), 25), np.arange(60) * 37 % 60]
)
def test_rows_in_another_order_are_sorted(order):
    assert_same_fixes(read(write_tracks([RIDE.taken(order)], "csv")), RIDE)


def test_a_files_tracks_are_joined_in_time_order_and_a_copy_counts_once():
    track = reread(RIDE.taken(np.arange(30, 60)), RIDE.taken(np.arange(40)))
    assert_same_fixes(track, RIDE)


def test_tracks_on_different_days_or_at_the_same_time_are_separate_activities():
    later = [replace(RIDE, time_s=RIDE.time_s + shift) for shift in (0, 0, 600, 86400)]
    assert [len(track) for track in read_many(write_tracks(later, "gpx"))] == [60, 120, 60]


@pytest.mark.parametrize("rows", [[30], [30, 31, 32], [0], [59], [10, 12, 40]])
def test_spikes_are_reported_kept_and_left_out_of_the_distance(rows):
    track = reread(changed("lon_lat", rows, lambda place: place + 0.01))
    assert len(track) == len(RIDE)
    assert "spike" in track.warnings[0]
    summary = summarize(track)
    assert np.delete(np.arange(len(track)), real_fixes(track)).tolist() == rows
    assert summary.distance_m == pytest.approx(length_m(without(rows).lon_lat), rel=0.01)


def test_a_fast_train_and_a_tunnel_have_no_spikes():
    time_s = np.delete(np.arange(200.0), range(90, 150))
    train = Track(np.column_stack([time_s * 0, time_s * 8e-4]), time_s)
    assert len(real_fixes(train)) == len(train)


def test_the_distance_skips_a_pause():
    halves = [length_m(RIDE.lon_lat[:20]), length_m(RIDE.lon_lat[40:])]
    assert summarize(without(range(20, 40))).distance_m == pytest.approx(sum(halves), rel=0.01)


def test_a_drive_without_positions_has_the_distance_of_its_speeds():
    drive = Track(
        time_s=np.array([0.0, 1, 2, 600]), channels={"speed_mps": np.array([0.0, 4, 8, 8])}
    )
    assert summarize(drive).distance_m == 8
