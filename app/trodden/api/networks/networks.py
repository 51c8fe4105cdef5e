from datetime import datetime
from typing import IO, Annotated, Any

from fastapi import Depends, Query
from pydantic import Field, field_validator

from trodden.api.http.files import TAKES_FILE, file_of_at_most
from trodden.api.http.params import Admin, Bbox, Caller, Db, Id, OptionalId, Pages
from trodden.api.http.routing import Router
from trodden.api.http.schemas import JobOut, Out, PageOut, Rename, Text
from trodden.services.networks import networks

router = Router(prefix="/v1/networks", tags=["networks"])


class NetworkOut(Out):
    id: int
    name: str | None
    version: int = Field(description="Counts the extracts that it has had.")
    bbox: list[float] = Field(validation_alias="bounds", description="West, south, east, north.")
    edge_count: int
    length_m: float
    created_at: datetime
    updated_at: datetime

    @field_validator("bbox", mode="before")
    @classmethod
    def _from_shape(cls, shape: Any) -> Any:
        return getattr(shape, "bounds", shape)


@router.post("", status_code=202, openapi_extra=TAKES_FILE)
def import_network(
    _: Admin,
    file: Annotated[IO[bytes], Depends(file_of_at_most(networks.MAX_EXTRACT_BYTES))],
    db: Db,
    name: Annotated[Text | None, Query(description="A network of this name is replaced.")] = None,
    network_id: OptionalId = None,
) -> JobOut:
    """Import an .osm.pbf or .osm file. The job's result is `{network_id}`.

    With the `name` or `network_id` of a network, the extract becomes its next version.
    """
    return JobOut.of(networks.upload(db, file, name, network_id))


@router.get("")
def list_networks(
    db: Db, _: Caller, bbox: Bbox, paging: Pages, name: Text | None = None
) -> PageOut[NetworkOut]:
    """The imported maps, which all callers share. `bbox` finds those that cover a place."""
    return PageOut[NetworkOut].of(networks.page(db, name, bbox, paging))


@router.get("/{network_id}")
def get_network(network_id: Id, db: Db, _: Caller) -> NetworkOut:
    """Its extent and size, and how many extracts it has had."""
    return NetworkOut.of(networks.get(db, network_id))


@router.patch("/{network_id}")
def rename_network(network_id: Id, body: Rename, db: Db, _: Admin) -> NetworkOut:
    """An extract that is imported under the new name then replaces it. Names are unique."""
    return NetworkOut.of(networks.rename(db, network_id, body.name))


@router.post("/{network_id}/matches", status_code=202)
def match_stored_activities(network_id: Id, db: Db, _: Admin) -> JobOut:
    """Match the activities that a cancelled job left out. An import does this by itself."""
    return JobOut.of(networks.match_stored(db, network_id))


@router.delete("/{network_id}", status_code=204)
def delete_network(network_id: Id, db: Db, _: Admin) -> None:
    """Its matches and coverage go with it. The areas that it brought stay."""
    networks.delete(db, network_id)
