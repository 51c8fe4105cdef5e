"""Sums over legs: the modal split, by hour, and flows between zones."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo
from itertools import groupby
from typing import NamedTuple, TypeVar

from trodden.domain.modes import MODES, Mode

# An aggregate shows no cell with fewer people than this.
FEWEST_PEOPLE = 5
# Stands for the hour of a leg that has no date.
NO_HOUR = -1

# Per vehicle kilometre for a car, and per passenger kilometre otherwise.
CO2E_G_PER_KM: Mapping[Mode, float] = {
    "walk": 0,
    "bike": 0,
    "car": 170,
    "bus": 97,
    "train": 35,
    "flight": 151,
    "ferry": 19,
    "unknown": 0,
}
CO2E_SOURCE = (
    "UK government greenhouse gas conversion factors for 2022, as rounded by Our World in Data:"
    " petrol car with one occupant, average bus, national rail, short-haul flight, ferry on foot"
)

Key = TypeVar("Key", bound=Hashable)
Place = tuple[float, float]


class Travel(NamedTuple):
    """The part of a leg that counts. `start` and `end` are those of the whole leg."""

    person: str
    trip: Hashable
    mode: Mode
    start_time: datetime | None
    duration_s: float
    distance_m: float
    start: Place
    end: Place


@dataclass(frozen=True)
class ModeTotal:
    mode: Mode
    people: int
    legs: int
    duration_s: float
    distance_m: float
    co2e_kg: float
    distance_share: float
    duration_share: float


@dataclass(frozen=True)
class Flow:
    origin: Hashable
    destination: Hashable
    people: int
    trips: int
    # Trips by the mode that covers most of their distance.
    modes: Mapping[Mode, int]


def modal_split(
    legs: Iterable[Travel], co2e_g_per_km: Mapping[Mode, float], fewest_people: int = 1
) -> list[ModeTotal]:
    """Shares are of the modes shown, so that they do not give the hidden ones away."""
    cells = _cells((leg for leg in legs if leg.duration_s), lambda leg: leg.mode, fewest_people)
    metres = {mode: sum(leg.distance_m for leg in cell) for mode, cell in cells.items()}
    seconds = {mode: sum(leg.duration_s for leg in cell) for mode, cell in cells.items()}
    return [
        ModeTotal(
            mode=mode,
            people=_people(cells[mode]),
            legs=len(cells[mode]),
            duration_s=seconds[mode],
            distance_m=metres[mode],
            co2e_kg=metres[mode] * co2e_g_per_km[mode] / 1e6,
            distance_share=metres[mode] / (sum(metres.values()) or 1),
            duration_share=seconds[mode] / sum(seconds.values()),
        )
        for mode in MODES
        if mode in cells
    ]


def by_hour(
    legs: Iterable[Travel], zone: tzinfo, co2e_g_per_km: Mapping[Mode, float], fewest_people: int
) -> dict[int, list[ModeTotal]]:
    """The split of the legs that start in each hour of the local day."""
    of_mode: dict[Mode, dict[int, list[Travel]]] = {mode: defaultdict(list) for mode in MODES}
    for leg in legs:
        if leg.duration_s:
            hour = NO_HOUR if leg.start_time is None else leg.start_time.astimezone(zone).hour
            of_mode[leg.mode][hour].append(leg)
    shown: dict[int, list[Travel]] = defaultdict(list)
    for hours in of_mode.values():
        for hour in _safe_hours(hours, fewest_people):
            shown[hour] += hours[hour]
    return {hour: modal_split(shown[hour], co2e_g_per_km) for hour in sorted(shown)}


def short_of_hours(
    split: Sequence[ModeTotal], hours: Mapping[int, Sequence[ModeTotal]]
) -> list[Mode]:
    """The modes whose hours do not add up to their total."""
    counted: Counter[Mode] = Counter()
    for totals in hours.values():
        counted.update({total.mode: total.legs for total in totals})
    return [total.mode for total in split if counted[total.mode] < total.legs]


def _safe_hours(hours: Mapping[int, Sequence[Travel]], fewest_people: int) -> list[int]:
    """A mode's total less its shown hours is a cell too. The quietest hour may join it."""
    safe = [hour for hour in hours if hour != NO_HOUR and _people(hours[hour]) >= fewest_people]
    rest = [leg for hour in hours if hour not in safe for leg in hours[hour]]
    if safe and 0 < _people(rest) < fewest_people:
        safe.remove(min(safe, key=lambda hour: (len(hours[hour]), hour)))
    return safe


def flows(
    legs: Iterable[Travel], zones_of: Callable[[Sequence[Place]], Sequence[Hashable]]
) -> list[Flow]:
    """The busiest first. The legs of a trip come together and in order. None is in no zone."""
    trips = [_whole(list(parts)) for _, parts in groupby(legs, lambda leg: leg.trip)]
    places = list({place for trip in trips for place in (trip.start, trip.end)})
    zone = dict(zip(places, zones_of(places), strict=True))
    cells = _cells(trips, lambda trip: (zone[trip.start], zone[trip.end]), FEWEST_PEOPLE)
    found = []
    for (origin, destination), cell in cells.items():
        if origin is not None and destination is not None:
            by_mode = _cells(cell, lambda trip: trip.mode, FEWEST_PEOPLE)
            modes = {mode: len(own) for mode, own in by_mode.items()}
            # With a mode shown, the total would give away the few who took another.
            rest = [trip for trip in cell if trip.mode not in modes]
            if modes and _people(rest) < FEWEST_PEOPLE:
                cell = [trip for trip in cell if trip.mode in modes]
            found.append(Flow(origin, destination, _people(cell), len(cell), modes))
    return sorted(found, key=lambda flow: -flow.trips)


def _whole(legs: Sequence[Travel]) -> Travel:
    metres: Counter[Mode] = Counter()
    for leg in legs:
        metres[leg.mode] += round(leg.distance_m)
    return legs[0]._replace(mode=metres.most_common(1)[0][0], end=legs[-1].end)


def _cells(
    legs: Iterable[Travel], key: Callable[[Travel], Key], fewest_people: int
) -> dict[Key, list[Travel]]:
    cells = defaultdict(list)
    for leg in legs:
        cells[key(leg)].append(leg)
    return {name: cell for name, cell in cells.items() if _people(cell) >= fewest_people}


def _people(legs: Iterable[Travel]) -> int:
    return len({leg.person for leg in legs})
