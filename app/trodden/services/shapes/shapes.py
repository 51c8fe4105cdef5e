"""Answers about shapes. Each gives the JSON that is sent at once or becomes a job's result."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from trodden.analysis.shapes import clusters, search, tuning
from trodden.analysis.shapes.archetypes import STANDARD, Shape, features
from trodden.analysis.shapes.bases import Paa
from trodden.analysis.shapes.budget import Budget
from trodden.analysis.shapes.collection import Collection
from trodden.analysis.shapes.method import Method
from trodden.domain.access import Scope
from trodden.domain.errors import InvalidInput
from trodden.services.shapes import archetypes, shape_sources
from trodden.services.shapes.shape_requests import (
    ClustersRequest,
    DistancesRequest,
    FeaturesRequest,
    Over,
    SearchRequest,
    TuningRequest,
)
from trodden.services.shapes.shape_sources import Stored
from trodden.store.postgres.database import Database

Answer = dict[str, Any]

# The points of a stretch along a line, so it may start every 1/63 of its length.
STRETCH_POINTS = 64
# The most points in a match's `values`, and the most matches that carry them.
SHOWN_POINTS, SHOWN_MATCHES = 128, 1000
# The most numbers in a matrix or list of distances that is sent back.
MAX_ANSWER_VALUES = 4_000_000
# In metres, m/s or s/km. A stored series that varies by less is level but for rounding.
LEAST_RANGE = 1e-3
USUAL_COUNTS = range(2, 9)


@dataclass(frozen=True)
class Asker:
    db: Database
    scope: Scope
    budget: Budget
    # Is told of the stored series that the answer will draw on.
    on_load: Callable[[Sequence[Stored]], None] = lambda _: None


@dataclass(frozen=True)
class _Subjects:
    """`series` is None where a source has none. `stored` is None where they were sent."""

    series: Collection | None
    stored: Sequence[Stored] | None = None

    @classmethod
    def of(cls, request: Over, asker: Asker, step_m: float | None = None) -> "_Subjects":
        if request.source is None:
            return cls(Collection.of(request.series or [], "series"))
        stored = shape_sources.load(asker.db, asker.scope, request.source, asker.budget, step_m)
        asker.on_load(stored)
        return cls(shape_sources.collection_of(stored) if stored else None, stored)

    def needed(self) -> Collection:
        if self.series is None:
            raise InvalidInput("The source has no such series.", "no_series")
        return self.series

    def key(self, index: int) -> Answer:
        if self.stored is None:
            return {"index": index}
        return {"id": self.stored[index].id, "name": self.stored[index].name}


def _check_answer(values: int) -> None:
    Budget(most_values=MAX_ANSWER_VALUES).hold(values, "The answer")


def distances(request: DistancesRequest, asker: Asker) -> Answer:
    series = Collection.of(request.series, "series")
    others = None if request.others is None else Collection.of(request.others, "others")
    _check_answer(len(series) * len(others or series))
    matrix = Method(request.prepare, request, asker.budget).distances(series, others)
    return {"distances": matrix.tolist()}


def matches(request: SearchRequest, asker: Asker) -> Answer:
    may_be_saved = isinstance(request.shape, str) and request.shape not in STANDARD
    known = archetypes.known(asker.db, asker.scope) if may_be_saved else STANDARD
    shape = Shape.of(request.shape, known)
    step_m = request.stretch_m and request.stretch_m / (STRETCH_POINTS - 1)
    subjects = _Subjects.of(request, asker, step_m)
    stretch = STRETCH_POINTS if step_m else request.stretch
    stored = request.source is not None
    # A level series standardises to nothing, which is nearer to any shape than most others are.
    least = LEAST_RANGE if stored and not shape.is_level else 0
    query = search.Query(shape, request.k, stretch, max(request.min_range, least), stored)
    steps = search.default_steps(shape, request) if request.prepare is None else request.prepare
    method = Method(steps, request, asker.budget)
    found = search.search(method, query, subjects.series) if subjects.series else []
    items = [_match(subjects, match, rank < SHOWN_MATCHES) for rank, match in enumerate(found)]
    return {"items": items, "next": None}


def _match(subjects: _Subjects, match: search.ShapeMatch, shown: bool) -> Answer:
    item = {**subjects.key(match.index), "distance": match.distance}
    if subjects.stored is None:
        return {**item, "start_index": match.start, "end_index": match.end}
    stored = subjects.stored[match.index]
    item |= stored.span(match.start, match.end)
    if shown:
        values = stored.values[match.start : match.end + 1]
        fewer = Paa(pieces=SHOWN_POINTS)(values) if len(values) > SHOWN_POINTS else values
        item["values"] = fewer.tolist()
    return item


def nearest_archetypes(request: FeaturesRequest, asker: Asker) -> Answer:
    known = archetypes.known(asker.db, asker.scope)
    names = list(dict.fromkeys(known if request.archetypes is None else request.archetypes))
    shapes = {name: Shape.of(name, known) for name in names}
    subjects = _Subjects.of(request, asker)
    if subjects.series is None:
        return {"archetypes": names, "items": [], "next": None}
    _check_answer(len(subjects.series) * len(names))
    found = features(Method(request.prepare, request, asker.budget), subjects.series, shapes)
    items = [
        {**subjects.key(index), "archetype": nearest, "distances": row}
        for index, (nearest, row) in enumerate(
            zip(found.nearest, found.distances.tolist(), strict=True)
        )
    ]
    return {"archetypes": found.archetypes, "items": items, "next": None}


def groups(request: ClustersRequest, asker: Asker) -> Answer:
    subjects = _Subjects.of(request, asker)
    series = subjects.needed()
    usual = [count for count in USUAL_COUNTS if count < len(series)] or [1]
    counts = [request.k] if isinstance(request.k, int) else request.k or usual
    method = Method(request.prepare, request, asker.budget)
    found = clusters.cluster(method, series, counts, request.method, request.seed)
    _check_answer(sum(centre.size for centre in found.centres))
    return {
        "labels": found.labels.tolist(),
        "centres": [centre.tolist() for centre in found.centres],
        "ids": subjects.stored and [each.id for each in subjects.stored],
        "names": subjects.stored and [each.name for each in subjects.stored],
        "inertia": found.inertia,
        "silhouette": found.silhouettes[len(found.centres)],
        "tried": [{"k": k, "silhouette": score} for k, score in found.silhouettes.items()],
    }


def best_methods(request: TuningRequest, asker: Asker) -> Answer:
    known, subjects = archetypes.known(asker.db, asker.scope), _Subjects.of(request, asker)
    series = subjects.needed()
    keys = range(len(series)) if subjects.stored is None else [each.id for each in subjects.stored]
    indices: dict[int | str, int] = {key: index for index, key in enumerate(keys)}

    def index_of(key: int | str) -> int:
        if key not in indices:
            raise InvalidInput(f"A choice names {key!r}, which is not among the series.")
        return indices[key]

    choices = [
        tuning.Choice(
            Shape.of(each.shape, known),
            index_of(each.best),
            [*map(index_of, each.among)] if each.among else None,
        )
        for each in request.choices
    ]
    scores = tuning.tune(series, choices, request.preparations, request.measures, asker.budget)
    items = [
        {
            "method": {
                "prepare": [step.model_dump() for step in score.prepare],
                "measure": score.measure.measure,
                **score.measure.model_dump(exclude_defaults=True),
            },
            "agreement": score.agreement,
            "reciprocal_rank": score.reciprocal_rank,
            "error": score.error,
        }
        for score in scores
    ]
    return {"items": items, "next": None}
