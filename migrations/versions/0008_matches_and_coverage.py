"""Matches and coverage."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

from trodden.store.postgres.geometry import Shape

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.create_table(
        "coverage_tiles",
        sa.Column("athlete", sa.Text(), nullable=False),
        sa.Column("version_id", sa.BigInteger(), nullable=False),
        sa.Column("profile", sa.Text(), nullable=False),
        sa.Column("tile", sa.Integer(), nullable=False),
        sa.Column("covered", sa.LargeBinary(), nullable=False),
        sa.Column("public", sa.LargeBinary(), nullable=False),
        sa.Column("firsts", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["version_id"],
            ["network_versions.id"],
            name=op.f("coverage_tiles_version_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint(
            "athlete", "version_id", "profile", "tile", name=op.f("coverage_tiles_pkey")
        ),
    )
    op.create_index(
        "coverage_tiles_version_id_tile_idx", "coverage_tiles", ["version_id", "tile"], unique=False
    )
    op.create_table(
        "matches",
        sa.Column("activity_id", sa.BigInteger(), nullable=False),
        sa.Column("version_id", sa.BigInteger(), nullable=False),
        sa.Column("profile", sa.Text(), nullable=False),
        sa.Column("edges", postgresql.ARRAY(sa.Integer()), nullable=False),
        sa.Column("from_m", postgresql.ARRAY(sa.REAL()), nullable=False),
        sa.Column("to_m", postgresql.ARRAY(sa.REAL()), nullable=False),
        sa.Column("enter_s", postgresql.ARRAY(sa.Double()), nullable=False),
        sa.Column("exit_s", postgresql.ARRAY(sa.Double()), nullable=False),
        sa.Column("confidence", postgresql.ARRAY(sa.REAL()), nullable=False),
        sa.Column("credit", sa.LargeBinary(), nullable=False),
        sa.Column("tiles", postgresql.ARRAY(sa.Integer()), nullable=False),
        sa.ForeignKeyConstraint(
            ["activity_id"],
            ["activities.id"],
            name=op.f("matches_activity_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["version_id"],
            ["network_versions.id"],
            name=op.f("matches_version_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("activity_id", "version_id", name=op.f("matches_pkey")),
    )
    op.create_index(op.f("matches_version_id_idx"), "matches", ["version_id"], unique=False)
    op.create_table(
        "off_road_lines",
        sa.Column("activity_id", sa.BigInteger(), nullable=False),
        sa.Column("version_id", sa.BigInteger(), nullable=False),
        sa.Column("line", Shape("LINESTRING"), nullable=False),
        sa.ForeignKeyConstraint(
            ["activity_id"],
            ["activities.id"],
            name=op.f("off_road_lines_activity_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["version_id"],
            ["network_versions.id"],
            name=op.f("off_road_lines_version_id_fkey"),
            ondelete="CASCADE",
        ),
    )
    op.create_index(
        op.f("off_road_lines_activity_id_idx"), "off_road_lines", ["activity_id"], unique=False
    )
    op.create_index(
        "off_road_lines_line_idx", "off_road_lines", ["line"], unique=False, postgresql_using="gist"
    )
    op.create_index(
        op.f("off_road_lines_version_id_idx"), "off_road_lines", ["version_id"], unique=False
    )
