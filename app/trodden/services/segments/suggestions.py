"""Finding suggested segments, and making segments of them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
from more_itertools import chunked

from trodden.analysis.suggestions import MIN_VOTERS, Path, Search, paths_of
from trodden.domain.access import ADMIN, MIN_ATHLETES_AVERAGED, Scope
from trodden.domain.arrays import Floats
from trodden.domain.errors import Conflict, NotFound, TooLarge
from trodden.domain.suggestions import Suggestion
from trodden.domain.track import Sport
from trodden.services.jobs import Result, Run, job
from trodden.services.segments import segments
from trodden.store.activities import activities, deletions, zones
from trodden.store.activities.sources import SourceActivity, travelled
from trodden.store.jobs import Job, Priority
from trodden.store.postgres import locks
from trodden.store.postgres.database import Database, Tx, transactional
from trodden.store.postgres.geometry import Box
from trodden.store.postgres.paging import Paging
from trodden.store.segments import suggestions
from trodden.store.segments.segments import Segment, line_of
from trodden.store.segments.suggestions import StoredSuggestion

# A search holds about 6 kB for each kilometre of one sport.
MAX_DISTANCE_M = 250_000_000.0
MAX_ACTIVITIES = 50_000

ENOUGH = f"{MIN_VOTERS} athletes with public activities, or {MIN_ATHLETES_AVERAGED} with any"


def start(db: Database, scope: Scope, filters: activities.Filters, most: int) -> Job:
    """For an athlete or, where the activities are several athletes', for everybody."""
    if not scope.is_admin:
        filters = replace(filters, athlete=scope.acting_as(filters.athlete))
    with db.begin() as tx:
        sources = _sources(tx, filters)
        athletes = {row.athlete for row in sources}
        owner = athletes.pop() if len(athletes) == 1 else filters.athlete
        locks.lock(tx, f"suggestions:{owner}")
        if other := suggestions.unfinished_job(tx, find_suggestions.name, owner):
            raise Conflict(f"Job {other} is already searching.", "search_under_way")
        ids = [row.id for row in sources]
        return find_suggestions.queue(
            tx, owner=owner, total=len(ids), activity_ids=ids, sport=filters.sport, most=most
        )


def _sources(tx: Tx, filters: activities.Filters) -> Sequence[SourceActivity]:
    sources = travelled(tx, filters, MAX_ACTIVITIES + 1)
    if len(sources) > MAX_ACTIVITIES or sum(row.distance_m for row in sources) > MAX_DISTANCE_M:
        raise TooLarge(
            f"A search may read {MAX_ACTIVITIES:,} activities and {MAX_DISTANCE_M / 1000:,.0f} km."
            " Narrow it to a sport, some dates or a smaller region (`sport`, `since`, `bbox`)."
        )
    return sorted(sources, key=lambda row: row.sport)


@job("find_suggestions", Priority.BULK)
@deletions.guarded()
def find_suggestions(run: Run, activity_ids: list[int], sport: Sport | None, most: int) -> Result:
    owner = run.job.athlete
    paths, revisions, public_ids = _read(run, activity_ids)
    athletes = {path.athlete for some in paths.values() for path in some}
    found = {each: _search(run, paths.pop(each), public_ids, each, most) for each in list(paths)}
    result = {"suggestions": sum(map(len, found.values())), "activities": len(activity_ids)}
    with run.db.begin() as tx:
        suggestions.delete_proposed(tx, owner, sport)
        for its_sport, best in found.items():
            for rank, each in enumerate(best, 1):
                suggestions.add(tx, owner, its_sport, _name(each, rank), each, revisions)
        too_few = owner is None and 0 < len(athletes) < MIN_ATHLETES_AVERAGED
        note = f"Public suggestions need {ENOUGH}. Name an athlete for their own."
        run.finish(
            tx,
            {
                **result,
                "athlete": owner,
                "note": note if too_few and not any(found.values()) else None,
            },
        )
    return None


def _read(
    run: Run, activity_ids: Sequence[int]
) -> tuple[dict[Sport, list[Path]], dict[int, int], set[int]]:
    """The paths of each sport, the revision of each activity, and which ones are public."""
    paths: defaultdict[Sport, list[Path]] = defaultdict(list)
    revisions, public_ids = {}, set()
    with run.db.begin() as tx:
        run.advance(tx, -run.job.done)
    for part in chunked(activity_ids, activities.LOADED_AT_ONCE):
        with run.db.begin() as tx:
            loaded = {each.id: each for each in activities.load(tx, ADMIN, part)}
            athletes = [each.athlete for each in loaded.values()]
            circles = zones.hidden_circles(tx, athletes) if run.job.athlete is None else {}
            run.advance(tx, len(part))
        for each in filter(None, map(loaded.get, part)):
            paths[each.sport] += paths_of(
                each.id, each.athlete, each.track, circles.get(each.athlete, ())
            )
            revisions[each.id] = each.revision
            if each.visibility == "public":
                public_ids.add(each.id)
    return {sport: some for sport, some in paths.items() if some}, revisions, public_ids


