"""How each kind of traveller moves, and what each way costs them."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from trodden.domain import way_tags
from trodden.domain.errors import InvalidInput
from trodden.domain.networks import Network, Tags
from trodden.domain.way_tags import PROFILES, Access, Profile

__all__ = ["PACES", "PROFILES", "Profile", "Rules", "checked_profile", "is_banned", "usual_mps"]


class Price(NamedTuple):
    """People break rules, so each has a price and none is a wall."""

    factor: float  # on the weight of each metre
    penalty: float  # for entering, in nats


ACCESS_PRICES: dict[Access, Price] = {
    "open": Price(1.0, 0.0),
    "private": Price(1.1, 2.0),
    "closed": Price(1.2, 5.0),
    "unfit": Price(1.4, 9.0),
    "impossible": Price(1.0, np.inf),
}
WRONG_WAY_PRICES: dict[Profile, Price] = {
    "car": Price(1.4, 8.0),
    "bike": Price(1.15, 3.0),
    "foot": Price(1.05, 1.0),
    "bus": Price(1.4, 5.0),
    "rail": Price(1.15, 3.0),
}
# To board a ferry or a lift is an event in itself, which a road beside it need not explain.
BOARDING_PENALTIES = {"ferry": 2.0, "aerialway": 2.0}


class Pace(NamedTuple):
    usual_mps: float
    brisk_mps: float  # the most that a detour may call for
    top_mps: float
    minor_road_weight: float  # of a metre on the least roads, and on those of others
    turn_weight: float  # how much turns and bends count, beside a driver's
    leave_cost: float  # of a spell off the map, in nats: walkers cross lawns, and cars rarely do


PACES: dict[Profile, Pace] = {
    "car": Pace(10.0, 35.0, 70.0, 2.4, 1.0, 35.0),
    "bike": Pace(4.2, 11.0, 30.0, 1.15, 0.6, 17.0),
    "foot": Pace(1.4, 5.0, 10.0, 1.1, 0.33, 9.0),
    "bus": Pace(7.0, 28.0, 40.0, 2.4, 1.0, 35.0),
    "rail": Pace(15.0, 50.0, 120.0, 1.5, 5.0, 35.0),
}

# The record of `ArcCost` in graph.hpp.
ARC_COST = np.dtype(
    [("weight", "f4"), ("penalty", "f4"), ("covered", "?"), ("wrong_way", "?"), ("no_access", "?")],
    align=True,
)


def arc_costs(tags: Tags, profile: Profile) -> list[tuple[float, float, bool, bool, bool]]:
    """An ARC_COST along the way, and one against it."""
    by_class, access = way_tags.by_class(tags, profile), way_tags.access(tags, profile)
    weight = PACES[profile].minor_road_weight if isinstance(by_class, str) else by_class
    weight *= ACCESS_PRICES[access].factor
    penalty = ACCESS_PRICES[access].penalty + BOARDING_PENALTIES.get(tags["highway"], 0.0)
    covered, costs = way_tags.is_covered(tags), []
    for allowed in way_tags.directions(tags, profile):
        factor, added = ACCESS_PRICES["open"] if allowed else WRONG_WAY_PRICES[profile]
        costs.append((weight * factor, penalty + added, covered, not allowed, access != "open"))
    return costs


def usual_mps(tags: Tags, profile: Profile) -> float:
    """A speed to assume where a track has no times."""
    if profile in ("bike", "foot"):
        return PACES[profile].usual_mps
    weight = min(cost[0] for cost in arc_costs(tags, profile))
    return way_tags.maxspeed_mps(tags) or PACES[profile].brisk_mps / weight


def is_banned(network: Network, from_arc: int, to_arc: int, profile: Profile) -> bool:
    """Whether the turn is forbidden whichever way one came to it."""
    turn = np.uint64(from_arc << 32 | to_arc)
    found = slice(*network.banned_turns.searchsorted([turn, turn + np.uint64(1)]))
    applies = network.banned_profiles[found] >> PROFILES.index(profile) & 1
    return bool(applies[network.ban_starts[found] == 0].any())


def checked_profile(name: str) -> Profile:
    if name not in PROFILES:
        raise InvalidInput(f"The profile must be car, bike, foot, bus or rail, not {name!r}.")
    return name


@dataclass(frozen=True, eq=False)
class Rules:
    """A profile, worked out for one network. It is small, and quick to make."""

    costs: NDArray[np.void]  # the `arc_costs` of each of the network's kinds
    # The network's bans that apply.
    banned_turns: NDArray[np.uint64]
    ban_starts: NDArray[np.uint32]
    pace: Pace

    @classmethod
    def of(cls, network: Network, profile: Profile) -> Self:
        applies = (network.banned_profiles >> PROFILES.index(profile) & 1) == 1
        return cls(
            np.array([arc_costs(tags, profile) for tags in network.kinds], ARC_COST),
            network.banned_turns[applies],
            network.ban_starts[applies],
            PACES[profile],
        )
