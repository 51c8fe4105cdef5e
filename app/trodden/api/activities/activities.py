from datetime import datetime
from typing import Annotated, Literal

import numpy as np
from fastapi import Depends, Query, Response
from pydantic import ConfigDict, Field

from trodden.analysis.recordings.summary import along_each_fix
from trodden.api.http.files import TAKES_FILE, TrackFile, download, gives
from trodden.api.http.overload import HEAVY
from trodden.api.http.params import Bbox, Caller, Dates, Db, Id, NewestFirst, OptionalId, Pages
from trodden.api.http.routing import Router, unchecked_json
from trodden.api.http.schemas import In, Index, Out, PageOut, Text, unchanged
from trodden.api.segments.efforts import PlacedEffortOut
from trodden.domain.access import Visibility
from trodden.domain.activities import Details
from trodden.domain.track import PHONE_ACTIVITIES, Sport, Track
from trodden.formats.write import MEDIA_TYPES, ExportFormat
from trodden.services.activities import activities, uploads
from trodden.store.activities.activities import Filters

router = Router(prefix="/v1/activities", tags=["activities"])

Crop = Annotated[list[Index], Field(min_length=2, max_length=2)]
SentVisibility = Annotated[
    Visibility | None,
    Query(
        description="A new activity is private by default. `private` also holds for a duplicate."
    ),
]
Owner = Annotated[
    Text | None,
    Query(
        description="Your name for the person. Case counts, and a space at either end is refused."
        " An athlete's token implies it."
    ),
]
Timezone = Annotated[
    Text | None, Query(description="For times that name no zone, which are otherwise UTC.")
]
SpeedUnit = Annotated[
    Text | None,
    Query(description="`m/s`, `km/h`, `mph` or `knots`, for a CSV whose header names none."),
]


class ActivityOut(Out):
    id: int
    athlete: str
    vehicle: str
    sport: Sport
    sport_inferred: bool = Field(
        description="Nobody named the sport, so it is the motion's, or else `other`."
    )
    name: str | None
    visibility: Visibility
    external_id: str | None
    start_time: datetime | None
    fix_count: int
    distance_m: float
    elapsed_s: float | None
    moving_s: float | None = Field(description="Without stops and pauses. Null without times.")
    ascent_m: float | None = Field(description="Null without elevations.")
    descent_m: float | None
    crop: Crop | None
    warnings: list[str]
    efforts: list[PlacedEffortOut]


class UploadOut(ActivityOut):
    other_parts: list[ActivityOut] = Field(
        default=[],
        exclude_if=lambda parts: not parts,
        description="Only for a file with several sports: its other activities, in order of time.",
    )


class ActivityChanges(In):
    """What is left out stays as it is."""

    name: Text | None = None
    external_id: Text | None = None
    sport: Sport = unchanged()
    visibility: Visibility = unchanged()
    vehicle: Text = unchanged()
    crop: Crop | None = Field(
        None, description="The first and last of the recorded fixes that count; null for all."
    )


class StreamsOut(Out):
    """One entry for each fix, null where it lacks the reading. Other sensors add their own."""

    model_config = ConfigDict(extra="allow")

    time: list[datetime | None]
    t_s: list[float | None] = Field(description="Seconds from the first fix.")
    lon: list[float | None]
    lat: list[float | None]
    ele_m: list[float | None]
    along_m: list[float | None] = Field(
        description="The distance so far, as `distance_m` counts it."
    )


async def _filters(
    bbox: Bbox,
    dates: Dates,
    athlete: Text | None = None,
    vehicle: Text | None = None,
    sport: Sport | None = None,
    visibility: Visibility | None = None,
    external_id: Text | None = None,
    import_id: OptionalId = None,
    search: Annotated[
        Text | None,
        Query(description="Part of its name, athlete, vehicle or `external_id`, in any case."),
    ] = None,
) -> Filters:
    named = (athlete, vehicle, sport, visibility, external_id, import_id)
    return Filters(*named, bbox=bbox, since=dates.since, until=dates.until, search=search)


ChosenActivities = Annotated[Filters, Depends(_filters)]


async def _details(
    scope: Caller,
    athlete: Owner = None,
    sport: Annotated[
        Sport | None, Query(description="By default the file's own, or the motion's.")
    ] = None,
    name: Annotated[Text | None, Query(description="By default the file's own.")] = None,
    visibility: SentVisibility = None,
    external_id: Annotated[
        Text | None, Query(description="Your id for it, unique for each athlete.")
    ] = None,
    vehicle: Annotated[
        Text | None, Query(description="Your name for the car. By default, the athlete's.")
    ] = None,
) -> Details:
    return Details(scope.acting_as(athlete), sport, name, visibility, external_id, vehicle)


