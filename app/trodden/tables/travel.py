"""Summaries, stays, legs and drivers' profiles of a table's tracks."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import partial
from typing import Any, Unpack, get_args

import numpy as np
import pyarrow as pa

from trodden.analysis.drivers.model import Model
from trodden.analysis.drivers.traits import moving_s
from trodden.analysis.modes.legs import Travelled, travel_of_each
from trodden.analysis.modes.model import ModeModel, shipped_model
from trodden.analysis.modes.stays import Stay, find_stays
from trodden.analysis.modes.transit import TransitMap
from trodden.analysis.recordings.motion import motion_of
from trodden.analysis.recordings.summary import summarize
from trodden.analysis.recordings.trips import trip_of, trips_of
from trodden.domain.errors import InvalidInput
from trodden.domain.track import Sport, Track
from trodden.formats.tables import geoparquet
from trodden.library import drivers
from trodden.tables.options import Options
from trodden.tables.results import Frame, with_failures
from trodden.tables.sources import Source, Titles
from trodden.tables.tracks import ByTrack, Columns, Fixes, Product

Row = Sequence[Any]


def _typed(kind: pa.DataType, _: Fixes, values: Sequence[Any]) -> pa.Array:
    return pa.array(values, kind)


def _lines(_: Fixes, values: Sequence[Any]) -> pa.Array:
    return geoparquet.lines(values)


def _points(_: Fixes, values: Sequence[Any]) -> pa.Array:
    return geoparquet.points(*np.reshape(values, (-1, 2)).T.copy())


WHOLE, NUMBER, TEXT = (partial(_typed, kind) for kind in (pa.int64(), pa.float64(), pa.string()))
SPAN: Columns = {"start_time": Fixes.times, "end_time": Fixes.times}
SUMMARY: Columns = {
    "fixes": WHOLE,
    **SPAN,
    **dict.fromkeys(("distance_m", "elapsed_s", "moving_s", "ascent_m", "descent_m"), NUMBER),
    "warnings": TEXT,
    "geometry": _lines,
}
LEG: Columns = {
    "trip_index": WHOLE,
    "mode": TEXT,
    "probability": NUMBER,
    **SPAN,
    "duration_s": NUMBER,
    "distance_m": NUMBER,
    "geometry": _lines,
}
STAY: Columns = {
    "next_trip_index": WHOLE,
    **SPAN,
    "duration_s": NUMBER,
    "fixes": WHOLE,
    "geometry": _points,
}
PROFILE: Columns = {
    **dict.fromkeys(("trips", "hard_brakes", "hard_accelerations"), WHOLE),
    **dict.fromkeys(("distance_m", "moving_s"), NUMBER),
    **dict.fromkeys(("city_impatience", "highway_aggression", "local_conditions"), NUMBER),
    **dict.fromkeys(("fuel_saving_percent", "fuel_saving_l"), NUMBER),
    "persona": TEXT,
    "warnings": TEXT,
}
LEG_CHANNELS = ("ele_m", "accuracy_m", "speed_mps", "phone_activity", "rpm", "distance_m")


def summaries(
    fixes: Source, by: Titles = None, *, sport: Sport | None = None, **options: Unpack[Options]
) -> Frame:
    """A row for each track: its figures as `trodden.summarize` gives them, and its line.

    The columns are `fixes`, `start_time`, `end_time`, `distance_m`, `elapsed_s`, `moving_s`,
    `ascent_m`, `descent_m`, and `warnings`, which says what was mended or left out. `sport` says
    how fast a step can be.
    """
    if sport is not None and sport not in get_args(Sport):
        raise InvalidInput(f"`sport` must be one of {', '.join(get_args(Sport))}, not {sport!r}.")
    table, rows = Fixes.of(fixes, by, options, None, sport)
    return ByTrack(table, [Product("summaries", SUMMARY, _summary)]).run(rows, options)


def _summary(track: Track) -> Iterator[Row]:
    found = summarize(track)
    span = (np.nan, np.nan) if track.time_s is None else track.time_s[[0, -1]]
    figures = found.distance_m, found.elapsed_s, found.moving_s, found.ascent_m, found.descent_m
    line = np.empty((0, 2)) if track.lon_lat is None else motion_of(track).line()
    yield len(track), *span, *figures, " ".join(track.warnings + found.warnings), line


def legs(
    fixes: Source,
    by: Titles = None,
    *,
    transit: TransitMap | None = None,
    model: ModeModel | None = None,
    **options: Unpack[Options],
) -> Frame:
    """A row for each leg, as `trodden.modes.legs` finds them: the part of a trip in one mode.

    The columns are `trip_index`, `mode`, `probability`, `start_time`, `end_time`, `duration_s` and
    `distance_m`.
    """
    table, rows = Fixes.of(fixes, by, options, LEG_CHANNELS)
    travelled = partial(travel_of_each, model=model or shipped_model(), transit=transit)
    return ByTrack(table, [Product("legs", LEG, _legs)], travelled).run(rows, options)


def _legs(found: Travelled) -> Iterator[Row]:
    for leg in found.legs:
        span = leg.start_s, leg.end_s, leg.end_s - leg.start_s
        yield leg.trip, leg.mode, leg.probability, *span, leg.distance_m, leg.lon_lat


def stays(fixes: Source, by: Titles = None, **options: Unpack[Options]) -> Frame:
    """A row for each stay: what lies before, between and after the trips that `legs` finds.

    The columns are `next_trip_index`, `start_time`, `end_time`, `duration_s` and `fixes`, and the
    geometry is a point.
    """
    table, rows = Fixes.of(fixes, by, options, LEG_CHANNELS)
    return ByTrack(table, [Product("stays", STAY, _stays)]).run(rows, options)


def _stays(track: Track) -> Iterator[Row]:
    return _stay_rows(find_stays(track))


def _stay_rows(found: list[Stay]) -> Iterator[Row]:
    for trip, first, last, start_s, end_s, lon_lat in found:
        yield trip, start_s, end_s, end_s - start_s, last - first + 1, lon_lat


def stays_and_legs(
    fixes: Source,
    by: Titles = None,
    *,
    transit: TransitMap | None = None,
    model: ModeModel | None = None,
    **options: Unpack[Options],
) -> Any:
    """The tables of `stays` and of `legs`, as a pair, from one pass over the fixes.

    Each has the `failures`. To write them, give `output={"stays": path, "legs": path}`.
    """
    table, rows = Fixes.of(fixes, by, options, LEG_CHANNELS)
    products = [Product("legs", LEG, _legs), Product("stays", STAY, _stays_between)]
    travelled = partial(travel_of_each, model=model or shipped_model(), transit=transit)
    results = ByTrack(table, products, travelled).results(rows, options)
    if options.get("output") is not None:
        return results.write("legs")
    failures = results.failures()
    return tuple(with_failures(results.frame(name), failures) for name in ("stays", "legs"))


def _stays_between(found: Travelled) -> Iterator[Row]:
    return _stay_rows(found.stays)


def driver_profiles(
    fixes: Source, by: Titles = None, *, model: Model | None = None, **options: Unpack[Options]
) -> Frame:
    """A row for each driver whom `by` tells apart, over all their trips.

    A table with speeds needs no positions. A `model` from `trodden.drivers.train` adds the persona.

    The columns are `trips`, `hard_brakes`, `hard_accelerations`, `distance_m`, `moving_s`, the
    three traits, `fuel_saving_percent`, `fuel_saving_l`, `persona` and `warnings`.
    """
    table, rows = Fixes.of(fixes, by, options, ("speed_mps", "rpm", "accuracy_m"), "drive")
    profiles = Product("driver_profiles", PROFILE, partial(_profile, model))
    return ByTrack(table, [profiles]).run(rows, options)


def _profile(model: Model | None, track: Track) -> Iterator[Row]:
    trips = [trip_of(track, rows) for rows in trips_of(track)] or [track]
    found = drivers.profile(map(drivers.summarise, trips), model)
    driving, habits = found.driving, found.habits
    yield (
        *(driving.trips, driving.hard_brakes, driving.hard_accelerations),
        *(driving.distance_m, moving_s(driving.seconds), *asdict(habits.traits).values()),
        *(habits.fuel_saving_percent, habits.fuel_saving_l, found.persona and found.persona.name),
        " ".join(track.warnings + habits.warnings),
    )
