import pickle
from dataclasses import replace

import numpy as np
import pytest

from tests.data import needs_real_data
from tests.modes import journeys
from trodden.analysis.modes.label_model import LabelModel, majority
from trodden.analysis.modes.travellers import PRIOR
from trodden.analysis.modes.votes import LIFTS, Votes
from trodden.domain.errors import InvalidInput
from trodden.library import modes
from trodden.simulate import days
from trodden.simulate.tracks import MAY_MORNING_S
from trodden.simulate.travellers import TRAVELLERS, journey, recorded


def simulated_votes(rng, skills, propensity=0.8, legs=4000):
    known = PRIOR[:-1] / PRIOR[:-1].sum()
    truth = rng.choice(len(known), legs, p=known)
    guesses = rng.choice(len(known), (legs, len(skills)), p=known)
    said = np.where(rng.random(guesses.shape) < skills, truth[:, None], guesses)
    return truth, np.where(rng.random(said.shape) < propensity, 1 << said, 0)


def weighed(sets):
    votes, count = Votes(sets, LIFTS[sets]), sets.shape[1]
    model = LabelModel.untrained(np.full(count, 0.6)).fitted(votes, 1.0, np.ones(count, bool))
    return model, model.probabilities(votes), majority(votes)


def outings(rng, kind, count, pace=1.0):
    tracks = [recorded(rng, journey(rng, TRAVELLERS[kind], 1500), every_s=5) for _ in range(count)]
    return [
        replace(each, time_s=MAY_MORNING_S + (each.time_s - MAY_MORNING_S) / pace)
        for each in tracks
    ]


def share_of(mode, tracks, **options):
    return np.mean(np.concatenate(journeys.labelled(tracks, **options)) == mode)


def test_the_label_model_recovers_skills_and_beats_the_majority(rng):
    skills = [0.9, 0.7, 0.4, 0.2, 0.1]
    truth, sets = simulated_votes(rng, skills)
    model, said, counted = weighed(sets)
    assert model.skill == pytest.approx(skills, abs=0.05)
    assert np.mean(said.argmax(axis=1) == truth) > np.mean(counted.argmax(axis=1) == truth) + 0.05


def test_copies_of_a_poor_function_count_once(rng):
    _, sets = simulated_votes(rng, [0.8, 0.7, 0.6, 0.3])
    once, often = weighed(sets)[1], weighed(sets[:, [0, 1, 2, 3, 3, 3, 3]])[1]
    assert np.abs(often - once).max() < 0.05


def test_fast_riders_are_learnt_with_no_label_at_all(rng):
    riders, drivers = outings(rng, "racer", 40, pace=1.6), outings(rng, "town car", 40)
    model = modes.train(riders[:25] + drivers[:25])

    def told_apart(model):
        return share_of("bike", riders[25:], model=model) - share_of(
            "bike", drivers[25:], model=model
        )

    assert told_apart(model) > told_apart(None) + 0.2
    legs = [leg.features for leg in modes.legs(riders[0])]
    assert modes.report(model, legs)["paces"]["bike"] > 1.2


@pytest.mark.parametrize("bike_mps, least_gain", [(3.5, 0.03), (5, -0.005)])
def test_training_learns_slow_riders_and_does_usual_ones_no_harm(rng, bike_mps, least_gain):
    model = modes.train(journeys.town(rng, bike_mps, 150)[0])
    others = journeys.town(rng, bike_mps, 60)
    assert journeys.town_f1(*others, model=model) >= journeys.town_f1(*others) + least_gain


@pytest.mark.parametrize("teacher", ["sport", "phone", "correction"])
def test_the_end_model_learns_from_some_legs_what_no_function_says_of_the_rest(rng, teacher):
    """Here the couriers' bicycles stop and go as a van does."""
    diary, options = days.Diary().go("bus", (3000, 0)), {}
    tracks = [diary.record(rng, sensors=False, start_s=MAY_MORNING_S + n * 4000) for n in range(24)]
    told, untold = tracks[:12], tracks[12:]
    if teacher == "sport":
        told = [replace(track, sport="ride") for track in told]
    elif teacher == "phone":
        told = [replace(t, channels={"phone_activity": np.full(len(t), 4.0)}) for t in told]
    else:
        options["corrections"] = {
            index: [modes.Correction(*told[index].time_s[[0, -1]], "bike")] for index in range(3)
        }
    model = modes.train(told + untold[:4], **options)
    assert share_of("bike", untold[4:]) < 0.1
    assert share_of("bike", untold[4:], model=model) > 0.8
    assert share_of("bike", outings(rng, "country car", 5), model=model) < 0.1


def test_a_correction_teaches_nothing_of_another_track_at_the_same_time(rng):
    tracks = [days.Diary().go(mode, (4000, 0)).record(rng) for mode in ("bike", "car")]
    said = [modes.Correction(*tracks[0].time_s[[0, -1]], "bike")]
    model = modes.train(tracks, corrections={0: said})
    assert share_of("bike", tracks[1:], model=model) == 0
    with pytest.raises(InvalidInput, match="a dict"):
        modes.train(tracks, corrections=said)


