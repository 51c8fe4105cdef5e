from datetime import datetime
from typing import Annotated

from fastapi import Path
from pydantic import Field

from trodden.analysis.drivers.gears import Gear, Transmission
from trodden.analysis.drivers.traits import Persona, Traits
from trodden.api.http.overload import HEAVY
from trodden.api.http.params import Admin, Athlete, Caller, Dates, Db, Id, Pages
from trodden.api.http.routing import Router
from trodden.api.http.schemas import In, Index, JobOut, Out, PageOut, Text
from trodden.domain.drivers import EventKind
from trodden.services.drivers import driver_models, drivers
from trodden.store.drivers import Ranking

router = Router(prefix="/v1", tags=["driver profiles"])


class DrivingOut(Out):
    trips: int
    duration_s: float = Field(description="The time that counts: gaps and spikes are left out.")
    distance_m: float
    hard_brakes: int
    hard_accelerations: int
    traits: Traits = Field(description="From 0 to 1, or null with under a minute at their speeds.")
    persona: Persona | None = Field(description="By these traits. Null without a model.")
    fuel_saving_percent: float | None = Field(description="What smooth driving would save.")
    fuel_saving_l: float | None
    warnings: list[str]


class DriverOut(DrivingOut):
    athlete: str


class DrivingMonthOut(DrivingOut):
    month: str = Field(description="Such as 2024-05, in UTC.")


class FactorsOut(Out):
    model_id: int | None = None
    factors: list[float] | None = Field(None, description="Weights on the model's factors.")
    dominant_factor: int | None = None


class DrivingHistogramOut(Out):
    speed_edges_mps: list[float]
    acceleration_edges_mps2: list[float]
    raw: list[list[float]] = Field(description="Shares of time, by speed and then acceleration.")
    denoised: list[list[float]] = Field(description="An estimate of the driver's usual shares.")


class DriverProfileOut(FactorsOut, DrivingOut):
    histogram: DrivingHistogramOut


class DrivingEventOut(Out):
    kind: EventKind
    time: datetime | None = Field(description="Null if the drive has no date.")
    offset_s: float
    index: int = Field(description="Of its first fix in the activity's streams.")
    lon: float | None
    lat: float | None
    duration_s: float
    peak_mps2: float
    from_mps: float
    to_mps: float


class TripProfileOut(DriverProfileOut):
    events: list[DrivingEventOut]


class ProfileCheckOut(Out):
    code: str | None = Field(description="Of the error that its profile answers, or null.")
    detail: str | None


class RefusedDrivesOut(Out):
    athlete: str
    total: int = Field(description="How many of their drives count in no profile.")
    activity_id: int = Field(description="The newest of them, which `code` and `detail` are about.")
    code: str = Field(validation_alias="refusal_code")
    detail: str = Field(validation_alias="refusal")


class VehicleOut(Out):
    vehicle: str
    transmission: Transmission
    reason: str
    gears: list[Gear] = Field(description="The lowest first.")
    explained: float = Field(description="The gears' share of `steady_s`.")
    steady_s: float = Field(description="The time moving with a steady ratio of rpm to speed.")


class EngineHistogramOut(Out):
    speed_edges_mps: list[float]
    rpm_edges: list[float]
    raw: list[list[float]] = Field(description="Shares of time, by speed and then rpm.")


class GearsOut(FactorsOut, VehicleOut):
    histogram: EngineHistogramOut | None = None


class DriverTrainingIn(In):
    seed: Index = 0


@router.get("/activities/{activity_id}/driver-profile", dependencies=HEAVY)
def get_trip_profile(activity_id: Id, db: Db, scope: Caller) -> TripProfileOut:
    """Answers 422 `not_a_drive`, `no_speeds`, `implausible_speeds` or `too_little_driving`."""
    return TripProfileOut.of(drivers.of_activity(db, scope, activity_id))


@router.get("/activities/{activity_id}/driver-profile/check", dependencies=HEAVY)
def check_trip_profile(activity_id: Id, db: Db, _: Admin) -> ProfileCheckOut:
    """Why an activity has no profile, for the admin page: browsers log each error status."""
    return ProfileCheckOut.of(drivers.check(db, activity_id))


@router.get("/athletes/{athlete:path}/driver-profile")
def get_driver_profile(athlete: Athlete, db: Db, scope: Caller, period: Dates) -> DriverProfileOut:
    """Of all the athlete's drives, or of those that start in a period."""
    return DriverProfileOut.of(drivers.of_athlete(db, scope, athlete, period.since, period.until))


@router.get("/athletes/{athlete:path}/driver-profile/months")
def list_driving_months(
    athlete: Athlete, db: Db, scope: Caller, paging: Pages
) -> PageOut[DrivingMonthOut]:
    """How the driving changes, the oldest month first."""
    return PageOut[DrivingMonthOut].of(drivers.months(db, scope, athlete, paging))


@router.get("/drivers", dependencies=HEAVY)
def list_drivers(
    db: Db, scope: Caller, paging: Pages, by: Ranking = "fuel_saving_l"
) -> PageOut[DriverOut]:
    """Those who would save most fuel by driving smoothly come first."""
    return PageOut[DriverOut].of(drivers.ranked(db, scope, by, paging))


@router.get("/refused-drives")
def list_refused_drives(db: Db, _: Admin, paging: Pages) -> PageOut[RefusedDrivesOut]:
    """The drivers with drives that no profile counts, and why. Some have no other drives."""
    return PageOut[RefusedDrivesOut].of(drivers.refusals(db, paging))


@router.get("/vehicles", dependencies=HEAVY)
def list_vehicles(
    db: Db, scope: Caller, paging: Pages, athlete: Text | None = None
) -> PageOut[VehicleOut]:
    """Those that have a drive with rpm."""
    return PageOut[VehicleOut].of(drivers.vehicles(db, scope, athlete, paging))


@router.get("/vehicles/{vehicle:path}/gears")
def get_gears(vehicle: Annotated[Text, Path()], db: Db, scope: Caller) -> GearsOut:
    """An athlete's token gets the gears that their own drives show."""
    return GearsOut.of(drivers.gears(db, scope, vehicle))


@router.post("/driver-models", status_code=202)
def train_driver_model(db: Db, _: Admin, body: DriverTrainingIn | None = None) -> JobOut:
    """Learn the denoiser and the factors from the stored drives, outside privacy zones.

    Athletes' tokens use the model only if it has learned from six or more drivers. While the same
    training is under way, the answer is that job.
    """
    return JobOut.of(driver_models.queue(db, body.seed if body else 0))
