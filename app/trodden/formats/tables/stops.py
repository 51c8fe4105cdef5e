"""Public transport stops, from a GTFS zip or from CSV with `lon,lat,kind,name`."""

import csv
from collections.abc import Iterator, Sequence
from operator import itemgetter
from pathlib import PurePosixPath
from typing import IO, get_args

from trodden.domain.errors import UnreadableFile
from trodden.domain.modes import Stop, StopKind
from trodden.formats import limits
from trodden.formats.archives.archive import Member, gunzipped, members
from trodden.formats.tables import headers
from trodden.formats.tables.table import find_table
from trodden.formats.text import as_text, numbers, quoted, tidy_name
from trodden.formats.tracks.raw import NotATrack

# Well above what the feed of a large country holds.
MAX_STOPS = 1_500_000
KINDS: dict[str, StopKind] = {
    **dict.fromkeys(("rail", "train", "tram", "subway", "metro", "lightrail"), "rail"),
    **dict.fromkeys(("bus", "coach", "trolleybus"), "bus"),
    **dict.fromkeys(("ferry", "pier"), "ferry"),
}
# GTFS's basic route types, and its extended ones by hundreds. Lifts are of no kind.
ROUTE_TYPES: dict[float, StopKind] = {
    **dict.fromkeys((0, 1, 2, 5, 7, 12, 100, 300, 400, 500, 600, 900, 1400), "rail"),
    **dict.fromkeys((3, 11, 200, 700, 800), "bus"),
    **dict.fromkeys((4, 1000, 1200), "ferry"),
}
# GTFS lets a file leave out these columns. On-demand trips call at zones, and not at stops.
OPTIONAL = {
    "stops.txt": {"stop_name"},
    "stop_times.txt": {"stop_id", "pickup_type", "drop_off_type"},
}
# As a `pickup_type` or a `drop_off_type`.
NOT_AVAILABLE = "1"


def read_stops(file: IO[bytes]) -> list[Stop]:
    is_gtfs = any(_name(member) == "stops.txt" for member in members(file))
    found = _from_gtfs(file) if is_gtfs else (s for m in members(file) for s in _from_csv(m))
    stops: dict[Stop, None] = {}
    for stop in found:
        stops[stop] = None
        limits.check(len(stops), MAX_STOPS, "stops")
    if not stops:
        raise UnreadableFile("The file has no bus, rail or ferry stop.", "no_stops")
    return list(stops)


def _from_csv(member: Member) -> Iterator[Stop]:
    with member.open() as packed, gunzipped(packed, member.budget) as file:
        try:
            table = find_table(file)
        except NotATrack:
            raise _no_header() from None
        for header, rows in table.batches():
            places, titles = headers.recognise(header), list(map(headers.plain, header))
            if not places.keys() >= {"lon", "lat"} or "kind" not in titles:
                raise _no_header()
            columns = places["lon"][0].index, places["lat"][0].index, titles.index("kind")
            names = [row[titles.index("name")] if "name" in titles else "" for row in rows]
            cells = zip(map(itemgetter(*columns), rows), names, strict=True)
            yield from _stops(
                [
                    (lon, lat, _kind(kind), name)
                    for (lon, lat, kind), name in cells
                    if (lon + lat + kind).strip()
                ]
            )


def _no_header() -> UnreadableFile:
    return UnreadableFile(
        "Stops come as a whole GTFS zip, or as CSV whose header names `lon`, `lat` and `kind`."
    )


def _kind(cell: str) -> StopKind:
    if (kind := KINDS.get(headers.plain(cell))) is None:
        raise UnreadableFile(f"A stop's `kind` is `rail`, `bus` or `ferry`, not {quoted(cell)}.")
    return kind


def _stops(rows: Sequence[tuple[str, str, StopKind, str]]) -> Iterator[Stop]:
    lons = _numbers([row[0] for row in rows], "longitude")
    lats = _numbers([row[1] for row in rows], "latitude")
    for lon, lat, (lon_text, lat_text, kind, name) in zip(lons, lats, rows, strict=True):
        if not (abs(lon) <= 180 and abs(lat) <= 90):
            raise UnreadableFile(
                f"The stop {quoted(name)} has the longitude {quoted(lon_text)} and the latitude"
                f" {quoted(lat_text)}, which is no place on earth."
            )
        yield Stop(lon, lat, kind, tidy_name(name) or "")


def _from_gtfs(file: IO[bytes]) -> Iterator[Stop]:
    """A stop's kind is that of the routes whose trips call at it. Ids are each folder's own."""
    routes = {
        (feed, route): kind
        for feed, (route, route_type) in _rows(file, "routes.txt", "route_id", "route_type")
        if (kind := _route_kind(route_type))
    }
    trips = {
        (feed, trip): routes[feed, route]
        for feed, (trip, route) in _rows(file, "trips.txt", "trip_id", "route_id")
        if (feed, route) in routes
    }
    calls = _rows(file, "stop_times.txt", "trip_id", "stop_id", "pickup_type", "drop_off_type")
    served = {
        (feed, stop, trips[feed, trip])
        for feed, (trip, stop, pickup, drop_off) in calls
        if stop and (feed, trip) in trips and not pickup == drop_off == NOT_AVAILABLE
    }
    listed = _rows(file, "stops.txt", "stop_id", "stop_lon", "stop_lat", "stop_name")
    return _stops(
        [
            (lon, lat, kind, name)
            for feed, (stop, lon, lat, name) in listed
            for kind in get_args(StopKind)
            if (feed, stop, kind) in served
        ]
    )


def _route_kind(cell: str) -> StopKind | None:
    (code,) = _numbers([cell], "route_type")
    return ROUTE_TYPES.get(code if code < 100 else code - code % 100)


def _rows(file: IO[bytes], name: str, *columns: str) -> Iterator[tuple[str, Iterator[str]]]:
    """The folder and these cells of each row of each file that has this name."""
    found = False
    for member in (member for member in members(file) if _name(member) == name):
        found, feed = True, str(PurePosixPath(member.path).parent)
        with member.open() as content, as_text(content) as text:
            reader = csv.reader(text, skipinitialspace=True)
            try:
                header = [title.strip() for title in next(reader, [])]
                if missing := sorted(set(columns) - {*header, *OPTIONAL.get(name, ())}):
                    raise UnreadableFile(f"The feed's {name} has no column `{missing[0]}`.")
                # A cell that a row or the header lacks is read from the blanks added to the row.
                places = [header.index(column) if column in header else -1 for column in columns]
                cells, blanks = itemgetter(*places), [""] * len(header)
                yield from ((feed, map(str.strip, cells(row + blanks))) for row in reader if row)
            except csv.Error as error:
                raise UnreadableFile(
                    f"The feed's {name} is broken at line {reader.line_num}: {error}."
                ) from None
    if not found:
        raise UnreadableFile(f"The feed has no {name}, which tells bus stops from rail stops.")


def _name(member: Member) -> str:
    return PurePosixPath(member.path).name.lower()


def _numbers(cells: list[str], what: str) -> list[float]:
    values, bad = numbers(cells)
    if bad:
        raise UnreadableFile(f"The {what} {quoted(bad[0])} is not a number.")
    return list(values.tolist())
