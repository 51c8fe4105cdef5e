import pytest

from benchmarks.harness import Figure
from benchmarks.record import regressions


@pytest.mark.parametrize(
    ("target", "recorded", "value", "has_regressed"),
    [
        ((">=", 20), 22, 20, False),
        ((">=", 20), 22, 19, True),
        ((">=", 20), 5.6, 5.0, False),  # missed before, and by no more now
        ((">=", 20), 5.6, 4.0, True),
        ((">=", 20), 180, 70, False),
        ((">=", 20), 180, 50, True),  # above the target, but most of the lead is gone
        (("<=", 2), 1.0, 2.0, False),
        (("<=", 2), 1.0, 2.1, True),
        (("<=", 2), 3.0, 3.3, False),
        (("<=", 2), 3.0, 4.0, True),
        (("<=", 0), 0, 1, True),
        ((">=", 20), None, 19, True),
        (None, 1, 100, False),
    ],
)
def test_a_run_fails_on_a_regression_and_not_on_an_old_miss(target, recorded, value, has_regressed):
    before = [] if recorded is None else [Figure("speed-up", recorded, target)]
    assert bool(regressions([Figure("speed-up", value, target)], before)) == has_regressed


def test_rows_of_one_name_are_held_to_their_own_records():
    def rows(*values):
        return [Figure("... of those", value, (">=", 20)) for value in values]

    assert regressions(rows(5, 21), rows(5, 21)) == []
    assert regressions(rows(21, 5), rows(5, 21)) == rows(5)
