"""Keeps efforts in step: when activities arrive or change, and when a segment's line does."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, NamedTuple

from more_itertools import chunked

from trodden.analysis.efforts import find_efforts, find_efforts_along
from trodden.analysis.rulings import Ruled, Ruling, same_pass, with_rulings
from trodden.domain.access import ADMIN
from trodden.domain.activities import Activity
from trodden.domain.arrays import Floats
from trodden.domain.efforts import Effort
from trodden.domain.errors import NotFound
from trodden.services import hooks
from trodden.services.jobs import Result, Run, job
from trodden.store import activities, efforts, geometry, locks, segments
from trodden.store.activities import LOADED_AT_ONCE
from trodden.store.database import Database, Row, Tx, among
from trodden.store.jobs import Priority


class Match(NamedTuple):
    """What the matcher found in one activity, on one version of one segment."""

    activity: Activity
    segment_id: int
    version: int
    line: Floats
    found: Sequence[Effort]


def can_be_timed(activity: Activity) -> bool:
    return activity.track.dated and activity.track.lon_lat is not None


@hooks.activities_added.listen
def time_new(tx: Tx, added: Sequence[Activity]) -> None:
    if rows := _rows(tx, _match_nearby(tx, added, rulings=[]), rulings=[], earlier=[]):
        efforts.add(tx, rows)
        ids = [row["id"] for row in rows]
        efforts.announce_saved(tx, efforts.with_ids(ids))
        efforts.announce_records(tx, ids)


@hooks.activities_changed.listen
def time_again(tx: Tx, changed: Sequence[Activity]) -> None:
    activity_ids = [activity.id for activity in changed]
    rulings, earlier = efforts.rulings_on(tx, activity_ids), efforts.of_activities(tx, activity_ids)
    rows = _rows(tx, _match_nearby(tx, changed, rulings), rulings, earlier)
    kept = {(row["id"], row["version"]) for row in rows}
    lost = [row.id for row in earlier if (row.id, row.version) not in kept]
    efforts.announce_deleted(tx, efforts.with_ids(lost))
    efforts.delete_of_activities(tx, activity_ids)
    efforts.add(tx, rows)
    altered = {row.id for row in set(efforts.of_activities(tx, activity_ids)) - set(earlier)}
    efforts.announce_saved(tx, efforts.with_ids([*altered, *lost]))


@hooks.activities_leaving.listen
def announce_leaving(tx: Tx, activity_ids: Sequence[int]) -> None:
    efforts.announce_deleted(tx, among(efforts.efforts.c.activity_id, activity_ids))


def start_matching(tx: Tx, segment: Row, priority: Priority = Priority.AWAITED) -> None:
    """Have the stored activities matched to the segment's line. The caller has changed lines."""
    if _candidates(tx, segment):
        queued = replace(match_segment, priority=priority).queue(
            tx, owner=segment.athlete, segment_id=segment.id, version=segment.version
        )
        segments.update(tx, segment.id, job_id=queued.id)
    else:
        efforts.switch_board(tx, segment.id, segment.version)


@job("match_segment", Priority.AWAITED)
def match_segment(run: Run, segment_id: int, version: int) -> Result:
    """Ends early, and well, if the segment is deleted or changed meanwhile."""
    with suppress(NotFound):
        with run.db.connect() as tx:
            segment = _still_at(tx, segment_id, version)
            candidates = _candidates(tx, segment)
        waiting = [each for each in candidates if each > (run.job.checkpoint or 0)]
        parts = list(chunked(waiting, LOADED_AT_ONCE)) or [[]]
        line = segments.line_of(segment)
        for part in parts:
            matches = match_stored(run.db, segment, line, part)
            with run.db.begin() as tx:
                (locks.change_lines if part is parts[-1] else locks.hold_lines)(tx)
                _still_at(tx, segment_id, version)
                _store_unless_timed(tx, segment, matches)
                if part is parts[-1]:
                    efforts.switch_board(tx, segment_id, version)
                    run.finish(tx, {"activities": len(candidates)}, total=len(candidates))
                else:
                    run.advance(tx, len(part), total=len(candidates), checkpoint=part[-1])
    return None


def match_stored(
    db: Database, segment: Row, line: Floats, activity_ids: Sequence[int]
) -> list[Match]:
    """The activities against a line for this segment, with no transaction open meanwhile."""
    with db.connect() as tx:
        loaded = activities.load(tx, ADMIN, activity_ids) if activity_ids else []
    return match_loaded(segment, line, loaded)


def match_loaded(segment: Row, line: Floats, loaded: Sequence[Activity]) -> list[Match]:
    timed = [each for each in loaded if can_be_timed(each) and each.sport == segment.sport]
    found = find_efforts_along(line, [each.track for each in timed], segment.sport)
    return [
        Match(activity, segment.id, segment.version, line, its)
        for activity, its in zip(timed, found, strict=True)
    ]


