"""The events of the feed of changes, as its readers and webhooks get them."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from trodden.domain.access import Visibility
from trodden.domain.track import Sport

EffortKind = Literal["effort.saved", "record.personal", "record.course"]
SegmentKind = Literal["segment.saved"]
ReferenceKind = Literal[
    "activity.saved",
    "activity.deleted",
    "segment.deleted",
    "effort.deleted",
    "repair.accepted",
    "repair.rejected",
]
Kind = Literal[EffortKind, SegmentKind, ReferenceKind]


class TimedPass(BaseModel):
    segment_id: int
    activity_id: int
    athlete: str
    start_time: datetime
    elapsed_s: float
    start_index: int | None = Field(description="Null in another athlete's effort.")
    end_index: int | None
    progress: float = Field(description="The share of the segment that it went through.")
    jump_quality: float = Field(description="Falls from 1 as it leaves the segment and returns.")
    flag: str | None = Field(
        description="Why it is off the leaderboard. Others read an admin's reason as `excluded`."
    )


class EffortState(TimedPass):
    id: int
    public: bool


class SegmentState(BaseModel):
    id: int
    name: str
    sport: Sport
    version: int
    visibility: Visibility
    external_id: str | None


class Reference(BaseModel):
    id: int
    segment_id: int | None = None


class _Event(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    position: int
    created_at: datetime


class EffortEvent(_Event):
    kind: EffortKind
    data: EffortState


class SegmentEvent(_Event):
    kind: SegmentKind
    data: SegmentState


class ReferenceEvent(_Event):
    kind: ReferenceKind
    data: Reference


FeedEvent = Annotated[EffortEvent | SegmentEvent | ReferenceEvent, Field(discriminator="kind")]
