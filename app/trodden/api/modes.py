from datetime import datetime
from typing import Any

import shapely
from pydantic import Field, field_validator

from trodden.analysis.modes.model import DEFAULT_METHOD, Method
from trodden.api.http.overload import HEAVY
from trodden.api.http.params import Admin, Athlete, Caller, Dates, Db, Id, NewestFirst, Pages
from trodden.api.http.routing import Router
from trodden.api.http.schemas import In, JobOut, LineString, Out, PageOut
from trodden.domain.modes import Mode
from trodden.services.modes import mode_models, modes

router = Router(prefix="/v1", tags=["transport modes"])


class LegOut(Out):
    id: int
    activity_id: int
    trip: int = Field(description="Counts from 0 in each activity.")
    mode: Mode
    probability: float = Field(description="1 where a person has corrected the leg.")
    predicted: Mode = Field(description="What the model says, corrected or not.")
    corrected: bool
    start_time: datetime | None = Field(description="Null if the activity has no date.")
    end_time: datetime | None
    start_index: int = Field(description="Of its first fix in the activity's streams.")
    end_index: int
    duration_s: float
    distance_m: float
    votes: dict[str, list[Mode]] = Field(description="The modes that each function speaks for.")
    geometry: LineString = Field(validation_alias="line")

    @field_validator("geometry", mode="before")
    @classmethod
    def _as_geojson(cls, line: Any) -> LineString:
        points = shapely.get_coordinates(line)
        points[:, 0] -= 360 * (points[:, 0] / 360).round()
        return LineString.of(points)


class LabelIn(In):
    mode: Mode


class ModeTrainingIn(In):
    method: Method = DEFAULT_METHOD


@router.get("/activities/{activity_id}/legs", dependencies=HEAVY)
def list_legs(activity_id: Id, db: Db, scope: Caller, paging: Pages) -> PageOut[LegOut]:
    """In order of time. An activity without positions or times has none."""
    return PageOut[LegOut].of(modes.of_activity(db, scope, activity_id, paging))


@router.get("/athletes/{athlete:path}/legs", dependencies=HEAVY)
def list_athlete_legs(
    athlete: Athlete,
    db: Db,
    period: Dates,
    paging: Pages,
    newest_first: NewestFirst,
    mode: Mode | None = None,
) -> PageOut[LegOut]:
    """In order of time, over all the athlete's activities."""
    found = modes.of_athlete(db, athlete, paging, period.since, period.until, mode, newest_first)
    return PageOut[LegOut].of(found)


@router.get("/legs/{leg_id}")
def get_leg(leg_id: Id, db: Db, scope: Caller) -> LegOut:
    """One leg, by the model and the map that are now in use."""
    return LegOut.of(modes.get(db, scope, leg_id))


@router.put("/legs/{leg_id}/label")
def correct_leg(leg_id: Id, body: LabelIn, db: Db, scope: Caller) -> LegOut:
    """The correction wins over every model, and teaches the next one that is trained."""
    return LegOut.of(modes.correct(db, scope, leg_id, body.mode))


@router.delete("/legs/{leg_id}/label", status_code=204)
def delete_leg_correction(leg_id: Id, db: Db, scope: Caller) -> None:
    """The leg gets the model's mode again."""
    modes.uncorrect(db, scope, leg_id)


@router.post("/mode-models", status_code=202)
def train_mode_model(db: Db, _: Admin, body: ModeTrainingIn | None = None) -> JobOut:
    """Learn from stored activities: their motion, sports, sensors, the map and any corrections.

    It needs no labels. The result is `{model_id, legs, method}`. While the same training is under
    way, the answer is that job.
    """
    return JobOut.of(mode_models.queue(db, (body or ModeTrainingIn()).method))
