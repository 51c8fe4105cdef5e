"""A table's tracks, matched to a network."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from os import PathLike
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, Unpack

import numpy as np
import pyarrow as pa

from trodden.analysis.recordings.trips import trip_of, trips_of
from trodden.analysis.travellers import profile_of
from trodden.domain.arrays import Ints, counted_within
from trodden.domain.errors import InvalidInput
from trodden.domain.matches import FIX, Match
from trodden.domain.profiles import checked_profile
from trodden.domain.track import Track
from trodden.formats.output.edge_table import EdgeTable, records
from trodden.formats.tables import geoparquet
from trodden.library.roads import Roads
from trodden.tables.groups import Groups, Step, Tables
from trodden.tables.options import Location, Options
from trodden.tables.paths import Remote
from trodden.tables.results import FAILURES, Frame, Results, wanted
from trodden.tables.sources import Source, Titles
from trodden.tables.tracks import Fixes


class Matched:
    """The tables of `trodden.tables.match`. Each becomes a DataFrame when it is first asked for."""

    def __init__(self, results: Results) -> None:
        self._results = results
        #: A row for each track that was not matched, with the `code` and `detail` of the cause.
        self.failures: Frame = results.failures()

    @cached_property
    def edges(self) -> Frame:
        """A row for each pass over an edge, in each track's order of travel.

        After the keys come `trip_index`, `profile` and `position`, which counts a trip's edges
        from 0; the map's `way_id`, `from_node`, `to_node`, `forward`, `name`, `highway` and
        `maxspeed_mps`; the pass's `length_m`, `enter_time`, `exit_time`, `duration_s`,
        `speed_mps`, `confidence` and marks; and the line that was travelled.
        """
        return self._results.frame("edges")

    @cached_property
    def fixes(self) -> Frame:
        """A row for each fix, with its place on the road as the geometry.

        After the keys come `trip_index`, and `time`, `lon` and `lat` as recorded. Then the
        `position` and `way_id` of its edge and its `offset_m` from it, which a fix during a stay
        lacks. To get other columns of your own table back, merge on the keys and the time.
        """
        return self._results.frame("fixes")

    def __getstate__(self) -> dict[str, Frame]:
        return {"edges": self.edges, "fixes": self.fixes, "failures": self.failures}

    def __repr__(self) -> str:
        return "<Matched: see its tables .edges, .fixes and .failures>"


def match(
    fixes: Source,
    roads: Roads | Location,
    by: Titles = None,
    *,
    profile: str | None = None,
    **options: Unpack[Options],
) -> Any:
    """Matches each track, cut into trips at its stays, and gives a `Matched`.

    `roads` may be the path or URL of an extract or of a saved network, which on a cluster one
    worker reads and hands to the others. Each trip is then matched with the profile for its pace,
    unless `profile` names one.
    """
    table, rows = Fixes.of(fixes, by, options, ["accuracy_m"])
    kept = wanted(options, ["edges", "fixes"])
    if profile is not None:
        checked_profile(profile)
    if isinstance(roads, str | PathLike):
        shared = rows.value(partial(_loaded, Remote.of(roads, options), profile))
    elif isinstance(roads, Roads):
        shared = rows.value(partial(_Profiles, roads, profile or roads.profile))
    else:
        raise InvalidInput(f"`roads` must be a Roads or a path, and not a {type(roads).__name__}.")
    step = Step("Matching", table.keys, _Matching(table))
    results = Results(rows.grouped(step, shared, kept), table.by.names, options)
    return Matched(results) if options.get("output") is None else results.write("edges")


class _Profiles:
    """A network, as each trip's traveller sees it."""

    def __init__(self, roads: Roads, profile: str | None) -> None:
        self._network, self._profile = roads.network, profile
        self._roads: dict[str, Roads] = {roads.profile: roads}

    def of(self, trip: Track) -> Roads:
        profile = self._profile or profile_of(trip.sport, trip)
        if profile not in self._roads:
            self._roads[profile] = Roads(self._network, profile)
        return self._roads[profile]


def _loaded(source: Remote, profile: str | None) -> _Profiles:
    with TemporaryDirectory() as folder:
        path = source.path
        if not source.is_local:
            source.fs.get_file(source.path, path := f"{folder}/{path.rpartition('/')[2]}")
        return _Profiles(Roads.load(path, profile or "car"), profile)


class _Trips(NamedTuple):
    track: Track
    rows: list[slice]
    trips: list[Track]
    roads: list[Roads]
    matches: list[Match]


def _cut(network: _Profiles, track: Track) -> _Trips:
    track.positions()
    rows = trips_of(track)
    trips = [trip_of(track, each) for each in rows]
    return _Trips(track, rows, trips, list(map(network.of, trips)), [])


def _together(tracks: Iterable[_Trips]) -> dict[Track, Match]:
    """The match of each trip, from one call for each profile. An error leaves out its profile's."""
    waiting: dict[Roads, list[Track]] = defaultdict(list)
    found: dict[Track, Match] = {}
    for each in tracks:
        for roads, trip in zip(each.roads, each.trips, strict=True):
            waiting[roads].append(trip)
    for roads, trips in waiting.items():
        with suppress(Exception):  # `_matched` meets it again, and knows whose it is.
            found.update(zip(trips, roads.match_many(trips), strict=True))
    return found


