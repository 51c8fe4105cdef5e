"""KML: timed tracks and plain lines. Pins and polygons are no tracks."""

import re
from dataclasses import dataclass, field
from typing import IO, Any

from trodden.domain.errors import UnreadableFile
from trodden.formats import limits
from trodden.formats.markup import Run, elements, parent_name
from trodden.formats.tracks import sports
from trodden.formats.tracks.raw import Hints, RawTrack, Rows, Tracks

READINGS = {
    "speed": "speed_mps",
    **dict.fromkeys(["heartrate", "heart_rate"], "heart_rate_bpm"),
    "cadence": "cadence_rpm",
    "power": "power_w",
    "accuracy_horizontal": "accuracy_m",
}
AXES = ("lon", "lat", "ele_m")
LINES = ("linestring", "track", "multitrack")
# Commas join a point's numbers, and spaces part the points; writers put spaces after commas too.
POINT = re.compile(r"[^\s,]+(?:\s*,\s*[^\s,]+)*")


@dataclass
class TimedTrack:
    """A gx:Track lists its times, its positions and each further reading apart."""

    rows: Rows
    coords: list[str] = field(default_factory=list)
    readings: dict[str, list[Any]] = field(default_factory=lambda: {"time_s": []})

    def flush(self, axes: tuple[str, ...]) -> None:
        if len(times := self.readings["time_s"]) not in (0, len(self.coords)):
            raise UnreadableFile(
                f"A track has {len(times)} times for its {len(self.coords)} positions."
            )
        whole = {name: v for name, v in self.readings.items() if len(v) == len(self.coords)}
        self.rows.add_line(axes, map(_numbers_of, self.coords), whole)


def _numbers_of(coord: str) -> list[str]:
    """Spaces should part them, but some writers use commas, as in a line."""
    return coord.split(",", 3) if POINT.fullmatch(coord.strip()) else coord.split(None, 3)


def read(file: IO[bytes], hints: Hints) -> list[RawTrack]:
    """A recording for each placemark, and for each part of a gx:MultiTrack."""
    tracks = Tracks(hints.zone)
    rows = tracks.begin()
    timed = TimedTrack(rows)
    cells: list[Any] = []
    axes: tuple[str, ...] = AXES
    for name, element in elements(file):
        assert not isinstance(element, Run)
        if name == "coord":
            timed.coords.append(element.text or "")
            limits.check(len(timed.coords), limits.MAX_ACTIVITY_FIXES, "fixes")
        elif name in ("when", "value") and (parent := parent_name(element)) != "data":
            if parent in ("track", "simplearraydata"):
                column = timed.readings["time_s"] if parent == "track" else cells
                column.append(element.text)
                limits.check(len(column), limits.MAX_ACTIVITY_FIXES, "fixes")
        elif name == "value":
            if (data := element.getparent()) is not None and data.get("name") == "type":
                rows.recording.sport = sports.sport_named(element.text)
        elif name == "simplearraydata":
            cells = []
            if reading := READINGS.get(element.get("name", "").lower()):
                timed.readings[reading] = cells
        elif name in ("track", "placemark"):
            timed.flush(axes)
            axes = AXES if name == "placemark" else axes
            if name == "placemark" or len(rows):
                before, rows = rows.recording, tracks.begin()
                if name == "track":
                    rows.recording.name, rows.recording.sport = before.name, before.sport
            timed = TimedTrack(rows)
        elif name == "name" and parent_name(element) == "placemark":
            rows.recording.name = element.text
        elif name == "altitudemode" and parent_name(element) in LINES:
            # A height above the ground is no elevation.
            axes = AXES[:2] if "relative" in (element.text or "") else AXES
        elif name == "coordinates" and parent_name(element) == "linestring":
            rows.pause()
            for point in POINT.finditer(element.text or ""):
                rows.add(dict(zip(axes, point[0].split(",", 3), strict=False)))
    timed.flush(axes)
    return list(map(_without_zero_altitudes, tracks.finish()))


def _without_zero_altitudes(recording: RawTrack) -> RawTrack:
    """A line that is drawn on the ground has 0 for each altitude."""
    if "ele_m" in recording.columns and not (abs(recording.columns["ele_m"]) > 0).any():
        del recording.columns["ele_m"]
    return recording
