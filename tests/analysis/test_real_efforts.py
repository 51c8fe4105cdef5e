from statistics import median

import pytest

from tests.data import needs_real_data
from tests.real_efforts import SPORTS, efforts_in, matched_share, score

pytestmark = needs_real_data


def test_every_strava_effort_is_found_and_timed_alike():
    result = score("strava")
    assert (len(result.errors_s), result.false) == (51, [])
    assert median(result.errors_of(noisy=False)) <= 2


def test_woodland_walks_out_and_back():
    result = score("ign")
    assert (len(result.errors_of(noisy=False)), result.false) == (90, [])
    assert len(result.errors_of(noisy=True)) >= 27
    assert median(result.errors_of(noisy=False)) <= 3


@pytest.mark.parametrize("name", SPORTS)
class TestEachSet:
    @pytest.mark.parametrize("aside_m", [60, -60])
    def test_nothing_matches_a_segment_moved_aside(self, name, aside_m):
        assert efforts_in(name, aside_m=aside_m) == []

    def test_no_effort_is_flagged(self, name):
        assert {effort.flag for *_, effort in efforts_in(name)} == {None}

    @pytest.mark.parametrize("every_s", [10, 30])
    def test_sparse_fixes_give_the_same_efforts(self, name, every_s):
        result = score(name, every_s)
        assert (len(result.errors_s), result.false) == (len(score(name).errors_s), [])


@pytest.mark.parametrize("name", ["chicago", "mobilitynet", "ign"])
def test_nearly_all_passes_of_the_repair_cases_match_their_true_line(name):
    assert matched_share(name) >= 0.97
