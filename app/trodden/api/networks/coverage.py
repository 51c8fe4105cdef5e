import datetime as dt
from typing import Annotated, Any, Literal, Self

from fastapi import Depends, Query, Response
from pydantic import Field, field_validator

from trodden.api.http.files import download, gives
from trodden.api.http.overload import HEAVY
from trodden.api.http.params import Athlete, Caller, Dates, Db, Id, OptionalId, Pages, QueryId
from trodden.api.http.routing import Router, unchecked_json
from trodden.api.http.schemas import LineString, Out, PageOut, Position
from trodden.domain.coverage import MissingStreet, State
from trodden.domain.profiles import Profile
from trodden.formats.output import coverage as formats
from trodden.formats.write import MEDIA_TYPES
from trodden.services.coverage import coverage

router = Router(prefix="/v1", tags=["coverage"], dependencies=HEAVY)

ChosenProfile = Annotated[
    Profile | None,
    Query(
        description="Which activities count, and which streets. By default the first of"
        " foot, bike and car that has any coverage here."
    ),
]


async def _asked(
    scope: Caller, area_id: QueryId, profile: ChosenProfile = None, network_id: OptionalId = None
) -> coverage.Asked:
    return coverage.Asked(scope, area_id, profile, network_id)


Asked = Annotated[coverage.Asked, Depends(_asked)]


class StreetOut(Out):
    name: str | None = Field(description="Null for all the ways that have none.")
    covered_m: float
    total_m: float


class CoverageOut(Out):
    network_id: int
    mapped_share: float = Field(
        description="How much of the area lies within the network's bounds. Streets beyond them"
        " are in no figure."
    )
    profile: Profile
    covered_m: float
    percent: float
    total_m: float
    streets: list[StreetOut]


class AdditionOut(Out):
    activity_id: int
    start_time: dt.datetime
    added_m: float


class CoverageDayOut(Out):
    date: dt.date
    added_m: float
    covered_m: float
    percent: float


class MultiLineString(Out):
    type: Literal["MultiLineString"]
    coordinates: list[list[Position]]


class MissingStreetOut(Out):
    name: str | None
    distance_m: float = Field(description="To `lon` and `lat`, its nearest missing point.")
    missing_m: float
    lon: float
    lat: float
    geometry: MultiLineString

    @classmethod
    def of(cls, source: MissingStreet) -> Self:
        lines = [line.tolist() for line in source.lines]
        geometry = MultiLineString.model_construct(type="MultiLineString", coordinates=lines)
        return cls.model_validate({**vars(source), "geometry": geometry})


class CoverageRankOut(Out):
    rank: int
    athlete: str
    profile: Profile
    covered_m: float
    percent: float


class SuggestedPathOut(Out):
    geometry: LineString = Field(validation_alias="lon_lat")
    length_m: float
    athlete_count: int

    @field_validator("geometry", mode="before")
    @classmethod
    def _from_array(cls, line: Any) -> Any:
        return LineString.of(line)


@router.get("/athletes/{athlete:path}/coverage", response_model=CoverageOut)
def get_coverage(athlete: Athlete, asked: Asked, db: Db) -> Response:
    """How much of an area's streets the athlete has covered, with activities of any visibility.

    An area with no imported street is 422 `no_network`. For an admin, a name that has nothing
    stored, not even a token, is 404. Athletes always get their own coverage, however empty.
    """
    return unchecked_json(coverage.summary(db, asked, athlete))


@router.get(
    "/athletes/{athlete:path}/coverage/lines",
    response_class=Response,
    responses=gives(MEDIA_TYPES["geojson"], MEDIA_TYPES["gpx"]),
)
def get_coverage_lines(
    athlete: Athlete,
    asked: Asked,
    db: Db,
    state: State | None = None,
    format: Literal["geojson", "gpx"] = "geojson",
) -> Response:
    """Each feature has a `state` of `done` or `missing`, a `name`, a `way_id` and a `length_m`."""
    write = formats.gpx if format == "gpx" else formats.geojson
    content = write(coverage.lines(db, asked, athlete, state))
    return download(content, f"coverage-{asked.area_id}.{format}", MEDIA_TYPES[format])


@router.get("/athletes/{athlete:path}/coverage/activities")
def list_coverage_additions(
    athlete: Athlete, asked: Asked, db: Db, paging: Pages
) -> PageOut[AdditionOut]:
    """The activities that were the first to cover something, in the order of time."""
    return PageOut[AdditionOut].of(coverage.by_activity(db, asked, athlete, paging))


@router.get("/athletes/{athlete:path}/coverage/progress")
def list_coverage_progress(
    athlete: Athlete, asked: Asked, db: Db, dates: Dates, paging: Pages
) -> PageOut[CoverageDayOut]:
    """Each day that added something, with the total so far."""
    period = (dates.since, dates.until, dates.zone)
    return PageOut[CoverageDayOut].of(coverage.progress(db, asked, athlete, period, paging))


@router.get("/athletes/{athlete:path}/coverage/nearest")
def list_nearest_missing_streets(
    athlete: Athlete,
    asked: Asked,
    db: Db,
    lon: Annotated[float, Query(ge=-180, le=180)],
    lat: Annotated[float, Query(ge=-90, le=90)],
    limit: Annotated[int, Query(ge=1, le=1000)] = 10,
) -> PageOut[MissingStreetOut]:
    """The area's streets that the athlete has yet to cover, the nearest to a point first."""
    found = coverage.nearest(db, asked, athlete, lon, lat, limit)
    return PageOut(items=[MissingStreetOut.of(each) for each in found], next=None)


@router.get("/areas/{area_id}/ranking")
def list_coverage_ranking(
    area_id: Id,
    db: Db,
    scope: Caller,
    paging: Pages,
    profile: ChosenProfile = None,
    network_id: OptionalId = None,
    raw: Annotated[bool, Query(description="Count all activities and zones. For admins.")] = False,
) -> PageOut[CoverageRankOut]:
    """Athletes by what their public activities cover, outside their privacy zones."""
    asked = coverage.Asked(scope, area_id, profile, network_id)
    return PageOut[CoverageRankOut].of(coverage.ranking(db, asked, paging, raw=raw))


@router.get("/areas/{area_id}/suggested-paths")
def list_suggested_paths(
    area_id: Id,
    db: Db,
    scope: Caller,
    paging: Pages,
    network_id: OptionalId = None,
    raw: Annotated[bool, Query(description="Draw on all activities. For admins.")] = False,
) -> PageOut[SuggestedPathOut]:
    """Lines along which five or more athletes leave the mapped roads.

    Only public activities count, and nothing that enters a privacy zone.
    """
    asked = coverage.Asked(scope, area_id, None, network_id)
    return PageOut[SuggestedPathOut].of(coverage.suggested_paths(db, asked, paging, raw=raw))
