"""Why an activity did or did not match a segment."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from trodden.analysis.efforts import explain_each, shares_followed
from trodden.domain.access import Scope
from trodden.domain.activities import Activity
from trodden.store.activities import activities
from trodden.store.postgres.database import Database
from trodden.store.segments import leaderboards, nearby, segments
from trodden.store.segments.segments import Segment

# A near miss went through this share of the segment. Less is a road that merely crosses it.
NEAR_MISS_SHARE = 0.3
MAX_SEGMENTS_EXAMINED = 2000


def explain(db: Database, scope: Scope, segment_id: int, activity_id: int) -> dict[str, Any]:
    with db.connect() as tx:
        segment = segments.get(tx, scope, segment_id)
        activity = activities.load_one(tx, scope, activity_id)
    return _explained([segment], activity)[0]


def near_misses(db: Database, scope: Scope, activity_id: int) -> list[dict[str, Any]]:
    """The segments that the activity followed some way, but has no effort on. The nearest first."""
    with db.connect() as tx:
        activity = activities.load_one(tx, scope, activity_id)
        if activity.track.lon_lat is None:
            return []
        efforts = leaderboards.by_activity(tx, scope, [activity_id])[activity_id]
        beside = nearby.segments_beside(tx, scope, activity, MAX_SEGMENTS_EXAMINED)
    timed = {effort.segment_id for effort in efforts}
    untimed = [segment for segment in beside if segment.id not in timed]
    shares = shares_followed(map(segments.line_of, untimed), activity.track)
    ranked = sorted(zip(shares, untimed, strict=True), key=lambda pair: -pair[0])
    near = [segment for share, segment in ranked if share >= NEAR_MISS_SHARE]
    return [miss for miss in _explained(near, activity) if not miss["matched"]]


def _explained(these: Sequence[Segment], activity: Activity) -> list[dict[str, Any]]:
    corridors_m = [segment.corridor_m for segment in these]
    explanations = explain_each(map(segments.line_of, these), activity.track, corridors_m)
    return [
        {"segment_id": segment.id, "segment_name": segment.name}
        | asdict(found)
        | (_bar(segment, activity) if found.matched else {})
        for segment, found in zip(these, explanations, strict=True)
    ]


def _bar(segment: Segment, activity: Activity) -> dict[str, Any]:
    """What keeps an activity that follows the segment from being timed on it."""
    if activity.sport != segment.sport:
        detail = f"It follows the segment, but as `{activity.sport}` and not `{segment.sport}`."
        return {"matched": False, "reason": "other_sport", "detail": detail}
    if not activity.track.dated:
        detail = "It follows the segment, but its fixes have no dates."
        return {"matched": False, "reason": "no_times", "detail": detail}
    return {}
