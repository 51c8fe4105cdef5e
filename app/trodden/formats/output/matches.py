"""A match as JSON, as GeoJSON features and as a track.

Lines stay arrays, for orjson's OPT_SERIALIZE_NUMPY.
"""

import math
from itertools import groupby, pairwise
from typing import Any

import numpy as np

from trodden.domain.arrays import Floats
from trodden.domain.matches import Match, Part
from trodden.domain.track import Track
from trodden.formats.output.edge_table import DEGREE_DIGITS, TIMES, EdgeTable
from trodden.kernels.geo import length_m, steps_m

Json = dict[str, Any]


def document(match: Match) -> Json:
    """The parts with their edges, and where each fix was. `edge_index` counts within the part."""
    edges = edge_documents(match)
    parts = [
        {
            "kind": part.kind,
            "geometry": _line(part.lon_lat.round(DEGREE_DIGITS)),
            "confidence": round(part.confidence, 3),
            "edges": edges[part.edges],
        }
        for part in match.parts
    ]
    return {"parts": parts, "fixes": _fix_documents(match), "noise_m": round(match.noise_m, 1)}


def edge_documents(match: Match) -> list[Json]:
    columns = edge_columns(match)
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def edge_columns(match: Match) -> dict[str, list[Any]]:
    table = EdgeTable.of([match])
    columns = {name: values.tolist() for name, values in table.columns.items()}
    columns |= {name: _times(table.columns[name]) for name in TIMES}
    columns["maxspeed_mps"] = [
        None if math.isnan(each) else each for each in columns["maxspeed_mps"]
    ]
    ends = [0, *table.sizes.cumsum().tolist()]
    return columns | {"geometry": [_line(table.lon_lat[a:b]) for a, b in pairwise(ends)]}


def features(match: Match, properties: Json, by_edge: bool = False) -> list[Json]:
    """A GeoJSON feature for each part or, `by_edge`, for each edge and each part off the road."""
    found = []
    edges = edge_documents(match) if by_edge else []
    way_ids = match.way_ids.tolist()
    for index, part in enumerate(match.parts):
        for item in edges[part.edges] or [_part_summary(part, way_ids[part.edges])]:
            geometry = item.pop("geometry")
            about = properties | {"part_index": index, "kind": part.kind} | item
            found.append({"type": "Feature", "geometry": geometry, "properties": about})
    return found


def _part_summary(part: Part, way_ids: list[int]) -> Json:
    return {
        "geometry": _line(part.lon_lat.round(DEGREE_DIGITS)),
        "confidence": round(part.confidence, 3),
        "length_m": round(length_m(part.lon_lat), 2),
        "way_ids": [way for way, _ in groupby(way_ids)],
    }


def as_track(match: Match, track: Track) -> Track:
    """The matched fixes of a track, and between them the bends of the road, all with times."""
    lines, indices = [], []
    for part in match.parts:
        kept = part.fixes.start + np.flatnonzero(match.fixes["part"][part.fixes] >= 0)
        line, index = match.fixes["lon_lat"][kept], kept.astype(np.float64)
        if part.kind == "road":
            along_m, bends_m = match.fixes["along_m"][kept], np.cumsum(steps_m(part.lon_lat))
            # Where the part reaches beyond its fixes, it ends half-way in time to the next.
            ends = np.clip([part.fixes.start - 0.5, part.fixes.stop - 0.5], 0, len(track) - 1)
            known = (
                np.r_[0, along_m, max([bends_m[-1], *along_m[-1:]])],
                np.r_[ends[0], index, ends[1]],
            )
            order = np.argsort(np.append(along_m, bends_m[:-1]), kind="stable")
            line = np.vstack([line, part.lon_lat[1:-1]])[order]
            index = np.append(index, np.interp(bends_m[:-1], *known))[order]
        lines.append(line)
        indices.append(index)
    time_s = track.time_s
    if time_s is not None:
        time_s = np.interp(np.concatenate(indices), np.arange(len(track)), time_s)
    return Track(np.vstack(lines), time_s, name=track.name, sport=track.sport)


def _fix_documents(match: Match) -> list[Json | None]:
    fixes = match.fixes
    first_edges = np.array([part.edges.start for part in match.parts])
    return [
        None
        if part < 0
        else {
            "lon": lon,
            "lat": lat,
            "offset_m": offset_m,
            "part_index": part,
            "edge_index": None if edge < 0 else edge,
        }
        for lon, lat, offset_m, part, edge in zip(
            *fixes["lon_lat"].round(DEGREE_DIGITS).T.tolist(),
            fixes["offset_m"].round(2).tolist(),
            fixes["part"].tolist(),
            (fixes["edge"] - first_edges[fixes["part"]]).tolist(),
            strict=True,
        )
    ]


def _line(lon_lat: Floats) -> Json:
    return {"type": "LineString", "coordinates": lon_lat}


def _times(time_s: Floats) -> list[Any]:
    if np.isnan(time_s).any():
        return [None] * len(time_s)
    moments = np.rint(time_s * 1e3).astype("datetime64[ms]")
    texts: list[str] = np.datetime_as_string(moments, timezone="UTC").tolist()
    return texts
