from typing import Annotated

from fastapi import Query
from pydantic import Field

from trodden.analysis.modes.insights import ModeTotal
from trodden.api.http.overload import HEAVY
from trodden.api.http.params import Admin, Athlete, Dates, Db, Id
from trodden.api.http.routing import Router
from trodden.api.http.schemas import BodyId, Out
from trodden.domain.modes import Mode
from trodden.services.modes import travel

router = Router(prefix="/v1", tags=["transport modes"], dependencies=HEAVY)


class HourOut(Out):
    hour: int = Field(description="From 0 to 23 in `timezone`. A leg counts where it starts.")
    modes: list[ModeTotal]


class Co2eFactorsOut(Out):
    g_per_km: dict[Mode, float]
    source: str


class TravelOut(Out):
    duration_s: float
    distance_m: float
    co2e_kg: float
    modes: list[ModeTotal]
    withheld: bool = Field(
        description="Some travel is missing from `modes`, the totals and the shares, because too"
        " few people made it. A mode that is not listed is then unknown, and not zero."
    )
    hours: list[HourOut]
    withheld_hours: list[Mode] = Field(
        description="The modes with legs that no hour shows: those of too few people, or without"
        " a date. An hour that does not list such a mode is unknown, and not zero."
    )
    co2e_factors: Co2eFactorsOut


class AthleteTravelOut(TravelOut):
    trips: int


class FlowZoneOut(Out):
    lon: float = Field(description="Of its centre.")
    lat: float
    area_id: int | None = Field(description="Null for a square.")
    name: str | None


class FlowOut(Out):
    origin: FlowZoneOut
    destination: FlowZoneOut
    people: int
    trips: int
    modes: dict[Mode, int] = Field(description="Trips by the mode that covers most of each.")


class AreaTravelOut(TravelOut):
    flows: list[FlowOut]
    fewest_people: int = Field(description="Cells with fewer are left out, of the totals too.")


@router.get("/athletes/{athlete:path}/travel")
def get_athlete_travel(athlete: Athlete, db: Db, period: Dates) -> AthleteTravelOut:
    """Time, distance and CO₂e by mode, of the legs that start in the period."""
    found = travel.of_athlete(db, athlete, period.since, period.until, period.zone)
    return AthleteTravelOut.of(found)


@router.get("/areas/{area_id}/travel")
def get_area_travel(
    area_id: Id,
    db: Db,
    _: Admin,
    period: Dates,
    zone_id: Annotated[
        list[BodyId] | None, Query(max_length=500, description="The areas that flows run between.")
    ] = None,
    square_m: Annotated[
        float, Query(ge=250, le=100_000, description="The size of the zones, without `zone_id`.")
    ] = 1000,
    raw: Annotated[bool, Query(description="Keep the trips that enter privacy zones.")] = False,
) -> AreaTravelOut:
    """The modal split of travel inside the area, and the flows of the trips that enter it.

    It is fit to publish. Private activities count, but no trip that enters its athlete's privacy
    zone does, unless `raw`. Every mode, hour and flow of fewer than five people is left out, and
    totals and shares cover only the modes shown. Where a mode's total less its hours would show
    fewer than five, its quietest hour goes too.
    """
    when = (period.since, period.until, period.zone)
    return AreaTravelOut.of(travel.of_area(db, area_id, *when, zone_id or [], square_m, raw=raw))
