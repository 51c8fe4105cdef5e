"""What a way's tags mean to a driver, a cyclist and a walker."""

import re
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from trodden.domain.errors import InvalidInput
from trodden.domain.networks import Network, Tags

Profile = Literal["car", "bike", "foot"]
PROFILES: tuple[Profile, ...] = ("car", "bike", "foot")

# `private` ways are open to some, and `closed` ones to none. Nobody could use an `unfit` one.
Access = Literal["open", "private", "closed", "unfit"]

CYCLEWAY_TAGS = ("cycleway", "cycleway:left", "cycleway:right")
# The tags that a network keeps of each way, besides its name.
KEPT_TAGS = frozenset(
    {"highway", "service", "footway", "junction", "area", "tunnel", "bridge"}
    | {"access", "vehicle", "motor_vehicle", "motorcar", "bicycle", "foot", "motorroad"}
    | {"oneway", "oneway:bicycle", "oneway:foot", "maxspeed", *CYCLEWAY_TAGS}
)

# For each class of way, how long a metre of it feels by car, by bike and on foot. For a car that is
# near the ratio of travel times. A string is the access that the class has unless tags say more.
CLASSES: dict[str, tuple[float | Access, float | Access, float | Access]] = {
    "motorway": (1.0, "closed", "closed"),
    "motorway_link": (1.15, "closed", "closed"),
    "trunk": (1.0, 1.3, 1.05),
    "trunk_link": (1.15, 1.3, 1.05),
    "primary": (1.1, 1.15, 1.0),
    "primary_link": (1.3, 1.15, 1.0),
    "secondary": (1.2, 1.1, 1.0),
    "secondary_link": (1.4, 1.1, 1.0),
    "tertiary": (1.3, 1.05, 1.0),
    "tertiary_link": (1.5, 1.05, 1.0),
    "unclassified": (1.6, 1.05, 1.0),
    "road": (1.6, 1.05, 1.0),
    "residential": (1.7, 1.05, 1.0),
    "living_street": (2.4, 1.05, 1.0),
    "service": (2.4, 1.15, 1.0),
    "track": (2.4, 1.15, 1.0),
    "busway": ("closed", "closed", "closed"),
    "construction": ("closed", "closed", "closed"),
    "raceway": ("closed", "closed", "closed"),
    "pedestrian": ("closed", 1.3, 1.0),
    "cycleway": ("unfit", 1.0, 1.02),
    "path": ("unfit", 1.1, 1.0),
    "bridleway": ("unfit", "private", 1.0),
    "footway": ("unfit", "private", 1.0),
    "platform": ("unfit", "private", 1.0),
    "corridor": ("unfit", "closed", 1.0),
    "steps": ("unfit", "closed", 1.0),
}

# The most specific of these tags decides.
ACCESS_TAGS = {
    "car": ("motorcar", "motor_vehicle", "vehicle", "access"),
    "bike": ("bicycle", "vehicle", "access"),
    "foot": ("foot", "access"),
}
PERMITTED = frozenset({"yes", "designated", "permissive", "official", "destination"})

# People break rules, so each has a price and none is a wall: how much longer a metre feels, and the
# cost of entering, in nats.
BREACHES: dict[Access, tuple[float, float]] = {
    "open": (1.0, 0.0),
    "private": (1.1, 2.0),
    "closed": (1.2, 5.0),
    "unfit": (1.4, 9.0),
}
WRONG_WAY = {"car": (1.4, 8.0), "bike": (1.15, 3.0), "foot": (1.05, 1.0)}


class Pace(NamedTuple):
    brisk_mps: float  # the most that a detour may call for
    top_mps: float
    minor_road_weight: float  # how long a metre feels on the least roads, and on those of others
    leave_cost: float  # of a spell off the map, in nats: walkers cross lawns, and cars rarely do


PACES = {
    "car": Pace(25.0, 70.0, 2.4, 22.0),
    "bike": Pace(11.0, 25.0, 1.15, 15.0),
    "foot": Pace(5.0, 8.0, 1.1, 10.0),
}
USUAL_MPS = {"bike": 4.2, "foot": 1.4}

