"""How much of an area's streets athletes have covered."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, tzinfo
from operator import itemgetter
from typing import Any, Literal, TypeVar, get_args

import numpy as np
import shapely

from trodden.analysis.coverage import paths, spans, stretches
from trodden.analysis.coverage.goals import Goal
from trodden.domain.access import Scope
from trodden.domain.arrays import Ints
from trodden.domain.coverage import MissingStreet, State, Stretch, SuggestedPath
from trodden.domain.errors import Forbidden, InvalidInput
from trodden.domain.profiles import Profile
from trodden.services.activities import athletes
from trodden.services.coverage import districts
from trodden.services.coverage.districts import District
from trodden.store.activities import zones
from trodden.store.networks import coverage, matches
from trodden.store.networks.coverage import Owner
from trodden.store.postgres.database import Database, Tx
from trodden.store.postgres.paging import Page, Paging

# With no profile given, the first of these that has any coverage in the area.
PREFERRED: tuple[Profile, ...] = ("foot", "bike", "car")
# Suggested paths are drawn from the newest off-road lines, up to this length.
MAX_OFF_ROAD_M = 2_000_000.0

Item = TypeVar("Item")
Json = dict[str, Any]


@dataclass(frozen=True)
class Asked:
    scope: Scope
    area_id: int
    profile: Profile | None = None
    network_id: int | None = None


@dataclass(frozen=True)
class _Read:
    """An athlete's `rows` in an area: one of the arrays of their tiles."""

    district: District
    profile: Profile
    goal: Goal
    rows: Ints


def _read(db: Database, asked: Asked, athlete: str, array: Literal["covered", "firsts"]) -> _Read:
    athletes.must_exist(db, asked.scope, athlete)
    with districts.opened(db, asked.scope, asked.area_id, asked.network_id) as (tx, district):
        district.must_have_ways()
        profile = asked.profile or _first_used(tx, district, athlete)
        owner = Owner(athlete, district.version.version_id, profile)
        rows = coverage.read(tx, owner, district.tiles, array)
    return _Read(district, profile, district.goal(db, profile), rows)


def _first_used(tx: Tx, district: District, athlete: str) -> Profile:
    """Tiles reach beyond the area, so having one is not yet having covered any of it."""
    version_id = district.version.version_id
    near = coverage.profiles(tx, version_id, district.tiles, athlete)
    for profile in (each for each in PREFERRED if each in near):
        covered = coverage.read(tx, Owner(athlete, version_id, profile), district.tiles, "covered")
        if len(near) == 1 or district.goal(tx.engine, profile).shown_m(covered, None):
            return profile
    return PREFERRED[0]


def _share(covered_m: float, total_m: float) -> Json:
    percent = 100 * covered_m / total_m if total_m else 0.0
    return {"covered_m": round(covered_m, 1), "percent": round(percent, 2)}


def summary(db: Database, asked: Asked, athlete: str) -> Json:
    read = _read(db, asked, athlete, "covered")
    goal = read.goal
    covered_m = goal.by_street(*goal.done(read.rows))
    streets = zip(goal.names, covered_m.tolist(), goal.totals_m.tolist(), strict=True)
    return {
        "network_id": read.district.version.network_id,
        "mapped_share": round(read.district.mapped_share, 3),
        "profile": read.profile,
        **_share(float(covered_m.sum()), goal.total_m),
        "total_m": goal.total_m,
        "streets": [{"name": n, "covered_m": m, "total_m": total} for n, m, total in streets],
    }


def lines(db: Database, asked: Asked, athlete: str, only: State | None) -> Iterator[Stretch]:
    read = _read(db, asked, athlete, "covered")
    covered = spans.union(read.rows)
    for state in [only] if only else get_args(State):
        yield from stretches.of(read.goal, covered, state)


def nearest(
    db: Database, asked: Asked, athlete: str, lon: float, lat: float, most: int
) -> list[MissingStreet]:
    read = _read(db, asked, athlete, "covered")
    return stretches.nearest_missing(read.goal, spans.union(read.rows), np.array([lon, lat]), most)


