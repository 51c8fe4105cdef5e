"""Any file to its tracks. The content tells the format."""

import io
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import IO

from trodden.domain.errors import NoPositions, UnreadableFile
from trodden.domain.track import Sport, Track
from trodden.formats import csv, geojson, gpx, limits, markup
from trodden.formats.clean import clean
from trodden.formats.join import join
from trodden.formats.recording import Hints, NotATrack, Recording
from trodden.formats.text import as_text, quoted
from trodden.formats.times import zone_named

Reader = Callable[[IO[bytes], Hints], Iterator[Recording]]
XML_READERS = {"gpx": gpx.read}
HEAD_CHARS = 2**14


def read_track(
    data: bytes | IO[bytes], timezone: str | None = None, sport: Sport | None = None
) -> Track:
    """All of a file as one clean track. `sport` replaces the file's own; only a drive may lack
    positions. Times that name no zone are in `timezone`.
    """
    file = io.BytesIO(data) if isinstance(data, bytes) else data
    track = join(list(_tracks(file, Hints(zone_named(timezone), sport))))
    limits.check(len(track), limits.MAX_ACTIVITY_FIXES, "fixes in one activity")
    return replace(track, sport=sport) if sport else track


def _tracks(file: IO[bytes], hints: Hints) -> Iterator[Track]:
    """At least one."""
    reader, max_bytes = _reader(file)
    limits.check(file.seek(0, io.SEEK_END), max_bytes, "bytes in a file of this format")
    found = False
    for track in map(clean, reader(file, hints)):
        if track.lon_lat is not None or (reader is csv.read and _is_drive(track, hints)):
            found = True
            yield track
    if not found:
        raise NoPositions("The file has no track with positions.")


def _is_drive(track: Track, hints: Hints) -> bool:
    has_speeds = track.time_s is not None and "speed_mps" in track.channels
    return has_speeds and (hints.sport or track.sport) == "drive"


def _reader(file: IO[bytes]) -> tuple[Reader, int]:
    with as_text(file) as text:
        head = text.read(HEAD_CHARS).lstrip()
    if not head:
        raise UnreadableFile("The file is empty, or begins with nothing but spaces.")
    if head.startswith("<"):
        if not (root := markup.ROOT.search(head)):
            raise NotATrack(f"The file is XML, but not GPX, TCX or KML. It begins {quoted(head)}.")
        return partial(XML_READERS[root[1].lower()], root_name=root[1]), limits.MAX_XML_BYTES
    if head.startswith(("{", "[")):
        return geojson.read, limits.MAX_GEOJSON_BYTES
    return csv.read, limits.MAX_TABLE_BYTES
