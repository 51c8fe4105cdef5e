"""Any file to its tracks. The content tells the format."""

import io
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import IO, NamedTuple

from trodden.domain.errors import NoPositions, TroddenError, UnreadableFile
from trodden.domain.extras import extra
from trodden.domain.track import Sport, Track
from trodden.formats import limits, markup
from trodden.formats.archives import archive
from trodden.formats.archives.archive import Member
from trodden.formats.tables import csv
from trodden.formats.tables.table import has_header
from trodden.formats.text import as_text, fixes, head_of, quoted
from trodden.formats.tracks import fit, geojson, google, gpx, igc, kml, nmea, owntracks, tcx
from trodden.formats.tracks.clean import clean
from trodden.formats.tracks.days import days
from trodden.formats.tracks.join import by_sport, join, outings
from trodden.formats.tracks.raw import Hints, NotATrack, RawTrack
from trodden.formats.tracks.sports import UNREAL_SPORTS

HEAD_CHARS = 2**14
PARQUET_MAGIC = b"PAR1"
# In an archive, a file with one of these endings is meant to be a track, so its failure is news.
TRACK_SUFFIXES = (
    ".parquet",
    ".gpx",
    ".tcx",
    ".kml",
    ".geojson",
    ".fit",
    ".csv",
    ".nmea",
    ".igc",
    ".rec",
)
# The exports of Google and Garmin have tables of every kind, which are no failed tracks.
OTHER_TABLE = re.compile(r"(^|/)(takeout|di_connect)/.*\.csv$", re.S)


class Format(NamedTuple):
    read: Callable[[IO[bytes], Hints], Iterable[RawTrack]]
    max_bytes: int
    # Whether a drive in it may have speeds and no positions.
    has_obd: bool = False
    # Whether it runs on day and night.
    is_history: bool = False


FIT = Format(fit.read, limits.MAX_FIT_BYTES)
GEOJSON = Format(geojson.read, limits.MAX_GEOJSON_BYTES)
CSV = Format(csv.read, limits.MAX_TABLE_BYTES, has_obd=True)
NMEA = Format(nmea.read, limits.MAX_LOG_BYTES)
IGC = Format(igc.read, limits.MAX_LOG_BYTES)
XML_BY_ROOT = {
    root: Format(reader, limits.MAX_XML_BYTES)
    for root, reader in {
        "gpx": gpx.read,
        "kml": kml.read,
        "trainingcenterdatabase": tcx.read,
    }.items()
}


def read_track(data: bytes | IO[bytes], hints: Hints | None = None) -> Track:
    """All of a file as one clean track. The hints' sport replaces the file's own.

    Only a drive may lack positions.
    """
    hints = hints or Hints()
    return _as_sport(join(_of_one_activity(data, hints)), hints.sport)


def read_sports(data: bytes | IO[bytes], hints: Hints) -> list[Track]:
    """As `read_track`, but cut wherever the file changes its sport, unless a sport is given."""
    if hints.sport:
        return [read_track(data, hints)]
    parts = list(map(join, by_sport(_of_one_activity(data, hints))))
    limits.check(len(parts), limits.MAX_UPLOAD_PARTS, "sports in one upload")
    if len(parts) == 1:
        return parts
    news = f"The file has {len(parts)} parts in different sports, and each is an activity."
    return [replace(part, warnings=(*part.warnings, news)) for part in parts]


def read_tracks(data: bytes | IO[bytes], hints: Hints) -> list[Track]:
    """Each activity of a file. A member of an archive that cannot be read raises its error."""
    return _as_sports(_in_upload(data, hints, split=True), hints.sport)


def table_tracks(recordings: Iterable[RawTrack], hints: Hints) -> list[Track]:
    """The recordings of a table that is no file, as if it were one."""
    return _tracks(CSV, recordings, hints, split=False)


def activities_in(member: Member, hints: Hints) -> list[Track]:
    """The activities of one member; none if it is some other kind of file in an archive."""
    return _as_sports(_in_member(member, hints, split=True), hints.sport)


def _of_one_activity(data: bytes | IO[bytes], hints: Hints) -> list[Track]:
    tracks, count = [], 0
    for track in _in_upload(data, hints, split=False):
        count += len(track)
        limits.check(count, limits.MAX_ACTIVITY_FIXES, "fixes in one activity")
        tracks.append(track)
    return tracks


def _in_upload(data: bytes | IO[bytes], hints: Hints, split: bool) -> Iterable[Track]:
    file = io.BytesIO(data) if isinstance(data, bytes) else data
    return (_in_archive if archive.is_packed(file) else _in_file)(file, hints, split)


def _in_archive(file: IO[bytes], hints: Hints, split: bool) -> Iterator[Track]:
    found = False
    for member in archive.members(file):
        try:
            for track in _in_member(member, hints, split):
                found = True
                yield track
        except TroddenError as error:
            if not member.path:
                raise
            raise type(error)(f"{member.path}: {error.detail}", error.code) from None
    if not found:
        raise NoPositions("The archive has no file with a track in it.")


