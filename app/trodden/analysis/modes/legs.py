"""From fixes to labelled legs: split, classify, merge, split at corrections, classify again."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

import numpy as np

from trodden.analysis.modes.merging import Piece, merge, with_neighbours
from trodden.analysis.modes.model import ModeModel
from trodden.analysis.modes.segmentation import Stretch, Timeline
from trodden.analysis.modes.stays import Stay, find_stays, stays_among
from trodden.analysis.modes.transit import TransitMap
from trodden.analysis.modes.votes import ALLOWED
from trodden.analysis.recordings.motion import motion_of
from trodden.domain.arrays import Ints
from trodden.domain.errors import InvalidInput
from trodden.domain.modes import MODES, Correction, Leg, Mode
from trodden.domain.track import Track
from trodden.kernels.modes import FOOT, STAY

# Joined pieces are easier to classify, which may show that they belong with the next ones.
MERGE_ROUNDS = 5
# The steps of so many fixes take 5 MB, however long the track.
WINDOW_FIXES = 50_000
# A crop changes which fixes are kept, and so moves the ends of legs by up to a few steps.
SLIVER_S = 15.0
# Those of a stay, which has no mode.
NO_CHANCES = [0.0] * len(MODES)


def find_legs(
    track: Track,
    model: ModeModel,
    transit: TransitMap | None = None,
    corrections: Iterable[Correction] = (),
) -> list[Leg]:
    """A long history goes through in windows, each of which starts at the last stay found."""
    corrections = list(corrections)
    legs: list[Leg] = []
    start, size = 0, WINDOW_FIXES
    while True:
        timeline = Timeline(track, transit, slice(start, start + size))
        [(_, found)] = _labelled([timeline], model, corrections, legs[-1].trip + 1 if legs else 0)
        real = motion_of(track).kept
        if start + size >= len(real):
            return legs + found
        if finished := [leg for leg in found if leg.trip < found[-1].trip]:
            legs += finished
            start, size = int(real.searchsorted(finished[-1].end_index)), WINDOW_FIXES
        else:
            size *= 2


class Travelled(NamedTuple):
    stays: list[Stay]
    legs: list[Leg]


def travel_of_each(
    tracks: Sequence[Track], model: ModeModel, transit: TransitMap | None = None
) -> list[Travelled]:
    """What `find_stays` and `find_legs` give. Short tracks are classified together, for speed."""
    short = [each for each in tracks if len(each) <= WINDOW_FIXES]
    found = _labelled([Timeline(each, transit, slice(None)) for each in short], model, (), 0)
    known = dict(zip(short, found, strict=True))
    return [
        known.get(each) or Travelled(find_stays(each), find_legs(each, model, transit))
        for each in tracks
    ]


class _Voted(NamedTuple):
    """What is known of one timeline."""

    stretches: list[Stretch]
    pieces: list[Piece]
    # For each stretch but the stays, the set of modes that each function allows.
    allowed: Ints


def _labelled(
    timelines: Sequence[Timeline],
    model: ModeModel,
    corrections: Sequence[Correction],
    first_trip: int,
) -> list[Travelled]:
    found = _settled(timelines, model.stated)
    cut = [
        _with_corrections(timeline, each.stretches, corrections)
        for timeline, each in zip(timelines, found, strict=True)
    ]
    if model is not model.stated or any(corrected for _, corrected in cut):
        found = _voted(timelines, [stretches for stretches, _ in cut], model)
    return [
        Travelled(
            stays_among(timeline, each.stretches),
            _legs(timeline, each, model, corrected, first_trip),
        )
        for timeline, each, (_, corrected) in zip(timelines, found, cut, strict=True)
    ]


def _legs(
    timeline: Timeline, found: _Voted, model: ModeModel, corrected: dict[int, Mode], first_trip: int
) -> list[Leg]:
    chances = with_neighbours(found.pieces, model.travellers.paces["bike"])
    sets = iter(found.allowed.tolist())
    index_at, time_at, along_at = timeline.kept.item, timeline.time_s.item, timeline.along_m.item
    legs: list[Leg] = []
    trip, was_staying = first_trip - 1, True
    for ((begin, end, kind), features, _), own in zip(found.pieces, chances, strict=True):
        trip += was_staying and kind != STAY
        if was_staying := kind == STAY:
            continue
        best = MODES[own.index(chance := max(own))]
        said = zip(model.names, next(sets), strict=True)
        leg = Leg(
            trip=trip,
            mode=corrected.get(begin, best),
            probability=1.0 if begin in corrected else chance,
            start_index=index_at(begin),
            end_index=index_at(end),
            start_s=time_at(begin),
            end_s=time_at(end),
            distance_m=along_at(end) - along_at(begin),
            votes={name: ALLOWED[vote] for name, vote in said if vote},
            predicted=best,
            corrected=begin in corrected,
            lon_lat=timeline.lon_lat[begin : end + 1],
            features=features,
        )
        legs.append(leg)
    return legs


def _voted(
    timelines: Sequence[Timeline], stretches: Sequence[list[Stretch]], model: ModeModel
) -> list[_Voted]:
    features = list(map(Timeline.describe, timelines, stretches))
    asked = [
        [leg for stretch, leg in zip(*each, strict=True) if stretch.kind != STAY]
        for each in zip(stretches, features, strict=True)
    ]
    votes = model.vote(legs := list(chain.from_iterable(asked)))
    chances = iter(model.probabilities(legs, votes).tolist())
    rows = pairwise(accumulate(map(len, asked), initial=0))
    return [
        _Voted(
            own,
            [
                Piece(stretch, leg, NO_CHANCES if stretch.kind == STAY else next(chances))
                for stretch, leg in zip(own, described, strict=True)
            ],
            votes.allowed[first:last],
        )
        for own, described, (first, last) in zip(stretches, features, rows, strict=True)
    ]


def _settled(timelines: Sequence[Timeline], stated: ModeModel) -> list[_Voted]:
    """The stretches once merging changes no more.

    It goes by the untrained model, so that training changes a leg's mode but not its ends.
    """
    found = _voted(timelines, [each.split() for each in timelines], stated)
    unsettled: Iterable[int] = range(len(found))
    for _ in range(MERGE_ROUNDS):
        merged = ((index, merge(found[index].pieces)) for index in unsettled)
        changed = {index: each for index, each in merged if each != found[index].stretches}
        if not changed:
            break
        again = _voted([timelines[index] for index in changed], list(changed.values()), stated)
        for index, each in zip(changed, again, strict=True):
            found[index] = each
        unsettled = changed
    return found


def _with_corrections(
    timeline: Timeline, stretches: list[Stretch], corrections: Iterable[Correction]
) -> tuple[list[Stretch], dict[int, Mode]]:
    """Makes each corrected time one stretch, and gives the modes by where their stretch begins."""
    corrected: dict[int, Mode] = {}
    for start_s, end_s, mode in corrections if stretches else ():
        if mode not in MODES:
            raise InvalidInput(f"A correction's mode is one of {MODES}, not {mode!r}.")
        begin, end = (_cut_at(timeline, stretches, at_s) for at_s in (start_s, end_s))
        if begin >= end:
            continue
        kind = max(stretches, key=lambda s: min(s.end, end) - max(s.begin, begin)).kind
        before = [s._replace(end=min(s.end, begin)) for s in stretches if s.begin < begin]
        after = [s._replace(begin=max(s.begin, end)) for s in stretches if s.end > end]
        cut = next((s.begin for s in stretches if s.begin < end < s.end), None)
        if cut in corrected:
            corrected[end] = corrected[cut]
        stretches = [*before, Stretch(begin, end, FOOT if kind == STAY else kind), *after]
        corrected[begin] = mode
    return stretches, corrected


def _cut_at(timeline: Timeline, stretches: list[Stretch], at_s: float) -> int:
    """The nearest kept fix, or the end of a stretch if that would otherwise leave a sliver."""
    off_s = np.abs(timeline.time_s - at_s)
    end = min((0, *(stretch.end for stretch in stretches)), key=off_s.item)
    return end if off_s[end] <= SLIVER_S else int(off_s.argmin())
