"""PostGIS, and procrastinate's queue."""

from alembic import op
from procrastinate.schema import SchemaManager

from trodden.store.postgres.database import driver

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.execute("CREATE EXTENSION IF NOT EXISTS postgis")
    # The schema of the pinned version. Procrastinate's own migrations use new values of an enum
    # at once, which PostgreSQL before 17 refuses in one transaction.
    driver(op.get_bind()).execute(SchemaManager.get_schema().encode())
