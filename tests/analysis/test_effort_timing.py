"""Turns and stops at the lines. Drift mistimes only some passes, so each case takes many."""

import numpy as np
import pytest

from tests.journeys import journey, path, times_s, with_run_in, without
from trodden.domain.track import Track
from trodden.simulate.tracks import FOOTHILLS

STRAIGHT = path((0, 0), (400, 0))
THROUGH = with_run_in(STRAIGHT)


def errors_s(way, expected_s, **options):
    found = [times_s(STRAIGHT, journey(way, seed=seed, **options)) for seed in range(50)]
    return np.abs(np.array(found) - expected_s)


@pytest.mark.parametrize("every_s", [1, 5])
@pytest.mark.parametrize(
    ("way", "stops", "counted_s"),
    [
        (THROUGH, [(195, 300)], 0),
        (THROUGH, [(200, 300)], 0),
        (THROUGH, [(205, 300)], 0),
        (THROUGH[1:], [(0, 300)], 0),
        (THROUGH, [(230, 300)], 300),
        (THROUGH[1:], [(30, 300)], 300),
        (THROUGH, [(190, 300), (235, 60)], 60),
        (THROUGH, [(580, 300)], 300),
        (THROUGH[:-1], [(575, 300)], 300),
        (THROUGH, [(605, 300)], 0),
        (THROUGH, [(575, 60), (615, 300)], 60),
    ],
    ids=[
        "before the start",
        "on the start",
        "just past the start",
        "as the recording begins",
        "under way",
        "under way, in a recording that begins at the start",
        "before the start, and again under way",
        "short of the finish",
        "short of the finish, where the recording ends",
        "just past the finish",
        "short of the finish, and again past it",
    ],
)
def test_a_stop_counts_only_between_the_lines(way, stops, counted_s, every_s):
    errors = errors_s(way, 50 + counted_s, stops=stops, every_s=every_s, noise_m=4)
    assert errors.max() < 6


@pytest.mark.parametrize("goes_on", [True, False], ids=["and on", "where the recording ends"])
@pytest.mark.parametrize("rest_s", [20, 300])
@pytest.mark.parametrize(("short_m", "mistimed"), [(0, 0), (5, 0.02), (10, 0.16)])
def test_a_rest_within_drift_of_the_finish_is_timed_on_arrival(short_m, mistimed, rest_s, goes_on):
    way = THROUGH if goes_on else path((-200, 0), (400 - short_m, 0))
    errors = errors_s(way, 50, stops=[(600 - short_m, rest_s)], noise_m=4)
    assert np.median(errors) < 1.5
    assert (errors > 10).mean() <= mistimed


@pytest.mark.parametrize("rest_s", [0, 300])
@pytest.mark.parametrize("speed_mps", [1.4, 8])
def test_nobody_gains_by_stopping_short_of_the_finish(speed_mps, rest_s):
    track = journey(
        path((-200, 0), (391, 0)), stops=[(591, rest_s)], speed_mps=speed_mps, noise_m=0
    )
    assert times_s(STRAIGHT, track) == [pytest.approx(400 / speed_mps, abs=0.5)]


def test_a_recording_that_pauses_itself_at_the_finish():
    track = without(journey(THROUGH, stops=[(594, 300)], noise_m=0), 75, 375)
    assert times_s(STRAIGHT, track) == [pytest.approx(50, abs=0.5)]


def test_a_wait_just_past_the_start_does_not_count_for_a_rider_who_is_slow_to_gather_pace():
    time_s = np.arange(-25.0, 340)
    # Up to the wait at 8 m/s, and away from it at 0.7 m/s².
    east_m = 5 + 8 * np.minimum(time_s, 0) + 0.7 / 2 * np.maximum(time_s - 300, 0) ** 2
    ridden = Track(FOOTHILLS.to_lon_lat(np.column_stack([east_m, 0 * east_m])), time_s)
    assert times_s(STRAIGHT, ridden) == [pytest.approx(np.sqrt(2 * 395 / 0.7), abs=5)]


def test_going_back_over_the_start_after_a_stop_begins_again():
    way = path((-200, 0), (25, 0), (-30, 0), (600, 0))
    assert errors_s(way, 50, stops=[(225, 300)]).max() < 3


def test_coming_back_over_the_finish_to_rest_does_not_count():
    way = path((-200, 0), (430, 0), (385, 0), (600, 0))
    assert errors_s(way, 50, stops=[(675, 300)]).max() < 3


def test_a_walker_who_turns_at_both_lines_is_timed_at_the_corners():
    way = path((0, -200), STRAIGHT, (400, 200))
    assert np.percentile(errors_s(way, 400 / 1.4, speed_mps=1.4), 90) < 10
