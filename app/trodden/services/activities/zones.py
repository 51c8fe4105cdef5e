"""Privacy zones. Each change is followed at once by the efforts and heat that it touches."""

from collections.abc import Mapping
from typing import Any

from trodden.analysis.privacy import WIDENING_M, hidden_centre
from trodden.domain.access import Scope
from trodden.domain.errors import TooLarge
from trodden.services import heat, hooks
from trodden.services.segments.efforts import lock_efforts_of
from trodden.store.activities import zones
from trodden.store.activities.zones import PrivacyZone
from trodden.store.postgres.database import Database, transactional
from trodden.store.postgres.locks import AthleteTx
from trodden.store.segments import effort_events, efforts, standings

MAX_ZONES_PER_ATHLETE = 100

get = transactional(zones.get)
page = transactional(zones.page)


def create(
    db: Database, scope: Scope, athlete: str | None, circle: Mapping[str, Any]
) -> PrivacyZone:
    owner = scope.acting_as(athlete)
    with db.begin() as tx:
        tx = lock_efforts_of(tx, owner)
        if zones.count(tx, owner) >= MAX_ZONES_PER_ATHLETE:
            raise TooLarge(f"An athlete may have {MAX_ZONES_PER_ATHLETE} privacy zones.")
        lon, lat = hidden_centre(zones.service_secret(tx), owner, circle["lon"], circle["lat"])
        radius_m = circle["radius_m"] + WIDENING_M
        hidden = {"hidden_lon": lon, "hidden_lat": lat, "hidden_radius_m": radius_m}
        hooks.zone_adding.fire(tx, owner)
        zone = zones.add(tx, {**circle, **hidden, "athlete": owner})
        _follow(tx, zone)
        return zone


def rename(db: Database, scope: Scope, zone_id: int, name: str | None) -> PrivacyZone:
    with db.begin() as tx:
        zones.rename(tx, zones.get(tx, scope, zone_id).id, name)
        return zones.get(tx, scope, zone_id)


def delete(db: Database, scope: Scope, zone_id: int) -> None:
    with db.begin() as tx:
        zone = zones.get(tx, scope, zone_id)
        tx = lock_efforts_of(tx, zone.athlete)
        zones.delete(tx, zone_id)
        _follow(tx, zone)


def _follow(tx: AthleteTx, zone: PrivacyZone) -> None:
    effort_events.saved(tx, efforts.refresh_public(tx, zone.athlete))
    standings.refresh_athlete(tx, zone.athlete)
    heat.follow_zone(tx, zone)
