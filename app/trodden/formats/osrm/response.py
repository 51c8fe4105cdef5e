"""A match as OSRM's `matchings` and `tracepoints`."""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import pairwise

import numpy as np

from trodden.domain.arrays import Floats, Ints
from trodden.domain.errors import InvalidInput
from trodden.domain.matches import Match
from trodden.formats.osrm.course import DEGREE_DIGITS, Json, Route, course_of, encoded, route_of
from trodden.formats.osrm.request import Request
from trodden.formats.osrm.steps import Guide
from trodden.kernels.geo import Plane, simplify, steps_m

# A gap is a silence this long, and this many times the usual time between coordinates.
GAP_S = 60.0
GAP_RATIO = 10.0
# `tidy` drops a coordinate that is less than this further along than the one before.
STILL_M = 0.1
# A simplified overview is right to a pixel on a screen this wide.
SCREEN_PIXELS = 2048
# On an edge that is less likely than this, a tracepoint reports an alternative.
SURE = 0.9
METADATA = {"datasource_names": ["trodden"]}


def answer(match: Match, request: Request) -> Json:
    runs = list(_runs(match, request))
    _check(match, runs, request.waypoints)
    names = [name or "" for name in match.names]
    course = cache(lambda part: course_of(match, match.parts[part]))
    tracepoints = np.full(len(match.fixes), None)
    matchings: list[Json] = []
    for index, run in enumerate(runs):
        waypoints = run if request.waypoints is None else request.waypoints
        whole = course(int(match.fixes["part"][run[0]]))
        route = route_of(match, whole, waypoints, request.track.time_s, request.profile)
        matching = _matching(route, _legs(match, names, route, request), request)
        matchings.append(matching | {"confidence": _confidence(match, run)})
        if not request.skip_waypoints:
            tracepoints[run] = _tracepoints(match, names, run, waypoints, index, request)
    body = {"code": "Ok", "matchings": matchings}
    return body if request.skip_waypoints else body | {"tracepoints": tracepoints.tolist()}


def _runs(match: Match, request: Request) -> Iterator[Ints]:
    """The fixes of each matching: two or more, on one road part, with no gap between."""
    fixes, time_s = match.fixes, request.track.time_s
    on_road = np.flatnonzero(fixes["edge"] >= 0)
    breaks = np.diff(fixes["part"][on_road]) != 0
    if request.split_at_gaps and time_s is not None:
        usual_s = np.quantile(np.diff(time_s), 0.5, method="lower")
        breaks |= np.diff(time_s[on_road]) > max(GAP_S, GAP_RATIO * usual_s)
    for run in np.split(on_road, np.flatnonzero(breaks) + 1):
        if len(run) > 1:
            yield _tidied(match, run, request) if request.tidy else run


def _tidied(match: Match, run: Ints, request: Request) -> Ints:
    """Without the fixes that repeat the one before, or get no further along the route."""
    moved_m = np.minimum(
        np.diff(match.fixes["along_m"][run]), steps_m(request.track.positions()[run])
    )
    wanted = run[[0, -1]] if request.waypoints is None else request.waypoints
    kept: Ints = run[np.isin(run, wanted) | np.append(True, moved_m >= STILL_M)]
    return kept


def _check(match: Match, runs: list[Ints], waypoints: Ints | None) -> None:
    if not len(match.edges):
        raise InvalidInput("No coordinate could be put on a road.", "NoSegment")
    if not runs:
        raise InvalidInput("No two coordinates in a row lie on one route.", "NoMatch")
    if waypoints is not None and not np.isin(waypoints, runs[0]).all():
        raise InvalidInput("The waypoints do not all lie on one unbroken route.", "NoMatch")


