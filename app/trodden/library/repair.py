"""Averaging lines and repairing a segment, from files, tracks or arrays."""

from collections.abc import Hashable, Iterable
from dataclasses import replace

from trodden.analysis import repair as analysis
from trodden.domain.arrays import Floats
from trodden.domain.repair import AverageMethod, Recording, Repair
from trodden.domain.track import Track
from trodden.library.inputs import TrackLike, as_athletes, as_line, as_list, as_track


def average(lines: Iterable[TrackLike], method: AverageMethod = "robust") -> Floats:
    """One line of (lon, lat) rows through several that cover the same stretch from end to end.

    Args:
        method: `robust` is the line that a repair proposes. The others are to compare it with:
            `medoid` is the most central of the lines, `dba` their barycentre under time warping,
            and `ridge` follows their greatest density.
    """
    return analysis.average(
        [as_line(each, f"Line {index}") for index, each in enumerate(as_list(lines, "lines"))],
        method,
    )


def repair(
    line: TrackLike, tracks: Iterable[TrackLike], athletes: Iterable[Hashable] | None = None
) -> Repair:
    """Candidate lines for a segment, their validation on held-out passes, and the verdict.

    Args:
        line: The segment as it is now.
        tracks: Recordings, which may run beyond the segment or miss it. The ids in the result are
            positions in this list.
        athletes: Whose each track is. Without it the verdict is at most `review`, since one
            receiver repeats its errors. Names that differ only in case or spaces are one athlete.
            Beside six named athletes, unnamed tracks count as one more.
    """
    segment = as_line(line, "The segment")
    given = as_list(tracks, "tracks")
    names = as_athletes(athletes, len(given))
    recordings = [
        Recording(index, _recorded(each, f"Track {index}"), name)
        for index, (each, name) in enumerate(zip(given, names, strict=True))
    ]
    return analysis.repair(segment, recordings)


def _recorded(item: TrackLike, what: str) -> Track:
    """A file with no times reads as a plan, but the caller offers it as a recording."""
    track = as_track(item, what)
    return replace(track, sport=None) if track.sport == "planned" else track
