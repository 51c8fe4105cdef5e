"""A command's progress on the terminal, and the worker that runs its job."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress, ProgressColumn

    from trodden.store.jobs import Job
    from trodden.store.postgres.database import Database


def progress_bar(*more_columns: "ProgressColumn") -> "Progress":
    """On standard error, so that a command's output can be piped."""
    from rich.console import Console
    from rich.progress import Progress

    return Progress(*Progress.get_default_columns(), *more_columns, console=Console(stderr=True))


@contextmanager
def with_own_worker() -> Iterator["Database"]:
    """The service's database. Import services inside, so that the worker loads meanwhile."""
    from trodden import server

    settings = server.read_settings()
    with (
        server.prepared_database(settings) as database,
        server.running(settings, database.url, None),
    ):
        from trodden.services import registry

        registry.connect_listeners()
        yield database.db


def shown_to_its_end(db: "Database", job_id: int, title: str) -> "Job":
    """The job once it is done. Ctrl-C cancels it."""
    from rich.progress import MofNCompleteColumn

    from trodden.domain.access import ADMIN
    from trodden.services import jobs

    try:
        with progress_bar(MofNCompleteColumn()) as bar:
            task = bar.add_task(title, total=None)
            for job in jobs.follow(db, job_id):
                bar.update(task, completed=job.done, total=job.total)
    except KeyboardInterrupt:
        jobs.cancel(db, ADMIN, job_id)
        raise
    return job
