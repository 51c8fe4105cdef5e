"""The repair of a table of segments from a table of fixes.

Neighbouring segments make up a place. Each track is cleaned once, and sends to each place only the
excerpt that a repair there would look at. The places are repaired apart, and false discoveries are
then controlled over all of them.
"""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Unpack

import geopandas
import numpy as np
import pandas as pd
import pyarrow as pa
import shapely

from trodden.analysis import repair as analysis
from trodden.analysis.recordings.trips import trip_of, trips_of
from trodden.analysis.repair.passes import digest
from trodden.analysis.repair.verdict import MAY_BE_CHANCE
from trodden.domain.arrays import Floats, Ints
from trodden.domain.errors import InvalidInput, TroddenError
from trodden.domain.lines import checked_line
from trodden.domain.repair import Recording, Repair, athlete_named
from trodden.domain.track import Track
from trodden.formats.read import PARQUET_MAGIC
from trodden.formats.tables import dataframes, geoparquet
from trodden.formats.tables.geoparquet import GEOMETRY
from trodden.formats.text import head_of
from trodden.kernels.geo import Plane, degrees
from trodden.tables.groups import Groups, Step, Tables
from trodden.tables.options import Options
from trodden.tables.paths import Remote
from trodden.tables.results import FAILURES, Frame, Results, frame_of, wanted
from trodden.tables.sources import Source, Titles, is_dask, listed, titles_in
from trodden.tables.tracks import Fixes

# More would share more excerpts, and fewer would spread better over the cores.
SEGMENTS_PER_PLACE = 16
P = analysis.DEFAULTS
WORLD = (-180, -90, 180, 90)

# A row is a trip's excerpt for some `segments`, or, if it has no `digest`, one segment itself.
# `points` holds rows of longitude, latitude, elevation and time.
PARCEL = pa.schema(
    {
        "place": pa.int64(),
        "segments": pa.list_(pa.int64()),
        "digest": pa.binary(),
        "athlete": pa.string(),
        "points": pa.large_binary(),
    }
)
STATISTICS = ("p_value", "misfit_m", "gain_m", "offset_before_m", "offset_after_m", "length_m")
OUTCOME = pa.schema(
    {
        "segment": pa.int64(),
        **dict.fromkeys(("verdict", "reason"), pa.string()),
        "passes": pa.int64(),
        **dict.fromkeys(STATISTICS, pa.float64()),
        GEOMETRY: pa.binary(),
    }
)


def repair(
    segments: Source,
    fixes: Source,
    by: Titles = None,
    athlete: str | None = None,
    **options: Unpack[Options],
) -> Frame:
    """A row for each segment, with its own columns, the verdict, the statistics and the line.

    `segments` is a GeoDataFrame of lines, or a file that GeoPandas reads. The result's line is the
    proposed one where the verdict is `accept` or `review`, and else the original. A segment that
    cannot be repaired at all has the verdict `failed`. `athlete` names the column that says whose
    each track is; without it, the verdict is at most `review`.

    The columns are `verdict`, `reason`, `passes`, `p_value`, `misfit_m`, `gain_m`,
    `offset_before_m`, `offset_after_m` and `length_m`. On a cluster each worker holds all the
    segments, and the result is one partition.
    """
    keys = None if by is None and athlete is None else listed(by) + listed(athlete)
    table, rows = Fixes.of(fixes, keys, options, ["ele_m", "accuracy_m"])
    wanted(options, ["repairs"])
    whose = None if athlete is None else table.by.names.index(titles_in(table.by, [athlete])[0])
    own = _Segments(_read(segments, options))
    shared = rows.value(partial(_Places.of, own.lines))

    sending = Step("Finding passes", table.keys, _Sending(table, whose))
    sent = rows.grouped(sending, shared, ["parcels", FAILURES])
    parcels = sent["parcels"].plus(rows.value(_Places.parcels, shared))
    repairing = Step("Repairing", ["place"], _repaired, holds_gil=True)
    outcomes = parcels.grouped(repairing, None, ["outcomes"])["outcomes"]

    judged = outcomes.merged().map(OUTCOME, _judged)
    if options.get("output") is not None:
        judged = judged.map(own.table(OUTCOME.empty_table()).schema, own.table)
    results = Results({"repairs": judged, FAILURES: sent[FAILURES]}, [], options)
    return results.delivered("repairs", own.frame)


