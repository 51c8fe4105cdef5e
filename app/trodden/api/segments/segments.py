from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal, Self

import shapely
from fastapi import Depends, Query
from pydantic import Field, model_validator

from trodden.analysis.efforts import MIN_CORRIDOR_M
from trodden.analysis.recordings.climbs import profile_of
from trodden.api.http.overload import HEAVY
from trodden.api.http.params import Admin, Bbox, Caller, Dates, Db, Id, Pages
from trodden.api.http.routing import Router
from trodden.api.http.schemas import BodyId, In, Index, LineString, Out, PageOut, Text, unchanged
from trodden.api.segments.efforts import PreviewOut
from trodden.domain.access import Scope, Visibility
from trodden.domain.climbs import Category
from trodden.domain.errors import InvalidInput
from trodden.domain.track import Sport
from trodden.kernels.efforts import CORRIDOR_M
from trodden.services.segments import lists, previews, segments, surroundings
from trodden.store.segments.segments import Cause, Filters, Order, Segment, Version, line_of

router = Router(prefix="/v1/segments", tags=["segments"])

CorridorM = Annotated[
    float,
    Field(
        ge=MIN_CORRIDOR_M,
        le=CORRIDOR_M,
        description="How far a pass may be from the line, in metres to each side.",
    ),
]


class SegmentIn(In):
    """Either `sport` and `geometry`, or `activity_id`, `start_index` and `end_index`."""

    name: Text
    sport: Sport | None = None
    geometry: LineString | None = None
    activity_id: BodyId | None = None
    start_index: Index | None = None
    end_index: Index | None = None
    visibility: Visibility | None = Field(None, description="Public, unless it is an athlete's.")
    external_id: Text | None = None
    athlete: Text | None = Field(None, description="Its owner. An athlete's token implies it.")
    corridor_m: CorridorM = CORRIDOR_M


class SegmentChanges(In):
    """What is left out stays as it is."""

    name: Text = unchanged()
    visibility: Visibility = unchanged()
    external_id: Text | None = None
    corridor_m: CorridorM = unchanged()


class LineIn(In):
    geometry: LineString
    version: Index | None = Field(None, description="Answer 409 if the segment has moved past it.")


class RevertIn(In):
    version: Index = Field(description="The version whose line comes back.")
    current_version: Index | None = Field(
        None, description="Answer 409 if the segment has moved past it."
    )


class NearbyTrackOut(Out):
    activity_id: int
    geometry: LineString


class _WithLine(Out):
    version: int
    length_m: float
    ascent_m: float | None = Field(description="Null, like the next four, without elevations.")
    descent_m: float | None
    grade: float | None = Field(description="The rise from start to finish, over the length.")
    max_grade: float | None = Field(description="The highest grade of any 100 m.")
    category: Category | None = Field(description="From 4 up to HC. Null if it is no such climb.")
    corridor_m: CorridorM
    created_at: datetime

    @model_validator(mode="before")
    @classmethod
    def _from_row(cls, source: Any) -> Any:
        if isinstance(source, Segment | Version):
            return {**vars(source), "geometry": LineString.of(line_of(source))}
        return source


class VersionOut(_WithLine):
    geometry: LineString
    cause: Cause


class SegmentOut(_WithLine):
    id: int
    geometry: LineString | None = Field(description="Null only with `geometry=none`.")
    effort_count: int = Field(description="Its public efforts, without flagged ones.")
    athlete_count: int = Field(description="The athletes on its leaderboard.")
    name: str
    sport: Sport
    visibility: Visibility
    external_id: str | None
    athlete: str | None
    drawn_by_athlete: bool = Field(
        description="Athletes are then not told of hidden efforts by others."
    )
    job_id: int | None = Field(description="Matches stored activities; null once that is done.")
    misfit_m: float | None = Field(
        description="How far this line is from its passes, at its worst. Null with under three,"
        " and for athletes."
    )

    def seen_by(self, athlete: str | None) -> Self:
        """Whose a public segment is, and what their app calls it, is not for other athletes."""
        withheld = []
        if athlete not in (None, self.athlete):
            withheld += ["athlete", "external_id", "job_id"]
        if athlete is not None:
            withheld.append("misfit_m")
        return self.model_copy(update=dict.fromkeys(withheld))


class ElevationProfileOut(Out):
    """One entry for each point. They are empty for a line without elevations."""

    along_m: list[float]
    ele_m: list[float]
    grade: list[float]


@dataclass(frozen=True)
class Detail:
    """How much of each line a list has."""

    geometry: Literal["line", "none"]
    simplify_m: float | None

    def of(self, segment: Segment, scope: Scope) -> SegmentOut:
        if self.simplify_m is not None:
            segment = lists.simplified(segment, self.simplify_m)
        whole = {**vars(segment), "geometry": None} if self.geometry == "none" else segment
        return SegmentOut.of(whole).seen_by(scope.athlete)


async def _detail(
    geometry: Annotated[
        Literal["line", "none"], Query(description="`none` leaves lines out.")
    ] = "line",
    simplify_m: Annotated[
        float | None, Query(gt=0, le=10_000, description="Drop points, moving no line further.")
    ] = None,
) -> Detail:
    return Detail(geometry, simplify_m)


ChosenDetail = Annotated[Detail, Depends(_detail)]


async def _filters(
    bbox: Bbox,
    dates: Dates,
    athlete: Text | None = None,
    sport: Sport | None = None,
    visibility: Visibility | None = None,
    external_id: Text | None = None,
    name: Annotated[Text | None, Query(description="A part of the name, in any case.")] = None,
) -> Filters:
    return Filters(athlete, sport, visibility, external_id, name, bbox, dates.since, dates.until)


ChosenSegments = Annotated[Filters, Depends(_filters)]


