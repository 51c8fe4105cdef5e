from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.formats.samples import assert_same_fixes, ride
from trodden.analysis.duplicates import merged, same_recording
from trodden.domain.track import Track

WHOLE = ride(fixes=200)


def part(first, stop, step=1, track=WHOLE):
    return replace(track.taken(np.arange(first, stop, step)), pauses=np.empty(0, np.int64))


@given(st.integers(0, 90), st.integers(0, 90), st.integers(100, 199), st.integers(100, 199))
def test_two_parts_that_overlap_merge_into_their_union_in_either_order(first, second, stop, end):
    a, b = part(first, stop), replace(part(second, end), channels={})
    assert same_recording(a, b) and same_recording(b, a)
    for union in merged(a, b), merged(b, a):
        assert_same_fixes(union, part(min(first, second), max(stop, end)))
        heart = union.channels["heart_rate_bpm"]
        assert heart[np.isfinite(heart)].tolist() == a.channels["heart_rate_bpm"].tolist()
        assert merged(union, a) is union and merged(union, b) is union


@pytest.mark.parametrize("rounding", [np.floor, np.ceil, np.round])
@pytest.mark.parametrize("fraction_s", [0.1, 0.4, 0.6, 0.9])
def test_a_trimmed_copy_with_rounded_times_adds_nothing(rounding, fraction_s):
    exact = replace(WHOLE, time_s=WHOLE.time_s + fraction_s)
    copy = replace(part(0, 150), time_s=rounding(exact.time_s[:150]))
    assert same_recording(exact, copy) and merged(exact, copy) is exact
    assert len(merged(copy, exact)) == len(exact)


def test_a_thinned_copy_gives_way_to_the_full_one():
    thinned = part(20, 150, step=7)
    assert same_recording(thinned, WHOLE)
    assert_same_fixes(merged(thinned, WHOLE), WHOLE)


def test_a_barometers_heights_replace_a_receivers():
    measured = replace(WHOLE, ele_m=WHOLE.ele_m + 9, barometric=True, channels={})
    for union in merged(WHOLE, measured), merged(measured, WHOLE):
        assert union.barometric and union.ele_m.tolist() == measured.ele_m.tolist()


def test_a_copy_with_doubtful_times_casts_no_doubt_on_exact_ones():
    doubtful = replace(
        WHOLE, channels={**WHOLE.channels, "time_error_s": np.full(len(WHOLE), 60.0)}
    )
    assert merged(WHOLE, doubtful) is WHOLE
    union = merged(part(0, 120), part(80, 200, track=doubtful))
    assert union.channels["time_error_s"].tolist() == [0] * 120 + [60] * 80


def test_what_is_no_copy():
    assert not same_recording(part(0, 101), part(100, 200)), "one begins where the other ends"
    moved = replace(WHOLE, lon_lat=WHOLE.lon_lat + 3e-5)
    assert not same_recording(WHOLE, moved), "a second receiver"
    history = part(0, 200, step=30)
    assert not same_recording(history, part(50, 130), same_sport=False)
    speeds = np.r_[np.ones(50), np.zeros(100), np.ones(50)]
    parked = Track(time_s=WHOLE.time_s[:200], channels={"speed_mps": speeds})
    assert not same_recording(part(0, 120, track=parked), part(80, 200, track=parked))
