"""From fixes to labelled legs: split, classify, merge, split at corrections, classify again."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from trodden.analysis.modes.merging import Piece, merge, with_neighbours
from trodden.analysis.modes.model import ModeModel
from trodden.analysis.modes.segmentation import Stretch, Timeline
from trodden.analysis.modes.transit import TransitMap
from trodden.analysis.modes.votes import ALLOWED, Votes
from trodden.analysis.recordings.motion import motion_of
from trodden.domain.errors import InvalidInput
from trodden.domain.modes import MODES, Correction, Features, Leg, Mode
from trodden.domain.track import Track
from trodden.kernels.modes import FOOT, STAY

# Joined pieces are easier to classify, which may show that they belong with the next ones.
MERGE_ROUNDS = 5
# The steps of so many fixes take 5 MB, however long the track.
WINDOW_FIXES = 50_000
# A crop changes which fixes are kept, and so moves the ends of legs by up to a few steps.
SLIVER_S = 15.0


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
        found = _labelled(timeline, model, corrections, legs[-1].trip + 1 if legs else 0)
        real = motion_of(track).kept
        if start + size >= len(real):
            return legs + found
        if finished := [leg for leg in found if leg.trip < found[-1].trip]:
            legs += finished
            start, size = int(real.searchsorted(finished[-1].end_index)), WINDOW_FIXES
        else:
            size *= 2


def _labelled(
    timeline: Timeline, model: ModeModel, corrections: Iterable[Correction], first_trip: int
) -> list[Leg]:
    found = _settled(timeline, model)
    stretches, corrected = _with_corrections(timeline, found.stretches, corrections)
    features = timeline.describe(stretches) if corrected else found.features
    if corrected or model is not model.stated:
        found = _voted(stretches, features, model)
    chances = with_neighbours(found.pieces, model.travellers.paces["bike"])
    sets = found.votes.allowed.tolist()
    names = [function.name for function in model.functions]
    legs: list[Leg] = []
    trip = first_trip - 1
    for index, (begin, end, kind) in enumerate(stretches):
        if kind == STAY:
            continue
        trip += index == 0 or stretches[index - 1].kind == STAY
        best = chances[index].index(chance := max(chances[index]))
        said = zip(names, sets[index], strict=True)
        leg = Leg(
            trip=trip,
            mode=corrected.get(begin, MODES[best]),
            probability=1.0 if begin in corrected else chance,
            start_index=int(timeline.kept[begin]),
            end_index=int(timeline.kept[end]),
            start_s=float(timeline.time_s[begin]),
            end_s=float(timeline.time_s[end]),
            distance_m=float(timeline.along_m[end] - timeline.along_m[begin]),
            votes={name: ALLOWED[vote] for name, vote in said if vote},
            predicted=MODES[best],
            corrected=begin in corrected,
            lon_lat=timeline.lon_lat[begin : end + 1],
            features=features[index],
        )
        legs.append(leg)
    return legs


class _Voted(NamedTuple):
    stretches: list[Stretch]
    features: list[Features]
    votes: Votes
    pieces: list[Piece]


def _voted(stretches: list[Stretch], features: list[Features], model: ModeModel) -> _Voted:
    votes = model.vote(features)
    chances = model.probabilities(features, votes).tolist()
    return _Voted(stretches, features, votes, list(map(Piece, stretches, features, chances)))


def _settled(timeline: Timeline, model: ModeModel) -> _Voted:
    """The stretches once merging changes no more.

    It goes by the untrained model, so that training changes a leg's mode but not its ends.
    """
    stretches = timeline.split()
    found = _voted(stretches, timeline.describe(stretches), model.stated)
    for _ in range(MERGE_ROUNDS):
        merged = merge(found.pieces)
        if merged == found.stretches:
            break
        found = _voted(merged, timeline.describe(merged), model.stated)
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
