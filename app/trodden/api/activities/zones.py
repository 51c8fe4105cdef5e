from datetime import datetime

from pydantic import Field

from trodden.api.http.params import Caller, Db, Id, Pages
from trodden.api.http.routing import Router
from trodden.api.http.schemas import In, Out, PageOut, Rename, Text
from trodden.services.activities import zones

router = Router(prefix="/v1/privacy-zones", tags=["privacy zones"])


class ZoneIn(In):
    athlete: Text | None = Field(None, description="An athlete's token implies it.")
    name: Text | None = None
    lon: float = Field(ge=-180, le=180)
    lat: float = Field(ge=-90, le=90)
    radius_m: float = Field(500, ge=10, le=100_000)


class ZoneOut(Out):
    id: int
    athlete: str
    name: str | None
    lon: float
    lat: float
    radius_m: float
    created_at: datetime


@router.post("", status_code=201)
def create_privacy_zone(body: ZoneIn, db: Db, scope: Caller) -> ZoneOut:
    """Nothing that the athlete does in this circle is then shown to another athlete.

    It applies at once to past activities too. A larger circle is hidden, with a secret centre, and
    reaches 40 to 440 m beyond this one. An athlete may have 100 zones.
    """
    return ZoneOut.of(zones.create(db, scope, body.athlete, body.model_dump()))


@router.get("")
def list_privacy_zones(
    db: Db, scope: Caller, paging: Pages, athlete: Text | None = None
) -> PageOut[ZoneOut]:
    """An athlete sees only their own, and an admin everybody's."""
    return PageOut[ZoneOut].of(zones.page(db, scope, athlete, paging))


@router.get("/{zone_id}")
def get_privacy_zone(zone_id: Id, db: Db, scope: Caller) -> ZoneOut:
    """The circle as it was given. The larger one that is hidden is never shown."""
    return ZoneOut.of(zones.get(db, scope, zone_id))


@router.patch("/{zone_id}")
def rename_privacy_zone(zone_id: Id, body: Rename, db: Db, scope: Caller) -> ZoneOut:
    """Only the name can change. To move a zone, make the new one and then delete this one."""
    return ZoneOut.of(zones.rename(db, scope, zone_id, body.name))


@router.delete("/{zone_id}", status_code=204)
def delete_privacy_zone(zone_id: Id, db: Db, scope: Caller) -> None:
    """What it alone hid of public activities is public again at once."""
    zones.delete(db, scope, zone_id)
