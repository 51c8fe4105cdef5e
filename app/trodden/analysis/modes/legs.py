"""From fixes to labelled legs: split, classify, merge, split at corrections, classify again."""

from collections.abc import Iterable

import numpy as np

from trodden.analysis.modes.merging import Piece, merge
from trodden.analysis.modes.model import ModeModel
from trodden.analysis.modes.segmentation import Stretch, Timeline
from trodden.analysis.modes.transit import TransitMap
from trodden.analysis.modes.votes import ALLOWED
from trodden.domain.errors import InvalidInput
from trodden.domain.modes import MODES, Correction, Leg, Mode
from trodden.domain.track import Track
from trodden.kernels.modes import FOOT, STAY

# Joined pieces are easier to classify, which may show that they belong with the next ones.
MERGE_ROUNDS = 3


def find_legs(
    track: Track,
    model: ModeModel,
    transit: TransitMap | None = None,
    corrections: Iterable[Correction] = (),
) -> list[Leg]:
    timeline = Timeline(track, transit)
    stretches = _settled(timeline, ModeModel.untrained(model.functions))
    stretches, corrected = _with_corrections(timeline, stretches, corrections)
    features = timeline.describe(stretches)
    probabilities, votes = model.classify(features)
    names = [function.name for function in model.functions]
    legs: list[Leg] = []
    trip = -1
    for index, (begin, end, kind) in enumerate(stretches):
        if kind == STAY:
            continue
        trip += index == 0 or stretches[index - 1].kind == STAY
        best = int(probabilities[index].argmax())
        said = zip(names, votes[index].tolist(), strict=True)
        leg = Leg(
            trip=trip,
            mode=corrected.get(begin, MODES[best]),
            probability=1.0 if begin in corrected else float(probabilities[index, best]),
            start_index=int(timeline.kept[begin]),
            end_index=int(timeline.kept[end]),
            start_s=float(timeline.time_s[begin]),
            end_s=float(timeline.time_s[end]),
            distance_m=features[index].distance_m,
            votes={name: ALLOWED[vote] for name, vote in said if vote},
            predicted=MODES[best],
            corrected=begin in corrected,
            lon_lat=timeline.lon_lat[begin : end + 1],
            features=features[index],
        )
        legs.append(leg)
    return legs


def _settled(timeline: Timeline, model: ModeModel) -> list[Stretch]:
    """The stretches once merging changes no more.

    `model` is the untrained one, so that training changes a leg's mode but never its ends.
    """
    stretches = timeline.split()
    for _ in range(MERGE_ROUNDS):
        features = timeline.describe(stretches)
        modes = [MODES[best] for best in model.classify(features)[0].argmax(axis=1).tolist()]
        before, stretches = stretches, merge(list(map(Piece, stretches, features, modes)))
        if len(stretches) == len(before):
            break
    return stretches


def _with_corrections(
    timeline: Timeline, stretches: list[Stretch], corrections: Iterable[Correction]
) -> tuple[list[Stretch], dict[int, Mode]]:
    """Makes each corrected time one stretch, and gives the modes by where their stretch begins."""
    corrected: dict[int, Mode] = {}
    for start_s, end_s, mode in corrections if stretches else ():
        if mode not in MODES:
            raise InvalidInput(f"A correction's mode is one of {MODES}, not {mode!r}.")
        begin, end = (int(np.abs(timeline.time_s - at_s).argmin()) for at_s in (start_s, end_s))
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
