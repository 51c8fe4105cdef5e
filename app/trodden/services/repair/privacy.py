"""What a segment's line may be drawn from, given that other athletes will see it.

Nothing inside an athlete's privacy zone counts, and private activities count only among
MIN_ATHLETES_AVERAGED athletes. An athlete's own private segment may use all that is theirs.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from trodden.analysis.privacy import outside
from trodden.domain.access import MIN_ATHLETES_AVERAGED
from trodden.domain.activities import Activity
from trodden.domain.arrays import Floats
from trodden.domain.errors import Conflict
from trodden.domain.repair import Method, PassRange, Recording, Repair
from trodden.store.activities import zones
from trodden.store.postgres.database import Tx
from trodden.store.segments import nearby, segments
from trodden.store.segments.segments import Segment
from trodden.store.tokens import athletes_sign_in

LEFT_OUT = f"Private activities are left out, as fewer than {MIN_ATHLETES_AVERAGED} athletes pass."


@dataclass(frozen=True)
class Audience:
    """Who sees a segment's line."""

    # The athlete whose private segment it is.
    owner: str | None
    # Admins drew it, in a service where no athlete can sign in.
    admins_only: bool

    @classmethod
    def of(cls, tx: Tx, segment: Segment) -> "Audience":
        owner = segment.athlete if segment.visibility == "private" else None
        return cls(owner, not segment.drawn_by_athlete and not athletes_sign_in(tx))

    def may_know(self, athlete: str, visibility: str) -> bool:
        """Whether they may learn where such an activity went, outside its athlete's zones."""
        return self.admins_only or visibility == "public" or athlete == self.owner


@dataclass(frozen=True)
class Usable:
    """The activities near a segment whose athletes have no privacy zone on it."""

    activities: Sequence[nearby.Sampled]
    circles: Mapping[str, Floats]
    audience: Audience

    @classmethod
    def for_segment(cls, tx: Tx, segment: Segment, most: int) -> "Usable":
        audience, line = Audience.of(tx, segment), segments.line_of(segment)
        rows = nearby.sample_of_activities(tx, line, segment.sport, most, audience.owner)
        others = {row.athlete for row in rows if row.athlete != audience.owner}
        return cls(rows, zones.hidden_circles(tx, list(others)), audience)

    def given_to(
        self, method: Callable[[list[Recording]], Repair], loaded: Sequence[Activity]
    ) -> Repair:
        """What the method makes of all that it may use. `loaded` are these activities."""
        outcome = self._outside_zones(method, loaded)
        known = [each for each in loaded if self.audience.may_know(each.athlete, each.visibility)]
        passing = {each.recording_id for each in (*outcome.training, *outcome.test)}
        athletes = {each.athlete for each in loaded if each.id in passing}
        if len(known) == len(loaded) or len(athletes) >= MIN_ATHLETES_AVERAGED:
            return outcome
        outcome = self._outside_zones(method, known)
        return replace(outcome, reason=f"{outcome.reason} {LEFT_OUT}")

    def _outside_zones(
        self, method: Callable[[list[Recording]], Repair], loaded: Sequence[Activity]
    ) -> Repair:
        """The method sees cut tracks, and the passes that it names are indexed as in whole ones."""
        kept, recordings = {}, []
        for each in loaded:
            track = each.track
            if each.athlete in self.circles:
                clear = outside(track.positions(), self.circles[each.athlete])
                kept[each.id] = np.flatnonzero(clear)
                track = track.taken(kept[each.id])
            if len(track) > 1:
                recordings.append(Recording(each.id, track, each.athlete))

        def uncut(found: PassRange) -> PassRange:
            if (rows := kept.get(found.recording_id)) is None:
                return found
            first, last = rows[[found.start_index, found.end_index]].tolist()
            return replace(found, start_index=first, end_index=last)

        outcome = method(recordings)
        training, test = (tuple(map(uncut, some)) for some in (outcome.training, outcome.test))
        return replace(outcome, training=training, test=test)


def must_be_publishable(
    tx: Tx,
    segment: Segment,
    crops: Mapping[int, list[int] | None],
    method: Method,
    averaged: int | None,
) -> None:
    """Refuse a line if it may not be shown, as things stand now.

    `crops` has each activity that it was drawn from, with the crop that it had then. One that was
    cropped anew counts as private, since its pass may be what was cut off.
    `averaged` is the fewest athletes behind any point of it, where the repair has recorded that.
    """
    audience = Audience.of(tx, segment)
    sources = nearby.sources(tx, list(crops), segments.line_of(segment), audience.owner)
    private = not all(
        audience.may_know(row.athlete, row.visibility if row.crop == crops[row.id] else "private")
        for row in sources
    )
    too_few = len({row.athlete for row in sources}) < MIN_ATHLETES_AVERAGED
    if any(row.in_zone for row in sources) or (private and too_few):
        raise Conflict(
            "The repair draws on passes that their athletes keep private. Propose a new one.",
            "private_passes",
        )
    if private and method == "medoid":
        raise Conflict(
            "The medoid is one athlete's pass, and some of the passes are private."
            " Choose an average.",
            "private_passes",
        )
    if private and averaged is not None and averaged < MIN_ATHLETES_AVERAGED:
        raise Conflict(
            f"Part of the {method} line averages only {averaged} athletes, and some of the passes"
            " are private.",
            "private_passes",
        )
