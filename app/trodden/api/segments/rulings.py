from pydantic import Field

from trodden.api.http.params import Admin, Db, Id
from trodden.api.http.routing import Router
from trodden.api.http.schemas import BodyId, In, Index, Text
from trodden.api.segments.efforts import EffortOut
from trodden.services.segments import rulings

router = Router(prefix="/v1", tags=["efforts"])


class FlagIn(In):
    flag: Text | None = Field(description="A reason excludes the effort; null lets it count.")


class GrantIn(In):
    activity_id: BodyId
    start_index: Index
    end_index: Index


@router.patch("/efforts/{effort_id}")
def flag_effort(effort_id: Id, body: FlagIn, db: Db, _: Admin) -> EffortOut:
    """Exclude an effort, or overrule its flag. The ruling survives matching again."""
    return EffortOut.of(rulings.set_flag(db, effort_id, body.flag))


@router.post("/segments/{segment_id}/efforts", status_code=201)
def grant_effort(segment_id: Id, body: GrantIn, db: Db, _: Admin) -> EffortOut:
    """Count a stretch of an activity that did not match. The grant survives matching again."""
    granted = rulings.grant(db, segment_id, body.activity_id, body.start_index, body.end_index)
    return EffortOut.of(granted)


@router.delete("/efforts/{effort_id}/ruling", status_code=204)
def withdraw_ruling(effort_id: Id, db: Db, _: Admin) -> None:
    """Take back a flag, an overruling or a grant."""
    rulings.withdraw(db, effort_id)
