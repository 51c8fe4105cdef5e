"""What an import keeps beside its job: the files that it works on, and its failures."""

from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from trodden.store import files
from trodden.store.postgres.database import Tx, among, belongs_to, id_column, metadata
from trodden.store.postgres.paging import Page, Paging, paged

# A row keeps its file from being deleted as unused.
held_files = sa.Table(
    "import_files",
    metadata,
    sa.Column("file_id", sa.ForeignKey(files.files.c.id), primary_key=True),
    belongs_to("job_id", "jobs.id", index=True),
    # Something in it has been deleted, so it must become no activity's original.
    sa.Column("withheld", sa.Boolean, nullable=False, server_default="false"),
)
failures = sa.Table(
    "import_failures",
    metadata,
    id_column(),
    belongs_to("job_id", "jobs.id", index=True),
    sa.Column("file", sa.Text, nullable=False),
    sa.Column("code", sa.Text, nullable=False),
    sa.Column("detail", sa.Text, nullable=False),
)


@dataclass(frozen=True)
class StoredFailure:
    id: int
    job_id: int
    file: str
    code: str
    detail: str


def hold(tx: Tx, job_id: int, file_id: int) -> None:
    tx.execute(held_files.insert(), {"file_id": file_id, "job_id": job_id})


def withhold(tx: Tx, file_ids: Sequence[int]) -> None:
    tx.execute(
        held_files.update().where(among(held_files.c.file_id, file_ids)).values(withheld=True)
    )


def withheld(tx: Tx, job_id: int) -> set[int]:
    query = sa.select(held_files.c.file_id).where(held_files.c.job_id == job_id)
    return set(tx.scalars(query.where(held_files.c.withheld)))


def release(tx: Tx, job_id: int) -> None:
    """Delete an import's files, but for those that have become activities' originals."""
    query = held_files.delete().where(held_files.c.job_id == job_id).returning(held_files.c.file_id)
    files.delete_unused(tx, tx.scalars(query).all())


def add_failures(tx: Tx, job_id: int, found: Sequence[dict[str, str]]) -> None:
    if found:
        tx.execute(failures.insert().values(job_id=job_id), found)


def page_of_failures(tx: Tx, job_id: int, paging: Paging) -> Page[StoredFailure]:
    return paged(
        tx,
        StoredFailure,
        failures.select().where(failures.c.job_id == job_id),
        paging,
        failures.c.id,
    )
