"""The efforts that a segment would win and lose with another line."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

from more_itertools import chunked

from trodden.analysis.rulings import same_pass
from trodden.domain.access import ADMIN
from trodden.domain.activities import Activity
from trodden.domain.arrays import Floats
from trodden.services.segments import timing
from trodden.store.activities import activities
from trodden.store.postgres.database import Database
from trodden.store.segments import efforts, nearby, rulings
from trodden.store.segments.efforts import StoredEffort
from trodden.store.segments.segments import Segment


@dataclass(frozen=True)
class Preview:
    kept: int
    won: list[dict[str, Any]]
    lost: list[StoredEffort]


def preview(
    db: Database, segment: Segment, line: Floats, loaded: Sequence[Activity] = ()
) -> Preview:
    """Against the efforts on show. `loaded` are activities that the caller has at hand."""
    with db.connect() as tx:
        shown = efforts.of_version(tx, segment.id, segment.board_version or segment.version)
        passing = nearby.activity_ids(tx, line, segment.sport)
        concerned = {*passing, *(row.activity_id for row in shown)}
        ruled = rulings.on_activities(tx, list(concerned))
    unclaimed = defaultdict(list)
    for row in shown:
        unclaimed[row.activity_id].append(row)
    won = []
    for chunk in chain([loaded], _in_chunks(db, concerned - {each.id for each in loaded})):
        for timed, effort in timing.ruled(timing.along(segment, line, chunk), ruled):
            rows = unclaimed[timed.activity.id]
            if same := [row for row in rows if same_pass(effort.span, timing.span_of(row))]:
                rows.remove(same[0])
            else:
                won.append(timing.row_of(timed, effort))
    lost = [row for rows in unclaimed.values() for row in rows]
    return Preview(len(shown) - len(lost), won, lost)


def _in_chunks(db: Database, activity_ids: set[int]) -> Iterator[list[Activity]]:
    for chunk in chunked(sorted(activity_ids), activities.LOADED_AT_ONCE):
        with db.connect() as tx:
            loaded = activities.load(tx, ADMIN, chunk)
        yield loaded
