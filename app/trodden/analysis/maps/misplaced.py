"""Ways that are drawn in the wrong place, each proved by a repair on held-out passes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np
import shapely

from trodden.analysis.geometry.polylines import resampled, simplified
from trodden.analysis.maps.chart import Chart
from trodden.analysis.maps.comparison import Comparison, Suspect
from trodden.analysis.maps.courses import Piece
from trodden.analysis.maps.evidence import Witnesses
from trodden.analysis.maps.inference import Inferred, Quorum
from trodden.analysis.repair import DEFAULTS as REPAIR
from trodden.analysis.repair import control_false_discoveries, repair
from trodden.domain.arrays import Floats
from trodden.domain.maps import Finding
from trodden.domain.repair import Recording
from trodden.domain.track import Track
from trodden.kernels.geo import Plane, along_m

# More would hardly change a line.
MAX_PASSES = 60
# A pass is cut out of its track with this much to spare at each end.
MARGIN_M = 60.0
# The better line comes back to a junction that stays over this distance.
TAPER_M = 12.0


@dataclass(frozen=True, eq=False)
class Proof:
    line: int  # of the chart
    xy: Floats
    p_value: float
    passes: Sequence[Piece]


def proofs(comparison: Comparison, suspects: Sequence[Suspect], quorum: Quorum) -> list[Proof]:
    """Those that pass their test, at the rate of false discoveries that is worth a review."""
    tested = [_tested(comparison, suspect, quorum) for suspect in suspects]
    found = [proof for proof in tested if proof]
    p_values = [proof.p_value for proof in found] + [1.0] * (len(tested) - len(found))
    verdicts = control_false_discoveries(["accept"] * len(tested), p_values, REPAIR.review_p)
    return [proof for proof, verdict in zip(found, verdicts, strict=False) if verdict == "accept"]


def _tested(comparison: Comparison, suspect: Suspect, quorum: Quorum) -> Proof | None:
    inferred, xy = comparison.inferred, comparison.chart.lines[suspect.line]
    passes = list(_passes(inferred, suspect, xy, comparison.p.step_m))
    if not Witnesses.of(passes).meet(quorum):
        return None
    plane = inferred.courses.plane
    recordings = [
        Recording(number, Track(piece.lon_lat), str(piece.athlete))
        for number, piece in list(enumerate(passes))[:: len(passes) // MAX_PASSES + 1]
    ]
    result = repair(plane.to_lon_lat(xy), recordings, methods=["robust"])
    if result.best is None or result.p_value is None:
        return None
    # Where the passes fork, the line follows only some of them.
    if (result.chosen.athletes or 0) < quorum.athletes:
        return None
    better = plane.to_xy(result.line[:, :2])
    if _offset_m(better, shapely.LineString(xy)) < comparison.p.least_offset_m:
        return None
    return Proof(suspect.line, better, result.p_value, passes)


def _offset_m(xy: Floats, mapped: shapely.Geometry) -> float:
    return float(shapely.distance(shapely.points(resampled(xy)), mapped).max())


def _passes(inferred: Inferred, suspect: Suspect, xy: Floats, step_m: float) -> Iterator[Piece]:
    """The fixes of each pass beside the line, turned to run the way that it does."""
    courses, line = inferred.courses, shapely.LineString(xy)
    points = inferred.tracing.points_on(suspect.edges)
    reach = round((line.length + MARGIN_M) / step_m)
    apart = (np.diff(courses.course_of[points]) > 0) | (np.diff(points) > reach)
    for run in np.split(points, np.flatnonzero(apart) + 1):
        if len(run) > 1:
            course = courses.course_of[run[0]]
            first_m, last_m = (line.project(shapely.Point(courses.xy[run[i]])) for i in (0, -1))
            to_ends_m = np.array([first_m, line.length - last_m])
            if backwards := first_m > last_m:
                to_ends_m = line.length - to_ends_m
            before, after = np.round((to_ends_m + MARGIN_M) / step_m).astype(int)
            start = courses.fixes[max(run[0] - before, courses.starts[course])]
            end = courses.fixes[min(run[-1] + after, courses.starts[course + 1] - 1)]
            piece = courses.pieces[course]
            lon_lat = piece.lon_lat[int(start) : int(end) + 2][:: -1 if backwards else 1]
            yield Piece(piece.track, piece.athlete, np.ascontiguousarray(lon_lat))


def joined(chart: Chart, found: Sequence[Proof]) -> dict[int, Floats]:
    """The better lines, all ending at the same point where they share a junction.

    A junction stays where it is unless two ways that meet there both move it.
    """
    tips: dict[bytes, list[Floats]] = {}
    for proof in found:
        for side in (0, -1):
            tips.setdefault(chart.lines[proof.line][side].tobytes(), []).append(proof.xy[side])
    degrees = chart.nodes[1].reshape(-1, 2)
    better = {}
    for proof in found:
        xy = resampled(proof.xy)
        along = along_m(xy)
        ends = []
        for side, from_end_m in ((0, along), (-1, along[-1] - along)):
            end = chart.lines[proof.line][side]
            moving = tips[end.tobytes()]
            if len(moving) >= min(2, degrees[proof.line, side]):
                moved = np.mean(moving, axis=0)
                end = moved if np.hypot(*(moved - end)) > TAPER_M / 2 else end
            xy += np.outer(np.maximum(0, 1 - from_end_m / min(TAPER_M, along[-1])), end - xy[side])
            ends.append(end)
        xy[[0, -1]] = ends
        better[proof.line] = simplified(xy)
    return better


def findings(
    chart: Chart, found: Sequence[Proof], better: dict[int, Floats], plane: Plane
) -> Iterator[Finding]:
    """One for each run of a way's edges, which follow one another in the network."""
    by_run = groupby(
        enumerate(found),
        lambda each: (chart.way_id(each[1].line), chart.edges[each[1].line] - each[0]),
    )
    for (way_id, _), numbered in by_run:
        run = [proof for _, proof in numbered]
        xy = np.vstack([better[run[0].line][:1], *(better[proof.line][1:] for proof in run)])
        mapped = shapely.MultiLineString([chart.lines[proof.line] for proof in run])
        offset_m = _offset_m(xy, mapped)
        p_value = max(proof.p_value for proof in run)
        witnesses = Witnesses.of(piece for proof in run for piece in proof.passes)
        reason = (
            f"Tracks run up to {offset_m:.0f} m beside the way, and the new line fits"
            f" held-out passes better (p = {p_value:.2g})."
        )
        finding = witnesses.finding(
            "misplaced", plane.to_lon_lat(xy), [way_id], reason, 1 - p_value
        )
        yield replace(finding, offset_m=round(offset_m, 1), p_value=p_value)