def _still_at(tx: Tx, segment_id: int, version: int) -> Row:
    segment = segments.get(tx, ADMIN, segment_id)
    if segment.version != version:
        raise NotFound("The segment has a newer line.")
    return segment


def _candidates(tx: Tx, segment: Row) -> list[int]:
    passing = activities.ids_passing(tx, segments.line_of(segment), segment.sport)
    return sorted({*passing, *efforts.activities_granted(tx, segment.id)})


def _store_unless_timed(tx: Tx, segment: Row, matches: Sequence[Match]) -> None:
    """An upload or an edit that raced with the job has already timed its own activity."""
    current = [each.id for each in activities.still_current(tx, [m.activity for m in matches])]
    earlier = efforts.of_activities(tx, current, segment.id)
    untimed = set(current) - {row.activity_id for row in earlier if row.version == segment.version}
    fresh = [match for match in matches if match.activity.id in untimed]
    efforts.add(tx, _rows(tx, fresh, efforts.rulings_on(tx, current), earlier))


def _match_nearby(tx: Tx, given: Sequence[Activity], rulings: Sequence[Row]) -> list[Match]:
    timed = {activity.id: activity for activity in given if can_be_timed(activity)}
    if not timed:
        return []
    searches = [
        (each.id, each.sport, geometry.degrees(activities.REACH_M, each.track.positions()))
        for each in timed.values()
    ]
    nearby: defaultdict[int, set[tuple[int, int]]] = defaultdict(set)
    for activity_id, segment_id, version in segments.live_versions_near(tx, searches):
        nearby[activity_id].add((segment_id, version))
    for grant in (row for row in rulings if row.granted and row.activity_id in timed):
        for segment_id, version, sport in segments.live_versions(tx, [grant.segment_id]):
            if sport == timed[grant.activity_id].sport:
                nearby[grant.activity_id].add((segment_id, version))
    lines = segments.lines(tx, list(set().union(*nearby.values()))) if nearby else {}
    matches = []
    for activity_id, unordered in nearby.items():
        activity, keys = timed[activity_id], sorted(unordered)
        found = find_efforts([lines[key] for key in keys], activity.track, activity.sport)
        matches += [
            Match(activity, *key, lines[key], its) for key, its in zip(keys, found, strict=True)
        ]
    return matches


def ruled(matches: Sequence[Match], rulings: Sequence[Row]) -> Iterator[tuple[Match, Ruled]]:
    """Each effort, as people have ruled on it."""
    by_pair = defaultdict(list)
    for row in rulings:
        ruling = Ruling(row.start_time_s, row.elapsed_s, row.flag, row.granted)
        by_pair[row.segment_id, row.activity_id].append(ruling)
    for match in matches:
        its_rulings = by_pair[match.segment_id, match.activity.id]
        for each in with_rulings(match.found, its_rulings, match.line, match.activity.track):
            yield match, each


def _rows(
    tx: Tx, matches: Sequence[Match], rulings: Sequence[Row], earlier: Sequence[Row]
) -> list[dict[str, Any]]:
    """An effort takes the id of the same pass in `earlier`, or on an older line."""
    if not (entries := list(ruled(matches, rulings))):
        return []
    known = defaultdict(list)
    for row in earlier:
        known[row.segment_id, row.activity_id].append((span_of(row), row.id))
    rows: dict[tuple[int, int], dict[str, Any]] = {}
    for (match, each), new_id in zip(entries, efforts.new_ids(tx, len(entries)), strict=True):
        passes = known[match.segment_id, match.activity.id]
        alike = (old_id for span, old_id in passes if same_pass(span, each.span))
        effort_id = next(
            (old_id for old_id in alike if (old_id, match.version) not in rows), new_id
        )
        passes.append((each.span, effort_id))
        rows[effort_id, match.version] = {"id": effort_id, **row_of(match, each)}
    return list(rows.values())


def span_of(effort: Row) -> tuple[float, float]:
    return effort.start_time.timestamp(), effort.elapsed_s


def row_of(match: Match, each: Ruled) -> dict[str, Any]:
    effort = each.effort
    return {
        "segment_id": match.segment_id,
        "version": match.version,
        "activity_id": match.activity.id,
        "athlete": match.activity.athlete,
        "start_time": datetime.fromtimestamp(round(effort.start_time_s, 3), UTC),
        # Rounded, so that equal rides tie whatever their dates.
        "elapsed_s": round(effort.elapsed_s, 2),
        "start_index": effort.start_index,
        "end_index": effort.end_index,
        "progress": effort.progress,
        "jump_quality": effort.jump_quality,
        "flag": each.flag,
        "granted": each.granted,
    }
