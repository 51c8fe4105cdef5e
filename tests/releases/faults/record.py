"""Run with version 0.2.0, this made `0011.backup`: a database with that version's faults."""

import json
import tempfile
from pathlib import Path

from fastapi.testclient import TestClient
from trodden.formats.cells import time_cells
from trodden.store.database import connect
from trodden.store.embedded import embedded_postgres
from trodden.store.migrate import migrate

from tests.formats.samples import zipped
from tests.rides import BULGED, LINE, ride
from tests.service import ADMIN_TOKEN, Client, trodden
from trodden.main import create_app
from trodden.services import shape_jobs
from trodden.settings import Settings


def history(*days):
    places = [
        {"timestamp": time, "longitudeE7": round(lon * 1e7), "latitudeE7": round(lat * 1e7)}
        for track in (ride(day, every_s=10) for day in days)
        for time, (lon, lat) in zip(time_cells(track), track.lon_lat.tolist(), strict=True)
    ]
    return json.dumps({"locations": places}).encode()


def fill(api):
    for day in range(12):
        api.upload(ride(day), f"rider-{day}", visibility="public")
    by_batch, by_person = api.segment(BULGED), api.segment(BULGED)
    undone = api.wait(
        api.post("/v1/batch-repairs", {"apply": True, "segment_ids": [by_batch["id"]]})
    )
    api.wait(api.post(f"/v1/batch-repairs/{undone['id']}/undo"))
    cancelled = api.post("/v1/batch-repairs", {"apply": True, "segment_ids": [by_person["id"]]})
    while not (proposals := api.all("/v1/repairs", batch_id=cancelled["id"])):
        api.step()
    api.post(f"/v1/jobs/{cancelled['id']}/cancel")
    api.post(f"/v1/repairs/{proposals[0]['id']}/accept")
    api.post(f"/v1/segments/{by_batch['id']}/repairs")

    api.as_athlete("rider-0").segment(LINE, name="Left behind", visibility="public")
    shape_jobs.AT_ONCE_S = 0
    for source in {"kind": "weekly_distance"}, {"kind": "activity_speed", "athlete": "rider-1"}:
        api.wait(api.post("/v1/shapes/search", {"shape": [0, 1], "source": source, "k": 50}))
    api.delete("/v1/athletes/rider-0")

    for athlete in ("bereft", "whole"):
        for days in (0, 1), (0, 1, 2):
            api.wait(api.post("/v1/imports", zipped({"h.json": history(*days)}), athlete=athlete))
    api.delete(f"/v1/activities/{api.all('/v1/activities', athlete='bereft')[0]['id']}")
    [cropped] = api.all("/v1/activities", athlete="rider-2")
    api.patch(f"/v1/activities/{cropped['id']}", {"crop": [5, 30]})
    api.patch(f"/v1/efforts/{api.all('/v1/efforts', athlete='rider-3')[0]['id']}", {"flag": "car"})
    api.upload(ride(), "cal ")


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as folder,
        embedded_postgres(Settings(data_dir=folder)) as url,
    ):
        migrate(connect(url))
        with TestClient(create_app(url, ADMIN_TOKEN)) as http:
            fill(Client(http, db=http.app.state.db))
        backup = Path(__file__).with_name("0011.backup")
        trodden("backup", backup, database_url=url, data_dir=folder).check_returncode()
