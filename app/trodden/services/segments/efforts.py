"""Keeps efforts in step with activities as they arrive, change and leave."""

from collections.abc import Collection, Sequence

from trodden.domain.access import ADMIN
from trodden.domain.activities import Activity
from trodden.services.segments import timing
from trodden.store.activities import activities
from trodden.store.postgres import locks, regions
from trodden.store.postgres.database import Tx
from trodden.store.postgres.locks import AthleteTx
from trodden.store.segments import effort_events, efforts, rulings, segments, standings

# A smaller difference is not worth an event to every app that mirrors the efforts.
SAME_TIME_S = 0.1


def time_new(tx: AthleteTx, added: Sequence[Activity]) -> None:
    timings = _still_live(tx, timing.on_their_way(tx, added))
    ruled = rulings.on_activities(tx, [each.id for each in added]) if timings else []
    if rows := timing.rows_with_ids(tx, timings, ruled):
        efforts.add(tx, rows)
        standings.refresh(tx, {(row["athlete"], row["segment_id"]) for row in rows})
        effort_events.uploaded(tx, [row["id"] for row in rows])


def time_again(tx: AthleteTx, changed: Sequence[Activity]) -> None:
    activity_ids = [activity.id for activity in changed]
    ruled = rulings.on_activities(tx, activity_ids)
    # An effort can be granted on a segment that the track never came near.
    granted = any(ruling.granted for ruling in ruled)
    regions.mark(tx, regions.EVERYWHERE if granted else regions.of_activities(changed))
    timings = timing.on_their_way(tx, changed, ruled)
    timings = _still_live(tx, timings, also_hold=efforts.segment_ids(tx, activity_ids))
    earlier = efforts.of_activities(tx, activity_ids)
    rows = timing.rows_with_ids(tx, timings, ruled, earlier)
    kept = {(row["id"], row["version"]) for row in rows}
    lost = [row.id for row in earlier if (row.id, row.version) not in kept]
    effort_events.leaving(tx, lost)
    efforts.delete_of_activities(tx, activity_ids)
    efforts.add(tx, rows)
    now = efforts.of_activities(tx, activity_ids)
    standings.refresh(tx, {(row.athlete, row.segment_id) for row in {*now} ^ {*earlier}})
    altered = {row.id for row in set(now) - set(earlier)}
    # One that was lost on the line being matched may still be on show.
    effort_events.saved(tx, [*altered, *lost])


def bring_up_to_date(tx: AthleteTx, stored: Sequence[Activity]) -> None:
    """Time them again if today's method finds other efforts, flags or times than are stored."""
    activity_ids = [activity.id for activity in stored]
    ruled = rulings.on_activities(tx, activity_ids)
    earlier = efforts.of_activities(tx, activity_ids)
    rows = timing.rows_with_ids(tx, timing.on_their_way(tx, stored, ruled), ruled, earlier)
    then_s = {(row.id, row.version, row.flag): row.elapsed_s for row in earlier}
    now_s = {(row["id"], row["version"], row["flag"]): row["elapsed_s"] for row in rows}
    if now_s.keys() != then_s.keys() or any(
        abs(now_s[key] - then_s[key]) > SAME_TIME_S for key in now_s
    ):
        time_again(tx, stored)


def _still_live(
    tx: Tx, timings: Sequence[timing.Timing], also_hold: Collection[int] = ()
) -> list[timing.Timing]:
    """Hold the timings' segments, and leave out lines that were replaced or deleted meanwhile."""
    live = segments.hold(tx, {*also_hold, *(each.segment_id for each in timings)})
    return [each for each in timings if (each.segment_id, each.version) in live]


def announce_leaving(tx: AthleteTx, activity_ids: Sequence[int]) -> None:
    boards = {(row.athlete, row.segment_id) for row in efforts.of_activities(tx, activity_ids)}
    segments.hold(tx, {segment_id for _, segment_id in boards})
    effort_events.activities_leaving(tx, activity_ids)
    standings.refresh(tx, boards, leaving=activity_ids)


def lock_efforts_of(tx: Tx, athlete: str) -> AthleteTx:
    """Lock the athlete, and hold off every job that would write or announce their efforts."""
    tx = locks.lock_athletes(tx, [athlete])
    theirs = activities.ids(tx, ADMIN, activities.Filters(athlete))
    activities.lock(tx, *theirs)
    segments.hold(tx, efforts.segment_ids(tx, theirs))
    return tx
