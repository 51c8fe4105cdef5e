"""A path network that was inferred from tracks, and the faults that tracks show in a map."""

from dataclasses import dataclass, field
from typing import Literal

from trodden.domain.arrays import Floats
from trodden.domain.geometry import Geometry, geometry_of

FindingKind = Literal["missing", "misplaced", "disconnected", "wrong_way"]


@dataclass(frozen=True, eq=False)
class Path:
    """From one junction or dead end to the next. Paths that meet end at the very same point.

    The counts are those of its typical metre. It runs the way that most of its passes go.
    """

    lon_lat: Floats = field(repr=False)
    ele_m: Floats | None = field(repr=False)  # at each point, if its tracks have elevations
    length_m: float
    tracks: int
    athletes: int
    forward_passes: int
    backward_passes: int
    # Whether it is one side of a road whose two directions keep apart.
    one_way: bool

    @property
    def __geo_interface__(self) -> Geometry:
        return geometry_of(self.lon_lat)


@dataclass(frozen=True, eq=False)
class PathNetwork:
    """The busiest paths come first."""

    paths: list[Path]

    def __repr__(self) -> str:
        return f"PathNetwork({len(self.paths)} paths, {self.length_m / 1000:.1f} km)"

    @property
    def length_m(self) -> float:
        return sum(path.length_m for path in self.paths)


@dataclass(frozen=True, eq=False)
class Finding:
    """Something that a map gets wrong, with its evidence.

    | `kind` | `lon_lat` | `way_ids` |
    |---|---|---|
    | `missing` | The way that the map lacks | Those that its ends join |
    | `misplaced` | The better line | The way |
    | `disconnected` | The link that the map lacks | The two ways |
    | `wrong_way` | The stretch, as it is travelled | The way |
    """

    kind: FindingKind
    lon_lat: Floats = field(repr=False)
    way_ids: tuple[int, ...]
    length_m: float
    tracks: int
    athletes: int
    # From 0 to 1. It ranks findings, and is no calibrated probability.
    confidence: float
    # The evidence in a sentence.
    reason: str
    # The tracks that show it: their positions in the list that was given, or activities' ids.
    track_ids: tuple[int, ...] = field(repr=False)
    # For `misplaced`: how far the way is from the better line at worst, and the held-out test.
    offset_m: float | None = None
    p_value: float | None = None

    @property
    def __geo_interface__(self) -> Geometry:
        return geometry_of(self.lon_lat)
