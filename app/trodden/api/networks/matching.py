from datetime import datetime
from typing import Annotated, Literal

from fastapi import Query, Response
from pydantic import Field

from trodden.api.http.files import TAKES_FILE, TrackFile
from trodden.api.http.overload import HEAVY
from trodden.api.http.params import Caller, Db, Id, OptionalId
from trodden.api.http.routing import Router, unchecked_json
from trodden.api.http.schemas import LineString, Out
from trodden.domain.profiles import Profile
from trodden.formats.output.matches import document
from trodden.services.networks import matching

router = Router(prefix="/v1", tags=["map matching"])

ChosenProfile = Annotated[
    Profile | None, Query(description="By default that of the sport, or else of the pace.")
]


class MatchedEdgeOut(Out):
    way_id: int
    from_node: int
    to_node: int
    forward: bool = Field(description="Whether it was travelled in the direction of its way.")
    name: str | None
    highway: str
    maxspeed_mps: float | None
    length_m: float
    geometry: LineString = Field(description="Cut to the part that was travelled.")
    enter_time: datetime | None
    exit_time: datetime | None
    confidence: float
    wrong_way: bool = Field(description="Whether it goes against a one-way street.")
    banned_turn: bool = Field(description="Whether it begins with a banned turn or a barrier.")
    no_access: bool = Field(description="Whether the way is private, or closed to the profile.")
    guessed: bool = Field(description="Whether most of it lies in a gap in the recording.")
    at_stay: bool = Field(description="Whether it begins or ends at a stay, which it leaves out.")


class MatchedPartOut(Out):
    kind: Literal["road", "off_road"]
    geometry: LineString
    confidence: float
    edges: list[MatchedEdgeOut]


class MatchedFixOut(Out):
    lon: float
    lat: float
    offset_m: float
    part_index: int
    edge_index: int | None = Field(description="Within the part. Null off the road.")


class MatchOut(Out):
    network_id: int
    profile: Profile
    parts: list[MatchedPartOut]
    fixes: list[MatchedFixOut | None] = Field(description="One for each fix; null for an outlier.")
    noise_m: float = Field(description="The standard deviation that the track was found to have.")


def _answer(found: matching.Matched) -> Response:
    about = {"network_id": found.network_id, "profile": found.profile}
    return unchecked_json(about | document(found.match))


@router.post("/match", response_model=MatchOut, openapi_extra=TAKES_FILE)
def match_track(
    _: Caller, file: TrackFile, db: Db, profile: ChosenProfile = None, network_id: OptionalId = None
) -> Response:
    """Match an activity file or a GeoJSON line to the roads. Nothing is stored."""
    return _answer(matching.match_file(db, file, profile, network_id))


@router.get("/activities/{activity_id}/match", response_model=MatchOut, dependencies=HEAVY)
def match_activity(
    activity_id: Id,
    db: Db,
    scope: Caller,
    profile: ChosenProfile = None,
    network_id: OptionalId = None,
) -> Response:
    """A stored activity's route on the roads. By default, its sport chooses the profile."""
    return _answer(matching.match_activity(db, scope, activity_id, profile, network_id))
