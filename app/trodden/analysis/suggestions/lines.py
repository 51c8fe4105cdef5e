"""From a piece of one path to the average of all that follow it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from trodden.analysis.geometry.polylines import medians, points_at, simplified
from trodden.analysis.maps.evidence import KEPT_SOURCES
from trodden.analysis.repair import average
from trodden.analysis.suggestions.paths import STEP_M, Path, is_climb
from trodden.analysis.turns import by_turns
from trodden.domain.arrays import Floats
from trodden.domain.suggestions import Kind, Suggestion
from trodden.kernels.efforts import Corridor, PreparedTrack
from trodden.kernels.geo import Plane, along_m, length_m

# More passes than this no longer improve an average.
AVERAGED_PASSES = 30


def passes_along(line: Floats, sightings: Iterable[tuple[Path, int]]) -> list[Path]:
    """One pass for each activity that has any, sought around a point at which it met the line."""
    corridor = Corridor(line)
    # Twice as far as is needed, since noise and stops lengthen a path.
    reach = 2 * round(corridor.length_m / STEP_M)
    found: dict[int, Path] = {}
    for path, point in sightings:
        if path.activity_id not in found:
            near = _part(path, max(0, point - reach), point + reach)
            for each in corridor.passes(PreparedTrack(near.lon_lat))[:1]:
                found[path.activity_id] = _part(near, each.start_index, each.end_index + 1)
    return list(found.values())


def _part(path: Path, start: int, stop: int) -> Path:
    ele_m = None if path.ele_m is None else path.ele_m[start:stop]
    return replace(path, lon_lat=path.lon_lat[start:stop], ele_m=ele_m)


def averaged(passes: Sequence[Path]) -> Floats:
    return average([each.lon_lat for each in _by_turns(passes)[:AVERAGED_PASSES]])


def described(line: Floats, passes: Sequence[Path]) -> Suggestion:
    metres, rise_m, passes = length_m(line), None, _by_turns(passes)
    if profiles := [each.ele_m for each in passes if each.ele_m is not None]:
        line = _draped(line, profiles[:AVERAGED_PASSES])
        rise_m = float(line[-1, 2] - line[0, 2])
    kind: Kind = "climb" if rise_m is not None and is_climb(rise_m, metres) else "stretch"
    athletes = len({each.athlete for each in passes})
    source_ids = [each.activity_id for each in passes[:KEPT_SOURCES]]
    return Suggestion(kind, line, metres, rise_m, len(passes), athletes, source_ids)


def _by_turns(passes: Sequence[Path]) -> list[Path]:
    return by_turns(passes, lambda each: each.athlete)


def _draped(line: Floats, profiles: Sequence[Floats]) -> Floats:
    """With the median of the profiles, each without its device's offset."""
    plane = Plane.around(line)
    along = along_m(xy := plane.to_xy(line))
    stations = np.linspace(0, along[-1], round(along[-1] / STEP_M) + 1)
    table = np.array([np.interp(stations, np.linspace(0, along[-1], len(p)), p) for p in profiles])
    levels = table.mean(axis=1)
    ele_m = medians(table.T - levels) + medians(levels)
    at = np.union1d(along, simplified(np.column_stack([stations, ele_m]))[:, 0])
    lon_lat = plane.to_lon_lat(points_at(xy, along, at))
    return np.column_stack([lon_lat, np.interp(at, stations, ele_m)])
