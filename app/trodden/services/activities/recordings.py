"""The columns of an activity that follow from its fixes."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from trodden.analysis.duplicates import span_of
from trodden.analysis.recordings.sport import infer_sport
from trodden.analysis.recordings.summary import summarize
from trodden.domain.track import Track
from trodden.store.activities import activities, fixes
from trodden.store.postgres.database import Tx


def encoded(track: Track) -> tuple[Track, dict[str, Any]]:
    """The track as it will be loaded, so that matching again gives the same, and its columns."""
    value = fixes.encode(track)
    stored = replace(fixes.decode(value), sport=track.sport)
    first_s, last_s = dates_of(stored)
    return stored, {
        "first_fix_s": first_s,
        "last_fix_s": last_s,
        "recorded_fixes": len(stored),
        "digest": hashlib.sha256(value).digest()[:16],
        "fixes": value,
    }


def describe(track: Track) -> dict[str, Any]:
    """The track has the sport that somebody named, or else None."""
    sport = track.sport or infer_sport(track) or "other"
    return {"sport": sport, "sport_inferred": track.sport is None, **figures(track)}


def figures(track: Track) -> dict[str, Any]:
    summary, start_s = summarize(track), dates_of(track)[0]
    return {
        "start_time": None if start_s is None else datetime.fromtimestamp(start_s, UTC),
        "fix_count": len(track),
        "distance_m": summary.distance_m,
        "elapsed_s": summary.elapsed_s,
        "moving_s": summary.moving_s,
        "ascent_m": summary.ascent_m,
        "descent_m": summary.descent_m,
        "track_warnings": list(summary.warnings),
    }


def reindexed(tx: Tx, activity_id: int, whole: Track, crop: Sequence[int] | None) -> dict[str, Any]:
    """Index the part within the crop, and describe it."""
    part = activities.cropped(whole, crop)
    activities.reindex(tx, activity_id, activities.index_shape(part))
    return describe(part)


def dates_of(track: Track) -> tuple[float, float] | tuple[None, None]:
    return span_of(track) if track.dated else (None, None)
