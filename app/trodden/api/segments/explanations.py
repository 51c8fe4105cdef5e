from pydantic import Field

from trodden.api.http.overload import HEAVY
from trodden.api.http.params import Caller, Db, Id, QueryId
from trodden.api.http.routing import Router
from trodden.api.http.schemas import Out, PageOut
from trodden.services.segments import explanations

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


@router.get("/segments/{segment_id}/explain", dependencies=HEAVY)
def explain_match(segment_id: Id, activity_id: QueryId, db: Db, scope: Caller) -> ExplanationOut:
    """Why the activity matched, or where and why it did not."""
    return ExplanationOut.of(explanations.explain(db, scope, segment_id, activity_id))


@router.get("/activities/{activity_id}/near-misses", dependencies=HEAVY)
def list_near_misses(activity_id: Id, db: Db, scope: Caller) -> PageOut[ExplanationOut]:
    """The segments that it followed some way but has no effort on, the nearest first."""
    misses = explanations.near_misses(db, scope, activity_id)
    return PageOut(items=[ExplanationOut.of(miss) for miss in misses], next=None)
