from typing import get_args

import numpy as np
import pytest
from pytest import approx

from tests.journeys import journey, path, why, with_run_in, without
from trodden.analysis.efforts import SENTENCES
from trodden.domain.efforts import MissReason
from trodden.domain.track import Track
from trodden.simulate.tracks import FOOTHILLS

LINE = path((0, 0), (1000, 0))


def along(*corners):
    return journey(path(*corners), noise_m=0)


def test_a_match_says_how_often():
    explanation = why(LINE, along((-50, 0), (1050, 0), (-50, 0), (1050, 0)))
    assert (explanation.matched, explanation.reason) == (True, "matched")
    assert "2 times" in explanation.detail


@pytest.mark.parametrize(
    ("reason", "onward"),
    [
        ("left_segment", [(600, 900)]),
        ("left_segment", [(600, 100), (900, 100), (900, 0), (1100, 0)]),
        ("turned_back", [(-400, 0)]),
        ("track_ended", []),
    ],
)
def test_where_an_attempt_ends(reason, onward):
    track = along((-100, 0), (600, 0), *onward)
    explanation = why(LINE, track)
    assert (explanation.matched, explanation.reason) == (False, reason)
    assert explanation.along_m == approx(600, abs=10)
    assert explanation.progress == approx(0.6, abs=0.01)
    assert f"{explanation.along_m:.0f} m of 1,000 m" in explanation.detail
    places = np.array([(explanation.lon, explanation.lat), track.lon_lat[explanation.track_index]])
    assert FOOTHILLS.to_xy(places) == approx(path((600, 0), (600, 0)), abs=15)


def test_a_missed_start_says_by_how_much_and_at_which_fix():
    explanation = why(LINE, along((-400, 60), (1100, 60)))
    assert (explanation.reason, explanation.along_m) == ("missed_start", 0)
    assert explanation.offset_m == approx(60)
    assert explanation.track_index == approx(50, abs=1)


def test_a_skipped_turnaround_is_a_shortcut():
    explanation = why(path((0, 0), (600, 0), (0, 0)), along((-50, 0), (400, 0), (-50, 0)))
    assert (explanation.reason, explanation.along_m) == ("shortcut", approx(400, abs=10))


@pytest.mark.parametrize(
    ("reason", "line", "track"),
    [
        ("wrong_direction", LINE, along((1100, 0), (-100, 0))),
        ("missed_finish", LINE, along((-100, 0), (970, 0), (970, 500))),
        ("alongside", LINE, along((-100, 33), (1100, 33))),
        ("strayed", LINE / 4, along((-99, 0), (50, 0), (50, 80), (180, 80), (180, 0), (350, 0))),
        ("unrecorded", LINE, without(along((-100, 0), (1100, 0)), 15, 135)),
        ("crossed", LINE / 20, along((-175, -200), (225, 200))),
        ("no_times", LINE, Track(journey(with_run_in(LINE)).lon_lat)),
        ("no_positions", LINE, Track(time_s=np.arange(9.0))),
    ],
)
def test_other_reasons(reason, line, track):
    explanation = why(line, track)
    assert (explanation.matched, explanation.reason) == (False, reason)


def test_each_reason_has_a_sentence():
    assert set(SENTENCES) == set(get_args(MissReason))
