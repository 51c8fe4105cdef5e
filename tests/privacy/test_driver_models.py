"""What an athlete learns of others' drives through the fleet's model."""

from dataclasses import replace

import pytest

from tests.api.test_drivers import PROFILE, send, styled
from tests.drivers.test_trips import eastward
from trodden.analysis.drivers import denoise

GEARS = "/v1/vehicles/a/gears"


@pytest.fixture(autouse=True)
def _no_autoencoder(monkeypatch):
    """It takes most of a training's time, and never wins in so small a fleet."""
    monkeypatch.setattr(denoise, "fit", lambda _, *rest, fit=denoise.fit: fit("shrinkage", *rest))


def trained(api):
    model_id = api.wait(api.post("/v1/driver-models"))["result"]["model_id"]
    return api.get(f"/v1/driver-models/{model_id}")["report"]


def test_an_athlete_uses_a_model_only_if_six_drivers_are_behind_it(api):
    for athlete in "abcde":
        send(api, styled("calm town"), athlete)
    own = api.as_athlete("a")

    def answers():
        return [own.get(path) for path in (PROFILE, GEARS, f"{PROFILE}/months", "/v1/drivers")]

    untrained = answers()
    trained(api)
    assert api.get(PROFILE)["factors"] and api.get(GEARS)["factors"]
    assert answers() == untrained
    sixth = styled("jammed")
    send(api, replace(sixth, channels={"speed_mps": sixth.channels["speed_mps"]}), "f")
    trained(api)
    assert own.get(PROFILE)["factors"] and not own.get(GEARS)["factors"]
    send(api, styled("jammed", 1), "f")
    trained(api)
    assert own.get(GEARS) == api.get(GEARS)


def test_an_athlete_uses_no_model_from_before_zones_were_left_out(api):
    for athlete in "abcdef":
        send(api, styled("calm town"), athlete)
    trained(api)
    with api.db.begin() as tx:
        tx.exec_driver_sql("UPDATE models SET report = report::jsonb - 'drivers_with_rpm'")
    assert api.get(PROFILE)["factors"] and not api.as_athlete("a").get(PROFILE)["factors"]


def test_a_model_learns_nothing_from_inside_a_zone(api):
    for athlete in "abc":
        send(api, styled("calm town"), athlete)
    before, racing = trained(api), styled("racing highway", 1)
    laps = eastward(racing.channels["speed_mps"] / 100)
    zone = {"athlete": "a", "lon": laps[0, 0], "lat": laps[0, 1]}
    zone_id = api.post("/v1/privacy-zones", zone)["id"]
    send(api, replace(racing, lon_lat=laps))
    assert trained(api) == before
    api.delete(f"/v1/privacy-zones/{zone_id}")
    assert trained(api)["vehicle_factors"] != before["vehicle_factors"]
