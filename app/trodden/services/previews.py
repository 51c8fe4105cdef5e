"""The efforts that a segment would win and lose with another line."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

from more_itertools import chunked

from trodden.analysis.rulings import same_pass
from trodden.domain.activities import Activity
from trodden.domain.arrays import Floats
from trodden.services.efforts import match_loaded, match_stored, row_of, ruled, span_of
from trodden.store import activities, efforts
from trodden.store.database import Database, Row


@dataclass(frozen=True)
class Preview:
    kept: int
    won: list[dict[str, Any]]
    lost: list[dict[str, Any]]


def preview(db: Database, segment: Row, line: Floats, loaded: Sequence[Activity] = ()) -> Preview:
    """Against the efforts on show. `loaded` are activities that the caller has at hand."""
    with db.connect() as tx:
        shown = efforts.of_version(tx, segment.id, segment.board_version or segment.version)
        passing = activities.ids_passing(tx, line, segment.sport)
        concerned = {*passing, *(row.activity_id for row in shown)}
        rulings = efforts.rulings_on(tx, list(concerned))
    unclaimed = defaultdict(list)
    for row in shown:
        unclaimed[row.activity_id].append(row)
    others = sorted(concerned - {each.id for each in loaded})
    stored = (
        match_stored(db, segment, line, part) for part in chunked(others, activities.LOADED_AT_ONCE)
    )
    won = []
    for matches in chain([match_loaded(segment, line, loaded)], stored):
        for match, effort in ruled(matches, rulings):
            rows = unclaimed[match.activity.id]
            if same := [row for row in rows if same_pass(effort.span, span_of(row))]:
                rows.remove(same[0])
            else:
                won.append(row_of(match, effort))
    lost = [dict(row._mapping) for rows in unclaimed.values() for row in rows]
    return Preview(len(shown) - len(lost), won, lost)
