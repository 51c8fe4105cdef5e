"""What an export says about its files: their names and sports, and which hold no activity."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from zipfile import ZipInfo

from trodden.domain.track import Sport, Track
from trodden.formats.tracks.sports import UNREAL_SPORTS

# The unpacked bytes of an entry, piece by piece.
Chunks = Callable[[ZipInfo], Iterator[bytes]]


@dataclass(frozen=True)
class Label:
    name: str | None = None
    sport: Sport | None = None

    def put_on(self, tracks: list[Track]) -> Iterator[Track]:
        """The parts of a triathlon keep their own sports."""
        several = len({track.sport for track in tracks}) > 1
        for track in tracks:
            keep = self.sport is None or several or track.sport in UNREAL_SPORTS
            sport = track.sport if keep and self.sport != "planned" else self.sport
            yield replace(track, name=self.name or track.name, sport=sport)


@dataclass
class Contents:
    """By each file's path in the zip. Empty for a zip that is no known export."""

    labels: dict[str, Label] = field(default_factory=dict)
    # The export's own tables, and second copies of its activities.
    ignored: set[str] = field(default_factory=set)