def _read(segments: Source, options: Options) -> geopandas.GeoDataFrame:
    if isinstance(segments, str | os.PathLike):
        source = Remote.of(segments, options)
        if source.fs.isdir(source.path):
            return geopandas.read_parquet(source.path, filesystem=source.fs)
        with source.fs.open(source.path) as file:
            if head_of(file, 4) == PARQUET_MAGIC:
                return geopandas.read_parquet(file)
            return geopandas.read_file(source.path if source.is_local else file)
    frame = segments.compute() if is_dask(segments) else segments
    if isinstance(frame, list | tuple) and all(map(shapely.is_geometry, frame)):
        frame = geopandas.GeoSeries(frame)
    if isinstance(frame, geopandas.GeoSeries):
        return geopandas.GeoDataFrame(geometry=frame)
    if isinstance(frame, pd.DataFrame) and not isinstance(frame, geopandas.GeoDataFrame):
        title = next((each for each in frame if each in geoparquet.USUAL_TITLES), None)
        if title is not None:
            lines = geoparquet.shapes(dataframes.table_of(frame, [title])[title])
            crs = getattr(frame[title].array, "crs", None)
            frame = geopandas.GeoDataFrame(frame.drop(columns=title), geometry=lines, crs=crs)
    if getattr(frame, "active_geometry_name", None) is None:
        raise InvalidInput("The segments must be a GeoDataFrame of lines, or a file of them.")
    return frame


class _Segments:
    """The caller's table, to whose rows the outcomes are joined."""

    def __init__(self, frame: geopandas.GeoDataFrame) -> None:
        self.lines = np.array(frame.geometry.to_crs(4326) if frame.crs else frame.geometry)
        self._columns = pd.DataFrame(frame.drop(columns=frame.active_geometry_name))

    def _beside(self, outcomes: pa.Table) -> tuple[pd.DataFrame, pa.Table]:
        own = self._columns.iloc[: len(outcomes)]
        outcomes = outcomes.drop_columns("segment")
        # The outcomes of an earlier repair make way.
        return own.drop(columns=outcomes.column_names, errors="ignore"), outcomes

    def frame(self, outcomes: pa.Table) -> geopandas.GeoDataFrame:
        own, outcomes = self._beside(outcomes)
        found = frame_of(outcomes)
        return geopandas.GeoDataFrame(
            own.assign(**{name: found[name].array for name in outcomes.column_names})
        )

    def table(self, outcomes: pa.Table) -> pa.Table:
        own, outcomes = self._beside(outcomes)
        whole = dataframes.table_of(self._columns).slice(0, len(own))
        kept = {name: whole[name] for name in whole.column_names if name not in OUTCOME.names[1:]}
        return pa.table(kept | dict(zip(outcomes.column_names, outcomes.columns, strict=True)))


