"""Each version of a segment has a corridor."""

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    op.add_column(
        "segment_versions",
        sa.Column("corridor_m", sa.Double(), server_default="35", nullable=False),
    )
