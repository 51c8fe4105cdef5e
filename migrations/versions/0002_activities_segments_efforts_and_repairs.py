"""Activities, segments, efforts and repairs."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

from trodden.store.postgres.geometry import Shape

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.execute("CREATE SEQUENCE effort_ids")
    op.execute("CREATE SEQUENCE event_positions")
    op.create_table(
        "areas",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("athlete", sa.Text(), nullable=True),
        sa.Column("source", sa.Text(), nullable=True),
        sa.Column("geometry", Shape("GEOMETRY"), nullable=False),
        sa.Column(
            "created_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("areas_pkey")),
        sa.UniqueConstraint("source", name=op.f("areas_source_key")),
    )
    op.create_index(op.f("areas_athlete_idx"), "areas", ["athlete"], unique=False)
    op.create_index(
        "areas_geometry_idx", "areas", ["geometry"], unique=False, postgresql_using="gist"
    )
    op.create_table(
        "events",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("position", sa.BigInteger(), nullable=True),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("athlete", sa.Text(), nullable=True),
        sa.Column("data", postgresql.JSONB(astext_type=sa.Text()), nullable=False),
        sa.Column(
            "created_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("events_pkey")),
        sa.UniqueConstraint("position", name=op.f("events_position_key")),
    )
    op.create_index(op.f("events_athlete_idx"), "events", ["athlete"], unique=False)
    op.create_index(
        "events_unnumbered_idx",
        "events",
        ["id"],
        unique=False,
        postgresql_where=sa.text("position IS NULL"),
    )
    op.create_table(
        "files",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column(
            "created_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("files_pkey")),
    )
    op.create_table(
        "jobs",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("athlete", sa.Text(), nullable=True),
        sa.Column("parent_id", sa.BigInteger(), nullable=True),
        sa.Column("priority", sa.SmallInteger(), nullable=False),
        sa.Column("state", sa.Text(), server_default="queued", nullable=False),
        sa.Column("args", postgresql.JSONB(astext_type=sa.Text()), nullable=False),
        sa.Column(
            "checkpoint", postgresql.JSONB(none_as_null=True, astext_type=sa.Text()), nullable=True
        ),
        sa.Column("done", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("total", sa.BigInteger(), nullable=True),
        sa.Column(
            "result", postgresql.JSONB(none_as_null=True, astext_type=sa.Text()), nullable=True
        ),
        sa.Column(
            "error", postgresql.JSONB(none_as_null=True, astext_type=sa.Text()), nullable=True
        ),
        sa.Column("attempt", sa.Integer(), server_default="0", nullable=False),
        sa.Column("strikes", sa.Integer(), server_default="0", nullable=False),
        sa.Column(
            "created_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
        ),
        sa.Column("finished_at", sa.DateTime(timezone=True), nullable=True),
        sa.ForeignKeyConstraint(
            ["parent_id"], ["jobs.id"], name=op.f("jobs_parent_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("jobs_pkey")),
    )
    op.create_index(op.f("jobs_athlete_idx"), "jobs", ["athlete"], unique=False)
    op.create_index(op.f("jobs_parent_id_idx"), "jobs", ["parent_id"], unique=False)
    op.create_index("jobs_state_idx", "jobs", ["state", "id"], unique=False)
    op.create_table(
        "models",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("report", postgresql.JSONB(astext_type=sa.Text()), nullable=False),
        sa.Column("arrays", sa.LargeBinary(), nullable=False),
        sa.Column(
            "created_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("models_pkey")),
    )
    op.create_index(op.f("models_kind_idx"), "models", ["kind"], unique=False)
    op.create_table(
        "privacy_zones",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("athlete", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=True),
        sa.Column("lon", sa.Double(), nullable=False),
        sa.Column("lat", sa.Double(), nullable=False),
        sa.Column("radius_m", sa.Double(), nullable=False),
        sa.Column(
            "created_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("privacy_zones_pkey")),
    )
    op.create_index(op.f("privacy_zones_athlete_idx"), "privacy_zones", ["athlete"], unique=False)
    op.create_table(
        "tokens",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("digest", sa.LargeBinary(), nullable=False),
        sa.Column("athlete", sa.Text(), nullable=True),
        sa.Column("name", sa.Text(), nullable=True),
        sa.Column(
            "created_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("tokens_pkey")),
        sa.UniqueConstraint("digest", name=op.f("tokens_digest_key")),
    )
    op.create_index(op.f("tokens_athlete_idx"), "tokens", ["athlete"], unique=False)
    op.create_table(
        "activities",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("athlete", sa.Text(), nullable=False),
        sa.Column("vehicle", sa.Text(), nullable=False),
        sa.Column("sport", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=True),
        sa.Column("visibility", sa.Text(), nullable=False),
        sa.Column("external_id", sa.Text(), nullable=True),
        sa.Column("revision", sa.Integer(), server_default="1", nullable=False),
        sa.Column("start_time", sa.DateTime(timezone=True), nullable=True),
        sa.Column("fix_count", sa.Integer(), nullable=False),
        sa.Column("distance_m", sa.Double(), nullable=False),
        sa.Column("elapsed_s", sa.Double(), nullable=True),
        sa.Column("track_warnings", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.Column("crop", postgresql.ARRAY(sa.Integer()), nullable=True),
        sa.Column("file_warnings", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.Column("first_fix_s", sa.Double(), nullable=True),
        sa.Column("recorded_fixes", sa.Integer(), nullable=False),
        sa.Column("digest", sa.LargeBinary(), nullable=False),
        sa.Column("fixes", sa.LargeBinary(), nullable=False),
        sa.Column("file_id", sa.BigInteger(), nullable=False),
        sa.Column("job_id", sa.BigInteger(), nullable=True),
        sa.Column(
            "created_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
        ),
        sa.ForeignKeyConstraint(["file_id"], ["files.id"], name=op.f("activities_file_id_fkey")),
        sa.ForeignKeyConstraint(
            ["job_id"], ["jobs.id"], name=op.f("activities_job_id_fkey"), ondelete="SET NULL"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("activities_pkey")),
        sa.UniqueConstraint(
            "external_id", "athlete", name=op.f("activities_external_id_athlete_key")
        ),
    )
    op.create_index("activities_athlete_idx", "activities", ["athlete", "id"], unique=False)
    op.create_index(op.f("activities_file_id_idx"), "activities", ["file_id"], unique=False)
    op.create_index(op.f("activities_job_id_idx"), "activities", ["job_id"], unique=False)
    op.create_index(op.f("activities_start_time_idx"), "activities", ["start_time"], unique=False)
    op.create_index(
        "activities_twins_idx",
        "activities",
        ["athlete", "first_fix_s", "recorded_fixes"],
        unique=False,
    )
    op.create_index(op.f("activities_vehicle_idx"), "activities", ["vehicle"], unique=False)
    op.create_table(
        "file_chunks",
        sa.Column("file_id", sa.BigInteger(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["file_id"], ["files.id"], name=op.f("file_chunks_file_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("file_id", "position", name=op.f("file_chunks_pkey")),
    )
    op.create_table(
        "segments",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("sport", sa.Text(), nullable=False),
        sa.Column("athlete", sa.Text(), nullable=True),
        sa.Column("visibility", sa.Text(), nullable=False),
        sa.Column("external_id", sa.Text(), nullable=True),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("board_version", sa.Integer(), nullable=True),
        sa.Column("job_id", sa.BigInteger(), nullable=True),
        sa.Column("misfit_m", sa.Double(), nullable=True),
        sa.Column("footprint", Shape("MULTILINESTRING"), nullable=False),
        sa.Column(
            "created_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
        ),
        sa.ForeignKeyConstraint(
            ["job_id"], ["jobs.id"], name=op.f("segments_job_id_fkey"), ondelete="SET NULL"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("segments_pkey")),
        sa.UniqueConstraint(
            "external_id", "athlete", name=op.f("segments_external_id_athlete_key")
        ),
    )
    op.create_index(op.f("segments_athlete_idx"), "segments", ["athlete"], unique=False)
    op.create_index(
        "segments_external_id_of_admin_idx",
        "segments",
        ["external_id"],
        unique=True,
        postgresql_where=sa.text("athlete IS NULL"),
    )
    op.create_index(
        "segments_fit_idx",
        "segments",
        [sa.literal_column("coalesce(misfit_m, -1)"), "id"],
        unique=False,
    )
    op.create_index(
        "segments_footprint_idx", "segments", ["footprint"], unique=False, postgresql_using="gist"
    )
    op.create_index(op.f("segments_job_id_idx"), "segments", ["job_id"], unique=False)
    op.create_table(
        "activity_pieces",
        sa.Column("activity_id", sa.BigInteger(), nullable=False),
        sa.Column("line", Shape("LINESTRING"), nullable=False),
        sa.ForeignKeyConstraint(
            ["activity_id"],
            ["activities.id"],
            name=op.f("activity_pieces_activity_id_fkey"),
            ondelete="CASCADE",
        ),
    )
    op.create_index(
        op.f("activity_pieces_activity_id_idx"), "activity_pieces", ["activity_id"], unique=False
    )
    op.create_index(
        "activity_pieces_line_idx",
        "activity_pieces",
        ["line"],
        unique=False,
        postgresql_using="gist",
    )
    op.create_table(
        "effort_rulings",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("segment_id", sa.BigInteger(), nullable=False),
        sa.Column("activity_id", sa.BigInteger(), nullable=False),
        sa.Column("start_time_s", sa.Double(), nullable=False),
        sa.Column("elapsed_s", sa.Double(), nullable=False),
        sa.Column("flag", sa.Text(), nullable=True),
        sa.Column("granted", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["activity_id"],
            ["activities.id"],
            name=op.f("effort_rulings_activity_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["segment_id"],
            ["segments.id"],
            name=op.f("effort_rulings_segment_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("effort_rulings_pkey")),
    )
    op.create_index(
        op.f("effort_rulings_activity_id_idx"), "effort_rulings", ["activity_id"], unique=False
    )
    op.create_index(
        op.f("effort_rulings_segment_id_idx"), "effort_rulings", ["segment_id"], unique=False
    )
    op.create_table(
        "efforts",
        sa.Column("id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("segment_id", sa.BigInteger(), nullable=False),
        sa.Column("activity_id", sa.BigInteger(), nullable=False),
        sa.Column("athlete", sa.Text(), nullable=False),
        sa.Column("public", sa.Boolean(), nullable=False),
        sa.Column("start_time", sa.DateTime(timezone=True), nullable=False),
        sa.Column("elapsed_s", sa.Double(), nullable=False),
        sa.Column("start_index", sa.Integer(), nullable=False),
        sa.Column("end_index", sa.Integer(), nullable=False),
        sa.Column("progress", sa.Double(), nullable=False),
        sa.Column("jump_quality", sa.Double(), nullable=False),
        sa.Column("flag", sa.Text(), nullable=True),
        sa.Column("granted", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["activity_id"],
            ["activities.id"],
            name=op.f("efforts_activity_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["segment_id"],
            ["segments.id"],
            name=op.f("efforts_segment_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", "version", name=op.f("efforts_pkey")),
    )
    op.create_index(op.f("efforts_activity_id_idx"), "efforts", ["activity_id"], unique=False)
    op.create_index(
        "efforts_board_idx", "efforts", ["segment_id", "version", "elapsed_s"], unique=False
    )
    op.create_index(
        "efforts_history_idx",
        "efforts",
        ["athlete", "segment_id", "version", "elapsed_s"],
        unique=False,
    )
    op.create_table(
        "repairs",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("segment_id", sa.BigInteger(), nullable=False),
        sa.Column("segment_version", sa.Integer(), nullable=False),
        sa.Column("batch_id", sa.BigInteger(), nullable=True),
        sa.Column("state", sa.Text(), server_default="proposed", nullable=False),
        sa.Column("verdict", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("best", sa.Text(), nullable=True),
        sa.Column("p_value", sa.Double(), nullable=True),
        sa.Column("misfit_m", sa.Double(), nullable=True),
        sa.Column("evidence", sa.LargeBinary(), nullable=False),
        sa.Column("settled", sa.Boolean(), server_default="false", nullable=False),
        sa.Column("accepted_method", sa.Text(), nullable=True),
        sa.Column("report", postgresql.JSON(astext_type=sa.Text()), nullable=False),
        sa.Column(
            "created_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
        ),
        sa.ForeignKeyConstraint(
            ["batch_id"], ["jobs.id"], name=op.f("repairs_batch_id_fkey"), ondelete="SET NULL"
        ),
        sa.ForeignKeyConstraint(
            ["segment_id"],
            ["segments.id"],
            name=op.f("repairs_segment_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("repairs_pkey")),
    )
    op.create_index(op.f("repairs_batch_id_idx"), "repairs", ["batch_id"], unique=False)
    op.create_index("repairs_queue_idx", "repairs", ["state", "verdict", "id"], unique=False)
    op.create_index(op.f("repairs_segment_id_idx"), "repairs", ["segment_id"], unique=False)
    op.create_table(
        "segment_versions",
        sa.Column("segment_id", sa.BigInteger(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("cause", sa.Text(), nullable=False),
        sa.Column("length_m", sa.Double(), nullable=False),
        sa.Column("start_point", Shape("POINT"), nullable=False),
        sa.Column("end_point", Shape("POINT"), nullable=False),
        sa.Column("line", Shape("LINESTRING"), nullable=False),
        sa.Column("ele_m", postgresql.ARRAY(sa.Double()), nullable=True),
        sa.Column(
            "created_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
        ),
        sa.ForeignKeyConstraint(
            ["segment_id"],
            ["segments.id"],
            name=op.f("segment_versions_segment_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("segment_id", "version", name=op.f("segment_versions_pkey")),
    )
    op.create_index(
        "segment_versions_start_point_idx",
        "segment_versions",
        ["start_point"],
        unique=False,
        postgresql_using="gist",
    )
    # These are compressed already.
    op.execute("ALTER TABLE activities ALTER fixes SET STORAGE EXTERNAL")
    op.execute("ALTER TABLE file_chunks ALTER data SET STORAGE EXTERNAL")
