"""The series that a request is about: those sent, or stored ones within the caller's scope."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from itertools import groupby
from typing import Any, cast

import numpy as np
import shapely

from trodden.analysis.shapes.budget import Budget
from trodden.analysis.shapes.collection import Collection
from trodden.analysis.shapes.profiles import Profile, Quantity, profile_of
from trodden.domain.access import Scope
from trodden.domain.arrays import Floats
from trodden.domain.track import Track
from trodden.services.shapes.shape_requests import Source
from trodden.store import shapes
from trodden.store.activities import activities
from trodden.store.postgres.database import Database
from trodden.store.postgres.geometry import Box
from trodden.store.segments import segments
from trodden.store.shapes import ListedLine

# A whole line's series has this many points.
PROFILE_POINTS = 128
# The rough time to load a stored line, and each fix of an activity.
LINE_S, FIX_S = 3e-4, 1e-7
ROWS_AT_ONCE = 100


@dataclass(frozen=True)
class Stored:
    """One stored series. Its points lie `step_m` apart along a line, or are weeks from `monday`."""

    id: int | str
    name: str | None
    athlete: str | None
    label: str
    values: Floats
    step_m: float = 0
    monday: date | None = None

    def span(self, start: int, end: int) -> dict[str, Any]:
        """Where two of its points lie."""
        if self.monday is None:
            return {"start_m": start * self.step_m, "end_m": end * self.step_m}
        return {
            "start_week": str(self.monday + timedelta(weeks=start)),
            "end_week": str(self.monday + timedelta(weeks=end)),
        }


def collection_of(stored: Sequence[Stored]) -> Collection:
    return Collection.named([each.values for each in stored], lambda index: stored[index].label)


def load(
    db: Database, scope: Scope, source: Source, budget: Budget, step_m: float | None = None
) -> list[Stored]:
    """Those that have such a series. Lines are read every `step_m`, or else at PROFILE_POINTS."""
    if source.athlete is not None:
        scope.must_reach(source.athlete)
    if not source.runs_along_a_line:
        return _weekly(db, scope, source, budget)
    noun, quantity = source.kind.split("_")
    if noun == "segment":
        listed, read = _segments(db, scope, source)
    else:
        listed, read = _activities(db, scope, source, cast(Quantity, quantity))
    points = sum(row.length_m / step_m if step_m else PROFILE_POINTS for row in listed)
    budget.hold(int(points), "The stored series")
    seconds = sum(LINE_S + FIX_S * row.fix_count for row in listed)
    about, found = {row.id: (row.name, row.athlete) for row in listed}, []
    for part in budget.chunks(len(listed), seconds, most=ROWS_AT_ONCE):
        for key, profile in read(listed[part]):
            if profile is None or profile.length_m < (step_m or 0):
                continue
            step = step_m or profile.length_m / (PROFILE_POINTS - 1)
            count = int(profile.length_m // step) + 1 if step_m else PROFILE_POINTS
            values = profile.at(np.linspace(0, step * (count - 1), count))
            # A pace is unknown where a track's times never rise in the part that was read.
            if np.isfinite(values).all():
                found.append(Stored(key, *about[key], f"{noun} {key}", values, step_m=step))
    return sorted(found, key=lambda each: each.id)


Reader = Callable[[Sequence[ListedLine]], Iterator[tuple[int, Profile | None]]]


def _segments(db: Database, scope: Scope, source: Source) -> tuple[Sequence[ListedLine], Reader]:
    def read(listed: Sequence[ListedLine]) -> Iterator[tuple[int, Profile | None]]:
        with db.connect() as tx:
            rows = shapes.elevation_lines(tx, listed)
        for row in rows:
            line = Track(shapely.get_coordinates(row.line), ele_m=np.array(row.ele_m, float))
            yield row.id, profile_of(line, "elevation")

    box = source.bbox and Box(*source.bbox)
    filters = segments.Filters(source.athlete, source.sport, bbox=box, ids=source.ids)
    with db.connect() as tx:
        return shapes.segments_with_elevation(tx, scope, filters), read


def _activities(
    db: Database, scope: Scope, source: Source, quantity: Quantity
) -> tuple[Sequence[ListedLine], Reader]:
    def read(listed: Sequence[ListedLine]) -> Iterator[tuple[int, Profile | None]]:
        with db.connect() as tx:
            loaded = activities.load(tx, scope, [row.id for row in listed])
        return ((activity.id, profile_of(activity.track, quantity)) for activity in loaded)

    with db.connect() as tx:
        return shapes.listed_activities(tx, scope, _filters(source), source.ids), read


def _filters(source: Source) -> activities.Filters:
    return activities.Filters(
        athlete=source.athlete,
        sport=source.sport,
        bbox=source.bbox and Box(*source.bbox),
        since=datetime.combine(source.since, time(), UTC) if source.since else None,
        until=datetime.combine(source.until + timedelta(1), time(), UTC) if source.until else None,
    )


def _weekly(db: Database, scope: Scope, source: Source, budget: Budget) -> list[Stored]:
    """Each athlete's weeks from `since` or their first, to `until` or their last."""
    with db.connect() as tx:
        rows = shapes.weekly_distances(tx, scope, _filters(source))
    found, points = [], 0
    for athlete, theirs in groupby(rows, lambda row: row.athlete):
        weeks = list(theirs)
        first, last = source.since or weeks[0].week, source.until or weeks[-1].week
        monday = first - timedelta(first.weekday())
        values = np.zeros((last - monday).days // 7 + 1)
        if len(values) < source.min_weeks:
            continue
        points += len(values)
        budget.hold(points, "The stored series")
        values[[(row.week - monday).days // 7 for row in weeks]] = [row.distance_m for row in weeks]
        found.append(
            Stored(athlete, athlete, athlete, f"athlete {athlete!r}", values, monday=monday)
        )
    return found
