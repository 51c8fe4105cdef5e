"""What `infer_sport` says of real recordings of one known sport or mode."""

from dataclasses import replace
from functools import cache

import trodden
from tests.data import DATA
from tests.modes import journeys
from tests.real_efforts import SPORTS, tracks_in
from tests.recordings import devices

# The label `walk` means on foot. No sport is right for a bus.
RIGHT = {"walk": {"walk", "run"}, "bike": {"ride"}, "car": {"drive"}, "bus": set()}


@cache
def outcomes():
    """Rows of the inferred sport and the right ones."""
    known = [
        (replace(track, sport=None), {track.sport})
        for _, track, _ in devices.recordings()
        if track.sport in ("ride", "run", "other")
    ]
    for name, sport in SPORTS.items():
        known += [(track, {sport}) for track in tracks_in(DATA / "efforts" / name).values()]
    named = zip(journeys.truth("elsewhere"), journeys.tracks("elsewhere"), strict=True)
    known += [(track, RIGHT[name.split("-")[0]]) for name, track in named]
    return [(trodden.infer_sport(track), right) for track, right in known]


def wrong():
    return [(said, right) for said, right in outcomes() if said and said not in right]
