"""Driver profiles: the denoiser, traits, factors, gears, and the speed of the kernel."""

import time
from functools import partial
from tempfile import TemporaryDirectory

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.harness import Figure, ratio
from tests.data import DATA
from tests.drivers import real, reference
from tests.service import serving
from trodden.analysis.drivers.denoise import hellinger, smoothed
from trodden.analysis.drivers.factors import agreement
from trodden.formats.write import write_tracks
from trodden.kernels.drivers import tally_speeds
from trodden.library import drivers
from trodden.simulate.cars import continuous_rpm, stepped_rpm
from trodden.simulate.drivers import STYLES, fleet, speeds

ANY_STYLE = np.ones(len(STYLES))


def run():
    # BLAS's threads spin on after NumPy's turn, and that CPU time would count as the kernel's.
    with threadpool_limits(1):
        yield from kernel()
    yield from many_trips()
    yield from simulated_fleet()
    yield from simulated_cvts()
    if DATA.is_dir():
        yield from real_drivers()
        yield from real_cars()


def twenty_times(tally, *readings):
    return [tally(*readings) for _ in range(20)]


def kernel():
    rng = np.random.default_rng(0)
    for minutes in (5, 30, 180):
        speed = speeds(rng, ANY_STYLE, 60 * minutes)
        readings = np.arange(60.0 * minutes), np.round(speed * 3.6) / 3.6
        for has, rpm in (("speed", None), ("speed and rpm", stepped_rpm(rng, speed))):
            works = [
                partial(twenty_times, tally, *readings, rpm)
                for tally in (reference.tally_speeds, tally_speeds)
            ]
            name = f"Kernel against NumPy, 20 trips of {minutes} min with {has} (×)"
            yield ratio(name, *works, (">=", 10), rounds=15, clock=time.process_time)


def many_trips():
    """Over HTTP, with a model in use."""
    rng = np.random.default_rng(3)
    with TemporaryDirectory() as folder, serving(data_dir=folder) as api:
        for athlete, count in (("few", 10), ("many", 1000), ("third", 10)):
            for track in fleet(rng, 1, count, trip_s=600)[1][0]:
                api.upload(write_tracks([track], "csv"), athlete, "drive")
        api.wait(api.post("/v1/driver-models", {}))
        many, few = (partial(api.get, f"/v1/athletes/{a}/driver-profile") for a in ("many", "few"))
        assert (many()["trips"], few()["trips"]) == (1000, 10)
        yield ratio("A profile over 1,000 trips against 10 (×)", many, few, ("<=", 2), rounds=50)


def simulated_trips(rng, count):
    return [[drivers.summarise(track) for track in own] for own in fleet(rng, count)[1]]


def simulated_fleet():
    rng = np.random.default_rng(1)
    trips = simulated_trips(rng, 500)
    start = time.perf_counter()
    model = drivers.train(trips)
    yield Figure("Training on 500 simulated drivers, s", time.perf_counter() - start)

    newcomers = simulated_trips(rng, 200)
    samples = np.array(
        [drivers.trip(own[0].speed_mps[300:600]).driving.seconds for own in newcomers]
    )
    rests = np.array([drivers.profile(own[1:]).raw for own in newcomers])
    roots = np.mean([np.sqrt(drivers.profile(own).raw) for own in trips], axis=0)
    own_roots = np.sqrt(smoothed(samples))
    shrinkage = min(
        hellinger((weight * own_roots + (1 - weight) * roots) ** 2, rests).mean()
        for weight in np.linspace(0, 1, 21)
    )
    yield Figure(
        f"Hellinger from 5 min of 200 new simulated drivers, {model.denoiser.method}",
        hellinger(model.denoiser(samples), rests).mean(),
        ("<", round(shrinkage, 3)),
        "the target is shrinkage on roots, with the best weight for these very drivers",
    )
    pure = [
        drivers.trip(speeds(rng, style, 50_000)).driving.seconds for style in np.eye(len(STYLES))
    ]
    cosine = agreement(model.factors.histograms, np.array(pure))
    yield Figure("Lowest cosine of a factor with its planted style", cosine, (">=", 0.9))
    yield seed_agreement("500 simulated drivers", trips, model)


def seed_agreement(name, trips, model):
    others = [drivers.train(trips, seed).factors.histograms for seed in (10, 20)]
    factors = model.factors.histograms
    cosine = min(agreement(factors, other) if len(other) == len(factors) else 0 for other in others)
    note = f"{len(factors)} factors, three seeds"
    return Figure(f"Lowest cosine between seeds' factors, {name}", cosine, (">=", 0.95), note)


def simulated_cvts():
    rng = np.random.default_rng(2)
    drives = [speeds(rng, mix, 3600) for mix in rng.dirichlet(ANY_STYLE, 50)]
    found = [
        drivers.gears(drivers.trip(v, rpm=continuous_rpm(rng, v))).transmission for v in drives
    ]
    yield Figure(
        "Share of 50 simulated CVTs found continuous", found.count("continuous") / 50, (">=", 1)
    )


def real_drivers():
    trips = real.trips("cmap")
    denoisers = {
        driver: drivers.train([own for other, own in trips.items() if other != driver]).denoiser
        for driver in trips
    }
    distance = real.denoised_distance(denoisers, seeds=range(5))
    yield Figure("Hellinger from 5 min on cmap, each driver held out", distance, ("<=", 0.285))
    yield seed_agreement("cmap", trips.values(), drivers.train(trips.values()))
    us06, udds, hwfet = map(real.cycle_traits, ("us06", "udds", "hwfet"))
    for trait, name, mild in (
        ("city_impatience", "UDDS", udds),
        ("highway_aggression", "HWFET", hwfet),
    ):
        harsh, gentle = getattr(us06, trait), getattr(mild, trait)
        note = f"{gentle:.2f} / {harsh:.2f}"
        yield Figure(f"`{trait}`, {name} over US06", gentle / harsh, ("<", 1), note)


def real_cars():
    for car, measured in real.MEASURED_GEARS.items():
        found = real.gearbox(car)
        note = f"{len(found.gears)} of {len(measured)} gears"
        yield Figure(
            f"Worst gear ratio error, {car} (%)", 100 * real.worst_gear_error(car), ("<=", 3), note
        )
        yield Figure(f"Steady time explained, {car} (%)", 100 * found.explained, (">=", 85))
