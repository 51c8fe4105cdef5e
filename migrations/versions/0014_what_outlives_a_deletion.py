"""What must go with a deleted activity or athlete can be found, and what must stay does.

Repairs, jobs and the feed are mended for the deletions that have already happened.
"""

import json

import numpy as np
import sqlalchemy as sa
import zstandard
from alembic import op
from sqlalchemy.dialects.postgresql import ARRAY

revision = "0014"
down_revision = "0013"

WITHDRAWN = "Its lines were withdrawn, because an activity that they drew on has been deleted."


def upgrade() -> None:
    op.create_table(
        "athlete_deletions",
        sa.Column("digest", sa.Text, primary_key=True),
        sa.Column(
            "deleted_at",
            sa.DateTime(timezone=True),
            nullable=False,
            server_default=sa.func.clock_timestamp(),
        ),
    )
    _add_last_fix()
    _let_flags_outlive_activities()
    _add_sources_of_repairs()
    _withdraw_candidates()
    _add_batch_actions()
    _add_subjects_of_jobs()
    _announce_disowned_segments()


def _add_last_fix() -> None:
    op.add_column("activities", sa.Column("last_fix_s", sa.Double))
    op.execute("UPDATE activities SET last_fix_s = first_fix_s + elapsed_s WHERE crop IS NULL")
    tx = op.get_bind()
    cropped = "SELECT id FROM activities WHERE crop IS NOT NULL AND first_fix_s IS NOT NULL"
    for (activity_id,) in tx.exec_driver_sql(cropped).all():
        query = "SELECT fixes FROM activities WHERE id = %s"
        last_s = _last_time_s(tx.exec_driver_sql(query, (activity_id,)).scalar_one())
        query = "UPDATE activities SET last_fix_s = %s WHERE id = %s"
        tx.exec_driver_sql(query, (last_s, activity_id))


def _last_time_s(fixes: bytes) -> float:
    """Of stored fixes of version 1."""
    body = zstandard.decompress(fixes[1:])
    offset = 4 + int.from_bytes(body[:4], "little")
    header = json.loads(body[4:offset])
    for name, readings, first, kind in header["columns"]:
        offset += 0 if readings == header["count"] else (header["count"] + 7) // 8
        steps = np.frombuffer(body, kind, readings, offset)
        if name == "time_s":
            return float(first + int(steps.sum(dtype=np.int64))) / 1000
        offset += steps.nbytes
    raise ValueError("A dated activity has no times.")


def _let_flags_outlive_activities() -> None:
    table, key = "effort_rulings", "effort_rulings_activity_id_fkey"
    op.add_column(table, sa.Column("athlete", sa.Text))
    op.execute(f"UPDATE {table} SET athlete = a.athlete FROM activities a WHERE a.id = activity_id")
    op.alter_column(table, "athlete", nullable=False)
    op.create_index("effort_rulings_athlete_idx", table, ["athlete"])
    op.alter_column(table, "activity_id", nullable=True)
    op.drop_constraint(key, table)
    op.create_foreign_key(key, table, "activities", ["activity_id"], ["id"], ondelete="SET NULL")


def _add_sources_of_repairs() -> None:
    op.add_column("repairs", sa.Column("source_ids", ARRAY(sa.BigInteger)))
    op.execute(
        """
        UPDATE repairs SET source_ids = ARRAY(
            SELECT DISTINCT (pass ->> 0)::bigint
            FROM unnest(ARRAY['training', 'test']) AS role,
                json_array_elements(report -> role) AS pass
            ORDER BY 1
        )
        """
    )
    op.alter_column("repairs", "source_ids", nullable=False)
    op.create_index("repairs_source_ids_idx", "repairs", ["source_ids"], postgresql_using="gin")