def _search(
    run: Run, paths: Sequence[Path], public_ids: set[int], sport: Sport, most: int
) -> list[Suggestion]:
    """For everybody, private paths count only in a crowd, and public ones are searched again."""
    owner = run.job.athlete
    public = [path for path in paths if path.activity_id in public_ids]
    rounds = [(paths, MIN_VOTERS)]
    if owner is None and len(public) < len(paths):
        rounds = [(paths, MIN_ATHLETES_AVERAGED), (public, MIN_VOTERS)]
    found: list[Suggestion] = []
    for some, min_voters in rounds:
        if not some or len(found) >= most:
            break
        search = Search(some, sport, shared=owner is None, min_voters=min_voters)
        settled = _settled_lines(run.db, owner, sport, _box_around(some))
        for line in chain(settled, [each.line for each in found]):
            search.exclude(line)
        for each in search.suggestions(most):
            found.append(each)
            with run.db.begin() as tx:
                run.advance(tx)
    return sorted(found, key=lambda each: (-each.athletes, -each.activities))[:most]


def _box_around(paths: Sequence[Path]) -> Box:
    corners = np.array([[path.lon_lat.min(axis=0), path.lon_lat.max(axis=0)] for path in paths])
    # About 100 m, for a segment that lies beside the outermost path.
    margin = 0.001
    low, high = corners.min(axis=(0, 1)) - margin, corners.max(axis=(0, 1)) + margin
    return Box(*low.tolist(), *high.tolist())


def _settled_lines(db: Database, owner: str | None, sport: Sport, box: Box) -> Iterator[Floats]:
    """The segments that there are, and the suggestions that were dismissed."""
    with db.connect() as tx:
        dismissed = suggestions.dismissed(tx, owner, sport)
    yield from map(line_of, dismissed)
    paging: Paging | None = Paging()
    while paging:
        with db.connect() as tx:
            found = suggestions.segments_beside(tx, owner, sport, box, paging)
        yield from map(line_of, found.items)
        paging = None if found.next is None else Paging(after=found.next)


def _name(found: Suggestion, rank: int) -> str:
    name = f"{found.kind.capitalize()} {rank}: {found.length_m / 1000:.1f} km"
    if found.kind == "climb" and found.rise_m is not None:
        return f"{name} at {found.rise_m / found.length_m:.0%}"
    return name


get = transactional(suggestions.get)
page = transactional(suggestions.page)


def update(
    db: Database, scope: Scope, suggestion_id: int, changes: Mapping[str, Any]
) -> StoredSuggestion:
    with db.begin() as tx:
        suggestions.get(tx, scope, suggestion_id)
        if changes:
            suggestions.update(tx, suggestion_id, **changes)
        return suggestions.get(tx, scope, suggestion_id)


def delete(db: Database, scope: Scope, suggestion_id: int) -> None:
    with db.begin() as tx:
        _take(tx, scope, [suggestion_id])


def accept(db: Database, scope: Scope, ids: Sequence[int]) -> list[Segment]:
    """Each becomes a segment: an athlete's a private one of theirs, and any other a public one."""
    with db.begin() as tx:
        if outdated := suggestions.outdated(tx, scope, ids, MIN_VOTERS):
            raise Conflict(
                f"Suggestion {outdated[0]} is no longer known to have behind it {ENOUGH}."
                " Activities or privacy zones may have changed. Search again.",
                "suggestion_outdated",
            )
        return [
            segments.add(
                tx, scope, segments.Details(row.name, row.sport, athlete=row.athlete), line_of(row)
            )
            for row in _take(tx, scope, ids)
        ]


def _take(tx: Tx, scope: Scope, ids: Sequence[int]) -> list[StoredSuggestion]:
    taken = {row.id: row for row in suggestions.take(tx, scope, ids)}
    if missing := [each for each in ids if each not in taken]:
        raise NotFound(f"There is no suggestion {missing[0]}.")
    return [taken[each] for each in dict.fromkeys(ids)]