@dataclass(frozen=True)
class _Places:
    """For each segment: its points, its place, and where a repair looks for passes."""

    lines: list[Floats]
    places: Ints
    # The origin of its plane, and the distance from it beyond which a fix is of no use.
    origins: Floats
    reaches_m: Floats
    # A pass enters this box. It is None for a line that is no segment.
    boxes: geoparquet.Shapes

    @classmethod
    def of(cls, shapes: geoparquet.Shapes) -> "_Places":
        lines = list(map(_points, shapes))
        origins, reaches_m = np.zeros((len(lines), 2)), np.zeros(len(lines))
        boxes = np.full(len(lines), None, object)
        for index, line in enumerate(lines):
            try:
                lon_lat = _checked(line)[:, :2]
            except TroddenError:
                continue
            plane = Plane.around(lon_lat)
            origins[index] = plane.lon, plane.lat
            reaches_m[index] = np.hypot(*plane.to_xy(lon_lat).T).max() + P.spike_m
            margin = degrees(max(P.corridors_m), lon_lat)
            boxes[index] = shapely.box(*lon_lat.min(axis=0) - margin, *lon_lat.max(axis=0) + margin)
        along = geopandas.GeoSeries.from_xy(*origins.T).hilbert_distance(WORLD) if lines else []
        ranks = np.argsort(np.argsort(np.asarray(along), kind="stable"))
        return cls(lines, ranks // SEGMENTS_PER_PLACE, origins, reaches_m, boxes)

    @cached_property
    def _tree(self) -> shapely.STRtree:
        return shapely.STRtree(self.boxes)

    def parcels(self) -> pa.Table:
        each = zip(self.places.tolist(), self.lines, strict=True)
        return _parcels([(p, [i], None, None, line.tobytes()) for i, (p, line) in enumerate(each)])

    def excerpts(self, trip: Track) -> Iterator[tuple[int, list[int], bytes]]:
        """For each place that the trip passes: the segments that it may help, and its points."""
        lon_lat = trip.positions()
        near = np.sort(self._tree.query(shapely.LineString(lon_lat), "intersects"))
        unknown = np.full(len(trip), np.nan)
        readings = (unknown if each is None else each for each in (trip.ele_m, trip.time_s))
        points = np.column_stack([lon_lat, *readings])
        for place in np.unique(self.places[near]).tolist():
            segments = near[self.places[near] == place].tolist()
            spans = [
                Plane(*self.origins[i]).range_near(lon_lat, self.reaches_m[i]) for i in segments
            ]
            if spans := [(start, stop) for start, stop in spans if start < stop]:
                start, stop = min(spans)[0] - 2 * P.sample, max(s for _, s in spans) + 2 * P.sample
                yield place, segments, points[max(0, start) : stop].tobytes()


def _points(shape: Any) -> Floats:
    """None at all unless it is one line. Files often wrap a line in a MultiLineString."""
    if isinstance(shape, shapely.MultiLineString):
        shape = shapely.line_merge(shape, directed=True)
    points = shapely.get_coordinates(
        shape if isinstance(shape, shapely.LineString) else None, include_z=True
    )
    return np.column_stack([points, np.full(len(points), np.nan)])


def _checked(points: Floats) -> Floats:
    if not len(points):
        raise InvalidInput("The segment's geometry is not one line.", "invalid_geometry")
    return checked_line(
        points[:, : 3 if np.isfinite(points[:, 2]).all() else 2].copy(), "The segment"
    )


def _parcels(rows: Sequence[Sequence[Any]]) -> pa.Table:
    return pa.table(list(zip(*rows, strict=True)), PARCEL) if rows else PARCEL.empty_table()


@dataclass(frozen=True)
class _Sending:
    fixes: Fixes
    # Which of the keys is the athlete.
    whose: int | None

    def __call__(self, groups: Groups, places: _Places) -> Tables:
        found, failures = self.fixes.each(groups, partial(_excerpts, places))
        athletes: list[str | None] = [None] * len(groups)
        if self.whose is not None:
            [key] = groups.firsts([self.fixes.keys[self.whose]]).values()
            athletes = list(map(athlete_named, key.to_pylist()))
        rows = [
            (place, segments, trip, athletes[index], points)
            for index, excerpts in found.items()
            for trip, (place, segments, points) in excerpts
        ]
        return {"parcels": _parcels(rows), FAILURES: failures}


def _excerpts(places: _Places, track: Track) -> list[tuple[bytes, tuple[int, list[int], bytes]]]:
    trips = (trip_of(track, rows) for rows in trips_of(track) if rows.stop - rows.start > 1)
    return [
        (whole, excerpt)
        for trip in trips
        for whole in [digest(trip.positions())]
        for excerpt in places.excerpts(trip)
    ]


def _repaired(places: Groups, _: None) -> Tables:
    outcomes = []
    for rows in places:
        lines: dict[int, Floats] = {}
        recordings: dict[int, list[Recording]] = {}
        for number, parcel in enumerate(places.table.take(rows).to_pylist()):
            points = np.frombuffer(parcel["points"]).reshape(-1, 4)
            if parcel["digest"] is None:
                lines[parcel["segments"][0]] = points
                continue
            ele_m, time_s = (None if np.isnan(each).all() else each for each in points.T[2:].copy())
            track = Track(points[:, :2].copy(), time_s, ele_m)
            recording = Recording(number, track, parcel["athlete"], parcel["digest"])
            for segment in parcel["segments"]:
                recordings.setdefault(segment, []).append(recording)
        outcomes += [
            {"segment": i, **_outcome(line, recordings.get(i, []))} for i, line in lines.items()
        ]
    return {"outcomes": pa.Table.from_pylist(outcomes, OUTCOME)}


def _outcome(points: Floats, recordings: list[Recording]) -> dict[str, Any]:
    try:
        return _described(analysis.repair(_checked(points), recordings, methods=("robust",)))
    except TroddenError as error:
        line = shapely.LineString(points[:, :2]).wkb if len(points) > 1 else None
        return {"verdict": "failed", "reason": error.detail, "passes": 0, GEOMETRY: line}


def _described(found: Repair) -> dict[str, Any]:
    best = next((each for each in found.candidates if each.method == found.best), found.original)
    return {
        "verdict": found.verdict,
        "reason": found.reason,
        "passes": len(found.training) + len(found.test),
        "p_value": found.p_value,
        "misfit_m": found.misfit_m,
        "gain_m": best.validation.gain_m,
        "offset_before_m": found.original.validation.mean_offset_m,
        "offset_after_m": best.validation.mean_offset_m,
        "length_m": best.validation.length_m,
        GEOMETRY: shapely.to_wkb(shapely.LineString(best.line), flavor="iso"),
    }


def _judged(outcomes: pa.Table) -> pa.Table:
    outcomes = outcomes.sort_by("segment")
    before, reasons = outcomes["verdict"].to_pylist(), outcomes["reason"].to_pylist()
    after = analysis.control_false_discoveries(before, outcomes["p_value"].to_pylist())
    changes = zip(reasons, before, after, strict=True)
    reasons = [
        reason if old == new else f"{reason} {MAY_BE_CHANCE}" for reason, old, new in changes
    ]
    columns = dict(zip(OUTCOME.names, outcomes.columns, strict=True))
    return pa.table(columns | {"verdict": after, "reason": reasons}, OUTCOME)
