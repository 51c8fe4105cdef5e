import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trodden.kernels.tables import grouped, in_time_order

TIMES = st.floats() | st.sampled_from([0.0, 1.0, 2.0, 5e-324, 1.7e308, -1.7e308])
DEGREES = st.sampled_from([0.0, 1.0, -3.0, 200.0, math.nan])


def plainly_sorted(fixes):
    def key(fix):
        time, lon, lat = fix
        is_placed = abs(lon) + abs(lat) > 0 and abs(lon) <= 180 and abs(lat) <= 90
        return time, not is_placed, *np.nan_to_num([lon, lat], nan=math.inf)

    return sorted((fix for fix in fixes if math.isfinite(fix[0])), key=key)


@settings(max_examples=200)
@given(st.lists(st.tuples(st.integers(0, 2), TIMES, DEGREES, DEGREES)))
def test_tracks_come_in_the_order_of_a_plain_sort(table):
    codes, *columns = np.reshape(table, (-1, 4)).T
    rows, starts = grouped(codes.astype(np.int32), np.array([2, 1, 0]), 3)
    ordered, oddities = in_time_order(rows, starts, columns, [1, 2], 1.5)
    for track, (untimed, repeats, jumps) in enumerate(oddities):
        own = [row[1:] for row in table if row[0] == 2 - track]
        expected = np.reshape(plainly_sorted(own), (-1, 3))
        found = np.transpose(ordered)[starts[track] : starts[track + 1] - untimed]
        np.testing.assert_array_equal(found, expected)
        assert repeats == len(expected) - len(set(expected[:, 0]))
        assert jumps == (np.abs(np.diff(expected[:, 1:], axis=0)).sum(axis=1) > 1.5).sum()


def test_an_index_out_of_range_is_refused():
    for index in -1, 1:
        with pytest.raises(IndexError):
            grouped(np.array([index], np.int32), np.array([0]), 1)
        with pytest.raises(IndexError):
            in_time_order(np.array([index]), np.array([0, 1]), [np.zeros(1)], [], 1.0)
