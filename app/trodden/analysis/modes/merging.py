"""Joins the rides that a red light, a jam, a station stop or a steep hill has cut apart.

Two rides are one if that is likelier than a change between them. It takes a mode that fits both,
and a pause that is no odd thing in that mode.
"""

from collections.abc import Sequence
from math import exp
from typing import NamedTuple

from trodden.analysis.modes.functions import ramp
from trodden.analysis.modes.segmentation import Stretch
from trodden.analysis.modes.travellers import PRIOR
from trodden.domain.modes import MODES, Features, Mode
from trodden.kernels.modes import FOOT, RIDE, STAY


class Patience(NamedTuple):
    """A pause of either size is e times less likely to be part of the ride."""

    halt_s: float
    creep_m: float


# Runners walk, and riders push or crawl uphill. A queue moves up by a dozen cars or so.
PATIENCE: dict[Mode, Patience] = {
    "walk": Patience(400, 600),
    "bike": Patience(120, 200),
    "car": Patience(45, 50),
    "bus": Patience(100, 80),
    "train": Patience(200, 150),
    "flight": Patience(600, 600),
    "ferry": Patience(300, 300),
    "unknown": Patience(100, 100),
}
# The odds on one ride, after the briefest pause.
SAME_RIDE = 8.0
NEGLIGIBLE_ODDS = 1e-4
# Of walking, as the phone feels it: to leave one vehicle and board another takes a few times this.
PHONE_WALK_S = 12.0
# Where the phone feels a vehicle and no steps, a pause counts for this share of its size.
PHONE_ABOARD = 0.4
# So does one that may be a bicycle in its lowest gear: a little faster than most people walk.
CLIMBING = 0.1
CLIMBING_MPS = (1.3, 1.7)
# Between hops as short as this together, a halt is an errand rather than traffic.
HOPS_M = (400.0, 1200.0)
ERRAND = 2.5
# A shorter run is a dash across the street, or noise, and so part of the walk.
DASH_S = 120.0
# The odds on the same vehicle for the next ride of a trip, if it starts where the last one ended,
# and the distance between the two at which they are e times lower.
SAME_VEHICLE = 3.0
LEFT_BEHIND_M = 150.0
# Between two rides on a bicycle: from as fast as it is pushed to as fast as nobody walks.
LOWEST_GEAR_MPS = (1.6, 2.2)

_BIKE = MODES.index("bike")
_OWN_VEHICLES = (_BIKE, MODES.index("car"))
_PRIOR = PRIOR.tolist()
_BY_MODE = [(mode, prior, *PATIENCE[mode]) for mode, prior in zip(MODES, _PRIOR, strict=True)]


class Piece(NamedTuple):
    stretch: Stretch
    features: Features
    chances: list[float]  # of each mode


def merge(pieces: Sequence[Piece]) -> list[Stretch]:
    """The stretches with each halt taken into its ride, and neighbours of one kind joined."""
    merged: list[Stretch] = []
    last_ride, since = None, 0
    for index, piece in enumerate(pieces):
        begin, end, kind = piece.stretch
        if kind == FOOT and piece.chances[0] < 0.5:
            kind = RIDE
        if kind == RIDE:
            if last_ride is not None and _is_one_ride(
                pieces[last_ride], pieces[last_ride + 1 : index], piece
            ):
                begin = merged[since].begin
                del merged[since:]
            last_ride, since = index, len(merged)
        merged.append(Stretch(begin, end, kind))
    dashes = {p.stretch for p in pieces if p.chances[0] > 0.5 and p.features.duration_s < DASH_S}
    joined: list[Stretch] = []
    for stretch in merged:
        begin, end, kind = stretch
        kind = FOOT if stretch in dashes else kind
        if joined and joined[-1].kind == kind != RIDE:
            begin = joined.pop().begin
        joined.append(Stretch(begin, end, kind))
    return joined


def _crept_m(pause: Features) -> float:
    """Someone who gets out walks off and turns back. Traffic only creeps onward."""
    return max(0.0, pause.distance_m * (2 - pause.straightness) - 3 * pause.noise_m)


def _is_one_ride(before: Piece, pause: Sequence[Piece], after: Piece) -> bool:
    first, second = before.features, after.features
    halt_s = crept_m = walked_s = climbing_s = 0.0
    for stretch, leg, _ in pause:
        if stretch.kind == STAY:
            return False
        halt_s += leg.duration_s
        walked_s += leg.phone_on_foot * leg.duration_s
        climbing_s += leg.duration_s * leg.moving_share * ramp(leg.cruise_mps, *CLIMBING_MPS)
        crept_m += _crept_m(leg)
    aboard = ramp(max(first.phone_automotive, second.phone_automotive), 0.05, 0.3)
    errand = 1 + (ERRAND - 1) * ramp(first.distance_m + second.distance_m, HOPS_M[1], HOPS_M[0])
    cycled = errand * (1 - (1 - CLIMBING) * climbing_s / max(halt_s, 1))
    driven = errand * (1 - (1 - PHONE_ABOARD) * aboard)
    wanted = 1 / SAME_RIDE if pause else 1.0
    for (mode, prior, usual_s, usual_m), one, other in zip(
        _BY_MODE, before.chances, after.chances, strict=True
    ):
        if (odds := one * other / prior) < NEGLIGIBLE_ODDS:
            continue
        oddness = halt_s / usual_s + crept_m / usual_m
        if mode == "bike":
            oddness *= cycled
        elif mode != "walk":
            oddness = oddness * driven + walked_s / PHONE_WALK_S
        if (wanted := wanted - odds * exp(-oddness)) < 0:
            return True
    return False


def with_neighbours(pieces: Sequence[Piece], bike_pace: float) -> list[list[float]]:
    """The chances of each mode, given that people ride off on the vehicle that they came with."""
    chances = [piece.chances for piece in pieces]
    last, left_m = None, 0.0
    for index, (stretch, leg, _) in enumerate(pieces):
        if stretch.kind == STAY:
            last = None
        elif stretch.kind == FOOT:
            left_m += leg.distance_m * leg.straightness
        else:
            if last is not None and (kept := SAME_VEHICLE * exp(-left_m / LEFT_BEHIND_M)) > 0.01:
                chances[index] = _favouring(chances[index], pieces[last].chances, kept)
                chances[last] = _favouring(chances[last], pieces[index].chances, kept)
            if last == index - 2:
                between = pieces[index - 1].features
                pedalling = ramp(between.cruise_mps / bike_pace, *LOWEST_GEAR_MPS)
                ridden = pedalling * chances[last][_BIKE] * chances[index][_BIKE]
                chances[index - 1] = [(1 - ridden) * chance for chance in chances[index - 1]]
                chances[index - 1][_BIKE] += ridden
            last, left_m = index, 0.0
    return chances


def _favouring(chances: list[float], neighbour: list[float], kept: float) -> list[float]:
    odds = chances.copy()
    for mode in _OWN_VEHICLES:
        odds[mode] *= 1 + kept * neighbour[mode] / _PRIOR[mode]
    total = sum(odds)
    return [each / total for each in odds]
