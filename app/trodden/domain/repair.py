"""What a repair takes and what it proposes. Every number in a result is finite or None."""

from dataclasses import dataclass
from typing import Literal, get_args

from trodden.domain.arrays import Floats
from trodden.domain.geometry import Geometry, geometry_of
from trodden.domain.track import Track

AverageMethod = Literal["medoid", "dba", "robust", "ridge"]
AVERAGE_METHODS: tuple[AverageMethod, ...] = get_args(AverageMethod)
Method = Literal["original", "medoid", "dba", "robust", "ridge", "road"]
Verdict = Literal["accept", "keep", "review", "too_few_passes"]


@dataclass(frozen=True, eq=False)
class Recording:
    """A whole track, under the caller's id. Without an athlete, it cannot help to `accept`."""

    id: int
    track: Track
    athlete: str | None = None
    # Where `track` is only an excerpt, the hash of the whole one's positions.
    digest: bytes | None = None


@dataclass(frozen=True)
class PassRange:
    """The fixes of a recording that run along the segment, both ends included."""

    recording_id: int
    start_index: int
    end_index: int


@dataclass(frozen=True)
class Validation:
    """How a line fits up to 30 test passes. What cannot be measured without a pass is None.

    Attributes:
        passes: How many there are.
        matched: How many would be timed on this line.
        progress: The mean of their efforts' progress.
        jump_quality: The mean of their efforts' jump quality.
        mean_offset_m: The mean distance between line and pass, in the worse of the two directions.
        p95_offset_m: Of the distances from the line to the passes.
        hausdorff_m: To the middle pass, when they are ranked by their largest offset.
        frechet_m: To the same pass.
        gain_m: The error that a candidate takes out of the original, where the two differ.
        gain_ci95_m: Its 95% confidence interval.
        p_value: The chance of so large a gain if the original's error were only 1 m.
    """

    passes: int
    matched: int
    length_m: float
    progress: float | None = None
    jump_quality: float | None = None
    mean_offset_m: float | None = None
    p95_offset_m: float | None = None
    hausdorff_m: float | None = None
    frechet_m: float | None = None
    gain_m: float | None = None
    gain_ci95_m: tuple[float, float] | None = None
    p_value: float | None = None


@dataclass(frozen=True, eq=False)
class Candidate:
    """A line for the segment, and how well it fits.

    Attributes:
        line: Rows of longitude, latitude and, where it is known, elevation.
        misfit_m: How far it lies from the middle of the passes at its worst.
        athletes: The fewest whose passes are averaged at any point of it.
    """

    method: Method
    line: Floats
    validation: Validation
    misfit_m: float | None = None
    athletes: int | None = None

    @property
    def __geo_interface__(self) -> Geometry:
        return geometry_of(self.line)


@dataclass(frozen=True, eq=False)
class Repair:
    """What a repair proposes, and why.

    Attributes:
        verdict: `accept` the best line, `keep` the original, have a person `review` them, or
            `too_few_passes` to tell.
        reason: The verdict in words.
        best: The method of the best candidate, if the verdict is `accept` or `review`.
        training: The passes of the other folds.
        test: The passes of the first fold, on which the candidates' `validation` compares them.
        p_value: From holding out each fold in turn. None where nothing was tested.
        misfit_m: How far the original lies from the middle of the passes at its worst.
    """

    verdict: Verdict
    reason: str
    best: Method | None
    original: Candidate
    candidates: tuple[Candidate, ...] = ()
    training: tuple[PassRange, ...] = ()
    test: tuple[PassRange, ...] = ()
    p_value: float | None = None
    misfit_m: float | None = None

    @property
    def chosen(self) -> Candidate:
        """The best candidate, or else the original."""
        return next((c for c in self.candidates if c.method == self.best), self.original)

    @property
    def line(self) -> Floats:
        """The best candidate's line, or else the original."""
        return self.chosen.line

    @property
    def __geo_interface__(self) -> Geometry:
        return geometry_of(self.line)

    @property
    def training_activity_ids(self) -> list[int]:
        return sorted({each.recording_id for each in self.training})

    @property
    def test_activity_ids(self) -> list[int]:
        return sorted({each.recording_id for each in self.test})


def athlete_named(cell: object) -> str | None:
    """A name as people keep it in tables: case and spaces aside, and None for an empty cell."""
    name = " ".join(str(cell).casefold().split())
    return None if name in ("", "none", "nan", "<na>") else name
