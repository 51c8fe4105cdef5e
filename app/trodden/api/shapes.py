from datetime import date
from typing import Any

from fastapi.responses import Response
from pydantic import BaseModel, Field

from trodden.api.http.overload import HEAVY
from trodden.api.http.params import Caller, Db
from trodden.api.http.routing import Router, unchecked_json
from trodden.api.http.schemas import JobOut, Out, PageOut
from trodden.domain.access import Scope
from trodden.services.shapes import shape_jobs
from trodden.services.shapes.shape_requests import (
    ClustersRequest,
    DistancesRequest,
    FeaturesRequest,
    SearchRequest,
    TuningRequest,
)
from trodden.store.postgres.database import Database

router = Router(
    prefix="/v1/shapes",
    tags=["shapes"],
    dependencies=HEAVY,
    responses={
        202: {"model": JobOut, "description": "It is large: the job's result is the answer"}
    },
)


class DistancesOut(Out):
    distances: list[list[float]] = Field(description="A row for each of `series`.")


class SeriesKey(Out):
    """A sent series has an `index`. A stored one has an `id`, which for weeks is the athlete."""

    index: int | None = None
    id: int | str | None = None
    name: str | None = None


class ShapeMatchOut(SeriesKey):
    """Its span is in points for sent series, and in metres or weeks for stored ones."""

    distance: float
    start_index: int | None = None
    end_index: int | None = None
    start_m: float | None = None
    end_m: float | None = None
    start_week: date | None = None
    end_week: date | None = None
    values: list[float] | None = Field(None, description="A stored match, in up to 128 points.")


class ShapeFeatureOut(SeriesKey):
    archetype: str = Field(description="The nearest.")
    distances: list[float] = Field(description="To each of `archetypes`.")


class ShapeFeaturesOut(PageOut[ShapeFeatureOut]):
    archetypes: list[str]


class SilhouetteOut(Out):
    k: int
    silhouette: float


class ClustersOut(Out):
    labels: list[int]
    centres: list[list[float] | list[list[float]]]
    ids: list[int | str] | None = Field(description="Of stored series, in the order of `labels`.")
    names: list[str | None] | None = Field(description="Likewise.")
    inertia: float
    silhouette: float
    tried: list[SilhouetteOut]


class TuningScoreOut(Out):
    method: dict[str, Any] = Field(description="Fields for a search: `prepare`, `measure`...")
    agreement: float = Field(description="The share of the choices that it puts first.")
    reciprocal_rank: float
    error: str | None = Field(description="Why it cannot compare these series.")


def _ask(db: Database, scope: Scope, request: BaseModel) -> Response:
    """An answer goes out as it is, like a job's result: it may hold millions of numbers."""
    found = shape_jobs.answer(db, scope, request)
    if isinstance(found, dict):
        return unchecked_json(found)
    return Response(JobOut.of(found).model_dump_json(), 202, media_type="application/json")


@router.post("/distances", response_model=DistancesOut)
def shape_distances(body: DistancesRequest, db: Db, scope: Caller) -> Response:
    """The distance from each series to each of `others`, or between all the series."""
    return _ask(db, scope, body)


@router.post("/search", response_model=PageOut[ShapeMatchOut])
def search_shapes(body: SearchRequest, db: Db, scope: Caller) -> Response:
    """The k series that are most like a shape, as a whole or in their best stretch.

    Stored series that lack the readings are left out, and so are `virtual` and `planned` activities
    unless `sport` or `ids` asks for them. A stretch along a line has 64 points, and may start at
    any of them.
    """
    return _ask(db, scope, body)


@router.post("/features", response_model=ShapeFeaturesOut)
def shape_features(body: FeaturesRequest, db: Db, scope: Caller) -> Response:
    """Each series' nearest archetype, and its distance to every one."""
    return _ask(db, scope, body)


@router.post("/clusters", response_model=ClustersOut)
def cluster_shapes(body: ClustersRequest, db: Db, scope: Caller) -> Response:
    """Groups of like series. The same request always gives the same groups."""
    return _ask(db, scope, body)


@router.post("/tuning", response_model=PageOut[TuningScoreOut])
def tune_shapes(body: TuningRequest, db: Db, scope: Caller) -> Response:
    """Preparations and measures, by how well they agree with an expert's choices of best match."""
    return _ask(db, scope, body)
