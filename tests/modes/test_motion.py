"""What motion alone says of a leg."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import t

from trodden.analysis.modes.functions import pace
from trodden.analysis.modes.inputs import CONDITIONS, inputs_of
from trodden.analysis.modes.travellers import PRIOR, shipped
from trodden.domain.track import Track
from trodden.kernels.modes import DEGREES_OF_FREEDOM
from trodden.library import modes
from trodden.simulate import days
from trodden.simulate.days import Diary
from trodden.simulate.tracks import MAY_MORNING_S
from trodden.simulate.travellers import TRAVELLERS, journey, recorded


def along(speeds_mps, every_s=5, ele_m=None):
    east_m = np.cumsum(speeds_mps) * every_s
    way = days.TOWN.to_lon_lat(np.column_stack([east_m, 0 * east_m]))
    return modes.track(way, every_s * np.arange(len(east_m)), ele_m=ele_m)


def aerobatics():
    """Tight circles, at speeds that swing between those of a motorway and of an airliner."""
    seconds = np.arange(900.0)
    steps = (90 + 60 * np.sin(seconds / 9)) * np.exp(1j * seconds / 12)
    way = np.column_stack([steps.real, steps.imag]).cumsum(axis=0)
    return Track(days.TOWN.to_lon_lat(way), MAY_MORNING_S + seconds)


def longest(track, **options):
    return max(modes.legs(track, **options), key=lambda leg: leg.end_s - leg.start_s)


def some_legs(rng, kind, count, **recording):
    ways = (journey(rng, TRAVELLERS[kind], 1500) for _ in range(count))
    return [longest(recorded(rng, way, **recording)) for way in ways]


@pytest.mark.parametrize("every_s, noise_m", [(1, 2), (5, 8), (15, 4)])
@pytest.mark.parametrize("kind", ["runner", "commuter", "racer", "town car", "railway", "aircraft"])
def test_a_traveller_is_known_at_any_rate_and_noise(rng, kind, every_s, noise_m):
    said = [leg.mode for leg in some_legs(rng, kind, 20, every_s=every_s, noise_m=noise_m)]
    # The slowest cars move as bicycles do, and the slowest trains as cars.
    assert said.count(TRAVELLERS[kind].mode) >= (12 if kind in ("town car", "railway") else 16)


def test_the_kernel_is_a_weighted_sum_of_students_densities(rng):
    legs = [leg for kind in TRAVELLERS for leg in some_legs(rng, kind, 1, ele_noise_m=1)]
    legs += some_legs(rng, "metro", 2, every_s=100)
    inputs, first = inputs_of([leg.features for leg in legs]), len(CONDITIONS)
    shift = rng.normal(0, 0.1, shipped().shift.shape)
    model, x = replace(shipped(), shift=shift), np.nan_to_num(inputs[:, None] - shift)
    centres = np.einsum("nki,kji->nkj", x, model.mean)
    scales = np.exp(np.einsum("nki,kji->nkj", x[..., :first], model.log_scale))
    densities = t.logpdf(
        inputs[:, None, first:] - shift[:, first:], DEGREES_OF_FREEDOM, centres, scales
    )
    expected = np.nansum((densities - t.logpdf(0, DEGREES_OF_FREEDOM)) * model.weight, axis=2)
    assert model.log_likelihoods(inputs) == pytest.approx(expected)

    # Together, the functions' lifts take the prior to the posterior.
    found = (PRIOR * model.lifts(inputs).prod(axis=1))[:, :-1]
    posterior = ((np.exp(expected) * model.share) @ model.modes)[:, :-1]
    shares = [each / each.sum(axis=1, keepdims=True) for each in (found, posterior)]
    assert shares[0] == pytest.approx(shares[1], abs=1e-9)


def test_measures_are_those_of_the_physics():
    seconds = np.arange(0.0, 600)
    circle = 200 * np.column_stack([np.cos(seconds / 20), np.sin(seconds / 20)])
    turning = longest(modes.track(days.TOWN.to_lon_lat(circle), seconds)).features
    assert (turning.cornering_mps2, turning.bend_rad_per_km) == pytest.approx((0.5, 5), rel=0.03)
    pulling = longest(along(5 + 0.1 * seconds[:200], every_s=1)).features
    assert (pulling.acceleration_mps2, pulling.power_w_per_kg) == pytest.approx((0.1, 2.3), rel=0.1)
    assert (
        longest(
            Diary().go("bus", (4000, 0)).record(np.random.default_rng(0))
        ).features.halt_irregularity
        < 0.15
    )


def test_a_ride_whose_speed_rolls_with_the_ground_is_a_bicycle():
    phase = np.arange(360) / 12
    speeds = 7 + 3.2 * np.sin(phase)
    flat, hilly = (
        longest(along(speeds, ele_m=e)) for e in (None, np.cumsum(-0.2 * speeds * np.sin(phase)))
    )
    assert (flat.mode, hilly.mode) == ("bike", "bike")
    assert hilly.features.slope_response < -0.9
    assert hilly.probability > flat.probability


@pytest.mark.parametrize("recording", ["all the way", "switched off"])
def test_a_flight_is_no_train(rng, recording):
    diary = Diary().go("walk", (400, 0)).go("flight", (2e6, 0)).go("walk", (2e6, 400))
    track = diary.record(rng, every_s=20, sensors=False)
    if recording == "switched off":
        seen = np.array(diary.doing[::20]) != "flight"
        track = Track(track.lon_lat[seen], track.time_s[seen])
    assert [leg.mode for leg in modes.legs(track)] == ["walk", "flight", "walk"]


@pytest.mark.parametrize("stops", [[], [(0, 0), (9000, 0)]])
def test_a_steady_crossing_between_two_walks_is_a_ferry(rng, stops):
    diary = Diary((0, 400)).go("walk", (0, 0)).go("ferry", (9000, 0)).go("walk", (9000, 400))
    piers = [(*days.TOWN.to_lon_lat(np.array([spot], float))[0], "ferry") for spot in stops]
    leg = longest(diary.record(rng, sensors=False), transit=modes.TransitMap(piers))
    assert leg.mode == "ferry"
    assert (leg.probability > 0.95) == bool(stops)


def test_what_nothing_fits_is_unknown():
    assert longest(aerobatics()).mode == "unknown"


def test_leaps_alone_are_no_leg():
    assert modes.legs(along(np.full(100, 900.0), every_s=20)) == []


def test_what_motion_says_is_calibrated(rng):
    motion = modes.ModeModel.untrained(
        [each for each in modes.FUNCTIONS if each.rule is None] + [pace]
    )
    model, rows = shipped(), []
    for kind in rng.choice(model.kinds, 300, p=model.share):
        who = TRAVELLERS[kind]
        leg = longest(
            recorded(rng, journey(rng, who, 600), every_s=rng.choice([5, 15, 30])), model=motion
        )
        rows.append((leg.probability, leg.mode == who.mode))
    for half in np.array_split(np.array(sorted(rows)), 2):
        assert half[:, 0].mean() == pytest.approx(half[:, 1].mean(), abs=0.1)
