from typing import Annotated

from fastapi import Depends, Path, Query, Response
from pydantic import Field

from trodden.api.http.files import gives
from trodden.api.http.params import Admin, Caller, Dates, Db
from trodden.api.http.routing import Router
from trodden.api.http.schemas import Out, Text
from trodden.domain.errors import NotFound
from trodden.domain.track import Sport
from trodden.services import heat, tiles
from trodden.settings import Settings
from trodden.store.tiles import Tile

router = Router(prefix="/v1/tiles", tags=["tiles"])

MEDIA_TYPE = "application/vnd.mapbox-vector-tile"
MAX_ZOOM = 22
KEEP_FOR_A_WEEK = {"Cache-Control": "private, max-age=604800"}


class MapSettingsOut(Out):
    tile_url: str | None = Field(description="An outside server of raster tiles, if one is set.")
    tile_attribution: str
    roads_version: str | None = Field(description="Null while there is no network.")


async def _tile(z: Annotated[int, Path(ge=0, le=MAX_ZOOM)], x: int, y: int) -> Tile:
    if not (0 <= x < 2**z and 0 <= y < 2**z):
        raise NotFound(f"At zoom {z}, x and y run from 0 to {2**z - 1}.")
    return Tile(z, x, y)


ChosenTile = Annotated[Tile, Depends(_tile)]


@router.get("")
def get_map(db: Db, _: Admin) -> MapSettingsOut:
    """What a map needs to know before it asks for tiles."""
    outside = Settings.read().model_dump(include={"tile_url", "tile_attribution"})
    return MapSettingsOut(**outside, roads_version=tiles.roads_version(db))


@router.get("/segments/{z}/{x}/{y}", response_class=Response, responses=gives(MEDIA_TYPE))
def get_segment_tile(tile: ChosenTile, db: Db, scope: Caller) -> Response:
    """The layer `segments` has lines with `id`, `name`, `sport` and, for admins, `misfit_m`.

    Below zoom 9, or with over 2,000 segments, the tile has the layer `dots` instead, whose `count`
    runs up to 5.
    """
    return Response(tiles.of_segments(db, scope, tile), media_type=MEDIA_TYPE)


@router.get("/roads/{z}/{x}/{y}", response_class=Response, responses=gives(MEDIA_TYPE))
def get_road_tile(
    tile: ChosenTile,
    db: Db,
    _: Caller,
    version: Annotated[str | None, Query(description="With `roads_version`, it is cached.")] = None,
) -> Response:
    """The layer `roads` has lines with `highway` and, from zoom 13, `name`."""
    headers = KEEP_FOR_A_WEEK if version else None
    return Response(tiles.of_roads(db, tile), media_type=MEDIA_TYPE, headers=headers)


@router.get("/heat/{z}/{x}/{y}", response_class=Response, responses=gives(MEDIA_TYPE))
def get_heat_tile(
    tile: ChosenTile,
    db: Db,
    scope: Caller,
    dates: Dates,
    sport: Sport | None = None,
    athlete: Annotated[
        Text | None, Query(description="Their own map, with private activities and zones.")
    ] = None,
) -> Response:
    """The layer `heat` has a point for each cell, with the `count` of activities that passed.

    The crowd's map has public activities, outside their athletes' zones, where three or more
    athletes have been. Dates count as whole days. Cells get no finer after zoom 13.
    """
    if athlete is not None:
        scope.must_reach(athlete)
    return Response(heat.tile(db, tile, athlete, sport, *dates.days), media_type=MEDIA_TYPE)