def _matched(known: Mapping[Track, Match], cut: _Trips) -> _Trips:
    for roads, trip in zip(cut.roads, cut.trips, strict=True):
        cut.matches.append(known.get(trip) or roads.match(trip))
    if cut.matches and not any(len(each.edges) for each in cut.matches):
        lon, lat = cut.track.positions()[0]
        raise InvalidInput(
            f"No road of the network is near the track, which starts at longitude {lon:.4f} and"
            f" latitude {lat:.4f}.",
            "no_roads_near",
        )
    return cut


@dataclass(frozen=True)
class _Matching:
    fixes: Fixes

    def __call__(self, groups: Groups, network: _Profiles) -> Tables:
        cut = self.fixes.tracks(groups).then(partial(_cut, network))
        found, errors = cut.then(partial(_matched, _together(cut.found.values())))
        owners, tracks = np.array(list(found), np.int64), list(found.values())
        edges = EdgeTable.of([match for each in tracks for match in each.matches])
        counts = np.array([len(each.matches) for each in tracks], np.int64)
        trips = counted_within(counts)
        profiles = pa.array([r.profile for each in tracks for r in each.roads], pa.string())
        columns = {
            "trip_index": trips.repeat(edges.counts),
            "profile": profiles.take(np.arange(len(trips)).repeat(edges.counts)),
            **self._edge_columns(edges),
        }
        table = self.fixes.table(groups, owners.repeat(counts).repeat(edges.counts), columns)

        def fixes() -> pa.Table:
            sizes = np.array([len(each.track) for each in tracks], np.int64)
            return self.fixes.table(
                groups, owners.repeat(sizes), self._fix_columns(tracks, sizes, trips, edges)
            )

        return {"edges": table, "fixes": fixes, FAILURES: self.fixes.failures(groups, errors)}

    def _edge_columns(self, edges: EdgeTable) -> dict[str, Any]:
        columns = dict(edges.columns)
        enter_s, exit_s = columns["enter_time"], columns["exit_time"]
        duration_s = exit_s - enter_s
        columns |= {
            "name": pa.array(columns["name"], pa.string()),
            "highway": pa.array(columns["highway"], pa.string()),
            "maxspeed_mps": pa.array(columns["maxspeed_mps"], from_pandas=True),
            "enter_time": self.fixes.times(enter_s.round(3)),
            "exit_time": self.fixes.times(exit_s.round(3)),
            "duration_s": pa.array(duration_s.round(3), from_pandas=True),
        }
        speed_mps = columns["length_m"] / np.where(duration_s > 0, duration_s, np.nan)
        return {
            "position": counted_within(edges.counts),
            **columns,
            "speed_mps": pa.array(speed_mps.round(3), from_pandas=True),
            "geometry": geoparquet.lines_of(edges.lon_lat, edges.sizes),
        }

    def _fix_columns(
        self, tracks: list[_Trips], sizes: Ints, trips: Ints, edges: EdgeTable
    ) -> dict[str, Any]:
        """A fix during a stay is in no trip, and has no place on the road."""
        count, starts = int(sizes.sum()), (sizes.cumsum() - sizes).tolist()
        firsts = [
            start + rows.start
            for start, each in zip(starts, tracks, strict=True)
            for rows in each.rows
        ]
        arrays = [match.fixes for each in tracks for match in each.matches]
        lengths = np.array([len(each) for each in arrays], np.int64)
        rows = np.array(firsts, np.int64).repeat(lengths) + counted_within(lengths)
        placed = records(arrays, FIX)

        def spread(values: Any, missing: float) -> Any:
            if len(rows) == count:
                return np.ascontiguousarray(values)
            column = np.full(count, missing, values.dtype)
            column[rows] = values
            return column

        trip, position = (
            spread(trips.repeat(lengths), -1),
            spread(placed["edge"].astype(np.int64), -1),
        )
        first_edges = spread((edges.counts.cumsum() - edges.counts).repeat(lengths), 0)
        off_road = position < 0
        lon_lat = np.concatenate([np.empty((0, 2)), *(each.track.positions() for each in tracks)])
        return {
            "trip_index": pa.array(trip, mask=trip < 0),
            "time": self.fixes.times(
                np.concatenate([[], *(_times(each.track) for each in tracks)])
            ),
            "lon": lon_lat[:, 0],
            "lat": lon_lat[:, 1],
            "position": pa.array(position, mask=off_road),
            "way_id": pa.array(edges.columns["way_id"]).take(
                pa.array(first_edges + position, mask=off_road)
            ),
            "offset_m": spread(placed["offset_m"].round(2), np.nan),
            "geometry": geoparquet.points(*(spread(axis, np.nan) for axis in placed["lon_lat"].T)),
        }


def _times(track: Track) -> Any:
    return np.full(len(track), np.nan) if track.time_s is None else track.time_s
