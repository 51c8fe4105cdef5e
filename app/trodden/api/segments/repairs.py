from datetime import datetime
from typing import Annotated, Any, Literal

from fastapi import Depends, Query
from pydantic import Field, model_validator

from trodden.api.http.overload import HEAVY
from trodden.api.http.params import Admin, Caller, Db, Id, NewestFirst, OptionalId, Pages
from trodden.api.http.routing import Router
from trodden.api.http.schemas import In, LineString, Out, PageOut
from trodden.api.segments.efforts import PreviewOut
from trodden.api.segments.segments import SegmentOut
from trodden.domain.repair import AverageMethod, Method, Validation, Verdict
from trodden.library.repair import average
from trodden.services.repair import repairs
from trodden.store.segments.repairs import BatchAction, Filters, Proposal, State

router = Router(prefix="/v1", tags=["repairs"])


class RepairIn(In):
    """One set of defaults serves all segments."""


class AcceptIn(In):
    method: Method | None = Field(None, description="By default, the best.")


class AverageIn(In):
    lines: list[LineString] = Field(min_length=1, max_length=1000)
    method: AverageMethod | None = Field(None, description="By default, `robust`.")


class AverageOut(Out):
    geometry: LineString


class CandidateOut(Out):
    method: Method
    geometry: LineString
    validation: Validation


class RepairOut(Out):
    id: int
    segment_id: int
    segment_name: str
    segment_version: int
    batch_id: int | None
    batch_action: BatchAction | None = Field(description="Null unless the batch accepted it.")
    state: State
    verdict: Verdict
    reason: str
    best: Method | None
    accepted_method: Method | None
    p_value: float | None = Field(description="Of the cross-validation, over all folds.")
    misfit_m: float | None
    original: CandidateOut
    candidates: list[CandidateOut]
    training_activity_ids: list[int]
    test_activity_ids: list[int]
    created_at: datetime

    @model_validator(mode="before")
    @classmethod
    def _from_row(cls, source: Any) -> Any:
        if not isinstance(source, Proposal):
            return source
        ids = {
            f"{role}_activity_ids": sorted({each[0] for each in source.report[role]})
            for role in ("training", "test")
        }
        return {**vars(source), **source.report, **ids}


class PassOut(Out):
    activity_id: int
    role: Literal["training", "test"]
    geometry: LineString


class OffsetsOut(Out):
    along_m: list[float] = Field(description="Along the original.")
    offset_m: list[float] = Field(description="How far to its left the candidate lies there.")


async def _filters(
    segment_id: OptionalId = None,
    batch_id: OptionalId = None,
    state: State | None = None,
    verdict: Verdict | None = None,
    current: Annotated[
        bool, Query(description="Only each segment's newest, and only if its line is unchanged.")
    ] = False,
) -> Filters:
    return Filters(segment_id, batch_id, state, verdict, current)


@router.post("/segments/{segment_id}/repairs", status_code=201, dependencies=HEAVY)
def propose_repair(segment_id: Id, db: Db, _: Admin, body: RepairIn | None = None) -> RepairOut:
    """Build candidate lines and test them on held-out passes. The segment stays as it is."""
    return RepairOut.of(repairs.propose(db, segment_id))


@router.get("/segments/{segment_id}/repairs")
def list_segment_repairs(
    segment_id: Id, db: Db, _: Admin, paging: Pages, newest_first: NewestFirst
) -> PageOut[RepairOut]:
    """Every proposal for this segment, whether a person's or a batch's, decided or not."""
    found = repairs.page(db, Filters(segment_id), paging, newest_first=newest_first)
    return PageOut[RepairOut].of(found)


@router.get("/repairs")
def list_repairs(
    db: Db,
    _: Admin,
    filters: Annotated[Filters, Depends(_filters)],
    paging: Pages,
    newest_first: NewestFirst,
) -> PageOut[RepairOut]:
    """The review queue is `?verdict=review&state=proposed&current=true`."""
    return PageOut[RepairOut].of(repairs.page(db, filters, paging, newest_first=newest_first))


@router.get("/repairs/{repair_id}")
def get_repair(repair_id: Id, db: Db, _: Admin) -> RepairOut:
    """The verdict with its reason, and each candidate line with how it fits the test passes."""
    return RepairOut.of(repairs.get(db, repair_id))


@router.delete("/repairs/{repair_id}", status_code=204)
def delete_repair(repair_id: Id, db: Db, _: Admin) -> None:
    """Forget the proposal, and with it a rejection. The segment stays as it is."""
    repairs.delete(db, repair_id)


@router.post("/repairs/{repair_id}/accept")
def accept_repair(repair_id: Id, db: Db, _: Admin, body: AcceptIn | None = None) -> SegmentOut:
    """The segment gets a candidate's line as a new version, and a job times its efforts again.

    Answers 409 if the segment has changed since the repair was proposed, or if the line would show
    what athletes keep private.
    """
    return SegmentOut.of(repairs.accept(db, repair_id, body.method if body else None))


@router.post("/repairs/{repair_id}/reject")
def reject_repair(repair_id: Id, db: Db, _: Admin) -> RepairOut:
    """No batch will then change this version of the segment."""
    return RepairOut.of(repairs.reject(db, repair_id))


@router.get("/repairs/{repair_id}/preview", dependencies=HEAVY)
def preview_repair(repair_id: Id, db: Db, _: Admin, method: Method | None = None) -> PreviewOut:
    """The efforts that accepting a candidate would win and lose."""
    return PreviewOut.of(repairs.preview(db, repair_id, method))


@router.get("/repairs/{repair_id}/offsets", dependencies=HEAVY)
def get_offsets(repair_id: Id, db: Db, _: Admin, method: Method | None = None) -> OffsetsOut:
    """How far a candidate, by default the best, lies from the original at each place along it."""
    along_m, offset_m = repairs.offsets(db, repair_id, method)
    return OffsetsOut(along_m=along_m.tolist(), offset_m=offset_m.tolist())


@router.get("/repairs/{repair_id}/passes", dependencies=HEAVY)
def list_passes(repair_id: Id, db: Db, _: Admin) -> PageOut[PassOut]:
    """The stretches of activities that trained and tested the candidates.

    Those of activities that have since been deleted or cropped are left out.
    """
    items = [
        PassOut(activity_id=each.activity_id, role=each.role, geometry=LineString.of(each.lon_lat))
        for each in repairs.passes(db, repair_id)
    ]
    return PageOut(items=items, next=None)


@router.post("/average", dependencies=HEAVY)
def average_lines(body: AverageIn, _: Caller) -> AverageOut:
    """The line that several recordings of one stretch have in common. Stores nothing."""
    lines = [each.line(f"Line {index}") for index, each in enumerate(body.lines)]
    return AverageOut(geometry=LineString.of(average(lines, body.method or "robust")))
