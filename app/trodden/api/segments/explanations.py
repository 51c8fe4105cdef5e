from pydantic import Field

from trodden.api.http.overload import HEAVY
from trodden.api.http.params import Caller, Db, Id, QueryId
from trodden.api.http.routing import Router
from trodden.api.http.schemas import Out, PageOut
from trodden.api.segments.segments import ChosenDetail, SegmentOut
from trodden.domain.track import Sport
from trodden.services.segments import explanations, lists

router = Router(prefix="/v1", tags=["efforts"])


class ExplanationOut(Out):
    segment_id: int
    segment_name: str
    matched: bool
    reason: str
    detail: str
    progress: float
    along_m: float | None = Field(description="Where on the segment it went wrong.")
    lon: float | None
    lat: float | None
    track_index: int | None
    offset_m: float | None


class SegmentAlongOut(SegmentOut):
    start_index: int = Field(description="The activity's point at which the segment starts.")
    end_index: int
    start_m: float = Field(description="How far along the activity it starts.")
    end_m: float


@router.get("/activities/{activity_id}/segments", dependencies=HEAVY)
def list_segments_along(
    activity_id: Id, db: Db, scope: Caller, detail: ChosenDetail, sport: Sport | None = None
) -> PageOut[SegmentAlongOut]:
    """The segments that it follows from start to finish, in order, once for each time.

    It needs no times, so it may be a planned route. A plan gets the segments of every sport, and a
    recording those of its own, unless `sport` is given.
    """
    found = lists.along(db, scope, activity_id, sport)
    items = [
        SegmentAlongOut.of(vars(each) | dict(detail.of(each.segment, scope))) for each in found
    ]
    return PageOut(items=items, next=None)


@router.get("/segments/{segment_id}/explain", dependencies=HEAVY)
def explain_match(segment_id: Id, activity_id: QueryId, db: Db, scope: Caller) -> ExplanationOut:
    """Why the activity matched, or where and why it did not."""
    return ExplanationOut.of(explanations.explain(db, scope, segment_id, activity_id))


@router.get("/activities/{activity_id}/near-misses", dependencies=HEAVY)
def list_near_misses(activity_id: Id, db: Db, scope: Caller) -> PageOut[ExplanationOut]:
    """The segments that it followed some way but has no effort on, the nearest first."""
    misses = explanations.near_misses(db, scope, activity_id)
    return PageOut(items=[ExplanationOut.of(miss) for miss in misses], next=None)
