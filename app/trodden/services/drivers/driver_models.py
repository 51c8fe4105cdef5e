"""Training the fleet's model, and keeping its versions."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple

from trodden.analysis.drivers.denoise import Denoiser
from trodden.analysis.drivers.model import Factors, Model, Scores, train
from trodden.analysis.drivers.profile import character
from trodden.analysis.drivers.trips import summarise
from trodden.analysis.privacy import cut_out
from trodden.domain.access import ADMIN, MIN_ATHLETES_AVERAGED, Scope
from trodden.domain.arrays import Floats
from trodden.domain.drivers import Trip
from trodden.domain.errors import InvalidInput
from trodden.kernels.drivers import ACCELERATION_EDGES_MPS2, RPM_EDGES, SPEED_EDGES_MPS
from trodden.services.jobs import Result, Run, job
from trodden.store import drivers, models
from trodden.store.activities import activities, zones
from trodden.store.jobs import Job, Priority
from trodden.store.memory_cache import cached
from trodden.store.postgres.database import Database, Tx

# These bound a training's time and memory. The scores hardly improve with more.
MOST_DRIVERS = 2000
MOST_VEHICLES = 2000
MOST_TRIPS_EACH = 30


class InUse(NamedTuple):
    """Both are None until a model has been trained that the caller may use."""

    model_id: int | None
    model: Model | None


@dataclass
class _Engines:
    """Each vehicle's speed × rpm histogram, and the athletes whose drives are in them."""

    seconds: dict[str, Floats] = field(default_factory=dict)
    athletes: set[str] = field(default_factory=set)

    def add(self, athlete: str, vehicle: str, trip: Trip) -> None:
        if trip.engine and (vehicle in self.seconds or len(self.seconds) < MOST_VEHICLES):
            self.seconds[vehicle] = trip.engine.seconds + self.seconds.get(vehicle, 0.0)
            self.athletes.add(athlete)


def queue(db: Database, seed: int) -> Job:
    with db.begin() as tx:
        return train_driver_model.queue_once(tx, seed=seed)


@job("train_driver_model", Priority.BULK, one_at_a_time=True)
def train_driver_model(run: Run, seed: int) -> Result:
    with run.db.begin() as tx:
        athletes = drivers.sample_of_drivers(tx, MOST_DRIVERS)
        # A second attempt starts over. The last step is the training itself.
        run.advance(tx, -run.job.done, total=len(athletes) + 1)
    engines = _Engines()
    model = train(_trips_of(run, athletes, engines), len(athletes), engines.seconds.values(), seed)
    with run.db.begin() as tx:
        summary = {
            "denoiser": model.denoiser.method,
            "drivers": model.drivers,
            "scores": asdict(model.scores),
        }
        report = {"seed": seed, "drivers_with_rpm": len(engines.athletes)} | summary | _shown(model)
        model_id = models.add(tx, "drivers", _arrays(model), report)
        run.finish(tx, {"model_id": model_id} | summary)
    return None


def _trips_of(run: Run, athletes: Sequence[str], engines: _Engines) -> Iterator[list[Trip]]:
    """Each athlete's drives outside their privacy zones, which are added to `engines` too."""
    for athlete in athletes:
        # In one snapshot, so that each drive is loaded as it was when it was found fit to count.
        with run.db.connect().execution_options(isolation_level="REPEATABLE READ") as tx:
            ids = drivers.newest_trip_ids(tx, athlete, MOST_TRIPS_EACH)
            drives = activities.load(tx, ADMIN, ids)
            circles = zones.hidden_circles(tx, [athlete]).get(athlete, ())
        trips = []
        for drive in drives:
            # It may lie wholly in a zone, or have been counted under an earlier release's checks.
            with suppress(InvalidInput):
                trips.append(summarise(cut_out(drive.track, circles)))
                engines.add(athlete, drive.vehicle, trips[-1])
        yield trips
        with run.db.begin() as tx:
            run.advance(tx, 1)


def _rounded(shares: Floats) -> Any:
    return shares.round(5).tolist()


def _shown(model: Model) -> dict[str, Any]:
    def described(factor: Floats) -> dict[str, Any]:
        traits, persona = character(factor)
        return {"persona": asdict(persona), "traits": asdict(traits), "histogram": _rounded(factor)}

    cars = model.vehicle_factors
    return {
        "speed_edges_mps": SPEED_EDGES_MPS.tolist(),
        "acceleration_edges_mps2": ACCELERATION_EDGES_MPS2.tolist(),
        "rpm_edges": RPM_EDGES.tolist(),
        "factors": [described(factor) for factor in model.factors.histograms],
        "factor_agreement": model.factors.agreement,
        "vehicle_factors": [{"histogram": _rounded(h)} for h in cars.histograms] if cars else [],
        "vehicle_factor_agreement": cars and cars.agreement,
    }


def _arrays(model: Model) -> dict[str, Any]:
    denoiser, cars = model.denoiser, model.vehicle_factors
    return {
        "fleet": denoiser.fleet,
        "half_weight_s": denoiser.half_weight_s,
        **{f"layer_{index}": layer for index, layer in enumerate(denoiser.layers)},
        "factors": model.factors.histograms,
        **({"vehicle_factors": cars.histograms} if cars else {}),
    }


def _model(arrays: Mapping[str, Floats], report: Mapping[str, Any]) -> Model:
    layers = [arrays[name] for name in sorted(arrays) if name.startswith("layer_")]
    cars = arrays.get("vehicle_factors")
    return Model(
        Denoiser(arrays["fleet"], float(arrays["half_weight_s"]), layers),
        Factors(arrays["factors"], report["factor_agreement"]),
        None if cars is None else Factors(cars, report["vehicle_factor_agreement"]),
        Scores(**report["scores"]),
        report["drivers"],
    )


@cached
def _loaded(tx: Tx, model_id: int) -> tuple[Model, int | None]:
    """With the drivers behind its vehicles' factors. None for 0.2.0's, which ignored zones."""
    report = models.get(tx, "drivers", model_id).report
    return _model(models.load_arrays(tx, model_id), report), report.get("drivers_with_rpm")


def in_use(tx: Tx, scope: Scope) -> InUse:
    """The newest model. An athlete gets only the parts that are averaged over enough drivers."""
    if (model_id := models.newest_id(tx, "drivers")) is None:
        return InUse(None, None)
    model, drivers_with_rpm = _loaded(tx, model_id)
    if scope.is_admin:
        return InUse(model_id, model)
    if drivers_with_rpm is None or model.drivers < MIN_ATHLETES_AVERAGED:
        return InUse(None, None)
    if drivers_with_rpm < MIN_ATHLETES_AVERAGED:
        model = replace(model, vehicle_factors=None)
    return InUse(model_id, model)
