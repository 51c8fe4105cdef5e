"""What each released schema stored opens, whole, in this version."""

import gzip
import json
import zipfile

import pytest

from tests import world
from tests.releases.record import FOLDER, answer
from tests.rides import ride
from tests.service import serving, trodden
from trodden.store.postgres import backups
from trodden.store.postgres.database import connect

BACKUPS = sorted(FOLDER.glob("*.backup"))


def as_known(now, then):
    """The answer without the fields that have been added since."""
    if isinstance(then, dict):
        known = {name: as_known(now[name], value) for name, value in then.items()}
        # An activity's distance is worked out anew, without its jitter.
        if "fix_count" in then and now["distance_m"] == pytest.approx(then["distance_m"], rel=0.05):
            known["distance_m"] = then["distance_m"]
        # Every line is measured now, and not only by a repair.
        if "board_version" in then and then["misfit_m"] is None:
            known["misfit_m"] = None
        return known
    if isinstance(then, list):
        return [as_known(*pair) for pair in zip(now, then, strict=True)]
    return now


def assert_climbs_ranks_records_and_heat(api):
    segments = api.all("/v1/segments")
    ascents_m = [each["ascent_m"] for each in segments if each["external_id"] == "secret"]
    assert ascents_m == pytest.approx([50], abs=2)
    for each in segments:
        board = api.all(f"/v1/segments/{each['id']}/leaderboard")
        public = [e for e in api.all(f"/v1/segments/{each['id']}/efforts") if e["public"]]
        assert each["effort_count"] == len(public)
        assert each["athlete_count"] == len(board) == len({e["athlete"] for e in public})
    records = api.get(f"/v1/athletes/{world.OWNER}/records")
    assert records["items"] and records["best_times"]
    tile = "/v1/tiles/heat/{z}/{x}/{y}".format(**world.tile_at(world.LINE[0], 13))
    for url in tile, f"{tile}?athlete={world.OWNER}":
        assert b"heat" in api.raw("GET", url).content


@pytest.mark.parametrize("backup", BACKUPS, ids=lambda path: path.stem)
def test_a_released_database_opens_whole(new_database, tmp_path, backup):
    url = new_database()
    trodden("restore", backup, database_url=url).check_returncode()
    recorded = json.loads(gzip.decompress(backup.with_suffix(".json.gz").read_bytes()))
    with serving(database_url=url, data_dir=tmp_path) as api:
        api.settle()
        for path, then in recorded.items():
            assert as_known(answer(api, path), then) == then, path
        assert all(0 < each["moving_s"] <= each["elapsed_s"] for each in api.all("/v1/activities"))
        assert "bus" in [leg["mode"] for leg in api.all(f"/v1/athletes/{world.OWNER}/legs")]
        assert api.get("/v1/activities/5/match")["parts"][0]["kind"] == "road"
        assert_climbs_ranks_records_and_heat(api)
        world.read_everything(api, world.parameters(api))
        assert api.upload(ride(77))["efforts"]


# As a release left them: an import that was never started, a batch that waits for its part, and
# that part, whose worker was killed.
UNFINISHED_JOBS = """
    WITH import AS (
        INSERT INTO jobs (kind, athlete, priority, args)
        SELECT 'import', 'late', 0,
            jsonb_build_object('file_id', file_id, 'options', '{"athlete": "late"}'::jsonb)
        FROM activities WHERE id = 1 RETURNING id, args
    )
    INSERT INTO import_files (file_id, job_id) SELECT (args ->> 'file_id')::bigint, id FROM import;
    UPDATE jobs SET state = 'running', finished_at = NULL, done = 0, result = NULL,
        checkpoint = CASE kind WHEN 'batch_repair' THEN '{}'::jsonb END
    WHERE kind IN ('batch_repair', 'test_segments');
    INSERT INTO procrastinate_jobs (queue_name, task_name, args, status)
    SELECT 'BULK', {task}, jsonb_build_object('job_id', id),
        CASE state WHEN 'running' THEN 'doing' ELSE 'todo' END::procrastinate_job_status
    FROM jobs WHERE finished_at IS NULL AND kind <> 'batch_repair'
"""
# From this schema on, a job's kind names its entry's task.
TASKS_BY_KIND = "0016"


@pytest.mark.parametrize("backup", BACKUPS, ids=lambda path: path.stem)
def test_the_unfinished_jobs_of_a_released_database_finish(new_database, tmp_path, backup):
    with zipfile.ZipFile(backup) as archive, connect(url := new_database()).begin() as tx:
        manifest = json.loads(archive.read(backups.MANIFEST))
        backups._prepare(tx, manifest["revision"])
        backups._fill(tx, archive, manifest)
        task = "kind" if manifest["revision"] >= TASKS_BY_KIND else "'run_job'"
        tx.exec_driver_sql(UNFINISHED_JOBS.replace("{task}", task))
    with serving(database_url=url, data_dir=tmp_path) as api:
        api.settle()
        assert {job["state"] for job in api.all("/v1/jobs")} == {"done"}
        assert len(api.all("/v1/activities", athlete="late")) == 1