def _in_member(member: Member, hints: Hints, split: bool) -> list[Track]:
    try:
        with member.open() as sent, archive.gunzipped(sent, member.budget) as file:
            tracks = _in_file(file, hints, split)
    except (NotATrack, NoPositions) as error:
        if not member.path or _is_a_failure(member.path.lower(), error):
            raise
        return []
    return list(member.label.put_on(tracks)) if member.label else tracks


def _is_a_failure(path: str, error: TroddenError) -> bool:
    """In an archive, a gym session or a file of health data is sound, and merely has no track."""
    meant = path.removesuffix(".gz").endswith(TRACK_SUFFIXES) and not OTHER_TABLE.search(path)
    return meant and not isinstance(error, NoPositions | fit.NotAnActivity)


def _in_file(file: IO[bytes], hints: Hints, split: bool) -> list[Track]:
    """With `split`, its activities; without, its tracks as they stand in it."""
    format = _format(file)
    limits.check(archive.size_of(file), format.max_bytes, "bytes in a file of this format")
    return _tracks(format, format.read(file, hints), hints, split)


def _tracks(format: Format, found: Iterable[RawTrack], hints: Hints, split: bool) -> list[Track]:
    tracks = [
        track
        for track in _cleaned(found)
        if track.lon_lat is not None or (format.has_obd and _is_drive(track, hints.sport))
    ]
    if not tracks:
        raise NoPositions("The file has no track with positions.")
    if split and format.is_history:
        return [day for track in tracks for day in days(track, hints.zone)]
    return list(outings(tracks)) if split else tracks


def _cleaned(recordings: Iterable[RawTrack]) -> list[Track]:
    """A track that is all bad points is left out, unless such tracks are most of the file."""
    tracks, errors, lost = [], [], 0
    for recording in recordings:
        count = len(recording)
        try:
            tracks.append(clean(recording))
        except UnreadableFile as error:
            errors.append(error)
            lost += count
    if lost > sum(map(len, tracks)):
        raise errors[0]
    if errors:
        warning = f"Left out {fixes(lost)} of tracks that could not be read. {errors[0].detail}"
        tracks[0] = replace(tracks[0], warnings=(*tracks[0].warnings, warning))
    return tracks


def _is_drive(track: Track, sport: Sport | None) -> bool:
    has_speeds = "speed_mps" in track.channels and track.time_s is not None
    return has_speeds and (sport or track.sport) == "drive"


def _as_sports(tracks: Iterable[Track], sport: Sport | None) -> list[Track]:
    """A sport that is given for many files at once must not turn a Zwift ride into a real one."""
    return [track if track.sport in UNREAL_SPORTS else _as_sport(track, sport) for track in tracks]


def _as_sport(track: Track, sport: Sport | None) -> Track:
    if sport is None or sport == track.sport:
        return track
    doubt = f"The file's own sport is `{track.sport}`, and `{sport}` was given."
    if track.time_s is None:
        doubt = f"The file has no times, like a plan, so this `{sport}` earns no efforts."
    doubts = (doubt,) if track.sport in UNREAL_SPORTS else ()
    return replace(track, sport=sport, warnings=track.warnings + doubts)


def _format(file: IO[bytes]) -> Format:
    if head_of(file, 12)[8:] == b".FIT":
        return FIT
    if head_of(file, 4) == PARQUET_MAGIC:
        with extra("parquet"):
            from trodden.formats.tables import parquet
        return Format(parquet.read, limits.MAX_TABLE_BYTES, has_obd=True)
    head = as_text(file).read(HEAD_CHARS).lstrip()
    if not head:
        raise NotATrack("The file is empty, or begins with nothing but spaces.")
    if head.startswith("<"):
        return _xml_format(head)
    is_json = head.startswith(("{", "["))
    if is_json and geojson.SIGNATURE.search(head):
        return GEOJSON
    if owntracks.SIGNATURE.search(head):
        return _history(partial(owntracks.read, head=head))
    if is_json and google.SIGNATURE.search(head):
        return _history(partial(google.read, head=head))
    if igc.SIGNATURE.search(head):
        return IGC
    # A table may keep each fix's sentence in a column.
    if nmea.SIGNATURE.search(head) and not has_header(head):
        return NMEA
    return CSV


def _xml_format(head: str) -> Format:
    if root := markup.ROOT.search(head):
        return XML_BY_ROOT[root[1].lower()]
    if "HealthData" in head:
        raise NotATrack("The file is the index of an Apple Health export. Import the whole zip.")
    raise NotATrack(f"The file is XML, but not GPX, TCX or KML. It begins {quoted(head)}.")


def _history(read: Callable[[IO[bytes], Hints], Iterable[RawTrack]]) -> Format:
    return Format(read, limits.MAX_TABLE_BYTES, is_history=True)
