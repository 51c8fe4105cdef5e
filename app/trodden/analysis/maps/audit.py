"""Where a map is wrong: the network that tracks reveal, held against it."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

import numpy as np
import shapely

from trodden.analysis.maps import detours, misplaced, missing
from trodden.analysis.maps.chart import Chart
from trodden.analysis.maps.comparison import Comparison
from trodden.analysis.maps.courses import Piece
from trodden.analysis.maps.inference import (
    Progress,
    Quorum,
    by_region,
    infer,
    part_of,
    unwatched,
)
from trodden.analysis.maps.parameters import DEFAULTS, Parameters
from trodden.analysis.maps.routes import Routes
from trodden.domain.arrays import Bools, Floats
from trodden.domain.errors import TooLarge
from trodden.domain.maps import Finding
from trodden.domain.matches import Match
from trodden.domain.networks import UNITS_PER_DEGREE, Network
from trodden.domain.profiles import Profile
from trodden.kernels.geo import Plane, degrees, resample

# A path that goes this far beyond the map's last way is missing only from the extract.
BEYOND_M = 300.0

# West, south, east and north. Across the antimeridian, west is the greater.
Extent = tuple[float, float, float, float]


def audit_map(
    pieces: Sequence[Piece],
    network: Network,
    profiles: Mapping[int, Profile],
    match: Callable[[Profile, Floats], Match],
    quorum: Quorum,
    progress: Progress = unwatched,
    p: Parameters = DEFAULTS,
) -> list[Finding]:
    """The surest and busiest first. `profiles` has that of each track, by its number."""
    extent = searched_extent(network)
    pieces = [part for piece in pieces for part in piece.parts(within(piece.lon_lat, extent))]
    found: list[Finding] = []
    for region, report in by_region(pieces, progress):
        inferred = infer(region, quorum, part_of(report, 0, 0.7), p)
        [(usual, _)] = Counter(profiles[piece.track] for piece in region).most_common(1)
        routes = Routes(network, quorum, p)
        for number, piece in enumerate(region):
            profile = profiles[piece.track]
            with suppress(TooLarge):
                routes.add(piece, profile, match(profile, piece.lon_lat))
            report(0.7 + 0.3 * number / len(region))
        drawn, wrong_ways = list[Finding](), list(routes.wrong_way())
        if len(inferred.graph):
            chart = Chart.near(network, inferred.courses, usual)
            comparison = Comparison(inferred, chart, usual, p)
            drawn = list(_drawn_wrong(comparison, quorum))
            # Past a gap in one side of a road, a match may stay on the other.
            wrong_ways = [each for each in wrong_ways if not comparison.has_twin(each.lon_lat)]
        found += _each_once(drawn, list(routes.disconnected()), wrong_ways, p)
    extent = _extent(network, BEYOND_M)
    found = [each for each in found if within(each.lon_lat, extent).all()]
    return _ranked(found)


def combined(found: Sequence[Finding], more: Sequence[Finding]) -> list[Finding]:
    """With those of a second audit that say something new."""
    return _ranked([*found, *_clear_of(more, found, DEFAULTS.right_m)])


def _ranked(found: Iterable[Finding]) -> list[Finding]:
    return sorted(found, key=lambda each: (-each.confidence * each.tracks, -each.length_m))


def searched_extent(network: Network) -> Extent:
    """It reaches far enough beyond the map to tell which paths leave it."""
    return _extent(network, BEYOND_M + 2 * DEFAULTS.max_stride_m)


def _extent(network: Network, margin_m: float) -> Extent:
    corners = np.array([network.points.min(axis=0), network.points.max(axis=0)]) / UNITS_PER_DEGREE
    if np.ptp(corners[:, 0]) > 180:
        eastward = network.points[:, 0] / UNITS_PER_DEGREE % 360
        corners[:, 0] = min(corners[:, 0], [eastward.min(), eastward.max()], key=np.ptp)
    corners += degrees(margin_m, corners) * np.array([[-1], [1]])
    is_round = np.ptp(corners[:, 0]) >= 360
    corners[:, 0] = (-180, 180) if is_round else (corners[:, 0] + 180) % 360 - 180
    west, south, east, north = corners.clip((-180, -90), (180, 90)).ravel().tolist()
    return west, south, east, north


def within(lon_lat: Floats, extent: Extent) -> Bools:
    (lon, lat), (west, south, east, north) = lon_lat.T, extent
    across = (lon >= west) & (lon <= east) if west <= east else (lon >= west) | (lon <= east)
    inside: Bools = across & (lat >= south) & (lat <= north)
    return inside


def _drawn_wrong(comparison: Comparison, quorum: Quorum) -> Iterator[Finding]:
    inferred, chart, p = comparison.inferred, comparison.chart, comparison.p
    # The path that links a way's ends is its own, even if another is nearer.
    by_line = {each.line: each for each in (*comparison.suspects(), *detours.suspects(comparison))}
    suspects = [by_line[line] for line in sorted(by_line)]
    proofs = misplaced.proofs(comparison, suspects, quorum)
    better = misplaced.joined(chart, proofs)
    yield from misplaced.findings(chart, proofs, better, inferred.courses.plane)

    mended = chart.redrawn(better)
    unmapped = Comparison(inferred, mended, comparison.profile, p).unmapped.copy()
    # A path close beside an untravelled way is not missing, even if nothing could be proved.
    for suspect in suspects:
        if suspect.line not in better and suspect.apart_m < p.misplaced_m:
            unmapped[suspect.edges] = False
    found = list(missing.findings(inferred, unmapped, mended, quorum, p))
    # Nor is a railway or a lift that the tracks rode. From a tunnel they would have no fixes.
    ridden = Chart.near(chart.network, inferred.courses, comparison.profile, usable=False)
    lines = [
        inferred.courses.plane.to_lon_lat(line)
        for number, line in enumerate(ridden.lines)
        if ridden.tags(number).get("tunnel", "no") == "no"
    ]
    yield from _clear_of_lines(found, lines, p.right_m)


def _each_once(
    drawn: Sequence[Finding], gaps: Sequence[Finding], wrong_ways: Sequence[Finding], p: Parameters
) -> list[Finding]:
    """Where a way is missing or misplaced, its passes leap to others, and go against their tags."""
    short = [each for each in drawn if each.kind == "missing" and each.length_m <= 2 * p.gap_m]
    ways = [each for each in drawn if each not in short]
    gaps = _clear_of(gaps, ways, p.right_m / 2)
    ways += _clear_of(short, gaps, p.gap_m)
    return [*ways, *gaps, *_clear_of(wrong_ways, ways, p.misplaced_m)]


def _clear_of(these: Sequence[Finding], others: Sequence[Finding], reach_m: float) -> list[Finding]:
    return _clear_of_lines(these, [each.lon_lat for each in others], reach_m)


def _clear_of_lines(
    these: Sequence[Finding], others: Sequence[Floats], reach_m: float
) -> list[Finding]:
    """The findings of which half or more lies out of reach of the lines."""
    tree, clear = shapely.STRtree(list(map(shapely.LineString, others))), []
    for each in these:
        plane = Plane.around(each.lon_lat)
        near = tree.query(
            shapely.LineString(each.lon_lat), "dwithin", degrees(reach_m, each.lon_lat)
        )
        lines = shapely.MultiLineString([plane.to_xy(others[n]) for n in near])
        points = shapely.points(resample(plane.to_xy(each.lon_lat), reach_m / 2))
        if shapely.dwithin(points, lines, reach_m).mean() <= 0.5:
            clear.append(each)
    return clear
