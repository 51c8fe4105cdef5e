from dataclasses import replace

import numpy as np
import pytest

from tests.data import needs_real_data
from tests.drivers import real
from tests.drivers.test_trips import in_style
from trodden.analysis.drivers import denoise
from trodden.analysis.drivers.denoise import hellinger
from trodden.analysis.drivers.examples import examples
from trodden.analysis.drivers.factors import agreement
from trodden.domain.errors import InvalidInput
from trodden.library import drivers
from trodden.simulate.drivers import STYLES, fleet, speeds


def simulated(seed, count, **options):
    mixes, tracks = fleet(np.random.default_rng(seed), count, **options)
    return mixes, [[drivers.summarise(track) for track in own] for own in tracks]


@pytest.fixture(scope="module")
def model():
    return drivers.train(simulated(0, 150)[1])


def test_the_autoencoder_wins_on_a_large_fleet_and_on_newcomers(model):
    assert model.denoiser.method == "autoencoder"
    assert model.scores.autoencoder < model.scores.shrinkage < model.scores.raw
    raw, denoised = [], []
    for first, *others in simulated(1, 30)[1]:
        found = drivers.profile(drivers.trip(first.speed_mps[:300]), model)
        raw.append(hellinger(found.raw, drivers.profile(others).raw))
        denoised.append(hellinger(found.denoised, drivers.profile(others).raw))
    assert np.mean(denoised) < 0.75 * np.mean(raw)


def test_much_driving_speaks_for_itself(model):
    unusual = drivers.trip(np.full(1201, 21.0))
    found = drivers.profile([unusual] * 1000, model)
    assert hellinger(found.denoised, found.raw) < 0.05


def test_planted_styles_come_back_as_factors_with_fitting_personas(model):
    pure = [drivers.profile(drivers.trip(in_style(style, 20_000)), model) for style in STYLES]
    assert agreement(model.factors.histograms, np.array([p.raw for p in pure])) > 0.9
    assert [p.persona.name for p in pure] == [
        "Local regular",
        "City sprinter",
        "Traffic sitter",
        "Highway regular",
        "Fast-lane chaser",
    ]
    mixes, newcomers = simulated(2, 20, trips=20)
    found = np.array([drivers.profile(trips, model).factors for trips in newcomers])
    assert np.abs(found[:, [p.dominant_factor for p in pure]] - mixes).mean() < 0.04


def test_a_persona_says_nothing_that_the_drivers_own_traits_belie(model):
    queues = drivers.profile(drivers.trip(in_style("jammed", 20_000)), model).dominant_factor
    only = model.factors.histograms[[queues]]
    of_queues = replace(model, factors=replace(model.factors, histograms=only))
    found = drivers.profile(drivers.trip(np.full(1201, 13.0)), of_queues)
    assert (found.habits.traits.local_conditions, found.persona.name) == (0, "Local regular")


def test_three_styles_give_three_factors_and_not_five(rng):
    styles = np.eye(len(STYLES))[[0, 1, 4] * 3]
    trips = [[drivers.trip(speeds(rng, style, 900)) for _ in range(4)] for style in styles]
    found = drivers.train(trips)
    assert len(found.factors.histograms) == 3
    assert [drivers.profile(own, found).dominant_factor for own in trips] == [0, 1, 2] * 3


def test_the_factorisation_is_seeded_and_its_mixtures_make_up_the_histograms(rng):
    planted = np.array([drivers.trip(in_style(style)).driving.seconds for style in STYLES])
    stack = np.tensordot(rng.dirichlet(np.full(len(STYLES), 0.3), 30), planted, 1)
    factors, weights = drivers.factorise(stack, len(STYLES), seed=7)
    assert hellinger(np.tensordot(weights, factors, 1), stack).max() < 0.03
    assert np.array_equal(factors, drivers.factorise(stack, len(STYLES), seed=7)[0])


def test_more_factors_than_the_histograms_differ_in_are_still_shares():
    factors, weights = drivers.factorise(np.ones((3, 1, 1)), 3)
    assert (factors.ravel().tolist(), weights.sum()) == ([1, 1, 1], pytest.approx(3))


def test_three_drivers_with_a_trip_each_get_shrinkage_and_two_get_an_error():
    _, trips = simulated(4, 3, trips=1)
    assert drivers.train(trips).denoiser.method == "shrinkage"
    with pytest.raises(InvalidInput, match=r"needs 3 drivers .* there are 2"):
        drivers.train([*trips[:2], [drivers.trip(np.full(100, 9.0))], []])


@needs_real_data
def test_five_real_minutes_come_close_to_a_held_out_drivers_other_trips():
    rng = np.random.default_rng(0)
    found = {driver: examples(rng, trips, 30) for driver, trips in real.trips("cmap").items()}
    denoisers = {
        driver: denoise.fit("shrinkage", [e for other, e in found.items() if other != driver], 0)
        for driver in found
    }
    assert real.denoised_distance(denoisers, seeds=[0, 1]) <= 0.285