def by_activity(db: Database, asked: Asked, athlete: str, paging: Paging) -> Page[Json]:
    """What each activity was the first to cover, in the order of time."""
    read = _read(db, asked, athlete, "firsts")
    return _page(_additions(read), paging)


def _additions(read: _Read) -> list[Json]:
    covered, times_s, ids = read.rows[:, :2], read.rows[:, 2], read.rows[:, 3]
    adding, added_m = read.goal.metres_by(covered, ids)
    started_s = dict(zip(ids.tolist(), times_s.tolist(), strict=True))
    found = [
        {
            "activity_id": each,
            "start_time": datetime.fromtimestamp(started_s[each], UTC),
            "added_m": m,
        }
        for each, m in zip(adding.tolist(), added_m.tolist(), strict=True)
    ]
    return sorted(found, key=itemgetter("start_time"))


def progress(
    db: Database,
    asked: Asked,
    athlete: str,
    period: tuple[datetime | None, datetime | None, tzinfo],
    paging: Paging,
) -> Page[Json]:
    """Each day that added something. The running total includes what came before the period."""
    read = _read(db, asked, athlete, "firsts")
    since, until, zone = period
    days: dict[date, Json] = {}
    added_m: defaultdict[date, float] = defaultdict(float)
    so_far_m = 0.0
    for each in _additions(read):
        so_far_m, when = so_far_m + each["added_m"], each["start_time"]
        if (since is None or since <= when) and (until is None or when < until):
            day = when.astimezone(zone).date()
            added_m[day] += each["added_m"]
            totals = _share(so_far_m, read.goal.total_m)
            days[day] = {"date": day, "added_m": round(added_m[day], 1), **totals}
    return _page(list(days.values()), paging)


def ranking(db: Database, asked: Asked, paging: Paging, *, raw: bool = False) -> Page[Json]:
    """By public activities outside privacy zones, whoever asks. With `raw`, by all activities."""
    if raw and not asked.scope.is_admin:
        raise Forbidden("`raw` needs an admin's token.")
    with districts.opened(db, asked.scope, asked.area_id, asked.network_id) as (tx, district):
        district.must_have_ways()
        for profile in [asked.profile] if asked.profile else PREFERRED:
            if metres := _shown_m(tx, district, profile, raw):
                break
    ranked = sorted(metres, key=lambda who: (-metres[who], who))
    # Those who tie share the first of their places.
    ranks: dict[float, int] = {}
    items = [
        {"rank": ranks.setdefault(metres[who], place), "athlete": who, "profile": profile}
        | _share(metres[who], district.goal(db, profile).total_m)
        for place, who in enumerate(ranked, 1)
    ]
    return _page(items, paging)


def _shown_m(tx: Tx, district: District, profile: Profile, raw: bool) -> dict[str, float]:
    """The metres of each athlete who has any to show."""
    array: Literal["covered", "public"] = "covered" if raw else "public"
    shown = coverage.of_all(tx, district.version.version_id, profile, district.tiles, array)
    circles = {} if raw else zones.hidden_circles(tx, list(shown))
    metres = {
        who: district.goal(tx.engine, profile).shown_m(covered, circles.get(who))
        for who, covered in shown.items()
    }
    return {who: shown_m for who, shown_m in metres.items() if shown_m}


def suggested_paths(
    db: Database, asked: Asked, paging: Paging, *, raw: bool = False
) -> Page[SuggestedPath]:
    if raw and not asked.scope.is_admin:
        raise Forbidden("`raw` needs an admin's token.")
    with districts.opened(db, asked.scope, asked.area_id, asked.network_id) as (tx, district):
        version_id = district.version.version_id
        rows = matches.off_road_in(tx, version_id, district.outline, MAX_OFF_ROAD_M, raw=raw)
    found = paths.suggest(
        [row.athlete for row in rows], [shapely.get_coordinates(row.line) for row in rows]
    )
    return _page(found, paging)


def _page(items: Sequence[Item], paging: Paging) -> Page[Item]:
    """These lists are worked out as a whole, so a cursor is a place in them."""
    if not (after := paging.after or "0").isdecimal():
        raise InvalidInput("`after` is not the `next` of this list.", "invalid_cursor")
    end = int(after) + paging.limit
    return Page(items[int(after) : end], str(end) if end < len(items) else None)
