"""PostGIS, and procrastinate's queue."""

from importlib.resources import files

from alembic import op

from trodden.store.database import driver

revision = "0001"
down_revision = None

# Procrastinate ships its schema's whole history. Its later steps belong in later migrations.
LAST_QUEUE_STEP = "03.04.00_50_post_add_retry_failed_job_procedure.sql"


def upgrade() -> None:
    op.execute("CREATE EXTENSION IF NOT EXISTS postgis")
    for step in sorted(files("procrastinate.sql.migrations").iterdir(), key=lambda file: file.name):
        if step.name.endswith(".sql") and step.name <= LAST_QUEUE_STEP:
            driver(op.get_bind()).execute(step.read_bytes())
