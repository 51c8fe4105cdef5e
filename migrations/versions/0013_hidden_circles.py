"""Privacy zones hide an off-centre circle, and a segment remembers that an athlete drew it."""

import hashlib
import math
import secrets

import numpy as np
import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"

HIDDEN = ("hidden_lon", "hidden_lat", "hidden_radius_m")
PLACE = """
    UPDATE privacy_zones SET hidden_radius_m = radius_m + 240, (hidden_lon, hidden_lat) = (
        SELECT ST_X(centre), ST_Y(centre)
        FROM geometry(ST_Project(geography(ST_Point(lon, lat, 4326)), :offset_m, :bearing)) centre
    ) WHERE id = :id
"""
HIDE_EFFORTS = """
    WITH hidden AS (
        UPDATE efforts e SET public = false FROM segment_versions v
        WHERE e.public AND (v.segment_id, v.version) = (e.segment_id, e.version) AND EXISTS (
            SELECT FROM privacy_zones z WHERE z.athlete = e.athlete AND ST_DWithin(
                geography(ST_Point(hidden_lon, hidden_lat, 4326)), geography(v.line),
                hidden_radius_m, false
            )
        ) RETURNING e.*
    )
    INSERT INTO events (kind, athlete, data)
    SELECT 'effort.saved', hidden.athlete, to_jsonb(hidden)
    FROM hidden JOIN segments s ON (s.id, s.board_version) = (hidden.segment_id, hidden.version)
"""
# Deleting an athlete took the owner off their public segments, and erased the events that told of
# their making.
MARK_DISOWNED = """
    UPDATE segments s SET drawn_by_athlete = true WHERE NOT EXISTS (
        SELECT FROM events e
        WHERE kind = 'segment.saved' AND (data ->> 'id')::bigint = s.id
            AND e.created_at = s.created_at
    )
"""


def upgrade() -> None:
    secret = op.create_table(
        "privacy_secret",
        sa.Column("id", sa.Integer(), primary_key=True, autoincrement=False),
        sa.Column("secret", sa.LargeBinary(), nullable=False),
    )
    for name in HIDDEN:
        op.add_column("privacy_zones", sa.Column(name, sa.Double()))
    tx = op.get_bind()
    if zones := tx.execute(sa.text("SELECT id, athlete, lon, lat FROM privacy_zones")).all():
        key = secrets.token_bytes(32)
        op.bulk_insert(secret, [{"id": 1, "secret": key}])
        tx.execute(sa.text(PLACE), [{"id": id_, **step(key, *zone)} for id_, *zone in zones])
        op.execute(HIDE_EFFORTS)
    for name in HIDDEN:
        op.alter_column("privacy_zones", name, nullable=False)
    op.add_column(
        "segments",
        sa.Column("drawn_by_athlete", sa.Boolean(), server_default="false", nullable=False),
    )
    op.execute("UPDATE segments SET drawn_by_athlete = true WHERE athlete IS NOT NULL")
    op.execute(MARK_DISOWNED)
    op.execute("DROP SEQUENCE effort_ids")


def step(secret: bytes, athlete: str, lon: float, lat: float) -> dict[str, float]:
    """The step that a new zone takes at this revision, so that one made again does not move."""
    digest = hashlib.sha256(secret).digest() + hashlib.sha512(secret + athlete.encode()).digest()
    waves = np.frombuffer(digest, "<u8").reshape(3, 4) / 2.0**63 - 1
    lon, lat = math.radians(lon), math.radians(lat)
    place = [math.cos(lat) * math.cos(lon), math.cos(lat) * math.sin(lon), math.sin(lat)]
    side, *phases = (math.pi * waves[:, 0] + waves[:, 1:] @ place * (6_371_000 / 2000)).tolist()
    turn, share = (abs(math.remainder(phase, math.tau)) / math.pi for phase in phases)
    bearing = side + math.radians(105) * (2 * turn - 1)
    offset_m = math.sqrt(110**2 + share * (200**2 - 110**2))
    return {"offset_m": offset_m, "bearing": bearing % math.tau}
