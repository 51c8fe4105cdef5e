"""A track: a run of fixes, with what its file says about it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, Self

import numpy as np

from trodden.domain.arrays import Floats, Ints
from trodden.domain.errors import NoPositions
from trodden.domain.geometry import Geometry, geometry_of

Sport = Literal["ride", "ebike", "run", "walk", "hike", "drive", "virtual", "planned", "other"]

# Nobody travelled these tracks, so they feed no effort, repair or coverage.
UNTRAVELLED_SPORTS: tuple[Sport, ...] = ("virtual", "planned")

# The `phone_activity` channel holds indices into this.
PHONE_ACTIVITIES = ("unknown", "still", "walking", "running", "cycling", "automotive")

# The start of 1990. Smaller times count from the start of a recording of unknown date.
EARLIEST_DATE_S = 631_152_000.0


@dataclass(frozen=True, eq=False)
class Track:
    """A run of fixes. Each array has a row for each, or is None if there are no such readings.

    Attributes:
        lon_lat: Degrees, finite and in range.
        time_s: Seconds since 1970, or from the start unless `dated`. It is finite and never falls.
        ele_m: NaN for a fix that lacks the reading, as in the channels.
        channels: Such as `speed_mps`, `accuracy_m`, `rpm`, `heart_rate_bpm`, `phone_activity`, and
            `distance_m`, which is the device's odometer. Three come from the reader itself, where
            they are needed: `clock_shift_s` is what it added to a time because the clock had
            stepped, `time_error_s` how wrong an estimated time may be, and `unplaced_m` what the
            odometer counted beyond an end.
        pauses: The index of each fix at which the recording resumes after a pause.
        barometric: Whether the elevations come from a barometer.
        warnings: A sentence for each thing that the reader mended or doubts.
        group: For a track out of a fleet's table, its value in each column of `split_by`.
    """

    lon_lat: Floats | None = None
    time_s: Floats | None = None
    ele_m: Floats | None = None
    channels: Mapping[str, Floats] = field(default_factory=dict)
    pauses: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    name: str | None = None
    sport: Sport | None = None
    barometric: bool = False
    warnings: tuple[str, ...] = ()
    group: Mapping[str, str] = field(default_factory=dict)

    def __len__(self) -> int:
        for array in (self.lon_lat, self.time_s, *self.channels.values()):
            if array is not None:
                return len(array)
        return 0

    @property
    def dated(self) -> bool:
        """Whether the times are dates, and not merely seconds from the start."""
        return self.time_s is not None and len(self) > 0 and bool(self.time_s[0] >= EARLIEST_DATE_S)

    def positions(self) -> Floats:
        """`lon_lat`, for work that cannot do without it."""
        if self.lon_lat is None:
            raise NoPositions("The track has no positions.")
        return self.lon_lat

    def taken(self, rows: Ints) -> Self:
        """Some of its fixes, with a pause wherever they did not follow one another."""
        pauses = (np.diff(rows) != 1) | np.isin(rows[1:], self.pauses)
        return replace(
            self,
            lon_lat=None if self.lon_lat is None else self.lon_lat[rows],
            time_s=None if self.time_s is None else self.time_s[rows],
            ele_m=None if self.ele_m is None else self.ele_m[rows],
            channels={name: values[rows] for name, values in self.channels.items()},
            pauses=np.flatnonzero(pauses) + 1,
        )

    @property
    def __geo_interface__(self) -> Geometry | None:
        return None if self.lon_lat is None else geometry_of(self.lon_lat)
