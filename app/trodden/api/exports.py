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

    - `fixes`: a fix within its activity's crop. Its columns are `activity_id, athlete, sport,
      index, time, t_s, lon, lat, ele_m, speed_mps, accuracy_m, heart_rate_bpm, rpm`.
    - `efforts`: an effort, with its segment's line. `id, activity_id, athlete, sport, segment_id,
      segment_name, start_time, elapsed_s, length_m, public, flag`.
    - `legs`: the part of a trip in one mode. `id, activity_id, athlete, trip, mode, probability,
      corrected, start_time, end_time, duration_s, distance_m`. It answers 503 `legs_pending` while
      a job finds the legs of many activities.
    - `matched-edges`: a pass over an edge, cut to the part travelled. `activity_id, network_id,
      position, athlete, sport, profile, edge, forward, way_id, name, highway, length_m, enter_time,
      duration_s, speed_mps, confidence`, and the marks `wrong_way, banned_turn, no_access, guessed,
      at_stay, is_traffic`. The marks are null for activities that version 0.2 matched.
    - `edge-traffic`: an edge in one direction, for one profile. `network_id, edge, forward,
      profile, passes, athletes, median_speed_mps, p85_speed_mps, way_id, name, highway, length_m`.
      It counts the passes with `is_traffic`: those that are no guess, have a confidence of 0.4 or
      more, and neither begin nor end at a stay. `bbox` also chooses its edges.

    Times are UTC. A speed is a pass's length over its time, short stops included. An edge across
    the antimeridian runs on east past 180°.

    A CSV has its geometry in a last column, `wkt`, and a leading apostrophe on text that a
    spreadsheet would run as a formula. `parquet` is GeoParquet, with typed columns and the geometry
    as WKB.
    """
    content = exports.export(db, scope, filters, table, format, raw=raw)
    # Taken here, so that the counting of traffic runs in this request's turn and can still fail it.
    first = next(content)
    return download(chain([first], content), f"{table}.{format}", MEDIA_TYPES[format])
