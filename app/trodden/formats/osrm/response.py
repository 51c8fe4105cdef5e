"""A match as OSRM's `matchings` and `tracepoints`."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from trodden.domain.arrays import Ints
from trodden.domain.errors import InvalidInput
from trodden.domain.matches import Match
from trodden.formats.osrm.course import DEGREE_DIGITS, Course, Json, Mark, Place, Stretch, encoded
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


def answer(match: Match, request: Request) -> Json:
    runs = list(_runs(match, request))
    _check(match, runs, request.waypoints)
    guide = Guide(match, request.profile, request.geometries)
    tracepoints: list[Json | None] = [None] * len(match.fixes)
    matchings: list[Json] = []
    courses: dict[int, Course] = {}
    for run in runs:
        part = int(match.fixes["part"][run[0]])
        if part not in courses:
            courses[part] = Course(match, match.parts[part], request.profile)
        stops = run if request.waypoints is None else request.waypoints
        numbers = {fix: number for number, fix in enumerate(stops.tolist())}
        for fix, point in zip(run.tolist(), _tracepoints(match, run, guide, request), strict=True):
            where = {"matchings_index": len(matchings), "waypoint_index": numbers.get(fix)}
            tracepoints[fix] = point | where
        route = _route(_legs(match, courses[part], stops, request), guide, request)
        matchings.append(route | {"confidence": _confidence(match, run)})
    body = {"code": "Ok", "matchings": matchings}
    return body if request.skip_waypoints else body | {"tracepoints": tracepoints}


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


def _tracepoints(match: Match, run: Ints, guide: Guide, request: Request) -> list[Json]:
    fixes = match.fixes[run]
    hint = {"hint": ""} if request.generate_hints else {}
    return [
        {
            "location": place,
            "name": guide.names[edge],
            "distance": offset_m,
            "alternatives_count": int(confidence < SURE),
            **hint,
        }
        for place, edge, offset_m, confidence in zip(
            fixes["lon_lat"].round(DEGREE_DIGITS).tolist(),
            fixes["edge"].tolist(),
            fixes["offset_m"].round(2).tolist(),
            match.edges["confidence"][fixes["edge"]].tolist(),
            strict=True,
        )
    ]


def _confidence(match: Match, run: Ints) -> float:
    first, last = match.fixes["edge"][run[[0, -1]]]
    edges = match.edges[first : last + 1]
    lengths_m = np.abs(np.subtract(edges["to_m"], edges["from_m"])) + STILL_M
    return round(float(np.average(edges["confidence"].astype(float), weights=lengths_m)), 6)


def _legs(match: Match, course: Course, stops: Ints, request: Request) -> list[Stretch]:
    fixes, time_s = match.fixes[stops], request.track.time_s
    marks = map(Mark, fixes["along_m"].tolist(), fixes["lon_lat"].round(DEGREE_DIGITS).tolist())
    elapsed_s = [None] * (len(stops) - 1) if time_s is None else np.diff(time_s[stops]).tolist()
    return [course.between(*ends, s) for ends, s in zip(pairwise(marks), elapsed_s, strict=True)]


def _route(legs: list[Stretch], guide: Guide, request: Request) -> Json:
    described = [_leg(leg, guide, request) for leg in legs]
    duration = round(sum(sum(leg.seconds) for leg in legs), 1)
    route = {
        "distance": round(legs[-1].marks[-1].at_m - legs[0].marks[0].at_m, 1),
        "duration": duration,
        "weight": duration,
        "weight_name": "duration",
        "legs": described,
    }
    if request.overview == "false":
        return route
    places = [legs[0].marks[0].place, *(mark.place for leg in legs for mark in leg.marks[1:])]
    shown = places if request.overview == "full" else _simplified(places)
    return route | {"geometry": encoded(shown, request.geometries)}


def _simplified(places: list[Place]) -> list[Place]:
    lon_lat = np.array(places)
    xy = Plane.around(lon_lat).to_xy(lon_lat)
    tolerance_m = max(0.5, float(np.ptp(xy, axis=0).max()) / SCREEN_PIXELS)
    return [places[index] for index in simplify(xy, tolerance_m).tolist()]


def _leg(leg: Stretch, guide: Guide, request: Request) -> Json:
    steps = guide.steps(leg) if request.steps else []
    described: Json = leg.totals() | {"steps": steps, "summary": _summary(steps) if steps else ""}
    if request.annotations:
        columns = _annotation(leg)
        described["annotation"] = {name: columns[name] for name in request.annotations}
        if "datasources" in request.annotations:
            described["annotation"]["metadata"] = {"datasource_names": ["trodden"]}
    return described


def _summary(steps: list[Json]) -> str:
    """The two streets on which most of the leg lies, in the order of travel."""
    metres: Counter[str] = Counter()
    for step in steps:
        if step["name"]:
            metres[step["name"]] += step["distance"]
    longest = dict(metres.most_common(2))
    return ", ".join(name for name in metres if name in longest)


def _annotation(leg: Stretch) -> Json:
    """Like OSRM's, `nodes` starts at the node before the leg and ends at the node after it."""
    seconds = [round(each, 2) for each in leg.seconds]
    return {
        "nodes": [leg.pieces[0].from_node, *(piece.to_node for piece in leg.pieces)],
        "distance": [round(each, 2) for each in leg.metres],
        "duration": seconds,
        "weight": seconds,
        "speed": [
            round(m / s, 1) if s else 0.0 for m, s in zip(leg.metres, leg.seconds, strict=True)
        ],
        "datasources": [0] * len(leg.pieces),
    }
