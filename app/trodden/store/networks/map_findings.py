"""What an audit of a map found. An audit is its job, and its findings go with that."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

import shapely
import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import ARRAY

from trodden.domain.access import MIN_ATHLETES_PUBLIC_PATH
from trodden.domain.maps import Finding, FindingKind
from trodden.store.activities.sources import is_backed, source_columns
from trodden.store.postgres import records
from trodden.store.postgres.database import (
    Condition,
    Tx,
    belongs_to,
    equal_where_given,
    metadata,
)
from trodden.store.postgres.geometry import Shape
from trodden.store.postgres.paging import Page, Paging, paged

map_findings = sa.Table(
    "map_findings",
    metadata,
    belongs_to("audit_id", "jobs.id", primary_key=True),
    sa.Column("rank", sa.Integer, primary_key=True),
    # Whether it draws on all fixes, and so is under no rule but that of deletion.
    sa.Column("raw", sa.Boolean, nullable=False),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("line", Shape("LINESTRING"), nullable=False),
    sa.Column("way_ids", ARRAY(sa.BigInteger), nullable=False),
    sa.Column("length_m", sa.Double, nullable=False),
    sa.Column("tracks", sa.Integer, nullable=False),
    sa.Column("athletes", sa.Integer, nullable=False),
    sa.Column("confidence", sa.Double, nullable=False),
    sa.Column("reason", sa.Text, nullable=False),
    sa.Column("offset_m", sa.Double),
    sa.Column("p_value", sa.Double),
    *source_columns(),
    sa.Index("map_findings_source_ids_idx", "source_ids", postgresql_using="gin"),
)
_c = map_findings.c


@dataclass(frozen=True)
class StoredFinding:
    audit_id: int
    rank: int
    raw: bool
    kind: FindingKind
    line: shapely.LineString
    way_ids: list[int]
    length_m: float
    tracks: int
    athletes: int
    confidence: float
    reason: str
    offset_m: float | None
    p_value: float | None
    source_ids: list[int]
    source_revisions: list[int]

    def finding(self) -> Finding:
        shared: dict[str, Any] = {
            each.name: getattr(self, each.name) for each in fields(Finding) if each.name in _c
        }
        shared["way_ids"] = tuple(self.way_ids)
        return Finding(**shared, lon_lat=shapely.get_coordinates(self.line), track_ids=())


def add(
    tx: Tx, audit_id: int, found: Sequence[Finding], revisions: Mapping[int, int], *, raw: bool
) -> None:
    """A finding's `track_ids` are its sources."""
    rows = [
        {name: value for name, value in vars(each).items() if name in _c}
        | {"audit_id": audit_id, "rank": rank, "raw": raw, "line": shapely.LineString(each.lon_lat)}
        | {"way_ids": list(each.way_ids), "source_ids": list(each.track_ids)}
        | {"source_revisions": [revisions[source] for source in each.track_ids]}
        for rank, each in enumerate(found, 1)
    ]
    if rows:
        tx.execute(map_findings.insert(), rows)


def _shown(audit_id: int, kind: FindingKind | None = None) -> list[Condition]:
    """Zones and visibility may have changed since the audit."""
    may_show = _c.raw | is_backed(map_findings, MIN_ATHLETES_PUBLIC_PATH)
    return [*equal_where_given(map_findings, audit_id=audit_id, kind=kind), may_show]


def page(tx: Tx, audit_id: int, kind: FindingKind | None, paging: Paging) -> Page[StoredFinding]:
    query = map_findings.select().where(*_shown(audit_id, kind))
    return paged(tx, StoredFinding, query, paging, _c.rank)


def every(tx: Tx, audit_id: int, kind: FindingKind | None) -> Sequence[StoredFinding]:
    query = map_findings.select().where(*_shown(audit_id, kind))
    return records.fetch(tx, StoredFinding, query.order_by(_c.rank))


def get(tx: Tx, audit_id: int, rank: int) -> StoredFinding:
    query = map_findings.select().where(*_shown(audit_id), _c.rank == rank)
    return records.get(tx, StoredFinding, query, f"finding {rank} in map audit {audit_id}")


def withdraw(tx: Tx, activity_ids: Sequence[int]) -> None:
    """Delete those that draw on these activities, unless enough other athletes back them."""
    keys = sa.select(_c.audit_id, _c.rank).where(_c.source_ids.overlap(list(activity_ids)))
    # Two athletes who leave at once must not each count on the other.
    tx.execute(keys.order_by(_c.audit_id, _c.rank).with_for_update())
    too_few = _c.raw | ~is_backed(map_findings, MIN_ATHLETES_PUBLIC_PATH, activity_ids)
    tx.execute(map_findings.delete().where(_c.source_ids.overlap(list(activity_ids)), too_few))
