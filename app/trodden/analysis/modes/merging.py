"""Joins the rides that a red light, a jam or a station stop has cut apart."""

from collections.abc import Sequence
from typing import NamedTuple

from trodden.analysis.modes.functions import TELLING_S
from trodden.analysis.modes.label_model import PRIOR
from trodden.analysis.modes.segmentation import Stretch
from trodden.domain.arrays import Floats
from trodden.domain.modes import MODES, Features, Mode
from trodden.kernels.modes import FOOT, RIDE, STAY

# The longest that each vehicle is held up, or creeps, with its passengers aboard.
LONGEST_HALT_S: dict[Mode, float] = {"walk": 0, "bike": 240, "car": 180, "bus": 300, "train": 600}
# To leave one vehicle and board another takes at least this much walking.
CHANGE_WALK_S = 30.0
# With no word from the phone, a longer halt is taken for parking.
RED_LIGHT_S = 120.0
# Between two hops as short as this together, a halt is an errand rather than traffic.
HOPS_M = 800.0
# A queue moves up by a dozen cars or so.
CREEP_M = 90.0
WALK_MPS = 1.1
# Nobody parks, gets out and drives off again in less.
ERRAND_S = 40.0
# The noise of a step is spread over about this long.
NOISE_STEP_S = 10.0


class Piece(NamedTuple):
    stretch: Stretch
    features: Features
    mode: Mode
    chances: Floats  # of each mode


def merge(pieces: Sequence[Piece]) -> list[Stretch]:
    """The stretches with each halt taken into its ride, and neighbours of one mode joined."""
    merged: list[Stretch] = []
    last_ride, since = None, 0
    for index, piece in enumerate(pieces):
        begin, end, kind = piece.stretch
        if kind != STAY:
            kind = FOOT if piece.mode == "walk" else RIDE
        if kind == RIDE:
            if last_ride is not None and _is_halt(
                pieces[last_ride], pieces[last_ride + 1 : index], piece
            ):
                begin = merged[since].begin
                del merged[since:]
            last_ride, since = index, len(merged)
        elif merged and merged[-1].kind == kind:
            begin = merged.pop().begin
        merged.append(Stretch(begin, end, kind))
    return merged


def _is_halt(before: Piece, pause: Sequence[Piece], after: Piece) -> bool:
    modes = {before.mode, after.mode}
    if not pause:
        return len(modes) == 1
    rides, pauses = (before.features, after.features), [piece.features for piece in pause]
    pause_s = sum(leg.duration_s for leg in pauses)
    if len(modes) > 1 and all(map(_stays_near, pauses)):
        modes = _one_vehicle(before, after) or modes
    if pause_s > max(LONGEST_HALT_S[mode] for mode in modes):
        return False
    # On a bicycle or a scooter, phones report walking all the time.
    if modes == {"bike"} or ("bike" in modes and all(ride.phone_on_foot > 0.5 for ride in rides)):
        return True
    if any(ride.phone_automotive + ride.phone_cycling > 0.2 for ride in rides):
        # The phone is reporting, and would have noticed a walk or another kind of vehicle.
        walked_s = sum(leg.phone_on_foot * leg.duration_s for leg in pauses)
        by_motor = {r.phone_automotive > r.phone_cycling for r in rides if r.duration_s > TELLING_S}
        return walked_s < CHANGE_WALK_S and len(by_motor) < 2
    if modes in ({"train"}, {"bus"}):
        return True
    hops = sum(ride.distance_m for ride in rides) < HOPS_M
    return pause_s <= (ERRAND_S if hops else RED_LIGHT_S) and all(map(_stands_or_creeps, pauses))


def _one_vehicle(before: Piece, after: Piece) -> set[Mode] | None:
    """The mode of both, if one vehicle explains their votes better than two do.

    The run between two stations is too short to tell from a drive, but the next may not be.
    """
    both = before.chances * after.chances / PRIOR
    return {MODES[both.argmax()]} if both.sum() > 1 else None


def _stays_near(pause: Features) -> bool:
    return pause.reach_m <= CREEP_M + 3 * pause.noise_m


def _stands_or_creeps(pause: Features) -> bool:
    """Someone who gets out walks off briskly, and turns back. Traffic only creeps onward."""
    if not _stays_near(pause):
        return False
    slow = pause.top_mps < WALK_MPS + pause.noise_m / NOISE_STEP_S
    return slow or pause.straightness > 0.6 or pause.duration_s <= ERRAND_S
