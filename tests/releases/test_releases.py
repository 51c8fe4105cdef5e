"""What each released schema stored opens, whole, in this version."""

import gzip
import json

import pytest

from tests import world
from tests.releases.record import FOLDER, answer
from tests.rides import ride
from tests.service import serving, trodden

BACKUPS = sorted(FOLDER.glob("*.backup"))


def as_known(now, then):
    """The answer without the fields that have been added since."""
    if isinstance(then, dict):
        return {name: as_known(now[name], value) for name, value in then.items()}
    if isinstance(then, list):
        return [as_known(*pair) for pair in zip(now, then, strict=True)]
    return now


@pytest.mark.parametrize("backup", BACKUPS, ids=lambda path: path.stem)
def test_a_released_database_opens_whole(new_database, tmp_path, backup):
    url = new_database()
    trodden("restore", backup, database_url=url).check_returncode()
    recorded = json.loads(gzip.decompress(backup.with_suffix(".json.gz").read_bytes()))
    with serving(database_url=url, data_dir=tmp_path) as api:
        for path, then in recorded.items():
            assert as_known(answer(api, path), then) == then, path
        assert "bus" in [leg["mode"] for leg in api.all(f"/v1/athletes/{world.OWNER}/legs")]
        assert api.get("/v1/activities/5/match")["parts"][0]["kind"] == "road"
        world.read_everything(api, world.parameters(api))
        assert api.upload(ride(77))["efforts"]
