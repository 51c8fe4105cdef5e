"""A job's progress on the terminal."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from trodden.store.database import Database, Row


def shown_to_its_end(db: "Database", job_id: int, title: str) -> "Row":
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from trodden.services import jobs

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True)) as bar:
        task = bar.add_task(title, total=None)
        for job in jobs.follow(db, job_id):
            bar.update(task, completed=job.done, total=job.total)
    return job
