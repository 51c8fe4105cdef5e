"""Driver totals."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "driver_month_sums",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("athlete", sa.Text(), nullable=False),
        sa.Column("month", sa.Integer(), nullable=False),
        sa.Column("totals", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("driver_month_sums_pkey")),
        sa.UniqueConstraint("athlete", "month", name=op.f("driver_month_sums_athlete_month_key")),
    )
    op.create_table(
        "driver_sums",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("athlete", sa.Text(), nullable=False),
        sa.Column("totals", sa.LargeBinary(), nullable=False),
        sa.Column("fuel_saving_l", sa.Double(), server_default="0", nullable=False),
        sa.Column("fuel_saving_percent", sa.Double(), server_default="0", nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("driver_sums_pkey")),
        sa.UniqueConstraint("athlete", name=op.f("driver_sums_athlete_key")),
    )
    op.create_table(
        "vehicle_sums",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("athlete", sa.Text(), nullable=False),
        sa.Column("vehicle", sa.Text(), nullable=False),
        sa.Column("totals", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("vehicle_sums_pkey")),
        sa.UniqueConstraint("athlete", "vehicle", name=op.f("vehicle_sums_athlete_vehicle_key")),
    )
    op.create_index(op.f("vehicle_sums_vehicle_idx"), "vehicle_sums", ["vehicle"], unique=False)
    op.create_table(
        "driver_trips",
        sa.Column("activity_id", sa.BigInteger(), nullable=False),
        sa.Column("athlete", sa.Text(), nullable=False),
        sa.Column("vehicle", sa.Text(), nullable=False),
        sa.Column("start_time", sa.DateTime(timezone=True), nullable=True),
        sa.Column("driving", sa.LargeBinary(), nullable=True),
        sa.Column("engine", sa.LargeBinary(), nullable=True),
        sa.Column("refusal_code", sa.Text(), nullable=True),
        sa.Column("refusal", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["activity_id"],
            ["activities.id"],
            name=op.f("driver_trips_activity_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("activity_id", name=op.f("driver_trips_pkey")),
    )
    op.create_index(
        "driver_trips_athlete_idx", "driver_trips", ["athlete", "start_time"], unique=False
    )
    op.create_index(
        "driver_trips_refused_idx",
        "driver_trips",
        ["athlete"],
        unique=False,
        postgresql_where=sa.text("refusal IS NOT NULL"),
    )
    op.create_index(op.f("driver_trips_vehicle_idx"), "driver_trips", ["vehicle"], unique=False)
