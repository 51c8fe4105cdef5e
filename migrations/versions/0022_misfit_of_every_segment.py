"""Queues the job that measures the lines which earlier releases left without a misfit."""

from alembic import op

revision = "0022"
down_revision = "0021"

QUEUE = """
    WITH job AS (
        INSERT INTO jobs (kind, priority, args)
        SELECT 'measure_segments', 0, '{}'
        WHERE EXISTS (SELECT FROM segments WHERE misfit_m IS NULL)
        RETURNING id, kind
    )
    INSERT INTO procrastinate_jobs (queue_name, task_name, args)
    SELECT 'BULK', kind, jsonb_build_object('job_id', id) FROM job
"""


def upgrade() -> None:
    op.execute(QUEUE)
