from datetime import datetime
from typing import IO, Annotated, Any, Literal

import shapely
from fastapi import Depends, Query
from pydantic import BaseModel, Field, field_validator

from trodden.api.http.files import TAKES_FILE, file_of_at_most
from trodden.api.http.params import Bbox, Caller, Db, Id, Pages
from trodden.api.http.routing import Router
from trodden.api.http.schemas import In, Out, PageOut, Position, Rename, Text
from trodden.formats.outlines import MAX_BYTES, polygon_of
from trodden.services import areas

router = Router(prefix="/v1/areas", tags=["areas"])

# An error for each of a million points would take gigabytes.
Ring = Annotated[list[Position], Field(min_length=4, fail_fast=True)]
Rings = Annotated[list[Ring], Field(min_length=1, fail_fast=True)]


class Polygon(BaseModel):
    type: Literal["Polygon"]
    coordinates: Rings

    def shape(self) -> shapely.Geometry:
        return polygon_of(self.coordinates)


class MultiPolygon(BaseModel):
    type: Literal["MultiPolygon"]
    coordinates: list[Rings] = Field(min_length=1, fail_fast=True)

    def shape(self) -> shapely.Geometry:
        return shapely.MultiPolygon([polygon_of(rings) for rings in self.coordinates])


class AreaIn(In):
    name: Text
    geometry: Polygon | MultiPolygon = Field(discriminator="type")


class AreaOut(Out):
    id: int
    name: str
    athlete: str | None = Field(description="Its owner, who alone sees it. Null if all share it.")
    source: str | None = Field(description="The OpenStreetMap boundary that it came from.")
    geometry: Polygon | MultiPolygon = Field(discriminator="type")
    created_at: datetime

    @field_validator("geometry", mode="before")
    @classmethod
    def _from_shape(cls, shape: Any) -> Any:
        return getattr(shape, "__geo_interface__", shape)


@router.post("", status_code=201)
def create_area(body: AreaIn, db: Db, scope: Caller) -> AreaOut:
    """An outline for coverage and travel. All share an admin's, and an athlete's is their own."""
    return AreaOut.of(areas.create(db, scope, body.name, body.geometry.shape()))


@router.post("/from-file", status_code=201, openapi_extra=TAKES_FILE)
def create_areas_from_file(
    file: Annotated[IO[bytes], Depends(file_of_at_most(MAX_BYTES))],
    db: Db,
    scope: Caller,
    name: Annotated[Text, Query(description="For polygons that have no name.")] = "Area",
) -> PageOut[AreaOut]:
    """An area for each polygon of a GeoJSON file, or none if one is faulty.

    One that is already here, with the same name and outline, is not added again.
    """
    made = areas.create_from_file(db, scope, file, name)
    return PageOut(items=[AreaOut.of(each) for each in made], next=None)


@router.get("")
def list_areas(db: Db, scope: Caller, bbox: Bbox, paging: Pages) -> PageOut[AreaOut]:
    """An athlete sees their own and the shared ones, such as the districts of a network."""
    return PageOut[AreaOut].of(areas.page(db, scope, bbox, paging))


@router.get("/{area_id}")
def get_area(area_id: Id, db: Db, scope: Caller) -> AreaOut:
    """With its outline, which is cut in two where it crosses the antimeridian."""
    return AreaOut.of(areas.get(db, scope, area_id))


@router.patch("/{area_id}")
def rename_area(area_id: Id, body: Rename, db: Db, scope: Caller) -> AreaOut:
    """Only the name can change, and only an admin changes that of a shared area."""
    return AreaOut.of(areas.rename(db, scope, area_id, body.name))


@router.delete("/{area_id}", status_code=204)
def delete_area(area_id: Id, db: Db, scope: Caller) -> None:
    """The activities in it stay. Only an admin deletes a shared area."""
    areas.delete(db, scope, area_id)
