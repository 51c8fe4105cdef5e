"""Each repair's report names the crops that its passes' indices count from.

A report that has none takes the crops that its activities have now.
"""

from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    # As json, not jsonb, so that the rest of a report keeps its order and its digits.
    op.execute(
        """
        UPDATE repairs SET report = (
            SELECT json_object_agg(key, value) FROM (
                SELECT key, value FROM json_each(report)
                UNION ALL
                SELECT 'crops', coalesce(json_object_agg(id, crop), '{}')
                FROM activities
                WHERE crop IS NOT NULL AND id IN (
                    SELECT (pass ->> 0)::bigint
                    FROM unnest(ARRAY['training', 'test']) AS role,
                        json_array_elements(report -> role) AS pass
                )
            ) AS members
        )
        WHERE report -> 'crops' IS NULL
        """
    )
