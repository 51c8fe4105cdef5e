"""What is known of a leg besides its motion: the phone's activity, and the map."""

from math import nan
from typing import Any

from trodden.domain.modes import Features

# A leg has each or not, so a sum of these is below COMBINATIONS.
MAP, PHONE = 1, 2
COMBINATIONS = 4

# The features of a leg that lacks each.
_LACKING: dict[int, dict[str, Any]] = {
    MAP: {
        name: nan
        for name in Features._fields
        if any(place in name for place in ("station", "bus_stop", "railway"))
    },
    PHONE: {name: 0.0 for name in Features._fields if name.startswith("phone_")},
}
_LACKING[MAP | PHONE] = _LACKING[MAP] | _LACKING[PHONE]


def evidence_of(leg: Features) -> int:
    phoned = leg.phone_still + leg.phone_on_foot + leg.phone_cycling + leg.phone_automotive > 0
    mapped = leg.start_station_m >= 0 or leg.start_bus_stop_m >= 0 or leg.railway_share >= 0
    return PHONE * phoned + MAP * mapped


def with_less_evidence(leg: Features) -> list[Features]:
    """The same leg as a plainer phone would have recorded it, or off the map, or both."""
    has = evidence_of(leg)
    return [leg._replace(**values) for lost, values in _LACKING.items() if has & lost == lost]
