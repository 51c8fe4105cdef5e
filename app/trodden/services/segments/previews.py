"""What another line would do to a segment's efforts and its leaderboard."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

from more_itertools import chunked

from trodden.analysis.rulings import same_pass
from trodden.analysis.standings import Entry, Move, moves
from trodden.domain.access import ADMIN
from trodden.domain.activities import Activity
from trodden.domain.arrays import Floats
from trodden.services.segments import timing
from trodden.store.activities import activities, zones
from trodden.store.postgres.database import Database
from trodden.store.segments import efforts, nearby, rulings
from trodden.store.segments.efforts import StoredEffort
from trodden.store.segments.segments import Segment

# A preview lists those who are, or were, among this many first of the leaderboard.
LISTED_RANKS = 100


@dataclass(frozen=True)
class Preview:
    kept: int
    won: list[dict[str, Any]]
    lost: list[StoredEffort]
    # Of those that are kept, as they will be, with their `earlier_flag`.
    reflagged: list[dict[str, Any]]
    leaderboard: list[Move]
    rank_changes: int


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
    won, reflagged, entries = [], [], []
    for chunk in chain([loaded], _in_chunks(db, concerned - {each.id for each in loaded})):
        for timed, effort in timing.ruled(timing.along(segment, line, chunk), ruled):
            new, rows = timing.row_of(timed, effort), unclaimed[timed.activity.id]
            if same := [row for row in rows if same_pass(effort.span, timing.span_of(row))]:
                rows.remove(same[0])
                if same[0].flag != effort.flag:
                    reflagged.append({**new, "earlier_flag": same[0].flag})
            else:
                won.append(new)
            if effort.flag is None and timed.activity.visibility == "public":
                entries.append(_entry(new))
    lost = [row for rows in unclaimed.values() for row in rows]
    with db.connect() as tx:
        hidden = zones.athletes_touched(tx, list({each.athlete for each in entries}), line)
    board = moves(
        (_entry(vars(row)) for row in shown if row.public and row.flag is None),
        (each for each in entries if each.athlete not in hidden),
    )
    listed = [move for move in board if min(move.ranks) <= LISTED_RANKS]
    changes = sum(len(set(move.ranks)) > 1 for move in board)
    return Preview(len(shown) - len(lost), won, lost, reflagged, listed, changes)


def _entry(effort: dict[str, Any]) -> Entry:
    return Entry(*(effort[name] for name in Entry._fields))


def _in_chunks(db: Database, activity_ids: set[int]) -> Iterator[list[Activity]]:
    for chunk in chunked(sorted(activity_ids), activities.LOADED_AT_ONCE):
        with db.connect() as tx:
            loaded = activities.load(tx, ADMIN, chunk)
        yield loaded
