"""An activity's moving time, ascent, descent and inferred sport, and the job that fills them in."""

import sqlalchemy as sa
from alembic import op

revision = "0017"
down_revision = "0016"

FIGURES = ("moving_s", "ascent_m", "descent_m")
VIEW = """
    CREATE OR REPLACE VIEW gis_activities AS
    SELECT id, athlete, vehicle, sport, name, visibility, start_time, distance_m, elapsed_s,
        (SELECT ST_Collect(line) FROM activity_pieces WHERE activity_id = a.id)
            ::geometry(MultiLineString, 4326) AS geom,
        moving_s, ascent_m, descent_m, sport_inferred
    FROM activities a
"""
QUEUE = """
    WITH job AS (
        INSERT INTO jobs (kind, priority, args, total)
        SELECT 'update_figures', 0, jsonb_build_object('last_id', max(id)), count(*)
        FROM activities HAVING count(*) > 0
        RETURNING id, kind
    )
    INSERT INTO procrastinate_jobs (queue_name, task_name, args)
    SELECT 'BULK', kind, jsonb_build_object('job_id', id) FROM job
"""


def upgrade() -> None:
    for name in FIGURES:
        op.add_column("activities", sa.Column(name, sa.Double()))
    op.add_column(
        "activities",
        sa.Column("sport_inferred", sa.Boolean(), server_default="false", nullable=False),
    )
    op.execute(VIEW)
    op.execute(QUEUE)
