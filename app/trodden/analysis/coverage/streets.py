"""What counts as a street."""

from collections.abc import Callable

import numpy as np

from trodden.domain.arrays import Bools
from trodden.domain.networks import Network, Tags
from trodden.domain.way_tags import ACCESS_TAGS, HIGHWAYS, Profile, access

PATHS = frozenset({"footway", "path", "cycleway", "bridleway", "steps"})
STREETS = HIGHWAYS.keys() - {"platform", "corridor", "construction", "raceway"}
FORECOURTS = frozenset({"driveway", "parking_aisle", "drive-through", "emergency_access"})


def is_goal(tags: Tags, profile: Profile) -> bool:
    """Whether someone who wants every street has to do this one, unless it is a pavement."""
    if tags["highway"] not in STREETS or tags.get("service") in FORECOURTS or is_crossing(tags):
        return False
    has_sidepath = profile != "rail" and tags.get(ACCESS_TAGS[profile][0]) == "use_sidepath"
    return has_sidepath or access(tags, profile) == "open"


def is_crossing(tags: Tags) -> bool:
    uses = {tags.get("footway"), tags.get("cycleway")}
    return tags["highway"] in PATHS and not uses.isdisjoint({"crossing", "traffic_island"})


def kinds_where(network: Network, holds: Callable[[Tags], bool]) -> Bools:
    """An answer for each of the network's kinds, to be indexed with `edge_kinds`."""
    return np.array([holds(tags) for tags in network.kinds], np.bool_)


def named(network: Network) -> Bools:
    """Likewise for `edge_names`."""
    return np.array([name is not None for name in network.names], np.bool_)
