"""An admin's rulings on efforts: flags, overrulings and grants."""

from trodden.analysis.rulings import Span, same_pass
from trodden.domain.access import ADMIN
from trodden.domain.activities import Activity
from trodden.domain.errors import Conflict, InvalidInput
from trodden.services.activities.activities import lock_for_change
from trodden.services.segments.efforts import time_again
from trodden.services.segments.timing import can_be_timed, span_of
from trodden.store.activities import activities
from trodden.store.postgres.database import Database, Tx
from trodden.store.postgres.locks import AthleteTx
from trodden.store.segments import leaderboards, rulings, segments
from trodden.store.segments.leaderboards import ShownEffort


def set_flag(db: Database, effort_id: int, flag: str | None) -> ShownEffort:
    """Keep an effort off the leaderboard for this reason, or with None let it on."""
    with db.begin() as tx:
        tx, effort, activity = _locked(tx, effort_id)
        _rule(tx, effort.segment_id, activity, span_of(effort), flag=flag, granted=effort.granted)
        return leaderboards.get(tx, ADMIN, effort_id)


def withdraw(db: Database, effort_id: int) -> None:
    """The matcher's word stands again, so a granted effort goes."""
    with db.begin() as tx:
        tx, effort, activity = _locked(tx, effort_id)
        _forget(tx, effort.segment_id, activity, span_of(effort))
        time_again(tx, [activity])


def grant(db: Database, segment_id: int, activity_id: int, first: int, last: int) -> ShownEffort:
    """Count these fixes as an effort, whatever the matcher says."""
    with db.begin() as tx:
        tx, _ = lock_for_change(tx, ADMIN, activity_id)
        segment = segments.get(tx, ADMIN, segment_id)
        activity = activities.load_one(tx, ADMIN, activity_id)
        times = activity.track.time_s
        if times is None or not can_be_timed(activity) or activity.sport != segment.sport:
            raise Conflict(
                f"An effort here needs a `{segment.sport}` with positions and dates.",
                "not_timeable",
            )
        if not (first < last < len(times) and times[first] < times[last]):
            raise InvalidInput(
                f"The finish (`end_index`) must be later than the start (`start_index`), and among"
                f" the activity's {len(times)} fixes.",
                "invalid_range",
            )
        span = (float(times[first]), float(times[last] - times[first]))
        _rule(tx, segment_id, activity, span, flag=None, granted=True)
        return next(
            row
            for row in leaderboards.by_activity(tx, ADMIN, [activity_id])[activity_id]
            if row.segment_id == segment_id and same_pass(span, span_of(row))
        )


def _locked(tx: Tx, effort_id: int) -> tuple[AthleteTx, ShownEffort, Activity]:
    activity_id = leaderboards.get(tx, ADMIN, effort_id).activity_id
    tx, _ = lock_for_change(tx, ADMIN, activity_id)
    return tx, leaderboards.get(tx, ADMIN, effort_id), activities.load_one(tx, ADMIN, activity_id)


def _rule(
    tx: AthleteTx,
    segment_id: int,
    activity: Activity,
    span: Span,
    *,
    flag: str | None,
    granted: bool,
) -> None:
    _forget(tx, segment_id, activity, span)
    about = {"segment_id": segment_id, "activity_id": activity.id, "athlete": activity.athlete}
    ruling = {"start_time_s": span[0], "elapsed_s": span[1], "flag": flag, "granted": granted}
    rulings.add(tx, about | ruling)
    time_again(tx, [activity])


def _forget(tx: Tx, segment_id: int, activity: Activity, span: Span) -> None:
    earlier = [
        row.id
        for row in rulings.on_activities(tx, [activity.id])
        if row.segment_id == segment_id and same_pass(span, (row.start_time_s, row.elapsed_s))
    ]
    rulings.delete(tx, earlier)
