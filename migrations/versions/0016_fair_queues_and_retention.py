"""Jobs take turns, in a queue for each priority; retention; failed matches."""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"

# Entries had one task and no lock. Every unfinished job gets a new one, which goes on from its
# checkpoint. That of a job that waits for its parts does nothing, and the last part adds another.
REQUEUE = """
    DELETE FROM procrastinate_jobs;
    UPDATE jobs SET priority = 0 WHERE kind = 'find_suggestions' AND finished_at IS NULL;
    UPDATE jobs SET one_at_a_time = true WHERE kind IN (
        'import_network', 'clear_network_versions', 'import_stops', 'train_driver_model',
        'train_mode_model'
    );
    UPDATE jobs SET turn = numbered.turn FROM (
        SELECT id,
            row_number() OVER (PARTITION BY priority, coalesce(athlete, kind) ORDER BY id) AS turn
        FROM jobs WHERE finished_at IS NULL
    ) AS numbered WHERE jobs.id = numbered.id;
    INSERT INTO procrastinate_jobs (queue_name, task_name, priority, lock, args)
    SELECT queue, kind, -turn,
        CASE WHEN athlete IS NOT NULL OR one_at_a_time THEN
            queue || ':' || encode(sha256(convert_to(coalesce(athlete, kind), 'UTF8')), 'hex')
        END,
        jsonb_build_object('job_id', id)
    FROM jobs, LATERAL (SELECT (ARRAY['BULK', 'FOLLOW_UP', 'AWAITED'])[priority + 1] AS queue) AS q
    WHERE finished_at IS NULL ORDER BY id
"""


def upgrade() -> None:
    op.alter_column("jobs", "strikes", new_column_name="crash_count")
    op.add_column("jobs", sa.Column("turn", sa.Integer(), server_default="0", nullable=False))
    op.add_column(
        "jobs", sa.Column("one_at_a_time", sa.Boolean(), server_default="false", nullable=False)
    )
    unfinished = sa.text("finished_at IS NULL")
    op.create_index(
        "jobs_turns_idx", "jobs", ["priority", "state", "turn"], postgresql_where=unfinished
    )
    flow = sa.literal_column("coalesce(athlete, kind)")
    op.create_index(
        "jobs_flows_idx", "jobs", ["priority", flow, "turn"], postgresql_where=unfinished
    )
    op.execute(REQUEUE)

    op.create_table(
        "retention",
        sa.Column("id", sa.Boolean(), primary_key=True),
        sa.Column("upgraded_at", sa.DateTime(timezone=True)),
        sa.Column("oldest_cursor", sa.BigInteger(), server_default="0", nullable=False),
    )
    op.execute(
        "INSERT INTO retention (id, upgraded_at)"
        " SELECT true, now() WHERE EXISTS (SELECT FROM jobs) OR EXISTS (SELECT FROM events)"
    )

    op.create_table(
        "match_failures",
        sa.Column(
            "activity_id",
            sa.BigInteger(),
            sa.ForeignKey("activities.id", ondelete="CASCADE"),
            primary_key=True,
        ),
        sa.Column(
            "version_id",
            sa.BigInteger(),
            sa.ForeignKey("network_versions.id", ondelete="CASCADE"),
            primary_key=True,
            index=True,
        ),
        sa.Column("detail", sa.Text(), nullable=False),
    )
