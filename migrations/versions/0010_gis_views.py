"""Views for analysts. Their columns are a promise: add to them, but rename and remove none."""

from alembic import op

revision = "0010"
down_revision = "0009"

VIEWS = {
    "gis_activities": """
        SELECT id, athlete, vehicle, sport, name, visibility, start_time, distance_m, elapsed_s,
            (SELECT ST_Collect(line) FROM activity_pieces WHERE activity_id = a.id)
                ::geometry(MultiLineString, 4326) AS geom
        FROM activities a
    """,
    "gis_segments": """
        SELECT s.id, s.name, s.sport, s.athlete, s.visibility, s.version, v.length_m, v.line AS geom
        FROM segments s JOIN segment_versions v ON (v.segment_id, v.version) = (s.id, s.version)
    """,
    "gis_efforts": """
        SELECT e.id, e.activity_id, e.athlete, s.sport, e.segment_id, s.name AS segment_name,
            e.start_time, e.elapsed_s, v.length_m, e.public, e.flag, v.line AS geom
        FROM efforts e
        JOIN segments s ON (s.id, s.board_version) = (e.segment_id, e.version)
        JOIN segment_versions v ON (v.segment_id, v.version) = (e.segment_id, e.version)
    """,
    "gis_legs": """
        SELECT id, activity_id, athlete, trip, mode, probability, corrected, start_time, end_time,
            end_s - start_s AS duration_s, distance_m, line AS geom
        FROM legs
    """,
    # A part of an edge is cut out with its longitudes narrowed, so that shares are of metres.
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
                ::geometry(LineString, 4326) AS geom
        FROM matches m
        JOIN networks n ON n.matched_version_id = m.version_id
        JOIN activities a ON a.id = m.activity_id
        CROSS JOIN unnest(m.edges, m.from_m, m.to_m, m.enter_s, m.exit_s, m.confidence)
            WITH ORDINALITY AS p (edge, from_m, to_m, enter_s, exit_s, confidence, position)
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
    "gis_edges": """
        SELECT n.id AS network_id, e.edge, e.way_id, e.name, e.highway, e.length_m, e.line AS geom
        FROM networks n JOIN network_edges e ON e.version_id = n.matched_version_id
    """,
    "gis_edge_traffic": """
        SELECT t.*, e.way_id, e.name, e.highway, e.length_m, e.geom
        FROM (
            SELECT network_id, edge, forward, profile,
                count(*) AS passes, count(DISTINCT athlete) AS athletes,
                percentile_cont(0.5) WITHIN GROUP (ORDER BY speed_mps) AS median_speed_mps,
                percentile_cont(0.85) WITHIN GROUP (ORDER BY speed_mps) AS p85_speed_mps
            FROM gis_matched_edges GROUP BY network_id, edge, forward, profile
        ) AS t JOIN gis_edges e USING (network_id, edge)
    """,
}


def upgrade() -> None:
    for name, query in VIEWS.items():
        op.execute(f"CREATE VIEW {name} AS {query}")
