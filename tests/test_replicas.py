"""Several API replicas and workers, with data folders of their own, on one database."""

import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import cycle

from tests import world
from tests.rides import ride
from tests.service import Client, command, serving


class Balancer:
    """Sends each request to the next replica."""

    def __init__(self, replicas):
        self.replicas = cycle(replicas)

    def request(self, *args, **options):
        return next(self.replicas).http.request(*args, **options)


def results(api):
    """Every answer, without the times of day and the ids that depend on which job ran first."""
    world.add_everything(api)
    answers = world.read_everything(api, world.parameters(api))
    volatile = rb'"(\w+_at|position)":("[^"]*"|\d+)'
    return {
        url: (status, re.sub(volatile, b"", body))
        for url, (status, body) in answers.items()
        if isinstance(body, bytes)
    }


def test_two_replicas_and_two_workers_give_the_results_of_one_process(new_database, tmp_path):
    with serving(database_url=new_database(migrated=True), data_dir=tmp_path / "one") as single:
        expected = results(single)
    with ExitStack() as stack:
        url = new_database()

        def start(run, folder, *args):
            return stack.enter_context(run(*args, database_url=url, data_dir=tmp_path / folder))

        for folder in "ab":
            start(command, folder, "worker")
        api = Client(Balancer([start(serving, folder, "--job-workers", "0") for folder in "cd"]))
        assert results(api) == expected

        for day in range(20, 40):
            api.upload(ride(day), str(day))
        accepts = [f"/v1/repairs/{api.post('/v1/segments/1/repairs')['id']}/accept" for _ in "ab"]
        with ThreadPoolExecutor() as pool:
            answers = pool.map(lambda path: api.raw("POST", path).status_code, accepts * 2)
        assert sorted(answers) == [200, 409, 409, 409]
