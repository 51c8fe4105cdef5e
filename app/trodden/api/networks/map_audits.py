from typing import Annotated, Literal, Self

import shapely
from fastapi import Path, Response
from pydantic import Field

from trodden.api.http.files import download, gives
from trodden.api.http.overload import HEAVY
from trodden.api.http.params import Admin, Db, Id, NewestFirst, Pages, checked_box
from trodden.api.http.routing import Router
from trodden.api.http.schemas import BodyId, In, JobOut, LineString, Out, PageOut
from trodden.domain.maps import FindingKind
from trodden.formats.output.maps import MEDIA_TYPES
from trodden.services import jobs
from trodden.services.networks import map_audits
from trodden.store.networks.map_findings import StoredFinding

router = Router(prefix="/v1/map-audits", tags=["map audits"])

Rank = Annotated[int, Path(ge=1, lt=2**31)]


class MapAuditIn(In):
    network_id: BodyId | None = Field(
        None, description="By default, the one in the box that most activities enter."
    )
    bbox: list[float] | str | None = Field(None, description="West, south, east, north.")
    profile: Literal["foot", "bike", "car"] | None = Field(
        None, description="Only the activities that are matched with it. By default, all."
    )
    raw: bool = Field(
        False, description="Draw on all fixes, of however few athletes. Not safe to publish."
    )


class FindingOut(Out):
    rank: int = Field(description="From 1, for the surest and busiest. It names the finding.")
    kind: FindingKind
    geometry: LineString = Field(
        description="The missing way or link, the better line, or the way as it is travelled."
    )
    way_ids: list[int] = Field(description="The OpenStreetMap ways that it is about, or joins.")
    length_m: float
    tracks: int
    athletes: int
    confidence: float = Field(description="From 0 to 1. It is no calibrated probability.")
    reason: str
    offset_m: float | None = Field(description="How far a misplaced way is off at worst.")
    p_value: float | None = Field(description="Of the better line, on held-out passes.")

    @classmethod
    def of(cls, source: StoredFinding) -> Self:
        geometry = LineString.of(shapely.get_coordinates(source.line))
        return cls.model_validate({**vars(source), "geometry": geometry})


class FindingTrackOut(Out):
    activity_id: int
    geometry: LineString


@router.post("", status_code=202)
def start_map_audit(db: Db, _: Admin, body: MapAuditIn | None = None) -> JobOut:
    """Hold the paths that the activities follow against a network's map.

    A finding needs the public activities of five athletes, or any activities of six, and uses no
    fix in a privacy zone. The result counts the `findings`, and those of each kind.
    """
    body = body or MapAuditIn()
    box = None if body.bbox is None else checked_box(body.bbox)
    return JobOut.of(map_audits.start(db, body.network_id, box, body.profile, raw=body.raw))


@router.get("")
def list_map_audits(
    db: Db, scope: Admin, paging: Pages, newest_first: NewestFirst
) -> PageOut[JobOut]:
    """An audit is its job, and is kept for as long as jobs are."""
    found = jobs.page(db, scope, paging, newest_first=newest_first, kind=map_audits.audit_map.name)
    return PageOut[JobOut].of(found)


@router.get("/{audit_id}")
def get_map_audit(audit_id: Id, db: Db, _: Admin) -> JobOut:
    """An audit's id is its job's."""
    return JobOut.of(map_audits.get(db, audit_id))


@router.delete("/{audit_id}", status_code=204)
def delete_map_audit(audit_id: Id, db: Db, _: Admin) -> None:
    """Forget an audit that has ended, with its findings."""
    map_audits.delete(db, audit_id)


@router.get("/{audit_id}/findings")
def list_map_findings(
    audit_id: Id, db: Db, _: Admin, paging: Pages, kind: FindingKind | None = None
) -> PageOut[FindingOut]:
    """The surest and busiest first, without those that too few athletes now back."""
    found = map_audits.findings(db, audit_id, kind, paging)
    return PageOut(items=[FindingOut.of(row) for row in found.items], next=found.next)


@router.get("/{audit_id}/findings/{rank}/tracks", dependencies=HEAVY)
def list_finding_tracks(audit_id: Id, rank: Rank, db: Db, _: Admin) -> PageOut[FindingTrackOut]:
    """The stretches near a finding of up to 30 of its activities. They may be private ones."""
    items = [
        FindingTrackOut(activity_id=activity_id, geometry=LineString.of(line))
        for activity_id, line in map_audits.tracks_beside(db, audit_id, rank)
    ]
    return PageOut(items=items, next=None)


@router.get(
    "/{audit_id}/export",
    response_class=Response,
    dependencies=HEAVY,
    responses=gives(*MEDIA_TYPES.values()),
)
def export_map_findings(
    audit_id: Id,
    db: Db,
    _: Admin,
    format: Literal["geojson", "osm"] = "geojson",
    kind: FindingKind | None = None,
) -> Response:
    """The findings as GeoJSON, or as a layer to review in JOSM. Nothing goes to OpenStreetMap."""
    content = map_audits.export(db, audit_id, kind, format)
    return download(content, f"map-audit-{audit_id}.{format}", MEDIA_TYPES[format])
