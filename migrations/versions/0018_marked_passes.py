"""Passes over edges get flags, and traffic leaves out stays and guesses."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0018"
down_revision = "0017"

VIEWS = {
    # A match that is older than the flags has nulls for them. Its stays are told by their time.
    "gis_matched_edges": """
        SELECT m.activity_id, n.id AS network_id, p.position, a.athlete, a.sport, m.profile,
            e.edge, p.to_m >= p.from_m AS forward, e.way_id, e.name, e.highway,
            abs(p.to_m - p.from_m) AS length_m,
            CASE WHEN a.start_time IS NOT NULL THEN to_timestamp(nullif(p.enter_s, 'NaN')) END
                AS enter_time,
            nullif(p.exit_s - p.enter_s, 'NaN') AS duration_s,
            abs(p.to_m - p.from_m) / nullif(nullif(p.exit_s - p.enter_s, 'NaN'), 0) AS speed_mps,
            p.confidence,
            (CASE WHEN p.to_m >= p.from_m THEN cut.line ELSE ST_Reverse(cut.line) END)
                ::geometry(LineString, 4326) AS geom,
            p.flags & 1 > 0 AS wrong_way, p.flags & 2 > 0 AS banned_turn,
            p.flags & 4 > 0 AS no_access, p.flags & 8 > 0 AS guessed, p.flags & 16 > 0 AS at_stay,
            p.confidence >= 0.4 AND coalesce(
                p.flags & 24 = 0,
                p.exit_s = 'NaN' OR p.exit_s - p.enter_s < 300 + 2 * abs(p.to_m - p.from_m)
            ) AS is_traffic
        FROM matches m
        JOIN networks n ON n.matched_version_id = m.version_id
        JOIN activities a ON a.id = m.activity_id
        CROSS JOIN unnest(m.edges, m.from_m, m.to_m, m.enter_s, m.exit_s, m.confidence, m.flags)
            WITH ORDINALITY AS p (edge, from_m, to_m, enter_s, exit_s, confidence, flags, position)
        JOIN network_edges e ON (e.version_id, e.edge) = (m.version_id, p.edge)
        CROSS JOIN LATERAL (
            SELECT cosd(ST_YMin(e.line)) AS narrowing,
                least(least(p.from_m, p.to_m) / greatest(e.length_m, 0.01), 1 - 1e-6) AS low,
                least(greatest(p.from_m, p.to_m) / greatest(e.length_m, 0.01), 1) AS high
        ) AS share
        CROSS JOIN LATERAL (
            SELECT CASE WHEN low <= 0 AND high = 1 THEN e.line ELSE ST_Scale(
                ST_LineSubstring(
                    ST_Scale(e.line, narrowing, 1), greatest(low, 0), greatest(high, low + 1e-6)
                ),
                1 / narrowing, 1
            ) END AS line
        ) AS cut
    """,
    "gis_edge_traffic": """
        SELECT t.*, e.way_id, e.name, e.highway, e.length_m, e.geom
        FROM (
            SELECT network_id, edge, forward, profile,
                count(*) AS passes, count(DISTINCT athlete) AS athletes,
                percentile_cont(0.5) WITHIN GROUP (ORDER BY speed_mps) AS median_speed_mps,
                percentile_cont(0.85) WITHIN GROUP (ORDER BY speed_mps) AS p85_speed_mps
            FROM gis_matched_edges WHERE is_traffic GROUP BY network_id, edge, forward, profile
        ) AS t JOIN gis_edges e USING (network_id, edge)
    """,
}


def upgrade() -> None:
    flags = postgresql.ARRAY(sa.SmallInteger())
    op.add_column("matches", sa.Column("flags", flags, server_default="{}", nullable=False))
    for name, query in VIEWS.items():
        op.execute(f"CREATE OR REPLACE VIEW {name} AS {query}")
