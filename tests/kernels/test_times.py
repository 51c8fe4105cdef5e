from datetime import datetime, timedelta, timezone

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trodden.kernels.times import rfc3339_seconds

ZONES = st.integers(-1439, 1439).map(lambda minutes: timezone(timedelta(minutes=minutes)))
MOMENTS = st.datetimes(datetime(1800, 1, 1), datetime(2200, 1, 1), timezones=ZONES)
GOOD = "2024-02-29T10:30:00Z"


@settings(derandomize=True, deadline=None)
@given(st.lists(MOMENTS, min_size=1, max_size=5), st.sampled_from("T "))
def test_it_agrees_with_pythons_dates(moments, separator):
    cells = [moment.isoformat(separator) for moment in moments]
    assert rfc3339_seconds(cells).tolist() == [moment.timestamp() for moment in moments]


@pytest.mark.parametrize("end", ["Z", ".5Z", ".123456789Z", "+02", "-0330"])
def test_it_takes_the_usual_fractions_and_offsets(end):
    cell = GOOD.replace("Z", end)
    assert rfc3339_seconds([cell]).tolist() == [datetime.fromisoformat(cell).timestamp()]


@pytest.mark.parametrize(
    "cell",
    [
        *(GOOD[:cut] for cut in (0, 4, 10, 16, 19)),
        *(GOOD.replace(*change) for change in [("24", "23"), ("10:", "24:"), ("02", "00")]),
        *(GOOD + more for more in ("x", "\n" + GOOD, "\ud800")),
        None,
        1.7e9,
    ],
    ids=ascii,
)
def test_one_cell_of_another_kind_leaves_all_to_the_caller(cell):
    assert rfc3339_seconds([GOOD, cell]) is None
