"""The activities that an arriving track is a copy of, and what it adds to them."""

from dataclasses import dataclass
from typing import Any

from trodden.analysis import duplicates
from trodden.analysis.duplicates import END_SLACK_S, rows_during, span_of
from trodden.domain.access import ADMIN, Visibility
from trodden.domain.track import Sport, Track
from trodden.formats.limits import MAX_ACTIVITY_FIXES
from trodden.services.activities import recordings
from trodden.store.activities import activities, fixes
from trodden.store.activities.activities import StoredActivity
from trodden.store.postgres.database import Tx


@dataclass(frozen=True)
class Copy:
    activity: StoredActivity
    # All of its fixes, whatever its crop.
    track: Track


def named_sport(sport: Sport, inferred: bool) -> Sport:
    """A guess must not keep a track apart from its copy, which may be longer or shorter."""
    return "other" if inferred else sport


def find(tx: Tx, athlete: str, sent: Track, sport: Sport, vehicle: str | None) -> list[Copy]:
    """In order of id. With a `vehicle`, only that vehicle's."""
    found = []
    for row in activities.possible_duplicates(tx, athlete, sent, END_SLACK_S, vehicle):
        track = fixes.decode(row.fixes)
        # Without dates a part cannot be placed, but the part that an export holds is known.
        forms = (
            [track, activities.cropped(track, row.crop)] if row.crop and not sent.dated else [track]
        )
        same_sport = named_sport(row.sport, row.sport_inferred) == sport
        if any(duplicates.same_recording(sent, x, same_sport=same_sport) for x in forms):
            found.append(Copy(activities.get(tx, ADMIN, row.id), track))
    return found


def divide(sent: Track, sport: Sport, copies: list[Copy]) -> list[tuple[Copy | None, Track]]:
    """The parts of a track, each with the copy that takes it. New activities, with None, lead."""
    if not (copies and sent.dated):
        return [(next(iter(copies), None), sent)]
    may_grow = [_may_grow(copy, sent, sport) for copy in copies]
    shares = duplicates.shares(sent, [copy.track for copy in copies], may_grow)
    return [
        (copies[index] if index >= 0 else None, sent if len(shares) == 1 else sent.taken(rows))
        for index, rows in shares
    ]


def _may_grow(copy: Copy, sent: Track, sport: Sport) -> bool:
    """A ride must not swallow the drive home, which would then earn efforts."""
    size = len(copy.track) - len(rows_during(copy.track, span_of(sent))) + len(sent)
    own = named_sport(copy.activity.sport, copy.activity.sport_inferred)
    return own in (sport, "other") and size <= MAX_ACTIVITY_FIXES


def merged(copy: Copy, part: Track) -> Track:
    if not part.dated and len(part) != len(copy.track):
        return copy.track
    return duplicates.merged(copy.track, part)


def spans(part: Track, whole: Track) -> bool:
    return len(rows_during(whole, span_of(part))) == len(whole)


def visibility(copy: Copy, whole: Track, asked: Visibility | None) -> Visibility:
    """Sending again never publishes: neither the activity, nor new fixes that came as private."""
    if asked == "private" or (asked is None and duplicates.adds_a_stretch(whole, copy.track)):
        return "private"
    return copy.activity.visibility


def new_fixes(copy: Copy, track: Track) -> dict[str, Any]:
    """The columns that change when the activity has these fixes."""
    stored, columns = recordings.encoded(track)
    earlier = copy.activity.crop
    columns["crop"] = earlier and duplicates.moved_crop(earlier, copy.track, stored)
    if earlier and not columns["crop"]:
        # All that is left had been cropped off, perhaps to hide it.
        columns["visibility"] = "private"
    return columns
