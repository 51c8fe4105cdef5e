from itertools import chain
from typing import Annotated

from fastapi import Query, Response

from trodden.api.activities.activities import ChosenActivities
from trodden.api.http.files import download, gives
from trodden.api.http.overload import HEAVY
from trodden.api.http.params import Caller, Db
from trodden.api.http.routing import Router
from trodden.formats.output.exports import BulkFormat
from trodden.formats.write import MEDIA_TYPES
from trodden.services import exports

router = Router(prefix="/v1/exports", tags=["exports"])


@router.get(
    "/{table}",
    dependencies=HEAVY,
    response_class=Response,
    responses=gives(MEDIA_TYPES["csv"], MEDIA_TYPES["geojson"], MEDIA_TYPES["parquet"]),
)
def export_table(
    table: exports.Table,
    db: Db,
    scope: Caller,
    filters: ChosenActivities,
    format: BulkFormat = "csv",
    raw: Annotated[
        bool, Query(description="Keep zones and quiet edges in `edge-traffic`.")
    ] = False,
) -> Response:
    """All rows of the activities that the filters choose, streamed.

    `parquet` is GeoParquet, with typed columns and the geometry as WKB.
    """
    content = exports.export(db, scope, filters, table, format, raw=raw)
    # Taken here, so that the counting of traffic runs in this request's turn and can still fail it.
    first = next(content)
    return download(chain([first], content), f"{table}.{format}", MEDIA_TYPES[format])
