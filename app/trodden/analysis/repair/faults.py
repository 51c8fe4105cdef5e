"""The stretches where the original is further from the passes than their noise explains."""

import numpy as np

from trodden.analysis.geometry.polylines import STEP_M, steps, widened
from trodden.analysis.repair.survey import Centre, Survey
from trodden.domain.arrays import Bools, Floats
from trodden.kernels.repair import faults


def faulty(survey: Survey, centre: Centre, original_m: Floats) -> Bools:
    """For each point of the survey, where the original lies at the given offsets."""
    p, drift = survey.p, survey.drift
    white_m2 = 1 / centre.precision + survey.rounding_m**2 + p.right_m**2
    apart_m = original_m - survey.offsets_of(centre.means)
    # A corner that is sharper than the average's is no sign of a fault.
    apart_m -= apart_m.clip(survey.rounding_m.clip(max=0), survey.rounding_m.clip(min=0))
    differences = np.column_stack(
        [
            apart_m,
            np.where(survey.at_fix[centre.weights > 0].any(axis=0), white_m2, np.inf),
            drift.variance_m2 * survey.weights.sum() / centre.weights.sum() + p.shared_m**2,
            drift.correlations,
        ]
    )
    kinds = np.array([(size**2, np.exp(-STEP_M / length)) for size, length in p.fault_kinds_m])
    found, as_drawn = faults(differences, kinds, p.fault_cost)
    one_more_recording = differences + np.array([0, 0, drift.pass_variance_m2, 0])
    _, as_recorded = faults(one_more_recording, kinds, p.fault_cost)
    if as_recorded - p.recording_cost > as_drawn or found.all():
        return np.ones(len(found), dtype=bool)
    if found.any():
        # A gross fault can hide a slight one that runs through it, for a second repair to find.
        differences[widened(found > 0, steps(p.shape_m)), 0] = 0
        found |= faults(differences, kinds, p.fault_cost)[0]
    # Where most of a line is faulty, the rest is right only by chance.
    mostly = np.count_nonzero(found) > p.faulty_share * len(found)
    # A fault fades out, so it goes on a little beyond where it shows.
    return widened(found > 0, steps(p.shape_m)) | mostly
