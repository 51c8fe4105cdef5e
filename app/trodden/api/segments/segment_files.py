from typing import Annotated, Literal

from fastapi import Query, Response

from trodden.api.http.files import TAKES_FILE, TrackFile, download, gives
from trodden.api.http.overload import HEAVY
from trodden.api.http.params import Caller, Db, Id
from trodden.api.http.routing import Router
from trodden.api.http.schemas import Text
from trodden.api.segments.segments import CorridorM, SegmentOut
from trodden.domain.access import Visibility
from trodden.domain.track import Sport
from trodden.formats.output import fit_segment
from trodden.formats.write import MEDIA_TYPES, ExportFormat
from trodden.kernels.efforts import CORRIDOR_M
from trodden.services.segments import segment_files
from trodden.services.segments.segments import Details

router = Router(prefix="/v1/segments", tags=["segments"])


@router.post("/from-file", status_code=201, openapi_extra=TAKES_FILE)
def create_segment_from_file(
    file: TrackFile,
    db: Db,
    scope: Caller,
    name: Annotated[Text | None, Query(description="By default, the file's own.")] = None,
    sport: Annotated[Sport | None, Query(description="By default, a recording's own.")] = None,
    visibility: Visibility | None = None,
    external_id: Text | None = None,
    athlete: Text | None = None,
    corridor_m: CorridorM = CORRIDOR_M,
) -> SegmentOut:
    """The line of a route or a recording, in any format that an upload takes."""
    details = Details(name or "", sport, visibility, external_id, athlete, corridor_m)
    return SegmentOut.of(segment_files.create(db, scope, details, file))


@router.get(
    "/{segment_id}/export",
    response_class=Response,
    dependencies=HEAVY,
    responses=gives(*MEDIA_TYPES.values(), fit_segment.MEDIA_TYPE),
)
def export_segment(
    segment_id: Id, db: Db, scope: Caller, format: Literal[ExportFormat, "fit"] = "gpx"
) -> Response:
    """`fit` is a segment for a bike computer or a watch, with the records to race against."""
    if format == "fit":
        content = segment_files.export_for_device(db, scope, segment_id)
        return download(content, f"segment-{segment_id}.fit", fit_segment.MEDIA_TYPE)
    content = segment_files.export(db, scope, segment_id, format)
    return download(content, f"segment-{segment_id}.{format}", MEDIA_TYPES[format])
