"""The findings of map audits."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

from trodden.store.postgres.geometry import Shape

revision = "0023"
down_revision = "0022"


def upgrade() -> None:
    op.create_table(
        "map_findings",
        sa.Column("audit_id", sa.BigInteger(), nullable=False),
        sa.Column("rank", sa.Integer(), nullable=False),
        sa.Column("raw", sa.Boolean(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("line", Shape("LINESTRING"), nullable=False),
        sa.Column("way_ids", postgresql.ARRAY(sa.BigInteger()), nullable=False),
        sa.Column("length_m", sa.Double(), nullable=False),
        sa.Column("tracks", sa.Integer(), nullable=False),
        sa.Column("athletes", sa.Integer(), nullable=False),
        sa.Column("confidence", sa.Double(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("offset_m", sa.Double(), nullable=True),
        sa.Column("p_value", sa.Double(), nullable=True),
        sa.Column(
            "source_ids", postgresql.ARRAY(sa.BigInteger()), server_default="{}", nullable=False
        ),
        sa.Column(
            "source_revisions", postgresql.ARRAY(sa.Integer()), server_default="{}", nullable=False
        ),
        sa.ForeignKeyConstraint(
            ["audit_id"], ["jobs.id"], name=op.f("map_findings_audit_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("audit_id", "rank", name=op.f("map_findings_pkey")),
    )
    op.create_index(
        "map_findings_source_ids_idx",
        "map_findings",
        ["source_ids"],
        unique=False,
        postgresql_using="gin",
    )