def _withdraw_candidates() -> None:
    tx = op.get_bind()
    bereft = """
        SELECT r.id, count(DISTINCT a.athlete)
        FROM repairs r LEFT JOIN activities a ON a.id = ANY (r.source_ids)
        GROUP BY r.id HAVING count(a.id) < cardinality(r.source_ids)
    """
    for repair_id, athletes in tx.exec_driver_sql(bereft).all():
        query = "SELECT report FROM repairs WHERE id = %s"
        report = tx.exec_driver_sql(query, (repair_id,)).scalar_one()
        offered = report["candidates"]
        kept = [each for each in offered if athletes >= 5 and each["method"] != "medoid"]
        query = "UPDATE repairs SET report = %s::json WHERE id = %s"
        tx.exec_driver_sql(query, (json.dumps({**report, "candidates": kept}), repair_id))
        if offered and not kept:
            query = """
                UPDATE repairs SET best = NULL, reason = %s,
                    verdict = CASE state WHEN 'proposed' THEN 'too_few_passes' ELSE verdict END
                WHERE id = %s
            """
            tx.exec_driver_sql(query, (WITHDRAWN, repair_id))


def _add_batch_actions() -> None:
    """A line that came after its batch had ended was a person's choice."""
    op.add_column("repairs", sa.Column("batch_action", sa.Text))
    op.execute(
        """
        UPDATE repairs r SET batch_action = CASE WHEN EXISTS (
            SELECT FROM segment_versions back, jobs undo
            WHERE (back.segment_id, back.version) = (r.segment_id, r.segment_version + 2)
                AND back.cause = 'reverted'
                AND undo.kind = 'undo_batch_repair'
                AND (undo.args ->> 'batch_id')::bigint = r.batch_id
                AND back.created_at BETWEEN undo.created_at AND coalesce(undo.finished_at, now())
        ) THEN 'undone' ELSE 'applied' END
        FROM jobs batch, segment_versions v
        WHERE batch.id = r.batch_id AND (batch.args ->> 'apply')::boolean
            AND (r.verdict, r.state) = ('accept', 'accepted')
            AND (v.segment_id, v.version) = (r.segment_id, r.segment_version + 1)
            AND v.created_at <= coalesce(batch.finished_at, now())
        """
    )


def _add_subjects_of_jobs() -> None:
    """A series is known by an athlete's name, or by the id of an activity or a segment."""
    op.create_table(
        "job_subjects",
        sa.Column("job_id", sa.BigInteger, sa.ForeignKey("jobs.id", ondelete="CASCADE")),
        sa.Column("athlete", sa.Text, index=True),
        sa.PrimaryKeyConstraint("job_id", "athlete"),
    )
    keys = """
        WITH keys AS (
            SELECT id AS job_id,
                CASE jsonb_typeof(key) WHEN 'string' THEN key #>> '{}' END AS name,
                CASE jsonb_typeof(key) WHEN 'number' THEN key::bigint END AS line_id
            FROM jobs LEFT JOIN shape_requests ON job_id = id, jsonb_array_elements(
                jsonb_path_query_array(coalesce(result, '{}'), '$.items[*].id')
                || jsonb_path_query_array(coalesce(result, '{}'), '$.ids[*]')
                || coalesce(
                    substring(body FROM '"athlete"\\:("(?\\:[^"\\\\]|\\\\.)*")'), '[]'
                )::jsonb
            ) AS key
            WHERE kind = 'shapes' AND athlete IS NULL AND key <> 'null'
        ), owners AS (
            SELECT job_id, owner.* FROM keys LEFT JOIN LATERAL (
                (SELECT true AS found, athlete FROM activities WHERE athlete = keys.name LIMIT 1)
                UNION SELECT true, athlete FROM activities WHERE id = line_id
                UNION SELECT true, athlete FROM segments WHERE id = line_id
            ) AS owner ON true
        )
    """
    op.execute(f"{keys} DELETE FROM jobs USING owners WHERE id = job_id AND found IS NULL")
    op.execute(
        f"{keys} INSERT INTO job_subjects"
        " SELECT DISTINCT job_id, athlete FROM owners WHERE athlete IS NOT NULL"
    )


def _announce_disowned_segments() -> None:
    op.execute(
        """
        INSERT INTO events (kind, data)
        SELECT 'segment.saved', jsonb_build_object(
            'id', id, 'name', name, 'sport', sport, 'version', version,
            'visibility', visibility, 'external_id', external_id
        )
        FROM segments s
        WHERE athlete IS NULL AND NOT EXISTS (
            SELECT FROM events WHERE kind = 'segment.saved' AND data -> 'id' = to_jsonb(s.id)
        )
        ORDER BY id
        """
    )
