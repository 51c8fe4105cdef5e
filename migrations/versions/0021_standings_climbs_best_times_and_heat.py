"""Standings, climbs, best times and heat. The job `update_figures` fills in the last two."""

import sqlalchemy as sa
from alembic import op

revision = "0021"
down_revision = "0020"

STANDINGS = """
    INSERT INTO standings (
        athlete, segment_id, version, record_id, elapsed_s, start_s, effort_id, efforts, hidden,
        in_zones
    )
    SELECT athlete, segment_id, version, record[3], best[1], best[2], best[3], efforts, hidden,
        CASE WHEN hidden > 0 AND EXISTS (
            SELECT FROM privacy_zones z WHERE z.athlete = each.athlete AND ST_DWithin(
                ST_Point(hidden_lon, hidden_lat, 4326)::geography, line::geography,
                hidden_radius_m, false
            )
        ) THEN hidden ELSE 0 END
    FROM (
        SELECT e.athlete, segment_id, e.version,
            min(place) AS record, min(place) FILTER (WHERE public) AS best,
            count(*) FILTER (WHERE public) AS efforts, count(*) FILTER (WHERE NOT public) AS hidden
        FROM efforts e JOIN segments s ON s.id = segment_id AND board_version = e.version,
            LATERAL (
                SELECT ARRAY[elapsed_s, extract(epoch FROM start_time), e.id]::float8[] AS place
            ) AS p
        WHERE flag IS NULL GROUP BY 1, 2, 3
    ) AS each JOIN segment_versions USING (segment_id, version);
    INSERT INTO board_counts (segment_id, version, band, athletes, efforts, hidden, in_zones)
    SELECT segment_id, version, coalesce(floor(100 * ln(1 + elapsed_s)), 0),
        count(effort_id), sum(efforts), sum(hidden), sum(in_zones)
    FROM standings GROUP BY 1, 2, 3
"""
QUEUE = """
    WITH job AS (
        INSERT INTO jobs (kind, priority, args, total)
        SELECT 'measure_climbs', 0, '{}', count(*)
        FROM segment_versions WHERE ele_m IS NOT NULL HAVING count(*) > 0
        RETURNING id, kind
    )
    INSERT INTO procrastinate_jobs (queue_name, task_name, args)
    SELECT 'BULK', kind, jsonb_build_object('job_id', id) FROM job
"""