def _tracepoints(
    match: Match, names: list[str], run: Ints, waypoints: Ints, matching: int, request: Request
) -> list[Json]:
    fixes = match.fixes[run]
    numbers = np.full(len(run), None)
    numbers[run.searchsorted(waypoints)] = np.arange(len(waypoints))
    points = [
        {
            "location": place,
            "name": names[edge],
            "distance": offset_m,
            "alternatives_count": alternatives,
            "matchings_index": matching,
            "waypoint_index": number,
            "hint": "",
        }
        for place, edge, offset_m, alternatives, number in zip(
            fixes["lon_lat"].round(DEGREE_DIGITS).tolist(),
            fixes["edge"].tolist(),
            fixes["offset_m"].round(2).tolist(),
            (match.edges["confidence"][fixes["edge"]] < SURE).astype(int).tolist(),
            numbers.tolist(),
            strict=True,
        )
    ]
    if not request.generate_hints:
        for point in points:
            del point["hint"]
    return points


def _confidence(match: Match, run: Ints) -> float:
    first, last = match.fixes["edge"][run[[0, -1]]]
    edges = match.edges[first : last + 1]
    lengths_m = np.abs(np.subtract(edges["to_m"], edges["from_m"])) + STILL_M
    return round(float(np.average(edges["confidence"].astype(float), weights=lengths_m)), 6)


def _matching(route: Route, legs: list[Json], request: Request) -> Json:
    [totals] = route.totals(route.leg_starts[[0, -1]])
    matching = totals | {"weight_name": "duration", "legs": legs}
    if request.overview in ("full", "simplified"):
        lon_lat = route.course.lon_lat
        shown = lon_lat if request.overview == "full" else _simplified(lon_lat)
        matching["geometry"] = encoded(shown.round(DEGREE_DIGITS).tolist(), request.geometries)
    return matching


def _simplified(lon_lat: Floats) -> Floats:
    xy = Plane.around(lon_lat).to_xy(lon_lat)
    return lon_lat[simplify(xy, max(0.5, float(np.ptp(xy, axis=0).max()) / SCREEN_PIXELS))]


def _legs(match: Match, names: list[str], route: Route, request: Request) -> list[Json]:
    legs = route.totals(route.leg_starts)
    for leg in legs:
        leg["steps"], leg["summary"] = (), ""
    if request.steps:
        guide = Guide(match, names, route, request.profile)
        for leg, steps in zip(legs, guide.steps_by_leg(request.geometries), strict=True):
            leg["steps"], leg["summary"] = steps, _summary(steps)
    if request.annotations:
        notes = _annotations(match, route, request.annotations)
        for leg, annotation in zip(legs, notes, strict=True):
            leg["annotation"] = annotation
    if request.overview == "by_legs":
        places = route.course.lon_lat.round(DEGREE_DIGITS).tolist()
        for leg, (first, end) in zip(legs, pairwise(route.leg_starts.tolist()), strict=True):
            leg["geometry"] = encoded(places[first : end + 1], request.geometries)
    return legs


def _summary(steps: list[Json]) -> str:
    """The two streets on which most of the leg lies, in the order of travel."""
    metres: Counter[str] = Counter()
    for step in steps:
        if step["name"]:
            metres[step["name"]] += step["distance"]
    longest = dict(metres.most_common(2))
    return ", ".join(name for name in metres if name in longest)


def _annotations(match: Match, route: Route, wanted: tuple[str, ...]) -> list[Json]:
    """Like OSRM's, `nodes` starts at the node before the leg and ends at the node after it."""
    metres, seconds, nodes = route.metres, route.seconds, match.network.point_nodes
    speeds = np.divide(metres, seconds, out=np.zeros(len(metres)), where=seconds > 0)
    columns = {
        "nodes": nodes[route.course.to_points],
        "distance": metres.round(2),
        "duration": seconds.round(2),
        "weight": seconds.round(2),
        "speed": speeds.round(1),
        "datasources": np.zeros(len(metres), int),
    }
    legs = [slice(*ends) for ends in pairwise(route.leg_starts.tolist())]
    notes: list[Json] = [{} for _ in legs]
    for name in wanted:
        values = columns[name].tolist()
        for note, leg in zip(notes, legs, strict=True):
            note[name] = values[leg]
    if "nodes" in wanted:
        before = nodes[route.course.from_points[route.leg_starts[:-1]]]
        for note, node in zip(notes, before.tolist(), strict=True):
            note["nodes"].insert(0, node)
    if "datasources" in wanted:
        for note in notes:
            note["metadata"] = METADATA
    return notes
