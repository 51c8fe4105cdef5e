from datetime import datetime
from typing import Self

from pydantic import Field

from trodden.api.http.overload import HEAVY
from trodden.api.http.params import Bbox, Caller, Dates, Db, Id, Pages
from trodden.api.http.routing import Router
from trodden.api.http.schemas import BodyId, In, JobOut, LineString, Out, PageOut, Text, unchanged
from trodden.api.segments.segments import SegmentOut
from trodden.domain.suggestions import Kind, State
from trodden.domain.track import Sport
from trodden.services.segments import suggestions
from trodden.store.activities import activities
from trodden.store.segments.segments import line_of
from trodden.store.segments.suggestions import Filters, StoredSuggestion

router = Router(prefix="/v1/suggestions", tags=["suggestions"])

MAX_AT_ONCE = 200


class SuggestionSearchIn(In):
    athlete: Text | None = Field(None, description="Whose own. An athlete's token implies it.")
    sport: Sport | None = Field(None, description="Without it, each sport in turn.")
    count: int = Field(25, ge=1, le=MAX_AT_ONCE, description="The most for each sport.")


class SuggestionChanges(In):
    """What is left out stays as it is."""

    name: Text = unchanged()
    state: State = unchanged()


class AcceptanceIn(In):
    ids: list[BodyId] = Field(min_length=1, max_length=MAX_AT_ONCE)


class SuggestionOut(Out):
    id: int
    athlete: str | None = Field(description="Whose private segment it would be; null for public.")
    name: str
    sport: Sport
    kind: Kind
    state: State
    geometry: LineString
    length_m: float
    rise_m: float | None
    activities: int = Field(description="How many follow the whole line.")
    athletes: int
    created_at: datetime

    @classmethod
    def of(cls, source: StoredSuggestion) -> Self:
        return cls.model_validate({**vars(source), "geometry": LineString.of(line_of(source))})


@router.post("", status_code=202, dependencies=HEAVY)
def find_suggestions(
    body: SuggestionSearchIn, db: Db, scope: Caller, bbox: Bbox, dates: Dates
) -> JobOut:
    """Search the activities. What is found replaces the earlier proposals."""
    filters = activities.Filters(
        body.athlete, sport=body.sport, bbox=bbox, since=dates.since, until=dates.until
    )
    return JobOut.of(suggestions.start(db, scope, filters, body.count))


@router.get("")
def list_suggestions(
    db: Db,
    scope: Caller,
    paging: Pages,
    bbox: Bbox,
    athlete: Text | None = None,
    sport: Sport | None = None,
    kind: Kind | None = None,
    state: State = "proposed",
) -> PageOut[SuggestionOut]:
    """Those with the most athletes first, and then those with the most activities."""
    found = suggestions.page(db, scope, Filters(athlete, sport, kind, state, bbox), paging)
    return PageOut(items=[SuggestionOut.of(row) for row in found.items], next=found.next)


@router.post("/accept", status_code=201, dependencies=HEAVY)
def accept_suggestions(body: AcceptanceIn, db: Db, scope: Caller) -> PageOut[SegmentOut]:
    """Turn each into a segment. If one does not exist or is outdated, nothing changes."""
    made = suggestions.accept(db, scope, body.ids)
    return PageOut(items=[SegmentOut.of(row) for row in made], next=None)


@router.get("/{suggestion_id}")
def get_suggestion(suggestion_id: Id, db: Db, scope: Caller) -> SuggestionOut:
    """Its line, and how many athletes and activities follow it."""
    return SuggestionOut.of(suggestions.get(db, scope, suggestion_id))


@router.patch("/{suggestion_id}")
def update_suggestion(
    suggestion_id: Id, body: SuggestionChanges, db: Db, scope: Caller
) -> SuggestionOut:
    """Rename it, or dismiss it, which keeps later searches off its line."""
    changes = body.model_dump(exclude_unset=True)
    return SuggestionOut.of(suggestions.update(db, scope, suggestion_id, changes))


@router.post("/{suggestion_id}/accept", status_code=201)
def accept_suggestion(suggestion_id: Id, db: Db, scope: Caller) -> SegmentOut:
    """Turn it into a segment."""
    return SegmentOut.of(suggestions.accept(db, scope, [suggestion_id])[0])


@router.delete("/{suggestion_id}", status_code=204)
def delete_suggestion(suggestion_id: Id, db: Db, scope: Caller) -> None:
    """Forget it, so that a later search may find it again."""
    suggestions.delete(db, scope, suggestion_id)