def test_engine_data_teaches_that_stop_and_go_is_a_car_here(rng):
    def between_walks():
        diary = days.Diary((0, 300)).go("walk", (0, 0)).go("bus", (4000, 0)).go("walk", (4000, 300))
        return diary.record(rng, sensors=False), np.array(diary.doing[::10]) == "bus"

    told = [
        replace(t, channels={"rpm": 900.0 * on}) for t, on in (between_walks() for _ in range(30))
    ]
    track, _ = between_walks()
    assert modes.legs(track)[1].mode == "bus"
    assert modes.legs(track, model=modes.train(told))[1].mode == "car"


def test_what_the_map_taught_tells_a_bus_from_a_car_off_the_map(rng):
    def ride(mode, line_m):
        return days.Diary((0, line_m)).go(mode, (2800, line_m)).record(rng, every_s=15)

    tracks = [ride("bus", days.BUS_LINE_M) for _ in range(50)]
    tracks += [ride("car", -1500) for _ in range(50)]
    model = modes.train(tracks, transit=modes.TransitMap(days.stops()))
    bus, car = ride("bus", 0), ride("car", 0)
    assert [modes.legs(track)[0].mode for track in (bus, car)] == ["car", "car"]
    assert [modes.legs(track, model=model)[0].mode for track in (bus, car)] == ["bus", "car"]


def test_a_saved_model_that_never_saw_a_train_still_finds_one(rng, tmp_path):
    trained = modes.train(
        [days.commute(rng, mode, 900).record(rng) for mode in ["car", "walk"] * 15]
    )
    np.savez(tmp_path / "model.npz", **trained.to_arrays())
    track, transit = days.commute(rng, "train").record(rng), modes.TransitMap(days.stops())

    def said(model):
        legs = modes.legs(track, model=model, transit=transit)
        return [(leg.mode, leg.probability) for leg in legs if leg.distance_m > 1000]

    assert [mode for mode, _ in said(trained)] == ["train", "train"]
    assert said(modes.ModeModel.from_arrays(np.load(tmp_path / "model.npz"))) == said(trained)
    assert said(
        replace(trained, travellers=pickle.loads(pickle.dumps(trained.travellers)))
    ) == said(trained)


def test_a_model_saved_by_an_earlier_release_opens_as_the_shipped_one(rng):
    saved = {"functions": np.array(["pace", "stop_and_go"]), "method": np.array("forest")}
    with pytest.warns(UserWarning, match="train it again"):
        model = modes.ModeModel.from_arrays(saved)
    assert modes.legs(days.Diary().go("car", (4000, 0)).record(rng), model=model)[0].mode == "car"


def test_an_unknown_method_is_refused_before_any_track_is_read():
    with pytest.raises(InvalidInput, match=r"one of .*'network'.*not 'forest'"):
        modes.train(["no such file.gpx"], method="forest")


def test_training_moves_no_end_of_a_leg(rng):
    tracks = outings(rng, "commuter", 20, pace=0.6)
    model = modes.train(tracks)
    for track in tracks:
        before, after = modes.legs(track), modes.legs(track, model=model)
        assert [(x.start_s, x.end_s) for x in before] == [(x.start_s, x.end_s) for x in after]


def test_walks_alone_train_a_model(rng):
    model = modes.train([days.commute(rng, "walk", 900).record(rng)])
    assert modes.legs(days.Diary().go("car", (4000, 0)).record(rng), model=model)[0].mode == "car"


@needs_real_data
def test_a_model_from_one_city_does_no_harm_in_another():
    city, rounds = journeys.tracks("mobilitynet"), journeys.tracks("goal")
    model = modes.train(city, transit=journeys.bay_area())
    assert journeys.macro_f1("goal", journeys.labelled(rounds, model=model)) >= 0.88


def test_a_user_s_function_votes_and_is_reported(rng):
    @modes.labelling_function(skill=0.99)
    def no_cars_here(leg):
        return {"bus", "train"} if leg.top_mps > 10 else None

    track = days.commute(rng, "car").record(rng)
    model = modes.train([track], functions=[*modes.FUNCTIONS, no_cars_here])
    legs = [leg for leg in modes.legs(track, model=model) if leg.distance_m > 100]
    assert (legs[0].mode, legs[0].votes["no_cars_here"]) == ("bus", ("bus", "train"))
    last = modes.report(model, [leg.features for leg in legs])["functions"][-1]
    assert (last["name"], last["coverage"]) == ("no_cars_here", 1)


def test_a_graded_vote_counts_by_its_strength(rng):
    track = days.Diary().go("car", (4000, 0)).record(rng)

    def sureness(strength):
        cars = modes.labelling_function()(lambda leg: modes.Graded("car", strength))
        return modes.legs(track, model=modes.ModeModel.untrained([*modes.FUNCTIONS, cars]))[
            0
        ].probability

    assert modes.legs(track)[0].probability == sureness(0) == sureness(np.nan) < sureness(0.5)
    assert sureness(0.5) < sureness(1) == sureness(7)


def test_a_vote_for_an_unknown_mode_is_refused(rng):
    model = modes.ModeModel.untrained([modes.labelling_function()(lambda leg: "boat")])
    with pytest.raises(InvalidInput, match="boat"):
        modes.legs(days.commute(rng, "car").record(rng), model=model)
