"""Shape matching: find the series that look like a shape, and cluster them.

A series has shape (n,) or (n, d), with NaN or None for a gap. These parameters recur:

- `prepare`: the steps that each series goes through first, which the function `prepare` lists.
- `measure`, and its `options` by name: the function `distances` lists them.
- `threads`: how many to use. By default, one for each core.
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
    """Each series after the steps.

    A step is a name, or a mapping with options such as `{"step": "loess", "window": 15}`. A shape
    given as numbers is prepared like any series, so resample a short drawing before smoothing it.

    | Step | Options (defaults) | Does |
    |---|---|---|
    | `fill_gaps` | | Bridges gaps with straight lines. It must come first, if there are any |
    | `resample` | `points` (the common length, or the longest up to 256) | Spaces points evenly |
    | `moving_average` | `window` (5) | A centred mean. An even window takes half of each end |
    | `loess` | `window` (9, odd) | A local line, with tricube weights |
    | `exponential`, `holt` | `alpha` (0.3), Holt's `beta` (0.1) | Exponential smoothing |
    | `spline` | `pieces` (6) | The least-squares cubic spline |
    | `difference` | `order` (1) | Slopes in place of levels |
    | `centre`, `standardise` | | Mean 0; also deviation 1. A constant series becomes zeros |
    | `normalise` | | From 0 to 1. For these three, the American spellings work too |
    | `add_time` | `span` (1) | Adds time as a dimension, so that a series is a curve in a plane |
    | `fourier` | `frequencies` (4) | Fourier coefficients, the level first |
    | `wavelet`, `polynomial` | `levels` (4); `degree` (3) | Haar or Legendre ones, likewise |
    | `pca` | `components` (4) | Scores on the principal components of the series at hand |
    | `paa` | `pieces` (16) | The means of equal pieces |
    | `sax` | `pieces` (16), `alphabet` (8) | Their symbols, from 0 |
    """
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
    """The distance from each series to each of `others`, or between all the series.

    These measures take series of any lengths:

    | `measure` | Distance |
    |---|---|
    | `dtw` | Dynamic time warping, within `window` |
    | `frechet` | The discrete Fréchet distance, within `window` |
    | `hausdorff` | Between the two sets of points. It ignores their order, unless you `add_time` |
    | `lcss` | The share of the shorter series outside the longest common subsequence |

    For `lcss`, points are common within `epsilon` (1) and `window`. These need equal lengths:

    | `measure` | Distance |
    |---|---|
    | `euclidean` | The straight distance |
    | `cosine` | 1 minus the cosine. Undefined for a series of zeros |
    | `pearson`, `spearman`, `kendall` | 1 minus r, rho or tau-b. Undefined for a constant series |
    | `mahalanobis` | Under the covariance of all the series, which must outnumber their points |
    | `sax` | MINDIST between words of `pieces` (16) symbols from an `alphabet` (8) |
    """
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

    Args:
        shape: Numbers, or a name in `ARCHETYPES`: flat, rise, fall, u, peak, flat_then_rise,
            rise_then_flat, flat_then_fall, fall_then_flat, step_up, step_down or rolling.
        prepare: By default fill_gaps, resample and standardise. For a level shape the series are
            only centred, which keeps a wobble small. Under `hausdorff`, time is added.
        stretch: Each series counts by its best run of so many points, and each run is prepared on
            its own. Shorter series are skipped, as are runs that the measure is undefined for.
        min_range: A series or a run whose values span less than this is no match.

    Returns:
        Matches, each with its series' `index`, its `distance`, and its run's `start` and `end`.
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
    """The `labels` and `centres` of k clusters, with their `inertia` and `silhouettes`.

    Args:
        k: A number, or several, of which the best by silhouette is taken. For k-means, that is
            the silhouette of up to 256 series.
        method: `kmeans`, whose centres are barycentres; or `kmedoids` or `hierarchical` (average
            linkage), whose centres are medoids.
        seed: The same seed gives the same clusters.
    """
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
    A score's `agreement` is the share of choices that it puts first, and `reciprocal_rank` also
    credits near misses. By default, nine preparations are tried with all measures.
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