def upgrade() -> None:
    op.create_table(
        "heat_sums",
        sa.Column("athlete", sa.Text(), nullable=False),
        sa.Column("block", sa.Integer(), nullable=False),
        sa.Column("layer", sa.Text(), nullable=False),
        sa.Column("period", sa.Integer(), nullable=False),
        sa.Column("sport", sa.Text(), nullable=False),
        sa.Column("cells", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint(
            "athlete", "block", "layer", "period", "sport", name=op.f("heat_sums_pkey")
        ),
    )
    op.create_table(
        "best_times",
        sa.Column("activity_id", sa.BigInteger(), nullable=False),
        sa.Column("distance_m", sa.Double(), nullable=False),
        sa.Column("athlete", sa.Text(), nullable=False),
        sa.Column("sport", sa.Text(), nullable=False),
        sa.Column("elapsed_s", sa.Double(), nullable=False),
        sa.Column("start_time", sa.DateTime(timezone=True), nullable=True),
        sa.Column("start_index", sa.Integer(), nullable=False),
        sa.Column("end_index", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["activity_id"],
            ["activities.id"],
            name=op.f("best_times_activity_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("activity_id", "distance_m", name=op.f("best_times_pkey")),
    )
    op.create_index(
        "best_times_records_idx",
        "best_times",
        ["athlete", "sport", "distance_m", "elapsed_s", "start_time"],
        unique=False,
    )
    op.create_table(
        "board_counts",
        sa.Column("segment_id", sa.BigInteger(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("band", sa.Integer(), nullable=False),
        sa.Column("athletes", sa.Integer(), nullable=False),
        sa.Column("efforts", sa.Integer(), nullable=False),
        sa.Column("hidden", sa.Integer(), nullable=False),
        sa.Column("in_zones", sa.Integer(), nullable=False),
        sa.Column("folded", sa.Boolean(), server_default="false", nullable=False),
        sa.ForeignKeyConstraint(
            ["segment_id"],
            ["segments.id"],
            name=op.f("board_counts_segment_id_fkey"),
            ondelete="CASCADE",
        ),
    )
    op.create_index(
        "board_counts_bands_idx", "board_counts", ["segment_id", "version", "band"], unique=False
    )
    op.create_index(
        "board_counts_unfolded_idx",
        "board_counts",
        ["segment_id"],
        unique=False,
        postgresql_where=sa.text("NOT folded"),
    )
    op.create_table(
        "heat_traces",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("activity_id", sa.BigInteger(), nullable=True),
        sa.Column("athlete", sa.Text(), nullable=False),
        sa.Column("public", sa.Boolean(), nullable=False),
        sa.Column("sport", sa.Text(), nullable=False),
        sa.Column("day", sa.Date(), nullable=True),
        sa.Column("first_cell", sa.BigInteger(), nullable=False),
        sa.Column("last_cell", sa.BigInteger(), nullable=False),
        sa.Column("cells", sa.LargeBinary(), nullable=False),
        sa.Column("folded", sa.Boolean(), server_default="false", nullable=False),
        sa.ForeignKeyConstraint(
            ["activity_id"],
            ["activities.id"],
            name=op.f("heat_traces_activity_id_fkey"),
            ondelete="SET NULL",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("heat_traces_pkey")),
    )
    op.create_index(
        op.f("heat_traces_activity_id_idx"), "heat_traces", ["activity_id"], unique=False
    )
    op.create_index(op.f("heat_traces_athlete_idx"), "heat_traces", ["athlete"], unique=False)
    op.create_index(
        "heat_traces_waiting_idx",
        "heat_traces",
        ["id"],
        unique=False,
        postgresql_where=sa.text("NOT folded OR activity_id IS NULL"),
    )
    op.create_table(
        "standings",
        sa.Column("athlete", sa.Text(), nullable=False),
        sa.Column("segment_id", sa.BigInteger(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("record_id", sa.BigInteger(), nullable=False),
        sa.Column("elapsed_s", sa.Double(), nullable=True),
        sa.Column("start_s", sa.Double(), nullable=True),
        sa.Column("effort_id", sa.BigInteger(), nullable=True),
        sa.Column("efforts", sa.Integer(), nullable=False),
        sa.Column("hidden", sa.Integer(), nullable=False),
        sa.Column("in_zones", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["segment_id"],
            ["segments.id"],
            name=op.f("standings_segment_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("athlete", "segment_id", "version", name=op.f("standings_pkey")),
    )
    op.create_index(
        "standings_board_idx",
        "standings",
        ["segment_id", "version", "elapsed_s", "start_s", "effort_id"],
        unique=False,
    )
    op.create_index(
        "efforts_dates_idx",
        "efforts",
        ["segment_id", "version", "start_time"],
        postgresql_include=["athlete", "elapsed_s", "public"],
        postgresql_where=sa.text("flag IS NULL"),
    )
    op.add_column("segment_versions", sa.Column("ascent_m", sa.Double(), nullable=True))
    op.add_column("segment_versions", sa.Column("descent_m", sa.Double(), nullable=True))
    op.add_column("segment_versions", sa.Column("grade", sa.Double(), nullable=True))
    op.add_column("segment_versions", sa.Column("max_grade", sa.Double(), nullable=True))
    op.add_column("segment_versions", sa.Column("category", sa.Text(), nullable=True))
    op.create_index(
        "segment_versions_nearest_idx",
        "segment_versions",
        [sa.literal_column("geography(start_point)")],
        unique=False,
        postgresql_using="gist",
    )
    op.add_column(
        "segments", sa.Column("effort_count", sa.Integer(), server_default="0", nullable=False)
    )
    op.add_column(
        "segments", sa.Column("athlete_count", sa.Integer(), server_default="0", nullable=False)
    )
    op.create_index(
        "segments_popular_idx", "segments", ["athlete_count", "effort_count", "id"], unique=False
    )
    op.execute(STANDINGS)
    op.execute(QUEUE)
