"""The activities that stand behind a suggestion."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.add_column(
        "suggestions",
        sa.Column(
            "source_ids", postgresql.ARRAY(sa.BigInteger()), server_default="{}", nullable=False
        ),
    )
    op.add_column(
        "suggestions",
        sa.Column(
            "source_revisions", postgresql.ARRAY(sa.Integer()), server_default="{}", nullable=False
        ),
    )
