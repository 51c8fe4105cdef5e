import pytest

from trodden.domain.errors import InvalidInput
from trodden.settings import Settings


def test_a_setting_that_should_be_json_and_is_not_is_refused_by_name(monkeypatch):
    monkeypatch.setenv("TRODDEN_CO2E_G_PER_KM", "car=170")
    with pytest.raises(InvalidInput, match=r"not JSON.*co2e_g_per_km"):
        Settings.read()
