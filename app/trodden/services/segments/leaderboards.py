"""Efforts as people read them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from trodden.domain.access import Scope
from trodden.store.postgres.database import Database, snapshot, transactional
from trodden.store.postgres.paging import Page, Paging
from trodden.store.segments import leaderboards, ranks, segments, standings
from trodden.store.segments.leaderboards import Filters, ShownEffort


@dataclass(frozen=True)
class RankedEffort(ShownEffort):
    rank: int
    overall_rank: int


@dataclass(frozen=True)
class Leaderboard:
    items: Sequence[RankedEffort]
    next: str | None
    hidden: int
    segment_version: int | None


def leaderboard(
    db: Database,
    scope: Scope,
    segment_id: int,
    filters: Filters,
    paging: Paging,
    around: str | None = None,
) -> Leaderboard:
    """Each athlete's best public effort. Equal times share a rank, and the earlier is first."""
    with snapshot(db) as tx:
        segment = segments.get(tx, scope, segment_id)
        bests = ranks.page(tx, segment, filters, paging, around)
        times_s = [each.elapsed_s for each in bests.items]
        overall = in_club = ranks.of_page(tx, segment, filters, times_s)
        if filters.athletes is not None:
            overall = ranks.of_times(tx, segment, replace(filters, athletes=None), times_s)
        shown = leaderboards.by_ids(tx, scope, [each.id for each in bests.items])
        if scope.athlete is None:
            hidden = ranks.count_hidden(tx, segment, filters)
        else:
            hidden = ranks.count_hidden_from(tx, segment, scope.athlete)
    items = [
        RankedEffort(**vars(effort), rank=rank, overall_rank=overall_rank)
        for effort, rank, overall_rank in zip(shown, in_club, overall, strict=True)
    ]
    return Leaderboard(items, bests.next, hidden, segment.board_version)


def fold_counts(db: Database) -> None:
    while transactional(standings.fold_counts)(db):
        pass


def page(db: Database, scope: Scope, filters: Filters, paging: Paging) -> Page[ShownEffort]:
    with db.connect() as tx:
        if filters.segment_id is not None:
            segments.get(tx, scope, filters.segment_id)
        return leaderboards.page(tx, scope, filters, paging)


get = transactional(leaderboards.get)
