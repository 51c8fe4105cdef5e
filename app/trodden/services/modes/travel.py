"""How a person, or the people in an area, travel."""

from collections.abc import Hashable, Sequence
from datetime import datetime, tzinfo
from functools import partial
from math import remainder
from typing import Any, NamedTuple

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from trodden.analysis.modes import insights
from trodden.analysis.modes.insights import FEWEST_PEOPLE, Place, Travel
from trodden.domain import antimeridian
from trodden.domain.access import ADMIN, Scope
from trodden.kernels.geo import Plane
from trodden.services.modes.modes import label_now
from trodden.settings import Settings
from trodden.store import areas, modes
from trodden.store.activities.activities import Filters
from trodden.store.areas import Area
from trodden.store.modes import CountedLeg
from trodden.store.postgres.database import Database
from trodden.store.postgres.geometry import Box

Fields = dict[str, Any]


def of_athlete(
    db: Database, athlete: str, since: datetime | None, until: datetime | None, zone: tzinfo
) -> Fields:
    label_now(db, Scope(athlete), Filters(until=until), since)
    with db.connect() as tx:
        legs = list(map(_travel, modes.travel_of(tx, athlete, since, until)))
    return _summary(legs, zone, fewest_people=1) | {"trips": len({leg.trip for leg in legs})}


def of_area(
    db: Database,
    area_id: int,
    since: datetime | None,
    until: datetime | None,
    zone: tzinfo,
    zone_ids: Sequence[int],
    square_m: float,
    *,
    raw: bool = False,
) -> Fields:
    """Flows run between the areas `zone_ids`, or without any between squares."""
    with db.connect() as tx:
        outline = areas.get(tx, ADMIN, area_id).geometry
        districts = [areas.get(tx, ADMIN, zone_id) for zone_id in zone_ids]
    label_now(db, ADMIN, Filters(bbox=Box(*outline.bounds), until=until), since)
    with db.connect() as tx:
        rows = modes.travel_in(tx, outline, since, until, raw=raw)
    plane = Plane(*_centre(outline))
    zones_of = partial(_districts, districts) if districts else partial(_squares, plane, square_m)
    flows = insights.flows((_travel(row, whole=True) for row in rows), zones_of)
    summary = _summary(list(map(_travel, rows)), zone, FEWEST_PEOPLE)
    return summary | {"flows": flows, "fewest_people": FEWEST_PEOPLE}


def _travel(row: CountedLeg, *, whole: bool = False) -> Travel:
    share = 1 if whole else row.share
    return Travel(
        person=row.athlete,
        trip=(row.activity_id, row.trip),
        mode=row.mode,
        start_time=row.start_time,
        duration_s=share * row.duration_s,
        distance_m=share * row.distance_m,
        start=(remainder(row.start_lon, 360), row.start_lat),
        end=(remainder(row.end_lon, 360), row.end_lat),
    )


def _summary(legs: Sequence[Travel], zone: tzinfo, fewest_people: int) -> Fields:
    settings = Settings.read()
    factors = {**insights.CO2E_G_PER_KM, **settings.co2e_g_per_km}
    unsourced = "TRODDEN_CO2E_G_PER_KM" if settings.co2e_g_per_km else insights.CO2E_SOURCE
    split = insights.modal_split(legs, factors, fewest_people)
    hours = insights.by_hour(legs, zone, factors, fewest_people)
    return {
        "modes": split,
        "withheld": sum(mode.legs for mode in split) < sum(leg.duration_s > 0 for leg in legs),
        "withheld_hours": insights.short_of_hours(split, hours),
        "hours": [{"hour": hour, "modes": shown} for hour, shown in hours.items()],
        "co2e_factors": {"g_per_km": factors, "source": settings.co2e_source or unsourced},
        **{
            total: sum(getattr(mode, total) for mode in split)
            for total in ("duration_s", "distance_m", "co2e_kg")
        },
    }


class Zone(NamedTuple):
    """An area, or a square. The position is its centre."""

    lon: float
    lat: float
    area_id: int | None = None
    name: str | None = None


def _centre(area: BaseGeometry) -> Place:
    west, _, east, _ = area.bounds
    if west == -180 and east == 180:
        # Its two parts meet at the antimeridian.
        area = antimeridian.unwrapped(area)
    return remainder(area.centroid.x, 360), area.centroid.y


def _squares(plane: Plane, side_m: float, places: Sequence[Place]) -> Sequence[Hashable]:
    corners = plane.to_xy(np.reshape(places, (-1, 2))) // side_m
    return [
        Zone(*centre) for centre in plane.to_lon_lat((corners + 0.5) * side_m).round(6).tolist()
    ]


def _districts(districts: Sequence[Area], places: Sequence[Place]) -> Sequence[Hashable]:
    """Where districts overlap, the first one counts."""
    zones: list[Zone | None] = [None] * len(places)
    lon, lat = np.reshape(places, (-1, 2)).T
    for district in reversed(districts):
        zone = Zone(*_centre(district.geometry), district.id, district.name)
        for index in np.flatnonzero(shapely.intersects_xy(district.geometry, lon, lat)):
            zones[index] = zone
    return zones
