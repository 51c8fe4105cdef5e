"""The columns of an activity that follow from its fixes."""

import hashlib
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from trodden.analysis.duplicates import span_of
from trodden.analysis.recordings.summary import summarize
from trodden.domain.track import Track
from trodden.store.activities import activities, fixes
from trodden.store.postgres.database import Tx


def encoded(track: Track) -> tuple[Track, dict[str, Any]]:
    """The track as it will be loaded, so that matching again gives the same, and its columns."""
    value = fixes.encode(track)
    stored = fixes.decode(value)
    first_s, last_s = dates_of(stored)
    return stored, {
        "first_fix_s": first_s,
        "last_fix_s": last_s,
        "recorded_fixes": len(stored),
        "digest": hashlib.sha256(value).digest()[:16],
        "fixes": value,
    }


def describe(track: Track) -> dict[str, Any]:
    summary, start_s = summarize(track), dates_of(track)[0]
    return {
        "start_time": None if start_s is None else datetime.fromtimestamp(start_s, UTC),
        "fix_count": len(track),
        "distance_m": summary.distance_m,
        "elapsed_s": summary.elapsed_s,
        "track_warnings": list(summary.warnings),
    }


def reindexed(tx: Tx, activity_id: int, whole: Track, crop: Sequence[int] | None) -> dict[str, Any]:
    """Index the part within the crop, and describe it."""
    part = activities.cropped(whole, crop)
    activities.reindex(tx, activity_id, activities.index_shape(part))
    return describe(part)


def dates_of(track: Track) -> tuple[float, float] | tuple[None, None]:
    return span_of(track) if track.dated else (None, None)
