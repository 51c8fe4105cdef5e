from datetime import UTC, datetime

import pytest

from trodden.analysis.modes.insights import CO2E_G_PER_KM, FEWEST_PEOPLE, Travel, by_hour


def drivers_at(hour, people):
    start = None if hour is None else datetime(2024, 5, 1, hour, tzinfo=UTC)
    return [Travel(str(n), n, "car", start, 600, 5000, (0, 0), (0, 0)) for n in range(people)]


@pytest.mark.parametrize(
    "people_by_hour, shown",
    [
        ({8: 6, 17: 5}, [8, 17]),
        ({8: 6, 17: 5, 23: 1}, [8]),
        ({8: 6, 17: 5, None: 1}, [8]),
        ({8: 6, 17: 5, None: 5, 23: 1}, [8, 17]),
        ({8: 4}, []),
    ],
)
def test_a_total_less_its_hours_never_shows_fewer_than_five_people(people_by_hour, shown):
    legs = [leg for cell in people_by_hour.items() for leg in drivers_at(*cell)]
    assert list(by_hour(legs, UTC, CO2E_G_PER_KM, FEWEST_PEOPLE)) == shown
