"""The outliers of a track, as indices."""

import numpy as np

from trodden.analysis.recordings.motion import real_fixes
from trodden.domain.arrays import Ints
from trodden.domain.track import Track


def spikes_of(track: Track) -> Ints:
    return np.delete(np.arange(len(track)), real_fixes(track))
