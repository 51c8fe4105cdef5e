"""legs and transit stops."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

from trodden.store.postgres.geometry import Shape

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "transit_feeds",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("name", sa.Text(), nullable=True),
        sa.Column("stop_count", sa.Integer(), nullable=False),
        sa.Column(
            "created_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("transit_feeds_pkey")),
    )
    op.create_table(
        "transit_stops",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("feed_id", sa.BigInteger(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("point", Shape("POINT"), nullable=False),
        sa.ForeignKeyConstraint(
            ["feed_id"],
            ["transit_feeds.id"],
            name=op.f("transit_stops_feed_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("transit_stops_pkey")),
    )
    op.create_index(op.f("transit_stops_feed_id_idx"), "transit_stops", ["feed_id"], unique=False)
    op.create_index(
        "transit_stops_point_idx", "transit_stops", ["point"], unique=False, postgresql_using="gist"
    )
    op.create_table(
        "labelled_activities",
        sa.Column("activity_id", sa.BigInteger(), nullable=False),
        sa.Column("edition", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["activity_id"],
            ["activities.id"],
            name=op.f("labelled_activities_activity_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("activity_id", name=op.f("labelled_activities_pkey")),
    )
    op.create_table(
        "leg_corrections",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("activity_id", sa.BigInteger(), nullable=False),
        sa.Column("start_s", sa.Double(), nullable=False),
        sa.Column("end_s", sa.Double(), nullable=False),
        sa.Column("mode", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["activity_id"],
            ["activities.id"],
            name=op.f("leg_corrections_activity_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("leg_corrections_pkey")),
    )
    op.create_index(
        op.f("leg_corrections_activity_id_idx"), "leg_corrections", ["activity_id"], unique=False
    )
    op.create_table(
        "legs",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("activity_id", sa.BigInteger(), nullable=False),
        sa.Column("athlete", sa.Text(), nullable=False),
        sa.Column("trip", sa.Integer(), nullable=False),
        sa.Column("mode", sa.Text(), nullable=False),
        sa.Column("probability", sa.Double(), nullable=False),
        sa.Column("predicted", sa.Text(), nullable=False),
        sa.Column("corrected", sa.Boolean(), nullable=False),
        sa.Column("start_index", sa.Integer(), nullable=False),
        sa.Column("end_index", sa.Integer(), nullable=False),
        sa.Column("start_s", sa.Double(), nullable=False),
        sa.Column("end_s", sa.Double(), nullable=False),
        sa.Column("start_time", sa.DateTime(timezone=True), nullable=True),
        sa.Column("end_time", sa.DateTime(timezone=True), nullable=True),
        sa.Column("distance_m", sa.Double(), nullable=False),
        sa.Column("votes", postgresql.JSONB(astext_type=sa.Text()), nullable=False),
        sa.Column("features", postgresql.ARRAY(sa.Double()), nullable=False),
        sa.Column("line", Shape("LINESTRING"), nullable=False),
        sa.ForeignKeyConstraint(
            ["activity_id"],
            ["activities.id"],
            name=op.f("legs_activity_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("legs_pkey")),
        sa.UniqueConstraint("activity_id", "start_s", name=op.f("legs_activity_id_start_s_key")),
    )
    op.create_index("legs_athlete_idx", "legs", ["athlete", "start_time"], unique=False)
    op.create_index("legs_line_idx", "legs", ["line"], unique=False, postgresql_using="gist")
