from datetime import datetime
from typing import Annotated

from pydantic import Field

from trodden.analysis.shapes.archetypes import STANDARD
from trodden.analysis.shapes.collection import LARGEST_VALUE
from trodden.api.http.params import Caller, Db, Id, Pages
from trodden.api.http.routing import Router
from trodden.api.http.schemas import In, Out, PageOut, Rename, Text
from trodden.services.shapes import archetypes

router = Router(prefix="/v1/shapes", tags=["shapes"])

Value = Annotated[float, Field(ge=-LARGEST_VALUE, le=LARGEST_VALUE)]


class ArchetypeIn(In):
    name: Text
    shape: list[Value] = Field(min_length=2, max_length=4096)


class StandardArchetypeOut(Out):
    name: str
    shape: list[float]


class ArchetypeOut(StandardArchetypeOut):
    id: int
    athlete: str | None = Field(description="Null for an admin's, which everyone may use.")
    created_at: datetime


@router.get("/standard-archetypes")
def list_standard_archetypes(_: Caller) -> PageOut[StandardArchetypeOut]:
    """The built-in shapes, such as `peak` and `u`, whose names everyone may search by."""
    items = [
        StandardArchetypeOut(name=name, shape=each.tolist()) for name, each in STANDARD.items()
    ]
    return PageOut(items=items, next=None)


@router.post("/archetypes", status_code=201)
def save_archetype(body: ArchetypeIn, db: Db, scope: Caller) -> ArchetypeOut:
    """Its name can then stand for the shape."""
    return ArchetypeOut.of(archetypes.create(db, scope, body.name, body.shape))


@router.get("/archetypes")
def list_archetypes(
    db: Db, scope: Caller, paging: Pages, athlete: Text | None = None
) -> PageOut[ArchetypeOut]:
    """The saved shapes. An athlete sees their own, and those that admins have saved."""
    return PageOut[ArchetypeOut].of(archetypes.page(db, scope, athlete, paging))


@router.get("/archetypes/{archetype_id}")
def get_archetype(archetype_id: Id, db: Db, scope: Caller) -> ArchetypeOut:
    """A saved shape, with its numbers as they were sent."""
    return ArchetypeOut.of(archetypes.get(db, scope, archetype_id))


@router.patch("/archetypes/{archetype_id}")
def rename_archetype(archetype_id: Id, body: Rename, db: Db, scope: Caller) -> ArchetypeOut:
    """A standard archetype's name answers 409 `name_taken`. Only an admin renames a shared one."""
    return ArchetypeOut.of(archetypes.rename(db, scope, archetype_id, body.name))


@router.delete("/archetypes/{archetype_id}", status_code=204)
def delete_archetype(archetype_id: Id, db: Db, scope: Caller) -> None:
    """Its name no longer stands for the shape. Only an admin deletes a shared one."""
    archetypes.delete(db, scope, archetype_id)
