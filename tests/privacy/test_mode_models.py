"""What the mode model may learn from, for whom, and for how long."""

import numpy as np
import pytest
import sqlalchemy as sa

from tests.api.test_modes import rides, send
from trodden.simulate import days
from trodden.simulate.tracks import MAY_MORNING_S
from trodden.store import mode_fits

VAN = days.Diary().go("bus", (3000, 0))
ZONE = {"athlete": "courier", "lon": days.TOWN.lon, "lat": days.TOWN.lat, "radius_m": 4000}


def round_of(api, athlete, day, sport=None, visibility="private"):
    track = VAN.record(
        np.random.default_rng(day), start_s=MAY_MORNING_S + day * 86_400, sensors=False
    )
    activity = send(api, track, athlete, sport)
    api.patch(f"/v1/activities/{activity}", {"visibility": visibility})
    return activity


def teach(api, visibility):
    """A courier's bicycle stops and goes as a van does, and the files say that it is a bicycle."""
    taught = [round_of(api, "courier", day, "ride", visibility) for day in range(6)]
    api.wait(api.post("/v1/mode-models", {}))
    return taught


def said(api, activity):
    """Once any fit that the question sets off has been made."""
    rides(api, activity)
    api.settle()
    [leg] = rides(api, activity)
    return leg["mode"], leg["probability"]


@pytest.fixture
def watched(api):
    """Another athlete's ride, and a test of whether the courier's have a part in its label."""
    activity = round_of(api, "curious", 99, "other")

    def is_swayed():
        return said(api, activity)[0] == "bike"

    assert not is_swayed()
    return is_swayed


def test_private_activities_teach_others_only_while_no_athlete_signs_in(api, watched):
    teach(api, "private")
    assert watched()
    api.as_athlete("curious")
    [activity] = api.all("/v1/activities", athlete="curious")
    assert rides(api, activity["id"])[0]["mode"] != "bike"
    assert not watched()


def test_private_activities_leave_another_athlete_s_probabilities_as_they_are(api):
    api.as_athlete("curious")
    activity = round_of(api, "curious", 99, "other")
    api.wait(api.post("/v1/mode-models", {}))
    before = said(api, activity)
    teach(api, "private")
    assert said(api, activity) == before


@pytest.mark.parametrize("change", ["zone", "private", "deleted", "athlete deleted"])
def test_what_public_activities_taught_goes_with_them(api, watched, change):
    api.as_athlete("curious")
    taught = teach(api, "public")
    assert watched()
    if change == "zone":
        api.post("/v1/privacy-zones", ZONE)
    elif change == "athlete deleted":
        api.delete("/v1/athletes/courier")
    for activity in taught:
        if change == "private":
            api.patch(f"/v1/activities/{activity}", {"visibility": "private"})
        elif change == "deleted":
            api.delete(f"/v1/activities/{activity}")
    with api.db.connect() as tx:
        assert tx.scalar(sa.select(sa.func.count()).select_from(mode_fits.fits)) == 0
    assert not watched()


def test_an_athlete_s_private_corrections_teach_their_own_legs_alone(api, watched):
    courier = api.as_athlete("courier")
    *corrected, other = (round_of(api, "courier", day, "other") for day in range(3))
    for activity in corrected:
        courier.put(f"/v1/legs/{rides(api, activity)[0]['id']}/label", {"mode": "bike"})
    api.wait(api.post("/v1/mode-models", {}))
    assert (said(api, other)[0], watched()) == ("bike", False)
    api.delete(f"/v1/activities/{corrected[0]}")
    assert said(api, other)[0] == "bike"
    api.delete(f"/v1/activities/{corrected[1]}")
    assert said(api, other)[0] != "bike"
