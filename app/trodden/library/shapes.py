"""Shape matching: find the series that look like a shape, and cluster them.

A series has shape (n,) or (n, d), with NaN or None for a gap. `prepare` is a list of steps, each a
name or a mapping such as `{"step": "loess", "window": 15}`. `options` are the measure's: `window`,
`epsilon`, `pieces` and `alphabet`. docs/shapes.md lists them all.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any, TypeAlias

from numpy.typing import ArrayLike
from pydantic import Field, TypeAdapter, ValidationError

from trodden.analysis.series import thread_count, whole_number
from trodden.analysis.shapes import archetypes, clusters, tuning
from trodden.analysis.shapes import search as searching
from trodden.analysis.shapes.archetypes import STANDARD as ARCHETYPES
from trodden.analysis.shapes.budget import Budget
from trodden.analysis.shapes.collection import Collection, plain
from trodden.analysis.shapes.method import Method
from trodden.analysis.shapes.metric import MeasureName
from trodden.analysis.shapes.preparation import SHAPE_ONLY, StepLike, Steps
from trodden.domain.arrays import Floats, Ints
from trodden.domain.errors import InvalidInput

__all__ = [
    "ARCHETYPES",
    "cluster",
    "distances",
    "features",
    "neighbours",
    "prepare",
    "search",
    "tune",
]

Series: TypeAlias = Iterable[ArrayLike]
Shape: TypeAlias = str | ArrayLike

_CHECKS: dict[str, TypeAdapter[Any]] = {
    "prepare": TypeAdapter(Steps),
    "measure": TypeAdapter(tuning.AnyMeasure),
    "method": TypeAdapter(clusters.Algorithm),
    "min_range": TypeAdapter(Annotated[float, Field(ge=0)]),
}


def _checked(name: str, value: Any) -> Any:
    try:
        return _CHECKS[name].validate_python(value)
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, (name, *fault["loc"])))
        raise InvalidInput(f"{place}: {fault['msg'].removeprefix('Value error, ')}.") from None


def _method(
    steps: Sequence[StepLike], measure: str, threads: int | None, options: Mapping[str, Any]
) -> Method:
    chosen = _checked("measure", {"measure": measure, **options})
    return Method(_checked("prepare", steps), chosen, Budget(thread_count(threads)))


def prepare(series: Series, steps: Sequence[StepLike]) -> list[Floats]:
    """Each series after the steps."""
    (prepared,) = _method(steps, "dtw", 1, {}).prepared(Collection.of(series, "series"))
    return [plain(each) for each in prepared.many]


def distances(
    series: Series,
    others: Series | None = None,
    measure: MeasureName = "dtw",
    prepare: Sequence[StepLike] = (),
    threads: int | None = None,
    **options: Any,
) -> Floats:
    """The distance from each series to each of `others`, or between all the series."""
    columns = None if others is None else Collection.of(others, "others")
    method = _method(prepare, measure, threads, options)
    return method.distances(Collection.of(series, "series"), columns)


def neighbours(
    queries: Series,
    series: Series,
    k: int = 1,
    measure: MeasureName = "dtw",
    prepare: Sequence[StepLike] = (),
    threads: int | None = None,
    **options: Any,
) -> tuple[Ints, Floats]:
    """The indices and the distances of each query's k nearest series, nearest first."""
    method = _method(prepare, measure, threads, options)
    known, asked = method.prepared(
        Collection.of(series, "series"), Collection.of(queries, "queries")
    )
    return method.metric_for(known, asked).nearest(asked, known, whole_number(k, "k", 1))


def search(
    shape: Shape,
    series: Series,
    k: int = 10,
    measure: MeasureName = "dtw",
    prepare: Sequence[StepLike] | None = None,
    stretch: int | None = None,
    min_range: float = 0,
    threads: int | None = None,
    **options: Any,
) -> list[searching.ShapeMatch]:
    """The k series nearest to an archetype or to numbers, nearest first.

    With `stretch`, each series counts by its best run of so many points. A series or stretch whose
    values span less than `min_range` is no match.
    """
    query = searching.Query(
        archetypes.Shape.of(shape, ARCHETYPES),
        whole_number(k, "k", 1),
        None if stretch is None else whole_number(stretch, "stretch", 2),
        _checked("min_range", min_range),
    )
    method = _method(prepare or (), measure, threads, options)
    if prepare is None:
        method = replace(method, steps=searching.default_steps(query.shape, method.measure))
    return searching.search(method, query, Collection.of(series, "series"))


def features(
    series: Series,
    shapes: Mapping[str, ArrayLike] = ARCHETYPES,
    measure: MeasureName = "dtw",
    prepare: Sequence[StepLike] = SHAPE_ONLY,
    threads: int | None = None,
    **options: Any,
) -> archetypes.Features:
    """Each series' `distances` to the named shapes, and the name of its `nearest`."""
    method = _method(prepare, measure, threads, options)
    named = {name: archetypes.Shape.of(name, shapes) for name in shapes}
    return archetypes.features(method, Collection.of(series, "series"), named)


def cluster(
    series: Series,
    k: int | Iterable[int],
    method: clusters.Algorithm = "kmeans",
    measure: MeasureName = "dtw",
    prepare: Sequence[StepLike] = SHAPE_ONLY,
    seed: int = 0,
    threads: int | None = None,
    **options: Any,
) -> clusters.Clusters:
    """The `labels` and `centres` of k clusters. Of several k, the best by its silhouette."""
    counts = (
        [whole_number(each, "k", 1) for each in k]
        if isinstance(k, Iterable)
        else whole_number(k, "k", 1)
    )
    if not counts:
        raise InvalidInput("k holds no number.")
    comparing = _method(prepare, measure, threads, options)
    algorithm, seed = _checked("method", method), whole_number(seed, "seed", 0)
    return clusters.cluster(comparing, Collection.of(series, "series"), counts, algorithm, seed)


def tune(
    series: Series,
    choices: Iterable[tuple[Shape, int] | tuple[Shape, int, Sequence[int]]],
    preparations: Sequence[Sequence[StepLike]] | None = None,
    measures: Sequence[MeasureName | Mapping[str, Any]] | None = None,
    threads: int | None = None,
) -> list[tuning.Score]:
    """Scores each preparation with each measure against an expert's choices, the best first.

    A choice is a shape, the index of its best match and, if only some were on offer, their indices.
    """
    chosen = [
        tuning.Choice(
            archetypes.Shape.of(shape, ARCHETYPES), whole_number(best, "A choice", 0), *among
        )
        for shape, best, *among in choices
    ]
    steps = [_checked("prepare", each) for each in preparations or ()]
    options = [_checked("measure", each) for each in measures or ()]
    budget = Budget(thread_count(threads))
    return tuning.tune(Collection.of(series, "series"), chosen, steps, options, budget)
