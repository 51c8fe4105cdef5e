"""Who stands behind a line that is drawn from tracks."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from trodden.analysis.maps.courses import Piece
from trodden.analysis.maps.inference import Quorum
from trodden.domain.arrays import Floats
from trodden.domain.maps import Finding, FindingKind
from trodden.kernels.geo import length_m

# Enough that a busy line outlasts the changes that people make to their activities.
KEPT_SOURCES = 100


@dataclass(frozen=True)
class Witnesses:
    track_ids: tuple[int, ...]
    athletes: int

    @classmethod
    def of(cls, pieces: Iterable[Piece]) -> Self:
        owners = {piece.track: piece.athlete for piece in pieces}
        return cls(tuple(sorted(owners)), len(set(owners.values())))

    def __len__(self) -> int:
        return len(self.track_ids)

    def meet(self, quorum: Quorum) -> bool:
        return len(self) >= quorum.tracks and self.athletes >= quorum.athletes

    def finding(
        self,
        kind: FindingKind,
        lon_lat: Floats,
        way_ids: Iterable[int],
        reason: str,
        agreement: float = 1.0,
    ) -> Finding:
        """One receiver repeats its errors and one person their habits, so athletes make it sure."""
        return Finding(
            kind,
            lon_lat,
            tuple(dict.fromkeys(way_ids)),
            round(length_m(lon_lat), 1),
            len(self),
            self.athletes,
            round(agreement * self.athletes / (self.athletes + 1), 3),
            reason,
            self.track_ids,
        )
