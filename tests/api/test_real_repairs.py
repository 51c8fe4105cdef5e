"""Real shuttle trips in Chicago, over HTTP."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.scorers import lines as line_scorer
from tests.data import DATA, needs_real_data
from tests.repairs import bulged

pytestmark = needs_real_data


def repair_bulged_trip(api, folder, order=1):
    """The first repair, the p95 errors before and after it, and the second repair."""
    tracks, truth = line_scorer.read_case(folder)
    trips = list(pd.read_csv(folder / "tracks.csv.gz").groupby("track", sort=False))[:30]
    for _, trip in trips[::order]:
        api.upload(trip[["time", "lon", "lat"]].to_csv(index=False).encode(), trip.athlete.iloc[0])
    drawn = bulged(tracks[0], 20)
    path = f"/v1/segments/{api.segment(drawn)['id']}"
    first = api.post(f"{path}/repairs", {})
    line = np.array(api.post(f"/v1/repairs/{first['id']}/accept")["geometry"]["coordinates"])
    before, after = (line_scorer.line_error(each, truth).p95_m for each in (drawn, line))
    return first, before, after, api.post(f"{path}/repairs", {})


@pytest.mark.parametrize("route", range(1, 10))
def test_a_bulged_trip_is_repaired_once_whatever_the_order_of_uploads(api, route):
    folder = DATA / f"repair/chicago/route-{route}"
    first, before, after, second = repair_bulged_trip(api, folder)
    assert (first["verdict"], second["verdict"]) == ("accept", "keep")
    assert after <= 0.8 * before
    for activity in api.all("/v1/activities"):
        api.delete(f"/v1/activities/{activity['id']}")
    assert repair_bulged_trip(api, folder, order=-1)[0]["candidates"] == first["candidates"]
