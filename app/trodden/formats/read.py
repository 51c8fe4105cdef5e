"""Any file to its tracks. The content tells the format."""

import io
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import IO

from trodden.domain.errors import NoPositions, TroddenError
from trodden.domain.track import Sport, Track
from trodden.formats import archive, csv, fit, geojson, google, gpx, kml, limits, markup, tcx
from trodden.formats.archive import Member
from trodden.formats.clean import clean
from trodden.formats.days import days
from trodden.formats.join import join, outings
from trodden.formats.recording import Hints, NotATrack, Recording
from trodden.formats.sports import SPOILERS
from trodden.formats.text import as_text, quoted

XML_READERS = {"gpx": gpx.read, "kml": kml.read, "trainingcenterdatabase": tcx.read}
HEAD_CHARS = 2**14
# In an archive, a file with one of these endings is meant to be a track, so its failure is news.
TRACK_SUFFIXES = (".gpx", ".tcx", ".kml", ".geojson", ".fit", ".csv")


@dataclass(frozen=True)
class Format:
    read: Callable[[IO[bytes], Hints], Iterator[Recording]]
    max_bytes: int
    # Whether a drive in it may have speeds and no positions.
    has_obd: bool = False
    # Whether it runs on day and night.
    is_history: bool = False


def read_track(
    data: bytes | IO[bytes], timezone: str | None = None, sport: Sport | None = None
) -> Track:
    """All of a file as one clean track. Times that name no zone are in `timezone`.

    `sport` replaces the file's own. Only a drive may lack positions.
    """
    tracks, count = [], 0
    for track in _all(data, partial(_tracks, hints=Hints.of(timezone, sport), split=False)):
        count += len(track)
        limits.check(count, limits.MAX_ACTIVITY_FIXES, "fixes in one activity")
        tracks.append(track)
    return _as_sport(join(tracks), sport)


def read_tracks(data: bytes | IO[bytes], hints: Hints) -> Iterator[Track]:
    """Each activity of a file. A member of an archive that cannot be read raises its error."""
    return _all(data, partial(activities_in, hints=hints))


def activities_in(member: Member, hints: Hints) -> Iterator[Track]:
    """The activities of one member; none if it is some other kind of file in an archive."""
    for track in _tracks(member, hints, split=True):
        # A sport that is given for many files at once must not turn a Zwift ride into a real one.
        yield track if track.sport in SPOILERS else _as_sport(track, hints.sport)


def _all(
    data: bytes | IO[bytes], tracks_in: Callable[[Member], Iterator[Track]]
) -> Iterator[Track]:
    found = False
    for member in archive.members(io.BytesIO(data) if isinstance(data, bytes) else data):
        try:
            for track in tracks_in(member):
                found = True
                yield track
        except TroddenError as error:
            if not member.path:
                raise
            if not isinstance(error, NoPositions):
                raise type(error)(f"{member.path}: {error.detail}", error.code) from None
    if not found:
        raise NoPositions("The archive has no file with a track in it.")


def _tracks(member: Member, hints: Hints, split: bool) -> Iterator[Track]:
    try:
        with member.open() as sent, archive.gunzipped(sent, member.budget) as file:
            format = _format(file)
            limits.check(archive.size_of(file), format.max_bytes, "bytes in a file of this format")
            tracks = _usable(map(clean, format.read(file, hints)), format, hints)
            if split and format.is_history:
                tracks = (day for track in tracks for day in days(track, hints.zone))
            elif split:
                tracks = outings(tracks)
            yield from member.label.put_on(list(tracks)) if member.label else tracks
    except NotATrack as error:
        meant = member.path.lower().removesuffix(".gz").endswith(TRACK_SUFFIXES)
        if not member.path or (meant and not isinstance(error, fit.NotAnActivity)):
            raise


def _usable(tracks: Iterable[Track], format: Format, hints: Hints) -> Iterator[Track]:
    found = False
    for track in tracks:
        drive = (hints.sport or track.sport) == "drive" and "speed_mps" in track.channels
        if track.lon_lat is not None or (format.has_obd and drive and track.time_s is not None):
            found = True
            yield track
    if not found:
        raise NoPositions("The file has no track with positions.")


def _as_sport(track: Track, sport: Sport | None) -> Track:
    if sport is None or sport == track.sport:
        return track
    doubt = f"The file's own sport is `{track.sport}`, and `{sport}` was given."
    if track.time_s is None:
        doubt = f"The file has no times, like a plan, so this `{sport}` earns no efforts."
    doubts = (doubt,) if track.sport in SPOILERS else ()
    return replace(track, sport=sport, warnings=track.warnings + doubts)


def _format(file: IO[bytes]) -> Format:
    if archive.head_of(file, 12)[8:] == b".FIT":
        return Format(fit.read, limits.MAX_FIT_BYTES)
    with as_text(file) as text:
        head = text.read(HEAD_CHARS).lstrip()
    if not head:
        raise NotATrack("The file is empty, or begins with nothing but spaces.")
    if head.startswith("<"):
        if not (root := markup.ROOT.search(head)):
            raise NotATrack(f"The file is XML, but not GPX, TCX or KML. It begins {quoted(head)}.")
        reader = partial(XML_READERS[root[1].lower()], root_name=root[1])
        return Format(reader, limits.MAX_XML_BYTES)
    if head.startswith(("{", "[")) and geojson.SIGNATURE.search(head):
        return Format(geojson.read, limits.MAX_GEOJSON_BYTES)
    if head.startswith(("{", "[")) and google.SIGNATURE.search(head):
        return Format(partial(google.read, head=head), limits.MAX_TABLE_BYTES, is_history=True)
    return Format(csv.read, limits.MAX_TABLE_BYTES, has_obd=True)