SPEED = re.compile(r"(\d{1,3}(?:\.\d+)?) ?(mph|knots|km/h|kmh|kph|)")
UNITS_MPS = {"mph": 0.44704, "knots": 1852 / 3600}


def maxspeed_mps(tags: Tags) -> float | None:
    found = SPEED.fullmatch(tags.get("maxspeed", ""))
    return float(found[1]) * UNITS_MPS.get(found[2], 1 / 3.6) if found else None


def access(tags: Tags, profile: Profile) -> Access:
    by_class = CLASSES[tags["highway"]][PROFILES.index(profile)]
    if tags.get("motorroad") == "yes" and profile != "car":
        by_class = "closed"
    usual: Access = by_class if isinstance(by_class, str) else "open"
    key = next((key for key in ACCESS_TAGS[profile] if tags.get(key, "unknown") != "unknown"), None)
    if key is None:
        return usual
    if PERMITTED & {value.strip() for value in tags[key].split(";")}:
        # `access=yes` on a footpath does not invite cars.
        return usual if key == "access" else "open"
    tagged: Access = "closed" if tags[key] == "no" else "private"
    return max(usual, tagged, key=BREACHES.__getitem__)


def is_roundabout(tags: Tags) -> bool:
    return tags.get("junction") in ("roundabout", "circular")


def directions(tags: Tags, profile: Profile) -> tuple[bool, bool]:
    """Whether the profile may go along the way, and against it."""
    implied = tags["highway"] == "motorway" or is_roundabout(tags)
    oneway = tags.get("oneway", "yes" if implied else "no")
    if profile == "bike":
        contraflow = any(tags.get(key, "").startswith("opposite") for key in CYCLEWAY_TAGS)
        oneway = tags.get("oneway:bicycle", "no" if contraflow else oneway)
    elif profile == "foot":
        oneway = tags.get("oneway:foot", "no")
    return oneway not in ("-1", "reverse"), oneway not in ("yes", "true", "1")


def tolls(tags: Tags, profile: Profile) -> list[tuple[float, float]]:
    """How long a metre feels and what entering costs, along the way and against it."""
    by_class = CLASSES[tags["highway"]][PROFILES.index(profile)]
    factor, cost = BREACHES[access(tags, profile)]
    weight = factor * (PACES[profile].minor_road_weight if isinstance(by_class, str) else by_class)
    wrong_factor, wrong_cost = WRONG_WAY[profile]
    return [
        (weight, cost) if allowed else (weight * wrong_factor, cost + wrong_cost)
        for allowed in directions(tags, profile)
    ]


def usual_mps(tags: Tags, profile: Profile) -> float:
    """A speed to assume where a track has no times."""
    if profile != "car":
        return USUAL_MPS[profile]
    weight = min(weight for weight, _ in tolls(tags, profile))
    return maxspeed_mps(tags) or PACES[profile].brisk_mps / weight


def is_banned(network: Network, from_arc: int, to_arc: int, profile: Profile) -> bool:
    turn = np.uint64(from_arc << 32 | to_arc)
    found = slice(*network.banned_turns.searchsorted([turn, turn + np.uint64(1)]))
    return bool((network.banned_profiles[found] >> PROFILES.index(profile) & 1).any())


def checked_profile(name: str) -> Profile:
    if name not in PROFILES:
        raise InvalidInput(f"The profile must be car, bike or foot, not {name!r}.")
    return name


@dataclass(frozen=True, eq=False)
class Rules:
    """A profile, worked out for one network. It is small, and quick to make."""

    tolls: NDArray[np.float32]  # `tolls` of each of the network's kinds
    banned_turns: NDArray[np.uint64]
    pace: Pace

    @classmethod
    def of(cls, network: Network, profile: Profile) -> Self:
        applies = network.banned_profiles >> PROFILES.index(profile) & 1
        return cls(
            np.array([tolls(tags, profile) for tags in network.kinds], np.float32),
            network.banned_turns[applies == 1],
            PACES[profile],
        )
