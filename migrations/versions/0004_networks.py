"""Networks."""

import sqlalchemy as sa
from alembic import op

from trodden.store.postgres.geometry import Shape

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "network_versions",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("upload_id", sa.BigInteger(), nullable=True),
        sa.Column("graph_id", sa.BigInteger(), nullable=True),
        sa.Column("digest", sa.Text(), nullable=True),
        sa.Column("bounds", Shape("GEOMETRY"), nullable=True),
        sa.Column("edge_count", sa.Integer(), nullable=True),
        sa.Column("length_m", sa.Double(), nullable=True),
        sa.Column(
            "created_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
        ),
        sa.ForeignKeyConstraint(
            ["graph_id"], ["files.id"], name=op.f("network_versions_graph_id_fkey")
        ),
        sa.ForeignKeyConstraint(
            ["upload_id"], ["files.id"], name=op.f("network_versions_upload_id_fkey")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("network_versions_pkey")),
    )
    op.create_index(
        op.f("network_versions_graph_id_idx"), "network_versions", ["graph_id"], unique=False
    )
    op.create_index(
        op.f("network_versions_upload_id_idx"), "network_versions", ["upload_id"], unique=False
    )
    op.create_table(
        "network_edges",
        sa.Column("version_id", sa.BigInteger(), nullable=False),
        sa.Column("edge", sa.Integer(), nullable=False),
        sa.Column("way_id", sa.BigInteger(), nullable=False),
        sa.Column("name", sa.Text(), nullable=True),
        sa.Column("highway", sa.Text(), nullable=False),
        sa.Column("length_m", sa.REAL(), nullable=False),
        sa.Column("line", Shape("LINESTRING"), nullable=False),
        sa.ForeignKeyConstraint(
            ["version_id"],
            ["network_versions.id"],
            name=op.f("network_edges_version_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("version_id", "edge", name=op.f("network_edges_pkey")),
    )
    op.create_index(
        "network_edges_line_idx", "network_edges", ["line"], unique=False, postgresql_using="gist"
    )
    op.create_table(
        "network_railways",
        sa.Column("version_id", sa.BigInteger(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("line", Shape("LINESTRING"), nullable=False),
        sa.ForeignKeyConstraint(
            ["version_id"],
            ["network_versions.id"],
            name=op.f("network_railways_version_id_fkey"),
            ondelete="CASCADE",
        ),
    )
    op.create_index(
        "network_railways_line_idx",
        "network_railways",
        ["line"],
        unique=False,
        postgresql_using="gist",
    )
    op.create_index(
        op.f("network_railways_version_id_idx"), "network_railways", ["version_id"], unique=False
    )
    op.create_table(
        "network_squares",
        sa.Column("square", sa.Integer(), nullable=False),
        sa.Column("version_id", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(
            ["version_id"],
            ["network_versions.id"],
            name=op.f("network_squares_version_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("square", "version_id", name=op.f("network_squares_pkey")),
    )
    op.create_index(
        op.f("network_squares_version_id_idx"), "network_squares", ["version_id"], unique=False
    )
    op.create_table(
        "network_stops",
        sa.Column("version_id", sa.BigInteger(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=True),
        sa.Column("point", Shape("POINT"), nullable=False),
        sa.ForeignKeyConstraint(
            ["version_id"],
            ["network_versions.id"],
            name=op.f("network_stops_version_id_fkey"),
            ondelete="CASCADE",
        ),
    )
    op.create_index(
        "network_stops_point_idx", "network_stops", ["point"], unique=False, postgresql_using="gist"
    )
    op.create_index(
        op.f("network_stops_version_id_idx"), "network_stops", ["version_id"], unique=False
    )
    op.create_table(
        "networks",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("name", sa.Text(), nullable=True),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("version_id", sa.BigInteger(), nullable=False),
        sa.Column("matched_version_id", sa.BigInteger(), nullable=False),
        sa.Column(
            "created_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
        ),
        sa.ForeignKeyConstraint(
            ["matched_version_id"],
            ["network_versions.id"],
            name=op.f("networks_matched_version_id_fkey"),
        ),
        sa.ForeignKeyConstraint(
            ["version_id"], ["network_versions.id"], name=op.f("networks_version_id_fkey")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("networks_pkey")),
        sa.UniqueConstraint("name", name=op.f("networks_name_key")),
    )
