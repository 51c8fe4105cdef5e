"""KML: timed tracks and plain lines. Pins and polygons are no tracks."""

import re
from dataclasses import dataclass, field
from itertools import pairwise
from typing import IO

from trodden.domain.errors import UnreadableFile
from trodden.formats import limits
from trodden.formats.markup import scan
from trodden.formats.tracks import sports
from trodden.formats.tracks.raw import Hints, RawTrack, Rows, Tracks
from trodden.kernels.xml import Element, Schema

READINGS = {
    "speed": "speed_mps",
    **dict.fromkeys(["heartrate", "heart_rate"], "heart_rate_bpm"),
    "cadence": "cadence_rpm",
    "power": "power_w",
    "accuracy_horizontal": "accuracy_m",
}
AXES = ("lon", "lat", "ele_m")
LINES = ("linestring", "track", "multitrack")
SCHEMA = Schema(
    containers=frozenset({"placemark", "data", "simplearraydata", *LINES}),
    texts=frozenset({"name", "when", "coord", "value", "altitudemode", "coordinates"}),
)
# Commas join a point's numbers, and spaces part the points; writers put spaces after commas too.
POINT = re.compile(r"[^\s,]+(?:\s*,\s*[^\s,]+)*")


@dataclass
class TimedTrack:
    """A gx:Track lists its times, its positions and each further reading apart."""

    rows: Rows
    coords: list[str] = field(default_factory=list)
    times: list[str] = field(default_factory=list)
    # For each position, how many times came before it.
    times_before: list[int] = field(default_factory=list)
    readings: dict[str, list[str]] = field(default_factory=dict)

    def flush(self, axes: tuple[str, ...]) -> None:
        readings = self.readings | {"time_s": self._paired_times()}
        whole = {name: v for name, v in readings.items() if len(v) == len(self.coords)}
        self.rows.add_line(axes, map(_numbers_of, self.coords), whole)

    def _paired_times(self) -> list[str]:
        """One for each position, though a point may lack either."""
        times, count = self.times, len(self.coords)
        if len(times) in (0, count) or not count:
            return times
        if self.times_before[0] < self.times_before[-1]:
            # They alternate, so the gaps show.
            steps = pairwise([0, *self.times_before])
            return [times[seen - 1] if seen > earlier else "" for earlier, seen in steps]
        mismatch = f"A track has {len(times)} times for its {count} positions"
        if abs(len(times) - count) > max(1, count // 100):
            raise UnreadableFile(f"{mismatch}.")
        self.rows.recording.warnings.append(f"{mismatch}; they were paired from the start.")
        return (times + [""] * count)[:count]


def _numbers_of(coord: str) -> list[str]:
    """Spaces should part them, but some writers use commas, as in a line."""
    by_commas = "," in coord and POINT.fullmatch(coord.strip())
    return coord.split("," if by_commas else None, 3)


def read(file: IO[bytes], hints: Hints) -> list[RawTrack]:
    """A recording for each placemark, and for each part of a gx:MultiTrack."""
    tracks = Tracks(hints.zone)
    rows = tracks.begin()
    timed = TimedTrack(rows)
    cells: list[str] = []
    axes: tuple[str, ...] = AXES
    data_name = None
    for found in scan(file, SCHEMA):
        match found:
            case Element("coord", _, text):
                timed.coords.append(text)
                timed.times_before.append(len(timed.times))
                limits.check(len(timed.coords), limits.MAX_ACTIVITY_FIXES, "fixes")
            case Element("when", "track", text):
                timed.times.append(text)
            case Element("value", "simplearraydata", text):
                cells.append(text)
            case Element("simplearraydata"):
                cells = []
                if reading := READINGS.get(found.attributes.get("name", "").lower()):
                    timed.readings[reading] = cells
            case Element("data"):
                data_name = found.attributes.get("name")
            case Element("value", "data", text) if data_name == "type":
                rows.recording.sport = sports.sport_named(text)
            case Element("placemark"):
                timed.flush(axes)
                axes, timed = AXES, TimedTrack(rows := tracks.begin())
            case Element("track"):
                timed.flush(axes)
                if len(rows):
                    before, rows = rows.recording, tracks.begin()
                    rows.recording.name, rows.recording.sport = before.name, before.sport
                timed = TimedTrack(rows)
            case Element("name", "placemark", text):
                rows.recording.name = text
            case Element("altitudemode", parent, text) if parent in LINES:
                # A height above the ground is no elevation.
                axes = AXES[:2] if "relative" in text else AXES
            case Element("coordinates", "linestring", text):
                rows.pause()
                rows.add_line(axes, (point[0].split(",", 3) for point in POINT.finditer(text)), {})
    timed.flush(axes)
    return list(map(_without_zero_altitudes, tracks.finish()))


def _without_zero_altitudes(recording: RawTrack) -> RawTrack:
    """A line that is drawn on the ground has 0 for each altitude."""
    if "ele_m" in recording.columns and not (abs(recording.columns["ele_m"]) > 0).any():
        del recording.columns["ele_m"]
    return recording
