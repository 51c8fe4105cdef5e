"""The figures of a track or a line."""

from trodden.analysis.recordings import summary
from trodden.analysis.recordings.summary import Summary
from trodden.domain.track import Sport
from trodden.library.inputs import TrackLike, as_track


def summarize(track: TrackLike, sport: Sport | None = None) -> Summary:
    """Its distance, elapsed and moving time, ascent and descent, as an upload of it would show.

    Args:
        sport: Says how fast a step can be. By default, the track's own.
    """
    return summary.summarize(as_track(track), sport)
