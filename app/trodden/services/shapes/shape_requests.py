"""What can be asked about shapes. A request that becomes a job is stored in this form too."""

from datetime import date
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, WithJsonSchema, model_validator

from trodden.analysis.shapes.clusters import Algorithm
from trodden.analysis.shapes.metric import Measure
from trodden.analysis.shapes.preparation import SHAPE_ONLY, Steps, or_its_name
from trodden.analysis.shapes.tuning import AnyMeasure
from trodden.domain.track import Sport

MAX_SERIES = 200_000
MAX_CLUSTERS = 100

_NUMBER = {"type": ["number", "null"]}
# NumPy checks the numbers, and its errors name the series.
Numbers = Annotated[
    list[Any],
    WithJsonSchema(
        {"type": "array", "items": {"anyOf": [_NUMBER, {"type": "array", "items": _NUMBER}]}}
    ),
]
Sent = Annotated[list[Numbers], Field(max_length=MAX_SERIES, description="Null marks a gap.")]
Name = Annotated[str, Field(min_length=1, max_length=255, pattern=r"^[^\x00]*$")]
Key = Annotated[int, Field(ge=0, lt=2**63)]
Count = Annotated[int, Field(ge=1, le=MAX_CLUSTERS)]
Longitude = Annotated[float, Field(ge=-180, le=180)]
Latitude = Annotated[float, Field(ge=-90, le=90)]
Day = Annotated[date, Field(ge=date(1990, 1, 1), le=date(2200, 1, 1))]
SourceKind = Literal[
    "segment_elevation", "activity_elevation", "activity_speed", "activity_pace", "weekly_distance"
]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, ser_json_inf_nan="constants")


class Source(_Strict):
    """Stored series that the caller may see."""

    kind: SourceKind
    athlete: Name | None = None
    sport: Sport | None = None
    bbox: tuple[Longitude, Latitude, Longitude, Latitude] | None = None
    ids: Annotated[list[Key], Field(max_length=MAX_SERIES)] | None = None
    since: Day | None = Field(None, description="The first day, in UTC.")
    until: Day | None = Field(None, description="The last day, in UTC.")
    min_weeks: int = Field(
        2, ge=1, description="Leave out weekly distances that are shorter. One week has no shape."
    )

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        if self.kind == "segment_elevation" and (self.since or self.until):
            raise ValueError("a segment has no date")
        if self.kind == "weekly_distance" and self.ids is not None:
            raise ValueError("weekly_distance takes an `athlete`, and no `ids`")
        if self.bbox and self.bbox[1] > self.bbox[3]:
            raise ValueError("`bbox` must be west, south, east, north")
        return self

    @property
    def runs_along_a_line(self) -> bool:
        return self.kind != "weekly_distance"


class Over(_Strict):
    """A request over sent series or over stored ones."""

    series: Sent | None = None
    source: Annotated[Source | None, or_its_name("kind", SourceKind | Source | None)] = None

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        if (self.series is None) == (self.source is None):
            raise ValueError("give either `series` or `source`")
        return self

    def named_athletes(self) -> list[str]:
        return [self.source.athlete] if self.source and self.source.athlete else []


class DistancesRequest(Measure, _Strict):
    series: Sent
    others: Sent | None = None
    prepare: Steps = ()


class SearchRequest(Measure, Over):
    shape: Name | Numbers = Field(description="An archetype's name, or numbers.")
    k: int = Field(10, ge=1, le=MAX_SERIES)
    prepare: Steps | None = Field(None, description="By default, steps that leave only the shape.")
    stretch: int | None = Field(
        None, ge=2, le=4096, description="Seek the best run of so many points, or weeks, in each."
    )
    stretch_m: float | None = Field(
        None, ge=50, le=1e7, description="The same, for a source that runs along a line."
    )
    min_range: float = Field(0, ge=0, description="Skip what varies by less, in the series' unit.")

    @model_validator(mode="after")
    def _stretch_fits_the_source(self) -> Self:
        along = self.source is not None and self.source.runs_along_a_line
        if along and self.stretch is not None:
            raise ValueError("this source takes `stretch_m`, and not `stretch`")
        if not along and self.stretch_m is not None:
            raise ValueError("these series take `stretch`, in points, and not `stretch_m`")
        return self


class FeaturesRequest(Measure, Over):
    archetypes: list[Name] | None = Field(None, description="By default all, standard and saved.")
    prepare: Steps = SHAPE_ONLY


class ClustersRequest(Measure, Over):
    k: Count | Annotated[list[Count], Field(min_length=1, max_length=MAX_CLUSTERS)] | None = Field(
        None, description="Of several, the best by silhouette is taken. By default 2 to 8."
    )
    method: Algorithm = "kmeans"
    prepare: Steps = SHAPE_ONLY
    seed: Key = 0


class ExpertChoice(_Strict):
    shape: Name | Numbers
    best: Key | Name = Field(description="The index or the id of the series that fits it best.")
    among: list[Key | Name] | None = Field(None, description="Those on offer, if not all were.")


class TuningRequest(Over):
    choices: list[ExpertChoice] = Field(min_length=1, max_length=1000)
    preparations: list[Steps] = Field([], max_length=32, description="By default nine.")
    measures: list[AnyMeasure] = Field([], max_length=32, description="By default all.")

    def named_athletes(self) -> list[str]:
        keys = (key for each in self.choices for key in (each.best, *(each.among or ())))
        return [*super().named_athletes(), *(key for key in keys if isinstance(key, str))]