@router.post("", status_code=201)
def create_segment(body: SegmentIn, db: Db, scope: Caller) -> SegmentOut:
    """From a line, or from a stretch of an activity. A job times the stored activities on it.

    It is from 10 m to 1,000 km long, with up to 500,000 points. Only its owner and admins can
    change it.
    """
    details = segments.Details(
        body.name, body.sport, body.visibility, body.external_id, body.athlete, body.corridor_m
    )
    match body.geometry, body.activity_id, body.start_index, body.end_index:
        case LineString() as geometry, None, None, None:
            return SegmentOut.of(segments.create(db, scope, details, geometry.line("A segment")))
        case None, int(activity_id), int(first), int(last):
            made = segments.create_from_activity(db, scope, details, activity_id, first, last)
            return SegmentOut.of(made)
    raise InvalidInput(
        "Give either `geometry`, or `activity_id`, `start_index` and `end_index`.",
        "invalid_request",
    )


@router.get("")
def list_segments(
    db: Db,
    scope: Caller,
    filters: ChosenSegments,
    paging: Pages,
    detail: ChosenDetail,
    order: Order = "oldest",
    lon: Annotated[float | None, Query(ge=-180, le=180, description="For `nearest`.")] = None,
    lat: Annotated[float | None, Query(ge=-90, le=90, description="For `nearest`.")] = None,
) -> PageOut[SegmentOut]:
    """`popular` has the most athletes first, and `nearest` the start nearest to `lon` and `lat`.

    `worst_fit` goes by `misfit_m`. The dates are those on which the segments were made.
    """
    if not (order == "nearest") == (lon is not None) == (lat is not None):
        raise InvalidInput("`order=nearest`, `lon` and `lat` go together.", "invalid_request")
    near = None if lon is None or lat is None else shapely.Point(lon, lat)
    found = lists.page(db, scope, filters, paging, order, near, only_ends=detail.geometry == "none")
    return PageOut(items=[detail.of(row, scope) for row in found.items], next=found.next)


@router.get("/{segment_id}/profile")
def get_segment_profile(
    segment_id: Id, db: Db, scope: Caller, points: Annotated[int, Query(ge=2, le=10_000)] = 100
) -> ElevationProfileOut:
    """The smoothed elevation and the grade, at even steps from start to finish."""
    along_m, ele_m, grade = profile_of(line_of(segments.get(db, scope, segment_id)), points)
    return ElevationProfileOut(along_m=along_m.tolist(), ele_m=ele_m.tolist(), grade=grade.tolist())


@router.get("/{segment_id}")
def get_segment(segment_id: Id, db: Db, scope: Caller) -> SegmentOut:
    """With its line, its climb and its counts."""
    return SegmentOut.of(segments.get(db, scope, segment_id)).seen_by(scope.athlete)


@router.patch("/{segment_id}")
def update_segment(segment_id: Id, body: SegmentChanges, db: Db, scope: Caller) -> SegmentOut:
    """Another `corridor_m` makes a new version, and a job times the stored activities again."""
    changes = body.model_dump(exclude_unset=True)
    segment = segments.update(db, scope, segment_id, changes)
    return SegmentOut.of(segment).seen_by(scope.athlete)


@router.delete("/{segment_id}", status_code=204)
def delete_segment(segment_id: Id, db: Db, scope: Caller) -> None:
    """With all its versions and efforts."""
    segments.delete(db, scope, segment_id)


@router.get("/{segment_id}/versions")
def list_versions(segment_id: Id, db: Db, scope: Caller, paging: Pages) -> PageOut[VersionOut]:
    """Every line that it has had, with the cause."""
    return PageOut[VersionOut].of(segments.versions(db, scope, segment_id, paging))


@router.post("/{segment_id}/versions", status_code=201)
def edit_line(segment_id: Id, body: LineIn, db: Db, scope: Caller) -> SegmentOut:
    """A new version from an edited line or moved ends."""
    line = body.geometry.line("A segment")
    segment = segments.edit(db, scope, segment_id, line, body.version)
    return SegmentOut.of(segment).seen_by(scope.athlete)


@router.post("/{segment_id}/preview", dependencies=HEAVY)
def preview_line(segment_id: Id, body: LineIn, db: Db, scope: Admin) -> PreviewOut:
    """The efforts that this line would win and lose, and its leaderboard. Stores nothing."""
    line = segments.fit_for_racing(body.geometry.line("A segment"))
    return PreviewOut.of(previews.preview(db, segments.get(db, scope, segment_id), line))


@router.get("/{segment_id}/tracks", dependencies=HEAVY)
def list_tracks_about(segment_id: Id, db: Db, _: Admin) -> PageOut[NearbyTrackOut]:
    """The 40 newest activities that pass both ends, matched or not, where they are within 200 m."""
    items = [
        NearbyTrackOut(activity_id=activity_id, geometry=LineString.of(line))
        for activity_id, line in surroundings.tracks_about(db, segment_id)
    ]
    return PageOut(items=items, next=None)


@router.post("/{segment_id}/revert")
def revert_segment(segment_id: Id, body: RevertIn, db: Db, scope: Caller) -> SegmentOut:
    """That version's line and corridor again, as a new version, unless they are in use now."""
    segment = segments.revert(db, scope, segment_id, body.version, body.current_version)
    return SegmentOut.of(segment).seen_by(scope.athlete)


@router.post("/{segment_id}/match")
def resume_matching(segment_id: Id, db: Db, scope: Caller) -> SegmentOut:
    """Start the segment's job again, if it was cancelled or failed.

    Until it ends, the leaderboard stays on the old line.
    """
    segment = segments.resume_matching(db, scope, segment_id)
    return SegmentOut.of(segment).seen_by(scope.athlete)
