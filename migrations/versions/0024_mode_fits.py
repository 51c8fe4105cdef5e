"""What mode models have learnt, apart from their versions, and from which activities.

Earlier models learnt from private activities, for functions that have been replaced. Their versions
and reports stay, and the newest is fitted again when legs are next asked for.
"""

import sqlalchemy as sa
from alembic import op

revision = "0024"
down_revision = "0023"


def _key(name: str, target: str, *, primary_key: bool = True) -> sa.Column[int]:
    parent = sa.ForeignKey(target, ondelete="CASCADE")
    return sa.Column(name, sa.BigInteger(), parent, nullable=False, primary_key=primary_key)


def upgrade() -> None:
    op.create_table(
        "mode_fits",
        sa.Column("id", sa.BigInteger(), sa.Identity(), primary_key=True),
        _key("model_id", "models.id", primary_key=False),
        sa.Column("pooled", sa.Boolean(), nullable=False),
        sa.Column("arrays", sa.LargeBinary(), nullable=False),
    )
    op.create_table(
        "mode_fit_sources", _key("fit_id", "mode_fits.id"), _key("activity_id", "activities.id")
    )
    op.create_table(
        "athlete_mode_fits",
        _key("fit_id", "mode_fits.id"),
        sa.Column("athlete", sa.Text(), primary_key=True),
        sa.Column("arrays", sa.LargeBinary()),
        sa.Column("digest", sa.LargeBinary()),
    )
    for table, column in (
        ("mode_fits", "model_id"),
        ("mode_fit_sources", "activity_id"),
        ("athlete_mode_fits", "athlete"),
    ):
        op.create_index(f"{table}_{column}_idx", table, [column])
    op.execute("UPDATE models SET arrays = '' WHERE kind = 'modes'")
    op.execute("""
        UPDATE jobs SET args = '{"method": "network"}'
        WHERE kind = 'train_mode_model' AND finished_at IS NULL AND args ->> 'method' = 'forest'
    """)
