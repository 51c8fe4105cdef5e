"""The shapes of JSON that many routes share."""

from datetime import datetime
from typing import Annotated, Any, Generic, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat

from trodden.domain.arrays import Floats
from trodden.domain.lines import checked_line
from trodden.store.jobs import State

MAX_ID = 2**63 - 1

Item = TypeVar("Item")
# PostgreSQL stores no NUL, and indexes no key longer than 2,700 bytes.
Text = Annotated[str, Field(min_length=1, max_length=255, pattern=r"^[^\x00]*$")]
BodyId = Annotated[int, Field(ge=0, le=MAX_ID)]
Index = Annotated[int, Field(ge=0, lt=2**31)]
Position = Annotated[list[FiniteFloat], Field(min_length=2, max_length=3)]
# Some writers add a fourth number, such as a time, which GeoJSON lets a reader ignore.
LinePosition = Annotated[list[FiniteFloat], Field(min_length=2, max_length=4)]


class In(BaseModel):
    """A request's body. A misspelt field is an error, and not silently the default."""

    model_config = ConfigDict(extra="forbid")


class Out(BaseModel):
    """An answer, which can be read from a row or a dataclass."""

    model_config = ConfigDict(from_attributes=True)

    @classmethod
    def of(cls, source: Any) -> Self:
        return cls.model_validate(source)


class PageOut(Out, Generic[Item]):
    items: list[Item]
    next: str | None = Field(description="Pass it as `after` for the next page.")


def unchanged() -> Any:
    """The default of a field that a PATCH may leave out, but may not set to null."""
    return Field(default_factory=lambda: None)


class Rename(In):
    name: Text


class LineString(BaseModel):
    type: Literal["LineString"]
    # An error for each of a million points would take gigabytes.
    coordinates: Annotated[list[LinePosition], Field(fail_fast=True)]

    @classmethod
    def of(cls, line: Floats) -> "LineString":
        return cls.model_construct(type="LineString", coordinates=line.tolist())

    def line(self, what: str = "The line") -> Floats:
        points = self.coordinates
        if max(map(len, points), default=0) > 3:
            points = [point[:3] for point in points]
        return checked_line(points, what)


class JobError(Out):
    code: str
    detail: str


class JobOut(Out):
    id: int
    kind: str
    athlete: str | None = Field(description="Whose it is. Null for an admin's.")
    name: str | None = Field(description="What its sender called the file that it works on.")
    state: State
    done: int
    total: int | None
    result: dict[str, Any] | None
    error: JobError | None
    created_at: datetime
    finished_at: datetime | None


class ModelOut(Out):
    id: int = Field(description="Its version. The newest is the one in use.")
    report: dict[str, Any]
    created_at: datetime