@router.post(
    "",
    status_code=201,
    openapi_extra=TAKES_FILE,
    responses={200: {"model": UploadOut, "description": "It joined an activity sent before"}},
)
def upload_activity(
    details: Annotated[Details, Depends(_details)],
    file: TrackFile,
    response: Response,
    db: Db,
    scope: Caller,
    timezone: Timezone = None,
    speed_unit: SpeedUnit = None,
) -> UploadOut:
    """One file becomes one activity, and the answer has its efforts.

    The file is the raw body, or the multipart field `file`. Any job that it causes is already
    listed when the answer comes. A copy of a stored activity joins that one, and answers 200.

    A file with several sports becomes one activity for each, unless `sport` is given. The answer is
    then the part that lasts longest, which takes the `external_id`. The rest are in `other_parts`.
    """
    parts = uploads.upload(db, file, details, timezone, speed_unit)
    response.status_code = 201 if any(part.created for part in parts) else 200
    ids = dict.fromkeys(part.id for part in parts)
    main, *others = (activities.get(db, scope, activity_id) for activity_id in ids)
    answer = UploadOut.of(main)
    answer.other_parts = list(map(ActivityOut.of, others))
    return answer


@router.get("")
def list_activities(
    db: Db, scope: Caller, filters: ChosenActivities, paging: Pages, newest_first: NewestFirst
) -> PageOut[ActivityOut]:
    """In order of upload."""
    found = activities.page(db, scope, filters, paging, newest_first=newest_first)
    return PageOut[ActivityOut].of(found)


@router.get("/{activity_id}")
def get_activity(activity_id: Id, db: Db, scope: Caller) -> ActivityOut:
    """Its figures, its efforts, and warnings about what was mended in its file."""
    return ActivityOut.of(activities.get(db, scope, activity_id))


@router.patch("/{activity_id}", dependencies=HEAVY)
def update_activity(activity_id: Id, body: ActivityChanges, db: Db, scope: Caller) -> ActivityOut:
    """All that derives from the activity follows. The original file stays."""
    activities.update(db, scope, activity_id, body.model_dump(exclude_unset=True))
    return ActivityOut.of(activities.get(db, scope, activity_id))


@router.delete("/{activity_id}", status_code=204)
def delete_activity(activity_id: Id, db: Db, scope: Caller) -> None:
    """With all that derives from it, and every stored file that holds its fixes.

    Other activities from those files stay. Their `original` is then their own recording, uncropped,
    as CSV.
    """
    activities.delete(db, scope, activity_id)


@router.get("/{activity_id}/streams", response_model=StreamsOut)
def get_streams(activity_id: Id, db: Db, scope: Caller) -> Response:
    """Every fix within the crop, unsmoothed.

    Positions are stored to seven decimals, and times and other readings to three. Spikes are among
    them, though `distance_m` leaves them out.
    """
    return unchecked_json(_streams(activities.load(db, scope, activity_id).track))


def _streams(track: Track) -> dict[str, object]:
    absent = np.full(len(track), np.nan)
    streams: dict[str, object] = {
        **dict.fromkeys(StreamsOut.model_fields, absent),
        **track.channels,
    }
    if track.time_s is not None:
        streams["t_s"] = np.round(track.time_s - track.time_s[0], 3)
        if track.dated:
            streams["time"] = np.rint(track.time_s * 1000).astype("datetime64[ms]")
    if track.lon_lat is not None:
        streams["lon"], streams["lat"] = np.ascontiguousarray(track.lon_lat.T)
        streams["along_m"] = along_each_fix(track).round(2)
    if track.ele_m is not None:
        streams["ele_m"] = track.ele_m
    if (codes := track.channels.get("phone_activity")) is not None:
        streams["phone_activity"] = list(map(dict(enumerate(PHONE_ACTIVITIES)).get, codes.tolist()))
    return streams


@router.get(
    "/{activity_id}/export",
    response_class=Response,
    dependencies=HEAVY,
    responses=gives(*MEDIA_TYPES.values()),
)
def export_activity(
    activity_id: Id, db: Db, scope: Caller, format: Literal["original", ExportFormat] = "gpx"
) -> Response:
    """The part within the crop as a file, or with `original` the bytes as sent.

    A later copy that adds something, and holds all that the activity has, becomes its original. For
    an import it is the activity's own file in the archive.
    """
    name = f"activity-{activity_id}"
    if format == "original":
        return download(
            activities.original(db, scope, activity_id), name, "application/octet-stream"
        )
    content = activities.export(db, scope, activity_id, format)
    return download(content, f"{name}.{format}", MEDIA_TYPES[format])
