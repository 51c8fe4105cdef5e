"""The segment matcher: the passes of a track along a line.

Build a `PreparedTrack` once for each track and a `Corridor` once for each line, both from lon/lat
or both `on_plane`. Then `corridor.passes(track)` finds the passes, `corridor.fit(track, start,
end)` measures a stretch whether or not it is one, and `corridor.miss(track)` says why there is
none. The C++ header `trodden/efforts.hpp` describes each field.

`PARAMETERS` has the matcher's numbers, of which a `Corridor` takes changes as keywords.
"""

from trodden._core.efforts import (
    CORRIDOR_M,
    MAX_SEGMENT_M,
    PARAMETERS,
    Corridor,
    Demand,
    Miss,
    Pace,
    Pass,
    PreparedTrack,
)

__all__ = [
    "CORRIDOR_M",
    "MAX_SEGMENT_M",
    "PARAMETERS",
    "Corridor",
    "Demand",
    "Miss",
    "Pace",
    "Pass",
    "PreparedTrack",
]
