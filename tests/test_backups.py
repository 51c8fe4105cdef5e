import stat

from tests import world
from tests.rides import LINE, ride
from tests.service import line_string, serving, trodden


def test_a_backup_of_a_running_service_restores_elsewhere_and_answers_alike(live, tmp_path):
    world.add_everything(live)
    values, file = world.parameters(live), tmp_path / "backup"
    # The first reading derives what is derived on demand.
    world.read_everything(live, values)
    original = world.read_everything(live, values)
    assert trodden("backup", file, database_url=live.database_url).returncode == 0
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert trodden("restore", file, data_dir=tmp_path / "restored").returncode == 0
    with serving(data_dir=tmp_path / "restored") as restored:
        assert world.read_everything(restored, values) == original
        assert restored.upload(ride(50))["id"] > max(values["activity_id"])


def test_jobs_go_on_after_a_restore_which_never_overwrites_or_half_fills(new_database, tmp_path):
    file, source, target = tmp_path / "backup", new_database(migrated=True), new_database()
    with serving("--job-workers", "0", database_url=source) as api:
        api.upload(ride())
        made = api.post(
            "/v1/segments", {"name": "x", "sport": "ride", "geometry": line_string(LINE)}
        )
    trodden("backup", file, database_url=source)
    assert "already in use" in trodden("restore", file, database_url=source).stderr

    whole = file.read_bytes()
    at = whole.index(b"segment_versions.zst") + 100
    (tmp_path / "damaged").write_bytes(whole[:at] + bytes(20) + whole[at + 20 :])
    refused = trodden("restore", tmp_path / "damaged", database_url=target)
    assert (refused.returncode, "Traceback" in refused.stderr) == (1, False)

    assert trodden("restore", file, database_url=target).returncode == 0
    with serving(database_url=target) as api:
        api.wait(made["job_id"])
        assert len(api.all(f"/v1/segments/{made['id']}/efforts")) == 1
