"""Suggested segments."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

from trodden.store.postgres.geometry import Shape

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.create_table(
        "suggestions",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("athlete", sa.Text(), nullable=True),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("sport", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), server_default="proposed", nullable=False),
        sa.Column("length_m", sa.Double(), nullable=False),
        sa.Column("rise_m", sa.Double(), nullable=True),
        sa.Column("activities", sa.Integer(), nullable=False),
        sa.Column("athletes", sa.Integer(), nullable=False),
        sa.Column("line", Shape("LINESTRING"), nullable=False),
        sa.Column("ele_m", postgresql.ARRAY(sa.Double()), nullable=True),
        sa.Column(
            "created_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("suggestions_pkey")),
    )
    op.create_index(op.f("suggestions_athlete_idx"), "suggestions", ["athlete"], unique=False)
