"""Times stored activities on segments' lines, and gives the efforts as rows. Stores nothing."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from trodden.analysis.efforts import find_efforts, find_efforts_along
from trodden.analysis.rulings import Ruled, Ruling, Span, same_pass, with_rulings
from trodden.domain.activities import Activity
from trodden.domain.arrays import Floats
from trodden.domain.efforts import Effort
from trodden.store.postgres.database import Tx
from trodden.store.segments import efforts, nearby, segments
from trodden.store.segments.efforts import StoredEffort
from trodden.store.segments.rulings import StoredRuling
from trodden.store.segments.segments import Segment


class Timing(NamedTuple):
    """What the matcher found in one activity, on one version of one segment."""

    activity: Activity
    segment_id: int
    version: int
    line: Floats
    found: Sequence[Effort]


def can_be_timed(activity: Activity) -> bool:
    return activity.track.dated and activity.track.lon_lat is not None


def along(segment: Segment, line: Floats, loaded: Sequence[Activity]) -> list[Timing]:
    """Many activities on one line for this segment."""
    timed = [each for each in loaded if can_be_timed(each) and each.sport == segment.sport]
    found = find_efforts_along(
        line, [each.track for each in timed], segment.sport, segment.corridor_m
    )
    return [
        Timing(activity, segment.id, segment.version, line, its)
        for activity, its in zip(timed, found, strict=True)
    ]


def on_their_way(
    tx: Tx, given: Sequence[Activity], rulings: Sequence[StoredRuling] = ()
) -> list[Timing]:
    """Each activity on the live lines that are near it, or on which it was granted an effort."""
    timed = {activity.id: activity for activity in given if can_be_timed(activity)}
    if not timed:
        return []
    wanted: defaultdict[int, set[tuple[int, int]]] = defaultdict(set)
    for near in nearby.live_versions(tx, list(timed.values())):
        wanted[near.activity_id].add((near.segment_id, near.version))
    for grant in (row for row in rulings if row.granted and row.activity_id in timed):
        for version in segments.live_versions(tx, grant.segment_id, timed[grant.activity_id].sport):
            wanted[grant.activity_id].add((grant.segment_id, version))
    courses = segments.courses(tx, list(set().union(*wanted.values()))) if wanted else {}
    timings = []
    for activity_id, unordered in wanted.items():
        activity, keys = timed[activity_id], sorted(unordered)
        lines, corridors_m = zip(*(courses[key] for key in keys), strict=True)
        found = find_efforts(lines, activity.track, activity.sport, corridors_m)
        timings += [
            Timing(activity, *key, line, its)
            for key, line, its in zip(keys, lines, found, strict=True)
        ]
    return timings


def ruled(
    timings: Sequence[Timing], rulings: Sequence[StoredRuling]
) -> Iterator[tuple[Timing, Ruled]]:
    """Each effort, as people have ruled on it."""
    by_pair = defaultdict(list)
    for row in rulings:
        ruling = Ruling(row.start_time_s, row.elapsed_s, row.flag, row.granted)
        by_pair[row.segment_id, row.activity_id].append(ruling)
    for timing in timings:
        its_rulings = by_pair[timing.segment_id, timing.activity.id]
        for each in with_rulings(timing.found, its_rulings, timing.line, timing.activity.track):
            yield timing, each


def rows_with_ids(
    tx: Tx,
    timings: Sequence[Timing],
    rulings: Sequence[StoredRuling] = (),
    earlier: Sequence[StoredEffort] = (),
) -> list[dict[str, Any]]:
    """An effort takes the id of the same pass in `earlier`, or on an older line.

    No id crosses the rim of a privacy zone, or it would tell that the pass went on inside.
    """
    if not (entries := list(ruled(timings, rulings))):
        return []
    lines = {(timing.activity.athlete, timing.segment_id, timing.version) for timing, _ in entries}
    lines |= {(row.athlete, row.segment_id, row.version) for row in earlier}
    versions = Counter(line[:2] for line in lines)
    in_zones = efforts.in_zones(tx, [line for line in lines if versions[line[:2]] > 1])
    known = defaultdict(list)
    for row in earlier:
        in_zone = (row.athlete, row.segment_id, row.version) in in_zones
        known[row.segment_id, row.activity_id, in_zone].append((span_of(row), row.id))
    keys = [f"{t.segment_id} {t.version} {t.activity.id} {e.span[0]:.3f}" for t, e in entries]
    rows: dict[tuple[int, int], dict[str, Any]] = {}
    for (timing, each), new_id in zip(entries, efforts.new_ids(tx, keys), strict=True):
        in_zone = (timing.activity.athlete, timing.segment_id, timing.version) in in_zones
        passes = known[timing.segment_id, timing.activity.id, in_zone]
        alike = (old_id for span, old_id in passes if same_pass(span, each.span))
        effort_id = next((old for old in alike if (old, timing.version) not in rows), new_id)
        passes.append((each.span, effort_id))
        rows[effort_id, timing.version] = {"id": effort_id, **row_of(timing, each)}
    return list(rows.values())


def span_of(effort: StoredEffort) -> Span:
    return effort.start_time.timestamp(), effort.elapsed_s


def row_of(timing: Timing, each: Ruled) -> dict[str, Any]:
    effort = each.effort
    return {
        "segment_id": timing.segment_id,
        "version": timing.version,
        "activity_id": timing.activity.id,
        "athlete": timing.activity.athlete,
        "start_time": datetime.fromtimestamp(round(effort.start_time_s, 3), UTC),
        # Rounded, so that equal rides tie whatever their dates.
        "elapsed_s": round(effort.elapsed_s, 2),
        "start_index": effort.start_index,
        "end_index": effort.end_index,
        # Their last digits would vary with the rest of the track, even inside a privacy zone.
        "progress": round(effort.progress, 4),
        "jump_quality": round(effort.jump_quality, 4),
        "flag": each.flag,
        "granted": each.granted,
    }
