"""Running sums of each leaderboard's standings, by band of time.

A rank is the athletes of the faster bands, and a count within one band. A writer only adds rows,
with its differences, so that uploads on one segment never wait for each other. Readers sum them,
and a worker folds them into one row for each band.
"""

from typing import Any

import sqlalchemy as sa

from trodden.store.postgres.database import belongs_to, metadata

# A band's slowest time is about 1% more than its fastest.
BANDS_PER_E = 100
# `efforts` are public ones. `hidden` are private, and `in_zones` those of them that a zone hides.
SUMS = ("athletes", "efforts", "hidden", "in_zones")

counts = sa.Table(
    "board_counts",
    metadata,
    belongs_to("segment_id", "segments.id"),
    sa.Column("version", sa.Integer, nullable=False),
    sa.Column("band", sa.Integer, nullable=False),
    *(sa.Column(name, sa.Integer, nullable=False) for name in SUMS),
    sa.Column("folded", sa.Boolean, nullable=False, server_default="false"),
    sa.Index("board_counts_bands_idx", "segment_id", "version", "band"),
    sa.Index("board_counts_unfolded_idx", "segment_id", postgresql_where=sa.text("NOT folded")),
)


def band_of(elapsed_s: sa.ColumnElement[Any]) -> sa.ColumnElement[int]:
    return sa.cast(sa.func.floor(BANDS_PER_E * sa.func.ln(1 + elapsed_s)), sa.Integer)


def total(
    name: str, segment_id: Any, version: Any, *which: sa.ColumnElement[bool]
) -> sa.ScalarSelect[int]:
    which += (counts.c.segment_id == segment_id, counts.c.version == version)
    summed = sa.func.coalesce(sa.func.sum(counts.c[name]), 0)
    return sa.select(summed).where(*which).correlate_except(counts).scalar_subquery()
