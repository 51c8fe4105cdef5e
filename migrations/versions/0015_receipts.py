"""A receipt for each sending of an activity, and originals that can go before their activities.

Files that still hold an activity which was deleted go now.
"""

import re
import zlib
from contextlib import suppress

import sqlalchemy as sa
import zstandard
from alembic import op

revision = "0015"
down_revision = "0014"

HISTORY = re.compile(rb'"(locations|semanticSegments|rawSignals|timelinePath)"\s*:|"geo:-?\d')
HEAD_BYTES = 2**14


def upgrade() -> None:
    op.create_table(
        "activity_receipts",
        sa.Column("id", sa.BigInteger, sa.Identity(), primary_key=True),
        _key("activity_id", "activities.id", "CASCADE"),
        _key("job_id", "jobs.id", "SET NULL"),
        _key("file_id", "files.id", "SET NULL"),
        sa.Column("first_s", sa.Double),
        sa.Column("last_s", sa.Double),
    )
    op.alter_column("activities", "file_id", nullable=True)
    op.drop_index("activities_twins_idx")
    op.create_index("activities_times_idx", "activities", ["athlete", "last_fix_s", "first_fix_s"])
    op.add_column(
        "import_files", sa.Column("withheld", sa.Boolean, nullable=False, server_default="false")
    )
    op.execute(
        """
        INSERT INTO activity_receipts (activity_id, job_id, file_id, first_s, last_s)
        SELECT id, job_id, file_id, first_fix_s, last_fix_s FROM activities ORDER BY id
        """
    )
    _mend_shared_files()
    # `private` stood for no choice, and would now take duplicates off the leaderboards.
    op.execute(
        """
        UPDATE jobs SET
            args = CASE args #>> '{options,visibility}'
                WHEN 'private' THEN args #- '{options,visibility}' ELSE args END,
            checkpoint = jsonb_set(checkpoint, '{counts,updated}', '0')
        WHERE kind = 'import' AND state IN ('queued', 'running')
        """
    )


def _key(name: str, target: str, ondelete: str) -> sa.Column[int]:
    key = sa.ForeignKey(target, ondelete=ondelete)
    return sa.Column(name, sa.BigInteger, key, nullable=ondelete != "CASCADE", index=True)


def _mend_shared_files() -> None:
    """An import has lost an activity if it has fewer than it counted.

    That one lies in a stored file if the import was a single file, or a location history. Each of
    an athlete's histories may also hold the days of the others, which it counted as duplicates.
    """
    tx = op.get_bind()
    imported = tx.exec_driver_sql(
        """
        WITH imports AS (
            SELECT id, (args ->> 'file_id')::bigint AS upload_id,
                (checkpoint #>> '{counts,imported}')::bigint
                    > (SELECT count(*) FROM activities WHERE job_id = jobs.id) AS bereft
            FROM jobs WHERE kind = 'import'
        )
        SELECT file_id, athlete, bool_or(bereft) AS bereft, bool_or(file_id = upload_id) AS whole
        FROM activities LEFT JOIN imports ON imports.id = job_id
        GROUP BY file_id, athlete HAVING bool_or(job_id IS NOT NULL) OR count(*) > 1
        """
    ).all()
    histories = [row for row in imported if _is_history(row.file_id)]
    bereft = {row.athlete for row in histories if row.bereft}
    ids = {
        "gone": [row.file_id for row in imported if row.bereft and row.whole]
        + [row.file_id for row in histories if row.athlete in bereft],
        "histories": [row.file_id for row in histories],
    }
    for statement in (
        """
        INSERT INTO activity_receipts (activity_id, job_id, file_id, first_s, last_s)
        SELECT DISTINCT day.id, day.job_id, other.file_id, day.first_fix_s, day.last_fix_s
        FROM activities day
        JOIN (SELECT DISTINCT athlete, file_id FROM activities WHERE file_id = ANY (:histories))
            AS other ON other.athlete = day.athlete AND other.file_id <> day.file_id
        WHERE day.file_id = ANY (:histories)
        """,
        "UPDATE activities SET file_id = NULL WHERE file_id = ANY (:gone)",
        "UPDATE import_files SET withheld = true WHERE file_id = ANY (:gone)",
        "DELETE FROM files WHERE id = ANY (:gone) AND id NOT IN (SELECT file_id FROM import_files)",
    ):
        tx.execute(sa.text(statement), ids)


def _is_history(file_id: int) -> bool:
    query = "SELECT data FROM file_chunks WHERE file_id = %s AND position = 0"
    chunk = op.get_bind().exec_driver_sql(query, (file_id,)).scalar_one()
    head = zstandard.ZstdDecompressor().stream_reader(chunk).read(HEAD_BYTES)
    with suppress(zlib.error):
        head = zlib.decompressobj(31).decompress(head, HEAD_BYTES)
    return head.lstrip(b"\xef\xbb\xbf \t\r\n")[:1] in b"{[" and bool(HISTORY.search(head))
