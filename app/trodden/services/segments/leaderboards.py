"""Efforts as people read them."""

from collections.abc import Sequence
from dataclasses import dataclass

from trodden.domain.access import Scope
from trodden.store.postgres.database import Database, transactional
from trodden.store.postgres.paging import Page, Paging
from trodden.store.segments import leaderboards, segments
from trodden.store.segments.leaderboards import Filters, RankedEffort, ShownEffort
from trodden.store.segments.segments import Segment


@dataclass(frozen=True)
class Leaderboard:
    items: Sequence[RankedEffort]
    next: str | None
    hidden: int
    segment_version: int | None


def leaderboard(
    db: Database, scope: Scope, segment_id: int, filters: Filters, paging: Paging
) -> Leaderboard:
    with db.connect().execution_options(isolation_level="REPEATABLE READ") as tx:
        segment = segments.get(tx, scope, segment_id)
        ranked = leaderboards.ranking(tx, scope, filters, paging)
        hidden = leaderboards.count_hidden(tx, scope, _countable(scope, segment, filters))
    return Leaderboard(ranked.items, ranked.next, hidden, segment.board_version)


def _countable(scope: Scope, segment: Segment, filters: Filters) -> Filters:
    """An athlete must not learn who went somewhere in private, or when.

    So their filters are ignored. And on a line that an athlete drew, perhaps up somebody's drive,
    only their own efforts count.
    """
    if scope.athlete is None:
        return filters
    return Filters(segment.id, athletes=[scope.athlete] if segment.drawn_by_athlete else None)


def page(db: Database, scope: Scope, filters: Filters, paging: Paging) -> Page[ShownEffort]:
    with db.connect() as tx:
        if filters.segment_id is not None:
            segments.get(tx, scope, filters.segment_id)
        return leaderboards.page(tx, scope, filters, paging)


get = transactional(leaderboards.get)
