"""`python -m tests.releases.record` keeps a database of this schema, and what it answers.

Run it for each release that has a new migration. A recording is never made again.
"""

import gzip
import hashlib
import json
import re
import tempfile
from pathlib import Path

from tests import world
from tests.service import serving, trodden
from trodden.store.postgres.migrate import known_revisions

FOLDER = Path(__file__).parent
# What people stored. Answers that are worked out on request may improve.
STORED = re.compile(
    r"/v1/(activities|segments|efforts|repairs|tokens|privacy-zones|areas|networks|imports"
    r"|transit-feeds|mode-models|suggestions|shapes/archetypes|events)(/\d+/(streams|versions))?$"
)


def answer(api, url):
    response = api.raw("GET", url).raise_for_status()
    return hashlib.sha256(response.content).hexdigest() if "export" in url else response.json()


def record():
    name = FOLDER / known_revisions()[0]
    with tempfile.TemporaryDirectory() as folder, serving(data_dir=folder) as api:
        world.add_everything(api)
        values = world.parameters(api)
        urls = [url for url in world.read_everything(api, values) if STORED.match(url)]
        urls += [f"/v1/activities/{id_}/export?format=original" for id_ in values["activity_id"]]
        answers = {url: answer(api, url) for url in urls}
        with name.with_suffix(".json.gz").open("xb") as file:
            file.write(gzip.compress(json.dumps(answers).encode()))
        trodden("backup", name.with_suffix(".backup"), data_dir=folder).check_returncode()


if __name__ == "__main__":
    record()
