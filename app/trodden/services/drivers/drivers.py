"""The profiles of drives and drivers, and the gears of vehicles."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime, timedelta
from typing import Any

from trodden.analysis.drivers.denoise import shares
from trodden.analysis.drivers.factors import weights
from trodden.analysis.drivers.gears import gearbox
from trodden.analysis.drivers.profile import Habits, habits, is_enough, persona_of, profile
from trodden.domain.access import ADMIN, Scope
from trodden.domain.drivers import Driving
from trodden.domain.errors import InvalidInput, NotFound
from trodden.kernels.drivers import ACCELERATION_EDGES_MPS2, RPM_EDGES, SPEED_EDGES_MPS
from trodden.services.drivers.driver_models import InUse, in_use
from trodden.services.drivers.driver_totals import start_of, trip_of
from trodden.store import drivers
from trodden.store.activities import activities
from trodden.store.drivers import Ranking, Sum
from trodden.store.postgres.database import Database, transactional
from trodden.store.postgres.paging import Page, Paging

Fields = dict[str, Any]


def of_activity(db: Database, scope: Scope, activity_id: int) -> Fields:
    with db.connect() as tx:
        activity, fleet = activities.load_one(tx, scope, activity_id), in_use(tx, scope)
    if activity.sport != "drive":
        raise InvalidInput(
            f"Activity {activity_id} has the sport `{activity.sport}`, and only a `drive` has a"
            " driver profile.",
            "not_a_drive",
        )
    trip, start = trip_of(activity), start_of(activity.track)
    events = [
        vars(event) | {"time": start and start + timedelta(seconds=event.offset_s)}
        for event in trip.events
    ]
    return _profile(trip.driving, fleet) | {"events": events}


def check(db: Database, activity_id: int) -> Fields:
    try:
        of_activity(db, ADMIN, activity_id)
    except InvalidInput as error:
        return {"code": error.code, "detail": error.detail}
    return {"code": None, "detail": None}


def of_athlete(
    db: Database, scope: Scope, athlete: str, since: datetime | None, until: datetime | None
) -> Fields:
    with db.connect() as tx:
        driving = drivers.driving_of(tx, athlete, since, until)
        refused = drivers.refused(tx, athlete, since, until)
        fleet = in_use(tx, scope)
    left_out = []
    if refused is not None:
        left_out.append(
            f"Drives left out: {refused.total}, such as activity {refused.activity_id}."
            f" {refused.refusal}"
        )
        if driving is None or not is_enough(driving):
            raise InvalidInput(left_out[0], refused.refusal_code)
    if driving is None:
        when = " in this period" if since or until else ""
        raise NotFound(f"This athlete has no activity with the sport `drive`{when}.", "no_drives")
    return _profile(driving, fleet, left_out)


def _summary(driving: Driving, found: Habits) -> Fields:
    return vars(driving) | vars(found) | {"duration_s": driving.seconds.sum()}


def _profile(driving: Driving, fleet: InUse, warnings: Sequence[str] = ()) -> Fields:
    found = profile(driving, fleet.model)
    return _summary(driving, found.habits) | {
        "histogram": {
            "speed_edges_mps": SPEED_EDGES_MPS.tolist(),
            "acceleration_edges_mps2": ACCELERATION_EDGES_MPS2.tolist(),
            "raw": found.raw.tolist(),
            "denoised": found.denoised.tolist(),
        },
        "model_id": fleet.model_id,
        "factors": None if found.factors is None else found.factors.tolist(),
        "dominant_factor": found.dominant_factor,
        "persona": found.persona,
        "warnings": [*found.habits.warnings, *warnings],
    }


def ranked(db: Database, scope: Scope, ranking: Ranking, paging: Paging) -> Page[Fields]:
    with db.connect() as tx:
        found, fleet = drivers.page_of_drivers(tx, scope, ranking, paging), in_use(tx, scope)
    items = [_listed(row, fleet) | {"athlete": row.athlete} for row in found.items]
    return Page(items, found.next)


refusals = transactional(drivers.page_of_refusals)


def months(db: Database, scope: Scope, athlete: str, paging: Paging) -> Page[Fields]:
    with db.connect() as tx:
        found, fleet = drivers.page_of_months(tx, athlete, paging), in_use(tx, scope)
    items = [
        _listed(row, fleet) | {"month": f"{row.month // 100}-{row.month % 100:02}"}
        for row in found.items
    ]
    return Page(items, found.next)


def _listed(row: Sum, fleet: InUse) -> Fields:
    driving, persona = drivers.as_driving(row.totals), None
    if fleet.model and is_enough(driving):
        persona = persona_of(driving)
    return _summary(driving, habits(driving)) | {"persona": persona}


def gears(db: Database, scope: Scope, vehicle: str) -> Fields:
    with db.connect() as tx:
        engine = drivers.engines_of(tx, scope, [vehicle]).get(vehicle)
        if engine is None and not drivers.has_driven(tx, scope, vehicle):
            raise NotFound("There is no drive in this vehicle.")
        model_id, model = in_use(tx, scope)
    found = asdict(gearbox(engine)) | {"vehicle": vehicle}
    if engine is None:
        return found
    found["histogram"] = {
        "speed_edges_mps": SPEED_EDGES_MPS.tolist(),
        "rpm_edges": RPM_EDGES.tolist(),
        "raw": shares(engine.seconds).tolist(),
    }
    if model is None or model.vehicle_factors is None:
        return found
    mix = weights(engine.seconds, model.vehicle_factors.histograms)
    return found | {
        "model_id": model_id,
        "factors": mix.tolist(),
        "dominant_factor": int(mix.argmax()),
    }


def vehicles(db: Database, scope: Scope, athlete: str | None, paging: Paging) -> Page[Fields]:
    with db.connect() as tx:
        found = drivers.page_of_vehicles(tx, scope, athlete, paging)
        names = [row.vehicle for row in found.items]
        engines = drivers.engines_of(tx, scope, names)
    items = [asdict(gearbox(engines.get(name))) | {"vehicle": name} for name in names]
    return Page(items, found.next)
