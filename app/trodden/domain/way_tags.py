"""What OpenStreetMap's tags say: which ways there are, and who may use them in which direction."""

import re
from typing import Literal

from trodden.domain.networks import Tags

Profile = Literal["car", "bike", "foot", "bus", "rail"]
PROFILES: tuple[Profile, ...] = ("car", "bike", "foot", "bus", "rail")

# `private` ways are open to some, and `closed` ones to none. An `unfit` one is not built for the
# vehicle, and on an `impossible` one it cannot move at all.
Access = Literal["open", "private", "closed", "unfit", "impossible"]
ACCESSES: tuple[Access, ...] = ("open", "private", "closed", "unfit", "impossible")

# For each class of way, the weight of a metre by car, by bike and on foot. For a car that is near
# the ratio of travel times. A string is the access that the class has unless tags say more.
Weights = tuple[float | Access, float | Access, float | Access]
HIGHWAYS: dict[str, Weights] = {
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
CLASSES: dict[str, Weights] = HIGHWAYS | {
    "ferry": (1.6, 1.3, 1.3),
    "pier": ("private", 1.3, 1.0),
    "sports_track": ("unfit", 1.15, 1.0),
    "piste": ("unfit", "private", 1.1),
    "aerialway": ("impossible", "closed", 1.3),
    "railway": ("impossible", "impossible", "impossible"),
}
# Any other `highway`, such as an elevator, a via ferrata or an escape lane.
RARE_HIGHWAY: Weights = ("private", 1.3, 1.1)
NO_HIGHWAYS = frozenset(
    {"no", "proposed", "planned", "abandoned", "disused", "razed", "demolished", "dismantled"}
    | {"removed", "bus_stop", "street_lamp", "traffic_island", "services", "rest_area"}
)
BUSWAYS = ("busway", "bus_guideway")
BUSWAY_WEIGHT = 1.0
RAILWAYS = ("rail", "light_rail", "subway", "tram", "narrow_gauge", "monorail", "funicular")
# Trains keep to the running lines, where they can, and off yards and sidings.
SIDING_WEIGHT = 1.5
AERIALWAYS = ("cable_car", "gondola", "mixed_lift", "chair_lift", "drag_lift", "t-bar", "platter")
# The class of a way that has no `highway` tag, by another of its tags.
OTHER_WAYS = {
    ("route", "ferry"): "ferry",
    ("route", "shuttle_train"): "ferry",
    ("man_made", "pier"): "pier",
    ("leisure", "slipway"): "pier",
    ("railway", "platform"): "platform",
    ("public_transport", "platform"): "platform",
    ("leisure", "track"): "sports_track",
    **{("railway", kind): "railway" for kind in RAILWAYS},
    **{("piste:type", kind): "piste" for kind in ("nordic", "hike", "skitour", "downhill")},
    **{("aerialway", kind): "aerialway" for kind in AERIALWAYS},
}

# The tags that speak of each profile. The most specific, which comes first, decides.
ACCESS_TAGS: dict[Profile, tuple[str, ...]] = {
    "car": ("motorcar", "motor_vehicle", "vehicle", "access"),
    "bike": ("bicycle", "vehicle", "access"),
    "foot": ("foot", "access"),
    "bus": ("bus", "psv", "motor_vehicle", "vehicle", "access"),
    "rail": (),
}
PERMITTED = frozenset({"yes", "designated", "permissive", "official", "destination"})
# Tags whose values `opposite`, `opposite_lane` and so on let a profile go against a one-way street.
CONTRAFLOW_TAGS = {
    "bike": ("cycleway", "cycleway:left", "cycleway:right"),
    "bus": ("busway", "busway:left", "busway:right"),
}
_MODES = {mode for modes in ACCESS_TAGS.values() for mode in modes}
# The tags that a network keeps of each way, besides its name.
KEPT_TAGS = frozenset(
    {"highway", "railway", "service", "footway", "junction", "area", "tunnel", "bridge"}
    | {"motorroad", "oneway", "maxspeed", *CONTRAFLOW_TAGS["bike"], *CONTRAFLOW_TAGS["bus"]}
    | {form.format(m) for m in _MODES for form in ("{}", "oneway:{}", "{}:forward", "{}:backward")}
)

# Whom each kind of barrier stops, unless its access tags say more. Gates are taken to open.
_MOTORS: tuple[Profile, ...] = ("car", "bus")
BARRIERS: dict[str, tuple[Profile, ...]] = {
    **dict.fromkeys(("bus_trap", "sump_buster"), ("car",)),
    **dict.fromkeys(("bollard", "block", "chain", "jersey_barrier", "planter", "log"), _MOTORS),
    **dict.fromkeys(("cycle_barrier", "motorcycle_barrier", "horse_stile", "debris"), _MOTORS),
    **dict.fromkeys(("stile", "kissing_gate", "turnstile"), (*_MOTORS, "bike")),
    "full-height_turnstile": (*_MOTORS, "bike"),
    **dict.fromkeys(("fence", "wall", "hedge"), (*_MOTORS, "bike", "foot")),
}

SPEED = re.compile(r"(\d{1,3}(?:\.\d+)?) ?(mph|knots|km/h|kmh|kph|)")
UNITS_MPS = {"mph": 0.44704, "knots": 1852 / 3600}


def class_of(tags: Tags) -> str | None:
    """What a network keeps as the way's `highway`, or None if nobody travels on it."""
    if (highway := tags.get("highway", "no")) not in NO_HIGHWAYS:
        return highway
    return next((name for (key, value), name in OTHER_WAYS.items() if tags.get(key) == value), None)


def maxspeed_mps(tags: Tags) -> float | None:
    found = SPEED.fullmatch(tags.get("maxspeed", ""))
    return float(found[1]) * UNITS_MPS.get(found[2], 1 / 3.6) if found else None


def by_class(tags: Tags, profile: Profile) -> float | Access:
    """The way's weight if its class is open to the profile, and else its access."""
    if profile == "rail":
        on_rails = tags.get("railway") in RAILWAYS
        return (SIDING_WEIGHT if "service" in tags else 1.0) if on_rails else "impossible"
    if tags["highway"] in BUSWAYS:
        return BUSWAY_WEIGHT if profile == "bus" else "closed"
    car, bike, foot = CLASSES.get(tags["highway"], RARE_HIGHWAY)
    if profile in _MOTORS:
        return car
    return "closed" if tags.get("motorroad") == "yes" else bike if profile == "bike" else foot


def _access_key(tags: Tags, profile: Profile, direction: str = "") -> str | None:
    """The tag that decides: the most specific vehicle's, and of its two the one for a direction."""
    keys = (key for mode in ACCESS_TAGS[profile] for key in (f"{mode}:{direction}", mode))
    return next((key for key in keys if tags.get(key, "unknown") != "unknown"), None)


def _permits(value: str) -> bool:
    return not PERMITTED.isdisjoint(each.strip() for each in value.split(";"))


def access(tags: Tags, profile: Profile) -> Access:
    """That of the more open direction. `directions` tells whether the other is allowed too."""
    both = (_access_towards(tags, profile, direction) for direction in ("forward", "backward"))
    return min(both, key=ACCESSES.index)


def _access_towards(tags: Tags, profile: Profile, direction: str) -> Access:
    found = by_class(tags, profile)
    usual: Access = found if isinstance(found, str) else "open"
    if usual == "impossible" or (key := _access_key(tags, profile, direction)) is None:
        return usual
    if _permits(tags[key]):
        # `access=yes` on a footpath does not invite cars.
        return usual if key.startswith("access") else "open"
    tagged: Access = "closed" if tags[key] == "no" else "private"
    return max(usual, tagged, key=ACCESSES.index)


def blocks(barrier: Tags, profile: Profile) -> bool:
    """Whether a node with a `barrier` tag stops the profile."""
    is_solid = (
        profile in BARRIERS.get(barrier["barrier"], ()) and barrier.get("bollard") != "rising"
    )
    if (key := _access_key(barrier, profile)) is None:
        return is_solid
    return (is_solid and key == "access") or not _permits(barrier[key])


def is_roundabout(tags: Tags) -> bool:
    return tags.get("junction") in ("roundabout", "circular")


def is_covered(tags: Tags) -> bool:
    """Whether a receiver there is likely to lose its signal: in a tunnel, or on a car deck."""
    return tags["highway"] == "ferry" or tags.get("tunnel", "no") not in ("no", "building_passage")


def is_level(tags: Tags) -> bool:
    """Whether it meets the ways that it crosses."""
    return all(tags.get(key, "no") == "no" for key in ("bridge", "tunnel"))


def directions(tags: Tags, profile: Profile) -> tuple[bool, bool]:
    """Whether the profile may go along the way, and against it."""
    return _may_go(tags, profile, "forward"), _may_go(tags, profile, "backward")


def _may_go(tags: Tags, profile: Profile, direction: str) -> bool:
    against = ("-1", "reverse") if direction == "forward" else ("yes", "true", "1")
    if _access_towards(tags, profile, direction) != access(tags, profile):
        return False
    key = _access_key(tags, profile, direction)
    for mode in ACCESS_TAGS[profile]:
        if key == f"{mode}:{direction}":
            return _permits(tags[key])
        if (value := tags.get(f"oneway:{mode}")) is not None:
            return value not in against
    lanes = (tags.get(key, "") for key in CONTRAFLOW_TAGS.get(profile, ()))
    if profile == "foot" or any(lane.startswith("opposite") for lane in lanes):
        return True
    implied = tags["highway"] == "motorway" or is_roundabout(tags)
    return tags.get("oneway", "yes" if implied else "no") not in against
