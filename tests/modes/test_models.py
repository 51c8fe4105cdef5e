import numpy as np
import pytest

from tests.data import needs_real_data
from tests.modes import journeys
from trodden.analysis.modes.end_models import DEPTH, TREES, Forest, Network
from trodden.analysis.modes.label_model import PRIOR, LabelModel, majority
from trodden.domain.errors import InvalidInput
from trodden.library import modes
from trodden.simulate import days


def simulated_votes(rng, skills, propensity=0.8, legs=4000):
    truth = rng.choice(5, legs, p=PRIOR)
    guesses = rng.choice(5, (legs, len(skills)), p=PRIOR)
    said = np.where(rng.random(guesses.shape) < skills, truth[:, None], guesses)
    return truth, np.where(rng.random(said.shape) < propensity, 1 << said, 0)


def test_the_label_model_recovers_accuracy_and_propensity_and_beats_the_majority(rng):
    truth, votes = simulated_votes(rng, [0.9, 0.7, 0.4, 0.2, 0.1])
    model = LabelModel.fit(votes, np.full(5, 0.6))
    right = (votes == 1 << truth[:, None]).sum(axis=0) / (votes > 0).sum(axis=0)
    assert model.accuracy(votes) == pytest.approx(right, abs=0.04)
    assert model.propensity == pytest.approx(0.8, abs=0.03)
    weighed, counted = model.probabilities(votes).argmax(axis=1), majority(votes).argmax(axis=1)
    assert np.mean(weighed == truth) > np.mean(counted == truth) + 0.05


def test_copies_of_a_poor_function_count_once(rng):
    _, votes = simulated_votes(rng, [0.8, 0.7, 0.6, 0.3])
    copied = votes[:, [0, 1, 2, 3, 3, 3, 3]]
    once = LabelModel.fit(votes, np.full(4, 0.6)).probabilities(votes)
    often = LabelModel.fit(copied, np.full(7, 0.6)).probabilities(copied)
    assert np.abs(often - once).max() < 0.05


def test_the_forest_s_arrays_predict_as_scikit_learn_does(rng):
    from sklearn.ensemble import RandomForestRegressor

    inputs, shares = rng.normal(size=(150, 6)), rng.dirichlet(np.ones(5), 150)
    options = {"max_depth": DEPTH, "min_samples_leaf": 2, "max_features": 0.3, "random_state": 0}
    expected = RandomForestRegressor(TREES, **options).fit(inputs, shares).predict(inputs + 0.1)
    assert Forest.fit(inputs, shares).probabilities(inputs + 0.1) == pytest.approx(
        expected, abs=1e-3
    )


def test_the_network_learns_a_rule_on_inputs_of_any_scale(rng):
    inputs = rng.normal(50, 10, (400, 5))
    network = Network.fit(inputs[:300], np.eye(5)[inputs[:300].argmax(axis=1)])
    said = network.probabilities(inputs[300:]).argmax(axis=1)
    assert np.mean(said == inputs[300:].argmax(axis=1)) > 0.8


@pytest.mark.parametrize("method", ["forest", "network"])
def test_a_saved_model_that_never_saw_a_train_still_finds_one(rng, method, tmp_path):
    tracks = [days.commute(rng, mode, 900).record(rng) for mode in ["car", "walk"] * 28]
    np.savez(tmp_path / "model.npz", **modes.train(tracks, method=method).to_arrays())
    model = modes.ModeModel.from_arrays(np.load(tmp_path / "model.npz"))
    assert model.forest is not None
    track = days.commute(rng, "train").record(rng)
    legs = modes.legs(track, model=model, transit=modes.TransitMap(days.stops()))
    assert [leg.mode for leg in legs if leg.distance_m > 1000] == ["train", "train"]


@pytest.mark.parametrize("method", ["label_model", "forest", "network"])
def test_training_changes_only_the_kinds_of_leg_that_it_saw_often(rng, method):
    def chances(track, **options):
        return [leg.probability for leg in modes.legs(track, **options) if leg.distance_m > 1000]

    drives = [days.commute(rng, "car", 900).record(rng, every_s=15) for _ in range(50)]
    model, few = modes.train(drives, method=method), modes.train(drives[:5], method=method)
    assert chances(drives[0], model=model) != chances(drives[0])
    assert chances(drives[0], model=few) == chances(drives[0])
    transit = modes.TransitMap(days.stops())
    assert chances(drives[0], model=model, transit=transit) == chances(drives[0], transit=transit)
    ride = days.commute(rng, "bike", 900).record(rng, every_s=15)
    assert chances(ride, model=model) == chances(ride) != []


@pytest.mark.parametrize("method", ["forest", "network"])
def test_what_the_map_taught_tells_a_bus_from_a_car_off_the_map(rng, method):
    def ride(mode, line_m):
        diary = days.Diary((0, line_m)).go(mode, (2800, line_m))
        return diary.record(rng, every_s=15)

    tracks = [ride("bus", days.BUS_LINE_M) for _ in range(50)]
    tracks += [ride("car", -1500) for _ in range(50)]
    model = modes.train(tracks, transit=modes.TransitMap(days.stops()), method=method)
    bus, car = ride("bus", 0), ride("car", 0)
    assert [modes.legs(track)[0].mode for track in (bus, car)] == ["car", "car"]
    assert [modes.legs(track, model=model)[0].mode for track in (bus, car)] == ["bus", "car"]


@needs_real_data
def test_a_model_from_one_city_does_no_harm_in_another():
    city, rounds = journeys.tracks("mobilitynet"), journeys.tracks("goal")
    model = modes.train(city, transit=journeys.bay_area())
    assert journeys.macro_f1("goal", journeys.labelled(rounds, model=model)) >= 0.88


def test_a_user_s_function_votes_and_is_reported(rng):
    @modes.labelling_function(skill=0.95)
    def no_cars_here(leg):
        return {"bus", "train"} if leg.top_mps > 10 else None

    track = days.commute(rng, "car").record(rng)
    model = modes.train([track], functions=[*modes.FUNCTIONS, no_cars_here])
    legs = [leg for leg in modes.legs(track, model=model) if leg.distance_m > 100]
    assert (legs[0].mode, legs[0].votes["no_cars_here"]) == ("bus", ("bus", "train"))
    last = modes.report(model, [leg.features for leg in legs])["functions"][-1]
    assert (last["name"], last["coverage"]) == ("no_cars_here", 1)


def test_brief_legs_alone_train_a_model_that_changes_none(rng):
    hop = days.Diary().go("car", (900, 0)).record(rng)
    [leg] = modes.legs(hop, model=modes.train([hop] * 120))
    assert leg.probability == modes.legs(hop)[0].probability


def test_a_vote_for_an_unknown_mode_is_refused(rng):
    model = modes.ModeModel.untrained([modes.labelling_function()(lambda leg: "boat")])
    with pytest.raises(InvalidInput, match="boat"):
        modes.legs(days.commute(rng, "car").record(rng), model=model)
